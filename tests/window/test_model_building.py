"""Build models on the simulated survey in the window and check the displayed results."""

import json
import threading

import docx
import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from driver import LEFT_BUTTON, process_events
from support import DATA_DIRECTORY, R_RESULTS, make_source
from workbench.gui import state as state_module
from workbench.gui.builder.variables import VARIABLES_MIME_TYPE
from workbench.gui.commands.catalog import Precondition
from workbench.gui.results.item_views import TableBlock
from workbench.project.pipeline import run_pipeline
from workbench.project.project import Project
from workbench.project.recovery import SessionInfo
from workbench.project.view_settings.compare import RowSelection
from workbench.report.numbers import NumberFormatter

AXIS_LAYOUT_DELAY_MS = 100
MOUSE_MOVE_DELAY_MS = 30
BLOCKED_JOB_TIMEOUT_SECONDS = 30


@pytest.fixture
def survey_driver(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    return driver


def send_drop_event(widget, mime_data):
    widget.dropEvent(
        QDropEvent(
            QPointF(5, 5),
            Qt.DropAction.CopyAction,
            mime_data,
            LEFT_BUTTON,
            Qt.KeyboardModifier.NoModifier,
        )
    )


def test_model_built_by_clicking_matches_r(survey_driver):
    survey_driver.add_variables("trust", "age", "party", "female")
    assert len(set(survey_driver.get_plotted_slopes().values())) == 1
    survey_driver.click_menu_item(survey_driver.builder.interaction_button.menu(), "age × party")
    assert survey_driver.builder.formula_edit.toPlainText() == "trust ~ age * party + female"
    expected = R_RESULTS["models"][0]
    assert [value for _, value in survey_driver.get_displayed_estimates()] == [
        NumberFormatter().format_number(estimate) for estimate in expected["estimate"]
    ]
    slopes, coefficients = survey_driver.get_plotted_slopes(), expected["estimate"]
    assert list(slopes.values()) == [
        round(coefficients[1] + slope_difference, 4)
        for slope_difference in (0, coefficients[5], coefficients[6])
    ]
    survey_driver.select_option(survey_driver.find_widget("Reference of party"), "Independent")
    assert (survey_driver.get_table_cells()[2][0], survey_driver.get_plotted_slopes()) == (
        "party (reference: Independent)",
        slopes,
    )
    survey_driver.click_button("Cross-validation")
    survey_driver.type_text(survey_driver.builder.settings.folds, "5")
    assert survey_driver.get_displayed_statistics()[
        "CV error (MSE)"
    ] == NumberFormatter().format_number(np.mean(expected["fold_mse"]))
    survey_driver.click_button("14 left out: show them")
    grid = survey_driver.workspace.data_pane.grid.model()
    assert [grid.index(row, 3).data() for row in range(grid.row_count)] == ["NA"] * 14


def test_first_analysis_takes_at_most_fifteen_clicks(driver, tmp_path):
    driver.schedule_file_selection(DATA_DIRECTORY / "survey.csv")
    driver.click_button("Open a file…")
    driver.add_variables("trust", "age", "party")
    driver.select_option(driver.find_widget("Reference of party"), "Independent")
    driver.click_button("Duplicate")
    driver.click_menu_item(driver.builder.interaction_button.menu(), "age × party")
    assert "The slopes differ" in driver.get_visible_text()
    driver.select_tab("Compare")
    driver.move_pointer(driver.results.page_view.findChild(TableBlock))
    driver.schedule_file_selection(tmp_path / "models")
    driver.click_button("Save this table")
    driver.select_tab("Nested tests")
    driver.select_tab("Cross-validation")
    [table] = docx.Document(tmp_path / "models.docx").tables
    assert [cell.text for cell in table.rows[0].cells] == ["", "(1)", "(2)"]
    # The driver counts two clicks in each of the two file dialogs; choosing a file takes one.
    assert driver.click_count - 2 <= 15


def test_variables_are_added_by_keyboard_and_drag_and_drop(survey_driver):
    for text in ("trus", "part"):
        survey_driver.type_text(survey_driver.builder.variables.search, text)
        QTest.keyClick(survey_driver.builder.variables.search, Qt.Key.Key_Return)
    mime_data = QMimeData()
    mime_data.setData(VARIABLES_MIME_TYPE, json.dumps(["age"]).encode())
    send_drop_event(survey_driver.builder.predictors, mime_data)
    survey_driver.click_button("Intercept")
    assert survey_driver.builder.formula_edit.toPlainText() == "trust ~ 0 + party + age"
    assert "R² (about zero)" in survey_driver.get_displayed_statistics()


def test_dropped_file_opens(driver):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(DATA_DIRECTORY / "survey.rda")])
    send_drop_event(driver.window, mime_data)
    driver.wait_until(lambda: driver.state.is_open)
    assert driver.state.data["region"].levels[0] == "West"


