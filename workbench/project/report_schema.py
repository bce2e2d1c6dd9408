"""The records of the report. The rules in the docstring of `schema` apply."""

from workbench.project import report
from workbench.project.record import Record
from workbench.project.settings_schema import ViewSpecRecord


class KeyPartRecord(Record, frozen=True):
    term: str = ""
    text: str = ""


class SpanRecord(Record, frozen=True, tag_field="span"):
    pass


class TextSpanRecord(SpanRecord, frozen=True, tag="text"):
    text: str
    is_bold: bool = False
    is_italic: bool = False


class LiveNumberRecord(SpanRecord, frozen=True, tag="number"):
    item_id: int
    cell_key: tuple[KeyPartRecord, ...]
    part: report.NumberPart = report.NumberPart.VALUE


class CrossReferenceRecord(SpanRecord, frozen=True, tag="reference"):
    item_id: int


class BlockRecord(Record, frozen=True, tag_field="block"):
    block_id: int


class HeadingRecord(BlockRecord, frozen=True, tag="heading"):
    text: str = ""
    is_subheading: bool = False


class TextRecord(BlockRecord, frozen=True, tag="text"):
    spans: tuple[TextSpanRecord | LiveNumberRecord | CrossReferenceRecord, ...] = ()


class ItemRecord(BlockRecord, frozen=True, tag="item"):
    view_spec: ViewSpecRecord
    item_key: str
    caption: str = ""


class ReportRecord(Record, frozen=True):
    title: str = ""
    blocks: tuple[HeadingRecord | TextRecord | ItemRecord, ...] = ()
    hidden_items: tuple[ItemRecord, ...] = ()
    next_block_id: int = 1

    def __post_init__(self) -> None:
        block_ids = [block.block_id for block in (*self.blocks, *self.hidden_items)]
        if len(set(block_ids)) < len(block_ids) or max(block_ids, default=0) >= self.next_block_id:
            raise ValueError(
                f"each block_id must be unique and less than next_block_id={self.next_block_id}"
            )


REPORT_RECORD_TYPES: dict[type, type[Record]] = {
    report.KeyPart: KeyPartRecord,
    report.TextSpan: TextSpanRecord,
    report.LiveNumber: LiveNumberRecord,
    report.CrossReference: CrossReferenceRecord,
    report.ReportHeading: HeadingRecord,
    report.ReportText: TextRecord,
    report.ReportItem: ItemRecord,
    report.Report: ReportRecord,
}
