"""The input controls of a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from workbench.project.project import Project
from workbench.report.items import Action


@dataclass(frozen=True)
class Control:
    """An input control of a view. `apply_value` parses the text of a new value."""

    kind: Literal["choice", "several", "check", "entry", "lines", "slider"]
    key: str
    label: str
    value: str
    apply_value: Callable[[Project, str], Project]
    options: Sequence[tuple[str, str]] = ()  # (value, label) pairs
    hint: str = ""


@dataclass(frozen=True)
class ControlRow:
    controls: Sequence[Control | Action]
    hint: str = ""
    disclosure: str = ""  # if set, the row is collapsed under a button with this title
    is_form: bool = False  # if True, each control has a line of its own, and the labels align
