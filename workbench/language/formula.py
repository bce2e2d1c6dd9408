"""R model formulas: parsing to an outcome and ordered terms, and formatting as text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from workbench.errors import UserError, quote_text
from workbench.language import term_expansion
from workbench.language.formula_parts import (
    FormulaPart,
    FormulaParts,
    SignedOperand,
    format_operands,
    parse_right_side,
)
from workbench.language.parser import Parser
from workbench.language.tree import (
    BINARY_PRECEDENCE,
    Expr,
    Number,
    deparse,
    find_variable_names,
    format_expression_label,
    rewrite_tree,
)

MAX_COLUMNS = term_expansion.MAX_COLUMNS
_MAX_MARGINALITY_DEGREE = 4  # marginal terms are enumerated for interactions up to this degree

type Term = tuple[Expr, ...]


@dataclass(frozen=True)
class Formula:
    """Terms are sorted stably by degree; the variables of a term, by first appearance."""

    outcome: Expr | None = None
    terms: tuple[Term, ...] = ()
    has_intercept: bool = True
    signed_operands: tuple[SignedOperand, ...] = ()  # the terms as they were written
    removed_variables: tuple[Expr, ...] = ()  # subtracted, and in no term
    parts: FormulaParts = FormulaParts()  # noqa: RUF009 - immutable

    @property
    def text(self) -> str:
        return self.format_text(deparse)

    def format_text(self, format_node: Callable[[Expr], str]) -> str:
        left_side = "" if self.outcome is None else format_node(self.outcome)
        right_side = format_operands(self.signed_operands, format_node)
        return f"{left_side} ~ {right_side}{self.parts.format_suffix(format_node)}".strip()

    @cached_property
    def variables(self) -> tuple[Expr, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """The names of the dataset columns that the model reads."""
        nodes = self.variables if self.outcome is None else (self.outcome, *self.variables)
        return tuple(
            dict.fromkeys(
                name
                for node in (*nodes, *self.removed_variables, *self.parts.expressions)
                for name in find_variable_names(node)
            )
        )

    def rewrite_expressions(self, rule: Callable[[Expr], Expr | None]) -> Formula:
        return parse_formula(self.format_text(lambda node: deparse(rewrite_tree(node, rule))))

    def with_outcome(self, outcome: Expr | None) -> Formula:
        terms = [term for term in self.terms if outcome not in term]
        return build_formula(outcome, terms, self.has_intercept, self.parts)

    def with_terms(self, terms: Iterable[Term]) -> Formula:
        return build_formula(self.outcome, list(terms), self.has_intercept, self.parts)

    def with_intercept(self, has_intercept: bool) -> Formula:
        return build_formula(self.outcome, self.terms, has_intercept, self.parts)

    def add_terms(self, *terms: Term) -> Formula:
        """Return a copy with `terms` and their lower-order terms added."""
        return self.with_terms(
            [
                *self.terms,
                *(
                    added_term
                    for term in terms
                    for added_term in (*list_marginal_terms(term), term)
                ),
            ]
        )

    def remove_term(self, term: Term) -> Formula:
        return self.with_terms(
            existing_term for existing_term in self.terms if existing_term != term
        )

    def remove_column(self, name: str) -> Formula:
        outcome = (
            None
            if self.outcome is None or name in find_variable_names(self.outcome)
            else self.outcome
        )
        terms = [
            term
            for term in self.terms
            if all(name not in find_variable_names(variable) for variable in term)
        ]
        return build_formula(outcome, terms, self.has_intercept, self.parts.remove_column(name))

    def remove_part(self, part: FormulaPart) -> Formula:
        """Instrumented predictors become ordinary ones when their instruments are removed."""
        instrumented = self.parts.instrumented if part == FormulaPart.INSTRUMENTS else ()
        operands = (*self.signed_operands, *(("+", node) for node in instrumented))
        formula = replace(self, signed_operands=operands, parts=self.parts.remove_part(part))
        return parse_formula(formula.text)

    def replace_variable(self, old: Expr, new: Expr) -> Formula:
        return replace(self, parts=self.parts.replace_slope(old, new)).with_terms(
            tuple(new if variable == old else variable for variable in term) for term in self.terms
        )

    def find_omitted_marginal_terms(self) -> list[tuple[Term, Term]]:
        """Return each omitted lower-order term, paired with an interaction that contains it."""
        included_terms = {frozenset(term) for term in self.terms}
        omitted_margins: dict[Term, Term] = {}
        for term in self.terms:
            for margin in list_marginal_terms(term) if len(term) <= _MAX_MARGINALITY_DEGREE else ():
                if frozenset(margin) not in included_terms:
                    omitted_margins.setdefault(margin, term)
        return list(omitted_margins.items())


def list_marginal_terms(term: Term) -> list[Term]:
    """Return the lower-order terms of `term`: its non-empty proper subsets."""
    return [margin for degree in range(1, len(term)) for margin in combinations(term, degree)]


def format_term_label(term: Term) -> str:
    return " × ".join(map(format_expression_label, term)) or "Intercept"


def build_formula(
    outcome: Expr | None, terms: Sequence[Term], has_intercept: bool, parts: FormulaParts
) -> Formula:
    """Build a formula from `terms`, using `*` where that yields the same design matrix columns."""

    def parse_terms(term_texts: list[str]) -> Formula:
        left_side = "" if outcome is None else deparse(outcome)
        right_side = " + ".join(term_texts if has_intercept else ["0", *term_texts]) or "1"
        return parse_formula(f"{left_side} ~ {right_side}{parts.format_suffix()}")

    expanded_formula = parse_terms([":".join(map(deparse, term)) for term in terms])
    included_terms = set(expanded_formula.terms)
    crossed_terms = [
        term
        for term in expanded_formula.terms
        if 1 < len(term) <= _MAX_MARGINALITY_DEGREE
        and included_terms.issuperset(list_marginal_terms(term))
    ]
    implied_terms = {margin for term in crossed_terms for margin in list_marginal_terms(term)}
    variable_indices = {
        variable: index for index, variable in enumerate(expanded_formula.variables)
    }
    explicit_terms = sorted(
        (term for term in expanded_formula.terms if term not in implied_terms),
        key=lambda term: variable_indices[term[0]],
    )
    compact_formula = parse_terms(
        [
            (" * " if term in crossed_terms else ":").join(map(deparse, term))
            for term in explicit_terms
        ]
    )
    if compact_formula.terms == expanded_formula.terms:
        return compact_formula
    return parse_terms([":".join(map(deparse, term)) for term in expanded_formula.terms])


def parse_formula(source: str, column_names: Sequence[str] = ()) -> Formula:
    """Parse `source`; either side of the ~ may be empty. `.` expands to `column_names`."""
    parser = Parser(source)
    outcome = None
    if not parser.accept_symbol("~") and not parser.is_at_end:
        outcome = parser.parse_subexpression()
        if not parser.accept_symbol("~"):
            if not parser.is_at_end and not parser.accept_symbol("="):
                parser.require_end()
            raise UserError(f"{quote_text(source)} needs a ~ after the outcome, as in y ~ x.")
    operands, parts = parse_right_side(parser)
    if operator := parser.accept_symbol(*BINARY_PRECEDENCE):
        raise UserError(f"In a formula, {quote_text(operator)} must be inside I(), as in I(x > 0).")
    parser.require_end()
    outcome_names = () if outcome is None else find_variable_names(outcome)
    operands = term_expansion.expand_dot(
        operands, [name for name in column_names if name not in outcome_names]
    )

    expansion = term_expansion.TermExpander()
    ordered_terms: dict[frozenset[int], None] = {}
    for sign, operand in operands:
        for term in expansion.expand_terms(operand, sign == "+"):
            if sign == "+":
                ordered_terms[term] = None
            else:
                ordered_terms.pop(term, None)
        term_expansion.check_term_count(len(ordered_terms))
    variables = list(expansion.variable_indices)
    terms = [
        tuple(variables[index] for index in sorted(term)) for term in sorted(ordered_terms, key=len)
    ]
    if outcome is not None and any(outcome in term for term in terms):
        raise UserError(
            f"{quote_text(format_expression_label(outcome))} is the outcome, so it cannot also be "
            "a predictor."
        )
    used_variables = {outcome, *(variable for term in terms for variable in term)}
    removed_variables = tuple(variable for variable in variables if variable not in used_variables)
    signed_operands = () if operands == [("+", Number(1))] else tuple(operands)
    return Formula(
        outcome, tuple(terms), expansion.has_intercept, signed_operands, removed_variables, parts
    )
