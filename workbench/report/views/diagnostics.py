"""Residuals and Influence views: residual plots and tests, and the most influential rows."""

import math
from functools import partial

from workbench.errors import UserError, format_row_numbers
from workbench.report import model_plots
from workbench.report.binned_residuals import list_binned_residual_plots
from workbench.report.commands import RefitWithoutSelection
from workbench.report.controls import ControlRow
from workbench.report.descriptions import (
    describe_weights,
    format_column_name,
    format_sentence,
    join_sentences,
)
from workbench.report.fix_actions import create_model_action
from workbench.report.items import Action, Row, Table
from workbench.report.names import (
    quote_name,
)
from workbench.report.numbers import format_significant, format_test_name
from workbench.report.page import Page, Plot
from workbench.report.residual_plots import (
    build_added_variable_plot,
    build_leverage_plot,
    build_partial_residual_plot,
    build_qq_plot,
    build_residuals_by_predictor_plot,
    build_scale_location_plot,
)
from workbench.stats.diagnostics import residuals as diagnostics
from workbench.stats.diagnostics import specification_tests
from workbench.stats.diagnostics.classification import get_event_probabilities
from workbench.stats.diagnostics.residuals import InfluenceMeasures, find_most_influential_rows
from workbench.stats.estimates import JointTest
from workbench.stats.fit import FittedModel
from workbench.stats.spec import CovarianceType

MAX_INFLUENTIAL_ROWS = 10
DFBETAS_THRESHOLD = 1


def _create_refit_action() -> Action:
    return Action("Copy the model without the selected rows", RefitWithoutSelection())


def _get_influence(page: Page, fit: FittedModel) -> InfluenceMeasures:
    if fit.is_perfect:
        raise UserError(
            "The fit is perfect: all residuals are zero, so residual diagnostics are undefined."
        )
    return page.analysis.get_or_compute(
        ("influence", fit.source_fit), lambda: diagnostics.compute_influence(fit)
    )


def build_residuals_page(page: Page) -> None:
    fit, reference_grid = page.require_fit(), page.analysis.get_reference_grid()
    influence = _get_influence(page, fit)
    predictor_plot = Plot(
        "predictor",
        "Residuals against a predictor",
        partial(build_residuals_by_predictor_plot, page, reference_grid),
    )
    partial_plot = Plot(
        "partial",
        "Component plus residual",
        partial(build_partial_residual_plot, page, reference_grid),
    )
    if get_event_probabilities(fit):
        first_plots = list_binned_residual_plots(page, fit)
    else:
        first_plots = [
            Plot(
                "fitted",
                "Residuals against fitted",
                partial(model_plots.plot_residuals_against_fitted, page, reference_grid),
            )
        ]
    if not fit.get_sums_of_squares():
        page.add_note(
            f"{fit.family.indefinite_name} assumes neither normal errors nor equal variance, so "
            "those checks do not apply."
        )
        page.add_figures(*first_plots, predictor_plot, partial_plot)
        return
    _add_residual_tests(page, fit)
    page.add_items(ControlRow((_create_refit_action(),), "Drag over points to select."))
    page.add_figures(
        *first_plots,
        predictor_plot,
        Plot("qq", "Normal Q-Q", partial(build_qq_plot, fit, influence)),
        Plot(
            "scale-location", "Scale-location", partial(build_scale_location_plot, fit, influence)
        ),
        partial_plot,
    )


def build_influence_page(page: Page) -> None:
    fit = page.require_fit()
    influence = _get_influence(page, fit)
    _add_influential_rows(page, fit, influence)
    page.add_figures(
        Plot(
            "leverage", "Leverage and Cook’s distance", partial(build_leverage_plot, fit, influence)
        ),
        Plot("added-variable", "Added variable", partial(build_added_variable_plot, page, fit)),
    )


def get_residual_tests(
    page: Page, fit: FittedModel
) -> tuple[JointTest, JointTest, tuple[float, float] | None]:
    """Return Breusch-Pagan, RESET, and Durbin-Watson's statistic and p-value if it applies."""
    return page.analysis.get_or_compute(
        ("residual tests", fit),
        lambda: (
            specification_tests.run_breusch_pagan_test(fit),
            specification_tests.run_reset_test(fit),
            specification_tests.run_durbin_watson_test(fit)
            if specification_tests.supports_durbin_watson_test(fit)
            else None,
        ),
    )


