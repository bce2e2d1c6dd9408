"""Test the missing-value rules that hold for every format. All data is simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import workbench
from support import DATA_DIRECTORY, get_cell_texts
from workbench.data.column import create_numeric_column
from workbench.data.level_scores import find_level_scores
from workbench.data.non_response import find_non_response_codes
from workbench.data.source import AmbiguousImportError
from workbench.data.undeclared_codes import find_undeclared_codes
from workbench.errors import UserError
from workbench.formats.registry import read_file
from workbench.project.storage import load_project

RATINGS = [1, 2, 3, 4, 5] * 4
LABELS = {
    "interest": {-9: "-9. Refused", -8: "DON’T KNOW", 1: "Low", 5: "High"},
    "vote": {1: "Yes", 2: "Don't know", 3: "No", 9: "No answer"},
}


def write_csv(directory, **columns):
    pd.DataFrame(columns).to_csv(directory / "d.csv", index=False)
    return directory / "d.csv"


@pytest.mark.parametrize(
    "label",
    [
        *("Refused", "REFUSAL", "99. Don't know", "(99) dont know", "DK", "DK/NA", "No answer"),
        *("Inapplicable, not asked", "N/A", "Don’t know / Refused", "Prefer not to say"),
        *("Not applicable", "DK (SPONT.)", "Inap. (not 1 in q1)", "99 - Refused", "Keine Angabe"),
    ],
)
def test_non_response_label_is_missing_only_outside_the_range(label):
    assert find_non_response_codes({99: label}, [1, 2, 99]) == [99]
    assert find_non_response_codes({99: label}, [1, 99, 100]) == []


@pytest.mark.parametrize(
    "labels",
    [
        {3: "Refused treatment"},
        {3: "Don't know anyone"},
        {3: "Other/Refused"},
        {3: "None"},
        {1: "AT", 2: "BE", 3: "DK"},
    ],
)
def test_substantive_label_is_an_answer(labels):
    assert find_non_response_codes(labels, [1, 2, 3]) == []


@pytest.mark.parametrize(
    ("suffix", "write_file"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)]
)
def test_non_response_is_missing_and_its_resolution_restores_it(suffix, write_file, tmp_path):
    frame = pd.DataFrame({"interest": [-9, -8, 1, 3, 5], "vote": [1, 2, 3, 9, 1]})
    write_file(frame, path := tmp_path / f"d.{suffix}", variable_value_labels=LABELS)
    source = workbench.read(path)
    assert get_cell_texts(source.data["interest"]) == [None, None, "1", "3", "5"]
    assert source.data["vote"].levels == ("Yes", "Don't know", "No")
    [issue] = source.issues
    assert "“interest” (2 cells) and “vote” (1 cell)" in issue.message
    restored = read_file(path, issue.resolutions[0].apply_to_options(source.options))
    assert restored.data["interest"].values.tolist() == [-9, -8, 1, 3, 5]
    assert (restored.data["vote"].levels[-1], restored.issues) == ("No answer", ())


@pytest.mark.parametrize("marker", ["99", "refused", "trust=99", "trust"])
def test_not_missing_takes_a_code_a_label_or_a_column(marker):
    path = DATA_DIRECTORY / "binary_files" / "zoned.rds"
    assert get_cell_texts(workbench.read(path).data["trust"]) == ["Low", "High", None]
    assert workbench.read(path, not_missing=marker).data["trust"].format_cell(2) == "Refused"


def test_format_1_project_keeps_its_codes_and_reports_them():
    # Saved by version 0.1.0 from a Stata file with the columns `interest` and `rating`.
    source = load_project(DATA_DIRECTORY / "binary_files" / "coded.workbench").source
    assert [column.values[-1] for column in source.data.columns.values()] == [-9, 99]
    assert [issue.columns for issue in source.issues] == [("interest",), ("rating",)]
    assert "“-9. Refused” in “interest” (1 cell)" in source.issues[0].message
    assert not any(issue.is_ambiguous for issue in source.issues)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*RATINGS, 99], ((99,), True)),
        ([*RATINGS, 98, 99, -99], ((-99, 98, 99), True)),
        ([*range(18, 100), 999], ((999,), True)),
        ([*range(0, 90_000, 1000), -99], ((-99,), True)),
        ([*range(30), 99], ((99,), False)),
        ([9, 19, 29] * 5 + [99], ((99,), False)),
        ([*RATINGS, -77], ((-77,), False)),
        ([*RATINGS, -66, -99], ((-99, -66), True)),
        ([*RATINGS, -9], ((-9,), False)),
        ([*range(18, 100)], None),
        ([*range(18, 70), 99], None),
        ([*range(-90, 90), -99], None),
        ([*RATINGS, 88], None),
        ([0, 99] * 10, None),
    ],
)
def test_undeclared_code_must_lie_far_outside_the_other_values(values, expected):
    finding = find_undeclared_codes(create_numeric_column(values))
    assert (finding and (finding.codes, finding.is_certain)) == expected


def test_labelled_99_is_a_value():
    column = replace(create_numeric_column([*RATINGS, 99]), value_labels=((99, "Other"),))
    assert find_undeclared_codes(column) is None


def test_clear_code_is_missing_and_doubtful_code_blocks_only_its_column(tmp_path):
    y = np.random.default_rng(0).normal(size=21)
    path = write_csv(tmp_path, y=y, rating=[*RATINGS, 99], hours=[*range(0, 40, 2), 99])
    assert workbench.fit(path, "y ~ rating").to_dict()["models"][0]["n"] == 20
    with pytest.raises(AmbiguousImportError, match=r"99 in “hours”.*--missing='hours=99'"):
        workbench.fit(path, "y ~ hours")
    source = workbench.read(path, not_missing=["hours=99", "rating=99"])
    assert workbench.fit(source, "y ~ hours + rating").to_dict()["models"][0]["n"] == 21


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_missing_marker_names_its_columns_and_can_be_limited_to_one(suffix, tmp_path):
    frame = pd.DataFrame({"answer": [1, 9, 9], "schooling": [9, 12, 16], "age": [20, 30, 40]})
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"d.{suffix}", index=False)
    [issue] = workbench.read(path, missing="9").issues
    assert issue.columns == ("answer", "schooling")
    assert "“answer” (2 cells) and “schooling” (1 cell)" in issue.message
    data = workbench.read(path, missing="answer=9").data
    assert [int(column.missing_mask.sum()) for column in data.columns.values()] == [2, 0, 0]
    assert "No cell matches" in workbench.read(path, missing="anwser=9").issues[0].message


def test_undeclared_code_does_not_turn_a_labelled_category_into_a_number(tmp_path):
    labels = {"region": {1: "North", 2: "South", 3: "West", 8: "Refused"}}
    frame = pd.DataFrame({"region": [1, 2, 3] * 4 + [8, 99]})
    pyreadstat.write_dta(frame, tmp_path / "d.dta", variable_value_labels=labels)
    column = workbench.read(tmp_path / "d.dta").data["region"]
    assert (column.levels, column.missing_mask.sum()) == (("North", "South", "West"), 2)


@pytest.mark.parametrize(
    ("marker", "expected"),
    [("8", [8, np.nan]), ("q=unsure", [8, np.nan]), ("q", [8, 9]), ("7", [np.nan, np.nan])],
)
def test_not_missing_restores_a_declared_code(marker, expected, tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"q": [1, 2, 8, 9]}),
        path := tmp_path / "d.sav",
        variable_value_labels={"q": {8: "Unsure"}},
        missing_ranges={"q": [{"lo": 8, "hi": 9}]},
    )
    values = workbench.read(path, not_missing=marker).data["q"].values
    np.testing.assert_array_equal(values, [1, 2, *expected])


def test_not_missing_restores_the_declared_codes_of_an_r_file():
    path = DATA_DIRECTORY / "r_files" / "haven_user_missing.rda"
    data = workbench.read(path).data
    assert any(column.missing_mask.any() for column in data.columns.values())
    restored_data = workbench.read(path, not_missing=data.names).data
    assert not any(column.missing_mask.any() for column in restored_data.columns.values())


def test_not_missing_is_an_error_for_an_extended_missing_value(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"q": [1, 2, "a"]}),
        path := tmp_path / "d.dta",
        variable_value_labels={"q": {"a": "Refused"}},
        missing_user_values={"q": ["a"]},
    )
    with pytest.raises(UserError, match="“Refused” in “q” labels an extended missing value"):
        workbench.read(path, not_missing="Refused")


def test_non_response_text_is_not_the_reference_level(tmp_path):
    path = write_csv(tmp_path, vote=["Yes", "Don't know", "No"] * 2, visa=["Refused", "Sent"] * 3)
    source = workbench.read(path)
    assert source.data["vote"].levels == ("No", "Yes", "Don't know")
    assert source.data["visa"].levels == ("Refused", "Sent")
    [issue] = source.issues
    resolved = read_file(path, issue.resolutions[0].apply_to_options(source.options))
    assert get_cell_texts(resolved.data["vote"])[:3] == ["Yes", None, "No"]


def write_factor(directory, levels):
    pd.DataFrame({"q": pd.Categorical(levels, levels)}).to_parquet(directory / "d.parquet")
    return directory / "d.parquet"


def test_non_response_at_the_end_of_a_chosen_order_is_missing(tmp_path):
    levels = ("Refused", "Yes", "Don't know", "No")
    source = workbench.read(path := write_factor(tmp_path, levels))
    assert get_cell_texts(source.data["q"]) == [None, *levels[1:]]
    options = source.issues[0].resolutions[0].apply_to_options(source.options)
    assert read_file(path, options).data["q"].levels == levels


def test_relevelled_factor_of_names_has_no_scores(tmp_path):
    source = workbench.read(write_factor(tmp_path, ["Kim", "Al", "Bo", "Zoe"]))
    assert find_level_scores(source.data["q"]) is None
