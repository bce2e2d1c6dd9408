"""The Explore, Check and Learn views and Tests: display names, integers and ordered outcomes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from support import (
    ROOT,
    assert_allclose,
    build_view_page,
    fit_formula,
    get_note_text,
    get_table_texts,
    make_project,
    make_source,
    make_spec,
)
from workbench.project.analysis import Analysis
from workbench.project.view_settings.learn import Matrix, MatrixSettings
from workbench.report import guidance
from workbench.report.controls import Control, ControlRow
from workbench.report.items import Table
from workbench.report.numbers import NumberFormatter
from workbench.report.registry import VIEWS, list_offered_views, render_view
from workbench.stats.descriptive.summaries import RowWeights
from workbench.stats.descriptive.tables import compute_box_statistics, compute_cross_table
from workbench.stats.diagnostics.collinearity import compute_gvif
from workbench.stats.diagnostics.residuals import compute_influence, find_largest_coefficient_shift

VIEW_IDS = (
    *("variables", "frequencies", "table-by-group", "cross-table", "correlations", "missing"),
    *("tests", "residuals", "influence", "collinearity", "classification"),
    *("t-test", "sums-of-squares", "matrices"),
)


def simulate_labelled_source():
    """Simulate columns whose names, and not their labels, contain "raw_"."""
    generator = np.random.default_rng(3)
    x = generator.normal(size=80)
    source = make_source(
        raw_y=x + generator.standard_t(2, size=80),
        raw_x=x,
        raw_z=np.where(np.arange(80) < 3, np.nan, generator.normal(size=80)),
        raw_g=generator.choice(["a", "b", "c"], 80),
        raw_e=generator.integers(2, size=80),
        raw_o=generator.integers(4, size=80),
        raw_w=generator.uniform(1, 2, 80),
    )
    columns = {
        name: replace(column, label=f"Label {name[-1]}")
        for name, column in source.data.columns.items()
    }
    return replace(source, data=replace(source.data, columns=frozendict(columns)))


def list_page_texts(page):
    texts = [get_note_text(page), str(get_table_texts(page))]
    for item in (*page.items, *page.figure_items):
        if isinstance(item, Table):
            texts += [*item.header, *item.notes]
        elif isinstance(item, ControlRow):
            texts += [control.label for control in item.controls]
            controls = (control for control in item.controls if isinstance(control, Control))
            texts += [label for control in controls for _, label in control.options]
    if figure := page.figure:
        texts += [figure.title, figure.caption, figure.x.title, figure.y.title]
        texts += [label for _, label in (*figure.x.ticks, *figure.y.ticks)]
    return texts


@pytest.mark.parametrize(
    ("outcome", "family"), [("raw_y", "gaussian"), ("raw_e", "logit"), ("raw_o", "ordered-logit")]
)
def test_views_show_labels_and_no_error(outcome, family):
    spec = make_spec(
        f"{outcome} ~ raw_g * raw_z + raw_x",
        family=family,
        weights="raw_w",
        hypotheses="raw_gb = raw_gc; raw_gb:raw_z = 0",
    )
    project = make_project(spec, data=simulate_labelled_source())
    analysis = Analysis(project)
    for view in set(VIEW_IDS).intersection(list_offered_views(analysis)):
        page = render_view(view, analysis)
        plot_control = page.figure_items[0].controls[0] if page.figure_items else None
        plots = plot_control.options if plot_control and plot_control.key == "plot" else ()
        projects = [project.with_plot(view, key) for key, _ in plots]
        if view == "matrices":
            projects = [project.update_settings(MatrixSettings, matrix=key) for key in Matrix]
        for page in (render_view(view, analysis.with_project(p)) for p in (project, *projects)):
            assert [text for text in list_page_texts(page) if "raw_" in text] == [], view
            assert all(getattr(item, "severity", "") != "problem" for item in page.items), view


def test_guidance_shows_labels():
    spec = make_spec("raw_y ~ raw_g + raw_g:raw_x + raw_x:raw_o + raw_z + I(2 * raw_z)")
    page = build_view_page("variables", spec, data=simulate_labelled_source())
    notes = list(guidance.build_suggestions(page.analysis.get_fit()))
    assert len(notes) == 3
    assert "raw_" not in " ".join(note.title + note.text for note in notes)


def test_ordered_logit_has_no_view_that_needs_residuals():
    analysis = Analysis(make_project(make_spec("q1 ~ age", family="ordered-logit")))
    absent_views = (VIEWS.keys() & set(VIEW_IDS)).difference(list_offered_views(analysis))
    assert absent_views == {
        "residuals",
        "influence",
        "classification",
        "sums-of-squares",
        "matrices",
    }


def test_ordered_logit_gvif_equals_car():
    fit = fit_formula("q1 ~ age * party + trust", family="ordered-logit")
    expected = pd.read_csv(ROOT / "tests" / "reference" / "ordinal_vif.csv").gvif
    assert_allclose([inflation.gvif for inflation in compute_gvif(fit)], expected, rtol=1e-5)


def test_ordered_logit_without_predictors_has_no_coefficient_to_test():
    spec = make_spec("q1 ~ 1", family="ordered-logit")
    for view in ("t-test", "tests"):
        page = build_view_page(view, spec)
        assert get_table_texts(page) == {}
        assert "Add a predictor" in get_note_text(page)


def test_joint_test_is_the_last_row_of_its_table():
    """The 386 complete rows leave 383 degrees of freedom."""
    spec = make_spec("trust ~ party", hypotheses="partyIndependent = 0\npartyRepublican = 0")
    tables = get_table_texts(build_view_page("tests", spec))
    *_, statistic, p_value = tables["Each term as a whole"][0]
    assert tables["Linear hypotheses"][-1] == [
        "All together, F(2, 383)",
        "",
        "",
        statistic,
        "",
        p_value,
    ]


def test_integer_values_have_no_decimals():
    data = make_source(year=[1952.0, 1956, 2020], share=[0.5, 1, 25000])
    rows = get_table_texts(build_view_page("variables", "year ~ share", data=data))["Summary"]
    assert [row[-3:] for row in rows] == [["1952", "1956", "2020"], ["0.5000", "1", "25,000"]]


def test_cross_table_percents_use_the_totals_of_their_axis():
    data = make_source(a=list("xxxy"), b=list("uvvv")).data
    weights = np.array([2.0, 1, 1, 4])
    factors = data["a"].as_factor(), data["b"].as_factor()
    assert_allclose(compute_cross_table(*factors, weights, None), [[2, 2, 4], [0, 4, 4], [2, 6, 8]])
    assert_allclose(compute_cross_table(*factors, weights, 1)[:, 0], [50, 0, 25])
    assert_allclose(compute_cross_table(*factors, weights, 0)[0], [100, 100 / 3, 50])


def test_whiskers_end_at_the_last_value_within_the_fences():
    values = np.array([np.nan, -1.5, 2, 3, 4, 7])  # the fences are at −1 and 7
    box = compute_box_statistics(values, RowWeights(), np.arange(6))
    assert (box.lower_whisker, box.upper_whisker, box.outlier_rows.tolist()) == (2, 7, [1])


def test_empty_cells_are_named_as_the_cause_of_missing_coefficients():
    data = make_source(y=[1.0, 2, 4, 3, 7, 9], a=list("ppqqqq"), b=list("uuuuvv"))
    [note] = guidance.build_suggestions(fit_formula("y ~ a * b", data))
    assert note.title == "1 coefficient cannot be estimated"
    assert note.text.startswith("No row has a = p with b = v, so part of a × b is NA")


@pytest.mark.parametrize("weight_type", ["sampling", "precision", "frequency"])
def test_coefficient_shift_equals_the_change_in_a_refit(weight_type):
    columns = {"y": [1.0, 2.2, 2.9, 4.1, 5, 30], "x": [1.0, 2, 3, 4, 5, 9]}
    weights = np.array([1, 2, 3, 1, 2, 2])
    fit = fit_formula(
        "y ~ x", make_source(**columns, w=weights), weights="w", weight_type=weight_type
    )
    shift = find_largest_coefficient_shift(fit, compute_influence(fit), 0)
    weights[shift.row_index] -= 1 if weight_type == "frequency" else weights[shift.row_index]
    refit = fit_formula("y ~ x", make_source(**columns, w=weights), weights="w")
    assert_allclose(shift.change, (fit.coefficients - refit.coefficients)[shift.column_index])


def test_large_estimate_is_scientific_only_if_its_later_digits_are_noise():
    formatter = NumberFormatter()
    assert formatter.select_notation(-177022886, 14930861)(-177022886).text == "−1.77e+08"
    assert formatter.select_notation(177022886, 5)(177022886).text == "177,022,886"
