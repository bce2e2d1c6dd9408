"""Test average effects, means and standardized coefficients against R and invariants."""

import numpy as np
import pytest

from estimand_support import R_RESULTS, get_page_numbers
from support import (
    assert_allclose,
    build_view_page,
    fit_formula,
    get_table_texts,
    load_survey,
    make_project,
    make_source,
    make_spec,
)
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.compute import Compute, Dummies, Transform
from workbench.data.steps.scale import Scale
from workbench.project.analysis import Analysis
from workbench.project.view_settings.model import FittedPlotSettings, PlotLayoutSettings
from workbench.report.figure import Line
from workbench.report.items import Note, Statistics, Table, get_cell_text
from workbench.stats.estimands.margins import compute_average_marginal_effects
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimands.standardized import refit_standardized
from workbench.stats.inference import estimate_coefficients

STEPS = (
    Transform("square", "age", "square"),
    Transform("centred", "age", "centre"),
    Transform("log_age", "age", "log"),
    Compute("centred_square", "centred^2"),
    Compute("product", "age * q1"),
    Compute("is_old", "as.numeric(age > 50)"),
    Compute("income_per_year", "income / age"),
    Compute("q1_per_year", "q1 / age"),
    Bin("age_group", "age", "cuts", cuts=(30, 60)),
    Recode("degree", "education", (("1", "no"), ("2", "no"), ("3", "yes"))),
    Dummies("region"),
)
VIEW_PLOTS = [
    ("effects", {"effects": "marginal-effect"}),
    *(
        (view, {})
        for view in (
            "summary",
            "effects",
            "predict",
            "means",
            "average-effects",
            "standardized",
        )
    ),
]


def build_grid(formula, data=None, **settings):
    project = make_project(make_spec(formula, **settings), data=data, steps=() if data else STEPS)
    return Analysis(project).get_reference_grid()


def get_effects(reference_grid):
    """Map "term level" to [estimate, standard error]."""
    effects = compute_average_marginal_effects(reference_grid)
    return {
        f"{term} {level}".strip(): [value, se]
        for term, level, value, se in zip(
            effects.terms,
            effects.levels,
            effects.estimates.value,
            effects.estimates.se,
            strict=True,
        )
    }


@pytest.mark.parametrize("case", [case for case in R_RESULTS if "|" in case])
def test_average_effects_match_marginaleffects(case):
    formula, family, weights = case.split("|")
    effects = get_effects(build_grid(formula, family=family, weights=weights))
    assert effects.keys() == R_RESULTS[case].keys()
    for term, expected in R_RESULTS[case].items():
        assert_allclose(effects[term], expected, rtol=2e-5)


@pytest.mark.parametrize(("view", "plots"), VIEW_PLOTS)
@pytest.mark.parametrize(
    ("derived_formula", "inline_formula"),
    [
        ("trust ~ age * party + square", "trust ~ age * party + I(age^2)"),
        ("trust ~ age + log_age + party", "trust ~ age + log(age) + party"),
        ("trust ~ age + q1 + party + product", "trust ~ age + q1 + party + age:q1"),
        ("trust ~ age + is_old + party", "trust ~ age + as.numeric(age > 50) + party"),
    ],
)
def test_derived_column_equals_inline_term(derived_formula, inline_formula, view, plots):
    actual, expected = (
        get_page_numbers(build_view_page(view, formula, steps=STEPS, plots=plots))
        for formula in (derived_formula, inline_formula)
    )
    assert expected
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-10)


@pytest.mark.parametrize(
    ("formula", "expected_predictors"),
    [
        ("trust ~ square", ["square"]),
        ("trust ~ centred + centred_square", ["centred"]),
        ("trust ~ centred + square", ["age"]),
        ("trust ~ age + product", ["age", "q1"]),
        ("trust ~ income_per_year + q1_per_year", ["income_per_year", "q1_per_year"]),
        ("trust ~ region_North + region_South", ["region_North", "region_South"]),
        ("trust ~ age + age_group", ["age"]),
    ],
)
def test_derived_column_is_replaced_only_if_dependent(formula, expected_predictors):
    assert list(build_grid(formula).predictors) == expected_predictors


