"""Divides the height between the results and the data pane."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from workbench.gui.grid.pane import DataPane

_HEIGHT_SETTING = "panes/data_height"
_DEFAULT_DATA_HEIGHT = 170
_MIN_EXPANDED_DATA_HEIGHT = 110
_COLLAPSE_MARGIN = 4
_MIN_RESULTS_HEIGHT = 170  # enough for the tabs and a hint


class DataSplitter(QSplitter):
    """The data pane is maximized, at its expanded height, or collapsed to its title bar.

    It collapses by itself when the results need the height, until the user has set its size.
    """

    def __init__(self, results: QWidget, data_pane: DataPane) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._data_pane = data_pane
        self._expanded_height = int(str(QSettings().value(_HEIGHT_SETTING, _DEFAULT_DATA_HEIGHT)))
        self._is_maximized = self._is_sized_by_user = False
        self._was_expanded: bool | None = None  # the state before `set_suspended(True)`
        results.setMinimumHeight(_MIN_RESULTS_HEIGHT)
        self.addWidget(results)
        self.addWidget(data_pane)
        self.setStretchFactor(0, 1)
        self.splitterMoved.connect(self._handle_drag)
        data_pane.toggle_requested.connect(self.toggle_data_pane)
        data_pane.expansion_requested.connect(self.expand_data_pane)

    def reset_layout(self, is_maximized: bool) -> None:
        self._is_sized_by_user, self._was_expanded = False, None
        self._is_maximized = is_maximized
        self._set_expanded(True)

    def restore_height(self) -> None:
        if self._is_maximized:
            self._is_maximized = False
            self._set_expanded(self._data_pane.is_expanded)

    def release_height(self) -> None:
        """Collapse the data pane for the results, unless the user is working with it."""
        focused_widget = self.window().focusWidget()
        has_focus = focused_widget is not None and self._data_pane.isAncestorOf(focused_widget)
        is_in_use = self._is_sized_by_user or self._is_maximized or has_focus
        if self._data_pane.is_expanded and not is_in_use:
            self._set_expanded(False)

    def set_suspended(self, is_suspended: bool) -> None:
        """Collapse the data pane for a view that takes the whole height, or restore it."""
        if is_suspended and self._was_expanded is None:
            self._was_expanded = self._data_pane.is_expanded
            self._set_expanded(False)
        elif not is_suspended and self._was_expanded is not None:
            self._set_expanded(self._was_expanded)
            self._was_expanded = None

    def toggle_data_pane(self) -> None:
        self._is_sized_by_user, self._is_maximized = True, False
        self._set_expanded(not self._data_pane.is_expanded)

    def expand_data_pane(self) -> None:
        if not self._data_pane.is_expanded:
            self.toggle_data_pane()

    def _set_expanded(self, is_expanded: bool) -> None:
        self._data_pane.set_expanded(is_expanded)
        max_height = self.height() - _MIN_RESULTS_HEIGHT
        expanded_height = max_height if self._is_maximized else self._expanded_height
        height = min(expanded_height, max_height) if is_expanded else 1
        self.setSizes([self.height() - height, height])

    def _handle_drag(self) -> None:
        height = self.sizes()[1]
        self._is_sized_by_user, self._is_maximized = True, False
        self._data_pane.set_expanded(
            height > self._data_pane.minimumSizeHint().height() + _COLLAPSE_MARGIN
        )
        if height >= _MIN_EXPANDED_DATA_HEIGHT:
            self._expanded_height = height

    def save_height(self) -> None:
        QSettings().setValue(_HEIGHT_SETTING, self._expanded_height)
