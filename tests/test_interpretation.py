"""Test each generated sentence about coefficients, and the condition under which it appears."""

import re

import numpy as np
import pytest

from support import (
    build_view_page,
    fit_formula,
    get_note_text,
    get_table_texts,
    load_survey,
    make_project,
    make_source,
    make_spec,
)
from workbench.data.steps.compute import Compute
from workbench.project.analysis import Analysis
from workbench.project.project import Options
from workbench.project.view_settings.model import CoefficientSelection, PlotLayoutSettings
from workbench.report.interpretation import interpret_coefficient
from workbench.report.items import Note, Table
from workbench.report.numbers import format_significant
from workbench.report.registry import render_view
from workbench.stats.estimands.coefficient_contrasts import build_coefficient_contrast
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.inference import estimate_coefficients

# y = 1 + 2x + 3[b] + 4x[b], with residuals of ±1 that are orthogonal to every column. On 4 degrees
# of freedom, a 95% interval is ± 2.776 standard errors.
EXACT_SOURCE = make_source(x=[0.0, 0, 2, 2] * 2, g=[*"aaaabbbb"], y=[0.0, 2, 4, 6, 3, 5, 15, 17])


def interpret_model(formula, column_index, data=None, steps=(), **settings):
    project = make_project(make_spec(formula, **settings), data=data, steps=steps)
    return interpret_coefficient(Analysis(project).get_fit(), column_index)


@pytest.mark.parametrize(
    ("formula", "column_index", "expected"),
    [
        ("y ~ x * g", 0, "The fitted y is 1 where x is 0 and g is a."),
        ("y ~ x * g", 1, "One unit more x goes with 2 higher y where g is a."),
        ("y ~ x * g", 2, "Having g = b rather than a goes with 3 higher y where x is 0."),
        ("y ~ x * g", 3, "The slope of x is 4 higher with g = b rather than a."),
        ("y ~ x + g", 1, "One unit more x goes with 4 higher y, holding g fixed."),
        ("y ~ g + g:x", 3, "One unit more x goes with 6 higher y where g is b."),
        ("log(2^x) ~ x", 1, "One unit more x goes with 100% higher 2^x."),
        ("I(100 * log2(2^x)) ~ x", 1, "One unit more x goes with 100% higher 2^x."),
        ("y ~ log(exp(x))", 1, "10% more exp(x) goes with 0.381 higher y."),
        ("y ~ x + I(1 - x / 2)", 2, "There is no estimate, because 1 - x/2 = 1 − 0.5 × x."),
        ("y ~ scale(x, scale = FALSE)", 1, "One unit more x goes with 4 higher y."),
        ("y ~ scale(x)", 1, "One standard deviation (1.07) more x goes with 4.28 higher y."),
        ("y ~ scale(x / 2)", 1, "One standard deviation (0.535) more x/2 goes with 4.28 higher y."),
        ("y ~ scale(x, center = FALSE)", 1, "One unit more “scale(x, center = FALSE)” goes with"),
        ("y ~ as.numeric(x > 1)", 1, "Having x > 1 rather than not goes with 8 higher y."),
    ],
)
def test_interpretation_matches_coefficient_type(formula, column_index, expected):
    assert interpret_model(formula, column_index, EXACT_SOURCE).startswith(expected)


@pytest.mark.parametrize(
    ("column_index", "expected"),
    [
        (0, "The 95% interval is −1.78 to 3.78."),
        (1, "The 95% interval is 0.0368 to 3.96 higher."),
        (2, "The 95% interval runs from 0.926 lower to 6.93 higher, so the sign is undetermined."),
        (3, "The 95% interval is 1.22 to 6.78 higher."),
    ],
)
def test_interpretation_gives_interval(column_index, expected):
    assert interpret_model("y ~ x * g", column_index, EXACT_SOURCE).endswith(expected)


@pytest.mark.parametrize("view", ["summary", "t-test"])
def test_interval_uses_confidence_level_of_project(view):
    page = build_view_page(
        view,
        "y ~ x * g",
        data=EXACT_SOURCE,
        options=Options(confidence_level=0.99),
        view_settings=[CoefficientSelection('[["x", ""]]')],
    )
    assert "The 99% interval runs from 1.26 lower to 5.26 higher" in get_note_text(page)


def test_odds_ratio_interval_includes_one():
    # The odds are 1/3 and 3, so the log odds ratio is log(9) ± 1.96 × √(8/3).
    source = make_source(x=[0, 0, 0, 0, 1, 1, 1, 1], y=[0, 0, 0, 1, 0, 1, 1, 1])
    assert interpret_model("y ~ x", 1, source, family="logit") == (
        "Having x = 1 rather than 0 goes with 9 times the odds of y = 1. The 95% interval runs "
        "from 0.3666 to 220.9, which includes 1, so the sign is undetermined."
    )


