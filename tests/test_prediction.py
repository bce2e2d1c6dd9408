"""Test predictions at entered values and for a second file."""

from dataclasses import replace

import numpy as np
import pytest

import workbench
from estimand_support import R_RESULTS, get_page_numbers
from support import (
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    get_table_texts,
    load_survey,
    make_source,
    make_spec,
    write_labelled_file,
)
from workbench.data.steps.compute import Compute
from workbench.errors import UserError
from workbench.project.view_settings.model import PredictSettings
from workbench.report.controls import ControlRow
from workbench.report.figure import Line
from workbench.report.items import Table
from workbench.report.number_parsing import parse_numbers
from workbench.stats.estimands.prediction import predict_rows
from workbench.stats.resampling.scoring import score_on_common_rows


def make_values(**values):
    return [PredictSettings(values=frozendict(values))]


ENTERED_VALUES = make_values(age="30", female="1")


def get_first_row_values(page, title):
    [table] = [item for item in page.items if isinstance(item, Table) and item.title == title]
    return [value for cell in table.rows[0].cells for value in getattr(cell, "values", ())]


@pytest.mark.parametrize(
    ("text", "expected_range", "expected"),
    [
        ("50,000", None, [50_000]),
        ("20,000, 30,000", None, [20_000, 30_000]),
        ("20,000,30,000", None, [20_000, 30_000]),
        ("−1,000.5; 2", None, [-1000.5, 2]),
        ("1,2,3", None, [1, 2, 3]),
        ("10,20,100", None, [10, 20, 100]),
        ("0.05,0.01,0.001", None, [0.05, 0.01, 0.001]),
        ("100, 200", None, [100, 200]),
        ("12,500", (0, 400_000), [12_500]),
        ("100,120", (70, 140), [100, 120]),
        ("", None, []),
    ],
)
def test_comma_separates_thousands_or_items(text, expected_range, expected):
    assert parse_numbers(text, "x", expected_range) == expected


@pytest.mark.parametrize(
    ("text", "message"), [("12,500", "Write 12500 or 12, 500"), ("1 x", "not a number")]
)
def test_ambiguous_or_invalid_number_is_rejected(text, message):
    with pytest.raises(UserError, match=message):
        parse_numbers(text, "x")


def test_entered_thousands_give_one_prediction():
    page = build_view_page("predict", "trust ~ income", view_settings=make_values(income="50,000"))
    intercept, slope = fit_formula("trust ~ income").coefficients
    assert len(get_table_texts(page)["Predicted trust"]) == 1
    assert_allclose(get_first_row_values(page, "Predicted trust")[0], intercept + 50_000 * slope)


def test_derived_square_has_no_control():
    page = build_view_page("predict", "trust ~ age + square", steps=(Compute("square", "age^2"),))
    keys = [
        control.key
        for item in page.items
        if isinstance(item, ControlRow)
        for control in item.controls
    ]
    assert keys == ["PredictSettings.input_type", "PredictSettings.values[age]"]


@pytest.mark.parametrize(
    "view_settings",
    [
        make_values(age="30, 99", income="9000", party="Republican"),
        make_values(age="30", income="9000, 80000", party="\0all"),
        make_values(age="30", party="\0all"),
    ],
)
def test_plot_marks_each_prediction(view_settings):
    page = build_view_page("predict", "trust ~ age * party + income", view_settings=view_settings)
    [table] = [item for item in page.items if isinstance(item, Table)]
    layers = page.figure.layers
    marks = np.concatenate([layer.y for layer in layers if getattr(layer, "is_estimate", False)])
    assert_allclose(sorted(marks), sorted(row.cells[3].values[0] for row in table.rows))
    lines = [layer for layer in layers if isinstance(layer, Line) and not layer.is_segmented]
    assert np.isin(marks, np.concatenate([line.y for line in lines])).all()


@pytest.mark.parametrize("outcome", ["log(income)", "log10(income / 1000)", "log_income"])
def test_logarithm_is_predicted_in_own_units(outcome):
    page = build_view_page(
        "predict",
        f"{outcome} ~ age + female",
        steps=(Compute("log_income", "log(income)"),),
        view_settings=ENTERED_VALUES,
    )
    mean, lower_mean, upper_mean, *others = get_first_row_values(page, "Predicted income")
    assert_allclose([mean, *others], [value for value, _ in R_RESULTS["smearing"].values()])
    assert lower_mean < mean < upper_mean


@pytest.mark.parametrize(
    "outcome", ["log(y)", "log(y + 1)", "log1p(y)", "sqrt(y)", "I(2 * sqrt(y + 1))"]
)
def test_smeared_prediction_without_predictors_is_mean(outcome):
    page = build_view_page("predict", f"{outcome} ~ 1", data=make_source(y=[1.0, 2, 9]))
    assert_allclose(get_first_row_values(page, "Predicted y")[0], 4)


