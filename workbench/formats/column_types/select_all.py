"""Detection of select-all columns, whose cells list several answers: `1,3` or `TV; Radio`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.data.multiple_answers import SEPARATORS, split_options
from workbench.data.source import ImportIssue, Resolution
from workbench.errors import quote_text

_MAX_OPTION_COUNT = 40
_MAX_CODES_WITH_ONE_LIST = 10
_MAX_RANGE_LENGTH = 6
_MIN_PAIR_COUNT = 3
_CODE_LIST_PATTERN = re.compile(r"[0-9]{1,3}(?:(?:\s*[,;|]\s*| )[0-9]{1,3})*")
_DECIMAL_LIKE_PATTERN = re.compile(r"[0-9]+(?:,[0-9]+)?")


@dataclass(frozen=True)
class AnswerLists:
    answers_by_cell: dict[str, tuple[str, ...]]
    could_be_decimals: bool = False  # every list is a pair such as 1,3
    is_typical: bool = True  # codes ascend within each cell, and some cells have only one

    @property
    def example(self) -> str:
        return next(cell for cell, answers in self.answers_by_cell.items() if len(answers) > 1)

    def get_canonical_cells(self) -> dict[str, str]:
        """Map each cell to the first one with the same set of answers: `3, 1` to `1,3`.

        Codes separated by spaces get commas, at which the split step can divide them.
        """
        first_cells: dict[frozenset[str], str] = {}
        return {
            cell: first_cells.setdefault(
                frozenset(answers), ",".join(answers) if cell.replace(" ", "").isdigit() else cell
            )
            for cell, answers in sorted(self.answers_by_cell.items())
        }


def is_code_list_sample(cells: Sequence[str]) -> bool:
    """Whether `cells`, a sample of a column, could be lists of codes with no code repeated."""
    return all(
        _CODE_LIST_PATTERN.fullmatch(cell)
        and len(set(codes := re.findall("[0-9]+", cell))) == len(codes)
        and not (len(codes) > 1 and any(code.startswith("0") for code in codes))
        for cell in cells
    )


def find_code_lists(cells: Sequence[str]) -> AnswerLists | None:
    """Parse the distinct non-missing `cells` as lists of numeric codes, or return None."""
    if not is_code_list_sample(cells):
        return None
    answers_by_cell = {cell: tuple(re.findall("[0-9]+", cell)) for cell in cells}
    lists = [answers for answers in answers_by_cell.values() if len(answers) > 1]
    if not lists:
        return None
    # 101,103 is one number, unless each of its parts is also a cell.
    has_digit_group = any(len(code) > 2 for answers in lists for code in answers)
    if has_digit_group and (
        len(lists) < 2 or not all(code in answers_by_cell for answers in lists for code in answers)
    ):
        return None
    codes = {int(code) for answers in answers_by_cell.values() for code in answers}
    if all(map(_DECIMAL_LIKE_PATTERN.fullmatch, cells)):
        return _classify_pairs(answers_by_cell, codes)
    has_equal_lengths = len(set(map(len, answers_by_cell.values()))) == 1  # a ranking, or a date
    is_mistyped_number = len(lists) == 1 and len(cells) > _MAX_CODES_WITH_ONE_LIST
    if has_equal_lengths or is_mistyped_number or len(codes) > _MAX_OPTION_COUNT:
        return None
    return AnswerLists(answers_by_cell)


def _classify_pairs(
    answers_by_cell: dict[str, tuple[str, ...]], codes: set[int]
) -> AnswerLists | None:
    """Return None if cells such as 1,3 are decimals.

    The digits after a decimal comma are unrelated to the integer parts, whereas codes recur on
    both sides of the comma, or at least form the range 1 to k.
    """
    pairs = [answers for answers in answers_by_cell.values() if len(answers) > 1]
    singles = {answers[0] for answers in answers_by_cell.values() if len(answers) == 1}
    firsts, seconds = map(set, zip(*pairs, strict=True))
    is_sorted = all(int(first) < int(second) for first, second in pairs)
    is_range = len(firsts) > 1 and max(codes) == len(codes) <= _MAX_RANGE_LENGTH
    if not is_sorted:
        is_list = len(pairs) >= _MIN_PAIR_COUNT and firsts | seconds <= singles
    elif singles:
        is_list = is_range or 2 * len(seconds & (firsts | singles)) >= len(seconds)
    else:
        is_list = is_range and len(pairs) >= _MIN_PAIR_COUNT
    if not is_list or seconds == {"5"}:  # halves
        return None
    return AnswerLists(answers_by_cell, True, is_sorted and bool(singles))


def find_word_lists(cells: Sequence[str]) -> AnswerLists | None:
    """Parse the distinct non-missing `cells` as lists of words, or return None.

    In a list, an answer that follows another also comes first elsewhere. In “Yes, often” and
    “Austin, Texas” it does not.
    """
    for delimiter in SEPARATORS:
        if not any(delimiter in cell for cell in cells):
            continue
        answers_by_cell = {cell: split_options(cell, delimiter) for cell in cells}
        lists = [answers for answers in answers_by_cell.values() if len(answers) > 1]
        leading_answers = {answers[0] for answers in answers_by_cell.values() if answers}
        later_answers = {answer for answers in lists for answer in answers[1:]}
        if (
            len(lists) > 1
            and len({len(answers) for answers in answers_by_cell.values()}) > 1
            and len(leading_answers | later_answers) <= _MAX_OPTION_COUNT
            and 2 * len(later_answers & leading_answers) >= len(later_answers)
            and all(len(set(answers)) == len(answers) for answers in lists)
        ):
            return AnswerLists(answers_by_cell)
    return None


def _build_decimal_resolution(name: str, answer_lists: AnswerLists) -> Resolution:
    label = f"Read as decimals ({answer_lists.example.replace(',', '.')})"
    return Resolution(label, "as_number", (name,))


def build_select_all_issue(name: str, answer_lists: AnswerLists) -> ImportIssue:
    message = (
        f"{quote_text(name)} lists several answers in a cell, such as "
        f"{quote_text(answer_lists.example)}, so each combination is one category."
    )
    label = f"Split {quote_text(name)} into dummies…"
    resolutions = [Resolution(label, "step", ("split", name))]
    if answer_lists.could_be_decimals:
        resolutions.append(_build_decimal_resolution(name, answer_lists))
    return ImportIssue(message, tuple(resolutions), columns=(name,))


def build_decimal_or_list_issue(name: str, answer_lists: AnswerLists) -> ImportIssue:
    message = (
        f"{quote_text(answer_lists.example)} in {quote_text(name)} could be a decimal number or a "
        "list of two answers."
    )
    resolutions = (
        _build_decimal_resolution(name, answer_lists),
        Resolution("Read as lists of answers", "as_text", (name,)),
    )
    return ImportIssue(message, resolutions, True, (name,))
