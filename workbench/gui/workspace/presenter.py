"""Starts a presentation from the item in view."""

from functools import cached_property, partial

from workbench.gui.controllers.context import WindowContext
from workbench.gui.results.presentation import PresentationWindow
from workbench.gui.results.slides import Slide, list_page_slides, list_report_slides, merge_slides
from workbench.gui.state import ProjectState
from workbench.project.report import BlockId
from workbench.report.composition import resolve_report

_QUEUE_NAME = "presentation"


class Presenter:
    def __init__(self, context: WindowContext, state: ProjectState) -> None:
        self._context, self._state = context, state

    @cached_property
    def window(self) -> PresentationWindow:
        window = PresentationWindow(self._state, self._context.parent)
        # The slides are a snapshot, and a plot's tooltips read the current data.
        self._state.data_changed.connect(lambda: window.isVisible() and window.close())
        return window

    def show_report(self, selected_id: BlockId | None) -> None:
        """Present the report, or the default report if it is empty, from block `selected_id`."""
        self._state.jobs.submit_job(
            _QUEUE_NAME,
            partial(resolve_report, self._state.create_analysis(), use_default=True),
            lambda resolved: self._show_slides(*list_report_slides(resolved, selected_id)),
        )

    def show_page(self, item_key: str) -> None:
        """Present the item `item_key`, among the report's items or, if none, those of its page."""
        page = self._state.page
        assert page is not None, "state.page is None, but the results are current"
        if not self._state.project.report.items:
            self._show_slides(*list_page_slides(page, item_key))
            return
        self._state.jobs.submit_job(
            _QUEUE_NAME,
            partial(resolve_report, self._state.create_analysis()),
            lambda resolved: self._show_slides(*merge_slides(resolved, page, item_key)),
        )

    def _show_slides(self, slides: list[Slide], index: int) -> None:
        if slides:
            self.window.show_slides(slides, index)
        else:
            self._context.status.show_message("There is no table or plot to present.")
