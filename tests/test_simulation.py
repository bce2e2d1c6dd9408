"""The simulation, against refits of its samples and against the formulas. The data is simulated."""

import math
from dataclasses import replace

import numpy as np
import pytest

from support import (
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    make_project,
    make_source,
)
from workbench.data.steps.compute import Compute
from workbench.project.analysis import Analysis
from workbench.project.view_id import ViewId
from workbench.project.view_settings.learn import SimulationSettings
from workbench.report.registry import VIEWS
from workbench.stats.inference import estimate_coefficients
from workbench.stats.simulation.formulas import compute_sampling_theory
from workbench.stats.simulation.population import Population
from workbench.stats.simulation.replicates import REPLICATE_COUNT, simulate_replicates
from workbench.stats.simulation.sample_design import Scenario, build_sample_design
from workbench.stats.spec import Alternative, CovarianceType, WeightType

CLASSICAL, HC3 = CovarianceType.CLASSICAL, CovarianceType.HC3
ROW_COUNT = 200
PLOT_KEYS = ("lines", "distribution", "t", "intervals", "errors", "scatter")


def make_columns():
    generator = np.random.default_rng(3)
    x = generator.normal(5, 1, ROW_COUNT)
    z = 0.5 * x + generator.normal(size=ROW_COUNT)
    y = 1 + 0.2 * x + 0.3 * z + generator.normal(size=ROW_COUNT)
    return {
        "x": x.tolist(),
        "z": z.tolist(),
        "y": y.tolist(),
        "w": generator.integers(1, 5, ROW_COUNT).astype(float).tolist(),
        "g": ["rare", *generator.choice(["a", "b"], ROW_COUNT - 1).tolist()],
        "high": (y > 3).astype(float).tolist(),
    }


COLUMNS = make_columns()
SOURCE = make_source(**COLUMNS)


def build_design(formula="y ~ x + z", data=SOURCE, spec=(), sample_size=None, **changes):
    population = Population(fit_formula(formula, data, **dict(spec)), 1)
    scenario = Scenario(
        sample_size or population.default_sample_size,
        x_input=next((item for item in population.coefficient_inputs if item.is_continuous), None),
        second_input=next(iter(population.other_inputs), None),
    )
    return build_sample_design(population, replace(scenario, **changes))


@pytest.mark.parametrize("robust_type", list(CovarianceType)[1:])
@pytest.mark.parametrize("omits_second_input", [False, True])
def test_first_replicate_equals_a_refit_of_its_sample(robust_type, omits_second_input):
    spec = {"weights": "w", "weight_type": WeightType.PRECISION}
    design = build_design(
        "y ~ x * z + I(x^2)",
        spec=spec,
        sample_size=150,
        spread_scale=2,
        correlation=-0.6,
        is_heteroskedastic=True,
        omits_second_input=omits_second_input,
    )
    replicates = simulate_replicates(design, 1, robust_type)
    x, z = (
        design.input_columns[item].values
        for item in (design.scenario.x_input, design.scenario.second_input)
    )
    assert_allclose(np.corrcoef(x, z)[0, 1], -0.6)
    y = np.column_stack([x**0, x, z, x**2, x * z]) @ design.population.fit.coefficients
    y += replicates.first_errors
    data = make_source(
        x=x.tolist(), z=z.tolist(), y=y.tolist(), w=(design.root_weights**2).tolist()
    )
    formula = "y ~ x + I(x^2)" if omits_second_input else "y ~ x * z + I(x^2)"
    for covariance_type, estimates in replicates.estimates.items():
        refit = fit_formula(formula, data, covariance_type=covariance_type, **spec)
        expected = estimate_coefficients(refit)
        assert_allclose(
            [estimates.value[0], estimates.se[0]], [expected.value[1], expected.se[1]], 1e-4
        )
    assert_allclose(replicates.r_squared[0], refit.r_squared, 1e-4)
    np.testing.assert_allclose(replicates.first_residuals, y - refit.fitted, atol=1e-4)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"sample_size": 8, "error_scale": 0.25},
        {"sample_size": 600, "correlation": 0.9},
        {"spread_scale": 0.5},
        {"is_heteroskedastic": True},
        {"omits_second_input": True},
        {"spec": {"weights": "w", "weight_type": WeightType.PRECISION}},
    ],
    ids=str,
)
def test_coverage_bias_and_power_agree_with_their_formulas(changes):
    design = build_design(**changes)
    theory = compute_sampling_theory(design, CLASSICAL)
    runs = [simulate_replicates(design, seed, HC3) for seed in range(5)]
    count = len(runs) * REPLICATE_COUNT

    def assert_proportion(flags, expected):
        assert abs(np.mean(flags) - expected) <= 3.5 * math.sqrt(expected * (1 - expected) / count)

    coverage = theory.compute_coverage(0.95)
    assert_proportion([run.find_covering_intervals(CLASSICAL, 0.95) for run in runs], coverage)
    if design.scenario.is_heteroskedastic or design.scenario.omits_second_input:
        assert coverage < 0.85
    else:
        assert_allclose(coverage, 0.95)
    for alternative in (Alternative.TWO_SIDED, Alternative.GREATER):
        assert_proportion(
            [run.estimates[CLASSICAL].compute_p_value(alternative) < 0.05 for run in runs],
            theory.compute_power(0.05, alternative),
        )
    mean = np.mean([run.estimates[CLASSICAL].value for run in runs])
    assert abs(mean - theory.true_value - theory.bias) < 3.5 * theory.sd / math.sqrt(count)


