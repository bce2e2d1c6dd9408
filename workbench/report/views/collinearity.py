"""Collinearity view: exact dependencies, variance inflation, condition indices, correlations."""

import numpy as np

from workbench.errors import format_list
from workbench.report.descriptions import (
    describe_weights,
    format_column_name,
    format_sentence,
    join_sentences,
)
from workbench.report.figure import Axis, Bars, Figure, Layer, ReferenceLine
from workbench.report.interpretation import format_dependency
from workbench.report.items import Cell, Row, Table
from workbench.report.matrices import build_matrix_table
from workbench.report.names import (
    format_term_name,
    quote_name,
)
from workbench.report.numbers import build_count_cell, format_significant
from workbench.report.page import EmptyViewError, Page, Plot
from workbench.stats.design.terms import BoundTerm
from workbench.stats.diagnostics import collinearity
from workbench.stats.diagnostics.collinearity import VarianceInflation
from workbench.stats.fit import FittedModel

MAX_PLOTTED_TERMS = 60
MAX_LISTED_COLUMNS = 4
VARIANCE_PROPORTION_THRESHOLD = 0.5  # above it, a coefficient is listed under a condition index
MILD_SE_FACTOR_THRESHOLD = 2
BAR_HALF_WIDTH = 0.3


def build_dependency_table(fit: FittedModel) -> Table:
    rows = [
        Row([format_dependency(fit, column, dependency_coefficients)])
        for column, dependency_coefficients in collinearity.find_linear_dependencies(fit).items()
    ]
    note = (
        "Each column on the left is made up exactly of earlier ones. Its coefficient is NA, and "
        "the rest is fitted without it."
    )
    return Table("Exact dependencies", [], rows, [note], key="dependencies")


def build_page(page: Page) -> None:
    fit, formatter = page.require_fit(), page.formatter
    inflations = collinearity.compute_gvif(fit)
    if not inflations:
        raise EmptyViewError("The model has no predictors. Add predictors to measure collinearity.")
    if fit.solution.aliased.any():
        page.add_items(build_dependency_table(fit))
    is_generalized = any(inflation.df > 1 for inflation in inflations)
    rows = []
    for inflation in inflations:
        cells: list[Cell] = [format_term_name(fit.model_frame.data, inflation.term.term)]
        if inflation.df:
            cells.append(formatter.format_compact(inflation.gvif))
            if is_generalized:
                cells.append(build_count_cell(inflation.df))
            cells.append(formatter.format_compact(inflation.se_factor))
        else:
            cells.append("aliased")
        rows.append(Row(cells))
    header = ["", "GVIF", "df", "GVIF^(1/2df)"] if is_generalized else ["", "VIF", "√VIF"]
    note = join_sentences(
        "GVIF is the generalized VIF of a term with several columns; with one it is the VIF."
        if is_generalized
        else "",
        "The last column is the factor by which overlap widens the "
        f"{'classical ' if fit.spec.is_robust else ''}standard error.",
        "Aliased columns are left out first." if fit.solution.aliased.any() else "",
        "With no intercept, these are taken about zero." if not fit.design.has_intercept else "",
        format_sentence(describe_weights(fit)),
    )
    page.add_items(Table("Variance inflation", header, rows, [note], key="inflation"))
    estimable_inflations = [inflation for inflation in inflations if inflation.df]
    if estimable_inflations:
        page.add_interpretation(_interpret_inflation(fit, estimable_inflations))
        page.add_figures(
            Plot(
                "inflation",
                "Inflation",
                lambda: _build_inflation_plot(fit, estimable_inflations[:MAX_PLOTTED_TERMS]),
            ),
        )
    condition_indices, variance_proportions = collinearity.compute_condition_indices(fit)
    titles = [
        quote_name(format_column_name(fit, j)) for j in fit.solution.retained_columns.tolist()
    ]
    condition_rows = [
        Row(
            [
                str(i + 1),
                formatter.format_compact(condition_indices[i]),
                format_list(
                    (
                        titles[j]
                        for j in np.flatnonzero(
                            variance_proportions[i] > VARIANCE_PROPORTION_THRESHOLD
                        ).tolist()
                    ),
                    MAX_LISTED_COLUMNS,
                ),
            ]
        )
        for i in range(fit.rank)
    ]
    condition_note = (
        "Belsley’s indices, of columns scaled to unit length. Above 30, with two or more "
        "coefficients named, their estimates are entangled."
    )
    page.add_items(
        Table(
            "Condition indices",
            ["Dimension", "Index", "Has over half the variance of"],
            condition_rows,
            [condition_note],
            (0, 2),
            key="condition-indices",
        )
    )
    predictor_titles = [
        format_column_name(fit, j) for j in range(fit.design.has_intercept, fit.design.column_count)
    ]
    page.add_items(
        build_matrix_table(
            "Correlations of the predictors",
            predictor_titles,
            predictor_titles,
            collinearity.compute_column_correlations(fit),
            page.formatter.format_compact,
            key="correlations",
        )
    )


