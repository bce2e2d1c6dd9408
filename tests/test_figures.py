"""Figure options, facets and label positions, in the model and in exported files."""

import io
import itertools
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from workbench.data.column import Column, Kind
from workbench.data.dataset import create_dataset
from workbench.export.figure_style import FigureStyle
from workbench.export.figures import render_figure
from workbench.project.figure_options import (
    AxisOptions,
    ExportOptions,
    FigureElement,
    FigureOptions,
    TickFormat,
)
from workbench.report.figure import (
    JITTER_NOTE,
    Axis,
    Band,
    Figure,
    Line,
    Panel,
    PointLabels,
    Points,
    build_intervals,
)
from workbench.report.figure.label_placement import (
    Viewport,
    compute_end_label_positions,
    compute_label_layout,
)
from workbench.report.figure.text_layout import wrap_text, wrap_tick_labels

X = np.arange(4.0)
DATA = create_dataset(
    {"name": Column(Kind.TEXT, np.arange(4), ("Ann", "Bo <b>", "Cy", "Di"))}, len(X)
)
BAND_NOTE = "Bands are 95% confidence intervals."
MARKER_RADIUS = 3


def build_figure(options=None):
    layers = [
        Points(X, np.array([0, 1, 0.2, 0.9]), 2, row_indices=np.arange(4)),
        Band(X, 0.3 + X / 10, 0.5 + X / 10, 2),
        Line(X, 0.4 + X / 10, 2, "Women"),
        build_intervals(X, X * 0 + 0.35, X, X * 0 + 0.45, "ink"),
    ]
    figure = Figure(
        "Title",
        Axis("Age"),
        Axis("Share"),
        layers,
        f"{BAND_NOTE} Held at the mean. {JITTER_NOTE}",
    )
    return figure.with_options(options or FigureOptions(), DATA)


def get_svg_texts(figure, style=None):
    root = ElementTree.fromstring(render_figure(figure, "svg", style or FigureStyle()))
    return [text.text.strip() for text in root.iter("{http://www.w3.org/2000/svg}text")]


def test_hidden_points_leave_the_range_and_the_caption():
    figure = build_figure(FigureOptions(hidden_elements=(FigureElement.POINTS,)))
    assert not figure.scatter_layers
    assert figure.y_range == pytest.approx((0.3 - 0.02, 0.8 + 0.02))
    assert figure.caption == f"{BAND_NOTE} Held at the mean."


def test_hidden_bands_include_interval_bars():
    figure = build_figure(FigureOptions(hidden_elements=(FigureElement.BANDS,)))
    assert [type(layer) for layer in figure.layers] == [Points, Line]
    assert figure.caption == f"Held at the mean. {JITTER_NOTE}"


def test_points_enter_the_legend_when_their_line_is_hidden():
    figure = build_figure(FigureOptions(hidden_elements=(FigureElement.LINES,)))
    assert [(type(layer), layer.label) for layer in figure.legend_layers] == [(Points, "Women")]


def test_colour_applies_to_all_layers_of_a_series():
    figure = build_figure(FigureOptions(colours=(("Women", "#123456"), ("Absent", "#ffffff"))))
    assert [layer.colour for layer in figure.layers] == ["#123456"] * 3 + ["ink"]
    assert b"#123456" in render_figure(figure, "svg")


def test_options_replace_those_applied_before():
    figure = build_figure(FigureOptions(title="Other", hidden_elements=(FigureElement.POINTS,)))
    restored = figure.with_options(FigureOptions(), DATA)
    assert (restored.title, restored.point_count) == ("Title", 4)


@pytest.mark.parametrize(
    ("minimum", "maximum", "expected"),
    [
        (0, 2, (0, 2)),
        (0.5, None, (0.5, 1.04)),
        (5, None, (5, 6.08)),
        (None, -5, (-6.08, -5)),
        (1e300, None, (-0.04, 1.04)),
    ],
)
def test_axis_limits_always_give_a_drawable_range(minimum, maximum, expected):
    figure = build_figure(FigureOptions(y=AxisOptions(minimum=minimum, maximum=maximum)))
    assert figure.y_range == pytest.approx(expected)


@pytest.mark.parametrize(
    ("tick_format", "upper", "expected"),
    [
        (TickFormat.NUMBER, 0.3, ["0.0", "0.1", "0.2", "0.3"]),
        (TickFormat.PROPORTION, 0.3, ["0%", "10%", "20%", "30%"]),
        (TickFormat.PERCENT, 30, ["0%", "10%", "20%", "30%"]),
    ],
)
def test_tick_format_includes_both_limits(tick_format, upper, expected):
    ticks = Axis(tick_format=tick_format).compute_ticks((0, upper), 4)
    assert [text for _, text in ticks] == expected
    assert ticks[-1][0] == pytest.approx(upper)


