"""Test the readers of Stata, SPSS, SAS, jamovi, Parquet, shapefiles, archives and R's rarer files.

All data is simulated. tests/reference has the scripts that write the R and SAS files.
"""

import bz2
import gzip
import json
import struct
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import shapefile

import workbench
from support import DATA_DIRECTORY, assert_allclose, get_cell_texts, make_project
from workbench.data import memory
from workbench.data.column import Kind
from workbench.data.single_precision import restore_decimals
from workbench.data.source import MultipleTablesError
from workbench.data.steps.rows import Filter
from workbench.errors import UserError
from workbench.export.data_files import save_data
from workbench.formats.common.labels import Measure, apply_value_labels
from workbench.formats.statistical_packages.display_formats import build_displayed_column
from workbench.project.initial_model import create_initial_model
from workbench.project.storage import load_project, save_project
from workbench.report.figure import Axis

DIRECTORY = DATA_DIRECTORY / "binary_files"
EXAM_R_SQUARED = 0.9110332503659105  # R's lm(y ~ score + age) on the table in the exam files
CSV_CONTENT = b"x,y\n1,2\n3,5\n"
SPSS_WEIGHT_INDEX_OFFSET = 76
JAMOVI_MISSING = -(2**31)


def get_model_record(*arguments, **options):
    return workbench.fit(*arguments, **options).to_dict()["models"][0]


def read_texts(path, name, **options):
    return get_cell_texts(workbench.read(path, **options).data[name])


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def replace_bytes(path, old_bytes, new_bytes):
    assert old_bytes in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old_bytes, new_bytes))


@pytest.mark.parametrize("file", ["exam.sas7bdat", "exam.xpt", "archive.por", "scale.sav"])
def test_file_gives_the_fit_of_the_clean_table(file):
    formula = "Y ~ SCORE + AGE" if file.endswith(".por") else "y ~ score + age"
    assert_allclose(get_model_record(DIRECTORY / file, formula)["r_squared"], EXAM_R_SQUARED)


def test_sas_catalog_labels_apply_also_inside_a_zip(tmp_path):
    members = {
        f"sas/{name}": (DIRECTORY / name).read_bytes()
        for name in ("visits.sas7bdat", "formats.sas7bcat")
    }
    data = workbench.read(write_zip(tmp_path / "d.zip", members)).data
    assert get_cell_texts(data["region"]) == ["North", "South", None]
    assert get_cell_texts(data["visit"]) == ["1960-01-01", "1961-01-01", "2020-01-01"]
    with pytest.raises(UserError, match="SAS catalogue"):
        workbench.read(DIRECTORY / "formats.sas7bcat")


def test_weight_by_gives_frequency_weights_unless_declined():
    source = workbench.read(DIRECTORY / "weighted.sav")
    record = get_model_record(source, "y ~ score + age")
    assert record["n"] == 203
    assert_allclose(record["r_squared"], 0.9019347890323018)  # R, on the repeated rows
    assert "weighted by “count”" in source.issues[0].message
    assert get_model_record(source, "y ~ score + age", unweighted=True)["n"] == 40


def test_fractional_weight_after_long_strings_gives_sampling_weights(tmp_path):
    frame = pd.DataFrame({"a": [1.0, 2], "note": ["x" * 300, ""], "w": [0.5, 2], "b": [1.0, 2]})
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "d.sav",
        column_labels=["A", "Notes", "W", "B"],
        missing_ranges={"a": [{"lo": 7, "hi": 9}]},
    )
    content = bytearray(path.read_bytes())
    # The 300-byte string is stored as segments of 255 and 48 bytes: 32 and 6 records.
    struct.pack_into("<i", content, SPSS_WEIGHT_INDEX_OFFSET, 1 + 32 + 6 + 1)
    path.write_bytes(content)
    model = create_initial_model(workbench.read(path))
    assert (model.weights, model.weight_type) == ("w", "sampling")


