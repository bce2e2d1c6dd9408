"""Encoding of the outcome, and the choice of the event when it has two values."""

import re
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column
from workbench.errors import UserError, format_count, format_list, quote_text
from workbench.language.tree import (
    Expr,
    format_expression_label,
)
from workbench.stats.fixes import ResetEvent
from workbench.stats.spec import ModelSpec

_BINARY_CHECK_ROW_COUNT = 200  # leading rows tested for a third value before the full scan
_MAX_LISTED_VALUES = 4
_CODE_PREFIX = re.compile(r"^\W*(?:\d+\W+)?")  # as in "1. Yes" and "(2) No"
_YES = re.compile(r"(?:yes|ja|oui|s[íìi]|sim|tak|da|да|evet|true)\b|是$|はい$")
_NO = re.compile(r"(?:no|nein|nee|nej|nei|non|n[ãa]o|nie|ne|нет|hay[ıi]r|false)\b|否$|いいえ$")
_NEGATION = re.compile(r"(?:not|never|none|(?:did|do|does|has|have|is|was)(?: not|n['’]?t))\b")
# Each (event, non-event) pair counts only as a whole: "F" is not "false" beside "M".
_EVENT_PAIRS = frozenset(
    {
        ("y", "n"),
        ("j", "n"),
        ("t", "f"),
        ("agree", "disagree"),
        ("approve", "disapprove"),
        ("favor", "oppose"),
        ("favour", "oppose"),
        ("checked", "unchecked"),
        ("present", "absent"),
        ("positive", "negative"),
        ("success", "failure"),
    }
)


class OutcomeError(UserError):
    """The family does not accept the outcome. Another family may."""


@dataclass(frozen=True, eq=False)
class EncodedOutcome:
    y: Floats
    levels: tuple[str, ...] = ()  # those coded as 0 and 1, if y indicates an event
    categories: tuple[str, ...] = ()  # if y is an index into these
    note: str = ""


def find_binary_levels(column: Column) -> tuple[str, ...]:
    """Return the column's distinct values in order if there are exactly two, otherwise ()."""
    if column.is_coded:
        levels = column.get_observed_levels()
        return tuple(levels) if len(levels) == 2 else ()
    leading_values = column.values[:_BINARY_CHECK_ROW_COUNT]
    if len(np.unique(leading_values[~np.isnan(leading_values)])) > 2:
        return ()
    observed_values = column.values[~column.missing_mask]
    extremes = (observed_values.min(), observed_values.max()) if len(observed_values) else (0, 0)
    has_two_values = (
        extremes[0] != extremes[1]
        and ((observed_values == extremes[0]) | (observed_values == extremes[1])).all()
    )
    return tuple(map(column.format_value, extremes)) if has_two_values else ()


def select_default_event(column: Column, levels: tuple[str, ...]) -> str:
    """Return the one of the two `levels` of `column` that means yes, or else the second."""
    labels = {column.format_value(code): label for code, label in column.value_labels}
    first, second = (
        _CODE_PREFIX.sub("", labels.get(level, level)).strip().casefold() for level in levels
    )
    codes = dict(zip(column.levels, column.level_codes, strict=False))
    is_indicator = [codes.get(level) for level in levels] == [0, 1] or levels == ("0", "1")

    def is_negative(text: str) -> bool:
        return bool(_NO.match(text) or _NEGATION.match(text))

    # A category coded as 1 beside 0 is the event unless the other one says yes.
    is_first_event = (_YES.match(first) and not _YES.match(second)) or (
        not is_indicator
        and ((first, second) in _EVENT_PAIRS or (is_negative(second) and not is_negative(first)))
    )
    return levels[0] if is_first_event else levels[1]


def describe_outcome_values(column: Column, outcome: Expr) -> str:
    observed_levels = column.as_factor().get_observed_levels()
    return (
        f"{quote_text(format_expression_label(outcome))} has "
        f"{format_count(len(observed_levels), 'value')} in the model's rows "
        f"({format_list(observed_levels, _MAX_LISTED_VALUES)})"
    )


def encode_event(
    column: Column, levels: tuple[str, ...], spec: ModelSpec, outcome: Expr
) -> EncodedOutcome:
    """Code the event among the two `levels` of `column` as 1, and the other as 0."""
    title = quote_text(format_expression_label(outcome))
    default_event = select_default_event(column, levels)
    if spec.event and spec.event not in levels:
        raise UserError(
            f"The event {quote_text(spec.event)} is not a value of the outcome {title}. Choose "
            f"{format_list(levels, conjunction='or')}.",
            suggested_fixes=[ResetEvent(default_event)],
        )
    if column.is_coded:
        is_second_level = column.values == column.levels.index(levels[1])
    else:
        is_second_level = column.values == column.values.max()
    is_reversed = (spec.event or default_event) == levels[0]
    y = (is_second_level != is_reversed).astype(np.float64)
    return EncodedOutcome(y, levels[::-1] if is_reversed else levels)
