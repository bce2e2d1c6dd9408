"""Character encoding detection, and the issue that reports an assumed encoding."""

import codecs
import math
import re

import charset_normalizer

from workbench.data.source import ImportIssue, Resolution
from workbench.errors import UserError, quote_text

ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16 LE",
    "utf_16_be": "UTF-16 BE",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "mac_roman": "Western European (Mac)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
_ASCII_SAMPLE_BYTES = 4096
_SUGGESTED_ENCODINGS = {"cp1250": "Central European", "cp1251": "Cyrillic", "gb18030": "Chinese"}
_NON_ASCII_PATTERN = re.compile(rb"[\x80-\xff]")
_NON_ASCII_WORD_PATTERN = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][A-Za-z\x80-\xff]*")
_WORD_SAMPLE_BYTES = 4096
_SAMPLE_WORD_COUNT = 3
_MAX_SAMPLE_WORD_LENGTH = 16


def detect_encoding(data: bytes) -> str:
    # If `data` is all ASCII, a prefix gives the same result as the full content.
    sample = data[:_ASCII_SAMPLE_BYTES] if data.isascii() else data
    # The library's scoring assumes prose, and on tables it confuses "€2" with "â‚¬2". With `steps`
    # and `chunk_size` at 1 and an infinite `threshold`, the criterion is whether all bytes decode.
    best_match = charset_normalizer.from_bytes(
        sample,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
    ).best()
    if best_match is None:
        raise UserError(
            "it cannot be decoded as UTF-8, UTF-16 or Windows-1252. Choose its encoding."
        )
    return best_match.encoding


def describe_nul_bytes(head: bytes) -> str:
    """Return the reason why `head`, the start of a file that contains NUL bytes, is not text."""
    for encoding, pattern in (("utf_16_le", rb"[ -~]\0"), ("utf_16_be", rb"\0[ -~]")):
        if re.match(rb"(?:%s){2}" % pattern, head):
            return (
                "it is UTF-16 text with no byte-order mark. Choose the encoding "
                f"{quote_text(ENCODINGS[encoding])} (--encoding {encoding})."
            )
    return "it is a binary file in an unsupported format."


def build_encoding_issues(encoding: str, content: bytes) -> list[ImportIssue]:
    """Report that the legacy `encoding` was assumed for `content`, with a sample of its text.

    Each resolution's label shows the first sampled word in another encoding.
    """
    if codecs.lookup(encoding).name.startswith("utf") or not (
        first_match := _NON_ASCII_PATTERN.search(content)
    ):
        return []
    start = max(first_match.start() - _MAX_SAMPLE_WORD_LENGTH, 0)
    words = list(
        dict.fromkeys(_NON_ASCII_WORD_PATTERN.findall(content, start, start + _WORD_SAMPLE_BYTES))
    )

    def format_word(word: bytes, word_encoding: str) -> str:
        return quote_text(word.decode(word_encoding, "replace")[:_MAX_SAMPLE_WORD_LENGTH])

    resolutions = []
    for candidate, script_name in _SUGGESTED_ENCODINGS.items():
        samples = [format_word(word, candidate) for word in words]
        changed_samples = [
            sample
            for sample, word in zip(samples, words, strict=True)
            if sample != format_word(word, encoding)
        ]
        if changed_samples and not any("\ufffd" in sample for sample in samples):
            label = f"{script_name}: {changed_samples[0]}"
            resolutions.append(Resolution(label, "encoding", (candidate,)))
    sample = ", ".join(format_word(word, encoding) for word in words[:_SAMPLE_WORD_COUNT])
    message = (
        f"The file does not declare its encoding, so {ENCODINGS.get(encoding, encoding)} was "
        f"assumed: {sample}. If that text is garbled, choose another encoding."
    )
    return [ImportIssue(message, tuple(resolutions))]
