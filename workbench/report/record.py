"""An analysis as JSON-serializable values: R's term names, full precision, None if not finite."""

import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.errors import format_list
from workbench.project.analysis import Analysis
from workbench.project.project import Options
from workbench.report.page import Page
from workbench.stats.comparison import NestedTest, group_comparable_fits
from workbench.stats.estimates import Estimates, JointTest
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_parameters, run_overall_test
from workbench.stats.model_values import ROLE_GROUPS, ParameterRole
from workbench.stats.resampling.cross_validation import CrossValidationResult
from workbench.stats.spec import Alternative, ModelSpec
lazy from workbench.report.average_effects import get_average_effects
lazy from workbench.report.fold_descriptions import (
    describe_folds,
    describe_holdout_units,
    describe_sample,
    describe_unscored_rows,
)
lazy from workbench.stats.estimands.margins import AverageMarginalEffects


def _replace_non_finite(values: dict[str, Any]) -> dict[str, Any]:
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in values.items()
    }


def _serialize_test(test: JointTest) -> dict[str, Any]:
    statistic_key = "f" if test.is_f_test else "chi_squared"
    df2 = int(test.df2) if test.is_f_test else None
    return _replace_non_finite(
        {statistic_key: test.statistic, "df1": test.df1, "df2": df2, "p_value": test.p_value}
    )


def _format_covariance_type(spec: ModelSpec) -> str:
    return f"clustered by {spec.cluster}" if spec.cluster else spec.effective_covariance_type