def test_models_are_edited_independently_and_undo_restores_state(survey_driver):
    survey_driver.enter_formula("trust ~ age + party")
    original_estimates = survey_driver.get_displayed_estimates()
    survey_driver.click_button("Duplicate")
    survey_driver.select_option(survey_driver.find_widget("Reference of party"), "Republican")
    survey_driver.click_button("Remove age")
    survey_driver.select_tab("Model 1")
    assert survey_driver.get_displayed_estimates() == original_estimates
    for _ in range(3):
        survey_driver.click_button("Undo")
    assert (len(survey_driver.state.project.models), survey_driver.get_displayed_estimates()) == (
        1,
        original_estimates,
    )
    survey_driver.click_button("Redo")
    assert len(survey_driver.state.project.models) == 2


def test_invalid_formula_or_file_leaves_results_unchanged(survey_driver):
    survey_driver.enter_formula("trust ~ age")
    before = survey_driver.get_displayed_estimates()
    survey_driver.enter_formula("trust ~ age +")
    assert "ends where" in survey_driver.get_visible_text()
    survey_driver.open_file(DATA_DIRECTORY / "r_files" / "truncated_gzip.rda")
    assert "truncated_gzip.rda”: it is truncated" in survey_driver.get_visible_text()
    assert survey_driver.get_displayed_estimates() == before


def test_sampling_weights_enable_robust_standard_errors(survey_driver):
    survey_driver.enter_formula("trust ~ age")
    survey_driver.click_button("Weights and clusters")
    survey_driver.select_option(survey_driver.builder.settings.weights, "weight")
    assert (
        "Robust (HC1) standard errors; weighted by weight (sampling weights)."
        in survey_driver.get_visible_text()
    )


def test_binary_outcome_enables_logit_and_event_selection(survey_driver):
    survey_driver.enter_formula("voted ~ age")
    assert "Linear probability model" in survey_driver.get_visible_text()
    survey_driver.select_option(survey_driver.builder.family, "Logit")
    slope = survey_driver.get_displayed_estimates()[1][1]
    survey_driver.select_option(survey_driver.builder.event_level, "no")
    assert (
        survey_driver.get_displayed_estimates()[1][1],
        "P(voted = no)" in survey_driver.get_visible_text(),
    ) == ("−" + slope, True)


def test_event_selector_for_non_indicator_numeric_outcome_requires_logit(survey_driver):
    survey_driver.enter_formula("I(female + 1) ~ age")
    family, event = survey_driver.builder.family, survey_driver.builder.event_level
    assert (family.currentText(), event.isVisible()) == ("Least squares", False)
    survey_driver.select_option(family, "Logit")
    assert (event.isVisible(), event.currentText()) == (True, "2")


def test_click_that_commits_text_edit_is_also_handled(survey_driver):
    survey_driver.enter_formula("trust ~ age + income")
    survey_driver.state.update_project(
        lambda project: project.update_settings(RowSelection, row="income")
    )
    survey_driver.select_tab("Regression table")
    line_edit = survey_driver.find_widget("Row label")
    QTest.keyClicks(line_edit, "Pay")
    QTest.keyClick(line_edit, Qt.Key.Key_Return)
    survey_driver.click_button("Move up")
    QTest.qWait(0)
    survey_driver.wait_until_idle()
    assert [row[0] for row in survey_driver.get_table_cells() if row[0]][:3] == [
        "Pay",
        "age",
        "Intercept",
    ]


def test_hypotheses_persist_after_model_change_and_support_undo(survey_driver):
    survey_driver.enter_formula("trust ~ party")
    survey_driver.select_tab("Tests")
    survey_driver.click_button("Add")
    survey_driver.add_variables("age")
    assert [row[0] for row in survey_driver.get_table_cells("Linear")] == ["party: Independent = 0"]
    survey_driver.click_button("Clear")
    survey_driver.click_button("Undo")
    assert survey_driver.find_widget("Hypotheses").toPlainText() == "partyIndependent = 0"


