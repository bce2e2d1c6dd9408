"""Evaluates an expression tree on a dataset, with R's rules for missing values."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.data.arithmetic import ARITHMETIC_FUNCTIONS, COMPARISON_OPERATORS
from workbench.data.arrays import Array, Floats
from workbench.data.coercion import as_dates, as_numbers, encode_for_comparison
from workbench.data.column import (
    Column,
    Kind,
    concatenate_columns,
    create_numeric_column,
    create_text_column,
    create_text_column_from_codes,
)
from workbench.data.dataset import Dataset
from workbench.data.factors import create_factor, move_level_first
from workbench.data.freezing import ExpressionFreezer
from workbench.data.level_scores import convert_to_scores
from workbench.data.multiple_answers import find_option_rows
from workbench.data.summaries import SUMMARIES, summarize_rows
from workbench.errors import UserError, format_list, quote_text
from workbench.language.functions import (
    RANDOM_FUNCTIONS,
    SUMMARY_FUNCTIONS,
    check_deterministic,
    get_positional_arguments,
    match_arguments,
)
from workbench.language.tree import (
    Call,
    Expr,
    Logical,
    Name,
    Number,
    Text,
    build_call,
    deparse,
    format_number,
)

_MAX_RANGE_SPAN = 1_000_000
_RANGE_END_TOLERANCE = 1e-10  # makes the end of start:stop inclusive, as in R


def evaluate_expression(
    node: Expr, data: Dataset, overrides: Mapping[Expr, Column] | None = None
) -> Column:
    """Evaluate `node` to a column with one value for each row of `data`.

    `overrides` maps subtrees to replacement columns, for prediction at specified values.
    """
    with np.errstate(all="ignore"):
        return _Evaluator(data, overrides or {}).evaluate_rows(node)


def evaluate_scored_operand(node: Expr, data: Dataset) -> tuple[Expr, Column]:
    """Return the expression whose levels `as.numeric(node)` scores, and its value."""
    with np.errstate(all="ignore"):
        return _Evaluator(data, {}).evaluate_scored_operand(node)


def evaluate_value_list(node: Expr, data: Dataset) -> Column:
    """Evaluate c(…), a range or any other expression, without repeating a single value."""
    with np.errstate(all="ignore"):
        return _Evaluator(data).evaluate_value_list(node)


def substitute_summaries(node: Expr, data: Dataset) -> Expr:
    """Replace summary calls such as mean(x) by their values on `data`, for use on other rows.

    Factor levels are made explicit wherever the result depends on their indices.
    """
    with np.errstate(all="ignore"):
        return ExpressionFreezer(_Evaluator(data)).freeze_tree(node)


def evaluate_and_freeze(node: Expr, data: Dataset) -> tuple[Column, Expr]:
    """Return `evaluate_expression` and `substitute_summaries`, computing each summary once."""
    evaluator = _Evaluator(data)
    with np.errstate(all="ignore"):
        return evaluator.evaluate_rows(node), ExpressionFreezer(evaluator).freeze_tree(node)


def _create_logical_column(values: Array, missing_mask: Array) -> Column:
    return Column(Kind.LOGICAL, np.where(missing_mask, np.nan, values))


@dataclass(frozen=True)
class _Evaluator:
    """Evaluates nodes on `data`. Each result has length 1 or one element for each row."""

    data: Dataset
    overrides: Mapping[Expr, Column] = field(default_factory=dict)
    summary_cache: dict[Expr, Column] = field(default_factory=dict)

    def evaluate_rows(self, node: Expr) -> Column:
        """Like `evaluate_node`, with a result of length 1 repeated for each row."""
        column, row_count = self.evaluate_node(node), len(self.data)
        return column if len(column) == row_count else column.take(np.zeros(row_count, np.intp))

    def evaluate_node(self, node: Expr) -> Column:
        if self.overrides and node in self.overrides:
            return self.overrides[node]
        match node:
            case Number(value):
                return create_numeric_column([value])
            case Text(value):
                return create_text_column([value])
            case Logical(value):
                return create_numeric_column([np.nan if value is None else value], Kind.LOGICAL)
            case Name(name):
                if self.data[name].shapes is not None:
                    raise UserError(
                        f"{quote_text(name)} contains map shapes and cannot be used in an "
                        "expression.",
                        variable=name,
                    )
                return self.data[name]
        if node.function in RANDOM_FUNCTIONS:
            check_deterministic(node)
        if node.function not in SUMMARY_FUNCTIONS:
            return self._evaluate_call(node, node.function, get_positional_arguments(node))
        if node not in self.summary_cache:
            arguments = get_positional_arguments(node)
            self.summary_cache[node] = self._evaluate_call(node, node.function, arguments)
        return self.summary_cache[node]

    def evaluate_numeric(self, node: Expr) -> Floats:
        column = self.evaluate_node(node)
        if column.is_coded and not column.level_codes:
            raise UserError(
                f"{quote_text(deparse(node, str))} contains text or categories, but a number is "
                "required. Compare it with ==, or convert it with as.numeric()."
            )
        return as_numbers(column).values

    def _evaluate_call(self, node: Call, function: str, arguments: Sequence[Expr]) -> Column:
        first_argument = arguments[0]
        if function in COMPARISON_OPERATORS or function == "-":
            self._check_time_units(node)
        if function in ARITHMETIC_FUNCTIONS:
            values = ARITHMETIC_FUNCTIONS[function](*map(self.evaluate_numeric, arguments))
            return self._create_arithmetic_result(function, arguments, values)
        if function in COMPARISON_OPERATORS:
            if any(
                re.fullmatch(r"\d{4} - \d\d? - \d\d?", deparse(argument)) for argument in arguments
            ):
                raise UserError(
                    f"In {quote_text(deparse(node))}, the unquoted date is parsed as a "
                    "subtraction. "
                    'Write it in quotes, as in "2024-12-31".'
                )
            is_ordering = function not in ("==", "!=")
            left, right = encode_for_comparison(
                self.evaluate_node(first_argument), self.evaluate_node(arguments[1]), is_ordering
            )
            return _create_logical_column(
                COMPARISON_OPERATORS[function](left, right), np.isnan(left) | np.isnan(right)
            )
        if function in SUMMARIES:
            all_values = np.concatenate([self.evaluate_numeric(argument) for argument in arguments])
            non_missing_values = all_values[~np.isnan(all_values)]
            return create_numeric_column(
                [SUMMARIES[function](non_missing_values) if len(non_missing_values) else np.nan]
            )
        match function:
            case "(" | "I":
                return self.evaluate_node(first_argument)
            case "!":
                left = self.evaluate_numeric(first_argument)
                return _create_logical_column(left == 0, np.isnan(left))
            case "&" | "|":
                left, right = map(self.evaluate_numeric, arguments)
                short_circuit_mask = (
                    (left == 0) | (right == 0)
                    if function == "&"
                    else (abs(left) > 0) | (abs(right) > 0)
                )
                missing_mask = ~short_circuit_mask & (np.isnan(left) | np.isnan(right))
                return _create_logical_column(short_circuit_mask == (function == "|"), missing_mask)
            case "%in%":
                left, right = encode_for_comparison(
                    self.evaluate_node(first_argument),
                    self.evaluate_value_list(arguments[1]),
                    False,
                )
                return create_numeric_column(
                    np.isin(left, right) | (np.isnan(left) & np.isnan(right).any()), Kind.LOGICAL
                )
            case "is.na":
                return create_numeric_column(
                    self.evaluate_node(first_argument).missing_mask, Kind.LOGICAL
                )
            case "complete.cases":
                missing_masks = (
                    self.evaluate_node(argument).missing_mask for argument in arguments
                )
                return create_numeric_column(
                    ~functools.reduce(np.logical_or, missing_masks), Kind.LOGICAL
                )
            case "quantile":
                return self._compute_quantile(
                    self.evaluate_numeric(first_argument), self.evaluate_numeric(arguments[1])
                )
            case "as.Date":
                return as_dates(self.evaluate_node(first_argument))
            case "ifelse":
                return self._evaluate_ifelse(
                    self.evaluate_numeric(first_argument), *map(self.evaluate_node, arguments[1:])
                )
            case "row_mean" | "row_sum" | "row_count":
                columns = map(self.evaluate_numeric, arguments)
                return create_numeric_column(summarize_rows(function, columns, len(self.data)))
            case "scale":
                return self.evaluate_node(substitute_summaries(node, self.data))
            case "factor" | "as.factor":
                return self._evaluate_factor(node)
            case "as.numeric" | "as.integer":
                operand, column = self.evaluate_scored_operand(first_argument)
                scores = convert_to_scores(column, operand)
                return (
                    scores
                    if function == "as.numeric"
                    else create_numeric_column(np.trunc(scores.values))
                )
            case "level_code":
                return as_numbers(self.evaluate_node(first_argument))
            case "relevel":
                factor = self.evaluate_node(first_argument).as_factor()
                return move_level_first(
                    factor, self.evaluate_node(arguments[1]), bool(self.overrides)
                )
            case "includes":
                return find_option_rows(*map(self.evaluate_node, arguments))
            case "as.character":
                factor = self.evaluate_node(first_argument).as_factor()
                return create_text_column_from_codes(factor.values, factor.levels)
        raise UserError(
            f"{quote_text(deparse(node))} is a list of values, which can only follow %in%."
        )

    def _create_arithmetic_result(
        self, function: str, arguments: Sequence[Expr], values: Floats
    ) -> Column:
        """A date or date-time plus or minus a number keeps its kind and time zone."""
        has_only_leaves = all(isinstance(argument, Name | Number) for argument in arguments)
        if function in ("+", "-") and has_only_leaves:
            operands = map(self.evaluate_node, arguments)
            temporal_operands = [
                column for column in operands if column.kind in (Kind.DATE, Kind.TIME)
            ]
            if len(temporal_operands) == 1:
                return Column(
                    temporal_operands[0].kind, values, time_zone=temporal_operands[0].time_zone
                )
        return Column(Kind.NUMBER, values)

    def _check_time_units(self, node: Call) -> None:
        """Reject operands for which R infers the unit from the data or mixes days with seconds."""
        kinds = [
            self.evaluate_node(argument).kind
            for argument in node.arguments
            if isinstance(argument, Name)
        ]
        if {*kinds} == {Kind.DATE, Kind.TIME}:
            raise UserError(
                f"{quote_text(deparse(node))} mixes a date with a date and time. Put the "
                "date-and-time variable inside as.Date()."
            )
        if node.function == "-" and kinds == [Kind.TIME, Kind.TIME]:
            seconds_expression = " - ".join(
                deparse(build_call("as.numeric", argument)) for argument in node.arguments
            )
            raise UserError(
                f"{quote_text(deparse(node))} does not specify its unit. For seconds write "
                f"{seconds_expression}, and divide that by 60 for minutes or by 3600 for hours."
            )

    @staticmethod
    def _compute_quantile(values: Floats, probabilities: Floats) -> Column:
        if len(probabilities) != 1 or not 0 <= probabilities[0] <= 1:
            raise UserError(
                "The argument probs of quantile() must be one probability from 0 to 1, as in "
                "quantile(x, 0.25). Received: "
                f"{format_list(map(format_number, probabilities.tolist()))}."
            )
        non_missing_values = values[~np.isnan(values)]
        return create_numeric_column(
            np.quantile(non_missing_values, probabilities) if len(non_missing_values) else [np.nan]
        )

    def evaluate_value_list(self, node: Expr) -> Column:
        """Evaluate a list of values: c(…), a range start:stop, or any other expression."""
        match node:
            case Call("c", elements):
                return concatenate_columns(
                    [self.evaluate_value_list(element) for element in elements]
                )
            case Call("(", (operand,)):
                return self.evaluate_value_list(operand)
            case Call(":", endpoints):
                start, stop = (float(self.evaluate_numeric(endpoint)[0]) for endpoint in endpoints)
                if not abs(stop - start) <= _MAX_RANGE_SPAN:
                    raise UserError(
                        f"The ends of the range {quote_text(deparse(node))} must differ by at most "
                        f"{_MAX_RANGE_SPAN:,}. Use < and >."
                    )
                return create_numeric_column(
                    start
                    + np.copysign(np.arange(abs(stop - start) + _RANGE_END_TOLERANCE), stop - start)
                )
        return self.evaluate_node(node)

    def _evaluate_ifelse(
        self, condition: Floats, true_column: Column, false_column: Column
    ) -> Column:
        if all(branch.level_codes or not branch.is_coded for branch in (true_column, false_column)):
            true_column, false_column = (
                as_numbers(branch) if branch.is_coded else branch
                for branch in (true_column, false_column)
            )
        row_indices = np.arange(max(len(condition), len(true_column), len(false_column)))
        source_indices = np.where(
            condition != 0,
            row_indices % len(true_column),
            len(true_column) + row_indices % len(false_column),
        )
        return concatenate_columns([true_column, false_column]).take_with_missing(
            np.where(np.isnan(condition), -1, source_indices)
        )

    def _evaluate_factor(self, node: Call) -> Column:
        arguments = match_arguments(node)
        levels, labels = (
            self.evaluate_value_list(arguments[key]) if key in arguments else None
            for key in ("levels", "labels")
        )
        return create_factor(node, self.evaluate_node(arguments["x"]), levels, labels)

    def evaluate_scored_operand(self, node: Expr) -> tuple[Expr, Column]:
        """Evaluate the argument of as.numeric(), which has two rules for a call of factor()."""
        match node:
            case Call("factor" | "as.factor", (operand,), ()):
                # factor() drops unobserved levels, which would change the scores of a scale.
                if (column := self.evaluate_node(operand)).origin == "ordered":
                    return operand, column
            case Call("factor") if match_arguments(node).keys() == {"x", "levels"}:
                # As in R, `levels` lists the values to score 1 to k, also if they are numbers.
                column = self.evaluate_node(node)
                ranks = tuple(map(float, range(1, len(column.levels) + 1)))
                return node, replace(column, level_codes=ranks)
        return node, self.evaluate_node(node)
