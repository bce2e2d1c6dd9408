"""Polygons in a flat layout: one array of all vertices, with offsets for rings and shapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from workbench.data.arrays import Floats, Ints

_MIN_RING_VERTICES = 3
_MAX_ABS_LONGITUDE = 360
_MAX_ABS_LATITUDE = 90


@dataclass(frozen=True, eq=False)
class Shapes:
    """A shape is a contiguous range of rings, and its interior follows the even-odd rule."""

    vertices: Floats  # (vertices, 2)
    ring_starts: Ints  # (rings + 1,), offsets into vertices
    shape_starts: Ints  # (shapes + 1,), offsets into ring_starts
    is_geographic: bool  # longitude and latitude, rather than projected coordinates

    def __len__(self) -> int:
        return len(self.shape_starts) - 1

    def get_rings(self, shape_index: int) -> list[Floats]:
        starts = self.ring_starts[
            self.shape_starts[shape_index] : self.shape_starts[shape_index + 1] + 1
        ]
        return [self.vertices[start:stop] for start, stop in pairwise(starts)]

    def compute_oriented_rings(self, shape_index: int) -> list[Floats]:
        """Return the rings with holes oriented opposite to outer rings, for nonzero-rule fills."""
        rings, oriented_rings = self.get_rings(shape_index), []
        bounding_boxes = np.array([[*ring.min(axis=0), *ring.max(axis=0)] for ring in rings])
        for index, ring in enumerate(rings):
            enclosing_mask = (bounding_boxes[:, :2] <= bounding_boxes[index, :2]).all(axis=1) & (
                bounding_boxes[:, 2:] >= bounding_boxes[index, 2:]
            ).all(axis=1)
            point = ring[:2].mean(axis=0)
            crossing_count = sum(
                _count_ray_crossings(rings[other_index], *point)
                for other_index in np.flatnonzero(enclosing_mask)
                if other_index != index
            )
            x, y = (ring - ring[0]).T
            is_anticlockwise = x @ np.roll(y, -1) > y @ np.roll(x, -1)
            oriented_rings.append(
                ring if is_anticlockwise != bool(crossing_count % 2) else ring[::-1]
            )
        return oriented_rings

    @cached_property
    def bounds(self) -> Floats:
        """Bounding boxes with dimensions (shapes, 4): min x, min y, max x, max y."""
        starts = self.ring_starts[self.shape_starts[:-1]]
        minima = np.minimum.reduceat(self.vertices, starts)
        return np.hstack([minima, np.maximum.reduceat(self.vertices, starts)])

    def find_containing_shapes(self, x: float, y: float) -> list[int]:
        left, bottom, right, top = self.bounds.T
        candidate_indices = np.flatnonzero((left <= x) & (x <= right) & (bottom <= y) & (y <= top))
        return [
            index
            for index in candidate_indices.tolist()
            if sum(_count_ray_crossings(ring, x, y) for ring in self.get_rings(index)) % 2
        ]


def _count_ray_crossings(ring: Floats, x: float, y: float) -> int:
    """Count the edges of `ring` that a ray from (x, y) in the +x direction crosses."""
    next_vertices = np.roll(ring, -1, axis=0)
    straddling_mask = (ring[:, 1] > y) != (next_vertices[:, 1] > y)
    (x0, y0), (x1, y1) = ring[straddling_mask].T, next_vertices[straddling_mask].T
    return int(np.count_nonzero(x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)))


def pack_shapes(
    rows: Iterable[Sequence[Floats]], is_geographic: bool | None
) -> tuple[Shapes, Ints]:
    """Return the packed rings and each row's shape index (−1 if the row has no valid ring).

    If `is_geographic` is None, it is inferred from the range of the coordinates.
    """
    rings: list[Floats] = []
    shape_starts, shape_indices = [0], []
    for row in rows:
        valid_rings = [
            vertex_array[:, :2]
            for vertex_array in row
            if vertex_array.ndim == 2
            and len(vertex_array) >= _MIN_RING_VERTICES
            and vertex_array.shape[1] >= 2
        ]
        valid_rings = [ring for ring in valid_rings if np.isfinite(ring).all()]
        shape_indices.append(len(shape_starts) - 1 if valid_rings else -1)
        if valid_rings:
            rings += valid_rings
            shape_starts.append(len(rings))
    vertices = np.ascontiguousarray(np.concatenate([np.empty((0, 2)), *rings]))
    if is_geographic is None:
        is_geographic = bool((np.abs(vertices) <= [_MAX_ABS_LONGITUDE, _MAX_ABS_LATITUDE]).all())
    ring_starts = np.cumsum([0, *map(len, rings)])
    return Shapes(vertices, ring_starts, np.array(shape_starts), is_geographic), np.array(
        shape_indices, np.int32
    )
