"""The Diagnostics, Collinearity, Fit and Describe views: weights, and when each sentence holds."""

import numpy as np
import pandas as pd
import pytest

from support import (
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    get_table_texts,
    make_source,
    make_spec,
)
from workbench.report.guidance import build_suggestions
from workbench.report.items import Table
from workbench.stats.descriptive.summaries import RowWeights, compute_quantiles
from workbench.stats.diagnostics import residuals as diagnostics
from workbench.stats.diagnostics import specification_tests
from workbench.stats.diagnostics.classification import compute_calibration_bins


def simulate_frame(seed, row_count=60):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, row_count))
    return pd.DataFrame(
        {
            "x": x,
            "z": np.where(rng.random(row_count) < 0.1, np.nan, z),
            "g": rng.choice(["a", "b", "c"], row_count),
            "y": x + rng.normal(size=row_count),
            "event": (x + rng.normal(size=row_count) > 0).astype(float),
            "count": rng.integers(0, 5, row_count).astype(float),
        }
    )


def get_table(page, title):
    return next(item for item in page.items if isinstance(item, Table) and item.title == title)


@pytest.mark.parametrize(
    ("view", "formula", "family"),
    [
        ("collinearity", "y ~ x * z + g", "gaussian"),
        ("sums-of-squares", "y ~ x + z + g", "gaussian"),
        ("classification", "event ~ x + z", "logit"),
        *(
            (view, "y ~ x + z + g", "gaussian")
            for view in (
                "variables",
                "frequencies",
                "table-by-group",
                "cross-table",
                "correlations",
                "missing",
            )
        ),
    ],
)
def test_frequency_weights_give_the_tables_of_repeated_rows(view, formula, family):
    frame = simulate_frame(1)
    repeated_frame = frame.loc[frame.index.repeat(frame["count"].astype(int))]
    weighted_spec = make_spec(formula, family=family, weights="count", weight_type="frequency")
    actual, expected = (
        get_table_texts(build_view_page(view, spec, data=make_source(**data)))
        for spec, data in (
            (weighted_spec, frame),
            (make_spec(formula, family=family), repeated_frame),
        )
    )
    assert actual == expected != {}


def test_frequency_weights_give_the_diagnostics_of_repeated_rows():
    frame = simulate_frame(2).dropna().query("count > 0")
    counts = frame["count"].astype(int)
    weighted_fit = fit_formula(
        "y ~ x + g", make_source(**frame), weights="count", weight_type="frequency"
    )
    repeated_fit = fit_formula("y ~ x + g", make_source(**frame.loc[frame.index.repeat(counts)]))
    for run_test in (
        specification_tests.run_breusch_pagan_test,
        specification_tests.run_reset_test,
    ):
        assert_allclose(run_test(weighted_fit).p_value, run_test(repeated_fit).p_value)
    actual, expected = map(diagnostics.compute_influence, (weighted_fit, repeated_fit))
    assert_allclose(np.repeat(actual.cooks_distance, counts), expected.cooks_distance)
    assert_allclose(np.repeat(actual.studentized_residuals, counts), expected.studentized_residuals)


def compute_rejection_rate(error_sd):
    rng, p_values = np.random.default_rng(3), []
    for _ in range(200):
        x = rng.normal(size=300)
        data = make_source(x=x, y=x + error_sd(x) * rng.normal(size=300), w=np.exp(x / 2))
        p_values.append(
            specification_tests.run_breusch_pagan_test(
                fit_formula("y ~ x", data, weights="w")
            ).p_value
        )
    return np.mean(np.array(p_values) < 0.05)


def test_breusch_pagan_holds_its_level_and_has_power_with_sampling_weights():
    assert compute_rejection_rate(np.ones_like) < 0.1
    assert compute_rejection_rate(lambda x: np.exp(x / 3)) > 0.7


