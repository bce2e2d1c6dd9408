"""The builder's weight and event controls, on the simulated survey."""

import pytest

from support import DATA_DIRECTORY, load_survey


@pytest.fixture
def logit_driver(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    driver.enter_formula("voted ~ age")
    driver.select_option(driver.builder.family, "Logit")
    driver.click_button("Weights and clusters")
    return driver


def test_selecting_a_weight_suggests_its_type(logit_driver):
    settings = logit_driver.builder.settings
    for name, expected_type, expected_errors in (
        ("weight", "sampling", "robust (HC1)"),
        ("education", "frequency", "classical"),
    ):
        logit_driver.select_option(settings.weights, name)
        assert f"{name} ({expected_type} weights)" in logit_driver.get_visible_text()
        assert settings.covariance_type.currentText() == expected_errors
    observation_count = load_survey().data["education"].values.sum()
    assert f"{observation_count:,.0f}" in logit_driver.get_visible_text()


def test_non_integer_counts_offer_sampling_weights(logit_driver):
    settings = logit_driver.builder.settings
    logit_driver.select_option(settings.weights, "weight")
    logit_driver.select_option(settings.weight_type, "Frequency (counts)")
    assert "is not an integer" in logit_driver.get_visible_text()
    logit_driver.click_button("Use sampling weights")
    assert "weight (sampling weights)" in logit_driver.get_visible_text()


def test_event_selector_shows_yes_if_it_is_the_first_level(logit_driver):
    logit_driver.enter_formula('factor(voted, levels = c("yes", "no")) ~ age')
    assert logit_driver.builder.event_level.currentText() == "yes"
