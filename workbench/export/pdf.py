"""PDF output, laid out by Qt from the HTML rendering."""

import sys
from functools import lru_cache, partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QFontMetricsF,
    QGuiApplication,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextTable,
)

from workbench.export.html import escape_html, render_html_body
from workbench.export.page_layout import (
    CELL_PADDING,
    INDENT,
    AlignedRow,
    ColumnLayout,
    TableLayout,
    compute_column_proportions,
    compute_figure_size,
    compute_table_layout,
    is_landscape,
    is_spanning_row,
    render_document_figure,
)
from workbench.progress import report_progress
from workbench.report.document import Document
from workbench.report.figure import Figure
from workbench.report.items import Cell, Table, get_cell_text

_RESOLUTION_DPI = 96
_FONT_FAMILIES = ("Times New Roman", "Liberation Serif", "Nimbus Roman", "DejaVu Serif")
# Lengths in pixels at _RESOLUTION_DPI.
_FONT_SIZE, _TABLE_FONT_SIZE, _MEASURING_FONT_SIZE = 15, 13, 100
_FOOTER_HEIGHT = 36
_CAPTION_AND_NOTE_HEIGHT = 150
_MIN_FIRST_PART_HEIGHT = 200  # of a table that is split across pages, with its caption
_MAX_UNSPLIT_PAGE_PROPORTION = 0.7
_MARGINS = QMarginsF(64, 64, 64, 36)  # points
_CAPTION_STATE, _NOTE_STATE = 1, 2  # values of QTextBlock.userState
_STYLESHEET = f"""
h1 {{ font-size: x-large; }} h2 {{ font-size: large; margin: 20px 0 6px; }}
h3 {{ font-size: medium; margin: 14px 0 4px; }} p {{ margin: 0 0 9px; }}
a {{ color: black; text-decoration: none; }} pre {{ font-size: 11px; white-space: pre-wrap; }}
.caption {{ -qt-user-state: {_CAPTION_STATE}; }} .note {{ -qt-user-state: {_NOTE_STATE}; }}
"""
_RULE = "1px solid #000"
_applications: list[QGuiApplication] = []


def _create_font(pixel_size: int) -> QFont:
    font = QFont(_FONT_FAMILIES)
    font.setPixelSize(pixel_size)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


@lru_cache(maxsize=1024)
def _measure_text(text: str) -> float:
    """Return the width of `text` in em."""
    metrics = QFontMetricsF(_create_font(_MEASURING_FONT_SIZE))
    return metrics.horizontalAdvance(text) / _MEASURING_FONT_SIZE


def _group_quiet_rows(rows: list[AlignedRow]) -> list[list[AlignedRow]]:
    """Group each row with its standard errors. Qt has no other way to keep them on one page."""
    groups: list[list[AlignedRow]] = []
    for aligned_row in rows:
        if groups and aligned_row[0].style == "quiet":
            groups[-1].append(aligned_row)
        else:
            groups.append([aligned_row])
    return groups


def _render_panel(
    table: Table, layout: TableLayout, panel: list[ColumnLayout], page_width: float
) -> str:
    font_size = int(_TABLE_FONT_SIZE * layout.font_scale)
    proportions = compute_column_proportions(panel, page_width / font_size)
    side_padding = CELL_PADDING * font_size

    def render_cell(markup: str, attributes: str, style: str, left: float, right: float) -> str:
        padding = f"padding:2px {int(side_padding + right)}px 2px {int(side_padding + left)}px"
        return f'<td {attributes} style="{padding};{style}">{markup}</td>'

    def render_content(aligned_cell: tuple[Cell, str]) -> str:
        cell, padding = aligned_cell
        if isinstance(cell, str):
            return escape_html(cell)
        # Few fonts have a figure space, so the padding is the letter spacing of a tiny space.
        spacing = _measure_text(padding) * font_size
        style = f"font-size:1px;letter-spacing:{spacing:.2f}px"
        return f'{escape_html(cell.text)}<span style="{style}">&nbsp;</span>'

    lines = []
    if table.header:
        titles = "".join(
            render_cell(
                escape_html(table.header[column.index]),
                f'align="{"left" if column.is_text else "center"}" valign="bottom" '
                f'width="{proportion:.1%}"',
                f"font-weight:bold;border-top:{_RULE};border-bottom:{_RULE}",
                0,
                0,
            )
            for column, proportion in zip(panel, proportions, strict=True)
        )
        lines.append(f"<thead><tr>{titles}</tr></thead>")
    row_groups = _group_quiet_rows(layout.rows)
    for index, row_group in enumerate(row_groups):
        row, cells = row_group[0]
        style = f"border-top:{_RULE};" if row.style == "ruled" or not lines else ""
        style += f"border-bottom:{_RULE};" if index == len(row_groups) - 1 else ""
        style += "font-weight:bold;" if row.style == "strong" else ""
        if is_spanning_row(row):
            label = escape_html(get_cell_text(cells[0][0]))
            lines.append(f"<tr>{render_cell(label, f'colspan="{len(panel)}"', style, 0, 0)}</tr>")
            continue
        fragments = []
        for column, proportion in zip(panel, proportions, strict=True):
            stacked_cells = [row_cells[column.index] for _, row_cells in row_group]
            is_number = not (column.is_text or isinstance(stacked_cells[0][0], str))
            alignment = "left" if column.is_text else "right" if is_number else "center"
            free_width = proportion * page_width - column.content_width * font_size
            fragments.append(
                render_cell(
                    "<br>".join(map(render_content, stacked_cells)).removesuffix("<br>"),
                    f'align="{alignment}" width="{proportion:.1%}"',
                    style + ("white-space:pre" if is_number else ""),
                    INDENT * font_size if row.style == "indent" and not column.index else 0,
                    max(free_width / 2 - side_padding, 0) if is_number else 0,
                )
            )
        lines.append(f"<tr>{''.join(fragments)}</tr>")
    return (
        '<table width="100%" cellspacing="0" '
        f'style="border-collapse:collapse;margin-bottom:5px;font-size:{font_size}px">{"".join(lines)}</table>'
    )


