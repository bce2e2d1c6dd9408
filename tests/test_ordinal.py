"""Ordered logit against ordinal::clm (reference/make_ordinal.R), and its invariants."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from support import (
    ROOT,
    assert_allclose,
    fit_formula,
    load_survey,
    make_project,
    make_source,
    make_spec,
)
from workbench.data.column import create_numeric_column
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.stats.capabilities import Capability, UnavailableError
from workbench.stats.design import matrix
from workbench.stats.estimands.margins import compute_average_marginal_effects
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.fitting import fit_model
from workbench.stats.inference import estimate_parameters, estimate_row_predictions
from workbench.stats.solvers import newton
from workbench.stats.solvers.separation import SeparationError

FORMULA = "q1 ~ age * female + party"
FAMILY = "ordered-logit"


@cache
def read_reference(case):
    results = pd.read_csv(ROOT / "tests" / "reference" / "ordinal.csv")
    return results[results["case"] == case].set_index("term")


def fit_survey(formula=FORMULA, **settings):
    data = load_survey().data
    counts = create_numeric_column(np.arange(1, len(data) + 1) % 3 + 1.0)
    spec = make_spec(formula, family=FAMILY, **settings)
    return fit_model(data.with_columns({"count": counts}), spec)


def simulate_answers(row_count, seed=0):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=row_count)
    return x, np.digitize(x + generator.logistic(size=row_count), [-1, 0, 1.5]) + 1.0


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("classical", {}),
        ("HC0", {"covariance_type": "HC0"}),
        ("HC1", {"covariance_type": "HC1"}),
        ("clustered", {"cluster": "county"}),
        ("sampling", {"weights": "weight"}),
        ("frequency", {"weights": "count", "weight_type": "frequency"}),
        ("frequency", {"weights": "count", "weight_type": "precision"}),
        (
            "frequency HC1",
            {"weights": "count", "weight_type": "frequency", "covariance_type": "HC1"},
        ),
    ],
)
def test_estimates_and_errors_equal_clm(case, settings, is_sparse, monkeypatch):
    monkeypatch.setattr(matrix.ModelMatrix, "is_sparse", is_sparse)
    monkeypatch.setattr(matrix.ModelMatrix, "block_row_count", 150)
    fit = fit_survey(**settings)
    indices = fit.reported_indices
    expected = read_reference(case).loc[[fit.parameters[index].name for index in indices]]
    estimates = estimate_parameters(fit)
    assert len(indices) == len(read_reference(case))
    assert_allclose(estimates.value[indices], expected["estimate"])
    assert_allclose(estimates.se[indices], expected["std_error"])


def test_likelihood_equals_clm_and_sampling_weights_remove_it():
    fit = fit_survey()
    assert_allclose(
        [fit.log_likelihood, fit.aic, fit.bic], read_reference("statistics")["estimate"]
    )
    unavailable = fit_survey(weights="weight").find_unavailable(
        [Capability.SCORES, Capability.LIKELIHOOD]
    )
    assert "sampling weights" in unavailable.reason
    with pytest.raises(UnavailableError, match="An ordered logit model has no residuals"):
        fit.fitted  # noqa: B018


def test_probabilities_and_intervals_equal_clm():
    fit = fit_survey()
    first_row = fit.model_frame.matrix.take(np.array([0]))
    assert_allclose(fit.compute_predictions(first_row)[0], read_reference("fit")["estimate"])
    intervals = [
        estimate_row_predictions(fit, first_row, request).compute_confidence_interval(
            0.95, fit.link
        )
        for request in fit.prediction_requests
    ]
    expected = [read_reference(name)["estimate"] for name in ("lwr", "upr")]
    assert_allclose(np.squeeze(intervals).T, expected, rtol=1e-6)


def test_cross_validation_equals_refits_in_r():
    analysis = Analysis(make_project(make_spec(FORMULA, family=FAMILY)))
    [result] = analysis.run_cross_validation([analysis.get_fit()])
    assert_allclose([result.compute_error()], read_reference("cv")["estimate"])


def test_average_effect_errors_equal_numerical_delta_method():
    fit = fit_survey(weights="weight")
    effects = compute_average_marginal_effects(ReferenceGrid(fit))

    def compute_effects(estimates):
        grid = ReferenceGrid(replace(fit, estimates=estimates))
        return compute_average_marginal_effects(grid).estimates.value

    steps = 1e-4 * fit.inference.factor.T
    jacobian = [
        (compute_effects(fit.estimates + step) - compute_effects(fit.estimates - step)) / 2e-4
        for step in steps
    ]
    assert_allclose(effects.estimates.se, np.linalg.norm(jacobian, axis=0), rtol=1e-4)
    assert list(dict.fromkeys(effects.outcomes)) == ["1", "2", "3", "4", "5"]
    assert np.abs(effects.estimates.value.reshape(5, -1).sum(axis=0)).max() < 1e-12


def test_two_categories_equal_logit():
    ordered, logit = (
        fit_formula("female ~ age + trust", family=name) for name in (FAMILY, "logit")
    )
    assert_allclose(ordered.estimates[1:], [*logit.estimates[1:], -logit.estimates[0]])
    assert_allclose(
        estimate_parameters(ordered).se[1:], np.roll(estimate_parameters(logit).se, -1), 1e-6
    )


def test_model_without_predictors_has_the_observed_cumulative_odds():
    fit = fit_formula("y ~ 1", make_source(y=[1.0, 2, 2, 2, 3, 3]), family=FAMILY)
    assert_allclose(fit.thresholds, np.log([1 / 5, 2]))


def test_large_offset_in_a_predictor_changes_only_the_thresholds():
    x, y = simulate_answers(500)
    plain, shifted = (
        estimate_parameters(
            fit_formula("y ~ x", make_source(y=y, x=values), family=FAMILY, covariance_type="HC1")
        )
        for values in (x, x + 1e8)
    )
    assert_allclose([shifted.value[1], shifted.se[1]], [plain.value[1], plain.se[1]], rtol=1e-6)


def test_aliased_dummy_makes_the_thresholds_inestimable():
    fit = fit_survey("q1 ~ age + female + I(1 - female)")
    assert np.isfinite(estimate_parameters(fit).se).tolist() == [False, True] + [False] * 6
    assert_allclose(fit.log_likelihood, fit_survey("q1 ~ age + female").log_likelihood)


def test_level_with_only_the_highest_answer_is_dropped_with_its_category():
    x, y = simulate_answers(200)
    y[:3], group = 9, ["rare"] * 3 + ["a", "b"] * 98 + ["a"]
    fit = fit_formula("y ~ x + g", make_source(y=y, x=x, g=group), family=FAMILY)
    expected = fit_formula("y ~ x + g", make_source(y=y[3:], x=x[3:], g=group[3:]), family=FAMILY)
    assert_allclose(fit.estimates, expected.estimates)
    assert "3 rows are left out" in fit.model_frame.notes[0]


@pytest.mark.parametrize("settings", [{"covariance_type": "HC1"}, {"cluster": "cluster"}])
def test_coefficient_of_a_single_row_has_no_robust_error(settings):
    x, y = simulate_answers(200)
    y[0] = 2
    source = make_source(y=y, x=x, single=np.arange(200) == 0, cluster=np.arange(200) // 4)
    errors = estimate_parameters(
        fit_formula("y ~ x + single", source, family=FAMILY, **settings)
    ).se
    assert np.isnan(errors).tolist() == [True, False, True, False, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_separation_names_the_predictor(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 60))
    source = make_source(y=np.digitize(x, [-0.5, 0.5]), x=x, noise=noise)
    with pytest.raises(SeparationError, match="Separation: “x”"):
        fit_formula("y ~ x + noise", source, family=FAMILY)


def test_separation_at_one_threshold_is_an_error():
    source = make_source(y=[1, 2, 1, 2, 3, 4, 3, 4], g=[0, 0, 0, 0, 1, 1, 1, 1])
    with pytest.raises(SeparationError, match="“g”"):
        fit_formula("y ~ g", source, family=FAMILY)


def test_iteration_limit_gives_no_estimates(monkeypatch):
    monkeypatch.setattr(newton, "MAX_ITERATIONS", 1)
    with pytest.raises(newton.ConvergenceError, match="ordered logit model did not converge"):
        fit_survey()


def test_fold_without_a_category_leaves_its_rows_unscored():
    x, y = simulate_answers(80)
    y[[0, 1]] = 0, 2.5
    spec = make_spec("y ~ x", family=FAMILY)
    analysis = Analysis(make_project(spec, data=make_source(y=y, x=x)))
    [result] = analysis.run_cross_validation([analysis.get_fit()])
    assert result.get_unscored_row_numbers().tolist() == [1, 2]
    assert np.isfinite([result.compute_error(), result.r_squared]).all()


def test_pilot_start_does_not_change_the_estimates(monkeypatch):
    expected = fit_survey()
    monkeypatch.setattr(newton, "_PILOT_ROW_COUNT", 60)
    assert_allclose(fit_survey().estimates, expected.estimates)


def test_text_answers_take_the_order_of_their_scale():
    x, y = simulate_answers(100)
    labels = ["Never", "Sometimes", "Often", "Always"]
    source = make_source(y=y, x=x, text=[labels[int(code) - 1] for code in y])
    text, numeric = (fit_formula(f"{name} ~ x", source, family=FAMILY) for name in ("text", "y"))
    assert text.model_frame.outcome_categories == tuple(labels)
    assert_allclose(text.estimates, numeric.estimates)


@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        ("income ~ age", {}, "2 to 101 ordered values"),
        ("q1 ~ 0 + age", {}, "cannot remove the intercept"),
        (FORMULA, {"covariance_type": "HC3"}, "no HC3 standard errors"),
        (FORMULA, {"weights": "weight", "weight_type": "precision"}, "--sampling-weights"),
    ],
)
def test_unsupported_model_is_refused(formula, settings, message):
    with pytest.raises(UserError, match=message):
        fit_survey(formula, **settings)


def test_unordered_text_is_refused():
    source = make_source(y=["cat", "dog", "fish"] * 5, x=np.arange(15.0))
    with pytest.raises(UserError, match="requires an order"):
        fit_formula("y ~ x", source, family=FAMILY)


@pytest.mark.parametrize("family", ["logit", "probit", FAMILY])
def test_near_separation_has_a_warning_and_a_strong_effect_has_none(family):
    y = np.arange(40) >= 20
    y[[19, 20]] = True, False
    [warning] = fit_formula("y ~ x", make_source(y=y, x=np.arange(40.0)), family=family).warnings
    assert "almost separate" in warning
    x, noise = np.random.default_rng(0).logistic(size=(2, 2000))
    source = make_source(y=5 * x + noise > 0, x=x, z=noise[::-1])
    for formula in ("y ~ x", "y ~ z", "y ~ 1"):
        assert not fit_formula(formula, source, family=family).warnings
