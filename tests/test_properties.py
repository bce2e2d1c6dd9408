"""Seeded statistical invariants, and the optimized code paths against dense linear algebra."""

import numpy as np
import pytest

import workbench
from support import (
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    load_survey,
    make_project,
    make_source,
    make_spec,
)
from workbench.errors import JobCancelledError, UserError
from workbench.progress import ProgressState, track_progress
from workbench.project.analysis import Analysis
from workbench.project.project import Options
from workbench.stats.comparison import compare_nested_fits
from workbench.stats.diagnostics import specification_tests
from workbench.stats.diagnostics.smoother import smooth_local_linear
from workbench.stats.estimands.effects import build_effect_contrasts, find_johnson_neyman_intervals
from workbench.stats.estimands.prediction import predict_rows
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.inference import estimate_coefficients
from workbench.stats.resampling.duplicate_cases import find_duplicate_cases

parametrize_seeds = pytest.mark.parametrize("seed", range(5))


def simulate_source(seed, row_count=60, level_count=3):
    rng = np.random.default_rng(seed)
    x, z, g = (
        rng.normal(size=row_count),
        rng.normal(size=row_count),
        rng.integers(level_count, size=row_count),
    )
    y = x + g % 3 * (1 + x) + x * z / 3 + rng.normal(size=row_count)
    extra_columns = {
        "w": rng.uniform(0.5, 2, row_count),
        "c": rng.integers(12, size=row_count),
        "year": 2000 + 20 * rng.random(row_count),
    }
    return make_source(
        y=y, x=x, z=z, g=[f"g{code}" for code in g], half=g // 2, yes=y > 1, **extra_columns
    )


def run_cross_validation(model, data, fold_count):
    analysis = Analysis(make_project(model, data=data, options=Options(fold_count=fold_count)))
    return analysis.run_cross_validation([analysis.get_fit()])[0]


@parametrize_seeds
def test_fitted_values_are_invariant_to_reference_level(seed):
    first_fit, second_fit = (
        fit_formula("y ~ x * g", simulate_source(seed), references=(("g", level),))
        for level in ("g0", "g2")
    )
    assert first_fit.design.coefficient_names != second_fit.design.coefficient_names
    assert_allclose(first_fit.fitted, second_fit.fitted)
    assert "same model" in compare_nested_fits(first_fit, second_fit)


@parametrize_seeds
@pytest.mark.parametrize("weights", ["", "w"])
def test_fold_count_equal_to_row_count_matches_leave_one_out(seed, weights):
    model, data = make_spec("y ~ x * g", weights=weights), simulate_source(seed)
    leave_one_out = run_cross_validation(model, data, None)
    assert_allclose(
        run_cross_validation(model, data, 60).compute_error(), leave_one_out.compute_error()
    )
    fit_without_first_row = fit_formula("y ~ x * g", data, weights=weights, excluded_rows=(1,))
    assert_allclose(
        leave_one_out.out_of_fold_predictions[0],
        leave_one_out.fit.model_frame.matrix.to_dense()[0] @ fit_without_first_row.coefficients,
    )


@parametrize_seeds
def test_adding_predictor_never_lowers_r_squared(seed):
    r_squared_values = [
        fit_formula(f"y ~ {formula_rhs}", simulate_source(seed)).r_squared
        for formula_rhs in ("1", "z", "z + w", "z + w + g")
    ]
    assert r_squared_values == sorted(r_squared_values)


@pytest.mark.parametrize("formula", ["y ~ x + g", "yes ~ z"])
def test_results_are_invariant_to_sampling_weight_scale(formula):
    settings = {
        "compute": "ten = 10 * w",
        "cv": 5,
        "family": "logit" if "yes" in formula else "gaussian",
    }
    unscaled, scaled = (
        workbench.fit(
            simulate_source(0), formula, sampling_weights=weight_column, **settings
        ).to_dict()["models"][0]
        for weight_column in ("w", "ten")
    )
    assert unscaled["errors"] == "HC1"
    assert_allclose(
        *(
            [
                model["aic"],
                model["cv"]["mse"],
                *(coefficient["std_error"] for coefficient in model["coefficients"]),
            ]
            for model in (unscaled, scaled)
        )
    )


