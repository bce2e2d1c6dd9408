"""Every registered estimator works in every offered view, every export, saving and the R script."""

import re
import subprocess
from functools import cache

import numpy as np
import pytest

from support import assert_allclose, load_survey, make_project, make_spec, needs_r
from workbench.api import Result
from workbench.export.registry import DOCUMENT_FORMATS
from workbench.export.text import render_document
from workbench.project.analysis import Analysis
from workbench.project.project import Options
from workbench.project.storage import load_project
from workbench.project.view_id import ViewId
from workbench.report.composition import build_report
from workbench.report.controls import Control, ControlRow
from workbench.report.document import Document, get_page_blocks
from workbench.report.figure import Figure
from workbench.report.items import Note
from workbench.report.registry import VIEWS, build_complete_page, list_offered_views
from workbench.report.view import Section
from workbench.stats.estimators.registry import ESTIMATORS
from workbench.stats.inference import estimate_parameters, estimate_row_predictions

OUTCOMES = ("trust", "voted", "q1")  # a family gets the first that suits it
DESIGNS = {
    "counts": {"weights": "education", "weight_type": "frequency"},
    "survey": {"weights": "weight", "cluster": "county"},
}
UNIVERSAL_VIEWS = {
    ViewId.SUMMARY,
    ViewId.TESTS,
    ViewId.EFFECTS,
    ViewId.AVERAGE_EFFECTS,
    ViewId.PREDICT,
    ViewId.REGRESSION_TABLE,
    ViewId.NESTED_TESTS,
    ViewId.CROSS_VALIDATION,
    ViewId.R_SCRIPT,
}
PRINT_ESTIMATES_CODE = '\ncat("\\n@", sprintf("%.17g", c(na.omit(coef(m2)), cv_error[2])), "\\n")\n'

each_estimator = pytest.mark.parametrize(
    "estimator", ESTIMATORS, ids=lambda estimator: estimator.family.name
)


@cache
def build_analysis(estimator, design="counts"):
    """Return an analysis of two nested models, of which the larger is active."""
    data, family = load_survey().data, estimator.family
    outcome = next(name for name in OUTCOMES if family.is_suitable(data[name]))
    specs = (
        make_spec(f"{outcome} ~ {terms}", family=family.name, **DESIGNS[design])
        for terms in ("age", "age * party + log(income)")
    )
    return Analysis(
        make_project(*specs, options=Options(fold_count=3), prediction_source=load_survey())
    )


def list_controls(page):
    rows = (item for item in (*page.items, *page.figure_items) if isinstance(item, ControlRow))
    return [control for row in rows for control in row.controls if isinstance(control, Control)]


def iter_pages(view_id, analysis):
    """Yield the page, and the page for each other plot and each toggled check box."""
    yield (page := build_complete_page(view_id, analysis))
    for control in list_controls(page):
        values = [value for value, _ in control.options] if control.key == "plot" else []
        for value in ["", "yes"] if control.kind == "check" else values:
            if value != control.value and not control.key.endswith("loo"):
                project = control.apply_value(analysis.project, value)
                yield build_complete_page(view_id, analysis.with_project(project))


@each_estimator
@pytest.mark.parametrize("design", DESIGNS)
def test_every_offered_view_and_plot_is_built(estimator, design):
    analysis = build_analysis(estimator, design)
    view_ids = list_offered_views(analysis)
    assert UNIVERSAL_VIEWS.issubset(view_ids)
    assert {VIEWS[view_id].section for view_id in view_ids} == set(Section)
    for view_id in view_ids:
        for page in iter_pages(view_id, analysis):
            notes = [item for item in (*page.items, *page.figure_items) if isinstance(item, Note)]
            assert not [note.text for note in notes if note.severity == "problem"], view_id
            if any(control.key == "plot" for control in list_controls(page)):
                assert page.figure, (view_id, [note.text for note in notes])
            blocks = [block for block in get_page_blocks(page) if not isinstance(block, Figure)]
            text = render_document(Document(blocks))
            assert text.strip() or page.figure or VIEWS[view_id].section == Section.REPORT, view_id
            assert not re.search(r"\b(nan|inf)\b", text), view_id


@each_estimator
def test_predictions_agree_between_interfaces(estimator):
    fit = build_analysis(estimator).get_fit()
    matrix, y = fit.model_frame.matrix, fit.model_frame.y
    linked = [estimate_row_predictions(fit, matrix, request) for request in fit.prediction_requests]
    predictions = [fit.link.apply_inverse_link(estimates.value) for estimates in linked]
    assert_allclose(fit.compute_predictions(matrix).T, predictions)
    assert list(fit.compute_losses(fit.linear_predictor, y)) == list(fit.family.loss_labels)
    assert_allclose(
        fit.refit_model(np.arange(fit.row_count), fit.model_frame.weights).estimates,
        fit.estimates,
        1e-6,
    )


@each_estimator
def test_every_format_is_written_and_the_project_reopens(estimator, tmp_path):
    analysis = build_analysis(estimator)
    result = Result(analysis, include_cross_validation=True, include_effects=True)
    outputs = [
        *(("paper", suffix) for suffix in DOCUMENT_FORMATS),
        ("figure", ".svg"),
        ("script", ".R"),
        ("project", ".workbench"),
        ("share", ".workbench"),
    ]
    for content, suffix in outputs:
        result.save(tmp_path / f"{content}{suffix}", content)
        assert (tmp_path / f"{content}{suffix}").stat().st_size
    # The report's figures are built but not drawn, since drawing does not depend on the model.
    blocks = build_report(analysis).blocks
    assert any(isinstance(block, Figure) for block in blocks)
    assert not [
        block for block in blocks if isinstance(block, Note) and block.severity == "problem"
    ]
    fit = analysis.get_fit()
    for content in ("project", "share"):
        reopened = Analysis(load_project(tmp_path / f"{content}.workbench")).get_fit()
        assert_allclose(estimate_parameters(reopened).se, estimate_parameters(fit).se)
    model_record = result.to_dict()["models"][1]
    groups = (rows for rows in model_record.values() if isinstance(rows, list))
    terms = [row["term"] for rows in groups for row in rows if "estimable" in row]
    assert terms == [fit.parameters[index].name for index in fit.reported_indices]
    for text in (repr(result), (tmp_path / "paper.md").read_text("utf-8")):
        assert ("Intercept" in text) == (0 in fit.reported_indices)


@needs_r
@each_estimator
def test_r_script_gives_the_same_estimates_and_validation_error(estimator, tmp_path):
    analysis, path = build_analysis(estimator, "survey"), tmp_path / "script.R"
    result = Result(analysis, include_cross_validation=True)
    result.save(path)
    path.write_text(path.read_text("utf-8") + PRINT_ESTIMATES_CODE, "utf-8")
    process = subprocess.run(
        ["Rscript", path], cwd=path.parent, capture_output=True, encoding="utf-8"
    )
    assert process.returncode == 0, process.stderr
    fit = analysis.get_fit()
    error = result.to_dict()["models"][1]["cv"][next(iter(fit.family.loss_labels))]
    expected = [*fit.estimates[list(fit.describe_r_model().parameter_indices)], error]
    assert_allclose(process.stdout.rpartition("@")[2].split(), expected, 1e-6)
