"""Looks up the views by id, and builds their pages."""

import re
from collections.abc import Callable
from functools import cache, partial

from workbench.data.source import AmbiguousImportError
from workbench.errors import UserError, quote_text
from workbench.files import get_resource_path
from workbench.language.formula import Formula
from workbench.project.analysis import Analysis
from workbench.project.pipeline import StepError
from workbench.project.project import Project
from workbench.project.view_id import ViewId
from workbench.report.commands import EditStep, ResolveImportIssue, UpdateProject
from workbench.report.controls import ControlRow
from workbench.report.fix_actions import (
    build_suggested_fix_actions,
    create_formula_action,
    create_model_action,
)
from workbench.report.items import Action, Note
from workbench.report.page import EmptyViewError, Page
from workbench.report.view import View
from workbench.report.view_list import VIEW_LIST

MAX_OMISSION_MESSAGES = 6
VIEWS = frozendict((view.id, view) for view in VIEW_LIST)


def build_complete_page(view_id: ViewId, analysis: Analysis) -> Page:
    """Build a page for export. Unlike `render_view`, raise UserError if it fails or is empty."""
    view = VIEWS[view_id]
    page = Page(analysis, True, view.id, view.settings_types)
    try:
        _populate_page(view, page)
    except EmptyViewError as reason:
        raise UserError(
            f"The view {quote_text(view.title)} has nothing to export. {reason}"
        ) from None
    return page


def list_offered_views(analysis: Analysis) -> tuple[ViewId, ...]:
    """Return the views that can serve the data and the active model. Worker threads only."""
    return tuple(view.id for view in VIEWS.values() if view.is_available(analysis))


def _populate_page(view: View, page: Page) -> None:
    if reason := view.get_unavailable_reason(page.analysis):
        raise EmptyViewError(reason)
    view.build_page(page)


def render_view(
    view_id: ViewId,
    analysis: Analysis,
    include_slow_results: bool = True,
    add_content: Callable[[Page], None] | None = None,
) -> Page:
    """Build the page of a view. A UserError ends the page with its message and suggested fixes.

    `add_content` adds what a higher layer computes from the other views, as the R script is.
    """
    view = VIEWS[view_id]
    page = Page(analysis, include_slow_results, view.id, view.settings_types)
    try:
        _populate_page(view, page)
        if add_content:
            add_content(page)
    except EmptyViewError as reason:
        page.add_note(str(reason), "reading", title="Next step")
    except UserError as error:
        page.add_note(str(error), "problem", *_build_fix_actions(error, analysis))
    if (
        page.omission_messages
    ):  # insert directly below the leading controls, so that it is read first
        insert_index = next(
            (index for index, item in enumerate(page.items) if not isinstance(item, ControlRow)), 0
        )
        page.items.insert(
            insert_index, Note("\n".join(page.omission_messages[:MAX_OMISSION_MESSAGES]), "advice")
        )
    return page


def _build_fix_actions(error: UserError, analysis: Analysis) -> list[Action]:
    model = analysis.project.model
    if isinstance(error, StepError):
        cause_actions = (
            _build_fix_actions(error.cause, analysis)
            if isinstance(error.cause, AmbiguousImportError)
            else []
        )
        remove_action = Action(
            "Remove the step",
            UpdateProject(partial(Project.with_step, step=None, index=error.index)),
        )
        return cause_actions or [
            Action("Edit the step…", command=EditStep(error.index)),
            remove_action,
        ]
    if isinstance(error, AmbiguousImportError):
        return [
            Action(fix.label, command=ResolveImportIssue(error.source, error.issue, fix))
            for fix in error.issue.resolutions
        ]
    actions = build_suggested_fix_actions(error)
    if error.variable in model.formula.column_names:
        actions.append(
            create_formula_action(
                f"Remove {error.variable}", partial(Formula.remove_column, name=error.variable)
            )
        )
    for field_name in ("weights", "cluster"):
        if error.variable and getattr(model, field_name) == error.variable:
            actions.append(
                create_model_action(f"Use no {field_name.rstrip('s')}s", **{field_name: ""})
            )
    return actions


@cache
def read_view_documentation(view_id: ViewId) -> str:
    """Return the section of docs/views.md for the view as Markdown, or "" if there is none."""
    manual = get_resource_path("docs", "views.md").read_text("utf-8")
    section = re.search(
        rf"^## {re.escape(VIEWS[view_id].title)}\n(.*?)(?=^## |\Z)",
        manual,
        re.MULTILINE | re.DOTALL,
    )
    return section[1].strip() if section else ""
