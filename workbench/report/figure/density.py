"""The image that replaces the markers of a scatter plot with many points."""

from collections.abc import Iterable

import numpy as np

from workbench.data.arrays import Array
from workbench.report.figure.layers import Points, Range, resolve_colour

_MIN_DENSITY_ALPHA = 70  # of 255
_DENSITY_ALPHA_RANGE = 120


def render_density_image(
    layers: Iterable[Points], x_range: Range, y_range: Range, width: int = 300, height: int = 260
) -> Array:
    """Rasterize `layers` to an image of shape (`height`, `width`, RGBA), bottom row first.

    A pixel's colour is the mean colour of its points, and its opacity increases with their count.
    """
    (left, right), (bottom, top) = x_range, y_range
    total_counts, colour_sums = np.zeros(width * height), np.zeros((width * height, 3))
    for layer in layers:
        with np.errstate(invalid="ignore"):
            pixel_x = ((layer.x - left) * (width / (right - left))).astype(np.int32)
            pixel_y = ((layer.y - bottom) * (height / (top - bottom))).astype(np.int32)
        in_bounds_mask = (pixel_x >= 0) & (pixel_x < width) & (pixel_y >= 0) & (pixel_y < height)
        counts = np.bincount((pixel_y * width + pixel_x)[in_bounds_mask], minlength=width * height)
        total_counts += counts
        colour_sums += counts[:, None] * np.array(
            list(bytes.fromhex(resolve_colour(layer.colour)[1:]))
        )
    opacity = np.where(
        total_counts > 0,
        _MIN_DENSITY_ALPHA
        + _DENSITY_ALPHA_RANGE * np.log1p(total_counts) / np.log1p(max(total_counts.max(), 1)),
        0,
    )
    pixels = np.column_stack([colour_sums / np.maximum(total_counts, 1)[:, None], opacity])
    return pixels.astype(np.uint8).reshape(height, width, 4)
