"""Test the Model views of an ordered logit against R and invariants."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from estimand_support import get_page_numbers, read_r_results
from support import (
    ROOT,
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    get_table_texts,
    load_survey,
    make_source,
    make_spec,
)
from workbench.errors import UserError
from workbench.formats.parquet import from_pandas
from workbench.project.project import Options
from workbench.project.view_settings.model import (
    CoefficientSelection,
    PredictSettings,
    SummarySettings,
)
from workbench.report.items import Note
from workbench.report.r_summary import format_r_summary
from workbench.stats.estimands.hypotheses import parse_hypotheses

R_RESULTS = read_r_results("ordinal_estimands.csv")
SPEC = make_spec("q1 ~ age * party", family="ordered-logit")
VIEW_IDS = ("summary", "effects", "average-effects", "means", "predict", "standardized")
# The cumulative odds are 1 and 3 where x is 0, and a third of that where x is 1.
EXACT_SOURCE = make_source(x=[0] * 4 + [1] * 4, y=[1, 1, 2, 3, 1, 2, 3, 3])
EXACT_SPEC = make_spec("y ~ x", family="ordered-logit")


def get_numbers(page, key, columns):
    rows = page.get_keyed_items()[key].rows
    return [
        [value for cell in row.cells[columns] for value in cell.values]
        for row in rows
        if row.style != "heading"
    ]


def test_adjusted_probabilities_and_contrasts_equal_emmeans():
    page = build_view_page("means", SPEC)
    for key, case in (("means", "means"), ("pairwise-contrasts", "contrasts")):
        assert_allclose(get_numbers(page, key, slice(1, 3)), list(R_RESULTS[case].values()), 1e-6)


def test_typed_predictions_equal_clm():
    settings = PredictSettings(values=frozendict(age="30, 60", party="Republican"))
    page = build_view_page("predict", SPEC, view_settings=[settings])
    expected = [[row[0] for row in R_RESULTS[case].values()] for case in ("fit", "lwr", "upr")]
    assert_allclose(get_numbers(page, "predictions", slice(2, 4)), np.transpose(expected), 1e-6)


def test_file_predictions_equal_clm_and_flag_unseen_level():
    source = make_source(age=[30, 60, 60], party=["Republican", "Republican", "Green"])
    page = build_view_page(
        "predict", SPEC, prediction_source=source, view_settings=[PredictSettings("file")]
    )
    expected = [row[0] for row in R_RESULTS["fit"].values()] + [np.nan] * 5
    assert_allclose(np.ravel(get_numbers(page, "predictions", slice(3, 8))), expected, 1e-6)
    assert "In 1 row, party has a level that the model has not seen." in get_note_text(page)


def test_average_effects_equal_numerical_derivatives_in_r():
    spec = replace(SPEC, weights="education", weight_type="frequency")
    numbers = get_numbers(build_view_page("average-effects", spec), "average-effects", slice(1, 3))
    assert_allclose(numbers, list(R_RESULTS["average effects"].values()), 1e-4)


def test_r_layout_equals_clm_summary():
    r_text = (ROOT / "tests" / "reference" / "ordinal_summary.txt").read_text("utf-8")
    expected = [line.rstrip() for line in r_text[r_text.index("Coefficients:") :].splitlines()]
    lines = format_r_summary(fit_formula(SPEC.formula.text, family=SPEC.family), Options())
    lines = lines.splitlines()
    assert lines[lines.index("Coefficients:") :][: len(expected)] == expected
    assert " 386  -532.16 1082.31" in lines


def test_summary_has_thresholds_and_odds_ratios_but_no_intercept():
    page = build_view_page(
        "summary", EXACT_SPEC, data=EXACT_SOURCE, options=Options(include_stars=True)
    )
    tables = get_table_texts(page)
    assert [row[:2] for row in tables["Coefficients for y"]] == [
        ["x", "1.0986"],
        ["Thresholds"],
        ["1 | 2", tables["Coefficients for y"][2][1]],
        ["2 | 3", "1.0986"],
    ]
    assert [row[-1] for row in tables["Coefficients for y"][2:]] == ["", ""]
    assert [row[:2] for row in tables["Odds ratios"]] == [["x", "3.0000"]]
    assert [row[1:] for row in tables["Observed answers"]] == [
        ["3", "0.3750"],
        ["2", "0.2500"],
        ["3", "0.3750"],
    ]
    assert "goes with 3 times the odds of a higher category of y." in get_note_text(page)


def test_selected_threshold_is_interpreted_as_cumulative_probability():
    selection = CoefficientSelection('[["y", "2|3"]]')
    page = build_view_page("summary", EXACT_SPEC, data=EXACT_SOURCE, view_settings=[selection])
    assert page.get_keyed_items()["interpretation"].text.startswith(
        "The fitted probability of y ≤ 2 is 0.75 (log-odds 1.1) where x is 0."
    )


def test_threshold_interpretation_does_not_depend_on_parameterization():
    texts = [
        get_table_texts(build_view_page("interpretations", make_spec(formula, family=SPEC.family)))[
            "What each coefficient says"
        ][-1][1]
        for formula in ("q1 ~ trust + I(trust^2)", "q1 ~ trust + I((trust - 1)^2)")
    ]
    assert texts[1].startswith(texts[0])
    assert texts[1].endswith("is only one part of this.")


def test_group_equations_have_shifts_instead_of_intercepts():
    page = build_view_page("effects", SPEC)
    _, _, independent, republican, *_ = page.analysis.get_fit().coefficients
    shifts = get_numbers(page, "intercepts-and-slopes", slice(2, 3))[:3]
    assert_allclose(np.ravel(shifts), [0, independent, republican])
    assert page.get_keyed_items()["equation"].text.startswith("log-odds(q1 > answer j) = 0.0364")


def test_hypothesis_about_intercept_is_refused():
    with pytest.raises(UserError, match="has no intercept to test"):
        parse_hypotheses(fit_formula("q1 ~ age", family=SPEC.family), "Intercept = 0")


@pytest.mark.parametrize("view", VIEW_IDS)
def test_frequency_weights_equal_repeated_rows(view):
    frame = load_survey().data.select_columns(["q1", "age", "party", "education"]).to_pandas()
    repeated = from_pandas(pd.DataFrame(frame.loc[frame.index.repeat(frame.education)]))
    weighted_spec = replace(SPEC, weights="education", weight_type="frequency")
    assert_allclose(
        get_page_numbers(build_view_page(view, weighted_spec)),
        get_page_numbers(build_view_page(view, SPEC, data=repeated)),
        1e-5,
    )


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("q1 ~ party + age + months", {"weights": "weight"}),
        ("q1 ~ age + region", {"cluster": "region"}),
        ("q1 ~ party + I(id == 1)", {"covariance_type": "HC1"}),
        ("female ~ party", {}),
    ],
)
def test_views_serve_degenerate_models(formula, settings):
    spec = make_spec(formula, family=SPEC.family, **settings)
    for view in (*VIEW_IDS, "interpretations"):
        page = build_view_page(view, spec)
        assert page.get_keyed_items(), view
        assert not any(isinstance(item, Note) for item in page.figure_items), view
    page = build_view_page("summary", spec, view_settings=[SummarySettings(use_r_layout=True)])
    assert "Threshold coefficients:" in page.get_keyed_items()["r-summary"].text


def test_model_without_predictors_reads_first_threshold():
    page = build_view_page("summary", make_spec("y ~ 1", family=SPEC.family), data=EXACT_SOURCE)
    assert "probability of y = 1 is 0.375 (log-odds −0.511) for every row" in get_note_text(page)
    assert "Odds ratios" not in get_table_texts(page)
