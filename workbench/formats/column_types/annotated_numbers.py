"""Numbers written with a flag, a unit, a bound or a label, and symbols that replace a number."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from workbench.data.source import ImportIssue, ImportOptions, Resolution
from workbench.errors import format_list, quote_text
from workbench.formats.column_types.labelled_codes import parse_labelled_codes
from workbench.formats.column_types.raw_columns import RawColumn
from workbench.formats.common.cell_parsing import (
    CURRENCY_PATTERN,
    DASHES,
    is_missing_marker,
    is_number,
    parse_number,
)

_MAX_LISTED_COLUMNS = 4
_MAX_CELL_LENGTH = 40

# An RE2 pattern: cells that cannot have an annotation, and so are never examined in Python.
_PLAIN_NUMBER_PATTERN = r"^[-+(]?[$€£]?[-+]?[0-9][0-9.,' ]*([eE][-+]?[0-9]+)? ?[%€$£)]?$"
_NUMBER = r"[-+−–]?(?:[0-9](?:[0-9.,'’ \u00a0\u202f]*[0-9])?|[.,][0-9]+)"
_UNAVAILABLE_PATTERN = re.compile(
    r":(?: ?[a-z]{1,3}| ?\([a-z]{1,3}\)| ?@[A-Z])?|\((?:[XDSZBLN]|NA)\)|\*{2,5}|\.{3}|…"
    r"|\[[cxzuw]\]"
)
_CENSUS_NAME_PATTERN = re.compile(r".*_[0-9]{3,4}P?[EM]")  # its columns use N for “too few cases”
_CURRENCY_DASH_PATTERN = re.compile(
    rf"{CURRENCY_PATTERN}\s*[-–—][?\s]*|[-–—][?\s]*{CURRENCY_PATTERN}"
)
_BOUND_PATTERN = re.compile(
    rf"((?:{CURRENCY_PATTERN})?[0-9][0-9.,]*) ?"
    r"(?:(?P<bottom>-|(?:or|and) (?:less|fewer|under|below|younger))"
    r"|\+|(?:or|and) (?:more|over|above|older))"
)
_GROUPED_INTEGER_PATTERN = re.compile(r"[1-9][0-9]{0,2}(?:[.,][0-9]{3})+")
_FLAG_PATTERN = re.compile(
    rf"({_NUMBER})\s*(?:(?P<letters>[bcdefimnprsuz]{{1,3}})"
    r"|[(\[][bcdefimnprsuzEPR]{1,3}[)\]]|[*†‡]{1,3})"
)
# Outside a Eurostat table, `7 b` may be a code and `3 m` a unit, so fewer forms are flags.
_COMMON_FLAG_PATTERN = re.compile(r"[0-9][.,][0-9]+ [bepru]{1,3}$")
_YEAR_COLUMN_FLAG_PATTERN = re.compile(r"(?: |[.,][0-9]+)[bdepru]{1,3}$")
_EUROSTAT_FLAG_PATTERN = re.compile(r"(?:\s|[.,][0-9]+)[a-z]+$")
_UNIT_PATTERN = re.compile(rf"({_NUMBER})(\s*)((?:sq\.? )?(?:[^\W\d_]|[°/])[\w°/^.]{{0,14}})")
_KNOWN_UNIT_PATTERN = re.compile(
    r"(?:[kmµμun]?g|[kcmµμn]?m|[mdcµμ]?[lL]|[mµμn]?s|[kMG]?Wh?|[kMG]?Hz|[kKMGT]B|[khM]?Pa|[mk]?V"
    r"|kJ|m?mol|°\s?[CF]?|º[CF]|dB|IU|h|t"
    r"|(?i:kgs?|cms?|kms?|lbs?|oz|in|inch|inches|ft|feet|mi|mph|kph|mpg|ha|sq\.? "
    r"?(?:ft|m|km|mi)|mmhg|bpm|rpm"
    r"|ppm|psi|k?cal|cc|hp|bhp|secs?|mins?|hrs?|yrs?|pts?|(?:year|month|week|day|hour|minute"
    r"|second|mile|metre|meter|gram|pound|point|euro|dollar)s?|jahre?))\^?[23²³]?(?:/\w{1,6}\^?[23²³]?)?\.?"
)
_NON_UNIT_WORDS = frozenset({"am", "pm", "a.m.", "p.m.", "st", "nd", "rd", "th", "and", "plus"})


class Annotation(Enum):
    """Each value is a message template, with the fields `columns`, `cell` and `number`."""

    UNAVAILABLE = "{cell} in {columns} marks an unavailable number, so it is missing."
    ZERO_DASH = "{cell} in {columns} is read as 0: accounting formats show zero as a dash."
    MISSING_DASH = "{cell} in {columns} is read as missing."
    AMBIGUOUS_DASH = "{cell} among the amounts in {columns} could be zero or a missing value."
    BOUND = "Open-ended values in {columns} are read as their limits: {cell} as {number}."
    TRAILING_MINUS = "A trailing minus in {columns} is a sign: {cell} is read as {number}."
    FLAG = "Footnote marks in {columns} were removed: {cell} is read as {number}."
    UNIT = "The unit of {columns} was moved to the variable label: {cell} is read as {number}."
    LABEL = "Words beside the numbers in {columns} became labels: {cell} has the value {number}."


@dataclass
class AnnotatedNumbers:
    """The annotations of one column."""

    replacements: dict[str, str] = field(default_factory=dict)  # by cell; "" is missing
    examples: dict[Annotation, tuple[str, str]] = field(default_factory=dict)  # (cell, number)
    value_labels: dict[float, str] = field(default_factory=dict)
    unit: str = ""
    decimal_mark: str = ""  # set if a bound such as 250,000+ determines it

    def add_replacements(self, annotation: Annotation, replacements: Mapping[str, str]) -> None:
        if replacements:
            self.replacements |= replacements
            self.examples[annotation] = next(iter(replacements.items()))


def is_unit(text: str) -> bool:
    return bool(_KNOWN_UNIT_PATTERN.fullmatch(text))


def is_absent_number(cell: str) -> bool:
    return is_missing_marker(cell) or bool(_UNAVAILABLE_PATTERN.fullmatch(cell))


def is_numeric_cell(cell: str) -> bool:
    """Whether `cell` is a number, with or without a flag, a known unit or a bound."""
    if is_number(cell):
        return True
    if len(cell) > _MAX_CELL_LENGTH:
        return False
    if match := _UNIT_PATTERN.fullmatch(cell):
        return is_unit(match[3]) or bool(
            _FLAG_PATTERN.fullmatch(cell) and _EUROSTAT_FLAG_PATTERN.search(cell)
        )
    patterns = (_FLAG_PATTERN, _BOUND_PATTERN, _CURRENCY_DASH_PATTERN)
    return any(pattern.fullmatch(cell) for pattern in patterns)


def remove_suffix(cell: str) -> str:
    """Return the number in `cell` if a flag or a unit follows it, else `cell`."""
    match = _match_unit(cell) or _FLAG_PATTERN.fullmatch(cell)
    return match[1] if match else cell


def uses_eurostat_flags(raw_columns: Mapping[str, RawColumn]) -> bool:
    """Whether the table has Eurostat's header (`geo\\TIME_PERIOD`) or its `:` for no value."""
    return any(
        re.search(r"(?i)\\(time|geo)", name) or ":" in column.sample_strings
        for name, column in raw_columns.items()
    )


