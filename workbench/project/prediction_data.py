"""Applies the project's steps to prediction data, so that it has the derived variables."""

import contextlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Bools
from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression, substitute_summaries
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.codebook import Define
from workbench.data.steps.compute import AssignmentStep, Compute, Dummies
from workbench.data.steps.join import DuplicateKeyPolicy, Join
from workbench.errors import UserError
from workbench.language.tree import find_variable_names
from workbench.project.analysis import Analysis
from workbench.stats.estimands.prediction import (
    INVALID_DUMMY_TEXT,
    UNSEEN_LEVEL_TEXT,
    MissingCauses,
    find_invalid_dummy_values,
)


@dataclass(frozen=True)
class PredictionData:
    data: Dataset
    missing_causes: Mapping[str, MissingCauses] = frozendict()  # by column


def _align_column_names(main_data: Dataset, prediction_data: Dataset) -> Dataset:
    """Add columns to `prediction_data` under the names that they have in `main_data`.

    Names are matched case-insensitively, and only if the match is unique.
    """
    name_counts = Counter(
        name.casefold() for name in prediction_data.names if name not in main_data
    )
    unmatched_names = {
        name.casefold(): name for name in prediction_data.names if name not in main_data
    }
    missing_names = [name for name in main_data.names if name not in prediction_data]
    name_counts.update(name.casefold() for name in missing_names)
    return prediction_data.with_columns(
        {
            name: prediction_data[unmatched_names[folded_name]]
            for name in missing_names
            if name_counts[folded_name := name.casefold()] == 2 and folded_name in unmatched_names
        }
    )


def _apply_join(step: Join, main_data: Dataset, data: Dataset) -> Dataset:
    missing_names = [name for name in step.map_added_names(main_data) if name not in data]
    # Placeholder columns reproduce the name collisions of `main_data`, so that the joined
    # columns get the same names in both datasets.
    key_data = data.select_columns([step.key])
    placeholder_data = key_data.with_columns(dict.fromkeys(main_data.names, key_data[step.key]))
    # If the join fails, the prediction reports the missing variables.
    with contextlib.suppress(UserError):
        joined_data = replace(step, is_inner_join=False).apply_to_dataset(placeholder_data)
        return data.with_columns({name: joined_data[name] for name in missing_names})
    return data


def _find_invalid_inputs(
    main_data: Dataset, data: Dataset, names: tuple[str, ...]
) -> dict[tuple[str, str], Bools]:
    """Find the values other than 0 and 1 in those of `names` that are dummies in `main_data`."""
    return {
        (name, INVALID_DUMMY_TEXT): mask
        for name in names
        if main_data[name].is_binary
        and not data[name].is_coded
        and (mask := find_invalid_dummy_values(data[name].values)).any()
    }


def _apply_assignments(
    step: AssignmentStep, main_data: Dataset, prediction_data: PredictionData
) -> PredictionData:
    """A result is missing wherever one of its inputs is invalid.

    Otherwise male == 0 would turn male = 2 into a valid value, and a row mean would skip it.
    """
    data, previous_causes = prediction_data.data, prediction_data.missing_causes
    assignments = step.build_assignments(main_data)
    columns = {
        name: evaluate_expression(substitute_summaries(expression, main_data), data)
        for name, expression in assignments.items()
    }
    step_causes: dict[tuple[str, str], Bools] = {}
    if isinstance(step, Dummies):
        # All zeros would encode the reference level.
        is_unknown = ~np.any([column.values == 1 for column in columns.values()], axis=0)
        [source_name] = step.get_input_columns()
        step_causes[source_name, UNSEEN_LEVEL_TEXT] = is_unknown & ~data[source_name].missing_mask
    missing_causes = dict(previous_causes)
    for name, expression in assignments.items():
        input_names = find_variable_names(expression)
        causes = step_causes | _find_invalid_inputs(main_data, data, input_names)
        for input_name in input_names:
            for cause, mask in previous_causes.get(input_name, {}).items():
                causes[cause] = causes.get(cause, mask) | mask
        for mask in causes.values():
            columns[name] = columns[name].with_missing_values(mask)
        missing_causes[name] = causes
    return PredictionData(data.with_columns(columns), missing_causes)


def prepare_prediction_data(analysis: Analysis, data: Dataset) -> PredictionData:
    """Apply to `data` each step that creates or redefines a variable, if `data` has its inputs.

    Means, ranges and cut points are those of the main data. No row is dropped.
    """
    result = PredictionData(_align_column_names(analysis.project.source.data, data))
    for step, main_data in zip(
        analysis.project.steps, analysis.pipeline_result.intermediate_datasets, strict=False
    ):
        data = result.data
        step = step.select_inputs(data.columns)
        if not all(name in data for name in step.get_input_columns()):
            continue
        if isinstance(step, Compute) and step.is_random:
            continue  # its inputs do not determine the variable, so `data` must supply it
        if isinstance(step, AssignmentStep):
            result = _apply_assignments(step, main_data, result)
        elif isinstance(step, Join) and step.duplicate_key_policy != DuplicateKeyPolicy.ALL:
            result = replace(result, data=_apply_join(step, main_data, data))
        elif isinstance(step, Bin):
            result = replace(result, data=step.with_cuts_of(main_data).apply_to_dataset(data))
        elif isinstance(step, Recode | Define):
            result = replace(result, data=step.apply_to_dataset(data))
    return result


def with_steps_applied(analysis: Analysis, data: Dataset) -> Dataset:
    return prepare_prediction_data(analysis, data).data
