"""The element-wise arithmetic functions and comparison operators of expressions."""

import functools
import operator
from collections.abc import Callable

import numpy as np

from workbench.data.arrays import Array, Floats

_MAX_ROUNDED_MAGNITUDE = 1e15  # round() returns x unchanged if the scaled value exceeds this


def _compute_log(x: Floats, base: Floats | None = None) -> Floats:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _round_half_even(x: Floats, digits: Floats | None = None) -> Floats:
    """Round as R does: to the nearer of the two candidate doubles, with ties to even."""
    scale = 1.0 if digits is None else 10.0 ** np.floor(digits + 0.5)
    scaled_floor = np.floor(x * scale)
    rounded_down, rounded_up = scaled_floor / scale, np.ceil(x * scale) / scale
    round_down_mask = (x - rounded_down < rounded_up - x) | (
        (x - rounded_down == rounded_up - x) & (scaled_floor % 2 == 0)
    )
    return np.where(
        np.abs(x * scale) > _MAX_ROUNDED_MAGNITUDE,
        x,
        np.where(round_down_mask, rounded_down, rounded_up),
    )


ARITHMETIC_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "+": lambda a, b=0.0: a + b,
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda a, b: a ** float(b[0]) if len(b) == 1 else a**b,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "log": _compute_log,
    "log10": np.log10,
    "log2": np.log2,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "round": _round_half_even,
    "floor": np.floor,
    "ceiling": np.ceil,
    "pmin": lambda *values: functools.reduce(np.minimum, values),
    "pmax": lambda *values: functools.reduce(np.maximum, values),
}
COMPARISON_OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