@pytest.mark.parametrize(
    ("outcome", "invert_values"), [("log(y)", np.exp), ("sqrt(y)", lambda roots: (roots + 6) ** 2)]
)
def test_interval_of_smeared_mean_is_that_of_sample_mean(outcome, invert_values):
    y = invert_values(np.random.default_rng(1).normal(size=20_000))
    page = build_view_page("predict", f"{outcome} ~ 1", data=make_source(y=y))
    _, lower, upper, *_ = get_first_row_values(page, "Predicted y")
    assert_allclose((upper - lower) / 2, 1.96 * y.std() / np.sqrt(len(y)), rtol=0.01)


def test_determined_predictor_follows_entered_values():
    actual, expected = (
        build_view_page("predict", formula, view_settings=ENTERED_VALUES)
        for formula in ("trust ~ age + female + months", "trust ~ age + female")
    )
    assert_allclose(get_page_numbers(actual), get_page_numbers(expected))


def test_precision_weight_of_new_case_matches_r():
    page = build_view_page(
        "predict",
        make_spec("trust ~ age + female", weights="weight", weight_type="precision"),
        view_settings=[replace(ENTERED_VALUES[0], case_weights=frozendict(weight=2.5))],
    )
    value, _, _, *limits = get_first_row_values(page, "Predicted trust")
    assert_allclose([value, *limits], [value for value, _ in R_RESULTS["precision"].values()])


@pytest.mark.parametrize("weight_type", ["sampling", "precision"])
def test_prediction_interval_ignores_scale_of_weights(weight_type):
    spec = make_spec("log(income) ~ age", weights="weight", weight_type=weight_type)
    steps = (Compute("scaled", "weight * 10000"),)
    actual, expected = (
        get_page_numbers(build_view_page("predict", model, steps=steps))
        for model in (replace(spec, weights="scaled"), spec)
    )
    assert_allclose(actual, expected)


def test_prediction_interval_with_sampling_weights_covers_population():
    fit = fit_formula("trust ~ age + female", weights="weight")
    lower, upper = predict_rows(fit, load_survey().data).compute_prediction_interval(0.8)
    y = fit.model_frame.y
    assert 0.76 < fit.model_frame.compute_mean((lower < y) & (y < upper)) < 0.84


def test_impossible_dummy_in_second_file_is_flagged_and_not_scored():
    source = make_source(female=[1, 2, 0.5, np.nan], age=[30, 30, 30, 30], trust=[0.4] * 4)
    page = build_view_page(
        "predict",
        "trust ~ female + age",
        prediction_source=source,
        view_settings=[PredictSettings("file")],
    )
    rows = get_table_texts(page)["Predicted trust"]
    assert [row[-1] for row in rows] == [
        "",
        *["female is neither 0 nor 1"] * 2,
        "female is missing",
    ]
    assert "In 2 rows, female is neither 0 nor 1." in get_note_text(page)
    assert [row[3] == "NA" for row in rows] == [False, True, True, True]
    [score] = score_on_common_rows([fit_formula("trust ~ female + age")], source.data)
    assert (score.row_count, score.skipped_row_count) == (1, 3)


def test_exclusive_dummies_that_are_both_one_are_flagged():
    data = make_source(republican=[1, 1], democrat=[0, 1]).data
    [mask] = predict_rows(fit_formula("trust ~ republican + democrat"), data).warning_masks.values()
    assert mask.tolist() == [False, True]


def test_numeric_codes_in_second_file_match_levels(tmp_path):
    source = workbench.read(write_labelled_file(tmp_path))
    assert source.data["s"].is_coded
    predictions = predict_rows(fit_formula("y ~ s", source), make_source(s=[1, 3]).data)
    assert_allclose(predictions.mean, [2, np.nan])
    logical_fit = fit_formula("y ~ b", make_source(b=[True, True, False], y=[1.0, 3, 7]))
    assert_allclose(predict_rows(logical_fit, make_source(b=[1, 0, 2]).data).mean, [2, 7, np.nan])


def test_scores_count_observations_with_frequency_weights():
    source = make_source(x=[1.0, 2, 3, np.nan], y=[1.0, 3, 2, 5], n=[2, 3, 4, 5])
    fit = fit_formula("y ~ x", source, weights="n", weight_type="frequency")
    [score] = score_on_common_rows([fit], source.data)
    assert (score.row_count, score.skipped_row_count) == (9, 5)


def test_step_does_not_turn_impossible_dummy_into_valid_value():
    page = build_view_page(
        "predict",
        "trust ~ male",
        steps=(Compute("male", "as.numeric(female == 0)"),),
        prediction_source=make_source(female=[1, 2]),
        view_settings=[PredictSettings("file")],
    )
    assert [row[2] == "NA" for row in get_table_texts(page)["Predicted trust"]] == [False, True]
