"""Typed view settings, changed through the widgets of the results pane."""

from support import DATA_DIRECTORY


def test_undo_reverts_an_edit_and_skips_a_selection(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    driver.enter_formula("trust ~ age")
    driver.select_tab("Regression table")
    driver.select_option(driver.find_widget("Style"), "APA")
    driver.select_tab("Matrices")
    driver.select_option(driver.find_widget("Matrix"), "b")
    assert [row[0] for row in driver.get_table_cells("b =")] == ["Intercept", "age"]
    driver.click_button("Undo")
    assert driver.state.project.view_settings.get_undoable().groups == ()
    assert driver.state.project.model.formula.text == "trust ~ age"


def test_text_in_a_number_field_is_rejected_and_keeps_the_page(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    driver.enter_formula("trust ~ age")
    driver.select_tab("The t test")
    driver.type_text(driver.find_widget("against"), "0.5")
    driver.type_text(driver.find_widget("against"), "half")
    assert "“half”" in driver.get_visible_text()
    assert driver.get_table_cells("Test of")[0][1].startswith("H₀: β = 0.5")
