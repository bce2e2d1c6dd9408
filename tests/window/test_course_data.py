"""Check the results that the window displays for a regression course's data against R's."""

import pytest
from PySide6.QtCore import QPointF

from support import SHARED_DIRECTORY, needs_shared

pytestmark = needs_shared
LECTURES_DIRECTORY, MAPS_DIRECTORY = (
    SHARED_DIRECTORY / "data" / "lectures",
    SHARED_DIRECTORY / "data" / "maps",
)


def test_trust_model_built_by_clicking(driver):
    driver.open_file(LECTURES_DIRECTORY / "wss20_respondents.rda")
    driver.add_variables("institutional_trust", "authoritarianism")
    assert (
        driver.get_displayed_statistics()["R²"],
        "3,599 of 3,600 rows" in driver.get_visible_text(),
    ) == ("0.0185", True)
    driver.click_button("Duplicate")
    driver.add_variables("party")
    driver.select_option(driver.find_widget("Reference of party"), "Independent")
    assert dict(driver.get_displayed_estimates()) == {
        "Intercept": "0.4038",
        "authoritarianism": "0.0525",
        "Democrat": "0.0443",
        "Republican": "0.1473",
    }
    assert "3,431 of 3,600 rows" in driver.get_visible_text()
    assert "169 left out: show them" in driver.get_visible_text()
    assert (
        driver.get_displayed_statistics()["R²"],
        driver.get_displayed_statistics()["CV error (MSE)"],
    ) == ("0.1051", "0.0338")
    assert driver.get_plotted_slopes() == dict.fromkeys(
        ("Democrat", "Independent", "Republican"), 0.0525
    )
    driver.click_button("Duplicate")
    driver.click_menu_item(driver.builder.interaction_button.menu(), "authoritarianism × party")
    assert driver.get_plotted_slopes() == {
        "Independent": 0.0490,
        "Democrat": 0.0754,
        "Republican": 0.0145,
    }
    driver.select_tab("Effects")
    assert [row[2:4] for row in driver.get_table_cells("Intercepts and slopes")[-3:]] == [
        ["0.0754", "0.0131"],
        ["0.0490", "0.0222"],
        ["0.0145", "0.0174"],
    ]
    driver.select_tab("Nested tests")
    assert "F(2, 3425) = 3.94, p = 0.0196" in driver.get_visible_text()
    assert driver.get_table_cells("Side by side")[-1][:3] == ["CV error (MSE)", "0.0368", "0.0338"]
    assert "3,431 common rows" in driver.get_visible_text()


def test_hibbs(driver):
    driver.open_file(LECTURES_DIRECTORY / "hibbs_collinear.rda")
    driver.add_variables("vote", "growth")
    assert (driver.get_displayed_estimates(), driver.get_displayed_statistics()["R²"]) == (
        [("Intercept", "46.2476"), ("growth", "3.0605")],
        "0.5798",
    )
    driver.select_tab("Sums of squares")
    sum_of_squares_row, ratio_row = driver.get_table_cells("The model beside")[1:]
    assert (
        round(float(sum_of_squares_row[1]), 3),
        round(float(sum_of_squares_row[2]), 2),
        ratio_row[2],
    ) == (
        471.905,
        198.27,
        "0.4202",
    )
    driver.select_tab("Summary")
    driver.add_variables("earlyyear", "lateyear")
    assert driver.get_displayed_estimates()[2:] == [("TRUE", "−1.6135"), ("TRUE", "NA")]
    assert "lateyear = 1 − earlyyear" in driver.get_visible_text()


def test_scales_built_in_dialogs_persist_in_saved_project(driver, tmp_path):
    driver.open_file(LECTURES_DIRECTORY / "wss20.rda")
    for name, search_text, score in (
        ("trust", "trust", "Mean, moved to 0–1"),
        ("authoritarianism", "auth_", "Mean of the answers"),
    ):
        driver.click_menu_bar_item("Data", "Build a scale")
        driver.type_text(driver.find_widget("New name"), name)
        driver.type_text(driver.find_widget("Search Items"), search_text)
        driver.click_button("Tick all Items shown")
        driver.select_option(driver.find_widget("Score"), score)
        assert "Cronbach’s alpha" in driver.get_visible_text()
        driver.click_button("Add the step")
    driver.add_variables("trust", "authoritarianism", "party_identification3")
    driver.click_button("Treat as categorical")
    assert "Rows are repeated" in driver.get_visible_text()
    driver.click_button("Keep one row per caseidID")
    driver.schedule_file_selection(tmp_path / "trust.workbench")
    driver.click_button("Save")
    for _ in ("as built", "reopened"):
        assert (
            "3,431 of 3,600 rows" in driver.get_visible_text(),
            driver.get_displayed_statistics()["R²"],
        ) == (True, "0.1051")
        assert "Rows are repeated" not in driver.get_visible_text()
        driver.open_file(LECTURES_DIRECTORY / "hibbs.rda")
        driver.open_file(tmp_path / "trust.workbench")


@pytest.mark.parametrize("geometry_file", ["county_shapes.rda", "county_shapes.geojson"])
def test_map_tooltip_shows_county_value(driver, geometry_file):
    driver.open_file(MAPS_DIRECTORY / geometry_file)
    driver.schedule_file_selection(MAPS_DIRECTORY / "county_births.rda")
    driver.click_menu_bar_item("Data", "Join")
    assert "100 of 100 rows find a match" in driver.get_visible_text()
    driver.click_button("Add the step")
    driver.select_tab("Map")
    driver.select_option(driver.find_widget("Colour by"), "BIR74")
    figure = driver.results.figure_view
    for coordinates, name, births in (
        ((-78.64, 35.78), "Wake", "14,484"),
        ((-80.84, 35.23), "Mecklenburg", "21,588"),
        ((-81.5, 36.43), "Ashe", "1091"),
    ):
        tooltip = figure.build_tooltip_text(
            figure.canvas.view_box.mapViewToScene(QPointF(*coordinates))
        )
        assert tooltip.splitlines()[1:] == [f"NAME: {name}", f"BIR74: {births}"]


def test_every_file_with_a_table_opens(driver):
    skipped_prefixes = (
        "ascii",
        "no_frames",
        "truncated",
        "zero_",
        "header_only",
        "README",
        "truth",
        "certified",
        "make_r",
    )
    for path in sorted((SHARED_DIRECTORY / "data").rglob("*.*")):
        if not path.name.startswith(skipped_prefixes):
            driver.open_file(path)
            if driver.visible_dialog:
                driver.click_button("Open")
            assert driver.state.project.source.file_name == path.name
            assert driver.workspace.data_pane.grid.model().rowCount() > 0
