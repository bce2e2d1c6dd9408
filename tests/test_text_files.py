"""Formatting variants of a table import identically, or report the ambiguity and its cause."""

import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

import workbench
from support import (
    DATA_DIRECTORY,
    SHARED_DIRECTORY,
    assert_allclose,
    get_cell_texts,
    needs_shared,
    write_labelled_file,
)
from workbench.data.source import MultipleTablesError
from workbench.errors import UserError

CLEAN_CSV = DATA_DIRECTORY / "text_files" / "none_is_a_category.csv"
EQUIVALENT_FILES = [
    "decimal_comma.csv",
    "windows.csv",
    "excel_utf8.csv",
    "excel_unicode.txt",
    "title_and_gaps.csv",
    "padded.csv",
    "money.csv",
    "row_names.txt",
]


def get_column_texts(source, names=("score", "income", "union")):
    return [get_cell_texts(source.data[name]) for name in names]


@pytest.fixture
def read_csv_text(tmp_path):
    def write_and_read(text, **options):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return workbench.read(tmp_path / "table.csv", **options)

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp1252"])
@pytest.mark.parametrize("word", ["é", "Å", "a€", "a±", "½ ×", "São Paulo"])
def test_encoding_is_detected_from_few_non_ascii_characters(tmp_path, encoding, word):
    (tmp_path / "few.csv").write_bytes(("x,y\n" + f"1,{word}\n" * 4).encode(encoding))
    assert get_cell_texts(workbench.read(tmp_path / "few.csv").data["y"]) == [word] * 4


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_resaved_file_matches_clean_table(name):
    source = workbench.read(DATA_DIRECTORY / "text_files" / name)
    assert get_column_texts(source) == get_column_texts(workbench.read(CLEAN_CSV))
    assert not any(notice.is_ambiguous for notice in source.issues)


@pytest.mark.parametrize("repeat_count", [1, 30])
@pytest.mark.parametrize(
    "transform",
    [
        lambda text: text.replace(",", "|"),
        lambda text: text.replace(",", "   "),
        lambda text: text.replace(",", "\t").replace(".", ","),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", ",,\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: "Panel of households, wave 2\n\n" + text + "\nSource: a simulation\n",
        lambda text: "```csv\n" + text + "```\n",
        lambda text: "# made today\n" + text.replace("\n3.75", "\n# checked, twice\n3.75"),
        lambda text: text.replace("\n3.75", "\nscore,income,union\n3.75"),
        lambda text: "\n".join(
            ", ".join(f'"{cell}"' for cell in line.split(",")) for line in text.splitlines()
        ),
        lambda text: text.replace("-2.5", "(2.5)").replace(",35400", ",35 400 €"),
    ],
)
def test_formatting_variant_matches_clean_table(read_csv_text, transform, repeat_count):
    header, body = CLEAN_CSV.read_text("utf-8").split("\n", 1)
    clean_text = f"{header}\n{body * repeat_count}"
    assert get_column_texts(read_csv_text(transform(clean_text))) == get_column_texts(
        read_csv_text(clean_text)
    )


@pytest.mark.parametrize(
    ("name", "column", "row_index"),
    [
        ("missing_dot", "income", 1),
        ("missing_empty", "income", 1),
        ("missing_excel_error", "income", 1),
        ("na_category", "union", 3),
    ],
)
def test_missing_value_tokens(name, column, row_index):
    data = workbench.read(DATA_DIRECTORY / "text_files" / f"{name}.csv").data
    assert np.flatnonzero(data[column].missing_mask).tolist() == [row_index]
    assert "None" in data["union"].levels


@pytest.mark.parametrize(
    ("values", "message_pattern", "import_options", "expected"),
    [
        ("1 2 88O00 4", "“88O00” in row 3", {"as_number": "x"}, "1 2 NA 4"),
        ("1,250 2,500 980 3,100", "1.25.*decimal mark", {"decimal": "."}, "1250 2500 980 3100"),
        (
            "1/2/2024 3/4/2024 5/5/2024 1/2/2024",
            "month first",
            {"date_order": "dmy"},
            "2024-02-01 2024-04-03 2024-05-05 2024-02-01",
        ),
        ("Yes yes No Yes", "letter case", {"letter_case": "merge"}, "Yes Yes No Yes"),
        ("No. No Ｎｏ No", "full stop", {"letter_case": "merge"}, "No No No No"),
        ("$1 €2 $3 $4", "mixes . and €", {"as_number": "x"}, "1 2 3 4"),
        ("(1) (2) (3) (1)", "in brackets", {"as_text": "x"}, "(1) (2) (3) (1)"),
        ("a b n/a a", "n/a", {"missing": "n/a"}, "a b NA a"),
        ("a b a Total", "Row 4 .“Total”.", {"total_row": "drop"}, "a b a"),
    ],
)
def test_ambiguous_import_blocks_fit_until_resolved(
    read_csv_text, values, message_pattern, import_options, expected
):
    text = "y;x\n" + "".join(
        f"{y};{x}\n" for y, x in zip((3, 1, 4, 1), values.split(), strict=True)
    )
    with pytest.raises(
        UserError, match=f"{message_pattern}.*--{next(iter(import_options)).replace('_', '-')}"
    ):
        workbench.fit(read_csv_text(text), "y ~ x")
    source = read_csv_text(text, **import_options)
    source.check_ambiguities_resolved(["x"])
    assert " ".join(cell or "NA" for cell in get_cell_texts(source.data["x"])) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"","v"\n"1",5\n"2",3\n"3",8\n', ["5", "3", "8"]),
        ('"y" "v"\n"7" 1 5\n"3" 2 3\n"3.1" 2 8\n', ["5", "3", "8"]),
        ('"y" "v"\n"1" 1 "a\nb"\n"2" 2 "a\n\nc"\n"3" 4 "d"\n', ["a\nb", "a\n\nc", "d"]),
    ],
)
def test_tables_written_by_r(read_csv_text, text, expected):
    source = read_csv_text(text)
    source.check_ambiguities_resolved(["v"])
    assert get_cell_texts(source.data["v"]) == expected


