"""The two interfaces of a model type: `Estimator`, and the `FittedModel` that it returns.

Code outside a model's own file uses only these members, the `Family` and the capabilities. It never
tests a family's name or a fit's class.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self, override

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Bools, Floats, Ints
from workbench.data.column import Column
from workbench.errors import UserError, format_count, format_list
from workbench.language.formula_parts import FormulaPart
from workbench.language.tree import format_expression_label
from workbench.stats.capabilities import Capability, CapabilityProvider, Unavailable
from workbench.stats.covariance.estimators import select_covariance_estimator
from workbench.stats.covariance.inference import Inference
from workbench.stats.design.frame_builder import UnfitRows
from workbench.stats.design.matrix import Block, ModelMatrix
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.design.outcome import EncodedOutcome
from workbench.stats.design.terms import Design
from workbench.stats.families.family import Family
from workbench.stats.families.links import Link
from workbench.stats.fixes import ChangeCovarianceType
from workbench.stats.model_values import (
    FitStatistic,
    Parameter,
    ParameterRole,
    PredictionRequest,
    RModel,
)
from workbench.stats.solvers.least_squares import LeastSquaresSolution
from workbench.stats.spec import CovarianceType, ModelSpec


@dataclass(frozen=True)
class Estimator(ABC):
    """Fits one family. Each instance is one row of `estimators.registry.ESTIMATORS`."""

    family: Family
    method_name: ClassVar[str] = "maximum likelihood"
    covariance_types: ClassVar[tuple[CovarianceType, ...]] = tuple(CovarianceType)
    formula_parts: ClassVar[frozenset[FormulaPart]] = frozenset()  # those that it supports
    # True if the estimates are (X′WX)⁻¹X′Wy, so that a fold needs no refit and tests are exact.
    has_closed_form: ClassVar[bool] = False

    @property
    def count_requirement(self) -> str:
        if self.family.has_free_dispersion:
            return "Frequency weights are counts"
        return f"{self.family.indefinite_name} treats precision and frequency weights as counts"

    def list_covariance_types(self, spec: ModelSpec) -> list[CovarianceType]:
        """Return the types that are applied as requested, under the weights of `spec`."""
        return [
            option
            for option in self.covariance_types
            if replace(spec, covariance_type=option).effective_covariance_type == option
        ]

    def resolve_spec(self, spec: ModelSpec) -> ModelSpec:
        """Return `spec` with the options that apply. Raise UserError if one is not accepted."""
        covariance_type = spec.effective_covariance_type
        if not spec.cluster and covariance_type not in self.covariance_types:
            raise UserError(
                f"{self.family.indefinite_name} has no {covariance_type} standard errors. Choose "
                f"{format_list(self.list_covariance_types(spec), conjunction='or')}.",
                suggested_fixes=[ChangeCovarianceType(CovarianceType.HC1)],
            )
        return self.family.resolve_weight_type(spec)

    def encode_outcome(self, column: Column, spec: ModelSpec) -> EncodedOutcome:
        return self.family.encode_outcome(column, spec)

    def select_rows(self, matrix: ModelMatrix, outcome: EncodedOutcome) -> list[UnfitRows]:
        """Return the complete rows that the model leaves out, each set with its note."""
        return self.family.find_unfit_rows(matrix, outcome)

    @abstractmethod
    def compute_fit(
        self, model_frame: ModelFrame, spec: ModelSpec, start: Floats | None
    ) -> FittedModel:
        """Raise SeparationError or ConvergenceError if there are no estimates.

        `start` holds the `estimates` of a fit with the same design.
        """

    def fit_model(self, model_frame: ModelFrame, spec: ModelSpec) -> FittedModel:
        fit = self.compute_fit(model_frame, spec, None)
        if fit.df_residual < 1:
            unit = "observation" if spec.has_frequency_weights else "row"
            raise UserError(
                "There are no residual degrees of freedom: "
                f"{format_count(fit.n, f'usable {unit}')} for "
                f"{format_count(len(fit.reported_indices), 'coefficient')}. Use fewer predictors "
                "or more rows."
            )
        return fit


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedModel(CapabilityProvider, ABC):
    """P parameters: one for each of the p design columns, then any others, such as thresholds.

    Results that require another pass over the rows are computed on first access.
    """

    estimator: Estimator
    spec: ModelSpec  # from `Estimator.resolve_spec`
    model_frame: ModelFrame
    solution: LeastSquaresSolution  # the QR of the design under `working_weights`
    working_weights: Floats | None
    estimates: Floats  # (P,); zero where aliased or absorbed
    _source_fit: Self | None = field(default=None, repr=False)

    # Description

    @property
    def family(self) -> Family:
        return self.estimator.family

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def design(self) -> Design:
        return self.model_frame.matrix.design

    @property
    def display_name(self) -> str:
        return self.family.get_display_name(bool(self.model_frame.outcome_levels))

    @property
    def outcome_title(self) -> str:
        outcome = self.spec.formula.outcome
        return format_expression_label(outcome) if outcome else ""

    @property
    def event_title(self) -> str:
        """What a positive coefficient makes more probable, "vote = yes"; "" for a numeric mean."""
        levels = self.model_frame.outcome_levels
        return f"{self.outcome_title} = {levels[1]}" if levels else ""

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why estimates that have converged are unreliable: they are on or near a boundary."""
        return ()

    @abstractmethod
    def get_fit_statistics(self) -> tuple[FitStatistic, ...]: ...

    @abstractmethod
    def describe_r_model(self) -> RModel: ...

    @override
    def describe_missing_capability(self, capability: Capability) -> Unavailable:
        is_likelihood = capability in (Capability.LIKELIHOOD, Capability.DEVIANCE)
        if is_likelihood and self.spec.has_sampling_weights:
            return Unavailable(f"A model with sampling weights has no {capability}.")
        return Unavailable(f"{self.family.indefinite_name} has no {capability}.")

    # Counts

    @property
    def n(self) -> int:
        """The number of observations: the sum of the frequency weights, or else `row_count`."""
        return self.model_frame.observation_count

    @property
    def row_count(self) -> int:
        """The length of every per-row array."""
        return len(self.model_frame.y)

    @property
    def n_dropped(self) -> int:
        return len(self.model_frame.data) - self.row_count

    @property
    def rank(self) -> int:
        """The rank of the design, including an absorbed intercept."""
        return self.solution.rank

    @property
    def parameter_count(self) -> int:
        """The number of estimated parameters, without a residual variance."""
        return self.rank

    @property
    def df_residual(self) -> int:
        return self.n - self.parameter_count

    # Parameters

    @property
    def coefficients(self) -> Floats:
        """(p,): the estimates of the design columns."""
        return self.estimates[: self.design.column_count]

    def list_parameters(self) -> list[Parameter]:
        return list(
            map(
                Parameter,
                self.design.coefficient_names,
                self.design.coefficient_titles,
                strict=True,
            )
        )

    @locked_cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(self.list_parameters())

    def get_parameter_indices(self, role: ParameterRole) -> list[int]:
        """For COEFFICIENT, these are the design columns that a table shows."""
        return [index for index, parameter in enumerate(self.parameters) if parameter.role == role]

    @locked_cached_property
    def reported_indices(self) -> list[int]:
        """The indices of all parameters but an absorbed intercept."""
        absorbed_indices = self.get_parameter_indices(ParameterRole.ABSORBED)
        return [index for index in range(len(self.estimates)) if index not in absorbed_indices]

    @locked_cached_property
    def free_parameter_mask(self) -> Bools:
        """(P,): False for an aliased or absorbed parameter."""
        mask = np.zeros(len(self.estimates), bool)
        mask[self.reported_indices] = True
        mask[: self.design.column_count] &= ~self.solution.aliased
        return mask

    def expand_contrasts(self, contrast_matrix: Floats) -> Floats:
        """Append columns of zeros to a `contrast_matrix` that has only the p design columns."""
        missing_count = len(self.estimates) - contrast_matrix.shape[1]
        return (
            np.pad(contrast_matrix, ((0, 0), (0, missing_count)))
            if missing_count
            else contrast_matrix
        )

    def is_estimable(self, contrast_matrix: Block, ignored_columns: Bools | None = None) -> Bools:
        """Return, for each row L with p or P entries, whether the data determine L · θ.

        Aliased columns for which the mask `ignored_columns` is True count as absent from the model.
        """
        return self.solution.is_estimable(contrast_matrix, ignored_columns)

    @locked_cached_property
    def estimable_parameter_mask(self) -> Bools:
        """For each parameter, whether it is independent of the choice of aliased columns."""
        mask = self.is_estimable(np.eye(len(self.estimates)))
        mask[self.get_parameter_indices(ParameterRole.ABSORBED)] = True
        return mask

    @property
    def estimable_mask(self) -> Bools:
        """The part of `estimable_parameter_mask` that belongs to the design columns."""
        return self.estimable_parameter_mask[: self.design.column_count]

    # Inference

    @property
    def information_factor(self) -> Floats:
        """(P, r): B for which `sigma`² B B′ is the model-based covariance."""
        return self.solution.r_inverse

    @property
    def sigma(self) -> float:
        """The square root of the dispersion, which is 1 unless the family estimates it."""
        return 1.0

    @property
    def is_perfect(self) -> bool:
        """Whether the residuals, and so the standard errors, are only rounding error."""
        return False

    @property
    def df_model_based(self) -> float:
        return math.inf

    @property
    def df_tests(self) -> float:
        """Degrees of freedom of the t distribution; infinity selects the normal distribution."""
        return select_covariance_estimator(self.spec, self.model_frame).get_df(self)

    @locked_cached_property
    def observation_weights(self) -> Floats | None:
        """The working weight of one observation in each row: frequency weights are divided out."""
        weights, frequencies = self.working_weights, self.model_frame.frequencies
        return weights if weights is None or frequencies is None else weights / frequencies

    @locked_cached_property
    def inference(self) -> Inference:
        return select_covariance_estimator(self.spec, self.model_frame).compute_inference(self)

    @property
    def source_fit(self) -> Self:
        """The fit that computed the estimates: the cache key of what ignores the covariance."""
        return self._source_fit or self

    def with_covariance(self, spec: ModelSpec, model_frame: ModelFrame) -> Self:
        """Return these estimates for a `spec` that differs only in its standard errors."""
        return replace(self, spec=spec, model_frame=model_frame, _source_fit=self.source_fit)

    # Predictions

    def compute_linear_predictor(self) -> Floats:
        return self.model_frame.matrix.matvec(self.coefficients)

    @locked_cached_property
    def linear_predictor(self) -> Floats:
        source_fit = self._source_fit
        return source_fit.linear_predictor if source_fit else self.compute_linear_predictor()

    @property
    def prediction_requests(self) -> tuple[PredictionRequest, ...]:
        """The C quantities predicted for a row: its mean, or the probability of each category."""
        return tuple(map(PredictionRequest, self.model_frame.outcome_categories or ("",)))

    @abstractmethod
    def compute_predictions(self, matrix: ModelMatrix) -> Floats:
        """Return (rows, C) predictions on the outcome's scale. Estimability is not checked."""

    @abstractmethod
    def linearize_predictions(
        self, design_rows: Floats, request: PredictionRequest
    ) -> tuple[Floats, Floats]:
        """Return the predictions on the scale of `link`, and their (rows, P) gradients."""

    @abstractmethod
    def sum_prediction_differences(
        self, lower: ModelMatrix, upper: ModelMatrix, row_weights: Floats
    ) -> tuple[Floats, Floats]:
        """Return Σ `row_weights` × (prediction at `upper` − at `lower`), and (C, P) gradients.

        The matrices have the model's rows and only the terms that change; other terms keep their
        observed values. The predictions are on the outcome's scale.
        """

    @abstractmethod
    def compute_losses(self, eta: Floats, y: Floats) -> dict[str, Floats]:
        """Return each row's losses at the linear predictor `eta`, keyed as `family.loss_labels`.

        `y` is coded as in the model frame. A loss is infinite if the model cannot give that `y`.
        """

    @abstractmethod
    def compute_null_losses(self, y: Floats, weights: Floats | None) -> dict[str, Floats]:
        """Like `compute_losses`, for the model with no predictors, fitted to `y` and `weights`."""

    def refit_model(self, indices: Ints, weights: Floats | None) -> FittedModel:
        """Fit the rows at `indices` with `weights`, from these estimates and with this design.

        Rows that `Estimator.select_rows` rejects are left out, so the result can have fewer.
        """
        frame = self.model_frame.take(indices, weights)
        outcome = EncodedOutcome(frame.y, frame.outcome_levels, frame.outcome_categories)
        if unfit_row_sets := self.estimator.select_rows(frame.matrix, outcome):
            unfit_indices = np.concatenate([rows.row_indices for rows in unfit_row_sets])
            kept = np.delete(np.arange(len(indices)), unfit_indices)
            frame = frame.take(kept, None if weights is None else weights[kept])
        return self.estimator.compute_fit(frame, self.spec.without_covariance(), self.estimates)
