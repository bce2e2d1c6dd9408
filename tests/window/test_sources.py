from dataclasses import replace

from PySide6.QtWidgets import QApplication, QLabel

from support import get_cell_texts
from workbench.data.source import ImportIssue, Resolution
from workbench.data.steps.compute import Compute
from workbench.data.steps.join import Join
from workbench.formats.registry import read_file
from workbench.language.formula import parse_formula
from workbench.project.project import Project
from workbench.project.storage import save_project
from workbench.stats.spec import ModelSpec

MAIN_TEXT = "id,y,w\n1,2,1\n2,4,3\n3,6,2\n4,8,5\n"


def write_file(path, text):
    path.write_text(text)
    return path


def save_joined_project(directory):
    """Save y ~ x, with a slope of 2, where x is joined. The project has a prediction file."""
    main, joined, prediction = (
        read_file(write_file(directory / name, text))
        for name, text in {
            "main.csv": MAIN_TEXT,
            "joined.csv": "id,x\n1,1\n2,2\n3,3\n4,4\n",
            "new.csv": "id,x\n5,7\n6,9\n",
        }.items()
    )
    project = Project(
        main,
        (Join(joined, "id", "id"),),
        (ModelSpec(parse_formula("y ~ x")),),
        prediction_source=prediction,
    )
    save_project(project, path := directory / "p.workbench")
    return path


def get_slope(driver):
    return round(float(driver.state.create_analysis().get_fit().coefficients[1]), 9)


def test_opening_names_changed_files_and_reload_reads_every_source(driver, tmp_path):
    path = save_joined_project(tmp_path)
    write_file(tmp_path / "joined.csv", "id,x\n1,4\n2,3\n3,2\n4,1\n")
    write_file(tmp_path / "new.csv", "id,x\n5,1\n6,2\n")
    driver.open_file(path)
    assert "“joined.csv” and “new.csv” have changed on disk" in driver.get_visible_text()
    assert get_slope(driver) == 2
    driver.click_button("Reload the data")
    assert get_slope(driver) == -2
    assert get_cell_texts(driver.state.project.prediction_source.data["x"]) == ["1", "2"]
    assert "changed on disk" not in driver.get_visible_text()
    driver.click_button("Undo")
    assert (get_slope(driver), "changed on disk" in driver.get_visible_text()) == (2, True)


def test_a_file_that_changes_while_open_is_reported(driver, tmp_path):
    driver.open_file(path := write_file(tmp_path / "main.csv", MAIN_TEXT))
    write_file(path, MAIN_TEXT.replace("8", "9"))
    driver.wait_until(lambda: "“main.csv” has changed on disk" in driver.get_visible_text())


def test_a_reload_that_fails_on_one_file_changes_nothing(driver, tmp_path):
    driver.open_file(save_joined_project(tmp_path))
    project = driver.state.project
    write_file(tmp_path / "main.csv", MAIN_TEXT.replace("8", "9"))
    write_file(tmp_path / "joined.csv", "")
    driver.click_menu_bar_item("File", "Reload")
    assert "Cannot open “joined.csv”" in driver.get_visible_text()
    assert driver.state.project is project


def test_pasting_offers_to_keep_the_models(driver, tmp_path):
    driver.open_file(write_file(tmp_path / "main.csv", MAIN_TEXT))
    driver.enter_formula("y ~ id")
    QApplication.clipboard().setText("id\ty\n1\t3\n2\t6\n3\t9\n")
    driver.click_menu_bar_item("File", "Open a table from the clipboard")
    label = driver.visible_dialog.findChild(QLabel, "qt_msgbox_label")
    assert label.width() >= label.fontMetrics().horizontalAdvance(label.text())
    driver.click_button("&Replace the data")
    assert (get_slope(driver), "does not fit" in driver.get_visible_text()) == (3, False)


