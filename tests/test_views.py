"""Test the text of the views, and that each renders for every model type and control value."""

from dataclasses import replace

import pytest

from support import (
    build_view_page,
    get_note_text,
    get_table_texts,
    load_survey,
    make_project,
    make_source,
    make_spec,
)
from workbench.export.text import render_document
from workbench.project.analysis import Analysis
from workbench.project.view_id import ViewId
from workbench.project.view_settings.learn import Matrix, MatrixSettings, TTestSettings
from workbench.project.view_settings.model import CoefficientSelection
from workbench.report.controls import Control, ControlRow
from workbench.report.document import Document, get_page_blocks
from workbench.report.items import Code, Note, Statistics, Table
from workbench.report.registry import VIEWS, read_view_documentation, render_view
from workbench.rscript.preview import add_script

# y = 1 + 2x + 3[b] + 4x[b], with residuals of ±1 that are orthogonal to every column.
EXACT_SOURCE = make_source(x=[0.0, 0, 2, 2] * 2, g=[*"aaaabbbb"], y=[0.0, 2, 4, 6, 3, 5, 15, 17])


def test_group_slope_shows_sum_of_coefficients():
    tables = get_table_texts(build_view_page("effects", "y ~ x * g", data=EXACT_SOURCE))
    assert tables["Intercepts and slopes"][-1][:4] == ["b", "2.0000 + 4.0000", "6.0000", "0.7071"]
    assert tables["b less a"][1][:3] == ["Slope of x", "4.0000", "1.0000"]


def test_one_sided_test_with_nonzero_null_value():
    key = '[["g", "b"], ["x", ""]]'
    view_settings = [
        CoefficientSelection(key),
        TTestSettings(frozendict({key: "greater"}), frozendict({key: 1})),
    ]
    test_rows = dict(
        get_table_texts(
            build_view_page("t-test", "y ~ x * g", data=EXACT_SOURCE, view_settings=view_settings)
        )["Test of x × g: b"]
    )
    assert test_rows["Statistic"].endswith("= 3.0000")
    assert "t > 2.1318" in test_rows["Critical value"]  # the 95th percentile of t on 4 df
    assert test_rows["Decision"] == "Reject H₀: p = 0.0200"


def test_matrix_view_shows_expected_crossproduct():
    tables = get_table_texts(
        build_view_page(
            "matrices",
            "y ~ x",
            data=EXACT_SOURCE,
            view_settings=[MatrixSettings(Matrix.CROSSPRODUCT)],
        )
    )
    assert tables["X′X"] == [["Intercept", "8", "8"], ["x", "8", "16"]]


@pytest.mark.parametrize(
    ("formula", "expected_message", "expected_formula"),
    [
        ("trust ~ age + age:party", "one shared intercept", "trust ~ age * party"),
        (
            "trust ~ female + female:age",
            "flat line for the reference group",
            "trust ~ female * age",
        ),
        ("trust ~ education", "only the values 1, 2 and 3", "trust ~ factor(education)"),
        ("trust ~ age + nothing", "no variable “nothing”", "trust ~ age"),
    ],
)
def test_suggestion_action_corrects_formula(formula, expected_message, expected_formula):
    page = build_view_page("summary", formula)
    [note] = [
        item for item in page.items if isinstance(item, Note) and expected_message in item.text
    ]
    assert note.actions[0].command.transform(page.project).model.formula.text == expected_formula


def test_describe_view_uses_model_weights():
    data = make_source(y=[1.0, 2, 4], w=[1.0, 1, 2])
    assert (
        get_table_texts(build_view_page("variables", make_spec("y ~ 1", weights="w"), data=data))[
            "Summary"
        ][0][3]
        == "2.7500"
    )


def test_inapplicable_view_shows_note():
    assert "A logit model has no sums of squares" in get_note_text(
        build_view_page("sums-of-squares", make_spec("voted ~ age", family="logit"))
    )


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_has_explanation(view):
    assert len(read_view_documentation(view)) > 150


@pytest.mark.parametrize(
    "model",
    [
        make_spec("trust ~ age * party + months", weights="weight", covariance_type="HC3"),
        make_spec("trust ~ age * income + republican + democrat", cluster="region"),
        make_spec("voted ~ age + I(age^2) + party", family="probit"),
        make_spec("female ~ party:factor(education)"),
        make_spec("log(income) ~ 0 + as.numeric(party) + I(age > 40)"),
        make_spec("months ~ age"),
        make_spec("trust ~ age + I(age > 0)"),
        make_spec("trust ~ 1"),
    ],
    ids=lambda model: model.formula.text,
)
def test_every_control_value_in_every_view_renders(model):
    analysis = Analysis(
        make_project(
            replace(model, formula=model.formula.with_terms(model.formula.terms[:1])),
            model,
            prediction_source=load_survey(),
        )
    )
    for view in VIEWS:
        pending_projects, visited = [analysis.project], set()
        while pending_projects:
            page = render_view(
                view,
                analysis.with_project(pending_projects.pop()),
                add_content=add_script if view == ViewId.R_SCRIPT else None,
            )
            assert render_document(Document(get_page_blocks(page)[:1])) or page.figure
            keys = [
                item.key
                for item in page.items
                if isinstance(item, Table | Statistics | Code)
                or (isinstance(item, Note) and item.title == "Reading")
            ]
            assert all(keys) or view == ViewId.R_SCRIPT, view  # the script is no report item
            assert len(set(keys)) == len(keys), view
            control_rows = (
                item for item in (*page.items, *page.figure_items) if isinstance(item, ControlRow)
            )
            for control in (
                member
                for row in control_rows
                for member in row.controls
                if isinstance(member, Control)
            ):
                values = (
                    ["", "yes"]
                    if control.kind == "check"
                    else [value for value, _ in control.options[:8]]
                )
                for value in values if control.kind != "several" else ():
                    if (control.key, value) not in visited and value != control.value:
                        visited.add((control.key, value))
                        pending_projects.append(control.apply_value(page.project, value))
