"""The design matrix, which is never materialized in full: methods process blocks of rows.

A term has at most one nonzero column in any row, so a block of a term is one column index and one
value per row. Designs with large factors keep that representation as sparse blocks.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array

from workbench.caching import locked_cached_property
from workbench.data.arrays import Array, Floats, Ints
from workbench.language.tree import Name
from workbench.stats.design.terms import BoundTerm, Design, EncodedVariables, Variable
from workbench.stats.parallel import map_blocks

# Blocks are sparse if the column count exceeds both of these limits.
_MAX_DENSE_COLUMNS = 100
_MAX_DENSE_COLUMNS_PER_TERM = 6

_SPARSE_BLOCK_ROWS = 32768
_MIN_DENSE_BLOCK_ROWS = 2048
_MAX_DENSE_BLOCK_ROWS = 16384
_TARGET_DENSE_BLOCK_ELEMENTS = 600_000
_MATVEC_BLOCK_ROWS = 65536
_SHIFT_SAMPLE_ROWS = 1000  # evenly spaced rows from which the column means are estimated
# Beyond either limit, `TransformedMatrix` shifts and scales the columns of a sparse block.
_MAX_CANCELLATION_RATIO = 30
_MAX_UNSCALED_EXPONENT = 50

type Block = Any  # (rows, columns): a numpy array or a scipy.sparse CSR array


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    design: Design
    encoded_variables: EncodedVariables
    rows: Ints  # indices into the arrays of `encoded_variables`

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_sparse(self) -> bool:
        return self.design.column_count > max(
            _MAX_DENSE_COLUMNS, _MAX_DENSE_COLUMNS_PER_TERM * len(self.design.terms)
        )

    @property
    def block_row_count(self) -> int:
        if self.is_sparse:
            return _SPARSE_BLOCK_ROWS
        target_row_count = _TARGET_DENSE_BLOCK_ELEMENTS // self.design.column_count
        return max(_MIN_DENSE_BLOCK_ROWS, min(_MAX_DENSE_BLOCK_ROWS, target_row_count))

    def take(self, indices: Array) -> ModelMatrix:
        return replace(self, rows=self.rows[indices])

    def select_terms(self, terms: Sequence[BoundTerm]) -> ModelMatrix:
        return replace(self, design=Design(tuple(terms)))

    def with_extra_columns(self, *columns: Floats) -> ModelMatrix:
        """Return a copy with the numeric `columns` appended; each has one value per matrix row."""
        encoded_variables, terms = dict(self.encoded_variables), list(self.design.terms)
        for values in columns:
            variable = Variable(Name("extra"), Name("extra"))
            encoded_variables[variable] = np.zeros(int(self.rows.max()) + 1)
            encoded_variables[variable][self.rows] = values
            terms.append(BoundTerm((variable,), (0,)))
        return ModelMatrix(Design(tuple(terms)), encoded_variables, self.rows)

    def map_blocks[T](
        self, process_block: Callable[[slice], T], block_row_count: int = 0
    ) -> Iterator[T]:
        return map_blocks(len(self), block_row_count or self.block_row_count, process_block)

    def map_dense_blocks[T](self, process_rows: Callable[[Floats], T]) -> Iterator[T]:
        """Yield `process_rows` of consecutive dense blocks, shorter ones in a wide design."""
        row_count = min(
            self.block_row_count, _TARGET_DENSE_BLOCK_ELEMENTS // self.design.column_count
        )
        return self.map_blocks(lambda row_slice: process_rows(self.to_dense(row_slice)), row_count)

    @property
    def sampled_rows(self) -> slice:
        return slice(None, None, len(self) // _SHIFT_SAMPLE_ROWS + 1)

    def estimate_column_shifts(self) -> Floats:
        """Return the approximate mean of each numeric column if there is an intercept, else 0."""
        shifts = np.zeros(self.design.column_count)
        if self.design.has_intercept and len(self):
            terms = [term for term in self.design.terms[1:] if term.is_numeric]
            sample = self.select_terms(terms).to_dense(self.sampled_rows)
            shifts[self.design.get_column_indices(terms)] = sample.mean(axis=0)
        return shifts

    def _compute_term_entries(self, term: BoundTerm, rows: Ints) -> tuple[Any, Any]:
        """Return each row's column index within `term`, and its value. Either may be a scalar."""
        column_index: Any = 0
        value: Any = None
        stride = 1
        for variable, level_offset in zip(term.variables, term.level_offsets, strict=True):
            variable_values = self.encoded_variables[variable].take(rows)
            if variable.levels:
                variable_values = variable_values - level_offset
                column_index = column_index + stride * np.maximum(variable_values, 0)
                stride *= len(variable.levels) - level_offset
                variable_values = variable_values >= 0
            value = variable_values if value is None else value * variable_values
        return column_index, 1.0 if value is None else value

    def to_dense(
        self, row_slice: slice = slice(None), extra_column: Floats | None = None
    ) -> Floats:
        """Return the rows in `row_slice` in column-major order, with `extra_column` appended."""
        rows, column_count = self.rows[row_slice], self.design.column_count
        columns = np.empty((column_count + (extra_column is not None), len(rows)))
        for term, column_slice in self.design.column_slices.items():
            if len(term.variables) == 1 and term.is_numeric:
                self.encoded_variables[term.variables[0]].take(
                    rows, out=columns[column_slice.start], mode="clip"
                )
                continue
            column_index, value = self._compute_term_entries(term, rows)
            if term.column_count == 1:
                columns[column_slice.start] = value
            else:
                columns[column_slice] = 0
                columns[column_slice].ravel()[
                    column_index * np.intp(len(rows)) + np.arange(len(rows))
                ] = value
        if extra_column is not None:
            columns[column_count] = extra_column
        return columns.T

    def build_block(self, row_slice: slice, extra_column: Floats | None = None) -> Block:
        """Return the rows in `row_slice` with `extra_column` appended; CSR if `is_sparse`."""
        if not self.is_sparse:
            return self.to_dense(row_slice, extra_column)
        rows, has_extra_column = self.rows[row_slice], extra_column is not None
        shape = (len(rows), len(self.design.terms) + has_extra_column)
        column_indices, values = np.empty(shape, np.int32), np.empty(shape)
        for term_index, (term, column_slice) in enumerate(self.design.column_slices.items()):
            column_index, values[:, term_index] = self._compute_term_entries(term, rows)
            column_indices[:, term_index] = column_index + column_slice.start
        if extra_column is not None:
            column_indices[:, -1], values[:, -1] = self.design.column_count, extra_column
        row_pointers = np.arange(0, column_indices.size + 1, shape[1], dtype=np.int32)
        return csr_array(
            (values.ravel(), column_indices.ravel(), row_pointers),
            (len(rows), self.design.column_count + has_extra_column),
        )

    def matvec(self, coefficients: Floats) -> Floats:
        """Return Xβ for β = `coefficients`."""
        result = np.zeros(len(self))

        def process_block(row_slice: slice) -> None:
            rows, block_result = self.rows[row_slice], result[row_slice]
            for term, column_slice in self.design.column_slices.items():
                column_index, value = self._compute_term_entries(term, rows)
                block_result += value * coefficients[column_slice].take(column_index)

        list(self.map_blocks(process_block, _MATVEC_BLOCK_ROWS))
        return result

    def rmatvec(self, vector: Floats) -> Floats:
        """Return X′v for v = `vector`."""
        total: Floats = sum(
            self.map_blocks(lambda row_slice: self.build_block(row_slice).T @ vector[row_slice])
        )  # type: ignore[assignment]
        return total


