"""Edits a report item with the controls of its own view."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from workbench.errors import UserError
from workbench.project.project import Project
from workbench.project.report import BlockId, ReportItem
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.compare import RegressionTableSettings
from workbench.project.view_settings.model import SummarySettings
from workbench.project.view_spec import ViewSpec
from workbench.report.commands import UpdateProject
from workbench.report.controls import Control, ControlRow
from workbench.report.items import Action, Note
from workbench.report.page import Page
from workbench.report.registry import VIEWS
from workbench.report.view import ModelScope, Section
from workbench.report.view_specs import apply_view_spec, capture_view_spec

type Transform = Callable[[Project], Project]

_MAX_FORM_LABEL_LENGTH = 11  # a longer label would be elided in the label column of a form
# These controls would replace the item by another one, or duplicate its caption.
_OMITTED_CONTROL_KEYS = frozenset(
    {
        str(SettingKey(SummarySettings, "use_r_layout")),
        str(SettingKey(RegressionTableSettings, "title")),
        "plot",
    }
)


def edit_item(block_id: BlockId, transform: Transform, project: Project) -> Project:
    """Apply `transform` as if the item's view were shown, and store its settings in the item.

    The window's own settings and active model stay as they are. Group colours are shared.
    """
    item = project.report.find_block(block_id)
    if not isinstance(item, ReportItem):
        return project
    edited_project = transform(apply_view_spec(project, item.view_spec))
    spec = capture_view_spec(edited_project, item.view_spec.view)
    return replace(
        edited_project,
        active_model_id=project.active_model_id,
        view_settings=replace(
            project.view_settings, group_colours=edited_project.view_settings.group_colours
        ),
        report=project.report.update_block(block_id, view_spec=spec),
    )


def set_item_spec(block_id: BlockId, spec: ViewSpec, project: Project) -> Project:
    return replace(project, report=project.report.update_block(block_id, view_spec=spec))


def _build_model_control(item: ReportItem, project: Project) -> Control | None:
    """Unlike a view's own selector, this also works if one of the item's models is deleted."""
    scope, model_ids = VIEWS[item.view_spec.view].model_scope, item.view_spec.model_ids
    available_ids = project.list_shown_model_ids() or list(project.model_ids)
    if scope == ModelScope.ALL or available_ids == list(model_ids[:1]) == list(model_ids):
        return None
    is_descriptive = VIEWS[item.view_spec.view].section == Section.EXPLORE
    is_multiple = scope == ModelScope.SELECTED

    def select_models(project: Project, value: str) -> Project:
        current_item = project.report.find_block(item.block_id)
        selected_ids = tuple(map(int, json.loads(value) if is_multiple else [value]))
        if not (isinstance(current_item, ReportItem) and selected_ids):
            raise UserError("Select at least one model.")
        spec = replace(current_item.view_spec, model_ids=selected_ids)
        return set_item_spec(item.block_id, spec, project)

    values = [str(model_id) for model_id in model_ids if model_id in available_ids]
    return Control(
        "several" if is_multiple else "choice",
        "item models",
        "Models" if is_multiple else "Weights of" if is_descriptive else "Model",
        json.dumps(values) if is_multiple else "".join(values),
        select_models,
        [
            (str(model_id), project.get_model_name(project.model_ids.index(model_id)))
            for model_id in available_ids
        ],
    )


def _iter_view_controls(item: ReportItem, page: Page) -> Iterator[ControlRow]:
    """Yield the control rows of `page` that affect `item`, redirected to the item's settings."""
    omitted_keys = _OMITTED_CONTROL_KEYS | {str(VIEWS[page.view].hidden_models)}
    selection_keys = set(map(str, page.resolved_choices))

    def redirect_control(control: Control | Action) -> Control | Action | None:
        if isinstance(control, Action):
            if not isinstance(control.command, UpdateProject):
                return None
            transform = partial(edit_item, item.block_id, control.command.transform)
            return replace(control, command=UpdateProject(transform))

        def apply_value(project: Project, value: str) -> Project:
            return edit_item(
                item.block_id, lambda shown: control.apply_value(shown, value), project
            )

        return None if control.key in omitted_keys else replace(control, apply_value=apply_value)

    rows = [row for row in page.items if isinstance(row, ControlRow)]
    if item.is_figure:
        selections = [
            control
            for row in rows
            for control in row.controls
            if isinstance(control, Control) and control.key in selection_keys
        ]
        rows = [ControlRow(selections)]
        title = ""  # a note among the figure's options is the title of the next row
        for entry in (*page.figure_items, *page.figure_option_items):
            if isinstance(entry, ControlRow):
                rows.append(replace(entry, disclosure=entry.disclosure or title))
            title = entry.text if isinstance(entry, Note) else ""
    for row in rows:
        yield replace(row, controls=list(filter(None, map(redirect_control, row.controls))))


def _has_short_labels(row: ControlRow) -> bool:
    return all(
        isinstance(control, Control) and len(control.label) <= _MAX_FORM_LABEL_LENGTH
        for control in row.controls
    )


def build_item_controls(item: ReportItem, page: Page | None, project: Project) -> list[ControlRow]:
    """Return the settings of `item`, whose page is `page` unless that cannot be built."""
    rows = [
        ControlRow(list(filter(None, [_build_model_control(item, project)]))),
        *(_iter_view_controls(item, page) if page else ()),
    ]
    return [
        replace(row, is_form=row.is_form or _has_short_labels(row)) for row in rows if row.controls
    ]
