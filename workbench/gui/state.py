"""The open project, its undo history and its computed results. Shared by all panes."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.data.arrays import Ints
from workbench.data.dataset import Dataset
from workbench.errors import UserError
from workbench.gui.jobs import JobScheduler
from workbench.project.analysis import Analysis
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.result_cache import ResultCache
from workbench.project.view_id import ViewId
from workbench.report.levels import ModelLevels, collect_model_levels
from workbench.report.page import Page
from workbench.report.registry import VIEWS, render_view
lazy from workbench.rscript.preview import add_script

_NO_SAVED_VERSION = -1


@dataclass(frozen=True)
class _HistoryEntry:
    project: Project
    version: int


@dataclass(frozen=True)
class _PageResult:
    view_id: ViewId
    page: Page
    levels: ModelLevels
    unavailable_views: Mapping[ViewId, str]


def _select_available_view(view_id: ViewId, unavailable_views: Container[ViewId]) -> ViewId:
    """Return `view_id` if it is available, else the first available view of its section."""
    section_views = (view.id for view in VIEWS.values() if view.section == VIEWS[view_id].section)
    return next(
        (item for item in (view_id, *section_views) if item not in unavailable_views), view_id
    )


def _get_history_key(project: Project) -> tuple[Any, ...]:
    """Return a key that differs between projects if the change is undoable and needs saving.

    Selecting another model or plot does not change the key.
    """
    fields_excluded_from_equality = [(model.name, model.hypotheses) for model in project.models]
    return replace(
        project,
        active_model_id=project.model_ids[0],
        view_settings=project.view_settings.get_undoable(),
    ), fields_excluded_from_equality


class ProjectState(QObject):
    changed = Signal()  # the project or view changed; results are stale until `page_ready`
    project_opened = Signal()
    data_changed = Signal()
    page_ready = Signal()
    selection_changed = Signal()

    def __init__(self, jobs: JobScheduler) -> None:
        super().__init__(jobs)
        self.jobs = jobs
        self.view = self._requested_view = ViewId.SUMMARY  # they differ if that is unavailable
        self.unavailable_views: Mapping[ViewId, str] = {}  # with the reason for each
        self.is_document_shown = False  # the report's editor is shown in place of `view`
        self.page: Page | None = None
        self.levels = ModelLevels()
        self.is_stale = True
        self.selection: Ints = np.empty(0, np.intp)  # ascending row indices into `data`
        self._history: list[_HistoryEntry] = []
        self._history_index = self._latest_version = self.saved_version = 0
        self._pipeline_result: PipelineResult | None = None
        self._result_cache = ResultCache()

    @property
    def is_open(self) -> bool:
        return bool(self._history)

    @property
    def project(self) -> Project:
        return self._history[self._history_index].project

    @property
    def version(self) -> int:
        return self._history[self._history_index].version

    @property
    def has_unsaved_changes(self) -> bool:
        return self.is_open and self.version != self.saved_version

    @property
    def pipeline_result(self) -> PipelineResult:
        """The latest pipeline result. It is older than `project` while the pipeline runs."""
        assert self._pipeline_result is not None
        return self._pipeline_result

    @property
    def data(self) -> Dataset:
        return self.pipeline_result.data

    @property
    def is_data_current(self) -> bool:
        return (
            self.pipeline_result.is_current_for(self.project)
            and not self.pipeline_result.step_error
        )

    def create_analysis(self) -> Analysis:
        """Return a snapshot of the project and its result cache to pass to a worker thread."""
        return Analysis(self.project, self._pipeline_result, self._result_cache)

    def open_project(
        self, project: Project, pipeline_result: PipelineResult, is_saved: bool = True
    ) -> None:
        self._latest_version += 1
        self._history, self._history_index = [_HistoryEntry(project, self._latest_version)], 0
        self.saved_version = self._latest_version if is_saved else _NO_SAVED_VERSION
        self.view, self.page, self.levels, self._result_cache = (
            ViewId.SUMMARY,
            None,
            ModelLevels(),
            ResultCache(),
        )
        self._requested_view, self.is_document_shown = self.view, False
        self.project_opened.emit()
        self._set_pipeline_result(pipeline_result)
        self.refresh_results()

    def mark_unsaved(self) -> None:
        self.saved_version = _NO_SAVED_VERSION

    def update_project(
        self, transform: Callable[[Project], Project], pipeline_result: PipelineResult | None = None
    ) -> None:
        """Replace the project with `transform(project)`.

        `pipeline_result` is the new project's data, if a preview has already computed it.
        """
        project = transform(self.project)
        if _get_history_key(project) != _get_history_key(self.project):
            self._latest_version += 1
            self._history_index += 1
            self._history[self._history_index :] = [_HistoryEntry(project, self._latest_version)]
        elif project == self.project:
            return
        else:
            self._history[self._history_index] = _HistoryEntry(project, self.version)
        if pipeline_result and pipeline_result.is_current_for(project):
            self._set_pipeline_result(pipeline_result)
        self.refresh_results()

    def update_model(self, **changes: Any) -> None:
        self.update_project(lambda project: project.update_model(**changes))

    @property
    def can_undo(self) -> bool:
        return self._history_index > 0

    @property
    def can_redo(self) -> bool:
        return self._history_index + 1 < len(self._history)

    def undo_change(self) -> None:
        self._history_index -= self.can_undo
        self.refresh_results()

    def redo_change(self) -> None:
        self._history_index += self.can_redo
        self.refresh_results()

    def show_view(self, view: ViewId) -> None:
        self.view = self._requested_view = view
        self.is_document_shown = False
        self.refresh_results()

    def show_document(self) -> None:
        self.is_document_shown = True
        self.refresh_results()

    def select_rows(self, row_indices: Ints | Sequence[int]) -> None:
        self.selection = np.asarray(row_indices, np.intp)
        self.selection_changed.emit()

    def refresh_results(self) -> None:
        self.is_stale = True
        if self.pipeline_result.is_current_for(self.project):
            self.jobs.cancel_queue("data")
            self._compute_page(include_slow_results=False)
        else:
            self.jobs.cancel_queue("view")
            analysis = self.create_analysis()
            self.jobs.submit_job(
                "data", lambda: analysis.pipeline_result, self._handle_pipeline_result
            )
        self.changed.emit()

    def _handle_pipeline_result(self, pipeline_result: PipelineResult) -> None:
        self._set_pipeline_result(pipeline_result)
        self._compute_page(include_slow_results=False)

    def _set_pipeline_result(self, pipeline_result: PipelineResult) -> None:
        if (
            self._pipeline_result is None
            or pipeline_result.data.row_numbers is not self.data.row_numbers
        ):
            self.selection = np.empty(0, np.intp)
        self._pipeline_result = pipeline_result
        self.data_changed.emit()

    def _compute_page(self, include_slow_results: bool) -> None:
        requested_view, analysis = self._requested_view, self.create_analysis()
        is_document_shown = self.is_document_shown

        def compute_result() -> _PageResult:
            reasons = {view.id: view.get_unavailable_reason(analysis) for view in VIEWS.values()}
            unavailable_views = {view_id: reason for view_id, reason in reasons.items() if reason}
            view_id = _select_available_view(requested_view, unavailable_views)
            add_content = add_script if view_id == ViewId.R_SCRIPT else None
            page = (
                Page(analysis)
                if is_document_shown
                else render_view(view_id, analysis, include_slow_results, add_content)
            )
            return _PageResult(view_id, page, collect_model_levels(analysis), unavailable_views)

        def handle_error(error: UserError) -> None:
            page = Page(analysis)
            page.add_note(str(error), "problem")
            self._handle_page_result(
                _PageResult(self.view, page, ModelLevels(), self.unavailable_views)
            )

        self.jobs.submit_job("view", compute_result, self._handle_page_result, handle_error)

    def _handle_page_result(self, result: _PageResult) -> None:
        self.view, self.page, self.levels = result.view_id, result.page, result.levels
        self.unavailable_views, self.is_stale = result.unavailable_views, False
        self.page_ready.emit()
        if self.page.is_partial:
            self._compute_page(include_slow_results=True)
