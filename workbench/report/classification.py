"""Discrimination and calibration of a model with a binary outcome."""

import numpy as np

from workbench.report.binned_residuals import list_binned_residual_plots
from workbench.report.classification_table import add_classification_table
from workbench.report.descriptions import (
    describe_weights,
    format_outcome_name,
    format_sentence,
    join_sentences,
)
from workbench.report.figure import (
    Axis,
    Figure,
    Line,
    Points,
    ReferenceLine,
    build_segments,
)
from workbench.report.items import Row, Statistics, Table
from workbench.report.names import (
    quote_name,
)
from workbench.report.numbers import build_count_cell, format_significant
from workbench.report.page import Page, Plot
from workbench.stats.descriptive.summaries import RowWeights
from workbench.stats.diagnostics.classification import (
    compute_calibration_bins,
    compute_mean_losses,
    compute_roc_curve,
)
from workbench.stats.fit import FittedModel

MAX_CALIBRATION_BINS = 10
MIN_ROWS_PER_CALIBRATION_BIN = 10
MAX_ROC_POINTS = 2000
PROBABILITY_AXIS_LIMITS = (-0.03, 1.03)


def count_calibration_bins(fit: FittedModel) -> int:
    return int(np.clip(fit.n // MIN_ROWS_PER_CALIBRATION_BIN, 2, MAX_CALIBRATION_BINS))


def build_classification_page(page: Page) -> None:
    fit = page.require_fit()
    formatter, model_frame = page.formatter, fit.model_frame
    add_classification_table(page, fit)
    false_positive_rates, true_positive_rates, auc = compute_roc_curve(
        fit.fitted, model_frame.y, model_frame.weights
    )
    entries = [("Area under ROC", formatter(auc))]
    entries += [
        (fit.family.loss_labels[name].capitalize(), formatter(loss))
        for name, loss in compute_mean_losses(fit).items()
    ]
    if fit.get_deviance():
        entries.append(("McFadden’s R²", formatter(fit.r_squared)))
    page.add_items(Statistics(entries, key="statistics"))
    non_event_text, event_text = (
        f"{quote_name(format_outcome_name(fit))} = {level}" for level in model_frame.outcome_levels
    )
    page.add_interpretation(
        f"Of two {'cases' if fit.spec.weights else 'rows'} drawn at random, one with {event_text} "
        f"and one with {non_event_text}, "
        f"the model gives the first the higher probability {format_significant(100 * auc)}% of the "
        "time, counting a tie as half."
    )
    bins = compute_calibration_bins(
        fit.fitted,
        model_frame.y,
        RowWeights.from_model_frame(model_frame),
        count_calibration_bins(fit),
    )
    rows = [
        Row(
            [
                str(bin_number),
                build_count_cell(row_count),
                formatter(predicted),
                formatter(observed),
            ]
        )
        for bin_number, (row_count, predicted, observed) in enumerate(
            zip(bins.observation_counts, bins.predicted, bins.observed, strict=True), 1
        )
    ]
    weights_note = format_sentence(describe_weights(fit))
    page.add_items(
        Table(
            "Calibration",
            ["Bin", "n", "Mean predicted", "Share observed"],
            rows,
            [join_sentences("In-sample, by fitted probability.", weights_note)],
            key="calibration",
        )
    )
    sampled_indices = np.unique(
        np.linspace(0, len(true_positive_rates) - 1, MAX_ROC_POINTS).astype(int)
    )
    error_bars = build_segments(
        bins.predicted, bins.observed - 2 * bins.se, bins.predicted, bins.observed + 2 * bins.se, 0
    )
    page.add_figures(
        Plot(
            "roc",
            "ROC",
            lambda: Figure(
                f"ROC curve, area {formatter.format_number(auc)}",
                Axis("False positive rate", limits=PROBABILITY_AXIS_LIMITS),
                Axis("True positive rate", limits=PROBABILITY_AXIS_LIMITS),
                [
                    ReferenceLine(),
                    Line(
                        false_positive_rates[sampled_indices], true_positive_rates[sampled_indices]
                    ),
                ],
                join_sentences("The dashed line is guessing.", weights_note),
            ),
        ),
        Plot(
            "calibration",
            "Calibration",
            lambda: Figure(
                "Calibration",
                Axis("Mean predicted probability", limits=PROBABILITY_AXIS_LIMITS),
                Axis("Share observed", limits=PROBABILITY_AXIS_LIMITS),
                [
                    ReferenceLine(),
                    error_bars,
                    Points(bins.predicted, bins.observed, is_estimate=True),
                ],
                join_sentences("Bars are ± 2 standard errors.", weights_note),
            ),
        ),
        *list_binned_residual_plots(page, fit),
    )
