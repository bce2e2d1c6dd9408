"""No export holds a sentinel from a dropped row, unused column, cleared cell or directory name."""

import gzip
import io
import shutil
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import workbench
from support import make_project, make_source, make_spec
from workbench.api import Result
from workbench.data.steps.categories import Recode
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.compute import Compute, Dummies, Transform
from workbench.data.steps.join import Join
from workbench.data.steps.rows import Exclude, Filter
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.case_tracking import anchor_model_rows
from workbench.project.pipeline import run_pipeline
from workbench.project.project import Project
from workbench.project.redaction import describe_step_for_export
from workbench.project.view_settings.compare import RegressionTableSettings
from workbench.project.view_settings.model import PredictSettings
from workbench.report.composition import build_report
from workbench.report.registry import VIEWS
from workbench.report.view import Section

ROW_COUNT = 60
DROPPED, UNUSED, CLEARED, DIRECTORY = "zqDropped", "zqUnused", "zqCleared", "zqDirectory"
DROPPED_NUMBER, CLEARED_NUMBER = 918273645.0, 564738291.0
ROW_SENTINELS = (DROPPED, CLEARED, DIRECTORY, DROPPED_NUMBER, CLEARED_NUMBER)
ALL_SENTINELS = (*ROW_SENTINELS, UNUSED)


def unpack_content(content):
    """Return `content` and everything inside it: zip members, gzip streams, Parquet cells."""
    parts = []
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = [archive.read(name) for name in archive.namelist()]
    elif content.startswith(b"\x1f\x8b"):
        parts = [gzip.decompress(content)]
    elif content.startswith(b"PAR1"):
        table = pq.read_table(io.BytesIO(content))
        levels = [
            chunk.dictionary.to_pylist()
            for column in table.columns
            for chunk in column.chunks
            if hasattr(chunk, "dictionary")
        ]
        parts = [repr([table.to_pydict(), levels]).encode()]
    elif content.startswith(b"%PDF") and shutil.which("pdftotext"):
        parts = [subprocess.check_output(["pdftotext", "-", "-"], input=content)]
    return content + b"".join(map(unpack_content, parts))


def find_sentinels(paths, sentinels):
    """Return the (file name, sentinel) pairs found as text or, for a number, as a double."""

    def list_encodings(sentinel):
        if isinstance(sentinel, str):
            return [sentinel.encode(), sentinel.encode("utf-16-le")]
        doubles = [np.array(sentinel, dtype).tobytes() for dtype in ("<f8", ">f8")]
        return [f"{sentinel:.0f}".encode(), f"{sentinel:,.0f}".encode(), *doubles]

    contents = {path.name: unpack_content(path.read_bytes()) for path in paths}
    return [
        (name, sentinel)
        for name, content in contents.items()
        for sentinel in sentinels
        if any(encoding in content for encoding in list_encodings(sentinel))
    ]


@pytest.fixture
def source_directory(tmp_path):
    """Write simulated respondents. Rows 1 to 4 lack consent; row 5 is excluded by a step."""
    directory = tmp_path / DIRECTORY
    directory.mkdir()
    generator = np.random.default_rng(1)
    people = pd.DataFrame(
        {
            "id": np.arange(1, ROW_COUNT + 1),
            "email": [f"{UNUSED}{index}@example.org" for index in range(ROW_COUNT)],
            "consent": ["no"] * 4 + ["yes"] * (ROW_COUNT - 4),
            "group": [f"{DROPPED}{index}" for index in range(5)] + ["a", "b", "c", "a", "b"] * 11,
            "x": generator.normal(size=ROW_COUNT).round(3),
            "y": generator.normal(size=ROW_COUNT).round(3),
            "phone": [str(5000 + index) for index in range(ROW_COUNT - 1)] + [f"{UNUSED} phone"],
        }
    )
    people.loc[:4, "email"] = [f"{DROPPED}{index}@example.org" for index in range(5)]
    people.loc[[0, 4], "y"] = DROPPED_NUMBER
    people.loc[9, "group"], people.loc[10, "x"] = CLEARED, CLEARED_NUMBER
    people.to_csv(directory / "people.csv", index=False)
    people[5:9].to_csv(directory / "new.csv", index=False)
    homes = pd.DataFrame(
        {
            "id": np.arange(1, ROW_COUNT + 3),
            "rooms": [*generator.integers(1, 6, ROW_COUNT), DROPPED_NUMBER, DROPPED_NUMBER],
            "address": [f"{UNUSED} street {index}" for index in range(ROW_COUNT)] + [DROPPED] * 2,
        }
    )
    homes.to_csv(directory / "homes.csv", index=False)
    return directory


