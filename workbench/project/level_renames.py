"""Carries a level's new name from a Recode step through the later steps."""

import contextlib
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.steps.categories import Recode
from workbench.data.steps.codebook import Define
from workbench.data.steps.step import LevelRenames, Step
from workbench.errors import UserError


class LevelChange(NamedTuple):
    variable: str  # its name after the last step
    renames: dict[str, str]  # includes merges, and "" for missing
    exact_renames: dict[str, str]  # one-to-one


def _find_input_column(data: Dataset, earlier_steps: tuple[Step, ...], name: str) -> Column | None:
    """Return the column `name` after `earlier_steps`. Steps are applied only if one sets it."""
    if name not in data or any(name in step.get_output_names() for step in earlier_steps):
        with contextlib.suppress(UserError):
            for step in earlier_steps:
                data = step.apply_to_dataset(data)
    return data.columns.get(name)


def _find_renames(
    levels: list[str], old_step: Recode, new_step: Recode
) -> tuple[dict[str, str], dict[str, str]]:
    """Map each level that `old_step` gives, and whose rows stay together, to its new name.

    The first mapping includes merges and "" for missing; the second has only one-to-one renames.
    """
    old_changes, new_changes = dict(old_step.changes), dict(new_step.changes)
    pairs = {(old_changes.get(level, level), new_changes.get(level, level)) for level in levels}
    old_counts, new_counts = Counter(old for old, _ in pairs), Counter(new for _, new in pairs)
    renames = {old: new for old, new in pairs if old and old != new and old_counts[old] == 1}
    return renames, {old: new for old, new in renames.items() if new and new_counts[new] == 1}


def propagate_level_renames(
    data: Dataset,
    project_steps: tuple[Step, ...],
    index: int,
    old_step: Step | None,
    new_step: Step | None,
) -> tuple[tuple[Step, ...], list[LevelChange]]:
    """Return the updated steps, and the level changes in their output.

    In `project_steps`, which apply to `data`, `new_step` has replaced `old_step` at `index`.
    """
    recode = new_step or old_step
    if not isinstance(recode, Recode):
        return project_steps, []
    # Without the step, a variable that it recodes in place has its original levels.
    absent_step = replace(recode, changes=()) if recode.name == recode.variable else None
    before, after = old_step or absent_step, new_step or absent_step
    if not (isinstance(before, Recode) and isinstance(after, Recode)):
        return project_steps, []
    if before.variable != after.variable or before.changes == after.changes:
        return project_steps, []
    if (column := _find_input_column(data, project_steps[:index], recode.variable)) is None:
        return project_steps, []
    renames, exact_renames = _find_renames(column.as_factor().get_observed_levels(), before, after)
    # For each variable that has the renamed levels: the old names of those that it has.
    affected_levels = {recode.name: set(renames)}
    steps = list(project_steps)

    def select_renames(variable: str, mapping: LevelRenames) -> dict[str, str]:
        return {old: new for old, new in mapping.items() if old in affected_levels[variable]}

    for step_index in range(index + (new_step is not None), len(steps)):
        step = steps[step_index]
        for variable in affected_levels:
            steps[step_index] = steps[step_index].rename_levels(
                variable, select_renames(variable, exact_renames)
            )
        if isinstance(step, Define) and step.variable in affected_levels:
            affected_levels[step.name] = affected_levels.pop(step.variable)
        elif isinstance(step, Recode) and step.variable in affected_levels:
            affected_levels[step.name] = affected_levels[step.variable] - dict(step.changes).keys()
        else:
            for name in step.get_output_names():
                affected_levels.pop(name, None)
    return tuple(steps), [
        LevelChange(name, select_renames(name, renames), select_renames(name, exact_renames))
        for name in affected_levels
    ]
