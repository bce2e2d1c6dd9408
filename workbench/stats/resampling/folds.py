"""The units that validation holds out together, and their assignment to folds as in R."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data import r_random
from workbench.data.arrays import Array, Floats, Ints
from workbench.errors import UserError, format_count
from workbench.stats.fit import FittedModel
from workbench.stats.fixes import ChangeFoldCount
from workbench.stats.resampling.duplicate_cases import DuplicateCases, is_constant_within_groups

# R's `sample` takes time and memory per observation. Above this sum of frequency weights, each
# row's count is split by one multinomial draw instead.
MAX_EXPANDED_OBSERVATIONS = 5_000_000
DEFAULT_FOLD_COUNT = 10
_MAX_MULTINOMIAL_CELLS = 50_000_000  # rows × folds


class UnitType(StrEnum):
    ROW = "row"
    OBSERVATION = "observation"  # one of the copies of a row that its frequency weight counts
    CASE = "case"  # the rows of a repeated case
    CLUSTER = "cluster"


@dataclass(frozen=True, eq=False)
class HoldoutUnits:
    """A partition of the observations into units that are never split between training and test."""

    unit_type: UnitType
    count: int
    group_indices: Ints | None = None  # each row's zero-based case or cluster
    key_columns: tuple[str, ...] = ()  # the columns that identify a case or cluster
    frequencies: Ints | None = None  # each row's observation count, for `UnitType.OBSERVATION`
    split_cluster: str = ""  # the cluster variable of a model, if its clusters are not the units

    @property
    def uses_r_generator(self) -> bool:
        return self.frequencies is None or self.count <= MAX_EXPANDED_OBSERVATIONS

    def expand_to_rows(self, unit_values: Array) -> Array:
        """Return the value of each row's unit. The units must not be observations."""
        return unit_values if self.group_indices is None else unit_values[self.group_indices]


def select_holdout_units(fits: Sequence[FittedModel], cases: DuplicateCases | None) -> HoldoutUnits:
    """Return the units for `fits`, which use the same rows and weights.

    They are the clusters of the first clustered fit, unless a cluster boundary splits one of
    `cases` or a model has cluster dummies. Otherwise they are `cases`, observations or rows.
    """
    split_cluster = ""
    for fit in fits:
        if (clusters := fit.model_frame.clusters) is None:
            continue
        if (cases is None or cases.is_nested_in(clusters)) and not any(
            _has_cluster_dummies(other_fit, clusters) for other_fit in fits
        ):
            return HoldoutUnits(
                UnitType.CLUSTER, fit.model_frame.cluster_count, clusters, (fit.spec.cluster,)
            )
        split_cluster = fit.spec.cluster
        break
    if cases:
        return HoldoutUnits(
            UnitType.CASE,
            cases.case_count,
            cases.case_indices,
            cases.key_columns,
            split_cluster=split_cluster,
        )
    fit = fits[0]
    if fit.spec.has_frequency_weights:
        frequencies = np.asarray(fit.model_frame.weights, np.int64)
        return HoldoutUnits(
            UnitType.OBSERVATION, fit.n, frequencies=frequencies, split_cluster=split_cluster
        )
    return HoldoutUnits(UnitType.ROW, fit.row_count, split_cluster=split_cluster)


def _has_cluster_dummies(fit: FittedModel, clusters: Ints) -> bool:
    """Return whether each level of a factor lies in one cluster.

    No row of a held-out cluster can be predicted from such a model.
    """
    matrix, cluster_count = fit.model_frame.matrix, int(clusters.max()) + 1
    return any(
        len(variable.levels) >= cluster_count
        and is_constant_within_groups(clusters, level_indices[matrix.rows])
        for variable, level_indices in matrix.encoded_variables.items()
    )


