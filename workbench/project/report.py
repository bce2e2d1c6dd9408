"""The report that the user composes. It stores references to results, and never a result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from workbench.project.references import RowKey
from workbench.project.view_spec import ViewSpec

type BlockId = int  # unique in a report, and never reused

FIGURE_KEY_PREFIX = "plot."


@dataclass(frozen=True)
class KeyPart:
    """One label of a table cell: a term or level, which follows renames, or else plain text."""

    term: RowKey = ""
    text: str = ""


type CellKey = tuple[KeyPart, ...]  # the row's labels, then the column's; see `report.cell_keys`


class NumberPart(StrEnum):
    """The part of a cell that a sentence shows."""

    VALUE = "value"  # for an interval, both bounds
    LOWER_BOUND = "lower"
    UPPER_BOUND = "upper"


@dataclass(frozen=True)
class TextSpan:
    text: str  # a newline starts a paragraph
    is_bold: bool = False
    is_italic: bool = False


@dataclass(frozen=True)
class LiveNumber:
    """The current value of one cell in the table of the item `item_id`."""

    item_id: BlockId
    cell_key: CellKey
    part: NumberPart = NumberPart.VALUE


@dataclass(frozen=True)
class CrossReference:
    """The current label of the item `item_id`, such as "Table 2"."""

    item_id: BlockId


type Field = LiveNumber | CrossReference
type Span = TextSpan | LiveNumber | CrossReference


@dataclass(frozen=True)
class ReportHeading:
    text: str = ""
    is_subheading: bool = False
    block_id: BlockId = 0  # assigned by `Report.insert_blocks`


@dataclass(frozen=True)
class ReportText:
    spans: tuple[Span, ...] = ()
    block_id: BlockId = 0


@dataclass(frozen=True)
class ReportItem:
    """The table, figure or interpretation with `item_key` on the page of `view_spec`."""

    view_spec: ViewSpec
    item_key: str
    caption: str = ""  # "" selects the item's own title
    block_id: BlockId = 0

    @property
    def is_figure(self) -> bool:
        return self.item_key.startswith(FIGURE_KEY_PREFIX)


type ReportBlock = ReportHeading | ReportText | ReportItem


@dataclass(frozen=True)
class Report:
    title: str = ""
    blocks: tuple[ReportBlock, ...] = ()
    # Items that were removed from `blocks`, and still supply a live number.
    hidden_items: tuple[ReportItem, ...] = ()
    next_block_id: BlockId = 1

    @property
    def items(self) -> list[ReportItem]:
        return [block for block in self.blocks if isinstance(block, ReportItem)]

    @property
    def all_items(self) -> list[ReportItem]:
        return [*self.items, *self.hidden_items]

    def iter_fields(self) -> Iterator[Field]:
        for block in self.blocks:
            if isinstance(block, ReportText):
                yield from (span for span in block.spans if not isinstance(span, TextSpan))

    def find_index(self, block_id: BlockId) -> int | None:
        indices = (index for index, block in enumerate(self.blocks) if block.block_id == block_id)
        return next(indices, None)

    def find_block(self, block_id: BlockId) -> ReportBlock | None:
        index = self.find_index(block_id)
        return None if index is None else self.blocks[index]

    def insert_blocks(self, blocks: Iterable[ReportBlock], index: int | None = None) -> Report:
        """Insert `blocks` at `index` (default: the end), with ids from `next_block_id` on."""
        index = len(self.blocks) if index is None else index
        new_blocks = [
            replace(block, block_id=block_id)
            for block_id, block in enumerate(blocks, self.next_block_id)
        ]
        return replace(
            self,
            blocks=(*self.blocks[:index], *new_blocks, *self.blocks[index:]),
            next_block_id=self.next_block_id + len(new_blocks),
        )

    def update_block(self, block_id: BlockId, **changes: Any) -> Report:
        return self._with_blocks(
            replace(block, **changes) if block.block_id == block_id else block
            for block in self.blocks
        )

    def move_block(self, block_id: BlockId, new_index: int) -> Report:
        moved_blocks = [block for block in self.blocks if block.block_id == block_id]
        other_blocks = [block for block in self.blocks if block.block_id != block_id]
        index = max(new_index, 0)
        return self._with_blocks([*other_blocks[:index], *moved_blocks, *other_blocks[index:]])

    def remove_block(self, block_id: BlockId) -> Report:
        return self._with_blocks(block for block in self.blocks if block.block_id != block_id)

    def _with_blocks(self, blocks: Iterable[ReportBlock]) -> Report:
        report = replace(self, blocks=tuple(blocks))
        source_ids = {
            field.item_id for field in report.iter_fields() if isinstance(field, LiveNumber)
        }
        source_ids -= {block.block_id for block in report.blocks}
        return replace(
            report,
            hidden_items=tuple(item for item in self.all_items if item.block_id in source_ids),
        )
