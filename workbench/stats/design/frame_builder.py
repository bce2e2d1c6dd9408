"""Builds a model frame: evaluates the formula, selects the rows and binds the terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from workbench.data.arrays import Bools, Ints
from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.data.row_fingerprints import (
    NOT_FOUND,
    compute_row_fingerprints,
    find_cases,
    locate_rows,
)
from workbench.data.unknown_levels import find_unknown_level_warnings
from workbench.errors import (
    SuggestedFix,
    UserError,
    format_count,
    format_list,
    format_row_numbers,
    quote_text,
)
from workbench.language.tree import (
    Expr,
    Name,
    deparse,
    find_variable_names,
    format_expression_label,
)
from workbench.progress import report_progress
from workbench.stats.design.finite_rows import suggest_row_filter
from workbench.stats.design.id_predictors import check_factor_levels
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.model_frame import DropReason, ModelFrame, encode_clusters
from workbench.stats.design.outcome import EncodedOutcome
from workbench.stats.design.terms import Design, build_design
from workbench.stats.design.weights import freeze_summaries, get_model_weights
from workbench.stats.fixes import ReplaceExcludedRows, RestoreExcludedRows
from workbench.stats.spec import ModelSpec

_MAX_LISTED_REASONS = 5


@dataclass(frozen=True, eq=False)
class UnfitRows:
    """Rows for which no finite estimates exist."""

    row_indices: Ints  # into the rows of the matrix
    note: str


class FrameRules(Protocol):
    """The parts of a model frame that depend on the model type; see `Estimator`."""

    @property
    def count_requirement(self) -> str: ...
    def encode_outcome(self, column: Column, spec: ModelSpec) -> EncodedOutcome: ...
    def select_rows(self, matrix: ModelMatrix, outcome: EncodedOutcome) -> list[UnfitRows]: ...


class _RowSelection:
    """The rows of `data` that remain, and the counts of those dropped so far."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.mask = np.ones(len(data), bool)
        self.counts_by_label: dict[str, int] = {}
        self.counts_by_reason: dict[DropReason, int] = {}

    def drop_rows(self, indices: Ints, reason: DropReason, label: str = "") -> None:
        if len(indices) and reason != DropReason.OUTSIDE_SUBSET:
            self.counts_by_label[label or reason.value] = len(indices)
        if count := int(np.count_nonzero(self.mask[indices])):
            self.counts_by_reason[reason] = self.counts_by_reason.get(reason, 0) + count
            self.mask[indices] = False

    def get_rows(self) -> Ints:
        """Return the indices of the remaining rows. Raise UserError if there are none."""
        if len(rows := np.flatnonzero(self.mask)):
            return rows
        sorted_counts = sorted(self.counts_by_label.items(), key=lambda item: -item[1])
        counts_text = format_list(
            (f"{label} in {count:,}" for label, count in sorted_counts), _MAX_LISTED_REASONS
        )
        if DropReason.MISSING not in self.counts_by_reason:
            raise UserError("Every row is excluded from this model. Include more rows.")
        raise UserError(
            f"No rows are complete. Left out among {format_count(len(self.data), 'row')}: "
            f"{counts_text}. Remove variables with missing values, or include more rows."
        )