def _add_residual_tests(page: Page, fit: FittedModel) -> None:
    formatter, alpha = page.formatter, 1 - page.options.confidence_level
    breusch_pagan_test, reset_test, durbin_watson_result = get_residual_tests(page, fit)

    def build_row(name: str, statistic: float, p_value: float, *texts: str) -> Row:
        rejected_text, not_rejected_text, undefined_text = texts
        if math.isnan(p_value):
            return Row([name, "", "", undefined_text])
        text = rejected_text if p_value < alpha else not_rejected_text
        return Row([name, formatter(statistic), formatter.format_p_value(p_value), text])

    def build_test_row(name: str, test: JointTest, *texts: str) -> Row:
        title = name if math.isnan(test.p_value) else f"{name}, {format_test_name(test)}"
        return build_row(title, test.statistic, test.p_value, *texts)

    has_precision_weights = fit.spec.weights and durbin_watson_result
    robust_note = " The robust errors allow for that." if fit.spec.is_robust else ""
    rows = [
        build_test_row(
            "Breusch-Pagan",
            breusch_pagan_test,
            f"The spread of the {'weighted ' if has_precision_weights else ''}residuals changes "
            f"with the predictors.{robust_note}",
            "No sign of unequal variance.",
            "Not defined for this model and these rows."
            if breusch_pagan_test.df1
            else "No test: the model has no predictors.",
        ),
        build_test_row(
            "RESET",
            reset_test,
            "The fit misses a curve. Try a square, a log or an interaction.",
            "No sign of a missed curve.",
            "Not defined for this model and these rows."
            if reset_test.df1 or fit.df_residual < specification_tests.MIN_RESET_DF
            else "No test: a curve in the fitted values would add nothing to this model.",
        ),
    ]
    if durbin_watson_result:
        rows.append(
            build_row(
                "Durbin-Watson",
                *durbin_watson_result,
                "Neighbouring rows have similar residuals, which matters if the rows are in "
                "time order.",
                "No sign that neighbouring rows have similar residuals.",
                "No test: there are too few residual degrees of freedom.",
            )
        )
    note = join_sentences(
        format_sentence(describe_weights(fit)),
        "The tests are design-based." if fit.spec.has_sampling_weights else "",
        "" if durbin_watson_result else "Durbin-Watson’s test does not apply with such weights.",
    )
    page.add_items(
        Table(
            "Tests on the residuals",
            ["", "Statistic", "p", "Reading"],
            rows,
            [note] if note else [],
            (0, 3),
            key="tests",
        )
    )
    if breusch_pagan_test.p_value < alpha and not fit.spec.is_robust:
        page.append_to_control_row(
            create_model_action("Use robust errors (HC3)", covariance_type=CovarianceType.HC3)
        )


def _add_influential_rows(page: Page, fit: FittedModel, influence: InfluenceMeasures) -> None:
    formatter, row_numbers, levels = (
        page.formatter,
        fit.model_frame.row_numbers,
        fit.model_frame.outcome_levels,
    )
    top_indices = find_most_influential_rows(influence, MAX_INFLUENTIAL_ROWS)
    rows = [
        Row(
            [
                str(row_numbers[i]),
                levels[int(fit.model_frame.y[i])]
                if levels
                else formatter.format_compact(fit.model_frame.y[i]),
                *map(
                    formatter,
                    (
                        fit.fitted[i],
                        influence.studentized_residuals[i],
                        fit.leverage[i],
                        influence.cooks_distance[i],
                    ),
                ),
            ],
            key=str(fit.model_frame.rows[i]),
        )
        for i in top_indices.tolist()
    ]
    header = [
        "Row",
        "Observed",
        f"Fitted P({levels[1]})" if levels else "Fitted",
        "Studentized" if fit.family.has_free_dispersion else "Standardized",
        "Leverage",
        "Cook’s D",
    ]
    note = _describe_influence(page, fit, influence, int(top_indices[0]))
    page.add_items(
        Table(
            "Most influential rows",
            header,
            rows,
            [note],
            selects_data_rows=True,
            key="influential-rows",
        )
    )
    page.add_items(
        ControlRow((_create_refit_action(),), "Click a row, or drag over points, to select.")
    )
    if len(full_leverage_rows := diagnostics.find_full_leverage_rows(fit)):
        is_single = len(full_leverage_rows) == 1
        page.add_note(
            f"Leverage is 1 in {'' if is_single else f'{len(full_leverage_rows):,} rows: '}"
            f"{format_row_numbers(row_numbers[full_leverage_rows].tolist())}. A coefficient rests "
            f"on {'that row' if is_single else 'each'} alone, so its residual is zero whatever its "
            "outcome, and nothing can be checked there.",
            "advice",
        )


def _describe_influence(
    page: Page, fit: FittedModel, influence: InfluenceMeasures, top_index: int
) -> str:
    """Describe the largest Cook's distance, in the row at `top_index`, and the largest DFBETAS."""
    row_numbers = fit.model_frame.row_numbers
    shift = page.analysis.get_or_compute(
        ("coefficient shift", fit),
        lambda: diagnostics.find_largest_coefficient_shift(fit, influence, DFBETAS_THRESHOLD),
    )
    case = "one observation of row" if fit.spec.has_frequency_weights else "row"
    if shift:
        shift_text = (
            f"Leaving out {case} {row_numbers[shift.row_index]} "
            f"{'lowers' if shift.dfbetas > 0 else 'raises'} the coefficient of "
            f"{quote_name(format_column_name(fit, shift.column_index))} by "
            f"{format_significant(abs(shift.change))}"
            + (
                f" (DFBETAS = {format_significant(shift.dfbetas)})."
                if math.isfinite(shift.dfbetas)
                else ", and makes the fit perfect."
            )
        )
    elif fit.df_residual > 1:
        has_full_leverage = len(diagnostics.find_full_leverage_rows(fit)) > 0
        shift_text = (
            f"{'Apart from rows with leverage 1, no' if has_full_leverage else 'No'} single "
            f"{'observation' if fit.spec.has_frequency_weights else 'row'} moves a coefficient "
            f"far: every DFBETAS is within ± {DFBETAS_THRESHOLD}."
        )
    else:
        shift_text = ""
    return join_sentences(
        "The largest Cook’s distance is "
        f"{format_significant(influence.cooks_distance[top_index])}, "
        f"in row {row_numbers[top_index]}.",
        shift_text,
        "" if fit.estimator.has_closed_form else "These are one-step approximations to a refit.",
        "Each figure is for one observation of its row." if fit.spec.has_frequency_weights else "",
    )
