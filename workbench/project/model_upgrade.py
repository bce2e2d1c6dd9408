"""The parts of a format-1 model's upgrade that depend on its data: weight type and event."""

import contextlib
from dataclasses import replace

from workbench.data.dataset import Dataset
from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError
from workbench.project.fitted_step import SaveFitted
from workbench.project.pipeline import run_pipeline
from workbench.project.project import Project
from workbench.stats.design.frame_builder import build_model_frame
from workbench.stats.design.outcome import find_binary_levels, select_default_event
from workbench.stats.design.weights import find_non_integers
from workbench.stats.estimators.registry import get_family, select_estimator
from workbench.stats.spec import ModelSpec, WeightType


def upgrade_format_1_models(project: Project) -> Project:
    """Upgrade the models of `project`, and those in its steps, each on the data that it reads."""
    pipeline_result = None
    for index, step in enumerate(project.steps):
        if isinstance(step, SaveFitted):
            pipeline_result = run_pipeline(
                replace(project, steps=project.steps[:index]), pipeline_result
            )
            upgraded_step = replace(step, model=_upgrade_model(step.model, pipeline_result.data))
            project = replace(
                project, steps=(*project.steps[:index], upgraded_step, *project.steps[index + 1 :])
            )
    data = run_pipeline(project, pipeline_result).data
    return replace(project, models=tuple(_upgrade_model(model, data) for model in project.models))


def _upgrade_model(spec: ModelSpec, data: Dataset) -> ModelSpec:
    if get_family(spec.family).resolve_weight_type(spec) != spec and spec.weights in data:
        has_non_integers = find_non_integers(data[spec.weights].values).any()
        weight_type = WeightType.SAMPLING if has_non_integers else WeightType.FREQUENCY
        spec = replace(spec, weight_type=weight_type, has_converted_weights=True)
    with contextlib.suppress(UserError):
        spec = replace(spec, event=spec.event or _find_changed_event(spec, data))
    return spec


def _find_changed_event(spec: ModelSpec, data: Dataset) -> str:
    """Return format 1's default event, the second level, if it is not the default; else ""."""
    if spec.formula.outcome is None:
        return ""
    column, estimator = evaluate_expression(spec.formula.outcome, data), select_estimator(spec)
    if not (column.is_coded or (column.value_labels and not estimator.family.has_free_dispersion)):
        return ""
    with contextlib.suppress(UserError):
        column = column.take(build_model_frame(data, estimator.resolve_spec(spec), estimator).rows)
    levels = find_binary_levels(column)
    return levels[1] if levels and select_default_event(column, levels) != levels[1] else ""