def _select_rows(
    data: Dataset, spec: ModelSpec, columns: Mapping[Expr, Column], subset_mask: Bools | None
) -> _RowSelection:
    """Drop the rows that are excluded, incomplete, outside `subset_mask` or of weight zero."""
    selection = _RowSelection(data)
    selection.drop_rows(_get_excluded_indices(data, spec), DropReason.EXCLUDED)
    infinite_rows: dict[Expr, Ints] = {}
    for expression, column in columns.items():
        report_progress()
        invalid_rows = np.flatnonzero(
            column.missing_mask if column.is_coded else ~np.isfinite(column.values)
        )
        is_infinite = np.isinf(column.values[invalid_rows])
        infinite_rows[expression] = invalid_rows[is_infinite]
        selection.drop_rows(
            invalid_rows[~is_infinite], DropReason.MISSING, format_expression_label(expression)
        )
    if subset_mask is not None:
        selection.drop_rows(np.flatnonzero(~subset_mask), DropReason.OUTSIDE_SUBSET)
    if spec.weights and not data[spec.weights].is_coded:
        is_zero = selection.mask & (data[spec.weights].values == 0)
        if not np.array_equal(is_zero, selection.mask):  # else `get_model_weights` raises
            selection.drop_rows(
                np.flatnonzero(is_zero), DropReason.ZERO_WEIGHT, f"{spec.weights} is zero"
            )
    for expression, indices in infinite_rows.items():
        if len(indices := indices[selection.mask[indices]]):
            raise UserError(
                f"{quote_text(format_expression_label(expression))} is infinite in "
                f"{format_row_numbers(data.row_numbers[indices].tolist())}, "
                "for example from log(0) or a division by zero. Filter those rows out, or "
                "change the term.",
                variable=find_variable_names(expression)[0],
                suggested_fixes=suggest_row_filter(expression, data, indices),
            )
    return selection


def build_model_frame(
    data: Dataset,
    spec: ModelSpec,
    rules: FrameRules,
    subset_mask: Bools | None = None,
    separated_rows: Sequence[int] = (),
) -> ModelFrame:
    """Drop the rows to which a `DropReason` applies, then unused levels.

    If `subset_mask` is given, only the rows where it is True are considered. `separated_rows`
    are the indices of rows that an earlier attempt to fit found to be predicted perfectly.
    """
    formula = spec.formula
    if formula.outcome is None:
        raise UserError("The formula has no outcome. Write it before the ~, as in y ~ x.")
    if not find_variable_names(formula.outcome):
        raise UserError(
            f"The outcome {quote_text(deparse(formula.outcome))} is not a variable. Write a "
            "variable before the ~, as in y ~ x."
        )
    for expression in formula.removed_variables:
        evaluate_expression(expression, data)  # raises if the name is misspelled
    auxiliary_variables = [Name(name) for name in (spec.weights, spec.cluster) if name]
    columns = {
        expression: evaluate_expression(expression, data)
        for expression in (formula.outcome, *formula.variables, *auxiliary_variables)
    }
    frozen_expressions = {
        expression: freeze_summaries(expression, data, spec) for expression in columns
    }
    if spec.has_frequency_weights:
        columns |= {
            expression: evaluate_expression(frozen_expression, data)
            for expression, frozen_expression in frozen_expressions.items()
            if frozen_expression != expression
        }

    def build_matrix(rows: Ints, allow_single_level: bool) -> ModelMatrix:
        design = build_design(
            formula,
            columns,
            data,
            frozen_expressions,
            rows,
            dict(spec.references),
            allow_single_level,
        )
        encoded_variables = {
            variable: variable.encode_column(columns[variable.expression])
            for variable in design.variables
        }
        return ModelMatrix(design, encoded_variables, rows)

    selection = _select_rows(data, spec, columns, subset_mask)
    rows = selection.get_rows()
    weights = get_model_weights(data, spec, rows, rules.count_requirement) if spec.weights else None
    matrix = build_matrix(rows, allow_single_level=subset_mask is not None)
    outcome_column = columns[formula.outcome]
    outcome = rules.encode_outcome(outcome_column.take(rows), spec)
    if not spec.has_frequency_weights:
        check_factor_levels(matrix)
    unfit_row_sets = rules.select_rows(matrix, outcome)
    predicted_rows = np.array(separated_rows, np.intp)
    notes = [_describe_separated_rows(data.row_numbers[predicted_rows].tolist())]
    for unfit_rows in unfit_row_sets:
        predicted_rows = np.union1d(predicted_rows, rows[unfit_rows.row_indices])
        notes.append(unfit_rows.note)
    if len(predicted_rows):
        selection.drop_rows(predicted_rows, DropReason.PERFECT_PREDICTION)
        is_kept = selection.mask[rows]
        matrix = build_matrix(rows[is_kept], allow_single_level=True)
        if outcome.categories:  # a category can occur in the dropped rows only
            outcome = rules.encode_outcome(outcome_column.take(matrix.rows), spec)
        else:
            outcome = replace(outcome, y=outcome.y[is_kept])
        weights = None if weights is None else weights[is_kept]
    if weights is not None and spec.has_sampling_weights:
        weights = weights / weights.mean()
    for expression, column in columns.items():
        notes.append(_describe_undefined_rows(expression, column, data))
        notes += find_unknown_level_warnings(expression, data)
    notes += _describe_coding(matrix.design, columns, dict(spec.references))
    return ModelFrame(
        data,
        matrix,
        outcome.y,
        weights,
        weights if spec.has_frequency_weights else None,
        encode_clusters(data, spec.cluster, matrix.rows) if spec.cluster else None,
        outcome.levels,
        frozendict(selection.counts_by_label),
        frozendict(selection.counts_by_reason),
        predicted_rows,
        tuple(filter(None, [*notes, outcome.note])),
        outcome.categories,
    )


