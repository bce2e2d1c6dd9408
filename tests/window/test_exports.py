"""Exports that ask or tell the user something: data, the R script and the copy to share."""

from support import DATA_DIRECTORY
from workbench.project.storage import load_project


def test_data_export_asks_about_each_ambiguity(driver, tmp_path):
    (tmp_path / "a.csv").write_text("day;size\n03/04/2024;1.250\n05/06/2024;2.500\n")
    driver.open_file(tmp_path / "a.csv")
    driver.click_menu_item(driver.window.top_bar.export_menu, "Data")
    assert not driver.visible_dialog.ok_button.isEnabled()
    driver.click_button("It is 1250")
    driver.click_button("Continue")
    driver.click_button("Month first")
    driver.schedule_file_selection(tmp_path / "b.csv")
    driver.click_button("Continue")
    assert (tmp_path / "b.csv").read_text().splitlines()[1] == "2024-03-04,1250"


def test_script_export_names_its_data_file(driver, tmp_path):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    driver.schedule_file_selection(tmp_path / "a.R")
    driver.click_menu_item(driver.window.top_bar.export_menu, "R script")
    assert "“a-data.rds”" in driver.get_visible_text()
    assert (tmp_path / "a-data.rds").exists()


def test_copy_to_share_lists_its_contents_before_saving(driver, tmp_path):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    project = driver.state.project
    driver.click_menu_item(driver.window.top_bar.export_menu, "Copy to share")
    assert "400 rows × 2 columns: trust and age." in driver.get_visible_text()
    driver.schedule_file_selection(tmp_path / "copy.workbench")
    driver.click_button("Save…")
    assert load_project(tmp_path / "copy.workbench").source.data.names == ["trust", "age"]
    assert driver.state.project is project
