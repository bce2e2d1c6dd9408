"""Dummy coding view: the columns that represent each categorical predictor."""

from collections.abc import Sequence

import numpy as np

from workbench.data.arrays import Floats
from workbench.report.group_labels import format_group_labels, format_grouping_title
from workbench.report.items import LazyCells, LazyRows, Row, Table
from workbench.report.names import format_expression_name, format_variable_name, quote_name
from workbench.report.numbers import build_significant_cell
from workbench.report.page import Page

MAX_CODING_TABLES = 12


def build_page(page: Page) -> None:
    page.require_fit()
    reference_grid = page.analysis.get_reference_grid()
    design, data, tables = reference_grid.fit.design, reference_grid.fit.model_frame.data, []
    for variable in design.variables:
        term = next(term for term in design.terms if variable in term.variables)
        if variable.levels:
            skipped_level_count = term.level_offsets[term.variables.index(variable)]
            tables.append(
                _build_coding_table(
                    variable.title,
                    format_expression_name(data, variable.expression),
                    variable.levels,
                    variable.levels[skipped_level_count:],
                    np.eye(len(variable.levels))[:, skipped_level_count:],
                )
            )
    for name, predictors in reference_grid.grouping_predictors.items():
        if predictors[0].is_dummy:
            grouping = reference_grid.build_grouping(name)
            codes = np.array([list(settings.values()) for settings in grouping.predictor_values])
            tables.append(
                _build_coding_table(
                    name,
                    format_grouping_title(reference_grid, name),
                    format_group_labels(reference_grid, grouping),
                    [format_variable_name(data, predictor.name) for predictor in predictors],
                    codes,
                )
            )
    page.add_items(*tables[:MAX_CODING_TABLES])
    if len(tables) > MAX_CODING_TABLES:
        page.add_note(f"The first {MAX_CODING_TABLES} of {len(tables):,} codings are shown.")
    if not tables:
        page.add_note("The model has no categorical predictor, so it has no dummies.")


def _build_coding_table(
    name: str, title: str, levels: Sequence[str], dummy_names: Sequence[str], codes: Floats
) -> Table:
    def build_rows(row_slice: slice) -> list[Row]:
        return [
            Row(
                LazyCells(
                    level if level_codes.any() else f"{level} (reference)",
                    level_codes,
                    build_significant_cell,
                )
            )
            for level, level_codes in zip(levels[row_slice], codes[row_slice], strict=True)
        ]

    return Table(
        f"Dummies for {quote_name(title)}",
        ["Group", *dummy_names],
        LazyRows(len(levels), build_rows),
        key=f"coding.{name}",
    )
