"""Weight types and the default event: in the fit, in its R code and in format-1 projects."""

import json
import subprocess
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import workbench
from support import (
    DATA_DIRECTORY,
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    load_survey,
    make_project,
    make_source,
    make_spec,
    needs_r,
)
from workbench.data.column import Column, Kind, create_numeric_column
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.fitted_step import SaveFitted
from workbench.project.project import Options
from workbench.project.storage import MANIFEST_NAME, load_project, save_project
from workbench.project.view_settings.learn import Matrix, MatrixSettings
from workbench.report.items import Table
from workbench.report.r_summary import format_r_summary
from workbench.report.registry import render_view
from workbench.stats.design.outcome import find_binary_levels, select_default_event
from workbench.stats.design.weights import suggest_weight_type
from workbench.stats.inference import estimate_coefficients, run_overall_test, run_type_ii_test
from workbench.stats.r_model import generate_r_fit_lines

FREQUENCY_SETTINGS = {"weights": "count", "weight_type": "frequency"}


@cache
def load_counted_survey():
    """Return the survey with counts that are 0 throughout its first region, and its expansion."""
    frame = load_survey().to_pandas()
    frame["count"] = np.random.default_rng(0).integers(5, size=400) * (frame.region != "West")
    expanded_frame = frame.loc[frame.index.repeat(frame["count"])].reset_index(drop=True)
    return make_source(**frame), make_source(**expanded_frame)


def collect_statistics(fit):
    estimates = estimate_coefficients(fit)
    return [
        *(fit.n, fit.df_residual, fit.df_tests, fit.sigma, fit.r_squared, fit.adj_r_squared),
        *(fit.log_likelihood, fit.aic, fit.bic, run_overall_test(fit).statistic),
        *(run_type_ii_test(fit, term).statistic for term in fit.design.terms[1:]),
        *estimates.value,
        *estimates.se,
    ]


@pytest.mark.parametrize("family", ["gaussian", "logit", "probit"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"cluster": "county"}, *({"covariance_type": f"HC{index}"} for index in range(4))],
    ids=str,
)
def test_frequency_weights_equal_repeated_rows(family, settings):
    formula = f"{'trust' if family == 'gaussian' else 'voted'} ~ scale(age) * party + region"
    counted_source, expanded_source = load_counted_survey()
    fit = fit_formula(formula, counted_source, family=family, **settings, **FREQUENCY_SETTINGS)
    expected_fit = fit_formula(formula, expanded_source, family=family, **settings)
    assert_allclose(collect_statistics(fit), collect_statistics(expected_fit), rtol=1e-6)
    counts = fit.model_frame.frequencies.astype(int)
    assert_allclose(
        np.repeat([fit.leverage, fit.pearson_residuals], counts, axis=1),
        [expected_fit.leverage, expected_fit.pearson_residuals],
        rtol=1e-6,
    )


def test_r_summary_with_frequency_weights_equals_that_of_repeated_rows():
    counted_source, expanded_source = load_counted_survey()
    actual_lines, expected_lines = (
        [line for line in format_r_summary(fit, Options()).splitlines()[2:] if "Left" not in line]
        for fit in (
            fit_formula("trust ~ age", counted_source, **FREQUENCY_SETTINGS),
            fit_formula("trust ~ age", expanded_source),
        )
    )
    assert actual_lines == expected_lines


def test_integer_precision_weights_on_a_logit_are_counts():
    counted_source, expanded_source = load_counted_survey()
    result = workbench.fit(counted_source, "voted ~ age", family="logit", weights="count")
    assert result.to_dict()["models"][0]["n"] == len(expanded_source.data)


@pytest.mark.parametrize("option", ["weights", "frequency_weights"])
def test_non_integer_counts_are_rejected(option):
    with pytest.raises(UserError, match=r"“weight” is not an integer.*--sampling-weights"):
        workbench.fit(load_survey(), "voted ~ age", family="logit", **{option: "weight"})


@pytest.mark.parametrize("family", ["gaussian", "logit"])
def test_sampling_weights_give_robust_errors_and_no_likelihood(family):
    fit, expected_fit = (
        fit_formula("voted ~ age", family=family, weights="weight", covariance_type=covariance_type)
        for covariance_type in ("classical", "HC1")
    )
    assert_allclose(estimate_coefficients(fit).se, estimate_coefficients(expected_fit).se)
    assert np.isnan([fit.log_likelihood, fit.aic, fit.bic]).all()
    summary = format_r_summary(fit, Options())
    assert "Robust (HC1)" in summary
    assert "deviance" not in summary


@pytest.mark.parametrize(
    ("values", "expected_type"),
    [
        ([0, 35, 670, 4, 192, np.nan], "frequency"),
        ([1, 2, 3] * 1000, "frequency"),
        ([0.8, 1, 1.3], "sampling"),
        (list(range(1, 2000)), "sampling"),
        ([580_000, 39_000_000], "sampling"),
        ([np.nan, 0], "sampling"),
    ],
)
def test_suggested_weight_type(values, expected_type):
    assert suggest_weight_type(create_numeric_column(np.array(values, float))) == expected_type


