"""Parses the rows below the header to raw columns, with Arrow's CSV reader."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from workbench.data.arrays import Ints
from workbench.data.arrow import create_buffer_reader
from workbench.data.source import ImportIssue, ImportOptions, Resolution
from workbench.errors import UserError, format_count, format_list, quote_text
from workbench.formats.column_types.raw_columns import RawColumn, as_raw_column
from workbench.formats.column_types.select_all import is_code_list_sample
from workbench.formats.common.cell_parsing import is_missing_marker, is_number
from workbench.formats.text_tables.layout import LAYOUT_SAMPLE_LINES
from workbench.formats.text_tables.separators import split_rows
from workbench.progress import report_progress

_CHUNK_BYTES = 1 << 24
_BALANCED_LINE_PATTERN = re.compile(
    rb'\n(?:[^"\n]*+"[^"\n]*+")*+[^"\n]*+\n'
)  # a line with balanced quotes

_QUOTE_SAMPLE_BYTES = 65536
_SERIALIZE_BATCH_ROWS = 2000
_MEMORY_RELEASE_COUNT = 4  # per table
_MAX_SINGLE_COLUMN_RETRIES = 2  # after these, all columns are parsed as text
_MIN_BLOCK_BYTES, _MAX_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 1 << 20, 1 << 26, 1 << 12


def serialize_to_csv(rows: Iterable[Sequence[str]]) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for batch in itertools.batched(rows, _SERIALIZE_BATCH_ROWS, strict=False):
        report_progress()
        writer.writerows(batch)
    return buffer.getvalue().encode()


def _iter_chunks(body: memoryview) -> Iterator[memoryview]:
    """Yield chunks of complete lines and report progress. A last line has balanced quotes."""
    start = 0
    while start < len(body):
        report_progress(start / len(body))
        last_line = _BALANCED_LINE_PATTERN.search(
            body, start + _CHUNK_BYTES, start + 2 * _CHUNK_BYTES
        )
        stop = last_line.end() if last_line else len(body)
        yield body[start:stop]
        start = stop


def _has_empty_row(table: pa.Table) -> bool:
    return (
        all(column.null_count for column in table.columns)
        and pc.coalesce(*table.columns).null_count > 0
    )


class ArrowCsvParser:
    """Parses with Arrow: `float_column_names` as float64, and the other columns as strings."""

    def __init__(
        self,
        names: list[str],
        sample_rows: list[list[str]],
        missing_markers: tuple[str, ...],
        options: ImportOptions,
    ) -> None:
        self.column_names, self.options = names, options
        # Both are keyed by row index, and matter only if that row is data.
        self._short_line_numbers: dict[int, int] = {}
        self._width_errors: dict[int, str] = {}
        # Arrow's `newlines_in_values`. False is faster, but fails if a block ends inside a cell.
        self.allow_multiline_cells = False
        self.missing_markers = [marker for marker in missing_markers if marker]
        names_by_mark = {}
        for mark in options.decimal or ".,":
            float_pattern = re.compile(rf"-?[0-9]*(?:\{mark}[0-9]+)?(?:[eE][-+]?[0-9]+)?")
            # Matches only where `mark` cannot be a thousands separator.
            decimal_pattern = re.compile(rf"-?(?:0?\{mark}.*|[0-9]+\{mark}(?![0-9]{{3}}$).*)")
            names_by_mark[mark] = [
                name
                for name, column in zip(names, zip(*sample_rows, strict=True), strict=False)
                if any(decimal_pattern.fullmatch(cell) for cell in column)
                and all(float_pattern.fullmatch(cell) or cell in missing_markers for cell in column)
                and name not in options.as_text
                and not is_code_list_sample(
                    [cell for cell in column if cell not in missing_markers]
                )
            ]
        self.decimal_mark = max(names_by_mark, key=lambda mark: len(names_by_mark[mark]))
        is_sample_sufficient = len(sample_rows) > LAYOUT_SAMPLE_LINES // 2
        self.float_column_names = (
            set(names_by_mark[self.decimal_mark]) if is_sample_sufficient else set()
        )

    def parse_arrays(
        self, body: memoryview, separator: str, line_offset: int, is_sheet: bool
    ) -> list[pa.ChunkedArray]:
        """Parse `body`, which follows `line_offset` lines of the file. Blank rows are retained."""
        sample = bytes(body[:_QUOTE_SAMPLE_BYTES])
        if not sample.strip():
            raise UserError("it has a header but no rows of data.")
        tail = bytes(body[-_QUOTE_SAMPLE_BYTES:])
        blank_line_bytes = max(len(tail) - len(tail.rstrip(b"\r\n")) - 1, 0)
        body = body[: len(body) - blank_line_bytes]
        has_space_before_quote = not is_sheet and separator.encode() + b' "' in sample
        needs_normalizing = separator == " " or has_space_before_quote
        table = None if needs_normalizing else self._parse_table(body, separator)
        if (
            table is not None
            and self.float_column_names == set(self.column_names)
            and _has_empty_row(table)
        ):
            # Only a string column distinguishes an all-NA row (kept) from a blank row (dropped).
            self.float_column_names.remove(self.column_names[0])
            table = self._parse_table(body, separator)
        if table is None:
            normalized_csv = serialize_to_csv(self._normalize_rows(body, separator, line_offset))
            table = self._parse_table(memoryview(normalized_csv or b"\n"), ",")
        if table is None:
            raise UserError("it has a header but no rows of data.")
        return list(table.columns)

    def build_raw_columns(
        self, arrays: list[pa.ChunkedArray], separator: str, is_sheet: bool
    ) -> dict[str, RawColumn]:
        """Convert `arrays` and set each element to None, so memory never holds two full copies."""
        raw_columns = {}
        for index, name in enumerate(self.column_names):
            report_progress(index / len(self.column_names))
            raw_columns[name] = as_raw_column(arrays[index], self.decimal_mark)
            arrays[index] = None
            if not is_sheet:
                self._check_quotes(raw_columns[name], name, separator)
            if (index + 1) % (len(arrays) // _MEMORY_RELEASE_COUNT + 1) == 0:
                pa.default_memory_pool().release_unused()
        return raw_columns

    def _parse_table(self, body: memoryview, separator: str) -> pa.Table | None:
        """Return None if the rows differ in length.

        If a column in `float_column_names` has a non-numeric cell, retry with it as strings.
        """
        for attempt in itertools.count():
            column_types = {
                name: pa.float64() if name in self.float_column_names else pa.string()
                for name in self.column_names
            }
            try:
                arrow_options = (
                    arrow_csv.ReadOptions(
                        column_names=self.column_names, block_size=self._block_size
                    ),
                    arrow_csv.ParseOptions(
                        delimiter=separator,
                        newlines_in_values=self.allow_multiline_cells,
                        ignore_empty_lines=False,
                    ),
                    arrow_csv.ConvertOptions(
                        column_types=column_types,
                        null_values=["", *self.missing_markers],
                        decimal_point=self.decimal_mark,
                    ),
                )
                chunks = [body] if self.allow_multiline_cells else _iter_chunks(body)
                return pa.concat_tables(
                    arrow_csv.read_csv(create_buffer_reader(chunk), *arrow_options)
                    for chunk in chunks
                )
            except pa.ArrowInvalid as error:
                column_match = re.match(r"In CSV column #(\d+)", str(error))
                if not (column_match and self.float_column_names):
                    if self.allow_multiline_cells:
                        break
                    self.allow_multiline_cells = True
                    continue
                if attempt < _MAX_SINGLE_COLUMN_RETRIES:
                    self.float_column_names.discard(self.column_names[int(column_match[1])])
                else:
                    self.float_column_names.clear()
        return None

    @property
    def _block_size(self) -> int:
        block_bytes = len(self.column_names) * _BLOCK_BYTES_PER_COLUMN
        return max(_MIN_BLOCK_BYTES, min(block_bytes, _MAX_BLOCK_BYTES))

    def _normalize_rows(
        self, body: memoryview, separator: str, line_offset: int
    ) -> Iterator[list[str]]:
        """Yield each row with one cell per column. Comments and notes become one cell."""
        column_count, follows_blank_row = len(self.column_names), False
        lines = io.TextIOWrapper(io.BytesIO(body), "utf_8", newline=None)
        for row_index, (line_number, row) in enumerate(split_rows(lines, separator)):
            if not any(row):
                follows_blank_row = True
                yield [""] * column_count
                continue
            is_comment = row[0].startswith("# ") or (row[0].startswith("#") and len(row) == 1)
            is_free_text = not any(map(is_number, row)) and (len(row) == 1 or separator == " ")
            if is_comment or (
                is_free_text and len(row) != column_count and not is_missing_marker(row[0])
            ):
                row = [" ".join(row)]
            elif any(row[column_count:]) or (separator == " " and len(row) < column_count):
                self._width_errors[row_index] = (
                    f"line {line_number + line_offset:,} has {format_count(len(row), 'cell')}, but "
                    f"the header has {column_count}: {quote_text(separator.join(row))}. Check its "
                    "separators and quotes."
                )
                if not follows_blank_row:  # otherwise the row may belong to a second table
                    raise UserError(self._width_errors[row_index])
            elif len(row) < column_count:
                self._short_line_numbers[row_index] = line_number + line_offset
            yield row[:column_count] + [""] * (column_count - len(row))

    def check_row_widths(self, data_row_indices: Ints) -> list[ImportIssue]:
        """Raise UserError if a data row has too many cells; return an issue if one has too few."""

        def select_data_rows(row_indices: Iterable[int]) -> list[int]:
            indices = np.fromiter(row_indices, np.int64)
            return (
                list(indices[np.isin(indices, data_row_indices)].tolist()) if len(indices) else []
            )

        if invalid_indices := select_data_rows(self._width_errors):
            raise UserError(self._width_errors[invalid_indices[0]])
        short_line_numbers = [
            self._short_line_numbers[index] for index in select_data_rows(self._short_line_numbers)
        ]
        if short_line_numbers and not self.options.short_rows:
            resolution = Resolution(
                "The last cells are missing", "short_rows", ("pad",), is_applied=True
            )
            message = (
                f"There are fewer than {len(self.column_names)} cells on "
                f"{'line' if len(short_line_numbers) == 1 else 'lines'} "
                f"{format_list(short_line_numbers)}. The file may be truncated, or its cells "
                "misaligned."
            )
            return [ImportIssue(message, (resolution,), is_ambiguous=True)]
        return []

    def _check_quotes(self, raw_column: RawColumn, name: str, separator: str) -> None:
        """Detect an unclosed quote: Arrow reads the following rows into its cell without error."""
        separator_count = len(self.column_names) - 1
        min_embedded_rows = 2 if separator_count < 2 else 1
        for index in raw_column.find_strings_containing("\n"):
            value = raw_column.strings[index]
            later_lines = value.split("\n")[1:]
            embedded_row_count = sum(
                line.count(separator) == separator_count for line in later_lines
            )
            if separator_count and embedded_row_count >= max(
                len(later_lines) - 1, min_embedded_rows
            ):
                raise UserError(
                    f"a quote in column {quote_text(name)}, row "
                    f"{raw_column.find_first_row_number(index):,}, is "
                    f"not closed: {quote_text(value.splitlines()[0])}."
                )
