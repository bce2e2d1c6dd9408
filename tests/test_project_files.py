import copy
import errno
import json
import random
import zipfile
from dataclasses import fields, replace
from typing import get_args

import msgspec
import pytest

import workbench
from all_steps_project import build_all_steps_project, build_format_1_project
from support import DATA_DIRECTORY, ROOT, assert_allclose, get_cell_texts, make_project
from workbench.errors import UserError
from workbench.project import schema, stored_data
from workbench.project.analysis import Analysis
from workbench.project.codec import RECORD_TYPES
from workbench.project.recovery import Autosave, SessionInfo
from workbench.project.storage import load_project, save_project

FORMAT_1_DIRECTORY = DATA_DIRECTORY / "format-1"
FORMAT_1_RESULTS = json.loads((FORMAT_1_DIRECTORY / "results.json").read_text("utf-8"))


def assert_projects_equal(actual, expected):
    assert (actual.models, actual.options, actual.view_settings) == (
        expected.models,
        expected.options,
        expected.view_settings,
    )
    assert [step.describe() for step in actual.steps] == [
        step.describe() for step in expected.steps
    ]
    actual_analysis, expected_analysis = Analysis(actual), Analysis(expected)
    assert [get_cell_texts(column) for column in actual_analysis.data.columns.values()] == [
        get_cell_texts(column) for column in expected_analysis.data.columns.values()
    ]
    assert_allclose(
        actual_analysis.get_fit().coefficients, expected_analysis.get_fit().coefficients
    )


