"""Keeps cell edits and row exclusions attached to their cases."""

import contextlib
from dataclasses import replace

from workbench.data.dataset import Dataset
from workbench.data.row_fingerprints import compute_row_fingerprints, follow_cases
from workbench.data.steps.step import Step
from workbench.errors import UserError
from workbench.stats.spec import ModelSpec


def anchor_model_rows(model: ModelSpec, data: Dataset) -> ModelSpec:
    """Identify the cases that are at `model.excluded_rows` in `data`."""
    return replace(model, row_fingerprints=compute_row_fingerprints(data, model.excluded_rows))


def follow_model_cases(model: ModelSpec, data: Dataset) -> ModelSpec:
    row_numbers, fingerprints = follow_cases(data, model.excluded_rows, model.row_fingerprints)
    return replace(model, excluded_rows=row_numbers, row_fingerprints=fingerprints)


def update_row_numbers(
    data: Dataset, steps: tuple[Step, ...], models: tuple[ModelSpec, ...]
) -> tuple[tuple[Step, ...], tuple[ModelSpec, ...]]:
    """Return `steps` and `models` with the row numbers that their cases have in the source `data`.

    Steps are applied only as far as the last one that can renumber the rows.
    """
    if not any(step.has_row_fingerprints for step in steps) and not any(
        model.row_fingerprints for model in models
    ):
        return steps, models
    updated_steps = list(steps)
    pending_steps: list[Step] = []
    # The pipeline reports a step that fails. The steps after it locate their cases when applied.
    with contextlib.suppress(UserError):
        for index, step in enumerate(steps):
            updated_steps[index] = step.follow_cases(data)
            pending_steps.append(updated_steps[index])
            while step.can_renumber_rows and pending_steps:
                data = pending_steps.pop(0).apply_to_dataset(data)
        models = tuple(follow_model_cases(model, data) for model in models)
    return tuple(updated_steps), models
