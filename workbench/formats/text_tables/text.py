"""Reader for delimited text. Parses bytes to raw columns, which `type_inference` converts."""

import codecs
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.data.dataset import create_dataset, make_unique_names
from workbench.data.memory import require_memory
from workbench.data.source import ImportIssue, ImportMetadata, ImportOptions, Source
from workbench.errors import UserError, quote_text
from workbench.formats.column_types.type_inference import TypeInferrer
from workbench.formats.common.cell_parsing import DEFAULT_MISSING_MARKERS
from workbench.formats.common.encoding import (
    build_encoding_issues,
    describe_nul_bytes,
    detect_encoding,
)
from workbench.formats.common.tables import build_renaming_issues
from workbench.formats.text_tables.csv_parser import ArrowCsvParser, serialize_to_csv
from workbench.formats.text_tables.layout import LAYOUT_SAMPLE_LINES, detect_layout
from workbench.formats.text_tables.non_data_rows import drop_non_data_rows
from workbench.formats.text_tables.separators import (
    detect_separator,
    has_wrapped_lines,
    split_rows,
    unwrap_lines,
)

_LINE_PATTERN = re.compile(rb"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")

_MEMORY_PER_FILE_BYTE = 3
_CONTENT_SAMPLE_BYTES = 4096
_QUOTE_SAMPLE_ROWS = 5


def read_text_file(path: Path, options: ImportOptions) -> Source:
    require_memory(_MEMORY_PER_FILE_BYTE * path.stat().st_size, "it")
    content = path.read_bytes()
    encoding = options.encoding or detect_encoding(content)
    issues = [] if options.encoding else build_encoding_issues(encoding, content)
    try:
        if encoding != "utf_8" or options.encoding:
            content = content.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise UserError(f"it cannot be decoded as {encoding} text ({error}).") from None
    if b"\0" in content[:_CONTENT_SAMPLE_BYTES]:
        raise UserError(describe_nul_bytes(content[:_CONTENT_SAMPLE_BYTES]))
    content = content.removeprefix(codecs.BOM_UTF8)
    if has_wrapped_lines(b"".join(_get_head_lines(content, options)), options.separator):
        content = unwrap_lines(content)
        issues.append(ImportIssue("Whole lines were wrapped in quotes, which were removed."))
    content_holder = [content]
    del content  # `content_holder` has the only reference, so the bytes are freed after parsing
    source = _parse_text(content_holder, options, ImportMetadata("text", encoding=encoding))
    return replace(source, issues=(*issues, *source.issues))


def _get_head_lines(content: bytes, options: ImportOptions) -> list[bytes]:
    line_count = LAYOUT_SAMPLE_LINES + (options.skip or 0)
    return [match[0] for match in itertools.islice(_LINE_PATTERN.finditer(content), line_count)]


def read_rows(
    rows: Iterable[Sequence[str]], options: ImportOptions, metadata: ImportMetadata
) -> Source:
    """Read a sheet's `rows` with the layout detection and type inference of a text file."""
    return _parse_text([serialize_to_csv(rows)], replace(options, separator=","), metadata)


def _parse_text(
    content_holder: list[bytes], options: ImportOptions, metadata: ImportMetadata
) -> Source:
    """Pop the UTF-8 bytes from `content_holder`, so the caller keeps no reference; parse them."""
    content = content_holder.pop()
    raw_lines = _get_head_lines(content, options)
    lines = [line.decode().replace("\r\r\n", "\n") for line in raw_lines]
    directive = re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE) if lines else None
    if directive:
        lines[0] = "\n"
    comment_count = len(list(itertools.takewhile(lambda line: line.startswith("# "), lines)))
    if 0 < comment_count < len(lines) and not re.search(r"[A-DF-Za-df-z]", lines[comment_count]):
        # numpy.savetxt writes the header as a comment.
        lines[comment_count - 1] = lines[comment_count - 1].removeprefix("# ")
    separator = options.separator or (directive[1] if directive else detect_separator(lines))
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise UserError(
            f"the separator {quote_text(separator)} is invalid. Use one ASCII character other than "
            "a double quote or a line break."
        )
    numbered_rows = list(split_rows(lines, separator))
    rows = [row for _, row in numbered_rows]
    is_first_cell_quoted = all(
        lines[next_line_index].startswith('"')
        for next_line_index, _ in numbered_rows[-_QUOTE_SAMPLE_ROWS - 1 : -1]
        if lines[next_line_index].strip()
    )
    layout = detect_layout(rows, options, is_first_cell_quoted)
    line_offset = numbered_rows[layout.data_start_index - 1][0] if layout.data_start_index else 0
    raw_names = [" ".join(name.split()) if "\n" in name else name for name in layout.column_names]
    if layout.has_row_names:
        raw_names[0] = "row_name"
    names = make_unique_names(raw_names)
    issues = layout.issues + build_renaming_issues(raw_names, names)
    missing_markers = tuple(
        marker
        for marker in DEFAULT_MISSING_MARKERS
        if not any(value.endswith(marker) for value in options.not_missing) or not marker
    )
    body = memoryview(content)[sum(map(len, raw_lines[:line_offset])) :]
    del content
    sample_rows = [row for row in rows[layout.data_start_index :] if len(row) == len(names)]
    parser = ArrowCsvParser(names, sample_rows, missing_markers, options)
    is_sheet = metadata.format != "text"
    arrays = parser.parse_arrays(body, separator, line_offset, is_sheet)
    del body
    raw_columns, row_indices = drop_non_data_rows(
        parser.build_raw_columns(arrays, separator, is_sheet),
        layout.column_names,
        layout.data_start_index,
        options,
        issues,
    )
    issues += parser.check_row_widths(row_indices)
    retained_columns = {
        name: raw_column
        for (name, raw_column), raw_name in zip(raw_columns.items(), raw_names, strict=True)
        if raw_name or not raw_column.blank_mask.all()
    }
    inferrer = TypeInferrer(retained_columns, "" if is_sheet else separator, options)
    columns = inferrer.convert_columns()
    for name, label in zip(names, layout.labels, strict=False):
        if label and name in columns:
            columns[name] = replace(columns[name], label=label)
    if not layout.column_names[0] and any(layout.column_names) and names[0] in columns:
        columns[names[0]] = replace(columns[names[0]], origin="row names")
    metadata = replace(
        metadata,
        separator=separator,
        decimal=inferrer.decimal_mark,
        skipped_line_count=layout.data_start_index if is_sheet else line_offset,
        column_names=tuple(names),
        missing_markers=missing_markers,
        conversions=tuple(inferrer.context.conversions),
    )
    all_issues = (*issues, *inferrer.context.issues)
    return Source(create_dataset(columns), import_metadata=metadata, issues=all_issues)
