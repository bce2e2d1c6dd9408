"""The meat of a robust covariance, as R's sandwich package defines it, in one pass over the rows.

A row's score is its row of `basis` times its entry of `scores`.
"""

import numpy as np
lazy from scipy.sparse import csr_array

from workbench.data.arrays import Floats, Ints
from workbench.stats.capabilities import Leverage
from workbench.stats.covariance.degeneracy import MAX_LEVERAGE
from workbench.stats.design.matrix import (
    TransformedMatrix,
    compute_crossproduct,
    scale_rows_in_place,
)


def compute_hc_meat(
    basis: TransformedMatrix, scores: Floats, leverage: Leverage | None, leverage_exponent: float
) -> Floats:
    """Sum the outer products of the scores, each divided by (1 − leverage) ** exponent."""

    def process_block(row_slice: slice) -> Floats:
        block, row_factors = basis.build_block(row_slice), scores[row_slice]
        if leverage:
            values = leverage.compute_block_values(block, row_slice)
            complement = np.where(values > MAX_LEVERAGE, np.inf, 1 - values)
            row_factors = row_factors / complement**leverage_exponent
        block = scale_rows_in_place(block, row_factors)
        return compute_crossproduct(block, block)

    return basis.transform_crossproduct(sum(basis.matrix.map_blocks(process_block), np.zeros(())))


def compute_cluster_meat(basis: TransformedMatrix, scores: Floats, clusters: Ints) -> Floats:
    """Return the sum of the outer products of the clusters' score totals.

    Rows are sorted by cluster, so only the first and last cluster of a block can span blocks. Their
    partial totals are accumulated separately.
    """
    order = np.argsort(clusters.astype(np.min_scalar_type(int(clusters.max()))), kind="stable")
    clusters, scores = clusters[order], scores[order]
    transformed = basis.take(order)

    def process_block(row_slice: slice) -> tuple[Floats, Floats, Ints]:
        cluster_ids = clusters[row_slice]
        row_pointers = np.append(np.flatnonzero(np.diff(cluster_ids, prepend=-1)), len(cluster_ids))
        score_totals = csr_array(
            (scores[row_slice], np.arange(len(cluster_ids)), row_pointers)
        ) @ transformed.build_block(row_slice)
        boundary_indices = np.unique([0, len(row_pointers) - 2])
        boundary_totals = (
            score_totals[boundary_indices]
            if isinstance(score_totals, np.ndarray)
            else score_totals[boundary_indices].toarray()
        )
        return (
            compute_crossproduct(score_totals[1:-1], score_totals[1:-1]),
            boundary_totals,
            cluster_ids[row_pointers[boundary_indices]],
        )

    meat: Floats | float = 0.0
    partial_totals: dict[int, Floats] = {}
    for interior_meat, boundary_totals, boundary_ids in transformed.matrix.map_blocks(
        process_block
    ):
        meat = meat + interior_meat
        for cluster_id, total in zip(boundary_ids.tolist(), boundary_totals, strict=True):
            partial_totals[cluster_id] = partial_totals.get(cluster_id, 0) + total
    accumulated_totals = np.array(list(partial_totals.values()))
    return transformed.transform_crossproduct(meat + accumulated_totals.T @ accumulated_totals)
