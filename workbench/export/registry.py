"""Saves a document, figure or script in the format given by the file suffix.

To add a document format, add an entry to `DOCUMENT_FORMATS`.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from workbench.errors import UserError, format_list, quote_text
from workbench.export.cells import count_columns
from workbench.export.figure_style import FigureStyle
from workbench.files import write_atomically
from workbench.progress import report_progress
from workbench.project.project import Project
from workbench.report.document import Document
from workbench.report.figure import Figure
from workbench.report.items import Table
lazy from workbench.export import delimited, excel, html, latex, latex_report, markdown, pdf, word
lazy from workbench.export.figures import render_figure
lazy from workbench.export.latex_text import describe_unsupported_characters

MAX_DOCUMENT_CELLS = 50_000
MIN_FIGURE_INCHES = 1
MIN_FIGURE_DPI = 30
MAX_FIGURE_PIXELS = 200_000_000
# Suffix: (format name, writer, whether the format is exempt from MAX_DOCUMENT_CELLS).
# The lambdas defer each lazy import until its format is written.
DOCUMENT_FORMATS: dict[str, tuple[str, Callable[[Document, Path], None], bool]] = {
    ".docx": ("Word", lambda document, path: word.write_document(document, path), False),
    ".xlsx": ("Excel", lambda document, path: excel.write_document(document, path), True),
    ".tex": ("LaTeX", lambda document, path: latex.write_document(document, path), False),
    ".html": ("Web page", lambda document, path: html.write_document(document, path), False),
    ".md": ("Markdown", lambda document, path: markdown.write_document(document, path), False),
    ".csv": ("CSV", lambda document, path: delimited.write_document(document, path), True),
    ".pdf": ("PDF", lambda document, path: pdf.write_document(document, path), False),
}
PAGE_FORMATS = (".docx", ".pdf", ".html")  # these hold text and figures in any document
REPORT_FORMATS = (*PAGE_FORMATS, ".tex")
FIGURE_FORMATS = {".png": "PNG", ".svg": "SVG", ".pdf": "PDF"}


def count_cells(tables: Sequence[Table]) -> int:
    return sum(len(table.rows) * count_columns(table) for table in tables)


def check_cell_limit(tables: Sequence[Table], max_cells: int, destination: str) -> None:
    if (total_cells := count_cells(tables)) > max_cells:
        raise UserError(
            f"{destination} is limited to {max_cells:,} table cells, but the output has "
            f"{total_cells:,}. Save it as CSV or Excel."
        )


def is_source_file(project: Project, path: Path) -> bool:
    return path.exists() and any(
        Path(source.path).is_file() and path.samefile(source.path) for source in project.sources
    )


def check_not_source_file(project: Project, path: Path) -> None:
    if is_source_file(project, path):
        raise UserError(
            f"{quote_text(path.name)} is a source file of this analysis, and source files are "
            "never changed. Choose another file name."
        )


def save_document(document: Document, path: Path) -> list[str]:
    """Write `path` in the format of its suffix. Return notes on other files and on losses."""
    if (suffix := path.suffix.lower()) not in DOCUMENT_FORMATS:
        raise UserError(
            f"{quote_text(path.name)} cannot be written: unsupported file extension. Use "
            f"{format_list(DOCUMENT_FORMATS, conjunction='or')}."
        )
    format_name, write_file, is_unlimited = DOCUMENT_FORMATS[suffix]
    if not document.tables and suffix not in (
        REPORT_FORMATS if document.is_report else PAGE_FORMATS
    ):
        raise UserError(
            f"The output contains no table to save as {format_name}. Use "
            f"{format_list(PAGE_FORMATS, conjunction='or')}."
        )
    if not is_unlimited:
        check_cell_limit(document.tables, MAX_DOCUMENT_CELLS, format_name)
    report_progress(stage=f"Saving {path.name}")
    if suffix == ".tex" and document.is_report:
        return latex_report.save_report(document, path)
    with write_atomically(path) as temporary_path:
        write_file(document, temporary_path)
    return describe_unsupported_characters(path.read_text("utf-8")) if suffix == ".tex" else []


def save_figure(figure: Figure, path: Path, style: FigureStyle) -> None:
    if (suffix := path.suffix.lower()) not in FIGURE_FORMATS:
        raise UserError(
            f"A figure cannot be saved as {quote_text(path.name)}: unsupported file extension. Use "
            f"{format_list(FIGURE_FORMATS, conjunction='or')}."
        )
    size = style.get_export_options(figure)
    if (
        min(size.width, size.height) < MIN_FIGURE_INCHES
        or size.dpi < MIN_FIGURE_DPI
        or size.width * size.height * size.dpi**2 > MAX_FIGURE_PIXELS
    ):
        raise UserError(
            f"Figure size {size.width:g} × {size.height:g} inches at {size.dpi} dpi is out of "
            f"range. Width and height must be at least {MIN_FIGURE_INCHES} inch, the resolution at "
            f"least {MIN_FIGURE_DPI} dpi, and the image at most {MAX_FIGURE_PIXELS:,} pixels."
        )
    report_progress(stage=f"Saving {path.name}")
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(render_figure(figure, suffix[1:], style))