def test_weighted_quantiles():
    values, weights = np.array([3.0, 1, 2]), np.array([10.0, 60, 30])
    # The weighted distribution function is 0.6 at 1, 0.9 at 2 and 1 at 3.
    assert_allclose(
        compute_quantiles(values, RowWeights(weights), [0, 0.5, 0.6, 0.75, 1]), [1, 1, 1, 2, 3]
    )
    probabilities = np.linspace(0, 1, 41)
    assert_allclose(
        compute_quantiles(values, RowWeights(weights, is_frequency=True), probabilities),
        np.quantile(np.repeat(values, weights.astype(int)), probabilities),
    )


def test_a_sampling_weight_scales_one_outcome_in_a_calibration_bin():
    bins = compute_calibration_bins(
        np.full(2, 0.5), np.array([0.0, 1]), RowWeights(np.array([1.0, 3])), 2
    )
    assert_allclose(bins.se, [np.sqrt((1 + 9) * 0.25) / 4])


@pytest.mark.parametrize("seed", range(6))
def test_the_influence_sentence_agrees_with_refits(seed):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(25), rng.standard_t(3, (25, 3))])
    y = rng.standard_t(3, 25)
    coefficients = np.linalg.lstsq(design, y)[0]
    unscaled_se = np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    dfbetas = []
    for row in range(25):
        refit_coefficients, [rss], *_ = np.linalg.lstsq(
            np.delete(design, row, 0), np.delete(y, row)
        )
        dfbetas.append((coefficients - refit_coefficients) / (unscaled_se * np.sqrt(rss / 20)))
    row, column = np.unravel_index(np.abs(dfbetas).argmax(), (25, 4))
    largest = dfbetas[row][column]
    data = make_source(y=y, a=design[:, 1], b=design[:, 2], c=design[:, 3])
    fit = fit_formula("y ~ a + b + c", data)
    shift = diagnostics.find_largest_coefficient_shift(fit, diagnostics.compute_influence(fit), 0.1)
    assert (shift.row_index, shift.column_index, shift.dfbetas) == (
        row,
        column,
        pytest.approx(largest),
    )
    page = build_view_page("influence", "y ~ a + b + c", data=data)
    [note] = get_table(page, "Most influential rows").notes
    expected_text = f"Leaving out row {row + 1} {'lowers' if largest > 0 else 'raises'}"
    assert (expected_text if abs(largest) > 1 else "No single row moves") in note


def test_a_saturated_model_gets_the_reason_for_having_no_reset_test():
    page = build_view_page("residuals", "y ~ g", data=make_source(**simulate_frame(4)))
    assert "would add nothing" in get_table_texts(page)["Tests on the residuals"][1][3]


@pytest.mark.parametrize(
    ("noise_sd", "expected_text"), [(0.02, "variables themselves overlap"), (30, "which is mild")]
)
def test_overlap_in_an_interaction_is_judged_on_the_variables(noise_sd, expected_text):
    frame = simulate_frame(5).dropna()
    data = make_source(y=frame.y, a=frame.x + 50, b=frame.x + noise_sd * frame.z + 500)
    text = get_note_text(build_view_page("collinearity", "y ~ a * b", data=data))
    assert expected_text in text


@pytest.mark.parametrize(
    ("formula", "expected_text"),
    [
        ("y ~ z + x:z", "This forces the slope of x to be 0 where z is 0."),
        ("y ~ x + z + x:g + z:g", "must meet where x is 0 and z is 0."),
        ("y ~ event + event:g", "groups of g to be equal where event is 0."),
    ],
)
def test_an_omitted_term_states_its_constraint(formula, expected_text):
    fit = fit_formula(formula, make_source(**simulate_frame(6)))
    assert expected_text in " ".join(note.text for note in build_suggestions(fit))


def test_a_linear_probability_model_counts_fitted_values_outside_the_unit_interval():
    data = make_source(x=[0.0, 1, 2, 3], g=[*"aabb"], y=[0.0, 0, 1, 1])
    # The line is -0.1 + 0.4 x, so the first and last rows are outside.
    texts = [
        " ".join(note.text for note in build_suggestions(fit_formula(formula, data)))
        for formula in ("y ~ x", "y ~ g")
    ]
    assert ("In 2 rows the fitted" in texts[0], "outside" in texts[1]) == (True, False)
