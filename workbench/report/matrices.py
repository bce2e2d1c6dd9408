"""A matrix of any size as a table whose cells are formatted on access."""

from collections.abc import Callable, Sequence

from workbench.data.arrays import Floats, Ints
from workbench.report.items import Cell, LazyCells, LazyRows, Row, Table
from workbench.report.numbers import build_significant_cell


def build_matrix_table(
    title: str,
    row_labels: Sequence[object] | Ints,
    column_labels: Sequence[str],
    values: Floats | Callable[[slice], Floats],
    format_value: Callable[[float], Cell] = build_significant_cell,
    note: str = "",
    corner_label: str = "",
    *,
    key: str,
) -> Table:
    def build_rows(row_slice: slice) -> list[Row]:
        block = values(row_slice) if callable(values) else values[row_slice]
        return [
            Row(LazyCells(str(row_label), row_values, format_value))
            for row_label, row_values in zip(row_labels[row_slice], block, strict=True)
        ]

    return Table(
        title,
        [corner_label, *column_labels],
        LazyRows(len(row_labels), build_rows),
        [note] if note else [],
        key=key,
    )