def find_annotations(
    name: str,
    raw_column: RawColumn,
    user_markers: Sequence[str],
    options: ImportOptions,
    has_eurostat_flags: bool,
) -> AnnotatedNumbers:
    """Return the replacements that turn the annotated cells of `raw_column` into plain numbers."""
    annotated = AnnotatedNumbers()
    sample = [
        cell
        for cell in raw_column.sample_strings
        if not is_absent_number(cell) and cell not in user_markers
    ]
    numeric_count = sum(is_numeric_cell(cell) or bool(_match_unit(cell)) for cell in sample)
    if 2 * numeric_count >= len(sample):
        cells = [
            cell
            for cell in raw_column.get_strings_not_matching(_PLAIN_NUMBER_PATTERN)
            if not is_missing_marker(cell) and cell not in user_markers
        ]
        _replace_symbols(annotated, name, cells)
        _replace_dashes(annotated, raw_column, user_markers, options)
        _replace_bounds(annotated, raw_column, cells)
        cells = [
            cell for cell in cells if cell not in annotated.replacements and not is_number(cell)
        ]
        is_year_column = re.fullmatch("(19|20)[0-9]{2}", name)
        flag_pattern = _YEAR_COLUMN_FLAG_PATTERN if is_year_column else _COMMON_FLAG_PATTERN
        if (
            not cells
            or (has_eurostat_flags and _replace_flags(annotated, cells, _EUROSTAT_FLAG_PATTERN))
            or _replace_units(annotated, cells, sample)
            or _replace_flags(annotated, cells, flag_pattern)
        ):
            return annotated
    labelled_codes = parse_labelled_codes(sample)
    if not any(is_unit(label) for _, label in labelled_codes.values()):
        annotated.value_labels = {float(code): label for code, label in labelled_codes.values()}
        annotated.add_replacements(
            Annotation.LABEL, {cell: code for cell, (code, _) in labelled_codes.items()}
        )
    return annotated


