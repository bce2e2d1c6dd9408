"""Captures a page as a ViewSpec, and builds the page of a ViewSpec."""

from dataclasses import replace

from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.project import Project
from workbench.project.view_id import ViewId
from workbench.project.view_spec import ViewSpec
from workbench.report.page import Page
from workbench.report.registry import VIEWS, build_complete_page
from workbench.report.view import ModelScope


class MissingModelError(UserError):
    """A model of a ViewSpec was deleted, or has no outcome."""


def capture_view_spec(project: Project, view_id: ViewId) -> ViewSpec:
    """Return the view's current models and stored settings. A default stays a default."""
    view = VIEWS[view_id]
    settings = project.view_settings.select_view(view_id, view.settings_types)
    if view.hidden_models is None:
        is_single = view.model_scope == ModelScope.ACTIVE
        return ViewSpec(view_id, (project.active_model_id,) if is_single else (), settings)
    model_ids = project.list_shown_model_ids(settings.get_value(view.hidden_models))
    model_ids.sort(key=lambda model_id: model_id != project.active_model_id)
    return ViewSpec(view_id, tuple(model_ids), settings.with_value(view.hidden_models, ()))


def capture_page_spec(page: Page) -> ViewSpec:
    """Like `capture_view_spec`, but also store the plot and each selection that `page` shows.

    The spec then keeps its variables when the defaults change, and has no unresolved settings.
    """
    project = page.project
    for setting, value in page.resolved_choices.items():
        project = project.with_setting(setting, value)
    if page.figure_subject:
        project = project.with_plot(page.view, page.figure_subject.plot)
    return capture_view_spec(project, page.view)


def apply_view_spec(project: Project, spec: ViewSpec) -> Project:
    """Return `project` with the active model and the settings with which the view shows `spec`."""
    view = VIEWS[spec.view]
    subject = "The model" if len(spec.model_ids) == 1 else "A model"
    if not set(spec.model_ids) <= set(project.model_ids):
        raise MissingModelError(f"{subject} that this item shows has been deleted.")
    settings = project.view_settings.with_view(spec.view, view.settings_types, spec.settings)
    if view.hidden_models and spec.model_ids:
        if any(project.get_model(other).formula.outcome is None for other in spec.model_ids):
            raise MissingModelError(f"{subject} that this item shows has no outcome.")
        hidden_ids = tuple(other for other in project.model_ids if other not in spec.model_ids)
        settings = settings.with_value(view.hidden_models, hidden_ids)
    active_model_id = next(iter(spec.model_ids), project.active_model_id)
    return replace(project, active_model_id=active_model_id, view_settings=settings)


def build_spec_page(spec: ViewSpec, analysis: Analysis) -> Page:
    """Build the page of `spec`. Raise UserError if it cannot be built or has no content."""
    project = apply_view_spec(analysis.project, spec)
    return build_complete_page(spec.view, analysis.with_project(project))
