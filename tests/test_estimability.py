"""Aliasing, estimability, degenerate robust errors and separation, on simulated data."""

import json
from functools import cache

import numpy as np
import pytest

from support import (
    ROOT,
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    load_survey,
    make_source,
    make_spec,
)
from workbench.errors import UserError
from workbench.project.project import Options
from workbench.project.view_settings.model import CoefficientSelection
from workbench.report.descriptions import describe_dropped_rows
from workbench.report.estimability import describe_missing_errors
from workbench.report.items import Table, get_cell_text
from workbench.report.r_summary import format_r_summary
from workbench.stats.estimands.hypotheses import parse_hypotheses
from workbench.stats.fitting import fit_model
from workbench.stats.inference import (
    compute_prediction_errors,
    estimate_coefficients,
    estimate_linear_combinations,
    run_overall_test,
    run_type_ii_test,
)

R_RESULTS = json.loads((ROOT / "tests" / "reference" / "estimability.json").read_text("utf-8"))
RARE_REFERENCE = (("rare", "old"),)


@cache
def load_extended_survey():
    frame = load_survey().to_pandas()
    frame["rare"] = np.select([frame.id == 7, frame.age > 50], ["alone", "old"], "young")
    frame["cell"] = np.select(
        [frame.region == "West", frame.q1 > 3, frame.female == 1], ["a", "b", "a"], "c"
    )
    return make_source(**frame)


def simulate_panel(seed, unit_count=12, period_count=6):
    rng = np.random.default_rng(seed)
    unit = np.repeat(np.arange(unit_count), period_count)
    period = np.tile(np.arange(period_count), unit_count)
    x = rng.normal(size=len(unit))
    y = x + rng.normal(size=unit_count)[unit] + rng.normal(size=len(unit))
    return make_source(y=y, x=x, unit=unit, period=period, w=rng.uniform(0.5, 2, len(unit)))


def get_untested_names(fit):
    errors = estimate_coefficients(fit).se
    return [fit.design.coefficient_names[index] for index in np.flatnonzero(np.isnan(errors))]


def build_inference_page(view, spec, *view_settings):
    return build_view_page(view, spec, data=load_extended_survey(), view_settings=view_settings)


def get_first_table(page):
    return next(item for item in page.items if isinstance(item, Table))


@pytest.mark.parametrize("case", R_RESULTS["term_tests"], ids=lambda case: case["formula"])
def test_term_tests_with_aliased_columns_match_car(case):
    fit = fit_formula(case["formula"], load_extended_survey())
    tests = [run_type_ii_test(fit, term) for term in fit.design.terms[1:]]
    assert [test.df1 for test in tests] == case["df"]
    assert_allclose([test.statistic for test in tests], case["f"])


@pytest.mark.parametrize("seed", range(8))
def test_estimability_matches_the_rank_condition(seed):
    rng = np.random.default_rng(seed)
    data = make_source(
        y=rng.normal(size=20),
        x=rng.normal(size=20) * 10.0 ** rng.integers(-3, 4),
        a=rng.choice(list("abcd"), 20),
        b=rng.choice(list("abcd"), 20),
    )
    fit = fit_formula("y ~ a * b + x", data)
    design = fit.model_frame.matrix.to_dense()
    identity = np.eye(design.shape[1])
    contrasts = np.vstack([identity, design[:3] - design[3:6], identity[1:] - identity[:-1]])
    expected = [np.linalg.matrix_rank(np.vstack([design, row])) == fit.rank for row in contrasts]
    assert not all(expected)
    assert fit.is_estimable(contrasts).tolist() == expected
    assert np.isfinite(estimate_linear_combinations(fit, contrasts).value).tolist() == expected


def test_inestimable_coefficient_has_no_test_in_any_output():
    spec = make_spec("trust ~ age + region + factor(county)")
    key = '[["region", "North"]]'
    page = build_inference_page("t-test", spec, CoefficientSelection(key))
    table = get_first_table(page)
    cells = {row.key: list(map(get_cell_text, row.cells)) for row in table.rows}
    assert cells[key][1:] == ["NA", "", "", "", ""]
    assert all(cells['[["age", ""]]'])
    assert "“region: North”: it cannot be separated" in get_note_text(page)
    summary_lines = format_r_summary(fit_formula(spec.formula.text), Options()).splitlines()
    assert next(line for line in summary_lines if "regionNorth" in line).split()[2:] == ["NA"] * 3
    assert "region – aliased with" in " ".join(
        get_first_table(build_inference_page("tests", spec)).notes
    )


