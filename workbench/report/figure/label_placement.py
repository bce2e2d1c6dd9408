"""Positions text labels so that they cross no line, marker or other label.

Lengths are in the renderer's units, pixels or points, from the top left corner of the plot area.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Bools, Floats, Ints
from workbench.report.figure.layers import Bars, Line, Points, Range, ReferenceLine
from workbench.report.figure.model import Panel

_CLEARANCE = 1.5  # between a label and anything else
_GAPS = (0, 2, 4, 8, 13, 19, 26, 35, 46)  # beyond the marker's radius and the clearance
_MAX_GAP_WITHOUT_LEADER = 4
_OMISSION_COST = 200  # the leader length that is as undesirable as an omitted label
_LEADER_START_CELLS = 3  # which the point's own marker or segment may cover
_MAX_TIDY_LEADER_LENGTH = 14
_MAX_PASSES = 3
_MAX_UNCROWDED_LABELS = 60
_DIRECTION_COUNT = 16
_DIRECTION_COST = 1.5  # the gap that is as undesirable as a position left of the point
_AMBIGUITY_RATIO = 1.6  # a label is ambiguous if another point is less than this times as distant


@dataclass(frozen=True)
class Viewport:
    """The size of a plot area and the data ranges that it shows."""

    width: float
    height: float
    x_range: Range
    y_range: Range

    def map_points(self, x: Floats, y: Floats) -> Floats:
        """Return the positions of the data points (`x`, `y`), of shape (n, 2)."""
        (left, right), (bottom, top) = self.x_range, self.y_range
        return np.column_stack(
            [(x - left) * self.width / (right - left), (top - y) * self.height / (top - bottom)]
        )

    def contains_points(self, positions: Floats) -> Bools:
        return np.asarray(((positions >= 0) & (positions <= (self.width, self.height))).all(axis=1))


@dataclass(frozen=True)
class PositionedLabel:
    text: str
    centre: tuple[float, float]
    size: tuple[float, float]
    leader: tuple[float, float, float, float] | None  # (x0, y0, x1, y1), from the marker

    @property
    def leader_length(self) -> float:
        return math.dist(self.leader[:2], self.leader[2:]) if self.leader else 0


@dataclass(frozen=True, eq=False)
class _LabelRequest:
    text: str
    anchor: Floats
    half_size: Floats
    centres: Floats  # the candidates; see `_list_candidates`
    leader_ends: Floats


class _OccupancyGrid:
    """Which unit cells of a plot area are covered."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.cells = np.zeros((int(viewport.height) + 1, int(viewport.width) + 1), bool)

    def _get_region(self, centre: Floats, half_size: Floats) -> Bools:
        (x, y), (half_width, half_height) = centre, half_size
        return self.cells[
            max(int(y - half_height), 0) : max(int(y + half_height) + 1, 0),
            max(int(x - half_width), 0) : max(int(x + half_width) + 1, 0),
        ]

    def is_free(self, centre: Floats, half_size: Floats) -> bool:
        return not self._get_region(centre, half_size).any()

    def add_rectangle(self, centre: Floats, half_size: Floats) -> None:
        self._get_region(centre, half_size)[:] = True

    def add_discs(self, positions: Floats, radius: float) -> None:
        height, width = self.cells.shape
        columns, rows = positions[self._viewport.contains_points(positions)].astype(np.intp).T
        reach = math.ceil(radius)
        centres = np.zeros((height + 2 * reach, width + 2 * reach), bool)
        centres[rows + reach, columns + reach] = True
        for row, column in itertools.product(range(2 * reach + 1), repeat=2):
            if math.hypot(row - reach, column - reach) <= radius:
                self.cells |= centres[row : row + height, column : column + width]

    def sample_polyline(self, vertices: Floats) -> Floats:
        """Return positions at most one unit apart along the visible part of a polyline."""
        starts, steps = vertices[:-1], np.diff(vertices, axis=0)
        is_finite = np.isfinite(steps).all(axis=1)
        starts, steps = starts[is_finite], steps[is_finite]
        # Liang–Barsky clipping: the visible part is start + t * step for t from `first` to `last`.
        divisors = np.where(steps == 0, np.finfo(float).eps, steps)
        crossings = np.array([-starts, self.cells.shape[::-1] - starts]) / divisors
        first = np.clip(crossings.min(axis=0).max(axis=1), 0, 1)
        last = np.clip(crossings.max(axis=0).min(axis=1), first, 1)
        counts = np.ceil((last - first) * np.hypot(*steps.T)).astype(np.intp) + 2
        indices = np.repeat(np.arange(len(counts)), counts)
        ranks = np.arange(len(indices)) - (np.cumsum(counts) - counts)[indices]
        proportions = first[indices] + (last - first)[indices] * ranks / (counts[indices] - 1)
        samples: Floats = starts[indices] + proportions[:, None] * steps[indices]
        return samples[self._viewport.contains_points(samples)]

    def get_cell_indices(self, start: Floats, end: Floats) -> tuple[Ints, ...]:
        """Return the row and column indices of the cells on a segment within the plot area."""
        samples = np.linspace(start, end, math.ceil(math.dist(start, end)) + 2)
        return tuple(samples.astype(np.intp).T[::-1])


