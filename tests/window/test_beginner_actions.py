"""Outcome swaps, ID warnings and the logit views, through the widgets, on the simulated survey."""

import json

import pytest
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support import DATA_DIRECTORY
from test_model_building import send_drop_event
from test_navigation import execute_in_palette
from workbench.gui.builder.variables import VARIABLES_MIME_TYPE


@pytest.fixture
def survey_driver(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    return driver


def submit_text(driver, accessible_name, text):
    widget = driver.find_widget(accessible_name)
    driver.type_text(widget, text)
    QTest.keyClick(widget, Qt.Key.Key_Return)
    driver.wait_until_idle()


def test_every_route_swaps_the_outcome_and_a_predictor(survey_driver):
    driver, builder = survey_driver, survey_driver.builder
    list_view = builder.variables.list_view
    driver.enter_formula("trust ~ age + party")
    driver.click_item(list_view, "age")
    driver.click_button("As outcome")
    assert builder.formula_edit.toPlainText() == "age ~ trust + party"
    mime_data = QMimeData()
    mime_data.setData(VARIABLES_MIME_TYPE, json.dumps(["trust"]).encode())
    send_drop_event(builder.outcome, mime_data)
    driver.wait_until_idle()
    assert builder.formula_edit.toPlainText() == "trust ~ age + party"
    driver.click_item(list_view, "age")
    list_view.customContextMenuRequested.emit(list_view.rect().center())
    driver.click_menu_item(QApplication.activePopupWidget(), "Use as the outcome")
    assert builder.formula_edit.toPlainText() == "age ~ trust + party"
    driver.click_menu_item(builder.predictors.rows[0].options_button.menu(), "Use as the outcome")
    assert builder.formula_edit.toPlainText() == "trust ~ age + party"


def test_id_predictor_is_removed_or_confirmed_by_a_button(survey_driver):
    for term in ("id", "factor(id)"):
        survey_driver.enter_formula(f"trust ~ age + {term}")
        survey_driver.click_button("Remove id")
        assert survey_driver.builder.formula_edit.toPlainText() == "trust ~ age"
    survey_driver.enter_formula("trust ~ age + id")
    survey_driver.click_button("It is a number")
    assert "like an ID" not in survey_driver.get_visible_text()


def test_threshold_and_compared_values_are_editable(survey_driver):
    driver = survey_driver
    driver.enter_formula("voted ~ age + party")
    driver.select_option(driver.builder.family, "Logit")
    execute_in_palette(driver, "confusion matrix")
    submit_text(driver, "Threshold", "0.001")
    assert "0.0" in driver.get_table_cells("Classification table")[0]
    submit_text(driver, "Threshold", "50")
    assert "not a probability between 0 and 1" in driver.get_visible_text()
    execute_in_palette(driver, "average comparison")
    submit_text(driver, "from", "30")
    submit_text(driver, "to", "60")
    assert "60 against 30" in driver.get_table_cells("Average comparison")[0][0]