@pytest.mark.parametrize("inset", [6, -12], ids=["from inside", "from the axis"])
def test_brushing_selects_rows_and_one_click_refits_without_them(survey_driver, inset):
    survey_driver.enter_formula("trust ~ age")
    survey_driver.select_tab("Residuals")
    canvas = survey_driver.results.figure_view.canvas
    QTest.qWait(AXIS_LAYOUT_DELAY_MS)  # axis widths need several event loop iterations
    (left, right), (_, top) = canvas.view_box.viewRange()
    start, end = (
        canvas.mapFromScene(canvas.view_box.mapViewToScene(QPointF(*coordinates)))
        for coordinates in ((left, top), (right, 0))
    )
    start += QPoint(inset, 4)
    QTest.mousePress(canvas.viewport(), LEFT_BUTTON, pos=start)
    for point in (start + QPoint(20, 20), end):
        QTest.qWait(MOUSE_MOVE_DELAY_MS)
        QTest.mouseMove(canvas.viewport(), point)
    QTest.mouseRelease(canvas.viewport(), LEFT_BUTTON, pos=end)
    selected_indices, residuals = (
        survey_driver.state.selection,
        survey_driver.state.create_analysis().get_fit().residuals,
    )
    assert (
        set(np.flatnonzero(residuals > 0.01))
        <= set(selected_indices)
        <= set(np.flatnonzero(residuals > -0.01))
    )
    assert survey_driver.workspace.data_pane.grid.selection_mask.sum() == len(selected_indices)
    survey_driver.click_button("Copy the model without the selected rows")
    assert survey_driver.state.create_analysis().get_fit().n == 400 - len(selected_indices)


def test_copied_table_has_tab_separated_text_and_html(survey_driver):
    survey_driver.enter_formula("trust ~ age")
    survey_driver.click_menu_bar_item("Edit", "Copy table")
    mime_data = QApplication.clipboard().mimeData()
    assert [len(line.split("\t")) for line in mime_data.text().splitlines()] == [7, 7, 7]
    assert "<table" in mime_data.html()


def test_running_job_dims_results_disables_export_and_is_cancellable(survey_driver, monkeypatch):
    survey_driver.enter_formula("trust ~ age")
    before, resume_event, original_show = (
        survey_driver.get_displayed_estimates(),
        threading.Event(),
        state_module.render_view,
    )
    monkeypatch.setattr(
        state_module,
        "render_view",
        lambda *arguments: (
            resume_event.wait(BLOCKED_JOB_TIMEOUT_SECONDS) and original_show(*arguments)
        ),
    )
    survey_driver.builder.intercept.click()
    survey_driver.wait_until(survey_driver.window.status.progress_widget.isVisible)
    assert survey_driver.results.stale_overlay.isVisible()
    preconditions = survey_driver.workspace.get_satisfied_preconditions()
    assert not {Precondition.TABLE, Precondition.FIGURE, Precondition.MODEL} & preconditions
    survey_driver.click_widget(survey_driver.window.status.cancel_button)
    resume_event.set()
    survey_driver.wait_until_idle()
    assert survey_driver.get_displayed_estimates() == before
    survey_driver.click_button("Compute it")
    assert [name for name, _ in survey_driver.get_displayed_estimates()] == ["age"]


def test_500_rapid_changes_display_last_model(driver):
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=200_000) for i in range(10)}
    project = Project(make_source(y=2 * columns["x9"] + rng.normal(size=200_000) / 1000, **columns))
    driver.workspace.save_controller.start_session(
        project, run_pipeline(project), SessionInfo("large")
    )
    for change_index in range(500):
        driver.builder.formula_edit.setPlainText(
            f"y ~ x{change_index % 9} + x{(change_index + 5) % 10}"
        )
        QTest.keyClick(driver.builder.formula_edit, Qt.Key.Key_Return)
        process_events()
    driver.enter_formula("y ~ x9")
    assert driver.get_displayed_estimates()[1:] == [("x9", "2.0000")]


def test_tab_order_of_builder_and_results_matches_reading_order(survey_driver):
    survey_driver.enter_formula("trust ~ party")
    survey_driver.window.activateWindow()
    survey_driver.builder.variables.list_view.setFocus()
    focused_names = []
    for _ in range(60):
        QTest.keyClick(survey_driver.window.focusWidget(), Qt.Key.Key_Tab)
        focused_names.append(survey_driver.window.focusWidget().accessibleName())
    expected = [
        "Remove trust",
        "Reference of party",
        "Formula",
        "Views",
        "Models",
        "Coefficients for trust",
        "Plot: Fitted means",
        "Data views",
    ]
    assert [name for name in dict.fromkeys(focused_names) if name in expected] == expected
