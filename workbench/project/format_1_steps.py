"""The part of the upgrade from format 1 that needs the data.

Format 1 checks an edit or an exclusion by cell texts, and its `as.numeric` gives level indices.
"""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.data.row_fingerprints import RowFingerprints, compute_row_fingerprints
from workbench.data.source import ImportIssue
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.compute import Compute
from workbench.data.steps.rows import Exclude, Filter
from workbench.data.steps.scale import Scale
from workbench.data.steps.step import Step
from workbench.errors import UserError, quote_text
from workbench.language.functions import get_positional_arguments
from workbench.language.parser import parse_expression
from workbench.language.tree import Call, Expr, build_call, deparse, rewrite_tree
from workbench.project.fitted_step import SaveFitted
from workbench.project.project import Project
from workbench.stats.spec import ModelSpec

type _SavedObject = Mapping[str, Any]

_UNMATCHABLE_FINGERPRINTS = RowFingerprints()  # the user must confirm the row numbers


def _keep_level_codes(data: Dataset, node: Expr) -> Expr | None:
    """Rewrite rule: call `level_code` where `as.numeric` would give other values than it."""
    if not (isinstance(node, Call) and node.function in ("as.numeric", "as.integer")):
        return None
    operand = rewrite_tree(get_positional_arguments(node)[0], partial(_keep_level_codes, data))
    conversion, codes = build_call(node.function, operand), build_call("level_code", operand)
    saved_conversion = codes if node.function == "as.numeric" else build_call("as.integer", codes)
    try:
        saved_values = evaluate_expression(saved_conversion, data).values
    except UserError:
        return conversion
    with contextlib.suppress(UserError):
        if np.array_equal(
            evaluate_expression(conversion, data).values, saved_values, equal_nan=True
        ):
            return conversion
    return saved_conversion


def _get_cell_text(data: Dataset, name: str, row_number: int) -> str:
    row_indices = data.get_row_indices([row_number]).tolist()
    return (data[name].format_cell(row_indices[0]) or "") if name in data and row_indices else ""


def _anchor_exclusion(
    data: Dataset, row_numbers: tuple[int, ...], saved_cells: Iterable[tuple[str, int, str]]
) -> tuple[tuple[int, ...], RowFingerprints | None]:
    """`saved_cells` are the saved (column name, row number, cell text) of the excluded rows."""
    comparisons = [
        _get_cell_text(data, name, row_number) in ("", text)
        for name, row_number, text in saved_cells
        if name in data
    ]
    if saved_cells and not (comparisons and all(comparisons)):
        return row_numbers, _UNMATCHABLE_FINGERPRINTS
    is_present = np.isin(row_numbers, data.get_numbered_data().row_numbers)
    present_numbers = tuple(compress(row_numbers, is_present))
    return present_numbers or row_numbers, compute_row_fingerprints(data, present_numbers)


def _upgrade_model(model: ModelSpec, saved: _SavedObject, data: Dataset) -> ModelSpec:
    if not model.excluded_rows:
        return model
    row_numbers, fingerprints = _anchor_exclusion(
        data, model.excluded_rows, saved.get("witnesses", ())
    )
    return replace(model, excluded_rows=row_numbers, row_fingerprints=fingerprints)


def _upgrade_step(step: Step, saved: _SavedObject, data: Dataset) -> Step:
    keep_level_codes = partial(rewrite_tree, rule=partial(_keep_level_codes, data))
    match step:
        case Compute() | Filter():
            tree = parse_expression(step.expression)
            if (new_tree := keep_level_codes(tree)) != tree:
                return replace(step, expression=deparse(new_tree))
        case SaveFitted():
            model = _upgrade_model(step.model, saved["model"], data)
            formula = model.formula.rewrite_expressions(keep_level_codes)
            return replace(step, model=replace(model, formula=formula))
        case Exclude():
            return Exclude(*_anchor_exclusion(data, step.row_numbers, saved.get("witnesses", ())))
        case EditCell():
            if _get_cell_text(data, step.variable, step.row_number) == saved.get("was", ""):
                with contextlib.suppress(UserError):
                    return step.with_row_fingerprints(data)
            return replace(step, row_fingerprints=_UNMATCHABLE_FINGERPRINTS)
    return step


def _describe_retained_rule(saved_step: Step, step: Step, data: Dataset) -> str:
    """Say how the upgraded `step` differs from a new step with the same settings, or return ""."""
    if isinstance(step, Compute | Filter) and step != saved_step:
        return (
            "keeps its saved values with level_code(), which numbers the levels 1, 2, 3… in their "
            "stored order. For the numbers or scores that they stand for, write as.numeric()."
        )
    if not isinstance(step, Scale):
        return ""
    with contextlib.suppress(UserError):
        saved_values, new_values = (
            replace(step, uses_pooled_scoring=is_pooled).apply_to_dataset(data)[step.name].values
            for is_pooled in (True, False)
        )
        if np.allclose(saved_values, new_values, equal_nan=True):
            return ""
    return (
        "keeps its saved scoring: all items share one range, non-response codes count as answers, "
        "and a skipped item adds 0 to a sum. To change that, edit the step."
    )


def _needs_data(step: Step) -> bool:
    if isinstance(step, Compute | Filter):
        return "as.numeric" in step.expression or "as.integer" in step.expression
    return isinstance(step, EditCell | Exclude | SaveFitted | Scale)


def upgrade_format_1_steps(project: Project, saved: _SavedObject) -> Project:
    """`saved` is the format-1 JSON object that `project` was loaded from."""
    data, steps, models = project.source.data, list(project.steps), project.models
    applied_count, issues = 0, list(project.source.issues)

    def compute_input_data(step_index: int) -> Dataset:
        nonlocal data, applied_count
        for step in steps[applied_count:step_index]:
            with contextlib.suppress(UserError):  # the pipeline reports a step that fails
                data = step.apply_to_dataset(data)
        applied_count = step_index
        return data

    for index, step in enumerate(project.steps):
        if _needs_data(step):
            steps[index] = _upgrade_step(step, saved["steps"][index], compute_input_data(index))
            if rule := _describe_retained_rule(step, steps[index], data):
                subject = (
                    f"The step that makes {quote_text(step.output_name)}"
                    if step.output_name
                    else "A filter"
                )
                issues.append(ImportIssue(f"{subject} {rule}"))
    if any(model.excluded_rows for model in models):
        models = tuple(
            _upgrade_model(model, saved_model, compute_input_data(len(steps)))
            for model, saved_model in zip(models, saved["models"], strict=True)
        )
    source = replace(project.source, issues=tuple(issues))
    return replace(project, steps=tuple(steps), models=models).with_source(project.source, source)
