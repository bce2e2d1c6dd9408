"""Maps each table and figure to its writer, and writes a report in its own order."""

from collections.abc import Callable

from workbench.project.report import ReportHeading, ReportItem
from workbench.project.view_id import ViewId
from workbench.report.composition import ResolvedItem, ResolvedReport
from workbench.report.items import Code
from workbench.rscript.builder import NotReproducibleError, ScriptBuilder
from workbench.rscript.formatting import format_comment, format_section_header
from workbench.rscript.items import (
    classification,
    coefficients,
    comparisons,
    descriptive,
    diagnostic_plots,
    diagnostics,
    effects,
    predictions,
)
from workbench.rscript.items.item import ScriptItem

type _Writer = Callable[[ScriptItem], None]


def _write_steps(item: ScriptItem) -> None:
    item.builder.add_comment("The steps that the results depend on are in the section Data.")


# By view, and then by item key.
_WRITERS: frozendict[ViewId, dict[str, _Writer]] = frozendict(
    {
        ViewId.VARIABLES: {
            "variables": descriptive.write_variables,
            "plot.histogram": descriptive.write_histogram,
            "plot.box": descriptive.write_box_plot,
            "plot.scatter": descriptive.write_scatter_plot,
        },
        ViewId.FREQUENCIES: {
            "frequencies": descriptive.write_frequencies,
            "plot.bars": descriptive.write_frequency_plot,
        },
        ViewId.TABLE_BY_GROUP: {
            "table-by-group": descriptive.write_group_table,
            "plot.box": descriptive.write_box_plot,
        },
        ViewId.CROSS_TABLE: {"cross-table": descriptive.write_cross_table},
        ViewId.CORRELATIONS: {
            "correlations": descriptive.write_correlations,
            "plot.scatter": descriptive.write_scatter_plot,
        },
        ViewId.MISSING: {"missing-patterns": descriptive.write_missing_patterns},
        ViewId.SUMMARY: {
            "coefficients": coefficients.write_coefficients,
            "r-summary": coefficients.write_coefficients,
            "statistics": coefficients.write_statistics,
            "odds-ratios": coefficients.write_ratios,
            "residuals": coefficients.write_residual_quartiles,
            "categories": coefficients.write_outcome_categories,
            "plot.fitted": predictions.write_fitted_plot,
            "plot.residuals": diagnostic_plots.write_residuals_against_fitted,
            "plot.observed": diagnostic_plots.write_predicted_against_observed,
            "plot.folds": comparisons.write_fold_plot,
        },
        ViewId.TESTS: {
            "terms": coefficients.write_term_tests,
            "hypotheses": coefficients.write_hypotheses,
            "plot.coefficients": coefficients.write_coefficient_plot,
        },
        ViewId.EFFECTS: {
            "group-equations": effects.write_group_summands,
            "intercepts-and-slopes": effects.write_group_summands,
            "group-difference": effects.write_group_difference,
            "plot.fitted": predictions.write_fitted_plot,
            "plot.marginal-effect": effects.write_conditional_effect_plot,
        },
        ViewId.AVERAGE_EFFECTS: {
            "average-effects": effects.write_average_effects,
            "average-comparison": effects.write_average_comparison,
            "plot.effects": effects.write_average_effects_plot,
        },
        ViewId.MEANS: {
            "means": predictions.write_means,
            "retransformed-means": predictions.write_retransformed_means,
            "pairwise-contrasts": predictions.write_pairwise_contrasts,
            "plot.means": predictions.write_means_plot,
        },
        ViewId.PREDICT: {
            "predictions": predictions.write_predictions,
            "retransformed-predictions": predictions.write_retransformed_predictions,
            "plot.fitted": predictions.write_fitted_plot,
        },
        ViewId.STANDARDIZED: {"coefficients": coefficients.write_standardized},
        ViewId.RESIDUALS: {
            "tests": diagnostics.write_residual_tests,
            "plot.fitted": diagnostic_plots.write_residuals_against_fitted,
            "plot.predictor": diagnostic_plots.write_residuals_against_predictor,
            "plot.qq": diagnostic_plots.write_qq_plot,
            "plot.scale-location": diagnostic_plots.write_scale_location_plot,
            "plot.partial": diagnostic_plots.write_partial_residuals,
            "plot.binned": diagnostic_plots.write_binned_residual_plot,
            "plot.binned-predictor": classification.write_binned_predictor_plot,
        },
        ViewId.INFLUENCE: {
            "influential-rows": diagnostics.write_influential_rows,
            "plot.leverage": diagnostic_plots.write_leverage_plot,
            "plot.added-variable": diagnostic_plots.write_added_variable_plot,
        },
        ViewId.COLLINEARITY: {
            "inflation": diagnostics.write_inflation,
            "condition-indices": diagnostics.write_condition_indices,
            "correlations": diagnostics.write_predictor_correlations,
            "plot.inflation": diagnostic_plots.write_inflation_plot,
        },
        ViewId.CLASSIFICATION: {
            "statistics": diagnostics.write_classification_statistics,
            "classification": classification.write_classification_table,
            "calibration": diagnostics.write_calibration,
            "plot.roc": diagnostic_plots.write_roc_plot,
            "plot.calibration": diagnostic_plots.write_calibration_plot,
            "plot.binned": diagnostic_plots.write_binned_residual_plot,
            "plot.binned-predictor": classification.write_binned_predictor_plot,
        },
        ViewId.REGRESSION_TABLE: {"regression-table": comparisons.write_regression_table},
        ViewId.COEFFICIENT_PLOT: {
            "estimates": comparisons.write_plotted_estimates,
            "plot.coefficients": comparisons.write_coefficient_plot,
        },
        ViewId.NESTED_TESTS: {
            "nested-tests": comparisons.write_nested_tests,
            "regression-table": comparisons.write_side_by_side,
            "plot.folds": comparisons.write_fold_plot,
        },
        ViewId.CROSS_VALIDATION: {
            "errors": comparisons.write_validation_errors,
            "paired-differences": comparisons.write_paired_differences,
            "folds": comparisons.write_fold_errors,
            "plot.errors": comparisons.write_fold_plot,
        },
        ViewId.T_TEST: {
            "coefficients": coefficients.write_coefficients,
            "plot.coefficients": coefficients.write_coefficient_plot,
        },
        ViewId.DATA_STEPS: {"steps": _write_steps},
    }
)


