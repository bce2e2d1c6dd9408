"""Determines which steps, columns and values of a pipeline contribute to the results."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Ints
from workbench.data.dataset import Dataset
from workbench.data.steps.categories import Recode
from workbench.data.steps.cell_edit import CellEditStep
from workbench.data.steps.compute import Compute, Dummies
from workbench.data.steps.join import Join
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.data.steps.step import Step
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.pipeline import PipelineResult
from workbench.project.reference_updates import find_referenced_variables
from workbench.project.view_settings.check import ResidualSettings
from workbench.project.view_settings.explore import ExploreSettings, MapSettings
from workbench.stats.fit import FittedModel

# These settings select any column. The others have no effect unless they name a model's variable.
COLUMN_SELECTIONS = (ExploreSettings, MapSettings, ResidualSettings)

_PERSON_COLUMN_PATTERN = re.compile(
    r"(?:(?:first|last|full|sur|user)[ _.]?name|^name|^id|respondent|participant|patient|person"
    r"|subject|student|pupil|employee|customer|client|phone|address)(?:[ _.]?(?:name|id))?$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Usage:
    step_indices: tuple[int, ...]  # of the steps that affect the requested columns
    column_names: tuple[frozenset[str], ...]  # the columns needed of each intermediate dataset


def is_row_selection(step: Step) -> bool:
    return isinstance(step, Filter | Distinct | Exclude)


def _can_drop_rows(step: Step) -> bool:
    return is_row_selection(step) or (isinstance(step, Join) and step.is_inner_join)


def find_output_names(before: Dataset, after: Dataset) -> set[str]:
    """Return the columns added or overwritten by a step that leaves the rows unchanged."""
    return {
        name for name, column in after.columns.items() if column is not before.columns.get(name)
    }


def compute_usage(
    pipeline_result: PipelineResult, final_names: Iterable[str], include_selections: bool = True
) -> Usage:
    """Trace the columns `final_names` of the final dataset back through the steps.

    If `include_selections` is false, the steps that only select rows count as unused.
    """
    datasets = pipeline_result.intermediate_datasets
    column_names, step_indices = [frozenset(final_names)], []
    for index, step in reversed(list(enumerate(pipeline_result.steps))):
        before, names = datasets[index], column_names[-1]
        if _can_drop_rows(step) or step.can_renumber_rows:
            is_used = include_selections or not is_row_selection(step)
            names = names.intersection(before.columns)
        else:
            output_names = find_output_names(before, datasets[index + 1])
            is_used, names = not names.isdisjoint(output_names), names - output_names
        if is_used:
            step_indices.append(index)
            names = names.union(step.select_outputs(column_names[-1]).get_input_columns())
        column_names.append(names)
    return Usage(tuple(reversed(step_indices)), tuple(reversed(column_names)))


def get_fits(analysis: Analysis) -> dict[int, FittedModel]:
    """Map the index of each model that can be fitted to its fit."""
    fits = {}
    for index, spec in enumerate(analysis.project.models):
        try:
            fits[index] = analysis.get_fit(spec)
        except UserError:
            continue
    return fits


def find_model_columns(analysis: Analysis) -> set[str]:
    """Return the final columns that the models read or, if none, those that the steps create."""
    data, project = analysis.data, analysis.project
    names = {name for model in project.models for name in model.variable_names if name in data}
    return names or {
        name
        for name, column in data.columns.items()
        if name not in project.source.data and column.shapes is None
    }


def find_report_columns(analysis: Analysis) -> set[str]:
    """Return the final columns that the report's items select, such as a table's variables."""
    all_settings = [item.view_spec.settings for item in analysis.project.report.all_items]
    selections = (
        *(settings.get_group(group) for settings in all_settings for group in COLUMN_SELECTIONS),
        *(figure.options for settings in all_settings for figure in settings.figures),
    )
    return find_referenced_variables(selections).intersection(analysis.data.columns)


def find_case_keys(analysis: Analysis) -> list[tuple[str, ...]]:
    """Return each tuple of columns by which cross-validation identifies repeated cases."""
    all_cases = map(analysis.get_duplicate_cases, get_fits(analysis).values())
    return list(dict.fromkeys(cases.key_columns for cases in all_cases if cases))


def find_surviving_rows(pipeline_result: PipelineResult, step_index: int) -> Ints:
    """Return the indices of the step's input rows that are known to reach the final dataset."""
    steps, datasets = pipeline_result.steps, pipeline_result.intermediate_datasets
    last_index = next(
        (index for index in range(step_index, len(steps)) if steps[index].can_renumber_rows),
        len(steps),
    )
    if any(map(_can_drop_rows, steps[last_index:])):
        return np.empty(0, np.intp)
    return np.flatnonzero(
        np.isin(datasets[step_index].row_numbers, datasets[last_index].row_numbers)
    )


def find_removed_values(pipeline_result: PipelineResult, step_index: int) -> set[str]:
    """Return the levels of the step's input columns that no surviving row has.

    A typed expression such as party != "Green" documents the analysis, so for such a step only the
    levels that can identify a case count: those of at most one row, e-mail addresses, and any level
    of a column whose name says that it holds people, who can have many rows in a panel.
    """
    steps = pipeline_result.steps
    if not any(_can_drop_rows(step) or isinstance(step, CellEditStep) for step in steps):
        return set()
    step, data = steps[step_index], pipeline_result.intermediate_datasets[step_index]
    factors = {
        name: data[name].as_factor()
        for name in step.get_input_columns()
        if data[name].levels or isinstance(step, Recode | Dummies)
    }
    rows = find_surviving_rows(pipeline_result, step_index) if factors else None
    is_typed, values = isinstance(step, Filter | Compute), set[str]()
    for name, factor in factors.items():
        is_categorical = is_typed and not _PERSON_COLUMN_PATTERN.search(name)
        row_counts = factor.count_by_level().tolist()
        values.update(
            factor.levels[index]
            for index in np.flatnonzero(factor.count_by_level(rows) == 0).tolist()
            if not is_categorical or row_counts[index] <= 1 or "@" in factor.levels[index]
        )
    return values


def contains_any_value(text: str, values: Collection[str]) -> bool:
    """Return whether one of `values` occurs in `text`, other than inside a longer word."""
    return any(
        value and value in text and re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text)
        for value in values
    )
