"""Formats the numbers of one column of a regression table with one number of decimals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from workbench.report.items import Cell, NumericCell
from workbench.report.numbers import (
    MAX_FIXED_NOTATION,
    MIN_THOUSANDS_SEPARATED,
    NumberFormatter,
    build_count_cell,
)

MAX_EXTRA_DECIMALS = 2  # a value that needs more uses scientific notation
_LIKELIHOOD_DECIMALS = 1


class NumberType(Enum):
    MEASURED = auto()  # in the units of the data, so it can have any magnitude
    UNITLESS = auto()  # such as R² or a test statistic, for which 0.000 means negligible
    LIKELIHOOD = auto()
    COUNT = auto()
    P_VALUE = auto()


def _count_required_decimals(value: float) -> int:
    """Return the fewest decimals with which the nonzero `value` does not round to zero."""
    decimals = max(-math.floor(math.log10(abs(value))) - 1, 0)
    return decimals if round(value, decimals) else decimals + 1


@dataclass(frozen=True)
class ColumnFormatter:
    formatter: NumberFormatter  # has the decimals that the user selected
    decimals: int

    @staticmethod
    def from_values(formatter: NumberFormatter, values: Iterable[float]) -> ColumnFormatter:
        """Add the decimals with which none of `values` rounds to zero, if they are few enough."""
        magnitudes = (abs(value) for value in values if value and math.isfinite(value))
        decimals = max(_count_required_decimals(min(magnitudes, default=1)), formatter.digits)
        is_too_long = decimals > formatter.digits + MAX_EXTRA_DECIMALS
        return ColumnFormatter(formatter, formatter.digits if is_too_long else decimals)

    def format_number(self, value: float, number_type: NumberType = NumberType.MEASURED) -> str:
        if not math.isfinite(value):
            return self.formatter.format_number(value)
        decimals = _LIKELIHOOD_DECIMALS if number_type == NumberType.LIKELIHOOD else self.decimals
        is_lost = number_type == NumberType.MEASURED and value and not round(value, decimals)
        if is_lost or abs(value) >= MAX_FIXED_NOTATION:
            return f"{value:.{decimals}e}".replace("-", "−")
        separator = "," if abs(value) >= MIN_THOUSANDS_SEPARATED else ""
        return f"{value:z{separator}.{decimals}f}".replace("-", "−")

    def build_cell(
        self, value: float, number_type: NumberType = NumberType.MEASURED, template: str = "{}"
    ) -> NumericCell:
        """`template` adds stars or parentheses to a value that is not NaN."""
        value = float(value)
        # A count and NA end under the last decimal, instead of to the left of the decimal point.
        decimal_suffix = "." + "0" * self.decimals
        if math.isnan(value):
            return replace(self.formatter(value), alignment_suffix=decimal_suffix)
        if number_type == NumberType.COUNT:
            return replace(build_count_cell(value), alignment_suffix=decimal_suffix)
        if number_type == NumberType.P_VALUE:
            cell = replace(self.formatter, digits=self.decimals).format_p_value(value)
            assert isinstance(cell, NumericCell)
            return replace(cell, text=template.format(cell.text))
        return NumericCell(
            (value,),
            template.format(self.format_number(value, number_type)),
            alignment_suffix=decimal_suffix if number_type == NumberType.LIKELIHOOD else None,
        )

    def build_interval_cell(self, lower: float, upper: float) -> Cell:
        if math.isnan(lower):
            return ""
        text = f"[{self.format_number(lower)}, {self.format_number(upper)}]"
        return NumericCell((float(lower), float(upper)), text)


def build_unitless_cell(formatter: NumberFormatter, value: float) -> NumericCell:
    """Format a value such as R² with exactly the decimals of `formatter`."""
    return ColumnFormatter(formatter, formatter.digits).build_cell(value, NumberType.UNITLESS)


def assign_key(cell: Cell, *key: str | int) -> Cell:
    """Return `cell` with `key` as its `NumericCell.key`, if it is a number."""
    return cell if isinstance(cell, str) else replace(cell, key=key)
