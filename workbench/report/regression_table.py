"""A table with one column per model, in the layout of modelsummary and esttab."""

from collections.abc import Mapping, Sequence

import numpy as np

from workbench.errors import format_list
from workbench.project.project import Project
from workbench.project.references import ModelId
from workbench.project.view_settings.compare import Uncertainty
from workbench.report.column_format import ColumnFormatter, NumberType, assign_key
from workbench.report.descriptions import join_sentences
from workbench.report.items import Cell, Row, Table
from workbench.report.model_selection import get_model_ids
from workbench.report.model_statistics import (
    StatisticRow,
    build_descriptor_rows,
    build_statistic_rows,
)
from workbench.report.names import quote_name
from workbench.report.numbers import format_stars
from workbench.report.parameter_rows import ParameterRow, ParameterRows, RowType
from workbench.report.regression_table_notes import build_table_note, format_uncertainty_title
from workbench.report.regression_table_style import RegressionTableStyle
from workbench.stats.comparison import estimate_displayed_parameters
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import ParameterRole

MAX_LISTED_HIDDEN_ROWS = 12


class _ModelColumn:
    """The cells of one model. `displayed_indices` are those of the parameters that have a row."""

    def __init__(
        self,
        fit: FittedModel,
        model_id: ModelId,
        style: RegressionTableStyle,
        displayed_indices: list[int],
    ) -> None:
        self._fit, self._model_id, self._style = fit, model_id, style
        self._estimates = estimates = estimate_displayed_parameters(fit)
        self._p_values = estimates.compute_p_value(style.alternative)
        self._test_statistics = estimates.compute_statistic()
        self._bounds = estimates.compute_confidence_interval(style.level)
        uncertainties = {
            Uncertainty.STANDARD_ERROR: [estimates.se],
            Uncertainty.INTERVAL: self._bounds,
        }.get(style.uncertainty, ())
        values = np.array([estimates.value, *uncertainties])[:, displayed_indices]
        self._formatter = ColumnFormatter.from_values(style.formatter, values.ravel().tolist())

    def _build_uncertainty_cell(self, index: int) -> Cell:
        uncertainty = self._style.uncertainty
        if np.isnan(self._estimates.se[index]) or uncertainty == Uncertainty.NONE:
            return ""
        if uncertainty == Uncertainty.INTERVAL:
            return self._formatter.build_interval_cell(*(bound[index] for bound in self._bounds))
        values, number_type = {
            Uncertainty.STANDARD_ERROR: (self._estimates.se, NumberType.MEASURED),
            Uncertainty.STATISTIC: (self._test_statistics, NumberType.UNITLESS),
            Uncertainty.P_VALUE: (self._p_values, NumberType.P_VALUE),
        }[uncertainty]
        template = "{}" if self._style.is_uncertainty_inline else "({})"
        return self._formatter.build_cell(values[index], number_type, template)

    def build_parameter_cells(self, row: ParameterRow, index: int | None) -> tuple[Cell, Cell]:
        """Return the estimate and uncertainty cells; `index` is None if the model lacks `row`."""
        if row.row_type == RowType.COLLAPSED:
            return "No" if index is None else "Yes", ""
        if index is None:
            return "", ""
        if row.row_type == RowType.REFERENCE:
            return "ref.", ""
        # Zero is an arbitrary null value for a parameter such as a threshold.
        is_tested = self._fit.parameters[index].role == ParameterRole.COEFFICIENT
        stars = format_stars(self._p_values[index], self._style.star_levels) if is_tested else ""
        estimate = self._formatter.build_cell(self._estimates.value[index], template="{}" + stars)
        key = row.canonical_key, self._model_id
        return (
            assign_key(estimate, *key, "estimate"),
            assign_key(self._build_uncertainty_cell(index), *key, self._style.uncertainty),
        )

    def build_statistic_cell(self, row: StatisticRow, name: str) -> Cell:
        value = row.values.get(name, "")
        if isinstance(value, str):
            return value
        cell = self._formatter.build_cell(value, row.number_type)
        return assign_key(cell, "", self._model_id, row.key)


def format_column_title(project: Project, name: str, style: RegressionTableStyle) -> str:
    model_id = get_model_ids(project)[name]
    is_numbered = style.has_numbered_columns and not style.is_uncertainty_inline
    if is_numbered and not project.get_model(model_id).name:
        return f"({project.model_ids.index(model_id) + 1})"
    return name


def _build_body_rows(
    parameter_rows: Sequence[ParameterRow],
    columns: Sequence[_ModelColumn],
    style: RegressionTableStyle,
    uncertainty_title: str,
) -> list[Row]:
    rows = []
    is_inline = style.is_uncertainty_inline and bool(style.uncertainty)
    for row in parameter_rows:
        if row.row_type == RowType.HEADING:
            rows.append(Row([row.label], "heading", row.key))
            continue
        pairs = [
            column.build_parameter_cells(row, row.parameter_indices.get(fit_index))
            for fit_index, column in enumerate(columns)
        ]
        cells = [cell for pair in pairs for cell in pair[: 1 + is_inline]]
        rows.append(Row([row.label, *cells], "indent" if row.heading else "", row.key))
        if row.row_type == RowType.PARAMETER and style.uncertainty and not is_inline:
            export_label = f"{row.label} ({uncertainty_title})"
            rows.append(Row(["", *(pair[1] for pair in pairs)], "quiet", row.key, export_label))
    return rows


def build_regression_table(
    project: Project,
    fits: Mapping[str, FittedModel],
    style: RegressionTableStyle,
    extra_rows: Sequence[StatisticRow] = (),
    extra_note: str = "",
) -> Table:
    """The keys of `fits` are names from `get_model_ids`."""
    model_ids = get_model_ids(project)
    layout = ParameterRows(list(fits.values()), style.layout)
    displayed_indices = {
        name: [
            row.parameter_indices[fit_index]
            for row in layout.rows
            if row.row_type == RowType.PARAMETER and fit_index in row.parameter_indices
        ]
        for fit_index, name in enumerate(fits)
    }
    columns = {
        name: _ModelColumn(fit, model_ids[name], style, displayed_indices[name])
        for name, fit in fits.items()
    }
    uncertainty_title = format_uncertainty_title(fits.values(), style)
    body_rows = _build_body_rows(layout.rows, list(columns.values()), style, uncertainty_title)
    is_inline = style.is_uncertainty_inline and bool(style.uncertainty)
    footer_rows: list[Row] = []
    for row in (
        *build_descriptor_rows(fits),
        *build_statistic_rows(fits, style.statistics),
        *extra_rows,
    ):
        cells = [
            cell
            for name, column in columns.items()
            for cell in (column.build_statistic_cell(row, name), "")[: 1 + is_inline]
        ]
        if any(cells):
            footer_rows.append(Row([row.label, *cells], "" if footer_rows else "ruled"))
    header = [""]
    for name, fit in fits.items():
        title = format_column_title(project, name, style)
        header += [f"{title}: b", format_uncertainty_title([fit], style)] if is_inline else [title]
    hidden_labels = dict.fromkeys(map(quote_name, layout.hidden_labels.values()))
    is_estimable = all(fit.estimable_mask.all() for fit in fits.values())
    layout_note = join_sentences(
        layout.describe_references(),
        f"{'Estimated' if is_estimable else 'Included'} but not shown: "
        f"{format_list(hidden_labels, MAX_LISTED_HIDDEN_ROWS)}."
        if hidden_labels
        else "",
    )
    note = build_table_note(fits, style, displayed_indices, layout_note, extra_note)
    return Table(style.title, header, [*body_rows, *footer_rows], [note], key="regression-table")
