"""Computes the current content of a report, and converts it to a document for export."""

import copy
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from workbench.errors import UserError, format_count, format_list, quote_text, truncate_text
from workbench.project.analysis import Analysis
from workbench.project.report import (
    BlockId,
    CrossReference,
    Field,
    Report,
    ReportBlock,
    ReportHeading,
    ReportItem,
    ReportText,
    TextSpan,
)
from workbench.report.cell_keys import TableNumbers
from workbench.report.default_report import build_default_report
from workbench.report.document import (
    Block,
    Document,
    Paragraph,
    Subheading,
    TextRun,
    assign_labels,
)
from workbench.report.figure import Figure
from workbench.report.item_sources import ItemContent, ItemSource, ItemSourceCache
from workbench.report.items import Heading, Note, Table
from workbench.report.page import Page
from workbench.report.registry import VIEWS

MAX_TABLE_CELLS = 50_000
_MAX_LISTED_PROBLEMS = 3
_MAX_EXCERPT_LENGTH = 40


@dataclass(frozen=True, eq=False)
class ResolvedItem:
    """Either `content` or `problem` is set. `page.analysis` has the item's models and settings."""

    item: ReportItem
    page: Page | None
    content: ItemContent | None = None
    problem: str = ""
    numbers: TableNumbers | None = None  # for a table
    label: str = ""  # such as "Table 2"

    @property
    def default_caption(self) -> str:
        view_title = VIEWS[self.item.view_spec.view].title
        fallback = (
            f"{view_title} plot" if self.item.is_figure and "plot" not in view_title else view_title
        )
        return (self.content and self.content.title) or fallback

    @property
    def caption(self) -> str:
        return self.item.caption.strip() or self.default_caption


@dataclass(frozen=True)
class ResolvedField:
    text: str
    description: str = ""  # the origin of `text`
    problem: str = ""


@dataclass(frozen=True, eq=False)
class ResolvedReport:
    report: Report
    items: Mapping[BlockId, ResolvedItem]  # in document order, then the hidden ones
    fields: Mapping[Field, ResolvedField]
    sources: ItemSourceCache

    def list_problems(self, block: ReportBlock) -> list[str]:
        """Return the reasons why `block` cannot be exported."""
        if isinstance(block, ReportItem):
            return list(filter(None, [self.items[block.block_id].problem]))
        spans = block.spans if isinstance(block, ReportText) else ()
        fields = (self.fields[span] for span in spans if not isinstance(span, TextSpan))
        return list(dict.fromkeys(field.problem for field in fields if field.problem))

    def format_text(self, block: ReportText) -> str:
        return "".join(
            span.text if isinstance(span, TextSpan) else self.fields[span].text
            for span in block.spans
        )


def resolve_report(
    analysis: Analysis, previous: ResolvedReport | None = None, use_default: bool = False
) -> ResolvedReport:
    """Compute the project's report or, if that is empty and `use_default`, the default report.

    The pages of `previous` are reused where their inputs are unchanged. Worker threads only.
    """
    sources = ItemSourceCache(analysis, previous.sources if previous else None)
    report = analysis.project.report
    if use_default and not report.blocks:
        report = build_default_report(sources)
    resolved_items = [
        _resolve_item(item, sources.get_source(item.view_spec)) for item in report.all_items
    ]
    labels = assign_labels(item.content for item in resolved_items[: len(report.items)])
    labels += [""] * len(report.hidden_items)
    items = {
        resolved_item.item.block_id: replace(resolved_item, label=label)
        for resolved_item, label in zip(resolved_items, labels, strict=True)
    }
    fields = {field: _resolve_field(field, items) for field in report.iter_fields()}
    return ResolvedReport(report, items, fields, sources)


def _resolve_item(item: ReportItem, source: ItemSource) -> ResolvedItem:
    page, content = source.page, source.contents.get(item.item_key)
    if page is None or source.problem:
        return ResolvedItem(item, page, problem=source.problem)
    if unresolved_values := page.unresolved_settings:
        values = format_list(map(quote_text, dict.fromkeys(unresolved_values)))
        problem = f"The item was made with {values}, which the model or the data does not have."
        return ResolvedItem(item, page, problem=problem)
    if content is None:
        view_title = quote_text(VIEWS[page.view].title)
        problem = f"The view {view_title} does not show this item for the current model and data."
        return ResolvedItem(item, page, problem=problem)
    if not isinstance(content, Table):
        return ResolvedItem(item, page, content)
    if (cell_count := len(content.rows) * len(content.header)) > MAX_TABLE_CELLS:
        problem = (
            f"The table has {cell_count:,} cells, and a table in a report is limited to "
            f"{MAX_TABLE_CELLS:,}. Save it from its view as CSV or Excel."
        )
        return ResolvedItem(item, page, problem=problem)
    return ResolvedItem(
        item, page, content, numbers=source.get_numbers(item.view_spec, item.item_key)
    )


