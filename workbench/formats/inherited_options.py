"""Reads a further file of a project with those import options of its main file that apply.

Missing-value markers and column types apply to the columns that the file has. An answer to an
import question applies if the file raises that question: `decimal=","` must not be forced on a
file whose decimal mark is clearly a point. The layout applies if it gives more of the main file's
column names. A table is never selected for the user.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.data.source import ImportOptions, Source
from workbench.errors import UserError
from workbench.formats.common.markers import format_column_marker, get_column_markers
from workbench.formats.registry import read_file

_LAYOUT_OPTIONS = ("table", "separator", "skip", "header")
_MARKER_OPTIONS = ("missing", "not_missing")


def get_specified_options(options: ImportOptions) -> dict[str, Any]:
    defaults = vars(ImportOptions())
    return {name: value for name, value in vars(options).items() if value != defaults[name]}


def remove_options(options: ImportOptions, removed: ImportOptions) -> ImportOptions:
    """Return `options` without the values that `removed` also has. The layout is kept."""
    changes: dict[str, Any] = {}
    for name, removed_value in get_specified_options(removed).items():
        if isinstance(value := getattr(options, name), tuple):
            changes[name] = tuple(item for item in value if item not in removed_value)
        elif value == removed_value and name not in _LAYOUT_OPTIONS:
            changes[name] = getattr(ImportOptions(), name)
    return replace(options, **changes)


def _match_column_names(main_source: Source, source: Source) -> dict[str, str]:
    """Map column names of `main_source` to those of `source`, ignoring letter case."""
    folded_names = {name.casefold(): name for name in source.data.names}
    return {
        name: name if name in source.data else folded_names[name.casefold()]
        for name in main_source.data.names
        if name.casefold() in folded_names
    }


def _count_matching_columns(main_source: Source, source: Source) -> int:
    """Count the shared names of equal type. Names alone are equal in all files with no header."""
    return sum(
        main_source.data[main_name].is_coded == source.data[name].is_coded
        for main_name, name in _match_column_names(main_source, source).items()
    )


def _read_with_best_layout(path: Path, options: ImportOptions, main_source: Source) -> Source:
    scalar_options = {
        name: value
        for name, value in get_specified_options(main_source.options).items()
        if name != "table" and not isinstance(value, tuple)
    }
    layout = {name: value for name, value in scalar_options.items() if name in _LAYOUT_OPTIONS}

    def find_better_source(values: Mapping[str, Any], match_count: int) -> Source | None:
        candidate_options = ImportOptions(**{**values, **get_specified_options(options)})
        if candidate_options != options:
            with suppress(UserError):
                candidate = read_file(path, candidate_options)
                if _count_matching_columns(main_source, candidate) > match_count:
                    return candidate
        return None

    try:
        source = read_file(path, options)
    except UserError:
        if candidate := find_better_source(layout, 0) or find_better_source(scalar_options, 0):
            return candidate
        raise
    match_count = _count_matching_columns(main_source, source)
    column_count = len(main_source.data.names)
    if match_count == column_count:
        return source
    # A header read as values makes its columns text, so every type must match in that case.
    min_count = column_count - 1 if layout.get("header") == "no" else match_count
    return find_better_source(layout, min_count) or source


def _select_applicable_options(source: Source, main_source: Source) -> dict[str, Any]:
    names = _match_column_names(main_source, source)
    questions = {resolution.option for issue in source.issues for resolution in issue.resolutions}
    changes: dict[str, Any] = {}
    for option, value in get_specified_options(main_source.options).items():
        own_value = getattr(source.options, option)
        if not isinstance(value, tuple):
            if option in questions and option not in _LAYOUT_OPTIONS and not own_value:
                changes[option] = value
            continue
        if option in _MARKER_OPTIONS:
            shared_markers = get_column_markers(value, "", main_source.data.names)
            items = shared_markers + [
                format_column_marker(name, marker)
                for main_name, name in names.items()
                for marker in get_column_markers(value, main_name, main_source.data.names)
                if marker not in shared_markers
            ]
        else:
            items = [names[name] for name in value if name in names]
        if (merged_items := tuple(dict.fromkeys((*own_value, *items)))) != own_value:
            changes[option] = merged_items
    return changes


def read_with_inherited_options(path: Path, options: ImportOptions, main_source: Source) -> Source:
    """Read `path` with `options`, and with the options of `main_source` that apply to it."""
    source = _read_with_best_layout(path, options, main_source)
    if not (changes := _select_applicable_options(source, main_source)):
        return source
    with suppress(UserError):
        return read_file(path, replace(source.options, **changes))
    for option, value in changes.items():  # some do not apply to the format of `path`
        with suppress(UserError):
            source = read_file(path, replace(source.options, **{option: value}))
    return source