def test_changing_event_level_negates_coefficients_and_updates_labels():
    yes_fit, no_fit = (
        fit_formula("voted ~ age", family="logit", event=event) for event in ("yes", "no")
    )
    assert_allclose(yes_fit.coefficients, -no_fit.coefficients)
    assert "odds of voted = no" in get_note_text(build_view_page("summary", no_fit.spec))


@pytest.mark.parametrize(
    ("formula", "level_count", "expected_aliased"),
    [
        ("y ~ x * g + z", 12, []),  # Cholesky factor of the cross-product matrix
        ("y ~ x + I(2 * x) + g + half + z", 24, ["I(2 * x)", "half"]),
        ("y ~ year + I(year^2) + x * g", 12, []),
        ("y ~ year * g + I(year^2)", 12, []),  # too ill-conditioned for cross-products
        ("y ~ x + g + half", 130, ["half"]),  # sparse blocks
    ],
)
def test_blockwise_results_match_dense_qr(formula, level_count, expected_aliased):
    data = simulate_source(1, 50_000, level_count)
    fit = fit_formula(formula, data, weights="w", covariance_type="HC3")
    assert [
        name
        for name, is_aliased in zip(fit.design.coefficient_names, fit.solution.aliased, strict=True)
        if is_aliased
    ] == expected_aliased
    sqrt_weights, retained_columns = np.sqrt(fit.model_frame.weights), fit.solution.retained_columns
    q, r = np.linalg.qr(
        fit.model_frame.matrix.to_dense()[:, retained_columns] * sqrt_weights[:, None]
    )
    y = fit.model_frame.y * sqrt_weights
    residuals, leverage = y - q @ (q.T @ y), (q**2).sum(axis=1)
    assert_allclose(fit.coefficients[retained_columns], np.linalg.solve(r, q.T @ y), rtol=1e-6)
    assert_allclose([fit.rss, *fit.leverage], [residuals @ residuals, *leverage], rtol=1e-6)

    def compute_standard_errors(scores):
        return np.sqrt((np.linalg.solve(r, scores.T) ** 2).sum(axis=1))

    assert_allclose(
        estimate_coefficients(fit, include_inestimable=True).se[retained_columns],
        compute_standard_errors(q * (residuals / (1 - leverage))[:, None]),
        rtol=1e-6,
    )
    cluster_scores = np.array(
        [
            residuals[cluster_mask] @ q[cluster_mask]
            for cluster_mask in (data.data["c"].values == cluster_id for cluster_id in range(12))
        ]
    )
    clustered_se = estimate_coefficients(
        fit_formula(formula, data, weights="w", cluster="c"), include_inestimable=True
    ).se[retained_columns]
    assert_allclose(
        clustered_se,
        compute_standard_errors(cluster_scores) * np.sqrt(12 / 11 * (fit.n - 1) / fit.df_residual),
        rtol=1e-6,
    )
    validation = run_cross_validation(fit.spec, data, 3)
    test_mask = validation.folds.fold_indices == 0
    expected_predictions = q[test_mask] @ np.linalg.lstsq(q[~test_mask], y[~test_mask])[0]
    assert (
        np.abs(
            validation.out_of_fold_predictions[test_mask] * sqrt_weights[test_mask]
            - expected_predictions
        ).max()
        < 1e-7
    )
    assert_allclose(
        specification_tests.run_durbin_watson_test(fit)[0],
        np.square(np.diff(residuals)).sum() / (residuals @ residuals),
    )


def test_large_logit_solves_score_equations():
    fit = fit_formula("yes ~ x + z + g", simulate_source(2, 200_000), family="logit")
    assert np.abs(fit.model_frame.matrix.to_dense().T @ fit.residuals).max() < 1e-5


def test_row_with_level_in_only_one_fold_is_unscored_in_all_models():
    rare_level_expression = 'rare = ifelse(id == 7, "alone", ifelse(age > 50, "old", "young"))'
    result = workbench.fit(
        load_survey(), "trust ~ age", "trust ~ age + rare", compute=rare_level_expression, cv=10
    )
    assert [model["cv"]["unpredictable_rows"] for model in result.to_dict()["models"]] == [[7], [7]]
    assert "row 7" in " ".join(result.notes)


@pytest.mark.parametrize("settings", [{}, {"cluster": "county", "weights": "weight"}])
def test_intercept_only_model_has_negative_out_of_sample_r_squared(settings):
    for seed in range(8):
        analysis = Analysis(
            make_project(make_spec("trust ~ 1", **settings), options=Options(seed=seed))
        )
        assert -0.2 < analysis.run_cross_validation([analysis.get_fit()])[0].r_squared < 0