def _replace_symbols(annotated: AnnotatedNumbers, name: str, cells: list[str]) -> None:
    is_census_column = _CENSUS_NAME_PATTERN.fullmatch(name)
    annotated.add_replacements(
        Annotation.UNAVAILABLE,
        {
            cell: ""
            for cell in cells
            if _UNAVAILABLE_PATTERN.fullmatch(cell) or (is_census_column and cell == "N")
        },
    )
    annotated.add_replacements(
        Annotation.ZERO_DASH,
        {cell: "0" for cell in cells if _CURRENCY_DASH_PATTERN.fullmatch(cell)},
    )


def _replace_dashes(
    annotated: AnnotatedNumbers,
    raw_column: RawColumn,
    user_markers: Sequence[str],
    options: ImportOptions,
) -> None:
    """Resolve dashes with no currency symbol. A column that writes 0 does not use them for 0."""
    dashes = [
        dash for dash in DASHES if dash not in user_markers and raw_column.find_string(dash) >= 0
    ]
    if options.dashes == "missing":
        zero_dashes = [cell for cell, number in annotated.replacements.items() if number == "0"]
        annotated.replacements |= dict.fromkeys(zero_dashes, "")
        annotated.examples.pop(Annotation.ZERO_DASH, None)
    elif dashes and (options.dashes == "zero" or raw_column.has_accounting_dash):
        annotated.add_replacements(Annotation.ZERO_DASH, dict.fromkeys(dashes, "0"))
    elif dashes:
        could_be_zero = (
            any(re.search(CURRENCY_PATTERN, cell) for cell in raw_column.sample_strings)
            and Annotation.ZERO_DASH not in annotated.examples
            and not raw_column.find_strings_matching(r"^[^0-9]*0[0.,]*[^0-9]*$")
        )
        annotation = Annotation.AMBIGUOUS_DASH if could_be_zero else Annotation.MISSING_DASH
        annotated.add_replacements(annotation, dict.fromkeys(dashes, ""))


def _replace_bounds(annotated: AnnotatedNumbers, raw_column: RawColumn, cells: list[str]) -> None:
    """Replace `2,500-` and `250,000+` if no other value lies beyond them, unlike grades (2-)."""
    bounds = {cell: match for cell in cells if (match := _BOUND_PATTERN.fullmatch(cell))}
    if not bounds:
        return
    plain_cells = [cell for cell in raw_column.strings if cell not in bounds and is_number(cell)]
    has_punctuation = any("." in cell or "," in cell for cell in plain_cells)
    limits = {
        cell: re.sub("[.,]", "", match[1])
        if not has_punctuation and _GROUPED_INTEGER_PATTERN.fullmatch(match[1])
        else match[1]
        for cell, match in bounds.items()
    }
    bottom_cells = [cell for cell in bounds if bounds[cell]["bottom"]]
    # Accounting systems write a negative amount as 12.50-.
    is_amount = len(bottom_cells) == len(bounds) and re.search(r"[.,][0-9]{2}-", "".join(bounds))
    for mark in "" if is_amount or len(bottom_cells) > 1 else ".,":
        values = [value for cell in plain_cells if (value := parse_number(cell, mark)) is not None]
        if values and len(values) == len(plain_cells):
            low, high = min(values), max(values)
            if all(
                (limit := parse_number(text, mark)) is not None
                and (limit <= low if cell in bottom_cells else limit >= high)
                for cell, text in limits.items()
            ):
                annotated.add_replacements(Annotation.BOUND, limits)
                if any(text.endswith(",000") for text in limits.values()):
                    annotated.decimal_mark = mark
                return
    if negative_cell := next(filter(is_number, bottom_cells), None):
        annotated.examples[Annotation.TRAILING_MINUS] = (
            negative_cell,
            f"−{bounds[negative_cell][1]}",
        )


