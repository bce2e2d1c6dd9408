"""Finds the step functions of a predictor, such as x > 12 or floor(x), and their thresholds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Bools, Floats
from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.language.functions import get_positional_arguments
from workbench.language.tree import Call, Expr

MAX_JUMPS = 20
_STEP_FUNCTIONS = frozenset(
    ("==", "!=", "<", "<=", ">", ">=", "%in%", "!", "&", "|", "%/%")
) | frozenset(("floor", "ceiling", "round", "as.integer", "as.Date", "factor", "as.factor"))
_MISSINGNESS_FUNCTIONS = frozenset(("is.na", "complete.cases", "row_count"))
# 64¹⁰ = 2⁶⁰ subdivisions reach adjacent doubles.
_REFINEMENT_GRID_SIZE = 65
_REFINEMENT_COUNT = 10
_THRESHOLD_SIGNIFICANT_DIGITS = 13
_ZERO_THRESHOLD_TOLERANCE = 1e-15  # relative to the distance between the observed neighbours


@dataclass(frozen=True)
class Dependence:
    """How expressions depend on one predictor."""

    step_nodes: tuple[Expr, ...]  # the innermost step functions of the predictor
    has_slope: bool  # False if the predictor occurs only inside step functions


@dataclass(frozen=True)
class Jump:
    """A threshold, with a value of the predictor immediately on either side of it."""

    threshold: float
    lower: float
    upper: float
    is_inclusive: bool  # True if the threshold itself belongs to the upper side, as in x >= 12
    observed_neighbours: tuple[float, float]


def find_dependence(trees: Iterable[Expr], predictor: Expr) -> Dependence:
    step_nodes: dict[Expr, None] = {}

    def has_slope(node: Expr) -> bool:
        if node == predictor:
            return True
        if not isinstance(node, Call) or node.function in _MISSINGNESS_FUNCTIONS:
            return False
        arguments = get_positional_arguments(node)
        if not sum(map(has_slope, arguments)):
            return False
        if node.function == "%%":
            step_nodes[Call("%/%", tuple(arguments))] = None
        elif node.function in _STEP_FUNCTIONS:
            step_nodes[node] = None
            return False
        return True

    sloped_count = sum(map(has_slope, trees))
    return Dependence(tuple(step_nodes), bool(sloped_count))


def evaluate_steps(
    step_nodes: Iterable[Expr], data: Dataset, overrides: Mapping[Expr, Column]
) -> Floats:
    """Return the (nodes, rows) values of `step_nodes`. Missing is infinity, which equals itself."""
    columns = [evaluate_expression(node, data, overrides) for node in step_nodes]
    return np.array([np.where(column.missing_mask, np.inf, column.values) for column in columns])


def find_jumps(
    compute_states: Callable[[Floats], Floats], observed_values: Floats
) -> list[Jump] | None:
    """Return the thresholds at which `compute_states` changes between the sorted, distinct
    `observed_values`, or None if there are more than MAX_JUMPS.
    """

    def find_changes(values: Floats) -> Bools:
        states = compute_states(values)
        return np.asarray((states[:, 1:] != states[:, :-1]).any(axis=0))

    jumps: list[Jump] = []
    for index in np.flatnonzero(find_changes(observed_values))[: MAX_JUMPS + 1].tolist():
        start, stop = neighbours = float(observed_values[index]), float(observed_values[index + 1])
        while find_changes(np.array([start, stop]))[0]:
            if len(jumps) == MAX_JUMPS:
                return None
            lower, upper = start, stop
            for _ in range(_REFINEMENT_COUNT):
                grid = np.linspace(lower, upper, _REFINEMENT_GRID_SIZE)
                change_index = int(np.argmax(find_changes(grid)))
                lower, upper = grid[change_index : change_index + 2].tolist()
            is_zero = abs(upper) <= _ZERO_THRESHOLD_TOLERANCE * (stop - neighbours[0])
            threshold = 0.0 if is_zero else float(f"{upper:.{_THRESHOLD_SIGNIFICANT_DIGITS}g}")
            is_inclusive = not find_changes(np.array([threshold, upper]))[0]
            jumps.append(Jump(threshold, lower, upper, is_inclusive, neighbours))
            start = upper
    return jumps
