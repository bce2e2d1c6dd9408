"""Blockwise reduction of [X y] to a triangular factor R with R′R = [X y]′W[X y].

Cross-products are fast but square the condition number. Numeric columns are therefore shifted by
their approximate means first, and Householder QR is used instead if the problem is small or the
result would lose more than about seven significant digits.
"""

import numpy as np
from scipy.linalg import lapack, qr, solve_triangular

from workbench.data.arrays import Floats, Ints
from workbench.errors import UserError, quote_text
from workbench.stats.design.matrix import (
    Block,
    ModelMatrix,
    compute_crossproduct,
    scale_rows_in_place,
)

_MAX_SMALL_PROBLEM_SIZE = 3e7  # rows × columns²
_MAX_VIF_SUM = 1e7  # the sum of the variance inflation factors of all columns of [X y]
# The proportion of a column's sum of squares that the preceding columns leave unexplained.
_MIN_SQUARED_PIVOT = 1e-11
_SPARSE_VIF_MULTIPLIER = 100
_MIN_HOUSEHOLDER_BLOCK_ROWS = 4096
_MAX_FACTOR_ENTRY = 1e290  # with the next, keeps R⁻¹ and the coefficients in float64's range
_MIN_COLUMN_NORM = 1e-290
_MIN_SUM_OF_SQUARES = 1e-200  # a smaller cross-product may have underflowed
_MIN_SAFE_MAGNITUDE = 1e-30  # the squared product of three such variables does not underflow
_TOLERANCE_SAFETY_FACTOR = 10


class _ShiftedMatrix:
    """Weighted blocks of [X y]. With an intercept, numeric columns and y are roughly centred."""

    def __init__(self, matrix: ModelMatrix, y: Floats, weights: Floats | None) -> None:
        self.matrix, self.y = matrix, y
        self.sqrt_weights = None if weights is None else np.sqrt(weights)
        y_shift = y[matrix.sampled_rows].mean() if matrix.design.has_intercept else 0.0
        self.shift = np.append(matrix.estimate_column_shifts(), y_shift)

    def build_block(self, row_slice: slice, is_dense: bool = False) -> Block:
        block = (self.matrix.to_dense if is_dense else self.matrix.build_block)(
            row_slice, self.y[row_slice]
        )
        if isinstance(block, np.ndarray):
            block -= self.shift
        else:
            block.data -= self.shift[block.indices]
        return scale_rows_in_place(
            block, None if self.sqrt_weights is None else self.sqrt_weights[row_slice]
        )

    def undo_shift(self, r_factor: Floats) -> Floats:
        """Undo the shift in `r_factor`, in place.

        Adding a multiple of the intercept to a column changes only the first row of R.
        """
        r_factor[0] += r_factor[0, 0] * self.shift
        return r_factor


def compute_augmented_r(
    matrix: ModelMatrix, y: Floats, weights: Floats | None, tolerance: float
) -> Floats:
    """Return R of the weighted [X y], with shape (p + 1, p + 1)."""
    shifted_matrix = _ShiftedMatrix(matrix, y, weights)
    r_factor = None
    if len(matrix) * matrix.design.column_count**2 > _MAX_SMALL_PROBLEM_SIZE:
        r_factor = _factorize_cholesky(shifted_matrix, tolerance)
    r_factor = shifted_matrix.undo_shift(
        _factorize_householder(shifted_matrix) if r_factor is None else r_factor
    )
    magnitudes = np.abs(r_factor).max(axis=0)[:-1]
    is_invalid = ~(magnitudes < _MAX_FACTOR_ENTRY) | (
        (magnitudes > 0) & (magnitudes < _MIN_COLUMN_NORM)
    )
    if is_invalid.any():
        title = matrix.design.coefficient_titles[int(is_invalid.argmax())]
        raise UserError(
            f"The magnitude of {quote_text(title)} is outside {_MIN_COLUMN_NORM:g} to "
            f"{_MAX_FACTOR_ENTRY:g}, so its coefficient cannot be computed. Rescale the variable."
        )
    return r_factor


def compute_r_factor(rows: Floats) -> Floats:
    """Return a square upper triangular R with R′R = rows′ rows. `rows` is overwritten."""
    column_count = rows.shape[1]
    _, r_factor = qr(rows, overwrite_a=True, mode="raw", check_finite=False)
    return np.vstack([r_factor, np.zeros((column_count - len(r_factor), column_count))])


