"""The main window: menus, status bar, and either the start screen or the workspace.

This module must not import numpy or another large library, even indirectly. The workspace module is
imported on a worker thread after the window is shown.
"""

import gc
from functools import cached_property, partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from workbench.gui.chrome.start_screen import StartScreen, get_recent_files, load_example_index
from workbench.gui.chrome.status import Banners, StatusBar
from workbench.gui.chrome.top_bar import TopBar
from workbench.gui.commands.catalog import Command, Precondition
from workbench.gui.commands.menus import MENUS, DynamicMenu
from workbench.gui.commands.registry import CommandRegistry, MenuItem
from workbench.gui.controllers.context import WindowContext
from workbench.gui.dialogs.crash import show_crash_report
from workbench.gui.dialogs.paths import prompt_open_path
from workbench.gui.jobs import BACKGROUND_QUEUES, JobScheduler
from workbench.gui.widgets import (
    Handler,
    create_column_layout,
    create_container,
    theme,
)
from workbench.gui.widgets.focus import move_focus
lazy from workbench.gui.commands.palette import CommandPalette
lazy from workbench.gui.dialogs.manual import ManualDialog
lazy from workbench.gui.workspace.bindings import create_workspace
lazy from workbench.gui.workspace.palette_entries import list_workspace_entries
lazy from workbench.gui.workspace.workspace import Workspace

_DEFAULT_WIDTH = 1440
_DEFAULT_HEIGHT = 900
_MIN_SIZE = (640, 400)  # fixed, so that large text never extends the window beyond the screen
_FRAME_WIDTH = 4  # screen space reserved for the window manager's decorations
_FRAME_HEIGHT = 30
_WORKSPACE_LOAD_DELAY_MS = 30

_open_windows: set[Window] = set()


def open_window(path: Path | None = None) -> Window:
    window = Window()
    _open_windows.add(window)
    window.show()
    if path:
        window.open_path(path)
    return window


