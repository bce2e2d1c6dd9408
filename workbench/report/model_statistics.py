"""The rows of fit statistics below the coefficients of a regression table.

A statistic is selected by its name, which projects save: the label of a `FitStatistic`, or one of
the constants here.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from workbench.errors import format_list
from workbench.report.column_format import NumberType
from workbench.report.descriptions import describe_weights, format_outcome_name
from workbench.stats.comparison import group_comparable_fits
from workbench.stats.fit import FittedModel
from workbench.stats.inference import run_overall_test
from workbench.stats.model_values import FitStatistic

OBSERVATION_COUNT = "n"
PARAMETER_COUNT = "Coefficients (k)"
CLUSTER_COUNT = "Clusters"
OVERALL_F = "F"
NESTED_TEST = "Nested test"
CV_ERROR = "CV error"
# Those that a stored selection keeps while no displayed model has them.
_DEFAULT_NAMES = (OBSERVATION_COUNT, CLUSTER_COUNT, "R²", "Adjusted R²", "McFadden’s R²")


@dataclass(frozen=True)
class StatisticRow:
    key: str  # identifies the row's numbers, so it must not change with the label
    label: str
    values: Mapping[str, float | str]  # by model name; a model without one has an empty cell
    number_type: NumberType = NumberType.MEASURED


def is_r_squared(statistic: FitStatistic) -> bool:
    return statistic.key.endswith("r_squared")


def collect_fit_statistics(fits: Collection[FittedModel]) -> dict[str, FitStatistic]:
    """Map each name to the statistic of one of `fits`; those of the likelihood are last."""
    statistics = (statistic for fit in fits for statistic in fit.get_fit_statistics())
    return {
        statistic.label: statistic
        for statistic in sorted(
            statistics, key=lambda item: (item.is_likelihood_scale, not is_r_squared(item))
        )
    }


def list_statistic_options(fits: Collection[FittedModel]) -> dict[str, str]:
    """Map the name of each statistic that a table of `fits` can show to its label."""
    names = [
        PARAMETER_COUNT,
        *([CLUSTER_COUNT] if any(fit.spec.cluster for fit in fits) else ()),
        *collect_fit_statistics(fits),
        *([OVERALL_F] if any(fit.get_sums_of_squares() for fit in fits) else ()),
        *([NESTED_TEST] if len(fits) > 1 else ()),
        CV_ERROR,
    ]
    return {OBSERVATION_COUNT: "N"} | {name: name for name in names}


def list_default_statistics(fits: Collection[FittedModel]) -> tuple[str, ...]:
    names = (name for name, item in collect_fit_statistics(fits).items() if is_r_squared(item))
    return tuple(dict.fromkeys([*_DEFAULT_NAMES, *names]))


def describe_fit_groups(groups: Sequence[Collection[FittedModel]]) -> list[str]:
    """Return, for each group of comparable fits, the properties that distinguish the groups."""
    first_fits = [next(iter(group)) for group in groups]
    outcomes = list(map(format_outcome_name, first_fits))
    weights = [describe_weights(fit) or "unweighted" for fit in first_fits]
    methods = [
        format_list(dict.fromkeys(fit.display_name.lower() for fit in group)) for group in groups
    ]
    labels: list[tuple[str, ...]] = [()] * len(groups)
    for texts in (outcomes, methods, weights):
        if len(set(zip(labels, texts, strict=True))) > len(set(labels)):
            labels = [(*label, text) for label, text in zip(labels, texts, strict=True)]
    return [", ".join(label) for label in labels]


def format_qualified_label(label: str, *qualifiers: str) -> str:
    detail = ", ".join(filter(None, qualifiers))
    return f"{label} ({detail})" if detail else label


def build_descriptor_rows(fits: Mapping[str, FittedModel]) -> list[StatisticRow]:
    """Return a row for each of the outcome, event and method that differs between `fits`."""
    outcomes = {name: format_outcome_name(fit) for name, fit in fits.items()}
    events = {name: "".join(fit.model_frame.outcome_levels[1:]) for name, fit in fits.items()}
    methods = {name: fit.display_name for name, fit in fits.items()}
    has_several_outcomes = len({(outcomes[name], events[name]) for name in fits}) > 1
    return [
        StatisticRow(title, title, values)
        for title, values, is_included in (
            ("Outcome", outcomes, has_several_outcomes),
            ("Event", events, has_several_outcomes),
            ("Method", methods, len(set(methods.values())) > 1),
        )
        if is_included
    ]


def _get_statistic_values(fits: Mapping[str, FittedModel], key: str) -> dict[str, float]:
    return {
        name: statistic.value
        for name, fit in fits.items()
        for statistic in fit.get_fit_statistics()
        if statistic.key == key and not math.isnan(statistic.value)
    }


def build_statistic_rows(
    fits: Mapping[str, FittedModel], names: Collection[str]
) -> list[StatisticRow]:
    """Return the rows of the statistics in `names` that need no other fit."""
    counts = {
        OBSERVATION_COUNT: ("n", "N", {name: fit.n for name, fit in fits.items()}),
        PARAMETER_COUNT: (
            "k",
            PARAMETER_COUNT,
            {name: fit.parameter_count for name, fit in fits.items()},
        ),
        CLUSTER_COUNT: (
            "clusters",
            CLUSTER_COUNT,
            {name: fit.model_frame.cluster_count for name, fit in fits.items() if fit.spec.cluster},
        ),
    }
    rows = [StatisticRow(*row, NumberType.COUNT) for name, row in counts.items() if name in names]
    rows += [
        StatisticRow(
            statistic.key,
            name,
            _get_statistic_values(fits, statistic.key),
            NumberType.UNITLESS if is_r_squared(statistic) else NumberType.MEASURED,
        )
        for name, statistic in collect_fit_statistics(fits.values()).items()
        if name in names and not statistic.is_likelihood_scale
    ]
    if OVERALL_F in names:
        f_values = {
            name: test.statistic
            for name, fit in fits.items()
            if fit.get_sums_of_squares()
            and (test := run_overall_test(fit))
            and not math.isnan(test.statistic)
        }
        rows.append(StatisticRow("f", OVERALL_F, f_values, NumberType.UNITLESS))
    return rows + build_likelihood_rows(fits, names)


def build_likelihood_rows(
    fits: Mapping[str, FittedModel],
    names: Collection[str],
    min_group_size: int = 1,
    qualifier: str = "",
) -> list[StatisticRow]:
    """Return the rows of the likelihood statistics in `names`, one per group of comparable fits.

    Groups with fewer than `min_group_size` fits are omitted. `qualifier` is added to the labels.
    """
    groups = group_comparable_fits(fits)
    group_labels = describe_fit_groups([group.values() for group in groups])
    return [
        StatisticRow(
            statistic.key,
            format_qualified_label(name, label, qualifier),
            _get_statistic_values(group, statistic.key),
            NumberType.LIKELIHOOD,
        )
        for name, statistic in collect_fit_statistics(fits.values()).items()
        for group, label in zip(groups, group_labels, strict=True)
        if name in names and statistic.is_likelihood_scale and len(group) >= min_group_size
    ]
