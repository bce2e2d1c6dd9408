"""Selects the items that a presentation shows, and their order."""

from dataclasses import dataclass

from workbench.project.report import BlockId
from workbench.report.composition import ResolvedItem, ResolvedReport
from workbench.report.item_capture import capture_item
from workbench.report.item_sources import ItemContent
from workbench.report.items import Heading, Note, Statistics
from workbench.report.page import Page
from workbench.report.registry import VIEWS


@dataclass(frozen=True, eq=False)
class Slide:
    title: str
    content: ItemContent


def list_page_slides(page: Page, current_key: str) -> tuple[list[Slide], int]:
    """Return a slide for each item of `page`, and the index of the item `current_key`."""
    heading = next((item.text for item in page.items if isinstance(item, Heading)), "")
    slides = {}
    for key, item in page.get_keyed_items().items():
        content = item.as_table() if isinstance(item, Statistics) else item
        title = content.title or VIEWS[page.view].title
        slides[key] = Slide(f"{heading}: {title}" if heading not in title else title, content)
    return list(slides.values()), list(slides).index(current_key) if current_key in slides else 0


def list_report_slides(
    resolved: ResolvedReport, selected_id: BlockId | None
) -> tuple[list[Slide], int]:
    """Return a slide for each item of the report, and the index of the block `selected_id`."""
    block_ids = [item.block_id for item in resolved.report.items]
    slides = [_create_report_slide(resolved.items[block_id]) for block_id in block_ids]
    return slides, block_ids.index(selected_id) if selected_id in block_ids else 0


def merge_slides(resolved: ResolvedReport, page: Page, current_key: str) -> tuple[list[Slide], int]:
    """Return the report's slides, and the index of the item `current_key` of `page`.

    That item is inserted first if the report does not have it.
    """
    page_slides, index = list_page_slides(page, current_key)
    if not page_slides:
        return list_report_slides(resolved, None)
    current = capture_item(page, list(page.get_keyed_items())[index])
    for item in resolved.report.items:
        if (item.view_spec, item.item_key) == (current.view_spec, current.item_key):
            return list_report_slides(resolved, item.block_id)
    return [page_slides[index], *list_report_slides(resolved, None)[0]], 0


def _create_report_slide(item: ResolvedItem) -> Slide:
    title = f"{item.label}. {item.caption}" if item.label else item.caption
    return Slide(title, item.content or Note(item.problem))
