"""Text that states what validation holds out, and which rows it cannot score."""

import numpy as np

from workbench.errors import format_count, format_list, format_row_numbers
from workbench.report.descriptions import join_sentences
from workbench.stats.fit import FittedModel
from workbench.stats.resampling.cross_validation import CrossValidationResult
from workbench.stats.resampling.duplicate_cases import DuplicateCases
from workbench.stats.resampling.folds import (
    MAX_EXPANDED_OBSERVATIONS,
    Folds,
    HoldoutUnits,
    UnitType,
    describe_unit_shortage,
)


def get_observation_noun(fit: FittedModel) -> str:
    """Return the noun for what `fit.n` counts."""
    return UnitType.OBSERVATION if fit.spec.has_frequency_weights else UnitType.ROW


def get_loss_label(result: CrossValidationResult) -> str:
    return result.fit.family.loss_labels[result.primary_measure]


def describe_sample(fit: FittedModel, is_common: bool = False) -> str:
    """Return "380 rows", "380 common rows", or the same with observations."""
    return format_count(fit.n, f"{'common ' if is_common else ''}{get_observation_noun(fit)}")


def describe_scored_sample(result: CrossValidationResult, is_common: bool = False) -> str:
    """Return "the 40 rows", or "36 of the 40 rows" if some have no held-out prediction."""
    prefix = "" if result.scored_mask.all() else f"{result.scored_count:,} of "
    return f"{prefix}the {describe_sample(result.fit, is_common)}"


def _describe_key(key_columns: tuple[str, ...]) -> str:
    return f" (by {key_columns[0]})" if len(key_columns) == 1 else ""


def describe_duplicate_cases(cases: DuplicateCases) -> str:
    return (
        f"the {cases.row_count:,} rows repeat {cases.case_count:,} "
        f"cases{_describe_key(cases.key_columns)}"
    )


def describe_folds(folds: Folds, seed: int) -> str:
    units = folds.units
    if units.group_indices is None:
        if folds.requested_count:
            return f"leave-one-out ({describe_unit_shortage(folds)})"
        return "leave-one-out" if folds.is_leave_one_out else f"{folds.count:,} folds, seed {seed}"
    groups_text = f"whole {units.unit_type}s{_describe_key(units.key_columns)}"
    if folds.is_leave_one_out:
        return f"{folds.count:,} folds of {groups_text}, one in each"
    return f"{folds.count:,} folds of {groups_text}, seed {seed}"


def describe_holdout_units(units: HoldoutUnits) -> str:
    """Return the reasons why `units` are not those that the models suggest, or ""."""
    sentences = []
    if units.unit_type == UnitType.CASE and units.group_indices is not None:
        sentences.append(
            f"The {len(units.group_indices):,} rows repeat {units.count:,} cases, so a case is "
            "held out with all of its rows."
        )
    if units.split_cluster:
        reason = "" if units.unit_type == UnitType.CASE else ", since a model has dummies for them"
        sentences.append(
            f"The clusters of {units.split_cluster} are not held out whole{reason}: the error "
            "applies to new rows of known clusters."
        )
    if not units.uses_r_generator:
        sentences.append(
            f"Above {MAX_EXPANDED_OBSERVATIONS:,} observations, a random split differs from R’s."
        )
    return join_sentences(*sentences)


def describe_unscored_rows(result: CrossValidationResult, has_multiple_models: bool) -> str:
    """Return which rows the error omits and why, or "" if it omits none."""
    if result.scored_mask.all():
        return ""
    is_separated = np.isin(result.folds.fold_indices, result.separated_folds)
    prefix = "observations in " if result.folds.units.frequencies is not None else ""
    sentences = []
    if row_numbers := result.get_unscored_row_numbers(~is_separated).tolist():
        sentences.append(
            f"Cross-validation leaves out {prefix}{format_row_numbers(row_numbers)}, whose level "
            "or combination of values occurs in no other fold."
        )
    if row_numbers := result.get_unscored_row_numbers(is_separated).tolist():
        fold_numbers = format_list(
            (index + 1 for index in result.separated_folds), conjunction="or"
        )
        sentences.append(
            f"Cross-validation leaves out {prefix}{format_row_numbers(row_numbers)}: without fold "
            f"{fold_numbers}, the predictors{' of a model' if has_multiple_models else ''} "
            "separate the outcome, so some estimates are infinite. The error may be too low, "
            "since such rows tend to be predicted badly."
        )
    if has_multiple_models:
        sentences.append("The models are scored on the same rows.")
    return join_sentences(*sentences)
