"""Compare models in the window, and check that Paper follows."""

from support import DATA_DIRECTORY
from workbench.project.view_settings.compare import RowSelection


def test_common_rows_choice_is_shared_by_compare_and_paper(driver):
    def get_row_counts(title_prefix):
        return next(row[1:] for row in driver.get_table_cells(title_prefix) if row[0] == "N")

    driver.open_file(DATA_DIRECTORY / "survey.rda")
    driver.enter_formula("age ~ 1")
    driver.click_button("Duplicate")
    driver.enter_formula("age ~ q2")
    driver.select_tab("Nested tests")
    all_count, complete_count = get_row_counts("Side by side")
    assert all_count != complete_count
    driver.select_option(driver.find_widget("Rows"), "Common to all")
    driver.select_tab("Regression table")
    assert get_row_counts("Models of") == [complete_count, complete_count]
    driver.select_option(driver.find_widget("Rows"), "Each model’s own")
    assert get_row_counts("Models of") == [all_count, complete_count]


def test_table_options_are_collapsed_and_stay_expanded_when_a_row_is_selected(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    driver.enter_formula("trust ~ age + party")
    driver.select_tab("Regression table")
    driver.type_text(driver.find_widget("Note"), "Simulated data.")
    assert "Simulated data." in driver.state.page.get_keyed_items()["regression-table"].notes
    assert "Reference rows" not in driver.get_visible_text()
    driver.click_widget(driver.find_widget("More options"))
    driver.state.update_project(lambda project: project.update_settings(RowSelection, row="age"))
    driver.wait_until_idle()
    driver.click_button("Reference rows")
    assert ["Democrat", "ref."] in driver.get_table_cells("Model of")
