"""Run each exported R script with Rscript and compare its results with the workbench's."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter

import workbench
from all_steps_project import build_all_steps_project
from script_runner import R_ENVIRONMENT
from support import (
    DATA_DIRECTORY,
    SHARED_DIRECTORY,
    assert_allclose,
    make_project,
    make_source,
    make_spec,
    needs_r,
    needs_shared,
    write_labelled_file,
)
from workbench.api import Result
from workbench.cli import main
from workbench.data.steps.codebook import Define
from workbench.data.steps.join import Join
from workbench.project.analysis import Analysis
from workbench.project.project import Options

pytestmark = needs_r

PRINT_RESULTS_CODE = """
print_values <- function(key, x) cat("\\n@", key, sprintf("%.17g", x), "\\n")
for (name in grep("^m[0-9]+$", ls(), value = TRUE)) {
  robust_name <- paste0(name, "_tests")
  estimates <- if (exists(robust_name)) get(robust_name) else coef(summary(get(name)))
  print_values(name, t(estimates[!is.na(estimates[, 1]), 1:2, drop = FALSE]))
}
if (exists("cv_error"))
  for (name in names(cv_error)) print_values(paste0("cv_", name), cv_error[name])
if (exists("m1_m2_wald")) print_values("f", m1_m2_wald$F) else
  if (exists("m1_m2")) print_values("f", c(m1_m2$F, NA, NA)[2])
