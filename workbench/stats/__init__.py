"""Statistical computation. R is the reference implementation; docs/methods.md has the formulas."""
