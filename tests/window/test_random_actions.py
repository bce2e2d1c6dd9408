"""Seeded random GUI actions raise no exception, and the display equals an uncached analysis.

Set WORKBENCH_RANDOM_SEEDS and WORKBENCH_RANDOM_ACTIONS for a longer run.
"""

import itertools
import os
import random
import shutil
from pathlib import Path

import pytest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from driver import process_events
from support import DATA_DIRECTORY
from workbench.files import get_resource_path
from workbench.gui import window as window_module
from workbench.gui.controllers import (
    export_controller,
    import_controller,
    report_exporter,
    save_controller,
    source_controller,
)
from workbench.gui.results.item_views import NoteView, TableBlock
from workbench.gui.widgets import ComboBox, DebouncedLineEdit, TabBar
from workbench.project.analysis import Analysis
from workbench.project.view_id import ViewId
from workbench.report.items import Note, Table, get_cell_text
from workbench.report.registry import render_view
from workbench.rscript.preview import add_script

INPUT_FILES = [
    *[DATA_DIRECTORY / "survey.csv"] * 3,
    *(
        DATA_DIRECTORY / "r_files" / name
        for name in ("missing.rda", "dates.rda", "names_odd.rda", "truncated_gzip.rda")
    ),
    DATA_DIRECTORY / "text_files" / "typo.csv",
    get_resource_path("resources", "examples") / "map.workbench",
]
SKIPPED_COMMANDS = ("&New window", "&Close window", "&Quit")
SLOW_EXPORT_CANCEL_PROBABILITY = 0.9
WAIT_PROBABILITY = 0.4
ACTIONS_PER_CHECK = 25
MAX_COMPARED_ROWS = 40


@pytest.fixture
def mock_file_dialogs(monkeypatch, tmp_path):
    """Replace the file dialogs with random paths. Most report and figure exports are cancelled."""
    rng, file_counter = random.Random(0), itertools.count()
    project_path = Path(
        shutil.copy(DATA_DIRECTORY / "format-1" / "every-step.workbench", tmp_path)
    )  # Save modifies it

    def choose_save_path(parent, title, stem, formats):
        is_slow = "report" in title or "figure" in title
        return (
            None
            if is_slow and rng.random() < SLOW_EXPORT_CANCEL_PROBABILITY
            else tmp_path / f"{next(file_counter)}{rng.choice(list(formats))}"
        )

    for module in (export_controller, report_exporter, save_controller):
        monkeypatch.setattr(module, "prompt_save_path", choose_save_path)
    for module in (window_module, import_controller, source_controller):
        monkeypatch.setattr(
            module, "prompt_open_path", lambda *_: rng.choice([*INPUT_FILES, project_path])
        )
    return rng


def get_command_actions(driver):
    return [
        action
        for command, action in driver.window.commands.actions.items()
        if command.value.text not in SKIPPED_COMMANDS
    ]


def run_random_action(driver, rng):
    """Run one GUI action. The thresholds on `random_value` are cumulative probabilities."""
    root, random_value = driver.visible_dialog or driver.window, rng.random()

    def choose_widget(widget_type):
        widgets = [
            widget
            for widget in root.findChildren(widget_type)
            if widget.isVisible() and widget.isEnabled()
        ]
        return rng.choice(widgets) if widgets else None

    if driver.visible_dialog and random_value < 0.4:
        driver.visible_dialog.accept() if random_value < 0.25 else driver.visible_dialog.reject()
    elif not driver.visible_dialog and (random_value < 0.02 or not driver.state.is_open):
        driver.window.prompt_open_file()
    elif not driver.visible_dialog and random_value < 0.22:
        variable_list = driver.builder.variables.list_view
        variable_list.setCurrentIndex(
            variable_list.model().index(rng.randrange(variable_list.model().rowCount() or 1), 0)
        )
        driver.builder.variables.selection_activated.emit()
    elif not driver.visible_dialog and random_value < 0.26:
        driver.state.select_rows(
            sorted(rng.sample(range(len(driver.state.data)), min(2, len(driver.state.data))))
        )
    elif not driver.visible_dialog and random_value < 0.4:
        rng.choice(get_command_actions(driver)).trigger()
    elif random_value < 0.6 and (tabs := choose_widget(TabBar)):
        tabs.setCurrentIndex(rng.randrange(tabs.count()))
    elif random_value < 0.75 and (combo_box := choose_widget(ComboBox)) and combo_box.count():
        combo_box.setCurrentIndex(rng.randrange(combo_box.count()))
        combo_box.activated.emit(combo_box.currentIndex())
    elif random_value < 0.8 and (line_edit := choose_widget(DebouncedLineEdit)):
        line_edit.text_committed.emit(rng.choice(["", "3", "0.9", "-1", "x", "2, 50", "1e9"]))
    elif button := choose_widget(QAbstractButton):
        if menu := getattr(button, "menu", lambda: None)():
            menu.aboutToShow.emit()
            rng.choice(menu.actions()).trigger()
        else:
            button.click()


def assert_display_matches_new_analysis(driver):
    def format_rows(table):
        return [
            [get_cell_text(cell) for cell in row.cells] for row in table.rows[:MAX_COMPARED_ROWS]
        ]

    if driver.state.is_document_shown:
        assert not driver.results.page_view.isVisible()
        return
    if driver.state.is_stale:  # the job was cancelled, so the results must be dimmed
        assert driver.results.stale_overlay.isVisible()
        return
    expected_page, displayed_widgets = (
        render_view(
            driver.state.view,
            Analysis(driver.state.project),
            add_content=add_script if driver.state.view == ViewId.R_SCRIPT else None,
        ),
        driver.results.page_view.visible_widgets,
    )
    assert [
        format_rows(widget.view.table)
        for widget in displayed_widgets
        if isinstance(widget, TableBlock)
    ] == [format_rows(item) for item in expected_page.items if isinstance(item, Table)]
    assert [widget.text.text() for widget in displayed_widgets if isinstance(widget, NoteView)] == [
        item.text for item in expected_page.items if isinstance(item, Note)
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("WORKBENCH_RANDOM_SEEDS", 2))))
def test_random_actions(driver, mock_file_dialogs, seed):
    rng = random.Random(seed)
    for action_index in range(int(os.environ.get("WORKBENCH_RANDOM_ACTIONS", 1000))):
        run_random_action(driver, rng)
        process_events()
        if rng.random() < WAIT_PROBABILITY:
            driver.wait_until(lambda: not driver.window.jobs.is_busy("view", "data", "open"))
        if action_index % ACTIONS_PER_CHECK == ACTIONS_PER_CHECK - 1:
            driver.wait_until_idle()
            if driver.state.is_open:
                assert_display_matches_new_analysis(driver)
    driver.window.open_path(INPUT_FILES[0])  # teardown closes the window during this job


@pytest.mark.parametrize("formula", [None, "", "party ~ age", "trust ~ age * party"])
def test_every_menu_item_runs_or_is_disabled(driver, mock_file_dialogs, formula):
    for action in get_command_actions(driver):
        for dialog in driver.window.findChildren(QDialog):
            dialog.reject()
        if formula is not None:
            driver.state.saved_version = driver.state.version if driver.state.is_open else 0
            driver.open_file(DATA_DIRECTORY / "survey.csv")
            driver.enter_formula(formula)
        action.trigger()
        if popup := QApplication.activePopupWidget():
            popup.close()
        driver.wait_until_idle()
        if driver.state.is_open:
            assert_display_matches_new_analysis(driver)
