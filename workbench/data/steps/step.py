"""The abstract base class of all steps."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from workbench.data.dataset import Dataset
from workbench.data.unknown_levels import find_unknown_level_warnings
from workbench.language.parser import parse_expression
from workbench.language.tree import (
    deparse,
    find_variable_names,
    rename_level_literals,
    rename_variable,
)

# Each element is (current variable name, its name when the step was created).
type NamePrefixes = tuple[tuple[str, str], ...]
type LevelRenames = Mapping[str, str]  # old name to new name


def _rename_prefix_variable(name_prefixes: NamePrefixes, old: str, new: str) -> NamePrefixes:
    """Keep the prefix of columns derived from variable `old`, since models may refer to them."""
    prefixes_by_name = dict(name_prefixes)
    prefixes_by_name[new] = prefixes_by_name.pop(old, old)
    return tuple(pair for pair in prefixes_by_name.items() if pair[0] != pair[1])


@dataclass(frozen=True)
class Step(ABC):
    INPUT_COLUMN_FIELDS: ClassVar[tuple[str, ...]] = ()  # fields that contain input column names

    @abstractmethod
    def apply_to_dataset(self, data: Dataset) -> Dataset: ...

    @abstractmethod
    def describe(self) -> str:
        """Describe the step for reports and scripts, without the cell text of any case."""

    def describe_with_cells(self) -> str:
        """Describe the step for the window."""
        return self.describe()

    @abstractmethod
    def generate_r_code(self, data: Dataset) -> list[str]:
        """Return base R lines that transform `d` as `apply_to_dataset` transforms `data`."""

    def with_row_fingerprints(self, data: Dataset) -> Self:
        """Return the step with row fingerprints from `data`, if it refers to row numbers."""
        return self

    def follow_cases(self, data: Dataset) -> Self:
        """Return the step with the row numbers that its cases have in `data`."""
        return self

    @property
    def has_row_fingerprints(self) -> bool:
        return getattr(self, "row_fingerprints", None) is not None

    @property
    def can_renumber_rows(self) -> bool:
        return False

    def rename_levels(self, variable: str, renames: LevelRenames) -> Self:
        """Return the step for an input in which the levels of `variable` have new names."""
        if not (expression := getattr(self, "expression", "")):
            return self
        tree = parse_expression(expression)
        new_tree = rename_level_literals(tree, variable, renames)
        changes: dict[str, Any] = {} if new_tree == tree else {"expression": deparse(new_tree)}
        return replace(self, **changes)

    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        """Return informational messages about the result `after` of the input `before`."""
        return []

    def get_warnings(self, before: Dataset) -> list[str]:
        """Return warnings about input that is valid but probably mistyped."""
        expression = getattr(self, "expression", "")
        return (
            find_unknown_level_warnings(parse_expression(expression), before) if expression else []
        )

    @property
    def output_name(self) -> str:
        """The user-specified name of the output column, or "" if the step has none."""
        return str(getattr(self, "name", ""))

    def get_output_names(self) -> tuple[str, ...]:
        """Return the names of the output columns that may overwrite an input column."""
        return (self.output_name,) if self.output_name else ()

    def select_outputs(self, names: Collection[str]) -> Self:
        """Return the step without the inputs that are not needed for the output columns `names`."""
        return self

    def select_inputs(self, names: Collection[str]) -> Self:
        """Return the part of the step that can be applied if only the columns `names` exist."""
        return self

    def get_input_columns(self) -> tuple[str, ...]:
        values = [getattr(self, field_name) for field_name in self.INPUT_COLUMN_FIELDS]
        names = [
            name for value in values for name in ((value,) if isinstance(value, str) else value)
        ]
        if expression := getattr(self, "expression", ""):
            names += find_variable_names(parse_expression(expression))
        return tuple(names)

    def rename_variable(self, old: str, new: str) -> Self:
        changes: dict[str, Any] = {"name": new} if self.output_name == old else {}
        for field_name in self.INPUT_COLUMN_FIELDS:
            value = getattr(self, field_name)
            if isinstance(value, tuple):
                changes[field_name] = tuple(new if name == old else name for name in value)
            elif value == old:
                changes[field_name] = new
        if expression := getattr(self, "expression", ""):
            changes["expression"] = deparse(rename_variable(parse_expression(expression), old, new))
        if (
            name_prefixes := getattr(self, "name_prefixes", None)
        ) is not None and old in self.get_input_columns():
            changes["name_prefixes"] = _rename_prefix_variable(name_prefixes, old, new)
        return replace(self, **changes)
