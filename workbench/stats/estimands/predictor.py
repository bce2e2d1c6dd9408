"""A predictor: one dataset variable, which can occur in several terms (x, x², x × group)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.data.arrays import Array, Floats
from workbench.data.column import Column, Kind
from workbench.data.dataset import create_dataset
from workbench.data.evaluate import evaluate_expression
from workbench.language.tree import (
    Call,
    Expr,
    Name,
    find_variable_names,
    format_number,
    rewrite_tree,
    walk_tree,
)
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.design.terms import Variable
from workbench.stats.estimands.discontinuities import (
    Dependence,
    Jump,
    evaluate_steps,
    find_dependence,
    find_jumps,
)
from workbench.stats.fit import FittedModel

_DEFAULT_GRID_SIZE = 60
_LABEL_SIGNIFICANT_DIGITS = 4
_MAX_LABEL_DIGITS = 15
_MAX_POSITIONAL_MAGNITUDE = 1e13
_IRRATIONAL_PROPORTION = 1 / math.pi  # of the range; gives a value that is not a level
_MAX_LOOKUP_LEVELS = 200
_NUMERIC_CONVERSIONS = ("as.numeric", "level_code")


@dataclass(frozen=True, eq=False)
class Predictor:
    name: str
    expression: Expr  # the subexpression that a specified value replaces
    column: Column
    model_frame: ModelFrame
    variables: tuple[Variable, ...]  # the design variables that read it
    is_categorical: bool
    reference_level: str = ""
    is_used_as_factor: bool = False  # the model uses it as a factor, so only observed values apply

    @property
    def values(self) -> Floats:
        values, rows = self.column.values, self.model_frame.rows
        return values if len(rows) == len(values) else values[rows]

    @property
    def is_dummy(self) -> bool:
        return not self.is_categorical and self.column.is_binary

    @property
    def is_continuous(self) -> bool:
        return not (self.is_categorical or self.is_dummy)

    @property
    def is_interval_valued(self) -> bool:
        """Whether the model is defined between the observed values."""
        return self.is_continuous and not self.is_used_as_factor

    @cached_property
    def factor(self) -> Column:
        return self.column.as_factor()

    @cached_property
    def levels(self) -> dict[str, float]:
        """The stored value of each level that occurs, in the column's level order."""
        rows = self.model_frame.rows
        stored_values = np.zeros(len(self.factor.levels) + 1)  # the last is for missing values
        stored_values[self.factor.values[rows]] = self.column.values[rows]
        value_by_level = dict(zip(self.factor.levels, stored_values.tolist(), strict=False))
        return {level: value_by_level[level] for level in self.factor.get_observed_levels(rows)}

    @cached_property
    def range(self) -> tuple[float, float]:
        values = self.values
        return float(np.nanmin(values)), float(np.nanmax(values))

    @cached_property
    def mean(self) -> float:
        """The weighted mean. Values can be missing where a term such as row_mean() skips them."""
        values, compute_mean = self.values, self.model_frame.compute_mean
        if not math.isnan(mean := compute_mean(values)):
            return mean
        is_present = ~np.isnan(values)
        return compute_mean(np.where(is_present, values, 0)) / compute_mean(is_present * 1.0)

    @cached_property
    def typical_value(self) -> float:
        """The default value: the reference level, 0 for a dummy, or otherwise the mean."""
        if self.is_categorical or self.is_used_as_factor:
            return self.levels.get(self.reference_level, next(iter(self.levels.values())))
        return 0.0 if self.is_dummy else self.mean

    @cached_property
    def dependence(self) -> Dependence:
        return find_dependence(
            (variable.frozen_expression for variable in self.variables), self.expression
        )

    @cached_property
    def jumps(self) -> list[Jump] | None:
        """The thresholds of all step functions of this predictor alone; None if too many."""
        return self.find_thresholds(self.dependence.step_nodes)

    def find_thresholds(self, step_nodes: Iterable[Expr]) -> list[Jump] | None:
        own_nodes = [node for node in step_nodes if find_variable_names(node) == (self.name,)]
        if not (own_nodes and self.is_interval_valued):
            return []

        def compute_states(values: Floats) -> Floats:
            overrides = {self.expression: self.column.with_values(values)}
            return evaluate_steps(own_nodes, create_dataset({}, len(values)), overrides)

        values = np.unique(self.values)
        return find_jumps(compute_states, values[~np.isnan(values)])

    def encode_variable(self, variable: Variable, values: Floats) -> Array:
        """Evaluate `variable`, which must read no other predictor, at `values`."""
        overrides = {self.expression: self.column.with_values(values)}
        data = create_dataset({}, len(values))
        return variable.encode_column(
            evaluate_expression(variable.frozen_expression, data, overrides)
        )

    def build_grid(self, point_count: int = _DEFAULT_GRID_SIZE) -> Floats:
        if self.is_categorical or self.is_used_as_factor:
            return np.array(list(self.levels.values()))
        return np.linspace(*self.range, point_count)

    def format_value(self, value: float) -> str:
        """Format `value` with enough digits to locate it in the range, as 2003.5 in 2000–2007."""
        if self.column.kind != Kind.NUMBER or self.is_categorical:
            return self.column.format_value(value)
        span = self.range[1] - self.range[0]
        extra_digits = round(math.log10(abs(value) / span)) if span and abs(value) > span else 0
        digits = min(_LABEL_SIGNIFICANT_DIGITS + extra_digits, _MAX_LABEL_DIGITS)
        is_large = 10**digits <= abs(value) < _MAX_POSITIONAL_MAGNITUDE
        return (f"{value:.0f}" if is_large else format_number(value, digits)).replace("-", "−")