def _resolve_field(field: Field, items: Mapping[BlockId, ResolvedItem]) -> ResolvedField:
    item = items.get(field.item_id)
    if isinstance(field, CrossReference):
        if item and item.label:
            return ResolvedField(item.label, item.caption)
        problem = "The table or figure that this refers to was removed, or cannot be computed."
        return ResolvedField("missing reference", problem=problem)
    if item is None or item.numbers is None:
        reason = item.problem if item else "It was removed."
        problem = f"The table of this number is not available. {reason}"
        return ResolvedField("missing number", problem=problem)
    table_name = item.label or quote_text(item.caption)
    number = item.numbers.by_key.get(field.cell_key)
    if number is None or field.part not in number.parts:
        labels = (part.term.replace("\n", ": ") or part.text for part in field.cell_key)
        cell_name = quote_text(", ".join(label for label in labels if not label.startswith("[")))
        problem = (
            f"{table_name} has no number for {cell_name}: its row or column is gone or hidden."
        )
        return ResolvedField("missing number", problem=problem)
    description = f"{table_name}: {number.description}"
    if any(map(math.isnan, number.cell.values)):
        return ResolvedField("missing number", problem=f"{description} cannot be estimated.")
    return ResolvedField(number.format_part(field.part), description)


def _check_exportable(resolved: ResolvedReport) -> None:
    def format_block_name(block: ReportBlock) -> str:
        if isinstance(block, ReportText):
            return truncate_text(" ".join(resolved.format_text(block).split()), _MAX_EXCERPT_LENGTH)
        return resolved.items[block.block_id].caption

    problems = [
        f"{quote_text(format_block_name(block))}: {problem}"
        for block in resolved.report.blocks
        for problem in resolved.list_problems(block)
    ]
    if problems:
        raise UserError(
            f"The report was not exported, because it has {format_count(len(problems), 'problem')}"
            f". {' '.join(problems[:_MAX_LISTED_PROBLEMS])} Correct or remove each part that is "
            "marked in Report ▸ Document."
        )


def _build_paragraphs(block: ReportText, resolved: ResolvedReport) -> list[Paragraph]:
    lines: list[list[TextRun]] = [[]]
    for span in block.spans:
        if isinstance(span, TextSpan):
            for index, text in enumerate(span.text.split("\n")):
                if index:
                    lines.append([])
                if text:
                    lines[-1].append(TextRun(text, span.is_bold, span.is_italic))
            continue
        text, runs = resolved.fields[span].text, lines[-1]
        if text.startswith("<") and runs:  # "p = < 0.001" becomes "p < 0.001"
            runs[-1] = replace(runs[-1], text=re.sub(r"=\s*$", "", runs[-1].text))
        runs.append(TextRun(text, is_reference=isinstance(span, CrossReference)))
    paragraphs = (Paragraph(tuple(runs)) for runs in lines)
    return [paragraph for paragraph in paragraphs if paragraph.text.strip()]


def _iter_item_blocks(resolved_item: ResolvedItem) -> Iterator[Block]:
    match content := resolved_item.content:
        case Table():
            yield replace(content, title=resolved_item.caption)
        case Figure():
            figure = copy.copy(content)  # `replace` would recompute the density image
            figure.title = resolved_item.caption
            yield figure
        case Note():
            yield from (Paragraph((TextRun(line),)) for line in content.text.splitlines())
        case _ if content is not None:
            yield content


def build_report_document(resolved: ResolvedReport) -> Document:
    """Raise UserError if an item or a live number is not available."""
    _check_exportable(resolved)
    blocks: list[Block] = []
    for block in resolved.report.blocks:
        if isinstance(block, ReportHeading):
            if text := block.text.strip():
                blocks.append(Subheading(text) if block.is_subheading else Heading(text))
        elif isinstance(block, ReportText):
            blocks += _build_paragraphs(block, resolved)
        else:
            blocks += _iter_item_blocks(resolved.items[block.block_id])
    return Document(blocks, resolved.report.title.strip(), is_report=True)


def build_report(analysis: Analysis, previous: ResolvedReport | None = None) -> Document:
    """Return the document of the project's report, or of the default report if that is empty."""
    return build_report_document(resolve_report(analysis, previous, use_default=True))
