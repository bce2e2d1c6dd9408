"""Parsing of linear hypotheses about coefficients, such as `a = b` or `2 * a + b = 1`."""

import re
from itertools import pairwise

import numpy as np

from workbench.data.arrays import Floats
from workbench.errors import UserError, quote_text, suggest_alternative
from workbench.language.parser import parse_expression
from workbench.language.tree import Call, Expr, Name, Number, deparse
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import ParameterRole


def parse_hypotheses(fit: FittedModel, text: str) -> tuple[list[str], Floats, Floats]:
    """Parse the equations in `text`, which are separated by newlines or semicolons.

    Return the text of each equation, the contrast matrix and the null values.
    """
    coefficient_names = fit.design.coefficient_names
    index_by_name = {title: index for index, title in enumerate(fit.design.coefficient_titles)}
    # Also accept titles whose variable names are quoted with backticks.
    for index, (term, column_levels) in enumerate(fit.design.columns):
        variable_levels = zip(map(deparse, term.term), column_levels, strict=True)
        title = " × ".join(
            f"{variable_name}: {level}" if level else variable_name
            for variable_name, level in variable_levels
        )
        index_by_name[title or coefficient_names[0]] = index
    index_by_name |= {name: index for index, name in enumerate(coefficient_names)}
    absorbed_indices = fit.get_parameter_indices(ParameterRole.ABSORBED)
    # Coefficient names such as factor(x)2 or a:b are not expressions, so they are masked first.
    name_pattern = "|".join(map(re.escape, sorted(index_by_name, key=len, reverse=True)))
    masked_text = re.sub(
        rf"(?<![\w.])(?:{name_pattern})(?![\w.:])",
        lambda match: f"`#{index_by_name[match[0]]}`",
        text,
    )
    equations, rows = [], []
    for line in filter(str.strip, re.split(r"[;\n]", masked_text)):
        sides = [side.strip() for side in re.split(r"==?", line)]
        if len(sides) == 1:
            sides.append("0")
        for left, right in pairwise(sides):
            equations.append(_unmask_names(f"{left} = {right}", coefficient_names))
            try:
                row = _evaluate_linear_form(
                    parse_expression(left), coefficient_names
                ) - _evaluate_linear_form(parse_expression(right), coefficient_names)
            except UserError as error:
                raise UserError(_unmask_names(str(error), coefficient_names)) from None
            if row[absorbed_indices].any():
                raise UserError(
                    f"{fit.family.indefinite_name} has no intercept to test. Edit or remove the "
                    f"hypothesis {quote_text(equations[-1])}."
                )
            rows.append(row)
            _validate_hypothesis(fit, np.array(rows), equations[-1])
    augmented_matrix = np.array(rows).reshape(len(rows), len(coefficient_names) + 1)
    return equations, augmented_matrix[:, :-1], -augmented_matrix[:, -1]


def _unmask_names(text: str, coefficient_names: list[str]) -> str:
    """Replace each `#index` placeholder in `text` with the coefficient name at that index."""
    return re.sub(
        r"`#(\d+)`", lambda match: coefficient_names[int(match[1]) % len(coefficient_names)], text
    )


def _validate_hypothesis(fit: FittedModel, rows: Floats, text: str) -> None:
    """Raise UserError if the last of `rows`, parsed from `text`, cannot be tested."""
    if not np.isfinite(rows).all():
        raise UserError(
            f"The hypothesis {quote_text(text)} divides by zero or contains an infinite number. "
            "Use finite numbers."
        )
    if not fit.is_estimable(rows[-1:, :-1])[0]:
        raise UserError(
            f"The hypothesis {quote_text(text)} is not estimable: the data cannot separate its "
            "coefficients from aliased ones. Remove the hypothesis, or the redundant predictor."
        )
    if np.linalg.matrix_rank(rows[:, :-1]) < len(rows):
        raise UserError(
            f"The hypothesis {quote_text(text)} contains no coefficient, or repeats or contradicts "
            "the preceding hypotheses. Edit or remove it."
        )


def _evaluate_linear_form(node: Expr, coefficient_names: list[str]) -> Floats:
    """Return `node` as a linear form: one multiplier per coefficient, then the constant term."""
    row = np.zeros(len(coefficient_names) + 1)
    match node:
        case Number(value):
            row[-1] = value
            return row
        case Name(name) if re.fullmatch(r"#[0-9]{1,4}", name) and int(name[1:]) < len(
            coefficient_names
        ):
            row[int(name[1:])] = 1
            return row
        case Call(":", operands):
            title = ": ".join(map(deparse, operands))
            raise UserError(
                f"The model has no coefficient {quote_text(title)}. "
                f"{suggest_alternative(title, coefficient_names)}"
            )
        case Name(name):
            raise UserError(
                f"The model has no coefficient {quote_text(name)}. "
                f"{suggest_alternative(name, coefficient_names)}"
            )
        case Call("(" | "+" | "-" | "*" | "/" as operator, arguments):
            *leading_forms, right_form = (
                _evaluate_linear_form(argument, coefficient_names) for argument in arguments
            )
            left_form = leading_forms[0] if leading_forms else row
            with np.errstate(all="ignore"):
                if operator in "(+-":
                    return left_form - right_form if operator == "-" else left_form + right_form
                if not right_form[:-1].any():
                    return np.asarray(
                        left_form * right_form[-1]
                        if operator == "*"
                        else left_form / right_form[-1]
                    )
                if operator == "*" and not left_form[:-1].any():
                    return np.asarray(right_form * left_form[-1])
    raise UserError(
        f"{quote_text(deparse(node))} is not linear in the coefficients. A hypothesis may only add "
        "coefficients and multiply them by numbers."
    )
