"""Tables of predictions: means, in the units of a transformed outcome, or of each answer."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column
from workbench.errors import DEFAULT_LIST_LIMIT, UserError, format_count, quote_text
from workbench.project.prediction_data import PredictionData
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import PredictSettings
from workbench.report.coefficients import with_cell_keys
from workbench.report.descriptions import (
    describe_fixed_values,
    describe_inference_settings,
    format_outcome_name,
    join_sentences,
)
from workbench.report.effect_phrases import (
    describe_determined_predictors,
    describe_outcome,
    describe_smearing,
    quote_expression,
    quote_predictor,
)
from workbench.report.items import Cell, LazyRows, Row, Table
from workbench.report.names import format_variable_name, quote_name
from workbench.report.numbers import NumberFormatter, format_percent, format_significant
from workbench.report.page import Page
from workbench.stats.estimands.prediction import Predictions, predict_rows
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimands.retransformation import (
    build_retransformation,
    get_typical_case_weight,
    has_outcome_units,
    has_precision_weights,
)
from workbench.stats.estimates import Estimates
from workbench.stats.fit import FittedModel

LAZY_ROW_WIDTH = 64  # the cells per row from which LazyRows computes its chunk size
_WEIGHT_SIGNIFICANT_DIGITS = 4

type _Values = Floats | tuple[Floats, Floats]  # a pair is an interval


@dataclass(frozen=True)
class CaseWeight:
    value: float  # the precision weight of the new case


def create_magnitude_formatter(formatter: NumberFormatter, values: Floats) -> NumberFormatter:
    """Drop one decimal from `formatter` for each power of 10 in the smallest of `values`."""
    magnitude = float(np.min(np.abs(values), where=np.isfinite(values), initial=np.inf))
    extra_digits = math.floor(math.log10(magnitude)) if 1 < magnitude < np.inf else 0
    return replace(formatter, digits=max(formatter.digits - extra_digits, 0))


def _add_case_weight_control(page: Page, fit: FittedModel) -> float:
    """Return the new case's weight, which has a control only under precision weights."""
    if not (has_precision_weights(fit) and has_outcome_units(fit)):
        return 1.0
    label = f"{format_variable_name(fit.model_frame.data, fit.spec.weights)} (weight)"
    default = float(f"{get_typical_case_weight(fit):.{_WEIGHT_SIGNIFICANT_DIGITS}g}")
    weight = page.add_number_control(
        SettingKey(PredictSettings, "case_weights", fit.spec.weights), label, default
    )
    if weight <= 0:
        raise UserError(f"{quote_text(label)} must be greater than 0, but is {weight:g}.")
    return weight


def _format_values(formatter: NumberFormatter, values: _Values, row_index: int) -> Cell:
    if isinstance(values, tuple):
        return formatter.format_interval(values[0][row_index], values[1][row_index])
    return formatter(values[row_index])


