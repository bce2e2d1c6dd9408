"""Which combinations of output file, content and figure options are written, and which refused."""

import shutil

import pytest

import workbench
from support import DATA_DIRECTORY, load_survey
from workbench.cli import main

SURVEY_CSV = DATA_DIRECTORY / "survey.csv"


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--content table --output t.rds", "“table” cannot be saved as “t.rds”"),
        ("--content diagnostics --output t.parquet", "cannot be saved as"),
        ("--content table --output t.R", "cannot be saved as"),
        ("--content table --output t.workbench", "cannot be saved as"),
        ("--content data --output t.workbench", "cannot be saved as"),
        ("--content report --output t.png", ".docx, .pdf, .html or .tex"),
        ("--content report --output t.csv", ".docx, .pdf, .html or .tex"),
        ("--content figure --output t.docx", ".png, .svg or .pdf"),
        ("--content share --output t.csv", "Use .workbench"),
        ("--content tabel --output t.rds", "Did you mean “table”"),
        ("--content table --output t.csv --output t.dta", "“t.dta”"),
        ("--content table --content data --output t.csv", "takes one value"),
        ("--content paper --output t.png", "has no figure"),
        ("--width 3 --output t.docx", "--width applies only to a figure"),
        ("--greyscale --output t.pdf", "--greyscale applies only to a figure"),
        ("--dpi 100 --output t.svg", "--dpi applies only to a figure saved as .png"),
        ("--content table", "Add --output"),
        ("--title Trust", "Add --output"),
        ("--overwrite", "Add --output"),
    ],
)
def test_option_that_cannot_be_honoured_writes_nothing(
    options, expected_message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["fit", str(SURVEY_CSV), "trust ~ age", *options.split()]) == 2
    assert expected_message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_figure_option_applies_to_the_figure_among_several_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--title", "Custom", "--output", "t.svg", "--output", "t.csv"]
    assert main(["fit", str(SURVEY_CSV), "trust ~ age", *options]) == 0
    assert "Custom" in (tmp_path / "t.svg").read_text("utf-8")


def test_script_beside_a_plain_source_has_no_data_file(tmp_path):
    result = workbench.fit(shutil.copy(SURVEY_CSV, tmp_path), "trust ~ age + party")
    assert result.save(tmp_path / "a.R") == []
    assert {path.name for path in tmp_path.iterdir()} == {"a.R", "survey.csv"}


def test_data_file_is_announced_and_replaces_only_its_predecessor(tmp_path):
    (tmp_path / "a-data.rds").write_text("unrelated")
    [note] = workbench.fit(SURVEY_CSV, "trust ~ age").save(tmp_path / "a.R", overwrite=True)
    assert "“a-data-2.rds”" in note
    assert "400 rows × 2 columns: trust and age" in note
    workbench.fit(SURVEY_CSV, "trust ~ age", filter="id <= 50").save(tmp_path / "a.R", "", True)
    assert {path.name for path in tmp_path.iterdir()} == {"a.R", "a-data.rds", "a-data-2.rds"}
    assert (tmp_path / "a-data.rds").read_text() == "unrelated"
    assert len(workbench.read(tmp_path / "a-data-2.rds").data) == 50


def test_the_script_can_be_listed_in_a_document(tmp_path):
    workbench.fit(load_survey(), "trust ~ age").save(tmp_path / "a.html", "R script")
    assert "lm(trust ~ age" in (tmp_path / "a.html").read_text("utf-8")
    assert [path.name for path in tmp_path.iterdir()] == ["a.html"]