@pytest.mark.parametrize(
    ("levels", "expected_event"),
    [
        (("Yes", "No"), "Yes"),
        (("no", "yes"), "yes"),
        (("YES", "NO"), "YES"),
        (("Y", "N"), "Y"),
        (("1. Yes, voted", "2. No"), "1. Yes, voted"),
        (("Ja", "Nein"), "Ja"),
        (("Sí", "No"), "Sí"),
        (("True", "False"), "True"),
        (("Agree", "Disagree"), "Agree"),
        (("Mentioned", "Not mentioned"), "Mentioned"),
        (("Voted", "Didn’t vote"), "Voted"),
        (("M", "F"), "F"),
        (("South", "North"), "North"),
        (("Yesterday", "Today"), "Today"),
    ],
)
def test_default_event(levels, expected_event):
    column = Column(Kind.CATEGORY, np.array([0, 1]), levels)
    assert select_default_event(column, levels) == expected_event


def test_default_event_follows_value_labels_and_indicator_codes():
    labelled = Column(Kind.NUMBER, np.array([1.0, 2]), value_labels=((1, "Yes"), (2, "No")))
    assert select_default_event(labelled, find_binary_levels(labelled)) == "1"
    levels = ("Citizen", "Not a citizen")
    indicator = Column(Kind.CATEGORY, np.array([0, 1]), levels, level_codes=(0, 1))
    assert select_default_event(indicator, levels) == "Not a citizen"


@pytest.mark.parametrize(
    ("view", "view_settings"),
    [
        ("t-test", []),
        ("tests", []),
        ("matrices", [MatrixSettings(Matrix.OUTCOME)]),
        ("matrices", [MatrixSettings(Matrix.COEFFICIENTS)]),
    ],
)
def test_tables_name_the_event(view, view_settings):
    spec = make_spec("voted ~ age", family="logit", hypotheses="age")
    page = build_view_page(view, spec, view_settings=view_settings)
    tables = [item for item in page.items if isinstance(item, Table) and item.notes]
    assert tables
    assert all("The event is voted = yes." in table.notes[0] for table in tables)


def load_as_format_1(project, path):
    """Save `project`, rewrite its weight types and version as format 1 has them, and load it."""
    save_project(project, path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members[MANIFEST_NAME]) | {"format": 1}
    record = document["project"]
    record["active"] = project.active_model_index
    for model in [*record["models"], *(step["model"] for step in record.get("steps", ()))]:
        model["sampling"] = model.pop("weight_type", "sampling") == "sampling"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {MANIFEST_NAME: json.dumps(document)}).items():
            archive.writestr(name, content)
    return load_project(path)


@pytest.mark.parametrize(
    ("weights", "expected_type"), [("q1", "frequency"), ("weight", "sampling")]
)
def test_format_1_logit_converts_precision_weights(tmp_path, weights, expected_type):
    logit = make_spec("voted ~ age", family="logit", weights=weights, weight_type="precision")
    project = make_project(replace(logit, family="gaussian"), logit, steps=(SaveFitted(logit),))
    loaded_project = load_as_format_1(project, tmp_path / "old.workbench")
    assert [model.weight_type for model in loaded_project.models] == ["precision", expected_type]
    note_text = get_note_text(render_view("summary", Analysis(loaded_project)))
    assert f"used as {expected_type} weights" in note_text


def test_format_1_logit_keeps_its_event(tmp_path):
    frame = load_survey().to_pandas()
    frame["voted"] = frame.voted.astype("category").cat.reorder_categories(["yes", "no"])
    logit = make_spec("voted ~ 1", family="logit")
    project = make_project(logit, data=make_source(**frame), steps=(SaveFitted(logit),))
    assert Analysis(project).get_fit().model_frame.outcome_levels == ("no", "yes")
    analysis = Analysis(load_as_format_1(project, tmp_path / "old.workbench"))
    assert analysis.get_fit().model_frame.outcome_levels == ("yes", "no")
    assert_allclose(analysis.data["fitted"].values[0], (frame.voted == "no").mean())


@needs_r
def test_r_fit_lines_reproduce_the_fit(tmp_path):
    rare = 'ifelse(id == 7, "alone", ifelse(age > 50, "old", "young"))'
    counts = {"weights": "education", "weight_type": "frequency"}
    fits = [
        fit_formula("trust ~ scale(age) + party", **counts),
        fit_formula("voted ~ I(age - mean(age)) + party", family="logit", **counts),
        fit_formula("trust ~ scale(age)", excluded_rows=(1, 2, 3)),
        fit_formula("trust ~ age + income - income"),
        fit_formula(f"voted ~ female + {rare}", family="logit"),
        fit_formula('voted ~ age + ifelse(id == 7, "a", "b")', family="logit"),
        fit_formula("trust ~ I(q1 + 1.7e9) + age + months"),
    ]
    lines = ['load("survey.rda")', "d <- survey"]
    for fit in fits:
        lines += generate_r_fit_lines(fit, "m")
        lines.append('cat(sprintf("%.17g", c(nobs(m), coef(summary(m))[, 1:2])), "\\n")')
    script_path = tmp_path / "fits.R"
    script_path.write_text("\n".join(lines), "utf-8")
    output = subprocess.check_output(["Rscript", script_path], cwd=DATA_DIRECTORY, text=True)
    for fit, line in zip(fits, output.splitlines(), strict=True):
        estimates = estimate_coefficients(fit, include_inestimable=True)
        columns = fit.solution.retained_columns
        expected = [fit.n, *estimates.value[columns], *estimates.se[columns]]
        assert_allclose(line.split(), expected, rtol=1e-5)
