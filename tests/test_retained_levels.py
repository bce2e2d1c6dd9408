"""Test the levels that the non-response rule must retain. All data is simulated."""

import pandas as pd

import workbench


def test_explicit_missing_level_is_retained(tmp_path):
    levels = ("Yes", "No", "Maybe", "(Missing)")
    pd.DataFrame({"q": pd.Categorical(levels, levels)}).to_parquet(path := tmp_path / "d.parquet")
    assert workbench.read(path).data["q"].levels == levels
