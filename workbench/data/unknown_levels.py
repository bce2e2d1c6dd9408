"""Detects comparisons with a nonexistent level, which R evaluates without a warning."""

from workbench.data.dataset import Dataset
from workbench.errors import quote_text, suggest_alternative
from workbench.language.tree import Call, Expr, Name, Text, walk_tree

_MAX_SUGGESTION_CANDIDATES = 1000


def find_unknown_level_warnings(node: Expr, data: Dataset) -> list[str]:
    """Return a warning for each string in `node` that is not a level of the compared variable."""
    warnings = []
    for subtree in walk_tree(node):
        match subtree:
            case Call("==" | "!=" | "%in%", (Name(name), Text() | Call("c") as operand)) | Call(
                "==" | "!=", (Text() as operand, Name(name))
            ) if name in data and data[name].is_coded:
                levels = data[name].levels
                warnings += [
                    f"{quote_text(name)} is never {quote_text(literal.value)}. "
                    + suggest_alternative(literal.value, levels[:_MAX_SUGGESTION_CANDIDATES])
                    for literal in (operand.arguments if isinstance(operand, Call) else [operand])
                    if isinstance(literal, Text) and literal.value not in levels
                ]
    return list(dict.fromkeys(warnings))
