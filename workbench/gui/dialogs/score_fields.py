"""Form fields for answer scores and for the response ranges of a scale's items."""

import itertools
import re
from collections.abc import Sequence
from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut

from workbench.data.coercion import parse_number
from workbench.data.level_scores import normalize_level
from workbench.data.steps.answers import WordScores
from workbench.errors import UserError, quote_text, suggest_alternative
from workbench.gui.dialogs.fields import Field, TextField
from workbench.gui.dialogs.step_fields import MappingTable
from workbench.gui.widgets import (
    create_button,
    create_column_layout,
    create_label,
    create_row_layout,
)
from workbench.language.tree import format_exact_number
from workbench.report.number_parsing import parse_optional_number

_ITEM_RANGE_PATTERN = re.compile(r"(.+?)\s*[=:]\s*([-−]?[\d.]+)\s*(?:to|[-–])\s*([-−]?[\d.]+)")


class ScoreField(Field):
    """A table of answer words and their scores. A moved word takes its new row's score."""

    def __init__(self) -> None:
        self.table = MappingTable("Answer", "Score")
        super().__init__(self.table, "Answers, from low to high")
        self._is_edited = False
        self.table.itemChanged.connect(self._handle_edit)
        buttons = []
        for text, offset in (("Up", -1), ("Down", 1)):
            move_word = partial(self._move_current_word, offset)
            buttons.append(create_button(text, move_word))
            buttons[-1].setToolTip(f"Alt+{text}")
            QShortcut(
                QKeySequence(f"Alt+{text}"),
                self.table,
                move_word,
                context=Qt.ShortcutContext.WidgetShortcut,
            )
        buttons.append(create_button("Reverse", self._reverse_words))
        self.setLayout(
            create_column_layout(
                create_row_layout(self.table, create_column_layout(*buttons, None)),
                create_label(
                    "Move an answer, or type its score. An empty score is missing.",
                    "small",
                    wrap=True,
                ),
            )
        )

    def _handle_edit(self) -> None:
        self._is_edited = True
        self.changed.emit()

    def _move_current_word(self, offset: int) -> None:
        pairs, index = self.table.get_pairs(), self.table.currentRow()
        if index >= 0 and 0 <= (target := index + offset) < len(pairs):
            (word, score), (other_word, other_score) = pairs[index], pairs[target]
            if score and other_score:  # a word that is missing stays missing
                score, other_score = other_score, score
            pairs[target], pairs[index] = (word, score), (other_word, other_score)
            self.table.set_pairs(pairs, target)
            self._handle_edit()

    def _reverse_words(self) -> None:
        pairs = self.table.get_pairs()
        words = [word for word, score in pairs if score]
        self.table.set_pairs([(words.pop() if score else word, score) for word, score in pairs])
        self._handle_edit()

    def set_suggestions(self, suggestions: WordScores) -> None:
        """Show the words of `suggestions`, keeping the order and scores that the user has set."""
        pairs = _format_scores(suggestions)
        if self._is_edited:
            requested_words = {normalize_level(word) for word, _ in pairs}
            retained = [
                pair
                for pair in self.table.get_pairs()
                if normalize_level(pair[0]) in requested_words
            ]
            retained_words = {normalize_level(word) for word, _ in retained}
            added = [pair for pair in pairs if normalize_level(pair[0]) not in retained_words]
            if retained:
                next_scores = map(
                    str, itertools.count(sum(bool(score) for _, score in retained) + 1)
                )
                pairs = retained + [(word, score and next(next_scores)) for word, score in added]
        self.table.set_pairs(pairs)

    @override
    def get_value(self) -> WordScores:
        return tuple(
            (word, parse_optional_number(score, word)) for word, score in self.table.get_pairs()
        )

    @override
    def set_value(self, value: WordScores) -> None:
        self._is_edited = bool(value)
        self.table.set_pairs(_format_scores(value))


def _format_scores(scores: WordScores) -> list[tuple[str, str]]:
    return [(word, "" if score is None else format_exact_number(score)) for word, score in scores]


class ItemRangeField(TextField):
    def __init__(self, item_names: Sequence[str]) -> None:
        super().__init__("Other ranges", "such as  q2 = 1 to 7; q5 = 0 to 10")
        self._item_names = item_names

    @override
    def get_value(self) -> tuple[tuple[str, float, float], ...]:
        ranges = []
        for entry in filter(None, map(str.strip, self.line_edit.text().split(";"))):
            if not (match := _ITEM_RANGE_PATTERN.fullmatch(entry)):
                raise UserError(
                    f"{quote_text(entry)} is not a range such as q2 = 1 to 7. Put ; between ranges."
                )
            if match[1] not in self._item_names:
                hint = suggest_alternative(match[1], self._item_names)
                raise UserError(f"There is no item {quote_text(match[1])}. {hint}")
            ranges.append(
                (match[1], parse_number(match[2], self.name), parse_number(match[3], self.name))
            )
        return tuple(ranges)

    @override
    def set_value(self, value: Sequence[tuple[str, float, float]]) -> None:
        self.line_edit.setText(
            "; ".join(
                f"{name} = {format_exact_number(low)} to {format_exact_number(high)}"
                for name, low, high in value
            )
        )