def _quote_term(fit: FittedModel, term: BoundTerm) -> str:
    return quote_name(format_term_name(fit.model_frame.data, term.term))


def _find_largest(inflations: list[VarianceInflation]) -> VarianceInflation:
    return max(
        (inflation for inflation in inflations if inflation.df),
        key=lambda inflation: inflation.se_factor,
    )


def _describe_inflation(fit: FittedModel, inflation: VarianceInflation) -> str:
    factor = format_significant(inflation.se_factor)
    qualifier = "classical " if fit.spec.is_robust else ""
    if inflation.df == 1:
        return f"its {qualifier}standard error is {factor} times what it would be"
    return (
        f"the {qualifier}confidence region of its {inflation.df} coefficients is {factor} times "
        "as wide, per coefficient, as it would be"
    )


def _interpret_inflation(fit: FittedModel, inflations: list[VarianceInflation]) -> str:
    """Interpret the aliased columns and the largest of `inflations`, which are all estimable."""
    aliased_titles = [
        quote_name(format_column_name(fit, j).removesuffix(": TRUE"))
        for j in np.flatnonzero(fit.solution.aliased).tolist()
    ]
    aliasing_text = (
        f"The overlap is perfect for {format_list(aliased_titles, MAX_LISTED_COLUMNS)}, "
        "which cannot be estimated."
        if aliased_titles
        else ""
    )
    largest = _find_largest(inflations)
    if len(inflations) == 1:
        return (
            aliasing_text
            or f"{_quote_term(fit, largest.term)} is the only term, so it overlaps with none."
        )
    subject = "Among the rest it" if aliased_titles else "Overlap"
    maximum_text = f"{subject} is greatest for {_quote_term(fit, largest.term)}"
    if not fit.design.has_intercept:
        return join_sentences(
            aliasing_text,
            f"{maximum_text}. With no intercept, a mean far from zero counts as overlap too, so "
            "these factors can overstate it. Add the intercept to judge them.",
        )
    is_mild = largest.se_factor < MILD_SE_FACTOR_THRESHOLD
    return join_sentences(
        aliasing_text,
        f"{maximum_text}: {_describe_inflation(fit, largest)} with unrelated predictors.",
        "That is mild." if is_mild and not aliased_titles else "",
        "" if is_mild else _describe_main_effect_overlap(fit, largest),
    )


def _describe_main_effect_overlap(fit: FittedModel, largest: VarianceInflation) -> str:
    """If `largest` shares a variable with another term, state the overlap without such terms."""
    main_effects = collinearity.select_main_effects(fit)
    if not any(
        largest.term.predictor_names & term.predictor_names
        for term in fit.design.terms
        if term not in main_effects
    ):
        return ""
    inflations = [item for item in collinearity.compute_gvif(fit, main_effects) if item.df]
    introduction = "Terms made from the same variable overlap by construction."
    if len(inflations) < 2:
        return introduction
    remaining = _find_largest(inflations)
    is_mild = remaining.se_factor < MILD_SE_FACTOR_THRESHOLD
    return (
        f"{introduction} With one term for each variable, the largest factor is "
        f"{format_significant(remaining.se_factor)}, for {_quote_term(fit, remaining.term)}"
        + (", which is mild." if is_mild else ", so the variables themselves overlap too.")
    )


def _build_inflation_plot(fit: FittedModel, inflations: list[VarianceInflation]) -> Figure:
    y_positions, se_factors = (
        np.arange(len(inflations))[::-1],
        np.array([inflation.se_factor for inflation in inflations]),
    )
    layers: list[Layer] = [
        Bars(
            0 * se_factors, se_factors, y_positions - BAR_HALF_WIDTH, y_positions + BAR_HALF_WIDTH
        ),
        ReferenceLine(x=1),
    ]
    y_axis = Axis.from_levels(
        "",
        [format_term_name(fit.model_frame.data, inflation.term.term) for inflation in inflations][
            ::-1
        ],
    )
    return Figure(
        "Inflation of standard errors",
        Axis("Factor"),
        y_axis,
        layers,
        "At the dashed line there is no overlap.",
    )
