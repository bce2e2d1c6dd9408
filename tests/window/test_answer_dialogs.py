"""The dialogs and prompts for answer words, select-all lists and cell edits. Data is simulated."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from driver import process_events
from support import get_cell_texts

TABLE_TEXT = """id,q1,q2,media,g,y
1,Bronze,Gold,TV;Radio,A,1
2,Silver,Silver,TV,B,2
3,Gold,Bronze,Radio,A,3
4,Bronze,Gold,Radio;Web,B,1
5,Silver,Bronze,Web,A,2
6,Gold,Silver,TV;Web,B,3.5
"""


@pytest.fixture
def source_path(driver, tmp_path):
    (path := tmp_path / "d.csv").write_text(TABLE_TEXT)
    driver.open_file(path)
    return path


def type_in_cell(driver, name, row_index, text):
    grid = driver.window.workspace.data_pane.grid
    index = grid.model().index(row_index, driver.state.data.names.index(name))
    grid.setCurrentIndex(index)
    QTest.keyClick(grid, Qt.Key.Key_F2)
    QTest.keyClicks(grid.indexWidget(index), text)
    QTest.keyClick(grid.indexWidget(index), Qt.Key.Key_Return)
    process_events()  # the editor commits its text in a queued call
    driver.wait_until_idle()


def test_unordered_outcome_is_scored_with_its_similar_columns(driver, source_path):
    driver.enter_formula("q1 ~ y")
    driver.click_button("Order and score…")
    driver.click_item(driver.find_widget("Answers, from low to high"), "Gold")
    driver.click_button("Down")
    driver.click_button("Add the step")
    assert [get_cell_texts(driver.state.data[name]) for name in ("q1", "q2")] == [
        list("123123"),
        list("321312"),
    ]
    assert "Least squares · 6 rows" in driver.get_visible_text()


def test_select_all_column_is_found_and_split(driver, source_path):
    assert "lists several answers" in driver.get_visible_text()
    driver.click_menu_bar_item("Data", "Split select-all")
    driver.click_button("Add the step")
    assert "lists several answers" not in driver.get_visible_text()
    assert get_cell_texts(driver.state.data["media_Web"]) == list("000111")


def test_variable_is_dropped(driver, source_path):
    driver.click_menu_bar_item("Data", "Drop variables")
    driver.click_item(driver.find_widget("Variables to drop"), "media")
    driver.click_button("Add the step")
    assert driver.state.data.names == ["id", "q1", "q2", "g", "y"]


def test_typed_level_is_matched_or_confirmed(driver, source_path):
    type_in_cell(driver, "g", 1, "a")
    assert get_cell_texts(driver.state.data["g"]) == list("AAABAB")
    type_in_cell(driver, "g", 0, "C")
    assert len(driver.state.project.steps) == 1
    driver.click_button("Add it as a new level")
    assert get_cell_texts(driver.state.data["g"]) == list("CAABAB")


def test_edit_follows_its_case_after_a_reload(driver, source_path):
    type_in_cell(driver, "y", 2, "30")
    source_path.write_text(TABLE_TEXT.replace("y\n", "y\n9,Gold,Gold,TV,A,2\n"))
    driver.click_menu_bar_item("File", "Reload")
    assert get_cell_texts(driver.state.data["y"]) == ["2", "1", "2", "30", "1", "2", "3.5"]
