"""Cells that hold a code and its label: `5 - Very much`, `Very much (5)`."""

import re
from collections.abc import Sequence

_MAX_CODE_COUNT = 21
_CODE = r"(?P<code>[-+−]?(?:0|[1-9][0-9]{0,2}))"
_LABEL = r"(?P<label>[^\W\d_].*?)"
_LABELLED_CODE_PATTERNS = tuple(
    map(
        re.compile,
        (
            rf"{_CODE}\s*[(\[]{_LABEL}[)\]]",
            rf"[(\[]?{_CODE}(?:\s*[-–—=:.)\]]\s*|\s+){_LABEL}",
            rf"{_LABEL}\s*[(\[]{_CODE}[)\]]",
            rf"{_LABEL}(?:\s+[-–—]\s+|\s*=\s*|\s*\n){_CODE}",
        ),
    )
)


def is_labelled_code(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _LABELLED_CODE_PATTERNS)


def parse_labelled_codes(cells: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Return the code and label of each of the distinct `cells` that is not a bare code.

    The result is empty unless most cells have a code, and codes and labels correspond one to one.
    """
    word_count = sum(not re.search("[0-9]", cell) for cell in cells)  # such as “Don't know”
    cells = [cell for cell in cells if re.search("[0-9]", cell)]
    if not max(1, 2 * word_count) < len(cells) <= _MAX_CODE_COUNT:
        return {}
    parsed_cells, codes = {}, {}
    for cell in cells:
        matches = (pattern.fullmatch(cell) for pattern in _LABELLED_CODE_PATTERNS)
        if match := next(filter(None, matches), None):
            parsed_cells[cell] = match["code"].replace("−", "-"), " ".join(match["label"].split())
        elif not (match := re.fullmatch(_CODE, cell)):
            return {}
        codes[cell] = int(match["code"].replace("−", "-"))
    labels = {label for _, label in parsed_cells.values() if len(label) > 1}
    labelled_codes = {codes[cell] for cell in parsed_cells}
    if not len(set(parsed_cells.values())) == len(labels) == len(labelled_codes):
        return {}
    if not any(re.match(r"[-+−]?[0-9]+ [^\W\d]", cell) for cell in parsed_cells):
        return parsed_cells
    # With only a space after the number, “3 maybe” and “5 May” are more often free text.
    low, high = min(codes.values()), max(codes.values())
    labelled_end_count = len({low, high} & labelled_codes)
    is_consecutive = high - low == len(cells) - 1
    is_anchored = labelled_end_count == 2 and len(parsed_cells) < len(cells)
    return parsed_cells if is_anchored or (is_consecutive and labelled_end_count) else {}
