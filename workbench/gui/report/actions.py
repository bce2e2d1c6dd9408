"""The report commands that other sections of the window execute."""

from collections.abc import Callable
from dataclasses import replace

from workbench.gui.state import ProjectState
from workbench.project.report import Report
from workbench.report.page import KeyedItem
lazy from workbench.report.item_capture import capture_item


def update_report(state: ProjectState, transform: Callable[[Report], Report]) -> None:
    state.update_project(lambda project: replace(project, report=transform(project.report)))


def add_to_report(state: ProjectState, content: KeyedItem) -> str:
    """Append `content`, an item of `state.page`, to the report. Return a status message."""
    assert state.page is not None, "state.page is None, but one of its items is displayed"
    if content.key not in state.page.get_keyed_items():
        return "Only a table, a figure or an interpretation can be added to the report."
    item = capture_item(state.page, content.key)
    if any(
        (other.view_spec, other.item_key) == (item.view_spec, item.item_key)
        for other in state.project.report.items
    ):
        return "The report already has this item."
    update_report(state, lambda report: report.insert_blocks([item]))
    return "Added to the report. It follows later changes to the data and the models."
