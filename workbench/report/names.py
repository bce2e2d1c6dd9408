"""The display names of variables, terms, coefficients and models.

The `format_*` functions give the name for a table, an axis or a control. Pass that to `quote_name`
to put it in a sentence.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from workbench.data.dataset import Dataset
from workbench.language.tree import BINARY_PRECEDENCE, Call, Expr, Name, Number, deparse

MAX_UNQUOTED_WORDS = 4
_TRANSPARENT_FUNCTIONS = frozenset(
    ["I", "(", "factor", "as.factor", "as.numeric", "as.character", "relevel", "level_code"]
)
_SUPERSCRIPTS = frozendict({2.0: "²", 3.0: "³"})
# Matches a name that would be read as part of the sentence around it.
_AMBIGUOUS_NAME_PATTERN = re.compile(r"^\W|[?!,;]|[.:]\s|\.$|\s(?:[+−-]|and|or|is)\s")

_labels_by_dataset: WeakKeyDictionary[Dataset, dict[str, str]] = WeakKeyDictionary()


def _build_labels(data: Dataset) -> dict[str, str]:
    labels = {name: " ".join(column.label.split()) or name for name, column in data.columns.items()}
    counts = Counter(labels.values())
    return {
        name: label if counts[label] == 1 or label == name else f"{label} ({name})"
        for name, label in labels.items()
    }


def format_variable_name(data: Dataset, name: str) -> str:
    """Return the label of the column `name`, or `name`. A label that is not unique gets both."""
    if (labels := _labels_by_dataset.get(data)) is None:
        labels = _labels_by_dataset[data] = _build_labels(data)
    return labels.get(name, name)


def _strip_conversions(node: Expr) -> Expr:
    while isinstance(node, Call) and node.function in _TRANSPARENT_FUNCTIONS and node.arguments:
        node = node.arguments[0]
    return node


def _is_centring(node: Expr) -> bool:
    match node:
        case Call("-", (operand, Call("mean", (argument,)))):
            return operand == argument
    return False


def _format_operand(data: Dataset, node: Expr) -> str:
    """Like `format_expression_name`, with parentheses around a sum, product or comparison."""
    node, text = _strip_conversions(node), format_expression_name(data, node)
    is_operation = isinstance(node, Call) and node.function in BINARY_PRECEDENCE.keys() - {"^"}
    return f"({text})" if is_operation and not _is_centring(node) else text


def format_expression_name(data: Dataset, node: Expr) -> str:
    """Format an outcome, or one variable of a term: "Age²", "log(Income)", "Age (centred)"."""
    match node := _strip_conversions(node):
        case Call("-", (operand, _)) if _is_centring(node):
            return f"{_format_operand(data, operand)} (centred)"
        case Call("scale", (operand,), ()):
            return f"{_format_operand(data, operand)} (standardized)"
        case Call("^", (base, Number(power))) if power in _SUPERSCRIPTS:
            text = _format_operand(data, base)
            is_enclosed = text.startswith("(") or " " not in text
            if is_enclosed or isinstance(_strip_conversions(base), Name):
                return text + _SUPERSCRIPTS[power]
            return f"({text}){_SUPERSCRIPTS[power]}"
    return deparse(node, lambda name: format_variable_name(data, name))


def format_term_name(data: Dataset, term: Sequence[Expr]) -> str:
    format_variable = _format_operand if len(term) > 1 else format_expression_name
    return " × ".join(format_variable(data, variable) for variable in term) or "Intercept"


def format_coefficient_name(data: Dataset, term: Sequence[Expr], levels: Iterable[str]) -> str:
    """`levels` has one level for each variable of `term`, which is "" for a numeric one."""
    format_variable = _format_operand if len(term) > 1 else format_expression_name
    names = (
        format_variable(data, variable) + (f": {level}" if level else "")
        for variable, level in zip(term, levels, strict=True)
    )
    return " × ".join(names) or "Intercept"


def quote_name(name: str) -> str:
    """Quote the display name of a variable, term or model unless it reads as one noun phrase."""
    word_count = len(name.replace(" × ", " ").split())
    needs_quotes = word_count > MAX_UNQUOTED_WORDS or _AMBIGUOUS_NAME_PATTERN.search(name)
    return f"“{name}”" if needs_quotes else name


def format_model_difference(first_name: str, second_name: str) -> str:
    """Name a difference between two models, whose names may contain + or −."""
    return f"{quote_name(first_name)} less {quote_name(second_name)}"