def scale_rows_in_place(block: Block, factors: Floats | None) -> Block:
    """Multiply each row of `block` by its entry in `factors`, in place, and return `block`."""
    if factors is not None and isinstance(block, np.ndarray):
        block *= factors[:, None]
    elif factors is not None:
        block.data *= np.repeat(factors, np.diff(block.indptr))
    return block


def compute_norms(values: Floats, axis: int) -> Floats:
    """Return the Euclidean norms along `axis`, without overflow or underflow in the squares."""
    scales = np.abs(values).max(axis=axis, keepdims=True, initial=np.finfo(float).tiny)
    return np.asarray(np.linalg.norm(values / scales, axis=axis) * scales.squeeze(axis))


def compute_crossproduct(left: Block, right: Block) -> Floats:
    """Return left′ right as a dense array."""
    product = left.T @ right
    return product if isinstance(product, np.ndarray) else np.asarray(product.toarray())


class TransformedMatrix:
    """Blocks of X·T for a (columns, k) `transform` T, such as the R⁻¹ that orthonormalizes X.

    A dense block is multiplied by T first, which preserves precision. A sparse block stays sparse,
    and `apply_deferred_transform` applies T to the much smaller product of blocks. That product
    squares magnitudes, so extreme columns are shifted and scaled, and T is adjusted to match.
    """

    def __init__(self, matrix: ModelMatrix, transform: Floats) -> None:
        self.matrix, self.transform = matrix, transform
        self._shifts = self._scales = None
        if not matrix.is_sparse:
            return
        shifts = matrix.estimate_column_shifts()
        shifted_transform = np.vstack([transform[0] + shifts @ transform, transform[1:]])
        scales = compute_norms(shifted_transform, axis=1)
        if (
            compute_norms(transform[0], axis=0) > _MAX_CANCELLATION_RATIO * scales[0]
            or (np.abs(np.log10(scales[scales > 0])) > _MAX_UNSCALED_EXPONENT).any()
        ):
            self._shifts, self._scales = shifts, scales
            self.transform = shifted_transform / np.where(scales, scales, 1)[:, None]

    @locked_cached_property
    def _transform_gram(self) -> Floats:
        return self.transform @ self.transform.T

    def take(self, indices: Ints) -> Self:
        """Return the rows at `indices`, with the same transform."""
        result = copy.copy(self)
        result.matrix = self.matrix.take(indices)
        return result

    def build_block(self, row_slice: slice) -> Block:
        block = self.matrix.build_block(row_slice)
        if not self.matrix.is_sparse:
            return (self.transform.T @ block.T).T
        if self._shifts is not None and self._scales is not None:
            block.data -= self._shifts.take(block.indices)
            block.data *= self._scales.take(block.indices)
        return block

    def apply_deferred_transform(self, product: Floats) -> Floats:
        """Apply T′ to the first axis of a `product` of sparse blocks; dense ones need nothing."""
        return self.transform.T @ product if self.matrix.is_sparse else product

    def transform_crossproduct(self, product: Floats) -> Floats:
        """Apply the deferred transform to both axes of a sum of `block`′ `block`."""
        return self.apply_deferred_transform(self.apply_deferred_transform(product).T)

    def compute_squared_row_norms(self, block: Block) -> Floats:
        """Return the squared row norms of X·T for a `block` from `build_block`."""
        if not self.matrix.is_sparse:
            squared_norms: Floats = np.einsum("ij,ij->i", block, block)
            return squared_norms
        column_indices, values = (
            array.reshape(block.shape[0], -1) for array in (block.indices, block.data)
        )
        squared_norms = np.zeros(block.shape[0])
        for term_index in range(column_indices.shape[1]):
            gram_entries = self._transform_gram[column_indices[:, term_index, None], column_indices]
            squared_norms += values[:, term_index] * np.einsum("ij,ij->i", gram_entries, values)
        return squared_norms

    def compute_all_squared_row_norms(self) -> Floats:
        return np.concatenate(
            list(
                self.matrix.map_blocks(
                    lambda row_slice: self.compute_squared_row_norms(self.build_block(row_slice))
                )
            )
        )