def test_hypothesis_is_tested_exactly_if_it_is_estimable():
    fit = fit_formula("trust ~ age + months")
    with pytest.raises(UserError, match="not estimable"):
        parse_hypotheses(fit, "age = 0")
    estimates = estimate_linear_combinations(fit, parse_hypotheses(fit, "age + 12 * months")[1])
    expected = estimate_coefficients(fit_formula("trust ~ age"))
    assert_allclose([estimates.value, estimates.se], [expected.value[1:], expected.se[1:]])


@pytest.mark.parametrize("family", ["gaussian", "logit"])
@pytest.mark.parametrize(("row_count", "level_count"), [(200, 2), (6000, 130)])
def test_large_mean_changes_no_slope_or_error(family, row_count, level_count):
    rng = np.random.default_rng(0)
    time = rng.integers(40, size=row_count)
    y = time / 20 + rng.logistic(size=row_count)
    data = make_source(
        y=y > 1 if family == "logit" else y,
        time=time,
        timestamp=1.7e9 + time,
        g=np.arange(row_count) % level_count,
    )
    actual, expected = (
        estimate_coefficients(
            fit_formula(f"y ~ {name} + factor(g)", data, family=family, covariance_type="HC3")
        )
        for name in ("timestamp", "time")
    )
    assert_allclose([actual.value[1], *actual.se[1:]], [expected.value[1], *expected.se[1:]], 1e-5)


def test_cubic_in_calendar_years_equals_the_centred_cubic():
    year = np.arange(1981, 2021)
    y = (year - 2000) ** 3 / 50 + np.random.default_rng(0).normal(size=40)
    data = make_source(y=y, year=year, t=year - 2000)
    actual, expected = (
        fit_formula(f"y ~ {name} + I({name}^2) + I({name}^3)", data, covariance_type="HC1")
        for name in ("year", "t")
    )
    assert actual.estimable_mask.all()
    assert_allclose(actual.r_squared, expected.r_squared)
    assert_allclose(*(run_overall_test(fit).statistic for fit in (actual, expected)), rtol=1e-5)


def test_rounding_error_is_not_variation():
    rng = np.random.default_rng(0)
    share, duration, start = rng.random(50), rng.random(50), 1.7e9 + 100 * rng.random(50)
    data = make_source(
        y=rng.normal(size=50),
        total=7 * share + (0.3 - 7 * share),
        start=start,
        end=start + duration,
        duration=duration,
        x=share,
    )
    assert np.ptp(data.data["total"].values)
    assert fit_formula("y ~ total + x", data).solution.aliased.tolist() == [False, True, False]
    fit = fit_formula("y ~ start + end + duration + x", data)
    assert fit.solution.aliased.tolist() == [False, False, False, True, False]
    assert fit.estimable_mask[1:].tolist() == [False, False, False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-170, 1e170])
@pytest.mark.parametrize(
    ("settings", "row_count", "level_count"),
    [({}, 60, 2), ({"family": "logit"}, 60, 2), ({"covariance_type": "HC3"}, 2600, 110)],
)
def test_statistics_are_invariant_to_the_scale_of_a_predictor(
    scale, settings, row_count, level_count
):
    rng = np.random.default_rng(0)
    x = rng.normal(size=row_count)
    data = make_source(
        y=x + rng.logistic(size=row_count) > 0,
        x=x,
        scaled=x * scale,
        g=np.arange(row_count) % level_count,
    )
    fits = [fit_formula(f"y ~ {name} + factor(g)", data, **settings) for name in ("scaled", "x")]
    assert_allclose(*(estimate_coefficients(fit).compute_statistic() for fit in fits), rtol=1e-6)
    assert_allclose(*(run_type_ii_test(fit, fit.design.terms[1]).statistic for fit in fits))
    assert_allclose(*(fit.leverage for fit in fits), rtol=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "logit"])
def test_coefficient_of_balanced_groups_is_exactly_zero(family):
    data = make_source(y=[1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 0], g=list("aaabbbcccddd"))
    assert fit_formula("y ~ g", data, family=family).coefficients[1:3].tolist() == [0, 0]


def test_outcome_whose_squares_underflow_is_rejected():
    with pytest.raises(UserError, match="magnitude of 4e-170"):
        fit_formula("y ~ x", make_source(y=[1e-170, 4e-170, 2e-170], x=[1, 2, 3]))


