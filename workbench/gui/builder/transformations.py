"""Transformations of a variable in a formula: none, factor, log, centring, scaling and powers."""

from workbench.data.dataset import Dataset
from workbench.language.formula import Formula
from workbench.language.tree import Expr, Name, Number, build_call, find_variable_names


def build_transformed_formulas(
    formula: Formula, variable: Expr, data: Dataset
) -> dict[str, Formula]:
    """Map menu text to the formula that results from each transformation of `variable`.

    `variable` is the outcome or a predictor.
    """
    names = find_variable_names(variable)
    if len(names) != 1 or names[0] not in data:
        return {}
    untransformed, column, is_outcome = Name(names[0]), data[names[0]], variable == formula.outcome
    transformations: dict[str, Expr]
    if column.is_categorical:
        transformations = {
            "Treat as categorical": untransformed,
            "Treat as a number": build_call("as.numeric", untransformed),
        }
    else:
        transformations = {
            "Treat as a number": untransformed,
            **({} if is_outcome else {"Treat as categorical": build_call("factor", untransformed)}),
            "Use its log": build_call("log", untransformed),
            "Centre on its mean": build_call(
                "I", build_call("-", untransformed, build_call("mean", untransformed))
            ),
            "Standardize": build_call("scale", untransformed),
        }
    used_variables = (formula.outcome, *formula.variables)
    formulas = {
        menu_text: formula.with_outcome(expression)
        if is_outcome
        else formula.replace_variable(variable, expression)
        for menu_text, expression in transformations.items()
        if expression not in used_variables
    }
    if variable == untransformed and not (is_outcome or column.is_categorical or column.is_binary):
        for power, power_name in ((2, "square"), (3, "cube")):
            if (
                power_term := build_call("I", build_call("^", untransformed, Number(power)))
            ) not in used_variables:
                formulas[f"Add its {power_name}"] = formula.add_terms((power_term,))
                break
    return formulas


def find_predictor_expression(formula: Formula, name: str) -> Expr:
    """Return the expression that `formula` already uses for `name`, so interactions reuse it."""
    expressions = [
        variable for variable in formula.variables if find_variable_names(variable) == (name,)
    ]
    return Name(name) if Name(name) in expressions or not expressions else expressions[0]