def _render_table(page_width: float, table: Table) -> str:
    layout = compute_table_layout(table, page_width / _TABLE_FONT_SIZE, _measure_text)
    return '<p class="caption" style="margin:10px 0 4px"><small>(continued)</small></p>'.join(
        _render_panel(table, layout, panel, page_width) for panel in layout.panels
    )


def _list_unbreakable_ranges(text_document: QTextDocument) -> list[tuple[QTextBlock, QTextBlock]]:
    """Return the first and last block of each run of headings, caption, content and notes."""
    ranges: list[tuple[QTextBlock, QTextBlock]] = []
    block, is_kept_with_previous = text_document.firstBlock(), False
    while block.isValid():
        table = QTextCursor(block).currentTable()
        last_block = text_document.findBlock(table.lastPosition()) if table else block
        if ranges and (is_kept_with_previous or block.userState() == _NOTE_STATE):
            ranges[-1] = ranges[-1][0], last_block
        elif not table and block.text():  # Qt adds an empty block after each table
            ranges.append((block, last_block))
        is_kept_with_previous = not table and (
            block.blockFormat().headingLevel() > 0 or block.userState() == _CAPTION_STATE
        )
        block = last_block.next()
    return [(first, last) for first, last in ranges if first != last]


def _insert_page_breaks(text_document: QTextDocument) -> None:
    page_height, layout = text_document.pageSize().height(), text_document.documentLayout()
    for first_block, last_block in _list_unbreakable_ranges(text_document):
        report_progress()
        top = layout.blockBoundingRect(first_block).top()
        height = layout.blockBoundingRect(last_block).bottom() - top
        is_splittable = height > _MAX_UNSPLIT_PAGE_PROPORTION * page_height and any(
            isinstance(frame, QTextTable)  # an image also has a frame
            and first_block.position() < frame.firstPosition() <= last_block.position()
            for frame in text_document.rootFrame().childFrames()
        )
        required_height = _MIN_FIRST_PART_HEIGHT if is_splittable else height
        if top % page_height + required_height > page_height and top % page_height > _FONT_SIZE:
            block_format = first_block.blockFormat()
            block_format.setPageBreakPolicy(block_format.PageBreakFlag.PageBreak_AlwaysBefore)
            QTextCursor(first_block).setBlockFormat(block_format)
            # Qt's incremental layout drops the following paragraphs, so force a full layout.
            text_document.markContentsDirty(0, text_document.characterCount())


def _paint_pages(text_document: QTextDocument, writer: QPdfWriter, is_numbered: bool) -> None:
    page_size, context = text_document.pageSize(), QAbstractTextDocumentLayout.PaintContext()
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Text, Qt.GlobalColor.black)  # also in the dark theme
    context.palette = palette
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.setFont(_create_font(_TABLE_FONT_SIZE))
        for index in range(text_document.pageCount()):
            report_progress()
            if index:
                writer.newPage()
            context.clip = QRectF(0, index * page_size.height(), *page_size.toTuple())
            painter.save()
            painter.translate(0, -context.clip.top())
            painter.setClipRect(context.clip)
            text_document.documentLayout().draw(painter, context)
            painter.restore()
            if is_numbered:
                footer_rect = QRectF(0, page_size.height(), page_size.width(), _FOOTER_HEIGHT)
                alignment = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
                painter.drawText(footer_rect, alignment, str(index + 1))


def write_document(document: Document, path: Path) -> None:
    if QGuiApplication.instance() is None:  # command-line use, possibly without a display
        platform_arguments = ["-platform", "offscreen"] if sys.platform == "linux" else []
        _applications.append(QGuiApplication(["workbench", *platform_arguments]))
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(_RESOLUTION_DPI)
    writer.setTitle(document.title)
    orientations = QPageLayout.Orientation
    orientation = orientations.Landscape if is_landscape(document) else orientations.Portrait
    writer.setPageLayout(QPageLayout(QPageSize(QPageSize.PageSizeId.A4), orientation, _MARGINS))
    page_size = QSizeF(writer.width(), writer.height() - _FOOTER_HEIGHT)
    text_document, images = QTextDocument(), list[QImage]()

    def add_figure_resource(figure: Figure) -> str:
        images.append(QImage.fromData(render_document_figure(figure, "png")))
        text_document.addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(f"figure:{len(images)}"), images[-1]
        )
        width, height = compute_figure_size(
            figure,
            page_size.width() / _RESOLUTION_DPI,
            (page_size.height() - _CAPTION_AND_NOTE_HEIGHT) / _RESOLUTION_DPI,
        )
        return (
            f'<p align="center" style="margin:0"><img src="figure:{len(images)}" '
            f'width="{width * _RESOLUTION_DPI:.0f}" height="{height * _RESOLUTION_DPI:.0f}"></p>'
        )

    text_document.setDefaultFont(_create_font(_FONT_SIZE))
    text_document.setDefaultStyleSheet(_STYLESHEET)
    text_document.setDocumentMargin(0)
    text_document.documentLayout().setPaintDevice(writer)
    text_document.setHtml(
        render_html_body(document, add_figure_resource, partial(_render_table, page_size.width()))
    )
    text_document.setPageSize(page_size)
    _insert_page_breaks(text_document)
    _paint_pages(text_document, writer, document.is_report)
    path.write_bytes(buffer.data().data())