def _serialize_estimates(estimates: Estimates, options: Options) -> list[dict[str, Any]]:
    keys = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
    columns = (
        estimates.value,
        estimates.se,
        estimates.compute_statistic(),
        estimates.compute_p_value(options.alternative),
        *estimates.compute_confidence_interval(options.confidence_level),
    )
    return [
        _replace_non_finite(dict(zip(keys, row, strict=True)))
        for row in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _serialize_model(fit: FittedModel, name: str, options: Options) -> dict[str, Any]:
    spec = fit.spec
    rows = [
        {"term": parameter.name, **row, "estimable": is_estimable}
        for parameter, row, is_estimable in zip(
            fit.parameters,
            _serialize_estimates(estimate_parameters(fit, include_inestimable=True), options),
            fit.estimable_parameter_mask.tolist(),
            strict=True,
        )
    ]
    model_record = {
        "name": name,
        "formula": spec.formula.text,
        "family": spec.family,
        "errors": _format_covariance_type(spec),
        "weights": spec.weights or None,
        "weight_type": spec.weight_type if spec.weights else None,
        "n": fit.n,
        "n_dropped": fit.n_dropped,
        "left_out": fit.model_frame.dropped_row_counts,
        "df_residual": fit.df_residual,
        **dict.fromkeys(("sigma", "rss", "r_squared", "adj_r_squared")),
        "coefficients": [rows[j] for j in fit.get_parameter_indices(ParameterRole.COEFFICIENT)],
        "f_test": None,
        **{statistic.key: statistic.value for statistic in fit.get_fit_statistics()},
    }
    for role, (key, _) in ROLE_GROUPS.items():
        if indices := fit.get_parameter_indices(role):
            model_record[key] = [rows[j] for j in indices]
    if test := run_overall_test(fit):
        model_record["f_test" if test.is_f_test else "chi_squared_test"] = _serialize_test(test)
    if fit.model_frame.outcome_levels:
        model_record["event"] = fit.model_frame.outcome_levels[1]
    return _replace_non_finite(model_record)


def _serialize_average_effects(
    effects: AverageMarginalEffects, options: Options
) -> list[dict[str, Any]]:
    """The p-values are two-sided, as in the table of average effects."""
    rows = _serialize_estimates(
        effects.estimates, replace(options, alternative=Alternative.TWO_SIDED)
    )
    return [
        {**({"outcome": outcome} if outcome else {}), "term": term, "level": level or None, **row}
        for outcome, term, level, row in zip(
            effects.outcomes, effects.terms, effects.levels, rows, strict=True
        )
    ]


def _serialize_cross_validation(result: CrossValidationResult) -> dict[str, Any]:
    folds = result.folds
    cv_record: dict[str, Any] = {
        "n": result.scored_count,
        "k": folds.count,
        "unit": folds.units.unit_type,
        "unit_count": folds.units.count,
    }
    for measure, errors in result.fold_errors.items():
        if folds.multiplicities is not None and folds.units.uses_r_generator:
            errors = np.repeat(errors, folds.multiplicities)
        cv_record[measure] = result.compute_error(measure)
        cv_record[f"fold_{measure}"] = [
            None if math.isnan(error) else error for error in errors.tolist()
        ]
    if "brier" in cv_record:  # the Brier score is the mean squared error of the probabilities
        cv_record |= {"mse": cv_record["brier"], "fold_mse": cv_record["fold_brier"]}
    return cv_record | {"unpredictable_rows": result.get_unscored_row_numbers().tolist()}


def _describe_cross_validation(result: CrossValidationResult, seed: int) -> list[str]:
    """Return notes on folds that are not of rows, and on rows that are not scored."""
    units = result.folds.units
    notes = (
        ""
        if units.group_indices is None and not result.folds.requested_count
        else f"Cross-validation uses {describe_folds(result.folds, seed)}.",
        describe_holdout_units(units),
        describe_unscored_rows(result, has_multiple_models=False),
    )
    return list(filter(None, notes))


def run_cross_validations(
    analysis: Analysis, fits: list[FittedModel]
) -> list[CrossValidationResult]:
    """Cross-validate `fits`, each together with the fits whose errors are on the same scale."""
    results: dict[FittedModel, CrossValidationResult] = {}
    for comparable_fits in group_comparable_fits({fit: fit for fit in fits}):
        results |= zip(
            comparable_fits, analysis.run_cross_validation(list(comparable_fits)), strict=True
        )
    return [results[fit] for fit in fits]


def build_record(
    analysis: Analysis, include_cross_validation: bool, include_effects: bool = False
) -> tuple[dict[str, Any], list[str]]:
    """Return the JSON record, and notes on the rows and tests that it omits."""
    project = analysis.project
    specs = {
        index: spec for index, spec in enumerate(project.models) if spec.formula.outcome is not None
    }
    names = [project.get_model_name(index) for index in specs]
    models = [
        _serialize_model(analysis.get_fit(spec), name, project.options)
        for spec, name in zip(specs.values(), names, strict=True)
    ]
    common_row_fits = analysis.fit_on_common_rows(list(specs.values())) if specs else []
    notes, comparisons = [], []
    for model, spec in zip(models, specs.values() if include_effects else (), strict=False):
        effects = get_average_effects(Page(analysis), analysis.get_reference_grid(spec))
        model["average_effects"] = _serialize_average_effects(effects, project.options)
        if effects.skipped_names:
            notes.append(
                f"Average effects omit {format_list(effects.skipped_names)}: there are too many "
                "levels or jumps."
            )
    for group in group_comparable_fits(dict(enumerate(common_row_fits))):
        if any(models[index]["n"] != fit.n for index, fit in group.items()):
            subject = (
                "The models"
                if len(group) == len(common_row_fits)
                else format_list(names[index] for index in group)
            )
            sample_text = describe_sample(common_row_fits[min(group)])
            notes.append(f"{subject} are compared on the {sample_text} common to all of them.")
    for model, result in zip(
        models,
        run_cross_validations(analysis, common_row_fits) if include_cross_validation else (),
        strict=False,
    ):
        model["cv"] = _serialize_cross_validation(result)
        notes += _describe_cross_validation(result, project.options.seed)
    for first_index, second_index in itertools.pairwise(range(len(common_row_fits))):
        comparison = analysis.compare_fits(
            common_row_fits[first_index], common_row_fits[second_index]
        )
        if isinstance(comparison, NestedTest):
            improvement_key = (
                "sum_of_squares" if comparison.larger.get_sums_of_squares() else "deviance"
            )
            comparisons.append(
                {
                    "models": [first_index + 1, second_index + 1],
                    "n": comparison.larger.n,
                    "test": comparison.test_type,
                    "errors": _format_covariance_type(comparison.larger.spec),
                    **_replace_non_finite({improvement_key: comparison.deviance_reduction}),
                    **_serialize_test(comparison.test),
                }
            )
        else:
            notes.append(
                f"There is no test of {names[first_index]} against {names[second_index]}: "
                f"{comparison}."
            )
    return {"models": models, "comparisons": comparisons}, list(dict.fromkeys(notes))
