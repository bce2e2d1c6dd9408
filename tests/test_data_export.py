"""Test that each data format round-trips, reports its losses and holds no dropped row's text.

All data is simulated.
"""

import contextlib
import gzip
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pyreadstat
import pytest

import workbench
from support import assert_allclose, get_cell_texts, needs_r
from workbench.data.column import Column, Kind, create_numeric_column, create_text_column
from workbench.data.dataset import create_dataset
from workbench.export.data_files import DATA_FORMATS, save_data
from workbench.export.stata import sanitize_stata_names

ROW_COUNT = 30
WORDS = (
    "Zürich",
    "東京",
    'say "a"',
    "a,b",
    "two\nlines",
    "<r>&</r>",
    "_x000D_",
    "back\\slash",
    "🙂 ok",
)
SENTINEL = "dropped@example.org"


def create_category(codes, levels, **fields):
    return Column(Kind.CATEGORY, np.array(codes, np.int32), tuple(levels), **fields)


def simulate_dataset(seed):
    rng = np.random.default_rng(seed)
    columns = {
        "real": create_numeric_column(
            rng.normal(size=ROW_COUNT) * 10.0 ** rng.integers(-200, 200, ROW_COUNT)
        ),
        "integer": create_numeric_column(rng.integers(-(10**12), 10**12, ROW_COUNT)),
        "logical": create_numeric_column(rng.integers(0, 2, ROW_COUNT), Kind.LOGICAL),
        "date": create_numeric_column(rng.integers(-60_000, 60_000, ROW_COUNT), Kind.DATE),
        "time": create_numeric_column(rng.integers(-4 * 10**9, 4 * 10**9, ROW_COUNT), Kind.TIME),
        "text": create_text_column(rng.choice(WORDS, ROW_COUNT).tolist()),
        "category": create_category(
            rng.integers(0, len(WORDS), ROW_COUNT), rng.permutation(WORDS).tolist()
        ),
    }
    return create_dataset(
        {
            name: column.with_missing_values(rng.random(ROW_COUNT) < 0.2)
            for name, column in columns.items()
        }
    )


def save_and_read(columns, path):
    losses = " ".join(save_data(create_dataset(columns), path))
    return workbench.read(path).data, losses


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("suffix", DATA_FORMATS)
def test_random_dataset_round_trips(suffix, seed, tmp_path):
    expected = simulate_dataset(seed)
    actual, losses = save_and_read(expected.columns, tmp_path / f"d{suffix}")
    assert actual.names == expected.names
    for name, column in expected.columns.items():
        if column.is_coded:
            assert get_cell_texts(actual[name]) == get_cell_texts(column)
            continue
        # Excel stores 16 significant digits.
        np.testing.assert_allclose(
            actual[name].values, column.values, rtol=1e-15 if suffix == ".xlsx" else 0
        )
        assert actual[name].kind == column.kind or (name == "logical" and "1 and 0" in losses)
    if "order of levels" not in losses:
        assert list(actual["category"].levels) == expected["category"].get_observed_levels()


@needs_r
def test_r_reads_the_classes_and_values_of_a_saved_workspace(tmp_path):
    data = simulate_dataset(0)
    save_data(data, tmp_path / "d.rda")
    code = 'load("d.rda"); cat(sapply(d, function(x) class(x)[1]), sum(d$integer, na.rm = TRUE))'
    *classes, total = subprocess.check_output(
        ["Rscript", "-e", code], cwd=tmp_path, text=True
    ).split()
    assert classes == ["numeric", "numeric", "logical", "Date", "POSIXct", "character", "factor"]
    assert_allclose(float(total), np.nansum(data["integer"].values), rtol=1e-6)


@pytest.mark.parametrize("suffix", DATA_FORMATS)
def test_saved_file_has_no_level_or_label_of_a_dropped_row(suffix, tmp_path):
    columns = {
        "text": create_text_column(["kept", SENTINEL]),
        "category": create_category([1, 0], [SENTINEL, "kept"]),
        "id": replace(create_numeric_column([1, 2]), value_labels=((1, "kept"), (2, SENTINEL))),
    }
    save_data(create_dataset(columns).take(np.array([0])), path := tmp_path / f"d{suffix}")
    content = path.read_bytes()
    with contextlib.suppress(gzip.BadGzipFile):
        content = gzip.decompress(content)
    if suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    if suffix == ".parquet":
        content += str(pq.read_table(path)["category"].chunk(0).dictionary).encode()
    assert b"kept" in content and SENTINEL.encode() not in content


def test_stata_label_sets_do_not_collide(tmp_path):
    names = ["educ2", *(f"x{index}" for index in range(19)), "educ", "n" * 32, "class"]
    columns = {name: create_category([0, 1], [f"{name} b", f"{name} a"]) for name in names}
    data, losses = save_and_read(columns, tmp_path / "d.dta")
    assert [data[name].levels for name in names] == [column.levels for column in columns.values()]
    assert not losses


def test_stata_takes_long_text_large_codes_and_reserved_names(tmp_path):
    columns = {
        "essay": create_text_column(["é" * 3000, None]),
        "empty": create_text_column([None, None]),
        "firm": create_category([0, 1], ["a", "b"], level_codes=(5.0, 1e10)),
        "str5": replace(create_numeric_column([1e10, 1e308]), value_labels=((1e10, "large"),)),
    }
    data, losses = save_and_read(columns, tmp_path / "d.dta")
    assert {name: get_cell_texts(column) for name, column in data.columns.items()} == {
        "essay": ["é" * 3000, None],
        "empty": [None, None],
        "firm": ["a", "b"],
        "vstr5": ["1e+10", None],
    }
    for fragment in ("renumbered from 1: firm", "missing: str5", "lost: str5", "Stata: vstr5"):
        assert fragment in losses


def test_stata_keeps_the_scores_of_a_scale_with_an_unused_point(tmp_path):
    save_data(
        create_dataset({"q": create_category([0, 2], ["low", "mid", "high"])}), tmp_path / "d.dta"
    )
    frame, metadata = pyreadstat.read_dta(tmp_path / "d.dta")
    assert (frame.q.tolist(), metadata.variable_value_labels["q"]) == (
        [1, 3],
        {1: "low", 3: "high"},
    )


def test_stata_names_are_unique_and_valid_names_are_kept():
    names = ["a b", "a_b", "a.b", "1st", "x" * 40, "x" * 41]
    assert sanitize_stata_names(names) == [
        "a_b_1",
        "a_b",
        "a_b_2",
        "v1st",
        "x" * 32,
        "x" * 30 + "_1",
    ]


def test_excel_keeps_early_dates_and_reports_cut_text(tmp_path):
    dates = ["1850-06-01", "1900-01-01", "1900-02-28", "1900-03-01"]
    columns = {
        "born": create_numeric_column(np.array(dates, "datetime64[D]").astype(float), Kind.DATE),
        "essay": create_text_column(["a" * 40_000, "b", "c", "d"]),
    }
    data, losses = save_and_read(columns, tmp_path / "d.xlsx")
    assert get_cell_texts(data["born"]) == dates
    assert "become text: born" in losses and "32,767 characters: essay" in losses
