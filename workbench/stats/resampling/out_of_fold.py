"""Predictions for each fold from the fit to the other folds.

Least squares requires no refits: each fold's rows are removed from the full fit by downdating.
"""

from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.errors import UserError
from workbench.progress import report_progress
from workbench.stats.covariance.degeneracy import MAX_LEVERAGE
from workbench.stats.design.matrix import (
    TransformedMatrix,
    compute_crossproduct,
    scale_rows_in_place,
)
from workbench.stats.fit import FittedModel
from workbench.stats.fixes import ChangeFoldCount
from workbench.stats.resampling.duplicate_cases import is_constant_within_groups
from workbench.stats.resampling.folds import DEFAULT_FOLD_COUNT, Folds
from workbench.stats.solvers.least_squares import compute_estimable_mask
from workbench.stats.solvers.separation import SeparationError

MAX_REFITS = 500
_NULL_SPACE_TOLERANCE = 1e-6  # a row with a larger component in the null space is not estimable
_SQUARED_NULL_SPACE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class OutOfFoldPredictions:
    linear_predictor: Floats  # per segment; NaN if the other folds give no prediction
    losses: dict[str, Floats]  # per segment, by measure; arbitrary where there is no prediction
    separated_folds: tuple[int, ...] = ()  # folds without which some estimates are infinite


def predict_out_of_fold(fit: FittedModel, folds: Folds) -> OutOfFoldPredictions:
    has_closed_form = fit.estimator.has_closed_form
    if has_closed_form and (leverage := _compute_unit_leverage(fit, folds)) is not None:
        leverage_complement = np.where(leverage > MAX_LEVERAGE, np.nan, 1 - leverage)
        eta = fit.model_frame.y - fit.residuals / leverage_complement
        return OutOfFoldPredictions(eta, fit.compute_losses(eta, fit.model_frame.y))
    if not has_closed_form and folds.distinct_count > MAX_REFITS:
        raise UserError(
            f"Fold count {folds.count:,} exceeds the maximum of {MAX_REFITS} for family "
            f"{fit.spec.family}, which refits each fold. Use {MAX_REFITS} folds or fewer.",
            suggested_fixes=[ChangeFoldCount(DEFAULT_FOLD_COUNT)],
        )
    order = np.argsort(folds.fold_indices, kind="stable")
    fold_segments = np.split(order, np.cumsum(np.bincount(folds.fold_indices))[:-1])
    held_out_weights = (
        folds.get_segment_weights(fit)
        if folds.multiplicities is None
        else np.ones(len(folds.fold_indices))
    )
    predictions, separated_folds = np.empty(len(order)), []
    losses: dict[str, Floats] = (
        {} if has_closed_form else {key: np.zeros(len(order)) for key in fit.family.loss_labels}
    )
    for fold_index, segments in enumerate(fold_segments):
        report_progress(fold_index / len(fold_segments), "Cross-validating")
        if not len(segments):
            continue
        rows = segments if folds.segment_rows is None else folds.segment_rows[segments]
        weights = None if held_out_weights is None else held_out_weights[segments]
        if has_closed_form:
            predictions[segments] = _predict_by_downdating(fit, rows, weights)
            continue
        try:
            predictions[segments], fold_losses, is_separated = _predict_by_refitting(
                fit, rows, weights
            )
        except UserError as error:
            raise UserError(f"The fit without fold {fold_index + 1} failed. {error}") from error
        for measure, values in fold_losses.items():
            losses[measure][segments] = values
        if is_separated:
            separated_folds.append(fold_index)
    losses = losses or fit.compute_losses(predictions, folds.expand_to_segments(fit.model_frame.y))
    return OutOfFoldPredictions(predictions, losses, tuple(separated_folds))


def _compute_unit_leverage(fit: FittedModel, folds: Folds) -> Floats | None:
    """Return h such that a row's held-out error is e / (1 − h), or None if there is no such h.

    It exists for leave-one-out if the observations in each unit are identical.
    """
    if not folds.is_leave_one_out:
        return None
    model_frame, group_indices = fit.model_frame, folds.units.group_indices
    if group_indices is None:
        return fit.leverage
    if not is_constant_within_groups(model_frame.y, group_indices) or not all(
        is_constant_within_groups(values[model_frame.rows], group_indices)
        for values in model_frame.matrix.encoded_variables.values()
    ):
        return None
    group_leverage = np.bincount(group_indices, fit.leverage * folds.get_segment_sizes(fit))
    return group_leverage.astype(float)[group_indices]


