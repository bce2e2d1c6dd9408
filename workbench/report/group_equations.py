"""Each group's equation, with its intercept and slopes as sums of coefficients."""

import math
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Floats
from workbench.errors import format_list
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import EffectsSettings
from workbench.report.coefficients import (
    build_estimate_header,
    create_estimate_cell_builder,
    with_cell_keys,
)
from workbench.report.descriptions import describe_inference_settings, join_sentences
from workbench.report.effect_phrases import (
    describe_baseline,
    describe_missing_estimates,
    format_power,
    quote_predictor,
    quote_variable,
)
from workbench.report.fitted_equation import (
    build_equation_note,
    format_left_side,
    format_right_side,
)
from workbench.report.group_labels import (
    build_group_keys,
    format_group_labels,
    format_grouping_title,
)
from workbench.report.items import Cell, Row, Table
from workbench.report.model_plots import MAX_GROUPS, MAX_LINES, PlotLayout
from workbench.report.names import quote_name
from workbench.report.numbers import format_significant
from workbench.report.page import Page
from workbench.stats.estimands.coefficient_contrasts import is_step_function
from workbench.stats.estimands.group_equations import GroupEquations, compute_group_equations
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import ParameterRole

MAX_LISTED_CONDITIONS = 5
SIGNIFICANT_DIGITS = 4
_EQUAL_WEIGHT_TOLERANCE = 1e-9


@dataclass(frozen=True)
class _Summand:
    """The intercept or one slope of the equations."""

    title: str
    key: str  # identifies it among the summands, whatever the labels are
    multiplicand: str  # its text in an equation
    weights: Floats  # of the coefficients; one row for each displayed group


@dataclass(frozen=True)
class GroupSummands:
    grouping_name: str
    labels: dict[str, str]  # the display label of each displayed group, by its stored label
    summands: list[_Summand]


def _list_summands(
    reference_grid: ReferenceGrid,
    predictor: Predictor,
    equations: GroupEquations,
    group_indices: list[int],
) -> list[_Summand]:
    fit, intercepts = reference_grid.fit, equations.intercepts[group_indices]
    if not fit.get_parameter_indices(ParameterRole.ABSORBED):
        summands = [_Summand("Intercept", "intercept", "", intercepts)]
    else:
        summands = [_Summand("Shift", "intercept", "", intercepts)] if intercepts.any() else []
    for (base, power), weights in equations.slopes.items():
        if reference_grid.polynomials.is_dummy(base):
            prefix = "Gap for"
        elif len(equations.slopes) > 1 or power > 1 or is_step_function(reference_grid, base):
            prefix = "Coefficient of"
        else:
            prefix = "Slope of"
        name = quote_name(format_power(fit, base, power))
        key = f"{'x' if base.expression == predictor.expression else base.title}^{power}"
        summands.append(_Summand(f"{prefix} {name}", key, name, weights[group_indices]))
    return summands


def _format_coefficient_sum(page: Page, fit: FittedModel, weights: Floats) -> str:
    """Format the linear combination `weights` of the coefficients as a sum of their values."""
    summands = [
        f"{'−' if (value := fit.coefficients[j]) < 0 else '+'} "
        f"{page.formatter.format_number(abs(value))}"
        + (
            ""
            if math.isclose(weights[j], 1)
            else f" × {format_significant(weights[j], SIGNIFICANT_DIGITS)}"
        )
        for j in np.flatnonzero(weights * ~fit.solution.aliased).tolist()
    ]
    text = " ".join(summands).removeprefix("+ ")
    return text.replace("− ", "−", int(text.startswith("−"))) or "0"


def _describe_conditions(reference_grid: ReferenceGrid, equations: GroupEquations) -> str:
    fit = reference_grid.fit
    conditions = [
        f"{quote_predictor(fit, name)} is {reference_grid.predictors[name].format_value(value)}"
        for name, value in equations.held_values.items()
    ]
    conditions += (describe_baseline(fit, base) for base in equations.baseline_variables)
    return f"Where {format_list(conditions, MAX_LISTED_CONDITIONS)}." if conditions else ""


def add_group_equations(page: Page, reference_grid: ReferenceGrid, layout: PlotLayout) -> None:
    fit, predictor, grouping = reference_grid.fit, layout.x_predictor, layout.grouping
    assert predictor is not None, "layout.x is None, expected a predictor"
    page.add_items(build_equation_note(page, fit))
    if not predictor.is_continuous and not grouping.name:
        name = next(
            name
            for name, predictors in reference_grid.grouping_predictors.items()
            if predictor in predictors
        )
        grouping = reference_grid.build_grouping(name)
    group_indices = PlotLayout(predictor, grouping, layout.frequencies).select_largest_groups(
        MAX_GROUPS
    )
    all_labels = format_group_labels(reference_grid, grouping)
    all_keys = build_group_keys(reference_grid, grouping)
    labels = {grouping.labels[index]: all_labels[index] or "All rows" for index in group_indices}
    equations = compute_group_equations(reference_grid, predictor, grouping)
    if not (summands := _list_summands(reference_grid, predictor, equations, group_indices)):
        return
    page.record_input(GroupSummands(grouping.name, labels, summands))
    conditions_text = _describe_conditions(reference_grid, equations)
    forms_text = format_list(quote_variable(fit, form) for form in equations.group_dependent_forms)
    forms_note = (
        f"The group also changes {forms_text}, so equal coefficients do not give equal lines."
        if forms_text
        else ""
    )
    if grouping.name and len(group_indices) <= MAX_LINES:
        note = join_sentences(
            conditions_text, conditions_text and "Other values add their own terms.", forms_note
        )
        page.add_items(
            Table(
                "Each group’s equation",
                [format_grouping_title(reference_grid, grouping.name), format_left_side(fit)],
                _build_equation_rows(page, reference_grid, summands, list(labels.values())),
                [note] if note else [],
                text_columns=(0, 1),
                key="group-equations",
            )
        )
    all_weights = np.vstack([summand.weights for summand in summands])
    note = join_sentences(
        conditions_text,
        "A shift is added at every threshold." if summands[0].title == "Shift" else "",
        describe_missing_estimates(
            reference_grid.estimate_contrasts(all_weights[all_weights.any(axis=1)])
        ),
        f"The {len(group_indices)} largest groups."
        if len(group_indices) < len(grouping.labels)
        else "",
        describe_inference_settings(fit),
    )
    groups = list(zip(labels.values(), (all_keys[index] for index in group_indices), strict=True))
    page.add_items(_build_summand_table(page, reference_grid, summands, groups, note))
    if len(group_indices) > 1:
        _add_group_difference(page, reference_grid, grouping.name, labels, summands, forms_note)


