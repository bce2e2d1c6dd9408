"""The settings of the command line's --content names."""

from dataclasses import dataclass

from workbench.project.view_id import ViewId
from workbench.project.view_settings.base import Settings


@dataclass(frozen=True)
class ContentSettings(Settings):
    """The view that a name such as "describe" exports: the tab selected in a format-1 project."""

    views: frozendict[str, ViewId] = frozendict()