@dataclass(frozen=True)
class _Cases:
    """The rows that are predicted, and the columns that describe them in each table."""

    reference_grid: ReferenceGrid
    predictions: Predictions
    prediction_data: PredictionData
    displayed_names: Sequence[str]
    id_columns: Mapping[str, Column] | None  # None for typed values

    def format_cell(self, name: str, row_index: int) -> str:
        predictor, column = self.reference_grid.predictors[name], self.prediction_data.data[name]
        is_mean = not column.is_coded and column.values[row_index] == predictor.typical_value
        if is_mean and predictor.is_interval_valued and self.id_columns is None:
            return predictor.format_value(predictor.typical_value)
        return column.format_cell(row_index) or "NA"

    def _build_labels(self, row_index: int) -> tuple[list[str], list[str]]:
        """Return the leading cells of a row, and the words that identify it to a live number."""
        data = self.prediction_data.data
        cells = [self.format_cell(name, row_index) for name in self.displayed_names]
        if self.id_columns is None:
            # A value that all rows share can be a mean, which changes with the data.
            return cells, [
                cell
                for name, cell in zip(self.displayed_names, cells, strict=True)
                if (data[name].values != data[name].values[0]).any()
            ]
        ids = [str(data.row_numbers[row_index])]
        ids += (column.format_cell(row_index) or "NA" for column in self.id_columns.values())
        return [*ids, *cells], ids

    def describe_constant_values(self) -> str:
        if self.id_columns is not None:
            return ""
        fit = self.reference_grid.fit
        skipped_names = {*self.displayed_names, *self.reference_grid.determined_predictors}
        return join_sentences(
            describe_fixed_values(
                [
                    f"{quote_predictor(fit, name)} = {self.format_cell(name, 0)}"
                    for name in self.prediction_data.data.names
                    if name not in skipped_names
                ]
            ),
            describe_determined_predictors(self.reference_grid, set()),
        )

    def build_table(
        self,
        key: str,
        title: str,
        header: Sequence[str],
        build_cells: Callable[[int, int], list[Cell]],
        *sentences: str,
        answers: Sequence[str] = (),
    ) -> Table:
        """`build_cells`(case index, answer index) fills `header`. Each of `answers` has a row."""
        fit, masks = self.reference_grid.fit, self.predictions.warning_masks
        label_header = [
            *(() if self.id_columns is None else ("Row", *self.id_columns)),
            *(format_variable_name(fit.model_frame.data, name) for name in self.displayed_names),
            *([format_outcome_name(fit)] if answers else ()),
        ]
        rows_per_case = len(answers) or 1

        def build_row(row_index: int) -> Row:
            case_index, answer_index = divmod(row_index, rows_per_case)
            labels, words = self._build_labels(case_index)
            answer = answers[answer_index : answer_index + 1]
            cells = with_cell_keys(
                build_cells(case_index, answer_index), header, "", *words, *answer
            )
            remark = "; ".join(text for text, mask in masks.items() if mask[case_index])
            return Row(
                [*labels, *answer, *cells, *([remark] if masks else ())],
                "ruled" if answers and case_index and not answer_index else "",
            )

        rows = LazyRows(
            len(self.prediction_data.data) * rows_per_case,
            lambda row_slice: list(map(build_row, range(row_slice.start, row_slice.stop))),
            LAZY_ROW_WIDTH,
        )
        full_header = [*label_header, *header]
        return Table(
            title,
            [*full_header, *(["Remark"] if masks else ())],
            rows,
            [join_sentences(self.describe_constant_values(), *sentences)],
            [*range(len(label_header)), *([len(full_header)] if masks else ())],
            key=key,
        )

    def build_column_table(
        self,
        key: str,
        title: str,
        columns: Mapping[str, _Values],
        formatter: NumberFormatter,
        *sentences: str,
    ) -> Table:
        def build_cells(case_index: int, _: int) -> list[Cell]:
            return [_format_values(formatter, values, case_index) for values in columns.values()]

        return self.build_table(key, title, list(columns), build_cells, *sentences)


def add_prediction_tables(
    page: Page,
    reference_grid: ReferenceGrid,
    prediction_data: PredictionData,
    displayed_names: Sequence[str],
    id_columns: Mapping[str, Column] | None = None,
) -> None:
    """`id_columns`, by title, are those of a file; None means that the values were typed.

    Typed values that are not in `displayed_names` are constant.
    """
    fit = reference_grid.fit
    case_weight = _add_case_weight_control(page, fit)
    page.record_input(CaseWeight(case_weight))
    predictions = predict_rows(
        fit,
        prediction_data.data,
        id_columns is None,
        prediction_data.missing_causes,
        partial(quote_expression, fit),
    )
    if remarks := [
        f"In {format_count(int(np.count_nonzero(mask)), 'row')}, {text}."
        for text, mask in predictions.warning_masks.items()
    ]:
        page.add_note(" ".join(remarks[:DEFAULT_LIST_LIMIT]), "advice")
    cases = _Cases(reference_grid, predictions, prediction_data, displayed_names, id_columns)
    if len(fit.prediction_requests) > 1:
        page.add_items(_build_answer_table(page, cases))
    else:
        _add_mean_tables(page, cases, case_weight)