def _replace_flags(
    annotated: AnnotatedNumbers, cells: list[str], letter_pattern: re.Pattern[str]
) -> bool:
    """Replace if most of `cells` have a flag. Letters with no brackets must match the pattern."""
    replacements = {
        cell: match[1]
        for cell in cells
        if (match := _FLAG_PATTERN.fullmatch(cell))
        and (not match["letters"] or letter_pattern.search(cell))
    }
    if 2 * len(replacements) <= len(cells):
        return False
    annotated.add_replacements(Annotation.FLAG, replacements)
    return True


def _match_unit(cell: str) -> re.Match[str] | None:
    """Match a number with a known unit or, after a space, with any word in lower case."""
    match = _UNIT_PATTERN.fullmatch(cell) if len(cell) <= _MAX_CELL_LENGTH else None
    if match is None or re.match(r"0[0-9]|[12][0-9]{2}0s$|[1-9]0s$", cell):  # a code or a decade
        return None
    _, space, unit = match.groups()
    is_word = space and len(unit) > 1 and unit.islower() and unit not in _NON_UNIT_WORDS
    return match if is_word or is_unit(unit) else None


def _normalize_unit(unit: str) -> str:
    """Return a key that is equal for “Year” and “years.”, but not for “m” and “ms”."""
    unit = unit.removesuffix(".").casefold()
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _replace_units(annotated: AnnotatedNumbers, cells: list[str], sample: list[str]) -> bool:
    """Replace if most values have a unit, and all of those have the same one."""
    if 2 * sum(bool(_match_unit(cell)) for cell in sample) <= len(sample):
        return False
    matches = {cell: match for cell in cells if (match := _match_unit(cell))}
    units = {match[3] for match in matches.values()}
    if len(set(map(_normalize_unit, units))) != 1:
        return False
    annotated.unit = max(sorted(units), key=len)
    annotated.add_replacements(Annotation.UNIT, {cell: match[1] for cell, match in matches.items()})
    return True


def build_annotation_issues(columns: Mapping[str, AnnotatedNumbers]) -> list[ImportIssue]:
    """Return one issue for each type of annotation, with an example from its first column."""
    names_by_annotation = defaultdict(list)
    for name, annotated in columns.items():
        for annotation in annotated.examples:
            names_by_annotation[annotation].append(name)
    as_zero = Resolution("Read dashes as 0", "dashes", ("zero",))
    as_missing = Resolution("Read dashes as missing", "dashes", ("missing",))
    issues = []
    for annotation, names in names_by_annotation.items():
        cell, number = columns[names[0]].examples[annotation]
        descriptions = [
            f"{quote_text(name)} ({columns[name].unit})"
            if annotation is Annotation.UNIT
            else quote_text(name)
            for name in names
        ]
        message = annotation.value.format(
            columns=format_list(descriptions, _MAX_LISTED_COLUMNS),
            cell=quote_text(cell),
            number=quote_text(number),
        )
        resolutions = {
            Annotation.ZERO_DASH: (as_missing,),
            Annotation.MISSING_DASH: (as_zero,),
            Annotation.AMBIGUOUS_DASH: (as_zero, as_missing),
            Annotation.UNIT: (Resolution("Keep as text", "as_text", tuple(names)),),
        }.get(annotation, ())
        is_ambiguous = annotation is Annotation.AMBIGUOUS_DASH
        issues.append(ImportIssue(message, resolutions, is_ambiguous, tuple(names)))
    return issues
