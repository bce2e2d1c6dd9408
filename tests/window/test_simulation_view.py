"""The Simulation view and the seed of a Compute step, by mouse and keyboard."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from support import DATA_DIRECTORY
from workbench.project.storage import load_project, save_project
from workbench.project.view_id import ViewId
from workbench.project.view_settings.learn import SimulationSettings


def get_settings(driver):
    return driver.state.project.view_settings.get_group(SimulationSettings)


def open_simulation(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age + income")
    driver.open_view(ViewId.SIMULATION)


def test_slider_follows_the_keyboard_and_updates_during_a_drag(driver):
    open_simulation(driver)
    slider = driver.find_widget("Error SD")
    slider.setFocus()
    for _ in range(10):
        QTest.keyClick(slider, Qt.Key.Key_Right)
    driver.wait_until_idle()
    assert get_settings(driver).error_scale == 2
    assert "The error SD is 2 times" in driver.state.page.get_keyed_items()["results"].notes[0]

    slider = driver.find_widget("Spread of age")
    QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=slider.rect().center())
    end = QPoint(slider.width(), slider.height() // 2)
    QTest.mouseMove(slider, end)
    driver.wait_until_idle()
    assert get_settings(driver).spread_scale == 4
    QTest.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=end)

    driver.click_button("Reset")
    assert get_settings(driver) == SimulationSettings()
    assert slider.accessibleDescription() == "× 1"


def test_new_seed_changes_the_samples_and_is_saved(driver, tmp_path):
    open_simulation(driver)
    cells = driver.get_table_cells()
    driver.click_button("New samples")
    assert driver.get_table_cells() != cells
    save_project(driver.state.project, tmp_path / "saved.workbench")
    settings = load_project(tmp_path / "saved.workbench").view_settings
    assert settings.get_group(SimulationSettings).seed == 43


def test_compute_dialog_saves_a_seed_only_for_random_functions(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.click_menu_bar_item("Data", "Compute a variable…")
    driver.type_text(driver.find_widget("New name"), "noise")
    driver.type_text(driver.find_widget("Expression"), "age + 1")
    assert not driver.visible_dialog.fields["seed"].isVisible()
    driver.type_text(driver.find_widget("Expression"), "rnorm(n(), 0, 2)")
    driver.type_text(driver.find_widget("Seed"), "7")
    driver.click_button("Add the step")
    assert driver.state.project.steps[-1].seed == 7
    # R: set.seed(7); rnorm(1, 0, 2)
    assert round(driver.state.data["noise"].values[0], 6) == 4.574494

    driver.click_menu_bar_item("Data", "Compute a variable…")
    driver.type_text(driver.find_widget("New name"), "second")
    driver.type_text(driver.find_widget("Expression"), "runif(n())")
    driver.type_text(driver.find_widget("Seed"), "7")
    labels = driver.visible_dialog.findChildren(QLabel)
    assert any("“noise” also has the seed 7" in label.text() for label in labels)
    driver.visible_dialog.reject()
