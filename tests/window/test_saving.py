import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from kill_during_save import KILL_POINTS
from support import DATA_DIRECTORY, make_project
from workbench.project.storage import load_project, save_project


@pytest.fixture
def project_path(tmp_path):
    (tmp_path / "work").mkdir()
    save_project(make_project("trust ~ age"), path := tmp_path / "work" / "p.workbench")
    return path


def read_formula(path):
    return load_project(path).model.formula.text


def get_save_status(driver):
    return driver.window.status.save_status_label.text()


def save_project_as(driver, path):
    driver.schedule_file_selection(path)
    driver.click_menu_bar_item("File", "Save project as")


def run_killed_session(directory, input_path, kill_point):
    script_path = Path(__file__).with_name("kill_during_save.py")
    command = [sys.executable, script_path, directory, input_path, "trust ~ party", kill_point]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode and "Traceback" not in process.stderr, process.stderr


@pytest.mark.parametrize("kill_point", KILL_POINTS)
def test_a_killed_save_keeps_a_whole_project_and_offers_the_last_edit(
    open_driver, project_path, tmp_path, kill_point
):
    run_killed_session(tmp_path, project_path, kill_point)
    has_temporary_file = kill_point in ("writing the data", "before the rename")
    assert len(list(project_path.parent.iterdir())) == 1 + has_temporary_file
    driver = open_driver()
    assert list(project_path.parent.iterdir()) == [project_path]
    assert list(tmp_path.rglob(".workbench-*")) == []
    is_renamed = kill_point == "after the rename"
    assert read_formula(project_path) == ("trust ~ party" if is_renamed else "trust ~ age")
    driver.click_button("Recover")
    assert driver.state.project.model.formula.text == "trust ~ party"
    assert driver.workspace.save_controller.path == (None if is_renamed else project_path)
    driver.workspace.close_session()
    assert [path for path in (tmp_path / "recovery").iterdir() if path.is_dir()] == []


def test_a_killed_first_save_is_recovered_from_the_source_file(open_driver, tmp_path):
    source_path = Path(shutil.copy(DATA_DIRECTORY / "survey.csv", tmp_path))
    run_killed_session(tmp_path, source_path, "autosaving the data")
    driver, content = open_driver(), source_path.read_bytes()
    source_path.write_bytes(content[:500])
    driver.click_button("Recover")
    assert "“survey.csv” has changed or moved" in driver.get_visible_text()
    source_path.write_bytes(content)
    driver.click_button("Recover")
    assert driver.state.project.model.formula.text == "trust ~ party"


def test_the_autosave_of_an_open_window_is_not_offered(driver, open_driver, project_path, tmp_path):
    driver.open_file(project_path)
    driver.enter_formula("trust ~ party")
    for lock_path in (tmp_path / "recovery").glob("*.lock"):
        os.utime(lock_path, (0, 0))  # the age of a lock does not make it stale
    (incomplete_directory := tmp_path / "recovery" / "0123").mkdir()
    (incomplete_directory / "data-1.parquet").write_bytes(b"half")
    assert "Recover" not in open_driver().get_visible_text()
    [session_directory] = [path for path in (tmp_path / "recovery").iterdir() if path.is_dir()]
    assert session_directory != incomplete_directory


def test_a_second_window_cannot_overwrite_the_first(driver, open_driver, project_path):
    driver.open_file(project_path)
    second_driver = open_driver()
    second_driver.open_file(project_path)
    assert "also open in another window" in second_driver.get_visible_text()
    second_driver.enter_formula("trust ~ female")
    second_driver.click_button("Save")
    assert "Not saved: “p.workbench” is open in another window" in second_driver.get_visible_text()
    driver.enter_formula("trust ~ party")
    driver.click_button("Save")
    driver.workspace.close_session()
    second_driver.click_button("Save")
    assert "window or program has changed “p.workbench”" in second_driver.get_visible_text()
    second_driver.schedule_file_selection(copy_path := project_path.with_name("copy.workbench"))
    second_driver.click_button("Save as…")
    assert [read_formula(path) for path in (project_path, copy_path)] == [
        "trust ~ party",
        "trust ~ female",
    ]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_project_file_changed_by_another_program_is_not_called_saved(
    driver, project_path, is_deleted
):
    driver.open_file(project_path)
    assert get_save_status(driver) == "All changes saved"
    project_path.unlink() if is_deleted else save_project(make_project("age ~ 1"), project_path)
    driver.wait_until(lambda: get_save_status(driver) == "Unsaved changes")
    driver.click_button("Save")
    assert read_formula(project_path) == ("trust ~ age" if is_deleted else "age ~ 1")


def test_consecutive_saves_do_not_conflict(driver, project_path):
    driver.open_file(project_path)
    for formula in ("trust ~ party", "trust ~ female"):
        driver.state.update_model(formula=make_project(formula).model.formula)
        driver.workspace.save_controller.save_current_project()
    driver.wait_until_idle()
    assert (read_formula(project_path), get_save_status(driver)) == (
        "trust ~ female",
        "All changes saved",
    )


def test_a_name_with_a_point_gets_the_project_suffix(driver, project_path):
    driver.open_file(project_path)
    save_project_as(driver, project_path.with_name("thesis v1.2"))
    assert driver.workspace.save_controller.path.name == "thesis v1.2.workbench"
    assert driver.window.windowTitle() == "thesis v1.2[*]"


def test_an_appended_suffix_does_not_overwrite_unasked(driver, project_path):
    existing_path = project_path.with_name("v1.2.workbench")
    existing_path.write_text("mine")
    driver.open_file(project_path)

    def decline_overwrite():
        if isinstance(message_box := QApplication.activeModalWidget(), QMessageBox):
            message_box.defaultButton().click()

    timer = QTimer(interval=10)
    timer.timeout.connect(decline_overwrite)
    timer.start()
    save_project_as(driver, project_path.with_name("v1.2"))
    timer.stop()
    assert existing_path.read_text() == "mine"


def test_a_project_without_the_suffix_opens(driver, project_path):
    driver.open_file(project_path.rename(project_path.with_name("thesis v1.2")))
    assert driver.state.project.model.formula.text == "trust ~ age"
    assert driver.window.windowTitle() == "thesis v1.2[*]"
