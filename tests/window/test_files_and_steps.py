import json
import shutil

import numpy as np
import pytest
import shapefile
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from support import DATA_DIRECTORY, get_cell_texts
from workbench.gui.commands.catalog import STEP_COMMANDS

TYPO_CSV = DATA_DIRECTORY / "text_files" / "typo.csv"


def type_into_cell(driver, row, column, text):
    grid = driver.workspace.data_pane.grid
    grid.setCurrentIndex(grid.model().index(row, column))
    QTest.keyClick(grid, Qt.Key.Key_F2)
    editor = grid.findChild(QLineEdit)
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    driver.wait_until(lambda: driver.state.project.steps)
    driver.wait_until_idle()


def test_file_with_multiple_tables_prompts_for_table(driver):
    driver.open_file(DATA_DIRECTORY / "r_files" / "several.rda")
    driver.click_item(driver.visible_dialog.table_list, "second")
    driver.click_button("Open")
    assert driver.state.data.names == ["y", "g", "x"]


def test_non_numeric_cell_is_reported_and_one_click_sets_it_missing(driver):
    driver.open_file(TYPO_CSV)
    driver.add_variables("score", "income")
    assert "“88O00” in row 7" in driver.get_visible_text()
    assert driver.results.get_current_table() is None
    driver.click_button("Treat it as missing")
    assert "9 of 10 rows" in driver.get_visible_text()


def test_editing_non_numeric_cell_resolves_ambiguity(driver):
    driver.open_file(TYPO_CSV)
    driver.add_variables("score", "income")
    type_into_cell(driver, 6, 1, "88000")
    assert (
        [name for name, _ in driver.get_displayed_estimates()],
        "88O00" in driver.get_visible_text(),
    ) == (
        ["Intercept", "income"],
        False,
    )


def test_import_options_preview_and_apply(driver):
    driver.open_file(DATA_DIRECTORY / "text_files" / "none_is_a_category.csv")
    driver.click_menu_bar_item("File", "Import options")
    driver.type_text(driver.find_widget("Also missing"), "None")
    assert driver.visible_dialog.grid.model().index(0, 2).data() == "NA"
    driver.click_button("Use these")
    assert driver.state.data["union"].levels == ("Café", "Señor")


def test_pasted_table_opens(driver):
    QApplication.clipboard().setText("y\tg\n1,5\ta\n2,25\tb\n")
    driver.click_button("Paste a table")
    assert get_cell_texts(driver.state.data["y"]) == ["1.5", "2.25"]


def test_sorting_preserves_source_row_numbers(driver):
    driver.open_file(DATA_DIRECTORY / "text_files" / "missing_dot.csv")
    grid = driver.workspace.data_pane.grid
    header = grid.horizontalHeader()
    driver.click_widget(header.viewport(), QPoint(header.sectionPosition(1) + 20, 8))
    row_numbers = [grid.model().headerData(row, Qt.Orientation.Vertical) for row in range(10)]
    assert row_numbers == ["3", "1", "6", "9", "8", "5", "4", "7", "10", "2"]


def test_codebook_rename_updates_model(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    driver.select_tab("Codebook")
    driver.type_text(driver.find_widget("Search the codebook"), "age")
    driver.click_item(driver.workspace.data_pane.codebook, "age", double_click=True)
    driver.type_text(driver.find_widget("Name"), "years")
    driver.type_text(driver.find_widget("Label"), "Age <b>")
    driver.click_button("Add the step")
    assert (driver.builder.formula_edit.toPlainText(), driver.get_displayed_estimates()[1][0]) == (
        "trust ~ years",
        "Age <b>",
    )


def test_step_is_previewed_and_removal_reports_dependency_errors(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.click_button("Compute")
    driver.type_text(driver.find_widget("Expression"), "agee / 10")
    assert (
        "Did you mean “age”" in driver.get_visible_text(),
        driver.visible_dialog.ok_button.isEnabled(),
    ) == (True, False)
    driver.type_text(driver.find_widget("Expression"), "age / 10")
    assert (
        float(driver.visible_dialog.grid.model().index(0, 0).data())
        == driver.state.data["age"].values[0] / 10
    )
    driver.click_button("Add the step")
    driver.enter_formula("trust ~ new")
    driver.select_tab("Steps (1)")
    driver.click_button("Remove")
    assert "Model 1 cannot be fitted without new" in driver.get_visible_text()
    driver.click_menu_bar_item("Edit", "Undo")
    assert "The step is removed" not in driver.get_visible_text()


@pytest.mark.parametrize(
    "command",
    [command.value for command in STEP_COMMANDS if command.value.step_type != "join"],
    ids=lambda command: command.text,
)
def test_each_step_dialog_opens_with_preview(driver, command):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    driver.state.select_rows([0, 1])
    driver.click_menu_bar_item("Data", command.text.replace("&", ""))
    assert driver.visible_dialog.grid.model().rowCount() > 0
    if driver.visible_dialog.ok_button.isEnabled():
        driver.click_button("Add the step")
        assert (len(driver.state.project.steps), driver.state.is_data_current) == (1, True)


def test_enter_key_moves_to_next_row_of_recode_table(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.add_variables("party")
    driver.click_menu_bar_item("Data", "Recode")
    table = driver.find_widget("Values")
    table.setFocus()
    for word in ("Left", "Middle"):
        QTest.keyClicks(table, word[0])
        editor = table.indexWidget(table.currentIndex())
        QTest.keyClicks(editor, word[1:])
        QTest.keyClick(editor, Qt.Key.Key_Return)
        driver.wait_until_idle()
    QTest.keyClick(table, Qt.Key.Key_Delete)
    assert [table.item(row, 1).text() for row in range(3)] == ["Left", "Middle", ""]


def test_reload_that_changes_excluded_case_blocks_until_confirmed(driver, tmp_path):
    (path := tmp_path / "d.csv").write_text("id,y\n1,5\n2,9\n3,4\n4,8\n")
    driver.open_file(path)
    driver.add_variables("y")
    driver.state.select_rows([1])
    driver.click_menu_bar_item("Data", "Exclude")
    driver.click_button("Add the step")
    path.write_text("id,y\n4,8\n3,4\n22,9\n1,5\n")
    driver.click_menu_bar_item("File", "Reload")
    assert "row 2 cannot be identified by id" in driver.get_visible_text()
    driver.click_button("Edit the step…")
    driver.type_text(driver.find_widget("Row numbers"), "3")
    driver.click_button("Apply")
    assert get_cell_texts(driver.state.data["id"]) == ["4", "3", "1"]


def test_reload_preserves_steps_and_models(driver, tmp_path):
    path = shutil.copy(DATA_DIRECTORY / "survey.csv", tmp_path / "mine.csv")
    driver.open_file(path)
    driver.enter_formula("trust ~ age")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:101]))
    driver.click_menu_bar_item("File", "Reload")
    assert "Least squares · 100 rows" in driver.get_visible_text()


