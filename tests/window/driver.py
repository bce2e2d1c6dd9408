"""Drive the window with simulated mouse and keyboard events on its real widgets."""

import time

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QTabBar,
    QWidget,
)

from workbench.gui.results.item_views import StatisticsView, TableBlock
from workbench.gui.window import open_window
from workbench.report.registry import VIEWS

LEFT_BUTTON = Qt.MouseButton.LeftButton
WINDOW_SIZE = (1366, 768)
TAB_SCROLL_BUTTONS_WIDTH = 40
DEFAULT_TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.001
DIALOG_POLL_INTERVAL_MS = 10
# Intervals of the window's single-shot timers that wait_until_idle waits for.
DEBOUNCE_INTERVALS_MS = (0, 40, 150, 350)


def process_events():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class WindowDriver:
    def __init__(self):
        self.window = open_window()
        self.window.resize(*WINDOW_SIZE)
        self.wait_until(lambda: self.window.stack.count() == 2)
        self.workspace = self.window.workspace
        self.state, self.builder, self.results = (
            self.workspace.state,
            self.workspace.builder,
            self.workspace.results,
        )
        self.click_count = 0

    def close_window(self):
        # QTest's double-click sends no release, and Qt keeps the button state between tests.
        QTest.mouseRelease(self.window, Qt.MouseButton.LeftButton, pos=QPoint(1, 1))
        for dialog in self.window.findChildren(QDialog):
            dialog.close()
        self.window.close_without_confirmation()
        self.window.deleteLater()
        process_events()

    def wait_until(self, condition, timeout_seconds=DEFAULT_TIMEOUT_SECONDS):
        deadline = time.monotonic() + timeout_seconds
        process_events()
        while not condition():
            assert time.monotonic() < deadline, f"condition is false after {timeout_seconds=}"
            time.sleep(POLL_INTERVAL_SECONDS)
            process_events()

    def wait_until_idle(self):
        """Wait until no job is running and no debounce timer is active."""

        def has_pending_debounce():
            timers = self.window.findChildren(QTimer)
            return any(
                timer.isActive()
                and timer.isSingleShot()
                and timer.interval() in DEBOUNCE_INTERVALS_MS
                for timer in timers
            )

        self.wait_until(lambda: not self.window.jobs.is_busy() and not has_pending_debounce())

    def open_file(self, path):
        self.window.open_path(path)
        self.wait_until_idle()

    def click_widget(self, widget, point=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        self.click_count += 1
        QTest.mouseClick(
            widget,
            LEFT_BUTTON,
            pos=point or QPoint(min(10, widget.width() // 2), widget.height() // 2),
        )
        self.wait_until_idle()

    def click_button(self, text):
        buttons = (self.visible_dialog or self.window).findChildren(QAbstractButton)
        self.click_widget(
            next(
                button
                for button in buttons
                if button.isVisible() and text in (button.text(), button.accessibleName())
            )
        )

    def select_tab(self, text):
        """Click a tab. For a view in another section, click that section first."""
        view = next((view for view in VIEWS.values() if view.title == text), None)
        if view and self.workspace.navigator.current.section != view.section:
            self.select_tab(view.section.label)
            if self.workspace.navigator.current.view_id == view.id:
                return
        tab_bars = [bar for bar in self.window.findChildren(QTabBar) if bar.isVisible()]
        bar, index = next(
            (tab_bar, tab_index)
            for tab_bar in tab_bars
            for tab_index in range(tab_bar.count())
            if tab_bar.tabText(tab_index) == text
        )
        if (
            not bar.rect()
            .adjusted(0, 0, -TAB_SCROLL_BUTTONS_WIDTH, 0)
            .contains(bar.tabRect(index).center())
        ):
            bar.setCurrentIndex(index)  # scrolls the tab into view
        self.click_widget(bar, bar.tabRect(index).center())

    def open_view(self, view_id):
        self.select_tab(VIEWS[view_id].title)

    def list_offered_views(self):
        return [view_id for view_id in VIEWS if view_id not in self.state.unavailable_views]

    def move_pointer(self, widget):
        """Move the pointer onto `widget`, which sends it an Enter event."""
        center = widget.mapTo(self.window, widget.visibleRegion().boundingRect().center())
        # Qt discards a move to the last pointer position, which an earlier test may have set.
        QTest.mouseMove(self.window.windowHandle(), center - QPoint(1, 0))
        QTest.mouseMove(self.window.windowHandle(), center)
        self.wait_until_idle()

    def click_item(self, view, text, double_click=False):
        model = view.model()
        index = next(
            row_index
            for row in range(model.rowCount())
            if (row_index := model.index(row, 0)).data().split("  ")[0] == text
        )
        view.scrollTo(index)
        self.click_widget(view.viewport(), view.visualRect(index).center())
        if double_click:
            QTest.mouseDClick(view.viewport(), LEFT_BUTTON, pos=view.visualRect(index).center())
            self.wait_until_idle()

    def add_variables(self, *names):
        for name in names:
            self.click_item(self.builder.variables.list_view, name, double_click=True)

    def select_option(self, combo_box, text):
        combo_box.showPopup()
        self.click_count += 2
        view = combo_box.view()
        view.setCurrentIndex(combo_box.model().index(combo_box.findText(text), 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.wait_until_idle()

    def click_menu_item(self, menu, text):
        menu.popup(self.window.mapToGlobal(QPoint(50, 50)))
        process_events()
        self.click_count += 1
        action = next(
            action for action in menu.actions() if action.text().replace("&", "").startswith(text)
        )
        assert action.isEnabled()
        self.click_widget(menu, menu.actionGeometry(action).center())

    def click_menu_bar_item(self, title, text):
        self.click_menu_item(
            next(
                action.menu()
                for action in self.window.menuBar().actions()
                if action.text() == f"&{title}"
            ),
            text,
        )

    def type_text(self, widget, text):
        widget.setFocus()
        widget.selectAll()
        QTest.keyClicks(widget, text)
        if popup := QApplication.activePopupWidget():
            popup.hide()
        self.wait_until_idle()

    def enter_formula(self, text):
        self.builder.formula_edit.setPlainText(text)
        QTest.keyClick(self.builder.formula_edit, Qt.Key.Key_Return)
        self.wait_until_idle()

    def find_widget(self, accessible_name):
        widgets = (self.visible_dialog or self.window).findChildren(QWidget)
        return next(
            widget
            for widget in widgets
            if widget.isVisible() and widget.accessibleName() == accessible_name
        )

    def schedule_file_selection(self, path):
        """Enter `path` in the next file dialog that opens, and accept the dialog."""

        def submit_path():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QFileDialog):
                self.click_count += 2
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
                dialog.accept()
            else:
                QTimer.singleShot(DIALOG_POLL_INTERVAL_MS, submit_path)

        QTimer.singleShot(DIALOG_POLL_INTERVAL_MS, submit_path)

    @property
    def visible_dialog(self):
        return next(
            (dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()), None
        )

    def get_table_cells(self, title_prefix=""):
        blocks = [
            widget
            for widget in self.results.page_view.visible_widgets
            if isinstance(widget, TableBlock)
        ]
        model = next(
            block.view.model()
            for block in blocks
            if block.view.table.title.startswith(title_prefix)
        )
        return [
            [model.index(row, column).data() for column in range(model.columnCount())]
            for row in range(model.rowCount())
        ]

    def get_displayed_estimates(self):
        return [(row[0], row[1]) for row in self.get_table_cells() if row[1]]

    def get_displayed_statistics(self):
        [statistics_view] = [
            widget
            for widget in self.results.page_view.visible_widgets
            if isinstance(widget, StatisticsView)
        ]
        return {
            widget.accessibleName(): widget.text()
            for widget in statistics_view.findChildren(QLabel)
            if widget.accessibleName() and widget.isVisible()
        }

    def get_visible_text(self):
        root = self.visible_dialog or self.window
        return "\n".join(
            widget.text()
            for widget_type in (QLabel, QAbstractButton)
            for widget in root.findChildren(widget_type)
            if widget.isVisible()
        )

    def get_plotted_slopes(self):
        lines = self.results.figure_view.canvas.figure.end_labelled_lines
        return {
            line.label: round(float((line.y[-1] - line.y[0]) / (line.x[-1] - line.x[0])), 4)
            for line in lines
        }
