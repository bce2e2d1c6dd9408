"""Replaces a column by a corrected copy, and keeps the derivations that still hold."""

from dataclasses import replace

import numpy as np

from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError
from workbench.language.tree import Expr, find_variable_names


def _is_reproduced(column: Column, derivation: Expr, data: Dataset) -> bool:
    """Whether `derivation` equals `column` in each row where neither is missing."""
    try:
        result = evaluate_expression(derivation, data)
    except UserError:
        return False
    if result.is_coded != column.is_coded:
        return False
    values = result.get_level_indices(column.levels) if column.is_coded else result.values
    return bool(np.all((values == column.values) | column.missing_mask | result.missing_mask))


def with_corrected_column(data: Dataset, name: str, column: Column) -> Dataset:
    """Replace the column `name` of `data`, which differs from `column` in cells or in metadata."""
    corrected_data = replace(
        data, columns=data.columns | {name: column}, numbered_data=data.get_numbered_data()
    )
    if column.values is data[name].values and column.levels == data[name].levels:
        return corrected_data
    derivations = frozendict(
        (derived_name, expression)
        for derived_name, expression in data.derivations.items()
        if name not in (derived_name, *find_variable_names(expression))
        or _is_reproduced(corrected_data[derived_name], expression, corrected_data)
    )
    return replace(corrected_data, derivations=derivations)
