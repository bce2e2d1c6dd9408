"""Plots of a cross-validation: the error in each fold, and a diagram of the folds."""

from collections.abc import Sequence

import numpy as np

from workbench.errors import format_count
from workbench.report.descriptions import (
    describe_weights,
    format_sentence,
    join_sentences,
)
from workbench.report.figure import Axis, Bars, Figure, Layer, Line, Points
from workbench.report.fold_descriptions import (
    describe_folds,
    describe_scored_sample,
    get_loss_label,
    get_observation_noun,
)
from workbench.report.model_colours import get_model_colours
from workbench.report.page import Page
from workbench.stats.resampling.cross_validation import CrossValidationResult
from workbench.stats.resampling.folds import Folds

MAX_FOLD_BARS = 60  # more folds are drawn as points
MAX_FOLD_TICKS = 20
_MEAN_LINE_WIDTH = 1.6
_FOLD_BARS_WIDTH = 0.76
MAX_DIAGRAM_ROUNDS = 20
BAR_HALF_WIDTH = 0.38
TRAINING_BAR_COLOUR = 5  # palette index


def get_fold_title(folds: Folds) -> str:
    """Return the title of a fold index, which may stand for all identical folds of a row."""
    return "Fold" if folds.multiplicities is None else "Row of the model"


def plot_fold_errors(
    page: Page, results: Sequence[CrossValidationResult], names: Sequence[str]
) -> Figure:
    """`names` are keys of `get_model_ids`."""
    first_result, colours = results[0], get_model_colours(page.project)
    fold_count, measure = first_result.folds.distinct_count, first_result.primary_measure
    fold_numbers = np.arange(1.0, fold_count + 1)
    layers: list[Layer] = []
    mean_lines: list[Layer] = []
    for index, (name, result) in enumerate(zip(names, results, strict=True)):
        errors, bar_width = result.fold_errors[measure], _FOLD_BARS_WIDTH / len(results)
        left_edges = fold_numbers - _FOLD_BARS_WIDTH / 2 + index * bar_width
        label = name if len(page.project.models) > 1 else ""
        model_colour = colours.get(name, 0)
        if fold_count > MAX_FOLD_BARS:
            layers.append(Points(fold_numbers, errors, model_colour, label))
        else:
            layers.append(
                Bars(
                    left_edges,
                    left_edges + bar_width,
                    np.zeros(fold_count),
                    np.nan_to_num(errors),
                    model_colour,
                    label,
                )
            )
        mean_label = f"mean {page.formatter.format_number(result.compute_error())}"
        mean_colour = model_colour if len(results) > 1 else "ink"
        mean_lines.append(
            Line(
                np.array([0.4, fold_count + 0.6]),
                np.full(2, result.compute_error()),
                mean_colour,
                mean_label,
                _MEAN_LINE_WIDTH,
                is_dashed=True,
            )
        )
    ticks = (
        [(fold, f"{fold:.0f}") for fold in fold_numbers.tolist()]
        if fold_count <= MAX_FOLD_TICKS
        else []
    )
    common_rows_suffix = (
        f", on {describe_scored_sample(first_result)} common to the models"
        if len(results) > 1
        else ""
    )
    caption = format_sentence(
        describe_folds(first_result.folds, page.options.seed) + common_rows_suffix,
        describe_weights(first_result.fit),
    )
    axes = (
        Axis(get_fold_title(first_result.folds), ticks),
        Axis(f"Held-out {get_loss_label(first_result)}"),
    )
    return Figure("Cross-validation error by fold", *axes, [*layers, *mean_lines], caption)


def plot_fold_diagram(result: CrossValidationResult) -> Figure:
    folds, noun = result.folds, get_observation_noun(result.fit)
    round_count = min(folds.count, MAX_DIAGRAM_ROUNDS)
    drawn_count = min(folds.count, 2 * round_count)
    fold_sizes = (
        np.bincount(folds.fold_indices, folds.get_segment_sizes(result.fit), folds.count)
        if folds.multiplicities is None
        else np.ones(drawn_count)
    )
    fold_edges = np.append(0.0, np.cumsum(fold_sizes))
    y_positions, fold_starts, fold_ends = (
        np.arange(round_count)[::-1],
        fold_edges[:round_count],
        fold_edges[1 : round_count + 1],
    )
    training_y_positions = np.tile(y_positions, 2)
    layers = [
        Bars(
            np.append(0 * fold_starts, fold_ends),
            np.append(fold_starts, np.full(round_count, float(result.fit.n))),
            training_y_positions - BAR_HALF_WIDTH,
            training_y_positions + BAR_HALF_WIDTH,
            TRAINING_BAR_COLOUR,
            "training",
        ),
        Bars(
            fold_starts,
            fold_ends,
            y_positions - BAR_HALF_WIDTH,
            y_positions + BAR_HALF_WIDTH,
            2,
            "held out",
        ),
    ]
    caption = join_sentences(
        ""
        if folds.is_leave_one_out
        else f"{folds.units.unit_type.capitalize()}s are assigned to folds at random.",
        "Each round fits on the training rows and scores the rest.",
        f"The first {round_count} of {format_count(folds.count, 'round')}."
        if round_count < folds.count
        else "",
    )
    y_axis = Axis.from_levels(
        "Round", [str(round_number) for round_number in range(round_count, 0, -1)]
    )
    # Limit the x axis to 2 * round_count folds; otherwise the held-out bars can be too narrow.
    x_axis = Axis(f"{noun.capitalize()}s, sorted by fold", limits=(0, fold_edges[drawn_count]))
    return Figure("Held-out and training rows", x_axis, y_axis, layers, caption)