def assert_json_contains(actual, expected, path="result"):
    """`actual` may have more keys than `expected`. Floats agree to a relative 1e-9."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_json_contains(actual[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_json_contains(*pair, f"{path}[{index}]")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-9), path
    else:
        assert actual == expected, path


def read_manifest(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("project.json"))


def write_manifest(path, document):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("project.json", json.dumps(document))


def test_a_project_with_every_step_type_round_trips(tmp_path):
    project = build_all_steps_project()
    record_types = {RECORD_TYPES[type(step)] for step in project.steps}
    record_types.add(schema.TransposeRecord)  # it leaves no variable for the project's models
    assert record_types == set(get_args(schema.AnyStepRecord.__value__))
    save_project(project, tmp_path / "p.workbench")
    assert_projects_equal(load_project(tmp_path / "p.workbench"), project)


@pytest.mark.parametrize("value_type", RECORD_TYPES, ids=lambda value_type: value_type.__name__)
def test_the_schema_stores_every_field(value_type):
    field_names = {field.name for field in fields(value_type)}
    assert set(RECORD_TYPES[value_type].__struct_fields__) == field_names


def test_a_format_1_project_equals_the_project_that_was_saved():
    loaded = load_project(FORMAT_1_DIRECTORY / "every-step.workbench")
    assert_projects_equal(loaded, build_format_1_project())


def get_expected_format_1_results(name, project):
    """Return the results of the release, except where the type of the weights changes them."""
    results = copy.deepcopy(FORMAT_1_RESULTS[name])
    for spec, model in zip(project.models, results["models"], strict=True):
        if spec.has_frequency_weights:  # the release counted rows, not observations
            weights = Analysis(project).data[spec.weights].values
            added_count = int(weights.sum()) - model["n"]
            model["n"] += added_count
            model["df_residual"] += added_count
            del model["bic"], model["cv"]
        elif spec.weights and spec.weight_type == "sampling":
            likelihood_keys = model.keys() & {"log_likelihood", "aic", "bic", "mcfadden_r_squared"}
            model |= dict.fromkeys(likelihood_keys)
    return results


@pytest.mark.parametrize("name", FORMAT_1_RESULTS)
def test_a_format_1_project_gives_the_results_of_its_release(name, tmp_path):
    path = FORMAT_1_DIRECTORY / f"{name}.workbench"
    expected = get_expected_format_1_results(name, load_project(path))
    assert_json_contains(workbench.run(path).to_dict(), expected)
    save_project(load_project(path), migrated_path := tmp_path / "p.workbench")
    assert read_manifest(migrated_path)["format"] == schema.FORMAT_VERSION
    assert_json_contains(workbench.run(migrated_path).to_dict(), expected)


def test_a_format_1_project_keeps_its_import_issues_and_metadata():
    source = load_project(FORMAT_1_DIRECTORY / "import.workbench").source
    assert (
        source.import_metadata.skipped_line_count,
        source.import_metadata.column_names[1],
    ) == (2, "day")
    assert source.import_metadata.conversions[1].conversion_type == "date"
    assert [issue.is_ambiguous for issue in source.issues] == [False, True, True, True]
    assert [resolution.is_applied for resolution in source.issues[1].resolutions] == [False, True]


def test_a_format_1_project_keeps_its_weight_types():
    path = FORMAT_1_DIRECTORY / "views.workbench"
    project = load_project(path)
    assert [model.weight_type for model in project.models[:3:2]] == ["precision", "sampling"]


@pytest.mark.parametrize(
    "path",
    sorted((ROOT / "resources" / "examples").glob("*.workbench")),
    ids=lambda path: path.stem,
)
def test_each_example_runs(path):
    assert all("cv" in model for model in workbench.run(path).to_dict()["models"])


def test_a_newer_format_is_refused(tmp_path):
    write_manifest(tmp_path / "p.workbench", {"format": schema.FORMAT_VERSION + 1})
    with pytest.raises(UserError, match="newer"):
        load_project(tmp_path / "p.workbench")


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"options": {"seed": "42"}}, r"Expected `int`, got `str` - at `\$.options.seed`"),
        ({"steps": [{"step": "filter", "condition": "x"}]}, "unknown field `condition`"),
        ({"steps": [{"step": "shuffle"}]}, r"'shuffle' - at `\$.steps\[0\].step`"),
        ({"active_model_id": 2}, "active_model_id=2 is not in model_ids"),
        ({"next_model_id": 1}, "next_model_id=1 must exceed"),
        (
            {"view_settings": {"groups": [{"settings": "matrix", "matrix": "Z"}]}},
            "Invalid enum value",
        ),
    ],
)
def test_an_invalid_value_is_refused_with_its_path(changes, expected_message, tmp_path):
    project = msgspec.to_builtins(schema.ProjectRecord(schema.SourceRecord("data-1"))) | changes
    write_manifest(tmp_path / "p.workbench", {"format": schema.FORMAT_VERSION, "project": project})
    with pytest.raises(UserError, match=expected_message):
        load_project(tmp_path / "p.workbench")


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"options": {"confidence_level": 95}}, "Cannot open .* confidence level 95 must be"),
        ({"models": [{"formula": "trust ~ age", "family": "cauchy"}]}, "“cauchy” is not a model"),
    ],
)
def test_a_well_typed_but_invalid_option_is_named(changes, expected_message, tmp_path):
    save_project(make_project("trust ~ age"), saved_path := tmp_path / "saved.workbench")
    document = read_manifest(saved_path)
    document["project"] |= changes
    write_manifest(path := tmp_path / "p.workbench", document)
    with zipfile.ZipFile(saved_path) as saved_archive, zipfile.ZipFile(path, "a") as archive:
        for name in set(saved_archive.namelist()) - {"project.json"}:
            archive.writestr(name, saved_archive.read(name))
    with pytest.raises(UserError, match=expected_message):
        workbench.run(path)


def test_a_corrupted_file_is_refused_or_loads_unchanged(tmp_path):
    rng, path, refused_count = random.Random(0), tmp_path / "p.workbench", 0
    for _ in range(60):
        content = bytearray((FORMAT_1_DIRECTORY / "every-step.workbench").read_bytes())
        content[rng.randrange(len(content))] ^= 0x55
        path.write_bytes(content[: rng.choice([len(content), len(content), 5000])])
        try:
            loaded = load_project(path)
        except UserError as error:
            refused_count += "p.workbench" in str(error)
        else:
            assert_projects_equal(loaded, build_format_1_project())
    assert refused_count > 50


def test_a_full_disk_leaves_the_previous_file_intact(tmp_path, monkeypatch):
    def raise_disk_full(table, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    save_project(make_project("trust ~ age"), path := tmp_path / "p.workbench")
    monkeypatch.setattr(stored_data, "_write_parquet", raise_disk_full)
    with pytest.raises(UserError, match="No space left"):
        save_project(make_project("trust ~ party"), path)
    assert (list(tmp_path.iterdir()), load_project(path).model.formula.text) == (
        [path],
        "trust ~ age",
    )


def test_autosave_writes_the_data_once(tmp_path):
    autosave, project = Autosave(tmp_path), make_project("trust ~ age")
    autosave.save_project(project, SessionInfo("t"))
    inodes = {path: path.stat().st_ino for path in autosave.directory.glob("data-*")}
    autosave.save_project(replace(project, description="changed"), SessionInfo("t"))
    assert inodes == {path: path.stat().st_ino for path in autosave.directory.glob("data-*")} != {}
