"""Sections, the command palette and the keyboard."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support import DATA_DIRECTORY
from workbench.gui.commands.catalog import Command
from workbench.gui.commands.menus import MENUS, Menu
from workbench.gui.commands.search import PaletteEntry, search_entries
from workbench.project.view_id import ViewId
from workbench.report.registry import VIEWS

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def model_driver(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age + party")
    return driver


def get_tab_titles(tab_bar):
    return [tab_bar.tabText(index) for index in range(tab_bar.count())]


def press_shortcut(driver, key, modifier=CONTROL):
    driver.window.activateWindow()
    driver.wait_until(driver.window.isActiveWindow)
    QTest.keyClick(driver.window, key, modifier)
    driver.wait_until_idle()


def search_palette(driver, query):
    driver.window.command_palette.hide()
    press_shortcut(driver, Qt.Key.Key_K)
    palette = driver.window.command_palette
    assert palette.isVisible()
    QTest.keyClicks(palette.search_edit, query)
    return [result.entry.title for result in palette.results]


def execute_in_palette(driver, query):
    search_palette(driver, query)
    QTest.keyClick(driver.window.command_palette.search_edit, Qt.Key.Key_Return)
    driver.wait_until_idle()


def test_each_section_returns_to_its_last_view(model_driver):
    sections = get_tab_titles(model_driver.window.top_bar.section_tabs)
    assert sections == ["Explore", "Model", "Check", "Compare", "Learn", "Report"]
    model_driver.open_view(ViewId.PREDICT)
    model_driver.open_view(ViewId.COLLINEARITY)
    model_driver.select_tab("Model")
    assert model_driver.state.view == ViewId.PREDICT
    press_shortcut(model_driver, Qt.Key.Key_3)
    assert model_driver.state.view == ViewId.COLLINEARITY
    assert not model_driver.state.can_redo


def test_builder_shows_only_with_a_model_and_its_shortcuts_bring_it_back(model_driver):
    model_driver.select_tab("Explore")
    assert not model_driver.builder.isVisible()
    assert not model_driver.results.model_tabs.isVisible()
    press_shortcut(model_driver, Qt.Key.Key_F)
    assert model_driver.state.view == ViewId.SUMMARY
    assert QApplication.focusWidget() is model_driver.builder.variables.search


def test_only_views_that_the_fit_can_serve_are_offered(model_driver):
    model_driver.select_tab("Check")
    assert "Classification" not in get_tab_titles(model_driver.results.view_tabs)
    assert search_palette(model_driver, "ROC")[0] == "Classification"
    assert "logit" in model_driver.window.command_palette.results[0].entry.explanation
    model_driver.window.command_palette.hide()
    model_driver.click_button("New")
    model_driver.add_variables("voted", "age")
    model_driver.select_option(model_driver.builder.family, "Logit")
    model_driver.select_tab("Classification")
    model_driver.select_tab("Model 1")
    assert model_driver.state.view == ViewId.RESIDUALS
    assert "Classification" not in get_tab_titles(model_driver.results.view_tabs)
    model_driver.select_tab("Model 2")
    assert model_driver.state.view == ViewId.CLASSIFICATION


def test_palette_finds_views_and_commands_by_other_programs_names(model_driver):
    for query, expected_title in {
        "ANOVA": VIEWS[ViewId.TESTS].title,
        "margins": VIEWS[ViewId.AVERAGE_EFFECTS].title,
        "crosstab": VIEWS[ViewId.CROSS_TABLE].title,
        "select cases": "Filter rows…",
        "pivot_longer": "Wide to long…",
    }.items():
        assert search_palette(model_driver, query)[0] == expected_title
    for view in VIEWS.values():
        assert view.title in search_palette(model_driver, view.title)[:2]
    execute_in_palette(model_driver, "vif")
    assert model_driver.state.view == ViewId.COLLINEARITY
    assert not model_driver.window.command_palette.isVisible()
    execute_in_palette(model_driver, "no such command")
    assert "Nothing matches" in model_driver.get_visible_text()
    execute_in_palette(model_driver, "income")
    assert model_driver.builder.variables.current_name == "income"
    execute_in_palette(model_driver, "generate")
    assert model_driver.visible_dialog


def test_report_section_counts_the_items_and_replaces_the_builder(model_driver):
    section_tabs = model_driver.window.top_bar.section_tabs
    model_driver.move_pointer(model_driver.results.figure_view)
    model_driver.click_button("Add this figure to the report")
    press_shortcut(model_driver, Qt.Key.Key_R)
    assert [item.is_figure for item in model_driver.state.project.report.items] == [True, False]
    assert section_tabs.accessibleTabName(5) == "Report, 2 items"
    model_driver.select_tab("Report")
    editor = model_driver.workspace.report_editor
    assert all(widget.isVisible() for widget in (editor, editor.sidebar, editor.export_bar))
    assert not model_driver.builder.isVisible()
    model_driver.click_button("Undo")
    assert section_tabs.accessibleTabName(5) == "Report, 1 item"
    model_driver.select_tab("R script")
    assert not any(widget.isVisible() for widget in (editor, editor.sidebar, editor.export_bar))


def test_search_ignores_case_accents_and_punctuation_and_lists_available_entries_first():
    entries = [PaletteEntry("Âge", "", None), PaletteEntry("Log of age_years", "", print)]
    assert [result.entry for result in search_entries(entries, "AGE")] == entries[::-1]
    assert not search_entries(entries, "agex")


def list_menu_commands(menu):
    for entry in menu.entries:
        if isinstance(entry, Menu):
            yield from list_menu_commands(entry)
        elif isinstance(entry, Command):
            yield entry


def test_every_command_has_a_handler_a_menu_item_and_a_unique_shortcut(driver):
    commands = driver.window.commands
    assert set(commands.handlers) == set(Command)
    assert {command for menu in MENUS for command in list_menu_commands(menu)} == set(Command)
    shortcuts = [
        key.toString() for action in commands.actions.values() for key in action.shortcuts()
    ]
    assert len(shortcuts) == len(set(shortcuts))