@pytest.mark.parametrize(
    "formula",
    ["trust ~ age + square", "trust ~ centred + square", "trust ~ centred + centred_square"],
)
def test_average_slope_of_quadratic_is_slope_at_mean(formula):
    expected = fit_formula("trust ~ I(age - mean(age)) + I((age - mean(age))^2)").coefficients[1]
    [(estimate, _)] = get_effects(build_grid(formula)).values()
    assert_allclose(estimate, expected)


def test_recoded_copy_restricts_source_to_observed_values():
    grid = build_grid("trust ~ education + degree")
    _, slope, gap = grid.fit.coefficients
    effects = get_effects(grid)
    assert_allclose(
        [effects["education 2"][0], effects["education 3"][0]], [slope, 2 * slope + gap]
    )


@pytest.mark.parametrize(
    ("term", "expected_signs"),
    [
        ("as.numeric(age > 50)", {"age jump above 50": 1}),
        ("ifelse(age > 50, 1, 0)", {"age jump above 50": 1}),
        ("I(age >= 50)", {"age jump at 50": 1}),
        ("I(age < 50.5)", {"age jump at 50.5": -1}),
        ("I(age == 50)", {"age jump at 50": 1, "age jump above 50": -1}),
        ("floor(age / 40)", {"age jump at 40": 1, "age jump at 80": 1}),
        ("I(q1 > 3 | q1 > 4)", {"q1 jump above 3": 1}),
    ],
)
def test_step_function_has_jump_equal_to_coefficient(term, expected_signs):
    grid = build_grid(f"trust ~ {term}")
    coefficients, effects = estimate_coefficients(grid.fit), get_effects(grid)
    assert effects.keys() == expected_signs.keys()
    for label, sign in expected_signs.items():
        assert_allclose(effects[label], [sign * coefficients.value[1], coefficients.se[1]])


@pytest.mark.parametrize("step", ["I(age > 50)", "is_old", "age_group", "I(age %/% 25)"])
def test_slope_beside_step_function_excludes_jump(step):
    grid = build_grid(f"trust ~ age + {step}")
    assert_allclose(get_effects(grid)["age"][0], grid.fit.coefficients[1], rtol=1e-6)


def test_jump_in_logit_matches_marginaleffects():
    effects = get_effects(build_grid("voted ~ age * I(age >= 50) + female", family="logit"))
    assert_allclose(effects["age jump at 50"], R_RESULTS["jump"]["age"], rtol=1e-5)


@pytest.mark.parametrize("hinge", ["ifelse(age > 50, age - 50, 0)", "I((age > 50) * (age - 50))"])
def test_continuous_hinge_has_no_jump(hinge):
    actual, expected = (
        get_effects(build_grid(f"trust ~ age + {term}")) for term in (hinge, "pmax(age - 50, 0)")
    )
    assert list(actual) == ["age"]
    assert_allclose(actual["age"], expected["age"], rtol=1e-6)


def test_unbounded_jump_compares_observed_values():
    source = make_source(x=[0.0, 0, 2, 4, 8, 16], y=[1.0, 3, 5, 8, 6, 9])
    grid = build_grid("y ~ I(x > 0) + ifelse(x > 0, log(x), 0)", source)
    assert_allclose(get_effects(grid)["x 2 against 0"][0], grid.fit.fitted[2] - grid.fit.fitted[0])


def test_slope_of_shifted_logarithm_is_defined_at_zero():
    x = np.array([0.0, 0, 100, 5_000, 400_000])
    grid = build_grid("y ~ log(x + 1)", make_source(x=x, y=[1.0, 2, 4, 3, 7]))
    expected = grid.fit.coefficients[1] * np.mean(1 / (x + 1))
    assert_allclose(get_effects(grid)["x"][0], expected, rtol=1e-6)


def test_missing_item_of_row_mean_adds_no_slope():
    grid = build_grid("trust ~ row_mean(q1, q2)")
    expected = grid.fit.coefficients[1] / 2 * np.mean(~load_survey().data["q2"].missing_mask)
    assert_allclose(get_effects(grid)["q2"][0], expected, rtol=1e-6)


def test_fitted_line_of_step_function_is_vertical_at_threshold():
    page = build_view_page("summary", "trust ~ I(age > 50)")
    [line] = [layer for layer in page.figure.layers if isinstance(layer, Line)]
    [index] = np.flatnonzero(np.diff(line.y))
    assert_allclose(line.x[index : index + 2], [50, 50])


