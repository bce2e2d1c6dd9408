"""Applies the options for visibility, colour and point labels to a figure's layers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.data.dataset import Dataset
from workbench.errors import truncate_text
from workbench.project.figure_options import FigureElement
from workbench.report.figure.layers import (
    Band,
    Bars,
    Colour,
    Layer,
    Line,
    PointLabels,
    Points,
    get_element,
)

MAX_LABELLED_POINTS = 200  # in a panel with more points, only the outermost are labelled
OUTERMOST_POINT_COUNT = 15
_MAX_UNCROWDED_LABELS = 25
_MAX_LABEL_LENGTH = 30


def apply_layer_options(
    layers: Sequence[Layer],
    hidden_elements: Collection[FigureElement],
    colours: Mapping[Colour, str],
) -> list[Layer]:
    """Drop the layers of `hidden_elements`, and replace each colour that is a key of `colours`.

    Points inherit the legend label of a hidden line of their colour.
    """
    hidden_labels = {
        layer.colour: layer.label
        for layer in layers
        if isinstance(layer, Line) and layer.label and get_element(layer) in hidden_elements
    }
    visible_layers: list[Layer] = []
    for layer in layers:
        if get_element(layer) in hidden_elements:
            continue
        if isinstance(layer, Points) and not layer.label and layer.colour in hidden_labels:
            layer = replace(layer, label=hidden_labels[layer.colour])
        if isinstance(layer, Points | Line | Band | Bars) and layer.colour in colours:
            layer = replace(layer, colour=colours[layer.colour])
        visible_layers.append(layer)
    return visible_layers


def add_point_labels(
    layer_lists: Sequence[Sequence[Layer]], variable: str, data: Dataset
) -> tuple[Sequence[Sequence[Layer]], str]:
    """Label the points of each panel's layers with `variable`. Also return a caption note."""
    if variable not in data or not any(map(list_linked_layers, layer_lists)):
        return layer_lists, ""
    column, labelled_lists, notes = data[variable], [], dict[str, None]()
    for layers in layer_lists:
        x, y, row_indices, note = _select_labelled_points(list_linked_layers(layers))
        texts = [
            truncate_text(" ".join((column.format_cell(row) or "").split()), _MAX_LABEL_LENGTH)
            for row in row_indices.tolist()
        ]
        unlabelled_layers = [
            replace(layer, point_labels=()) if isinstance(layer, Points) else layer
            for layer in layers
        ]
        labelled_lists.append([*unlabelled_layers, PointLabels(x, y, texts)])
        notes[note] = None
    return labelled_lists, " ".join(filter(None, notes))


def list_linked_layers(layers: Sequence[Layer]) -> list[tuple[Points, Ints]]:
    """Return each point layer that is linked to dataset rows, with its row indices."""
    return [
        (layer, layer.row_indices)
        for layer in layers
        if isinstance(layer, Points) and layer.row_indices is not None
    ]


def _select_labelled_points(
    linked_layers: Sequence[tuple[Points, Ints]],
) -> tuple[Floats, Floats, Ints, str]:
    """Return x, y and the row indices of the points to label, and a note that describes them.

    Of too many points, those that the plot itself labels are selected, or else the outermost.
    """
    marked_layers = [(layer, rows) for layer, rows in linked_layers if layer.point_labels]
    other_layers = [(layer, rows) for layer, rows in linked_layers if not layer.point_labels]
    has_few_points = 0 < sum(len(rows) for _, rows in other_layers) <= MAX_LABELLED_POINTS
    selected_layers = other_layers if has_few_points else marked_layers or other_layers
    x = np.concatenate([np.empty(0), *(layer.x for layer, _ in selected_layers)])
    y = np.concatenate([np.empty(0), *(layer.y for layer, _ in selected_layers)])
    row_indices = np.concatenate([np.empty(0, np.intp), *(rows for _, rows in selected_layers)])
    indices = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    note = "Labels that do not fit are omitted." if len(indices) > _MAX_UNCROWDED_LABELS else ""
    if len(indices) > MAX_LABELLED_POINTS:
        distances = sum(
            ((values - values.mean()) / (values.std() or 1)) ** 2
            for values in (x[indices], y[indices])
        )
        indices = indices[
            np.argpartition(distances, -OUTERMOST_POINT_COUNT)[-OUTERMOST_POINT_COUNT:]
        ]
        note = "Only the outermost points are labelled."
    return x[indices], y[indices], row_indices[indices], note