def _describe_separated_rows(row_numbers: list[int]) -> str:
    if not row_numbers:
        return ""
    return (
        f"The predictors determine the outcome perfectly in {format_row_numbers(row_numbers)}, so "
        f"no finite coefficient fits there. {format_count(len(row_numbers), 'row is', 'rows are')} "
        "left out."
    )


def _describe_coding(
    design: Design, columns: Mapping[Expr, Column], references: Mapping[str, str]
) -> Iterator[str]:
    """Yield a note for each factor that is not coded as R codes it or as `references` requests."""
    for variable in design.variables:
        if not variable.levels:
            continue
        if (origin := columns[variable.expression].origin) in ("ordered", "contrasts"):
            origin_text = "has ordered levels" if origin == "ordered" else "has contrasts from R"
            yield f"{variable.title} {origin_text}. The model gives it ordinary dummies."
        if (reference := references.get(variable.title)) not in (None, variable.levels[0]):
            yield (
                f"No row in the model has {variable.title} = {reference}, so the reference is "
                f"{variable.levels[0]}."
            )


def _describe_undefined_rows(expression: Expr, column: Column, data: Dataset) -> str:
    """Return a note listing the rows where `expression` is NaN but no input is missing.

    R only warns "NaNs produced". The note is "" if there are no such rows.
    """
    if isinstance(expression, Name) or column.is_coded:
        return ""
    is_undefined = column.missing_mask & ~np.any(
        [data[name].missing_mask for name in find_variable_names(expression)], axis=0
    )
    rows_text = format_row_numbers(data.row_numbers[is_undefined].tolist())
    return (
        f"{deparse(expression, str)} has no value in {rows_text}, so the model leaves "
        f"{'it' if is_undefined.sum() == 1 else 'them'} out."
        if is_undefined.any()
        else ""
    )


def _get_excluded_indices(data: Dataset, spec: ModelSpec) -> Ints:
    """Return the indices of `spec.excluded_rows` in `data`, found by their fingerprints."""
    if not spec.excluded_rows:
        return np.empty(0, np.intp)
    try:
        row_numbers = locate_rows(data, spec.excluded_rows, spec.row_fingerprints)
    except UserError as error:
        fixes: list[SuggestedFix] = [RestoreExcludedRows()]
        is_found = find_cases(data, spec.excluded_rows, spec.row_fingerprints) != NOT_FOUND
        for is_found_subset, candidates in (
            (True, np.compress(is_found, spec.excluded_rows)),
            (False, spec.excluded_rows),
        ):
            if numbers := tuple(np.intersect1d(candidates, data.row_numbers).tolist()):
                fingerprints = compute_row_fingerprints(data, numbers)
                fixes.append(ReplaceExcludedRows(numbers, fingerprints, is_found_subset))
        raise UserError(f"This model excludes rows. {error}", suggested_fixes=fixes) from None
    return data.get_row_indices(row_numbers)
