"""Selection of the models that a multi-model view includes."""

import json
import re

from workbench.data.dataset import make_unique_names
from workbench.errors import UserError, format_count, quote_text
from workbench.project.project import Project
from workbench.project.references import ModelId
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.compare import CommonRowsSettings, ModelSelection
from workbench.report.fold_descriptions import describe_sample
from workbench.report.page import Page
from workbench.stats.comparison import (
    get_incomparability_reason,
    has_different_rows,
    has_equal_rows,
)
from workbench.stats.fit import FittedModel
from workbench.stats.spec import ModelSpec

HIDDEN_MODELS = SettingKey(ModelSelection, "hidden_models")


def quote_model_name(name: str) -> str:
    """Prepare `name` for a sentence. Any name but a default one could be read as part of it."""
    return name if re.fullmatch(r"Model \d+", name) else quote_text(name)


def get_model_ids(project: Project) -> dict[str, ModelId]:
    """Map a unique name for each model that has an outcome to its id."""
    model_ids = project.list_shown_model_ids()
    names = (project.get_model_name(project.model_ids.index(model_id)) for model_id in model_ids)
    return dict(zip(make_unique_names(names), model_ids, strict=True))


def add_model_selection_control(
    page: Page, setting: SettingKey = HIDDEN_MODELS
) -> dict[str, ModelSpec]:
    """Add the model selector, and return the selected models by name.

    The default is every model with an outcome; `setting` lists the deselected ones. A
    model that fails to fit is omitted and reported in `page.omission_messages`.
    """
    project = page.project
    names_by_id = {model_id: name for name, model_id in get_model_ids(project).items()}
    if not names_by_id:
        page.require_fit()
    selected_ids = project.list_shown_model_ids(project.view_settings.get_value(setting))
    if len(names_by_id) > 1:

        def apply_selection(project: Project, value: str) -> Project:
            shown_ids = set(map(int, json.loads(value)))
            return project.with_setting(setting, tuple(sorted(names_by_id.keys() - shown_ids)))

        page.add_control(
            "several",
            str(setting),
            "Models",
            json.dumps(list(map(str, selected_ids))),
            apply_selection,
            options=[(str(model_id), name) for model_id, name in names_by_id.items()],
        )
    page.analysis.data  # noqa: B018 - raises StepError, which applies to all models
    models, error_messages = {}, []
    for model_id in selected_ids:
        name = names_by_id[model_id]
        try:
            fit = page.analysis.get_fit(project.get_model(model_id))
            fit.inference  # noqa: B018 - computing the robust covariance can also raise
            models[name] = project.get_model(model_id)
        except UserError as error:
            error_messages.append(f"{quote_model_name(name)} is left out. {error}")
    if not models:
        raise UserError(error_messages[0])
    page.omission_messages += error_messages
    return models


def add_common_rows_control(
    page: Page, models: dict[str, ModelSpec]
) -> tuple[dict[str, FittedModel], str]:
    """Return the fits for a table of `models`, and a note if they are refitted on common rows.

    The views share the setting. Outside a settings panel, it has a control only if the rows differ.
    """
    fits = {name: page.analysis.get_fit(spec) for name, spec in models.items()}
    is_one_sample = has_equal_rows(fits.values())
    if len(fits) == 1 or (is_one_sample and not page.has_settings_panel):
        return fits, ""
    setting = SettingKey(CommonRowsSettings, "use_common_rows")
    labels = {False: "Each model’s own", True: "Common to all"}
    if not page.add_choice_control(setting, "Rows", labels) or is_one_sample:
        return fits, ""
    specs = list(models.values())
    fits = dict(zip(models, page.analysis.fit_on_rows_of(specs, specs), strict=True))
    samples = {describe_sample(fit, is_common=True) for fit in fits.values()}
    row_count = next(iter(fits.values())).row_count
    sample = samples.pop() if len(samples) == 1 else format_count(row_count, "common row")
    return fits, f"All models use their {sample}."


def get_comparison_fits(
    page: Page, models: dict[str, ModelSpec], displayed_fits: dict[str, FittedModel]
) -> dict[str, FittedModel]:
    """Return `displayed_fits`, refitted if necessary so that comparable ones use the same rows."""
    if not has_different_rows(displayed_fits.values()):
        return displayed_fits
    return dict(zip(models, page.analysis.fit_on_common_rows(list(models.values())), strict=True))


def filter_comparable_models(page: Page, models: dict[str, ModelSpec]) -> dict[str, ModelSpec]:
    """Return the `models` whose prediction errors are on the same scale as the active model's."""
    reference_model = (
        page.project.model if page.project.model in models.values() else next(iter(models.values()))
    )
    reasons = {
        name: get_incomparability_reason(
            page.analysis.get_fit(reference_model), page.analysis.get_fit(spec)
        )
        for name, spec in models.items()
    }
    page.omission_messages += [
        f"{quote_model_name(name)} cannot be scored beside the current model: {reason}."
        for name, reason in reasons.items()
        if reason
    ]
    return {name: spec for name, spec in models.items() if not reasons[name]}
