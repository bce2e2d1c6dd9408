"""The builder's model type control and formula parts, on the simulated survey."""

import pytest

from support import DATA_DIRECTORY


@pytest.fixture
def survey_driver(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    return driver


def list_options(combo_box):
    return [
        combo_box.itemText(index) for index in range(combo_box.count()) if combo_box.isVisible()
    ]


def test_model_types_suit_the_outcome(survey_driver):
    for outcome, expected in (
        ("income", []),
        ("party", []),
        ("q1", ["Least squares", "Ordered logit"]),
        ("voted", ["Linear probability model", "Logit", "Probit"]),
    ):
        survey_driver.enter_formula(f"{outcome} ~ age")
        assert list_options(survey_driver.builder.family) == expected


def test_new_outcome_keeps_the_model_type_and_offers_those_that_suit(survey_driver):
    builder = survey_driver.builder
    survey_driver.enter_formula("voted ~ age")
    survey_driver.select_option(builder.family, "Logit")
    survey_driver.enter_formula("q1 ~ age")
    assert builder.family.currentText() == "Logit"
    assert "requires an outcome with two values" in survey_driver.get_visible_text()
    survey_driver.click_button("Use ordered logit")
    assert list_options(builder.family) == ["Least squares", "Ordered logit"]
    assert builder.family.currentText() == "Ordered logit"
    survey_driver.click_button("Inference")
    assert list_options(builder.settings.covariance_type) == [
        "classical",
        "robust (HC0)",
        "robust (HC1)",
    ]


def test_added_predictor_keeps_the_fixed_effects(survey_driver):
    survey_driver.enter_formula("trust ~ age | county")
    survey_driver.add_variables("female")
    assert survey_driver.builder.formula_edit.toPlainText() == "trust ~ age + female | county"
    assert "cannot be fitted with the fixed effects" in survey_driver.get_visible_text()
    survey_driver.click_button("Remove the fixed effects")
    assert len(survey_driver.get_displayed_estimates()) == 3
