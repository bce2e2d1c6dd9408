"""Tables with one row per coefficient, grouped by term in journal style."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.data.arrays import Floats
from workbench.language.tree import Expr
from workbench.project.references import (
    LEVEL_SEPARATOR,
    CoefficientKey,
    RowKey,
    build_coefficient_key,
    build_row_key,
)
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import CoefficientSelection
from workbench.report.descriptions import (
    describe_event,
    describe_inference_settings,
    format_column_name,
    format_event_name,
    format_outcome_name,
    get_statistic_symbol,
    join_sentences,
)
from workbench.report.estimability import describe_missing_errors
from workbench.report.items import Cell, NumericCell, Row, Table
from workbench.report.names import format_term_name, quote_name
from workbench.report.numbers import (
    NumberFormatter,
    format_percent,
    format_star_legend,
    format_stars,
)
from workbench.report.page import Page
from workbench.stats.design.terms import BoundTerm
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimates import Estimates
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_parameters
from workbench.stats.model_values import ROLE_GROUPS, ParameterRole

MAX_TWO_DECIMAL_STATISTIC = 1e6  # larger test statistics use the general number format


_SELECTED_COEFFICIENT = SettingKey(CoefficientSelection, "coefficient")


def get_coefficient_key(fit: FittedModel, parameter_index: int) -> CoefficientKey:
    """A parameter that has no design column, such as a threshold, is keyed by the outcome."""
    if parameter_index >= fit.design.column_count:
        assert fit.spec.formula.outcome is not None
        name = fit.parameters[parameter_index].name
        return build_coefficient_key([fit.spec.formula.outcome], [name])
    term, levels = fit.design.columns[parameter_index]
    return build_coefficient_key(term.term, levels)


def format_parameter_name(fit: FittedModel, parameter_index: int) -> str:
    if parameter_index >= fit.design.column_count:
        return fit.parameters[parameter_index].title
    return format_column_name(fit, parameter_index)


def format_term_label(
    fit: FittedModel, term: BoundTerm, custom_labels: Mapping[str, str] | None = None
) -> str:
    """Return the display label of `term`; an interaction joins the labels of its variables.

    `custom_labels` maps row keys to user-defined labels.
    """
    data = fit.model_frame.data
    labels = [(custom_labels or {}).get(build_row_key([node])) for node in term.term]
    if not any(labels):
        return format_term_name(data, term.term)
    return " × ".join(
        label or format_term_name(data, [node])
        for label, node in zip(labels, term.term, strict=True)
    )


def with_cell_keys(
    cells: Sequence[Cell], header: Sequence[str], row_key: RowKey, *words: str
) -> list[Cell]:
    """Identify each number of a row by `row_key`, `words` and its title in `header`.

    A report's live number then follows its cell when a label changes with the data.
    """
    return [
        cell if isinstance(cell, str) else replace(cell, key=(row_key, *words, title))
        for cell, title in zip(cells, header, strict=False)
    ]


def build_level_key(term: Sequence[Expr], level: str) -> RowKey:
    return build_row_key(term) + (LEVEL_SEPARATOR + level if level else "")


def format_level_label(levels: Sequence[str]) -> str:
    return " × ".join(level or "(empty)" for level in levels if level or len(levels) == 1)


def build_coefficient_rows(
    fit: FittedModel, build_cells: Callable[[int], Sequence[Cell]], header: Sequence[str] = ()
) -> list[Row]:
    """`header`, which has the titles of the cells of `build_cells`, gives the numbers keys."""
    rows = []
    for term, column_slice in fit.design.column_slices.items():
        if fit.parameters[column_slice.start].role != ParameterRole.COEFFICIENT:
            continue
        label = format_term_label(fit, term)
        if not term.is_numeric:
            reference_suffix = (
                f" (reference: {format_level_label(term.variables[0].levels[:1])})"
                if term.level_offsets == (1,)
                else ""
            )
            rows.append(Row([label + reference_suffix], "heading"))
        for column_index in range(column_slice.start, column_slice.stop):
            level = (
                "" if term.is_numeric else format_level_label(fit.design.columns[column_index][1])
            )
            cells = build_cells(column_index)
            if header:
                cells = with_cell_keys(cells, header, build_level_key(term.term, level))
            rows.append(
                Row(
                    [level or label, *cells],
                    "" if term.is_numeric else "indent",
                    get_coefficient_key(fit, column_index),
                )
            )
    return rows


def build_auxiliary_rows(
    fit: FittedModel, build_cells: Callable[[int], Sequence[Cell]]
) -> list[Row]:
    """Build the rows of the parameters that follow the coefficients, such as thresholds."""
    rows = []
    for role, (_, title) in ROLE_GROUPS.items():
        if indices := fit.get_parameter_indices(role):
            rows.append(Row([title], "heading"))
            rows += (
                Row(
                    [format_parameter_name(fit, index), *build_cells(index)],
                    "indent",
                    get_coefficient_key(fit, index),
                )
                for index in indices
            )
    return rows


def describe_thresholds(fit: FittedModel) -> str:
    """State the sign convention of a model that has thresholds; "" for any other."""
    if not fit.get_parameter_indices(ParameterRole.THRESHOLD):
        return ""
    return (
        f"A positive coefficient makes {format_event_name(fit)}, toward "
        f"{fit.model_frame.outcome_categories[-1]}, more probable."
    )


def build_estimate_header(
    fit: FittedModel, level: float, estimate_title: str = "Estimate"
) -> list[str]:
    return [
        estimate_title,
        "Std. error",
        get_statistic_symbol(fit),
        f"{format_percent(level)} interval",
        "p",
    ]


def create_estimate_cell_builder(
    estimates: Estimates,
    formatter: NumberFormatter,
    level: float,
    p_values: Floats | None = None,
    include_stars: bool = False,
) -> Callable[[int], list[Cell]]:
    """Return a function from an index into `estimates` to the cells of its row.

    The cells are the estimate, standard error, test statistic, confidence interval and p-value.
    """
    statistics, (lower, upper) = (
        estimates.compute_statistic(),
        estimates.compute_confidence_interval(level),
    )
    displayed_p_values = estimates.compute_p_value() if p_values is None else p_values

    def build_cells(index: int) -> list[Cell]:
        if np.isnan(estimates.value[index]):
            return [formatter(np.nan), "", "", "", ""]
        if np.isnan(estimates.se[index]):
            return [formatter(estimates.value[index]), formatter(np.nan), "", "", ""]
        row_formatter = formatter.select_notation(estimates.value[index], estimates.se[index])
        estimate_cell = row_formatter(
            estimates.value[index],
            suffix=format_stars(displayed_p_values[index]) if include_stars else "",
        )
        statistic_cell = NumericCell(
            (float(statistics[index]),), f"{statistics[index]:z.2f}".replace("-", "−")
        )
        statistic_cell = (
            statistic_cell
            if abs(statistics[index]) < MAX_TWO_DECIMAL_STATISTIC
            else formatter(statistics[index])
        )
        return [
            estimate_cell,
            row_formatter(estimates.se[index]),
            statistic_cell,
            row_formatter.format_interval(lower[index], upper[index]),
            formatter.format_p_value(displayed_p_values[index]),
        ]

    return build_cells


def get_selected_coefficient_index(
    page: Page, fit: FittedModel, parameter_indices: Sequence[int] | None = None
) -> int | None:
    """Return the selected one of `parameter_indices`, which default to the coefficients."""
    if not page.get_settings(CoefficientSelection).coefficient:
        return None
    if parameter_indices is None:
        parameter_indices = fit.get_parameter_indices(ParameterRole.COEFFICIENT)
    indices = {get_coefficient_key(fit, index): index for index in parameter_indices}
    return indices.get(page.resolve_choice(_SELECTED_COEFFICIENT, indices, ""))


def estimate_displayed_parameters(fit: FittedModel) -> Estimates:
    """Return NaN where R's value is arbitrary, as that of gender is beside a dummy for each person.

    If a whole term is aliased, the others keep the values of the model without it.
    """
    estimates = estimate_parameters(fit)
    if fit.estimable_parameter_mask.all():
        return estimates
    return estimates.mask_inestimable(ReferenceGrid(fit).find_defined_parameters())


def build_coefficient_table(
    page: Page, fit: FittedModel, selected_index: int | None = None
) -> Table:
    options, estimates = page.options, estimate_displayed_parameters(fit)
    p_values = estimates.compute_p_value(options.alternative)
    # As in R, a threshold has no test: its zero is arbitrary.
    p_values[fit.get_parameter_indices(ParameterRole.THRESHOLD)] = np.nan
    build_cells = create_estimate_cell_builder(
        estimates, page.formatter, options.confidence_level, p_values, options.include_stars
    )
    header = build_estimate_header(fit, options.confidence_level)
    note = join_sentences(
        describe_event(fit),
        describe_thresholds(fit),
        describe_inference_settings(fit, options),
        format_star_legend() if options.include_stars else "",
    )
    return Table(
        f"Coefficients for {quote_name(format_outcome_name(fit))}",
        ["", *header],
        build_coefficient_rows(fit, build_cells, header) + build_auxiliary_rows(fit, build_cells),
        [note, *filter(None, [describe_missing_errors(fit)])],
        selection_setting=_SELECTED_COEFFICIENT,
        selected_key="" if selected_index is None else get_coefficient_key(fit, selected_index),
        has_screen_title=False,
        key="coefficients",
    )
