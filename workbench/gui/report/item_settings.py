"""The settings of the selected report item, which are independent of those of its view."""

import contextlib
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.errors import UserError
from workbench.gui.plots.options_popup import OptionsPopup
from workbench.gui.report.session import ReportSession
from workbench.gui.results.controls import ControlsView
from workbench.gui.widgets import (
    create_button,
    create_column_layout,
    create_label,
    create_row_layout,
)
from workbench.project.figure_options import FigureOptions
from workbench.project.project import Project
from workbench.project.report import ReportItem
from workbench.report.commands import UpdateProject
from workbench.report.composition import ResolvedItem
from workbench.report.figure import Figure
from workbench.report.item_editing import build_item_controls, edit_item
from workbench.report.items import Action, Table
from workbench.report.registry import VIEWS
from workbench.report.view_specs import apply_view_spec


class ItemSettingsPanel(QWidget):
    def __init__(self, session: ReportSession) -> None:
        super().__init__()
        self._session = session
        self._item: ResolvedItem | None = None
        self._control_views: list[ControlsView] = []
        self.options_popup: OptionsPopup | None = None
        self._title_label = create_label(style="strong")
        self.go_button = create_button("", self._go_to_item, "link")
        self.options_button = create_button("Plot options…", self._show_plot_options)
        self._controls_layout = create_column_layout(spacing=8)
        self.setLayout(
            create_column_layout(
                create_row_layout(self._title_label, None, self.go_button),
                self._controls_layout,
                create_row_layout(self.options_button, None),
                spacing=8,
            )
        )

    def show_item(self, block: ReportItem) -> None:
        session = self._session
        item, previous_item = session.find_item(block.block_id), self._item
        self._item = item
        is_table = item and isinstance(item.content, Table)
        noun = "figure" if block.is_figure else "table" if is_table else "item"
        self._title_label.setText((item and item.label) or noun.capitalize())
        view = VIEWS[block.view_spec.view]
        self.go_button.setText(f"Go to this {noun}")
        self.go_button.setToolTip(f"Show it in {view.section.label} ▸ {view.title}")
        self.go_button.setVisible(bool(item and item.page))
        figure = item.content if item and isinstance(item.content, Figure) else None
        self.options_button.setVisible(figure is not None)
        if item is previous_item:
            return
        if figure and self.options_popup and self.options_popup.isVisible():
            self.options_popup.show_options(figure, session.state.data)
        if not (previous_item and previous_item.item.block_id == block.block_id):
            self._remove_control_views(0)  # their pending text belongs to the previous item
        rows = build_item_controls(item.item, item.page, session.state.project) if item else []
        self._remove_control_views(len(rows))
        for index, row in enumerate(rows):
            if index == len(self._control_views):
                self._control_views.append(ControlsView(session.state, self._execute_action))
                self._controls_layout.addWidget(self._control_views[index])
            self._control_views[index].show_item(row)

    def _remove_control_views(self, retained_count: int) -> None:
        for view in self._control_views[retained_count:]:
            self._controls_layout.removeWidget(view)
            view.hide()
            view.deleteLater()
        del self._control_views[retained_count:]

    def _execute_action(self, action: Action) -> None:
        if isinstance(action.command, UpdateProject):
            self._session.state.update_project(action.command.transform)

    def _go_to_item(self) -> None:
        state, block = self._session.state, self._session.selected_block
        if isinstance(block, ReportItem):
            with contextlib.suppress(UserError):  # the item already shows that its model is gone
                state.update_project(partial(apply_view_spec, spec=block.view_spec))
                state.show_view(block.view_spec.view)

    def _show_plot_options(self) -> None:
        if not (self._item and isinstance(figure := self._item.content, Figure)):
            return
        if self.options_popup is None:
            self.options_popup = OptionsPopup(self)
            self.options_popup.options_edited.connect(self._store_plot_options)
        self.options_popup.show_options(figure, self._session.state.data)
        self.options_popup.open_beside(self)

    def _store_plot_options(self, options: FigureOptions) -> None:
        if (item := self._item) and item.page and (subject := item.page.figure_subject):
            transform = partial(Project.with_figure_options, subject=subject, options=options)
            block_id, figure = item.item.block_id, item.page.figure
            self._session.state.update_project(partial(edit_item, block_id, transform))
            if figure and options.title != figure.options.title:  # a caption would hide the title
                self._session.update_block(block_id, caption="")