@pytest.mark.parametrize("covariance_type", ["HC0", "HC2", "HC3"])
def test_row_with_leverage_1_loses_only_its_own_standard_error(covariance_type):
    fit = fit_formula(
        "trust ~ female + rare",
        load_extended_survey(),
        references=RARE_REFERENCE,
        covariance_type=covariance_type,
    )
    errors = estimate_coefficients(fit).se
    assert get_untested_names(fit) == ["rarealone"]
    assert_allclose(errors[~np.isnan(errors)], R_RESULTS[covariance_type])
    assert "leverage 1 (row 7)" in describe_missing_errors(fit)
    prediction_errors = compute_prediction_errors(fit, fit.model_frame.matrix)
    assert np.flatnonzero(np.isnan(prediction_errors)).tolist() == [6]


@pytest.mark.parametrize("reference", ["old", "alone"])
def test_robust_term_test_omits_the_row_with_leverage_1(reference):
    spec = make_spec(
        "trust ~ female + rare", references=(("rare", reference),), covariance_type="HC3"
    )
    table = get_first_table(build_inference_page("tests", spec))
    assert_allclose([cell.values[0] for cell in table.rows[1].cells[1:3]], [1, R_RESULTS["rare_f"]])
    assert "Joint tests omit" in table.notes[0]


def test_cluster_dummies_have_no_clustered_errors_but_slopes_match_sandwich():
    fit = fit_formula("trust ~ age + female + factor(county)", cluster="county")
    errors = estimate_coefficients(fit).se
    assert_allclose(errors[1:3], R_RESULTS["clustered"])
    assert np.isnan(errors[[0, *range(3, len(errors))]]).all()
    assert np.isnan(run_type_ii_test(fit, fit.design.terms[3]).p_value)
    assert "single cluster of county" in describe_missing_errors(fit)


@pytest.mark.parametrize("weights", ["", "w"])
@pytest.mark.parametrize("unit_count", [12, 100])
@pytest.mark.parametrize(("treated_count", "is_tested"), [(1, False), (6, True)])
def test_treatment_is_tested_only_if_several_clusters_have_it(
    weights, unit_count, treated_count, is_tested
):
    treatment = f"I(unit < {treated_count} & period > 2)"
    fit = fit_formula(
        f"y ~ {treatment} + x + factor(unit) + factor(period)",
        simulate_panel(0, unit_count),
        cluster="unit",
        weights=weights,
    )
    assert np.isfinite(estimate_coefficients(fit).se[1]) == is_tested
    assert np.isfinite(run_type_ii_test(fit, fit.design.terms[1]).p_value) == is_tested


@pytest.mark.parametrize("seed", range(3))
def test_more_columns_than_clusters_is_not_degenerate(seed):
    fit = fit_formula("y ~ x + unit + factor(period)", simulate_panel(seed, 3), cluster="unit")
    assert not get_untested_names(fit)


def test_constant_outcome_in_a_cell_gives_no_robust_test():
    data = make_source(y=[0.3, 0.3, 0.3, 1, 2, 4], g=list("aaabbb"))
    fit = fit_formula("y ~ 0 + g", data, covariance_type="HC1")
    assert get_untested_names(fit) == ["ga"]
    assert "robust variance of 0" in describe_missing_errors(fit)


@pytest.mark.parametrize(
    ("hypotheses", "expected_text"),
    [
        ("factor(county)2 = 0", "rests on a single cluster of county"),
        ("age = 0", "The data are compatible with the hypothesis"),
        ("age = 1", "The data speak against the hypothesis"),
    ],
)
def test_hypothesis_note_states_the_reason(hypotheses, expected_text):
    spec = make_spec("trust ~ age + factor(county)", cluster="county", hypotheses=hypotheses)
    assert expected_text in get_note_text(build_inference_page("tests", spec))


def test_too_many_restrictions_for_the_clusters_are_counted():
    hypotheses = "age; female; q1; q3"
    spec = make_spec("trust ~ age + female + q1 + q3", cluster="region", hypotheses=hypotheses)
    note_text = get_note_text(build_inference_page("tests", spec))
    assert "4 clusters can test at most 3 at once, not 4" in note_text


def test_perfect_fit_gives_no_decision():
    page = build_inference_page("t-test", make_spec("months ~ age"))
    decision = [item for item in page.items if isinstance(item, Table)][1].rows[-1].cells[1]
    assert "the fit is perfect" in decision


