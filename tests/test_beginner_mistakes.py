"""IDs as predictors, outcome swaps and small samples. All data is simulated."""

import numpy as np
import pytest

import workbench
from support import (
    assert_allclose,
    build_view_page,
    get_note_text,
    make_project,
    make_source,
    make_spec,
)
from workbench.language.formula import parse_formula
from workbench.language.outcome_swap import select_outcome
from workbench.project.analysis import Analysis
from workbench.project.project import Options
from workbench.report.items import Note, Table
from workbench.rscript.script import generate_r_script


def simulate_people(row_count):
    generator, numbers = np.random.default_rng(1), np.arange(1, row_count + 1)
    names = [f"person {number}" for number in numbers]
    return make_source(
        y=generator.normal(size=row_count),
        x=generator.normal(size=row_count),
        z=generator.normal(size=row_count),
        event=numbers % 2,
        name=names,
        surname=[*names[:-1], names[0]],
        pair=[f"pair {number // 2}" for number in numbers],
        party_id=numbers % 7,
        school_id=numbers % 15,
        year=2000 + numbers,
        **dict.fromkeys(("id", "StudentID", "respondent", "t", "time_id", "cases"), numbers),
    )


def list_removal_actions(spec, row_count=40):
    page = build_view_page("summary", spec, data=simulate_people(row_count))
    return [
        (note.text, action.label)
        for note in page.items
        if isinstance(note, Note)
        for action in note.actions
        if action.label.startswith("Remove")
    ]


@pytest.mark.parametrize(
    ("formula", "settings", "name"),
    [
        ("y ~ x + name", {}, "name"),
        ("y ~ name", {"weights": "t"}, "name"),
        ("event ~ x + name", {"family": "logit"}, "name"),
        ("y ~ surname", {}, "surname"),
        ("y ~ x + z + surname", {}, "surname"),
        ("event ~ x + surname", {"family": "logit"}, "surname"),
        ("y ~ x + factor(id)", {}, "id"),
        ("y ~ x + id", {}, "id"),
        ("y ~ StudentID", {}, "StudentID"),
        ("event ~ respondent", {"family": "logit"}, "respondent"),
        ("y ~ school_id", {}, "school_id"),
    ],
)
def test_id_predictor_is_named_and_can_be_removed(formula, settings, name):
    [(text, label)] = list_removal_actions(make_spec(formula, **settings))
    assert name in text
    assert "an ID" in text
    assert label == f"Remove {name}"


@pytest.mark.parametrize(
    "predictor", ["pair", "year", "t", "time_id", "cases", "party_id", "factor(school_id)"]
)
def test_factor_or_time_index_is_not_reported_as_an_id(predictor):
    assert list_removal_actions(f"y ~ x + {predictor}") == []


@pytest.mark.parametrize(
    ("formula", "name", "expected"),
    [
        ("y ~ x + z", "x", "x ~ y + z"),
        ("y ~ z * x", "x", "x ~ z * y"),
        ("y ~ x + I(x^2) + z", "x", "x ~ y + z"),
        ("log(y) ~ log(x)", "x", "log(x) ~ log(y)"),
        ("y ~ factor(x) - 1", "x", "x ~ 0 + y"),
        ("y ~ z", "x", "x ~ z"),
        ("y ~ z", "y", "y ~ z"),
        ("I(y - x) ~ x + z", "x", "x ~ z"),
        ("~ x + z", "x", "x ~ z"),
    ],
)
def test_predictor_selected_as_outcome_is_swapped(formula, name, expected):
    assert select_outcome(parse_formula(formula), name).text == parse_formula(expected).text


def test_fewer_rows_than_folds_match_explicit_refits():
    data = simulate_people(7)
    x, y = data.data["x"].values, data.data["y"].values
    expected = [
        (y[row] - np.polyval(np.polyfit(np.delete(x, row), np.delete(y, row), 1), x[row])) ** 2
        for row in range(7)
    ]
    result = workbench.fit(data, "y ~ x", cv=10)
    assert_allclose(result.to_dict()["models"][0]["cv"]["fold_mse"], expected)
    assert any("7 rows are too few for 10 folds" in note for note in result.notes)


def test_fold_count_is_compared_with_the_sum_of_frequency_weights():
    spec = make_spec("y ~ x", weights="t", weight_type="frequency")
    for fold_count, expected in ((10, (10, None)), (20, (15, 20))):
        project = make_project(
            spec, data=simulate_people(5), options=Options(fold_count=fold_count)
        )
        analysis = Analysis(project)
        [result] = analysis.run_cross_validation([analysis.get_fit()])
        assert (result.folds.count, result.folds.requested_count) == expected


@pytest.mark.parametrize("view", ["summary", "cross-validation", "overfitting"])
def test_view_states_that_leave_one_out_replaces_the_folds(view):
    page = build_view_page(view, "y ~ x", "y ~ x + z", data=simulate_people(8))
    texts = [
        get_note_text(page),
        *(note for item in page.items if isinstance(item, Table) for note in item.notes),
    ]
    assert "8 rows are too few for 10 folds" in " ".join(texts)


def test_r_script_states_that_leave_one_out_replaces_the_folds():
    script = generate_r_script(Analysis(make_project("y ~ x", data=simulate_people(8))))
    assert "8 rows are too few for 10 folds" in str(script)
