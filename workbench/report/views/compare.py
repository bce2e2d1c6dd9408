"""Nested tests view: a table of all models, and tests of nested models on their common rows."""

from dataclasses import replace

from workbench.report.commands import UpdateProject
from workbench.report.comparison_rows import build_error_row, run_cross_validation
from workbench.report.descriptions import join_sentences
from workbench.report.fold_plots import plot_fold_errors
from workbench.report.items import Action
from workbench.report.model_selection import (
    add_common_rows_control,
    add_model_selection_control,
    filter_comparable_models,
    get_comparison_fits,
)
from workbench.report.model_statistics import (
    PARAMETER_COUNT,
    StatisticRow,
    build_likelihood_rows,
    list_default_statistics,
)
from workbench.report.nested_tests import add_nested_tests
from workbench.report.numbers import STAR_LEVELS
from workbench.report.page import Page, Plot
from workbench.report.regression_table import build_regression_table
from workbench.report.regression_table_notes import (
    describe_likelihood_limits,
    describe_repeated_cases,
)
from workbench.report.regression_table_style import RegressionTableStyle
from workbench.report.sample_restrictions import describe_sample_restrictions
from workbench.stats.comparison import has_different_rows
from workbench.stats.fit import FittedModel

_CRITERION_NAMES = ("AIC", "BIC")


def build_page(page: Page) -> None:
    models = add_model_selection_control(page)
    if len(models) < 2:
        _add_single_model_note(page)
        return
    tested_fits = page.analysis.fit_on_common_rows(list(models.values()))
    add_nested_tests(page, dict(zip(models, tested_fits, strict=True)))
    # The tests always use common rows, so the control goes above the table that it affects.
    fits, common_rows_note = add_common_rows_control(page, models)
    common_row_fits = get_comparison_fits(page, models, fits)
    has_own_rows = has_different_rows(fits.values())
    criterion_rows = build_likelihood_rows(
        common_row_fits,
        _CRITERION_NAMES,
        min_group_size=2,
        qualifier="common rows" if has_own_rows else "",
    )
    cv_rows, cv_note = _add_cross_validation(
        page, common_row_fits, list(filter_comparable_models(page, models))
    )
    options = page.options
    style = RegressionTableStyle(
        "Side by side",
        page.formatter,
        options.confidence_level,
        options.alternative,
        star_levels=STAR_LEVELS if options.include_stars else (),
        statistics=(*list_default_statistics(fits.values()), PARAMETER_COUNT),
    )
    note = join_sentences(
        describe_sample_restrictions(page.analysis),
        common_rows_note,
        describe_repeated_cases(page.analysis, fits),
        describe_likelihood_limits(common_row_fits, _CRITERION_NAMES) if criterion_rows else "",
        cv_note,
    )
    page.add_items(
        build_regression_table(page.project, fits, style, [*criterion_rows, *cv_rows], note)
    )


def _add_single_model_note(page: Page) -> None:
    if sum(model.formula.outcome is not None for model in page.project.models) > 1:
        page.add_note("A comparison needs two models that are selected and can be fitted.")
        return
    first_model = next(model for model in page.project.models if model.formula.outcome is not None)
    page.add_note(
        "There is one model so far. Duplicate it, change the copy, and the two are compared here.",
        "plain",
        Action(
            "Duplicate this model",
            UpdateProject(lambda project: project.add_model(replace(first_model, name=""))),
        ),
    )


def _add_cross_validation(
    page: Page, fits: dict[str, FittedModel], scored_names: list[str]
) -> tuple[list[StatisticRow], str]:
    """Add the plot of fold errors for `scored_names`. Return the table's CV row and its note."""
    if not (results := run_cross_validation(page, fits, scored_names)):
        return [], ""
    page.add_figures(
        Plot(
            "folds", "Folds", lambda: plot_fold_errors(page, list(results.values()), list(results))
        )
    )
    row, note = build_error_row(results, page.options.seed)
    return [row], note
