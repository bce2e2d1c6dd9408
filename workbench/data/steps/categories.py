"""Steps that create or recode categorical variables."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise
from typing import Self, override

import numpy as np

from workbench.data.coercion import as_numbers, has_only_numeric_levels
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.data.level_scores import ARBITRARY_ORDER, CHOSEN_ORDER, has_chosen_order
from workbench.data.r_syntax import format_r_column, format_r_expression, format_r_vector
from workbench.data.steps.step import LevelRenames, Step
from workbench.errors import UserError, format_list, quote_text
from workbench.language.tree import (
    ROUND_TRIP_DIGITS,
    Expr,
    Logical,
    Name,
    Number,
    Text,
    build_call,
    build_factor_call,
    format_number,
)

_CUT_LABEL_DIGITS = 6
_MAX_LISTED_LEVELS = 12
_MAX_LISTED_CHANGES = 6


def _describe_level_counts(column: Column) -> list[str]:
    if not column.is_coded:
        return []
    pairs = zip(column.levels, column.count_by_level().tolist(), strict=True)
    count_texts = (f"{level} ({count:,})" for level, count in pairs)
    return [f"Rows: {format_list(count_texts, _MAX_LISTED_LEVELS)}."]


class BinMethod(StrEnum):
    QUANTILES = "quantiles"
    WIDTH = "width"
    CUTS = "cuts"


@dataclass(frozen=True)
class Bin(Step):
    """Bins a numeric variable. A value equal to a cut point belongs to the lower bin."""

    INPUT_COLUMN_FIELDS = ("variable",)
    name: str = ""
    variable: str = ""
    method: BinMethod = BinMethod.QUANTILES
    bin_count: int = 3
    cuts: tuple[float, ...] = ()

    def _compute_bins(self, data: Dataset) -> tuple[Column, list[float]]:
        """Return the binned column and its cut points."""
        values = evaluate_expression(build_call("+", Name(self.variable)), data).values
        finite_values = values[np.isfinite(values)]
        if not len(finite_values):
            raise UserError(f"{quote_text(self.variable)} has no finite values to bin.")
        proportions = np.linspace(0, 1, self.bin_count + 1)[1:-1]
        if self.method == BinMethod.CUTS:
            cuts = np.unique(self.cuts)
        elif self.method == BinMethod.WIDTH:
            cuts = np.unique(finite_values.min() + proportions * np.ptp(finite_values))
        else:
            cuts = np.unique(np.quantile(finite_values, proportions))
        if not len(cuts):
            raise UserError(
                "The list of cut points is empty. Enter at least one, as in 30, 50, 65."
            )
        cut_labels = [format_number(cut, _CUT_LABEL_DIGITS) for cut in cuts.tolist()]
        if len(set(cut_labels)) < len(cut_labels):
            cut_labels = [format_number(cut, ROUND_TRIP_DIGITS) for cut in cuts.tolist()]
        interior_levels = [f"over {lower} to {upper}" for lower, upper in pairwise(cut_labels)]
        levels = (f"up to {cut_labels[0]}", *interior_levels, f"over {cut_labels[-1]}")
        codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values)).astype(np.int32)
        return Column(Kind.CATEGORY, codes, levels), cuts.tolist()

    def with_cuts_of(self, data: Dataset) -> Bin:
        return replace(self, method=BinMethod.CUTS, cuts=tuple(self._compute_bins(data)[1]))

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        column, cuts = self._compute_bins(data)
        operand = build_call("+", Name(self.variable))
        bin_index = build_call("row_sum", *(build_call(">", operand, Number(cut)) for cut in cuts))
        derivation = build_factor_call(bin_index, map(Number, range(len(cuts) + 1)), column.levels)
        return data.with_columns({self.name: column}, {self.name: derivation})

    @override
    def describe(self) -> str:
        method_descriptions = {
            BinMethod.CUTS: f"at {format_list(map(format_number, self.cuts))}",
            BinMethod.WIDTH: f"in {self.bin_count} equal widths",
        }
        description = method_descriptions.get(self.method, f"in {self.bin_count} equal counts")
        return f"Bin {self.variable} {description} → {self.name}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        column, cuts = self._compute_bins(data)
        values = format_r_expression(build_call("as.numeric", Name(self.variable)), data)
        return [
            f"{format_r_column(self.name)} <- with(d, cut({values}, "
            f"{format_r_vector([-np.inf, *cuts, np.inf])}, "
            f"labels = {format_r_vector(column.levels)}, include.lowest = TRUE))"
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        return _describe_level_counts(after[self.name])


@dataclass(frozen=True)
class Recode(Step):
    """Levels mapped to the same value merge. The result is numeric if all new values are."""

    INPUT_COLUMN_FIELDS = ("variable",)
    name: str = ""
    variable: str = ""
    changes: tuple[tuple[str, str], ...] = ()  # (old, new) pairs; an empty new value is missing

    @override
    def rename_levels(self, variable: str, renames: LevelRenames) -> Self:
        if variable != self.variable:
            return self
        return replace(
            self, changes=tuple((renames.get(old, old), new) for old, new in self.changes)
        )

    def _map_levels(self, factor: Column) -> list[str | None]:
        changes = {old: new or None for old, new in self.changes}
        return [changes.get(level, level) for level in factor.levels]

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        factor = data[self.variable].as_factor()
        recoded = Column(Kind.TEXT, factor.values).rename_levels(self._map_levels(factor))
        if has_only_numeric_levels(recoded):
            recoded = as_numbers(recoded)
        else:
            is_ordered = not data[self.variable].is_coded or has_chosen_order(factor)
            origin = CHOSEN_ORDER if is_ordered else ARBITRARY_ORDER
            recoded = replace(recoded, kind=Kind.CATEGORY, origin=origin)
        return data.with_columns(
            {self.name: recoded}, self._build_derivations(data[self.variable], factor, recoded)
        )

    def _build_derivations(self, column: Column, factor: Column, result: Column) -> dict[str, Expr]:
        """`factor` is the input `column` as a factor, and `result` is the recoded column."""
        pairs = list(zip(factor.levels, self._map_levels(factor), strict=True))
        if not (retained := {old: new for old, new in pairs if new is not None}):
            return {}
        variable = Name(self.variable)
        if (
            column.kind == Kind.NUMBER
            and all(old == new for old, new in retained.items())
            and not result.is_coded
        ):
            # Unlike a lookup, this is also defined between the observed values.
            codes = [Number(float(old)) for old, new in pairs if new is None]
            is_code = build_call("%in%", variable, build_call("c", *codes))
            masked = build_call("ifelse", is_code, Logical(None), variable)
            return {self.name: masked if codes else variable}
        lookup = build_factor_call(variable, map(Text, retained), retained.values())
        numbers = build_call("as.numeric", build_call("as.character", lookup))
        return {self.name: lookup if result.is_coded else numbers}

    @override
    def describe(self) -> str:
        changes = format_list(
            (f"{old} → {new or 'missing'}" for old, new in self.changes), _MAX_LISTED_CHANGES
        )
        return f"Recode {self.variable} as {self.name}: {changes or 'no change'}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        factor, result = data[self.variable].as_factor(), self.apply_to_dataset(data)[self.name]
        if factor.kind == Kind.TEXT:  # an unobserved level is the text of a dropped row
            factor = factor.reorder_levels(factor.get_observed_levels())
            result = (
                result.reorder_levels(result.get_observed_levels()) if result.is_coded else result
            )
        lookup_code = f"new[match(as.character({format_r_column(self.variable)}), old)]"
        factor_code = f"factor({lookup_code}, levels = {format_r_vector(result.levels)})"
        result_code = factor_code if result.is_coded else f"as.numeric({lookup_code})"
        return [
            f"old <- {format_r_vector(factor.levels)}",
            f"new <- {format_r_vector(self._map_levels(factor))}",
            f"{format_r_column(self.name)} <- {result_code}",
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        return _describe_level_counts(after[self.name])
