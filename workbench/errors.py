"""Exceptions that every layer may raise, and text formatting functions for messages."""

import difflib
from collections.abc import Iterable, Sequence

MAX_QUOTED_LENGTH = 80
DEFAULT_LIST_LIMIT = 8
MAX_FUZZY_MATCH_LENGTH = 100
MAX_LISTED_CHOICES = 12


class SuggestedFix:
    """A change that would correct an error. Each subclass is a frozen value, with no label."""


class UserError(Exception):
    """An error that the user can correct. `message` states the cause and a valid alternative."""

    def __init__(
        self,
        message: str,
        *,
        variable: str = "",
        suggested_fixes: Iterable[SuggestedFix] = (),
    ) -> None:
        super().__init__(message)
        self.variable = variable  # name of the offending variable; the GUI suggests a fix for it
        self.suggested_fixes = tuple(suggested_fixes)


class JobCancelledError(Exception):
    """The job was cancelled by the user or superseded by a newer request."""


def truncate_text(text: str, max_length: int) -> str:
    """Elide the middle of `text` beyond `max_length`: long names often differ only at the ends."""
    return (
        text
        if len(text) <= max_length
        else f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
    )


def quote_text(text: str) -> str:
    return f"“{truncate_text(text, MAX_QUOTED_LENGTH)}”"


def format_list(
    items: Iterable[object], limit: int = DEFAULT_LIST_LIMIT, conjunction: str = "and"
) -> str:
    """Return 'a, b and c', or 'a, b and 5 more' if there are more than `limit` items."""
    item_texts = [str(item) for item in items]
    if len(item_texts) > limit:
        item_texts = [*item_texts[:limit], f"{len(item_texts) - limit:,} more"]
    if len(item_texts) < 2:
        return "".join(item_texts)
    return f"{', '.join(item_texts[:-1])} {conjunction} {item_texts[-1]}"


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_row_numbers(row_numbers: Sequence[int]) -> str:
    return f"{'row' if len(row_numbers) == 1 else 'rows'} {format_list(row_numbers)}"


def suggest_alternative(invalid_value: str, choices: Iterable[str]) -> str:
    """Suggest the element of `choices` closest to `invalid_value`; list them if none is close."""
    choices_by_lowercase = {choice.lower(): choice for choice in choices}
    close_matches = difflib.get_close_matches(
        invalid_value.lower()[:MAX_FUZZY_MATCH_LENGTH], choices_by_lowercase, n=1
    )
    if close_matches:
        return f"Did you mean {quote_text(choices_by_lowercase[close_matches[0]])}?"
    if not choices_by_lowercase:
        return ""
    return f"Choose from {format_list(choices_by_lowercase.values(), MAX_LISTED_CHOICES, 'or')}."
