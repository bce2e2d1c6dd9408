"""Renders a Figure as SVG, PDF or PNG with matplotlib. Lengths are in points."""

import io
import threading
import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox

from workbench.export.cells import sanitize_text
from workbench.export.figure_layers import MARKER_SIZE_SCALE, PanelRenderer
from workbench.export.figure_style import FigureStyle
from workbench.report.figure import Figure
from workbench.report.figure.axis import Ticks, compute_tick_spacing
from workbench.report.figure.label_placement import (
    Viewport,
    compute_end_label_positions,
    compute_label_layout,
)
from workbench.report.figure.text_layout import TICK_ROTATION_DEGREES, wrap_text, wrap_tick_labels

_FONTS = (
    *("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "Noto Sans", "Noto Sans CJK JP"),
    *(
        "Microsoft YaHei",
        "Malgun Gothic",
        "Yu Gothic",
        "Nirmala UI",
        "PingFang SC",
        "Arial Unicode MS",
    ),
)
_FIRST_CJK_CHARACTER = "\u2e80"
_POINTS_PER_INCH = 72
_FONT_SIZE = 9
_TITLE_FONT_SIZE = 10.5
_NOTE_FONT_SIZE = 7.5
_POINT_LABEL_FONT_SIZE = 7
_DENSE_TICK_FONT_SIZE = 6
_LINE_HEIGHT_RATIO = 1.25  # to the font size
_MARGIN = 4
_MAX_TITLE_LINES = 3
_MAX_NOTE_HEIGHT_PROPORTION = 0.4
_MAX_TICK_LABEL_PROPORTION = 0.36  # of the figure's width or height
_PLOT_AREA_PROPORTION = 0.8  # an estimate, for choosing ticks before the layout is known
_VERTICAL_TICK_SPACING = 24
_HORIZONTAL_TICK_SPACING = 30  # plus the width of a label
_LEGEND_HANDLE_WIDTH = 40
_LABEL_COLOUR = "#333333"
_lock = threading.Lock()  # matplotlib's rcParams are process-global


@cache
def _build_rc_params() -> dict[Any, Any]:
    installed_fonts = set(font_manager.get_font_names())
    return {
        "font.family": [*(name for name in _FONTS if name in installed_fonts), "sans-serif"],
        "font.size": _FONT_SIZE,
        "text.parse_math": False,  # a $ in a label is literal, not a mathtext delimiter
        "text.usetex": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "workbench",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "text.hinting": "no_hinting",  # the layout must not depend on the resolution
        "axes.axisbelow": True,
    }


def _measure_width(text: str, size: float = _FONT_SIZE, weight: str = "normal") -> float:
    font = font_manager.FontProperties(size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(sanitize_text(text), font, False)[0])


def _wrap_lines(
    text: str | None, width: float, max_lines: int, size: float = _FONT_SIZE, weight: str = "normal"
) -> list[str]:
    measure_width = partial(_measure_width, size=size, weight=weight)
    return wrap_text(sanitize_text(text or ""), width, measure_width, max_lines)


def _compute_text_height(lines: Sequence[str], size: float = _FONT_SIZE) -> float:
    return len(lines) * size * _LINE_HEIGHT_RATIO + _MARGIN if lines else 0


class _FigureRenderer:
    """Stacks the note, the legend, the x title, the panels and the title, from the bottom up."""

    def __init__(self, figure: Figure, style: FigureStyle) -> None:
        self.figure, self.style = figure, style.resolve_defaults(figure)
        export = style.get_export_options(figure)
        self.width, self.height = export.width * _POINTS_PER_INCH, export.height * _POINTS_PER_INCH
        self.canvas = Canvas((export.width, export.height), dpi=_POINTS_PER_INCH)
        self.transform = Affine2D().scale(1 / _POINTS_PER_INCH) + self.canvas.dpi_scale_trans
        self.ranges = style.ranges or (figure.x_range, figure.y_range)
        self.row_count, self.column_count = figure.compute_grid_shape(self.width, self.height)
        grid = self.canvas.add_gridspec(self.row_count, self.column_count)
        self.renderers = [
            PanelRenderer(
                figure,
                panel,
                self.canvas.add_subplot(grid[index]),
                self.ranges,
                export.is_greyscale,
            )
            for index, panel in enumerate(figure.panels)
        ]

    def _add_text(
        self, x: float, y: float, lines: Sequence[str], size: float = _FONT_SIZE, **properties: Any
    ) -> None:
        if lines:
            self.canvas.text(
                x, y, "\n".join(lines), size=size, transform=self.transform, **properties
            )

    def draw_figure(self) -> Canvas:
        style, text_width = self.style, self.width - 2 * _MARGIN
        for renderer in self.renderers:
            renderer.draw_layers()
        title = _wrap_lines(style.title, text_width, _MAX_TITLE_LINES, _TITLE_FONT_SIZE, "bold")
        self._add_text(
            _MARGIN, self.height - _MARGIN, title, _TITLE_FONT_SIZE, va="top", weight="bold"
        )
        top = self.height - _MARGIN - _compute_text_height(title, _TITLE_FONT_SIZE)
        max_note_lines = self.height * _MAX_NOTE_HEIGHT_PROPORTION / _NOTE_FONT_SIZE
        note = _wrap_lines(
            style.note, text_width, int(max_note_lines / _LINE_HEIGHT_RATIO), _NOTE_FONT_SIZE
        )
        self._add_text(_MARGIN, _MARGIN, note, _NOTE_FONT_SIZE, va="bottom")
        bottom = _MARGIN + _compute_text_height(note, _NOTE_FONT_SIZE)
        bottom += self._add_legend(bottom)
        x_title = _wrap_lines(style.x_title, self.width * _PLOT_AREA_PROPORTION, _MAX_TITLE_LINES)
        plot_bottom = bottom + _compute_text_height(x_title) - _MARGIN
        y_title = _wrap_lines(
            style.y_title, max(top - plot_bottom - 3 * _FONT_SIZE, _FONT_SIZE), _MAX_TITLE_LINES
        )
        end_label_width = max(
            (_measure_width(line.label, weight="bold") for line in self.figure.end_labelled_lines),
            default=0,
        )
        left, right = _compute_text_height(y_title), self.width - end_label_width - _MARGIN
        # In a very small figure the texts leave no room, and then overlap the plot.
        left, right = min(left, self.width / 3), max(right, self.width / 2)
        top = max(top, self.height * 3 / 4)
        plot_bottom = min(plot_bottom, self.height * 2 / 3)
        for index, renderer in enumerate(self.renderers):
            self._format_axes(renderer, index, right - left, top - plot_bottom)
        area = Bbox.from_extents(left, plot_bottom, right, top)
        rect = area.transformed(Affine2D().scale(1 / self.width, 1 / self.height)).bounds
        ConstrainedLayoutEngine(rect=rect).execute(self.canvas)
        plot_area = Bbox.union([renderer.axes.get_window_extent() for renderer in self.renderers])
        centre_x, centre_y = plot_area.get_points().mean(axis=0)
        self._add_text(centre_x, bottom, x_title, ha="center", va="bottom")
        self._add_text(
            _MARGIN, centre_y, y_title, ha="center", va="top", rotation=90, rotation_mode="anchor"
        )
        for renderer in self.renderers:
            self._add_labels(renderer)
        return self.canvas

    def _add_legend(self, bottom: float) -> float:
        """Add the legend above `bottom`, and return its height."""
        handles = {
            label: handle
            for renderer in self.renderers
            for label, handle in renderer.legend_handles.items()
        }
        if not handles:
            return 0
        max_width = self.width - 2 * _LEGEND_HANDLE_WIDTH
        labels = ["\n".join(_wrap_lines(label, max_width, _MAX_TITLE_LINES)) for label in handles]
        entry_width = max(map(_measure_width, handles)) + _LEGEND_HANDLE_WIDTH + _FONT_SIZE
        title, symbols = self.figure.legend_title, list(handles.values())
        column_count = max(1, int(self.width / entry_width))
        row_width = sum(_measure_width(text) + _LEGEND_HANDLE_WIDTH for text in (title, *handles))
        if title and row_width < self.width - _LEGEND_HANDLE_WIDTH:
            labels, symbols = [f"{title}:", *labels], [Patch(visible=False), *symbols]
            title, column_count = "", len(labels)
        legend = self.canvas.legend(
            symbols,
            [
                f" {sanitize_text(label)}" for label in labels
            ],  # a label that starts with "_" is omitted
            title="\n".join(_wrap_lines(title, max_width, _MAX_TITLE_LINES)),
            loc="lower center",
            bbox_to_anchor=(0.5, bottom / self.height),
            borderaxespad=0,
            handletextpad=0.3,
            columnspacing=1.2,
            ncols=column_count,
            frameon=False,
        )
        for handle in filter(None, legend.legend_handles):
            handle.set_alpha(1 if self.figure.is_map else 0.9)
        return float(legend.get_window_extent().height) + _MARGIN

    def _format_axes(
        self, renderer: PanelRenderer, index: int, width: float, height: float
    ) -> None:
        """Set the title, grid and ticks of panel `index`, of a grid of size `width` × `height`."""
        figure, axes, y_range = self.figure, renderer.axes, self.ranges[1]
        if figure.is_map:
            return
        if figure.has_grid:
            axes.grid(axis="y", color="#e8eaee", lw=0.6)
        panel_height = max(height / self.row_count - 2 * _FONT_SIZE, _FONT_SIZE)
        y_ticks = figure.y.compute_ticks(y_range, panel_height / _VERTICAL_TICK_SPACING)
        y_ticks, y_size = _select_fitting_ticks(y_ticks, panel_height)
        max_lines = max(int(panel_height / max(len(y_ticks), 1) / y_size / _LINE_HEIGHT_RATIO), 1)
        y_lines = [
            _wrap_lines(text, self.width * _MAX_TICK_LABEL_PROPORTION, max_lines, y_size)
            for _, text in y_ticks
        ]
        axes.set_yticks([position for position, _ in y_ticks], map("\n".join, y_lines), size=y_size)
        label_width = max((_measure_width(line) for lines in y_lines for line in lines), default=0)
        panel_width = max((width - label_width) / self.column_count - 3 * _MARGIN, _FONT_SIZE)
        self._set_x_ticks(axes, panel_width)
        axes.tick_params(
            labelleft=index % self.column_count == 0,
            labelbottom=index + self.column_count >= len(self.renderers),
        )
        if title := _wrap_lines(renderer.panel.title, panel_width, _MAX_TITLE_LINES):
            axes.set_title("\n".join(title), size=_FONT_SIZE)

    def _set_x_ticks(self, axes: Any, panel_width: float) -> None:
        ticks = self.figure.x.fit_ticks(
            self.ranges[0], panel_width, _HORIZONTAL_TICK_SPACING, _measure_width
        )
        ticks, size = _select_fitting_ticks(ticks, panel_width)
        texts = [sanitize_text(text) for _, text in ticks]
        spacing = compute_tick_spacing(ticks, self.ranges[0], panel_width)
        labels = wrap_tick_labels(texts, spacing, partial(_measure_width, size=size))
        if labels is None and size > _NOTE_FONT_SIZE:
            size = _NOTE_FONT_SIZE
            labels = wrap_tick_labels(texts, spacing, partial(_measure_width, size=size))
        properties = {}
        if labels is None:
            max_width = self.height * _MAX_TICK_LABEL_PROPORTION
            labels = ["".join(_wrap_lines(text, max_width, 1, size)) for text in texts]
            properties = {
                "rotation": TICK_ROTATION_DEGREES,
                "ha": "right",
                "va": "center",
                "rotation_mode": "anchor",
            }
        axes.set_xticks([position for position, _ in ticks], labels, size=size, **properties)

    def _add_labels(self, renderer: PanelRenderer) -> None:
        """Add the point labels and the end labels, whose positions depend on the final layout."""
        area = renderer.axes.get_window_extent()
        viewport = Viewport(max(area.width, 1), max(area.height, 1), *self.ranges)
        for label in compute_label_layout(
            renderer.panel,
            viewport,
            self.figure.point_style[0] * MARKER_SIZE_SCALE / 2,
            lambda text: (_measure_width(text, _POINT_LABEL_FONT_SIZE), _POINT_LABEL_FONT_SIZE),
        ):
            self._add_text(
                area.x0 + label.centre[0],
                area.y1 - label.centre[1],
                [sanitize_text(label.text)],
                _POINT_LABEL_FONT_SIZE,
                color=_LABEL_COLOUR,
                ha="center",
                va="center_baseline",
            )
            if label.leader:
                x0, y0, x1, y1 = label.leader
                renderer.axes.plot(
                    [area.x0 + x0, area.x0 + x1],
                    [area.y1 - y0, area.y1 - y1],
                    color=_LABEL_COLOUR,
                    lw=0.4,
                    transform=self.transform,
                )
        lines = self.figure.end_labelled_lines
        positions = compute_end_label_positions(lines, viewport, _FONT_SIZE * _LINE_HEIGHT_RATIO)
        for line, y in zip(lines, positions, strict=True):
            self._add_text(
                area.x1 + _MARGIN,
                area.y1 - y,
                [sanitize_text(line.label)],
                color=renderer.resolve_output_colour(line.colour),
                va="center",
                weight="bold",
            )


def _select_fitting_ticks(ticks: Ticks, axis_length: float) -> tuple[Ticks, float]:
    """Return the `ticks` that fit in `axis_length`, one line of text each, and their font size."""
    if len(ticks) * _FONT_SIZE * _LINE_HEIGHT_RATIO <= axis_length:
        return ticks, _FONT_SIZE
    step = int(len(ticks) * _DENSE_TICK_FONT_SIZE / axis_length) + 1
    return ticks[::step], _DENSE_TICK_FONT_SIZE


def render_figure(figure: Figure, file_format: str, style: FigureStyle | None = None) -> bytes:
    """Render `figure` in `file_format`.

    If `style` is None the caption is omitted, because documents render it as text.
    """
    style, output = style or FigureStyle(note=""), io.BytesIO()
    with _lock, mpl.rc_context(_build_rc_params()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")
        metadata = {"svg": dict.fromkeys(("Date", "Creator", "Format", "Type"))}.get(file_format)
        canvas = _FigureRenderer(figure, style).draw_figure()
        # Journals reject Type 3 fonts, but CJK fonts often have no TrueType outlines to embed.
        if all(
            max(text.get_text(), default="") < _FIRST_CJK_CHARACTER for text in canvas.findobj(Text)
        ):
            mpl.rcParams["pdf.fonttype"] = 42
        canvas.savefig(
            output,
            format=file_format,
            dpi=style.get_export_options(figure).dpi,
            metadata=metadata,
            facecolor="white",
        )
    return output.getvalue()
