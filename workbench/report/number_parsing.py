"""Parses a typed list of numbers, in which a comma separates either items or thousands."""

import math
import re

from workbench.errors import UserError, quote_text

_GROUPED_NUMBER_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_ZERO_LED_GROUP_PATTERN = re.compile(r",0\d\d(?!\d)")  # no list item is written 000 or 050
_ITEM_COMMA_PATTERN = re.compile(r",(?!\d{3}(?!\d))")


def parse_numbers(
    text: str, label: str, expected_range: tuple[float, float] | None = None
) -> list[float]:
    """Parse finite numbers separated by commas, semicolons or spaces. `label` names the field.

    50,000 is one number. So is 100,200, unless only its parts are within `expected_range`; with no
    `expected_range` it is an error.
    """
    return [
        value
        for token in re.split(r"[;\s]+", text.replace("−", "-"))
        for value in _parse_token(token.strip(","), label, expected_range)
    ]


def parse_optional_number(text: str, name: str) -> float | None:
    if len(values := parse_numbers(text, name)) > 1:
        raise UserError(
            f"{quote_text(name)} takes one number, but {quote_text(text)} contains {len(values)}. "
            "Use a point as the decimal separator."
        )
    return values[0] if values else None


def _parse_token(token: str, label: str, expected_range: tuple[float, float] | None) -> list[float]:
    """Parse `token`, which contains no space or semicolon."""
    if _ZERO_LED_GROUP_PATTERN.search(token):
        return [
            _parse_number(
                item.replace(",", "") if _GROUPED_NUMBER_PATTERN.fullmatch(item) else item, label
            )
            for item in _ITEM_COMMA_PATTERN.split(token)
        ]
    items = [_parse_number(item, label) for item in token.split(",") if item]
    if not _GROUPED_NUMBER_PATTERN.fullmatch(token):
        return items
    if expected_range is None:
        raise UserError(
            f"{quote_text(token)} in {quote_text(label)} can be one number or a list. Write "
            f"{token.replace(',', '')} or {token.replace(',', ', ')}."
        )
    value, (minimum, maximum) = _parse_number(token.replace(",", ""), label), expected_range
    is_list = not minimum <= value <= maximum and minimum <= min(items) <= max(items) <= maximum
    return items if is_list else [value]


def _parse_number(text: str, label: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise UserError(f"{quote_text(text)} in {quote_text(label)} is not a number such as 1.5.")
