"""Standardized view: the model refitted in standard deviations."""

from functools import partial

from workbench.errors import format_list
from workbench.report.coefficients import (
    build_coefficient_rows,
    build_estimate_header,
    create_estimate_cell_builder,
    estimate_displayed_parameters,
)
from workbench.report.descriptions import describe_inference_settings, join_sentences
from workbench.report.effect_phrases import quote_variable
from workbench.report.estimability import describe_missing_errors
from workbench.report.items import Table
from workbench.report.page import Page
from workbench.stats.estimands.retransformation import has_outcome_units
from workbench.stats.estimands.standardized import find_uncentred_variables, refit_standardized


def build_page(page: Page) -> None:
    page.require_fit()
    reference_grid = page.analysis.get_reference_grid()
    fit = page.analysis.get_or_compute(
        ("standardized", reference_grid.fit), partial(refit_standardized, reference_grid.fit)
    )
    confidence_level, polynomials = page.options.confidence_level, reference_grid.polynomials
    header = build_estimate_header(fit, confidence_level)
    build_cells = create_estimate_cell_builder(
        estimate_displayed_parameters(fit), page.formatter, confidence_level
    )
    rows = build_coefficient_rows(fit, build_cells, header)
    outcome_text = "so is the outcome" if has_outcome_units(fit) else "the outcome keeps its scale"
    uncentred_titles = format_list(
        quote_variable(fit, base) for base in find_uncentred_variables(polynomials)
    )
    note = join_sentences(
        f"Refitted with each numeric predictor in standard deviations; {outcome_text}. Dummies "
        "stay 0 and 1, and powers and products are formed afterwards.",
        f"Not centred, because that would change the model: {uncentred_titles}."
        if uncentred_titles
        else "",
        describe_missing_errors(fit),
        describe_inference_settings(fit),
    )
    page.add_items(
        Table("Standardized coefficients", ["", *header], rows, [note], key="coefficients")
    )
