"""Means view: the adjusted group means and their pairwise contrasts."""

from functools import partial

import numpy as np

from workbench.data.arrays import Floats
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import MeansSettings
from workbench.report.answer_plots import plot_answer_estimates
from workbench.report.coefficients import (
    build_estimate_header,
    create_estimate_cell_builder,
    with_cell_keys,
)
from workbench.report.descriptions import (
    describe_inference_settings,
    format_outcome_title,
    join_sentences,
)
from workbench.report.effect_phrases import (
    describe_determined_predictors,
    describe_missing_estimates,
    describe_outcome,
    describe_scale,
    describe_smearing,
    quote_expression,
)
from workbench.report.figure import Figure
from workbench.report.group_colours import get_group_colours
from workbench.report.group_labels import (
    build_group_keys,
    format_group_labels,
    format_grouping_title,
)
from workbench.report.items import Cell, Row, Table
from workbench.report.model_plots import plot_intervals
from workbench.report.numbers import format_percent
from workbench.report.page import EmptyViewError, Page, Plot
from workbench.report.prediction_tables import create_magnitude_formatter
from workbench.stats.estimands.effects import (
    build_adjusted_mean_contrasts,
    estimate_pairwise_differences,
    transform_to_outcome_scale,
)
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid
from workbench.stats.estimands.retransformation import (
    build_retransformation,
    get_typical_case_weight,
)
from workbench.stats.estimates import Estimates, adjust_p_values_holm

MAX_CONTRAST_GROUPS = 30
MAX_PLOTTED_GROUPS = 60


def build_means_page(page: Page) -> None:
    page.require_fit()
    reference_grid = page.analysis.get_reference_grid()
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    titles = {
        name: format_grouping_title(reference_grid, name)
        for name, predictors in reference_grid.grouping_predictors.items()
        if not predictors[0].is_interval_valued
    }
    if not titles:
        raise EmptyViewError(
            "The model has no categorical predictor that can vary on its own. Add one to compare "
            "its group means."
        )
    grouping = reference_grid.build_grouping(
        page.add_choice_control(SettingKey(MeansSettings, "grouping"), "Groups of", titles)
    )
    weights = build_adjusted_mean_contrasts(reference_grid, grouping)
    means = [
        reference_grid.estimate_predictions(weights, request) for request in fit.prediction_requests
    ]
    # The shape is (value, limits and standard error; prediction requests; groups).
    columns = np.stack(
        [transform_to_outcome_scale(row, fit.link, confidence_level) for row in means], axis=1
    )
    table = _build_means_table(page, reference_grid, grouping, means[0], columns)
    page.add_items(table)
    _add_retransformed_means(page, reference_grid, grouping, means[0])
    if len(grouping.labels) > MAX_CONTRAST_GROUPS:
        page.add_note(
            f"Pairs are listed for up to {MAX_CONTRAST_GROUPS} groups. Under Effects, two groups "
            "can be compared."
        )
    elif len(grouping.labels) > 1:
        page.add_items(_build_pairwise_table(page, reference_grid, grouping, weights))
    build_plot = partial(_plot_means, page, reference_grid, grouping, table.title, columns[:-1])
    page.add_figures(Plot("means", "Means", build_plot))


def _build_means_table(
    page: Page, reference_grid: ReferenceGrid, grouping: Grouping, means: Estimates, columns: Floats
) -> Table:
    fit, formatter = reference_grid.fit, page.formatter
    has_answers = len(fit.prediction_requests) > 1
    noun, nouns = ("Probability", "probabilities") if has_answers else ("Mean", "means")
    header = [noun, "Std. error", f"{format_percent(page.options.confidence_level)} interval"]
    keys, rows = build_group_keys(reference_grid, grouping), []
    for group_index, label in enumerate(format_group_labels(reference_grid, grouping)):
        if has_answers:
            rows.append(Row([label], "heading"))
        for index, request in enumerate(fit.prediction_requests):
            value, lower, upper, standard_error = columns[:, index, group_index]
            cells: list[Cell] = [
                formatter(value),
                formatter.format_or_blank(standard_error),
                formatter.format_interval(lower, upper),
            ]
            cells = with_cell_keys(cells, header, keys[group_index], request.category)
            rows.append(
                Row([f"P({request.category})", *cells], "indent")
                if has_answers
                else Row([label, *cells])
            )
    note = join_sentences(
        _describe_adjustment(reference_grid, grouping),
        describe_determined_predictors(reference_grid, grouping.predictor_names),
        describe_missing_estimates(means),
        describe_inference_settings(fit),
    )
    return Table(
        f"Adjusted {nouns} of {describe_outcome(fit)}",
        [format_grouping_title(reference_grid, grouping.name), *header],
        rows,
        [note],
        key="means",
    )


