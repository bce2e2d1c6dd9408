"""The values of the options `missing` and `not_missing`: `99` for all columns, `age=99` for one."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from workbench.formats.common.cell_parsing import parse_number


@dataclass(frozen=True)
class RestoredValues:
    """The values of one column that the option `not_missing` selects."""

    texts: frozenset[str]  # case-folded
    codes: frozenset[float]
    is_whole_column: bool

    def has_value(self, value: float | str, label: str = "") -> bool:
        return (
            self.is_whole_column
            or (value.casefold() in self.texts if isinstance(value, str) else value in self.codes)
            or (bool(label) and label.casefold() in self.texts)
        )


def format_column_marker(column_name: str, marker: str) -> str:
    return f"{column_name}={marker}"


def get_column_markers(
    option_values: Iterable[str], column_name: str, column_names: Collection[str]
) -> list[str]:
    """Return the markers of `option_values` that apply to `column_name`, one of `column_names`."""
    markers = []
    for value in option_values:
        scopes = [
            value[:index]
            for index, character in enumerate(value)
            if character == "=" and value[:index] in column_names
        ]
        if not scopes:
            markers.append(value)
        elif scopes[-1] == column_name:
            markers.append(value[len(column_name) + 1 :])
    return markers


def parse_restored_values(
    not_missing: Iterable[str], column_name: str, column_names: Collection[str], decimal: str = "."
) -> RestoredValues:
    markers = get_column_markers(not_missing, column_name, column_names)
    codes = (parse_number(marker, decimal) for marker in markers)
    return RestoredValues(
        frozenset(map(str.casefold, markers)),
        frozenset(code for code in codes if code is not None),
        column_name in markers,
    )