def test_step_function_has_no_marginal_effect_plot():
    page = build_view_page("effects", "trust ~ I(age > 50)", plots={"effects": "marginal-effect"})
    assert page.figure is None
    assert "jumps and no slope" in page.figure_items[-1].text


@pytest.mark.parametrize("terms", ["I(age^2)", "square", "centred_square"])
def test_standardized_square_is_square_of_z_score(terms):
    estimates = estimate_coefficients(
        refit_standardized(build_grid(f"trust ~ age * female + {terms}").fit)
    )
    assert_allclose(
        np.transpose([estimates.value, estimates.se]), list(R_RESULTS["standardized"].values())
    )


@pytest.mark.parametrize(
    "formula",
    [
        "trust ~ age + age:q1",
        "trust ~ age + age:party",
        "trust ~ party + party:age",
        "trust ~ 0 + party + age",
        "trust ~ 0 + age",
        "trust ~ age + I(age^3)",
        "trust ~ centred + square + product",
    ],
)
def test_standardizing_does_not_change_fit(formula):
    fit = build_grid(formula).fit
    sd = np.std(fit.model_frame.y, ddof=1)
    np.testing.assert_allclose(refit_standardized(fit).residuals * sd, fit.residuals, atol=1e-10)


@pytest.mark.parametrize(("view", "plots"), VIEW_PLOTS)
@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("log(income) ~ age * party + I(age^2) + scale(q1)", {"covariance_type": "HC3"}),
        ("voted ~ age * q1 + party + I(age > 50)", {"family": "logit"}),
    ],
)
def test_frequency_weights_equal_repeated_rows(formula, settings, view, plots):
    frame = load_survey().data.to_pandas()
    repeated_frame = frame.loc[frame.index.repeat(frame["education"].astype(int))]
    pages = [
        build_view_page(
            view,
            make_spec(formula, **settings, **weight_settings),
            data=make_source(**dict(rows.reset_index(drop=True).items())),
            plots=plots,
        )
        for rows, weight_settings in (
            (frame, {"weights": "education", "weight_type": "frequency"}),
            (repeated_frame, {}),
        )
    ]
    np.testing.assert_allclose(*map(get_page_numbers, pages), rtol=1e-5, atol=1e-9)
    actual, expected = (
        [item.text for item in page.items if isinstance(item, Note) and item.title == "Reading"]
        for page in pages
    )
    assert actual == expected


def test_summary_counts_observations_and_rows():
    spec = make_spec("y ~ 1", weights="n", weight_type="frequency")
    page = build_view_page("summary", spec, data=make_source(y=[1.0, 2, 4], n=[10, 20, 0]))
    assert "30 observations in 2 of 3 rows" in page.items[0].detail


def test_summary_has_no_likelihood_with_sampling_weights():
    page = build_view_page("summary", make_spec("voted ~ age", family="logit", weights="weight"))
    [statistics] = [item for item in page.items if isinstance(item, Statistics)]
    assert [label for label, _ in statistics.entries] == ["χ²(1) (Wald)", "CV error (log loss)"]
    assert "NA" not in [get_cell_text(cell) for _, cell in statistics.entries]


# `group` is constant within `person`, and no row has a = "q" with b = "v".
CONFOUNDED_SOURCE = make_source(
    person=[*"aabbccdd"] * 2,
    group=[0, 0, 0, 0, 1, 1, 1, 1] * 2,
    a=[*"ppppqqqq"] * 2,
    b=[*"uuvvuuuu"] * 2,
    x=np.random.default_rng(1).normal(size=16),
    y=np.random.default_rng(2).normal(size=16),
)


def test_effect_of_confounded_predictor_is_missing():
    effects = get_effects(build_grid("y ~ x + group + person", CONFOUNDED_SOURCE))
    assert [term for term in effects if np.isfinite(effects[term][0])] == ["x", "person b"]


def test_aliased_dummy_has_no_effect():
    page = build_view_page(
        "average-effects",
        "y ~ x + person + group",
        data=CONFOUNDED_SOURCE,
    )
    tables = [item for item in page.items if isinstance(item, Table)]
    assert not any(row.cells[0].startswith("group") for table in tables for row in table.rows)
    assert "not held fixed: group" in tables[0].notes[0]


