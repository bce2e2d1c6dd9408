"""The fold controls and the table of errors that Cross-validation and Overfitting share."""

from collections.abc import Mapping, Sequence

import numpy as np

from workbench.project.option_parsing import with_fold_count
from workbench.report.column_format import assign_key, build_unitless_cell
from workbench.report.commands import ShowRows
from workbench.report.descriptions import (
    describe_weights,
    format_sentence,
    join_sentences,
)
from workbench.report.fold_descriptions import (
    describe_folds,
    describe_holdout_units,
    describe_scored_sample,
    describe_unscored_rows,
    get_loss_label,
)
from workbench.report.held_out import add_seed_control
from workbench.report.items import Action, Cell, Row, Table
from workbench.report.page import Page
from workbench.report.sample_restrictions import describe_sample_restrictions
from workbench.stats.resampling.cross_validation import CrossValidationResult
from workbench.stats.resampling.folds import DEFAULT_FOLD_COUNT


def add_fold_controls(page: Page) -> None:
    fold_count = page.options.fold_count
    if fold_count is not None:
        page.add_control(
            "entry",
            "folds",
            "K",
            str(fold_count),
            lambda project, value: with_fold_count(project, value) if value.strip() else project,
        )
        add_seed_control(page)
    page.add_control(
        "check",
        "loo",
        "Leave one out",
        "yes" if fold_count is None else "",
        lambda project, value: project.with_options(
            fold_count=None if value else DEFAULT_FOLD_COUNT
        ),
    )


def _describe_validation(
    page: Page, results: Sequence[CrossValidationResult], has_common_rows: bool
) -> str:
    result = results[0]
    sample_text = describe_scored_sample(result) + (
        " common to the models" if has_common_rows else ""
    )
    has_unequal_folds = result.folds.units.group_indices is not None and np.ptp(result.fold_sizes)
    r_squared_name = "R²" if result.fit.get_sums_of_squares() else "McFadden’s R²"
    has_zero_baseline = not all(other_result.fit.design.has_intercept for other_result in results)
    return join_sentences(
        format_sentence(
            f"{describe_folds(result.folds, page.options.seed)}, on {sample_text}",
            describe_weights(result.fit),
            "in the held-out error each fold counts equally, whatever its size"
            if has_unequal_folds and not result.has_weighted_folds
            else "",
        ),
        "" if result.scored_mask.all() else "The training figures cover only the scored rows too.",
        describe_holdout_units(result.folds.units),
        format_sentence(
            f"{r_squared_name} is given in and out of sample",
            "without an intercept, its baseline is a linear predictor of 0"
            if has_zero_baseline
            else "",
        )
        if result.has_r_squared
        else "",
        describe_sample_restrictions(page.analysis),
    )


def add_error_table(
    page: Page,
    title: str,
    results: dict[str, CrossValidationResult],
    row_keys: Mapping[str, tuple[str | int, ...]],
    has_common_rows: bool,
    emphasized_name: str | None = None,
) -> None:
    """Add the table of training and held-out errors, and a note on any rows that they omit.

    `row_keys` has the start of each row's `NumericCell.key`.
    """
    first_result = next(iter(results.values()))
    measure = get_loss_label(first_result)
    header = ["", f"Training {measure}", f"Held-out {measure}"]
    if first_result.has_r_squared:
        name = "R²" if first_result.fit.get_sums_of_squares() else "Pseudo-R²"
        header += [f"{name} in", f"{name} out"]

    def build_cells(name: str, result: CrossValidationResult) -> list[Cell]:
        cells = {
            "training": page.formatter(result.training_error),
            "held out": page.formatter(result.compute_error()),
        }
        if result.has_r_squared:
            cells["R² in"] = build_unitless_cell(page.formatter, result.training_r_squared)
            cells["R² out"] = build_unitless_cell(page.formatter, result.r_squared)
        return [assign_key(cell, *row_keys[name], word) for word, cell in cells.items()]

    rows = [
        Row([name, *build_cells(name, result)], "strong" if name == emphasized_name else "")
        for name, result in results.items()
    ]
    note = _describe_validation(page, list(results.values()), has_common_rows)
    page.add_items(Table(title, header, rows, [note], key="errors"))
    if unscored_note := describe_unscored_rows(first_result, len(results) > 1):
        row_numbers = first_result.get_unscored_row_numbers().tolist()
        row_indices = page.analysis.data.get_row_indices(row_numbers)
        page.add_note(
            unscored_note,
            "advice",
            Action("Show in the data", command=ShowRows(row_indices)),
        )
