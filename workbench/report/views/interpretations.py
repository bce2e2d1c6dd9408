"""Interpretations view: a sentence for each coefficient."""

from workbench.report.coefficients import (
    build_auxiliary_rows,
    build_coefficient_rows,
)
from workbench.report.interpretation import interpret_column
from workbench.report.items import Cell, Table
from workbench.report.page import Page
from workbench.stats.estimands.reference_grid import ReferenceGrid

MAX_INTERPRETATIONS = 200


def build_page(page: Page) -> None:
    page.require_fit()
    page.add_items(build_interpretation_table(page, page.analysis.get_reference_grid()))


def build_interpretation_table(page: Page, reference_grid: ReferenceGrid) -> Table:
    def build_cells(column: int) -> list[Cell]:
        return [
            interpret_column(reference_grid, column, page.options.confidence_level)
            if column < MAX_INTERPRETATIONS
            else "Click its row in Summary."
        ]

    return Table(
        "What each coefficient says",
        ["", "Reading"],
        build_coefficient_rows(reference_grid.fit, build_cells)
        + build_auxiliary_rows(reference_grid.fit, build_cells),
        text_columns=(0, 1),
        key="interpretations",
    )
