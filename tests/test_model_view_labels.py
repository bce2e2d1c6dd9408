"""Test the display names, live-number keys and prediction files of the Model views."""

import re
from dataclasses import replace

import numpy as np
import pytest

from support import (
    build_view_page,
    get_note_text,
    get_table_texts,
    load_survey,
    make_source,
    make_spec,
)
from workbench.data.id_columns import find_id_columns
from workbench.data.steps.compute import Compute, Dummies
from workbench.data.steps.rows import Filter
from workbench.project.view_settings.model import PredictSettings
from workbench.report.cell_keys import LabelResolver, TableNumbers
from workbench.report.controls import Control, ControlRow
from workbench.report.items import Heading, Note, NumericCell, Table, get_cell_text

LABELS = {
    "trust": "Confidence",
    "q1": "How do you rate it?",
    "q2": "Interest",
    "age": "Years lived",
    "income": "Earnings",
    "party": "Affiliation",
    "female": "Woman",
    "republican": "GOP voter",
    "democrat": "Blue voter",
    "voted": "Turnout",
    "months": "Moons",
}
RAW_NAME_PATTERN = re.compile(rf"\b(?:{'|'.join(LABELS)})\b")
SPECS = [
    make_spec("trust ~ age * party + female"),
    make_spec("log(income) ~ age * q2 + I(age^2) + republican + democrat + I(q2 > age / 20)"),
    make_spec("voted ~ age * female + months + log(income) + factor(q2)", family="logit"),
    make_spec("q1 ~ scale(age) * female + party", family="ordered-logit"),
]
VIEW_PLOTS = [
    *((view, {}) for view in ("summary", "effects", "average-effects", "means", "predict")),
    *((view, {}) for view in ("standardized", "interpretations", "dummy-coding")),
    ("effects", {"effects": "marginal-effect"}),
]


def load_labelled_survey():
    source = load_survey()
    columns = {name: replace(source.data[name], label=label) for name, label in LABELS.items()}
    return replace(source, data=source.data.with_columns(columns))


def list_page_texts(page):
    for item in (*page.items, *page.figure_items):
        if isinstance(item, Table):
            yield from (item.title, *item.header, *item.notes)
            yield from (get_cell_text(cell) for row in item.rows for cell in row.cells)
        elif isinstance(item, Note | Heading):
            yield item.text
        elif isinstance(item, ControlRow):
            for control in item.controls:
                yield control.label
                yield from (
                    text for _, text in (isinstance(control, Control) and control.options) or ()
                )
    if figure := page.figure:
        yield from (figure.title, figure.caption, figure.x.title, figure.y.title)
        yield from (text for _, text in (*figure.x.ticks, *figure.y.ticks))
        yield from (getattr(layer, "label", "") for layer in figure.all_layers)


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.formula.text)
def test_views_show_labels_instead_of_names(spec):
    source = load_labelled_survey()
    for view, plots in VIEW_PLOTS:
        page = build_view_page(view, spec, data=source, plots=plots)
        assert not list(filter(RAW_NAME_PATTERN.search, list_page_texts(page))), view


def test_centred_interaction_and_question_read_as_noun_phrases():
    page = build_view_page(
        "summary", "q1 ~ female * I(age - mean(age))", data=load_labelled_survey()
    )
    [rows, _] = get_table_texts(page).values()
    assert rows[-1][0] == "Woman × Years lived (centred)"
    assert "“How do you rate it?” where Years lived (centred) is 0" in get_note_text(page)


def collect_number_keys(page):
    """Assert that each number has a key of its own, and return the keys by table."""
    formula, keys = page.project.model.formula, {}
    resolver = LabelResolver(page.analysis.data, formula.column_names, formula.terms, {})
    for table in (item for item in page.items if isinstance(item, Table)):
        cells = [cell for row in table.rows for cell in row.cells]
        keys[table.key] = list(TableNumbers(table, resolver).by_key)
        assert len(keys[table.key]) == sum(isinstance(cell, NumericCell) for cell in cells)
    return keys


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.formula.text)
def test_number_keys_survive_new_labels_and_rows(spec):
    source = load_labelled_survey()
    for view, _ in VIEW_PLOTS[:-2]:
        changed_page = build_view_page(view, spec, data=source, steps=(Filter("id > 30"),))
        assert collect_number_keys(changed_page) == collect_number_keys(build_view_page(view, spec))


