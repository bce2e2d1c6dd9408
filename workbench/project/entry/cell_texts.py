"""Reads texts that are typed into an existing column as the column's file would have been read."""

from collections.abc import Collection, Mapping

from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.data.source import ImportOptions, Source
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.cell_values import MISSING_TEXTS, parse_cells
from workbench.errors import UserError
lazy from workbench.formats.common.markers import get_column_markers
lazy from workbench.formats.typed_table import infer_column_types


def _is_valid(column: Column, name: str, text: str) -> bool:
    try:
        parse_cells(column, name, [text])
    except UserError:
        return False
    return True


def _convert_formatted_texts(
    source: Source, column: Column, name: str, texts: Collection[str]
) -> dict[str, str]:
    """Map each of `texts` such as 1,200, 31/12/2024 or N/A to its plain form, if unambiguous."""
    if not (formatted_texts := [text for text in texts if not _is_valid(column, name, text)]):
        return {}
    metadata = source.import_metadata
    options = ImportOptions(
        decimal=metadata.decimal if metadata.format == "text" else "",
        date_order=source.options.date_order,
    )
    inferred = infer_column_types({name: formatted_texts}, options)
    cells = inferred.data[name]
    has_same_kind = cells.kind == column.kind or cells.missing_mask.all()
    if not has_same_kind or any(issue.is_ambiguous for issue in inferred.issues):
        return {}
    return {text: cells.format_cell(index) or "" for index, text in enumerate(formatted_texts)}


def normalize_texts(
    source: Source, data: Dataset, name: str, texts: Mapping[int, str]
) -> dict[int, str]:
    """Return the plain form of those `texts`, keyed by row number, that change their cell.

    Raise UserError if one is invalid for the column `name`.
    """
    column = data[name]
    markers = {*MISSING_TEXTS, *get_column_markers(source.options.missing, name, source.data.names)}
    row_by_text = {text: number for number, text in texts.items()}
    plain_texts = {text: "" for text in row_by_text if text.strip() in markers}
    other_texts = [text for text in row_by_text if text not in plain_texts]
    if column.kind in (Kind.TEXT, Kind.CATEGORY):
        plain_texts |= {
            text: EditCell(name, row_by_text[text], text).with_matching_level(data).value
            for text in other_texts
        }
    else:
        plain_texts |= _convert_formatted_texts(source, column, name, other_texts)
    parse_cells(column, name, [plain_texts.get(text, text) for text in row_by_text])
    row_indices = data.row_numbers.searchsorted(list(texts)).tolist()
    return {
        number: plain_text
        for (number, text), row_index in zip(texts.items(), row_indices, strict=True)
        if (plain_text := plain_texts.get(text, text)) != (column.format_cell(row_index) or "")
    }