def _factorize_householder(shifted_matrix: _ShiftedMatrix) -> Floats:
    block_row_count = max(_MIN_HOUSEHOLDER_BLOCK_ROWS, 2 * len(shifted_matrix.shift))
    block_factors = shifted_matrix.matrix.map_blocks(
        lambda row_slice: compute_r_factor(shifted_matrix.build_block(row_slice, is_dense=True)),
        block_row_count,
    )
    r_factor = next(block_factors)
    for block_factor in block_factors:
        r_factor = compute_r_factor(np.vstack([r_factor, block_factor]))
    return r_factor


def _has_tiny_variable(matrix: ModelMatrix) -> bool:
    return any(
        0 < np.abs(matrix.encoded_variables[variable][matrix.rows]).max() < _MIN_SAFE_MAGNITUDE
        for variable in matrix.design.variables
        if not variable.levels
    )


def _factorize_cholesky(shifted_matrix: _ShiftedMatrix, tolerance: float) -> Floats | None:
    """Return R by Cholesky factorization of the cross-products, or None if it is inaccurate."""

    def process_block(row_slice: slice) -> Floats:
        with np.errstate(all="ignore"):
            block = shifted_matrix.build_block(row_slice)
            return compute_crossproduct(block, block)

    crossproducts = np.zeros((len(shifted_matrix.shift),) * 2)
    for block_products in shifted_matrix.matrix.map_blocks(process_block):
        with np.errstate(all="ignore"):
            crossproducts += block_products
    if not np.isfinite(crossproducts).all() or (
        crossproducts.diagonal().min() < _MIN_SUM_OF_SQUARES
        and _has_tiny_variable(shifted_matrix.matrix)
    ):
        return None
    column_norms = np.sqrt(crossproducts.diagonal())
    retained_columns = np.flatnonzero(column_norms)
    while True:
        cholesky_factor, failed_minor_order = lapack.dpotrf(
            crossproducts[np.ix_(retained_columns, retained_columns)]
            / np.outer(column_norms[retained_columns], column_norms[retained_columns])
        )
        is_valid_pivot = (
            cholesky_factor.diagonal()[: failed_minor_order - 1 if failed_minor_order else None]
            ** 2
            > _MIN_SQUARED_PIVOT
        )
        if is_valid_pivot.all() and not failed_minor_order:
            break
        retained_columns = np.delete(
            retained_columns,
            len(is_valid_pivot) if is_valid_pivot.all() else np.argmin(is_valid_pivot),
        )
    # Cross-products of dummies are exact counts, so sparse designs allow a higher condition number.
    max_vif_sum = _MAX_VIF_SUM * (_SPARSE_VIF_MULTIPLIER if shifted_matrix.matrix.is_sparse else 1)
    if (
        not len(retained_columns)
        or np.square(lapack.dtrtri(cholesky_factor)[0]).sum() > max_vif_sum
    ):
        return None
    r_factor = np.zeros_like(crossproducts)
    r_factor[np.ix_(retained_columns, retained_columns)] = (
        cholesky_factor * column_norms[retained_columns]
    )
    candidate_columns = np.setdiff1d(np.flatnonzero(column_norms), retained_columns)
    if not len(candidate_columns):
        return r_factor
    return _fill_dependent_columns(
        shifted_matrix, r_factor, crossproducts, retained_columns, candidate_columns, tolerance
    )


def _fill_dependent_columns(
    shifted_matrix: _ShiftedMatrix,
    r_factor: Floats,
    crossproducts: Floats,
    retained_columns: Ints,
    candidate_columns: Ints,
    tolerance: float,
) -> Floats | None:
    """Fill the `candidate_columns` of `r_factor`; return None unless all are linearly dependent.

    Cross-products cannot distinguish a dependent column from a nearly dependent one, so this
    computes the residuals of the candidates in another pass over the rows.
    """
    if candidate_columns[-1] == len(r_factor) - 1:
        return None
    cholesky_factor = r_factor[np.ix_(retained_columns, retained_columns)]
    projections = solve_triangular(
        cholesky_factor, crossproducts[np.ix_(retained_columns, candidate_columns)], trans="T"
    )
    projections *= retained_columns[:, None] < candidate_columns
    combinations = np.zeros((len(r_factor), len(candidate_columns)))
    combinations[retained_columns] = solve_triangular(cholesky_factor, projections)
    combinations[candidate_columns, np.arange(len(candidate_columns))] = -1
    residual_ss = sum(
        shifted_matrix.matrix.map_blocks(
            lambda row_slice: np.square(shifted_matrix.build_block(row_slice) @ combinations).sum(
                axis=0
            )
        )
    )
    if (
        residual_ss
        > (tolerance / _TOLERANCE_SAFETY_FACTOR) ** 2 * crossproducts.diagonal()[candidate_columns]
    ).any():
        return None
    r_factor[np.ix_(retained_columns, candidate_columns)] = projections
    return r_factor
