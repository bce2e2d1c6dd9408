"""Word documents with named styles, numbered captions and native tables."""

import io
import itertools
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Pt
from docx.table import _Cell

from workbench.export.cells import sanitize_text
from workbench.export.page_layout import (
    CELL_PADDING,
    INDENT,
    ColumnLayout,
    TableLayout,
    compute_column_proportions,
    compute_figure_size,
    compute_table_layout,
    estimate_text_width,
    format_anchor,
    has_quiet_row_below,
    is_kept_with_next,
    is_landscape,
    is_spanning_row,
    render_document_figure,
)
from workbench.export.word_styles import (
    TABLE_FONT_SIZE,
    TABLE_STYLE_NAME,
    StyleName,
    create_border,
    create_element,
    define_styles,
)
from workbench.progress import report_progress
from workbench.report.document import Document, Paragraph, Subheading, convert_note
from workbench.report.figure import Figure
from workbench.report.items import Cell, Code, Heading, Note, Row, Table, get_cell_text

_MARGIN_INCHES = 1
_CAPTION_AND_NOTE_INCHES = 1.5  # page height reserved beside a figure
_MAX_UNSPLIT_ROWS = 36  # a table with more rows may be split across pages


def _add_field(paragraph: Any, instruction: str, text: str) -> Any:
    """Add a field whose current result is `text`, and return the run that holds `text`."""

    def add_field_character(character_type: str) -> None:
        paragraph.add_run()._r.append(create_element("fldChar", fldCharType=character_type))

    instruction_element = create_element("instrText")
    instruction_element.text = instruction
    add_field_character("begin")
    paragraph.add_run()._r.append(instruction_element)
    add_field_character("separate")
    result_run = paragraph.add_run(text)
    add_field_character("end")
    return result_run


