"""Documents for export: the blocks of a single view, or of a report."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workbench.project.analysis import Analysis
from workbench.report.controls import ControlRow
from workbench.report.figure import Figure
from workbench.report.items import Code, Heading, Note, Statistics, Table
from workbench.report.page import Page
lazy from workbench.report.contents import build_content_pages


@dataclass(frozen=True)
class Subheading(Heading):
    """A heading of the second level."""


@dataclass(frozen=True)
class TextRun:
    text: str
    is_bold: bool = False
    is_italic: bool = False
    is_reference: bool = False  # `text` is the label of a table or figure, such as "Table 2"


@dataclass(frozen=True)
class Paragraph:
    runs: tuple[TextRun, ...]

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


type Block = Heading | Paragraph | Table | Note | Code | Figure


@dataclass(frozen=True)
class Document:
    blocks: list[Block]
    title: str = ""
    # A report has numbered captions and portrait pages, and is a complete document in LaTeX.
    is_report: bool = False

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    def iter_labelled_blocks(self) -> Iterator[tuple[Block, str]]:
        """Yield each block with its label, which is "" outside a report."""
        labels = assign_labels(self.blocks) if self.is_report else [""] * len(self.blocks)
        return zip(self.blocks, labels, strict=True)


def assign_labels(contents: Iterable[object]) -> list[str]:
    """Return "Table 1", "Figure 1", … for the tables and figures in `contents`, else ""."""
    counters = {"Table": itertools.count(1), "Figure": itertools.count(1)}
    nouns = (
        "Table" if isinstance(content, Table) else "Figure" if isinstance(content, Figure) else ""
        for content in contents
    )
    return [noun and f"{noun} {next(counters[noun])}" for noun in nouns]


def convert_note(note: Note) -> Paragraph:
    title_runs = [TextRun(f"{note.title}. ", is_bold=True)] if note.title else []
    return Paragraph((*title_runs, TextRun(note.text)))


def get_page_blocks(page: Page) -> list[Block]:
    items = [item.as_table() if isinstance(item, Statistics) else item for item in page.items]
    return [
        *(item for item in items if not isinstance(item, ControlRow)),
        *filter(None, [page.figure]),
    ]


def build_view_document(content: str, analysis: Analysis) -> Document:
    """`content` is a ViewId or another key of CONTENT_VIEWS. Raise UserError if it is empty."""
    pages = build_content_pages(content, analysis)
    blocks = [block for page in pages for block in get_page_blocks(page)]
    blocks.sort(key=lambda block: isinstance(block, Figure))
    return Document([*blocks, *(Note(text) for page in pages for text in page.omission_messages)])
