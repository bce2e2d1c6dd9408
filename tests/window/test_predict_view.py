"""Test the Predict view and the fix for log(0) with real widgets."""

import numpy as np

from support import DATA_DIRECTORY, fit_formula


def test_typed_thousands_reach_table_and_plot(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    driver.enter_formula("trust ~ income + age")
    driver.select_tab("Predict")
    driver.type_text(driver.find_widget("income"), "50,000")
    driver.type_text(driver.find_widget("age"), "30")
    expected = fit_formula("trust ~ income + age").coefficients @ [1, 50_000, 30]
    [row] = driver.get_table_cells("Predicted trust")
    assert row[:3] == ["50000", "30", f"{expected:.4f}"]
    layers = driver.results.figure_view.canvas.figure.layers
    [marks] = [layer for layer in layers if getattr(layer, "is_estimate", False)]
    np.testing.assert_allclose([*marks.x, *marks.y], [50_000, expected])


def test_positive_rows_are_kept_and_predicted_in_own_units(driver, tmp_path):
    path = tmp_path / "earnings.csv"
    path.write_text("earn\n0\n10\n20\n90\n", "utf-8")
    driver.open_file(path)
    driver.enter_formula("log(earn) ~ 1")
    driver.click_button("Keep the rows with earn > 0")
    driver.select_tab("Predict")
    assert driver.get_table_cells("Predicted earn")[0][0] == "40.000"
