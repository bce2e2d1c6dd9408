"""Predictions for rows that the model was not fitted to."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from workbench.data.arrays import Bools, Floats
from workbench.data.column import Column, Kind, create_numeric_column
from workbench.data.dataset import Dataset, create_dataset
from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError, format_list, quote_text
from workbench.language.tree import Expr, Name, format_expression_label
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimates import Estimates, compute_t_quantile
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_row_predictions
from workbench.stats.model_values import PredictionRequest
from workbench.stats.solvers.least_squares import compute_estimable_mask

type _ExpressionFormatter = Callable[[Expr], str]
# The rows in which a step made a column missing, by (input column, description of its value).
type MissingCauses = Mapping[tuple[str, str], Bools]

INVALID_DUMMY_TEXT = "is neither 0 nor 1"
UNSEEN_LEVEL_TEXT = "has a level that the model has not seen"


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each result has one value for each row of the data, which is NaN unless `is_estimable`."""

    fit: FittedModel
    matrix: ModelMatrix  # of the rows that have a valid value of every predictor
    estimate_rows: Callable[[PredictionRequest], Estimates]  # for the rows of `matrix`
    is_estimable: Bools
    warning_masks: frozendict[str, Bools]  # for each warning text, a mask of the rows it applies to

    def compute_values(self) -> Floats:
        """Return the (rows, `fit.prediction_requests`) predictions on the outcome's scale."""
        values = np.zeros((len(self.is_estimable), len(self.fit.prediction_requests)))
        if len(rows := self.matrix.rows):
            values[rows] = self.fit.compute_predictions(self.matrix)
        values[~self.is_estimable] = np.nan
        return values

    def estimate_request(self, request: PredictionRequest) -> Estimates:
        """Return the predictions of `request` on the scale of `fit.link`."""
        value, se = np.zeros((2, len(self.is_estimable)))
        if len(rows := self.matrix.rows):
            estimates = self.estimate_rows(request)
            value[rows], se[rows] = estimates.value, estimates.se
        return Estimates(value, se, self.fit.df_tests).mask_inestimable(self.is_estimable)

    @cached_property
    def linear_predictor(self) -> Estimates:
        return self.estimate_request(PredictionRequest())

    @property
    def mean(self) -> Floats:
        """The predictions of a model that has one mean in each row."""
        return self.fit.link.apply_inverse_link(self.linear_predictor.value)

    def compute_prediction_interval(
        self, confidence_level: float, case_weight: float = 1.0
    ) -> tuple[Floats, Floats]:
        """Return the prediction interval for one new observation of precision `case_weight`.

        Clustering reduces the degrees of freedom of the mean's standard error, but not those of the
        residual standard deviation.
        """
        probability, value = (1 + confidence_level) / 2, self.linear_predictor.value
        residual_sd = self.fit.sigma / np.sqrt(case_weight)
        half_width = np.hypot(
            compute_t_quantile(probability, self.linear_predictor.df) * self.linear_predictor.se,
            compute_t_quantile(probability, self.fit.df_residual) * residual_sd,
        )
        return value - half_width, value + half_width


def align_column(column: Column, training_column: Column) -> Column:
    """Encode `column` as `training_column` is. A value that is not one of its levels is missing."""
    if training_column.kind == Kind.LOGICAL and column.kind == Kind.NUMBER:
        is_valid = np.isin(column.values, (0, 1))
        return create_numeric_column(np.where(is_valid, column.values, np.nan), Kind.LOGICAL)
    if training_column.kind != Kind.CATEGORY:
        return column
    codes = column.as_factor().get_level_indices(training_column.levels)
    if training_column.level_codes and not column.is_coded:
        # A file without labels holds the numeric codes of the labelled levels.
        for index, level_code in enumerate(training_column.level_codes):
            codes = np.where((codes < 0) & (column.values == level_code), index, codes)
    return training_column.with_values(codes)


def _align_predictors(reference_grid: ReferenceGrid, data: Dataset) -> Dataset:
    """Return the predictors in `data`, encoded as in the data of the model."""
    training_data = reference_grid.fit.model_frame.data
    if missing_names := [name for name in reference_grid.predictors if name not in data]:
        raise UserError(
            f"The prediction data has no column for {format_list(map(quote_text, missing_names))}. "
            "It must contain every predictor of the model."
        )
    for name in reference_grid.predictors:
        if data[name].is_coded and not training_data[name].is_coded:
            raise UserError(
                f"{quote_text(name)} is text in the prediction data but numeric in the model. "
                "Convert it to numbers."
            )
    return create_dataset(
        {name: align_column(data[name], training_data[name]) for name in reference_grid.predictors},
        len(data),
    )


