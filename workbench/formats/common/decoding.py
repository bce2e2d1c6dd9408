"""Decodes the strings that a binary file stores one by one, and reports doubtful encodings."""

from collections.abc import Sequence
from contextlib import suppress

from workbench.data.source import ImportIssue, Resolution
from workbench.errors import UserError, format_count, quote_text
from workbench.formats.common.encoding import ENCODINGS, build_encoding_issues, detect_encoding


def decode_strings(
    contents: Sequence[bytes], encoding: str = ""
) -> tuple[list[str], str, list[ImportIssue]]:
    """Return the strings, the encoding and the import issues. An empty `encoding` is detected.

    An invalid byte becomes U+FFFD, so that one damaged string does not block a file.
    """
    issues = []
    if not encoding and (
        sample := b"\n".join(content for content in contents if not content.isascii())
    ):
        encoding = "utf_8"  # if no encoding fits, the issue below reports the invalid bytes
        with suppress(UserError):
            encoding = detect_encoding(sample)
        issues = build_encoding_issues(encoding, sample)
    try:
        strings = [content.decode(encoding or "ascii", "replace") for content in contents]
    except LookupError:
        raise UserError(
            f"the encoding {quote_text(encoding)} is unknown. Use a name such as utf-8 or cp1251."
        ) from None
    damaged_strings = {
        content: text
        for content, text in zip(contents, strings, strict=True)
        if "\ufffd" in text and text != content.decode(encoding, "ignore")
    }
    if damaged_strings:
        issues.append(_build_invalid_bytes_issue(damaged_strings, encoding))
    return strings, encoding, issues


def _build_invalid_bytes_issue(damaged_strings: dict[bytes, str], encoding: str) -> ImportIssue:
    example = quote_text(next(iter(damaged_strings.values())))
    message = (
        f"Bytes that are not valid in the encoding {ENCODINGS.get(encoding, encoding)} were "
        "replaced "
        f"with \ufffd in {format_count(len(damaged_strings), 'string')}, such as {example}."
    )
    if len(set(damaged_strings.values())) == len(damaged_strings):
        return ImportIssue(message)
    return ImportIssue(
        f"{message} That makes different strings equal, so choose the encoding.",
        tuple(
            Resolution(ENCODINGS[name], "encoding", (name,))
            for name in ("cp1252", "cp1250", "cp1251")
        ),
        is_ambiguous=True,
    )
