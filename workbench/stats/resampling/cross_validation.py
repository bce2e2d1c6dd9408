"""Cross-validation errors, computed from the out-of-fold predictions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Bools, Floats, Ints
from workbench.errors import UserError, format_count
from workbench.stats.fit import FittedModel
from workbench.stats.resampling.folds import Folds, UnitType
from workbench.stats.resampling.out_of_fold import OutOfFoldPredictions

_R_SQUARED_DECIMALS = 12  # so that rounding error does not hide an R² of exactly 0
_TIE_TOLERANCE = 1e-9  # errors with a smaller relative difference are equal up to rounding
_MIN_CLEAR_DIFFERENCE = 2  # in standard errors


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    """Arrays have one element per segment of `folds`, or per distinct fold index."""

    fit: FittedModel
    folds: Folds
    out_of_fold_predictions: Floats  # on the scale of the linear predictor
    out_of_fold_losses: dict[str, Floats]  # by measure
    scored_mask: Bools  # True for segments that every compared model can predict
    separated_folds: tuple[int, ...]  # of any compared model

    @locked_cached_property
    def _weights(self) -> Floats:
        weights = self.folds.get_segment_weights(self.fit)
        return self.scored_mask * (1.0 if weights is None else weights)

    def _sum_by_fold(self, values: Floats) -> Floats:
        return np.bincount(self.folds.fold_indices, values, self.folds.distinct_count).astype(float)

    @locked_cached_property
    def _fold_weights(self) -> Floats:
        return self._sum_by_fold(self._weights)

    @locked_cached_property
    def fold_sizes(self) -> Floats:
        """The number of scored observations in each fold."""
        return self._sum_by_fold(self.scored_mask * self.folds.get_segment_sizes(self.fit))

    @property
    def scored_count(self) -> int:
        return self.fit.n if self.scored_mask.all() else int(self.fold_sizes.sum())

    def get_unscored_row_numbers(self, segment_mask: Bools | bool = True) -> Ints:
        """Return the numbers of the rows that have an unscored segment in `segment_mask`."""
        model_frame = self.fit.model_frame
        rows = self.folds.expand_to_segments(model_frame.rows)[~self.scored_mask & segment_mask]
        return np.unique(model_frame.data.row_numbers[rows])

    @property
    def _y(self) -> Floats:
        return self.folds.expand_to_segments(self.fit.model_frame.y)

    def _apply_weights(self, losses: Floats) -> Floats:
        return np.where(self.scored_mask, losses, 0) * self._weights

    @locked_cached_property
    def fold_errors(self) -> dict[str, Floats]:
        fold_weights = np.where(self._fold_weights > 0, self._fold_weights, np.nan)
        return {
            measure: self._sum_by_fold(self._apply_weights(loss)) / fold_weights
            for measure, loss in self.out_of_fold_losses.items()
        }

    @property
    def primary_measure(self) -> str:
        return next(iter(self.fold_errors))

    @property
    def has_r_squared(self) -> bool:
        return bool(self.fit.get_sums_of_squares() or self.fit.get_likelihood())

    @property
    def has_weighted_folds(self) -> bool:
        """Whether the error weights each fold by the sum of its weights, instead of equally."""
        return self.folds.is_leave_one_out and self.folds.units.unit_type != UnitType.CLUSTER

    def compute_error(self, measure: str = "") -> float:
        """Return the mean of `measure` over the folds; the default is `primary_measure`."""
        is_scored_fold = self._fold_weights > 0
        return float(
            np.average(
                self.fold_errors[measure or self.primary_measure][is_scored_fold],
                weights=self._fold_weights[is_scored_fold] if self.has_weighted_folds else None,
            )
        )

    def _compute_mean_loss(self, losses: dict[str, Floats]) -> float:
        return float(self._apply_weights(losses[self.primary_measure]).sum() / self._weights.sum())

    @locked_cached_property
    def training_error(self) -> float:
        eta = self.folds.expand_to_segments(self.fit.linear_predictor)
        return self._compute_mean_loss(self.fit.compute_losses(eta, self._y))

    @locked_cached_property
    def _null_error(self) -> float:
        """The error on the scored rows of the model with no predictors; NaN if it is 0."""
        if self.fit.design.has_intercept and not np.ptp(self._y[self.scored_mask]):
            return math.nan
        losses = self.fit.compute_null_losses(self._y, self._weights)
        return self._compute_mean_loss(losses) or math.nan

    @property
    def training_r_squared(self) -> float:
        return round(1 - self.training_error / self._null_error, _R_SQUARED_DECIMALS)

    @property
    def r_squared(self) -> float:
        """1 − out-of-fold error / error of the model with no predictors.

        Both errors are means over rows, because a mean over folds of unequal size would bias the
        ratio.
        """
        return 1 - self._compute_mean_loss(self.out_of_fold_losses) / self._null_error

    def compute_error_difference(self, other: CrossValidationResult) -> tuple[float, float]:
        """Return this error minus that of `other`, and its standard error over paired folds."""
        is_scored_fold = self._fold_weights > 0
        differences = (
            self.fold_errors[self.primary_measure] - other.fold_errors[self.primary_measure]
        )[is_scored_fold]
        mean_difference = self.compute_error() - other.compute_error()
        counts = (
            np.ones(len(differences))
            if self.folds.multiplicities is None
            else self.folds.multiplicities[is_scored_fold]
        )
        weights = self._fold_weights[is_scored_fold] if self.has_weighted_folds else counts
        if (fold_count := float(counts.sum())) < 2:
            return mean_difference, math.nan
        # The linearized variance of a weighted mean, which is s² / K for K equal weights.
        contributions = weights / weights.sum() * (differences - mean_difference)
        variance = (np.square(contributions) / counts).sum() * fold_count / (fold_count - 1)
        return mean_difference, math.sqrt(variance)

    def has_higher_error(self, other: CrossValidationResult) -> bool:
        """Return whether this error exceeds that of `other` by more than rounding error."""
        return self.compute_error() > other.compute_error() * (1 + _TIE_TOLERANCE)

    def has_clearly_higher_error(self, other: CrossValidationResult) -> bool:
        """Return whether this error exceeds that of `other` by more than two standard errors."""
        difference, standard_error = self.compute_error_difference(other)
        return difference > _MIN_CLEAR_DIFFERENCE * standard_error


def find_lowest_errors[Key](results: Mapping[Key, CrossValidationResult]) -> list[Key]:
    """Return the keys of the `results` that tie for the lowest held-out error."""
    best_result = min(results.values(), key=CrossValidationResult.compute_error)
    return [key for key, result in results.items() if not result.has_higher_error(best_result)]


def build_cross_validation_results(
    fits: Sequence[FittedModel], folds: Folds, predictions: Sequence[OutOfFoldPredictions]
) -> list[CrossValidationResult]:
    is_scored = ~np.any([np.isnan(result.linear_predictor) for result in predictions], axis=0)
    separated_folds = tuple(
        sorted({fold_index for result in predictions for fold_index in result.separated_folds})
    )
    if not is_scored.any():
        cause = (
            "the predictors separate the outcome in the training folds"
            if separated_folds
            else "the training folds have too few rows, or lack the held-out rows’ levels"
        )
        raise UserError(
            f"No held-out row can be predicted with {format_count(folds.count, 'fold')}: {cause}. "
            f"Use {'' if folds.is_leave_one_out else 'more folds or '}fewer predictors."
        )
    return [
        CrossValidationResult(
            fit, folds, result.linear_predictor, result.losses, is_scored, separated_folds
        )
        for fit, result in zip(fits, predictions, strict=True)
    ]
