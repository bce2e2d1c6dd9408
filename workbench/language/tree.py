"""The expression syntax tree. As in R, an operator or a pair of parentheses is a call."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

DEFAULT_SIGNIFICANT_DIGITS = 15  # as in R's as.character()
ROUND_TRIP_DIGITS = 17  # significant digits that identify any double


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Text:
    value: str


@dataclass(frozen=True)
class Logical:
    value: bool | None  # None is NA


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Expr, ...]
    named_arguments: tuple[tuple[str, Expr], ...] = ()  # named arguments


type Expr = Number | Text | Logical | Name | Call

# R's operator precedence, lowest first.
BINARY_PRECEDENCE = {
    **dict.fromkeys(["|"], 1),
    **dict.fromkeys(["&"], 2),
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], 4),
    **dict.fromkeys(["+", "-"], 5),
    **dict.fromkeys(["*", "/"], 6),
    **dict.fromkeys(["%in%", "%%", "%/%"], 7),
    **dict.fromkeys([":"], 8),
    **dict.fromkeys(["^"], 10),
}
UNARY_PRECEDENCE = {"!": 3, "-": 9, "+": 9}
_UNSPACED_OPERATORS = {"/", "^", ":", "%%", "%/%"}
_RESERVED_WORD_PATTERN = re.compile(
    r"if|else|repeat|while|function|for|next|break|in|TRUE|FALSE|NULL|Inf|NaN|NA|NA_\w+_|\.+\d*"
)
_SYNTACTIC_NAME_PATTERN = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")


def build_call(function: str, *arguments: Expr) -> Call:
    return Call(function, arguments)


def build_factor_call(operand: Expr, levels: Iterable[Expr], labels: Iterable[str] = ()) -> Call:
    """Build `factor(operand, levels = c(…), labels = c(…))`, without `labels` if it is empty."""
    named_arguments: list[tuple[str, Expr]] = [("levels", build_call("c", *levels))]
    if label_nodes := [Text(label) for label in labels]:
        named_arguments.append(("labels", build_call("c", *label_nodes)))
    return Call("factor", (operand,), tuple(named_arguments))


def walk_tree(node: Expr) -> Iterator[Expr]:
    """Yield `node` and its descendants in pre-order."""
    yield node
    if isinstance(node, Call):
        for child in (*node.arguments, *(value for _, value in node.named_arguments)):
            yield from walk_tree(child)


def find_variable_names(node: Expr) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(
            descendant.name for descendant in walk_tree(node) if isinstance(descendant, Name)
        )
    )


def rewrite_tree(node: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """Replace, top-down, each subtree for which `rule` returns a node instead of None."""
    replacement = rule(node)
    if replacement is not None:
        return replacement
    if not isinstance(node, Call):
        return node
    return Call(
        node.function,
        tuple(rewrite_tree(argument, rule) for argument in node.arguments),
        tuple((key, rewrite_tree(value, rule)) for key, value in node.named_arguments),
    )


def rename_variable(node: Expr, old: str, new: str) -> Expr:
    return rewrite_tree(node, lambda subtree: Name(new) if subtree == Name(old) else None)


def rename_level_literals(node: Expr, variable: str, renames: Mapping[str, str]) -> Expr:
    """Rename the strings that `node` compares with `variable`, or lists as its levels."""

    def is_variable(operand: Expr) -> bool:
        match operand:
            case Call("(" | "factor" | "as.factor" | "as.character", (inner,), ()):
                return is_variable(inner)
        return operand == Name(variable)

    def rename_text(operand: Expr) -> Expr | None:
        return (
            Text(renames.get(operand.value, operand.value)) if isinstance(operand, Text) else None
        )

    def rename_in_call(call: Expr) -> Expr | None:
        if not (isinstance(call, Call) and any(map(is_variable, call.arguments))):
            return None
        if call.function not in ("==", "!=", "<", "<=", ">", ">=", "%in%", "relevel", "factor"):
            return None
        # The third argument of factor() is `labels`, which are not levels of `variable`.
        arguments = (rewrite_tree(argument, rename_text) for argument in call.arguments[:2])
        named_arguments = (
            (key, value if key == "labels" else rewrite_tree(value, rename_text))
            for key, value in call.named_arguments
        )
        return Call(call.function, (*arguments, *call.arguments[2:]), tuple(named_arguments))

    return rewrite_tree(node, rename_in_call)


def format_number(
    value: float, digits: int = DEFAULT_SIGNIFICANT_DIGITS, scientific_penalty: int = 0
) -> str:
    """Format `value` as R does: in the shorter of fixed and scientific notation.

    `scientific_penalty` is R's option `scipen`.
    """
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    mantissa, exponent = f"{value + 0.0:.{digits - 1}e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    fixed, scientific = f"{value + 0.0:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) + scientific_penalty else scientific


def format_exact_number(value: float) -> str:
    """Like `format_number`, with enough digits to parse back to the same double."""
    text = format_number(value)
    if not math.isfinite(value) or float(text) == value:
        return text
    return format_number(value, ROUND_TRIP_DIGITS)


def _quote_and_escape(text: str, quote: str) -> str:
    text = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    return quote + re.sub(r"[\x00-\x1f\x7f]", lambda match: f"\\x{ord(match[0]):02x}", text) + quote


def format_string_literal(text: str) -> str:
    return _quote_and_escape(text, '"')


def format_identifier(name: str) -> str:
    """Return `name`, in backticks unless it is a syntactic R name."""
    is_syntactic = _SYNTACTIC_NAME_PATTERN.fullmatch(name) and not _RESERVED_WORD_PATTERN.fullmatch(
        name
    )
    return name if is_syntactic else _quote_and_escape(name, "`")


def deparse(node: Expr, name_formatter: Callable[[str], str] = format_identifier) -> str:
    """Format `node` as R's `deparse` does, which is also how R names coefficients."""
    match node:
        case Number(value):
            return format_exact_number(value)
        case Text(value):
            return format_string_literal(value)
        case Logical(value):
            return "NA" if value is None else str(value).upper()
        case Name():
            return name_formatter(node.name)
    argument_texts = [deparse(argument, name_formatter) for argument in node.arguments]
    if node.function == "(":
        return f"({argument_texts[0]})"
    if node.function == "[":
        return f"{argument_texts[0]}[{argument_texts[1]}]"
    if node.function in UNARY_PRECEDENCE and len(argument_texts) == 1:
        return node.function + argument_texts[0]
    if node.function in BINARY_PRECEDENCE:
        padding = "" if node.function in _UNSPACED_OPERATORS else " "
        return f"{padding}{node.function}{padding}".join(argument_texts)
    argument_texts += [
        f"{key} = {deparse(value, name_formatter)}" for key, value in node.named_arguments
    ]
    return f"{node.function}({', '.join(argument_texts)})"


def format_expression_label(node: Expr) -> str:
    """Format `node` for display: superscript powers; no backticks, I() or type conversions."""
    match node:
        case Call(
            "I" | "factor" | "as.factor" | "as.numeric" | "as.character" | "relevel" | "level_code"
        ):
            return format_expression_label(node.arguments[0])
        case Call("^", (base, Number(2 | 3 as power))):
            return deparse(base, str) + ("²" if power == 2 else "³")
    return deparse(node, str)
