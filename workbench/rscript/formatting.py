"""Formats R comments and calls, and breaks long lines."""

import re
import textwrap
from collections.abc import Iterable, Mapping

from workbench.language.tree import format_identifier, format_string_literal

MAX_LINE_LENGTH = 96
_SECTION_HEADER_WIDTH = 76
_MIN_SECTION_DASHES = 4  # RStudio's minimum for a code section
_LITERAL = r'"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`|#.*'
_LITERAL_PATTERN = re.compile(_LITERAL)
_TOKEN_PATTERN = re.compile(rf"{_LITERAL}|[(\[]|[)\]]|, | [+~*] ")
_MIN_FIRST_PART_LENGTH = 30


def _remove_control_characters(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x85\u2028\u2029]", " ", text)


def format_comment(text: str) -> str:
    lines = textwrap.wrap(
        _remove_control_characters(text),
        MAX_LINE_LENGTH - 2,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(f"# {line}" for line in lines)


def format_section_header(title: str) -> list[str]:
    dashes = "-" * max(_MIN_SECTION_DASHES, _SECTION_HEADER_WIDTH - len(title))
    return ["", f"# {_remove_control_characters(title)} {dashes}"]


def format_arguments(values: Mapping[str, str]) -> str:
    """Format the R expressions in `values` as named arguments."""
    return ", ".join(f"{format_identifier(name)} = {code}" for name, code in values.items())


def format_named_rows(function: str, rows: Iterable[tuple[str, str]]) -> str:
    """Format a call with one argument per line. Each of `rows` is a label and an R expression."""
    lines = (f"  {format_string_literal(label or ' ')} = {code}" for label, code in rows)
    return f"{function}(\n{',\n'.join(lines)}\n)"


def format_indices(indices: Iterable[int]) -> str:
    """Format ascending zero-based `indices` as an R subscript, with ranges such as 3:9."""
    runs: list[list[int]] = []
    for index in indices:
        if runs and runs[-1][1] == index:
            runs[-1][1] = index + 1
        else:
            runs.append([index + 1, index + 1])
    texts = [f"{first}:{last}" if last > first else str(first) for first, last in runs]
    return texts[0] if len(texts) == 1 else f"c({', '.join(texts)})"


def format_indented_lines(lines: Iterable[str]) -> list[str]:
    return [textwrap.indent(line, "  ") for line in lines]


def remove_literals(code: str) -> str:
    """Return `code` without its comments, strings and quoted names."""
    return _LITERAL_PATTERN.sub("", code)


def wrap_code(code: str) -> str:
    """Break each long line after a comma or an operator, where R reads on to the next line."""
    return "\n".join(part for line in code.split("\n") for part in _wrap_line(line))


def _wrap_line(line: str) -> list[str]:
    depth, breaks = 0, []
    for token in _TOKEN_PATTERN.finditer(line) if len(line) > MAX_LINE_LENGTH else ():
        depth += (token[0] in "([") - (token[0] in ")]")
        if token[0].endswith(" ") and not token[0].startswith("#"):
            breaks.append((token.end(), depth * 2 + (token[0] != ", ")))
    indent = " " * (len(line) - len(line.lstrip()) + 2)
    parts, start, first_index = [], 0, 0
    while len(line) - start + len(indent) * bool(start) > MAX_LINE_LENGTH:
        limit = start + MAX_LINE_LENGTH - len(indent)
        candidates = [
            (-rank, end, index)
            for index, (end, rank) in enumerate(
                breaks[first_index : first_index + MAX_LINE_LENGTH], first_index
            )
            if start + _MIN_FIRST_PART_LENGTH <= end <= limit
        ]
        if first_index == len(breaks):
            break
        index = max(candidates)[2] if candidates else first_index
        parts.append(line[start : breaks[index][0]].rstrip())
        start, first_index = breaks[index][0], index + 1
    parts.append(line[start:])
    return [parts[0], *(indent + part for part in parts[1:])]