def _predict_by_downdating(fit: FittedModel, rows: Ints, weights: Floats | None) -> Floats:
    """Predict `rows` from the least squares fit in which their weights are lower by `weights`.

    In the orthonormal basis Q, removing rows k changes β by −(I − Qₖ′Qₖ)⁻¹Qₖ′eₖ.
    """
    matrix, r_inverse = fit.model_frame.matrix.take(rows), fit.solution.r_inverse
    transformed = TransformedMatrix(matrix, r_inverse)
    sqrt_weights = np.ones(len(rows)) if weights is None else np.sqrt(weights)
    residuals = fit.residuals[rows] * sqrt_weights
    if len(rows) < fit.rank:  # solve the equivalent smaller system in I − QₖQₖ′
        fold_basis = (matrix.build_block(slice(None)) @ r_inverse) * sqrt_weights[:, None]
        prediction_errors, null_space = _solve_semidefinite(
            np.eye(len(rows)) - fold_basis @ fold_basis.T, residuals
        )
        return np.where(
            np.abs(null_space).max(axis=1, initial=0) > _NULL_SPACE_TOLERANCE,
            np.nan,
            fit.model_frame.y[rows] - prediction_errors / sqrt_weights,
        )

    def process_block(row_slice: slice) -> Floats:
        block = scale_rows_in_place(
            transformed.build_block(row_slice),
            None if weights is None else sqrt_weights[row_slice],
        )
        return np.column_stack([compute_crossproduct(block, block), block.T @ residuals[row_slice]])

    crossproducts = transformed.apply_deferred_transform(sum(matrix.map_blocks(process_block)))  # type: ignore[arg-type]
    correction, null_space = _solve_semidefinite(
        np.eye(fit.rank) - transformed.apply_deferred_transform(crossproducts[:, :-1].T),
        crossproducts[:, -1],
    )
    predictions = matrix.matvec(fit.coefficients - r_inverse @ correction)
    if null_space.size:
        predictions[
            TransformedMatrix(matrix, r_inverse @ null_space).compute_all_squared_row_norms()
            * sqrt_weights**2
            > _SQUARED_NULL_SPACE_TOLERANCE
        ] = np.nan
    return predictions


def _solve_semidefinite(gram_matrix: Floats, right_hand_side: Floats) -> tuple[Floats, Floats]:
    """Return the minimum-norm solution and a null space basis of the symmetric `gram_matrix`.

    The null space contains the directions that the training rows do not identify.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)
    is_nonzero = eigenvalues > 1 - MAX_LEVERAGE
    return eigenvectors[:, is_nonzero] @ (
        right_hand_side @ eigenvectors[:, is_nonzero] / eigenvalues[is_nonzero]
    ), eigenvectors[:, ~is_nonzero]


def _predict_by_refitting(
    fit: FittedModel, rows: Ints, weights: Floats | None
) -> tuple[Floats, dict[str, Floats], bool]:
    """Predict `rows` from a refit in which their weights are lower by `weights`.

    Return the linear predictor, the losses, and whether an infinite estimate in the training rows
    leaves some of `rows` without a prediction.
    """
    model_frame = fit.model_frame
    training_weights = (
        np.ones(fit.row_count) if model_frame.weights is None else model_frame.weights.copy()
    )
    training_weights[rows] -= 1 if weights is None else weights
    training_rows = np.flatnonzero(training_weights > 0)
    if not len(training_rows) or not np.ptp(model_frame.y[training_rows]):
        return np.full(len(rows), np.nan), {}, True
    try:
        refit = fit.refit_model(
            training_rows, None if weights is None else training_weights[training_rows]
        )
    except SeparationError:
        return np.full(len(rows), np.nan), {}, True
    matrix = model_frame.matrix.take(rows)
    eta, is_estimable = (
        matrix.matvec(refit.coefficients),
        compute_estimable_mask(refit.solution, matrix),
    )
    losses = refit.compute_losses(eta, model_frame.y[rows])
    is_possible = np.isfinite(list(losses.values())).all(axis=0)
    has_dropped_rows = refit.row_count < len(training_rows)
    return (
        np.where(is_estimable & is_possible, eta, np.nan),
        losses,
        bool((has_dropped_rows and not is_estimable.all()) or not is_possible.all()),
    )