def build_predictor(fit: FittedModel, name: str) -> Predictor:
    """Build the predictor for column `name`.

    If the column occurs only inside one numeric conversion, such as as.numeric(x), the predictor is
    the converted column.
    """
    name_node = Name(name)
    variables = [variable for variable in fit.design.variables if name in variable.predictor_names]

    def contains_all_occurrences(wrapper: Expr) -> bool:
        masked_trees = (
            rewrite_tree(
                variable.frozen_expression, lambda node: Name("") if node == wrapper else None
            )
            for variable in variables
        )
        return all(name_node not in walk_tree(tree) for tree in masked_trees)

    def is_numeric_conversion(node: Expr) -> bool:
        match node:
            case Call(function, (Call("as.character" | "factor") as inner,)):
                is_conversion = function in (*_NUMERIC_CONVERSIONS, "as.integer")
                return is_conversion and inner.arguments[0] == name_node
        return any(node == Call(function, (name_node,)) for function in _NUMERIC_CONVERSIONS)

    wrappers = (
        node
        for variable in variables
        for node in walk_tree(variable.frozen_expression)
        if is_numeric_conversion(node)
    )
    expression = next(filter(contains_all_occurrences, wrappers), name_node)
    column = evaluate_expression(expression, fit.model_frame.data)
    factors = [variable for variable in variables if variable.levels and variable.title == name]
    is_categorical = column.is_categorical or len(factors) == len(variables)
    reference = factors[0].levels[0] if factors else ""
    predictor = Predictor(
        name,
        expression,
        column,
        fit.model_frame,
        tuple(variables),
        is_categorical,
        reference,
        bool(factors),
    )
    return replace(predictor, is_used_as_factor=True) if _is_lookup_key(predictor) else predictor


def _is_lookup_key(predictor: Predictor) -> bool:
    """Return whether a variable, such as a recoded copy, exists only at the observed values."""
    if not (predictor.is_interval_valued and predictor.dependence.step_nodes):
        return False
    minimum, maximum = predictor.range
    probe = np.array([minimum + _IRRATIONAL_PROPORTION * (maximum - minimum)])
    is_undefined = any(
        not value >= 0 if variable.levels else math.isnan(value)
        for variable in predictor.variables
        if variable.predictor_names == (predictor.name,)
        for value in predictor.encode_variable(variable, probe)
    )
    return is_undefined and len(np.unique(predictor.values)) <= _MAX_LOOKUP_LEVELS
