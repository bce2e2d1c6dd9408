"""The controls and the table of an average comparison between two values of a predictor."""

from dataclasses import dataclass

import numpy as np

from workbench.errors import UserError, quote_text
from workbench.project.project import Project
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import AverageComparisonSettings
from workbench.report.coefficients import (
    build_estimate_header,
    create_estimate_cell_builder,
    with_cell_keys,
)
from workbench.report.descriptions import describe_inference_settings, join_sentences
from workbench.report.effect_phrases import (
    describe_determined_predictors,
    describe_missing_estimates,
    describe_outcome,
)
from workbench.report.fitted_line_controls import parse_predictor_value
from workbench.report.group_labels import format_group_labels, format_grouping_title
from workbench.report.items import Row, Table
from workbench.report.names import quote_name
from workbench.report.page import Page
from workbench.stats.estimands.average_comparison import (
    compute_average_comparison,
    select_default_values,
)
from workbench.stats.estimands.margins import MAX_LEVELS
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimates import Estimates

_FIELD_LABELS = frozendict(from_values="from", to_values="to")


@dataclass(frozen=True, eq=False)
class AverageComparison:
    from_values: frozendict[str, float]
    to_values: frozendict[str, float]
    estimates: Estimates


@dataclass(frozen=True)
class _Endpoint:
    label: str
    predictor_values: frozendict[str, float]
    is_extrapolated: bool = False


def _add_value_control(
    page: Page, predictor: Predictor, field_name: str, default_value: float
) -> _Endpoint:
    setting = SettingKey(AverageComparisonSettings, field_name, predictor.name)
    label = _FIELD_LABELS[field_name]

    def parse_value(text: str) -> float:
        if (value := parse_predictor_value(text, label, predictor)) is None:
            raise UserError(f"{quote_text(label)} takes one value, not {quote_text(text)}.")
        return value

    def store_value(project: Project, text: str) -> Project:
        if text := text.strip():
            parse_value(text)
        return project.with_setting(setting, text or None)

    stored_text = page.project.view_settings.get_value(setting)
    # The default is parsed from its rounded text, so that the value shown is the value used.
    text = default_text = predictor.format_value(default_value)
    try:
        value = parse_value(text := stored_text or default_text)
    except UserError:  # a level that was stored while the variable was categorical
        page.unresolved_settings.append(text)
        value = parse_value(text := default_text)
    page.add_control("entry", str(setting), label, text, store_value)
    minimum, maximum = predictor.range
    is_extrapolated = text != default_text and not minimum <= value <= maximum
    return _Endpoint(text, frozendict({predictor.name: value}), is_extrapolated)


def _add_endpoint_controls(page: Page, reference_grid: ReferenceGrid, name: str) -> list[_Endpoint]:
    predictors = reference_grid.grouping_predictors[name]
    if (predictor := predictors[0]).is_interval_valued:
        default_values = page.analysis.get_or_compute(
            ("comparison defaults", reference_grid.fit.source_fit, name),
            lambda: select_default_values(predictor),
        )
        return [
            _add_value_control(page, predictor, field_name, value)
            for field_name, value in zip(_FIELD_LABELS, default_values, strict=True)
        ]
    grouping = reference_grid.build_grouping(name)
    prefix = f"{format_grouping_title(reference_grid, name)} = "
    titles = (title.removeprefix(prefix) for title in format_group_labels(reference_grid, grouping))
    options = dict(zip(grouping.labels, titles, strict=True))
    values_by_label = dict(zip(grouping.labels, grouping.predictor_values, strict=True))
    typical_values = {predictor.name: predictor.typical_value for predictor in predictors}
    labels = sorted(options, key=lambda label: values_by_label[label] != typical_values)
    endpoints = []
    for (field_name, text), default in zip(_FIELD_LABELS.items(), labels * 2, strict=False):
        setting = SettingKey(AverageComparisonSettings, field_name, name)
        label = page.add_choice_control(setting, text, options, default)
        endpoints.append(_Endpoint(options[label], frozendict(values_by_label[label])))
    return endpoints


def add_average_comparison(page: Page, reference_grid: ReferenceGrid) -> None:
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    titles = {
        name: format_grouping_title(reference_grid, name)
        for name, predictors in reference_grid.grouping_predictors.items()
        if predictors[0].is_interval_valued or len(predictors[0].levels) <= MAX_LEVELS
    }
    if not titles:
        return
    page.start_control_row()
    name = page.add_choice_control(
        SettingKey(AverageComparisonSettings, "grouping"), "Compare", titles
    )
    start, end = _add_endpoint_controls(page, reference_grid, name)
    if start.predictor_values == end.predictor_values:
        page.add_note(f"Both values are {start.label}. Choose two different values to compare.")
        return
    estimates = page.analysis.get_or_compute(
        ("average comparison", fit, start.predictor_values, end.predictor_values),
        lambda: compute_average_comparison(
            reference_grid, start.predictor_values, end.predictor_values
        ),
    )
    page.record_input(AverageComparison(start.predictor_values, end.predictor_values, estimates))
    header = build_estimate_header(fit, confidence_level)
    build_cells = create_estimate_cell_builder(estimates, page.formatter, confidence_level)
    label = f"{titles[name]}: {end.label} against {start.label}"
    rows = [Row([label], "heading")] if fit.prediction_requests[0].category else []
    for index, request in enumerate(fit.prediction_requests):
        answer = request.category
        cells = with_cell_keys(build_cells(index), header, "", answer)
        rows.append(Row([f"P({answer})", *cells], "indent") if answer else Row([label, *cells]))
    note = join_sentences(
        f"Each row’s prediction with {quote_name(titles[name])} set to {end.label}, minus that "
        f"with {start.label}, averaged over the rows.",
        describe_determined_predictors(reference_grid, set(start.predictor_values))
        or "The other predictors keep their own values.",
        *(
            f"{endpoint.label} is outside the range of the data."
            for endpoint in (start, end)
            if endpoint.is_extrapolated and not np.isnan(estimates.value).all()
        ),
        describe_missing_estimates(estimates),
        describe_inference_settings(fit),
    )
    page.add_items(
        Table(
            f"Average comparison of {describe_outcome(fit)}",
            ["", *header],
            rows,
            [note],
            key="average-comparison",
        )
    )
