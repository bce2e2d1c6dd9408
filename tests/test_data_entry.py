"""Typed tables, the step that holds many edits, and the transpose step. The data is simulated."""

import random
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import workbench
from support import get_cell_texts, make_project, make_source, make_spec, needs_r
from workbench.api.result import Result
from workbench.data.row_fingerprints import locate_rows
from workbench.data.source import ImportOptions
from workbench.data.steps.codebook import Define
from workbench.data.steps.compute import Compute
from workbench.data.steps.rows import Exclude, Filter
from workbench.data.steps.transpose import Transpose
from workbench.errors import UserError
from workbench.formats.typed_table import read_typed_table
from workbench.project.analysis import Analysis
from workbench.project.case_tracking import anchor_model_rows
from workbench.project.entry import structure
from workbench.project.entry.cells import with_cells
from workbench.project.pipeline import run_pipeline
from workbench.project.project import Project
from workbench.project.shared_copy import build_shared_copy
from workbench.project.storage import load_project, save_project

HEADER = "id,g,x,y"
LINES = [f"{100 + 3 * n},{'ab'[n % 2]},{n * n % 7 + 0.5},{n * 5 % 11 + 0.25}" for n in range(8)]


def read_lines(directory, lines=LINES, header=HEADER):
    (path := directory / "cases.csv").write_text("\n".join([header, *lines]) + "\n")
    return workbench.read(path)


def apply_edit(project, function, *arguments):
    return function(project, run_pipeline(project), *arguments)


def get_columns(project):
    result = run_pipeline(project)
    assert result.step_error is None
    return {name: get_cell_texts(column) for name, column in result.data.columns.items()}


def create_typed_source(**columns):
    return read_typed_table(columns, ImportOptions(), "New table")


def build_edited_project(source):
    project = make_project("y ~ x + g + dose", data=source)
    project = apply_edit(project, structure.with_added_rows, 2)
    project = apply_edit(project, structure.with_added_columns, ["dose"])
    texts = {("dose", number): str(number**3 % 5) for number in range(1, 11)}
    texts |= {("y", 2): "20", ("g", 3): "b", ("y", 9): "3", ("x", 9): "1", ("g", 9): "c"}
    return apply_edit(project, with_cells, texts)


@pytest.mark.parametrize(
    "texts",
    [
        ("1", "2.5", "", "NA"),
        ("007", "012", "300", "410"),
        ("TRUE", "false", "", "TRUE"),
        ("31/12/2024", "01/02/2024", "", "05/06/2023"),
        ("01/02/2024", "03/04/2024", "05/06/2024", "05/06/2024"),
        ("$5", "$7.50", "$1", "$2"),
        ("Agree", "Disagree", "Strongly agree", "Strongly disagree"),
        ("4", "5", "five", "6"),
    ],
)
def test_typed_column_is_read_as_the_same_column_of_a_file(texts, tmp_path):
    numbers = ("1", "2", "3", "4")
    expected = read_lines(tmp_path, map(",".join, zip(numbers, texts, strict=True)), "n,v")
    actual = create_typed_source(n=numbers, v=texts)
    assert actual.data["v"].kind == expected.data["v"].kind
    assert actual.data["v"].levels == expected.data["v"].levels
    assert get_cell_texts(actual.data["v"]) == get_cell_texts(expected.data["v"])
    assert actual.issues == expected.issues


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_random_edits_match_a_table_of_lists(seed, is_typed):
    generator = random.Random(seed)
    expected = {"a": ["1", "2", "3"], "b": ["4", "5", "6"]}
    source = create_typed_source(**expected)
    project = Project(source if is_typed else replace(source, typed_cells=()))
    for index in range(25):
        numbers = run_pipeline(project).data.row_numbers.tolist()
        name, row = generator.choice(list(expected)), generator.randrange(len(numbers))
        action = generator.choice(["cell"] * 4 + ["row", "column", "rename", "delete", "drop"])
        if action == "cell":
            text = generator.choice(["", str(generator.randrange(9))])
            project = apply_edit(project, with_cells, {(name, numbers[row]): text})
            expected[name][row] = text or None
        elif action == "row":
            project = apply_edit(project, structure.with_added_rows, 1)
            expected = {key: [*cells, None] for key, cells in expected.items()}
        elif action == "column":
            project = apply_edit(project, structure.with_added_columns, [f"c{index}"])
            expected[f"c{index}"] = [None] * len(numbers)
        elif action == "rename":
            project = apply_edit(project, structure.with_renamed_column, name, f"r{index}")
            expected = {f"r{index}" if key == name else key: expected[key] for key in expected}
        elif action == "delete" and len(numbers) > 1:
            project = apply_edit(project, structure.without_rows, [numbers[row]])
            expected = {key: cells[:row] + cells[row + 1 :] for key, cells in expected.items()}
        elif action == "drop" and len(expected) > 1:
            project = apply_edit(project, structure.without_column, name)
            del expected[name]
        assert list(get_columns(project).items()) == list(expected.items()), (index, action)


def test_typed_edits_keep_exclusions_on_their_rows_and_rename_in_models():
    source = create_typed_source(x=list("12345"), y=list("24689"))
    model = anchor_model_rows(make_spec("y ~ x", excluded_rows=(5,)), source.data)
    steps = (Exclude((3,)).with_row_fingerprints(source.data), Compute("z", "x * 2"))
    project = make_project(model, data=source, steps=steps)
    project = apply_edit(project, with_cells, {("x", 5): "50", ("y", 5): "70"})
    project = apply_edit(project, structure.without_rows, [1])
    project = structure.with_inserted_rows(project, 1, 2)
    project = apply_edit(project, structure.with_renamed_column, "x", "dose")
    assert get_columns(project)["z"] == [None, None, "4", "8", "100"]
    assert (project.model.formula.text, project.model.excluded_rows) == ("y ~ dose", (6,))
    data = run_pipeline(project).data
    assert locate_rows(data, (6,), project.model.row_fingerprints) == (6,)


