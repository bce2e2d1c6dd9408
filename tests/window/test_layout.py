"""What is visible at 1366 × 768: hover buttons, pane heights, and text that is not clipped."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support import DATA_DIRECTORY
from workbench.gui.results.item_views import TableBlock
from workbench.gui.results.table_view import TableView
from workbench.gui.widgets import ComboBox
from workbench.gui.widgets.expression_edit import ExpressionEdit
from workbench.project.view_id import ViewId
from workbench.report.commands import UpdateProject
from workbench.report.items import Action, NumericCell, Row, Table


@pytest.fixture
def model_driver(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age * party")
    return driver


def find_table_block(driver):
    widgets = driver.results.page_view.visible_widgets
    return next(widget for widget in widgets if isinstance(widget, TableBlock))


def is_fully_visible(widget):
    return widget.visibleRegion().boundingRect().size() == widget.size()


def test_item_buttons_appear_only_under_the_pointer(model_driver):
    model_driver.move_pointer(model_driver.builder)
    assert "Copy" not in model_driver.get_visible_text().split("\n")
    model_driver.move_pointer(find_table_block(model_driver))
    model_driver.click_button("Copy this table")
    assert "Intercept\t" in QApplication.clipboard().text()
    note = model_driver.results.page_view.find_interpretation()
    model_driver.move_pointer(note)
    assert model_driver.get_visible_text().split("\n").count("Copy") == 1
    model_driver.click_button("Copy this interpretation")
    assert QApplication.clipboard().text() == note.text.text()
    model_driver.move_pointer(model_driver.results.figure_view)
    assert model_driver.find_widget("Save this figure")


def test_tab_moves_from_a_table_through_its_buttons(model_driver):
    model_driver.window.activateWindow()
    model_driver.wait_until(model_driver.window.isActiveWindow)
    find_table_block(model_driver).view.setFocus()
    names = []
    for _ in range(4):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        names.append(QApplication.focusWidget().accessibleName())
    assert names == [
        "Copy this table",
        "Save this table",
        "Add this table to the report",
        "Statistics",
    ]
    assert not find_table_block(model_driver).toolbar.isVisible()


def test_interpretation_stays_in_sight(model_driver):
    results, data_pane = model_driver.results, model_driver.workspace.data_pane
    assert is_fully_visible(results.page_view.find_interpretation())
    model_driver.enter_formula("trust ~ age * party + region * female + income")
    model_driver.wait_until(lambda: not data_pane.is_expanded, 5)
    model_driver.select_tab("Values")
    model_driver.click_button("Intercept")
    assert data_pane.grid.isVisible()
    pinned_note = results.page_scroll_area.pinned_note
    assert is_fully_visible(pinned_note)
    assert pinned_note.item == results.page_view.find_interpretation().item


def test_wide_table_takes_width_from_the_figure(model_driver):
    view = find_table_block(model_driver).view
    initial_width = view.width()
    model_driver.enter_formula("trust ~ age * party + income")
    assert view.width() > initial_width
    assert not view.horizontalScrollBar().isVisible()


def test_long_column_titles_wrap_before_the_table_scrolls(qtbot, application):
    view, titles = TableView(), ["", *["Own ideology × party: Republican"] * 3]
    qtbot.addWidget(view)
    view.show()
    heights = []
    for width in (1000, 520):
        view.resize(width, view.height())
        view.show_table(Table("", titles, [Row(["a", "1", "2", "3"])]))
        assert view.horizontalHeader().length() <= width
        heights.append(view.horizontalHeader().height())
    assert heights[1] == heights[0] + view.font_metrics.lineSpacing()


def test_empty_expression_is_not_shown_as_an_error(model_driver):
    model_driver.click_button("Compute")
    dialog = model_driver.visible_dialog
    model_driver.type_text(dialog.fields["name"].line_edit, "older")
    assert dialog.message_box.property("tone") == "reading"
    model_driver.type_text(dialog.findChild(ExpressionEdit), "age +")
    assert dialog.message_box.property("tone") == "problem"


def test_new_file_opens_on_its_values(model_driver):
    data_pane = model_driver.workspace.data_pane
    model_driver.select_tab("Steps")
    model_driver.click_button("▾ Data")
    model_driver.select_tab("Report")
    model_driver.window.open_path(DATA_DIRECTORY / "survey.rda")
    model_driver.wait_until(lambda: model_driver.visible_dialog)
    model_driver.click_button("&Don’t save")
    assert data_pane.grid.isVisible()
    assert data_pane.height() > model_driver.results.height()


def test_variable_list_keeps_its_height_when_builder_sections_open(model_driver):
    list_view = model_driver.builder.variables.list_view
    expected_height = list_view.height()
    for title in ("Weights and clusters", "Cross-validation"):
        model_driver.click_button(title)
    assert list_view.height() == expected_height
    assert is_fully_visible(list_view)


def test_plot_takes_the_whole_pane_until_the_view_changes(model_driver):
    results = model_driver.results
    model_driver.click_button("Enlarge")
    assert results.figure_view.width() > 0.95 * results.width()
    assert not model_driver.workspace.data_pane.is_expanded
    model_driver.open_view(ViewId.RESIDUALS)
    assert results.page_view.isVisible()


def test_combo_box_is_wide_enough_for_its_current_text(application):
    combo_box, text = ComboBox("Level", max_width=60), "Independent, leaning Democrat"
    combo_box.set_options([("a", "A"), ("b", text)], "a")
    assert combo_box.sizeHint().width() == 60
    combo_box.set_options([("a", "A"), ("b", text)], "b")
    assert combo_box.sizeHint().width() > combo_box.fontMetrics().horizontalAdvance(text)


def test_title_text_and_n_end_where_the_digits_of_their_column_end(application):
    cells_by_marks = [
        ("***", NumericCell((12.345,), "12.345***")),
        (")", NumericCell((0.12,), "(0.120)")),
        ("", "ref."),
        ("", NumericCell((944,), "944", alignment_suffix=".000")),
    ]
    view = TableView()
    view.show_table(Table("", ["", "Model 1"], [Row(["", cell]) for _, cell in cells_by_marks]))
    measure_text = view.font_metrics.horizontalAdvance
    digit_edges = [
        view.compute_right_padding(cell, 1) + measure_text(marks) for marks, cell in cells_by_marks
    ]
    assert digit_edges == pytest.approx([measure_text("***")] * len(digit_edges), abs=1)


def test_action_on_a_stale_page_runs_once(model_driver):
    call_count = 0

    def add_digit(project):
        nonlocal call_count
        call_count += 1
        return project.with_options(digits=project.options.digits + 1)

    model_driver.state.refresh_results()
    action = Action("", UpdateProject(add_digit))
    model_driver.workspace.execute_action(action)
    model_driver.workspace.execute_action(action)
    assert call_count == 1
    model_driver.state.update_model(weights="weight")
    model_driver.workspace.execute_action(Action("", UpdateProject(add_digit)))
    assert call_count == 1
