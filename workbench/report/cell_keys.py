"""Identifies each number of a table by its row and column labels, and never by its position.

A label that shows a variable, a level or a model is replaced by a reference to it, so that a key
is unaffected by reordering, relabelling and renaming.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.data.dataset import Dataset
from workbench.language.tree import Expr, Name, deparse
from workbench.project.references import (
    LEVEL_SEPARATOR,
    TERM_SEPARATOR,
    ModelId,
    RowKey,
    build_row_key,
)
from workbench.project.report import CellKey, KeyPart, NumberPart
from workbench.report.items import NumericCell, Table, get_cell_text
from workbench.report.names import format_term_name

# These parts of a label change with the data: "F(3, 940)" and "Party (reference: Green)".
_VARIABLE_SUFFIX_PATTERN = re.compile(r"(?<=[F²])\([\d., ]+\)| \(reference: .*\)$")
_ENCLOSED_PATTERN = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_BOUND_SEPARATOR = ", "
_MAX_INDEXED_LEVELS = 10_000  # a later level of an ID column is keyed as plain text


@dataclass(frozen=True)
class TableNumber:
    key: CellKey
    cell: NumericCell
    row_label: str
    column_label: str

    @property
    def description(self) -> str:
        return ", ".join(filter(None, [self.row_label, self.column_label]))

    @property
    def parts(self) -> list[NumberPart]:
        is_interval = len(self.cell.values) == len(self.cell.text.split(_BOUND_SEPARATOR)) == 2
        return list(NumberPart) if is_interval else [NumberPart.VALUE]

    def format_part(self, part: NumberPart) -> str:
        """Return `part`, which is one of `parts`, without stars and enclosing brackets."""
        text = self.cell.text.replace("*", "")
        if match := _ENCLOSED_PATTERN.fullmatch(text):
            text = match[1]
        if part == NumberPart.VALUE:
            return text
        return text.split(_BOUND_SEPARATOR)[part == NumberPart.UPPER_BOUND]


class LabelResolver:
    """Converts the labels of one page, which shows the given variables, terms and models."""

    def __init__(
        self,
        data: Dataset,
        variable_names: Collection[str],
        terms: Iterable[Sequence[Expr]],
        model_ids_by_name: Mapping[str, ModelId],
    ) -> None:
        self._model_ids_by_name = model_ids_by_name
        self._terms_by_label: dict[str, set[RowKey]] = defaultdict(set)
        self._terms_by_level: dict[str, set[RowKey]] = defaultdict(set)
        variables = [Name(name) for name in variable_names if name in data]
        for term in (*terms, *([variable] for variable in variables)):
            for label in (format_term_name(data, term), TERM_SEPARATOR.join(map(deparse, term))):
                self._terms_by_label[label].add(build_row_key(term))
        for variable in variables:
            self._terms_by_label[variable.name].add(build_row_key([variable]))
            for level in data[variable.name].levels[:_MAX_INDEXED_LEVELS]:
                self._terms_by_level[level].add(build_row_key([variable]))
        longest_first = sorted(model_ids_by_name, key=len, reverse=True)
        self._model_pattern = re.compile(
            rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?!\w)"
        )

    def find_term(self, label: str) -> RowKey:
        """Return the key of the only term that `label` shows, or ""."""
        return _get_only_element(self._terms_by_label.get(_VARIABLE_SUFFIX_PATTERN.sub("", label)))

    def _resolve_model_names(self, label: str) -> KeyPart:
        text = _VARIABLE_SUFFIX_PATTERN.sub("", label)
        return KeyPart(
            text=self._model_pattern.sub(
                lambda match: _format_model_id(self._model_ids_by_name[match[0]]), text
            )
        )

    def resolve_label(self, label: str) -> KeyPart:
        if label in self._model_ids_by_name:
            return self._resolve_model_names(label)
        if term := self.find_term(label):
            return KeyPart(term)
        if term := _get_only_element(self._terms_by_level.get(label)):
            return KeyPart(term + LEVEL_SEPARATOR + label)
        return self._resolve_model_names(label)

    def resolve_row_labels(self, heading: str, labels: list[str]) -> CellKey:
        if heading and labels and (term := self.find_term(heading)):
            return KeyPart(term + LEVEL_SEPARATOR + labels[0]), *map(self.resolve_label, labels[1:])
        return tuple(map(self.resolve_label, filter(None, [heading, *labels])))


def _format_model_id(model_id: ModelId) -> str:
    return f"[model {model_id}]"


def _create_fixed_part(part: str | ModelId) -> KeyPart:
    return KeyPart(text=part if isinstance(part, str) else _format_model_id(part))


def _get_only_element(terms: set[RowKey] | None) -> RowKey:
    return next(iter(terms)) if terms and len(terms) == 1 else ""


def _iter_row_labels(table: Table) -> Iterator[tuple[str, list[str]]]:
    """Yield the heading and the labels of each row. A row without labels continues the previous."""
    heading, parent_label, labels = "", "", list[str]()
    for row in table.rows:
        texts = (get_cell_text(row.cells[i]) for i in table.text_columns if i < len(row.cells))
        if own_labels := list(filter(None, texts)):
            labels = own_labels
            if row.style != "indent":
                parent_label = labels[0]
            heading = parent_label if row.style == "indent" else ""
        yield heading, labels


class TableNumbers:
    """The numbers of a table that have a unique key."""

    def __init__(self, table: Table, resolver: LabelResolver) -> None:
        column_parts = [resolver.resolve_label(title) for title in table.header]
        candidates: dict[CellKey, list[tuple[tuple[int, int], TableNumber]]] = defaultdict(list)
        for row_index, (heading, labels) in enumerate(_iter_row_labels(table)):
            row, row_key = table.rows[row_index], resolver.resolve_row_labels(heading, labels)
            row_label = ": ".join(
                filter(None, [heading, *([row.export_label] if row.export_label else labels)])
            )
            if row.style == "quiet":
                row_key += (KeyPart(text=row.style),)
            for column_index, cell in enumerate(row.cells):
                if isinstance(cell, str) or column_index in table.text_columns:
                    continue
                column_slice = slice(column_index, column_index + 1)
                key = (
                    (KeyPart(str(cell.key[0])), *map(_create_fixed_part, cell.key[1:]))
                    if cell.key
                    else (*row_key, *column_parts[column_slice])
                )
                number = TableNumber(key, cell, row_label, "".join(table.header[column_slice]))
                candidates[key].append(((row_index, column_index), number))
        self.by_position = dict(entries[0] for entries in candidates.values() if len(entries) == 1)
        self.by_key = {number.key: number for number in self.by_position.values()}
