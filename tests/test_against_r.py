"""Compare every statistic with reference/answers.json, written by reference/make_answers.R."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import workbench
from support import (
    R_RESULTS,
    SHARED_DIRECTORY,
    assert_allclose,
    fit_formula,
    load_survey,
    make_project,
    make_source,
    make_spec,
    needs_shared,
)
from workbench.data import r_random
from workbench.data.column import create_text_column
from workbench.data.evaluate import evaluate_expression
from workbench.data.steps.scale import Scale
from workbench.language.parser import parse_expression
from workbench.project.analysis import Analysis
from workbench.project.project import Options
from workbench.report.r_summary import format_r_summary
from workbench.stats.comparison import compare_nested_fits
from workbench.stats.descriptive.summaries import compute_pairwise_correlations
from workbench.stats.diagnostics import collinearity, specification_tests
from workbench.stats.diagnostics import residuals as diagnostics
from workbench.stats.diagnostics.classification import compute_roc_curve
from workbench.stats.estimands.effects import (
    build_adjusted_mean_contrasts,
    estimate_pairwise_differences,
)
from workbench.stats.estimands.hypotheses import parse_hypotheses
from workbench.stats.estimands.margins import compute_average_marginal_effects
from workbench.stats.estimands.prediction import predict_rows
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimands.standardized import refit_standardized
from workbench.stats.estimates import adjust_p_values_holm
from workbench.stats.fitting import fit_model
from workbench.stats.inference import estimate_coefficients, run_type_ii_test, run_wald_test
from workbench.stats.resampling.folds import select_holdout_units
from workbench.stats.resampling.train_test_split import score_train_test_split

SINGLE_RESULTS = R_RESULTS["single"]


@pytest.mark.parametrize("case", R_RESULTS["coding"], ids=lambda case: case["formula"])
def test_design_columns_and_estimates_match_lm(case):
    fit = fit_formula(case["formula"])
    assert (fit.design.coefficient_names, fit.n) == (case["names"], case["n"])
    assert_allclose(estimate_coefficients(fit).value, case["estimate"], rtol=1e-6)
    assert_allclose(fit.r_squared, case["r_squared"])


def make_case_spec(case):
    settings = {
        "weights": case["weights"] or "",
        "cluster": case["cluster"] or "",
        "weight_type": "precision" if case["family"] == "gaussian" else "sampling",
    }
    return make_spec(case["formula"], family=case["family"], covariance_type=case["se"], **settings)


def format_case_id(case):
    return " ".join(str(case[key]) for key in ("family", "se", "weights", "cluster"))


parametrize_models = pytest.mark.parametrize("case", R_RESULTS["models"], ids=format_case_id)


@parametrize_models
def test_coefficients_and_joint_tests(case):
    fit = fit_model(load_survey().data, make_case_spec(case))
    estimates = estimate_coefficients(fit, include_inestimable=True)
    retained_columns = fit.solution.retained_columns
    assert_allclose(estimates.value, case["estimate"])
    assert_allclose(estimates.se[retained_columns], case["std_error"], rtol=1e-6)
    assert_allclose(estimates.compute_p_value()[retained_columns], case["p_value"], rtol=1e-6)
    assert_allclose(
        estimates.compute_confidence_interval(0.95)[0][retained_columns],
        case["conf_low"],
        rtol=1e-6,
    )
    # car rejects aliased columns, so its results are for the model without `months`.
    fit = fit_model(
        load_survey().data, replace(fit.spec, formula=fit.spec.formula.remove_column("months"))
    )
    term_tests = [run_type_ii_test(fit, term) for term in fit.design.terms[1:]]
    assert_allclose(
        [test.chi_squared for test in term_tests if test.df1], case["term_chi"], rtol=1e-6
    )
    _, hypothesis_matrix, null_values = parse_hypotheses(
        fit, "partyIndependent = partyRepublican; 2 * age = 0.001"
    )
    assert_allclose(
        run_wald_test(fit, hypothesis_matrix, null_values).chi_squared,
        case["hypothesis_chi"],
        rtol=1e-6,
    )
    restricted_spec = make_case_spec({**case, "formula": case["formula"].split("~")[0] + "~ age"})
    comparison = compare_nested_fits(
        fit_model(load_survey().data, restricted_spec, fit.model_frame.row_mask), fit
    )
    assert_allclose(comparison.test.chi_squared, case["nested_chi"], rtol=1e-6)
    if "aic" in case:
        assert_allclose([fit.aic, fit.bic], [case["aic"], case["bic"]])


@parametrize_models
def test_means_predictions_and_average_effects(case):
    fit = fit_model(load_survey().data, make_case_spec(case))
    reference_grid = ReferenceGrid(fit)
    mean_rows = build_adjusted_mean_contrasts(
        reference_grid, reference_grid.build_grouping("party")
    )
    assert_allclose(reference_grid.estimate_contrasts(mean_rows).value, case["means"], rtol=1e-6)
    assert_allclose(reference_grid.estimate_contrasts(mean_rows).se, case["means_se"], rtol=1e-6)
    assert_allclose(
        adjust_p_values_holm(
            estimate_pairwise_differences(reference_grid, mean_rows)[1].compute_p_value()
        ),
        case["holm"],
        rtol=1e-5,
    )
    new_source = make_source(
        age=[30, 99],
        months=[360, 1188],
        party=["Republican", "Democrat"],
        income=40000,
        female=1,
        region="South",
    )
    prediction = predict_rows(fit, new_source.data)
    assert_allclose(
        [prediction.linear_predictor.value, prediction.linear_predictor.se],
        [case["predicted"], case["predicted_se"]],
        rtol=1e-6,
    )
    assert prediction.warning_masks["age is outside the data’s range"].tolist() == [False, True]
    effects = compute_average_marginal_effects(reference_grid)
    effects_by_label = dict(
        zip(
            effects.labels,
            np.transpose([effects.estimates.value, effects.estimates.se]),
            strict=True,
        )
    )
    assert_allclose(effects_by_label["age", "per unit"], case["average_age"], rtol=1e-6)
    assert_allclose(
        effects_by_label["party", "Independent against Democrat"], case["average_party"], rtol=1e-6
    )


@parametrize_models
def test_validation_and_diagnostics(case):
    analysis = Analysis(make_project(make_case_spec(case), options=Options(fold_count=5)))
    fit = analysis.get_fit()
    fold_errors = analysis.run_cross_validation([fit])[0].fold_errors
    influence = diagnostics.compute_influence(fit)
    assert_allclose(fit.leverage[:8], case["leverage"], rtol=1e-6)
    assert_allclose(influence.cooks_distance[:8], case["cooks"], rtol=1e-5)
    assert_allclose(
        [
            term_inflation.gvif
            for term_inflation in collinearity.compute_gvif(fit)
            if term_inflation.df
        ],
        case["gvif"],
        rtol=1e-6,
    )
    if fit.spec.family != "gaussian":
        assert_allclose(
            [fold_errors["brier"], fold_errors["log_loss"]],
            [case["fold_mse"], case["fold_log_loss"]],
            rtol=1e-6,
        )
        assert_allclose(fit.r_squared, case["mcfadden"] if fit.get_likelihood() else math.nan)
        assert_allclose(
            compute_roc_curve(fit.fitted, fit.model_frame.y, fit.model_frame.weights)[2],
            case["auc"],
        )
        return
    assert_allclose(fold_errors["mse"], case["fold_mse"])
    assert_allclose(influence.studentized_residuals[:8], case["studentized"])
    assert_allclose(
        np.concatenate(
            [residuals[:8] for residuals in diagnostics.compute_added_variable_residuals(fit, 1)]
        ),
        case["added_variable"],
    )
    assert_allclose(
        specification_tests.run_breusch_pagan_test(fit).statistic, case["breusch_pagan"]
    )
    assert_allclose(specification_tests.run_reset_test(fit).statistic, case["reset"], rtol=1e-6)
    assert_allclose(specification_tests.run_durbin_watson_test(fit), case["durbin_watson"])
    simple_fit = fit_model(
        load_survey().data,
        make_case_spec({**case, "formula": "trust ~ age * party + female"}),
        fit.model_frame.row_mask,
    )
    assert_allclose(refit_standardized(simple_fit).coefficients, case["standardized"])


def test_residual_tests_match_lmtest():
    fit = fit_formula("trust ~ age * party + female")
    small_sample_fit = fit_formula("trust ~ age + female", excluded_rows=tuple(range(31, 401)))
    statistics = [
        specification_tests.run_breusch_pagan_test(fit).statistic,
        specification_tests.run_reset_test(fit).statistic,
    ]
    assert_allclose(
        [
            *statistics,
            *(
                specification_tests.run_durbin_watson_test(model_fit)[1]
                for model_fit in (fit, small_sample_fit)
            ),
        ],
        SINGLE_RESULTS["lmtest"],
        rtol=1e-6,
    )


def test_prediction_interval():
    result = predict_rows(
        fit_formula("trust ~ age * party + female"),
        make_source(age=[40], party=["Democrat"], female=[0]).data,
    )
    assert_allclose(
        np.ravel([result.mean, *result.compute_prediction_interval(0.95)]),
        SINGLE_RESULTS["prediction"],
    )


def test_zero_weights_match_lm():
    result = workbench.fit(
        load_survey(), "trust ~ age + party", compute="w = weight * female", weights="w"
    )
    model_record = result.to_dict()["models"][0]
    standard_errors = [row["std_error"] for row in model_record["coefficients"]]
    assert_allclose(
        [
            model_record["df_residual"],
            model_record["sigma"],
            model_record["r_squared"],
            *standard_errors,
        ],
        SINGLE_RESULTS["zero_weights"],
    )


def test_text_sort_order_matches_english_locale():
    assert (
        list(create_text_column(sorted(SINGLE_RESULTS["sorted"])).levels)
        == SINGLE_RESULTS["sorted"]
    )


@pytest.mark.parametrize(
    ("index", "population_size", "seed"), [(0, 70000, 1), (1, 32769, -7), (2, 41, 2026)]
)
def test_random_sample_matches_r(index, population_size, seed):
    assert (
        r_random.permute_items(np.arange(1, population_size + 1), seed)[-40:].tolist()
        == SINGLE_RESULTS["samples"][index]
    )


def test_train_test_split():
    fits = [fit_formula("trust ~ age")]
    assert_allclose(
        score_train_test_split(fits, select_holdout_units(fits, None), 0.7, 5)[1][0].mean_losses[
            "mse"
        ],
        SINGLE_RESULTS["split_mse"],
    )


def test_descriptives():
    data = load_survey().data
    step = Scale("scale", ("q1", "q2", "q3"), ("q3",))
    assert f"alpha is {SINGLE_RESULTS['alpha']:.3f}" in " ".join(
        step.get_messages(data, step.apply_to_dataset(data))
    )
    assert_allclose(
        collinearity.compute_condition_indices(fit_formula("trust ~ age * party + female"))[0][-1],
        SINGLE_RESULTS["condition"],
    )
    assert_allclose(
        compute_pairwise_correlations(
            [data[name].values for name in ("trust", "income", "q2")], None
        ).ravel(),
        SINGLE_RESULTS["correlations"],
    )
    rounding_ties = make_source(x=[0.15, 0.25, 0.35, 2.5, -1.45, 1.005]).data
    assert (
        evaluate_expression(parse_expression("round(x, 1)"), rounding_ties).values.tolist()
        == SINGLE_RESULTS["rounded"]
    )


def test_r_summary_matches_summary_lm_output():
    def get_lines_from_residuals(lines):
        return [line.rstrip() for line in lines[lines.index("Residuals:") :] if line.strip()]

    actual_lines = format_r_summary(
        fit_formula("trust ~ age * party + female"), Options()
    ).splitlines()
    assert get_lines_from_residuals(actual_lines) == get_lines_from_residuals(
        SINGLE_RESULTS["summary"]
    )


MIN_CORRECT_DIGITS = {
    "norris": 11.3,
    "pontius": 11,
    "noint1": 13.7,
    "noint2": 14,
    "longley": 10.5,
    "filip": 7,
}
MIN_CORRECT_DIGITS |= {
    f"wampler{n}": digits for n, digits in enumerate((8.3, 12, 8.5, 7.1, 5.1), 1)
}


@needs_shared
@pytest.mark.parametrize(("dataset", "min_digits"), MIN_CORRECT_DIGITS.items())
def test_nist_certified_digits(dataset, min_digits):
    nist_directory = SHARED_DIRECTORY / "data" / "nist"
    certified = json.loads((nist_directory / "certified.json").read_text())[dataset]
    tolerance = 1e-10 if dataset == "filip" else 1e-7
    fit = workbench.fit(
        nist_directory / f"{dataset}.csv", certified["formula"], tolerance=tolerance
    )
    pairs = zip(
        fit.to_dict()["models"][0]["coefficients"], map(float, certified["estimate"]), strict=True
    )
    max_relative_error = max(abs(row["estimate"] / expected - 1) for row, expected in pairs)
    assert -math.log10(max(max_relative_error, 1e-16)) >= min_digits