def add_report(builder: ScriptBuilder, report: ResolvedReport) -> None:
    """Write the tables and figures under their headings. Text and interpretations are omitted."""
    title = "Report"
    for block in report.report.blocks:
        if isinstance(block, ReportHeading) and block.text.strip():
            title = f"Report: {block.text.strip()}"
        elif isinstance(block, ReportItem):
            item = report.items[block.block_id]
            if item.label or item.problem or isinstance(item.content, Code):
                builder.add_lines(*(format_section_header(title) if title else ()))
                title = ""
                _add_item(builder, item)


def _add_item(builder: ScriptBuilder, item: ResolvedItem) -> None:
    builder.add_lines("", format_comment(f"{item.label}. {item.caption}".removeprefix(". ")))
    key = item.item.item_key
    writers = _WRITERS.get(item.item.view_spec.view, {})
    writer = writers.get(key if item.item.is_figure else key.partition(".")[0])
    with builder.replace_on_error():
        if item.problem or item.page is None:
            raise NotReproducibleError("The report cannot compute this item either.")
        if item.item.view_spec.view == ViewId.INTERPRETATIONS:
            raise NotReproducibleError("It puts the coefficients into words.")
        if writer is None:
            raise NotReproducibleError("The script has no code for this type of item.")
        writer(ScriptItem(builder, item, item.page))
