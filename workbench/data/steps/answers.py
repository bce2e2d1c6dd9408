"""Steps for survey answers: scoring answer words, and splitting select-all lists."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self, override

import numpy as np

from workbench.data.answer_scales import find_scale_levels
from workbench.data.collation import compute_collation_key
from workbench.data.column import Column, create_text_column
from workbench.data.dataset import Dataset, make_unique_names
from workbench.data.level_scores import find_level_scores, has_chosen_order, normalize_level
from workbench.data.multiple_answers import SEPARATORS, find_separator, list_options
from workbench.data.non_response import is_non_response_label
from workbench.data.steps.compute import MAX_DUMMIES, AssignmentStep
from workbench.data.steps.step import LevelRenames, NamePrefixes
from workbench.errors import UserError, format_count, format_list, quote_text
from workbench.language.tree import (
    Expr,
    Name,
    Text,
    build_call,
    build_factor_call,
    format_exact_number,
)

MAX_SCORED_WORDS = 100
_MAX_LISTED_NAMES = 4
_MAX_LISTED_WORDS = 7

type WordScores = tuple[tuple[str, float | None], ...]  # None is missing


def list_answer_words(columns: list[Column]) -> list[str]:
    """Return the levels of `columns` that occur. Spellings that differ only in case count once."""
    words: dict[str, str] = {}
    for column in sorted(columns, key=lambda column: -len(column.levels)):
        for level in column.levels if column.origin == "ordered" else column.get_observed_levels():
            words.setdefault(normalize_level(level), level)
    return list(words.values())


def suggest_word_scores(columns: list[Column]) -> WordScores:
    """Score the words of `columns` from low to high, as far as their order can be inferred."""
    words = list_answer_words(columns)
    answers = [word for word in words if not is_non_response_label(word)]
    missing_scores = tuple((word, None) for word in words if word not in answers)
    answer_column = create_text_column(answers)
    level_scores = find_level_scores(answer_column) if answers else None
    is_ordered = any(
        has_chosen_order(column) and set(answers) <= set(column.levels) for column in columns
    )
    if level_scores and not is_ordered and not np.isnan(level_scores.values).any():
        scores = zip(answer_column.levels, level_scores.values.tolist(), strict=True)
        return (*sorted(scores, key=lambda pair: pair[1]), *missing_scores)
    return (*((word, float(rank)) for rank, word in enumerate(answers, 1)), *missing_scores)


class ScoredType(StrEnum):
    NUMBERS = "numbers"
    CATEGORIES = "categories"  # the words, in the order of their scores


@dataclass(frozen=True)
class ScoreAnswers(AssignmentStep):
    """Gives the same scores to the words of several columns, whatever their letter case."""

    INPUT_COLUMN_FIELDS = ("columns",)
    columns: tuple[str, ...] = ()
    scores: WordScores = ()
    result_type: ScoredType = ScoredType.NUMBERS
    suffix: str = ""  # of the new columns' names; "" replaces `columns`
    name_prefixes: NamePrefixes = ()

    @override
    def rename_levels(self, variable: str, renames: LevelRenames) -> Self:
        """The old words are kept for the other columns."""
        if variable not in self.columns:
            return self
        scores = dict(self.scores)
        renamed_scores = {new: scores[old] for old, new in renames.items() if old in scores}
        return replace(self, scores=tuple((scores | renamed_scores).items()))

    def _get_output_name(self, name: str) -> str:
        return dict(self.name_prefixes).get(name, name) + self.suffix if self.suffix else name

    @override
    def get_output_names(self) -> tuple[str, ...]:
        return tuple(map(self._get_output_name, self.columns))

    @override
    def select_outputs(self, names: Collection[str]) -> Self:
        return self.select_inputs(
            [name for name in self.columns if self._get_output_name(name) in names]
        )

    @override
    def select_inputs(self, names: Collection[str]) -> Self:
        return replace(
            self, columns=tuple(name for name in self.columns if name in names) or self.columns
        )

    def _sort_scores(self) -> list[tuple[str, float]]:
        scores = [(word, score) for word, score in self.scores if score is not None]
        return sorted(scores, key=lambda pair: pair[1])

    @override
    def build_assignments(self, data: Dataset) -> dict[str, Expr]:
        if not self.columns:
            raise UserError("No variable is selected. Select the variables to score.")
        if not (scores := self._sort_scores()):
            raise UserError("Every score is empty. Enter a number for each answer.")
        known_words = {normalize_level(word) for word, _ in self.scores}
        assignments: dict[str, Expr] = {}
        for name in self.columns:
            if not data[name].is_coded:
                raise UserError(f"{quote_text(name)} contains numbers, not answer words.")
            spellings: dict[str, list[str]] = {}
            for level in data[name].get_observed_levels():
                spellings.setdefault(normalize_level(level), []).append(level)
            if unknown_words := [
                levels[0] for word, levels in spellings.items() if word not in known_words
            ]:
                raise UserError(
                    f"{quote_text(name)} has answers with no score: "
                    f"{format_list(map(quote_text, unknown_words), _MAX_LISTED_NAMES)}. Edit the "
                    "step to score them."
                )
            is_numeric = self.result_type == ScoredType.NUMBERS
            labels = {
                level: format_exact_number(score) if is_numeric else word
                for word, score in scores
                for level in (word, *spellings.get(normalize_level(word), ()))
            }
            factor = build_factor_call(Name(name), map(Text, labels), labels.values())
            assignments[self._get_output_name(name)] = (
                build_call("as.numeric", factor) if is_numeric else factor
            )
        return assignments

    @override
    def _attach_label(self, name: str, column: Column, data: Dataset) -> Column:
        input_name = next(
            source for source in self.columns if self._get_output_name(source) == name
        )
        return replace(column, label=data[input_name].label)

    @override
    def describe(self) -> str:
        is_numeric, columns = (
            self.result_type == ScoredType.NUMBERS,
            format_list(self.columns, _MAX_LISTED_NAMES),
        )
        entries = [
            f"{word} = {score:g}" if is_numeric else word for word, score in self._sort_scores()
        ]
        entries += [f"{word} = missing" for word, score in self.scores if score is None]
        target = f" as …{self.suffix}" if self.suffix else ""
        return (
            f"{'Score' if is_numeric else 'Order'} {columns}{target}: "
            f"{format_list(entries, _MAX_LISTED_WORDS)}"
        )

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        output_names = self.get_output_names()
        messages = []
        if replaced_names := [name for name in output_names if name in before]:
            messages.append(f"This replaces {format_list(replaced_names, _MAX_LISTED_NAMES)}.")
        if missing_count := sum(
            int(after[output_name].missing_mask.sum() - before[name].missing_mask.sum())
            for name, output_name in zip(self.columns, output_names, strict=True)
        ):
            messages.append(f"Newly missing: {format_count(missing_count, 'cell')}.")
        return messages

    @override
    def get_warnings(self, before: Dataset) -> list[str]:
        words = [word for word, _ in self._sort_scores()]
        is_alphabetical = len(words) > 2 and words == sorted(words, key=compute_collation_key)
        if is_alphabetical and find_scale_levels(words) != tuple(words):
            return ["The answers are in alphabetical order. Check that they run from low to high."]
        return []


@dataclass(frozen=True)
class SplitAnswers(AssignmentStep):
    """Makes a 0/1 dummy for each option of a select-all column. A missing cell stays missing."""

    INPUT_COLUMN_FIELDS = ("variable",)
    variable: str = ""
    separator: str = ""  # "" finds it from the levels
    name_prefixes: NamePrefixes = ()

    @override
    def build_assignments(self, data: Dataset) -> dict[str, Expr]:
        if not self.variable:
            raise UserError(
                "The data has no column of text, such as “TV;Radio” or “1,3”, to split."
            )
        levels = data[self.variable].as_factor().get_observed_levels()
        if not (separator := self.separator or find_separator(levels)):
            raise UserError(
                f"No value of {quote_text(self.variable)} contains "
                f"{format_list(map(quote_text, SEPARATORS), conjunction='or')}. Choose another "
                "variable, or enter the separator."
            )
        options = list_options(levels, separator)
        if not 0 < len(options) <= MAX_DUMMIES:
            raise UserError(
                f"{quote_text(self.variable)} lists {len(options):,} options, but a select-all "
                f"question must have from 1 to {MAX_DUMMIES}."
            )
        prefix = dict(self.name_prefixes).get(self.variable, self.variable)
        names = make_unique_names([f"{prefix}_{option}" for option in options], data.names)
        return {
            name: build_call(
                "as.numeric",
                build_call("includes", Name(self.variable), Text(option), Text(separator)),
            )
            for name, option in zip(names, options, strict=True)
        }

    @override
    def describe(self) -> str:
        return f"Make a 0/1 dummy for each option listed in {self.variable}"

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        counts = (
            f"{name} ({np.count_nonzero(after[name].values == 1):,})"
            for name in after.names
            if name not in before
        )
        messages = [f"Rows with each option: {format_list(counts)}."]
        if missing_count := int(before[self.variable].missing_mask.sum()):
            messages.append(
                f"The dummies are missing in the {format_count(missing_count, 'row')} with no "
                "answer."
            )
        return messages