def test_estimate_without_standard_error_has_no_interval():
    assert "no standard error" in interpret_model("trust ~ age + region", 2, cluster="region")


def test_moderator_outside_range_is_set_to_mean():
    centred = estimate_coefficients(fit_formula("trust ~ female * I(age - mean(age))"))
    text = interpret_model("trust ~ female * age", 1)
    mean_age = load_survey().data["age"].values.mean()
    assert f"goes with {format_significant(abs(centred.value[1]))} " in text
    assert f"where age is {mean_age:.2f} (its mean)" in text
    assert "applies where age is 0, outside the data’s range" in text


def test_slope_difference_with_squares_names_value_of_x():
    # The slopes of y = x² and y = 4x − x² are 2x and 4 − 2x: they differ by 4 only at 0.
    x = np.array([0.0, 1, 2, 3])
    source = make_source(x=[*x, *x], g=[*"aaaabbbb"], y=[*x**2, *(4 * x - x**2)])
    assert interpret_model("y ~ g * (x + I(x^2))", 4, source) == (
        "The slope of x is 4 higher with g = b rather than a, where x is 0."
    )
    assert interpret_model("y ~ g * (x + I(x^2))", 5, source) == (
        "The coefficient of x² is 2 lower with g = b rather than a."
    )
    assert "where" not in interpret_model("y ~ g * x + I(x^2)", 4, source)


@pytest.mark.parametrize("square", ["I(x^2)", "I(x * x / 100)", "I((x - 5)^2)", "square"])
@pytest.mark.parametrize("origin", [0, 2000])
def test_square_is_interpreted_as_curve(square, origin):
    source = make_source(x=np.arange(5.0) + origin, y=[0.0, 3, 4, 3, 0])
    text = interpret_model(f"y ~ x + {square}", 2, source, (Compute("square", "x^2"),))
    assert "the slope of x is 2 lower with each unit" in text
    assert f"highest point is at x = {origin + 2}, inside" in text


def test_undetermined_curve_has_no_vertex():
    text = interpret_model("trust ~ id + I(id^2)", 2)
    assert "sign is undetermined" in text
    assert "point" not in text


@pytest.mark.parametrize("formula", ["trust ~ age + log(age)", "trust ~ age + I(age^2) + I(age^3)"])
def test_inseparable_form_is_not_interpreted_alone(formula):
    assert "none can change alone" in interpret_model(formula, 2)


def test_ratio_can_be_held_fixed():
    assert "holding income/age fixed" in interpret_model("trust ~ age + I(income / age)", 1)


def test_step_is_interpreted_at_threshold():
    # y = x below 5, and 2x + 1 from 5: the jump is 6.
    x = np.arange(1.0, 10)
    source = make_source(x=x, y=np.where(x < 5, x, 2 * x + 1))
    assert interpret_model("y ~ x * I(x >= 5)", 2, source).startswith(
        "Having x >= 5 rather than not goes with 6 higher y where x is 5."
    )


@pytest.mark.parametrize(
    "formula", ["log(income + 1) ~ age", "log1p(income) ~ age", "trust ~ log(1 + income)"]
)
def test_shifted_logarithm_is_not_a_percentage(formula):
    text = interpret_model(formula, 1)
    assert "depends on the units of income" in text
    assert re.findall(r"[\d.]+%", text) == ["95%"]


def test_derived_logarithms_are_percentages():
    steps = (Compute("log_income", "log(income)"), Compute("log_age", "log(age)"))
    assert interpret_model("log_income ~ log_age", 1, steps=steps) == interpret_model(
        "log(income) ~ log(age)", 1
    )


@pytest.mark.parametrize(
    ("formula", "column_index"), [("y ~ g + person", 1), ("y ~ a * b", 0), ("y ~ a * b", 2)]
)
def test_inestimable_coefficient_is_not_interpreted(formula, column_index):
    # No row has a = "p" with b = "u", the reference cell.
    source = make_source(
        person=[*"aabbccdd"],
        g=[*"ffffmmmm"],
        a=[*"ppqqqqqq"],
        b=[*"vvvvuuuu"],
        y=np.arange(8.0) ** 2,
    )
    assert "has no meaning of its own" in interpret_model(formula, column_index, source)


