"""Steps that compute variables from user-entered or generated expressions."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import override

import numpy as np

from workbench.data.column import Column
from workbench.data.dataset import Dataset, make_unique_names
from workbench.data.evaluate import evaluate_and_freeze, evaluate_expression
from workbench.data.r_random import DEFAULT_SEED
from workbench.data.r_syntax import format_r_column, format_r_expression
from workbench.data.random_calls import RandomDraws, draw_random_calls, has_random_call
from workbench.data.steps.step import NamePrefixes, Step
from workbench.errors import UserError, format_count, quote_text
from workbench.language.parser import parse_expression
from workbench.language.tree import (
    Expr,
    Name,
    Text,
    build_call,
    deparse,
    format_identifier,
)

MAX_DUMMIES = 200


@dataclass(frozen=True)
class AssignmentStep(Step):
    """A step defined by a mapping from output column names to expressions."""

    @abstractmethod
    def build_assignments(self, data: Dataset) -> dict[str, Expr]: ...

    def _attach_label(self, name: str, column: Column, data: Dataset) -> Column:
        """Return the output `column` called `name` with its label. `data` is the input."""
        return replace(column, label="")

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        columns, derivations = {}, {}
        for name, tree in self.build_assignments(data).items():
            column, derivations[name] = evaluate_and_freeze(tree, data)
            columns[name] = self._attach_label(name, column, data)
        return data.with_columns(columns, derivations)

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        return [
            f"{format_r_column(name)} <- with(d, {format_r_expression(tree, data)})"
            for name, tree in self.build_assignments(data).items()
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        if not self.output_name:
            return []
        column = after[self.output_name]
        counts = {"missing": column.missing_mask.sum(), "infinite": np.isinf(column.values).sum()}
        count_messages = [
            f"It is {value_class} in {format_count(int(row_count), 'row')}."
            for value_class, row_count in counts.items()
            if row_count
        ]
        overwrite_messages = (
            [f"This replaces {quote_text(self.output_name)}."] if self.output_name in before else []
        )
        return overwrite_messages + count_messages


@dataclass(frozen=True)
class Compute(AssignmentStep):
    name: str = ""
    expression: str = ""
    seed: int | None = None  # of the random functions in `expression`; None is DEFAULT_SEED

    @property
    def is_random(self) -> bool:
        return has_random_call(self.expression)

    @property
    def _effective_seed(self) -> int:
        return DEFAULT_SEED if self.seed is None else self.seed

    def _draw_values(self, data: Dataset) -> RandomDraws:
        return draw_random_calls(parse_expression(self.expression), data, self._effective_seed)

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        """A random column has no derivation, since its inputs do not determine it."""
        if not self.is_random:
            return super().apply_to_dataset(data)
        draws = self._draw_values(data)
        column = evaluate_expression(draws.expression, draws.data)
        return data.with_columns({self.name: self._attach_label(self.name, column, data)})

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        if not self.is_random:
            return super().generate_r_code(data)
        statements = self._draw_values(data).generate_r_code(format_r_column(self.name))
        return [f"set.seed({self._effective_seed})", *statements]

    @override
    def build_assignments(self, data: Dataset) -> dict[str, Expr]:
        return {self.name: parse_expression(self.expression)}

    @override
    def describe(self) -> str:
        suffix = f" (simulated, seed {self._effective_seed})" if self.is_random else ""
        return f"Compute {self.name} = {self.expression}{suffix}"


class TransformMethod(StrEnum):
    RESCALE = "rescale"
    CENTRE = "centre"
    STANDARDIZE = "standardize"
    LOG = "log"
    SQUARE = "square"


TRANSFORMS = {
    TransformMethod.RESCALE: ("Rescale to 0–1", "({x} - min({x})) / (max({x}) - min({x}))"),
    TransformMethod.CENTRE: ("Centre", "{x} - mean({x})"),
    TransformMethod.STANDARDIZE: ("Standardize", "({x} - mean({x})) / sd({x})"),
    TransformMethod.LOG: ("Log", "log({x})"),
    TransformMethod.SQUARE: ("Square", "{x}^2"),
}


@dataclass(frozen=True)
class Transform(AssignmentStep):
    INPUT_COLUMN_FIELDS = ("variable",)
    name: str = ""
    variable: str = ""
    method: TransformMethod = TransformMethod.RESCALE

    @override
    def build_assignments(self, data: Dataset) -> dict[str, Expr]:
        template = TRANSFORMS[self.method][1]
        return {self.name: parse_expression(template.format(x=format_identifier(self.variable)))}

    @override
    def describe(self) -> str:
        return f"{TRANSFORMS[self.method][0]}: {self.variable} → {self.name}"


@dataclass(frozen=True)
class Dummies(AssignmentStep):
    INPUT_COLUMN_FIELDS = ("variable",)
    variable: str = ""
    name_prefixes: NamePrefixes = ()

    @override
    def build_assignments(self, data: Dataset) -> dict[str, Expr]:
        column, prefix = (
            data[self.variable],
            dict(self.name_prefixes).get(self.variable, self.variable),
        )
        levels = column.as_factor().get_observed_levels()
        if len(levels) > MAX_DUMMIES:
            raise UserError(
                f"{quote_text(self.variable)} has {len(levels):,} distinct values, above the limit "
                "of "
                f"{MAX_DUMMIES} dummies. Enter it in the model as a categorical predictor."
            )
        operand: Expr = Name(self.variable)
        if not column.is_coded:
            operand = build_call("as.character", operand)
        names = make_unique_names([f"{prefix}_{level}" for level in levels], data.names)
        return {
            name: parse_expression(f"as.numeric({deparse(build_call('==', operand, Text(level)))})")
            for name, level in zip(names, levels, strict=True)
        }

    @override
    def describe(self) -> str:
        return f"Make a 0/1 dummy for each value of {self.variable}"
