"""The `Figure`: panels of layers on shared axes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.data.arrays import Array
from workbench.data.dataset import Dataset
from workbench.project.figure_options import AUTOMATIC_NOTE, FigureElement, FigureOptions
from workbench.report.figure.axis import Axis
from workbench.report.figure.density import render_density_image
from workbench.report.figure.layers import (
    JITTER_NOTE,
    Bars,
    Colour,
    Layer,
    Line,
    PointLabels,
    Points,
    PolygonLayer,
    Range,
    compute_layer_extent,
    get_element,
)
from workbench.report.figure.styling import add_point_labels, apply_layer_options

MAX_POINTS = 30_000  # above this count, points are drawn as a density image
# (exclusive maximum point count, diameter, opacity)
_POINT_STYLES = ((80, 7.5, 0.85), (700, 5.5, 0.55), (2000, 4.4, 0.4), (8000, 3.6, 0.24))
_DENSE_POINT_STYLE = (3, 0.14)
MAX_END_LABELS = 8
MAX_END_LABEL_LENGTH = 18
_LABELLED_PADDING_FACTOR = 2  # leaves room for the labels of the outermost points
_INTERVAL_NOTE_PATTERN = re.compile(r"(?:Bands are|Bars are|With) [\d.]+% confidence intervals\. ?")
_PANEL_ASPECT_RATIO = 0.8  # the preferred width / height of a facet


@dataclass(frozen=True, eq=False)
class Panel:
    """One facet of a figure."""

    title: str
    layers: Sequence[Layer]
    density_image: Array | None = None  # set by `Figure`; covers the figure's ranges

    @property
    def scatter_layers(self) -> list[Points]:
        return [
            layer for layer in self.layers if isinstance(layer, Points) and not layer.is_estimate
        ]

    @property
    def point_labels(self) -> list[PointLabels]:
        return [
            layer
            if isinstance(layer, PointLabels)
            else PointLabels(layer.x, layer.y, layer.point_labels)
            for layer in self.layers
            if isinstance(layer, PointLabels) or (isinstance(layer, Points) and layer.point_labels)
        ]


@dataclass(eq=False)
class Figure:
    """A plot. With `facets` it has one panel for each, and `layers` are drawn in all of them.

    The constructor computes the axis ranges and the density images, so that this work runs on a
    worker thread.
    """

    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    caption: str = ""
    tooltip_variables: Sequence[str] = ()  # names of the variables in the tooltip
    aspect_ratio: float = 0  # for maps: screen length of one y unit / screen length of one x unit
    facets: Sequence[Panel] = ()
    legend_title: str = ""
    group_colours: Mapping[str, Colour] = (
        frozendict()
    )  # of the groups that no layer is labelled with
    # The sentence of `caption` that describes an element, and is removed when that is hidden.
    # The usual sentences on jitter and on confidence intervals need no entry.
    element_notes: Mapping[FigureElement, str] = frozendict()
    key: str = ""  # identifies the figure's options in the view settings
    options: FigureOptions = field(
        default_factory=FigureOptions
    )  # those that `with_options` has applied
    automatic_caption: str | None = None  # set by `with_options`: the caption without a user's note
    original: Figure | None = None  # the figure before `with_options`
    x_range: Range = field(init=False)
    y_range: Range = field(init=False)
    panels: list[Panel] = field(init=False)

    def __post_init__(self) -> None:
        self.panels = [
            Panel(facet.title, [*facet.layers, *self.layers])
            for facet in self.facets or [Panel("", ())]
        ]
        self.x_range, self.y_range = _compute_ranges(self.x, self.y, self.all_layers)
        self.point_count = sum(
            len(layer.x) for panel in self.panels for layer in panel.scatter_layers
        )
        if self.point_count > MAX_POINTS:
            self.panels = [
                replace(
                    panel,
                    density_image=render_density_image(
                        panel.scatter_layers, self.x_range, self.y_range
                    ),
                )
                for panel in self.panels
            ]

    def with_options(self, options: FigureOptions, data: Dataset) -> Figure:
        """Return the figure as the screen and every export draw it with `options`.

        `data` is the dataset that the layers' `row_indices` refer to. Call this on a worker thread.
        """
        original = self.original or self
        if options == self.options:
            return self
        colours = {
            original.series_colours[name]: colour
            for name, colour in options.colours
            if name in original.series_colours
        }
        layer_lists, label_note = add_point_labels(
            [panel.layers for panel in original.panels], options.label_variable, data
        )
        panels = [
            Panel(panel.title, apply_layer_options(layers, options.hidden_elements, colours))
            for panel, layers in zip(original.panels, layer_lists, strict=True)
        ]
        x_range, y_range = _compute_ranges(
            original.x, original.y, [layer for panel in panels for layer in panel.layers]
        )
        caption = f"{original._describe_visible_elements(options)} {label_note}".strip()
        return replace(
            original,
            title=original.title if options.title is None else options.title,
            caption=caption
            if options.note is None
            else options.note.replace(AUTOMATIC_NOTE, caption).strip(),
            automatic_caption=caption,
            x=original.x.with_options(options.x, x_range),
            y=original.y.with_options(options.y, y_range),
            layers=() if original.facets else panels[0].layers,
            facets=panels if original.facets else (),
            options=options,
            original=original,
        )

    def to_note_option(self, text: str) -> str | None:
        """Return the `FigureOptions.note` for an edited caption.

        An intact copy of the automatic caption in `text` keeps following the data.
        """
        caption = self.caption if self.automatic_caption is None else self.automatic_caption
        if text == caption:
            return None
        return text.replace(caption, AUTOMATIC_NOTE) if caption else text

    def _describe_visible_elements(self, options: FigureOptions) -> str:
        caption = self.caption
        if FigureElement.BANDS in options.hidden_elements:
            caption = _INTERVAL_NOTE_PATTERN.sub("", caption)
        for element, note in ((FigureElement.POINTS, JITTER_NOTE), *self.element_notes.items()):
            if note and element in options.hidden_elements:
                caption = caption.replace(f"{note} ", "").replace(note, "")
        return caption.strip()

    @property
    def all_layers(self) -> list[Layer]:
        return [*(layer for facet in self.facets for layer in facet.layers), *self.layers]

    @property
    def scatter_layers(self) -> list[Points]:
        return [layer for panel in self.panels for layer in panel.scatter_layers]

    @property
    def is_map(self) -> bool:
        return any(isinstance(layer, PolygonLayer) for layer in self.layers)

    @property
    def has_grid(self) -> bool:
        """Whether grid lines are drawn. They would cross the point labels."""
        return not (
            FigureElement.GRID in self.options.hidden_elements
            or self.is_map
            or any(panel.point_labels for panel in self.panels)
        )

    @property
    def elements(self) -> list[FigureElement]:
        """The elements that the figure contains."""
        present = {
            *map(get_element, self.all_layers),
            FigureElement.GRID if self.has_grid else None,
        }
        return [element for element in FigureElement if element in present]

    @property
    def series_colours(self) -> dict[str, Colour]:
        """The colour of each labelled series, and under "" that of the unlabelled series."""
        colours = {
            layer.label: layer.colour
            for layer in self.all_layers
            if isinstance(layer, Points | Line | Bars) and layer.label
        } | dict(self.group_colours)
        has_default_colour = any(getattr(layer, "colour", None) == 0 for layer in self.all_layers)
        return {"": 0} | colours if has_default_colour and 0 not in colours.values() else colours

    @property
    def point_style(self) -> tuple[float, float]:
        """Marker diameter and opacity. Both decrease as `point_count` increases."""
        for max_count, diameter, opacity in _POINT_STYLES:
            if self.point_count < max_count:
                return diameter, opacity
        return _DENSE_POINT_STYLE

    @property
    def end_labelled_lines(self) -> list[Line]:
        """The lines labelled at their right endpoints instead of in the legend.

        Empty if the labels are too many or too long, if a labelled line is segmented, or if the
        figure has several panels.
        """
        labelled_lines = [
            layer
            for layer in self.panels[0].layers
            if isinstance(layer, Line) and layer.label and np.isfinite(layer.y).any()
        ]
        has_space = (
            len(self.panels) == 1
            and len(labelled_lines) <= MAX_END_LABELS
            and all(
                len(line.label) <= MAX_END_LABEL_LENGTH and not line.is_segmented
                for line in labelled_lines
            )
        )
        return labelled_lines if has_space else []

    @property
    def legend_layers(self) -> list[Points | Line | Bars]:
        end_label_texts = {line.label for line in self.end_labelled_lines}
        layers_by_label = {
            layer.label: layer
            for layer in self.all_layers
            if isinstance(layer, Points | Line | Bars) and layer.label
        }
        return [layer for label, layer in layers_by_label.items() if label not in end_label_texts]

    def compute_grid_shape(self, width: float, height: float) -> tuple[int, int]:
        """Return the row and column counts that give the largest panels in `width` × `height`."""
        count = len(self.panels)
        shapes = [(-(-count // columns), columns) for columns in range(count, 0, -1)]

        def compute_score(shape: tuple[int, int]) -> float:
            rows, columns = shape
            panel_height = min(width / columns / _PANEL_ASPECT_RATIO, height / rows)
            return panel_height * count / (rows * columns)  # empty cells lower the score

        return max(shapes, key=compute_score)


def _compute_ranges(x: Axis, y: Axis, layers: Sequence[Layer]) -> tuple[Range, Range]:
    extents = [compute_layer_extent(layer) for layer in layers]
    has_labels = any(isinstance(layer, PointLabels) for layer in layers)
    factor = _LABELLED_PADDING_FACTOR if has_labels else 1
    return (
        x.compute_range([bound for x_bounds, _ in extents for bound in x_bounds], factor),
        y.compute_range([bound for _, y_bounds in extents for bound in y_bounds], factor),
    )
