"""Summary view: the coefficients, fit statistics, an interpretation and the main plots."""

from dataclasses import replace

import numpy as np

from workbench.errors import UserError, format_list
from workbench.language.tree import Name, format_expression_label
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import SummarySettings
from workbench.report import guidance
from workbench.report.coefficients import (
    build_coefficient_rows,
    build_coefficient_table,
    estimate_displayed_parameters,
    get_selected_coefficient_index,
)
from workbench.report.commands import ShowRows
from workbench.report.controls import ControlRow
from workbench.report.descriptions import (
    describe_method,
    describe_weights,
    format_event_name,
    format_outcome_name,
    format_outcome_title,
    format_sentence,
    join_sentences,
)
from workbench.report.effect_phrases import quote_expression
from workbench.report.estimability import describe_missing_test
from workbench.report.fix_actions import build_suggested_fix_actions
from workbench.report.fold_descriptions import describe_holdout_units, describe_unscored_rows
from workbench.report.items import Action, Cell, Code, Heading, Note, Row, Statistics, Table
from workbench.report.numbers import (
    build_count_cell,
    format_percent,
    format_test_name,
)
from workbench.report.page import Page, Plot
from workbench.stats.diagnostics.outcome_distribution import (
    compute_residual_quartiles,
    count_outcome_categories,
)
from workbench.stats.estimands.retransformation import has_precision_weights
from workbench.stats.fit import FittedModel
from workbench.stats.inference import run_overall_test, select_test_type
from workbench.stats.model_values import ParameterRole
from workbench.stats.resampling.folds import describe_fold_fallback
lazy from workbench.report import model_plots
lazy from workbench.report.fitted_line_controls import add_layout_controls
lazy from workbench.report.fitted_lines import plot_fitted_lines
lazy from workbench.report.fold_plots import plot_fold_errors
lazy from workbench.report.interpretation import interpret_column
lazy from workbench.report.main_result import summarize_main_result
lazy from workbench.report.r_summary import format_r_summary

_SLOW_VALIDATION_COST = 3e7  # rows × columns²
SLOW_VALIDATION_ROW_COUNT = 100_000
MIN_RANK_FOR_SELECTION_HINT = 5
MAX_LISTED_DROP_REASONS = 30


def build_fit_heading(fit: FittedModel) -> Heading:
    data = fit.model_frame.data
    row_count_text = f"{fit.row_count:,}{f' of {len(data):,}' if fit.n_dropped else ''} rows"
    if fit.spec.has_frequency_weights:
        row_count_text = f"{fit.n:,} observations in {row_count_text}"
    show_rows_action = Action(
        f"{fit.n_dropped:,} left out: show them",
        command=ShowRows(np.flatnonzero(~fit.model_frame.row_mask)),
    )
    return Heading(
        format_outcome_title(fit),
        f"{describe_method(fit)} · {row_count_text}",
        [show_rows_action] if fit.n_dropped else [],
    )


