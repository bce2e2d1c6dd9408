"""Fits a model spec to a dataset, with the estimator that the registry selects."""

from dataclasses import replace

import numpy as np

from workbench.data.arrays import Bools
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError, format_list, quote_text
from workbench.language.tree import Name, format_expression_label
from workbench.progress import report_progress
from workbench.stats.design.frame_builder import build_model_frame
from workbench.stats.design.id_predictors import add_id_to_error
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.design.outcome import OutcomeError
from workbench.stats.estimators.registry import list_suitable_families, select_estimator
from workbench.stats.fit import FittedModel
from workbench.stats.fixes import ChangeFamily
from workbench.stats.solvers.separation import SeparationError
from workbench.stats.spec import ModelSpec

_MAX_SEPARATED_PROPORTION = 0.05  # of the observations; up to it they are dropped, not an error
_MAX_OUTCOME_MAGNITUDE = 1e140


def _check_outcome_range(model_frame: ModelFrame, spec: ModelSpec) -> None:
    outcome_name = quote_text(format_expression_label(spec.formula.outcome or Name("")))
    minimum, maximum = model_frame.y.min(), model_frame.y.max()
    magnitude = max(-minimum, maximum)
    if magnitude and not 1 / _MAX_OUTCOME_MAGNITUDE < magnitude < _MAX_OUTCOME_MAGNITUDE:
        raise UserError(
            f"The outcome {outcome_name} has a magnitude of {magnitude:.3g}, so its sum of "
            "squares is outside the range of double precision. Rescale the variable."
        )
    if len(model_frame.y) > 1 and model_frame.matrix.design.has_intercept and minimum == maximum:
        raise UserError(
            f"The outcome {outcome_name} is {model_frame.y[0]:g} in every usable row, so its "
            "variance is 0. Choose an outcome that varies."
        )


def _suggest_other_families(error: OutcomeError, data: Dataset, spec: ModelSpec) -> OutcomeError:
    """Return `error` with the families that suit the outcome, in its message and as fixes."""
    assert spec.formula.outcome is not None
    column = evaluate_expression(spec.formula.outcome, data)
    families = [family for family in list_suitable_families(column) if family.name != spec.family]
    if not families:
        return error
    names = (family.display_name.lower() for family in families)
    fixes = (ChangeFamily(family.name, family.has_event(column)) for family in families)
    return OutcomeError(
        f"{error} This outcome suits {format_list(names, conjunction='or')}.",
        variable=error.variable,
        suggested_fixes=[*fixes, *error.suggested_fixes],
    )


def is_complete_cluster(data: Dataset, name: str) -> bool:
    """Return whether clustering by column `name` leaves out no row of `data`."""
    if name not in data:
        return False
    column = data[name]
    return bool((~column.missing_mask if column.is_coded else np.isfinite(column.values)).all())


def apply_covariance(fit: FittedModel, spec: ModelSpec) -> FittedModel:
    """Return the estimates of `fit` with the standard errors of `spec`, which has the same rows."""
    spec = fit.estimator.resolve_spec(spec)
    return fit.with_covariance(spec, fit.model_frame.with_clusters(spec.cluster))


def fit_model(
    data: Dataset,
    spec: ModelSpec,
    subset_mask: Bools | None = None,
    reusable_fit: FittedModel | None = None,
) -> FittedModel:
    """Fit the rows of `subset_mask`, or all. A few perfectly predicted rows are dropped.

    `reusable_fit` differs only in its standard errors. It is reused if its rows are equal.
    """
    try:
        return _fit_usable_rows(data, spec, subset_mask, reusable_fit)
    except UserError as error:
        # Dropping the single-row levels of an ID leaves so few rows that any predictor separates.
        has_known_cause = (error.variable or error.suggested_fixes) and not isinstance(
            error, SeparationError
        )
        if has_known_cause or spec.has_frequency_weights:
            raise
        raise add_id_to_error(error, data, spec.formula) from None


def _fit_usable_rows(
    data: Dataset, spec: ModelSpec, subset_mask: Bools | None, reusable_fit: FittedModel | None
) -> FittedModel:
    report_progress(stage="Fitting")
    estimator = select_estimator(spec)
    spec = estimator.resolve_spec(spec)
    try:
        model_frame = build_model_frame(data, spec, estimator, subset_mask)
    except OutcomeError as error:
        raise _suggest_other_families(error, data, spec) from None
    if reusable_fit and np.array_equal(reusable_fit.model_frame.rows, model_frame.rows):
        # The fit's own design stays, since cached results refer to its terms.
        return reusable_fit.with_covariance(
            spec, replace(model_frame, matrix=reusable_fit.model_frame.matrix)
        )
    _check_outcome_range(model_frame, spec)
    separated_rows: list[int] = []
    remaining_allowance = _MAX_SEPARATED_PROPORTION * model_frame.observation_count
    while True:
        try:
            return estimator.fit_model(model_frame, spec)
        except SeparationError as error:
            counts = model_frame.frequencies
            count = error.row_mask.sum() if counts is None else counts[error.row_mask].sum()
            remaining_allowance -= float(count)
            if not count or remaining_allowance < 0:
                raise
            separated_rows = sorted([*separated_rows, *model_frame.rows[error.row_mask].tolist()])
        model_frame = build_model_frame(data, spec, estimator, subset_mask, separated_rows)
