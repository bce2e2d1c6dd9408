"""Typed settings follow renames and removals, and a ViewSpec rebuilds its page."""

from dataclasses import replace

import pytest

from support import (
    DATA_DIRECTORY,
    get_table_texts,
    make_project,
    make_source,
    make_spec,
)
from workbench.data.steps.categories import Recode
from workbench.data.steps.codebook import Define
from workbench.project.analysis import Analysis
from workbench.project.codec import RECORD_TYPES, from_record, to_record
from workbench.project.figure_options import AxisOptions, FigureOptions
from workbench.project.format_1_settings import convert_format_1_choices
from workbench.project.storage import load_project, save_project
from workbench.project.view_settings import check, compare, contents, explore, learn, model
from workbench.project.view_settings.base import Settings, ViewSettings
from workbench.report.controls import Control, ControlRow
from workbench.report.document import build_view_document
from workbench.report.registry import VIEWS, list_offered_views, render_view
from workbench.report.view_specs import (
    MissingModelError,
    build_spec_page,
    capture_page_spec,
    capture_view_spec,
)

FORMAT_1_PATH = DATA_DIRECTORY / "format-1" / "views.workbench"
AGE_KEY = '[["age", ""]]'
INTERACTION_KEY = '[["age", ""], ["income", ""]]'


def render_project(view, project):
    return render_view(view, Analysis(project))


def set_control(view, project, label, value):
    page = render_project(view, project)
    [control] = (
        control
        for item in (*page.items, *page.figure_items)
        if isinstance(item, ControlRow)
        for control in item.controls
        if isinstance(control, Control) and control.label == label
    )
    return control.apply_value(project, value)


def get_first_table(page):
    return next(iter(get_table_texts(page).values()))


@pytest.mark.parametrize("name", ["part", "groups", "plot", "values"])
def test_predictor_can_have_the_name_of_a_setting(name):
    data = make_source(y=[1.0, 3, 5, 7.0], **{name: [0.0, 1, 2, 3]})
    project = set_control("predict", make_project(f"y ~ {name}", data=data), name, "10")
    [row] = get_first_table(render_project("predict", project))
    assert (row[0], float(row[1])) == ("10", 21)


def test_renaming_a_variable_leaves_a_choice_with_the_same_text():
    data = make_source(y=[1.0, 3, 4], x=[0.0, 1, 2])
    project = set_control("matrices", make_project("y ~ x", data=data), "Matrix", "y")
    page = render_project("matrices", project.with_step(Define("y", "score")))
    assert list(get_table_texts(page)) == ["y"]


def test_typed_value_and_selected_level_follow_renames():
    project = set_control("predict", make_project("trust ~ age + party"), "age", "30")
    project = set_control("predict", project, "party", "Republican")
    [expected_row] = get_first_table(render_project("predict", project))
    project = project.with_step(Recode("party", "party", (("Republican", "GOP"),)))
    project = project.with_step(Define("age", "years")).with_step(Define("party", "side"))
    [row] = get_first_table(render_project("predict", project))
    assert row == ["30", "GOP", *expected_row[2:]]


def test_edits_are_undoable_and_selections_are_not():
    project = make_project("trust ~ age + party")
    selected = set_control("summary", project, "Plot", "residuals")
    selected = set_control("matrices", selected, "Matrix", "y")
    assert selected.view_settings.get_undoable() == ViewSettings() != selected.view_settings
    edited = set_control("regression-table", project, "Decimals", "5")
    assert edited.view_settings.get_undoable() == edited.view_settings != ViewSettings()


def test_model_id_is_never_reused(tmp_path):
    project = make_project("trust ~ age", "trust ~ income").without_model()
    save_project(project, tmp_path / "p.workbench")
    project = load_project(tmp_path / "p.workbench").add_model(make_spec("trust ~ party"))
    assert (project.model_ids, project.active_model_id) == ((1, 3), 3)
    assert project.without_model().without_model().model_ids == (4,)


def test_removed_model_leaves_the_hidden_models():
    settings = [compare.ModelSelection((1, 3))]
    project = make_project("trust ~ age", "trust ~ q1", "trust ~ q2", view_settings=settings)
    assert project.without_model().view_settings.groups == (compare.ModelSelection((1,)),)


def test_spec_is_independent_of_the_current_settings_and_models():
    project = make_project("trust ~ age", "trust ~ age * party")
    project = set_control("regression-table", project, "Title", "Both")
    views = ("regression-table", "summary", "cross-table")
    pages = [render_project(view, project) for view in views]
    specs = list(map(capture_page_spec, pages))
    project = set_control("regression-table", project, "Title", "Other")
    project = set_control("regression-table", project, "Models", '["1"]')
    project = set_control("summary", project, "Plot", "observed")
    project = set_control("cross-table", project, "Rows", "region").add_model(make_spec("q1 ~ q2"))
    for spec, page in zip(specs, pages, strict=True):
        rebuilt_page = build_spec_page(spec, Analysis(project))
        assert get_table_texts(rebuilt_page) == get_table_texts(page) != {}
        assert list(rebuilt_page.get_keyed_items()) == list(page.get_keyed_items())
        assert from_record(to_record(spec, None), None) == spec


@pytest.mark.parametrize("view", ["summary", "nested-tests"])
def test_spec_of_a_deleted_model_raises(view):
    project = make_project("trust ~ age", "trust ~ age + party")
    spec = capture_view_spec(project, view)
    with pytest.raises(MissingModelError, match="deleted"):
        build_spec_page(spec, Analysis(project.without_model().add_model(project.model)))


