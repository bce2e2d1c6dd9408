"""Changes the outcome of a formula. If the new outcome is a predictor, the two are swapped."""

from workbench.language.formula import Formula
from workbench.language.tree import Call, Expr, Name, find_variable_names

_MONOTONE_FUNCTIONS = ("log", "log2", "log10", "log1p", "sqrt")


def _is_monotone_transform(expression: Expr) -> bool:
    return isinstance(expression, Call) and expression.function in _MONOTONE_FUNCTIONS


def select_outcome(formula: Formula, name: str) -> Formula:
    """Return `formula` with the column `name` as its outcome.

    If `name` is a predictor, the previous outcome replaces it, in its interactions too. Its other
    functions, such as a square, are removed. log(y) ~ log(x) becomes log(x) ~ log(y).
    """
    old_outcome, new_outcome = formula.outcome, Name(name)
    own_variables = [
        variable for variable in formula.variables if find_variable_names(variable) == (name,)
    ]
    formula = formula.with_outcome(None)
    if old_outcome is None or not own_variables or name in find_variable_names(old_outcome):
        return formula.remove_column(name).with_outcome(new_outcome)
    predictor = new_outcome if new_outcome in own_variables else own_variables[0]
    swapped_formula = formula.with_terms(
        tuple(old_outcome if variable == predictor else variable for variable in term)
        for term in formula.terms
    )
    return swapped_formula.remove_column(name).with_outcome(
        predictor if _is_monotone_transform(predictor) else new_outcome
    )
