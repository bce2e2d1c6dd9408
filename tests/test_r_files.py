"""Test the R file reader against R's output (truth.json), pyreadr and corrupted files."""

import contextlib
import gzip
import json
import random
import tracemalloc

import numpy as np
import pyreadr
import pytest

import workbench
from support import DATA_DIRECTORY, get_cell_texts
from workbench.data.coercion import as_numbers
from workbench.errors import UserError

FUZZ_ITERATIONS = 1200
MAX_PEAK_BYTES = 50e6
MIN_SEED_BYTES = 200
RDA_HEADER_BYTES = 7
GZIP_MAGIC = b"\x1f\x8b"
SPSS_MISSING_CODE = 99
R_FILES_DIRECTORY = DATA_DIRECTORY / "r_files"
EXPECTED_CONTENTS = json.loads((R_FILES_DIRECTORY / "truth.json").read_text("utf-8"))
EXPECTED_ERRORS = {
    "ascii.rda": "ascii = TRUE",
    "no_frames.rda": "no data frame",
    "truncated_gzip.rda": "unexpected end of file",
    "truncated_none.rda": "unexpected end of file",
    "zero_columns.rda": "no columns",
    "zero_rows.rda": "no rows",
}
FRAMES = [
    (file, table)
    for file, contents in EXPECTED_CONTENTS.items()
    if file not in EXPECTED_ERRORS
    for table in contents["frames"]
]


@pytest.mark.parametrize(("file", "message_pattern"), EXPECTED_ERRORS.items())
def test_file_without_usable_table_raises_error_with_file_name(file, message_pattern):
    with pytest.raises(UserError, match=f"{file}.*{message_pattern}"):
        workbench.read(R_FILES_DIRECTORY / file)


@pytest.mark.parametrize(("file", "table"), FRAMES)
def test_data_frame_matches_r(file, table):
    expected_frame = EXPECTED_CONTENTS[file]["frames"][table]
    source = workbench.read(R_FILES_DIRECTORY / file, "" if table == "rds" else table)
    data = source.data
    assert len(data) == expected_frame["nrow"]
    remaining_names = iter(data.names)
    for expected_column in expected_frame["columns"]:
        if expected_column["values"] is None:
            matching_names = [
                name for name in data.names if name.startswith(expected_column["name"])
            ]
            assert matching_names or expected_column["name"] in source.issues[0].message
            assert [next(remaining_names) for _ in matching_names] == matching_names
            continue
        column_count = len(expected_column["values"]) // len(data)
        column_names = [next(remaining_names) for _ in range(column_count)]
        assert column_names[0].startswith(expected_column["name"])
        column, expected = data[column_names[0]], expected_column["values"]
        assert column.label == (expected_column["label"] or "")
        assert (
            sum(data[name].missing_mask.sum() for name in column_names) == expected_column["n_na"]
        )
        if expected_column["levels"]:
            assert list(column.levels) == [
                "<NA>" if value is None else value for value in expected_column["levels"]
            ]
            assert get_cell_texts(column) == [
                value if None not in expected_column["levels"] else value or "<NA>"
                for value in expected
            ]
        elif column.is_coded and not column.level_codes:
            labels = {
                code: label for label, code in (expected_column["value_labels"] or {}).items()
            }
            assert get_cell_texts(column) == [labels.get(value, value) for value in expected]
        else:
            values = [
                np.nan
                if value is None
                or (value == SPSS_MISSING_CODE and "spss" in expected_column["class"][0])
                else float(value)
                for value in expected
            ]
            np.testing.assert_array_equal(
                np.concatenate([as_numbers(data[name]).values for name in column_names]), values
            )
    if expected_frame["row_names"] and not expected_frame["row_names"][0].isdigit():
        assert get_cell_texts(data[next(remaining_names)]) == expected_frame["row_names"]


def test_simple_data_frame_matches_pyreadr():
    expected = pyreadr.read_r(DATA_DIRECTORY / "survey.rda")["survey"]
    actual = workbench.read(DATA_DIRECTORY / "survey.rda").to_pandas()
    for name in ("trust", "income", "q2"):
        np.testing.assert_array_equal(actual[name], expected[name].astype(float))
    assert actual.region.tolist() == expected.region.tolist()


def test_mutated_files_open_or_raise_user_error_without_large_allocations(tmp_path):
    rng, path, opened_count = random.Random(0), tmp_path / "mutant.rda", 0
    file_contents = [
        file.read_bytes()
        for file in sorted(R_FILES_DIRECTORY.glob("*.[rR][dD]a*"))
        if "many" not in file.name
    ]
    seed_corpus = [
        gzip.decompress(data)
        for data in file_contents
        if data[:2] == GZIP_MAGIC and len(data) > MIN_SEED_BYTES
    ]
    boundary_values = [
        b"\x7f\xff\xff\xff",
        b"\xff\xff\xff\xff",
        b"\x01\0\0\0",
        b"\0\0\0\0",
        b"\0\0\0\x13",
        b"\0\0\x02\xff",
    ]
    tracemalloc.start()
    for _ in range(FUZZ_ITERATIONS):
        data = bytearray(rng.choice(seed_corpus))
        for _ in range(rng.randint(1, 3)):
            offset = rng.randrange(RDA_HEADER_BYTES, len(data))
            data[offset : offset + 4] = rng.choice(
                [*boundary_values, rng.randbytes(1) + data[offset + 1 : offset + 4]]
            )
        path.write_bytes(data)
        with contextlib.suppress(UserError):
            table = workbench.read(path).data
            assert all(
                len(get_cell_texts(column)) == len(table) for column in table.columns.values()
            )
            opened_count += 1
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 50 < opened_count < 1150
    assert peak_bytes < MAX_PEAK_BYTES