def test_cluster_df_applies_only_to_mean_component_of_prediction_interval():
    fit = fit_formula("trust ~ age", cluster="region")
    prediction = predict_rows(fit, load_survey().data)
    (low, high), mean_interval = (
        prediction.compute_prediction_interval(0.95),
        prediction.linear_predictor.compute_confidence_interval(0.95),
    )
    # qt(0.975, 398) in R
    assert_allclose(
        (high - low) ** 2 - (mean_interval[1] - mean_interval[0]) ** 2,
        (2 * 1.965942 * fit.sigma) ** 2,
        rtol=1e-6,
    )


def test_nesting_is_determined_by_column_span():
    dummy_fit, factor_fit = (
        fit_formula("trust ~ republican + democrat"),
        fit_formula("trust ~ party + age"),
    )
    assert compare_nested_fits(dummy_fit, factor_fit).test.df1 == 1
    assert "not nested" in compare_nested_fits(
        fit_formula("trust ~ age"), fit_formula("trust ~ female + q1")
    )
    assert "different outcomes" in compare_nested_fits(
        fit_formula("trust ~ age"), fit_formula("q1 ~ age + female")
    )


def test_manual_dummies_plot_only_observed_groups():
    page = build_view_page("summary", "trust ~ age * republican + age * democrat")
    dummy_lines = {line.label: line.y for line in page.figure.end_labelled_lines}
    factor_lines = {
        line.label: line.y
        for line in build_view_page("summary", "trust ~ age * party").figure.end_labelled_lines
    }
    assert list(dummy_lines) == ["neither", "republican", "democrat"]
    assert_allclose(
        list(dummy_lines.values()),
        [factor_lines[party] for party in ("Independent", "Republican", "Democrat")],
    )


def test_p_value_equals_alpha_at_johnson_neyman_bounds():
    reference_grid = ReferenceGrid(fit_formula("y ~ x * z", simulate_source(3, 300)))
    z, x = reference_grid.predictors["z"], reference_grid.predictors["x"]
    bounds = np.array(
        [low for low, _, _ in find_johnson_neyman_intervals(reference_grid, z, x, 0.95)[1:]]
    )
    assert len(bounds)
    assert_allclose(
        reference_grid.estimate_contrasts(
            build_effect_contrasts(reference_grid, z, {"x": bounds})
        ).compute_p_value(),
        [0.05] * len(bounds),
        rtol=1e-5,
    )


def test_smoother_reproduces_linear_function():
    x = np.random.default_rng(0).normal(size=500)
    grid, smoothed_values = smooth_local_linear(x, 2 + 3 * x)
    assert_allclose(smoothed_values, 2 + 3 * grid, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "compute", "message_pattern"),
    [
        ("old ~ age + female", "old = age > 50", "Separation: “age”"),
        ("v ~ age + region", 'v = region == "East"', "“region”.*East"),
        ("v ~ age + q1", "v = age + 10 * q1 > 80", "“age” and “q1”"),
    ],
)
@pytest.mark.parametrize("family", ["logit", "probit"])
def test_separation_error_names_the_variable(formula, compute, message_pattern, family):
    with pytest.raises(UserError, match=message_pattern):
        workbench.fit(load_survey(), formula, compute=compute, family=family)


@pytest.mark.parametrize("include_id", [True, False])
def test_duplicate_cases_are_detected(include_id):
    frame = load_survey().to_pandas().drop(columns=[] if include_id else ["id", "income"])
    duplicated_source = make_source(**frame.loc[np.tile(frame.index, 3)].reset_index(drop=True))
    duplicates = find_duplicate_cases(fit_formula("trust ~ age", duplicated_source))
    assert (duplicates.case_count, duplicates.row_count) == (400, 1200)


@pytest.mark.parametrize(
    "formula", ["trust ~ age", "female ~ party", "q1 ~ 1", "age ~ 1", "q1 ~ q2 + region"]
)
def test_survey_data_has_no_false_positive_duplicates(formula):
    assert find_duplicate_cases(fit_formula(formula)) is None


def test_cancelled_fit_raises():
    with pytest.raises(JobCancelledError), track_progress(progress_state := ProgressState()):
        progress_state.is_cancelled = True
        fit_formula("trust ~ age")
