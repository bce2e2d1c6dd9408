"""Coefficient plot view: the estimates and intervals of the selected terms, model by model."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.errors import format_list
from workbench.project.figure_options import FigureElement
from workbench.project.project import Project
from workbench.project.references import RowKey
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.compare import (
    CoefficientPlotSettings,
)
from workbench.report.column_format import ColumnFormatter, assign_key
from workbench.report.descriptions import (
    describe_standard_errors,
    describe_weights,
    format_outcome_name,
    format_scale_title,
    join_sentences,
)
from workbench.report.figure import (
    Axis,
    Figure,
    Layer,
    Panel,
    Points,
    ReferenceLine,
    build_intervals,
)
from workbench.report.items import Row, Table
from workbench.report.model_colours import get_model_colours
from workbench.report.model_selection import (
    add_common_rows_control,
    add_model_selection_control,
    get_model_ids,
)
from workbench.report.names import format_term_name, quote_name
from workbench.report.numbers import format_percent
from workbench.report.page import EmptyViewError, Page, Plot
from workbench.report.parameter_rows import (
    INTERCEPT_KEY,
    ParameterRow,
    ParameterRows,
    RowType,
    build_role_key,
    group_terms,
    list_large_terms,
)
from workbench.report.regression_table_notes import (
    describe_by_model,
    describe_repeated_cases,
    join_notes_by_model,
)
from workbench.report.regression_table_style import RowLayout
from workbench.report.sample_restrictions import describe_sample_restrictions
from workbench.stats.comparison import estimate_displayed_parameters
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import ROLE_GROUPS

HIDDEN_PLOT_MODELS = SettingKey(CoefficientPlotSettings, "hidden_models")
_HIDDEN_TERMS = SettingKey(CoefficientPlotSettings, "hidden_terms")
_ROLE_KEYS = tuple(map(build_role_key, ROLE_GROUPS))
_MODEL_SPACING = 0.2  # in rows
_MAX_ROW_SPREAD = 0.6


def build_page(page: Page) -> None:
    page.has_main_figure = True
    models = add_model_selection_control(page, HIDDEN_PLOT_MODELS)
    fits, common_rows_note = add_common_rows_control(page, models)
    hidden_keys = _add_term_control(page, list(fits.values()))
    layout = ParameterRows(list(fits.values()), RowLayout(hidden_keys=[*hidden_keys, *_ROLE_KEYS]))
    if not layout.rows:
        raise EmptyViewError("No term is selected. Select one under Terms, or add a predictor.")
    note = join_sentences(
        describe_sample_restrictions(page.analysis),
        common_rows_note,
        describe_repeated_cases(page.analysis, fits),
    )
    rows = _list_plotted_rows(layout)
    note = _describe_estimates(page, fits, layout, rows, note)
    page.add_items(_build_table(page, fits, rows, note))
    page.record_input(layout)
    page.add_figures(
        Plot("coefficients", "Coefficients", partial(_build_figure, page, fits, rows, note))
    )


def _add_term_control(page: Page, fits: Sequence[FittedModel]) -> Sequence[RowKey]:
    """Return the keys of the hidden terms: by default the intercept and the large factors."""
    groups = group_terms(fits)
    labels = {group.key: format_term_name(page.analysis.data, group.term.term) for group in groups}
    hidden_keys = page.get_settings(CoefficientPlotSettings).hidden_terms
    if hidden_keys is None:
        hidden_keys = (INTERCEPT_KEY, *list_large_terms(groups))
        if labels.keys() <= set(hidden_keys):
            hidden_keys = (INTERCEPT_KEY,)
    absent_keys = set(hidden_keys) - labels.keys()

    def apply_selection(project: Project, value: str) -> Project:
        keys = absent_keys | (labels.keys() - set(json.loads(value)))
        return project.with_setting(_HIDDEN_TERMS, tuple(sorted(keys)))

    page.add_control(
        "several",
        str(_HIDDEN_TERMS),
        "Terms",
        json.dumps([key for key in labels if key not in hidden_keys]),
        apply_selection,
        options=list(labels.items()),
    )
    return hidden_keys


def _list_plotted_rows(layout: ParameterRows) -> list[ParameterRow]:
    """Return the parameter rows, with labels that need no heading."""
    heading_counts = Counter(row.key for row in layout.rows if row.row_type == RowType.HEADING)
    rows, reference_heading = [], ""
    for row in layout.rows:
        if row.row_type == RowType.HEADING:
            # The two codings of one factor differ only in the reference level that this names.
            reference_heading = row.label if heading_counts[row.key] > 1 else ""
        else:
            prefix = f"{reference_heading or row.heading}: " if row.heading else ""
            rows.append(replace(row, label=prefix + row.label))
    return rows


def _describe_intervals(page: Page, fits: Mapping[str, FittedModel]) -> str:
    return join_sentences(
        f"Estimates with {format_percent(page.options.confidence_level)} confidence intervals.",
        describe_by_model(fits, describe_standard_errors),
    )


def _describe_estimates(
    page: Page,
    fits: Mapping[str, FittedModel],
    layout: ParameterRows,
    rows: Sequence[ParameterRow],
    extra_note: str,
) -> str:
    not_estimable, without_errors = {}, {}
    for fit_index, (name, fit) in enumerate(fits.items()):
        estimates = estimate_displayed_parameters(fit)
        labels: dict[bool, list[str]] = {False: [], True: []}  # by whether there is an estimate
        for row in rows:
            index = row.parameter_indices.get(fit_index)
            if index is not None and np.isnan(estimates.se[index]):
                labels[bool(np.isfinite(estimates.value[index]))].append(quote_name(row.label))
        not_estimable[name] = _describe_list("Not estimable", labels[False])
        without_errors[name] = _describe_list("No standard error, so no interval", labels[True])
    other_names = [
        quote_name(label)
        for key, label in layout.hidden_labels.items()
        if key not in (INTERCEPT_KEY, *_ROLE_KEYS)
    ]
    return join_sentences(
        _describe_intervals(page, fits),
        describe_by_model(fits, describe_weights),
        layout.describe_references(include_named=True),
        _describe_list("Included but not shown", other_names),
        join_notes_by_model(not_estimable),
        join_notes_by_model(without_errors),
        join_notes_by_model({name: join_sentences(*fit.warnings) for name, fit in fits.items()}),
        extra_note,
    )


def _describe_list(title: str, names: Sequence[str]) -> str:
    return f"{title}: {format_list(names)}." if names else ""


def _build_table(
    page: Page, fits: Mapping[str, FittedModel], rows: Sequence[ParameterRow], note: str
) -> Table:
    """List the plotted numbers by term and then by model, so that the table stays narrow."""
    level, model_ids = page.options.confidence_level, get_model_ids(page.project)
    names, estimates = list(fits), list(map(estimate_displayed_parameters, fits.values()))
    bounds = [own_estimates.compute_confidence_interval(level) for own_estimates in estimates]
    formatter = ColumnFormatter.from_values(
        page.formatter,
        (estimates[i].value[j] for row in rows for i, j in row.parameter_indices.items()),
    )
    table_rows = []
    for row in rows:
        if len(fits) > 1:
            table_rows.append(Row([row.label], "heading"))
        for fit_index, index in row.parameter_indices.items():
            name, key = names[fit_index], (row.canonical_key, model_ids[names[fit_index]])
            interval = formatter.build_interval_cell(*(side[index] for side in bounds[fit_index]))
            cells = (
                assign_key(
                    formatter.build_cell(estimates[fit_index].value[index]), *key, "estimate"
                ),
                assign_key(interval, *key, "interval"),
            )
            table_rows.append(
                Row([name, *cells], "indent") if len(fits) > 1 else Row([row.label, *cells])
            )
    header = ["", "Estimate", f"{format_percent(level)} interval"]
    return Table("Plotted estimates", header, table_rows, [note], key="estimates")


def _build_model_layers(
    fit: FittedModel,
    parameter_indices: Mapping[float, int],
    confidence_level: float,
    colour: int,
    label: str,
) -> list[Layer]:
    """`parameter_indices` maps each y position to the index of a parameter."""
    estimates, indices = estimate_displayed_parameters(fit), list(parameter_indices.values())
    y, values = np.array(list(parameter_indices), float), estimates.value[indices]
    lower, upper = estimates.compute_confidence_interval(confidence_level)
    is_drawn = np.isfinite(values)
    return [
        build_intervals(lower[indices], y, upper[indices], y, colour),
        Points(values[is_drawn], y[is_drawn], colour, label, is_estimate=True),
    ]


def _build_figure(
    page: Page, fits: Mapping[str, FittedModel], rows: Sequence[ParameterRow], caption: str
) -> Figure:
    colours, level = get_model_colours(page.project), page.options.confidence_level
    # Coefficients compare only on one scale, so each scale has a panel.
    names_by_scale: dict[str, list[str]] = {}
    for name, fit in fits.items():
        names_by_scale.setdefault(format_scale_title(fit), []).append(name)
    panels = []
    for scale, names in names_by_scale.items():
        spacing = min(_MODEL_SPACING, _MAX_ROW_SPREAD / max(len(names) - 1, 1))
        layers: list[Layer] = [ReferenceLine(x=0)]
        for rank, name in enumerate(names):
            fit_index, offset = list(fits).index(name), spacing * ((len(names) - 1) / 2 - rank)
            indices = {
                y + offset: row.parameter_indices[fit_index]
                for y, row in enumerate(reversed(rows))
                if fit_index in row.parameter_indices
            }
            colour, label = (colours[name], name) if len(fits) > 1 else (0, "")
            layers += _build_model_layers(fits[name], indices, level, colour, label)
        panels.append(Panel(scale, layers))
    outcomes = dict.fromkeys(quote_name(format_outcome_name(fit)) for fit in fits.values())
    is_faceted = len(panels) > 1
    return Figure(
        f"Coefficients for {format_list(outcomes)}",
        Axis("Coefficient" if is_faceted else f"Coefficient ({panels[0].title})"),
        Axis.from_levels("", [row.label for row in reversed(rows)]),
        () if is_faceted else panels[0].layers,
        caption,
        facets=panels if is_faceted else (),
        element_notes=frozendict({FigureElement.BANDS: _describe_intervals(page, fits)}),
    )