def _build_equation_rows(
    page: Page, reference_grid: ReferenceGrid, summands: list[_Summand], labels: list[str]
) -> list[Row]:
    titles = [summand.multiplicand for summand in summands]
    values = [reference_grid.estimate_contrasts(summand.weights).value for summand in summands]
    return [
        Row(
            [
                label,
                format_right_side(page, reference_grid.fit, group_values.tolist(), titles)
                if np.isfinite(group_values).all()
                else "cannot be estimated",
            ]
        )
        for label, group_values in zip(labels, np.transpose(values), strict=True)
    ]


def _build_summand_table(
    page: Page,
    reference_grid: ReferenceGrid,
    summands: list[_Summand],
    groups: list[tuple[str, str]],
    note: str,
) -> Table:
    """`groups` holds the label and the row key of each displayed group."""
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    header = build_estimate_header(fit, confidence_level)
    header = ["", "As a sum", *header[:2], *header[3:]]
    rows = []
    for summand in summands:
        estimates = reference_grid.estimate_contrasts(summand.weights)
        format_estimate = create_estimate_cell_builder(estimates, page.formatter, confidence_level)
        rows.append(Row([summand.title], "heading"))
        for index, (label, row_key) in enumerate(groups):
            estimate, standard_error, _, interval, p_value = format_estimate(index)
            weights = summand.weights[index]
            is_estimable = not np.isnan(estimates.value[index])
            cells: list[Cell] = [
                label,
                _format_coefficient_sum(page, fit, weights) if is_estimable else "",
                *(
                    (estimate, standard_error, interval, p_value)
                    if weights.any()
                    else (page.formatter.format_compact(0), "", "", "")
                ),
            ]
            rows.append(Row(with_cell_keys(cells, header, row_key, summand.key), "indent"))
    return Table("Intercepts and slopes", header, rows, [note], (0, 1), key="intercepts-and-slopes")


def _add_group_difference(
    page: Page,
    reference_grid: ReferenceGrid,
    grouping_name: str,
    labels: dict[str, str],
    summands: list[_Summand],
    note: str,
) -> None:
    """`labels` maps the stored label of each displayed group to its display label."""
    confidence_level, stored_labels = page.options.confidence_level, list(labels)
    first = page.add_choice_control(
        SettingKey(EffectsSettings, "first_groups", grouping_name),
        "Compare",
        labels,
        stored_labels[-1],
    )
    second = page.add_choice_control(
        SettingKey(EffectsSettings, "second_groups", grouping_name),
        "with",
        {stored_label: label for stored_label, label in labels.items() if stored_label != first},
    )
    first_weights, second_weights = (
        np.array([summand.weights[stored_labels.index(label)] for summand in summands])
        for label in (first, second)
    )
    is_equal = np.isclose(first_weights, second_weights, rtol=_EQUAL_WEIGHT_TOLERANCE, atol=0)
    is_shared = is_equal.all(axis=1)
    # A shared summand that the data cannot determine has no difference either.
    is_unknown = is_shared & np.isnan(reference_grid.estimate_contrasts(first_weights).value)
    differences = reference_grid.estimate_contrasts(
        np.where(is_equal, 0, first_weights - second_weights)
    ).mask_inestimable(~is_unknown)
    format_estimate = create_estimate_cell_builder(differences, page.formatter, confidence_level)
    header = ["", *build_estimate_header(reference_grid.fit, confidence_level, "Difference")]
    rows = []
    for index, summand in enumerate(summands):
        cells: list[Cell] = (
            [page.formatter.format_compact(0), "shared"]
            if is_shared[index] and not is_unknown[index]
            else format_estimate(index)
        )
        rows.append(Row(with_cell_keys([summand.title, *cells], header, "", summand.key)))
    is_described = ~is_shared | is_unknown
    note = join_sentences(
        note,
        describe_missing_estimates(
            replace(
                differences, value=differences.value[is_described], se=differences.se[is_described]
            )
        ),
    )
    page.add_items(
        Table(
            f"{labels[first]} less {labels[second]}",
            header,
            rows,
            [note] if note else [],
            key="group-difference",
        )
    )