@dataclass(frozen=True, eq=False)
class Folds:
    """The fold of each segment.

    A segment is a row or, if the units are observations, the copies of a row that are in one fold.
    Leave-one-out gives identical results for all copies of a row, so they share a fold index.
    """

    units: HoldoutUnits
    count: int
    fold_indices: Ints  # zero-based, one per segment
    segment_rows: Ints | None = None  # None if the segments are the rows
    segment_frequencies: Ints | None = None
    requested_count: int | None = None  # set only if it exceeds the number of units

    @property
    def is_leave_one_out(self) -> bool:
        return self.count == self.units.count

    @locked_cached_property
    def distinct_count(self) -> int:
        """The number of distinct values in `fold_indices`."""
        return self.count if self.multiplicities is None else len(self.multiplicities)

    @property
    def multiplicities(self) -> Ints | None:
        """The number of folds that each fold index represents; None if it is always 1."""
        return self.units.frequencies if self.is_leave_one_out else None

    def expand_to_segments[T: Array](self, row_values: T) -> T:
        return row_values if self.segment_rows is None else row_values[self.segment_rows]  # type: ignore[return-value]

    def get_segment_weights(self, fit: FittedModel) -> Floats | None:
        if self.segment_frequencies is None:
            return fit.model_frame.weights
        return self.segment_frequencies.astype(float)

    def get_segment_sizes(self, fit: FittedModel) -> Floats:
        """Return the number of observations in each segment."""
        weights = self.get_segment_weights(fit) if fit.spec.has_frequency_weights else None
        return np.ones(len(self.fold_indices)) if weights is None else weights


def make_folds(units: HoldoutUnits, fold_count: int | None, seed: int) -> Folds:
    """Assign `units` to `fold_count` folds; None is leave-one-out.

    With fewer units than `fold_count`, each is a fold.
    """
    if units.count < 2:
        raise UserError(
            f"Cross-validation needs at least 2 {units.unit_type}s, but the model has "
            f"{units.count}."
        )
    if fold_count is not None and fold_count < 2:
        raise UserError(
            f"Fold count {fold_count:,} is out of range for "
            f"{format_count(units.count, units.unit_type)}. Choose from 2 to {units.count:,} "
            "folds.",
            suggested_fixes=[ChangeFoldCount(DEFAULT_FOLD_COUNT)],
        )
    if fold_count is not None and fold_count > units.count:
        # A group's fold is drawn as with `units.count` folds; rows stay in order, as in R.
        reduced_count = None if units.group_indices is None else units.count
        return replace(make_folds(units, reduced_count, seed), requested_count=fold_count)
    if units.frequencies is None:
        unit_folds = (
            np.arange(units.count)
            if fold_count is None
            else r_random.assign_folds(units.count, fold_count, seed)
        )
        return Folds(units, fold_count or units.count, units.expand_to_rows(unit_folds))
    row_indices = np.arange(len(units.frequencies))
    if fold_count is None or fold_count == units.count:
        return Folds(units, units.count, row_indices)
    if units.uses_r_generator:
        observation_keys = np.repeat(row_indices * fold_count, units.frequencies)
        observation_keys += r_random.assign_folds(units.count, fold_count, seed)
        keys, frequencies = np.unique(observation_keys, return_counts=True)
    else:
        if (max_fold_count := max(2, _MAX_MULTINOMIAL_CELLS // len(row_indices))) < fold_count:
            raise UserError(
                f"Fold count {fold_count:,} exceeds the maximum of {max_fold_count:,} for "
                f"{units.count:,} observations in {len(row_indices):,} rows. Use fewer folds, or "
                "leave-one-out."
            )
        cell_counts = draw_multinomial_counts(
            units.frequencies, np.full(fold_count, 1 / fold_count), seed
        ).ravel()
        keys = np.flatnonzero(cell_counts)
        frequencies = cell_counts[keys].astype(np.intp)
    return Folds(units, fold_count, keys % fold_count, keys // fold_count, frequencies)


def describe_unit_shortage(folds: Folds) -> str:
    return (
        f"{format_count(folds.units.count, folds.units.unit_type)} are too few for "
        f"{folds.requested_count:,} folds"
    )


def describe_fold_fallback(folds: Folds) -> str:
    """Return why leave-one-out replaces the requested folds, or "" if it does not."""
    if not folds.requested_count:
        return ""
    return f"Leave-one-out is used, since {describe_unit_shortage(folds)}."


def draw_multinomial_counts(frequencies: Ints, probabilities: Floats, seed: int) -> Ints:
    """Return (rows, categories) counts whose row sums are `frequencies`."""
    return np.random.default_rng(abs(seed)).multinomial(frequencies, probabilities)
