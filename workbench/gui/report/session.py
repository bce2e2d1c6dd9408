"""The state that the panes of the report editor share: the selection and the computed report."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from workbench.gui.report.actions import update_report
from workbench.gui.report.text_editor import SpanClipboard
from workbench.gui.state import ProjectState
from workbench.project.report import BlockId, Report, ReportBlock
from workbench.report.composition import ResolvedItem, ResolvedReport, resolve_report
from workbench.report.item_sources import get_result_inputs

QUEUE_NAME = "report"


class ReportSession(QObject):
    changed = Signal()  # the report, its results or the selection
    reset = Signal()  # another project was opened, so block ids have new meanings
    scroll_requested = Signal(int, bool)  # block id, and whether to start editing it

    def __init__(self, state: ProjectState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.resolved: ResolvedReport | None = None  # may be older than `report`
        self.selected_id: BlockId | None = None
        self.clipboard = SpanClipboard()
        self.is_cancelled = False
        self._is_active = False
        self._requested_inputs: tuple[object, Report] | None = None
        self._resolved_inputs: object = None
        state.changed.connect(self.refresh_report)
        state.project_opened.connect(self._handle_project_opened)
        state.jobs.job_cancelled.connect(self._handle_cancellation)

    @property
    def report(self) -> Report:
        return self.state.project.report

    @property
    def selected_block(self) -> ReportBlock | None:
        return None if self.selected_id is None else self.report.find_block(self.selected_id)

    @property
    def is_stale(self) -> bool:
        """Whether the data or a model has changed since `resolved` was computed."""
        return self._resolved_inputs != get_result_inputs(self.state.project)

    def find_item(self, block_id: BlockId) -> ResolvedItem | None:
        return self.resolved.items.get(block_id) if self.resolved else None

    def set_active(self, is_active: bool) -> None:
        """The report is computed only while the editor is visible."""
        self._is_active = is_active
        if is_active:
            self.refresh_report()
        elif self.state.jobs.is_busy(QUEUE_NAME):
            self.state.jobs.cancel_queue(QUEUE_NAME)
            self._requested_inputs = None

    def _handle_project_opened(self) -> None:
        self.state.jobs.cancel_queue(QUEUE_NAME)
        self.resolved = self.selected_id = self._requested_inputs = self._resolved_inputs = None
        self.clipboard = SpanClipboard()
        self.reset.emit()

    def _handle_cancellation(self, queue_name: str) -> None:
        if queue_name == QUEUE_NAME:
            self._requested_inputs, self.is_cancelled = None, True
            self.changed.emit()

    def refresh_report(self) -> None:
        if not (self._is_active and self.state.is_open):
            return
        inputs = get_result_inputs(self.state.project)
        if (inputs, self.report) != self._requested_inputs:
            self._requested_inputs, self.is_cancelled = (inputs, self.report), False
            task = partial(resolve_report, self.state.create_analysis(), self.resolved)
            self.state.jobs.submit_job(QUEUE_NAME, task, partial(self._handle_result, inputs))
        self.changed.emit()

    def _handle_result(self, inputs: object, resolved: ResolvedReport) -> None:
        self.resolved, self._resolved_inputs = resolved, inputs
        self.changed.emit()

    def start_from_default(self) -> None:
        inputs = get_result_inputs(self.state.project)

        def adopt_report(resolved: ResolvedReport) -> None:
            self.resolved, self._resolved_inputs = resolved, inputs
            self.update_report(lambda _: resolved.report)

        task = partial(resolve_report, self.state.create_analysis(), use_default=True)
        self._requested_inputs = None  # any change to the project then replaces this job
        self.state.jobs.submit_job(QUEUE_NAME, task, adopt_report)

    def update_report(self, transform: Callable[[Report], Report]) -> None:
        update_report(self.state, transform)

    def update_block(self, block_id: BlockId, **changes: Any) -> None:
        self.update_report(lambda report: report.update_block(block_id, **changes))

    def select_block(self, block_id: BlockId | None) -> None:
        if block_id != self.selected_id:
            self.selected_id = block_id
            self.changed.emit()

    def scroll_to_block(self, block_id: BlockId, start_editing: bool = False) -> None:
        self.select_block(block_id)
        self.scroll_requested.emit(block_id, start_editing)

    def add_block(self, block: ReportBlock, index: int | None = None) -> None:
        """Insert and edit `block`. The default `index` is after the selected block, or last."""
        if index is None and (selected_block := self.selected_block):
            index = self.report.blocks.index(selected_block) + 1
        block_id = self.report.next_block_id
        self.update_report(lambda report: report.insert_blocks([block], index))
        self.scroll_to_block(block_id, start_editing=True)

    def move_block(self, block_id: BlockId, new_index: int) -> None:
        self.update_report(lambda report: report.move_block(block_id, new_index))
        self.scroll_to_block(block_id)

    def remove_block(self, block_id: BlockId) -> None:
        index = self.report.find_index(block_id) or 0
        self.update_report(lambda report: report.remove_block(block_id))
        if block_id == self.selected_id:
            neighbours = self.report.blocks[: index + 1]
            self.select_block(neighbours[-1].block_id if neighbours else None)
