"""A fitted linear model as a population: its inputs, and the rows from which samples are taken."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Floats, Ints
from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.language.tree import Expr, Name, Number, find_variable_names, rewrite_tree
from workbench.stats.capabilities import Capability, Unavailable
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.terms import BoundTerm, Design
from workbench.stats.fit import FittedModel

MAX_SAMPLE_SIZE = 10_000
MAX_COLUMN_COUNT = 200
_REQUIRED_CAPABILITIES = (Capability.SUMS_OF_SQUARES, Capability.RESIDUALS, Capability.LIKELIHOOD)


def find_simulation_obstacle(fit: FittedModel) -> Unavailable | None:
    """Return why independent normal errors, refitted by least squares, would misrepresent `fit`."""
    if fit.spec.has_sampling_weights or fit.spec.cluster:
        feature = "clusters" if fit.spec.cluster else "sampling weights"
        return Unavailable(
            f"The simulation draws independent errors, which would misrepresent a model with "
            f"{feature}. Remove the {feature} to simulate a simple random sample."
        )
    if (
        not fit.estimator.has_closed_form
        or fit.find_unavailable(_REQUIRED_CAPABILITIES) is not None
    ):
        return Unavailable(
            f"{fit.family.indefinite_name} has no normal error term for the simulation to draw."
        )
    if fit.is_perfect:
        return Unavailable("The fit is perfect, so every simulated sample would be the same.")
    if (column_count := fit.design.column_count) > MAX_COLUMN_COUNT:
        return Unavailable(
            f"The model has {column_count:,} coefficients, above the simulation's limit of "
            f"{MAX_COLUMN_COUNT}."
        )
    return None


@dataclass(frozen=True, eq=False)
class ModelInput:
    """A quantity that can vary alone. Every design column is a function of the inputs.

    `log(x)` is an input if the model reads x only through it. With `x + I(x^2)` the input is x.
    """

    expression: Expr  # as the formula has it
    frozen_expression: Expr
    column: Column  # on all rows of the dataset
    is_continuous: bool

    def is_used_by(self, term: BoundTerm) -> bool:
        return not term.predictor_names.isdisjoint(find_variable_names(self.frozen_expression))


type InputColumns = Mapping[ModelInput, Column]


def compute_z_scores(values: Floats) -> Floats:
    """Return scores with mean 0 and mean square 1, or zeros if `values` is constant."""
    if not (value_range := np.ptp(values)):
        return np.zeros(len(values))
    deviations = (values - values.mean()) / value_range
    return np.asarray(deviations / deviations.std())


def _is_self_contained(expression: Expr, design: Design) -> bool:
    """Whether `design` reads the variables of `expression` only through `expression`."""
    names = set(find_variable_names(expression))
    return all(
        names.isdisjoint(
            find_variable_names(
                rewrite_tree(
                    variable.frozen_expression,
                    lambda node: Number(0) if node == expression else None,
                )
            )
        )
        for variable in design.variables
    )


def _find_inputs(fit: FittedModel) -> tuple[ModelInput, ...]:
    design, frame = fit.design, fit.model_frame
    expressions: dict[Expr, Expr] = {
        variable.frozen_expression: variable.expression
        for variable in design.variables
        if _is_self_contained(variable.frozen_expression, design)
    }
    covered_names = {name for tree in expressions for name in find_variable_names(tree)}
    expressions |= {
        Name(name): Name(name)
        for variable in design.variables
        for name in variable.predictor_names
        if name not in covered_names
    }
    factor_expressions = {
        variable.frozen_expression for variable in design.variables if variable.levels
    }

    def create_input(frozen_expression: Expr, expression: Expr) -> ModelInput:
        column = evaluate_expression(frozen_expression, frame.data)
        values = column.values[frame.rows]
        is_continuous = (
            not column.is_coded
            and frozen_expression not in factor_expressions
            and np.isfinite(values).all()
            and ((values > values.min()) & (values < values.max())).any()
        )
        return ModelInput(expression, frozen_expression, column, bool(is_continuous))

    return tuple(create_input(*entry) for entry in expressions.items())


@dataclass(frozen=True, eq=False)
class Population:
    """The estimates of `fit` as true values, for the study of one coefficient."""

    fit: FittedModel
    column_index: int  # of the coefficient; it is estimable

    @locked_cached_property
    def inputs(self) -> tuple[ModelInput, ...]:
        return _find_inputs(self.fit)

    @property
    def true_value(self) -> float:
        return float(self.fit.coefficients[self.column_index])

    @property
    def default_sample_size(self) -> int:
        return min(self.fit.n, MAX_SAMPLE_SIZE)

    @property
    def min_sample_size(self) -> int:
        return min(self.fit.rank + 2, self.default_sample_size)

    @property
    def coefficient_inputs(self) -> list[ModelInput]:
        """The inputs of the coefficient's term, the continuous ones first."""
        term, _ = self.fit.design.columns[self.column_index]
        inputs = (item for item in self.inputs if item.is_used_by(term))
        return sorted(inputs, key=lambda item: not item.is_continuous)

    @property
    def other_inputs(self) -> list[ModelInput]:
        """The inputs that a model can omit and still have the coefficient, continuous first."""
        inputs = (item for item in self.inputs if item not in self.coefficient_inputs)
        return sorted(inputs, key=lambda item: not item.is_continuous)

    @locked_cached_property
    def _sampling_frame(self) -> tuple[Ints, Floats]:
        """The rows, sorted by their weight in the estimate, and their cumulative frequencies."""
        frame, r_inverse = self.fit.model_frame, self.fit.solution.r_inverse
        influence = frame.matrix.matvec(r_inverse @ r_inverse[self.column_index])
        if (weights := self.fit.observation_weights) is not None:
            influence *= np.sqrt(weights)
        order = np.argsort(influence, kind="stable")
        frequencies = np.ones(len(order)) if frame.frequencies is None else frame.frequencies[order]
        return order, np.cumsum(frequencies)

    def select_rows(self, sample_size: int) -> Ints:
        """Return a systematic sample of indices into the model frame; each row once at `fit.n`.

        Its information about the coefficient is nearly proportional to `sample_size`.
        """
        order, cumulative_counts = self._sampling_frame
        quantiles = (np.arange(sample_size) + 0.5) / sample_size
        return np.asarray(
            order.take(np.searchsorted(cumulative_counts, quantiles * cumulative_counts[-1]))
        )

    def compute_correlation(self, first: ModelInput, second: ModelInput) -> float:
        """Return the correlation of two continuous inputs at `default_sample_size`."""
        rows = self.fit.model_frame.rows[self.select_rows(self.default_sample_size)]
        first_scores, second_scores = (
            compute_z_scores(item.column.values[rows]) for item in (first, second)
        )
        return float(np.mean(first_scores * second_scores))

    def build_matrix(self, columns: InputColumns, row_count: int) -> ModelMatrix:
        """Evaluate the design on `columns`, which has every input."""
        rows, design = np.arange(row_count), self.fit.design
        overrides = {item.frozen_expression: column for item, column in columns.items()}
        return ModelMatrix(
            design, design.encode_variables(Dataset(frozendict(), rows), overrides), rows
        )
