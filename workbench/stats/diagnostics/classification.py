"""Discrimination and calibration of fitted probabilities for a binary outcome."""

from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.stats.capabilities import Residuals, Unavailable
from workbench.stats.descriptive.summaries import RowWeights, compute_quantiles
from workbench.stats.fit import FittedModel

_PROBABILITY_TOLERANCE = 1e-9  # rounding error of a fitted 0 or 1


def count_improper_probabilities(fit: FittedModel) -> int:
    """Return the number of rows whose fitted value is outside 0–1."""
    return int(np.count_nonzero(np.abs(fit.fitted - 0.5) > 0.5 + _PROBABILITY_TOLERANCE))


def get_event_probabilities(fit: FittedModel) -> Residuals | Unavailable:
    """Return the residuals of `fit` if its fitted values are probabilities of an event."""
    if not fit.model_frame.outcome_levels or fit.link.is_identity:
        return Unavailable(
            "Classification needs a model of the probability of an event, such as a logit."
        )
    return fit.get_residuals()


def compute_mean_losses(fit: FittedModel) -> dict[str, float]:
    """Return the in-sample losses, by the keys of the family's `loss_labels`."""
    losses = fit.compute_losses(fit.linear_predictor, fit.model_frame.y)
    return {name: fit.model_frame.compute_mean(values) for name, values in losses.items()}


def compute_roc_curve(
    probability: Floats, y: Floats, weights: Floats | None
) -> tuple[Floats, Floats, float]:
    """Return the false and true positive rates by decreasing threshold, and the AUC."""
    order = np.argsort(-probability)
    weights = np.ones(len(y)) if weights is None else weights
    is_last_of_tie = np.append(np.diff(probability[order]) != 0, True)
    true_positives, false_positives = (
        np.append(0, np.cumsum((weights * indicator)[order])[is_last_of_tie])
        for indicator in (y, 1 - y)
    )
    true_positives, false_positives = (
        true_positives / true_positives[-1],
        false_positives / false_positives[-1],
    )
    return false_positives, true_positives, float(np.trapezoid(true_positives, false_positives))


@dataclass(frozen=True)
class CalibrationBins:
    observation_counts: Floats
    predicted: Floats
    observed: Floats
    se: Floats  # of the observed proportion, assuming calibrated probabilities


def compute_calibration_bins(
    probability: Floats, y: Floats, weights: RowWeights, bin_count: int
) -> CalibrationBins:
    """Group rows into `bin_count` quantile bins of `probability`. Tied values share a bin."""
    return summarize_bins(
        probability, y, weights, assign_quantile_bins(probability, weights, bin_count)
    )


def assign_quantile_bins(values: Floats, weights: RowWeights, bin_count: int) -> Ints:
    proportions = np.linspace(0, 1, bin_count + 1)[1:-1]
    return np.searchsorted(np.unique(compute_quantiles(values, weights, proportions)), values)


def summarize_bins(
    probability: Floats, y: Floats, weights: RowWeights, bin_indices: Ints
) -> CalibrationBins:
    """Return the statistics of each bin that has rows, in the order of `bin_indices`."""
    counts = np.bincount(bin_indices, weights.observation_counts)
    row_weights = np.ones(len(y)) if weights.values is None else weights.values

    def sum_by_bin(values: Floats | float) -> Floats:
        return np.bincount(bin_indices, row_weights * values)[counts > 0].astype(float)

    # A frequency weight adds independent outcomes; any other weight scales one outcome.
    row_variance = np.clip(probability * (1 - probability), 0, None)
    variance = sum_by_bin(row_variance if weights.is_frequency else row_weights * row_variance)
    bin_weights = sum_by_bin(1)
    return CalibrationBins(
        counts[counts > 0].astype(float),
        sum_by_bin(probability) / bin_weights,
        sum_by_bin(y) / bin_weights,
        np.sqrt(variance) / bin_weights,
    )
