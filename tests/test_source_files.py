import json
import random
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import workbench
from support import get_cell_texts
from workbench import files
from workbench.data.source import ImportOptions
from workbench.data.source_files import compute_source_digest
from workbench.data.steps.join import Join
from workbench.errors import UserError
from workbench.formats.inherited_options import read_with_inherited_options
from workbench.formats.registry import read_file
from workbench.project import source_paths
from workbench.project.project import Project
from workbench.project.source_changes import describe_changed_sources
from workbench.project.storage import load_project, save_project

TABLE_TEXT = "id,y,g\n1,2,a\n2,5,b\n3,6,a\n4,9,b\n"


def write_file(path, text=TABLE_TEXT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def read_archive(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("seed", range(12))
def test_sources_are_found_after_save_as_and_a_move_with_no_directory_name_stored(tmp_path, seed):
    rng, root = random.Random(seed), tmp_path / "SENTINEL-root"

    def choose_directory():
        names = rng.choices(["SENTINEL a", "SENTINEL-é", "SENTINEL.b"], k=rng.randrange(4))
        root.joinpath(*names).mkdir(parents=True, exist_ok=True)
        return Path(*names)

    source_paths = [choose_directory() / f"{name}.csv" for name in ("main", "joined", "new")]
    main, joined, prediction = (read_file(write_file(root / path)) for path in source_paths)
    project = Project(main, (Join(joined, "id", "id"),), prediction_source=prediction)
    first_path, second_path = (choose_directory() / f"{name}.workbench" for name in "ab")
    save_project(project, root / first_path)
    save_project(load_project(root / first_path), root / second_path)
    moved_root = root.rename(tmp_path / "moved")
    for path in (first_path, second_path):
        content = read_archive(moved_root / path)
        assert b"SENTINEL" not in content and tmp_path.name.encode() not in content
        assert [Path(source.path) for source in load_project(moved_root / path).sources] == [
            moved_root / source_path for source_path in source_paths
        ]


def test_saving_while_a_source_is_unavailable_keeps_its_location(tmp_path):
    source_path = write_file(tmp_path / "drive" / "d.csv")
    save_project(Project(read_file(source_path)), path := tmp_path / "p.workbench")
    source_path.parent.rename(tmp_path / "unmounted")
    save_project(load_project(path), path)
    (tmp_path / "unmounted").rename(source_path.parent)
    assert load_project(path).source.path == str(source_path)


def test_a_source_sent_along_with_the_project_is_found_beside_it(tmp_path):
    source_path = write_file(tmp_path / "data" / "d.csv")
    save_project(Project(read_file(source_path)), path := tmp_path / "p.workbench")
    (inbox := tmp_path / "inbox").mkdir()
    for file_path in (source_path, path):
        shutil.copy(file_path, inbox)
    assert load_project(inbox / path.name).source.path == str(inbox / "d.csv")


def test_directories_with_equal_hashes_are_told_apart_by_content(tmp_path, monkeypatch):
    monkeypatch.setattr(source_paths, "_HASH_MASK", 0)
    paths = [write_file(tmp_path / f"wave{n}" / "d.csv", f"y\n1\n{n}\n") for n in range(3)]
    for source_path in paths:
        save_project(Project(read_file(source_path)), tmp_path / "p.workbench")
        assert load_project(tmp_path / "p.workbench").source.path == str(source_path)


def test_a_stored_absolute_path_is_used_but_not_saved_again(tmp_path):
    source_path = write_file(tmp_path / "SENTINEL" / "d.csv")
    save_project(Project(read_file(source_path)), path := tmp_path / "p.workbench")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["project.json"])
    manifest["project"]["source"]["path"] = str(source_path)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"project.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    save_project(load_project(path), path)
    assert b"SENTINEL" not in read_archive(path)
    assert load_project(path).source.path == str(source_path)


def test_run_reports_a_changed_source_and_keeps_its_numbers(tmp_path):
    result = workbench.fit(source_path := write_file(tmp_path / "d.csv"), "y ~ id")
    result.save(path := tmp_path / "p.workbench")
    write_file(source_path)
    assert not any("changed" in note for note in workbench.run(path, cv=False).notes)
    write_file(source_path, TABLE_TEXT.replace("9", "0"))
    new_result = workbench.run(path, cv=False)
    assert any("“d.csv” has changed on disk" in note for note in new_result.notes)
    assert new_result.to_dict()["models"] == result.to_dict()["models"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("\n", "\r\n", False), ("9", "0", True), ("9,b", "9,c", True), ("4,9,b\n", "", True)],
)
def test_a_source_without_a_digest_is_compared_by_value(tmp_path, old, new, expected):
    source = replace(read_file(path := write_file(tmp_path / "d.csv")), digest="")
    path.write_text(TABLE_TEXT.replace(old, new), newline="")
    assert bool(describe_changed_sources([source])) == expected


