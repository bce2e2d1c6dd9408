"""Ranks the entries of the command palette for a query."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property

from workbench.gui.widgets import Handler

_MIN_SUBSTRING_LENGTH = 3


@dataclass(frozen=True)
class PaletteEntry:
    title: str
    category: str  # the section or menu that contains the entry
    handler: Handler | None  # None if the entry is unavailable
    aliases: Sequence[str] = ()
    shortcut: str = ""
    explanation: str = ""  # why the entry is unavailable
    is_project_content: bool = False  # a variable or model, which is listed only for a query

    @cached_property
    def search_text(self) -> str:
        """All words of the entry, joined. It contains each word of a query that matches."""
        return "".join(_split_words(" ".join((self.title, self.category, *self.aliases))))


@dataclass(frozen=True)
class SearchResult:
    entry: PaletteEntry
    alias: str = ""  # the alias that matched, if the title did not


class _Rank(IntEnum):
    EXACT_TITLE = auto()
    EXACT_ALIAS = auto()
    TITLE_PREFIX = auto()
    TITLE_WORDS = auto()
    ALIAS_WORDS = auto()
    MIXED_WORDS = auto()
    SUBSTRING = auto()


def _split_words(text: str) -> list[str]:
    """Return the words of `text` without case, accents or punctuation."""
    decomposed_text = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f]", "", decomposed_text))


def _has_prefixes(words: Sequence[str], prefixes: Sequence[str]) -> bool:
    return all(any(word.startswith(prefix) for word in words) for prefix in prefixes)


def _get_sort_key(match: tuple[_Rank, str]) -> tuple[_Rank, int]:
    """Among equal ranks, the shortest alias is the closest to the query."""
    return match[0], len(match[1])


def _rank_entry(entry: PaletteEntry, query_words: Sequence[str]) -> tuple[_Rank, str] | None:
    """Return the best rank of `entry` and the alias that has it, or None if nothing matches."""
    if not all(word in entry.search_text for word in query_words):
        return None
    query, title_words = "".join(query_words), _split_words(entry.title)
    title = "".join(title_words)
    alias_words = {alias: _split_words(alias) for alias in entry.aliases}
    all_words = _split_words(" ".join((entry.title, entry.category, *entry.aliases)))
    candidates = [
        (_Rank.EXACT_TITLE, "", title == query),
        (_Rank.TITLE_PREFIX, "", title.startswith(query)),
        (_Rank.TITLE_WORDS, "", _has_prefixes(title_words, query_words)),
        (_Rank.MIXED_WORDS, "", _has_prefixes(all_words, query_words)),
        (_Rank.SUBSTRING, "", len(query) >= _MIN_SUBSTRING_LENGTH and query in title),
    ]
    for alias, words in alias_words.items():
        is_prefix = "".join(words).startswith(query) or _has_prefixes(words, query_words)
        candidates += [
            (_Rank.EXACT_ALIAS, alias, "".join(words) == query),
            (_Rank.ALIAS_WORDS, alias, is_prefix),
        ]
    matches = ((rank, alias) for rank, alias, is_match in candidates if is_match)
    return min(matches, key=_get_sort_key, default=None)


def search_entries(entries: Iterable[PaletteEntry], query: str) -> list[SearchResult]:
    """Return the matches of `query`: available entries first, then by rank, then in input order."""
    if not (query_words := _split_words(query)):
        return [
            SearchResult(entry)
            for entry in entries
            if entry.handler and not entry.is_project_content
        ]
    matches = [(entry, match) for entry in entries if (match := _rank_entry(entry, query_words))]
    matches.sort(key=lambda item: (item[0].handler is None, _get_sort_key(item[1])))
    return [SearchResult(entry, alias) for entry, (_, alias) in matches]
