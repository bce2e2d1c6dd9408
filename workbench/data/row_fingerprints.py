"""Identifies cases by digests of their cells, so that they are found after the rows have moved.

The cells are those of `Dataset.numbered_data`, which steps that rename, compute, edit or drop
columns do not change.
"""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.data.arrays import Array, Ints
from workbench.data.cell_digests import DIGEST_DTYPE, MISSING_DIGEST, compute_cell_digests
from workbench.data.coercion import as_numbers
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset, group_rows
from workbench.errors import UserError, format_list, format_row_numbers
from workbench.progress import report_progress

NOT_FOUND = 0  # in place of a row number
_SAMPLE_ROW_COUNT = 1000
_MAX_CANDIDATE_COLUMNS = 200
_MAX_COLUMNS_WITH_KEY = 8
_MAX_COLUMNS_WITHOUT_KEY = 40
_MAX_KEY_COLUMNS = 3
_MAX_KEY_ATTEMPTS = 3
ID_NAME_PATTERN = re.compile(
    r"(?i:(?<![a-z])id(?![a-z])|(case|resp|person|subject)_?id)|[a-z]I[dD]$"
)
_ROW_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class RowFingerprints:
    """Identifies one case for each of a sequence of row numbers."""

    columns: tuple[str, ...] = ()
    key_length: int = 0  # this many leading `columns` are unique for each case
    digests: str = ""  # base64 of a (case, column) matrix of cell digests
    row_count: int = 0  # of the numbered data
    # For each case that equals other rows: (its index, its rank among them, their count).
    duplicates: tuple[tuple[int, int, int], ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.key_length <= len(self.columns) or not all(
            0 <= index < len(self.digest_matrix) and 0 <= rank < count
            for index, rank, count in self.duplicates
        ):
            raise ValueError("row fingerprints: key_length or duplicates is out of range")
        self.digest_matrix  # noqa: B018 - raises ValueError if `digests` is malformed

    @cached_property
    def digest_matrix(self) -> Array:
        digests = np.frombuffer(base64.b64decode(self.digests), DIGEST_DTYPE)
        return digests.reshape(-1, max(len(self.columns), 1))


def _compute_digest_matrix(table: Dataset, names: Sequence[str], row_indices: Ints) -> Array:
    return np.column_stack([compute_cell_digests(table[name], row_indices) for name in names])


def _hash_rows(digests: Array) -> Array:
    hashes = np.zeros(len(digests), np.uint64)
    for column_digests in digests.T:
        hashes = (hashes + column_digests) * _ROW_HASH_MULTIPLIER
    return hashes


def _match_rows(
    table: Dataset, names: Sequence[str], digests: Array, candidates: Ints | None = None
) -> tuple[Ints, Ints, Ints]:
    """Find the rows, of `candidates` if given, whose cells in `names` have each row of `digests`.

    Returns (rows, starts, counts): case i matches rows[starts[i] : starts[i] + counts[i]].
    """
    rows = np.arange(len(table)) if candidates is None else candidates
    for name, column_digests in zip(names, digests.T, strict=True):
        report_progress()
        rows = rows[np.isin(compute_cell_digests(table[name], rows), column_digests)]
    row_hashes, case_hashes = (
        _hash_rows(_compute_digest_matrix(table, names, rows)),
        _hash_rows(digests),
    )
    order = np.argsort(row_hashes, kind="stable")
    starts = np.searchsorted(row_hashes[order], case_hashes)
    return rows[order], starts, np.searchsorted(row_hashes[order], case_hashes, "right") - starts


def _match_own_rows(
    table: Dataset, names: Sequence[str], row_indices: Ints
) -> tuple[Ints, Ints, Ints]:
    """Like `_match_rows` for rows of `table` itself, without hashing a whole column."""
    values = table[names[0]].values
    is_candidate = np.isin(values, values[row_indices])
    if np.isnan(values[row_indices]).any():
        is_candidate |= np.isnan(values)
    digests = _compute_digest_matrix(table, names, row_indices)
    return _match_rows(table, names, digests, np.flatnonzero(is_candidate))


def _is_unique(table: Dataset, key: Sequence[str], row_indices: Ints) -> bool:
    """Whether no other row has the `key` cells, none of them missing, of one of `row_indices`."""
    if len(key) > 1:
        return bool((_match_own_rows(table, key, row_indices)[2] == 1).all())
    values = table[key[0]].values
    key_values = np.unique(values[row_indices])
    return bool(np.count_nonzero(np.isin(values, key_values)) == len(key_values))


def _is_row_counter(table: Dataset, name: str) -> bool:
    """Whether the column counts the rows, so that a new export of the file may renumber it."""
    column = table[name]
    if column.is_coded and column.origin != "row names":
        return False
    return bool(np.ptp(as_numbers(column).values - table.row_numbers) == 0)


def can_be_key(sample: Column) -> bool:
    """Measurements are excluded: they are often unique, but they are corrected."""
    values = sample.values[~sample.missing_mask]
    return sample.kind == Kind.TIME or bool((values == np.floor(values)).all())


def _select_key(table: Dataset, samples: dict[str, Column], row_indices: Ints) -> list[str]:
    """Return one column, or else the leading columns, in which each row is unique; [] if none."""
    names = [name for name, sample in samples.items() if can_be_key(sample)]

    def rank_candidate(name: str) -> tuple[bool, bool]:
        is_named_id = bool(ID_NAME_PATTERN.search(name))
        is_stable = samples[name].is_coded or (is_named_id and not _is_row_counter(table, name))
        return not is_stable, not is_named_id

    single_keys = [[name] for name in sorted(names, key=rank_candidate)]
    compound_keys = [names[:length] for length in range(2, min(len(names), _MAX_KEY_COLUMNS) + 1)]
    attempt_count = 0
    for key in (*single_keys, *compound_keys):
        group_indices, first_rows = group_rows([samples[name] for name in key])
        if len(first_rows) < len(group_indices):
            continue
        has_missing_cell = any(table[name].take(row_indices).missing_mask.any() for name in key)
        if not has_missing_cell and _is_unique(table, key, row_indices):
            return key
        if (attempt_count := attempt_count + 1) == _MAX_KEY_ATTEMPTS:
            break
    return []


def _find_row_indices(table: Dataset, row_numbers: Sequence[int]) -> Ints:
    """Return the index of each of `row_numbers` in `table`, or −1."""
    numbers = np.asarray(row_numbers, np.int64)
    indices = np.minimum(np.searchsorted(table.row_numbers, numbers), len(table) - 1)
    return np.where(table.row_numbers[indices] == numbers, indices, -1)


def compute_row_fingerprints(data: Dataset, row_numbers: Sequence[int]) -> RowFingerprints | None:
    """Identify the cases at `row_numbers`. Return None if there is no row or no column to use."""
    table = data.get_numbered_data()
    sample_rows = np.arange(0, len(table), len(table) // _SAMPLE_ROW_COUNT + 1)
    samples = {
        name: table[name].take(sample_rows)
        for name in table.names[:_MAX_CANDIDATE_COLUMNS]
        if table[name].shapes is None
        and name not in table.derivations
        and not (table[name].origin == "row names" and _is_row_counter(table, name))
    }
    if not (row_numbers and samples):
        return None
    row_indices = _find_row_indices(table, row_numbers)
    if (row_indices < 0).any():
        absent_numbers = np.asarray(row_numbers)[row_indices < 0].tolist()
        raise UserError(f"The data has no {format_row_numbers(absent_numbers)}.")
    key = _select_key(table, samples, row_indices)
    other_names = sorted(
        (name for name in samples if name not in key),
        key=lambda name: -len(np.unique(samples[name].values)),
    )
    names = [*key, *other_names][: _MAX_COLUMNS_WITH_KEY if key else _MAX_COLUMNS_WITHOUT_KEY]
    duplicates = []
    if not key:
        rows, starts, counts = _match_own_rows(table, names, row_indices)
        for index in np.flatnonzero(counts > 1).tolist():
            equal_rows = rows[starts[index] : starts[index] + counts[index]]
            rank = int(np.searchsorted(equal_rows, row_indices[index]))
            duplicates.append((index, rank, len(equal_rows)))
    digests = _compute_digest_matrix(table, names, row_indices).astype(DIGEST_DTYPE)
    return RowFingerprints(
        tuple(names),
        len(key),
        base64.b64encode(digests.tobytes()).decode(),
        len(table),
        tuple(duplicates),
    )


def _match_by_key(table: Dataset, names: list[str], digests: Array, key_length: int) -> Ints:
    """Return the index of the only row with each case's key, or −1 if its other cells refute it.

    A cell that is missing on either side is no evidence, since it may have been filled or recoded.
    """
    rows, starts, counts = _match_rows(table, names[:key_length], digests[:, :key_length])
    indices = np.where(counts == 1, np.append(rows, -1)[starts], -1)
    if len(names) == key_length:
        return indices
    other_names, expected = names[key_length:], digests[:, key_length:]
    actual = _compute_digest_matrix(table, other_names, indices)
    is_compared = (actual != MISSING_DIGEST) & (expected != MISSING_DIGEST)
    agreement = np.where(actual == expected, 1, -1).sum(axis=1, where=is_compared)
    if any(_is_row_counter(table, name) for name in names[:key_length]):
        is_elsewhere = _match_rows(table, other_names, expected)[2] > 0
        return np.where((agreement > 0) & ~is_elsewhere, indices, -1)
    is_declared_id = key_length == 1 and ID_NAME_PATTERN.search(names[0])
    return indices if is_declared_id else np.where(agreement >= 0, indices, -1)


def find_cases(
    data: Dataset, row_numbers: Sequence[int], fingerprints: RowFingerprints | None
) -> Ints:
    """Return the current row number of each case that was at `row_numbers`, or NOT_FOUND.

    A case is the row that equals it in every column, or else the row with its key.
    """
    if fingerprints is None or not row_numbers:
        return np.asarray(row_numbers, np.int64)
    table = data.get_numbered_data()
    is_present = [name in table and not table[name].shapes for name in fingerprints.columns]
    names = [
        name for name, present in zip(fingerprints.columns, is_present, strict=True) if present
    ]
    key_length = fingerprints.key_length if all(is_present[: fingerprints.key_length]) else 0
    has_enough_columns = names and (key_length or 2 * len(names) > len(is_present))
    if len(row_numbers) != len(fingerprints.digest_matrix) or not has_enough_columns:
        return np.full(len(row_numbers), NOT_FOUND)
    digests, old_indices = (
        fingerprints.digest_matrix[:, is_present],
        _find_row_indices(table, row_numbers),
    )
    current_digests = _compute_digest_matrix(table, names, old_indices)
    has_same_layout = (old_indices >= 0) & (len(table) == fingerprints.row_count)
    if (has_same_layout & (current_digests == digests).all(axis=1)).all():
        return np.asarray(row_numbers, np.int64)
    ranks, expected_counts = np.zeros(len(digests), np.intp), np.ones(len(digests), np.intp)
    for index, rank, count in fingerprints.duplicates:
        ranks[index], expected_counts[index] = rank, count
    rows, starts, counts = _match_rows(table, names, digests)
    indices = np.append(rows, -1)[np.where(counts == expected_counts, starts + ranks, -1)]
    if (is_changed := counts == 0).any():
        if key_length:
            indices[is_changed] = _match_by_key(table, names, digests[is_changed], key_length)
        else:
            # An import option that declares a missing-value code changes cells but moves no row.
            is_missing = current_digests == MISSING_DIGEST
            is_unmoved = ((current_digests == digests) | is_missing).all(axis=1)
            is_unmoved &= has_same_layout & (2 * is_missing.sum(axis=1) <= len(names))
            indices = np.where(is_changed & is_unmoved, old_indices, indices)
    return np.where(indices < 0, NOT_FOUND, table.row_numbers[indices])


def locate_rows(
    data: Dataset, row_numbers: Sequence[int], fingerprints: RowFingerprints | None
) -> tuple[int, ...]:
    """Like `find_cases`, but raise UserError if a case is not found."""
    current_numbers = find_cases(data, row_numbers, fingerprints)
    if fingerprints is None or (current_numbers != NOT_FOUND).all():
        return tuple(current_numbers.tolist())
    lost_numbers = np.asarray(row_numbers)[current_numbers == NOT_FOUND].tolist()
    subject = "The case that was" if len(lost_numbers) == 1 else "The cases that were"
    names = fingerprints.columns[: fingerprints.key_length or None]
    basis = f" by {format_list(names)}" if names else ""
    raise UserError(
        f"{subject} in {format_row_numbers(lost_numbers)} cannot be identified{basis} in the "
        "changed data."
    )


def follow_cases(
    data: Dataset, row_numbers: tuple[int, ...], fingerprints: RowFingerprints | None
) -> tuple[tuple[int, ...], RowFingerprints | None]:
    """Return `row_numbers` and `fingerprints` as they are in `data`.

    A case that is not found keeps its row number and fingerprint, so `locate_rows` reports it.
    """
    if fingerprints is None:
        return row_numbers, None
    current_numbers = find_cases(data, row_numbers, fingerprints)
    if (current_numbers == NOT_FOUND).any():
        merged_numbers = np.where(current_numbers == NOT_FOUND, row_numbers, current_numbers)
        return tuple(merged_numbers.tolist()), fingerprints
    sorted_numbers = tuple(np.sort(current_numbers).tolist())
    return sorted_numbers, compute_row_fingerprints(data, sorted_numbers)