def test_ambiguity_in_unused_column_does_not_block_fit():
    assert (
        workbench.fit(DATA_DIRECTORY / "text_files" / "typo.csv", "score ~ union").to_dict()[
            "models"
        ][0]["n"]
        == 10
    )


def test_total_row_equal_to_column_sum_is_dropped_with_notice(read_csv_text):
    source = read_csv_text("name,y\na,1\nb,2\nc,4\nTotal,7\n")
    assert (len(source.data), source.issues[0].is_ambiguous) == (3, False)


@pytest.mark.parametrize(
    "date_text",
    [
        "2024-03-14",
        "14/03/2024",
        "3/14/24",
        "14.03.2024",
        "14 Mar 2024",
        "March 14, 2024",
        "14-Mar-24",
        "2024/03/14",
        "2024-03-14T00:00:00Z",
    ],
)
def test_date_formats(read_csv_text, date_text):
    assert get_cell_texts(read_csv_text(f'y,day\n1,"{date_text}"\n2,\n').data["day"]) == [
        "2024-03-14",
        None,
    ]


def test_type_inference_uses_last_row_of_large_file(read_csv_text):
    source = read_csv_text("y,id,x\n" + "0.5,1001,0.25\n" * 120_000 + "1.5,0042,oops\n")
    assert source.data["id"].levels == ("0042", "1001")
    assert "“oops” in row 120,001" in source.issues[0].message


@pytest.mark.parametrize(
    ("text", "message_pattern"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "line 4 has 3 cells"),
        ('a,b,c\n1,2,x\n3,4,"y\n5,6,z\n7,8,w\n', "not closed"),
        ("<html><body>", "web page"),
    ],
)
def test_malformed_file_raises_error_with_file_name_and_cause(read_csv_text, text, message_pattern):
    with pytest.raises(UserError, match=f"table.csv.*{message_pattern}"):
        read_csv_text(text)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_and_declared_missing_codes(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "party": [2.0, 1, 2],
            "scale": [1.0, 3, 5],
            "income": [10.0, 999, 30],
            "day": [datetime.date(2024, 3, 14)] * 3,
        }
    )
    labels = {"party": {1: "Right", 2: "Left"}, "scale": {1: "Low", 5: "High"}}
    write_options = {"missing_ranges": {"income": [999]}} if suffix == "sav" else {}
    path = tmp_path / f"table.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(
        frame, path, column_labels={"party": "Party"}, variable_value_labels=labels, **write_options
    )
    data = workbench.read(path).data
    assert (data["party"].levels, data["party"].label) == (("Right", "Left"), "Party")
    assert (get_cell_texts(data["scale"]), data["day"].format_cell(0)) == (
        ["1", "3", "5"],
        "2024-03-14",
    )
    assert_allclose(data["income"].values, [10, np.nan if write_options else 999, 30])
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(UserError, match="truncated"):
        workbench.read(path)


