"""A change to an early step propagates to dependent steps and models, or raises UserError."""

from dataclasses import replace

import pytest

from support import get_cell_texts, make_project, make_source, make_spec
from workbench.data.row_fingerprints import compute_row_fingerprints
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.compute import Compute, Dummies
from workbench.data.steps.join import Join
from workbench.data.steps.reshape import Longer, Wider
from workbench.data.steps.rows import Exclude
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.prediction_data import with_steps_applied
from workbench.project.step_insertion import with_new_step
from workbench.report.fix_actions import build_suggested_fix_actions

PEOPLE = make_source(id=[1.0, 2, 3, 4, 5], x=[1.0, 99, 3, 4, 7], g=["a", "b", "a", "b", "a"])
SCORES = make_source(g=["a", "a", "b"], score=[10.0, 11, 20])


def make_project_with_steps(*steps):
    return make_project("x ~ 1", data=PEOPLE, steps=steps)


def analyze_with_new_step(initial_project, step):
    return Analysis(with_new_step(initial_project, Analysis(initial_project).pipeline_result, step))


def test_missing_code_propagates_to_previously_computed_variable():
    initial_project = make_project_with_steps(Compute("twice", "2 * x"), Define("x", "item"))
    data = analyze_with_new_step(
        initial_project, Define("item", "answer", "Label", missing_codes=("99",))
    ).data
    assert get_cell_texts(data["twice"]) == ["2", None, "6", "8", "14"]
    assert (get_cell_texts(data["answer"])[1], data["answer"].label) == (None, "Label")


def test_repeated_cell_edits_propagate_to_computed_variable():
    edited_analysis = analyze_with_new_step(
        make_project_with_steps(Compute("twice", "2 * x")), EditCell("x", 2, "2")
    )
    assert get_cell_texts(edited_analysis.data["twice"])[1] == "4"
    assert (
        get_cell_texts(
            analyze_with_new_step(edited_analysis.project, EditCell("x", 2, "5")).data["twice"]
        )[1]
        == "10"
    )


def test_cell_edit_is_inserted_after_step_that_creates_its_variable():
    initial_project = make_project_with_steps(
        Compute("before", "x"), Compute("x", "x + 1"), Compute("after", "x")
    )
    data = analyze_with_new_step(initial_project, EditCell("x", 1, "0")).data
    assert [get_cell_texts(data[name])[0] for name in ("before", "x", "after")] == ["1", "0", "0"]


def test_exclusion_follows_its_case_when_earlier_step_renumbers_rows():
    joined = make_project_with_steps(Join(SCORES, "g", "g", "all"))
    initial_project = joined.with_step(Exclude((3,)).with_row_fingerprints(Analysis(joined).data))
    assert "2" not in get_cell_texts(Analysis(initial_project).data["id"])
    changed_project = initial_project.with_step(Join(SCORES, "g", "g", "first"), 0)
    assert get_cell_texts(Analysis(changed_project).data["id"]) == ["1", "3", "4", "5"]
    assert changed_project.steps[1].describe() == "Exclude row 2"


def test_model_exclusions_stay_valid_after_rename_but_not_reshape():
    model = make_spec(
        "id ~ 1", excluded_rows=(2,), row_fingerprints=compute_row_fingerprints(PEOPLE.data, (2,))
    )
    initial_project = make_project(model, data=PEOPLE, steps=(Compute("z", "x"),))
    assert Analysis(initial_project.with_step(Define("id", "case"))).get_fit().n == 4
    with pytest.raises(UserError, match="cannot be identified") as exception_info:
        Analysis(reshaped := initial_project.with_step(Longer(("x", "z")))).get_fit()
    actions = {action.label: action for action in build_suggested_fix_actions(exception_info.value)}
    confirmed = actions["Exclude the same row numbers"].command.transform(reshaped)
    assert Analysis(confirmed).get_fit().n == 9


@pytest.mark.parametrize(
    ("step", "expected_column"), [(Dummies("h"), "h_b"), (Wider(("id",), "g", ("h",)), "h_b")]
)
def test_generated_column_names_are_stable_when_input_is_renamed(step, expected_column):
    initial_project = make_project_with_steps(Compute("h", "g"), step)
    for name in ("other", "third"):
        initial_project = initial_project.with_step(replace(initial_project.steps[0], name=name), 0)
        assert expected_column in Analysis(initial_project).data


def test_prediction_data_gets_joined_columns_and_missing_dummies_for_unknown_level():
    analysis = Analysis(
        make_project_with_steps(Dummies("g"), Join(SCORES, "g", "g", "first", is_inner_join=True))
    )
    data = with_steps_applied(analysis, make_source(g=["b", "new", "a"]).data)
    assert (get_cell_texts(data["g_b"]), get_cell_texts(data["score"])) == (
        ["1", None, "0"],
        ["20", None, "10"],
    )
