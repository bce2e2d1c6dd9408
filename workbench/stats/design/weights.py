"""Validation of a weight variable, and the weight type that its values suggest."""

import numpy as np

from workbench.data.arrays import Bools, Floats, Ints
from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.evaluate import substitute_summaries
from workbench.data.memory import require_memory
from workbench.errors import UserError, format_row_numbers, quote_text
from workbench.language.tree import Expr, find_variable_names
from workbench.stats.fixes import ChangeWeightType
from workbench.stats.spec import ModelSpec, WeightType

_INTEGER_TOLERANCE = 1e-9  # allows for rounding error in a computed count
_MAX_OBSERVATION_COUNT = 2**53  # float64 does not represent every larger integer
# Integer weights resemble counts if they are small, or if the data is a short table of cells.
_MAX_MEDIAN_COUNT = 10
_MAX_TABLE_ROWS = 150
_MAX_MEDIAN_TABLE_COUNT = 1000
_BYTES_PER_REPEATED_VALUE = 32  # the value, its row index and number, and a temporary


def find_non_integers(values: Floats) -> Bools:
    """Return a mask of the `values` that are finite and not integers."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.abs(values - np.rint(values)) > _INTEGER_TOLERANCE)


def suggest_weight_type(column: Column) -> WeightType:
    """Return FREQUENCY if the numeric `column` resembles counts, and SAMPLING otherwise.

    Many surveys publish integer sampling weights. Treating those as counts would overstate the
    precision, so large integers in a long dataset suggest SAMPLING.
    """
    values = column.values[column.values > 0]
    if not len(values) or find_non_integers(values).any():
        return WeightType.SAMPLING
    max_median = _MAX_MEDIAN_TABLE_COUNT if len(values) <= _MAX_TABLE_ROWS else _MAX_MEDIAN_COUNT
    return WeightType.FREQUENCY if np.median(values) <= max_median else WeightType.SAMPLING


def get_validated_weights(data: Dataset, name: str, rows: Ints) -> Floats:
    """Return column `name` at `rows`. Raise UserError if it is coded, negative or all zero."""
    if data[name].is_coded:
        raise UserError(
            f"Weights must be numeric, but {quote_text(name)} is text or categorical.",
            variable=name,
        )
    weights: Floats = data[name].values[rows]
    if (weights < 0).any():
        rows_text = format_row_numbers(data.row_numbers[rows[weights < 0]].tolist())
        raise UserError(
            f"Weights must be 0 or greater, but {quote_text(name)} is negative in {rows_text}.",
            variable=name,
        )
    if not weights.any():
        raise UserError(
            f"The weight variable {quote_text(name)} is 0 in every row. At least one weight must "
            "be positive.",
            variable=name,
        )
    return weights


def get_model_weights(data: Dataset, spec: ModelSpec, rows: Ints, count_requirement: str) -> Floats:
    """Return the weights of `spec` at `rows`. Raise UserError if they do not suit their type.

    `count_requirement` is the clause that explains why frequency weights must be integers.
    """
    weights, name = get_validated_weights(data, spec.weights, rows), quote_text(spec.weights)
    if not spec.has_frequency_weights:
        return weights
    if (is_non_integer := find_non_integers(weights)).any():
        rows_text = format_row_numbers(data.row_numbers[rows[is_non_integer]].tolist())
        raise UserError(
            f"{count_requirement}, but {name} is not an integer in {rows_text}. For survey "
            "weights, "
            "use sampling weights (--sampling-weights).",
            suggested_fixes=[ChangeWeightType(WeightType.SAMPLING)],
        )
    if weights.sum() > _MAX_OBSERVATION_COUNT:
        raise UserError(
            f"The frequency weights {name} sum to {weights.sum():.3g}, which exceeds the maximum "
            f"of {_MAX_OBSERVATION_COUNT:.3g} observations. Use another weight type."
        )
    return np.rint(weights)


def freeze_summaries(expression: Expr, data: Dataset, spec: ModelSpec) -> Expr:
    """Replace summaries such as mean(x) in `expression` by their values over the observations.

    With frequency weights, a row enters a summary once for each observation that it represents.
    """
    frozen_expression = substitute_summaries(expression, data)
    if frozen_expression == expression or not spec.has_frequency_weights:
        return frozen_expression
    column = data[spec.weights]
    counts = np.where(np.isfinite(column.values), np.rint(column.values), 0).clip(0)
    if column.is_coded or not counts.any():
        return frozen_expression  # `get_model_weights` reports the error
    names = find_variable_names(expression)
    require_memory(
        counts.sum() * len(names) * _BYTES_PER_REPEATED_VALUE,
        f"A summary of {counts.sum():,.0f} observations",
    )
    repeated_rows = np.repeat(np.arange(len(data)), counts.astype(np.intp))
    return substitute_summaries(expression, data.select_columns(names).take(repeated_rows))