def find_invalid_dummy_values(values: Floats) -> Bools:
    return ~(np.isin(values, (0, 1)) | np.isnan(values))


def _check_predictor_values(
    reference_grid: ReferenceGrid,
    data: Dataset,
    ignored_names: set[str],
    format_expression: _ExpressionFormatter,
) -> Iterator[tuple[str, Bools, bool]]:
    """Yield a warning, the mask of its rows, and whether those rows cannot be predicted."""
    for dummies in reference_grid.grouping_predictors.values():
        predictors = [dummy for dummy in dummies if dummy.name not in ignored_names]
        if len(predictors) > 1:
            one_counts = sum(
                evaluate_expression(predictor.expression, data).values == 1
                for predictor in predictors
            )
            names = format_list(format_expression(Name(predictor.name)) for predictor in predictors)
            yield (
                f"more than one of {names} is 1, unlike in the data",
                np.asarray(one_counts > 1),
                False,
            )
    for name, predictor in reference_grid.predictors.items():
        if predictor.is_categorical:
            continue
        values = evaluate_expression(predictor.expression, data).values
        title = format_expression(Name(name))
        if predictor.is_dummy:
            yield f"{title} {INVALID_DUMMY_TEXT}", find_invalid_dummy_values(values), True
        else:
            minimum, maximum = predictor.range
            is_outside = (values < minimum) | (values > maximum)
            yield f"{title} is outside the data’s range", is_outside, False


def predict_rows(
    fit: FittedModel,
    data: Dataset,
    ignore_determined: bool = False,
    missing_causes: Mapping[str, MissingCauses] = frozendict(),
    format_expression: _ExpressionFormatter = format_expression_label,
) -> Predictions:
    """If `ignore_determined`, a predictor that the others determine need not agree with them.

    `missing_causes` is keyed by column, and `format_expression` names the variables in warnings.
    """
    reference_grid = ReferenceGrid(fit)
    aligned_data = _align_predictors(reference_grid, data)
    encoded_variables = fit.design.encode_variables(aligned_data)
    warning_masks: dict[str, Bools] = {}
    is_unusable = np.zeros(len(data), bool)

    def add_warning(text: str, mask: Bools) -> None:
        warning_masks[text] = warning_masks.get(text, mask) | mask

    for variable, values in encoded_variables.items():
        is_unexplained = values < 0 if variable.levels else ~np.isfinite(values)
        is_unusable |= is_unexplained
        for name in variable.predictor_names:
            is_missing = data[name].missing_mask
            causes = [*missing_causes.get(name, {}).items(), ((name, "is missing"), is_missing)]
            for (source_name, text), mask in causes:
                mask = is_unexplained & is_missing & mask
                add_warning(f"{format_expression(Name(source_name))} {text}", mask)
                is_unexplained = is_unexplained & ~mask
        reason = UNSEEN_LEVEL_TEXT if variable.levels else "has no value"
        add_warning(f"{format_expression(variable.expression)} {reason}", is_unexplained)
    ignored_names = reference_grid.determined_predictors if ignore_determined else set()
    for text, mask, is_impossible in _check_predictor_values(
        reference_grid, aligned_data, ignored_names, format_expression
    ):
        add_warning(text, mask)
        is_unusable |= mask & is_impossible
    rows, is_estimable = np.flatnonzero(~is_unusable), ~is_unusable
    matrix = ModelMatrix(fit.design, encoded_variables, rows)
    estimate_rows = partial(estimate_row_predictions, fit, matrix)
    if len(rows) and ignore_determined:
        design_rows = matrix.to_dense()
        estimate_rows = partial(reference_grid.estimate_predictions, design_rows)
        is_estimable[rows] = ~np.isnan(reference_grid.estimate_contrasts(design_rows).value)
    elif len(rows):
        is_estimable[rows] = compute_estimable_mask(fit.solution, matrix)
    warning_masks["the data has no such combination"] = ~is_estimable & ~is_unusable
    return Predictions(
        fit,
        matrix,
        estimate_rows,
        is_estimable,
        frozendict((warning, mask) for warning, mask in warning_masks.items() if mask.any()),
    )
