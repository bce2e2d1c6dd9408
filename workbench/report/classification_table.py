"""The classification table of a binary outcome, and the control for its threshold."""

import numpy as np

from workbench.errors import UserError, quote_text
from workbench.project.project import Project
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.check import ClassificationSettings
from workbench.report.descriptions import (
    describe_weights,
    format_outcome_name,
    format_sentence,
    join_sentences,
)
from workbench.report.items import Cell, NumericCell, Row, Table
from workbench.report.names import quote_name
from workbench.report.number_parsing import parse_optional_number
from workbench.report.numbers import build_count_cell
from workbench.report.page import Page
from workbench.stats.diagnostics.confusion_matrix import compute_confusion_matrix
from workbench.stats.fit import FittedModel

_THRESHOLD_SETTING = SettingKey(ClassificationSettings, "threshold")
_THRESHOLD_LABEL = "Threshold"


def _store_threshold(project: Project, text: str) -> Project:
    if (threshold := parse_optional_number(text, _THRESHOLD_LABEL)) is None:
        threshold = ClassificationSettings().threshold
    if not 0 < threshold < 1:
        raise UserError(
            f"The threshold {quote_text(text)} is not a probability between 0 and 1, such as 0.5."
        )
    return project.with_setting(_THRESHOLD_SETTING, threshold)


def _build_percent_cell(part: float | np.floating, total: float | np.floating) -> NumericCell:
    percent = float(100 * part / total)
    return NumericCell((percent,), f"{percent:.1f}")


def add_classification_table(page: Page, fit: FittedModel) -> None:
    model_frame, threshold = fit.model_frame, page.get_settings(ClassificationSettings).threshold
    threshold_text = f"{threshold:.15g}"
    page.add_control(
        "entry", str(_THRESHOLD_SETTING), _THRESHOLD_LABEL, threshold_text, _store_threshold
    )
    counts = compute_confusion_matrix(fit.fitted, model_frame.y, model_frame.weights, threshold)
    has_integer_counts = model_frame.weights is None or fit.spec.has_frequency_weights

    def build_row(label: str, class_indices: list[int]) -> list[Cell]:
        class_counts = counts[class_indices].sum(axis=0)
        return [
            label,
            *(
                build_count_cell(count)
                if has_integer_counts
                else NumericCell((count,), f"{count:,.1f}")
                for count in class_counts.tolist()
            ),
            _build_percent_cell(counts.diagonal()[class_indices].sum(), class_counts.sum()),
        ]

    non_event, event = model_frame.outcome_levels
    class_totals = counts.sum(axis=1)
    baseline = _build_percent_cell(class_totals.max(), class_totals.sum())
    note = join_sentences(
        f"In-sample. {quote_name(format_outcome_name(fit))} = {event} is predicted where its "
        f"fitted probability exceeds {threshold_text}.",
        f"Always predicting {model_frame.outcome_levels[class_totals.argmax()]} is "
        f"{baseline.text}% correct.",
        format_sentence(describe_weights(fit)),
    )
    page.add_items(
        Table(
            "Classification table",
            ["Observed", f"Predicted {non_event}", f"Predicted {event}", "% correct", ""],
            [
                Row([*build_row(non_event, [0]), "specificity"]),
                Row([*build_row(event, [1]), "sensitivity"]),
                Row([*build_row("All", [0, 1]), "accuracy"], "ruled"),
            ],
            [note],
            text_columns=(0, 4),
            key="classification",
        )
    )