def with_case_fingerprints(project):
    """Identify the edited and excluded cases, as the window does."""
    datasets = Analysis(project).pipeline_result.intermediate_datasets
    return replace(
        project,
        steps=tuple(
            step.with_row_fingerprints(data)
            for step, data in zip(project.steps, datasets, strict=False)
        ),
        models=tuple(anchor_model_rows(model, datasets[-1]) for model in project.models),
    )


def build_result(source_directory, *extra_steps, formula="y ~ x + group + rooms"):
    steps = (
        EditCell("group", 10, ""),
        EditCell("x", 11, ""),
        Join(workbench.read(source_directory / "homes.csv"), "id", "id"),
        Filter('consent == "yes"'),
        Exclude((5,)),
        *extra_steps,
    )
    project = make_project(
        "y ~ x",
        make_spec(formula, excluded_rows=(20,)),
        data=workbench.read(source_directory / "people.csv", as_text="phone"),
        steps=steps,
        prediction_source=workbench.read(source_directory / "new.csv"),
        view_settings=[
            PredictSettings(values=frozendict(group=f"{DROPPED}1")),
            RegressionTableSettings(hidden_rows=(f"group\n{DROPPED}2", "x")),
        ],
    )
    return Result(Analysis(with_case_fingerprints(project)), include_cross_validation=False)


def test_sentinel_search_finds_every_sentinel_in_a_saved_project(source_directory, tmp_path):
    build_result(source_directory).save(tmp_path / "a.workbench")
    found = {sentinel for _, sentinel in find_sentinels([tmp_path / "a.workbench"], ALL_SENTINELS)}
    assert found == set(ALL_SENTINELS) - {DIRECTORY}


def test_documents_and_figures_hold_no_sentinel(source_directory, tmp_path, qapp):
    result, output_directory = build_result(source_directory), tmp_path / "output"
    output_directory.mkdir()
    result.save(output_directory / "report.html")
    for suffix in ("docx", "pdf", "xlsx", "csv", "tex", "md", "svg", "png"):
        result.save(output_directory / f"summary.{suffix}", "summary")
    for view in VIEWS.values():
        if view.section not in (Section.EXPLORE, Section.REPORT) and view.id != "classification":
            result.save(output_directory / f"view-{view.id}.xlsx", view.id)
    assert find_sentinels(output_directory.iterdir(), ALL_SENTINELS) == []


def test_exports_of_all_columns_hold_no_dropped_row_or_cleared_cell(source_directory, tmp_path):
    result, output_directory = build_result(source_directory), tmp_path / "output"
    output_directory.mkdir()
    for suffix in ("csv", "xlsx", "rda", "rds", "dta", "parquet"):
        result.save(output_directory / f"data.{suffix}", "data")
    result.save(output_directory / "describe.html", "describe")
    assert find_sentinels(output_directory.iterdir(), ROW_SENTINELS) == []