def test_the_digest_of_a_shapefile_covers_its_table(tmp_path):
    path, _ = write_file(tmp_path / "m.shp"), write_file(tmp_path / "m.dbf", "1")
    digest = compute_source_digest(path)
    write_file(tmp_path / "m.dbf", "2")
    assert compute_source_digest(path) != digest


@pytest.mark.parametrize(
    ("main_text", "options", "text", "expected"),
    [
        ("x,y\n1,2\n3,4\n", {"missing": ("4",)}, "x,y\n4,1\n5,2\n", [None, "5"]),
        ("X,y\n1,2\n3,4\n", {"missing": ("X=3", "y=4")}, "x,z\n4,1\n3,2\n", ["4", None]),
        ("x,y\n1,2\n3,4\n", {"as_text": ("x", "y")}, "x,z\n1.0,1\n2.50,2\n", ["1.0", "2.50"]),
        ("x;y\n1.250;2\n3.500;4\n", {"decimal": ","}, "x;y\n2.250;1\n1.125;2\n", ["2250", "1125"]),
        ("x;y\n1.250;2\n3.500;4\n", {"decimal": ","}, "x,y\n2.5,1\n1.25,2\n", ["2.5", "1.25"]),
        ("x\n03/04/2024\n", {"date_order": "dmy"}, "x,y\n05/06/2024,1\n", ["2024-06-05"]),
        ("x\n03/04/2024\n", {"date_order": "dmy"}, "x,y\n12/31/2024,1\n", ["2024-12-31"]),
        ("x,y\né,1\n", {"encoding": "cp1250"}, "x,y\nč,1\n", ["č"]),
        ("a,b\nx,y\n1,2\n", {"skip": 1}, "c,d\nx,y\n5,6\n7,8\n", ["5", "7"]),
        ("a,b\nx,y\n1,2\n", {"skip": 1}, "x,z\n5,6\n7,8\n", ["5", "7"]),
        ("1,2\n3,4\n", {"header": "no"}, "x,z\n5,6\n7,8\n", ["5", "7"]),
        ("x|y\n1|2\n", {"separator": "|"}, "x,z\n5,6\n7,8\n", ["5", "7"]),
    ],
)
def test_a_second_file_gets_the_options_that_apply(tmp_path, main_text, options, text, expected):
    main_source = read_file(write_file(tmp_path / "a.csv", main_text), ImportOptions(**options))
    path = write_file(tmp_path / "b.csv", text)
    source = read_with_inherited_options(path, ImportOptions(), main_source)
    assert get_cell_texts(source.data["x"]) == expected


def test_a_second_file_of_another_format_gets_the_missing_markers(tmp_path):
    options = ImportOptions(separator=",", missing=("5",), as_text=("id",))
    main_source = read_file(main_path := write_file(tmp_path / "a.csv"), options)
    workbench.fit(main_path, "y ~ g").save(path := tmp_path / "b.parquet", "data")
    source = read_with_inherited_options(path, ImportOptions(), main_source)
    assert get_cell_texts(source.data["y"]) == ["2", None, "6", "9"]


def test_a_read_only_target_is_refused_and_leaves_no_temporary_file(tmp_path):
    (path := write_file(tmp_path / "d.csv", "mine")).chmod(0o444)
    with pytest.raises(UserError, match="read-only"), files.write_atomically(path):
        pass
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "mine")


WRITE_AND_WAIT_SCRIPT = """
import sys
from pathlib import Path
from workbench import files
directory = Path(sys.argv[1])
files.get_journal_directory = lambda: directory / "journal"
target_path = directory / "t.csv"
with files.create_temporary_directory() as scratch, files.write_atomically(target_path) as path:
    (scratch / "rows").write_text("data")
    print(scratch, path, sep="\\n", flush=True)
    sys.stdin.read()
"""


def test_temporary_files_are_deleted_once_their_process_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "get_journal_directory", lambda: tmp_path / "journal")
    command = [sys.executable, "-c", WRITE_AND_WAIT_SCRIPT, tmp_path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        paths = [Path(process.stdout.readline().strip()) for _ in range(2)]
        files.delete_abandoned_files()
        assert [path.exists() for path in paths] == [True, True]
        process.kill()
    with files.write_atomically(tmp_path / "other.csv"):
        pass
    assert [path.exists() for path in paths] == [False, False]
    assert list((tmp_path / "journal").iterdir()) == []
