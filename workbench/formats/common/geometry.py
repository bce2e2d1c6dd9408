"""Format-independent construction of a shape column from polygon rings."""

from collections.abc import Sequence

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column, Kind
from workbench.data.shapes import pack_shapes
from workbench.data.source import ImportIssue
from workbench.errors import format_count


def build_shape_column(
    rings_by_row: Sequence[Sequence[Floats]], is_geographic: bool | None
) -> tuple[Column | None, list[ImportIssue]]:
    """Return the column (None if no row has a polygon) and an issue for the skipped shapes.

    `is_geographic` is None if the file declares no coordinate reference system.
    """
    shapes, codes = pack_shapes(rings_by_row, is_geographic)
    skipped_count = int(np.count_nonzero(codes < 0))
    message = (
        f"Empty or non-polygon geometries are not drawn: {format_count(skipped_count, 'shape')}."
    )
    column = Column(Kind.SHAPE, codes, shapes=shapes) if len(shapes) else None
    return column, [ImportIssue(message)] if skipped_count else []


def is_geographic_crs(wkt: str) -> bool | None:
    """Whether the coordinate system `wkt` is longitude and latitude; None if `wkt` is blank."""
    return "PROJC" not in wkt.upper() if wkt.strip() else None
