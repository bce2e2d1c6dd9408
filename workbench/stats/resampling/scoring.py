"""The losses of models on rows that they were not necessarily fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError, format_list, quote_text
from workbench.language.tree import find_variable_names
from workbench.stats.design.weights import freeze_summaries, get_validated_weights
from workbench.stats.estimands.prediction import align_column, predict_rows
from workbench.stats.fit import FittedModel


@dataclass(frozen=True)
class PredictionScore:
    row_count: int
    skipped_row_count: int
    mean_losses: frozendict[str, float]  # by measure
    r_squared: float  # see `_compute_skill`


def _evaluate_outcome(fit: FittedModel, data: Dataset) -> Floats:
    """Return the outcome of `fit` evaluated on `data`, with levels coded as in `fit`."""
    outcome, model_frame = fit.spec.formula.outcome, fit.model_frame
    assert outcome is not None
    if missing_names := [name for name in find_variable_names(outcome) if name not in data]:
        raise UserError(
            f"The prediction data has no column for {format_list(map(quote_text, missing_names))}. "
            "Scoring requires the outcome."
        )
    column = evaluate_expression(freeze_summaries(outcome, model_frame.data, fit.spec), data)
    if levels := model_frame.outcome_levels or model_frame.outcome_categories:
        training_column = evaluate_expression(outcome, model_frame.data)
        codes = align_column(column, training_column).as_factor().get_level_indices(levels)
        return np.where(codes < 0, np.nan, codes)
    if column.is_coded:
        raise UserError(
            f"The outcome {quote_text(fit.outcome_title)} is text in the prediction data but "
            "numeric in the model. Convert it to numbers."
        )
    return column.values


def _compute_skill(fit: FittedModel, eta: Floats, y: Floats, weights: Floats) -> float:
    """Return 1 − loss / the loss of a constant prediction that is fitted to `y`.

    The loss is the squared error of the mean, or the primary loss if `y` indexes categories.
    """
    if not np.ptp(y):
        return np.nan
    if fit.model_frame.outcome_categories:
        measure = next(iter(fit.family.loss_labels))
        losses = fit.compute_losses(eta, y)[measure]
        null_losses = fit.compute_null_losses(y, weights)[measure]
    else:
        losses = np.square(y - fit.link.apply_inverse_link(eta))
        null_losses = np.square(y - np.average(y, weights=weights))
    return float(1 - (losses @ weights) / (null_losses @ weights))


def score_on_common_rows(fits: Sequence[FittedModel], data: Dataset) -> list[PredictionScore]:
    """Score `fits` on the rows of `data` that all of them can predict.

    The scores are weighted if `data` contains the weight column.
    """
    outcome_eta_pairs = [
        (_evaluate_outcome(fit, data), predict_rows(fit, data).linear_predictor.value)
        for fit in fits
    ]
    weights_name = fits[0].spec.weights
    weights = (
        get_validated_weights(data, weights_name, np.arange(len(data)))
        if weights_name in data
        else np.ones(len(data))
    )
    is_usable = np.isfinite(outcome_eta_pairs).all(axis=(0, 1)) & (weights > 0)
    if not is_usable.any():
        raise UserError(
            f"No held-out row has both an outcome and a prediction ({len(data):,} checked). "
            "Check the held-out data for missing values and new levels."
        )
    counts = np.nan_to_num(weights) if fits[0].spec.has_frequency_weights else np.ones(len(data))
    row_count, skipped_count = (int(counts[mask].sum()) for mask in (is_usable, ~is_usable))
    scores, weights = [], weights[is_usable]
    for fit, pair in zip(fits, outcome_eta_pairs, strict=True):
        y, eta = (values[is_usable] for values in pair)
        mean_losses = frozendict(
            (measure, float(np.average(losses, weights=weights)))
            for measure, losses in fit.compute_losses(eta, y).items()
        )
        skill = _compute_skill(fit, eta, y, weights)
        scores.append(PredictionScore(row_count, skipped_count, mean_losses, skill))
    return scores
