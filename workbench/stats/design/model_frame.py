"""The model frame: the rows that a model uses, with their outcome, weights and clusters."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from scipy import linalg

from workbench.caching import locked_cached_property
from workbench.data.arrays import Bools, Floats, Ints
from workbench.data.dataset import Dataset
from workbench.errors import UserError, quote_text
from workbench.stats.design.matrix import ModelMatrix


class DropReason(StrEnum):
    """Why a row is not in a model frame. The first reason that applies is counted."""

    EXCLUDED = "excluded from this model"
    MISSING = "missing values"
    OUTSIDE_SUBSET = "not in every compared model"
    ZERO_WEIGHT = "weight of zero"
    PERFECT_PREDICTION = "outcome predicted perfectly"


@dataclass(frozen=True, eq=False)
class ModelFrame:
    data: Dataset
    matrix: ModelMatrix
    y: Floats
    weights: Floats | None  # all positive; sampling weights have mean 1
    frequencies: Floats | None  # `weights` if they are frequency weights, else None
    clusters: Ints | None  # zero-based codes, in the order of the cluster variable's levels
    outcome_levels: tuple[str, ...]  # the levels coded as 0 and 1; empty for a numeric outcome
    dropped_row_counts: frozendict[str, int]  # by variable or reason; a row can count in several
    dropped_rows: frozendict[DropReason, int]  # the counts are positive and disjoint
    perfectly_predicted_rows: Ints  # indices into `data`
    notes: tuple[str, ...]
    outcome_categories: tuple[str, ...] = ()  # in order, if `y` is an index into them

    def take(self, indices: Ints, weights: Floats | None) -> ModelFrame:
        """Return the rows at `indices` with `weights`, and with the same design and coding."""
        return replace(
            self,
            matrix=self.matrix.take(indices),
            y=self.y[indices],
            weights=weights,
            frequencies=None if self.frequencies is None else weights,
            clusters=None,
        )

    def with_clusters(self, name: str) -> ModelFrame:
        """Return a copy clustered by column `name`, which is complete in `rows`; "" for none."""
        return replace(self, clusters=encode_clusters(self.data, name, self.rows) if name else None)

    @property
    def rows(self) -> Ints:
        return self.matrix.rows

    @property
    def row_numbers(self) -> Ints:
        return self.data.row_numbers[self.rows]

    @property
    def row_mask(self) -> Bools:
        """A boolean mask over `data` that is True at `rows`."""
        mask = np.zeros(len(self.data), bool)
        mask[self.rows] = True
        return mask

    @locked_cached_property
    def observation_count(self) -> int:
        return len(self.y) if self.frequencies is None else int(self.frequencies.sum())

    @property
    def cluster_count(self) -> int:
        return 0 if self.clusters is None else int(self.clusters.max()) + 1

    def compute_mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    def compute_sd(self, values: Floats, mean: float | None = None) -> float:
        """`mean`, if given, is `compute_mean(values)`."""
        deviations = values - (self.compute_mean(values) if mean is None else mean)
        if self.weights is not None:
            deviations *= self._root_relative_weights
        count = len(values) if self.frequencies is None else self.observation_count
        # BLAS's nrm2 keeps the squares in the range of float64.
        norm = float(linalg.norm(deviations, check_finite=False))
        return norm * math.sqrt(count / max(count - 1, 1) / len(values))

    @locked_cached_property
    def _root_relative_weights(self) -> Floats:
        assert self.weights is not None
        return np.sqrt(self.weights / self.weights.mean())


def encode_clusters(data: Dataset, name: str, rows: Ints) -> Ints:
    """Return consecutive zero-based codes for the values of column `name` at `rows`."""
    factor = data[name].take(rows)
    if factor.is_coded:
        codes = (np.cumsum(factor.count_by_level() > 0) - 1)[factor.values]
    else:
        codes = np.unique(factor.values, return_inverse=True)[1]
    if not codes.any():
        raise UserError(
            "Clustered standard errors require at least 2 clusters, but the cluster variable "
            f"{quote_text(name)} has 1.",
            variable=name,
        )
    return codes
