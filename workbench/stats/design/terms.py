"""The columns of a model's design matrix, in R's order and with R's names."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.data.arrays import Array, Ints
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError, format_list, quote_text
from workbench.language.formula import MAX_COLUMNS, Formula, Term, format_term_label
from workbench.language.tree import Expr, deparse, find_variable_names, format_expression_label
from workbench.stats.design.derived_predictors import freeze_expressions
from workbench.stats.fixes import ChangeReference

_MAX_LISTED_LEVELS = 12

# Each variable's value in every row of a dataset: a number, or an index into `Variable.levels`.
type EncodedVariables = Mapping[Variable, Array]


@dataclass(frozen=True, eq=False)
class Variable:
    expression: Expr
    frozen_expression: Expr  # with training summaries, and dependent derived columns inlined
    levels: tuple[str, ...] = ()  # the reference level first; empty for a numeric variable

    @cached_property
    def title(self) -> str:
        return format_expression_label(self.expression)

    @cached_property
    def predictor_names(self) -> tuple[str, ...]:
        return find_variable_names(self.frozen_expression)

    def encode_column(self, column: Column) -> Array:
        return column.as_factor().get_level_indices(self.levels) if self.levels else column.values


@dataclass(frozen=True, eq=False)
class BoundTerm:
    """A formula term with the levels of its variables. The intercept has no variables."""

    variables: tuple[Variable, ...]
    level_offsets: tuple[int, ...]  # per variable: 1 if its reference level is omitted, else 0

    @property
    def term(self) -> Term:
        return tuple(variable.expression for variable in self.variables)

    @property
    def title(self) -> str:
        return format_term_label(self.term)

    @cached_property
    def predictor_names(self) -> frozenset[str]:
        return frozenset(name for variable in self.variables for name in variable.predictor_names)

    @cached_property
    def column_count(self) -> int:
        return math.prod(
            len(variable.levels) - level_offset or 1
            for variable, level_offset in zip(self.variables, self.level_offsets, strict=True)
        )

    @property
    def is_numeric(self) -> bool:
        return not any(variable.levels for variable in self.variables)

    def list_column_levels(self) -> list[tuple[str, ...]]:
        """Return, for each column, the level of each variable ("" for a numeric variable).

        The first variable varies fastest.
        """
        level_lists = [
            variable.levels[level_offset:] or ("",)
            for variable, level_offset in zip(self.variables, self.level_offsets, strict=True)
        ]
        return [combination[::-1] for combination in itertools.product(*reversed(level_lists))]


@dataclass(frozen=True, eq=False)
class Design:
    terms: tuple[BoundTerm, ...]

    @cached_property
    def column_slices(self) -> dict[BoundTerm, slice]:
        stop_indices = itertools.accumulate(term.column_count for term in self.terms)
        return {
            term: slice(stop - term.column_count, stop)
            for term, stop in zip(self.terms, stop_indices, strict=True)
        }

    @cached_property
    def column_count(self) -> int:
        return sum(term.column_count for term in self.terms)

    @property
    def has_intercept(self) -> bool:
        return bool(self.terms) and not self.terms[0].variables

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term.variables))

    @cached_property
    def columns(self) -> list[tuple[BoundTerm, tuple[str, ...]]]:
        return [
            (term, column_levels)
            for term in self.terms
            for column_levels in term.list_column_levels()
        ]

    @cached_property
    def coefficient_names(self) -> list[str]:
        """The coefficient names, as R formats them."""
        return [
            ":".join(
                deparse(expression) + level.replace("<NA>", "NA")
                for expression, level in zip(term.term, column_levels, strict=True)
            )
            or "(Intercept)"
            for term, column_levels in self.columns
        ]

    @cached_property
    def coefficient_titles(self) -> list[str]:
        """The coefficient names, formatted for display."""
        return [
            " × ".join(
                f"{variable.title}: {level}" if variable.levels else variable.title
                for variable, level in zip(term.variables, column_levels, strict=True)
            )
            or "Intercept"
            for term, column_levels in self.columns
        ]

    def get_column_indices(self, terms: Iterable[BoundTerm]) -> Ints:
        column_slices = [self.column_slices[term] for term in terms]
        return np.array(
            [
                index
                for column_slice in column_slices
                for index in range(column_slice.start, column_slice.stop)
            ],
            np.intp,
        )

    def encode_variables(
        self, data: Dataset, column_overrides: Mapping[Expr, Column] | None = None
    ) -> EncodedVariables:
        """Evaluate and encode each variable on `data`, substituting `column_overrides`."""
        encoded_variables = {}
        for variable in self.variables:
            column = evaluate_expression(variable.frozen_expression, data, column_overrides)
            if column.is_coded and not variable.levels:
                raise UserError(
                    f"{quote_text(variable.title)} is text in this dataset but numeric in the "
                    "model. Convert it to numbers."
                )
            encoded_variables[variable] = variable.encode_column(column)
        return encoded_variables


def build_design(
    formula: Formula,
    columns: Mapping[Expr, Column],
    data: Dataset,
    summary_free_expressions: Mapping[Expr, Expr],
    rows: Ints,
    references: Mapping[str, str],
    allow_single_level: bool = False,
) -> Design:
    """Assign columns to each term by R's contrast rules, from the levels that occur in `rows`.

    With `allow_single_level`, a factor with one level in `rows` keeps a second, aliased level.
    """
    frozen_expressions = freeze_expressions(
        (summary_free_expressions[expression] for expression in formula.variables), data
    )
    variables = {
        expression: Variable(
            expression,
            frozen_expressions[summary_free_expressions[expression]],
            _resolve_levels(expression, columns[expression], rows, references, allow_single_level),
        )
        for expression in formula.variables
    }
    terms = [BoundTerm((), ())] if formula.has_intercept else []
    spans_constant = formula.has_intercept
    previous_terms: list[frozenset[Expr]] = []
    for term in formula.terms:
        level_offsets = []
        for expression in term:
            marginal_term = frozenset(term) - {expression}
            is_factor = bool(variables[expression].levels)
            # Omit the reference level only if the model already spans the marginal term.
            is_marginal_spanned = is_factor and (
                not marginal_term
                or any(marginal_term <= previous_term for previous_term in previous_terms)
            )
            level_offsets.append(int(is_marginal_spanned and spans_constant))
            spans_constant = spans_constant or is_factor
        terms.append(
            BoundTerm(tuple(variables[expression] for expression in term), tuple(level_offsets))
        )
        previous_terms.append(frozenset(term))
    design = Design(tuple(terms))
    if not terms:
        raise UserError("The model has no terms. Add a predictor or the intercept.")
    if design.column_count > MAX_COLUMNS:
        widest_term = max(terms, key=lambda term: term.column_count)
        raise UserError(
            f"The model would have {design.column_count:,} columns, which exceeds the "
            f"limit of {MAX_COLUMNS:,}. The term {quote_text(widest_term.title)} has "
            f"{widest_term.column_count:,}. Remove terms or merge levels."
        )
    return design


def _resolve_levels(
    expression: Expr,
    column: Column,
    rows: Ints,
    references: Mapping[str, str],
    allow_single_level: bool,
) -> tuple[str, ...]:
    """Return the levels that occur in `rows`, reference first, or () for a numeric column."""
    if not column.is_categorical:
        return ()
    title, name = format_expression_label(expression), find_variable_names(expression)[0]
    defined_levels: Sequence[str] = (
        ("FALSE", "TRUE") if column.kind == Kind.LOGICAL else column.levels
    )
    levels = (
        list(defined_levels) if column.kind == Kind.LOGICAL else column.get_observed_levels(rows)
    )
    if len(levels) > MAX_COLUMNS:
        raise UserError(
            f"{quote_text(title)} has {len(levels):,} levels, which exceeds the limit of "
            f"{MAX_COLUMNS:,} columns in a model. Merge levels, or remove it if it is an ID.",
            variable=name,
        )
    if len(levels) < 2 and allow_single_level and len(defined_levels) > 1:
        return tuple(dict.fromkeys([*levels, *column.get_observed_levels(), *defined_levels]))[:2]
    if len(levels) < 2:
        raise UserError(
            f"{quote_text(title)} has only one level, {quote_text(levels[0])}, in the usable rows. "
            "A categorical predictor requires at least 2 levels.",
            variable=name,
        )
    requested_reference = references.get(title, levels[0])
    if requested_reference not in defined_levels:
        raise UserError(
            f"{quote_text(requested_reference)} is not a level of {quote_text(title)}. "
            f"Choose the reference from {format_list(levels, _MAX_LISTED_LEVELS, 'or')}.",
            suggested_fixes=[ChangeReference(title, levels[0])],
        )
    return tuple(sorted(levels, key=lambda level: level != requested_reference))