def test_edits_go_before_readers_and_added_rows_after_filters(tmp_path):
    steps = (Define("x", "size"), Compute("z", "size * 2"), Filter('g == "a"'))
    project = Project(read_lines(tmp_path), steps)
    project = apply_edit(project, structure.with_added_rows, 1)
    project = apply_edit(project, with_cells, {("size", 1): "8", ("size", 3): "9", ("y", 9): "1"})
    columns = get_columns(project)
    assert (columns["z"][:2], columns["y"][-1]) == (["16", "18"], "1")


def test_edits_follow_their_cases_after_a_reload(tmp_path):
    project = build_edited_project(source := read_lines(tmp_path))
    project = apply_edit(project, structure.without_rows, [10])
    before = get_columns(project)
    reloaded = project.with_source(source, read_lines(tmp_path, ["99,a,1,1", *LINES[::-1]]))
    for name, cells in get_columns(reloaded).items():
        assert cells[1:] == [*before[name][7::-1], before[name][8]]
    without_case = project.with_source(source, read_lines(tmp_path, LINES[1:]))
    assert "row 1 cannot be identified" in str(run_pipeline(without_case).step_error)


def test_edit_copies_only_its_column():
    project = Project(make_source(id=range(50), x=np.zeros(50), y=np.ones(50), z=np.ones(50)))
    project = apply_edit(project, with_cells, {("x", 1): "5", ("y", 2): "6"})
    before = run_pipeline(project)
    after = run_pipeline(with_cells(project, before, {("y", 7): "3"}), before)
    assert [name for name in "xyz" if after.data[name] is not before.data[name]] == ["y"]


def test_edits_and_typed_tables_are_saved(tmp_path):
    typed_project = Project(
        create_typed_source(x=("01", "2"), y=("a", "")), (Transpose(("y",), "x"),)
    )
    for project in (build_edited_project(read_lines(tmp_path)), typed_project):
        save_project(project, tmp_path / "p.workbench")
        loaded = load_project(tmp_path / "p.workbench")
        assert (loaded.steps, get_columns(loaded)) == (project.steps, get_columns(project))
        assert loaded.source.typed_cells == project.source.typed_cells


def test_exports_hold_no_overwritten_or_dropped_value(tmp_path):
    source = read_lines(tmp_path, [*LINES[:2], "106,zqOld,918273.5,1", *LINES[3:]])
    project = apply_edit(
        build_edited_project(source), with_cells, {("x", 3): "2", ("g", 4): "zqNew"}
    )
    project = apply_edit(project, structure.without_rows, [4])
    analysis = Analysis(project)
    shared_project = build_shared_copy(analysis).project
    assert get_columns(shared_project)["x"] == get_columns(project)["x"]
    save_project(shared_project, tmp_path / "shared.workbench")
    Result(analysis, False).save(tmp_path / "a.R")
    with zipfile.ZipFile(tmp_path / "shared.workbench") as archive:
        content = b"".join(map(archive.read, archive.namelist())) + (tmp_path / "a.R").read_bytes()
    assert not [text for text in (b"zqOld", b"zqNew", b"918273") if text in content]


def test_formatted_number_is_read_with_the_decimal_mark_of_the_file(tmp_path):
    project = Project(read_lines(tmp_path, ["1;2,5", "2;3,25"], "id;y"))
    project = apply_edit(project, with_cells, {("y", 1): "7,5", ("y", 2): "N/A"})
    assert get_columns(project)["y"] == ["7.5", None]
    with pytest.raises(UserError, match="“seven” is not a number"):
        apply_edit(project, with_cells, {("y", 1): "seven"})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Transpose(("x",), "g"), "More than one new variable would be named “a”"),
        (Transpose(("x", "g")), "all numeric or all categorical"),
        (Transpose(), "No variable is selected"),
    ],
)
def test_invalid_transpose_names_the_cause(step, message, tmp_path):
    with pytest.raises(UserError, match=message):
        step.apply_to_dataset(read_lines(tmp_path).data)


@needs_r
@pytest.mark.parametrize("last_step", [None, Transpose(("x", "y")), Transpose(("g",))])
def test_r_code_gives_the_same_cells(last_step, tmp_path):
    project = build_edited_project(read_lines(tmp_path))
    project = apply_edit(project, structure.with_added_columns, ["day", "is_new", "note"])
    texts = {("day", 1): "2024-03-01", ("is_new", 9): "TRUE", ("note", 2): 'a "b"', ("g", 1): ""}
    project = apply_edit(project, with_cells, texts)
    project = project.with_step(last_step) if last_step else project
    datasets = run_pipeline(project).intermediate_datasets
    lines = [
        'd <- read.csv("cases.csv")',
        *(
            line
            for step, data in zip(project.steps, datasets, strict=False)
            for line in step.generate_r_code(data)
        ),
        'for (n in names(d)) cat(n, paste0(as.character(d[[n]]), collapse = "|"), "\\n", sep = '
        '"|")',
    ]
    (tmp_path / "a.R").write_text("\n".join(lines))
    output = subprocess.check_output(["Rscript", "a.R"], cwd=tmp_path, text=True)
    assert output.splitlines() == [
        "|".join([name, *(cell or "NA" for cell in cells), ""])
        for name, cells in get_columns(project).items()
    ]