def build_page(page: Page) -> None:
    fit, reference_grid = page.require_fit(), page.analysis.get_reference_grid()
    page.add_items(build_fit_heading(fit), *guidance.build_warnings(page, fit))
    if page.get_settings(SummarySettings).use_r_layout:
        page.add_items(Code(format_r_summary(fit, page.options), key="r-summary"))
    else:
        selected_column = get_selected_coefficient_index(page, fit, fit.reported_indices)
        page.add_items(build_coefficient_table(page, fit, selected_column))
        _add_statistics(page, fit)
        page.add_interpretation(
            summarize_main_result(reference_grid, page.formatter, page.options.confidence_level)
            if selected_column is None
            else interpret_column(reference_grid, selected_column, page.options.confidence_level)
        )
        if fit.parameter_count >= MIN_RANK_FOR_SELECTION_HINT:
            page.add_items(ControlRow((), "Click any row of the table for its own reading."))
    page.add_items(
        *guidance.build_suggestions(fit), *guidance.suggest_categorical_coding(page, fit)
    )
    if not page.get_settings(SummarySettings).use_r_layout:
        _add_detail_tables(page, fit)
    page.add_control(
        "check",
        "stars",
        "Stars",
        "yes" if page.options.include_stars else "",
        lambda project, value: project.with_options(include_stars=bool(value)),
    )
    page.add_checkbox_control(
        SettingKey(SummarySettings, "use_r_layout"), "Lay out as R’s summary()"
    )
    residual_plots = [
        Plot(
            "residuals",
            "Residuals",
            lambda: model_plots.plot_residuals_against_fitted(page, reference_grid),
        ),
        Plot(
            "observed",
            "Observed",
            lambda: model_plots.plot_predicted_against_observed(page, reference_grid),
        ),
    ]
    page.add_figures(
        Plot(
            "fitted",
            "Fitted",
            lambda: plot_fitted_lines(
                page, reference_grid, add_layout_controls(page, reference_grid)
            ),
        ),
        *(residual_plots if fit.get_residuals() else ()),
        Plot(
            "folds",
            "Folds",
            lambda: plot_fold_errors(page, page.analysis.run_cross_validation([fit]), [""]),
        ),
    )


def build_fit_statistics(page: Page, fit: FittedModel) -> list[tuple[str, Cell]]:
    """Return the headline statistics, and the overall test unless a likelihood is among them."""
    short_formatter = replace(page.formatter, digits=2)
    statistics = [statistic for statistic in fit.get_fit_statistics() if statistic.is_headline]
    if not (fit.get_likelihood() or fit.get_sums_of_squares()):
        statistics = [statistic for statistic in statistics if not np.isnan(statistic.value)]
    baseline = next((statistic.baseline for statistic in statistics), "")
    suffix = f" ({baseline})" if baseline else ""
    entries: list[tuple[str, Cell]] = [
        (
            statistic.label + ("" if index else suffix),
            (short_formatter if statistic.is_likelihood_scale else page.formatter)(statistic.value),
        )
        for index, statistic in enumerate(statistics)
    ]
    if not any(statistic.is_likelihood_scale for statistic in statistics) and (
        test := run_overall_test(fit)
    ):
        test_suffix = suffix if statistics else f" ({select_test_type(fit)})"
        entries.append((format_test_name(test) + test_suffix, short_formatter(test.statistic)))
    return entries


def _add_statistics(page: Page, fit: FittedModel) -> None:
    label = f"CV error ({next(iter(fit.family.loss_labels.values()))})"
    is_slow = (
        not fit.estimator.has_closed_form
        or fit.row_count * fit.rank**2 > _SLOW_VALIDATION_COST
        or fit.row_count > SLOW_VALIDATION_ROW_COUNT
    )
    page.is_partial = (
        is_slow and not page.include_slow_results and not page.analysis.is_cross_validated(fit)
    )
    cv_error: Cell = "…"
    notes = []
    try:
        if not page.is_partial:
            [result] = page.analysis.run_cross_validation([fit])
            cv_error = page.formatter(result.compute_error())
            text = join_sentences(
                describe_fold_fallback(result.folds),
                describe_holdout_units(result.folds.units),
                describe_unscored_rows(result, False),
            )
            notes = [Note(f"CV error: {text[0].lower()}{text[1:]}")] if text else []
    except UserError as error:
        cv_error, actions = "NA", build_suggested_fix_actions(error)
        notes = [Note(f"There is no CV error. {error}", actions=actions)]
    page.add_items(
        Statistics([*build_fit_statistics(page, fit), (label, cv_error)], key="statistics"), *notes
    )


