"""The fitted plot's panels and held values, group colours, and the residual segments."""

import numpy as np
import pandas as pd
import pytest

from support import ROOT, build_view_page, load_survey, make_project, make_source, make_spec
from workbench.data.steps.compute import Compute
from workbench.data.steps.rows import Filter
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.view_settings.model import FittedPlotSettings, PlotLayoutSettings
from workbench.report.controls import ControlRow
from workbench.report.figure import Band, Line
from workbench.report.group_colours import remove_duplicate_colours
from workbench.report.registry import render_view
from workbench.report.residual_segments import ResidualPanel, plot_residual_segments
from workbench.stats.spec import WeightType

R_PREDICTIONS = pd.read_csv(
    ROOT / "tests" / "reference" / "fitted_plots.csv", dtype={"series": str}
)
HELD_INCOME = frozendict(income="20,000")


def get_line_colours(formula, *steps, **spec_settings):
    figure = build_view_page("summary", make_spec(formula, **spec_settings), steps=steps).figure
    return {layer.label: layer.colour for layer in figure.all_layers if isinstance(layer, Line)}


def get_option_controls(page):
    rows = (item for item in page.figure_option_items if isinstance(item, ControlRow))
    return {control.label: control for row in rows for control in row.controls}


def iter_curves(figure, model):
    """Yield the band and line of each series in each panel, with R's rows for them."""
    expected = R_PREDICTIONS[R_PREDICTIONS.model == model]
    panels = {panel.title.removeprefix("region: "): panel.layers for panel in figure.panels}
    assert set(panels) == set(expected.panel)
    for (title, series), rows in expected.groupby(["panel", "series"]):
        [line] = (
            layer for layer in panels[title] if isinstance(layer, Line) and layer.label == series
        )
        [band] = (
            layer
            for layer in panels[title]
            if isinstance(layer, Band) and layer.colour == line.colour
        )
        yield band, line, rows


def test_panels_at_held_values_equal_r():
    spec = make_spec(
        "trust ~ age * party + income + region", weights="weight", weight_type=WeightType.PRECISION
    )
    page = build_view_page(
        "summary", spec, view_settings=[FittedPlotSettings("region", HELD_INCOME)]
    )
    for band, line, rows in iter_curves(page.figure, "linear"):
        actual = np.column_stack([line.x, line.y, band.lower, band.upper])[[0, -1]]
        np.testing.assert_allclose(actual, rows[["age", "fit", "lwr", "upr"]], rtol=1e-9)
    assert "Held fixed: income = 20" in page.figure.caption


def test_ordered_logit_has_a_line_for_each_answer_that_equals_r():
    spec = make_spec("q1 ~ age * female + income", family="ordered-logit")
    page = build_view_page("summary", spec, view_settings=[FittedPlotSettings("", HELD_INCOME)])
    for band, line, rows in iter_curves(page.figure, "ordered"):
        np.testing.assert_allclose(line.y[[0, -1]], rows.fit, atol=1e-5)
        assert ((band.lower > 0) & (band.lower < line.y) & (line.y < band.upper)).all()


def test_each_row_is_drawn_once_in_the_panel_of_its_level():
    page = build_view_page(
        "summary", "trust ~ age + party + region", view_settings=[FittedPlotSettings("region")]
    )
    region, drawn_rows = load_survey().data["region"], []
    for panel in page.figure.panels:
        rows = np.concatenate([layer.row_indices for layer in panel.scatter_layers])
        assert {f"region: {region.format_cell(row)}" for row in rows} == {panel.title}
        drawn_rows += rows.tolist()
    assert sorted(drawn_rows) == page.analysis.get_fit().model_frame.rows.tolist()


def test_facets_of_an_id_column_are_limited():
    source = make_source(
        y=np.arange(60.0) ** 0.5,
        x=np.arange(60.0) % 7,
        id=[f"r{index // 2}" for index in range(60)],
    )
    figure = build_view_page(
        "summary",
        "y ~ x + id",
        data=source,
        view_settings=[PlotLayoutSettings(grouping=""), FittedPlotSettings("id")],
    ).figure
    assert len(figure.panels) == 12
    assert "The 12 largest of 30 panels are drawn." in figure.caption


def test_held_value_is_validated_and_extrapolation_is_stated():
    page = build_view_page("summary", "trust ~ age + income")
    control = get_option_controls(page)["income"]
    for text in ("plenty", "1 2"):
        with pytest.raises(UserError, match=text):
            control.apply_value(page.project, text)
    changed = render_view("summary", Analysis(control.apply_value(page.project, "-5")))
    assert "Outside the observed range: income." in changed.figure.caption


def test_only_one_of_exclusive_dummies_is_held_at_one():
    page = build_view_page(
        "summary",
        "trust ~ age + republican + democrat",
        view_settings=[PlotLayoutSettings(grouping="")],
    )
    for index in ("1", "2"):
        control = get_option_controls(page)["republican / democrat"]
        page = render_view("summary", Analysis(control.apply_value(page.project, index)))
    assert "republican = 0 and democrat = 1" in page.figure.caption


def test_level_keeps_its_colour_when_terms_reference_or_filter_change():
    colours = get_line_colours("trust ~ age + party")
    assert len(set(colours.values())) == 3
    references = (("party", "Republican"),)
    assert get_line_colours("income ~ age * party + female", references=references) == colours
    del colours["Democrat"]
    assert get_line_colours("trust ~ age + party", Filter('party != "Democrat"')) == colours


@pytest.mark.parametrize(
    ("formula", "steps"),
    [
        ("trust ~ age + factor(education)", ()),
        (
            "trust ~ age + school",
            (Compute("school", 'ifelse(education < 2, "a", ifelse(education < 3, "b", "c"))'),),
        ),
    ],
)
def test_numeric_or_derived_level_keeps_its_colour_under_a_filter(formula, steps):
    colours = get_line_colours(formula, *steps)
    filtered_colours = get_line_colours(formula, Filter("education > 1"), *steps)
    assert filtered_colours.items() < colours.items()


def test_dummy_keeps_its_colour_when_the_other_dummies_change():
    colours = get_line_colours("trust ~ age + republican + democrat")
    assert len(set(colours.values())) == 3
    assert get_line_colours("trust ~ age + democrat + republican") == colours
    assert get_line_colours("trust ~ age + democrat")["democrat = 1"] == colours["democrat"]


def test_groups_beyond_the_palette_get_spare_colours():
    assert remove_duplicate_colours([0, 1, 12, 25]) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "formula", ["trust ~ age * party + income", "trust ~ education", "trust ~ 1"]
)
def test_residual_segments_do_not_cover_each_other(formula):
    grid = Analysis(make_project(formula)).get_reference_grid()
    figure = plot_residual_segments(grid, ResidualPanel.MODEL)
    segments, _, points = figure.layers
    assert len(set(points.x)) == len(points.x) == 30
    indices = np.searchsorted(grid.fit.model_frame.rows, points.row_indices)
    np.testing.assert_allclose(segments.y[1::2] - segments.y[::2], grid.fit.residuals[indices])
    assert figure.y_range == plot_residual_segments(grid, None).y_range