def _plot_means(
    page: Page, reference_grid: ReferenceGrid, grouping: Grouping, title: str, estimates: Floats
) -> Figure:
    """`estimates` has the shape (value and limits, prediction requests, groups)."""
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    labels = format_group_labels(reference_grid, grouping)
    colours = get_group_colours(reference_grid, grouping)
    if len(fit.prediction_requests) > 1:
        return plot_answer_estimates(
            fit,
            title,
            "Probability",
            list(zip(labels, colours, strict=True)),
            estimates,
            confidence_level,
            format_grouping_title(reference_grid, grouping.name),
        )
    caption = join_sentences(
        f"Bars are {format_percent(confidence_level)} confidence intervals.",
        f"The first {MAX_PLOTTED_GROUPS} of {len(labels):,} groups are drawn."
        if len(labels) > MAX_PLOTTED_GROUPS
        else "",
    )
    values, lower, upper = estimates[:, 0, :MAX_PLOTTED_GROUPS]
    return plot_intervals(
        title,
        format_outcome_title(fit),
        labels[:MAX_PLOTTED_GROUPS],
        values,
        (lower, upper),
        caption,
        None,
        colours[:MAX_PLOTTED_GROUPS],
    )


def _describe_adjustment(reference_grid: ReferenceGrid, grouping: Grouping) -> str:
    """State how the predictors other than those of `grouping` are set."""
    skipped_names = grouping.predictor_names | reference_grid.aliased_predictors
    is_factor = {
        predictor.is_categorical or predictor.is_used_as_factor
        for name, predictor in reference_grid.predictors.items()
        if name not in skipped_names
    }
    fit = reference_grid.fit
    return join_sentences(
        "Numbers are held at their means." if False in is_factor else "",
        "The levels of other factors count equally"
        + (f", averaged as the {describe_scale(fit)}." if fit.family.scale_name else ".")
        if True in is_factor
        else "",
    )


def _add_retransformed_means(
    page: Page, reference_grid: ReferenceGrid, grouping: Grouping, means: Estimates
) -> None:
    fit = reference_grid.fit
    if not (retransformation := build_retransformation(fit, get_typical_case_weight(fit))):
        return
    confidence_level = page.options.confidence_level
    columns = retransformation.compute_means(means, confidence_level)
    formatter = create_magnitude_formatter(page.formatter, columns[0])
    header = [
        format_grouping_title(reference_grid, grouping.name),
        "Mean",
        f"{format_percent(confidence_level)} interval",
    ]
    rows = [
        Row(
            with_cell_keys(
                [label, formatter(mean), formatter.format_interval(lower, upper)], header, key
            )
        )
        for label, key, mean, lower, upper in zip(
            format_group_labels(reference_grid, grouping),
            build_group_keys(reference_grid, grouping),
            *columns,
            strict=True,
        )
    ]
    page.add_items(
        Table(
            f"Adjusted means of {quote_expression(fit, retransformation.argument.operand)}",
            header,
            rows,
            [describe_smearing(retransformation)],
            key="retransformed-means",
        )
    )


def _build_pairwise_table(
    page: Page, reference_grid: ReferenceGrid, grouping: Grouping, weights: Floats
) -> Table:
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    pairs, contrasts = estimate_pairwise_differences(reference_grid, weights)
    p_values = adjust_p_values_holm(contrasts.compute_p_value())
    format_estimate = create_estimate_cell_builder(
        contrasts, page.formatter, confidence_level, p_values
    )
    header = ["", *build_estimate_header(fit, confidence_level, "Difference")[:-1], "p (Holm)"]
    labels = format_group_labels(reference_grid, grouping)
    keys = build_group_keys(reference_grid, grouping)
    rows = [
        Row(
            with_cell_keys(
                [f"{labels[second]} − {labels[first]}", *format_estimate(index)],
                header,
                keys[second],
                grouping.labels[first].removeprefix(f"{grouping.name} = "),
            )
        )
        for index, (first, second) in enumerate(pairs)
    ]
    test_count = int(np.count_nonzero(~np.isnan(p_values)))
    is_transformed = fit.family.scale_name or build_retransformation(fit) is not None
    note = join_sentences(
        f"p-values are Holm-adjusted for {test_count} comparisons; intervals are not."
        if test_count > 1
        else "",
        f"In {describe_scale(fit)}." if is_transformed else "",
        describe_missing_estimates(contrasts),
    )
    return Table(
        "Pairwise contrasts", header, rows, [note] if note else [], key="pairwise-contrasts"
    )