def _build_ratio_table(page: Page, fit: FittedModel) -> Table:
    """Build the table of exponentiated coefficients."""
    formatter, confidence_level = page.formatter, page.options.confidence_level
    estimates, noun = estimate_displayed_parameters(fit), fit.family.ratio_name
    with np.errstate(over="ignore"):
        ratios, low, high = np.exp(
            [estimates.value, *estimates.compute_confidence_interval(confidence_level)]
        )
    header = [f"{noun.capitalize()} ratio", f"{format_percent(confidence_level)} interval"]
    rows = build_coefficient_rows(
        fit, lambda j: [formatter(ratios[j]), formatter.format_interval(low[j], high[j])], header
    )
    degrees = page.analysis.get_reference_grid().polynomials.degrees.values()
    note = join_sentences(
        "Wald intervals.",
        f"Each multiplies the {noun} of {format_event_name(fit)}. The model assumes the same ratio "
        "at every threshold."
        if fit.get_parameter_indices(ParameterRole.THRESHOLD)
        else f"The intercept’s row gives {noun}, not a ratio."
        if fit.design.has_intercept
        else f"With no intercept, the rows of the first factor give {noun}, not ratios."
        if any(len(term.variables) == 1 and not term.is_numeric for term in fit.design.terms)
        else "",
        f"The row of an interaction or a power multiplies another {noun} ratio."
        if any(sum(term_degrees.values()) > 1 for term_degrees in degrees)
        else "",
    )
    return Table(f"{noun.capitalize()} ratios", ["", *header], rows, [note], key="odds-ratios")


def _list_detail_notes(page: Page, fit: FittedModel) -> list[str]:
    """Describe the overall test and the rows that are left out."""
    notes, model_frame = [], fit.model_frame
    if (test := run_overall_test(fit)) and not np.isnan(test.p_value):
        notes.append(f"Overall {select_test_type(fit)} test: {page.formatter.describe_test(test)}.")
    elif test:
        notes.append(describe_missing_test(fit, test.df1))
    if counts := model_frame.dropped_row_counts:
        nodes = {name: Name(name) for name in fit.spec.variable_names} | {
            format_expression_label(node): node
            for node in (fit.spec.formula.outcome, *fit.spec.formula.variables)
            if node is not None
        }
        reasons = format_list(
            (
                f"{quote_expression(fit, nodes[cause]) if cause in nodes else cause} ({count:,})"
                for cause, count in counts.items()
            ),
            MAX_LISTED_DROP_REASONS,
        )
        notes.append(
            f"Left out, by cause: {reasons}." + (" A row can have several." * (len(counts) > 1))
        )
    return notes


def _build_residual_table(page: Page, fit: FittedModel) -> Table:
    title = (
        "Pearson residuals"
        if not fit.family.has_free_dispersion
        else "Weighted residuals"
        if has_precision_weights(fit)
        else "Residuals"
    )
    cells = [
        *map(page.formatter, compute_residual_quartiles(fit)),
        build_count_cell(fit.df_residual),
    ]
    header = ["Min", "Lower quartile", "Median", "Upper quartile", "Max", "df"]
    return Table(title, header, [Row(cells)], _list_detail_notes(page, fit), (), key="residuals")


def _build_category_table(page: Page, fit: FittedModel) -> Table:
    rows = [
        Row([category, build_count_cell(count), page.formatter(proportion)])
        for category, count, proportion in zip(
            fit.model_frame.outcome_categories, *count_outcome_categories(fit), strict=True
        )
    ]
    weights_note = format_sentence(describe_weights(fit))
    return Table(
        "Observed answers",
        [format_outcome_name(fit), "n", "Proportion"],
        rows,
        [*filter(None, [weights_note]), *_list_detail_notes(page, fit)],
        key="categories",
    )


def _add_detail_tables(page: Page, fit: FittedModel) -> None:
    if fit.family.ratio_name and (table := _build_ratio_table(page, fit)).rows:
        page.add_items(table)
    if fit.get_residuals():
        page.add_items(_build_residual_table(page, fit))
    elif fit.model_frame.outcome_categories:
        page.add_items(_build_category_table(page, fit))