@pytest.mark.parametrize("references", [(), RARE_REFERENCE])
def test_perfectly_predicted_level_is_dropped_and_counted(references):
    fit = fit_formula(
        "voted ~ female + rare", load_extended_survey(), family="logit", references=references
    )
    estimates = estimate_coefficients(fit)
    assert_allclose(estimates.value, R_RESULTS["logit"]["estimate"])
    assert_allclose(estimates.se, R_RESULTS["logit"]["std_error"], rtol=1e-6)
    assert (fit.n, fit.n_dropped) == (399, 1)
    assert "where it is alone" in " ".join(fit.model_frame.notes)
    assert describe_dropped_rows(fit) == "Left out: 1 row whose outcome is predicted perfectly."


@pytest.mark.parametrize(
    "terms",
    [
        "I(id < 3)",
        "as.numeric(id < 3)",
        "as.numeric(id > 2)",
        "factor(id < 3)",
        "I(id < 3 | id > 200) * I(id <= 100)",
    ],
)
def test_perfectly_predicted_dummy_or_cell_is_dropped(terms):
    rng = np.random.default_rng(0)
    data = make_source(
        id=np.arange(1, 301), x=rng.normal(size=300), y=[1, 1, *rng.integers(2, size=298)]
    )
    formula = f"y ~ x + {terms}"
    fit = fit_formula(formula, data, family="probit")
    assert fit.model_frame.perfectly_predicted_rows.tolist() == [0, 1]
    reduced_formula = formula if "*" in terms else "y ~ x"
    expected_fit = fit_formula(reduced_formula, data, family="probit", excluded_rows=(1, 2))
    assert_allclose(*(estimate_coefficients(model).se[1] for model in (fit, expected_fit)))


@pytest.mark.parametrize("family", ["logit", "probit"])
@pytest.mark.parametrize("terms", ["x * g", "x + dose", "x + I(2 + (dose > 0))"])
def test_few_rows_separated_by_a_numeric_predictor_are_dropped(family, terms):
    rng = np.random.default_rng(0)
    first_outcomes = [0, 1] if "g" in terms else [1, 1]
    data = make_source(
        y=[*first_outcomes, *rng.integers(2, size=98)],
        x=rng.normal(size=100),
        g=["rare"] * 2 + ["common"] * 98,
        dose=[0.5, 30] + [0] * 98,
    )
    fit = fit_formula(f"y ~ {terms}", data, family=family)
    actual = estimate_coefficients(fit)
    expected = estimate_coefficients(
        fit_formula("y ~ x", data, family=family, excluded_rows=(1, 2))
    )
    assert_allclose([actual.value[1], actual.se[1]], [expected.value[1], expected.se[1]], 1e-6)
    assert "perfectly in rows 1 and 2" in " ".join(fit.model_frame.notes)


def test_dropping_one_level_can_expose_another():
    data = make_source(
        y=[1, 1, 0, 0, 1, 0, 1, 0], a=list("ppqqqqrr"), b=list("uvuvvvvv")
    )  # without a = p, b = u has only y = 0
    fit = fit_formula("y ~ b + a", data, family="logit")
    assert fit.model_frame.perfectly_predicted_rows.tolist() == [0, 1, 2]


def test_factor_with_one_level_in_a_subset_is_aliased():
    data = make_source(y=[9, 1, 2, 6], g=list("abbb")).data
    fit = fit_model(data, make_spec("y ~ g"), np.array([False, True, True, True]))
    assert_allclose(estimate_coefficients(fit).value, [3, np.nan])


def test_zero_of_a_dummy_is_kept_without_an_intercept():
    data = make_source(y=[1, 1, 0, 1, 1], x=[0, 0, 1, 1, 1])
    assert_allclose(fit_formula("y ~ 0 + x", data, family="logit").coefficients, [np.log(2)])
    assert fit_formula("y ~ 0 + x", data, family="logit").n == 5


def test_id_as_a_predictor_of_a_logit_is_refused():
    with pytest.raises(UserError, match="“id” has a different value in each of the 400 rows"):
        fit_formula("voted ~ factor(id)", family="logit")


def test_subtracted_variable_drops_no_rows():
    assert fit_formula("trust ~ age + income - income").n == 400
    with pytest.raises(UserError, match="incme"):
        fit_formula("trust ~ age - incme")


def test_r_summary_reports_missingness_only_for_missing_values():
    summary = format_r_summary(fit_formula("trust ~ income", excluded_rows=(1, 2)), Options())
    assert "missingness" not in summary
    assert "2 rows excluded from this model and 9 rows with missing values" in summary