def test_portable_file_weight(tmp_path):
    lines = (DIRECTORY / "archive.por").read_text("latin_1").splitlines()
    text = "".join(lines).replace("43/5C/", "43/5C/63/AGE")
    (tmp_path / "d.por").write_text(
        "\r\n".join(text[start : start + 80] for start in range(0, len(text), 80)), newline=""
    )
    assert create_initial_model(workbench.read(tmp_path / "d.por")).weights == "AGE"


@pytest.mark.parametrize(
    ("labels", "measure", "expected_levels"),
    [
        ({1: "a", 2: "b", 3: "c", 4: "d"}, Measure.ORDINAL, ("a", "b", "c", "d")),
        ({1: "a", 2: "b", 3: "c", 4: "d"}, Measure.SCALE, ()),
        ({1: "a", 2: "b", 3: "c"}, Measure.NOMINAL, ("a", "b", "c", "4")),
        ({1: "a", 2: "b", 3: "c"}, Measure.UNKNOWN, ()),
        ({1: "a", 4: "d"}, Measure.NOMINAL, ()),
        ({1: "a", 2: ".", 3: "..", 4: "d"}, Measure.NOMINAL, ()),
        ({1: "a", 2: "2", 3: "3.", 4: "d"}, Measure.UNKNOWN, ()),
        ({1: "a", 2: "-", 3: "-", 4: "d"}, Measure.UNKNOWN, ()),
        ({1: "--", 2: "-", 3: "+", 4: "++"}, Measure.UNKNOWN, ("--", "-", "+", "++")),
    ],
)
def test_measure_and_labels_decide_between_number_and_category(labels, measure, expected_levels):
    column = build_displayed_column(np.array([1.0, 2, 3, 4]), "spss", "F8.2")
    assert apply_value_labels(column, labels, measure).levels == expected_levels


def test_spss_measures_are_read_and_a_scale_can_be_read_as_categories():
    assert workbench.read(DIRECTORY / "nominal.sav").data["party"].kind == Kind.CATEGORY
    assert workbench.read(DIRECTORY / "placeholders.sav").data["item"].kind == Kind.NUMBER
    [resolution] = workbench.read(DIRECTORY / "scale.sav").issues[0].resolutions
    source = workbench.read(DIRECTORY / "scale.sav", **{resolution.option: resolution.values})
    assert (source.data["score"].levels[0], source.issues) == ("Strongly disagree", ())


@pytest.mark.parametrize(
    ("format_name", "display_format", "value", "expected"),
    [
        ("stata", "%tm", 722, "2020-03-01"),
        ("stata", "%tmCCYY!mNN", -1, "1959-12-01"),
        ("stata", "%tq", 241, "2020-04-01"),
        ("stata", "%th", 121, "2020-07-01"),
        ("stata", "%tw", 60 * 52 + 1, "2020-01-08"),
        ("stata", "%ty", 2020, "2020"),
        ("spss", "MOYR8", 13_797_216_000, "2020-01-01"),
        ("spss", "QYR8", 13_797_216_000, "2020-01-01"),
        ("spss", "MONTH3", 3, "3"),
        ("sas", "DATETIME20", 86_461, "1960-01-02 00:01:01"),
        ("sas", "YYMMDD10", 1, "1960-01-02"),
    ],
)
def test_period_becomes_its_first_day(format_name, display_format, value, expected):
    column = build_displayed_column(np.array([value, np.nan]), format_name, display_format)
    assert get_cell_texts(column) == [expected, None]


def test_float32_is_compared_and_shown_as_entered(tmp_path):
    assert get_model_record(DIRECTORY / "float32.dta", "y ~ x", filter="grade >= 3.1")["n"] == 30
    pq.write_table(pa.table({"g": pa.array([3.1, None, 12345.67], pa.float32())}), tmp_path / "d")
    assert read_texts(tmp_path / "d", "g") == ["3.1", None, "12345.67"]


