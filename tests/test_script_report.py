"""The R script reproduces the report's tables and figures. The data is simulated."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from script_runner import add_view_items, compare_report, run_reports
from support import make_project, make_source, make_spec, needs_r
from workbench.data.steps.compute import Compute
from workbench.data.steps.rows import Filter
from workbench.project.analysis import Analysis
from workbench.project.figure_options import AxisOptions, FigureElement, FigureOptions, TickFormat
from workbench.project.view_id import ViewId
from workbench.project.view_settings.compare import CommonRowsSettings, RegressionTableSettings
from workbench.project.view_settings.explore import ExploreSettings
from workbench.project.view_settings.model import FittedPlotSettings
from workbench.report.registry import render_view
from workbench.rscript.formatting import MAX_LINE_LENGTH, format_indices, wrap_code
from workbench.rscript.preview import add_script
from workbench.rscript.script import generate_r_script

ROW_COUNT = 120
EXPLORE_VIEWS = (
    "variables",
    "frequencies",
    "table-by-group",
    "cross-table",
    "correlations",
    "missing",
)
EFFECT_VIEWS = ("effects", "average-effects", "means", "predict")
CHECK_VIEWS = ("residuals", "influence", "collinearity")
COMPARE_VIEWS = ("regression-table", "nested-tests")
ALL_STATISTICS = RegressionTableSettings(
    statistics=("n", "Clusters", "R²", "Residual SE", "AIC", "F", "Nested test", "CV error")
)
USER_TEXT = '"); quit(status = 3) #'


@cache
def load_data():
    """Level c of `rare` has one row, and `sparse` is missing in five."""
    generator, rows = np.random.default_rng(3), np.arange(ROW_COUNT)
    x, z, noise, sparse = generator.normal(size=(4, ROW_COUNT))
    sparse[1:6], y = np.nan, x + z / 2 + noise
    return make_source(
        x=x,
        z=z,
        y=y,
        sparse=sparse,
        double=2 * x,
        income=np.exp(y / 2),
        answer=np.where(y > 0, "Yes", "No"),
        rating=np.digitize(y, [-1, 0, 1]) + 1,
        rare=["c", *generator.choice(["a", "b"], ROW_COUNT - 1)],
        group=generator.choice(["u", "v", USER_TEXT], ROW_COUNT),
        agree=pd.Categorical.from_codes(rows % 3, ["Disagree", "Neutral", "Agree"]),
        level=generator.integers(1, 4, ROW_COUNT),
        firm=rows % 8,
        count=rows % 3 + 1,
        weight=generator.uniform(0.5, 2, ROW_COUNT),
        name=[f"Person {row}" for row in rows],
    )


def build_project(formulas, views, steps=(), view_settings=(), **settings):
    models = [make_spec(formula, **settings) for formula in formulas]
    project = make_project(*models, data=load_data(), steps=steps, view_settings=view_settings)
    return add_view_items(project, map(ViewId, views))


def build_ordered_project(formula, views=(), **settings):
    return build_project(
        ["rating ~ x", formula],
        ["summary", *COMPARE_VIEWS, *views],
        view_settings=[ALL_STATISTICS],
        family="ordered-logit",
        **settings,
    )


def build_styled_project():
    project = build_project(["answer ~ x"], [], family="logit")
    options = FigureOptions(
        y=AxisOptions(USER_TEXT, 0, 1, TickFormat.PROPORTION),
        hidden_elements=(FigureElement.BANDS,),
        colours=(("", "#123456"),),
        label_variable="name",
    )
    subject = render_view(ViewId.SUMMARY, Analysis(project)).figure_subject
    project = add_view_items(project.with_figure_options(subject, options), [ViewId.SUMMARY])
    block_id = project.report.blocks[0].block_id
    report = project.report.update_block(block_id, caption="First\nquit(status = 3)")
    return replace(project, report=report)


# Maps a name to a function that builds the project, and to the items that have no R code.
CASES = {
    "derived columns": (
        lambda: build_project(
            ["y ~ centred + square + as.numeric(agree) * I(z - mean(z)) + factor(level)"],
            ["tests", "standardized", *EFFECT_VIEWS, *CHECK_VIEWS],
            (Compute("centred", "x - mean(x)"), Compute("square", "x^2")),
            [FittedPlotSettings("level")],
            references=(("level", "3"),),
            hypotheses="centred = 2 * square + 1",
        ),
        set(),
    ),
    "precision weights": (
        lambda: build_project(
            ["log(income) ~ x * group + sparse"],
            ["summary", "means", "predict", "residuals", *EXPLORE_VIEWS],
            weights="weight",
            weight_type="precision",
        ),
        set(),
    ),
    "sampling weights and clusters": (
        lambda: build_project(
            ["y ~ x", "y ~ x + I(z > 0) + sparse"],
            [
                "average-effects",
                "residuals",
                "cross-validation",
                "coefficient-plot",
                *COMPARE_VIEWS,
            ],
            view_settings=[ALL_STATISTICS, CommonRowsSettings(True)],
            weights="weight",
            cluster="firm",
        ),
        {"cross-validation/plot.diagram"},
    ),
    "rare level": (
        lambda: build_project(
            ["y ~ x", "y ~ x + rare"], ["tests", "means", *COMPARE_VIEWS], covariance_type="HC3"
        ),
        {"tests/terms"},
    ),
    "logit with frequency weights": (
        lambda: build_project(
            ["answer ~ x + agree"],
            ["summary", "average-effects", "influence", "classification", *EXPLORE_VIEWS],
            family="logit",
            weights="count",
            weight_type="frequency",
        ),
        set(),
    ),
    "ordered logit with frequency weights": (
        lambda: build_ordered_project(
            "rating ~ x * group + sparse",
            ["tests", *EFFECT_VIEWS],
            weights="count",
            weight_type="frequency",
        ),
        set(),
    ),
    "ordered logit with sampling weights": (
        lambda: build_ordered_project("rating ~ x + rare", ["average-effects"], weights="weight"),
        set(),
    ),
    "ordered logit with clusters and aliasing": (
        lambda: build_ordered_project("rating ~ x + double + sparse", cluster="firm"),
        set(),
    ),
    "figure options": (build_styled_project, set()),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    projects = [build() for build, _ in CASES.values()]
    outputs = run_reports(projects, tmp_path_factory.mktemp("scripts"))
    return {
        name: (project, *output)
        for name, project, output in zip(CASES, projects, outputs, strict=True)
    }


@needs_r
def test_r_prints_the_numbers_of_each_item(results):
    actual = {name: compare_report(*result) for name, result in results.items()}
    assert actual == {name: (omitted, {}) for name, (_, omitted) in CASES.items()}
    project, script, output = results["rare level"]
    assert compare_report(project, script, output.replace("0.", "1."))[1]


def test_figure_has_its_options():
    script = generate_r_script(Analysis(build_styled_project()))
    for expected in ("ylim = c(0, 1)", '"%"', '"#123456"', "m1_rows$name"):
        assert expected in script.text
    assert "draw_band" not in script.text
    assert "# Table 1. First quit(status = 3)\n" in script.text
    assert "name" in script.data_file.data


def test_script_defines_only_the_helpers_that_it_calls():
    text = generate_r_script(Analysis(build_project(["y ~ x"], []))).text
    helper_names = re.findall(r"^(\w+) <- function", text, re.MULTILINE)
    assert "draw_band" in helper_names
    assert all(f"{name}(" in text for name in helper_names)
    assert "wald_test" not in helper_names
    assert "# Figure 1. Fitted line\n" in text


def test_data_file_has_only_what_the_models_and_the_report_need():
    steps = (Filter('name != "Person 7"'),)
    script = generate_r_script(Analysis(build_project(["y ~ sparse"], [], steps)))
    assert (set(script.data_file.data.names), len(script.data_file.data)) == ({"y", "sparse"}, 114)
    settings = [ExploreSettings(category_variable="agree")]
    script = generate_r_script(
        Analysis(build_project(["y ~ sparse"], ["frequencies"], steps, settings))
    )
    assert set(script.data_file.data.names) == {"y", "sparse", "agree"}
    assert len(script.data_file.data) == ROW_COUNT - 1
    assert "Person 7" not in script.text


def test_item_of_a_deleted_model_gets_a_comment():
    project = build_project(["y ~ x", "y ~ z"], ["standardized"]).without_model()
    text = render_view(ViewId.R_SCRIPT, Analysis(project), add_content=add_script).items[-1].text
    assert "# Not reproduced. The report cannot compute this item either." in text
    assert "summary(m1)" in text


def test_long_lines_break_only_between_tokens():
    generator = np.random.default_rng(0)
    for _ in range(50):
        texts = [f'"{"a, b + " * generator.integers(4)}\\""' for _ in range(generator.integers(40))]
        line = f"x <- c({', '.join(texts)})  # one, two"
        wrapped = wrap_code(line)
        assert re.sub(r",\n +", ", ", wrapped) == line
        assert max(map(len, wrapped.splitlines())) <= MAX_LINE_LENGTH


def test_indices_are_one_based_ranges():
    assert format_indices([0, 1, 2, 5, 7, 8]) == "c(1:3, 6, 8:9)"
