"""Composing a report in the window: adding, writing, live numbers, reordering and exporting."""

from dataclasses import replace

import docx
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest

from support import DATA_DIRECTORY, make_spec
from workbench.data.steps.rows import Filter
from workbench.gui.report.editor import ReportEditor
from workbench.gui.results.item_views import TableBlock
from workbench.project.report import LiveNumber, ReportHeading, ReportItem, ReportText, TextSpan
from workbench.project.view_id import ViewId
from workbench.report.view import Section

CONTROL, ALT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier


@pytest.fixture
def editor(driver):
    """The editor of a report with one item: the regression table of trust ~ age."""
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    driver.open_view(ViewId.REGRESSION_TABLE)
    driver.move_pointer(driver.builder)
    widgets = driver.results.page_view.visible_widgets
    driver.move_pointer(next(widget for widget in widgets if isinstance(widget, TableBlock)))
    driver.click_button("Add this table to the report")
    return open_editor(driver)


def open_editor(driver):
    driver.workspace.navigator.show_section(Section.REPORT)
    driver.wait_until_idle()
    return driver.window.findChild(ReportEditor)


def type_keys(driver, text):
    QTest.keyClicks(driver.window.focusWidget(), text)


def press_key(driver, key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(driver.window.focusWidget(), key, modifier)
    driver.wait_until_idle()


def get_table_view(editor):
    return editor.document_view.block_views[1].table_view


def find_slope_index(editor):
    model = get_table_view(editor).model()
    return next(
        model.index(row, 1)
        for row in range(model.rowCount())
        if model.index(row, 0).data() == "age"
    )


def write_sentence(driver, editor):
    driver.click_button("Add text")
    type_keys(driver, "The slope is ")
    table_view = get_table_view(editor)
    driver.click_widget(
        table_view.viewport(), table_view.visualRect(find_slope_index(editor)).center()
    )
    type_keys(driver, ".")


def get_block_types(driver):
    return [type(block) for block in driver.state.project.report.blocks]


def test_clicked_number_stays_live_and_one_click_updates_the_word_file(driver, editor, tmp_path):
    def get_last_sentence():
        return docx.Document(tmp_path / "paper.docx").paragraphs[-1].text

    write_sentence(driver, editor)
    driver.schedule_file_selection(tmp_path / "paper.docx")
    driver.click_button("Export Word")
    old_slope = find_slope_index(editor).data().rstrip("*")
    assert get_last_sentence() == f"The slope is {old_slope}."
    driver.state.update_project(lambda project: project.with_step(Filter("age > 60")))
    driver.click_button("Update Word file")
    new_slope = find_slope_index(editor).data().rstrip("*")
    assert get_last_sentence() == f"The slope is {new_slope}." != f"The slope is {old_slope}."


def test_update_does_not_replace_a_file_that_the_user_has_edited(driver, editor, tmp_path):
    driver.schedule_file_selection(tmp_path / "paper.docx")
    driver.click_button("Export Word")
    (tmp_path / "paper.docx").write_text("edited in Word")
    driver.click_button("Update Word file")
    assert (tmp_path / "paper.docx").read_text() == "edited in Word"
    assert "has been edited" in driver.get_visible_text()


def test_text_keeps_italics_and_numbers_through_copy_paste_and_undo(driver, editor):
    write_sentence(driver, editor)
    press_key(driver, Qt.Key.Key_I, CONTROL)
    type_keys(driver, "<b>")
    press_key(driver, Qt.Key.Key_A, CONTROL)
    spans = driver.state.project.report.blocks[1].spans
    assert [type(span) for span in spans] == [TextSpan, LiveNumber, TextSpan, TextSpan]
    assert spans[-1] == TextSpan("<b>", is_italic=True)
    press_key(driver, Qt.Key.Key_C, CONTROL)
    driver.click_button("Add text")
    press_key(driver, Qt.Key.Key_V, CONTROL)
    driver.click_button("Add heading")
    assert driver.state.project.report.blocks[2].spans == spans
    for _ in range(2):
        driver.click_menu_bar_item("Edit", "Undo")
    assert editor.document_view.block_views[3].editor.toPlainText() == ""


def test_contents_list_reorders_and_removes_by_keyboard_and_by_drop(driver, editor):
    driver.click_button("Add heading")
    type_keys(driver, "Results")
    press_key(driver, Qt.Key.Key_Return)
    assert get_block_types(driver) == [ReportItem, ReportHeading, ReportText]
    contents = editor.sidebar.contents_list
    driver.click_widget(contents.viewport(), contents.visualItemRect(contents.item(1)).center())
    press_key(driver, Qt.Key.Key_Up, ALT)
    assert get_block_types(driver) == [ReportHeading, ReportItem, ReportText]
    point = QPointF(contents.visualItemRect(contents.item(2)).bottomLeft())
    mime_data, buttons = QMimeData(), Qt.MouseButton.LeftButton
    contents.dropEvent(QDropEvent(point, Qt.DropAction.MoveAction, mime_data, buttons, ALT))
    assert [entry.title for entry in contents.entries][1:] == ["(empty)", "Results"]
    press_key(driver, Qt.Key.Key_Delete)
    assert get_block_types(driver) == [ReportItem, ReportText]


def test_item_settings_change_only_the_item_and_go_to_shows_them(driver, editor):
    contents = editor.sidebar.contents_list
    driver.click_widget(contents.viewport(), contents.visualItemRect(contents.item(0)).center())
    view_settings = driver.state.project.view_settings
    driver.select_option(driver.find_widget("Decimals"), "5")
    slope = find_slope_index(editor).data()
    assert len(slope.rstrip("*").split(".")[1]) == 5
    assert driver.state.project.view_settings == view_settings
    driver.click_button("Go to this table")
    assert ["age", slope] in driver.get_table_cells()


def test_item_of_a_deleted_model_says_so_and_blocks_the_export(driver, editor, tmp_path):
    driver.state.update_project(lambda project: project.without_model())
    driver.wait_until_idle()
    assert "has been deleted" in driver.get_visible_text()
    assert not get_table_view(editor).isVisible()
    driver.schedule_file_selection(tmp_path / "paper.docx")
    driver.click_button("Export Word")
    assert not (tmp_path / "paper.docx").exists()
    driver.click_menu_bar_item("Edit", "Undo")
    assert get_table_view(editor).isVisible()


def test_table_that_lost_one_of_its_models_can_show_the_others(driver, editor):
    driver.state.update_project(lambda project: project.add_model(make_spec("trust ~ party")))
    [item] = driver.state.project.report.items
    editor.session.update_block(1, view_spec=replace(item.view_spec, model_ids=(1, 2)))
    driver.state.update_project(lambda project: project.without_model())
    driver.wait_until_idle()
    driver.click_button("Show the other models")
    assert find_slope_index(editor).model().columnCount() == 2


def test_empty_report_offers_the_full_report(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    editor = open_editor(driver)
    driver.click_button("Start from the full report")
    assert "Table 1." in driver.get_visible_text()
    assert len(editor.document_view.block_views) == len(driver.state.project.report.blocks) > 10
    driver.click_menu_bar_item("Edit", "Undo")
    assert editor.document_view.default_button.isVisible()
