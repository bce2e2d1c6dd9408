"""Number formatting in journal style: Unicode minus signs, and no nonzero value shown as zero."""

import math
from dataclasses import dataclass, replace

from workbench.report.items import Cell, NumericCell
from workbench.stats.estimates import JointTest

STAR_LEVELS = (0.05, 0.01, 0.001)
# Magnitudes outside these limits use scientific notation.
MIN_FIXED_NOTATION = 1e-8
MIN_SIGNIFICANT_FIXED_NOTATION = 1e-7  # in `format_significant`
MAX_FIXED_NOTATION = 1e13
MIN_THOUSANDS_SEPARATED = 1e4
MAX_FIXED_DIGITS = 8  # decimals are dropped from a large number to stay within this count
MIN_P_VALUE_DECIMALS = 3
TEST_STATISTIC_DECIMALS = 2  # in a sentence
MATRIX_SIGNIFICANT_DIGITS = 6
_MAX_FIXED_ESTIMATE = 1e6
_MIN_IMPRECISE_RELATIVE_ERROR = 0.01
_INTEGER_TOLERANCE = 1e-14  # relative rounding error


@dataclass(frozen=True)
class NumberFormatter:
    digits: int = 4
    include_leading_zero: bool = True  # APA style omits the leading zero of p-values
    max_fixed_notation: float = MAX_FIXED_NOTATION

    def format_number(self, value: float) -> str:
        absolute_value = abs(float(value))
        if not math.isfinite(value):
            return "NA" if math.isnan(value) else "∞" if value > 0 else "−∞"
        if absolute_value and not MIN_FIXED_NOTATION <= absolute_value < self.max_fixed_notation:
            text = f"{value:.{max(self.digits - 2, 1)}e}"
        else:
            exponent = math.floor(math.log10(absolute_value)) if absolute_value else 0
            decimals = (
                max(self.digits, 1 - exponent)
                if absolute_value < 1
                else min(self.digits, max(MAX_FIXED_DIGITS - 1 - exponent, 0))
            )
            separator = "," if absolute_value >= MIN_THOUSANDS_SEPARATED else ""
            text = f"{value + 0.0:{separator}.{decimals}f}"
        return text.replace("-", "−")

    def __call__(self, value: float, prefix: str = "", suffix: str = "") -> NumericCell:
        text = self.format_number(value)
        return NumericCell(
            (float(value),), text if math.isnan(value) else f"{prefix}{text}{suffix}"
        )

    def format_compact(self, value: float) -> NumericCell:
        """Like a call, but an integer has no decimals: for values of the data, and constants."""
        is_integer = math.isfinite(value) and math.isclose(
            value, round(value), rel_tol=_INTEGER_TOLERANCE
        )
        if not is_integer or abs(value) >= MAX_FIXED_NOTATION:
            return self(value)
        return NumericCell((float(value),), format_significant(round(value), 1))

    def select_notation(self, value: float, standard_error: float) -> NumberFormatter:
        """Use scientific notation for a large estimate whose later digits are sampling error."""
        is_imprecise = standard_error >= _MIN_IMPRECISE_RELATIVE_ERROR * abs(value)
        return replace(self, max_fixed_notation=_MAX_FIXED_ESTIMATE) if is_imprecise else self

    def format_or_blank(self, value: float) -> Cell:
        return "" if math.isnan(value) else self(value)

    def format_interval(
        self, lower: float, upper: float, prefix: str = "", suffix: str = ""
    ) -> Cell:
        if math.isnan(lower):
            return ""
        return NumericCell(
            (float(lower), float(upper)),
            f"{prefix}{self.format_number(lower)}, {self.format_number(upper)}{suffix}",
        )

    def format_p_value(self, value: float) -> Cell:
        if math.isnan(value):
            return ""
        digits = max(self.digits, MIN_P_VALUE_DECIMALS)
        text = f"< {10.0**-digits:.{digits}f}" if value < 10.0**-digits else f"{value:.{digits}f}"
        return NumericCell(
            (float(value),), text if self.include_leading_zero else text.replace("0.", ".", 1)
        )

    def describe_p_value(self, value: float) -> str:
        cell = self.format_p_value(value)
        text = cell.text if isinstance(cell, NumericCell) else "NA"
        return f"p {text}" if text[0] == "<" else f"p = {text}"

    def describe_test(self, test: JointTest) -> str:
        statistic = NumberFormatter(TEST_STATISTIC_DECIMALS).format_number(test.statistic)
        return f"{format_test_name(test)} = {statistic}, {self.describe_p_value(test.p_value)}"


def format_test_name(test: JointTest) -> str:
    return f"F({test.df1}, {test.df2:.0f})" if test.is_f_test else f"χ²({test.df1})"


def build_count_cell(value: float) -> NumericCell:
    return NumericCell((float(value),), f"{value:,.0f}")


def format_significant(value: float, significant_digits: int = 3) -> str:
    """Format `value` to `significant_digits` without trailing zeros, for prose and matrices."""
    if (
        not math.isfinite(value)
        or not value
        or not MIN_SIGNIFICANT_FIXED_NOTATION < abs(value) < MAX_FIXED_NOTATION
    ):
        return f"{value + 0.0:.{significant_digits}g}".replace("-", "−").replace("nan", "NA")
    decimals = max(significant_digits - 1 - math.floor(math.log10(abs(value))), 0)
    separator = "," if abs(value) >= MIN_THOUSANDS_SEPARATED else ""
    text = f"{value:{separator}.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def build_significant_cell(value: float) -> NumericCell:
    return NumericCell((float(value),), format_significant(value, MATRIX_SIGNIFICANT_DIGITS))


def format_percent(proportion: float) -> str:
    return f"{100 * proportion:.10g}%"


def format_stars(p_value: float, levels: tuple[float, ...] = STAR_LEVELS) -> str:
    return "*" * sum(bool(p_value < level) for level in levels)


def format_star_legend(levels: tuple[float, ...] = STAR_LEVELS) -> str:
    descending_levels = sorted(levels, reverse=True)
    return (
        ", ".join(
            f"{'*' * star_count}\u00a0p\u00a0<\u00a0{level:g}"
            for star_count, level in enumerate(descending_levels, 1)
        )
        + "."
    )
