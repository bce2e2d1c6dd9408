"""Replaces the parts of an expression that depend on a whole column by constants."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from workbench.data.arithmetic import ARITHMETIC_FUNCTIONS, COMPARISON_OPERATORS
from workbench.data.column import Column, Kind
from workbench.data.level_scores import RANK_BASES, find_level_scores
from workbench.language.functions import (
    SUMMARY_FUNCTIONS,
    get_positional_arguments,
    match_arguments,
)
from workbench.language.tree import (
    Call,
    Expr,
    Logical,
    Number,
    Text,
    build_call,
    build_factor_call,
    format_number,
    rewrite_tree,
)

# The results of these have no levels, so they need not be evaluated to find their scores.
_UNCODED_FUNCTIONS = frozenset(
    {*ARITHMETIC_FUNCTIONS, *COMPARISON_OPERATORS, "&", "|", "!", "%in%", "is.na", "includes"}
)


class Evaluator(Protocol):
    def evaluate_node(self, node: Expr) -> Column: ...

    def evaluate_scored_operand(self, node: Expr) -> tuple[Expr, Column]: ...


@dataclass(frozen=True)
class ExpressionFreezer:
    evaluator: Evaluator

    def freeze_tree(self, node: Expr) -> Expr:
        return rewrite_tree(node, self._freeze_call)

    def _freeze_call(self, node: Expr) -> Expr | None:
        match node:
            case Call("scale", (operand,), options):
                return self._expand_scale(self.freeze_tree(operand), dict(options))
            case Call("as.numeric" | "as.integer" | "level_code" as function):
                return self._build_score_lookup(function, get_positional_arguments(node)[0])
            case Call("factor") if "labels" in match_arguments(node):
                return self._add_explicit_levels(node)
            case Call(function) if function in SUMMARY_FUNCTIONS:
                return Number(float(self.evaluator.evaluate_node(node).values[0]))
        return None

    def _expand_scale(self, operand: Expr, options: dict[str, Expr]) -> Expr:
        if options.get("center") == Logical(False):
            sum_of_squares = build_call("sum", build_call("^", operand, Number(2)))
            count = build_call("sum", build_call("!", build_call("is.na", operand)))
            mean_square = build_call("/", sum_of_squares, build_call("-", count, Number(1)))
            divisor = build_call("sqrt", mean_square)
        else:
            divisor = build_call("sd", operand)
            operand = build_call("-", operand, self.freeze_tree(build_call("mean", operand)))
        if options.get("scale") == Logical(False):
            return operand
        return build_call("/", operand, self.freeze_tree(divisor))

    def _add_explicit_levels(self, factor: Call) -> Expr:
        arguments = {key: self.freeze_tree(value) for key, value in match_arguments(factor).items()}
        if "levels" not in arguments:
            levels = self.evaluator.evaluate_node(build_call("factor", arguments["x"])).levels
            arguments["levels"] = build_call("c", *map(Text, levels))
        return Call("factor", (arguments.pop("x"),), tuple(arguments.items()))

    def _build_score_lookup(self, function: str, operand: Expr) -> Expr | None:
        """Return None if each score can be read from its own level."""
        if isinstance(operand, Call) and operand.function in _UNCODED_FUNCTIONS:
            return None
        if function == "level_code":
            column = self.evaluator.evaluate_node(operand)
            if column.kind != Kind.CATEGORY or column.level_codes:
                return None
            scores = np.arange(1.0, len(column.levels) + 1)
        else:
            operand, column = self.evaluator.evaluate_scored_operand(operand)
            level_scores = find_level_scores(column) if column.is_coded else None
            if not level_scores or level_scores.basis not in RANK_BASES:
                return None
            scores = level_scores.values
        match operand:
            case Call("factor" | "as.factor", (inner,), ()):
                operand = inner
        labels = {
            level: format_number(score)
            for level, score in zip(column.levels, scores.tolist(), strict=True)
            if not np.isnan(score)
        }
        lookup = build_factor_call(self.freeze_tree(operand), map(Text, labels), labels.values())
        return build_call("as.numeric", lookup)
