"""Cross-validation view: errors on common folds, and on held-out data."""

import math
from collections.abc import Iterable
from functools import partial

from workbench.errors import format_list
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.compare import ValidationMethod, ValidationSettings
from workbench.report.column_format import assign_key
from workbench.report.descriptions import (
    join_sentences,
)
from workbench.report.error_table import add_error_table, add_fold_controls
from workbench.report.fold_descriptions import (
    get_observation_noun,
)
from workbench.report.fold_plots import get_fold_title, plot_fold_diagram, plot_fold_errors
from workbench.report.held_out import add_held_out_section
from workbench.report.items import Cell, LazyRows, Row, Table
from workbench.report.model_selection import (
    add_model_selection_control,
    filter_comparable_models,
    get_model_ids,
    quote_model_name,
)
from workbench.report.names import format_model_difference
from workbench.report.numbers import build_count_cell
from workbench.report.page import Page, Plot
from workbench.stats.resampling.cross_validation import CrossValidationResult, find_lowest_errors


def build_page(page: Page) -> None:
    page.require_fit()
    method = page.add_choice_control(
        SettingKey(ValidationSettings, "method"),
        "Score on",
        {ValidationMethod.FOLDS: "Folds", ValidationMethod.HELD_OUT: "Held-out data"},
    )
    if method == ValidationMethod.FOLDS:
        _add_folds_section(page)
    else:
        add_held_out_section(page)


def _add_folds_section(page: Page) -> None:
    add_fold_controls(page)
    models = filter_comparable_models(page, add_model_selection_control(page))
    fits = page.analysis.fit_on_common_rows(list(models.values()))
    results = dict(zip(models, page.analysis.run_cross_validation(fits), strict=True))
    row_keys = {name: ("", model_id) for name, model_id in get_model_ids(page.project).items()}
    add_error_table(page, "Cross-validation", results, row_keys, len(results) > 1)
    if len(results) > 1:
        _add_paired_differences(page, results)
    _add_fold_table(page, results)
    page.add_figures(
        Plot(
            "errors",
            "Errors",
            partial(plot_fold_errors, page, list(results.values()), list(results)),
        ),
        Plot("diagram", "Diagram", partial(plot_fold_diagram, next(iter(results.values())))),
    )


def _add_paired_differences(page: Page, results: dict[str, CrossValidationResult]) -> None:
    best_names, model_ids = find_lowest_errors(results), get_model_ids(page.project)
    differences = {
        name: (0.0, 0.0)
        if name in best_names
        else result.compute_error_difference(results[best_names[0]])
        for name, result in results.items()
        if name != best_names[0]
    }
    rows = [
        Row(
            [
                format_model_difference(name, best_names[0]),
                *(
                    assign_key(
                        page.formatter(value), "", model_ids[name], model_ids[best_names[0]], word
                    )
                    for word, value in zip(("difference", "se"), pair, strict=True)
                ),
            ]
        )
        for name, pair in differences.items()
    ]
    note = "The folds’ errors are not independent, so the standard error is a guide and not a test."
    page.add_items(
        Table(
            "Paired differences",
            ["", "Difference", "Std. error"],
            rows,
            [note],
            key="paired-differences",
        )
    )
    other_differences = {name: pair for name, pair in differences.items() if name not in best_names}
    similar_names = [
        quote_model_name(name)
        for name in other_differences
        if not results[name].has_clearly_higher_error(results[best_names[0]])
    ]
    if not other_differences:
        comparison_text = ""
    elif any(math.isnan(standard_error) for _, standard_error in other_differences.values()):
        comparison_text = "Only one fold is scored, so the differences have no standard error."
    elif similar_names:
        comparison_text = f"Within two standard errors of it: {format_list(similar_names)}."
    else:
        comparison_text = "No other model is within two standard errors of it."
    verb = "has" if len(best_names) == 1 else "tie for"
    page.add_interpretation(
        join_sentences(
            f"{format_list(map(quote_model_name, best_names))} {verb} the lowest held-out error.",
            comparison_text,
        )
    )


def _add_fold_table(page: Page, results: dict[str, CrossValidationResult]) -> None:
    first_result = next(iter(results.values()))
    model_ids = get_model_ids(page.project)
    series = [(name, measure) for name, result in results.items() for measure in result.fold_errors]
    loss_labels = first_result.fit.family.loss_labels
    titles = [
        ": ".join(
            [name] * (len(results) > 1)
            + [loss_labels[measure]] * (len(results) == 1 or len(loss_labels) > 1)
        )
        for name, measure in series
    ]
    fold_count = first_result.folds.distinct_count

    def build_error_cells(fold_label: str, errors: Iterable[float]) -> list[Cell]:
        return [
            assign_key(page.formatter(error), "", model_ids[name], measure, fold_label)
            for (name, measure), error in zip(series, errors, strict=True)
        ]

    def build_fold_row(fold_index: int) -> Row:
        if fold_index == fold_count:
            is_weighted = first_result.has_weighted_folds and (
                first_result.fit.spec.weights or first_result.folds.units.group_indices is not None
            )
            means = (results[name].compute_error(measure) for name, measure in series)
            label = "Weighted mean" if is_weighted else "Mean"
            return Row([label, "", *build_error_cells("mean", means)], "ruled")
        label = str(fold_index + 1)
        errors = (results[name].fold_errors[measure][fold_index] for name, measure in series)
        size_cell = assign_key(
            build_count_cell(first_result.fold_sizes[fold_index]), "", "n", label
        )
        return Row([label, size_cell, *build_error_cells(label, errors)])

    rows = LazyRows(
        fold_count + 1,
        lambda row_slice: list(map(build_fold_row, range(row_slice.start, row_slice.stop))),
    )
    size_title = f"{get_observation_noun(first_result.fit).capitalize()}s"
    page.add_items(
        Table(
            "Fold by fold",
            [get_fold_title(first_result.folds), size_title, *titles],
            rows,
            key="folds",
        )
    )
