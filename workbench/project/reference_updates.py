"""Finds and updates the references in a saved value, by the annotations of its fields.

`value` is any frozen dataclass, or a tuple of them. See `references` for the annotations.
"""

import contextlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from typing import Any, Union, get_args, get_origin

from workbench.errors import UserError
from workbench.language.parser import parse_expression
from workbench.language.tree import Expr, Name, find_variable_names, rename_variable
from workbench.project.references import (
    LEVEL_SEPARATOR,
    TERM_SEPARATOR,
    AxisVariable,
    CoefficientKey,
    GroupingName,
    ModelId,
    ModelIdSet,
    RowKey,
    SeriesName,
    VariableName,
    VariableValue,
    build_coefficient_key,
    build_row_key,
)

_DUMMY_SEPARATOR = " / "
_REMOVED = object()

# Maps an annotation to a function of (value, key of the enclosing frozendict entry). A function
# returns `_REMOVED` to delete the element or entry, or to reset the field to its default.
type _Rules = Mapping[object, Callable[[Any, Any], Any]]


def _apply_rules(value: Any, annotation: Any, rules: _Rules, entry_key: Any = None) -> Any:
    if value is None:
        return None
    if rule := rules.get(annotation):
        return rule(value, entry_key)
    arguments = get_args(annotation)
    if get_origin(annotation) is Union:
        return _apply_rules(value, arguments[0], rules, entry_key)
    if is_dataclass(value) and not isinstance(value, type):
        changes = {}
        for field in fields(value):
            item = _apply_rules(getattr(value, field.name), field.type, rules)
            if item is _REMOVED and field.default is MISSING:
                return _REMOVED
            changes[field.name] = field.default if item is _REMOVED else item
        return replace(value, **changes)
    if isinstance(value, frozendict):
        entries = (
            (_apply_rules(key, arguments[0], rules), _apply_rules(item, arguments[1], rules, key))
            for key, item in value.items()
        )
        return frozendict(entry for entry in entries if _REMOVED not in entry)
    if isinstance(value, tuple):
        if arguments and arguments[-1] is not ...:
            items = tuple(map(_apply_rules, value, arguments, [rules] * len(value), strict=True))
            return _REMOVED if _REMOVED in items else items
        items = tuple(_apply_rules(item, next(iter(arguments), None), rules) for item in value)
        return tuple(item for item in items if item is not _REMOVED)
    return value


def _update_references[T](value: T, rules: _Rules) -> T:
    updated_value: T = _apply_rules(value, None, rules)
    return updated_value


def _parse_row_key(key: RowKey) -> tuple[list[Expr], list[str]]:
    """Return the variables and the levels of `key`. Raise UserError if it names no term."""
    term_text, separator, level_text = key.partition(LEVEL_SEPARATOR)
    term_texts = [] if term_text == build_row_key(()) else term_text.split(TERM_SEPARATOR)
    levels = level_text.split(TERM_SEPARATOR, len(term_texts) - 1) if separator else []
    return list(map(parse_expression, term_texts)), levels


def _format_row_key(term: list[Expr], levels: list[str]) -> RowKey:
    return build_row_key(term) + (LEVEL_SEPARATOR + TERM_SEPARATOR.join(levels) if levels else "")


def _parse_coefficient_key(key: CoefficientKey) -> tuple[list[Expr], list[str]]:
    pairs = json.loads(key)
    return [parse_expression(text) for text, _ in pairs], [level for _, level in pairs]


def _build_term_rules(
    update_term: Callable[[list[Expr], list[str]], tuple[list[Expr], list[str]] | None],
) -> _Rules:
    """Return rules that apply `update_term`, which returns None to remove the reference."""

    def create_rule(
        parse_key: Callable[[str], tuple[list[Expr], list[str]]],
        format_key: Callable[[list[Expr], list[str]], str],
    ) -> Callable[[str, object], object]:
        def update_key(key: str, _: object) -> object:
            # An empty or invalid key matches no term, and stays as it is.
            with contextlib.suppress(UserError, ValueError, TypeError):
                parts = update_term(*parse_key(key))
                return _REMOVED if parts is None else format_key(*parts)
            return key

        return update_key

    return {
        RowKey: create_rule(_parse_row_key, _format_row_key),
        CoefficientKey: create_rule(_parse_coefficient_key, build_coefficient_key),
    }


def with_variable_renamed[T](value: T, old_name: str, new_name: str) -> T:
    def rename_name(name: str, _: object = None) -> str:
        return new_name if name == old_name else name

    def rename_grouping(name: str, _: object) -> str:
        names = [name] if name == old_name else name.split(_DUMMY_SEPARATOR)
        return _DUMMY_SEPARATOR.join(map(rename_name, names))

    term_rules = _build_term_rules(
        lambda term, levels: ([rename_variable(node, old_name, new_name) for node in term], levels)
    )
    name_rules: _Rules = {
        VariableName: rename_name,
        AxisVariable: rename_name,
        GroupingName: rename_grouping,
    }
    return _update_references(value, {**name_rules, **term_rules})


def with_levels_renamed[T](value: T, variable: str, renames: Mapping[str, str]) -> T:
    def rename_in_term(term: list[Expr], levels: list[str]) -> tuple[list[Expr], list[str]]:
        if Name(variable) not in term:
            return term, levels
        # A row key omits the numeric variables from its levels, and has them in another order.
        return term, [renames.get(level, level) for level in levels]

    def rename_in_coefficient(key: CoefficientKey, _: object) -> CoefficientKey:
        with contextlib.suppress(UserError, ValueError, TypeError):
            term, levels = _parse_coefficient_key(key)
            return build_coefficient_key(
                term,
                (
                    renames.get(level, level) if node == Name(variable) else level
                    for node, level in zip(term, levels, strict=True)
                ),
            )
        return key

    return _update_references(
        value,
        {
            **_build_term_rules(rename_in_term),
            CoefficientKey: rename_in_coefficient,
            VariableValue: lambda text, name: renames.get(text, text) if name == variable else text,
        },
    )


def without_model[T](value: T, model_id: ModelId) -> T:
    return _update_references(
        value, {ModelIdSet: lambda ids, _: tuple(other for other in ids if other != model_id)}
    )


def without_levels[T](value: T, levels: Collection[str]) -> T:
    """Remove each reference to one of `levels`, of any variable."""
    return _update_references(
        value,
        {
            **_build_term_rules(
                lambda term, term_levels: (
                    None if any(level in levels for level in term_levels) else (term, term_levels)
                )
            ),
            VariableValue: lambda text, _: _REMOVED if text in levels else text,
            SeriesName: lambda text, _: _REMOVED if text in levels else text,
        },
    )


def find_referenced_variables(value: object) -> set[str]:
    names: set[str] = set()

    def add_name(name: str, _: object) -> str:
        names.add(name)
        return name

    def add_grouping(name: str, _: object) -> str:
        names.update([name, *name.split(_DUMMY_SEPARATOR)])
        return name

    def add_term(term: list[Expr], levels: list[str]) -> tuple[list[Expr], list[str]]:
        names.update(name for node in term for name in find_variable_names(node))
        return term, levels

    name_rules: _Rules = {
        VariableName: add_name,
        AxisVariable: add_name,
        GroupingName: add_grouping,
    }
    _update_references(value, {**name_rules, **_build_term_rules(add_term)})
    return names - {""}