def test_effect_confounded_with_separate_dummies_is_missing():
    project = make_project(
        "y ~ group + person_b + person_c + person_d",
        data=CONFOUNDED_SOURCE,
        steps=(Dummies("person"),),
    )
    effects = get_effects(Analysis(project).get_reference_grid())
    assert np.isnan(effects["group"][0])


def test_mean_over_empty_cell_is_missing():
    page = build_view_page(
        "means",
        "y ~ a * b",
        data=CONFOUNDED_SOURCE,
    )
    tables = get_table_texts(page)
    assert [row[1] == "NA" for row in tables["Adjusted means of y"]] == [False, True]
    assert tables["Pairwise contrasts"][0][1:3] == ["NA", ""]


def test_empty_cell_is_not_drawn():
    page = build_view_page("summary", "y ~ a * b", data=CONFOUNDED_SOURCE)
    means = [layer.y for layer in page.figure.layers if getattr(layer, "is_estimate", False)]
    assert np.isnan(means).tolist() == [[False, False], [False, True]]
    assert "cannot determine" in page.figure.caption


def test_level_absent_from_model_is_not_estimated():
    source = make_source(x=[0.1, 0.2, 0.3, 2.1, 2.2, 2.3], y=[1.0, 2, 3, 5, 7, 6])
    grid = ReferenceGrid(fit_formula("y ~ factor(floor(x))", source))
    means = grid.estimate_contrasts(grid.build_design_rows({"x": np.array([0.5, 1.5, 2.5])}))
    assert_allclose(means.value, [2, np.nan, 6])


def test_equation_says_that_confounded_coefficients_are_not_unique():
    texts = [
        build_view_page("effects", formula, data=CONFOUNDED_SOURCE).items[0].text
        for formula in ("y ~ x + group + person", "y ~ x + person")
    ]
    assert ["other coefficients" in text for text in texts] == [True, False]


def build_equation_page(formula, **settings):
    layout = PlotLayoutSettings("q1", "q2", frozendict(q2="2, 4"))
    steps = (Scale("scale", ("q1", "q2", "q3")),)
    return build_view_page(
        "effects", make_spec(formula, **settings), steps=steps, view_settings=[layout]
    )


@pytest.mark.parametrize("settings", [{}, {"weights": "weight"}])
def test_group_equation_expands_scale_that_contains_x(settings):
    # With scale = (q1 + q2 + q3) / 3, the slope of q1 is b1 + b2 / 3.
    page = build_equation_page("trust ~ q1 + scale + age", **settings)
    b0, b1, b2, _ = page.analysis.get_fit().coefficients
    q3 = page.analysis.get_reference_grid().predictors["q3"].mean
    rows = page.get_keyed_items()["intercepts-and-slopes"].rows
    assert_allclose(
        [row.cells[2].values[0] for row in rows if row.style == "indent"],
        [b0 + b2 * (2 + q3) / 3, b0 + b2 * (4 + q3) / 3, b1 + b2 / 3, b1 + b2 / 3],
    )
    intercept, slope = page.get_keyed_items()["group-difference"].rows
    assert_allclose(intercept.cells[1].values, [2 * b2 / 3])
    assert [get_cell_text(cell) for cell in slope.cells] == ["Slope of q1", "0", "shared"]


def test_group_equation_that_is_not_polynomial_names_scale():
    table = build_equation_page("trust ~ log(q1) + scale").get_keyed_items()["group-equations"]
    assert all("scale" in row.cells[1] for row in table.rows)
    assert "The group also changes scale" in table.notes[0]


def test_marginal_effect_uses_held_value_of_other_moderator():
    page = build_view_page(
        "effects",
        "trust ~ age * (q1 + q2)",
        view_settings=[
            PlotLayoutSettings("age", "q1"),
            FittedPlotSettings(held_values=frozendict(q2="5")),
        ],
        plots={"effects": "marginal-effect"},
    )
    _, age, _, _, age_q1, age_q2 = page.analysis.get_fit().coefficients
    [line] = (layer for layer in page.figure.layers if isinstance(layer, Line))
    assert_allclose(line.y, age + age_q1 * line.x + age_q2 * 5, 1e-6)
    assert "Held fixed: q2 = 5." in page.figure.caption
    assert page.get_keyed_items()["interpretation"].text.endswith("Held fixed: q2 = 5.")