def compute_label_layout(
    panel: Panel,
    viewport: Viewport,
    marker_radius: float,
    measure_text: Callable[[str], tuple[float, float]],
) -> list[PositionedLabel]:
    """Position the point labels of `panel`. A label without a free position is omitted.

    `measure_text` returns the width and height of a text. A label that is not adjacent to its
    point has a leader line.
    """
    labels = [
        (position, text)
        for layer in panel.point_labels
        for positions in (viewport.map_points(layer.x, layer.y),)
        for position, text, is_visible in zip(
            positions, layer.texts, viewport.contains_points(positions), strict=True
        )
        if text and is_visible
    ]
    if not labels:
        return []
    anchors = np.array([position for position, _ in labels])
    distances = np.linalg.norm(anchors[:, None] - anchors, axis=2)
    requests, is_crowded = [], len(labels) > _MAX_UNCROWDED_LABELS
    obstacles = _build_obstacle_grid(panel, viewport, marker_radius)
    summed_area = np.pad(obstacles.cells, ((1, 0), (1, 0))).cumsum(axis=0).cumsum(axis=1)
    # Points in clusters have the fewest free positions, so they choose first.
    for index in np.argsort(-np.exp(-distances / _GAPS[-1]).sum(axis=1), kind="stable").tolist():
        anchor, text = labels[index]
        half_size = np.array(measure_text(text)) / 2
        is_neighbour = (distances[index] > 0) & (distances[index] < 2 * (half_size[0] + _GAPS[-1]))
        centres, ends = _list_candidates(
            anchor, half_size, marker_radius, anchors[is_neighbour], is_crowded
        )
        is_inside = viewport.contains_points(centres - half_size)
        is_inside &= viewport.contains_points(centres + half_size)
        centres, ends = centres[is_inside], ends[is_inside]
        is_free = _count_covered_cells(summed_area, centres, half_size) == 0
        requests.append(_LabelRequest(text, anchor, half_size, centres[is_free], ends[is_free]))
    layouts = []
    # Each pass lets the labels that the last one omitted, or gave a leader, choose earlier.
    for _ in range(1 if is_crowded else _MAX_PASSES):
        label_obstacles, leader_obstacles = deepcopy(obstacles), _OccupancyGrid(viewport)
        leader_obstacles.add_discs(anchors, marker_radius - 1)
        results = [
            _assign_position(request, label_obstacles, leader_obstacles, marker_radius, False)
            or _assign_position(request, label_obstacles, leader_obstacles, marker_radius, True)
            for request in requests
        ]
        costs = [_OMISSION_COST if label is None else label.leader_length for label in results]
        layouts.append((sum(costs), [label for label in results if label]))
        if not any(costs):
            break
        requests = [requests[index] for index in np.argsort(np.negative(costs), kind="stable")]
    return min(layouts, key=lambda layout: layout[0])[1]


def _count_covered_cells(summed_area: Ints, centres: Floats, half_size: Floats) -> Ints:
    """Count the obstacle cells under each rectangle, from their summed-area table."""
    left, top = (centres - half_size).astype(np.intp).T
    right, bottom = (centres + half_size).astype(np.intp).T
    counts: Ints = summed_area[bottom, right] - summed_area[top, right]
    counts -= summed_area[bottom, left] - summed_area[top, left]
    return counts


def _assign_position(
    request: _LabelRequest,
    obstacles: _OccupancyGrid,
    leader_obstacles: _OccupancyGrid,
    marker_radius: float,
    allow_any_leader: bool,
) -> PositionedLabel | None:
    """Select the first free candidate of `request`, and add it to both grids.

    Without `allow_any_leader`, a leader must be short and cross no line.
    """
    anchor, half_size = request.anchor, request.half_size
    for centre, end in zip(request.centres, request.leader_ends, strict=True):
        if not obstacles.is_free(centre, half_size + _CLEARANCE):
            continue
        leader = None
        if not np.isnan(end[0]):
            start = anchor + (end - anchor) * (marker_radius + 1) / math.dist(anchor, end)
            cell_indices = obstacles.get_cell_indices(start, end)
            is_tidy = (
                math.dist(start, end) <= _MAX_TIDY_LEADER_LENGTH
                and not obstacles.cells[cell_indices][_LEADER_START_CELLS:].any()
            )
            if leader_obstacles.cells[cell_indices].any() or not (is_tidy or allow_any_leader):
                continue
            obstacles.cells[cell_indices] = leader_obstacles.cells[cell_indices] = True
            leader = start[0], start[1], end[0], end[1]
        obstacles.add_rectangle(centre, half_size + np.array([_CLEARANCE, 0]))
        leader_obstacles.add_rectangle(centre, half_size)
        size = 2 * half_size[0], 2 * half_size[1]
        return PositionedLabel(request.text, (centre[0], centre[1]), size, leader)
    return None


