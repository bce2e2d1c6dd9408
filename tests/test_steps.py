from dataclasses import replace

import pytest

import workbench
from support import (
    assert_allclose,
    get_cell_texts,
    load_survey,
    make_project,
    make_source,
    make_spec,
)
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.compute import Compute, Transform
from workbench.data.steps.join import Join
from workbench.data.steps.reshape import Longer, Wider
from workbench.data.steps.rows import Distinct, Filter
from workbench.data.steps.scale import Scale
from workbench.errors import UserError
from workbench.project.analysis import Analysis, find_dependency_errors
from workbench.project.fitted_step import SaveFitted
from workbench.project.prediction_data import with_steps_applied

DATASET = make_source(
    id=[1, 2, 3, 4], a=[1, 2, None, 5], b=[5, None, None, 1], g=["x", "y", "x", None]
).data


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (Transform("new", "a", "rescale"), ["0", "0.25", None, "1"]),
        (Scale("new", ("a", "b"), ("b",)), ["1", "2", None, "5"]),
        (Scale("new", ("a", "b"), ("b",), 2, "unit"), ["0", None, None, "1"]),
        (Bin("new", "a", "cuts", cuts=(2,)), ["up to 2", "up to 2", None, "over 2"]),
        (Recode("new", "g", (("x", "1"), ("y", ""))), ["1", None, "1", None]),
        (Define("a", "new", missing_codes=("5",)), ["1", "2", None, None]),
    ],
)
def test_step_output_matches_expected_values(step, expected):
    assert get_cell_texts(step.apply_to_dataset(DATASET)["new"]) == expected


def test_filter_drops_na_rows_and_preserves_source_row_numbers():
    assert Filter("a > 1").apply_to_dataset(DATASET).row_numbers.tolist() == [2, 4]
    assert Distinct(("g",)).apply_to_dataset(DATASET).row_numbers.tolist() == [1, 2, 4]


def test_step_does_not_copy_unmodified_columns():
    assert Compute("new", "a + 1").apply_to_dataset(DATASET)["b"] is DATASET["b"]


def test_wide_to_long_round_trips():
    long = Longer(("a", "b"), "item", "value").apply_to_dataset(DATASET)
    assert get_cell_texts(long["value"])[:4] == ["1", "5", "2", None]
    wide = Wider(("id",), "item", ("value",)).apply_to_dataset(long)
    assert [get_cell_texts(wide[name]) for name in ("value_a", "value_b", "g")] == [
        get_cell_texts(DATASET[name]) for name in "abg"
    ]
    with pytest.raises(UserError, match="occur in rows 1 and 2"):
        Wider(("id",), "id2", ("value",)).apply_to_dataset(
            Compute("id2", "1").apply_to_dataset(long)
        )


def test_join_reports_unmatched_keys_and_rejects_duplicate_keys_by_default():
    join = Join(make_source(key=["04", "02", "02", "09"], v=[40, 20, 21, 90]), "id", "key")
    with pytest.raises(UserError, match="= 2, so 4 rows would become 5"):
        join.apply_to_dataset(DATASET)
    first_match_join = replace(join, duplicate_key_policy="first")
    assert get_cell_texts(first_match_join.apply_to_dataset(DATASET)["v"]) == [
        None,
        "20",
        None,
        "40",
    ]
    assert get_cell_texts(
        replace(join, duplicate_key_policy="all", is_inner_join=True).apply_to_dataset(DATASET)["v"]
    ) == [
        "20",
        "21",
        "40",
    ]
    messages = " ".join(
        first_match_join.get_messages(DATASET, first_match_join.apply_to_dataset(DATASET))
    )
    assert "No match for 1 and 3" in messages
    assert "Only in the other file: 09" in messages


def test_cell_edit_fills_a_missing_cell():
    assert get_cell_texts(EditCell("g", 4, "z").apply_to_dataset(DATASET)["g"]) == [
        "x",
        "y",
        "x",
        "z",
    ]


def test_saved_residuals_align_with_source_rows():
    data, model = load_survey().data, make_spec("trust ~ party")
    data = SaveFitted(model, "e", "residuals").apply_to_dataset(
        SaveFitted(model, "f").apply_to_dataset(data)
    )
    sample_mask = ~data["party"].missing_mask
    assert (data["e"].missing_mask == ~sample_mask).all()
    assert_allclose(
        (data["e"].values + data["f"].values)[sample_mask], data["trust"].values[sample_mask]
    )


def test_rename_propagates_to_later_steps_and_models():
    before = make_project(
        "trust ~ twice * party", steps=(Compute("twice", "2 * age"), Filter("twice > 60"))
    )
    after = before.with_step(Compute("my name", "2 * age"), 0).with_step(Define("party", "side"))
    assert after.steps[1] == Filter("`my name` > 60")
    assert after.model.formula.text == "trust ~ `my name` * side"
    assert_allclose(Analysis(after).get_fit().coefficients, Analysis(before).get_fit().coefficients)
    assert after.with_step(None, 2).model.formula.text == "trust ~ `my name` * party"


def test_removing_step_reports_dependency_errors():
    before = make_project(
        "trust ~ twice", steps=(Compute("twice", "2 * age"), Filter("twice > 60"))
    )
    assert (
        "Step 1 (Keep rows where twice > 60)"
        in find_dependency_errors(Analysis(before), Analysis(before.with_step(None, 0)))[0]
    )
    without_steps = replace(before, steps=())
    assert find_dependency_errors(Analysis(before), Analysis(without_steps)) == [
        "Model 1 cannot be fitted without twice."
    ]


def test_prediction_data_is_centred_on_training_mean():
    analysis = Analysis(make_project("trust ~ c", steps=(Transform("c", "age", "centre"),)))
    prediction_data = with_steps_applied(analysis, make_source(age=[50.0, 60.0]).data)
    assert_allclose(prediction_data["c"].values, [50, 60] - load_survey().data["age"].values.mean())


def test_prediction_columns_match_case_insensitively_unless_ambiguous():
    analysis = Analysis(make_project("trust ~ age"))
    assert with_steps_applied(analysis, make_source(AGE=[50.0]).data)["age"].values == [50]
    assert "age" not in with_steps_applied(analysis, make_source(AGE=[50.0], Age=[60.0]).data)


@pytest.mark.parametrize(
    ("formula", "steps"),
    [
        ("trust ~ age", {"filter": 'party != "democrat"'}),
        ("trust ~ age", {"compute": 'left = party %in% c("Independent", "democrat")'}),
        ('trust ~ age + I("democrat" == party)', {}),
    ],
)
def test_misspelt_level_produces_suggestion(formula, steps):
    notes = workbench.fit(load_survey(), formula, **steps).notes
    assert [note for note in notes if "never" in note] == [
        "“party” is never “democrat”. Did you mean “Democrat”?"
    ]
