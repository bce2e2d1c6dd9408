"""Suggests the row filter under which an infinite variable, such as log(0), is finite."""

from collections.abc import Iterator

from workbench.data.arrays import Ints
from workbench.data.dataset import Dataset
from workbench.data.derivations import inline_derivations
from workbench.data.evaluate import evaluate_expression
from workbench.language.functions import get_positional_arguments
from workbench.language.tree import Call, Expr, Number, build_call, walk_tree
from workbench.stats.fixes import FilterRows


def _iter_domain_conditions(expression: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Yield (operand, condition on it) for each logarithm and division in `expression`."""
    for node in walk_tree(expression):
        match node:
            case Call("log" | "log2" | "log10" | "log1p" as function):
                operand = get_positional_arguments(node)[0]
                yield operand, build_call(">", operand, Number(-1 if function == "log1p" else 0))
            case Call("/", (_, operand)):
                yield operand, build_call("!=", operand, Number(0))


def suggest_row_filter(expression: Expr, data: Dataset, infinite_indices: Ints) -> list[FilterRows]:
    """Return the suggested fix that drops the rows `infinite_indices`, if there is one."""
    inlined = inline_derivations(expression, data.derivations, data.derivations) or expression
    for operand, condition in (
        *_iter_domain_conditions(expression),
        *_iter_domain_conditions(inlined),
    ):
        is_met = evaluate_expression(condition, data)
        if (is_met.values[infinite_indices] == 0).all() and (is_met.values == 1).any():
            requirement = condition
            if is_met.missing_mask.any():  # other models may use these rows
                condition = build_call("|", condition, build_call("is.na", operand))
            return [FilterRows(requirement, condition)]
    return []