def _list_candidates(
    anchor: Floats, half_size: Floats, marker_radius: float, neighbours: Floats, is_crowded: bool
) -> tuple[Floats, Floats]:
    """Return the candidate centres of a label, best first, and the ends of their leader lines.

    The end is NaN for a candidate that needs no leader. The first candidate is `anchor` itself,
    which is free only if its marker is hidden. With `is_crowded`, where leaders would tangle, only
    adjacent and unambiguous positions are candidates.
    """
    ring_gaps = [gap for gap in _GAPS if gap <= _MAX_GAP_WITHOUT_LEADER or not is_crowded]
    angles = np.tile(np.arange(_DIRECTION_COUNT) * 2 * np.pi / _DIRECTION_COUNT, len(ring_gaps))
    gaps = np.repeat(ring_gaps, _DIRECTION_COUNT)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    radii = marker_radius + _CLEARANCE + 1 + gaps
    nearest_points = anchor + directions * radii[:, None]
    centres = nearest_points + half_size * np.clip(2 * directions, -1, 1)
    offsets = np.maximum(np.abs(centres[:, None] - neighbours) - half_size, 0)
    neighbour_distances = np.linalg.norm(offsets, axis=2).min(axis=1, initial=np.inf)
    is_ambiguous = neighbour_distances < _AMBIGUITY_RATIO * radii
    has_leader = gaps > _MAX_GAP_WITHOUT_LEADER
    costs = gaps + _DIRECTION_COST * (1 - directions[:, 0]) / 2 + np.abs(np.sin(2 * angles))
    # An ambiguous position without a leader is the last resort.
    costs += is_ambiguous * np.where(has_leader, _GAPS[3], 2 * _GAPS[-1])
    ends = np.where(has_leader[:, None], nearest_points - _CLEARANCE * directions, np.nan)
    order = np.argsort(costs, kind="stable")
    if is_crowded:
        order = order[~is_ambiguous[order]]
    return np.vstack([anchor, centres[order]]), np.vstack([[np.nan] * 2, ends[order]])


def _build_obstacle_grid(panel: Panel, viewport: Viewport, marker_radius: float) -> _OccupancyGrid:
    grid = _OccupancyGrid(viewport)
    markers: list[Floats] = [np.empty((0, 2))]
    line_samples: list[Floats] = [np.empty((0, 2))]
    for layer in panel.layers:
        match layer:
            case Points():
                markers.append(viewport.map_points(layer.x, layer.y))
            case Line() if layer.width:
                line_samples.append(grid.sample_polyline(viewport.map_points(*layer.to_polyline())))
            case ReferenceLine():
                vertices = layer.to_polyline(viewport.x_range, viewport.y_range)
                line_samples.append(grid.sample_polyline(viewport.map_points(*vertices)))
            case Bars():
                for start, end in zip(
                    viewport.map_points(layer.left, layer.top),
                    viewport.map_points(layer.right, layer.bottom),
                    strict=True,
                ):
                    grid.add_rectangle((start + end) / 2, np.abs(end - start) / 2)
    grid.add_discs(np.concatenate(markers), marker_radius)
    grid.add_discs(np.concatenate(line_samples), 1)
    return grid


def compute_end_label_positions(
    lines: Sequence[Line], viewport: Viewport, line_height: float
) -> list[float]:
    """Return the vertical centre of each line's label, beside its last visible point."""
    if not lines:
        return []
    end_values = []
    for line in lines:
        is_finite = np.isfinite(line.x) & np.isfinite(line.y)
        x, y = line.x[is_finite], line.y[is_finite]
        is_cut = x[0] < viewport.x_range[1] < x[-1]
        end_values.append(np.interp(viewport.x_range[1], x, y) if is_cut else y[-1])
    positions = viewport.map_points(np.zeros(len(lines)), np.array(end_values))[:, 1]
    order = np.argsort(positions)
    offsets = np.arange(len(order)) * line_height
    # Labels are `line_height` apart exactly if their positions minus `offsets` do not decrease.
    shifted = np.clip(positions[order], 0, viewport.height) - offsets
    monotone_fit = (np.maximum.accumulate(shifted) + np.minimum.accumulate(shifted[::-1])[::-1]) / 2
    highest = max(viewport.height - offsets[-1], line_height / 2)
    return list((np.clip(monotone_fit, line_height / 2, highest) + offsets)[np.argsort(order)])
