"""The covariance estimators, each of which gives an `Inference` for any model that it suits."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol, override

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.progress import report_progress
from workbench.stats.capabilities import Leverage, Scores, Unavailable, require_capability
from workbench.stats.covariance import degeneracy
from workbench.stats.covariance.inference import Inference, SandwichInference
from workbench.stats.covariance.sandwich import compute_cluster_meat, compute_hc_meat
from workbench.stats.design.matrix import ModelMatrix, TransformedMatrix
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.solvers.least_squares import LeastSquaresSolution
from workbench.stats.spec import CovarianceType, ModelSpec

# Scores are divided by (1 − leverage) ** exponent.
LEVERAGE_EXPONENTS = frozendict({CovarianceType.HC2: 0.5, CovarianceType.HC3: 1.0})
_SINGULAR_MEAT_TOLERANCE = 1e-7  # the smallest eigenvalue, relative to the typical one


class EstimatedModel(Protocol):
    """The members of `FittedModel` that a covariance estimator reads."""

    @property
    def model_frame(self) -> ModelFrame: ...
    @property
    def solution(self) -> LeastSquaresSolution: ...
    @property
    def estimates(self) -> Floats: ...
    @property
    def information_factor(self) -> Floats: ...
    @property
    def sigma(self) -> float: ...
    @property
    def df_residual(self) -> int: ...
    @property
    def df_model_based(self) -> float: ...
    @property
    def working_weights(self) -> Floats | None: ...
    @property
    def observation_weights(self) -> Floats | None: ...
    def get_scores(self) -> Scores | Unavailable: ...
    def get_leverage(self) -> Leverage | Unavailable: ...


class CovarianceEstimator(ABC):
    def get_df(self, model: EstimatedModel) -> float:
        """Return the `df` of the inference without computing it."""
        return model.df_model_based

    @abstractmethod
    def compute_inference(self, model: EstimatedModel) -> Inference: ...


class ModelBasedCovariance(CovarianceEstimator):
    @override
    def compute_inference(self, model: EstimatedModel) -> Inference:
        factor = model.information_factor * model.sigma
        return Inference(
            model.estimates, factor, self.get_df(model), np.empty((factor.shape[1], 0))
        )


class _SandwichCovariance(CovarianceEstimator):
    @abstractmethod
    def _compute_meat(
        self, model: EstimatedModel, basis: TransformedMatrix, row_factors: Floats
    ) -> Floats: ...

    @abstractmethod
    def _find_degenerate_basis(
        self, model: EstimatedModel, matrix: ModelMatrix, null_space: Floats | None
    ) -> Floats:
        """Return orthonormal columns, in the coordinates of `matrix` · `solution.r_inverse`.

        They lie in `null_space`, that of the meat, which is None if it has other coordinates.
        """

    @override
    def compute_inference(self, model: EstimatedModel) -> Inference:
        report_progress(stage="Computing standard errors")
        scores = require_capability(model.get_scores())
        row_factors, typical_variance = scores.compute_row_factors()
        meat = self._compute_meat(model, scores.basis, row_factors)
        eigenvalues, eigenvectors = np.linalg.eigh(meat)
        is_zero = eigenvalues <= _SINGULAR_MEAT_TOLERANCE * max(eigenvalues[-1], typical_variance)
        basis = eigenvectors[:, is_zero]
        if basis.size:
            matrix, transform = scores.basis.matrix, scores.design_transform
            basis = self._find_degenerate_basis(model, matrix, basis if transform is None else None)
            basis = basis if transform is None else np.linalg.qr(transform @ basis).Q
        return SandwichInference(
            model.estimates,
            model.information_factor @ (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))),
            self.get_df(model),
            basis,
            model.information_factor,
            model.sigma,
            is_clustered=model.model_frame.clusters is not None,
        )


@dataclass(frozen=True)
class HeteroskedasticCovariance(_SandwichCovariance):
    covariance_type: CovarianceType

    @override
    def _compute_meat(
        self, model: EstimatedModel, basis: TransformedMatrix, row_factors: Floats
    ) -> Floats:
        if (frequencies := model.model_frame.frequencies) is not None:
            row_factors = row_factors / np.sqrt(frequencies)
        exponent = LEVERAGE_EXPONENTS.get(self.covariance_type, 0)
        leverage = require_capability(model.get_leverage()) if exponent else None
        meat = compute_hc_meat(basis, row_factors, leverage, exponent)
        if self.covariance_type == CovarianceType.HC1:
            meat *= model.model_frame.observation_count / model.df_residual
        return meat

    @override
    def _find_degenerate_basis(
        self, model: EstimatedModel, matrix: ModelMatrix, null_space: Floats | None
    ) -> Floats:
        return degeneracy.find_single_row_basis(
            matrix, model.solution.r_inverse, model.observation_weights
        )


@dataclass(frozen=True, eq=False)
class ClusteredCovariance(_SandwichCovariance):
    clusters: Ints

    @override
    def get_df(self, model: EstimatedModel) -> float:
        return model.model_frame.cluster_count - 1

    @override
    def _compute_meat(
        self, model: EstimatedModel, basis: TransformedMatrix, row_factors: Floats
    ) -> Floats:
        model_frame = model.model_frame
        count = model_frame.cluster_count
        correction = count / (count - 1) * (model_frame.observation_count - 1) / model.df_residual
        return compute_cluster_meat(basis, row_factors, self.clusters) * correction

    @override
    def _find_degenerate_basis(
        self, model: EstimatedModel, matrix: ModelMatrix, null_space: Floats | None
    ) -> Floats:
        r_inverse = model.solution.r_inverse
        weights, row_values = model.working_weights, degeneracy.assign_cluster_values(self.clusters)
        if null_space is not None and degeneracy.is_invariant_subspace(
            matrix, r_inverse @ null_space, weights, row_values
        ):
            return null_space
        return degeneracy.find_single_cluster_basis(
            TransformedMatrix(matrix, r_inverse), weights, row_values
        )


def select_covariance_estimator(spec: ModelSpec, model_frame: ModelFrame) -> CovarianceEstimator:
    if model_frame.clusters is not None:
        return ClusteredCovariance(model_frame.clusters)
    if spec.is_robust:
        return HeteroskedasticCovariance(spec.effective_covariance_type)
    return ModelBasedCovariance()