def test_replacing_the_data_lists_everything_that_does_not_fit(driver, tmp_path):
    driver.open_file(write_file(tmp_path / "main.csv", MAIN_TEXT))
    steps = (Compute("a", "w * 2"), Compute("b", "id * 2"), Compute("c", "w + 1"))
    models = tuple(ModelSpec(parse_formula(text)) for text in ("y ~ b", "y ~ w", "y ~ a"))
    driver.state.update_project(lambda project: replace(project, steps=steps, models=models))
    driver.wait_until_idle()
    driver.schedule_file_selection(write_file(tmp_path / "b.csv", "id,y\n1,3\n2,5\n3,9\n"))
    driver.click_menu_bar_item("File", "Replace the data from a file")
    assert (driver.state.project.steps, driver.state.project.models) == (steps, models)
    driver.click_button("Show all 4…")
    text = driver.get_visible_text()
    expected = ("Step 1", "Step 3", "Model 2 cannot be fitted without “w”", "Model 3")
    assert [part for part in (*expected, "Step 2", "Model 1") if part in text] == [*expected]
    driver.click_button("Close")
    driver.click_button("Undo")
    assert driver.state.project.source.file_name == "main.csv"
    assert "does not fit" not in driver.get_visible_text()


def test_other_files_follow_the_import_options_of_the_main_file(driver, tmp_path):
    driver.open_file(save_joined_project(tmp_path))
    for marker, expected in (("9", ["7", None]), ("7", [None, "9"])):
        driver.click_menu_bar_item("File", "Import options")
        driver.type_text(driver.find_widget("Also missing"), marker)
        driver.click_button("Use these")
        assert get_cell_texts(driver.state.project.prediction_source.data["x"]) == expected
    driver.schedule_file_selection(write_file(tmp_path / "b.csv", "id,z\n1,7\n2,5\n"))
    driver.click_menu_bar_item("Data", "Join")
    driver.click_button("Add the step")
    assert get_cell_texts(driver.state.data["z"])[:2] == [None, "5"]


def test_many_notices_take_three_banners_and_all_can_be_answered(driver, tmp_path):
    driver.open_file(write_file(tmp_path / "main.csv", MAIN_TEXT))
    issues = [ImportIssue(f"Notice {index}.") for index in range(9)]
    issues.append(ImportIssue("Is 5 missing?", (Resolution("It is", "missing", ("5",)),), True))
    driver.state.update_project(
        lambda project: replace(project, source=replace(project.source, issues=tuple(issues)))
    )
    driver.wait_until_idle()
    assert len(driver.window.banners.frames_by_key) == 3
    assert all(text in driver.get_visible_text() for text in ("Is 5 missing?", "8 more notices"))
    driver.click_button("Show all 10…")
    assert "Notice 8." in driver.get_visible_text()
    driver.click_button("It is")
    assert get_cell_texts(driver.state.data["w"])[3] is None
    assert "Is 5 missing?" not in driver.get_visible_text()


def test_a_notice_with_many_buttons_does_not_widen_the_window(driver, tmp_path):
    driver.open_file(write_file(tmp_path / "main.csv", MAIN_TEXT))
    width = driver.window.width()
    resolutions = tuple(Resolution(f"Read {n} as missing", "missing", (str(n),)) for n in range(20))
    issues = (ImportIssue("Which code is missing?", resolutions),)
    driver.state.update_project(
        lambda project: replace(project, source=replace(project.source, issues=issues))
    )
    driver.wait_until_idle()
    assert driver.window.width() == width
    driver.click_button("Choose…")
    driver.click_button("Read 5 as missing")
    assert get_cell_texts(driver.state.data["w"])[3] is None


def test_an_assumed_encoding_can_be_changed_from_its_notice(driver, tmp_path):
    (path := tmp_path / "d.csv").write_bytes("town,y\nPlzeň,1\nTřebíč,2\n".encode("cp1250"))
    driver.open_file(path)
    driver.click_button("Other encoding…")
    driver.select_option(driver.find_widget("Encoding"), "Central European (Windows-1250)")
    driver.click_button("Use these")
    assert driver.state.data["town"].levels == ("Plzeň", "Třebíč")


def test_import_options_keep_an_item_that_contains_a_comma(driver, tmp_path):
    driver.open_file(write_file(tmp_path / "d.csv", '"age, years",y\n9,9\n8,8\n'))
    driver.click_menu_bar_item("File", "Import options")
    driver.type_text(driver.find_widget("Also missing"), '"age, years=9", y=8')
    driver.click_button("Use these")
    driver.click_menu_bar_item("File", "Import options")
    driver.click_button("Use these")
    assert [get_cell_texts(column) for column in driver.state.data.columns.values()] == [
        [None, "8"],
        ["9", None],
    ]
