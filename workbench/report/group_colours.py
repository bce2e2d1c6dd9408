"""The palette index of each group.

It depends on the unfiltered data alone, so a group has one colour in every plot, whatever the
model's terms, its reference levels and the filters are.
"""

import contextlib
from collections.abc import Iterable

from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.derivations import inline_derivations
from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError
from workbench.language.tree import Name
from workbench.report.figure import PALETTE
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid
from workbench.stats.fit import FittedModel

# For the second of two groups: index 1 is too similar to index 0.
_CONTRASTING_COLOUR = 2


def _get_unfiltered_column(data: Dataset, name: str) -> Column:
    """Return column `name` with the rows that filters removed, as far as that is possible."""
    source = data.get_numbered_data()
    if name not in data.derivations:
        return source.columns.get(name, data[name])
    if len(source) > len(data) and (
        expression := inline_derivations(Name(name), data.derivations, data.derivations)
    ):
        with contextlib.suppress(UserError):
            return evaluate_expression(expression, source)
    return data[name]


def _get_dummy_colour(data: Dataset, name: str) -> int:
    """Return the colour of the rows where `name` is 1.

    It follows from the number of mutually exclusive dummies that directly precede the column.
    """
    is_covered, position = _get_unfiltered_column(data, name).values == 1, 0
    for previous_name in reversed(data.names[: data.names.index(name)]):
        column = _get_unfiltered_column(data, previous_name)
        if (
            len(column) != len(is_covered)
            or not column.is_binary
            or (is_covered & (column.values == 1)).any()
        ):
            break
        is_covered, position = is_covered | (column.values == 1), position + 1
    return (_CONTRASTING_COLOUR, 1)[position] if position < 2 else position + 1


def get_level_colours(data: Dataset, name: str, factor: Column | None = None) -> dict[str, int]:
    """Return the palette index of each level of column `name`. `factor` is its `as_factor()`."""
    column, unfiltered_column = data[name], _get_unfiltered_column(data, name)
    if unfiltered_column.is_binary and not column.is_coded and column.is_binary:
        return {"0": 0, "1": _get_dummy_colour(data, name)}
    levels = (column.as_factor() if factor is None else factor).levels
    if unfiltered_column is not column and set(levels) < set(
        unfiltered_levels := unfiltered_column.as_factor().levels
    ):
        levels = unfiltered_levels
    step = _CONTRASTING_COLOUR if len(levels) == 2 else 1
    return {level: index * step for index, level in enumerate(levels)}


def get_group_colours(reference_grid: ReferenceGrid, grouping: Grouping) -> list[int]:
    """Return the palette index of each group of `grouping`."""
    data = reference_grid.fit.model_frame.data
    predictors = reference_grid.grouping_predictors.get(grouping.name, ())
    if not predictors or predictors[0].is_interval_valued:
        return list(range(len(grouping.labels)))
    if len(predictors) > 1:
        return remove_duplicate_colours(
            next((_get_dummy_colour(data, name) for name, value in values.items() if value), 0)
            for values in grouping.predictor_values
        )
    [predictor] = predictors
    colours = get_level_colours(data, predictor.name, predictor.factor)
    levels = [
        predictor.column.format_value(values[predictor.name])
        for values in grouping.predictor_values
    ]
    return [colours.get(level, index) for index, level in enumerate(levels)]


def get_answer_colours(fit: FittedModel) -> dict[str, int]:
    """Return the palette index of each category of the outcome of `fit`."""
    outcome, categories = fit.spec.formula.outcome, fit.model_frame.outcome_categories
    colours = (
        get_level_colours(fit.model_frame.data, outcome.name) if isinstance(outcome, Name) else {}
    )
    indices = (colours.get(category, index) for index, category in enumerate(categories))
    return dict(zip(categories, remove_duplicate_colours(indices), strict=True))


def remove_duplicate_colours(colours: Iterable[int]) -> list[int]:
    """Replace each of `colours` that looks like an earlier one, while the palette has spares."""
    indices = [colour % len(PALETTE) for colour in colours]
    spare_indices = iter([index for index in range(len(PALETTE)) if index not in indices])
    return [
        next(spare_indices, index) if index in indices[:position] else index
        for position, index in enumerate(indices)
    ]
