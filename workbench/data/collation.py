"""English dictionary order (apple, Banana, cherry), independent of the system locale."""

import unicodedata

# Punctuation and symbols sort before digits, in the order of the Unicode collation chart.
_PUNCTUATION = "\t\n\r _-–—,;:!¡?¿.'‘’\"“”«»()[]{}§@*/\\&#%`^°+±÷×<=>|~−≤≥¢$£¥€"
_BASE_LETTERS = {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "ı": "i"}
_COMBINING_MARK_CODE_POINTS = range(0x300, 0x370)
_PRIMARY_KEY_TABLE = {
    **{ord(character): "\x01" + chr(rank + 1) for rank, character in enumerate(_PUNCTUATION)},
    **{ord(letter): base for letter, base in _BASE_LETTERS.items()},
    **dict.fromkeys(_COMBINING_MARK_CODE_POINTS),  # diacritics only break ties
}


def compute_collation_key(text: str) -> tuple[str, str, str]:
    """Return the sort key of `text`: base letters, then diacritics, then case."""
    casefolded = unicodedata.normalize("NFKD", text).casefold()
    return casefolded.translate(_PRIMARY_KEY_TABLE), casefolded, text.swapcase()