"""


def run_script(script_path):
    (directory := script_path.with_name("working directory")).mkdir(exist_ok=True)
    command = ["Rscript", script_path]
    return subprocess.run(
        command,
        capture_output=True,
        encoding="utf-8",
        env=R_ENVIRONMENT,
        cwd=directory,
    )


def assert_script_matches(script_path, record):
    """Run `script_path` in R and compare estimates, CV errors and F with the JSON `record`."""
    script_path.write_text(script_path.read_text("utf-8") + PRINT_RESULTS_CODE, "utf-8")
    process = run_script(script_path)
    if "there is no package called" in process.stderr:
        pytest.skip(process.stderr)
    assert process.returncode == 0, process.stderr
    assert "than in Regression Workbench" not in process.stderr
    lines = (line.split() for line in process.stdout.splitlines() if line.startswith("@"))
    r_values = {key: values for _, key, *values in lines}
    for model_number, model in enumerate(record["models"], 1):
        rows = [
            (row["estimate"], row["std_error"])
            for row in [*model.get("thresholds", ()), *model["coefficients"]]
            if row["estimate"] is not None
        ]
        assert_allclose(
            [None if value == "NA" else value for value in r_values[f"m{model_number}"]],
            [value for row in rows for value in row],
            rtol=1e-6,
        )
        if "cv" in model and (len(record["models"]) == 1 or f"cv_m{model_number}" in r_values):
            assert_allclose(
                r_values[f"cv_m{model_number}"],
                [model["cv"].get("log_loss", model["cv"].get("mse"))],
                rtol=1e-5,
            )
    for comparison in record["comparisons"][:1]:
        if comparison.get("f") is not None:
            assert_allclose(r_values["f"], [comparison["f"]], rtol=1e-6)


def assert_project_script_matches(project, tmp_path):
    result = Result(Analysis(project), include_cross_validation=True)
    result.save(tmp_path / "a.R")
    assert_script_matches(tmp_path / "a.R", result.to_dict())


def test_all_step_types(tmp_path):
    assert_project_script_matches(replace(build_all_steps_project(), active_model_id=1), tmp_path)


@pytest.mark.parametrize(
    ("models", "fold_count"),
    [
        (
            [
                make_spec(formula, weights="weight", cluster="county")
                for formula in ("trust ~ age", "trust ~ age * party + months")
            ],
            5,
        ),
        (
            [
                make_spec(
                    formula, family="logit", event="no", covariance_type="HC1", weights="weight"
                )
                for formula in ("voted ~ age", "voted ~ age + party")
            ],
            5,
        ),
        (
            [
                make_spec(
                    "trust ~ factor(education) + I(age - mean(age)) + I(income > 40000)",
                    references=(("education", "3"),),
                )
            ],
            None,
        ),
        (
            [
                "trust ~ as.numeric(factor(q1 * 10, levels = c(50, 40, 10, 20, 30)))"
                ' + factor(female, labels = c("man", "woman")) + pmin(age, 60)'
                " + I(income > quantile(income, 0.75)) + scale(q2, center = FALSE)"
            ],
            10,
        ),
        (["trust ~ age", "trust ~ age + factor(q1 * 100 + (id == 7))"], 10),
    ],
)
def test_models(models, fold_count, tmp_path):
    assert_project_script_matches(
        make_project(*models, options=Options(fold_count=fold_count)), tmp_path
    )


@pytest.mark.parametrize(
    ("formulas", "settings"),
    [
        (["x", "x + rare"], {"weights": "count", "weight_type": "frequency"}),
        (["x", "x + rare"], {"covariance_type": "HC3"}),
        (["x", "x + factor(firm)"], {"cluster": "firm"}),
        (["I(x > median(x))", "I(x > median(x)) + sparse"], {"weights": "count"}),
        (["x + rare", "x + rare + sparse"], {"family": "logit"}),
        (["x", "x + rare"], {"family": "logit", "weights": "count", "weight_type": "frequency"}),
        (["x", "x + stamp"], {}),
    ],
)
def test_default_treatment_of_weights_rare_levels_and_aliasing(formulas, settings, tmp_path):
    """The data is simulated. Level c has one row, and level d one outcome where sparse is known."""
    x, y, sparse = np.random.default_rng(3).normal(size=(3, 80))
    sparse[1:3] = np.nan
    data = make_source(
        x=x,
        y=y,
        sparse=sparse,
        answer=["Yes", "Yes", "Yes", "No", "No", *np.where(y[5:] > 0, "Yes", "No")],
        rare=["c", "d", "d", "d", "d", *["a", "b", "b"] * 25],
        firm=np.arange(80) % 8,
        count=np.arange(80) % 3 + 1,
        stamp=1.7e9 + np.arange(80),
    )
    outcome = "answer" if "family" in settings else "y"
    models = [make_spec(f"{outcome} ~ {formula}", **settings) for formula in formulas]
    assert_project_script_matches(make_project(*models, data=data), tmp_path)


def test_repeated_cases_are_held_out_whole(tmp_path):
    x, y = np.random.default_rng(2).normal(size=(2, 30)).repeat(3, axis=1)
    data = make_source(email=[f"p{index // 3}@example.org" for index in range(90)], x=x, y=y)
    assert_project_script_matches(make_project("y ~ x", data=data), tmp_path)


def test_user_text_is_escaped_in_r_code(tmp_path):
    levels = ['"); quit(status = 3) #', "a\\b", "東京\nx", "`=1+1"]
    data = make_source(**{"my `y`": [1.0, 2, 4, 3, 7, 5, 6, 9] * 3, 'g") #': levels * 6})
    model = make_spec(
        '`my \\`y\\`` ~ `g") #`', name="x\nquit(status = 3)", references=(('g") #', levels[2]),)
    )
    assert_project_script_matches(make_project(model, data=data), tmp_path)


@pytest.mark.parametrize(
    ("file", "formula"),
    [
        ("r_files/haven_labelled.rda", "y ~ code + I(party * 2)"),
        ("r_files/haven_user_missing.rda", "y ~ trust"),
        ("r_files/factor_ordered.rda", "y ~ g"),
        ("r_files/names_duplicate.rda", "y ~ x.1"),
        ("r_files/matrix_wide.rda", "y ~ m.b"),
        ("r_files/plain.rds", "y ~ x"),
        ("text_files/money.csv", "score ~ income + union"),
        ("text_files/title_and_gaps.csv", "score ~ income + union"),
    ],
)
def test_import_options(file, formula, tmp_path):
    result = workbench.fit(shutil.copy(DATA_DIRECTORY / file, tmp_path), formula)
    result.save(tmp_path / "a.R")
    assert_script_matches(tmp_path / "a.R", result.to_dict())


@pytest.mark.parametrize(
    ("formula", "missing"),
    [
        ("y ~ as.numeric(s)", "-99"),
        ("y ~ as.numeric(s)", "Refused"),
        ("y ~ ifelse(s == -99, NA, s)", ()),
        ("y ~ as.numeric(s)", ()),
        ("y ~ factor(s, levels = c(5, 1, 2))", ()),
    ],
)
def test_labelled_codes(formula, missing, tmp_path):
    result = workbench.fit(workbench.read(write_labelled_file(tmp_path), missing=missing), formula)
    result.save(tmp_path / "a.R")
    assert_script_matches(tmp_path / "a.R", result.to_dict())


def build_csv_text(cells, separator=","):
    """Return a table of y, x and the column g, which repeats `cells`."""
    rows = [(index * index % 11, index % 7, cells[index % len(cells)]) for index in range(24)]
    return "".join(separator.join(map(str, row)) + "\n" for row in [("y", "x", "g"), *rows])


@pytest.mark.parametrize(
    ("text", "encoding", "is_read_directly"),
    [
        (build_csv_text(['"a,""b"""', "é", "NA"]), "utf-8-sig", True),
        (build_csv_text(["1,5", "2,25", "", "40000"], ";"), "utf-8", True),
        (build_csv_text(['13"', "wide"]), "utf-8", False),
        (build_csv_text(["é", "ü"]), "latin-1", False),
        (build_csv_text(["a ", "a", "b"]), "utf-8", False),
    ],
)
def test_source_is_read_directly_only_where_r_agrees(text, encoding, is_read_directly, tmp_path):
    (tmp_path / "a.csv").write_text(text, encoding)
    result = workbench.fit(workbench.read(tmp_path / "a.csv", encoding=encoding), "y ~ x + g")
    result.save(tmp_path / "a.R")
    assert (tmp_path / "a-data.rds").exists() != is_read_directly
    assert_script_matches(tmp_path / "a.R", result.to_dict())


