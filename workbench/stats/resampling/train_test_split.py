"""Scores of models on one random split into a training set and a test set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.data import r_random
from workbench.data.arrays import Ints
from workbench.data.dataset import Dataset, make_unique_names
from workbench.errors import UserError, format_count
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.fit import FittedModel
from workbench.stats.fitting import fit_model
from workbench.stats.resampling.folds import HoldoutUnits, draw_multinomial_counts
from workbench.stats.resampling.scoring import PredictionScore, score_on_common_rows


def _sample_training_counts(units: HoldoutUnits, training_proportion: float, seed: int) -> Ints:
    """Return how many of each row's copies are training data: 0 or 1 unless it has a frequency."""
    training_count = round(training_proportion * units.count)
    if not 0 < training_count < units.count:
        raise UserError(
            f"A training proportion of {100 * training_proportion:g}% of "
            f"{format_count(units.count, units.unit_type)} leaves the "
            f"{'test' if training_count else 'training'} set empty. Use a proportion closer to 50%."
        )
    if units.frequencies is not None and not units.uses_r_generator:
        probabilities = np.array([training_proportion, 1 - training_proportion])
        return draw_multinomial_counts(units.frequencies, probabilities, seed)[:, 0]
    is_training_unit = np.zeros(units.count, np.int64)
    permutation = r_random.permute_items(np.arange(units.count, dtype=np.int32), seed)
    is_training_unit[permutation[:training_count]] = 1
    if units.frequencies is None:
        return units.expand_to_rows(is_training_unit)
    return np.add.reduceat(is_training_unit, np.cumsum(units.frequencies) - units.frequencies)


def score_train_test_split(
    fits: Sequence[FittedModel], units: HoldoutUnits, training_proportion: float, seed: int
) -> tuple[list[PredictionScore], list[PredictionScore]]:
    """Return the training and test scores of `fits`, which use the same rows and weights.

    The training units are `set.seed(seed); sample(n, round(training_proportion * n))`.
    """
    data, rows = fits[0].model_frame.data, fits[0].model_frame.rows
    training_counts = _sample_training_counts(units, training_proportion, seed)
    test_counts = (1 if units.frequencies is None else units.frequencies) - training_counts
    specs = [fit.spec for fit in fits]
    if units.frequencies is not None:
        # A separate column, because a formula may also read the weight variable.
        count_name = make_unique_names([*data.names, specs[0].weights])[-1]
        specs = [replace(spec, weights=count_name) for spec in specs]

    def build_subset_data(counts: Ints) -> Dataset:
        if units.frequencies is None:
            return data
        values = np.zeros(len(data))
        values[rows] = counts
        return data.with_columns({count_name: data[fits[0].spec.weights].with_values(values)})

    training_data, training_mask = build_subset_data(training_counts), np.zeros(len(data), bool)
    training_mask[rows[training_counts > 0]] = True
    try:
        training_fits = [fit_model(training_data, spec, training_mask) for spec in specs]
    except UserError as error:
        raise UserError(
            f"The fit to the training set failed. {error} Or train on more rows, or change the "
            "seed."
        ) from error

    def score_subset(subset_data: Dataset, counts: Ints) -> list[PredictionScore]:
        model_data = subset_data.select_columns(
            name
            for fit in training_fits
            for name in (*fit.spec.variable_names, *ReferenceGrid(fit).predictors)
        )
        return score_on_common_rows(training_fits, model_data.take(rows[counts > 0]))

    return (
        score_subset(training_data, training_counts),
        score_subset(build_subset_data(test_counts), test_counts),
    )
