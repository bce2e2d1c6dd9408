"""The immutable project state. Each change creates a new Project; undo restores an old one."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.data.source import Source
from workbench.data.steps.codebook import Define
from workbench.data.steps.join import Join
from workbench.data.steps.step import Step
from workbench.project.case_tracking import update_row_numbers
from workbench.project.figure_options import FigureOptions
from workbench.project.initial_model import create_initial_model
from workbench.project.level_renames import propagate_level_renames
from workbench.project.model_levels import rename_model_levels
from workbench.project.option_limits import check_options
from workbench.project.reference_updates import (
    with_levels_renamed,
    with_variable_renamed,
    without_model,
)
from workbench.project.references import ModelId
from workbench.project.report import Report
from workbench.project.view_id import ViewId
from workbench.project.view_settings.base import FigureSubject, SettingKey, Settings, ViewSettings
from workbench.stats.spec import Alternative, ModelSpec

FIRST_MODEL_ID = 1


@dataclass(frozen=True)
class Options:
    confidence_level: float = 0.95
    alternative: Alternative = Alternative.TWO_SIDED
    fold_count: int | None = 10  # None is leave-one-out
    seed: int = 42
    digits: int = 4
    include_stars: bool = False

    def __post_init__(self) -> None:
        check_options(self.confidence_level, self.fold_count, self.seed, self.digits)


@dataclass(frozen=True)
class Project:
    source: Source
    steps: tuple[Step, ...] = ()
    models: tuple[ModelSpec, ...] = (ModelSpec(),)
    active_model_id: ModelId = FIRST_MODEL_ID
    options: Options = field(default_factory=Options)
    view_settings: ViewSettings = field(default_factory=ViewSettings)
    prediction_source: Source | None = None  # a second dataset, for prediction or evaluation
    description: str = ""
    model_ids: tuple[ModelId, ...] = ()  # in the order of `models`
    next_model_id: ModelId = FIRST_MODEL_ID
    report: Report = field(default_factory=Report)

    def __post_init__(self) -> None:
        """Give each model that has no id the next one, and discard the ids that have no model."""
        model_ids = self.model_ids[: len(self.models)]
        next_model_id = self.next_model_id + len(self.models) - len(model_ids)
        model_ids += tuple(range(self.next_model_id, next_model_id))
        object.__setattr__(self, "model_ids", model_ids)
        object.__setattr__(self, "next_model_id", next_model_id)
        if self.active_model_id not in model_ids:
            object.__setattr__(self, "active_model_id", model_ids[0])

    @property
    def active_model_index(self) -> int:
        return self.model_ids.index(self.active_model_id)

    @property
    def model(self) -> ModelSpec:
        return self.models[self.active_model_index]

    @property
    def models_by_id(self) -> dict[ModelId, ModelSpec]:
        return dict(zip(self.model_ids, self.models, strict=True))

    @property
    def sources(self) -> tuple[Source, ...]:
        """The main source, the joined sources and the prediction source, without repeats."""
        joined_sources = (step.right_source for step in self.steps if isinstance(step, Join))
        candidates = (self.source, *joined_sources, self.prediction_source)
        return tuple(dict.fromkeys(filter(None, candidates)))

    def get_model_name(self, index: int) -> str:
        return self.models[index].name or f"Model {index + 1}"

    def get_model(self, model_id: ModelId) -> ModelSpec:
        return self.models_by_id[model_id]

    def list_shown_model_ids(self, hidden_ids: Collection[ModelId] = ()) -> list[ModelId]:
        """Return the models that have an outcome, without `hidden_ids` unless those are all."""
        model_ids = [
            model_id
            for model_id, model in self.models_by_id.items()
            if model.formula.outcome is not None
        ]
        return [model_id for model_id in model_ids if model_id not in hidden_ids] or model_ids

    def with_active_model(self, model_id: ModelId) -> Project:
        return replace(self, active_model_id=model_id)

    def with_model(self, model: ModelSpec, model_id: ModelId | None = None) -> Project:
        """Replace the model `model_id`, which defaults to the active one."""
        models = self.models_by_id | {model_id or self.active_model_id: model}
        return replace(self, models=tuple(models.values()))

    def update_model(self, **changes: Any) -> Project:
        return self.with_model(replace(self.model, **changes))

    def add_model(self, model: ModelSpec) -> Project:
        return replace(self, models=(*self.models, model), active_model_id=self.next_model_id)

    def without_model(self) -> Project:
        """Remove the active model. An empty model with a new id replaces the only one."""
        models = self.models_by_id
        del models[self.active_model_id]
        project = replace(
            self,
            models=tuple(models.values()) or (create_initial_model(self.source),),
            model_ids=tuple(models),
            view_settings=without_model(self.view_settings, self.active_model_id),
        )
        return project.with_active_model(project.model_ids[: self.active_model_index + 1][-1])

    def with_options(self, **changes: Any) -> Project:
        return replace(self, options=replace(self.options, **changes))

    def update_settings(self, settings_type: type[Settings], **changes: Any) -> Project:
        group = replace(self.view_settings.get_group(settings_type), **changes)
        return replace(self, view_settings=self.view_settings.with_groups(group))

    def with_setting(self, key: SettingKey, value: object) -> Project:
        return replace(self, view_settings=self.view_settings.with_value(key, value))

    def with_plot(self, view: ViewId, plot: str) -> Project:
        return replace(self, view_settings=self.view_settings.with_plot(view, plot))

    def with_figure_options(self, subject: FigureSubject, options: FigureOptions) -> Project:
        return replace(self, view_settings=self.view_settings.with_figure_options(subject, options))

    def with_source(self, old_source: Source, new_source: Source) -> Project:
        """Replace `old_source` as the main source, in joins and as the prediction source.

        Cell edits and row exclusions get the row numbers that their cases have in the new data.
        """
        steps = tuple(
            replace(step, right_source=new_source)
            if isinstance(step, Join) and step.right_source is old_source
            else step
            for step in self.steps
        )
        source, prediction_source = (
            new_source if self.source is old_source else self.source,
            new_source if self.prediction_source is old_source else self.prediction_source,
        )
        project = replace(self, source=source, steps=steps, prediction_source=prediction_source)
        return project if new_source.data is old_source.data else project._update_row_numbers()

    def with_step(self, step: Step | None, index: int | None = None) -> Project:
        """Append `step`, or replace the step at `index`. `step=None` removes that step.

        If this renames a variable or a level, the later steps and all references follow.
        """
        index = len(self.steps) if index is None else index
        old_step = self.steps[index] if index < len(self.steps) else None
        later_steps, models, view_settings = (
            self.steps[index + 1 :],
            self.models,
            self.view_settings,
        )
        if name_change := _detect_rename(old_step, step):
            later_steps = tuple(
                later_step.rename_variable(*name_change) for later_step in later_steps
            )
            models = tuple(model.rename_variable(*name_change) for model in models)
            view_settings = with_variable_renamed(view_settings, *name_change)
        report = with_variable_renamed(self.report, *name_change) if name_change else self.report
        steps = (*self.steps[:index], *filter(None, [step]), *later_steps)
        project = replace(
            self, steps=steps, models=models, view_settings=view_settings, report=report
        )
        project = project._apply_level_renames(index, old_step, step)
        if any(later.can_renumber_rows for later in (*self.steps[index:], *steps[index:])):
            return project._update_row_numbers()
        return project

    def _update_row_numbers(self) -> Project:
        steps, models = update_row_numbers(self.source.data, self.steps, self.models)
        return replace(self, steps=steps, models=models)

    def _apply_level_renames(
        self, index: int, old_step: Step | None, new_step: Step | None
    ) -> Project:
        steps, changes = propagate_level_renames(
            self.source.data, self.steps, index, old_step, new_step
        )
        models, view_settings, report = self.models, self.view_settings, self.report
        for variable, renames, exact_renames in changes:
            models = tuple(
                rename_model_levels(model, variable, renames, exact_renames) for model in models
            )
            view_settings = with_levels_renamed(view_settings, variable, exact_renames)
            report = with_levels_renamed(report, variable, exact_renames)
        return replace(self, steps=steps, models=models, view_settings=view_settings, report=report)


def _detect_rename(old_step: Step | None, new_step: Step | None) -> tuple[str, str] | None:
    """Return (old_name, new_name) if replacing `old_step` with `new_step` renames a variable."""

    def get_output_name(step: Step | None, counterpart_step: Step | None) -> str:
        if step is not None:
            return step.output_name
        return counterpart_step.variable if isinstance(counterpart_step, Define) else ""

    old_name, new_name = get_output_name(old_step, new_step), get_output_name(new_step, old_step)
    if (
        isinstance(old_step, Define)
        and isinstance(new_step, Define)
        and old_step.variable != new_step.variable
    ):
        return None
    return (old_name, new_name) if old_name and new_name and old_name != new_name else None