def test_inestimable_coefficient_and_shared_slope_are_missing():
    source = make_source(
        person=[*"aabbccdd"], group=[*"uuuuvvvv"], x=[1, 1, 2, 2, 4, 4, 7, 7], y=np.arange(8.0) ** 2
    )
    [rows, _] = get_table_texts(
        build_view_page("summary", "y ~ x + group + person", data=source)
    ).values()
    assert {row[1] for row in rows if len(row) > 1} == {"NA"}
    tables = get_table_texts(build_view_page("effects", "y ~ x + group + person", data=source))
    assert tables["v less u"][1][:2] == ["Slope of x", "NA"]


@pytest.mark.parametrize("family", ["gaussian", "ordered-logit"])
@pytest.mark.parametrize("terms", ["female + male + age", "age + female + months"])
def test_wholly_aliased_term_leaves_estimates_of_model_without_it(family, terms):
    def get_estimates(formula):
        page = build_view_page(
            "summary", make_spec(formula, family=family), steps=(Compute("male", "1 - female"),)
        )
        rows = next(iter(get_table_texts(page).values()))
        return {row[0]: row[1] for row in rows if len(row) > 1 and row[1] != "NA"}

    assert get_estimates(f"q1 ~ {terms}") == get_estimates("q1 ~ age + female")


def test_near_separation_gives_no_verdict_on_sign():
    x = np.arange(40.0)
    x[[19, 20]] = 19.51, 19.5
    source = make_source(x=x / 10, y=(np.arange(40) > 19) * 1)
    page = build_view_page("summary", make_spec("y ~ x", family="logit"), data=source)
    text = page.get_keyed_items()["interpretation"].text
    assert "goes with a log-odds of y = 1 that is" in text
    assert text.endswith("but the warning about this model makes it unreliable.")


def build_file_table(formula, steps=(), **columns):
    return build_view_page(
        "predict",
        formula,
        steps=steps,
        prediction_source=make_source(**columns),
        view_settings=[PredictSettings("file")],
    ).get_keyed_items()["predictions"]


def test_file_predictions_keep_only_id_column():
    table = build_file_table("trust ~ age", email=["a@x", "b@x"], age=[30, 40], RespID=[1234567, 9])
    assert table.header[:4] == ["Row", "RespID", "age", "Predicted"]
    assert [row.cells[1] for row in table.rows] == ["1234567", "9"]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"x": [1, 2, 3], "name": [*"abc"]}, ["name"]),
        ({"height": [1.5, 1.6, 1.7], "sex": [*"mmf"]}, []),
        ({"country": [*"aabb"], "year": [1, 2, 1, 2]}, ["country", "year"]),
        ({"country": [*"aabb"], "x": [1, 2, 1, 2]}, ["country"]),
        ({"name": [*"abc"], "person_id": [1, 1, 2]}, ["person_id"]),
    ],
)
def test_id_columns_are_named_or_unique(columns, expected):
    assert find_id_columns(make_source(**columns).data, ["x"]) == expected


@pytest.mark.parametrize(
    "steps",
    [
        (Compute("z", "as.numeric(female == 0)"),),
        (Compute("z", "row_mean(female, democrat)"),),
        (Compute("male", "1 - female"), Compute("z", "row_mean(male, democrat)")),
    ],
)
def test_impossible_dummy_behind_step_is_named(steps):
    table = build_file_table("trust ~ z", steps, female=[1, 2], democrat=[1, 1])
    assert [row.cells[-1] for row in table.rows] == ["", "female is neither 0 nor 1"]
    assert [get_cell_text(row.cells[-4]) == "NA" for row in table.rows] == [False, True]


def test_unseen_level_behind_dummies_is_named():
    table = build_file_table(
        "trust ~ region_North", (Dummies("region"),), region=["North", "Moon", None]
    )
    assert [row.cells[-1] for row in table.rows] == [
        "",
        "region has a level that the model has not seen",
        "region_North is missing",
    ]