def test_restored_decimals_equal_the_entered_ones_and_round_to_the_same_float32():
    rng = np.random.default_rng(1)
    entered = rng.integers(-999_999, 999_999, 50_000) / 10.0 ** rng.integers(0, 12, 50_000)
    np.testing.assert_array_equal(
        restore_decimals(entered.astype(np.float32).astype(float)), entered
    )
    singles = (rng.normal(size=50_000) * 10.0 ** rng.integers(-30, 30, 50_000)).astype(np.float32)
    np.testing.assert_array_equal(
        restore_decimals(singles.astype(float)).astype(np.float32), singles
    )


def test_old_stata_file_is_utf8_or_names_the_assumed_encoding(tmp_path):
    source = workbench.read(DIRECTORY / "stata13.dta")
    assert ("Zürich" in source.data["city"].levels, source.issues) == (True, ())
    garbled = "Москва".encode("cp1251").decode("latin_1")
    frame = pd.DataFrame({"city": [garbled, "x"], "g": pd.Categorical([garbled, "x"])})
    frame.to_stata(tmp_path / "d.dta", version=117, write_index=False)
    [issue] = workbench.read(tmp_path / "d.dta").issues
    assert "Windows-1252" in issue.message and garbled in issue.message
    data = workbench.read(tmp_path / "d.dta", encoding="cp1251").data
    assert data["city"].format_cell(0) == data["g"].format_cell(0) == "Москва"


@pytest.mark.parametrize("version", [117, 118])
@pytest.mark.parametrize("byte_order", ["<", ">"])
def test_long_string_in_a_legacy_encoding_is_read(version, byte_order, tmp_path):
    frame = pd.DataFrame({"essay": ["abXcd", "e"], "group": pd.Categorical(["u", "v"])})
    path = tmp_path / "d.dta"
    frame.to_stata(path, version=version, byteorder=byte_order, convert_strl=["essay"])
    replace_bytes(path, b"abXcd", b"ab\xfccd")
    data = workbench.read(path, encoding="cp1252").data
    assert get_cell_texts(data["essay"]) == ["abücd", "e"]
    assert get_cell_texts(data["group"]) == ["u", "v"]
    assert workbench.read(path).issues


def test_invalid_byte_in_sav_is_replaced_and_blocks_only_if_levels_merge(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"city": ["Zürich", "abXcd", "abYcd"]}), path := tmp_path / "d.sav"
    )
    replace_bytes(path, b"abXcd", b"ab\xffcd")
    source = workbench.read(path)
    assert get_cell_texts(source.data["city"]) == ["Zürich", "ab\ufffdcd", "abYcd"]
    assert "not valid in the encoding UTF-8" in source.issues[0].message
    assert not source.issues[0].is_ambiguous
    replace_bytes(path, b"abYcd", b"ab\xfecd")
    assert workbench.read(path).issues[0].is_ambiguous


@pytest.mark.parametrize("file", ["zstd.rds", "zstd.rda", "unrelated_objects.RData"])
def test_r_data_frame_opens_despite_compression_and_unrelated_objects(file):
    source = workbench.read(DIRECTORY / file)
    assert get_cell_texts(source.data["x"]) == ["1.5", None, "3"]
    assert (source.data["g"].levels, source.issues) == (("b", "a"), ())


def test_encoding_option_applies_to_r_files():
    assert "Windows-1252" in workbench.read(DIRECTORY / "cp1251.rds").issues[0].message
    assert read_texts(DIRECTORY / "cp1251.rds", "city", encoding="cp1251") == ["Москва", "Омск"]
    with pytest.raises(UserError, match="encoding “klingon” is unknown"):
        workbench.read(DIRECTORY / "cp1251.rds", encoding="klingon")


def test_deferred_strings_use_their_scipen():
    columns = workbench.read(DIRECTORY / "scipen.rds").data.columns.values()
    expected = (DIRECTORY / "scipen.txt").read_text().splitlines()
    assert [" ".join(get_cell_texts(column)) for column in columns] == expected


