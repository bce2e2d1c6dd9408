import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import workbench
from support import DATA_DIRECTORY, ROOT, load_survey
from workbench.cli import main

SURVEY_CSV = str(DATA_DIRECTORY / "survey.csv")
DOC_PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["trust ~ agee"], "“agee”. Did you mean “age”"),
        (["party ~ age"], "“party” has 3 values"),
        (["trust ~ party", "--reference", "party=Green"], "Democrat, Independent or Republican"),
        (["trust ~ age", "--reference", "age=20"], "factor(age)"),
        (["trust ~ party", "--filter", "democrat == 1"], "only one level"),
        (["trust ~ q2", "--filter", "is.na(q2)"], "No rows are complete"),
        (["trust ~ age", "--filter", "id < 3"], "no residual degrees of freedom"),
        (["trust ~ log(female)"], "“log(female)” is infinite in rows"),
        (["trust ~ age", "--compute", "w = age - 30", "--weights", "w"], "“w” is negative"),
        (["trust ~ age", "--cv", "401"], "2 to 400"),
        (["trust ~ age", "--level", "95"], "as in 0.95"),
        (["trust ~ age", "--se", "HC9"], "“HC3”"),
        (["trust ~ age", "--family", "logit"], "two values"),
        (["trust ~ factor(id) * factor(county)"], "limit of 5,000"),
        (["trust ~ age", "--output", "x.doc"], ".docx"),
        (["trust ~ age", "--cluster", "region", "--cluster", "party"], "--cluster"),
        (["trust ~ age", "--table", "wave2"], "wave2"),
        (["trust ~ age", "--event", "1"], "--event"),
    ],
)
def test_invalid_input_exits_with_status_2_and_one_message(arguments, expected_message, capsys):
    assert main(["fit", SURVEY_CSV, *arguments]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert expected_message in output.err


def test_command_line_json_equals_api_result(capsys):
    assert (
        main(
            [
                "fit",
                SURVEY_CSV,
                "trust ~ age * party",
                "--reference",
                "party=Independent",
                "--cv",
                "10",
                "--format",
                "json",
            ]
        )
        == 0
    )
    result = workbench.fit(
        load_survey().to_pandas(), "trust ~ age * party", reference={"party": "Independent"}, cv=10
    )
    assert json.loads(capsys.readouterr().out) == result.to_dict()
    assert "party (reference: Independent)" in str(result)
    assert "<table" in result._repr_html_()


def test_documented_commands_and_python_examples_run(tmp_path, monkeypatch):
    (tmp_path / "tests" / "data").mkdir(parents=True)
    shutil.copy(SURVEY_CSV, tmp_path / "tests" / "data")
    monkeypatch.chdir(tmp_path)
    text = "\n".join(page.read_text("utf-8") for page in DOC_PAGES)
    commands = re.findall(r"^workbench ((?:fit|run) .*)", text, re.MULTILINE)
    assert [main(shlex.split(command)) for command in commands] == [0] * 6
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        subprocess.run(
            [sys.executable, "-c", code],
            check=True,
            capture_output=True,
            env={**os.environ, "PYTHONUTF8": "1"},
        )
    assert {"table.docx", "report.html"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", DOC_PAGES, ids=lambda page: page.name)
def test_documentation_link_targets_exist(page):
    links = re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_gui_reports_missing_display(qapp):
    process = subprocess.run(
        [sys.executable, "-m", "workbench"], env={}, capture_output=True, text=True
    )
    assert (process.returncode, "no display" in process.stderr) == (2, True)
