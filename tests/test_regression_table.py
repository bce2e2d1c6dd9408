"""The layout and numbers of the regression table, and the coefficient plot."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from support import (
    ROOT,
    assert_allclose,
    build_view_page,
    get_note_text,
    load_survey,
    make_project,
    make_source,
    make_spec,
)
from test_cross_validation import get_table_notes, simulate_separation
from test_model_comparison import get_model_rows, get_tables, simulate_teachers
from workbench.data.steps.codebook import Define
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.export.cells import align_decimals
from workbench.project.analysis import Analysis
from workbench.project.view_settings.compare import (
    CoefficientPlotSettings,
    CommonRowsSettings,
    RegressionTableSettings,
    ValidationSettings,
)
from workbench.report.column_format import ColumnFormatter
from workbench.report.figure import Line, Points
from workbench.report.items import NumericCell
from workbench.report.numbers import NumberFormatter
from workbench.report.registry import render_view

FORMULAS = ("trust ~ age", "trust ~ age + party")
COMPARISON_SETTINGS = (RegressionTableSettings(statistics=("n", "Nested test", "CV error")),)


@cache
def read_reference():
    return pd.read_csv(ROOT / "tests" / "reference" / "comparison.csv", index_col="name")["value"]


def make_ordered_specs(**settings):
    formulas = ("q1 ~ age", "q1 ~ age + party")
    return [make_spec(formula, family="ordered-logit", **settings) for formula in formulas]


def build_table_page(*models, **settings):
    return build_view_page("regression-table", *models, **settings)


def list_numbers(table):
    return [cell for row in table.rows for cell in row.cells if isinstance(cell, NumericCell)]


def get_values(table):
    return {cell.key: cell.values[0] for cell in list_numbers(table)}


def get_labels(page):
    return [row.cells[0] for row in get_tables(page)[0].rows if row.cells[0]]


@pytest.mark.parametrize(
    ("values", "expected_texts"),
    [
        ([0.05, 0.0017, -0.00076], ["0.050", "0.002", "−0.001"]),
        ([0.05, 0.00031, 0.0], ["0.0500", "0.0003", "0.0000"]),
        ([0.05, 0.0000014], ["0.050", "1.400e−06"]),
        ([123456.7891, 0.5], ["123,456.789", "0.500"]),
    ],
)
def test_column_has_one_number_of_decimals(values, expected_texts):
    formatter = ColumnFormatter.from_values(NumberFormatter(3), values)
    assert list(map(formatter.format_number, values)) == expected_texts


def test_no_nonzero_value_prints_as_zero_and_each_is_rounded_correctly():
    generator = np.random.default_rng(0)
    for _ in range(300):
        values = (generator.normal(size=4) * 10.0 ** generator.integers(-8, 6, 4)).tolist()
        formatter = ColumnFormatter.from_values(NumberFormatter(generator.integers(1, 6)), values)
        texts = list(map(formatter.format_number, values))
        [decimal_count] = {len(re.search(r"\.(\d+)", text)[1]) for text in texts}
        parsed = np.array([float(text.replace("−", "-").replace(",", "")) for text in texts])
        assert (np.sign(parsed) == np.sign(values)).all()
        assert np.abs(parsed - values).max() <= 0.5001 * 10.0**-decimal_count


def test_count_and_r_squared_end_under_the_last_decimal():
    [table] = get_tables(build_table_page("trust ~ age * party"))
    trailing_widths = {
        len(re.search(r"\D*$", cell.text)[0] + padding)
        for _, (_, (cell, padding)) in align_decimals(table)
        if isinstance(cell, NumericCell)
    }
    assert trailing_widths == {len("***")}


def test_rows_read_as_a_journal_table():
    page = build_table_page("trust ~ age", make_spec("trust ~ age * party", name="Full"))
    assert get_tables(page)[0].header == ["", "(1)", "Full"]
    assert get_labels(page)[:7] == [
        *("age", "Independent", "Republican", "age × Independent", "age × Republican"),
        *("Intercept", "N"),
    ]
    assert "Reference: Democrat (party)." in get_table_notes(page)
    assert "left out in “Full”" in get_table_notes(page)


def test_level_that_does_not_identify_its_variable_gets_the_name():
    page = build_table_page("trust ~ voted + factor(female) + party + region")
    assert get_labels(page)[:4] == [
        *("voted: yes", "female: 1", "party (reference: Democrat)", "Independent")
    ]
    assert "Reference levels: no (voted) and 0 (female)." in get_table_notes(page)


def test_two_codings_of_a_factor_each_name_their_reference():
    spec = make_spec("trust ~ party")
    labels = get_labels(build_table_page(spec, spec.with_reference("party", "Republican")))
    assert [label for label in labels if "reference" in label] == [
        "party (reference: Democrat)",
        "party (reference: Republican)",
    ]


def test_term_added_after_reordering_goes_above_the_intercept():
    settings = [RegressionTableSettings(row_order=("female", "age", "Intercept"))]
    page = build_table_page("trust ~ age + female + education", view_settings=settings)
    assert get_labels(page)[:4] == ["female", "age", "education", "Intercept"]


def test_nested_test_rows_equal_r_on_the_common_rows():
    page = build_table_page(*FORMULAS, view_settings=COMPARISON_SETTINGS)
    values = get_values(get_tables(page)[0])
    assert values["", 1, "n"] > values["", 2, "n"]
    assert_allclose(
        [values["", 2, f"nested {word}"] for word in ("statistic", "df2", "p")],
        read_reference()[["f", "f_df2", "f_p"]],
    )
    assert get_model_rows(page)["Tested against"] == ["", "(1)"]
    assert f"compared on their {values['', 2, 'n']:.0f} common rows" in get_table_notes(page)


def test_cv_row_equals_the_cross_validation_view():
    values = get_values(
        get_tables(build_table_page(*FORMULAS, view_settings=COMPARISON_SETTINGS))[0]
    )
    expected = get_values(get_tables(build_view_page("cross-validation", *FORMULAS))[0])
    for model_id in (1, 2):
        assert values["", model_id, "cv error"] == expected["", model_id, "held out"]


def test_common_rows_include_models_of_other_outcomes():
    logit = make_spec("voted ~ age", family="logit")
    page = build_table_page(FORMULAS[1], logit, view_settings=[CommonRowsSettings(True)])
    expected = len(load_survey().to_pandas().dropna(subset=["trust", "party", "age", "voted"]))
    assert get_model_rows(page)["N"] == [str(expected)] * 2


@pytest.mark.parametrize("view", ["regression-table", "coefficient-plot", "nested-tests"])
def test_footnote_states_each_step_that_removes_rows(view):
    steps = (
        Exclude((3, 5)),
        Filter('age >= 30 & (party != "Independent" | is.na(income))'),
        Distinct(("id",)),
        Define("age", "age", "Age in years"),
    )
    assert (
        "Sample: without 2 rows excluded by the analyst; rows where Age in years ≥ 30 and (party "
        "is not “Independent” or income is missing); the first row for each id."
    ) in get_table_notes(build_view_page(view, *FORMULAS, steps=steps))


def test_footnote_masks_a_value_that_identifies_a_person():
    data = make_source(y=[1.0, 3, 2, 6, 5], x=[1, 2, 4, 3, 7], name=["Ann Roe", *"bcde"])
    page = build_table_page("y ~ x", data=data, steps=(Filter('name != "Ann Roe"'),))
    assert "rows selected by a condition on name." in get_table_notes(page)
    assert "Roe" not in get_table_notes(page)


def test_own_note_follows_the_generated_one():
    page = build_table_page("trust ~ age", view_settings=[RegressionTableSettings(note="Own.")])
    assert get_tables(page)[0].notes[1:] == ["Own."]


def test_notes_mention_only_displayed_statistics():
    models = ("age ~ party", "log(age) ~ party")
    assert "R² is not comparable between outcomes" in get_table_notes(build_table_page(*models))
    assert "AIC" not in get_table_notes(build_view_page("nested-tests", *models))
    page = build_table_page(*models, view_settings=[RegressionTableSettings(statistics=("n",))])
    assert "R²" not in get_table_notes(page)


def test_error_note_counts_the_scored_rows():
    page = build_view_page(
        "cross-validation", make_spec("yes ~ x", family="logit"), data=simulate_separation(False)
    )
    scored_count = sum(row.cells[1].values[0] for row in get_tables(page)[-1].rows[:-1])
    assert f"on {scored_count:.0f} of the 40 rows" in get_table_notes(page)


@pytest.mark.parametrize(
    ("view", "settings"),
    [
        ("regression-table", COMPARISON_SETTINGS),
        ("coefficient-plot", ()),
        ("nested-tests", ()),
        ("cross-validation", ()),
        ("cross-validation", (ValidationSettings("held-out"),)),
        ("overfitting", ()),
    ],
)
def test_every_number_has_a_unique_key_that_ignores_names(view, settings):
    def list_keys(*names):
        formulas = ("trust ~ age", "trust ~ age * party", "trust ~ age + region")
        specs = (
            make_spec(formula, name=name) for formula, name in zip(formulas, names, strict=True)
        )
        page = build_view_page(view, *specs, view_settings=settings)
        return [[cell.key for cell in list_numbers(table)] for table in get_tables(page)]

    key_lists = list_keys("", "", "")
    assert key_lists == list_keys("Same", "Same", "se") != []
    for keys in key_lists:
        assert all(keys)
        assert len(set(keys)) == len(keys)


def test_key_follows_its_model_and_term_when_their_positions_change():
    project = make_project("trust ~ voted * party", "trust ~ age + party * voted")
    before = get_values(get_tables(render_view("regression-table", Analysis(project)))[0])
    project = replace(project, active_model_id=1).without_model()
    after = get_values(get_tables(render_view("regression-table", Analysis(project)))[0])
    assert ("party × voted\nRepublican × yes", 2, "se") in after
    assert after == {key: value for key, value in before.items() if key[1] == 2}


def test_ordered_logit_has_thresholds_beside_a_linear_intercept():
    page = build_table_page("q1 ~ age + party", make_ordered_specs()[1])
    rows, values = get_model_rows(page), get_values(get_tables(page)[0])
    assert list(map(bool, [*rows["Intercept"], *rows["4 | 5"]])) == [True, False, False, True]
    assert "*" not in rows["4 | 5"][1]
    assert rows["Method"] == ["Least squares", "Ordered logit"]
    assert_allclose(
        [values["[threshold]\n2|3", 2, word] for word in ("estimate", "se")],
        read_reference()[["threshold", "threshold_se"]],
    )


@pytest.mark.parametrize(
    ("covariance_type", "name", "expected_note"),
    [("classical", "likelihood_ratio", "Likelihood-ratio tests"), ("HC1", "wald", "Wald tests")],
)
def test_ordered_logit_comparison_equals_r(covariance_type, name, expected_note):
    page = build_view_page("nested-tests", *make_ordered_specs(covariance_type=covariance_type))
    assert_allclose(get_values(get_tables(page)[0])["", 2, "statistic"], read_reference()[name])
    assert expected_note in get_table_notes(page)


def test_ordered_logit_test_set_scores_equal_r():
    page = build_view_page(
        "cross-validation", *make_ordered_specs(), view_settings=[ValidationSettings("held-out")]
    )
    values = get_values(get_tables(page)[0])
    assert_allclose(
        [values["", 2, "test", word] for word in ("log_loss", "skill")],
        read_reference()[["test_log_loss", "test_skill"]],
    )


def test_ordered_logit_is_not_scored_beside_another_distribution():
    page = build_view_page("cross-validation", "q1 ~ age", make_ordered_specs()[0])
    assert [row.cells[0] for row in get_tables(page)[0].rows] == ["Model 2"]
    assert "Model 1 cannot be scored" in get_note_text(page)


def get_tick_labels(figure):
    return [label for _, label in reversed(figure.y.ticks)]


def test_plot_draws_each_interval_in_its_row():
    figure = build_view_page("coefficient-plot", *make_ordered_specs()).figure
    assert get_tick_labels(figure) == ["age", "Independent", "Republican"]
    points = {layer.label: layer for layer in figure.layers if isinstance(layer, Points)}
    assert [np.round(layer.y).tolist() for layer in points.values()] == [[2], [0, 1, 2]]
    assert points["Model 1"].y[0] > points["Model 2"].y[2]
    intervals = [layer for layer in figure.layers if isinstance(layer, Line)][1]
    assert_allclose(intervals.x[0], read_reference()["lower_bound"])


def test_plot_shows_the_chosen_terms_and_keeps_each_model_colour():
    def build_figure(**settings):
        view_settings = [CoefficientPlotSettings(**settings)]
        models = (*FORMULAS, "trust ~ party + female")
        return build_view_page("coefficient-plot", *models, view_settings=view_settings).figure

    figure = build_figure(hidden_models=(1,), hidden_terms=("party", "age"))
    assert get_tick_labels(figure) == ["female", "Intercept"]
    assert "not shown: age and party" in figure.caption
    assert figure.series_colours["Model 3"] == build_figure().series_colours["Model 3"]


def test_plot_has_a_panel_for_each_scale():
    models = ("voted ~ age", make_spec("voted ~ age", family="logit"), "voted ~ age + party")
    figure = build_view_page("coefficient-plot", *models).figure
    assert [
        [layer.label for layer in facet.layers if isinstance(layer, Points)]
        for facet in figure.facets
    ] == [["Model 1", "Model 3"], ["Model 2"]]


def test_plot_omits_and_names_a_coefficient_that_is_not_estimable():
    settings = [CoefficientPlotSettings(hidden_terms=("teacher", "Intercept"))]
    page = build_view_page(
        "coefficient-plot",
        "y ~ x + female + teacher",
        data=simulate_teachers(),
        view_settings=settings,
    )
    [points] = [layer for layer in page.figure.layers if isinstance(layer, Points)]
    assert points.y.tolist() == [1]
    assert "Not estimable: female." in page.figure.caption


def test_footnote_gives_the_reason_for_a_missing_nested_test():
    page = build_table_page("trust ~ age", "trust ~ female", view_settings=COMPARISON_SETTINGS)
    assert "they are not nested" in get_table_notes(page)
    assert not page.omission_messages


@pytest.mark.parametrize("view", ["regression-table", "nested-tests", "coefficient-plot"])
def test_frequency_weights_give_the_numbers_of_repeated_rows(view):
    frame = load_survey().to_pandas()[["q1", "age", "party"]].head(90)
    frame["count"] = np.arange(90) % 3 + 1
    pages = [
        build_view_page(view, *specs, data=make_source(**data), view_settings=COMPARISON_SETTINGS)
        for data, specs in (
            (frame, make_ordered_specs(weights="count", weight_type="frequency")),
            (frame.loc[frame.index.repeat(frame["count"])].reset_index(), make_ordered_specs()),
        )
    ]
    actual, expected = (get_values(get_tables(page)[0]) for page in pages)
    # Repeated rows are detected as cases and held out whole, so their folds differ.
    keys = [key for key in expected if "cv error" not in key]
    assert_allclose([actual[key] for key in keys], [expected[key] for key in keys], rtol=1e-6)