def test_time_keeps_its_zone_in_cells_filters_projects_and_exports(tmp_path):
    source = workbench.read(DIRECTORY / "zoned.rds")
    expected = ["2024-01-15 20:00:00", "2024-07-15 20:00:00", "2024-03-10 03:00:00"]
    assert get_cell_texts(source.data["time"]) == expected
    for expression in ('time < "2024-01-16"', 'as.Date(time) == "2024-01-15"'):
        assert Filter(expression).apply_to_dataset(source.data).row_numbers.tolist() == [1]
    save_project(make_project("trust ~ time", data=source), tmp_path / "p.workbench")
    data = load_project(tmp_path / "p.workbench").source.data
    for suffix in ("csv", "xlsx", "rds", "rda", "dta", "parquet"):
        losses = " ".join(save_data(data, tmp_path / f"d.{suffix}"))
        column = workbench.read(tmp_path / f"d.{suffix}").data["time"]
        assert get_cell_texts(column) == expected
        assert (column.time_zone == "America/New_York") == ("time zone" not in losses)
    start = data["time"].values[0]
    ticks = Axis.from_column("", data["time"]).compute_ticks((start, start + 8 * 60), 4)
    assert ticks[0] == (start + 60, "2024-01-15 20:01")


def test_repeated_parquet_names_keep_their_own_values(tmp_path):
    pq.write_table(pa.table([[1, 2], [5, 6], ["a", "b"]], names=["x", "y", "x"]), tmp_path / "d")
    assert [read_texts(tmp_path / "d", name) for name in ("x", "x.1")] == [["1", "2"], ["a", "b"]]


@pytest.mark.parametrize(
    ("code_page", "encoding"),
    [("1251", "cp1251"), ("ANSI 1251\r\n", "cp1251"), ("88595", "iso8859_5")],
)
def test_shapefile_uses_its_code_page(code_page, encoding, tmp_path):
    with shapefile.Writer(tmp_path / "d", encoding=encoding) as writer:
        writer.field("name", "C")
        writer.poly([[(0, 0), (0, 1), (1, 1), (0, 0)]])
        writer.record("Москва")
    (tmp_path / "d.cpg").write_text(code_page)
    assert read_texts(tmp_path / "d.shp", "name") == ["Москва"]


def test_compressed_table_and_zip_with_clutter_open(tmp_path):
    (tmp_path / "d.csv.gz").write_bytes(gzip.compress(CSV_CONTENT))
    (tmp_path / "d.bz2").write_bytes(bz2.compress(CSV_CONTENT))
    clutter = dict.fromkeys(["__MACOSX/d/._a.csv", "d/.b.csv", "README.txt", "codebook.pdf"], b"x")
    write_zip(tmp_path / "d.zip", {**clutter, "d/a.csv.gz": gzip.compress(CSV_CONTENT)})
    for file in ("d.csv.gz", "d.bz2", "d.zip"):
        assert read_texts(tmp_path / file, "y") == ["2", "5"]


def test_zip_with_several_tables_asks_which_at_each_level(tmp_path):
    workspace = (DATA_DIRECTORY / "r_files" / "several.rda").read_bytes()
    path = write_zip(tmp_path / "d.zip", {"a.csv": CSV_CONTENT, "r/b.rda": workspace})
    with pytest.raises(MultipleTablesError) as error:
        workbench.read(path)
    assert list(error.value.tables) == ["a.csv", "r/b.rda"]
    assert read_texts(path, "y", table="a.csv") == ["2", "5"]
    with pytest.raises(MultipleTablesError) as error:
        workbench.read(path, "r/b.rda")
    table = next(iter(error.value.tables))
    assert table.endswith("/" + workbench.read(path, table).import_metadata.table)


@pytest.mark.parametrize(
    ("member", "expected"), [("alice/a.csv", "a.csv"), ("alice/2020/b.csv", "2020/b.csv")]
)
def test_table_option_keeps_only_the_directories_that_identify_a_member(member, expected, tmp_path):
    members = dict.fromkeys(["alice/2021/b.csv", "alice/2020/b.csv", "alice/a.csv"], b"y\n0\n1\n")
    path = write_zip(tmp_path / "d.zip", members | {member: CSV_CONTENT})
    assert workbench.read(path, member).options.table == expected
    assert read_texts(path, "y", table=expected) == ["2", "5"]


