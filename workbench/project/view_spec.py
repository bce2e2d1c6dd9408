"""A saved description of one page, which is independent of what the window shows."""

from dataclasses import dataclass, field

from workbench.project.references import ModelId
from workbench.project.view_id import ViewId
from workbench.project.view_settings.base import ViewSettings


@dataclass(frozen=True)
class ViewSpec:
    """`report.view_specs` captures and renders it; `reference_updates` applies renames to it.

    The first of `model_ids` acts as the active model. A view of several models shows them in the
    project's order. The id of a removed model stays, so that rendering reports it.
    """

    view: ViewId
    model_ids: tuple[ModelId, ...] = ()
    settings: ViewSettings = field(default_factory=ViewSettings)
