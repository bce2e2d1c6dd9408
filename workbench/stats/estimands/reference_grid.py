"""The reference grid: model predictions at specified values of the dataset's variables."""

import copy
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Bools, Floats, Ints
from workbench.data.column import Column
from workbench.data.dataset import create_dataset
from workbench.data.evaluate import evaluate_expression
from workbench.language.tree import Expr
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.terms import Design, EncodedVariables, Variable
from workbench.stats.estimands.polynomials import TermPolynomials
from workbench.stats.estimands.predictor import Predictor, build_predictor
from workbench.stats.estimates import Estimates
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_linear_combinations, estimate_predictions
from workbench.stats.model_values import PredictionRequest

_GROUP_VALUE_SIGNIFICANT_DIGITS = 3
_MAX_ROUNDED_SD_RATIO = 100  # a group value is rounded only if it is within this many SDs of zero

type PredictorValues = Mapping[str, Floats | float]  # stored values or codes, by predictor name


@dataclass(frozen=True, eq=False)
class Grouping:
    """Groups with one fitted line each: factor levels, 0/1 dummies or numeric values."""

    name: str
    labels: tuple[str, ...]
    predictor_values: tuple[dict[str, float], ...]
    group_indices: Ints  # the group of each row of the model frame; −1 for a row in no group

    @property
    def predictor_names(self) -> set[str]:
        return set(self.predictor_values[0])

    def to_columns(self) -> dict[str, Floats]:
        return {
            name: np.array([group_values[name] for group_values in self.predictor_values])
            for name in self.predictor_names
        }


