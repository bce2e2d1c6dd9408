"""The two levels of navigation: sections, and the row of views in the current section."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from workbench.gui.state import ProjectState
from workbench.gui.widgets import TabBar
from workbench.project.view_id import ViewId
from workbench.report.registry import VIEWS
from workbench.report.view import Section

DOCUMENT_TITLE = "Document"
_SECTIONS = tuple(Section)


@dataclass(frozen=True)
class Destination:
    """A view, or the report's document if `view_id` is None."""

    view_id: ViewId | None

    @property
    def title(self) -> str:
        return VIEWS[self.view_id].title if self.view_id else DOCUMENT_TITLE

    @property
    def section(self) -> Section:
        return VIEWS[self.view_id].section if self.view_id else Section.REPORT

    @property
    def shows_builder(self) -> bool:
        return self.view_id is not None and VIEWS[self.view_id].shows_builder


DOCUMENT = Destination(None)
DESTINATIONS = tuple(
    sorted((DOCUMENT, *map(Destination, VIEWS)), key=lambda item: _SECTIONS.index(item.section))
)


class Navigator(QObject):
    """Keeps both tab bars in step with the state. Each section returns to its last view."""

    destination_changed = Signal()

    def __init__(self, state: ProjectState, section_tabs: TabBar, view_tabs: TabBar) -> None:
        super().__init__(state)
        self._state, self._section_tabs, self._view_tabs = state, section_tabs, view_tabs
        self._last_destinations: dict[Section, Destination] = {}
        self._shown_destination: Destination | None = None
        section_tabs.tab_selected.connect(lambda index: self.show_section(_SECTIONS[index]))
        view_tabs.tab_selected.connect(
            lambda index: self.show_destination(self.list_destinations(self.current.section)[index])
        )
        state.project_opened.connect(self._last_destinations.clear)
        state.changed.connect(self._update_tabs)
        state.page_ready.connect(self._update_tabs)

    @property
    def current(self) -> Destination:
        return DOCUMENT if self._state.is_document_shown else Destination(self._state.view)

    def is_offered(self, destination: Destination) -> bool:
        return (
            destination in (DOCUMENT, self.current)
            or destination.view_id not in self._state.unavailable_views
        )

    def list_destinations(self, section: Section) -> Sequence[Destination]:
        return [item for item in DESTINATIONS if item.section == section and self.is_offered(item)]

    def show_destination(self, destination: Destination) -> None:
        if destination.view_id:
            self._state.show_view(destination.view_id)
        else:
            self._state.show_document()

    def show_section(self, section: Section) -> None:
        destinations = self.list_destinations(section)
        last_destination = self._last_destinations.get(section, destinations[0])
        self.show_destination(
            last_destination if last_destination in destinations else destinations[0]
        )

    def show_adjacent_view(self, offset: int) -> None:
        """Move `offset` views to the right, continuing into the next section."""
        destinations = [item for item in DESTINATIONS if self.is_offered(item)]
        index = destinations.index(self.current) + offset
        self.show_destination(destinations[index % len(destinations)])

    def _update_tabs(self) -> None:
        current = self._last_destinations[self.current.section] = self.current
        self._section_tabs.set_tabs(
            [section.label for section in _SECTIONS], _SECTIONS.index(current.section)
        )
        if self._section_tabs.isHidden():
            for index, section in enumerate(_SECTIONS):
                self._section_tabs.setTabToolTip(index, f"{section.question} (Ctrl+{index + 1})")
            self._section_tabs.show()
        self._section_tabs.set_badge(
            _SECTIONS.index(Section.REPORT), len(self._state.project.report.items), "item"
        )
        destinations = self.list_destinations(current.section)
        self._view_tabs.set_tabs([item.title for item in destinations], destinations.index(current))
        if current != self._shown_destination:
            self._shown_destination = current
            self.destination_changed.emit()
