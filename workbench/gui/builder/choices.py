"""What the model builder offers for a formula: titles and interactions."""

import itertools

from workbench.language.formula import Formula, Term
from workbench.language.tree import Call, Expr, find_variable_names, format_expression_label

INTERACTION_ORDERS = (2, 3)
# Limits on the predictors from which the menu suggests interactions.
_MAX_TWO_WAY_VARIABLES = 7
_MAX_THREE_WAY_VARIABLES = 4


def format_variable_title(variable: Expr) -> str:
    is_converted = isinstance(variable, Call) and variable.function == "as.numeric"
    return (
        f"{format_expression_label(variable)} (as a number)"
        if is_converted
        else format_expression_label(variable)
    )


def list_new_interactions(formula: Formula, selected_predictors: Term) -> list[Term]:
    """Return interactions that `formula` lacks, starting with that of `selected_predictors`."""
    candidate_terms = (
        [selected_predictors] if len(selected_predictors) in INTERACTION_ORDERS else []
    )
    candidate_terms += itertools.combinations(formula.variables[:_MAX_TWO_WAY_VARIABLES], 2)
    if len(formula.variables) <= _MAX_THREE_WAY_VARIABLES:
        candidate_terms += itertools.combinations(formula.variables, 3)
    seen_terms, new_terms = {frozenset(term) for term in formula.terms}, []
    for term in candidate_terms:
        has_distinct_sources = len({find_variable_names(variable) for variable in term}) == len(
            term
        )
        if has_distinct_sources and frozenset(term) not in seen_terms:
            seen_terms.add(frozenset(term))
            new_terms.append(term)
    return new_terms
