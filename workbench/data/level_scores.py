"""The number that `as.numeric` gives for each level of a text or category column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from workbench.data.answer_scales import find_scale_levels
from workbench.data.arrays import Floats
from workbench.data.coercion import parse_numeric_levels
from workbench.data.collation import compute_collation_key
from workbench.data.column import Column, Kind
from workbench.errors import SuggestedFix, UserError, format_list, quote_text
from workbench.language.tree import Expr, deparse, find_variable_names, format_expression_label

# Values of `Column.origin` that a step or an expression sets.
CHOSEN_ORDER = "chosen order"
ARBITRARY_ORDER = "arbitrary order"

_NUMBER_WITH_UNIT_PATTERN = re.compile(
    r"\s*([$€£¥]?)\s*([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))\s*((?:[^\W\d]|[%°$€£¥])[\w%°/. ]*)?"
)
_MAX_LISTED_LEVELS = 4


class ScoreBasis(Enum):
    CODES = auto()  # the codes of a labelled column
    NUMBERS = auto()  # the levels are numbers
    NUMBERS_WITH_UNIT = auto()
    LEVEL_ORDER = auto()  # 1 to k, in the order of the levels
    ANSWER_SCALE = auto()  # 1 to k, in the natural order of the words


RANK_BASES = (ScoreBasis.LEVEL_ORDER, ScoreBasis.ANSWER_SCALE)


@dataclass(frozen=True)
class LevelScores:
    values: Floats  # one for each level; NaN is missing
    basis: ScoreBasis


def normalize_level(level: str) -> str:
    return " ".join(level.casefold().split())


def has_chosen_order(column: Column) -> bool:
    """Whether someone set the order of the levels, as opposed to a program that sorted them."""
    if column.origin in ("ordered", CHOSEN_ORDER) or column.level_codes:
        return True
    # R's relevel() moves one level to the front and leaves the others sorted.
    levels = list(column.levels[1:] if len(column.levels) > 2 else column.levels)
    return (
        column.kind == Kind.CATEGORY
        and column.origin != ARBITRARY_ORDER
        and levels != sorted(levels)
        and levels != sorted(levels, key=compute_collation_key)
    )


def _parse_numbers_with_unit(levels: Sequence[str]) -> list[float] | None:
    """Return None unless each level is a number, with no unit or with the same one."""
    numbers, units = [], set()
    for level in levels:
        if not (match := _NUMBER_WITH_UNIT_PATTERN.fullmatch(level)):
            return None
        numbers.append(float(match[2]))
        unit = (match[3] or "").strip().casefold()
        units.add(match[1] + (unit.removesuffix("s") if len(unit) > 2 else unit))
    return numbers if len(units - {""}) <= 1 else None


def find_level_scores(column: Column) -> LevelScores | None:
    """Return the scores of the coded `column`, or None if its levels are unordered words."""
    if column.level_codes:
        return LevelScores(np.array(column.level_codes, np.float64), ScoreBasis.CODES)
    observed_indices = np.flatnonzero(column.count_by_level())
    observed_levels = [column.levels[index] for index in observed_indices.tolist()]
    scores = parse_numeric_levels(column)
    word_count = int(np.isnan(scores[observed_indices]).sum())
    if not word_count:
        return LevelScores(scores, ScoreBasis.NUMBERS)
    if (numbers := _parse_numbers_with_unit(observed_levels)) is not None:
        scores[observed_indices] = numbers
        return LevelScores(scores, ScoreBasis.NUMBERS_WITH_UNIT)
    if has_chosen_order(column):
        return LevelScores(np.arange(1.0, len(column.levels) + 1), ScoreBasis.LEVEL_ORDER)
    if scale_levels := find_scale_levels(column.levels) or find_scale_levels(observed_levels):
        ranks = {level: rank for rank, level in enumerate(scale_levels, 1)}
        scores = np.array([ranks.get(level, np.nan) for level in column.levels], np.float64)
        return LevelScores(scores, ScoreBasis.ANSWER_SCALE)
    # As in R, a stray word in a text column of numbers is missing.
    is_mostly_numeric = column.kind == Kind.TEXT and 2 * word_count <= len(observed_levels)
    return LevelScores(scores, ScoreBasis.NUMBERS) if is_mostly_numeric else None


def freeze_level_scores(column: Column) -> Column:
    """Store as `level_codes` the scores that would change if a level of `column` were removed."""
    scores = find_level_scores(column)
    if scores and scores.basis in RANK_BASES:
        return replace(column, kind=Kind.CATEGORY, level_codes=tuple(scores.values.tolist()))
    if scores or column.kind != Kind.CATEGORY:
        return column
    return replace(column, level_codes=tuple(map(float, range(1, len(column.levels) + 1))))


@dataclass(frozen=True)
class ScoreLevels(SuggestedFix):
    """Let the user order and score the words of a column."""

    variable: str


def convert_to_scores(column: Column, node: Expr) -> Column:
    """Evaluate `as.numeric(node)`, where `column` is the value of `node`."""
    if not column.is_coded:
        return Column(Kind.NUMBER, column.values, label=column.label)
    if scores := find_level_scores(column):
        values = np.append(scores.values, np.nan)[column.values]
        return Column(Kind.NUMBER, values, label=column.label)
    names = find_variable_names(node)
    levels = format_list(map(quote_text, column.get_observed_levels()), _MAX_LISTED_LEVELS)
    raise UserError(
        f"{quote_text(format_expression_label(node))} cannot be treated as a number: {levels} "
        "are neither numbers nor a known answer scale. If they have an order, set it with Data ▸ "
        f"Order and score answers, or write as.numeric(factor({deparse(node)}, levels = c(…))) "
        "from low to high.",
        variable=names[0] if names else "",
        suggested_fixes=[ScoreLevels(names[0])] if len(names) == 1 else (),
    )
