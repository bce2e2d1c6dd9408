"""Predict view: predictions at entered values or for a second dataset."""

import itertools
import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.coercion import coerce_to_kind_of
from workbench.data.column import Column, Kind, create_numeric_column, create_text_column
from workbench.data.dataset import create_dataset
from workbench.data.evaluate import evaluate_expression
from workbench.data.id_columns import find_id_columns
from workbench.errors import UserError, format_list
from workbench.project.prediction_data import PredictionData
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import PredictionInput, PredictSettings
from workbench.report.effect_phrases import quote_predictor
from workbench.report.fitted_lines import plot_predictions
from workbench.report.names import format_variable_name
from workbench.report.number_parsing import parse_numbers
from workbench.report.page import Page, Plot
from workbench.report.prediction_file import add_prediction_file_control
from workbench.report.prediction_tables import add_prediction_tables
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid

MAX_VALUE_COMBINATIONS = 1000
# With more predictors, or longer labels in total, only those that vary get a table column.
MAX_UNFILTERED_PREDICTORS = 3
MAX_UNFILTERED_LABEL_LENGTH = 30
MAX_FILE_PREDICTOR_COLUMNS = 8
ALL_LEVELS = "\0all"  # the NUL prefix distinguishes this option from a level name


@dataclass(frozen=True)
class EnteredValues:
    values: dict[str, Floats]  # by predictor name


def build_page(page: Page) -> None:
    page.require_fit()
    input_type = page.add_choice_control(
        SettingKey(PredictSettings, "input_type"),
        "Predict for",
        {PredictionInput.VALUES: "Typed values", PredictionInput.FILE: "Another file"},
    )
    page.start_control_row()
    if input_type == PredictionInput.VALUES:
        _add_entered_values_section(page, page.analysis.get_reference_grid())
    else:
        _add_prediction_file_section(page, page.analysis.get_reference_grid())


def _add_predictor_value_control(page: Page, predictor: Predictor) -> Column:
    """Add the control for `predictor`, and return the values at which to predict."""
    source_column, key = (
        predictor.model_frame.data[predictor.name],
        SettingKey(PredictSettings, "values", predictor.name),
    )
    label = format_variable_name(predictor.model_frame.data, predictor.name)
    if not predictor.is_interval_valued or source_column.is_coded:
        factor = source_column.as_factor()
        levels = factor.get_observed_levels(predictor.model_frame.rows)
        default_level = (
            predictor.reference_level if predictor.reference_level in levels else levels[0]
        )
        selected_level = page.add_choice_control(
            key,
            label,
            {**{level: level for level in levels}, ALL_LEVELS: "(each level)"},
            default_level,
        )
        first_rows = [
            int(np.argmax(factor.values == factor.levels.index(level)))
            for level in (levels if selected_level == ALL_LEVELS else [selected_level])
        ]
        return source_column.take(np.array(first_rows))
    is_date = source_column.kind in (Kind.DATE, Kind.TIME)
    format_value = source_column.format_value if is_date else predictor.format_value
    default_text = format_value(predictor.typical_value).replace("−", "-")
    text = page.add_text_control(key, label, default_text)
    if text.strip(" ,;") in ("", default_text):
        return source_column.with_values(np.array([predictor.typical_value]))
    if is_date:
        date_texts = filter(None, map(str.strip, text.split(",")))
        return coerce_to_kind_of(create_text_column(date_texts), source_column)
    return create_numeric_column(parse_numbers(text, label, predictor.range))


def _add_entered_values_section(page: Page, reference_grid: ReferenceGrid) -> None:
    predictors = {
        name: predictor
        for name, predictor in reference_grid.predictors.items()
        if name not in reference_grid.determined_predictors
    }
    columns = {
        name: _add_predictor_value_control(page, predictor)
        for name, predictor in predictors.items()
    }
    combination_count = math.prod(map(len, columns.values()))
    if combination_count > MAX_VALUE_COMBINATIONS:
        raise UserError(
            f"The predictor values form {combination_count:,} combinations, which exceeds the "
            f"maximum of {MAX_VALUE_COMBINATIONS:,}. Enter fewer values, or use “Another file”."
        )
    index_grid = np.array(
        list(itertools.product(*(range(len(column)) for column in columns.values()))), int
    )
    data = create_dataset(
        {name: column.take(index_grid[:, i]) for i, (name, column) in enumerate(columns.items())},
        len(index_grid),
    )
    # The coefficients of a determined predictor are 0, so any of its observed values will do.
    model_frame = reference_grid.fit.model_frame
    data = data.with_columns(
        {
            name: model_frame.data[name].take(model_frame.rows[:1].repeat(len(data)))
            for name in reference_grid.determined_predictors
        }
    )
    shows_constants = (
        len(columns) <= MAX_UNFILTERED_PREDICTORS
        and len(reference_grid.fit.prediction_requests) == 1
        and sum(len(format_variable_name(model_frame.data, name)) for name in columns)
        <= MAX_UNFILTERED_LABEL_LENGTH
    )
    displayed_names = [
        name for name, column in columns.items() if len(column) > 1 or shows_constants
    ]
    add_prediction_tables(page, reference_grid, PredictionData(data), displayed_names)
    if any(predictor.is_interval_valued for predictor in predictors.values()):
        page.add_note("Type several values, as in 20, 30, 40, to get a row for each.")
    entered_values = {
        name: evaluate_expression(
            predictors[name].expression, create_dataset({name: column})
        ).values
        for name, column in columns.items()
    }
    page.record_input(EnteredValues(entered_values))
    page.add_figures(
        Plot("fitted", "Fitted", partial(plot_predictions, page, reference_grid, entered_values))
    )


def _add_prediction_file_section(page: Page, reference_grid: ReferenceGrid) -> None:
    fit, names = reference_grid.fit, list(reference_grid.predictors)
    prediction_data, source = add_prediction_file_control(page), page.project.prediction_source
    if prediction_data is None or source is None:
        titles = format_list(
            name if (title := quote_predictor(fit, name)) == name else f"{title} ({name})"
            for name in names
        )
        page.add_note(f"Choose a file that has the predictors: {titles}.")
        return
    id_columns = {
        format_variable_name(source.data, name): source.data[name]
        for name in find_id_columns(source.data, [*names, *fit.spec.formula.column_names])
    }
    add_prediction_tables(
        page, reference_grid, prediction_data, names[:MAX_FILE_PREDICTOR_COLUMNS], id_columns
    )