def test_closing_with_unsaved_changes_prompts_to_save(driver, tmp_path):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    driver.window.close()
    driver.click_button("Cancel")
    assert driver.window.isVisible()
    driver.window.close()
    driver.schedule_file_selection(tmp_path / "kept")
    driver.click_widget(driver.visible_dialog.defaultButton())
    driver.wait_until(lambda: not driver.window.isVisible())
    assert (tmp_path / "kept.workbench").exists()


def make_square_ring(left, bottom, size):
    return [
        [left, bottom],
        [left, bottom + size],
        [left + size, bottom + size],
        [left + size, bottom],
        [left, bottom],
    ]


@pytest.mark.parametrize("file_format", ["geojson", "shp"])
def test_map_with_hole_multipolygon_and_null_geometry(driver, tmp_path, file_format):
    ring, islands = (
        [make_square_ring(0, 0, 6), make_square_ring(2, 2, 2)[::-1]],
        [make_square_ring(8, 0, 2), make_square_ring(8, 4, 2)],
    )
    records = [("Ring", "01", -2.0), ("Isles", "02", 2.0), ("None", "03", 1.0)]
    if file_format == "shp":
        with shapefile.Writer(tmp_path / "m") as writer:
            for field in (("name", "C"), ("code", "C"), ("margin", "F", 8, 2)):
                writer.field(*field)
            for rings, record in zip((ring, islands, None), records, strict=True):
                writer.poly(rings) if rings else writer.null()
                writer.record(*record)
    else:
        geometries = [
            {"type": "MultiPolygon", "coordinates": [[island] for island in islands]},
            {"type": "Point", "coordinates": [0, 0]},
        ]
        shapes = [
            {"type": "Polygon", "coordinates": ring},
            {"type": "GeometryCollection", "geometries": geometries},
            None,
        ]
        features = [
            {
                "type": "Feature",
                "geometry": geometry,
                "properties": dict(zip(("name", "code", "margin"), record, strict=True)),
            }
            for geometry, record in zip(shapes, records, strict=True)
        ]
        (tmp_path / "m.geojson").write_text(
            json.dumps({"type": "FeatureCollection", "features": features})
        )
    driver.open_file(tmp_path / f"m.{file_format}")
    assert ("1 shape" in driver.get_visible_text(), driver.state.data["code"].levels[0]) == (
        True,
        "01",
    )
    driver.select_tab("Map")
    canvas = driver.results.figure_view.canvas
    image = canvas.viewport().grab().toImage()
    pixels = [
        canvas.mapFromScene(canvas.view_box.mapViewToScene(QPointF(*coordinates)))
        for coordinates in ((1, 1), (3, 3), (9, 5))
    ]
    assert [image.pixelColor(pixel).name() for pixel in pixels] == ["#2166ac", "#ffffff", "#b2182b"]
    driver.click_widget(canvas.viewport(), pixels[2])
    assert np.flatnonzero(driver.workspace.data_pane.grid.selection_mask).tolist() == [1]


def test_data_panel_is_larger_than_results_until_model_exists(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    assert driver.workspace.data_pane.height() > 2 * driver.results.height()
    driver.add_variables("trust")
    assert driver.results.height() > 2 * driver.workspace.data_pane.height()
