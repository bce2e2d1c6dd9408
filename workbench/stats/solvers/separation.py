"""Separation: predictors that determine a binary or ordered outcome in some rows.

Here `y` is 0 at the lowest outcome, 1 at the highest, and between them otherwise.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Bools, Floats, Ints
from workbench.errors import UserError, format_count, format_list, quote_text
from workbench.progress import report_progress
from workbench.stats.design.frame_builder import UnfitRows
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.terms import BoundTerm, Variable
from workbench.stats.fixes import ChangeFamily
from workbench.stats.solvers.least_squares import LeastSquaresSolution

_LINEAR_MODEL_FIXES = (ChangeFamily(has_event=True),)
_MIN_SEPARATION_CONTRIBUTION = 1e-4  # relative to the largest; smaller terms are not reported
MIN_RELATIVE_MARGIN = 1e-2  # a row whose eta moves less may not be separated
_MAX_LISTED_LEVELS = 5
_PRECHECK_ROW_COUNT = 2000  # leading rows, which settle most terms without a full scan
_DUMMY_LEVELS = ("0", "1")


class SeparationError(UserError):
    """The log-likelihood has no finite maximizer."""

    row_mask: Bools  # over the rows of the matrix: those known to be predicted perfectly


@dataclass(frozen=True, eq=False)
class PerfectPrediction:
    """The cells of `term` in which the outcome is constant."""

    term: BoundTerm
    cells: tuple[tuple[str, ...], ...]  # each holds one level per variable of `term`
    row_indices: Ints  # into the rows of the matrix


def _get_cell_levels(variable: Variable) -> tuple[str, ...]:
    return variable.levels or _DUMMY_LEVELS


def _compute_cell_codes(matrix: ModelMatrix, term: BoundTerm, rows: Ints) -> Ints | None:
    """Return the cell of `term` at `rows`, or None if a numeric variable is not 0 or 1 there."""
    codes = np.zeros(len(rows), np.intp)
    for variable in term.variables:
        values = matrix.encoded_variables[variable][rows]
        if not variable.levels and not ((values == 0) | (values == 1)).all():
            return None
        codes = codes * len(_get_cell_levels(variable)) + values.astype(np.intp)
    return codes


def _list_spanned_cells(matrix: ModelMatrix, term: BoundTerm) -> dict[int, tuple[str, ...]]:
    """Map the code of each cell whose indicator is in the column space of `matrix` to its levels.

    The indicator of x = 0 is 1 − x, so it also requires the term without x.
    """
    variable_sets = {frozenset(model_term.variables) for model_term in matrix.design.terms}
    if any(
        len(model_term.variables) == 1 and not model_term.is_numeric
        for model_term in matrix.design.terms
    ):
        variable_sets.add(frozenset())  # the dummies of a factor span the constant

    def is_spanned(cell: tuple[str, ...]) -> bool:
        zero_variables = [
            variable
            for variable, level in zip(term.variables, cell, strict=True)
            if not variable.levels and level == _DUMMY_LEVELS[0]
        ]
        return all(
            frozenset(term.variables).difference(omitted_variables) in variable_sets
            for count in range(len(zero_variables))
            for omitted_variables in itertools.combinations(zero_variables, count + 1)
        )

    cells = itertools.product(*map(_get_cell_levels, term.variables))
    return {code: cell for code, cell in enumerate(cells) if is_spanned(cell)}


def _find_constant_cells(
    matrix: ModelMatrix, term: BoundTerm, y: Floats, indices: Ints
) -> PerfectPrediction | None:
    """Return the cells of `term` in which `y` is constant over the rows at `indices`."""
    for checked_indices in (indices[:_PRECHECK_ROW_COUNT], indices):
        codes = _compute_cell_codes(matrix, term, matrix.rows[checked_indices])
        if codes is None:
            return None
        cells = _list_spanned_cells(matrix, term)
        row_counts = np.bincount(codes, minlength=max(cells) + 1)
        event_counts = np.bincount(codes, y[checked_indices], len(row_counts))
        is_constant = (event_counts == 0) | (event_counts == row_counts)
        if not is_constant.any():
            return None
    assert codes is not None
    constant_codes = [code for code in cells if is_constant[code] and row_counts[code]]
    if not constant_codes:
        return None
    constant_cells = tuple(cells[code] for code in constant_codes)
    return PerfectPrediction(term, constant_cells, indices[np.isin(codes, constant_codes)])


def iter_perfect_predictions(matrix: ModelMatrix, y: Floats) -> Iterator[PerfectPrediction]:
    """Yield disjoint sets of rows whose level, or cell of an interaction, determines `y`.

    Removing one set can make `y` constant in another cell, so the terms are scanned until none
    has such a cell.
    """
    terms = [term for term in matrix.design.terms if term.variables]
    indices, unchanged_count = np.arange(len(y)), 0
    for term in itertools.cycle(terms):
        if unchanged_count == len(terms) or not len(indices):
            return
        report_progress()
        unchanged_count += 1
        if prediction := _find_constant_cells(matrix, term, y, indices):
            yield prediction
            indices = np.setdiff1d(indices, prediction.row_indices, assume_unique=True)
            unchanged_count = 1


def find_perfectly_predicted_rows(matrix: ModelMatrix, y: Floats) -> list[UnfitRows]:
    """Return the rows of `iter_perfect_predictions`, or none if that is all of them.

    That is complete separation, which the solver reports.
    """
    predictions = list(iter_perfect_predictions(matrix, y))
    if sum(len(prediction.row_indices) for prediction in predictions) == len(y):
        return []
    return [
        UnfitRows(prediction.row_indices, _describe_perfect_prediction(prediction))
        for prediction in predictions
    ]


def _describe_perfect_prediction(prediction: PerfectPrediction) -> str:
    cells_text = format_list(map(" × ".join, prediction.cells), _MAX_LISTED_LEVELS, "or")
    row_count = len(prediction.row_indices)
    return (
        f"{prediction.term.title} predicts the outcome perfectly where it is {cells_text}, so no "
        f"finite coefficient exists there. {format_count(row_count, 'row is', 'rows are')} "
        "left out."
    )


def build_separation_error(
    matrix: ModelMatrix, y: Floats, beta_step: Floats, solution: LeastSquaresSolution
) -> SeparationError:
    """Build the error for a `beta_step` along which the log-likelihood never decreases."""
    error = _describe_separation(matrix, y, beta_step, solution)
    margins = (2 * y - 1) * matrix.matvec(beta_step)
    error.row_mask = margins > MIN_RELATIVE_MARGIN * margins.max()
    return error


def _describe_separation(
    matrix: ModelMatrix, y: Floats, beta_step: Floats, solution: LeastSquaresSolution
) -> SeparationError:
    """Build an error that names the separating variable, or else the terms that diverge."""
    message_suffix = (
        "so the estimates would be infinite. Remove the predictor, merge levels, or use a "
        "linear probability model."
    )
    for variable in matrix.design.variables:
        values = matrix.encoded_variables[variable][matrix.rows]
        if variable.levels:
            event_counts, row_counts = np.bincount(values, y), np.bincount(values)
            separated_codes = np.flatnonzero(
                (row_counts > 0) & ((event_counts == 0) | (event_counts == row_counts))
            ).tolist()
            is_separated = bool(separated_codes)
            level_names = (variable.levels[code] for code in separated_codes)
            levels_text = f" where it is {format_list(level_names, _MAX_LISTED_LEVELS, 'or')}"
        else:
            lower_group, upper_group = sorted(
                (values[y == 0], values[y == 1]),
                key=lambda group: group.mean() if len(group) else 0,
            )
            is_separated = bool(
                len(lower_group)
                and len(upper_group)
                and lower_group.max() <= upper_group.min()
                and np.ptp(values)
            )
            levels_text = ""
        if is_separated:
            return SeparationError(
                f"Separation: {quote_text(variable.title)} predicts the outcome "
                f"perfectly{levels_text}, {message_suffix}",
                variable=variable.predictor_names[0],
                suggested_fixes=_LINEAR_MODEL_FIXES,
            )
    return SeparationError(
        f"Separation: {describe_diverging_terms(matrix, beta_step, solution)} can predict the "
        "outcome perfectly in some rows, "
        f"{message_suffix}",
        suggested_fixes=_LINEAR_MODEL_FIXES,
    )


def describe_diverging_terms(
    matrix: ModelMatrix, beta_step: Floats, solution: LeastSquaresSolution
) -> str:
    """List the terms that contribute to `beta_step`."""
    contributions = np.abs(beta_step) * np.hypot(
        matrix.rmatvec(np.ones(len(matrix))) / np.sqrt(len(matrix)), solution.column_norms
    )
    column_slices = matrix.design.column_slices
    terms = [
        term
        for term in column_slices
        if term.variables
        and contributions[column_slices[term]].max()
        > _MIN_SEPARATION_CONTRIBUTION * contributions.max()
    ]
    return format_list(quote_text(term.title) for term in terms) or "the intercept"