def test_odds_ratio_of_inestimable_coefficient_has_no_interval():
    page = build_view_page("summary", make_spec("voted ~ age + months + female", family="logit"))
    rows = get_table_texts(page)["Odds ratios"]
    # As in the coefficient table, age keeps R's value, because months is wholly aliased.
    assert [row[1] == "NA" for row in rows] == [False, False, True, False]
    assert [row[2] == "" for row in rows] == [False, True, True, False]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("voted ~ age", "The intercept’s row"), ("voted ~ 0 + party", "With no intercept")],
)
def test_odds_ratio_note_names_rows_that_are_odds(formula, expected):
    page = build_view_page("summary", make_spec(formula, family="logit"))
    [table] = [item for item in page.items if isinstance(item, Table) and "Odds" in item.title]
    assert expected in table.notes[0]


def test_main_result_gives_group_slopes_with_intervals():
    text = get_note_text(build_view_page("summary", "y ~ x * g", data=EXACT_SOURCE))
    assert "The slope of y on x is 2 where g is a, 6 for b. The slopes differ" in text
    assert "95% intervals: 0.0368 to 3.96 for a and 4.04 to 7.96 for b." in text
    strict_page = build_view_page(
        "summary", "y ~ x * g", data=EXACT_SOURCE, options=Options(confidence_level=0.99)
    )
    assert "do not clearly differ" in get_note_text(strict_page)


def test_significance_regions_name_scale_and_untestable_range():
    page = build_view_page("effects", make_spec("voted ~ age * q1", family="logit"))
    assert "the effect of age on the log-odds of voted = yes is" in get_note_text(page)
    settings = [PlotLayoutSettings("age", "q1")]
    source = make_source(age=[1.0, 2, 1, 1, 1], q1=[1.0, 1, 2, 3, 3], trust=[1.0, 2, 4, 3, 5])
    page = build_view_page("effects", "trust ~ age * q1", data=source, view_settings=settings)
    assert "not testable from 1 to 3" in get_note_text(page)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (make_spec("trust ~ age"), "spread should stay even"),
        (make_spec("voted ~ age", family="logit"), "two bands"),
        (make_spec("trust ~ age", weights="weight", weight_type="precision"), "low weight"),
    ],
)
def test_residual_caption_matches_model(spec, expected):
    page = build_view_page("summary", spec, plots={"summary": "residuals"})
    assert expected in page.figure.caption


@pytest.mark.parametrize("seed", range(20))
def test_contrast_equals_difference_of_predictions(seed):
    """For random formulas, each contrast is the finite difference that its sentence describes."""
    generator = np.random.default_rng(seed)
    variables = ["age", "q1", "party", "region", "female", "I(q1 * age)", "I(age - 50)"]
    terms = [
        generator.choice([":", " * "]).join(generator.choice(variables, size, replace=False))
        for size in generator.integers(1, 3, 3)
    ]
    grid = ReferenceGrid(fit_formula(f"trust ~ {' + '.join(terms)}"))
    for column_index in range(grid.fit.design.column_count):
        contrast = build_coefficient_contrast(grid, column_index)
        bases = [*contrast.orders, *contrast.compared_levels, *contrast.moderators]
        if (
            len(contrast.orders) + len(contrast.compared_levels) != 1
            or contrast.inseparable_forms
            or any(base.title not in grid.predictors for base in bases)
            or sum(contrast.orders.values()) > 1
        ):
            continue
        values = {
            base.title: grid.predictors[base.title].typical_value if base.levels else 0.0
            for base in contrast.moderators
        }
        values |= contrast.predictor_values
        for base, index in contrast.fixed_levels.items():
            values[base.title] = grid.predictors[base.title].levels[base.levels[index]]
        focal = bases[0]
        if focal.levels:
            levels = (focal.levels[0], focal.levels[contrast.compared_levels[focal]])
            endpoints = np.array([grid.predictors[focal.title].levels[level] for level in levels])
        else:
            endpoints = values.get(focal.title, 0) + np.array([-0.5, 0.5])
        lower_row, upper_row = grid.build_design_rows({**values, focal.title: endpoints})
        np.testing.assert_allclose(contrast.row, upper_row - lower_row, rtol=1e-9, atol=1e-7)


@pytest.mark.parametrize(
    ("formula", "steps"),
    [("log(x) ~ y", ()), ("y ~ log_x", (Compute("log_x", "log(x)"),)), ("y ~ log10(x)", ())],
)
def test_logarithm_of_zero_offers_positive_rows(formula, steps):
    source = make_source(x=[0.0, 1, 2, 4, np.nan], y=[1.0, 2, 4, 3, 5])
    page = build_view_page("summary", formula, data=source, steps=steps)
    [note] = [item for item in page.items if isinstance(item, Note)]
    assert note.actions[0].label == "Keep the rows with x > 0"
    analysis = Analysis(note.actions[0].command.transform(page.project))
    assert analysis.data.row_numbers.tolist() == [2, 3, 4, 5]
    assert "3 of 4 rows" in render_view("summary", analysis).items[0].detail