def test_typed_time_does_not_depend_on_the_local_time_zone(tmp_path):
    times = [f"2024-03-01 {hour:02}:30:00" for hour in range(24)]
    (tmp_path / "a.csv").write_text(build_csv_text(times))
    result = workbench.fit(
        tmp_path / "a.csv", 'y ~ x + I(g > "2024-03-01 15:00")', filter='g > "2024-03-01 06:00"'
    )
    result.save(tmp_path / "a.R")
    assert_script_matches(tmp_path / "a.R", result.to_dict())


def test_workbook_with_1904_dates_and_durations(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "day", "duration"])
        sheet.write_column(1, 0, [index * index % 11 for index in range(20)])
        sheet.write_column(1, 1, range(43000, 43020), book.add_format({"num_format": "yyyy-mm-dd"}))
        durations = [index % 7 / 3 for index in range(20)]
        sheet.write_column(1, 2, durations, book.add_format({"num_format": "[h]:mm"}))
    result = workbench.fit(tmp_path / "a.xlsx", "y ~ duration", filter='day > "2021-09-26"')
    result.save(tmp_path / "a.R")
    assert result.to_dict()["models"][0]["n"] == 16  # serial 43000 is 2021-09-23
    assert_script_matches(tmp_path / "a.R", result.to_dict())


@pytest.mark.parametrize("changed_name", ["left.csv", "right.csv"])
def test_changed_source_stops_a_saved_script_and_not_a_new_one(changed_name, tmp_path):
    (tmp_path / "left.csv").write_text(build_csv_text(["a", "b", "c"]))
    (tmp_path / "right.csv").write_text("g,z\na,1\nb,5\nc,2\n")
    project = make_project(
        "y ~ x + z",
        data=workbench.read(tmp_path / "left.csv"),
        steps=(Join(workbench.read(tmp_path / "right.csv"), "g", "g"),),
    )
    assert Result(Analysis(project), False).save(tmp_path / "old.R") == []
    (tmp_path / changed_name).write_text((tmp_path / changed_name).read_text().replace("5", "9"))
    process = run_script(tmp_path / "old.R")
    assert process.returncode != 0
    assert f"{changed_name} has changed" in process.stderr
    assert_project_script_matches(project, tmp_path)


def test_all_step_types_on_source_files(tmp_path):
    project = build_all_steps_project()
    for index, source in enumerate(project.sources):
        source.to_pandas().to_csv(tmp_path / f"{index}.csv", index=False)
        project = project.with_source(source, workbench.read(tmp_path / f"{index}.csv"))
    steps = tuple(
        replace(step, duplicate_key_policy="first") if isinstance(step, Join) else step
        for step in project.steps
        if not isinstance(step, Define)
    )
    steps = (Define("region", "area"), *steps)
    assert_project_script_matches(replace(project, steps=steps, active_model_id=1), tmp_path)
    assert not (tmp_path / "a-data.rds").exists()


def load_shared_cases():
    path = SHARED_DIRECTORY / "cases" / "cases.jsonl"
    cases = map(json.loads, path.read_text("utf-8").splitlines()) if path.exists() else ()
    return [case for case in cases if "expect" in case]


@needs_shared
@pytest.mark.parametrize("case", load_shared_cases(), ids=lambda case: case["name"])
def test_shared_cases(case, tmp_path, capsys):
    arguments = [
        "fit",
        str(SHARED_DIRECTORY / "cases" / case["file"]),
        *case["args"],
        "--format",
        "json",
    ]
    assert main([*arguments, "--output", str(tmp_path / "a.R")]) == 0
    assert_script_matches(tmp_path / "a.R", json.loads(capsys.readouterr().out))
