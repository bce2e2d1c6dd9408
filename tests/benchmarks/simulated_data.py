"""Simulated data for the benchmarks."""

import numpy as np

from workbench.data.column import Column, Kind, create_numeric_column, create_text_column_from_codes
from workbench.data.dataset import create_dataset
from workbench.data.source import Source
from workbench.formats.common.geometry import build_shape_column

FORMULA_RHS = " + ".join(f"x{i}" for i in range(2, 21)) + " + g * x1"
INCOMPLETE_PREDICTOR_COUNT = 3
MISSING_PROBABILITY = 0.01


def simulate_numeric_source(row_count, predictor_count=20, level_count=10):
    """Simulate numeric predictors, the first three with missing values, and a factor `g`.

    With the default counts, the model matrix of `y ~ FORMULA_RHS` has 39 columns.
    """
    rng = np.random.default_rng(1)
    group = rng.integers(level_count, size=row_count, dtype=np.int32)
    y, columns = group % 10 / 10 + rng.normal(size=row_count), {}
    for index in range(1, predictor_count + 1):
        x = rng.normal(size=row_count).round(4)
        y += x * (index % 20) / 50
        if index <= INCOMPLETE_PREDICTOR_COUNT:
            x[rng.random(row_count) < MISSING_PROBABILITY] = np.nan
        columns[f"x{index}"] = create_numeric_column(x)
    factor = Column(Kind.CATEGORY, group, tuple(f"g{level:04d}" for level in range(level_count)))
    return Source(
        create_dataset({"y": create_numeric_column(y.round(4)), **columns, "g": factor}),
        "simulated",
    )


def simulate_text_source(row_count):
    rng, data = np.random.default_rng(2), simulate_numeric_source(row_count, 2).data
    text_columns = {
        f"note{index}": create_text_column_from_codes(
            rng.permutation(row_count) % distinct_count,
            [f"free text, number {number}" for number in range(distinct_count)],
        )
        for index, distinct_count in enumerate((row_count, row_count // 2, 3000, 50, 5))
    }
    return Source(data.with_columns(text_columns), "simulated")


def simulate_polygon_source(polygon_count=2000, vertex_count=500):
    rng, angles = np.random.default_rng(3), np.linspace(0, 2 * np.pi, vertex_count)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = [
        [circle * rng.uniform(0.42, 0.5, (vertex_count, 1)) + divmod(index, 40)]
        for index in range(polygon_count)
    ]
    return Source(
        simulate_numeric_source(polygon_count, 2).data.with_columns(
            {"geometry": build_shape_column(rings, False)[0]}
        ),
        "simulated",
    )
