"""The sentences and figures of Compare and Paper, and the JSON record of several models."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import workbench
from support import (
    DATA_DIRECTORY,
    assert_allclose,
    build_view_page,
    get_note_text,
    get_table_texts,
    load_survey,
    make_source,
    make_spec,
)
from test_cross_validation import get_table_notes, simulate_separation
from workbench.cli import main
from workbench.project.view_settings.compare import (
    CommonRowsSettings,
    ModelSelection,
    RegressionTableSettings,
)
from workbench.report.items import Table

LIKELIHOOD_SETTINGS = (
    RegressionTableSettings(statistics=("n", "McFadden’s R²", "Log-likelihood", "AIC", "BIC")),
)


def get_tables(page):
    return [item for item in page.items if isinstance(item, Table)]


def get_model_rows(page):
    """Map the label of each row of the last table on `page` to its cells."""
    return {row[0]: row[1:] for row in list(get_table_texts(page).values())[-1]}


def simulate_teachers():
    """`female` is constant within `teacher`, so only the slope of `x` is estimable."""
    generator, teacher = np.random.default_rng(0), np.arange(60) % 6
    x, female = generator.normal(size=60), teacher % 2
    y = x + 3 * teacher + generator.normal(size=60)
    return make_source(y=y, x=x, female=female, teacher=[f"t{index}" for index in teacher])


@pytest.mark.parametrize("view", ["regression-table", "nested-tests"])
def test_coefficient_that_is_not_estimable_has_no_estimate(view):
    page = build_view_page(
        view, "y ~ x + female", "y ~ x + female + teacher", data=simulate_teachers()
    )
    rows = get_model_rows(page)
    assert rows["female"][0] != "NA"
    assert rows["female"][1] == "NA"
    assert rows["x"][1] != "NA"
    assert "Model 2: NA" in get_table_notes(page)


def test_record_marks_coefficients_that_are_not_estimable():
    model = workbench.fit(simulate_teachers(), "y ~ x + female + teacher").to_dict()["models"][0]
    assert {row["term"]: row["estimable"] for row in model["coefficients"][1:3]} == {
        "x": True,
        "female": False,
    }


@pytest.mark.parametrize("covariance_type", ["classical", "HC1"])
def test_null_hypothesis_names_coefficients_only_if_each_is_tested(covariance_type):
    def get_text(*formulas):
        specs = (make_spec(formula, covariance_type=covariance_type) for formula in formulas)
        return get_note_text(build_view_page("nested-tests", *specs, data=simulate_teachers()))

    text = get_text("y ~ teacher", "y ~ teacher + x")
    assert "the coefficient of x is zero" in text
    aliased_text = get_text("y ~ teacher", "y ~ teacher + female + x")
    assert "zero" not in aliased_text
    assert aliased_text.partition("Rejected")[2] == text.partition("Rejected")[2] != ""


def test_note_names_the_model_whose_test_is_robust():
    formulas = ("trust ~ 1", "trust ~ age", "trust ~ age + party")
    robust_spec = make_spec("trust ~ age * party", covariance_type="HC1")
    table = get_tables(build_view_page("nested-tests", *formulas, robust_spec))[0]
    assert (
        "Classical F tests for Model 2 and Model 3; Wald tests with robust (HC1) standard errors "
        "for Model 4."
    ) in table.notes[0]


def test_logit_and_linear_tests_have_their_own_titles():
    logits = [make_spec(formula, family="logit") for formula in ("voted ~ 1", "voted ~ age")]
    tables = get_tables(
        build_view_page("nested-tests", "trust ~ 1", logits[0], "trust ~ age", logits[1])
    )
    assert [table.header[2:6] for table in tables[:2]] == [
        ["RSS", "df", "Sum of squares", "F"],
        ["Deviance", "df", "Change", "χ²"],
    ]
    assert [[row.cells[0] for row in table.rows] for table in tables[:2]] == [
        ["Model 1", "Model 3"],
        ["Model 2", "Model 4"],
    ]


def test_no_row_holds_the_aic_of_two_outcomes():
    models = ("age ~ party", "log(age) ~ party")
    assert not [
        label for label in get_model_rows(build_view_page("nested-tests", *models)) if "IC" in label
    ]
    rows = get_model_rows(
        build_view_page("regression-table", *models, view_settings=LIKELIHOOD_SETTINGS)
    )
    assert [list(map(bool, rows[label])) for label in ("AIC (age)", "AIC (log(age))")] == [
        [True, False],
        [False, True],
    ]


def test_compare_computes_aic_on_common_rows():
    y = np.array([1.0, 3, 2, 6, 50])
    data = make_source(y=y, x=[1, 2, 4, 3, np.nan])
    rows = get_model_rows(build_view_page("nested-tests", "y ~ 1", "y ~ x", data=data))
    expected = 4 * (math.log(2 * math.pi * y[:4].var()) + 1) + 2 * 2
    assert rows["AIC (common rows)"][0] == f"{expected:.1f}"


@pytest.mark.parametrize(("outcome", "family"), [("trust", "gaussian"), ("voted", "logit")])
def test_sampling_weights_give_no_likelihood_figure(outcome, family):
    formulas = (f"{outcome} ~ age", f"{outcome} ~ age + party")
    specs = [make_spec(formula, family=family, weights="weight") for formula in formulas]
    for view in ("regression-table", "nested-tests"):
        page = build_view_page(view, *specs, view_settings=LIKELIHOOD_SETTINGS)
        labels = {
            label
            for table in get_tables(page)
            for label in (*table.header, *(row.cells[0] for row in table.rows))
        }
        assert not [
            label
            for label in labels
            if label.startswith(("AIC", "BIC", "Log-l", "McF", "Deviance"))
        ]
        assert "not defined with sampling weights" in get_table_notes(page)
    record = workbench.fit(
        load_survey(), *formulas, family=family, sampling_weights="weight"
    ).to_dict()
    assert [record["models"][1][key] for key in ("aic", "bic", "log_likelihood")] == [None] * 3
    assert record["comparisons"][0]["test"] == "Wald"
    assert record["comparisons"][0].get("deviance") is None
    json.dumps(record, allow_nan=False)


@pytest.mark.parametrize("view", ["regression-table", "nested-tests"])
@pytest.mark.parametrize(("setting", "expected_counts"), [(False, ["5", "4"]), (True, ["4", "4"])])
def test_common_rows_setting_applies_to_both_tables(view, setting, expected_counts):
    data = make_source(y=[1.0, 3, 2, 6, 50], x=[1, 2, 4, 3, np.nan])
    page = build_view_page(
        view, "y ~ 1", "y ~ x", data=data, view_settings=[CommonRowsSettings(setting)]
    )
    assert get_model_rows(page)["N"] == expected_counts
    assert ("All models use their 4 common rows" in get_table_notes(page)) == setting
    assert ("left out in Model 2" in get_table_notes(page)) != setting


@pytest.mark.parametrize(
    ("formula", "settings", "expected_phrase"),
    [
        ("yes ~ x", {"excluded_rows": (5, 6)}, "excluded by the analyst (2)"),
        ("yes ~ x", {"weights": "w"}, "weight zero (10)"),
        ("yes ~ z", {}, "missing values"),
        ("yes ~ g", {"family": "logit"}, "predicts the outcome perfectly (4)"),
    ],
)
def test_paper_names_only_the_actual_reason_for_dropped_rows(formula, settings, expected_phrase):
    frame = (
        simulate_separation(True).to_pandas().assign(w=np.arange(40) % 4, z=[np.nan, *range(39)])
    )
    frame.loc[frame.index[0], "yes"] = 0
    notes = get_table_notes(
        build_view_page(
            "regression-table", make_spec(formula, **settings), data=make_source(**frame)
        )
    )
    assert expected_phrase in notes
    assert notes.count("left out") == 1


def test_paper_names_the_event_and_statistic_of_mixed_methods():
    page = build_view_page(
        "regression-table",
        "voted ~ age",
        make_spec("voted ~ age", family="logit"),
        view_settings=[RegressionTableSettings(uncertainty="t")],
    )
    assert "P(voted = yes)" in get_table_notes(page)
    assert "t or z statistics" in get_table_notes(page)


def test_paper_gives_no_stars_to_a_perfect_fit():
    page = build_view_page(
        "regression-table",
        "y ~ x",
        data=make_source(x=[0.1, 0.2, 0.7, 0.9], y=[0.3, 0.6, 2.1, 2.7]),
    )
    assert get_model_rows(page)["x"] == ["3.000"]
    assert "perfect" in get_table_notes(page)


def test_compare_does_not_call_a_hidden_model_absent():
    page = build_view_page(
        "nested-tests", "trust ~ 1", "trust ~ age", view_settings=[ModelSelection((1,))]
    )
    assert "one model so far" not in get_note_text(page)
    assert "one model so far" in get_note_text(build_view_page("nested-tests", "trust ~ age"))


def test_average_effects_equal_the_derivative_at_the_mean():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": generator.normal(size=50), "g": ["a", "b"] * 25, "y": generator.normal(size=50)}
    )
    model = workbench.fit(frame, "y ~ x + I(x^2) + g", effects=True).to_dict()["models"][0]
    _, slope, curvature, difference = (row["estimate"] for row in model["coefficients"])
    effects = model["average_effects"]
    assert [(row["term"], row["level"]) for row in effects] == [("x", None), ("g", "b")]
    assert_allclose(
        [row["estimate"] for row in effects],
        [slope + 2 * curvature * frame.x.mean(), difference],
        rtol=1e-6,
    )
    assert_allclose(effects[1]["std_error"], model["coefficients"][3]["std_error"])


def test_effects_option_adds_a_table_to_the_text_output(capsys, tmp_path):
    fit_arguments = ["fit", str(DATA_DIRECTORY / "survey.rda"), "trust ~ 1", "trust ~ age * party"]
    project_path = str(tmp_path / "a.workbench")
    assert main([*fit_arguments, "--output", project_path]) == 0
    assert "Average" not in capsys.readouterr().out
    for arguments in (fit_arguments, ["run", project_path]):
        assert main([*arguments, "--effects"]) == 0
        assert capsys.readouterr().out.count("Average") == 1
