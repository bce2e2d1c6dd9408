"""Cell edits and row exclusions follow their cases, or stop where a case cannot be identified."""

import json
import zipfile

import numpy as np
import pytest

from support import DATA_DIRECTORY, get_cell_texts, make_project, make_source
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.compute import Compute
from workbench.data.steps.reshape import Longer
from workbench.data.steps.rows import Exclude, Filter
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.case_tracking import anchor_model_rows
from workbench.project.step_insertion import with_new_step
from workbench.project.storage import load_project, save_project

FORMAT_1_DIRECTORY = DATA_DIRECTORY / "format-1"
ROWS = [(1, 1, 2), (2, 2, None), (3, 3, None), (4, 4, 8), (5, 5, 9)]


def make_table(rows, names=("id", "x", "y")):
    return make_source(**dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))


def add_steps(project, *steps):
    for step in steps:
        result = Analysis(project).pipeline_result
        project = with_new_step(project, result, step.with_row_fingerprints(result.data))
    return project


def create_project(source, *steps):
    return add_steps(make_project("y ~ x", data=source), *steps)


def reload_project(project, source):
    return project.with_source(project.source, source)


def read_manifest_text(project, tmp_path):
    save_project(project, tmp_path / "p.workbench")
    with zipfile.ZipFile(tmp_path / "p.workbench") as archive:
        return archive.read("project.json").decode()


@pytest.mark.parametrize(
    ("rows", "expected_row_number"),
    [
        ([(0, 0, 1), *ROWS], 4),
        (ROWS[::-1], 3),
        (ROWS[2:], 1),
        ([(9, 3, None), *ROWS], 4),
        ([(9, 9, 1), (3, 30, 5), *ROWS[3:]], 2),  # the case's own cells were corrected
        ([(0, 0, 1), *ROWS[:2], (3, 3, 7), *ROWS[3:]], 4),
    ],
)
def test_edit_follows_its_case(rows, expected_row_number):
    project = reload_project(
        create_project(make_table(ROWS), EditCell("y", 3, "6")), make_table(rows)
    )
    data = Analysis(project).data
    assert data["id"].values[data["y"].values == 6].tolist() == [3]
    assert project.steps[0].describe() == f"Edit y in row {expected_row_number}"


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS[:2], *ROWS[3:]],  # deleted
        [*ROWS[:2], (7, 3, None), *ROWS[3:]],  # another case with the same answers
        [(3, 3, None), *ROWS],  # its ID is repeated
        [(1, 0, 1), *((id + 1, x, y) for id, x, y in ROWS)],  # the IDs were renumbered
    ],
)
def test_edit_stops_if_its_case_cannot_be_identified(rows):
    project = reload_project(
        create_project(make_table(ROWS), EditCell("y", 3, "6")), make_table(rows)
    )
    with pytest.raises(UserError, match="row 3 cannot be identified"):
        Analysis(project).get_fit()


def test_exclusion_of_a_duplicate_never_moves_to_the_original():
    rows, names = [(1, 5), (2, 6), (1, 5), (2, 7)], ("x", "y")
    project = create_project(make_table(rows, names), Exclude((3,)))
    moved_project = reload_project(project, make_table([(3, 3), *rows], names))
    assert moved_project.steps[0].row_numbers == (4,)
    with pytest.raises(UserError, match="cannot be identified"):
        Analysis(reload_project(project, make_table([*rows[:2], rows[3]], names))).get_fit()


def test_confirming_a_lost_case_keeps_the_other_cases():
    project = create_project(make_table(ROWS), Exclude((1, 4)))
    project = reload_project(project, make_table([(8, 8, 1), (9, 9, 1), *ROWS[1:]]))
    assert project.steps[0].row_numbers == (1, 5)
    with pytest.raises(UserError, match="The case that was in row 1 cannot"):
        Analysis(project).get_fit()


@pytest.mark.parametrize("seed", range(12))
def test_shuffled_rows_give_the_same_edited_cases(seed):
    generator, row_count = np.random.default_rng(seed), 60
    columns = {
        "wave": np.tile([1, 2, 3], row_count // 3),
        "x": generator.normal(size=row_count),
        "y": generator.integers(0, 3, row_count).astype(float),
    }
    if seed % 3:
        person = np.repeat(np.arange(row_count // 3), 3)
        columns = {
            "key": person if seed % 3 == 1 else np.array([f"p{i}" for i in range(row_count)])
        } | columns
    edited, excluded, outlier = (generator.choice(row_count, 3, replace=False) + 1).tolist()
    project = create_project(
        make_source(**columns),
        Compute("x", "x - mean(x)"),
        Define("wave", "round"),
        DropColumns(("key",)),
        EditCell("y", edited, "50"),
        Exclude((excluded,)),
    )
    model = project.update_model(excluded_rows=(outlier,)).model
    project = project.with_model(anchor_model_rows(model, Analysis(project).data))
    order = generator.permutation(row_count)
    shuffled = reload_project(
        project, make_source(**{name: values[order] for name, values in columns.items()})
    )
    np.testing.assert_allclose(
        Analysis(shuffled).get_fit().coefficients, Analysis(project).get_fit().coefficients
    )


def test_edit_after_a_reshape_follows_its_case():
    project = create_project(make_table(ROWS), Longer(("x", "y")), EditCell("value", 6, "60"))
    data = Analysis(reload_project(project, make_table([(0, 0, 1), *ROWS]))).data
    edited = data.take(np.flatnonzero(data["value"].values == 60))
    assert (get_cell_texts(edited["id"]), get_cell_texts(edited["item"])) == (["3"], ["y"])


def test_project_file_and_descriptions_have_no_cell_text(tmp_path):
    source = make_source(email=["ann@q.org", "bob@q.org", "cy@q.org"], x=[1, 2, 3], y=[4, 6, 5])
    project = create_project(source, EditCell("email", 2, ""), Filter("x > 0"), Exclude((1,)))
    assert "@q.org" not in read_manifest_text(project, tmp_path)
    assert project.steps[0].describe() == "Clear email in row 2"
    assert load_project(tmp_path / "p.workbench").steps == project.steps


def test_format_1_steps_give_their_saved_values_and_lose_their_cell_texts(tmp_path):
    project = load_project(FORMAT_1_DIRECTORY / "scores.workbench")
    expected = json.loads((FORMAT_1_DIRECTORY / "scores.json").read_text("utf-8"))
    assert "@example.org" not in read_manifest_text(project, tmp_path)
    for candidate in (project, load_project(tmp_path / "p.workbench")):
        columns = Analysis(candidate).data.columns
        assert {name: get_cell_texts(column) for name, column in columns.items()} == expected
    assert project.steps[2].expression == "level_code(dose) + as.numeric(a > 2)"
    assert any(
        "“total” keeps its saved scoring" in issue.message for issue in project.source.issues
    )


def test_format_1_edit_that_had_lost_its_case_still_stops():
    with pytest.raises(UserError, match="row 3 cannot be identified"):
        Analysis(load_project(FORMAT_1_DIRECTORY / "stale-edit.workbench")).get_fit()
