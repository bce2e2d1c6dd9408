"""Maintains the expressions that reproduce derived columns when other columns are removed."""

from collections.abc import Collection, Mapping
from itertools import islice

from workbench.language.tree import (
    Call,
    Expr,
    Name,
    build_call,
    find_variable_names,
    rewrite_tree,
    walk_tree,
)

_MAX_NODE_COUNT = 20_000  # repeated inlining can grow a tree exponentially

type Derivations = frozendict[str, Expr]


def inline_derivations(
    expression: Expr, derivations: Mapping[str, Expr], names: Collection[str]
) -> Expr | None:
    """Rewrite `expression` so that it reads none of `names`, by substituting their derivations.

    Return None if one of `names` that it reads has no derivation.
    """

    def inline_name(node: Expr) -> Expr | None:
        if not (isinstance(node, Name) and node.name in names and node.name in derivations):
            return None
        inlined = rewrite_tree(derivations[node.name], inline_name)
        return build_call("(", inlined) if isinstance(inlined, Call) else inlined

    result = rewrite_tree(expression, inline_name) if names else expression
    if next(islice(walk_tree(result), _MAX_NODE_COUNT, None), None) is not None:
        return None
    input_names = find_variable_names(result)
    return result if input_names and not any(name in names for name in input_names) else None


def remove_derivations(derivations: Derivations, names: Collection[str]) -> Derivations:
    """Return the derivations that hold after the columns `names` are dropped or overwritten."""
    if not names:
        return derivations
    return frozendict(
        (name, inlined)
        for name, expression in derivations.items()
        if name not in names and (inlined := inline_derivations(expression, derivations, names))
    )