def test_export_has_the_saved_texts_labels_and_size():
    figure = build_figure(
        FigureOptions(
            title="",
            note="My note",
            y=AxisOptions("Support", 0, 0.95, TickFormat.PROPORTION),
            label_variable="name",
            export=ExportOptions(4, 3, 50),
        )
    )
    texts = set(get_svg_texts(figure))
    assert {"My note", "Support", "40%", "Ann", "Cy", "Di"} <= texts
    assert not {"Title", "Share", "Bo <b>"} & texts  # Bo's point is above the limit
    assert Image.open(io.BytesIO(render_figure(figure, "png"))).size == (200, 150)
    overridden = render_figure(figure, "png", FigureStyle(width=5))
    assert Image.open(io.BytesIO(overridden)).size == (250, 150)


def test_smallest_export_size_renders_with_long_texts():
    text = "A very long text " * 10
    figure = build_figure(FigureOptions(text, text, AxisOptions(text), AxisOptions(text)))
    assert Image.open(io.BytesIO(render_figure(figure, "png", FigureStyle(1, 1, 50)))).size == (
        50,
        50,
    )


def test_export_dialog_stores_only_changed_texts():
    figure = build_figure()
    style = replace(FigureStyle().resolve_defaults(figure), x_title="Years", width=7)
    assert style.to_options(figure) == FigureOptions(
        x=AxisOptions("Years"), export=ExportOptions(width=7)
    )


def test_extended_note_follows_the_automatic_caption():
    figure = build_figure()
    note = figure.to_note_option(f"Source: a survey. {figure.caption}")
    changed = replace(figure, caption="Held at 3.").with_options(FigureOptions(note=note), DATA)
    assert changed.caption == "Source: a survey. Held at 3."


def test_facets_share_ranges_and_one_legend():
    facets = [
        Panel(title, [Line(X, X + offset, 0, "Women")]) for title, offset in (("A", 0), ("B", 7))
    ]
    figure = Figure("", Axis("Age"), Axis(), [], facets=facets, legend_title="Gender")
    assert figure.y_range == pytest.approx((-0.4, 10.4))
    texts = get_svg_texts(figure)
    assert [texts.count(text) for text in ("A", "B", "Age", "Women", "Gender:")] == [1] * 5


def test_only_the_outermost_of_many_points_are_labelled():
    x, y = np.random.default_rng(0).normal(size=(2, 1000))
    x[17] = 50
    data = create_dataset({"id": Column(Kind.NUMBER, np.arange(1000.0))}, 1000)
    figure = Figure("", Axis(), Axis(), [Points(x, y, row_indices=np.arange(1000))])
    figure = figure.with_options(FigureOptions(label_variable="id"), data)
    [labels] = figure.panels[0].point_labels
    assert len(labels.texts) == 15
    assert labels.x[labels.texts.index("17")] == 50
    assert figure.caption == "Only the outermost points are labelled."


@pytest.mark.parametrize("seed", range(8))
def test_labels_cross_no_line_marker_or_label(seed):
    random = np.random.default_rng(seed)
    x, y = random.uniform(0, 400, 25), random.uniform(0, 300, 25)
    line = Line(np.array([-1e5, 1e5]), 150 + random.normal() * np.array([-1e4, 1e4]))
    texts = [f"label {index}" for index in range(len(x))]
    viewport = Viewport(400, 300, (0, 400), (0, 300))
    labels = compute_label_layout(
        Panel("", [Points(x, y), line, PointLabels(x, y, texts)]),
        viewport,
        MARKER_RADIUS,
        lambda text: (5 * len(text), 9),
    )
    assert sorted(label.text for label in labels) == sorted(texts)
    line_x = np.linspace(0, 400, 2000)
    line_points = np.column_stack([line_x, 300 - np.interp(line_x, line.x, line.y)])
    for label in labels:
        centre, half_size = np.array(label.centre), np.array(label.size) / 2
        assert (centre >= half_size).all()
        assert (centre + half_size <= (400, 300)).all()
        assert not (np.abs(line_points - centre) <= half_size).all(axis=1).any()
        gaps = np.maximum(np.abs(np.column_stack([x, 300 - y]) - centre) - half_size, 0)
        assert np.hypot(*gaps.T).min() > MARKER_RADIUS
    for first, second in itertools.combinations(labels, 2):
        distance = np.abs(np.subtract(first.centre, second.centre))
        assert (distance >= np.add(first.size, second.size) / 2).any()


def test_end_labels_are_apart_inside_the_plot_and_follow_the_x_limit():
    viewport = Viewport(100, 100, (0, 1), (0, 1))
    crowded_lines = [Line(X, X * 0 + level) for level in (0.01, 0.03, 0.02)]
    assert compute_end_label_positions(crowded_lines, viewport, 10) == pytest.approx(
        [100, 80, 90], abs=2
    )
    assert compute_end_label_positions([Line(X, X / 4)], viewport, 10) == pytest.approx([75])


def test_text_wraps_before_it_is_elided():
    assert wrap_text("Strong Democrat", 10, len, 2) == ["Strong", "Democrat"]
    assert wrap_text("Strong Democrat", 10, len, 1) == ["Strong De…"]
    assert wrap_tick_labels(["Lean left", "Right"], 6, len) == ["Lean\nleft", "Right"]
    assert wrap_tick_labels(["Independent"], 6, len) is None
