"""Least squares coefficients from the triangular factor, with detection of aliased columns."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr_delete, solve_triangular

from workbench.caching import locked_cached_property
from workbench.data.arrays import Bools, Floats, Ints
from workbench.errors import UserError
from workbench.progress import report_progress
from workbench.stats.design.matrix import Block, ModelMatrix, compute_norms
from workbench.stats.solvers.reduction import compute_augmented_r

_ESTIMABILITY_TOLERANCE = 1e-6  # a row's component in the null space of X, relative to its scale
_DEPENDENCY_TOLERANCE = 1e-8  # a smaller relative part of an aliased column is rounding error
_ROUNDING_TOLERANCE = 1e-13  # relative to uncentred norms; a smaller residual is rounding error
_MIN_RELATIVE_SPREAD = 1e-6  # below it, a column's rounding error can exceed the aliasing tolerance


@dataclass(frozen=True, eq=False)
class LeastSquaresSolution:
    """The QR results for a design with p columns, of which r are retained (not aliased)."""

    augmented_r: Floats  # (p + 1, p + 1): R of [X y], including aliased columns
    retained_columns: Ints  # (r,): column indices
    r_factor: Floats  # (r, r): R of the retained columns
    effects: Floats  # (r,): Q′y
    rss: float
    has_intercept: bool

    @property
    def rank(self) -> int:
        return len(self.retained_columns)

    @locked_cached_property
    def aliased(self) -> Bools:
        return ~np.isin(np.arange(len(self.augmented_r) - 1), self.retained_columns)

    @locked_cached_property
    def column_norms(self) -> Floats:
        return compute_norms(self.augmented_r[:, :-1], axis=0)

    @locked_cached_property
    def column_scales(self) -> Floats:
        """(p,), positive: the centred norm of a column, or its uncentred norm if it is constant."""
        centred_norms = compute_norms(self.augmented_r[self.has_intercept :, :-1], axis=0)
        is_constant = centred_norms <= _ROUNDING_TOLERANCE * self.column_norms
        scales = np.where(is_constant, self.column_norms, centred_norms)
        return np.where(scales > 0, scales, 1)

    def _solve_triangular_system(self, right_hand_side: Floats) -> Floats:
        """Return R⁻¹ `right_hand_side`, expanded to p rows with zeros for aliased columns."""
        result = np.zeros((len(self.aliased), *right_hand_side.shape[1:]))
        result[self.retained_columns] = solve_triangular(
            self.r_factor, right_hand_side, check_finite=False
        )
        return result

    @locked_cached_property
    def coefficients(self) -> Floats:
        """(p,), with zero for an aliased column."""
        return self._solve_triangular_system(self.effects)

    @locked_cached_property
    def r_inverse(self) -> Floats:
        """(p, r): R⁻¹ with zero rows for aliased columns, so that X · r_inverse is orthonormal."""
        return self._solve_triangular_system(np.eye(self.rank))

    @locked_cached_property
    def dependencies(self) -> Floats:
        """(p, p − r): each aliased column as a linear combination of the retained columns."""
        # The first row of R holds the means, so the other rows are R of the centred columns.
        start = int(self.has_intercept)
        columns, r_inverse = self.augmented_r[start:, :-1], self.r_inverse[:, start:].copy()
        r_inverse[:start] = 0
        multipliers = r_inverse @ ((columns @ r_inverse).T @ columns[:, self.aliased])
        contributions = np.abs(multipliers) * self.column_scales[:, None]
        multipliers[contributions < _DEPENDENCY_TOLERANCE * self.column_scales[self.aliased]] = 0
        if self.has_intercept:
            means = self.augmented_r[0, :-1] / self.augmented_r[0, 0]
            multipliers[0] = means[self.aliased] - means @ multipliers
        return np.asarray(multipliers)

    @locked_cached_property
    def null_space(self) -> Floats:
        """(p, p − r): a basis of the null space of X, with one vector per aliased column.

        The largest entry of each, times `column_scales` and apart from the intercept's, is ±1.
        """
        vectors = self.dependencies.copy()
        vectors[self.aliased] = -np.eye(vectors.shape[1])
        contributions = np.abs(vectors * self.column_scales[:, None])[self.has_intercept :]
        return np.asarray(vectors / contributions.max(axis=0, initial=0))

    def find_estimable_combinations(self, columns: Ints) -> Floats:
        """Return a basis of the estimable functions of the coefficients at `columns`, as rows."""
        if self.aliased.any() and len(columns):
            scales = self.column_scales[columns]
            vectors, singular_values, _ = np.linalg.svd(self.null_space[columns] * scales[:, None])
            if rank := np.count_nonzero(singular_values > _ESTIMABILITY_TOLERANCE):
                return np.asarray(vectors[:, rank:].T * scales)
        return np.eye(len(columns))

    def is_estimable(self, rows: Block, ignored_columns: Bools | None = None) -> Bools:
        """Return whether each row's prediction is independent of which aliased columns are dropped.

        Aliased columns for which the mask `ignored_columns` is True are not tested.
        """
        if not self.aliased.any():
            return np.ones(rows.shape[0], bool)
        null_space = self.null_space
        if ignored_columns is not None:
            null_space = null_space[:, ~ignored_columns[self.aliased]]
        row_scales = abs(rows) @ (1 / np.where(self.column_norms > 0, self.column_norms, 1))
        max_components = np.abs(rows @ null_space).max(axis=1, initial=0)
        return np.asarray(max_components <= _ESTIMABILITY_TOLERANCE * row_scales)


def _find_rounding_residuals(r_factor: Floats, column_norms: Floats, tolerance: float) -> Bools:
    """Return a mask of the columns whose residual is within the rounding error of its operands.

    For example, a duration can equal the difference of two timestamps only to their precision.
    """
    scaled_inverse = solve_triangular(r_factor / column_norms, np.eye(len(r_factor)))
    return np.asarray(np.abs(scaled_inverse).sum(axis=0) * tolerance >= 1)


def solve_least_squares(
    matrix: ModelMatrix, y: Floats, weights: Floats | None, tolerance: float
) -> LeastSquaresSolution:
    """Solve the weighted least squares problem, testing columns for aliasing from left to right.

    A column is aliased if its residual norm after projection on the preceding retained columns is
    at most `tolerance` times its own norm, which is centred if there is an intercept.
    """
    augmented_r = compute_augmented_r(matrix, y, weights, tolerance)
    has_intercept = matrix.design.has_intercept
    column_norms = compute_norms(augmented_r, axis=0)
    centred_norms = compute_norms(augmented_r[has_intercept:], axis=0)
    rounding_tolerance = min(_ROUNDING_TOLERANCE, tolerance)
    thresholds = np.maximum(tolerance * centred_norms, rounding_tolerance * column_norms)
    has_large_mean = (centred_norms < _MIN_RELATIVE_SPREAD * column_norms)[:-1]
    has_large_mean[0] = False

    def find_deficient_columns(r_factor: Floats, columns: list[int]) -> Ints:
        is_deficient = (np.abs(r_factor.diagonal()) <= thresholds[columns])[:-1]
        if not is_deficient.any() and has_large_mean[columns[:-1]].any():
            is_deficient = _find_rounding_residuals(
                r_factor[:-1, :-1], column_norms[columns[:-1]], rounding_tolerance
            )
        return np.flatnonzero(is_deficient)

    # A zero row marks a column already known to be dependent; delete both the row and the column.
    retained_columns = [
        *np.flatnonzero(augmented_r[:-1].any(axis=1)).tolist(),
        len(augmented_r) - 1,
    ]
    r_factor = augmented_r[np.ix_(retained_columns, retained_columns)]
    zero_rows = [index for index in range(len(augmented_r) - 1) if not augmented_r[index].any()]
    if zero_rows and len(find_deficient_columns(r_factor, retained_columns)):
        # Restart from all columns: deleting one can make a later dependent column independent.
        retained_columns, r_factor = list(range(len(augmented_r))), augmented_r
    while len(deficient_indices := find_deficient_columns(r_factor, retained_columns)):
        report_progress()
        r_factor = qr_delete(
            np.eye(len(r_factor)),
            r_factor,
            int(deficient_indices[0]),
            which="col",
            check_finite=False,
        )[1][:-1]
        del retained_columns[deficient_indices[0]]
    if len(retained_columns) == 1:
        raise UserError(
            "Every column of the design matrix is 0 in the usable rows. Add the intercept or a "
            "nonzero predictor."
        )
    return LeastSquaresSolution(
        augmented_r,
        np.array(retained_columns[:-1]),
        r_factor[:-1, :-1],
        r_factor[:-1, -1],
        float(r_factor[-1, -1] ** 2),
        has_intercept,
    )


def compute_estimable_mask(solution: LeastSquaresSolution, matrix: ModelMatrix) -> Bools:
    if not solution.aliased.any():
        return np.ones(len(matrix), bool)
    return np.concatenate(
        list(
            matrix.map_blocks(
                lambda row_slice: solution.is_estimable(matrix.build_block(row_slice))
            )
        )
    )
