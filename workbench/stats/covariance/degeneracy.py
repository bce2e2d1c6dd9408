"""The directions whose variance a sandwich cannot estimate: those of one row or one cluster."""

import math

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.stats.design.matrix import (
    ModelMatrix,
    TransformedMatrix,
    compute_crossproduct,
    scale_rows_in_place,
)

MAX_LEVERAGE = 1 - 1e-8  # a greater leverage is treated as 1
_CLUSTER_VARIANCE_TOLERANCE = 1e-9  # of values in [1, 2] that identify the clusters
_INVARIANCE_TOLERANCE = 1e-11


def assign_cluster_values(clusters: Ints) -> Floats:
    """Return for each row a value in [1, 2) that is distinct between `clusters`."""
    cluster_count = int(clusters.max()) + 1
    return (1 + np.random.default_rng(0).permutation(cluster_count) / cluster_count)[clusters]


def is_invariant_subspace(
    matrix: ModelMatrix, transform: Floats, weights: Floats | None, row_values: Floats
) -> bool:
    """Return whether multiplying by `row_values` maps the span of X · `transform` to itself.

    If the values are distinct between clusters, the span then has a basis of vectors that are
    nonzero in one cluster each, as with fixed effects. One random vector of the span decides it.
    """
    coordinates = np.random.default_rng(0).normal(size=transform.shape[1])
    image = row_values * matrix.matvec(transform @ coordinates)
    weighted_image = image if weights is None else image * weights
    projection = transform.T @ matrix.rmatvec(weighted_image)
    return math.isclose(
        projection @ projection, image @ weighted_image, rel_tol=_INVARIANCE_TOLERANCE
    )


def find_single_row_basis(matrix: ModelMatrix, r_inverse: Floats, weights: Floats | None) -> Floats:
    """Return the orthonormalized rows whose leverage is 1, as columns."""
    squared_norms = TransformedMatrix(matrix, r_inverse).compute_all_squared_row_norms()
    leverage = squared_norms if weights is None else squared_norms * weights
    indices = np.flatnonzero(leverage > MAX_LEVERAGE)
    rows = matrix.take(indices).to_dense() @ r_inverse
    return np.asarray(rows.T / np.sqrt(squared_norms[indices]))


def find_single_cluster_basis(
    transformed: TransformedMatrix, weights: Floats | None, row_values: Floats
) -> Floats:
    """Return a basis of the vectors v for which Z v is nonzero in only one cluster.

    Z is the weighted orthonormal design. The diagonal matrix C holds `row_values`, one per
    cluster. Such a v is an eigenvector of Z′CZ, and C has no variance under the weights (Z v)².
    """

    def process_block(row_slice: slice) -> Floats:
        values = row_values[row_slice]
        block = scale_rows_in_place(
            transformed.build_block(row_slice),
            np.sqrt(values if weights is None else values * weights[row_slice]),
        )
        first_moment = compute_crossproduct(block, block)
        block = scale_rows_in_place(block, np.sqrt(values))
        return np.array([first_moment, compute_crossproduct(block, block)])

    first_moment, second_moment = (
        transformed.transform_crossproduct(moment)
        for moment in sum(transformed.matrix.map_blocks(process_block), np.zeros(()))
    )
    means, vectors = np.linalg.eigh(first_moment)
    variances = np.einsum("ij,ij->j", vectors, second_moment @ vectors) - means**2
    return np.asarray(vectors[:, variances < _CLUSTER_VARIANCE_TOLERANCE])
