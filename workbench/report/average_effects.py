"""The table and plot of average marginal effects."""

from functools import partial

import numpy as np

from workbench.errors import format_list
from workbench.language.tree import Name
from workbench.report.answer_plots import plot_answer_estimates
from workbench.report.average_comparison import add_average_comparison
from workbench.report.coefficients import (
    build_estimate_header,
    build_level_key,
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
    quote_expression,
)
from workbench.report.figure import Figure
from workbench.report.group_labels import format_grouping_title
from workbench.report.items import Row, Table
from workbench.report.model_plots import plot_intervals
from workbench.report.names import quote_name
from workbench.report.numbers import format_percent
from workbench.report.page import EmptyViewError, Page, Plot
from workbench.stats.estimands.margins import (
    AverageMarginalEffects,
    compute_average_marginal_effects,
)
from workbench.stats.estimands.reference_grid import ReferenceGrid


def get_average_effects(page: Page, reference_grid: ReferenceGrid) -> AverageMarginalEffects:
    return page.analysis.get_or_compute(
        ("average effects", reference_grid.fit),
        lambda: compute_average_marginal_effects(
            reference_grid, partial(quote_expression, reference_grid.fit)
        ),
    )


def _format_labels(reference_grid: ReferenceGrid, effects: AverageMarginalEffects) -> list[str]:
    """Return one label for each effect. Every outcome category repeats the same effects."""
    effect_count = len(effects.labels) // len(reference_grid.fit.prediction_requests)
    return [
        f"{format_grouping_title(reference_grid, name)}: {change}"
        for name, change in effects.labels[:effect_count]
    ]


def _describe_skipped_names(reference_grid: ReferenceGrid, effects: AverageMarginalEffects) -> str:
    names = format_list(
        quote_name(format_grouping_title(reference_grid, name)) for name in effects.skipped_names
    )
    return f"Too many levels or jumps to list: {names}." if names else ""


def build_average_effects_table(page: Page, reference_grid: ReferenceGrid) -> Table:
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    effects = get_average_effects(page, reference_grid)
    format_estimate = create_estimate_cell_builder(
        effects.estimates, page.formatter, confidence_level
    )
    listed_names = {
        predictor.name
        for predictors in reference_grid.grouping_predictors.values()
        for predictor in predictors
    }
    note = join_sentences(
        "Each row’s own slope or gap, through every square, log and interaction, averaged over "
        "the rows.",
        "Each is a difference in the probability of one answer, so they sum to 0 over the answers."
        if any(effects.outcomes)
        else "",
        "A jump is the change from just below a threshold to just above it."
        if effects.has_jumps
        else "",
        _describe_skipped_names(reference_grid, effects),
        describe_determined_predictors(reference_grid, listed_names),
        describe_missing_estimates(effects.estimates),
        describe_inference_settings(fit),
    )
    header, labels = (
        build_estimate_header(fit, confidence_level),
        _format_labels(reference_grid, effects),
    )
    rows = []
    for effect_index, label in enumerate(labels):
        row_key = build_level_key([Name(effects.terms[effect_index])], effects.levels[effect_index])
        if any(effects.outcomes):
            rows.append(Row([label], "heading"))
        for index in range(effect_index, len(effects.labels), len(labels)):
            answer = effects.outcomes[index]
            cells = with_cell_keys(format_estimate(index), header, row_key, answer)
            rows.append(Row([f"P({answer})", *cells], "indent") if answer else Row([label, *cells]))
    return Table(
        f"Average marginal effects on {describe_outcome(fit)}",
        ["", *header],
        rows,
        [note],
        key="average-effects",
    )


def _plot_average_effects(
    page: Page, reference_grid: ReferenceGrid, effects: AverageMarginalEffects
) -> Figure:
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    title, labels = "Average marginal effects", _format_labels(reference_grid, effects)
    values = effects.estimates.value
    bounds = effects.estimates.compute_confidence_interval(confidence_level)
    if any(effects.outcomes):
        # A legend is narrow, so a contrast of levels omits its variable unless that is ambiguous.
        short_labels = [
            change if level else label
            for label, (_, change), level in zip(
                labels, effects.labels, effects.levels, strict=False
            )
        ]
        if len(set(short_labels)) == len(labels):
            labels = short_labels
        return plot_answer_estimates(
            fit,
            title,
            "Difference in probability",
            [(label, colour) for colour, label in enumerate(labels)],
            np.reshape([values, *bounds], (3, -1, len(labels))),
            confidence_level,
        )
    return plot_intervals(
        title,
        f"Difference in {format_outcome_title(fit)}",
        labels,
        values,
        bounds,
        f"Bars are {format_percent(confidence_level)} confidence intervals.",
    )


def build_average_effects_page(page: Page) -> None:
    page.require_fit()
    reference_grid = page.analysis.get_reference_grid()
    effects = get_average_effects(page, reference_grid)
    if not effects.labels:
        raise EmptyViewError(
            join_sentences(
                "No predictor has an average marginal effect.",
                _describe_skipped_names(reference_grid, effects),
                "Add a numeric or categorical predictor.",
            )
        )
    page.add_items(build_average_effects_table(page, reference_grid))
    add_average_comparison(page, reference_grid)
    page.add_figures(
        Plot("effects", "Effects", partial(_plot_average_effects, page, reference_grid, effects))
    )
