"""The step that builds a scale from items."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import compress
from typing import Self, override

import numpy as np

from workbench.data.answer_scales import find_scale_levels
from workbench.data.arrays import Floats
from workbench.data.column import Column, create_numeric_column
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.data.level_scores import find_level_scores
from workbench.data.non_response import find_non_response_codes, is_non_response_label
from workbench.data.response_ranges import ResponseRange, infer_response_ranges
from workbench.data.steps.compute import AssignmentStep
from workbench.data.undeclared_codes import find_undeclared_codes
from workbench.errors import UserError, format_count, format_list, quote_text
from workbench.language.parser import parse_expression
from workbench.language.tree import (
    Expr,
    Name,
    Text,
    build_call,
    build_factor_call,
    deparse,
    format_exact_number,
    format_identifier,
)

_MIN_ALPHA_ROWS = 3
_MAX_LISTED_ITEMS = 4


class ScaleScore(StrEnum):
    MEAN = "mean"
    SUM = "sum"
    UNIT = "unit"  # the mean, rescaled to 0–1


@dataclass(frozen=True)
class _Item:
    name: str
    expression: str  # the answer as a number, or NA for non-response
    answers: Floats  # the finite values of `expression`
    labelled_codes: list[float]  # of the answers that have a label, observed or not
    non_response_codes: list[float]


def _evaluate_numbers(expression: str, data: Dataset) -> Floats:
    return evaluate_expression(parse_expression(f"+({expression})"), data).values


def _get_value_labels(column: Column) -> dict[float, str]:
    """Map each labelled code or level score, observed or not, to its text."""
    if not (scores := find_level_scores(column) if column.is_coded else None):
        return dict(column.value_labels)
    pairs = zip(scores.values.tolist(), column.levels, strict=True)
    return {score: level for score, level in pairs if not np.isnan(score)}


def _format_range(low: float, high: float) -> str:
    return f"{low:g} to {high:g}"


@dataclass(frozen=True)
class Scale(AssignmentStep):
    """The mean or sum of items, each of which is reversed and rescaled within its own range.

    A skipped item counts as the row's other answers do, in proportion to the items' ranges.
    """

    INPUT_COLUMN_FIELDS = ("items", "reversed_items")
    name: str = ""
    items: tuple[str, ...] = ()
    reversed_items: tuple[str, ...] = ()
    min_response_count: int = 1  # non-missing responses required for a score
    score: ScaleScore = ScaleScore.MEAN
    lower_bound: float | None = None  # bounds of the response range; None infers it
    upper_bound: float | None = None
    item_ranges: tuple[tuple[str, float, float], ...] = ()  # (item, low, high), over the bounds
    # Format 1: all items have one range, every code is an answer, and a skipped item adds 0.
    uses_pooled_scoring: bool = False

    @override
    def rename_variable(self, old: str, new: str) -> Self:
        ranges = tuple(
            (new if name == old else name, low, high) for name, low, high in self.item_ranges
        )
        return replace(super().rename_variable(old, new), item_ranges=ranges)

    def _read_items(self, data: Dataset) -> list[_Item]:
        if len(self.items) < 2:
            raise UserError(f"Select at least two items ({len(self.items)} selected).")
        word_items = [
            name for name in self.items if data[name].levels and not data[name].level_codes
        ]
        words = dict.fromkeys(level for name in word_items for level in data[name].levels)
        # A word must have one score in all items, also in one where another word is unobserved.
        has_equal_levels = len({data[name].levels for name in word_items}) < 2
        common_levels = None if has_equal_levels else find_scale_levels(list(words))
        items = []
        for name in self.items:
            expression, labels = format_identifier(name), _get_value_labels(data[name])
            if name in word_items:
                operand = (
                    build_factor_call(Name(name), map(Text, common_levels))
                    if common_levels
                    else Name(name)
                )
                expression = deparse(build_call("as.numeric", operand))
            values = _evaluate_numbers(expression, data)
            if name in word_items and common_levels:
                labels = dict(enumerate(common_levels, 1))
            answers = values[np.isfinite(values)]
            codes = []
            if labels and not self.uses_pooled_scoring:
                codes = find_non_response_codes(labels, np.unique(answers).tolist())
            if codes:
                code_list = ", ".join(map(format_exact_number, codes))
                expression = f"ifelse({expression} %in% c({code_list}), NA, {expression})"
                answers = answers[~np.isin(answers, codes)]
            answer_codes = [
                code for code, label in labels.items() if not is_non_response_label(label, code)
            ]
            items.append(_Item(name, expression, answers, answer_codes, codes))
        return items

    def _compute_ranges(self, items: list[_Item]) -> dict[str, ResponseRange]:
        answers = {item.name: item.answers for item in items if len(item.answers)}
        if not answers:
            raise UserError(f"The items {format_list(self.items)} have no answers.")
        pooled_range = (
            min(float(values.min()) for values in answers.values()),
            max(float(values.max()) for values in answers.values()),
        )
        codes = {item.name: item.labelled_codes for item in items}
        inferred_ranges = {} if self.uses_pooled_scoring else infer_response_ranges(answers, codes)
        given_ranges = {name: (low, high) for name, low, high in self.item_ranges}
        ranges = {}
        for item in items:
            low, high = inferred_ranges.get(item.name, pooled_range)
            is_inferred = self.upper_bound is None and item.name not in given_ranges
            if is_inferred and not self.uses_pooled_scoring:
                _check_undeclared_codes(item)
            low, high = ranges[item.name] = given_ranges.get(item.name) or (
                low if self.lower_bound is None else self.lower_bound,
                high if self.upper_bound is None else self.upper_bound,
            )
            if not low < high:
                raise UserError(
                    f"The answers to {quote_text(item.name)} would run from "
                    f"{_format_range(low, high)}. "
                    "Enter a highest answer that is above the lowest."
                )
            if len(item.answers) and not low <= item.answers.min() <= item.answers.max() <= high:
                raise UserError(
                    f"{quote_text(item.name)} has values from "
                    f"{_format_range(float(item.answers.min()), float(item.answers.max()))}, but "
                    "must lie "
                    "between "
                    f"the lowest answer ({low:g}) and the highest answer ({high:g}). "
                    "Declare codes such as 99 missing in the codebook."
                )
        return ranges

    def _build_oriented_expressions(
        self, items: list[_Item], ranges: dict[str, ResponseRange]
    ) -> list[str]:
        """Return an expression for each item, reverse-coded if it is in `reversed_items`."""
        return [
            f"{format_exact_number(sum(ranges[item.name]))} - {item.expression}"
            if item.name in self.reversed_items
            else item.expression
            for item in items
        ]

    def _build_score(self, expressions: list[str], ranges: list[ResponseRange]) -> str:
        arguments, item_count, number = (
            ", ".join(expressions),
            len(expressions),
            format_exact_number,
        )
        if len(set(ranges)) == 1:
            (low, high), mean = ranges[0], f"row_mean({arguments})"
            if self.score == ScaleScore.UNIT:
                return f"({mean} - {number(low)}) / {number(high - low)}"
            if self.score == ScaleScore.MEAN:
                return mean
            proration = (
                "" if self.uses_pooled_scoring else f" * {item_count} / row_count({arguments})"
            )
            return f"row_sum({arguments}){proration}"
        proportions = ", ".join(
            f"({expression} - {number(low)}) / {number(high - low)}"
            for expression, (low, high) in zip(expressions, ranges, strict=True)
        )
        if self.score == ScaleScore.UNIT:
            return f"row_mean({proportions})"
        # Each skipped item is put at the row's mean proportion of its range.
        skipped_lows, skipped_spans = (
            "row_sum({})".format(
                ", ".join(
                    f"is.na({expression}) * {number(weight)}"
                    for expression, weight in zip(expressions, weights, strict=True)
                )
            )
            for weights in ([low for low, _ in ranges], [high - low for low, high in ranges])
        )
        total = f"row_sum({arguments}) + {skipped_lows} + {skipped_spans} * row_mean({proportions})"
        return total if self.score == ScaleScore.SUM else f"({total}) / {item_count}"

    @override
    def build_assignments(self, data: Dataset) -> dict[str, Expr]:
        items = self._read_items(data)
        if self.min_response_count > len(items):
            raise UserError(
                f"The number of answers needed ({self.min_response_count}) exceeds the number of "
                f"items ({len(items)}). Enter {len(items)} or fewer."
            )
        ranges = self._compute_ranges(items)
        expressions = self._build_oriented_expressions(items, ranges)
        score = self._build_score(expressions, [ranges[item.name] for item in items])
        if self.min_response_count > 1:
            count = f"row_count({', '.join(expressions)})"
            score = f"ifelse({count} >= {self.min_response_count}, {score}, NA)"
        return {self.name: parse_expression(score)}

    @override
    def describe(self) -> str:
        score = {ScaleScore.SUM: "sum", ScaleScore.UNIT: "mean, on 0–1,"}.get(self.score, "mean")
        reversed_clause = (
            f"; reversed: {format_list(self.reversed_items)}" if self.reversed_items else ""
        )
        return f"Build {self.name}: the {score} of {format_list(self.items)}{reversed_clause}"

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        items = self._read_items(before)
        ranges = self._compute_ranges(items)
        messages = [self._describe_ranges(ranges)]
        if excluded := [
            f"{format_list(map(format_exact_number, item.non_response_codes))} in {item.name}"
            for item in items
            if item.non_response_codes
        ]:
            messages.append(
                f"Non-response counts as skipped: {'; '.join(excluded[:_MAX_LISTED_ITEMS])}."
            )
        expressions = self._build_oriented_expressions(items, ranges)
        responses = np.array([_evaluate_numbers(expression, before) for expression in expressions])
        is_complete = np.isfinite(responses).all(axis=0)
        partial_count = np.count_nonzero(~is_complete & ~after[self.name].missing_mask)
        if partial_count and self.score == ScaleScore.SUM:
            rule = "adds 0" if self.uses_pooled_scoring else "counts as the row’s other answers do"
            messages.append(f"A skipped item {rule} ({format_count(int(partial_count), 'row')}).")
        if self.score == ScaleScore.UNIT:
            responses /= np.array([[high - low] for low, high in ranges.values()])
        messages += self._describe_reliability(responses[:, is_complete])
        return messages + super().get_messages(before, after)

    def _describe_ranges(self, ranges: dict[str, ResponseRange]) -> str:
        names_by_range: dict[ResponseRange, list[str]] = {}
        for name, response_range in ranges.items():
            names_by_range.setdefault(response_range, []).append(name)
        if len(names_by_range) == 1:
            return f"Answers run from {_format_range(*next(iter(names_by_range)))}."
        clauses = "; ".join(
            f"{_format_range(*response_range)} in {format_list(names, _MAX_LISTED_ITEMS)}"
            for response_range, names in names_by_range.items()
        )
        has_unequal_spans = len({high - low for low, high in names_by_range}) > 1
        advice = " A wider item counts for more, except on 0–1."
        return (
            "Answers run from "
            f"{clauses}.{advice * (has_unequal_spans and self.score != ScaleScore.UNIT)}"
        )

    def _describe_reliability(self, responses: Floats) -> list[str]:
        """`responses` has a row for each item and a column for each complete case."""
        item_count, row_count = responses.shape
        if row_count < _MIN_ALPHA_ROWS or not (covariance := np.cov(responses)).sum() > 0:
            return []
        alpha = item_count / (item_count - 1) * (1 - covariance.trace() / covariance.sum())
        alpha_text = f"{alpha:.3f}".replace("-", "−")
        messages = [
            f"Cronbach’s alpha is {alpha_text} on {format_count(row_count, 'complete row')}."
        ]
        if item_count == 2 and alpha < 0:
            hint = "Undo a reversal?" if self.reversed_items else "Reverse one?"
            return [*messages, f"The two items run against each other. {hint}"]
        negative_items = list(compress(self.items, covariance.sum(axis=1) < covariance.diagonal()))
        for is_reversed, hint in ((False, "Reverse?"), (True, "Undo the reversal?")):
            if names := [
                name for name in negative_items if (name in self.reversed_items) == is_reversed
            ]:
                messages.append(f"Running against the other items: {format_list(names)}. {hint}")
        return messages


def _check_undeclared_codes(item: _Item) -> None:
    if undeclared := find_undeclared_codes(create_numeric_column(item.answers)):
        codes = format_list(map(format_exact_number, undeclared.codes))
        raise UserError(
            f"{quote_text(item.name)} has {codes} among answers from "
            f"{_format_range(undeclared.lowest, undeclared.highest)}. Declare such codes missing "
            "in the codebook or, if they are answers, enter the lowest and the highest answer."
        )
