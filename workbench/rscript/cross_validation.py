"""Generates the R code that cross-validates the models on the workbench's folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.data import r_random
from workbench.data.column import Kind
from workbench.data.r_syntax import format_r_column, format_r_vector
from workbench.rscript.builder import NotReproducibleError, ScriptBuilder, ScriptModel
from workbench.rscript.formatting import format_indices
from workbench.stats.resampling.cross_validation import CrossValidationResult
from workbench.stats.resampling.folds import (
    MAX_EXPANDED_OBSERVATIONS,
    HoldoutUnits,
    UnitType,
    describe_fold_fallback,
)


@dataclass(frozen=True)
class ScriptValidation:
    """The names of the R objects of one cross-validation."""

    prefix: str
    results: Sequence[CrossValidationResult]

    @property
    def models(self) -> str:
        return f"{self.prefix}_models"

    @property
    def folds(self) -> str:
        return f"{self.prefix}_folds"

    @property
    def weights(self) -> str:
        """Each row's weight, which is 0 if it is not scored. Defined if `has_weights`."""
        return f"{self.prefix}_weights"

    @property
    def has_weights(self) -> bool:
        result = self.results[0]
        is_weighted = result.fit.spec.weights and not result.fit.spec.has_frequency_weights
        return bool(is_weighted) or result.has_weighted_folds or not result.scored_mask.all()

    @property
    def fold_errors(self) -> str:
        return f"{self.prefix}_fold_errors"

    @property
    def error(self) -> str:
        return f"{self.prefix}_error"


def require_cross_validation(
    builder: ScriptBuilder, models: Sequence[ScriptModel]
) -> ScriptValidation:
    """Write the cross-validation of `models`, which have the same rows, unless it is written."""
    names = tuple(model.name for model in models)
    labels = tuple(model.label for model in models)
    is_main = labels == builder.main_model_names and builder.assign_number("main cv", names) == 1
    validation = ScriptValidation(
        "cv" if is_main else f"{'_'.join(names)}_cv",
        builder.analysis.run_cross_validation([model.fit for model in models]),
    )
    if not builder.register_key(validation.error):
        return validation
    result = validation.results[0]
    entries = ", ".join(f"{model.label} = {model.name}" for model in models)
    _add_folds(builder, validation, models[0])
    builder.add_lines(f"{validation.models} <- list({entries})")
    _add_weights(builder, validation, models[0])
    folds, weights, fold_errors = validation.folds, validation.weights, validation.fold_errors
    is_single_row = result.folds.is_leave_one_out and result.folds.units.group_indices is None
    if is_single_row and result.fit.estimator.has_closed_form:
        builder.add_lines(
            "# Least squares needs no refit to leave one row out.",
            f"{fold_errors} <- sapply({validation.models}, function(m) "
            "(resid(m) / (1 - hatvalues(m)))^2)",
            *([] if result.scored_mask.all() else [f"{fold_errors}[{weights} == 0, ] <- NA"]),
        )
    else:
        arguments = [validation.models, folds, *[weights] * validation.has_weights]
        builder.add_lines(f"{fold_errors} <- cross_validate({', '.join(arguments)})")
    builder.add_lines(
        f"{validation.error} <- apply({fold_errors}, 2, weighted.mean, rowsum({weights}, {folds}), "
        "na.rm = TRUE)"
        if result.has_weighted_folds
        else f"{validation.error} <- colMeans({fold_errors}, na.rm = TRUE)"
    )
    return validation


def _add_folds(builder: ScriptBuilder, validation: ScriptValidation, model: ScriptModel) -> None:
    folds = validation.results[0].folds
    units = folds.units
    if not (units.uses_r_generator or folds.is_leave_one_out):
        raise NotReproducibleError(
            f"Above {MAX_EXPANDED_OBSERVATIONS:,} observations, the workbench does not draw its "
            "folds with R's generator."
        )
    builder.add_lines(*_generate_unit_code(builder, model, units))
    is_grouped = units.group_indices is not None
    count = "max(unit)" if is_grouped else f"nrow(model.frame({model.name}))"
    if folds.requested_count:
        builder.add_lines(f"# {describe_fold_fallback(folds)}")
    if folds.is_leave_one_out:
        draw = f"seq_len({count})"
    else:
        builder.add_lines(f"set.seed({builder.analysis.project.options.seed})")
        draw = f"sample(rep(1:{folds.count}, length.out = {count}))"
    builder.add_lines(f"{validation.folds} <- {draw}{'[unit]' * is_grouped}")


def _add_weights(builder: ScriptBuilder, validation: ScriptValidation, model: ScriptModel) -> None:
    if validation.has_weights:
        builder.add_lines(f"{validation.weights} <- row_weights({model.name})")
    if not (result := validation.results[0]).scored_mask.all():
        indices = _find_unscored_indices(result, builder.analysis.project.options.seed)
        builder.add_lines(
            "# The other folds give these rows no prediction, or an infinite one:",
            f"{validation.weights}[{format_indices(indices)}] <- 0",
        )


def _generate_unit_code(
    builder: ScriptBuilder, model: ScriptModel, units: HoldoutUnits
) -> list[str]:
    """Return R lines that number each row's case or cluster in `unit`, if the units are such."""
    if units.group_indices is None:
        return []
    rows, keys = builder.require_rows(model), units.key_columns
    if units.unit_type == UnitType.CLUSTER:
        lines = [
            "# Whole clusters are held out.",
            f"key <- {format_r_column(keys[0], rows)}",
        ]
        if model.fit.model_frame.data[keys[0]].kind != Kind.TEXT:
            return [*lines, "unit <- as.integer(factor(key))"]
        # R sorts text by locale, so the script gives each cluster's rank, by first appearance.
        first_rows = np.sort(np.unique(units.group_indices, return_index=True)[1])
        ranks = format_r_vector((units.group_indices[first_rows] + 1).tolist())
        return [*lines, f"unit <- {ranks}[match(key, unique(key))]"]
    return [
        "# Cases are repeated, so whole cases are held out.",
        f"key <- {rows}[{format_r_vector(keys)}]",
        "key <- do.call(paste, unname(lapply(key, function(x) match(x, unique(x)))))",
        "unit <- match(key, unique(key))",
    ]


def _find_unscored_indices(result: CrossValidationResult, seed: int) -> list[int]:
    """Return the indices of the unscored observations in R's model frame."""
    folds, frequencies = result.folds, result.fit.model_frame.frequencies
    is_unscored = ~result.scored_mask
    if frequencies is not None:
        rows = np.repeat(np.arange(len(frequencies)), frequencies.astype(np.int64))
        if folds.segment_rows is None:
            is_unscored = is_unscored[rows]
        else:
            is_unscored = np.isin(
                rows * folds.count + r_random.assign_folds(len(rows), folds.count, seed),
                (folds.segment_rows * folds.count + folds.fold_indices)[is_unscored],
            )
    indices: list[int] = np.flatnonzero(is_unscored).tolist()
    return indices
