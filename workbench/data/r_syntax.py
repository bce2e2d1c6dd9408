"""Formats R code fragments for steps and scripts. The data frame is always named `d`."""

from collections.abc import Iterable

import numpy as np

from workbench.data.coercion import coerce_to_kind_of
from workbench.data.column import Column, Kind, create_text_column
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression, evaluate_scored_operand
from workbench.data.level_scores import ScoreBasis, find_level_scores
from workbench.data.multiple_answers import build_option_pattern
from workbench.data.time_zones import get_utc_offset
from workbench.language.functions import get_positional_arguments, match_arguments, translate_to_r
from workbench.language.tree import (
    Call,
    Expr,
    Logical,
    Name,
    Number,
    Text,
    build_call,
    format_exact_number,
    format_identifier,
    format_string_literal,
    rewrite_tree,
    walk_tree,
)

_KIND_AGNOSTIC_FUNCTIONS = {
    *("(", "I", "c", "is.na", "complete.cases"),
    *("factor", "as.factor", "relevel", "as.character", "as.Date"),
}
_COMPARISON_OPERATORS = {"==", "!=", "<", "<=", ">", ">=", "%in%"}


def format_r_column(name: str, frame: str = "d") -> str:
    return f"{frame}${format_identifier(name)}"


def format_r_value(value: str | float | None) -> str:
    if value is None:
        return "NA"
    return format_string_literal(value) if isinstance(value, str) else format_exact_number(value)


def format_r_vector(values: Iterable[str | float | None]) -> str:
    literals = [format_r_value(value) for value in values]
    return literals[0] if len(literals) == 1 else f"c({', '.join(literals)})"


def _build_code_lookup(name: Name, column: Column) -> Expr:
    """Build the R expression that maps the factor `name` to the `level_codes` of `column`."""
    return build_call("[", build_call("c", *map(Number, column.level_codes)), name)


def build_r_time(seconds: float) -> Expr:
    """Build the R expression for an instant, which is the same in every local time zone."""
    text = str(np.datetime64(round(seconds * 1e6), "us")).replace("T", " ").removesuffix(".000000")
    return Call("as.POSIXct", (Text(text),), (("tz", Text("UTC")),))


def _is_text_literal(node: Expr) -> bool:
    """Whether `node` is a string, or a list of strings."""
    elements = node.arguments if isinstance(node, Call) and node.function == "c" else (node,)
    return all(isinstance(element, Text) for element in elements)


def _build_date_conversion(time: Expr, zone_name: str) -> Expr:
    if zone_name.startswith(("+", "-")):  # R has no zone names of the form -05:00
        time, zone_name = build_call("+", time, Number(get_utc_offset(0, zone_name))), ""
    return Call("as.Date", (time,), (("tz", Text(zone_name or "UTC")),))


def _build_time_operand(node: Expr, time_column: Column) -> Expr:
    """Replace the strings in `node` by the instants that they denote beside `time_column`."""

    def parse_text(subtree: Expr) -> Expr | None:
        if not isinstance(subtree, Text):
            return None
        instant = coerce_to_kind_of(create_text_column([subtree.value]), time_column)
        return build_r_time(float(instant.values[0]))

    return build_call("as.numeric", rewrite_tree(node, parse_text))


def _build_score_conversion(operand: Expr, column: Column) -> Expr | None:
    """Build R code for `as.numeric(operand)`; None if R's own function gives the same scores."""
    if not (column.is_coded and (scores := find_level_scores(column))):
        return None
    text = build_call("as.character", operand)
    match scores.basis:
        case ScoreBasis.NUMBERS if column.kind == Kind.CATEGORY:
            return build_call("as.numeric", text)
        case ScoreBasis.NUMBERS_WITH_UNIT:
            pattern = Text("^[^-+.0-9]*([-+.0-9]+).*$")
            return build_call("as.numeric", build_call("sub", pattern, Text("\\1"), text))
        case ScoreBasis.ANSWER_SCALE | ScoreBasis.LEVEL_ORDER if (
            scores.basis == ScoreBasis.ANSWER_SCALE or not column.count_by_level().all()
        ):
            levels = dict(zip(scores.values.tolist(), map(Text, column.levels), strict=True))
            ranks = range(1, int(np.nanmax(scores.values)) + 1)
            return build_call(
                "match", text, build_call("c", *(levels.get(rank, Text("")) for rank in ranks))
            )
    return None


