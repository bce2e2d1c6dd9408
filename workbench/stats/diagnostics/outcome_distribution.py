"""The distribution of a fit's residuals, or of its outcome's categories."""

import numpy as np

from workbench.data.arrays import Floats
from workbench.stats.descriptive.summaries import RowWeights, compute_quantiles
from workbench.stats.estimands.retransformation import has_precision_weights
from workbench.stats.fit import FittedModel

_QUARTILE_PROBABILITIES = (0, 0.25, 0.5, 0.75, 1)


def compute_residual_quartiles(fit: FittedModel, use_sampling_weights: bool = True) -> Floats:
    """Return the minimum, quartiles and maximum of the Pearson residuals.

    Sampling weights give their distribution in the population. Without `use_sampling_weights`,
    they scale the residuals as precision weights do, which is how R prints them.
    """
    residuals, weights = fit.pearson_residuals, RowWeights.from_model_frame(fit.model_frame)
    is_sampled = fit.spec.has_sampling_weights
    if has_precision_weights(fit) or (is_sampled and not use_sampling_weights):
        weights = RowWeights()
    elif is_sampled and weights.values is not None:
        residuals = residuals / np.sqrt(weights.values)
    return compute_quantiles(residuals, weights, _QUARTILE_PROBABILITIES)


def count_outcome_categories(fit: FittedModel) -> tuple[Floats, Floats]:
    """Return the number of observations in each outcome category, and its weighted proportion."""
    model_frame = fit.model_frame
    codes, category_count = model_frame.y.astype(np.intp), len(model_frame.outcome_categories)
    totals = np.bincount(codes, model_frame.weights, category_count)
    counts = np.bincount(codes, model_frame.frequencies, category_count)
    return counts.astype(np.float64), totals / totals.sum()
