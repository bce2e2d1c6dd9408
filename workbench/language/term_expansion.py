"""Expands the operators of a formula, and its `.`, to sets of variables."""

from collections.abc import Sequence

from workbench.errors import UserError, quote_text
from workbench.language.functions import check_deterministic
from workbench.language.tree import (
    BINARY_PRECEDENCE,
    UNARY_PRECEDENCE,
    Call,
    Expr,
    Name,
    Number,
    deparse,
    find_variable_names,
    rewrite_tree,
)

MAX_COLUMNS = 5000
_MAX_TERMS_BEFORE_DEDUPLICATION = 20 * MAX_COLUMNS
_MAX_CROSSED_DOT_COLUMNS = 51  # bounds the depth of the sum that replaces `.` inside a term

type _IndexedTerms = list[frozenset[int]]  # a term is a set of variable indices


class TermExpander:
    """Expands formula operators to terms, and records the variables and the intercept."""

    def __init__(self) -> None:
        self.variable_indices: dict[Expr, int] = {}
        self.has_intercept = True

    def expand_terms(self, node: Expr, is_added: bool = True) -> _IndexedTerms:
        """Expand `node` to terms. `is_added` is false if `node` is subtracted."""
        match node:
            case Number(0 | 1 as value):
                self.has_intercept = bool(value) == is_added
                return []
            case Call("(" | "+", (operand,)):
                return self.expand_terms(operand, is_added)
            case Call("-", (operand,)):
                self.expand_terms(operand, not is_added)
                return []
            case Call("^", (base, Number(power))) if power >= 1 and power.is_integer():
                return self._expand_power(node, self.expand_terms(base, is_added), int(power))
            case Call("+" | "-" | ":" | "*" | "/" | "%in%" as operator, (left, right)):
                left_terms = self.expand_terms(left, is_added)
                return _combine_terms(
                    operator, left_terms, self.expand_terms(right, is_added != (operator == "-"))
                )
            case Name() | Call() if find_variable_names(node) and not _is_operator(node):
                return [
                    frozenset([self.variable_indices.setdefault(node, len(self.variable_indices))])
                ]
        check_deterministic(node)
        text = deparse(node)
        hint = "Put arithmetic inside I(), as in I(x / 10) or I(x > 0)."
        raise UserError(f"{quote_text(text)} cannot be a term of a formula. {hint}")

    def _expand_power(self, node: Expr, base: _IndexedTerms, power: int) -> _IndexedTerms:
        if len(base) == 1 and power > 1:
            text = deparse(node)
            raise UserError(
                f"In a formula, {quote_text(text)} crosses a term with itself and adds nothing. "
                f"For the power, write I({text})."
            )
        result = base
        for _ in range(min(power, len(base)) - 1):
            result = _combine_terms(":", base, result)
        return result


def _is_operator(node: Expr) -> bool:
    return isinstance(node, Call) and (
        node.function in BINARY_PRECEDENCE or node.function in UNARY_PRECEDENCE
    )


def check_term_count(term_count: int, limit: int = MAX_COLUMNS) -> None:
    if term_count > limit:
        raise UserError(f"The formula expands to more than the limit of {MAX_COLUMNS:,} terms.")


def _combine_terms(operator: str, left: _IndexedTerms, right: _IndexedTerms) -> _IndexedTerms:
    if operator == "-":
        removed_terms = set(right)
        return [term for term in left if term not in removed_terms]
    if operator == "+":
        terms = left + right
    elif operator == "/":
        terms = left + [term.union(*left) for term in right]
    elif operator == "%in%":
        terms = [term.union(*right) for term in left]
    else:
        check_term_count(len(left) * len(right), _MAX_TERMS_BEFORE_DEDUPLICATION)
        terms = (left + right if operator == "*" else []) + [
            left_term | right_term for left_term in left for right_term in right
        ]
    terms = list(dict.fromkeys(terms))
    check_term_count(len(terms))
    return terms


def expand_dot(
    operands: list[tuple[str, Expr]], predictor_names: Sequence[str]
) -> list[tuple[str, Expr]]:
    """Replace `.` in `operands` by `predictor_names`: every column except the outcome."""
    if not any("." in find_variable_names(operand) for _, operand in operands):
        return operands
    if not predictor_names:
        raise UserError("“.” denotes all variables except the outcome, but the data has none.")
    predictor_sum: Expr = Name(predictor_names[0])
    for name in predictor_names[1:_MAX_CROSSED_DOT_COLUMNS]:
        predictor_sum = Call("+", (predictor_sum, Name(name)))
    expanded_operands: list[tuple[str, Expr]] = []
    for sign, operand in operands:
        if operand == Name("."):
            expanded_operands += [(sign, Name(name)) for name in predictor_names]
        elif (
            "." in find_variable_names(operand) and len(predictor_names) > _MAX_CROSSED_DOT_COLUMNS
        ):
            raise UserError(
                f"“.” expands to {len(predictor_names):,} predictors, but can be crossed with "
                f"other terms only for {_MAX_CROSSED_DOT_COLUMNS} or fewer. "
                "List the predictors by name."
            )
        else:
            parenthesized_sum = Call("(", (predictor_sum,))
            expanded_operands.append(
                (sign, rewrite_tree(operand, {Name("."): parenthesized_sum}.get))  # type: ignore[arg-type]
            )
    return expanded_operands