def test_robust_intervals_keep_their_coverage_under_heteroskedasticity():
    replicates = simulate_replicates(
        build_design(sample_size=1000, is_heteroskedastic=True), 0, HC3
    )
    assert abs(replicates.find_covering_intervals(HC3, 0.95).mean() - 0.95) < 0.025


def test_omitted_variable_bias_is_the_difference_of_the_short_and_long_regressions():
    short, long = (fit_formula(text, SOURCE) for text in ("y ~ x", "y ~ x + z"))
    design = build_design(omits_second_input=True)
    assert_allclose(design.bias, short.coefficients[1] - long.coefficients[1])


def test_standard_error_follows_the_sliders():
    def compute_sd(**changes):
        return compute_sampling_theory(build_design(**changes), CLASSICAL).sd

    assert_allclose(compute_sd(), estimate_coefficients(fit_formula("y ~ x + z", SOURCE)).se[1])
    assert_allclose(compute_sd(error_scale=3, spread_scale=2), 1.5 * compute_sd())
    assert_allclose(compute_sd(sample_size=4 * ROW_COUNT), compute_sd() / 2)
    assert_allclose(compute_sd(correlation=0.8), compute_sd(correlation=0) / 0.6)


def test_power_and_sample_size_equal_those_of_power_t_test():
    """R: power.t.test(delta = 0.5, sd = 1, strict = TRUE) has n = 63.77 per group for 80%."""
    noise = np.tile([-1.0, 1], 20) * math.sqrt(38 / 40)
    group = np.repeat([0.0, 1], 20)
    data = make_source(x=group.tolist(), y=(0.5 * group + noise).tolist())
    theory = compute_sampling_theory(build_design("y ~ x", data), CLASSICAL)
    assert_allclose(theory.compute_power(0.05, Alternative.TWO_SIDED), 0.337939, 1e-5)
    assert theory.find_sample_size(0.8, 0.05, Alternative.TWO_SIDED) == 128
    assert theory.find_sample_size(0.8, 0.05, Alternative.LESS) is None


def test_frequency_weights_give_the_result_of_repeated_rows():
    counts = np.array(COLUMNS["w"], int)
    repeated = make_source(**{key: np.repeat(COLUMNS[key], counts).tolist() for key in "xyz"})
    designs = (
        build_design(spec={"weights": "w", "weight_type": WeightType.FREQUENCY}),
        build_design(data=repeated),
    )
    weighted, expected = (simulate_replicates(item, 0, HC3).estimates[HC3] for item in designs)
    assert weighted.df == expected.df
    assert_allclose(weighted.se, expected.se, 1e-4)


def test_derived_column_follows_the_spread_of_its_predictor():
    data = replace(SOURCE, data=Compute("square", "x^2").apply_to_dataset(SOURCE.data))
    derived, inline = (
        build_design(formula, data, spread_scale=2)
        for formula in ("y ~ x + square", "y ~ x + I(x^2)")
    )
    assert not derived.population.other_inputs
    assert_allclose(np.linalg.norm(derived.contrast), np.linalg.norm(inline.contrast))


@pytest.mark.parametrize(
    ("formula", "settings", "reason"),
    [
        ("high ~ x", {"family": "logit"}, "no normal error term"),
        ("y ~ x", {"cluster": "w"}, "clusters"),
        ("y ~ x", {"weights": "w"}, "sampling weights"),
        ("I(2 * x) ~ x", {}, "perfect"),
    ],
)
def test_view_is_not_offered_for_a_fit_that_it_would_misrepresent(formula, settings, reason):
    project = make_project(formula, data=SOURCE).update_model(**settings)
    assert reason in VIEWS[ViewId.SIMULATION].get_unavailable_reason(Analysis(project))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ g * x",
        "y ~ log(x) + z",
        "y ~ high + z",
        "y ~ 0 + x + g",
        "y ~ factor(w) + z + I(2 * z)",
        "y ~ 1",
    ],
)
@pytest.mark.parametrize("plot", PLOT_KEYS)
def test_every_plot_is_drawn_with_every_control_moved(formula, plot):
    settings = SimulationSettings(1, 60, 2.0, 0.5, "", 0.7, True, True)
    page = build_view_page(
        "simulation", formula, data=SOURCE, view_settings=[settings], plots={"simulation": plot}
    )
    assert np.isfinite([*page.figure.x_range, *page.figure.y_range]).all()
    assert "intervals contain the true value" in get_note_text(page)


def test_spread_outside_the_domain_of_a_term_is_explained():
    settings = SimulationSettings(spread_scale=4.0)
    page = build_view_page("simulation", "y ~ x + log(x)", data=SOURCE, view_settings=[settings])
    assert "log(x)” is undefined" in get_note_text(page)