def test_workbook_requires_sheet_name_and_table_range_is_detected(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        workbook.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = workbook.add_worksheet("Data")
        sheet.write(0, 0, "A title")
        for row, values in enumerate(
            [
                ("y", "id", "dose"),
                (1.125, "007", 0.5),
                (2.25, "010", "high"),
                (0.1 + 0.2, "011", "low"),
            ],
            2,
        ):
            sheet.write_row(row, 1, values)
    with pytest.raises(MultipleTablesError, match="Notes and Data"):
        workbench.read(tmp_path / "book.xlsx")
    assert get_column_texts(
        workbench.read(tmp_path / "book.xlsx", "Data"), ("y", "id", "dose")
    ) == [
        ["1.125", "2.25", "0.3"],
        ["007", "010", "011"],
        ["0.5", "high", "low"],
    ]


@needs_shared
@pytest.mark.parametrize(
    "file_names", [("earnings.csv", "earnings.rda"), ("kidiq.dta", "kidiq.rda")]
)
def test_textbook_files_agree_across_formats(file_names):
    first_frame, second_frame = (
        workbench.read(SHARED_DIRECTORY / "data" / "textbook" / name).to_pandas()
        for name in file_names
    )
    pd.testing.assert_frame_equal(
        first_frame, second_frame, check_dtype=False, check_categorical=False
    )


BASE_CSV_TEXT = "name,y,x\na,1,5\nb,2,3\nc,4,4\nd,5,8\n"


@pytest.mark.parametrize(
    "text",
    [
        BASE_CSV_TEXT + "All regions,12,20\n",
        BASE_CSV_TEXT + "Total,12,20\nMean,3,5\n\nPreliminary data\n",
        BASE_CSV_TEXT + "Mean,3,5\nSD,1.8,2.2\n",
        BASE_CSV_TEXT + ",3,5\n",
        BASE_CSV_TEXT.replace("c,", "Subtotal,3,8\nc,") + "Subtotal,9,12\n",
        BASE_CSV_TEXT.replace("a,1", "Total,99,99\na,1"),
    ],
)
def test_summary_rows_block_fit_until_resolved(read_csv_text, text):
    with pytest.raises(UserError, match="may summarize"):
        workbench.fit(read_csv_text(text), "y ~ x")
    assert (
        workbench.fit(read_csv_text(text, total_row="drop"), "y ~ x").to_dict()["models"][0]["n"]
        == 4
    )


@pytest.mark.parametrize(
    "trailing_rows", ["SD,7,1\n", "e,3,6\n", "Average,1,1\nAverage,2,9\n", "e,inf,1\nf,inf,2\n"]
)
def test_trailing_data_rows_produce_no_notice(read_csv_text, trailing_rows):
    assert read_csv_text(BASE_CSV_TEXT + trailing_rows).issues == ()


def test_cell_in_unnamed_last_column_does_not_shift_columns(read_csv_text):
    assert get_cell_texts(read_csv_text("y,x\n1,5,\n2,3,check\n4,4,\n").data["y"]) == [
        "1",
        "2",
        "4",
    ]


def test_header_in_comment_line(read_csv_text):
    assert read_csv_text("# y x\n1.5e+00 2\n2.5e+00 3\n").data.names == ["y", "x"]


def test_missing_codes_match_by_value_in_any_format(read_csv_text):
    assert get_cell_texts(read_csv_text("y,x\n1.50,2\n-99.00,3\n", missing="-99").data["y"]) == [
        "1.5",
        None,
    ]
    data = workbench.read(DATA_DIRECTORY / "survey.rda", missing=["3", "East"]).data
    assert 3 not in data["education"].values
    assert data["region"].levels == ("West", "North", "South")


def test_numeric_cells_do_not_determine_decimal_mark_of_text_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, values in enumerate([("y", "x"), (1.5, 2), (2.25, "4,125"), (3, 5.5)]):
            sheet.write_row(row, 0, values)
    assert workbench.read(tmp_path / "book.xlsx").issues[0].is_ambiguous
    assert get_cell_texts(workbench.read(tmp_path / "book.xlsx", decimal=",").data["x"]) == [
        "2",
        "4.125",
        "5.5",
    ]


def test_quoted_line_breaks_are_preserved_across_parser_blocks(read_csv_text, monkeypatch):
    monkeypatch.setattr("workbench.formats.text_tables.csv_parser._CHUNK_BYTES", 5000)
    data = read_csv_text("y,x,note\n" + '1.5,2,"first\nsecond\nthird"\n2.5,3,plain\n' * 40_000).data
    assert (len(data), data["note"].levels) == (80_000, ("first\nsecond\nthird", "plain"))


def test_readstat_crash_raises_user_error(tmp_path, monkeypatch):
    pyreadstat.write_sav(pd.DataFrame({"y": [1.0]}), tmp_path / "table.sav")
    (tmp_path / "pyreadstat.py").write_text("import os; os._exit(139)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match="damaged"):
        workbench.read(tmp_path / "table.sav")


def test_all_na_row_is_retained_and_blank_row_is_dropped(read_csv_text):
    data = read_csv_text("y,x\n" + "0.5,1.25\n" * 80 + "NA,NA\n,\n0.75,2.5\n").data
    assert get_cell_texts(data["y"])[-3:] == ["0.5", None, "0.75"]


@pytest.mark.parametrize(
    ("term", "missing"),
    [("as.numeric(s)", "-99"), ("as.numeric(s)", "Refused"), ("ifelse(s == -99, NA, s)", ())],
)
def test_labelled_column_retains_numeric_codes_when_one_is_declared_missing(
    term, missing, tmp_path
):
    source = workbench.read(write_labelled_file(tmp_path), missing=missing)
    assert source.data["s"].levels[-2:] == ("Other (2)", "Other (5)")
    [model] = workbench.fit(source, f"y ~ {term}").to_dict()["models"]
    assert_allclose([model["n"], model["coefficients"][1]["estimate"]], [6, 2])