@pytest.mark.parametrize(
    ("extra_steps", "formula"),
    [
        ((), "y ~ x + group + rooms"),
        ((), "y ~ level_code(factor(group)) + I(x - mean(x))"),
        ((Recode("pair", "group", (("b", "a"), (f"{DROPPED}0", "a"))),), "y ~ pair"),
        ((Define("group", "team", "", (f"{DROPPED}3", "c", "b")),), "y ~ as.numeric(team)"),
        ((Dummies("email"), Transform("z", "x", "standardize")), "y ~ z"),
        ((Compute("email", "id %% 2"),), "y ~ email"),
    ],
)
def test_scripts_and_shared_copies_hold_no_sentinel(
    extra_steps, formula, source_directory, tmp_path
):
    result = build_result(source_directory, *extra_steps, formula=formula)
    result.save(tmp_path / "far.R")
    result.save(source_directory / "near.R")
    result.save(tmp_path / "copy.workbench", "share")
    paths = [*tmp_path.glob("*.*"), *source_directory.glob("near*")]
    assert find_sentinels(paths, ALL_SENTINELS) == []
    assert workbench.run(tmp_path / "copy.workbench", cv=False).to_dict() == result.to_dict()


def test_filter_is_shown_unless_it_names_a_dropped_case(source_directory):
    filters = ['group != "a"', f'email != "{DROPPED}0@example.org"']
    result = workbench.fit(source_directory / "people.csv", "y ~ x", filter=filters)
    result.save(source_directory / "a.R")
    steps_table = build_report(result._analysis).tables[0]
    assert [row.cells[1] for row in steps_table.rows] == [
        'Keep rows where group != "a"',
        "Keep rows by a condition on email",
    ]
    assert find_sentinels(source_directory.glob("a*"), [DROPPED]) == []


@pytest.mark.parametrize(
    ("column_name", "expected"),
    [
        ("Respondent name", "Keep rows by a condition on Respondent name"),
        ("patient_id", "Keep rows by a condition on patient_id"),
        ("state_name", 'Keep rows where `state_name` != "Jo"'),
    ],
)
def test_filter_is_masked_if_it_names_a_person_in_a_panel(column_name, expected):
    data = make_source(**{column_name: ["Jo", "Al", "Bo"] * 3})
    project = Project(data, (Filter(f'`{column_name}` != "Jo"'),))
    assert describe_step_for_export(run_pipeline(project), 0) == expected


def test_report_masks_notices_that_quote_unused_cells(source_directory, tmp_path):
    path = source_directory / "people.csv"
    path.write_text(path.read_text() + f"Source: interviews by {UNUSED}\n")
    result = workbench.fit(path, "y ~ x")
    messages = [issue.message for issue in workbench.read(path).issues]
    assert any(f"{UNUSED} phone" in message for message in messages)
    result.save(tmp_path / "report.html")
    result.save(tmp_path / "copy.workbench", "share")
    assert find_sentinels(tmp_path.glob("*.*"), [UNUSED]) == []


def test_script_data_file_omits_a_row_that_every_model_excludes(source_directory, tmp_path):
    spec = make_spec("y ~ x", excluded_rows=(1, 5))
    project = make_project(spec, data=workbench.read(source_directory / "people.csv"))
    Result(Analysis(project), False).save(tmp_path / "a.R")
    assert len(workbench.read(tmp_path / "a-data.rds").data) == ROW_COUNT - 2
    assert find_sentinels(tmp_path.glob("*.*"), [DROPPED_NUMBER]) == []


def test_script_holds_no_cluster_identifier(source_directory):
    result = workbench.fit(source_directory / "people.csv", "y ~ x", cluster="email", cv=5)
    result.save(source_directory / "a.R")
    assert find_sentinels([source_directory / "a.R"], ALL_SENTINELS) == []


def test_shared_copy_of_a_project_without_a_model_is_refused(source_directory, tmp_path):
    project = make_project("y ~ x", data=workbench.read(source_directory / "people.csv"))
    result = Result(Analysis(replace(project, models=(make_spec(""),))), False)
    with pytest.raises(UserError, match="Fit a model first"):
        result.save(tmp_path / "copy.workbench", "share")
