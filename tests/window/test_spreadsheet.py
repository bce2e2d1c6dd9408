"""Typing, pasting and restructuring in the data grid."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support import get_cell_texts
from workbench.data.steps.compute import Compute
from workbench.gui.controllers import entry_controller
from workbench.project.storage import load_project

KEY = Qt.Key
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
CONTROL_CHARACTER_KEYS = {"\t": KEY.Key_Tab, "\n": KEY.Key_Return}
FILE_TEXT = "id,g,y\n1,a,1.5\n2,b,2.5\n3,a,4\n4,b,3\n5,a,9\n"


def press_key(driver, key, modifiers=NO_MODIFIER):
    QTest.keyClick(driver.window.focusWidget(), key, modifiers)


def type_keys(driver, text):
    """Send each character to the widget that has the focus, and wait for no job."""
    for character in text:
        press_key(driver, CONTROL_CHARACTER_KEYS.get(character, character))


def get_columns(driver):
    driver.wait_until_idle()
    return {name: get_cell_texts(column) for name, column in driver.state.data.columns.items()}


def click_cell(driver, row, column):
    grid = driver.workspace.data_pane.grid
    driver.click_widget(grid.viewport(), grid.visualRect(grid.model().index(row, column)).center())


@pytest.fixture
def active_driver(driver):
    driver.window.activateWindow()
    driver.wait_until(driver.window.isActiveWindow)
    return driver


@pytest.fixture
def table_driver(active_driver):
    active_driver.click_button("New table")
    return active_driver


@pytest.fixture
def file_driver(active_driver, tmp_path):
    (path := tmp_path / "cases.csv").write_text(FILE_TEXT)
    active_driver.open_file(path)
    yield active_driver
    assert path.read_text() == FILE_TEXT


def test_ten_rows_are_typed_fitted_and_exported_by_keyboard(active_driver, tmp_path):
    driver = active_driver
    hours, scores = np.arange(1, 11), [52, 55, 61, 60, 68, 71, 70, 79, 83, 88]
    press_key(driver, KEY.Key_N, CTRL | SHIFT)
    type_keys(driver, "hours\tscore\n")
    type_keys(driver, "".join(f"{x}\t{y}\n" for x, y in zip(hours, scores, strict=True)))
    press_key(driver, KEY.Key_M, CTRL)
    type_keys(driver, "score ~ hours\n")
    driver.wait_until_idle()
    slope = np.cov(hours, scores)[0, 1] / hours.var(ddof=1)
    assert float(dict(driver.get_displayed_estimates())["hours"]) == pytest.approx(slope, abs=1e-3)
    driver.schedule_file_selection(path := tmp_path / "table.md")
    press_key(driver, KEY.Key_P, CTRL)
    driver.wait_until_idle()
    assert f"{slope:.3f}" in path.read_text("utf-8")
    assert (len(driver.state.data), driver.state.project.steps) == (10, ())


def test_number_typed_as_first_name_is_the_first_value(table_driver):
    type_keys(table_driver, "5\t6\n7\t8\n")
    assert get_columns(table_driver) == {"V1": ["5", "7"], "V2": ["6", "8"]}


def test_rows_and_columns_are_inserted_renamed_removed_and_restored(table_driver):
    driver = table_driver
    type_keys(driver, "x\tg\n1\ta\n2\tb\n3\tc\n")
    typed_columns = get_columns(driver)
    click_cell(driver, 1, 0)
    press_key(driver, KEY.Key_Insert)
    type_keys(driver, "9\n")
    press_key(driver, KEY.Key_Delete, CTRL)
    press_key(driver, KEY.Key_F2, SHIFT)
    type_keys(driver, "dose\n")
    press_key(driver, KEY.Key_Delete)
    assert get_columns(driver) == {"dose": ["1", "9", None], "g": ["a", None, "c"]}
    grid = driver.workspace.data_pane.grid
    grid.customContextMenuRequested.emit(grid.rect().center())
    driver.click_menu_item(QApplication.activePopupWidget(), "Remove this variable")
    assert list(get_columns(driver)) == ["g"]
    for _ in range(6):
        driver.click_menu_bar_item("Edit", "Undo")
    assert get_columns(driver) == typed_columns


def test_ambiguous_typed_date_is_resolved_by_its_notice(table_driver):
    type_keys(table_driver, "day\n01/02/2024\n03/04/2024\n")
    table_driver.wait_until_idle()
    [issue] = table_driver.state.project.source.issues
    label = next(item.label for item in issue.resolutions if item.values == ("mdy",))
    table_driver.click_button(label)
    click_cell(table_driver, 2, 0)
    type_keys(table_driver, "05/06/2024\n")
    assert get_columns(table_driver) == {"day": ["2024-01-02", "2024-03-04", "2024-05-06"]}


def test_paste_on_start_screen_opens_the_clipboard(active_driver):
    QApplication.clipboard().setText("x\ty\n1\t2\n3\t5\n")
    press_key(active_driver, KEY.Key_V, CTRL)
    assert get_columns(active_driver) == {"x": ["1", "3"], "y": ["2", "5"]}


def test_edits_of_a_file_are_one_step(file_driver):
    driver = file_driver
    click_cell(driver, 0, 2)
    type_keys(driver, "7\n")
    press_key(driver, KEY.Key_Delete)
    click_cell(driver, 4, 1)
    QApplication.clipboard().setText("B\t1,200.5\tnew\r\nc\t6\t\r\n")
    press_key(driver, KEY.Key_V, CTRL)
    assert get_columns(driver) == {
        "id": ["1", "2", "3", "4", "5", None],
        "g": list("ababbc"),
        "y": ["7", None, "4", "3", "1200.5", "6"],
        "V4": [None, None, None, None, "new", None],
    }
    assert len(driver.state.project.steps) == 1
    assert "New levels: “c” in g." in driver.get_visible_text()
    driver.workspace.step_controller.edit_step(0)
    driver.click_item(driver.find_widget("Edits to keep"), "Row 1: y = 7")
    driver.click_button("Apply")
    assert get_columns(driver)["y"][:2] == ["1.5", None]


def test_rejected_entries_stay_reported_while_typing_goes_on(file_driver):
    click_cell(file_driver, 0, 1)
    type_keys(file_driver, "z\tten\nb\t8\n")
    text = file_driver.get_visible_text()
    assert "“ten” is not a number" in text
    file_driver.click_button("Add it as a new level")
    columns = get_columns(file_driver)
    assert (columns["g"][:2], columns["y"][:2]) == (["z", "b"], ["1.5", "8"])


def test_copied_range_is_pasted_elsewhere(file_driver):
    click_cell(file_driver, 0, 2)
    press_key(file_driver, KEY.Key_Down, SHIFT)
    press_key(file_driver, KEY.Key_C, CTRL)
    click_cell(file_driver, 3, 2)
    press_key(file_driver, KEY.Key_V, CTRL)
    assert get_columns(file_driver)["y"] == ["1.5", "2.5", "4", "1.5", "2.5"]


def test_no_keystroke_is_lost_while_steps_and_refits_run(file_driver, monkeypatch):
    driver, release = file_driver, threading.Event()
    driver.state.update_project(lambda project: project.with_step(Compute("twice", "2 * y")))
    driver.enter_formula("twice ~ id")
    driver.workspace.data_splitter.expand_data_pane()
    monkeypatch.setattr(entry_controller, "_MAX_SYNCHRONOUS_ROWS", 0)
    click_cell(driver, 0, 2)
    try:
        for queue_name in ("data", "view"):
            started = threading.Event()
            driver.window.jobs.submit_job(
                queue_name, lambda started=started: (started.set(), release.wait()), id
            )
            started.wait()
        type_keys(driver, "11\n12\n13\n1")
    finally:
        release.set()
    driver.wait_until_idle()  # the results arrive while the editor is open
    type_keys(driver, "4\n15\n16\n")
    assert get_columns(driver)["twice"] == ["22", "24", "26", "28", "30", "32"]


def test_transpose_dialog_takes_names_from_the_label_column(table_driver):
    type_keys(table_driver, "item\tp\tq\nage\t30\t40\nheight\t170\t180\n")
    table_driver.click_menu_bar_item("Data", "Transpose")
    table_driver.click_button("Add the step")
    expected = {"variable": ["p", "q"], "age": ["30", "40"], "height": ["170", "180"]}
    assert get_columns(table_driver) == expected


def test_save_button_includes_the_cell_that_is_being_typed(table_driver, tmp_path):
    type_keys(table_driver, "x\n1\n25")
    table_driver.schedule_file_selection(path := tmp_path / "typed.workbench")
    table_driver.click_button("Save")
    assert load_project(path).source.typed_cells == (("1", "25"),)


def test_editor_that_is_opened_and_closed_changes_nothing(file_driver):
    click_cell(file_driver, 0, 2)
    press_key(file_driver, KEY.Key_F2)
    type_keys(file_driver, "\n99")
    press_key(file_driver, KEY.Key_Escape)
    assert not file_driver.state.can_undo


def test_grid_rows_and_columns_grow_with_the_font(file_driver):
    grid = file_driver.workspace.data_pane.grid
    row_height, column_width = grid.rowHeight(0), grid.columnWidth(0)
    font = grid.font()
    font.setPixelSize(40)
    grid.setFont(font)
    assert (grid.rowHeight(0) > row_height, grid.columnWidth(0) > column_width) == (True, True)
