"""Saved view settings and hypotheses stay valid when the data or the models change."""

from dataclasses import replace

import pytest

from support import build_view_page, fit_formula, get_table_texts, make_project, make_spec
from workbench.data.steps.codebook import Define
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.view_settings.compare import RegressionTableSettings
from workbench.project.view_settings.learn import TTestSettings
from workbench.project.view_settings.model import CoefficientSelection
from workbench.report.composition import build_report
from workbench.report.registry import render_view
from workbench.stats.estimands.hypotheses import parse_hypotheses

HYPOTHESES = "partyIndependent = party: Republican\nage + age:partyIndependent = 0"
REGRESSION_TABLE_SETTINGS = [
    RegressionTableSettings(
        title="T",
        row_labels=frozendict({"party": "Party ID", "party\nRepublican": "GOP"}),
        hidden_rows=("age × party\nIndependent",),
        statistics=(),
        uncertainty="",
        include_reference_rows=True,
    )
]


def get_row_labels(project):
    return [
        row[0] for row in get_table_texts(render_view("regression-table", Analysis(project)))["T"]
    ]


@pytest.mark.parametrize("name", ["pid", "age group", "a"])
def test_hypotheses_are_updated_on_rename(name):
    before = make_project(make_spec("trust ~ age * party", hypotheses=HYPOTHESES))
    after = before.with_step(Define("party", name))
    old_matrix, new_matrix = (
        parse_hypotheses(Analysis(project).get_fit(), project.model.hypotheses)[1]
        for project in (before, after)
    )
    assert "party" not in after.model.hypotheses
    assert new_matrix.tolist() == old_matrix.tolist() == [[0, 0, 1, -1, 0, 0], [0, 1, 0, 0, 1, 0]]


def test_coefficient_test_settings_are_updated_on_rename():
    key = '[["age", ""], ["party", "Republican"]]'
    view_settings = [
        CoefficientSelection(key),
        TTestSettings(frozendict({key: "less"}), frozendict({key: 0.5})),
    ]
    project = make_project("trust ~ age * party", view_settings=view_settings)
    selected_project = project.with_step(Define("party", "a b"))
    test_rows = dict(
        get_table_texts(render_view("t-test", Analysis(selected_project)))[
            "Test of age × a b: Republican"
        ]
    )
    assert test_rows["Hypotheses"].endswith("β < 0.5")


def test_rename_does_not_change_longer_names_or_functions():
    model = make_spec("y ~ l + log(l) + lx", hypotheses="l + log(l) = lx")
    assert model.rename_variable("l", "m").hypotheses == "m + log(m) = lx"


def test_hypothesis_on_reference_level_raises_specific_error():
    with pytest.raises(UserError, match="no coefficient “party: Democrat”"):
        parse_hypotheses(fit_formula("trust ~ party"), "party: Democrat = 0")


def test_report_includes_hypotheses():
    document = build_report(
        Analysis(make_project(make_spec("trust ~ age * party", hypotheses=HYPOTHESES)))
    )
    [table] = [table for table in document.tables if table.title == "Linear hypotheses"]
    assert [row.style for row in table.rows] == ["", "", "ruled"]


def test_row_labels_apply_to_interactions_and_persist_after_rename_or_relevel():
    project = make_project(
        make_spec("trust ~ age * party"), view_settings=REGRESSION_TABLE_SETTINGS
    )
    expected = ["age", "Party ID", "Democrat", "Independent", "GOP"]
    assert get_row_labels(project) == [*expected, "age × Party ID", "GOP", "Intercept"]
    assert get_row_labels(project.with_step(Define("party", "a party"))) == get_row_labels(project)
    assert "Party ID" in get_row_labels(
        project.with_model(project.model.with_reference("party", "Republican"))
    )


def test_deleting_model_preserves_which_models_are_hidden():
    models = [
        make_spec(f"trust ~ {predictor}", name=predictor)
        for predictor in ("age", "income", "female", "party")
    ]
    project = replace(
        make_project(*models, view_settings=[RegressionTableSettings(hidden_models=(3,))]),
        active_model_id=1,
    )
    page = render_view("regression-table", Analysis(project.without_model()))
    assert list(page.items[-1].header) == ["", "income", "party"]


def test_model_with_different_outcome_does_not_reduce_common_sample():
    single_outcome_page = build_view_page("nested-tests", "trust ~ 1", "trust ~ age")
    mixed_outcome_page = build_view_page("nested-tests", "q2 ~ party", "trust ~ 1", "trust ~ age")
    for title in ("Nested models", "Side by side"):
        assert (
            get_table_texts(mixed_outcome_page)[title][-1][-2:]
            == get_table_texts(single_outcome_page)[title][-1][-2:]
        )