def _list_appearances() -> list[MenuItem]:
    return [
        MenuItem(name, partial(theme.set_appearance, name), name == theme.get_appearance())
        for name in theme.APPEARANCES
    ]


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.jobs: JobScheduler = JobScheduler(self)
        self.status, self.banners, self.stack = StatusBar(self.jobs), Banners(), QStackedWidget()
        self.start_screen = StartScreen(
            self.prompt_open_file, self.paste_table, self.create_table, self.open_path
        )
        self.stack.addWidget(self.start_screen)
        self.commands = CommandRegistry(self)
        self.top_bar = TopBar(self.commands)
        body = create_column_layout(self.top_bar, self.banners, self.stack, spacing=0)
        body.setStretch(2, 1)
        self.setCentralWidget(create_container(body))
        self.setStatusBar(self.status)
        self.setMinimumSize(*_MIN_SIZE)
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._pending_handlers: list[Handler] = []
        self._is_loaded = self._is_close_confirmed = False
        self._bind_commands()
        for menu in MENUS:
            self.commands.populate_menu(self.menuBar().addMenu(menu.title), menu)
        self.jobs.user_error_raised.connect(
            lambda error: self.banners.show_banner("file", str(error))
        )
        self.jobs.unexpected_error_raised.connect(show_crash_report)
        self.jobs.activity_changed.connect(self.update_commands)
        screen_rect = self.screen().availableGeometry()
        self.resize(
            min(_DEFAULT_WIDTH, screen_rect.width() - _FRAME_WIDTH),
            min(_DEFAULT_HEIGHT, screen_rect.height() - _FRAME_HEIGHT),
        )
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.update_commands()
        self.start_screen.open_button.setFocus()
        # Evaluating the lazy name `create_workspace` imports its module, here on a worker thread.
        QTimer.singleShot(
            _WORKSPACE_LOAD_DELAY_MS,
            self,
            lambda: self.jobs.submit_job(
                "load", lambda: create_workspace, lambda _: self._handle_workspace_loaded()
            ),
        )

    @cached_property
    def workspace(self) -> Workspace:
        context = WindowContext(self, self.jobs, self.status, self.banners, open_window)
        workspace = create_workspace(context, self.commands, self.top_bar.section_tabs)
        self.stack.addWidget(workspace)
        state = workspace.state
        state.project_opened.connect(lambda: self.stack.setCurrentWidget(workspace))
        for signal in (state.changed, state.page_ready, state.selection_changed):
            signal.connect(self.update_commands)
        return workspace

    def _handle_workspace_loaded(self) -> None:
        if not gc.get_freeze_count():
            # Objects created by imports are never garbage, and scanning them slows each collection.
            gc.freeze()
        self.workspace.save_controller.recovery.offer_recovery()
        self._is_loaded = True
        while self._pending_handlers:
            self._pending_handlers.pop(0)()

    def _run_when_loaded(self, handler: Handler) -> None:
        if self._is_loaded:
            handler()
        else:
            self._pending_handlers.append(handler)

    def open_path(self, path: Path) -> None:
        self._run_when_loaded(lambda: self.workspace.import_controller.open_path(path))

    def prompt_open_file(self) -> None:
        if path := prompt_open_path(self, "Open data or a project"):
            self.open_path(path)

    def paste_table(self) -> None:
        self._run_when_loaded(lambda: self.workspace.source_controller.import_clipboard())

    def create_table(self) -> None:
        self._run_when_loaded(lambda: self.workspace.import_controller.create_table())

    def show_help(self, page_name: str) -> None:
        (self.findChild(ManualDialog) or ManualDialog(self)).show_page(page_name)

    def _bind_commands(self) -> None:
        self.commands.handlers |= {
            Command.NEW_TABLE: self.create_table,
            Command.OPEN: self.prompt_open_file,
            Command.PASTE_TABLE: self.paste_table,
            Command.NEW_WINDOW: open_window,
            Command.CLOSE_WINDOW: self.close,
            Command.QUIT: QApplication.closeAllWindows,
            Command.CANCEL_JOBS: self.jobs.cancel_foreground_jobs,
            Command.SHOW_PALETTE: self._show_palette,
            Command.INCREASE_TEXT_SCALE: partial(theme.adjust_text_scale, 1),
            Command.DECREASE_TEXT_SCALE: partial(theme.adjust_text_scale, -1),
            Command.RESET_TEXT_SCALE: partial(theme.set_text_scale, 1.0),
            Command.MANUAL: partial(self.show_help, "first-analysis.md"),
            Command.LICENCES: partial(self.show_help, "installing.md"),
        }
        self.commands.item_providers |= {
            DynamicMenu.RECENT_FILES: self._list_recent_files,
            DynamicMenu.EXAMPLES: self._list_examples,
            DynamicMenu.APPEARANCE: _list_appearances,
        }

    def _list_recent_files(self) -> list[MenuItem]:
        items = [MenuItem(str(path), partial(self.open_path, path)) for path in get_recent_files()]
        return items or [MenuItem("No files yet", None)]

    def _list_examples(self) -> list[MenuItem]:
        return [
            MenuItem(title, partial(self.open_path, path))
            for path, (title, _) in load_example_index().items()
        ]

    @cached_property
    def command_palette(self) -> CommandPalette:
        return CommandPalette(self)

    def _show_palette(self) -> None:
        is_open = Precondition.PROJECT in self._get_satisfied_preconditions()
        entries = list_workspace_entries(self.workspace) if is_open else []
        entries += (entry for menu in MENUS for entry in self.commands.list_palette_entries(menu))
        self.command_palette.show_entries(entries)

    def _get_satisfied_preconditions(self) -> set[Precondition]:
        preconditions = {Precondition.NONE}
        if any(job.queue_name not in BACKGROUND_QUEUES for job in self.jobs.active_jobs):
            preconditions.add(Precondition.BUSY)
        if self._is_loaded:
            preconditions |= self.workspace.get_satisfied_preconditions()
        return preconditions

    def update_commands(self) -> None:
        preconditions = self._get_satisfied_preconditions()
        self.commands.update_actions(preconditions)
        self.top_bar.export_button.setEnabled(Precondition.PROJECT in preconditions)

    @override
    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        path = next((path for path in paths if path.suffix.lower() == ".shp"), paths[0])
        QTimer.singleShot(0, self, partial(self.open_path, path))  # after the drag has ended

    def close_without_confirmation(self) -> None:
        self._is_close_confirmed = True
        self.close()

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_loaded and not self._is_close_confirmed:
            self.workspace.commit_typed_text()
        if (
            self._is_loaded
            and not self._is_close_confirmed
            and self.workspace.state.has_unsaved_changes
        ):
            event.ignore()
            self.workspace.save_controller.confirm_unsaved_changes(
                lambda: QTimer.singleShot(0, self, self.close_without_confirmation)
            )
            return
        QSettings().setValue("geometry", self.saveGeometry())
        self.jobs.stop_workers()
        if self._is_loaded:
            self.workspace.close_session()
        _open_windows.discard(self)