def format_r_expression(node: Expr, data: Dataset) -> str:
    """Generate R code that evaluates to the same values, with implicit coercions made explicit."""

    def is_non_numeric(subtree: Expr) -> bool:
        column = evaluate_expression(subtree, data)
        return column.is_coded and not column.level_codes

    def coerce_argument(subtree: Expr, parent: Call, argument_index: int) -> Expr:
        if not isinstance(subtree, Name) or subtree.name not in data:
            return rewrite_tree(subtree, coerce_call)
        column = data[subtree.name]
        if parent.function in _KIND_AGNOSTIC_FUNCTIONS:
            levels = match_arguments(parent).get("levels") if parent.function == "factor" else None
            has_numeric_levels = levels and not any(
                isinstance(level_node, Text) for level_node in walk_tree(levels)
            )
            return (
                _build_code_lookup(subtree, column)
                if has_numeric_levels and column.level_codes
                else subtree
            )
        if parent.function == "ifelse" and argument_index:
            if column.level_codes and not any(
                map(is_non_numeric, get_positional_arguments(parent)[1:])
            ):
                return _build_code_lookup(subtree, column)
            return build_call("as.character", subtree) if column.kind == Kind.CATEGORY else subtree
        has_text_operand = any(
            isinstance(descendant, Text)
            or (
                isinstance(descendant, Name)
                and descendant != subtree
                and data[descendant.name].is_coded
            )
            for descendant in walk_tree(parent)
        )
        if parent.function in _COMPARISON_OPERATORS and has_text_operand:
            needs_conversion = column.kind == Kind.DATE and parent.function == "%in%"
            return build_call("as.character", subtree) if needs_conversion else subtree
        if column.level_codes:
            return _build_code_lookup(subtree, column)
        is_date_arithmetic = (
            parent.function in ("+", "-", "as.numeric", "level_code") and column.kind == Kind.DATE
        )
        needs_conversion = column.kind in (Kind.DATE, Kind.TIME) and not is_date_arithmetic
        return build_call("as.numeric", subtree) if needs_conversion else subtree

    def translate_special_call(call: Call) -> Expr | None:
        """Translate the calls for which R has no function, or another rule; else return None."""
        match call.function, get_positional_arguments(call):
            case "as.numeric" | "as.integer", [argument]:
                operand, column = evaluate_scored_operand(argument, data)
                if operand is not argument:
                    return coerce_call(build_call(call.function, operand))
                scores = _build_score_conversion(rewrite_tree(operand, coerce_call), column)
                return (
                    build_call("trunc", scores)
                    if scores and call.function == "as.integer"
                    else scores
                )
            case "as.Date", [operand] if (
                column := evaluate_expression(operand, data)
            ).kind == Kind.TIME:
                return _build_date_conversion(translate_time(operand), column.time_zone)
            case "includes", [operand, option, separator]:
                texts = (
                    evaluate_expression(item, data).format_cell(0) or ""
                    for item in (option, separator)
                )
                operand = rewrite_tree(operand, coerce_call)
                arguments = Text(build_option_pattern(*texts)), operand
                search = Call("grepl", arguments, (("perl", Logical(True)),))
                return build_call("ifelse", build_call("is.na", operand), Logical(None), search)
            case function, [left, right] if function in _COMPARISON_OPERATORS:
                for index, (time, text) in enumerate(((left, right), (right, left))):
                    if (
                        _is_text_literal(text)
                        and (column := evaluate_expression(time, data)).kind == Kind.TIME
                    ):
                        operands = (
                            build_call("as.numeric", translate_time(time)),
                            _build_time_operand(text, column),
                        )
                        return build_call(function, *(operands[::-1] if index else operands))
        return None

    def translate_time(subtree: Expr) -> Expr:
        """A time plus or minus a number stays a time in R only without `as.numeric`."""
        has_only_leaves = isinstance(subtree, Call) and not any(
            isinstance(argument, Call) for argument in subtree.arguments
        )
        return subtree if has_only_leaves else rewrite_tree(subtree, coerce_call)

    def coerce_call(subtree: Expr) -> Expr | None:
        if not isinstance(subtree, Call):
            return None
        if (replacement := translate_special_call(subtree)) is not None:
            return replacement
        arguments = tuple(
            coerce_argument(argument, subtree, index)
            for index, argument in enumerate(subtree.arguments)
        )
        return Call(subtree.function, arguments, subtree.named_arguments)

    return translate_to_r(rewrite_tree(node, coerce_call))
