"""Computes a Project's data, fits and cross-validation results, and caches recent results.

Call it from worker threads only. The GUI, the command line and the API all use it.
"""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Bools
from workbench.data.dataset import Dataset
from workbench.data.steps.join import Join
from workbench.errors import UserError, format_list, quote_text
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.result_cache import ResultCache
from workbench.stats.comparison import NestedTest, compare_nested_fits, group_comparable_fits
from workbench.stats.fit import FittedModel
from workbench.stats.fitting import apply_covariance, fit_model, is_complete_cluster
from workbench.stats.resampling.cross_validation import (
    CrossValidationResult,
    build_cross_validation_results,
)
from workbench.stats.resampling.duplicate_cases import DuplicateCases, find_duplicate_cases
from workbench.stats.resampling.folds import HoldoutUnits, make_folds, select_holdout_units
from workbench.stats.resampling.out_of_fold import OutOfFoldPredictions, predict_out_of_fold
from workbench.stats.spec import ModelSpec
lazy from workbench.stats.estimands.reference_grid import ReferenceGrid


class Analysis:
    def __init__(
        self,
        project: Project,
        previous_result: PipelineResult | None = None,
        result_cache: ResultCache | None = None,
    ) -> None:
        self.project = project
        self._previous_result, self._result_cache = previous_result, result_cache or ResultCache()

    @locked_cached_property
    def pipeline_result(self) -> PipelineResult:
        return self._result_cache.run_pipeline(self.project, self._previous_result)

    @property
    def data(self) -> Dataset:
        if self.pipeline_result.step_error:
            raise self.pipeline_result.step_error
        return self.pipeline_result.data

    def with_project(self, project: Project) -> Analysis:
        """Return an Analysis of `project` that shares this pipeline result and result cache."""
        return Analysis(project, self.pipeline_result, self._result_cache)

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._result_cache.get_or_compute(self.data, key, compute)

    def get_fit(self, spec: ModelSpec | None = None) -> FittedModel:
        resolved_spec = spec or self.project.model
        self.check_ambiguities_resolved(resolved_spec.variable_names)
        return self._get_cached_fit(resolved_spec)

    def _get_estimation_spec(self, spec: ModelSpec) -> ModelSpec:
        """Return the spec that determines the estimates. A cluster counts if it drops rows."""
        if spec.cluster and not is_complete_cluster(self.data, spec.cluster):
            return replace(spec.without_covariance(), cluster=spec.cluster)
        return spec.without_covariance()

    def _get_cached_fit(
        self, spec: ModelSpec, subset_mask: Bools | None = None, subset_key: Hashable = None
    ) -> FittedModel:
        """Fit `spec` on `subset_mask`, or reuse a fit of those rows with other standard errors."""

        def compute_fit() -> FittedModel:
            if (estimation_spec := self._get_estimation_spec(spec)) != spec:
                fit = self._get_cached_fit(estimation_spec, subset_mask, subset_key)
                return apply_covariance(fit, spec)
            plain_spec, reusable_fit = spec.without_covariance(), None
            if spec.cluster and self._result_cache.contains_key(
                self.data, (plain_spec, subset_key)
            ):
                with contextlib.suppress(UserError):
                    reusable_fit = self._get_cached_fit(plain_spec, subset_mask, subset_key)
            return fit_model(self.data, spec, subset_mask, reusable_fit)

        return self.get_or_compute((spec, subset_key), compute_fit)

    def check_ambiguities_resolved(self, names: Sequence[str]) -> None:
        """Raise AmbiguousImportError if any of `names` is ambiguous, in joined files too."""
        self.project.source.check_ambiguities_resolved(names, self.data)
        for step, input_data in zip(
            self.project.steps, self.pipeline_result.intermediate_datasets, strict=False
        ):
            if isinstance(step, Join):
                added_names = step.map_added_names(input_data)
                step.right_source.check_ambiguities_resolved(
                    [step.right_key, *(added_names[name] for name in names if name in added_names)]
                )

    def get_reference_grid(self, spec: ModelSpec | None = None) -> ReferenceGrid:
        fit = self.get_fit(spec)
        source = fit.source_fit
        grid = self.get_or_compute(("reference grid", source), lambda: ReferenceGrid(source))
        return self.get_or_compute(("reference grid", fit), lambda: grid.with_fit(fit))

    def fit_on_common_rows(self, specs: Sequence[ModelSpec]) -> list[FittedModel]:
        """Fit each of `specs` on the rows that it shares with all comparable models."""
        fits: dict[int, FittedModel] = {}
        for group_indices in group_comparable_fits(
            {index: self.get_fit(spec) for index, spec in enumerate(specs)}
        ):
            comparable_specs = [specs[index] for index in group_indices]
            fits |= zip(
                group_indices, self.fit_on_rows_of(comparable_specs, comparable_specs), strict=True
            )
        return [fits[index] for index in range(len(specs))]

    def fit_on_rows_of(
        self, specs: Sequence[ModelSpec], limiting_specs: Sequence[ModelSpec]
    ) -> list[FittedModel]:
        """Fit each of `specs` on the rows that all of `limiting_specs` use."""
        if len(set(limiting_specs)) == 1 and set(specs) == set(limiting_specs):
            return [self.get_fit(spec) for spec in specs]
        limiting_set = frozenset(limiting_specs)
        common_mask = np.logical_and.reduce(
            [self.get_fit(spec).model_frame.row_mask for spec in limiting_set]
        )

        subset_key = [
            frozenset(map(self._get_estimation_spec, group)) for group in (limiting_set, specs)
        ]

        def refit_model(spec: ModelSpec, row_count: int) -> FittedModel:
            if spec in limiting_set and (fit := self.get_fit(spec)).row_count == row_count:
                return fit
            return self._get_cached_fit(spec, common_mask, (*subset_key, row_count))

        # In a subset, a further level can predict a binary outcome perfectly and lose its rows.
        while common_row_count := int(np.count_nonzero(common_mask)):
            fits = [refit_model(spec, common_row_count) for spec in specs]
            if all(fit.row_count == common_row_count for fit in fits):
                return fits
            common_mask = np.logical_and.reduce([fit.model_frame.row_mask for fit in fits])
        formulas = format_list(
            dict.fromkeys(quote_text(spec.formula.text) for spec in limiting_specs)
        )
        raise UserError(
            f"The models {formulas} have no rows in common. Check their variables for "
            "missing values, or compare fewer models."
        )

    def compare_fits(self, first: FittedModel, second: FittedModel) -> NestedTest | str:
        return self.get_or_compute(
            ("nested", first, second), lambda: compare_nested_fits(first, second)
        )

    def _find_duplicate_cases(self, fit: FittedModel) -> DuplicateCases | None:
        source = fit.source_fit
        return self.get_or_compute(
            ("duplicate cases", source), lambda: find_duplicate_cases(source)
        )

    def get_duplicate_cases(self, fit: FittedModel) -> DuplicateCases | None:
        """Return the repeated cases of `fit`, unless its clustered errors account for them."""
        cases, clusters = self._find_duplicate_cases(fit), fit.model_frame.clusters
        return None if cases and clusters is not None and cases.is_nested_in(clusters) else cases

    def get_holdout_units(self, fits: Sequence[FittedModel]) -> HoldoutUnits:
        """Return the units that validation holds out. All of `fits` must use the same rows."""
        cases = next(filter(None, map(self._find_duplicate_cases, fits)), None)
        return select_holdout_units(fits, cases)

    def _build_validation_key(self, fit: FittedModel, units: HoldoutUnits) -> Hashable:
        options = self.project.options
        return fit.source_fit, units.unit_type, units.key_columns, options.fold_count, options.seed

    def is_cross_validated(self, fit: FittedModel) -> bool:
        return self._result_cache.contains_key(
            self.data, self._build_validation_key(fit, self.get_holdout_units([fit]))
        )

    def run_cross_validation(
        self, fits: Sequence[FittedModel], units: HoldoutUnits | None = None
    ) -> list[CrossValidationResult]:
        """Cross-validate `fits` on the same folds. All of `fits` must use the same rows."""
        options = self.project.options
        holdout_units = units or self.get_holdout_units(fits)
        folds = self.get_or_compute(
            (
                "folds",
                self._build_validation_key(fits[0], holdout_units),
                holdout_units.split_cluster,
            ),
            lambda: make_folds(holdout_units, options.fold_count, options.seed),
        )

        def get_predictions(fit: FittedModel) -> OutOfFoldPredictions:
            key = self._build_validation_key(fit, folds.units)
            return self.get_or_compute(key, lambda: predict_out_of_fold(fit, folds))

        return build_cross_validation_results(fits, folds, [get_predictions(fit) for fit in fits])


def find_dependency_errors(old_analysis: Analysis, new_analysis: Analysis) -> list[str]:
    """Return messages for the step or the models that fail after a change to the steps."""
    if step_error := new_analysis.pipeline_result.step_error:
        return [str(step_error)]
    project, data = new_analysis.project, new_analysis.data
    return [
        f"{project.get_model_name(index)} cannot be fitted without {name}."
        for index, (old_model, new_model) in enumerate(
            zip(old_analysis.project.models, project.models, strict=True)
        )
        for name in new_model.variable_names
        if name not in data
        and all(
            old_name in old_analysis.pipeline_result.data for old_name in old_model.variable_names
        )
    ]
