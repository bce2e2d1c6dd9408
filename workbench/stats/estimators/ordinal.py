"""Cumulative link models, as R's `ordinal::clm`: P(Y ≤ j) = F(threshold_j − x · β).

The design keeps its intercept, so that aliasing is judged on centred columns. The thresholds absorb
it. Newton's method runs on the orthonormal centred columns, with the observed information.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar, Self, override

import numpy as np
from scipy.linalg import block_diag, cho_solve, solve_triangular
lazy from scipy import sparse

from workbench.data.arrays import Bools, Floats, Ints
from workbench.data.column import Column, Kind
from workbench.data.level_scores import ScoreLevels, find_level_scores, has_chosen_order
from workbench.errors import UserError
from workbench.language.tree import Text, build_call, build_factor_call, find_variable_names
from workbench.stats.capabilities import Deviance, Likelihood, Scores, Unavailable
from workbench.stats.design.frame_builder import UnfitRows
from workbench.stats.design.matrix import (
    Block,
    ModelMatrix,
    TransformedMatrix,
    compute_crossproduct,
    scale_rows_in_place,
)
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.design.outcome import EncodedOutcome, OutcomeError, describe_outcome_values
from workbench.stats.estimators.statistics import (
    R_LIKELIHOOD_STATISTICS,
    build_mcfadden_statistics,
    describe_near_separation,
)
from workbench.stats.families.family import Family
from workbench.stats.families.links import LOGIT_LINK, Link
from workbench.stats.fit import Estimator, FittedModel
from workbench.stats.fixes import RestoreIntercept
from workbench.stats.model_values import (
    FitStatistic,
    Parameter,
    ParameterRole,
    PredictionRequest,
    RModel,
)
from workbench.stats.solvers import newton, separation
from workbench.stats.solvers.least_squares import LeastSquaresSolution, solve_least_squares
from workbench.stats.spec import CovarianceType, ModelSpec

MAX_CATEGORIES = 101  # a rating from 0 to 100
_MAX_SUGGESTED_CATEGORIES = 11  # a rating from 0 to 10
_PRECHECK_ROW_COUNT = 1000
_R_FOLD_LOSS = """\
function(model, x, y, w, test_x, test_y) {
  y <- droplevels(y)
  fit <- ordinal::clm.fit(y, x, weights = w, link = model$link, control = model$control)
  eta <- drop(test_x[, names(fit$beta), drop = FALSE] %*% replace(fit$beta, is.na(fit$beta), 0))
  cuts <- c(-Inf, fit$alpha, Inf)
  j <- match(test_y, levels(y))
  cdf <- make.link(model$link)$linkinv
  -log(cdf(cuts[j + 1] - eta) - cdf(cuts[j] - eta))
}"""
_R_RESPONSE = """\
function(model, eta) {
  link <- make.link(model$link)
  cumulative <- lapply(seq_along(model$alpha), function(j) {
    bound <- model$alpha[j] - eta[, 1]
    gradient <- -eta[, -1, drop = FALSE]
    gradient[, j] <- 1
    cbind(link$linkinv(bound), link$mu.eta(bound) * gradient)
  })
  Map(`-`, c(cumulative, list(cbind(1, 0 * eta[, -1, drop = FALSE]))), c(list(0), cumulative))
}"""
_R_STATISTICS = R_LIKELIHOOD_STATISTICS | {
    "mcfadden_r_squared": "1 - {model}$logLik / sum(log(prop.table(table({model}$y))[{model}$y]))"
}
_R_ALIASED_SCORES = """\
# sandwich's own scores for clm are NA if a coefficient is aliased.
registerS3method("estfun", "aliased_clm", envir = asNamespace("sandwich"), function(x, ...) {{
  x$beta[is.na(x$beta)] <- 0
  sandwich::estfun(structure(x, class = "clm"))[, !is.na(coef(x)), drop = FALSE]
}})"""


@dataclass(frozen=True, kw_only=True)
class OrderedFamily(Family):
    # Maps z and F(z) to the density f(z) and to f′(z) / f(z). F is symmetric about 0.
    compute_density: Callable[[Floats, Floats], tuple[Floats, Floats]]

    @override
    def is_suitable(self, column: Column) -> bool:
        if column.is_coded:
            limit = MAX_CATEGORIES if has_chosen_order(column) else _MAX_SUGGESTED_CATEGORIES
            count = len(column.get_observed_levels())
            return 2 < count <= limit and find_level_scores(column) is not None
        for values in (column.values[:_PRECHECK_ROW_COUNT], column.values):
            if (count := len(np.unique(values[~np.isnan(values)]))) > _MAX_SUGGESTED_CATEGORIES:
                return False
        return count > 2

    @override
    def has_event(self, column: Column) -> bool:
        return False

    @override
    def encode_outcome(self, column: Column, spec: ModelSpec) -> EncodedOutcome:
        outcome = spec.formula.outcome
        assert outcome is not None
        distinct_count = len(np.unique(column.values))
        if not 2 <= distinct_count <= MAX_CATEGORIES:
            raise OutcomeError(
                f"{self.indefinite_name} requires an outcome with 2 to {MAX_CATEGORIES} ordered "
                f"values, but {describe_outcome_values(column, outcome)}.",
            )
        factor = column.as_factor()
        categories = factor.get_observed_levels()
        if not has_chosen_order(factor) and (scores := find_level_scores(factor)):
            ranks = dict(zip(factor.levels, scores.values.tolist(), strict=True))
            if np.isfinite([ranks[category] for category in categories]).all():
                categories.sort(key=ranks.__getitem__)
                factor = replace(factor, kind=Kind.CATEGORY)
        if factor.kind != Kind.CATEGORY:
            name = find_variable_names(outcome)[0]
            raise OutcomeError(
                f"{self.indefinite_name} requires an order, but "
                f"{describe_outcome_values(column, outcome)}, which are text. Set their order with "
                "Data ▸ Order and score answers.",
                suggested_fixes=[ScoreLevels(name)],
            )
        is_order_evident = not column.is_coded or column.origin == "ordered"
        return EncodedOutcome(
            factor.get_level_indices(categories).astype(np.float64),
            categories=tuple(categories),
            note="" if is_order_evident else f"The outcome’s order is {' < '.join(categories)}.",
        )

    @override
    def find_unfit_rows(self, matrix: ModelMatrix, outcome: EncodedOutcome) -> list[UnfitRows]:
        y = outcome.y
        extremes = np.select([y == y.min(), y == y.max()], [0.0, 1.0], 0.5)
        return separation.find_perfectly_predicted_rows(matrix, extremes)


ORDERED_LOGIT = OrderedFamily(
    name="ordered-logit",
    display_name="Ordered logit",
    description="The log-odds of a higher answer are linear in the terms, at every threshold.",
    distribution="ordered",
    link=LOGIT_LINK,
    loss_labels=frozendict(log_loss="log loss"),
    scale_name="log-odds",
    ratio_name="odds",
    compute_density=lambda _, cdf: (cdf * (1 - cdf), 1 - 2 * cdf),
)


def _compute_bounds(thresholds: Floats, eta: Floats, codes: Ints | int) -> tuple[Floats, Floats]:
    """Return the lower and upper bounds of the latent error, for outcomes at `codes`."""
    cuts = np.concatenate([[-np.inf], thresholds, [np.inf]])
    return cuts.take(codes) - eta, cuts[1:].take(codes) - eta


def _compute_probability(link: Link, lower: Floats, upper: Floats) -> Floats:
    """Return F(upper) − F(lower), from the tail in which the subtraction keeps its digits."""
    sign = np.where(upper > -lower, -1.0, 1.0)
    return sign * (link.apply_inverse_link(sign * upper) - link.apply_inverse_link(sign * lower))


def _compute_bound_scores(
    family: OrderedFamily, lower: Floats, upper: Floats
) -> tuple[Floats, tuple[Floats, Floats], tuple[Floats, Floats]]:
    """Return the probability, then for each bound the score and the slope of the log density."""
    sign = np.where(upper > -lower, -1.0, 1.0)
    lower, upper = sign * lower, sign * upper
    lower_cdf, upper_cdf = map(family.link.apply_inverse_link, (lower, upper))
    probability = sign * (upper_cdf - lower_cdf)
    lower_density, lower_slope = family.compute_density(lower, lower_cdf)
    upper_density, upper_slope = family.compute_density(upper, upper_cdf)
    return (
        probability,
        (-lower_density / probability, sign * lower_slope),
        (upper_density / probability, sign * upper_slope),
    )


def _build_threshold_columns(codes: Ints, count: int, lower: Floats, upper: Floats) -> Floats:
    """Return (rows, `count`) with `lower` and `upper` at the thresholds around each outcome."""
    result, rows = np.zeros((count + 2, len(codes))), np.arange(len(codes))
    result[codes, rows], result[codes + 1, rows] = lower, upper
    return result[1:-1].T


def _absorb_intercept(values: Floats, column_count: int) -> Floats:
    """Move the intercept, the first entry along axis 0, into the thresholds."""
    return np.concatenate(
        [0 * values[:1], values[1:column_count], values[column_count:] - values[0]]
    )


@dataclass(frozen=True, eq=False)
class _Iterate:
    point: Floats  # the coordinates in the centred basis, then the thresholds
    eta: Floats
    log_likelihood: float
    gradient: Floats
    information: Floats


class _NewtonProblem:
    """The log-likelihood of `codes`, in which every category occurs."""

    def __init__(
        self, family: OrderedFamily, frame: ModelFrame, codes: Ints, solution: LeastSquaresSolution
    ) -> None:
        self.family, self.codes, self.solution = family, codes, solution
        self.matrix, self.weights = frame.matrix, frame.weights
        self.transform, self.slope_count = solution.r_inverse[:, 1:], solution.rank - 1
        self.basis = TransformedMatrix(self.matrix, self.transform)

    def evaluate_point(self, point: Floats) -> _Iterate | None:
        """Return None if the thresholds are out of order."""
        slopes, thresholds = np.split(point, [self.slope_count])
        if not (np.diff(thresholds) > 0).all():
            return None
        eta, count = self.matrix.matvec(self.transform @ slopes), len(thresholds)

        @np.errstate(all="ignore")  # a step that is too long gives a log-likelihood of −infinity
        def process_block(row_slice: slice) -> list[Floats]:
            codes = self.codes[row_slice]
            weights = 1.0 if self.weights is None else self.weights[row_slice]
            lower, upper = _compute_bounds(thresholds, eta[row_slice], codes)
            probability, (lower_score, lower_slope), (upper_score, upper_slope) = (
                _compute_bound_scores(self.family, lower, upper)
            )
            shift_score = lower_score + upper_score  # the score of −eta
            lower_score, upper_score = weights * lower_score, weights * upper_score
            # The second derivatives in eta and in each bound.
            lower_mixed = lower_score * (shift_score - lower_slope)
            upper_mixed = upper_score * (shift_score - upper_slope)
            adjacent = lower_score * upper_score / weights
            sums = np.array(
                [
                    np.bincount(codes, values, count + 1)
                    for values in (lower_score, upper_score, lower_mixed, upper_mixed, adjacent)
                ]
            )
            block = self.basis.build_block(row_slice)
            mixed = _build_threshold_columns(codes, count, lower_mixed, upper_mixed)
            slope_gradient, cross = block.T @ (weights * shift_score), block.T @ mixed
            scale_rows_in_place(block, np.sqrt(np.maximum(lower_mixed + upper_mixed, 0)))
            log_likelihood = np.array(np.sum(weights * np.log(probability)))
            return [log_likelihood, sums, slope_gradient, cross, compute_crossproduct(block, block)]

        totals: list[Floats] = [np.zeros(())] * 5
        for block_sums in self.matrix.map_blocks(process_block):
            totals = list(map(np.add, totals, block_sums, strict=True))
        log_likelihood, sums, slope_gradient, cross, gram = totals
        if not np.isfinite(log_likelihood):
            return None
        adjacent, cross = sums[4], -self.basis.apply_deferred_transform(cross)
        diagonal = (sums[2] - adjacent)[1:] + (sums[3] - adjacent)[:-1]
        band = np.diag(diagonal) + np.diag(adjacent[1:-1], 1) + np.diag(adjacent[1:-1], -1)
        gradient = [
            -self.basis.apply_deferred_transform(slope_gradient),
            sums[0, 1:] + sums[1, :-1],
        ]
        information = np.block([[self.basis.transform_crossproduct(gram), cross], [cross.T, band]])
        return _Iterate(point, eta, float(log_likelihood), np.concatenate(gradient), information)

    def maximize_likelihood(self, state: _Iterate) -> tuple[_Iterate, Floats]:
        """Return the maximum, and the lower Cholesky factor of its information."""
        with contextlib.suppress(np.linalg.LinAlgError):
            for _ in range(newton.MAX_ITERATIONS):
                step = cho_solve((np.linalg.cholesky(state.information), True), state.gradient)
                gain = float(step @ state.gradient)
                has_converged = newton.is_negligible_gain(gain, state.log_likelihood)
                for step_size in newton.STEP_SIZES:
                    trial = self.evaluate_point(state.point + step_size * step)
                    if trial and newton.is_acceptable_step(
                        state.log_likelihood, trial.log_likelihood
                    ):
                        break
                else:
                    break
                self._check_separation(step, (trial.eta - state.eta) / step_size, has_converged)
                state = trial
                if has_converged:
                    return state, np.linalg.cholesky(state.information)
        raise newton.ConvergenceError(self.family.display_name)

    def _check_separation(self, step: Floats, eta_step: Floats, has_converged: bool) -> None:
        """Raise SeparationError if `step` widens the latent interval of every row."""
        lower, upper = _compute_bounds(step[self.slope_count :], eta_step, self.codes)
        margins = np.concatenate([-lower[np.isfinite(lower)], upper[np.isfinite(upper)]])
        if not newton.is_diverging(margins, has_converged):
            return
        beta_step = self.transform @ step[: self.slope_count]
        error = separation.SeparationError(
            "Separation: "
            f"{separation.describe_diverging_terms(self.matrix, beta_step, self.solution)} "
            "can tell the lower categories of the outcome from the higher ones perfectly, so the "
            "estimates would be infinite. Remove the predictor, or merge levels or categories."
        )
        error.row_mask = np.minimum(-lower, upper) > separation.MIN_RELATIVE_MARGIN * margins.max()
        raise error

    def convert_estimates(self, beta: Floats, thresholds: Floats) -> Floats:
        """Return the point that gives the same probabilities as `beta` and `thresholds`."""
        solution = self.solution
        beta = beta + solution.dependencies @ beta[solution.aliased]
        coordinates = solution.r_factor @ beta[solution.retained_columns]
        return np.append(coordinates[1:], thresholds - coordinates[0] * solution.r_inverse[0, 0])


@dataclass(frozen=True)
class OrdinalEstimator(Estimator):
    family: OrderedFamily
    covariance_types: ClassVar[tuple[CovarianceType, ...]] = (
        CovarianceType.CLASSICAL,
        CovarianceType.HC0,
        CovarianceType.HC1,
    )

    @override
    def resolve_spec(self, spec: ModelSpec) -> ModelSpec:
        if not spec.formula.has_intercept:
            raise UserError(
                f"{self.family.indefinite_name} has thresholds in place of an intercept, so its "
                "formula cannot remove the intercept.",
                suggested_fixes=[RestoreIntercept()],
            )
        if spec.event:
            spec = replace(spec, event="")
        return super().resolve_spec(spec)

    @override
    def compute_fit(
        self, model_frame: ModelFrame, spec: ModelSpec, start: Floats | None
    ) -> OrdinalFit:
        matrix, weights, codes = (
            model_frame.matrix,
            model_frame.weights,
            model_frame.y.astype(np.intp),
        )
        if start is None and (pilot_rows := newton.select_pilot_rows(len(codes))) is not None:
            pilot_frame = model_frame.take(
                pilot_rows, None if weights is None else weights[pilot_rows]
            )
            with contextlib.suppress(UserError):  # a subsample can be separated
                start = self.compute_fit(pilot_frame, spec, None).estimates
        # A resample can lack a category. Its thresholds are then equal or infinite.
        totals = np.bincount(codes, weights, len(model_frame.outcome_categories))
        is_present = totals > 0
        present_counts, totals = np.cumsum(is_present), totals[is_present]
        if len(totals) < 2:
            raise UserError("The outcome has the same category in every row.")
        solution = solve_least_squares(matrix, model_frame.y, weights, spec.tolerance)
        problem = _NewtonProblem(self.family, model_frame, present_counts[codes] - 1, solution)
        column_count, slope_count = matrix.design.column_count, solution.rank - 1
        state = None
        if start is not None and np.isfinite(start).all():
            thresholds = start[column_count + np.flatnonzero(is_present)[:-1]]
            state = problem.evaluate_point(
                problem.convert_estimates(start[:column_count], thresholds)
            )
        null_thresholds = self.family.link.apply_link(np.cumsum(totals)[:-1] / totals.sum())
        state = state or problem.evaluate_point(np.append(np.zeros(slope_count), null_thresholds))
        if state is None:
            raise newton.ConvergenceError(self.family.display_name)
        state, cholesky = problem.maximize_likelihood(state)
        cut_indices = present_counts[:-1]  # into −infinity, the fitted thresholds, +infinity
        selection = np.eye(len(totals) + 1)[cut_indices, 1:-1]
        expansion = block_diag(problem.transform, selection)
        centred = expansion @ state.point
        centred[column_count:] += np.select(
            [cut_indices == 0, cut_indices == len(totals)], [-np.inf, np.inf]
        )
        constant_direction = np.append(
            np.zeros(slope_count), np.full(len(totals) - 1, -solution.r_inverse[0, 0])
        )
        directions = np.column_stack([constant_direction, np.eye(len(cholesky), slope_count)])
        return OrdinalFit(
            estimator=self,
            spec=spec,
            model_frame=model_frame,
            solution=solution,
            working_weights=weights,
            estimates=_absorb_intercept(centred, column_count) + 0.0,
            centred_factor=solve_triangular(cholesky, expansion.T, lower=True).T,
            design_transform=cholesky.T @ directions,
            maximum_log_likelihood=state.log_likelihood,
            null_log_likelihood_value=float(totals @ np.log(totals / totals.sum())),
        )


class _ScoreBasis(TransformedMatrix):
    """Blocks of the unweighted scores. The thresholds' columns are transformed last."""

    def __init__(self, fit: OrdinalFit) -> None:
        column_count = fit.design.column_count
        super().__init__(fit.model_frame.matrix, fit.centred_factor[:column_count])
        self._threshold_factor, self._fit = fit.centred_factor[column_count:], fit
        self._indices: Ints | None = None

    @override
    def take(self, indices: Ints) -> Self:
        result = super().take(indices)
        result._indices = indices
        return result

    @override
    def build_block(self, row_slice: slice) -> Block:
        fit, rows = self._fit, row_slice if self._indices is None else self._indices[row_slice]
        codes = fit.model_frame.y[rows].astype(np.intp)
        bounds = _compute_bounds(fit.thresholds, fit.linear_predictor[rows], codes)
        _, (lower, _), (upper, _) = _compute_bound_scores(fit.estimator.family, *bounds)
        blocks: list[Block] = [
            scale_rows_in_place(super().build_block(row_slice), -(lower + upper)),
            _build_threshold_columns(codes, len(fit.thresholds), lower, upper),
        ]
        return sparse.hstack(blocks, format="csr") if self.matrix.is_sparse else np.hstack(blocks)

    @override
    def apply_deferred_transform(self, product: Floats) -> Floats:
        design_part, threshold_part = np.split(product, [-len(self._threshold_factor)])
        return (
            super().apply_deferred_transform(design_part)
            + self._threshold_factor.T @ threshold_part
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class OrdinalFit(FittedModel):
    estimator: OrdinalEstimator
    centred_factor: Floats  # `information_factor` before the thresholds absorb the intercept
    design_transform: Floats  # see `Scores`
    maximum_log_likelihood: float
    null_log_likelihood_value: float

    @property
    def thresholds(self) -> Floats:
        return self.estimates[self.design.column_count :]

    @property
    @override
    def event_title(self) -> str:
        return f"a higher category of {self.outcome_title}"

    @property
    @override
    def parameter_count(self) -> int:
        return len(self.design_transform)

    @property
    @override
    def information_factor(self) -> Floats:
        return _absorb_intercept(self.centred_factor, self.design.column_count)

    @override
    def list_parameters(self) -> list[Parameter]:
        intercept, *coefficients = super().list_parameters()
        thresholds = (
            Parameter(f"{lower}|{upper}", f"{lower} | {upper}", ParameterRole.THRESHOLD)
            for lower, upper in pairwise(self.model_frame.outcome_categories)
        )
        return [replace(intercept, role=ParameterRole.ABSORBED), *coefficients, *thresholds]

    @override
    def is_estimable(self, contrast_matrix: Block, ignored_columns: Bools | None = None) -> Bools:
        if contrast_matrix.shape[1] > (count := self.design.column_count):
            # Raising every threshold is equivalent to lowering the intercept.
            threshold_sums = contrast_matrix[:, count:].sum(axis=1)
            contrast_matrix = contrast_matrix[:, :count].copy()
            contrast_matrix[:, 0] -= threshold_sums
        return super().is_estimable(contrast_matrix, ignored_columns)

    @override
    def get_likelihood(self) -> Likelihood | Unavailable:
        if self.spec.has_sampling_weights:
            return super().get_likelihood()
        return Likelihood(
            self.maximum_log_likelihood, self.parameter_count, self.n, self.family.distribution
        )

    @override
    def get_deviance(self) -> Deviance | Unavailable:
        if self.spec.has_sampling_weights:
            return super().get_deviance()
        df_null = self.n - len(self.thresholds)
        return Deviance(-2 * self.log_likelihood, -2 * self.null_log_likelihood_value, df_null)

    @override
    def get_scores(self) -> Scores:
        def compute_row_factors() -> tuple[Floats, float]:
            self.linear_predictor  # noqa: B018 - computed here, so that no block waits for it
            weights = self.model_frame.weights
            return np.ones(self.row_count) if weights is None else weights, 1.0

        return Scores(_ScoreBasis(self), compute_row_factors, self.design_transform)

    @property
    @override
    def warnings(self) -> tuple[str, ...]:
        gain = self.maximum_log_likelihood - self.null_log_likelihood_value
        return describe_near_separation(self, 2 * gain)

    @override
    def get_fit_statistics(self) -> tuple[FitStatistic, ...]:
        return build_mcfadden_statistics(self, self.null_log_likelihood_value)

    @override
    def compute_predictions(self, matrix: ModelMatrix) -> Floats:
        eta, codes = matrix.matvec(self.coefficients), range(len(self.thresholds) + 1)
        bounds = (_compute_bounds(self.thresholds, eta, code) for code in codes)
        return np.array([_compute_probability(self.link, *pair) for pair in bounds]).T

    @override
    def linearize_predictions(
        self, design_rows: Floats, request: PredictionRequest
    ) -> tuple[Floats, Floats]:
        link, code = self.link, self.model_frame.outcome_categories.index(request.category)
        lower, upper = _compute_bounds(self.thresholds, design_rows @ self.coefficients, code)
        probability = _compute_probability(link, lower, upper)
        complement = link.apply_inverse_link(lower) + link.apply_inverse_link(-upper)
        values = np.copysign(
            link.apply_link(np.minimum(probability, complement)), probability - complement
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            lower, upper = (
                link.compute_inverse_derivative(bound) / link.compute_inverse_derivative(values)
                for bound in (lower, upper)
            )
        gradients = design_rows * (lower - upper)[:, None]
        gradients[:, 0] = 0
        codes = np.full(len(values), code)
        return values, np.hstack(
            [gradients, _build_threshold_columns(codes, len(self.thresholds), -lower, upper)]
        )

    @override
    def sum_prediction_differences(
        self, lower: ModelMatrix, upper: ModelMatrix, row_weights: Floats
    ) -> tuple[Floats, Floats]:
        matrix, terms = self.model_frame.matrix, lower.design.terms
        columns = self.design.get_column_indices(terms)
        beta = self.coefficients[columns]
        other_eta = self.linear_predictor - matrix.select_terms(terms).matvec(beta)

        def process_block(row_slice: slice) -> Floats:
            """Return for each P(Y ≤ j) a row that holds its gradient and then its value."""
            weights = row_weights[row_slice]
            sides = []
            for term_matrix in (lower, upper):
                block = term_matrix.build_block(row_slice)
                bounds = self.thresholds[:, None] - (other_eta[row_slice] + block @ beta)
                densities = weights * self.link.compute_inverse_derivative(bounds)
                sides.append((self.link.apply_inverse_link(bounds), densities, densities @ block))
            values, densities, term_gradients = map(np.subtract, sides[1], sides[0], strict=True)
            gradients = densities @ matrix.build_block(row_slice)
            gradients[:, columns], gradients[:, 0] = term_gradients, 0
            return np.column_stack([-gradients, np.diag(densities.sum(axis=1)), values @ weights])

        cumulative = sum(matrix.map_blocks(process_block), np.zeros(()))
        by_category = np.diff(cumulative, axis=0, prepend=0, append=0)
        return by_category[:, -1], by_category[:, :-1]

    @override
    def compute_losses(self, eta: Floats, y: Floats) -> dict[str, Floats]:
        bounds = _compute_bounds(self.thresholds, eta, y.astype(np.intp))
        with np.errstate(divide="ignore"):
            return {"log_loss": -np.log(_compute_probability(self.link, *bounds))}

    @override
    def compute_null_losses(self, y: Floats, weights: Floats | None) -> dict[str, Floats]:
        totals = np.bincount(codes := y.astype(np.intp), weights)
        with np.errstate(divide="ignore"):
            return {"log_loss": -np.log(totals / totals.sum())[codes]}

    @override
    def describe_r_model(self) -> RModel:
        outcome, count = self.spec.formula.outcome, self.design.column_count
        assert outcome is not None
        levels = map(Text, self.model_frame.outcome_categories)
        needs_scores = self.spec.is_robust and self.solution.aliased.any()
        model = 'structure({model}, class = c("aliased_clm", "clm"))' if needs_scores else "{model}"
        adjust = str(self.spec.effective_covariance_type == CovarianceType.HC1).upper()
        return RModel(
            "ordinal::clm",
            _R_FOLD_LOSS,
            _R_RESPONSE,
            (*range(count, len(self.estimates)), *self.solution.retained_columns[1:].tolist()),
            _R_STATISTICS,
            model_arguments=(f'link = "{self.link.name}"',),
            control_arguments=("gradTol = 1e-9", 'convergence = "silent"'),
            outcome=build_factor_call(build_call("as.character", outcome), levels),
            refinement_templates=(_R_ALIASED_SCORES,) if needs_scores else (),
            interval_template='confint({model}, level = {level}, type = "Wald")',
            ratio_template="exp({model}$beta)" if count > 1 else "",
            covariance_template="vcov({model})",
            robust_covariance_template=f"sandwich::sandwich({model}, adjust = {adjust})",
            cluster_covariance_template=(
                f'sandwich::vcovCL({model}, factor({{clusters}}), type = "HC1")'
            ),
        )