class _WordWriter:
    def __init__(self, has_landscape_pages: bool) -> None:
        self.word_document: Any = docx.Document()
        define_styles(self.word_document)
        # python-docx searches all styles each time that one is assigned by name.
        self._style_ids = {
            name: self.word_document.styles[name.value].style_id for name in StyleName
        }
        self._bookmark_ids = itertools.count()
        section: Any = self.word_document.sections[0]
        section.left_margin = section.right_margin = Inches(_MARGIN_INCHES)
        if has_landscape_pages:
            section.orientation = WD_ORIENT.LANDSCAPE
            section.page_width, section.page_height = section.page_height, section.page_width
        self._text_width = Inches(section.page_width.inches - 2 * _MARGIN_INCHES)
        self._text_height = Inches(section.page_height.inches - 2 * _MARGIN_INCHES)

    def add_page_numbers(self) -> None:
        _add_field(self.word_document.sections[0].footer.paragraphs[0], "PAGE", "1")

    def add_text(self, text: str, style_name: StyleName) -> Any:
        paragraph = self.word_document.add_paragraph(sanitize_text(text))
        paragraph._p.style = self._style_ids[style_name]
        return paragraph

    def add_paragraph(self, paragraph: Paragraph) -> None:
        word_paragraph = self.add_text("", StyleName.BODY)
        for run in paragraph.runs:
            word_run = (
                _add_field(
                    word_paragraph, rf"REF {format_anchor(run.text)} \h \* MERGEFORMAT", run.text
                )
                if run.is_reference
                else word_paragraph.add_run(sanitize_text(run.text))
            )
            word_run.bold, word_run.italic = run.is_bold or None, run.is_italic or None

    def _add_caption(self, title: str, label: str) -> None:
        if not label:
            if title:
                self.add_text(title, StyleName.CAPTION).runs[0].bold = True
            return
        paragraph, bookmark_id = self.add_text("", StyleName.CAPTION), next(self._bookmark_ids)
        noun, number = label.split()
        paragraph._p.append(
            create_element("bookmarkStart", id=bookmark_id, name=format_anchor(label))
        )
        paragraph.add_run(f"{noun} ")
        _add_field(paragraph, rf"SEQ {noun} \* ARABIC", number)
        paragraph._p.append(create_element("bookmarkEnd", id=bookmark_id))
        paragraph.add_run(". ")
        for run in paragraph.runs:
            run.bold = True
        paragraph.add_run(sanitize_text(title))

    def add_figure(self, figure: Figure, label: str) -> None:
        self._add_caption(figure.title, label)
        width, _ = compute_figure_size(
            figure, self._text_width.inches, self._text_height.inches - _CAPTION_AND_NOTE_INCHES
        )
        paragraph = self.add_text("", StyleName.FIGURE)
        picture = paragraph.add_run().add_picture(
            io.BytesIO(render_document_figure(figure, "png")), width=Inches(width)
        )
        picture._inline.docPr.set("descr", sanitize_text(figure.title))
        if figure.caption:
            paragraph.paragraph_format.keep_with_next = True
            self.add_text(figure.caption, StyleName.NOTE)

    def add_table(self, table: Table, label: str) -> None:
        self._add_caption(table.title, label)
        layout = compute_table_layout(table, self._text_width.pt / TABLE_FONT_SIZE)
        for index, panel in enumerate(layout.panels):
            if index:
                continuation = self.add_text(f"{label} (continued)".strip(), StyleName.NOTE)
                continuation.paragraph_format.keep_with_next = True
            self._add_panel(table, layout, panel)
        # Word merges two tables that have no paragraph between them.
        for note in list(filter(None, table.notes)) or [""]:
            self.add_text(note, StyleName.NOTE)

    def _add_panel(self, table: Table, layout: TableLayout, panel: list[ColumnLayout]) -> None:
        em_points = TABLE_FONT_SIZE * layout.font_scale
        page_width = self._text_width.pt / em_points
        widths = [
            page_width * proportion for proportion in compute_column_proportions(panel, page_width)
        ]
        word_table = self.word_document.add_table(0, len(panel), TABLE_STYLE_NAME)
        word_table.autofit = False
        for word_column, width in zip(word_table.columns, widths, strict=True):
            word_column.width = Pt(width * em_points)
        rows = list(layout.rows)
        if table.header:
            rows.insert(0, (Row(table.header), [(title, "") for title in table.header]))
        for row_index, (row, cells) in enumerate(rows):
            report_progress()
            word_row, is_header = word_table.add_row()._tr, not row_index and bool(table.header)
            word_row.get_or_add_trPr().append(create_element("cantSplit"))
            if is_header:
                word_row.trPr.append(create_element("tblHeader"))
            if is_spanning_row(row) and panel[0].index == 0:
                for element in word_row.tc_lst[1:]:
                    word_row.remove(element)
                word_row.tc_lst[0].grid_span, word_row.tc_lst[0].width = (
                    len(panel),
                    self._text_width,
                )
            is_kept = is_kept_with_next(rows, row_index) or (
                any(table.notes)
                if row_index == len(rows) - 1
                else is_header or len(rows) <= _MAX_UNSPLIT_ROWS
            )
            for element, column, width in zip(word_row.tc_lst, panel, widths, strict=False):
                if is_header or row.style == "ruled":
                    border = create_border("bottom" if is_header else "top")
                    element.get_or_add_tcPr().append(create_element("tcBorders", border))
                if is_header or has_quiet_row_below(rows, row_index):
                    element.get_or_add_tcPr().append(create_element("vAlign", val="bottom"))
                cell, padding = cells[column.index]
                paragraph = _Cell(element, word_table).paragraphs[0]
                paragraph._p.style = self._style_ids[
                    StyleName.TABLE_HEADING if is_header else StyleName.TABLE_TEXT
                ]
                run = paragraph.add_run(sanitize_text(get_cell_text(cell)))
                if row.style == "strong":
                    run.bold = True
                if layout.font_scale < 1:
                    run.font.size = Pt(em_points)
                paragraph_format = paragraph.paragraph_format
                paragraph_format.keep_with_next = is_kept or None
                if row.style == "indent" and not column.index:
                    paragraph_format.left_indent = Pt(INDENT * em_points)
                if not column.is_text:
                    _align_cell(paragraph_format, cell, padding, column, width, em_points)
                if layout.font_scale < 1:  # the paragraph mark sets the height of an empty cell
                    mark_size = create_element("sz", val=round(2 * em_points))
                    paragraph._p.get_or_add_pPr().append(create_element("rPr", mark_size))


def _align_cell(
    paragraph_format: Any,
    cell: Cell,
    padding: str,
    column: ColumnLayout,
    width: float,
    em_points: float,
) -> None:
    """Centre text, and centre the decimal-aligned numbers as a group. `width` is in em."""
    if isinstance(cell, str):
        paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
        return
    margin = max(width - 2 * CELL_PADDING - column.content_width, 0) / 2
    paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    paragraph_format.right_indent = Pt((margin + estimate_text_width(padding)) * em_points)


def write_document(document: Document, path: Path) -> None:
    writer = _WordWriter(is_landscape(document))
    properties = writer.word_document.core_properties
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    if document.is_report:
        writer.add_page_numbers()
    if document.title:
        writer.add_text(document.title, StyleName.TITLE)
    for block, label in document.iter_labelled_blocks():
        report_progress()
        if isinstance(block, Table):
            writer.add_table(block, label)
        elif isinstance(block, Heading):
            is_subheading = isinstance(block, Subheading)
            writer.add_text(
                block.text, StyleName.SUBHEADING if is_subheading else StyleName.HEADING
            )
            if block.detail:
                writer.add_text(block.detail, StyleName.BODY)
        elif isinstance(block, Figure):
            writer.add_figure(block, label)
        elif isinstance(block, Code):
            writer.add_text(block.text, StyleName.CODE)
        else:
            writer.add_paragraph(convert_note(block) if isinstance(block, Note) else block)
    writer.word_document.save(str(path))