def test_spec_reports_a_variable_that_left_the_model():
    project = make_project("trust ~ age * party + region")
    spec = capture_page_spec(render_project("summary", project))
    assert build_spec_page(spec, Analysis(project)).unresolved_settings == []
    project = project.with_model(make_spec("trust ~ age + region"))
    assert build_spec_page(spec, Analysis(project)).unresolved_settings == ["party"]


def test_figure_options_are_saved_and_belong_to_the_plotted_variables(tmp_path):
    project = make_project("trust ~ age + income")
    options = FigureOptions(x=AxisOptions("Years"), label_variable="region")
    subject = render_project("summary", project).figure_subject
    project = project.with_figure_options(subject, options).with_step(Define("age", "a"))
    save_project(project.with_step(Define("region", "area")), tmp_path / "p.workbench")
    project = load_project(tmp_path / "p.workbench")
    figure = render_project("summary", project).figure
    assert figure.options == replace(options, label_variable="area")
    project = set_control("summary", project, "x", "income")
    assert render_project("summary", project).figure.x.title == "income"


@pytest.mark.parametrize("settings_type", Settings.__subclasses__(), ids=lambda cls: cls.__name__)
def test_each_settings_class_has_a_record_with_its_defaults(settings_type):
    assert from_record(RECORD_TYPES[settings_type](), None) == settings_type()


def test_format_1_project_keeps_every_setting():
    project = load_project(FORMAT_1_PATH)
    variables = ("trust", "age", "party", "income", "region", "voted")
    assert project.active_model_id == 5
    expected_groups = (
        explore.ExploreSettings(("trust", "age"), *["democrat"] * 4, "column percents"),
        model.PlotLayoutSettings("region", "", frozendict(age="30", income="30")),
        model.CoefficientSelection(AGE_KEY),
        model.SummarySettings(True, ("education",)),
        model.HypothesisSettings(INTERACTION_KEY, INTERACTION_KEY),
        model.EffectsSettings(
            frozendict.fromkeys(variables, "Republican"),
            frozendict.fromkeys(variables, "Independent"),
        ),
        model.MeansSettings("region"),
        model.PredictSettings(
            values=frozendict(party="\0all", age="30", region="\0all", income="30")
        ),
        check.ResidualSettings("age × income"),
        check.InfluenceSettings(INTERACTION_KEY),
        compare.ModelSelection((1,)),
        compare.ValidationSettings("held-out", 30),
        compare.RowSelection("age"),
        compare.RegressionTableSettings(
            hidden_models=(1,),
            title="Trust",
            uncertainty="",
            is_uncertainty_inline=True,
            digits=8,
            star_levels=(0.1, 0.05),
            statistics=("n", "Coefficients (k)"),
            include_reference_rows=False,
            include_leading_zero=False,
            row_labels=frozendict({"age": "Age in years", "party\nRepublican": "GOP"}),
            row_order=("party", "age"),
            hidden_rows=("Intercept",),
            collapsed_rows=("region",),
        ),
        learn.TTestSettings(frozendict({AGE_KEY: "less"}), frozendict({AGE_KEY: 30})),
        learn.SumsOfSquaresSettings(central_percent=25),
        learn.MatrixSettings("covariance"),
        contents.ContentSettings(
            frozendict(
                inference="tests",
                effects="dummy-coding",
                predict="standardized",
                describe="missing",
            )
        ),
    )
    assert project.view_settings.groups == ViewSettings(expected_groups).groups
    assert len(project.view_settings.plots) == 8
    for view, plot in project.view_settings.plots.items():
        model_id = 2 if view == "classification" else 5
        shown_project = project.with_active_model(model_id).update_settings(
            model.PlotLayoutSettings, x_variable="age"
        )
        shown_project = shown_project.update_settings(compare.ValidationSettings, method="folds")
        page = render_project(view, shown_project)
        assert page.figure_items[0].controls[0].value == plot


def test_invalid_format_1_values_are_omitted():
    choices = {"paper.stars": "few", "paper.hidden": "{", "null.x": "1", "coefficient": "gone"}
    groups = convert_format_1_choices(choices, ["y ~ x"])["groups"]
    assert not any(value for group in groups for name, value in group.items() if name != "settings")


@pytest.mark.parametrize(
    ("content", "family", "expected_keys"),
    [
        ("inference", "gaussian", ["coefficients", "test"]),
        ("diagnostics", "gaussian", ["tests", "influential-rows"]),
        ("fit", "gaussian", ["sums-of-squares", "baseline", "narrowed-range"]),
        ("fit", "logit", ["classification", "statistics", "calibration"]),
        ("describe", "gaussian", ["variables"]),
        ("paper", "gaussian", ["regression-table"]),
    ],
)
def test_content_name_gives_the_tables_of_its_format_1_view(content, family, expected_keys):
    analysis = Analysis(make_project(make_spec("female ~ age", family=family)))
    assert [table.key for table in build_view_document(content, analysis).tables] == expected_keys


def test_content_name_gives_the_tab_of_a_format_1_project():
    [table] = build_view_document("describe", Analysis(load_project(FORMAT_1_PATH))).tables
    assert table.key == "missing-patterns"


@pytest.mark.parametrize(
    ("family", "expected_views"),
    [("gaussian", {"map", "classification"}), ("logit", {"map", "sums-of-squares", "simulation"})],
)
def test_view_that_cannot_serve_the_model_is_not_offered(family, expected_views):
    analysis = Analysis(make_project(make_spec("female ~ age", family=family)))
    assert VIEWS.keys() - list_offered_views(analysis) == expected_views


def test_views_have_distinct_titles():
    assert len({view.title for view in VIEWS.values()}) == len(VIEWS)