def _describe_missing_intervals(estimates: Sequence[Estimates]) -> str:
    is_missing = any((np.isnan(row.se) & ~np.isnan(row.value)).any() for row in estimates)
    return "A row without an interval rests on a single cluster or row." if is_missing else ""


def _build_answer_table(page: Page, cases: _Cases) -> Table:
    """Typed values have a row for each answer, with its interval. A file has a column for each."""
    fit, confidence_level = cases.reference_grid.fit, page.options.confidence_level
    answers = [request.category for request in fit.prediction_requests]
    title = f"Predicted probabilities of {quote_name(format_outcome_name(fit))}"
    if cases.id_columns is not None:
        probabilities = cases.predictions.compute_values().T
        columns = {f"P({answer})": row for answer, row in zip(answers, probabilities, strict=True)}
        return cases.build_column_table(
            "predictions", title, columns, page.formatter, "Each row’s probabilities sum to 1."
        )
    estimates = list(map(cases.predictions.estimate_request, fit.prediction_requests))
    answer_columns: list[tuple[_Values, _Values]] = [
        (
            fit.link.apply_inverse_link(answer_estimates.value),
            answer_estimates.compute_confidence_interval(confidence_level, fit.link),
        )
        for answer_estimates in estimates
    ]
    return cases.build_table(
        "predictions",
        title,
        ["Probability", f"{format_percent(confidence_level)} confidence"],
        lambda case_index, answer_index: [
            _format_values(page.formatter, values, case_index)
            for values in answer_columns[answer_index]
        ],
        _describe_missing_intervals(estimates),
        describe_inference_settings(fit),
        answers=answers,
    )


def _add_mean_tables(page: Page, cases: _Cases, case_weight: float) -> None:
    fit, predictions = cases.reference_grid.fit, cases.predictions
    confidence_level, estimates = page.options.confidence_level, predictions.linear_predictor
    confidence_title, prediction_title = (
        f"{format_percent(confidence_level)} {kind}" for kind in ("confidence", "prediction")
    )
    columns: dict[str, _Values] = {
        "Predicted": predictions.mean,
        confidence_title: estimates.compute_confidence_interval(confidence_level, fit.link),
    }
    if has_outcome_units(fit):
        lower, upper = columns[prediction_title] = predictions.compute_prediction_interval(
            confidence_level, case_weight
        )
        if retransformation := build_retransformation(fit, case_weight):
            means, *limits = retransformation.compute_means(estimates, confidence_level)
            invert_values = retransformation.invert_values
            page.add_items(
                cases.build_column_table(
                    "retransformed-predictions",
                    f"Predicted {quote_expression(fit, retransformation.argument.operand)}",
                    {
                        "Mean": means,
                        confidence_title: (limits[0], limits[1]),
                        "Median": invert_values(estimates.value),
                        prediction_title: (invert_values(lower), invert_values(upper)),
                    },
                    create_magnitude_formatter(page.formatter, means),
                    describe_smearing(retransformation),
                    "The median is the prediction converted back, and assumes symmetric errors.",
                )
            )
    weight_text = (
        f" of weight {format_significant(case_weight, _WEIGHT_SIGNIFICANT_DIGITS)}"
        if has_precision_weights(fit)
        else ""
    )
    page.add_items(
        cases.build_column_table(
            "predictions",
            f"Predicted {describe_outcome(fit)}",
            columns,
            page.formatter,
            "The confidence interval is for the mean of all such cases.",
            f"The prediction interval is for one new case{weight_text}, and assumes normal errors "
            + ("whose variance is inverse to the weight." if weight_text else "of equal variance.")
            if prediction_title in columns
            else "",
            _describe_missing_intervals([estimates]),
            describe_inference_settings(fit),
        )
    )
