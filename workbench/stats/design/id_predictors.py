"""Detects predictors that identify rows, such as an ID or a name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Ints
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.data.row_fingerprints import ID_NAME_PATTERN, can_be_key
from workbench.errors import UserError, quote_text
from workbench.language.formula import Formula
from workbench.language.tree import Expr, Name, find_variable_names, format_expression_label
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.model_frame import ModelFrame

_MIN_ROW_COUNT = 5
# Levels per row. Names have a few duplicates; the units of a two-wave panel have about 0.5.
_MIN_LEVEL_PROPORTION = 0.8
_MAX_SCALE_POINTS = 11  # party_id, with this many values or fewer, is a rating scale
_UNIT_NAME_PATTERN = re.compile(
    r"(respondent|participant|subject|student|pupil|patient|person|employee|customer|case|record"
    r"|row|serial)[ _.]?(number|num|no|nr)?|seqn",
    re.IGNORECASE,
)
_TIME_NAME_PATTERN = re.compile(
    r"time|year|quarter|month|week|day|date|wave|period|trial|round|session|visit", re.IGNORECASE
)


@dataclass(frozen=True)
class IdPredictor:
    expression: Expr
    distinct_count: int
    row_count: int
    is_factor: bool

    @property
    def column_name(self) -> str:
        return find_variable_names(self.expression)[0]

    def describe_values(self) -> str:
        if self.distinct_count == self.row_count:
            return f"has a different value in each of the {self.row_count:,} rows"
        return f"has {self.distinct_count:,} different values in {self.row_count:,} rows"


def _build_id_error(predictor: IdPredictor, consequence: str) -> UserError:
    return UserError(
        f"{quote_text(format_expression_label(predictor.expression))} "
        f"{predictor.describe_values()}, as an ID or a name does. {consequence}",
        variable=predictor.column_name,
    )


def check_factor_levels(matrix: ModelMatrix) -> None:
    """Raise UserError if a main effect has one level per row. Each row must be one observation."""
    row_count = len(matrix.rows)
    for term in matrix.design.terms:
        if len(term.variables) == 1 and len(term.variables[0].levels) == row_count > 2:
            raise _build_id_error(
                IdPredictor(term.variables[0].expression, row_count, row_count, is_factor=True),
                "Each row would get its own coefficient, which leaves no residual degrees of "
                "freedom. Remove it from the predictors.",
            )


def _find_factor_id(expression: Expr, column: Column, rows: Ints) -> IdPredictor | None:
    if len(rows) < _MIN_ROW_COUNT or len(column.levels) < _MIN_LEVEL_PROPORTION * len(rows):
        return None
    level_count = len(column.get_observed_levels(rows))
    if level_count < _MIN_LEVEL_PROPORTION * len(rows):
        return None
    return IdPredictor(expression, level_count, len(rows), is_factor=True)


def _find_numeric_id(name: Name, column: Column, rows: Ints) -> IdPredictor | None:
    """The values 1, 2, … are also those of a time index or a dose, so the name must agree."""
    is_named_id = column.origin == "row names" or bool(ID_NAME_PATTERN.search(name.name))
    if (
        column.kind != Kind.NUMBER
        or len(rows) < _MIN_ROW_COUNT
        or not (is_named_id or _UNIT_NAME_PATTERN.fullmatch(name.name))
        or _TIME_NAME_PATTERN.search(name.name)
        or not can_be_key(column)
    ):
        return None
    distinct_count = len(np.unique(column.values[rows]))
    if distinct_count == len(rows) or (is_named_id and distinct_count > _MAX_SCALE_POINTS):
        return IdPredictor(name, distinct_count, len(rows), is_factor=False)
    return None


def find_id_predictors(model_frame: ModelFrame) -> Iterator[IdPredictor]:
    """Yield the factors with almost one level per row, and the numeric IDs."""
    data, rows = model_frame.data, model_frame.rows
    if len(model_frame.perfectly_predicted_rows):  # a logit drops each level that has one row
        rows = np.concatenate([rows, model_frame.perfectly_predicted_rows])
    for variable in model_frame.matrix.design.variables:
        expression, predictor = variable.expression, None
        if not variable.levels:
            if isinstance(expression, Name):
                predictor = _find_numeric_id(expression, data[expression.name], rows)
        elif model_frame.frequencies is None and (
            len(variable.levels) + len(model_frame.perfectly_predicted_rows)
            >= _MIN_LEVEL_PROPORTION * len(rows)
        ):
            predictor = _find_factor_id(expression, evaluate_expression(expression, data), rows)
        if predictor:
            yield predictor


def add_id_to_error(error: UserError, data: Dataset, formula: Formula) -> UserError:
    """Return an error that names a factor with almost one level per row, if any; else `error`."""
    for expression in formula.variables:
        try:
            column = evaluate_expression(expression, data)
        except UserError:
            return error
        if column.is_coded and (
            predictor := _find_factor_id(expression, column, np.flatnonzero(~column.missing_mask))
        ):
            if error.variable:  # it names a predictor that fails only because of the ID
                return _build_id_error(
                    predictor, "The model cannot be fitted with it. Remove it from the predictors."
                )
            return _build_id_error(predictor, str(error))
    return error