class ReferenceGrid:
    def __init__(self, fit: FittedModel) -> None:
        self.fit = fit
        names = dict.fromkeys(
            name for variable in fit.design.variables for name in variable.predictor_names
        )
        self.predictors = {name: build_predictor(fit, name) for name in names}

    def with_fit(self, fit: FittedModel) -> ReferenceGrid:
        """Return this grid for `fit`, which differs from `self.fit` only in its standard errors."""
        grid = copy.copy(self)
        grid.fit = fit
        return grid

    @locked_cached_property
    def polynomials(self) -> TermPolynomials:
        return TermPolynomials(self.fit.model_frame)

    @locked_cached_property
    def aliased_predictors(self) -> set[str]:
        """The predictors whose columns are all aliased."""
        design, aliased = self.fit.design, self.fit.solution.aliased
        estimated_names = {
            name
            for term, column_slice in design.column_slices.items()
            if not aliased[column_slice].all()
            for name in term.predictor_names
        }
        return set(self.predictors) - estimated_names

    def _select_columns(self, names: set[str]) -> Bools:
        """Return a mask of the design columns that involve a predictor in `names`."""
        return np.array([bool(term.predictor_names & names) for term, _ in self.fit.design.columns])

    @locked_cached_property
    def determined_predictors(self) -> set[str]:
        """The aliased predictors that vary with the others, and so are not held fixed.

        A dummy in a set is one level of a factor: it varies only with the rest of its set.
        """
        determined_names = set(self.aliased_predictors)
        for predictors in self.grouping_predictors.values():
            names = {predictor.name for predictor in predictors}
            if aliased_names := names & self.aliased_predictors:
                own_columns = self._select_columns(names)
                own_columns[0] |= self.fit.design.has_intercept
                other_rows = np.eye(len(own_columns))[~own_columns & ~self.fit.solution.aliased]
                if not self.fit.is_estimable(
                    other_rows, ~self._select_columns(aliased_names)
                ).all():
                    determined_names -= aliased_names
        return determined_names

    @locked_cached_property
    def _ignored_columns(self) -> Bools:
        return self._select_columns(self.determined_predictors)

    def find_defined_parameters(self) -> Bools:
        """Return a mask of the parameters that are estimable without the wholly aliased terms.

        A dummy in a set is one level of a factor, so it is omitted only if it is determined.
        """
        is_omitted = self._ignored_columns.copy()
        for term, column_slice in self.fit.design.column_slices.items():
            if not term.predictor_names & self.aliased_predictors:
                is_omitted[column_slice] = self.fit.solution.aliased[column_slice].all()
        return self.fit.is_estimable(np.eye(len(self.fit.estimates)), is_omitted)

    def build_column_overrides(
        self, predictor_values: PredictorValues, row_count: int
    ) -> dict[Expr, Column]:
        return {
            predictor.expression: predictor.column.with_values(
                np.broadcast_to(values, row_count).astype(predictor.column.values.dtype)
            )
            for name, values in predictor_values.items()
            for predictor in (self.predictors[name],)
        }

    def with_typical_values(self, predictor_values: PredictorValues) -> PredictorValues:
        """Return `predictor_values` with `typical_value` for every other predictor."""
        return {
            name: predictor_values.get(name, predictor.typical_value)
            for name, predictor in self.predictors.items()
        }

    def encode_variables(
        self, variables: Iterable[Variable], predictor_values: PredictorValues
    ) -> EncodedVariables:
        """Encode `variables` at `predictor_values`, with `typical_value` for other predictors."""
        row_count, encoded_variables = count_rows(predictor_values), {}
        data = create_dataset({}, row_count)
        for variable in variables:
            values = {
                name: predictor_values[name]
                if name in predictor_values
                else self.predictors[name].typical_value
                for name in variable.predictor_names
            }
            overrides = self.build_column_overrides(values, row_count)
            column = evaluate_expression(variable.frozen_expression, data, overrides)
            encoded_variables[variable] = variable.encode_column(column)
        return encoded_variables

    def build_design_rows(
        self, predictor_values: PredictorValues, design: Design | None = None
    ) -> Floats:
        """Build the design rows at `predictor_values`. A level that the model lacks gives NaN."""
        design = design or self.fit.design
        encoded_variables = self.encode_variables(design.variables, predictor_values)
        row_indices = np.arange(count_rows(predictor_values))
        rows = ModelMatrix(design, encoded_variables, row_indices).to_dense()
        for variable, codes in encoded_variables.items():
            if variable.levels:
                rows[codes < 0] = np.nan
        return rows

    def _estimate_finite_rows(
        self, rows: Floats, estimate_rows: Callable[..., Estimates]
    ) -> Estimates:
        is_finite = np.asarray(np.isfinite(rows).all(axis=1))
        return estimate_rows(
            self.fit,
            np.where(is_finite[:, None], rows, 0),
            ignored_columns=self._ignored_columns if self.aliased_predictors else None,
        ).mask_inestimable(is_finite)

    def estimate_contrasts(self, contrast_matrix: Floats) -> Estimates:
        """Estimate `contrast_matrix` · β on the link scale. Rows not estimable give NaN."""
        return self._estimate_finite_rows(contrast_matrix, estimate_linear_combinations)

    def estimate_predictions(self, design_rows: Floats, request: PredictionRequest) -> Estimates:
        """Estimate `request` on the scale of `fit.link`. Rows not estimable give NaN."""
        return self._estimate_finite_rows(
            design_rows, partial(estimate_predictions, request=request)
        )

    def get_held_values(
        self, varied_names: Iterable[str], fixed_values: Mapping[str, float] = frozendict()
    ) -> dict[str, float]:
        """Return the value of each predictor that is held fixed, except `varied_names`.

        The value is that in `fixed_values`, or else the typical value.
        """
        skipped_names = {*varied_names, *self.determined_predictors}
        return {
            name: fixed_values.get(name, predictor.typical_value)
            for name, predictor in self.predictors.items()
            if name not in skipped_names
        }

    def find_moderators(self, name: str) -> set[str]:
        """Return the names of the predictors that share a term with the predictor `name`."""
        terms = [term for term in self.fit.design.terms if name in term.predictor_names]
        return {other_name for term in terms for other_name in term.predictor_names} - {name}

    @locked_cached_property
    def grouping_predictors(self) -> dict[str, tuple[Predictor, ...]]:
        """The predictors of each available grouping. Mutually exclusive dummies share one."""
        predictor_sets: list[list[Predictor]] = []
        covered_row_masks: list[Bools] = []
        for predictor in self.predictors.values():
            is_one = predictor.values == 1 if predictor.is_dummy else np.empty(0, bool)
            compatible_indices = (
                set_index
                for set_index, predictors in enumerate(predictor_sets)
                if predictors[0].is_dummy and not (covered_row_masks[set_index] & is_one).any()
            )
            if predictor.is_dummy and (index := next(compatible_indices, None)) is not None:
                predictor_sets[index].append(predictor)
                covered_row_masks[index] |= is_one
            else:
                predictor_sets.append([predictor])
                covered_row_masks.append(is_one)
        return {
            " / ".join(predictor.name for predictor in predictors): tuple(predictors)
            for predictors in predictor_sets
            if any(predictor.name not in self.aliased_predictors for predictor in predictors)
        }

    def build_grouping(self, name: str, group_values: Sequence[float] = ()) -> Grouping:
        """Build the grouping `name`, or a single group if `name` is "".

        `group_values` applies to a continuous predictor; it defaults to the mean and mean ± 1 SD.
        """
        if not name:
            return Grouping("", ("",), ({},), np.zeros(self.fit.row_count, np.int8))
        predictors = self.grouping_predictors[name]
        first_predictor, values = predictors[0], predictors[0].values
        if len(predictors) > 1:
            codes: Ints = np.zeros(len(values), np.int32)
            for index, predictor in enumerate(predictors, 1):
                codes[predictor.values == 1] = index
            observed_codes = np.flatnonzero(np.bincount(codes)).tolist()
            labels = [
                "neither" if len(predictors) == 2 else "none of these",
                *(predictor.name for predictor in predictors),
            ]
            predictor_values = [
                {
                    predictor.name: float(index == code)
                    for index, predictor in enumerate(predictors, 1)
                }
                for code in observed_codes
            ]
            group_indices = np.searchsorted(observed_codes, codes)
            return Grouping(
                name,
                tuple(labels[code] for code in observed_codes),
                tuple(predictor_values),
                group_indices,
            )
        if first_predictor.is_interval_valued:
            if not group_values:
                sd = self.fit.model_frame.compute_sd(
                    np.nan_to_num(values, nan=first_predictor.mean)
                )
                group_values = [
                    float(f"{value:.{_GROUP_VALUE_SIGNIFICANT_DIGITS}g}")
                    if abs(value) < _MAX_ROUNDED_SD_RATIO * sd
                    else value
                    for value in first_predictor.mean + sd * np.arange(-1, 2)
                ]
                group_values = np.clip(group_values, *first_predictor.range).tolist()
            sorted_values = sorted(set(group_values))
            cut_points = [(lower + upper) / 2 for lower, upper in itertools.pairwise(sorted_values)]
            labels = [f"{name} = {first_predictor.format_value(value)}" for value in sorted_values]
            predictor_values = [{name: value} for value in sorted_values]
            return Grouping(
                name,
                tuple(labels),
                tuple(predictor_values),
                np.searchsorted(cut_points, values),
            )
        levels, factor = first_predictor.levels, first_predictor.factor
        prefix = "" if first_predictor.column.is_coded else f"{name} = "
        return Grouping(
            name,
            tuple(prefix + level for level in levels),
            tuple({name: value} for value in levels.values()),
            factor.take(self.fit.model_frame.rows).get_level_indices(list(levels)),
        )


def count_rows(predictor_values: PredictorValues) -> int:
    return max((np.size(values) for values in predictor_values.values()), default=1)
