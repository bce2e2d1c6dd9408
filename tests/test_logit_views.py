"""Average comparisons, classification tables and binned residuals, on the simulated survey."""

import numpy as np
import pytest

from estimand_support import read_r_results
from support import (
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    make_source,
    make_spec,
)
from workbench.project.view_settings.check import ClassificationSettings, ResidualSettings
from workbench.project.view_settings.model import AverageComparisonSettings
from workbench.report.figure import Points

R_COMPARISONS = read_r_results("average_comparisons.csv")
FREQUENCY_WEIGHTS = {"weights": "education", "weight_type": "frequency"}


def build_comparison_page(spec, name, start, end, **settings):
    selection = AverageComparisonSettings(name, frozendict({name: start}), frozendict({name: end}))
    return build_view_page("average-effects", spec, view_settings=[selection], **settings)


def get_table_values(page, key):
    rows = [row for row in page.get_keyed_items()[key].rows if row.style != "heading"]
    return [[cell.values[0] for cell in row.cells[1:3]] for row in rows]


@pytest.mark.parametrize(
    ("case", "formula", "settings", "selection"),
    [
        ("logit", "voted ~ age * party + I(age^2)", {"family": "logit"}, ("age", "30", "60")),
        (
            "levels",
            "voted ~ age * party",
            {"family": "probit"},
            ("party", "Republican", "Independent"),
        ),
        ("linear", "trust ~ log(income) * female", {}, ("income", "20,000", "50000")),
        (
            "frequencies",
            "voted ~ age + female",
            {"family": "logit", **FREQUENCY_WEIGHTS},
            ("age", "30", "60"),
        ),
    ],
)
def test_average_comparison_matches_marginaleffects(case, formula, settings, selection):
    page = build_comparison_page(make_spec(formula, **settings), *selection)
    assert_allclose(
        get_table_values(page, "average-comparison"),
        list(R_COMPARISONS[case].values()),
        rtol=1e-5,
    )


def test_comparison_of_exclusive_dummies_equals_that_of_their_factor():
    pages = [
        build_comparison_page(make_spec(f"voted ~ {terms}", family="logit"), *selection)
        for terms, selection in (
            ("party", ("party", "Democrat", "Republican")),
            ("republican + democrat", ("republican / democrat", "democrat", "republican")),
        )
    ]
    assert_allclose(*(get_table_values(page, "average-comparison") for page in pages))


def test_ordered_logit_comparison_of_a_dummy_equals_its_average_effects():
    spec = make_spec("q1 ~ female", family="ordered-logit")
    page = build_view_page("average-effects", spec)
    values = get_table_values(page, "average-comparison")
    assert len(values) == 5
    assert_allclose(values, get_table_values(page, "average-effects"))


def test_comparison_names_a_predictor_that_cannot_be_held_fixed():
    page = build_comparison_page("trust ~ age + months", "age", "30", "60")
    assert "not held fixed: months" in page.get_keyed_items()["average-comparison"].notes[0]


def test_comparison_reports_equal_extrapolated_and_undefined_values():
    formula = "trust ~ log(age)"
    assert "Both values are 30" in get_note_text(build_comparison_page(formula, "age", "30", "30"))
    table = build_comparison_page(formula, "age", "30", "300").get_keyed_items()[
        "average-comparison"
    ]
    assert "300 is outside the range" in table.notes[0]
    table = build_comparison_page(formula, "age", "-1", "30").get_keyed_items()[
        "average-comparison"
    ]
    assert np.isnan(table.rows[0].cells[1].values[0])


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        (0.5, [[3, 2], [1, 4], [4, 6]]),
        (0.7, [[5, 0], [5, 0], [10, 0]]),
        (0.2, [[0, 5], [0, 5], [0, 10]]),
    ],
)
def test_classification_table_counts_observations(threshold, expected):
    """The fitted probabilities are 1/4 where x = 0 and 4/6 where x = 1."""
    page = build_view_page(
        "classification",
        make_spec("y ~ x", family="logit", weights="count", weight_type="frequency"),
        data=make_source(x=[0, 0, 1, 1], y=[0, 1, 0, 1], count=[3, 1, 2, 4]),
        view_settings=[ClassificationSettings(threshold)],
    )
    assert get_table_values(page, "classification") == expected


@pytest.mark.parametrize("view", ["residuals", "classification"])
@pytest.mark.parametrize("name", ["q1", "female"])
def test_binned_residuals_are_the_weighted_means_at_each_value(view, name):
    formula, settings = "voted ~ q1 + age:female", {"family": "logit", **FREQUENCY_WEIGHTS}
    page = build_view_page(
        view,
        make_spec(formula, **settings),
        view_settings=[ResidualSettings(name)],
        plots={view: "binned-predictor"},
    )
    fit = fit_formula(formula, **settings)
    frame = fit.model_frame
    values, residuals = frame.data[name].values[frame.rows], frame.y - fit.fitted
    [points] = (layer for layer in page.figure.layers if isinstance(layer, Points))
    assert_allclose(points.x, np.unique(values))
    assert_allclose(
        points.y,
        [np.average(residuals, weights=frame.weights * (values == x)) for x in np.unique(values)],
    )