def test_unpacked_size_is_limited_by_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(available=10**6))
    content = b"1,2\n" * 6_000_000
    (tmp_path / "d.gz").write_bytes(gzip.compress(content, 1))
    for path in (tmp_path / "d.gz", write_zip(tmp_path / "d.zip", {"a.csv": content})):
        with pytest.raises(UserError, match="unpacked, it needs about"):
            workbench.read(path)


@pytest.mark.parametrize(
    ("file", "members", "message"),
    [
        ("d.jasp", {"manifest.json": "{}", "internal.sqlite": ""}, "JASP file.*Export Data"),
        ("d.zip", {"a.pdf": "", "b.png": ""}, "no data file.*a.pdf"),
        ("d.zip", {"a.csv": ""}, "in “a.csv”, it is empty"),
        ("d.omv", {"metadata.json": "{}", "data.bin": ""}, "damaged"),
    ],
)
def test_unusable_zip_names_the_cause(file, members, message, tmp_path):
    with pytest.raises(UserError, match=message):
        workbench.read(write_zip(tmp_path / file, members))


def test_truncated_archives_are_reported(tmp_path):
    content = gzip.compress(np.random.default_rng(0).bytes(3000).hex().encode())
    (tmp_path / "d.gz").write_bytes(content[:-900])
    (tmp_path / "d.zip").write_bytes(
        write_zip(tmp_path / "d.zip", {"a.csv": content}).read_bytes()[:900]
    )
    for file in ("d.gz", "d.zip"):
        with pytest.raises(UserError, match=r"truncated|damaged"):
            workbench.read(tmp_path / file)


def test_jamovi_file_keeps_levels_missing_rules_filter_and_weight(tmp_path):
    fields = [
        {"name": "Filter 1", "type": "integer", "columnType": "Filter", "active": True},
        {"name": "y", "type": "number", "description": "Score", "missingValues": ["< 0"]},
        {
            "name": "dose",
            "type": "integer",
            "dataType": "Text",
            "measureType": "Ordinal",
            "missingValues": ["== 'skip'"],
        },
        {"name": "sex", "type": "integer", "dataType": "Integer", "measureType": "Nominal"},
        {"name": "count", "type": "integer", "dataType": "Integer", "measureType": "Nominal"},
        {"name": "id", "type": "string", "dataType": "Text", "measureType": "ID"},
    ]
    levels = {
        "dose": [[1, "low", "low"], [0, "high", "high"], [2, "skip", "skip"]],
        "sex": [[1, "Male", "1"], [2, "Female", "2"]],
        "count": [[2, "2", "2"], [3, "3", "3"]],
    }
    values = (
        1,
        0,
        1,
        1.5,
        -1,
        np.nan,
        0,
        1,
        2,
        2,
        JAMOVI_MISSING,
        1,
        2,
        3,
        3,
        0,
        JAMOVI_MISSING,
        4,
    )
    members = {
        "metadata.json": json.dumps(
            {"dataSet": {"rowCount": 3, "fields": fields, "weights": "count"}}
        ),
        "xdata.json": json.dumps({name: {"labels": labels} for name, labels in levels.items()}),
        "data.bin": struct.pack("<3i3d12i", *values),
        "strings.bin": "Zé\0Al\0".encode(),
    }
    source = workbench.read(write_zip(tmp_path / "d.omv", members))
    assert [get_cell_texts(column) for column in source.data.columns.values()] == [
        ["TRUE", "FALSE", "TRUE"],
        ["1.5", None, None],
        ["high", "low", None],
        ["Female", None, "Male"],
        ["2", "3", "3"],
        ["Zé", None, "Al"],
    ]
    assert (source.data["dose"].levels, source.data["y"].label) == (("low", "high"), "Score")
    assert create_initial_model(source).weights == "count"
    assert "“Filter 1” leaves out 1 row" in source.issues[1].message
