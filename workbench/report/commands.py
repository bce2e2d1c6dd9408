"""Commands that a page's buttons send to the window."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.data.arrays import Ints
from workbench.data.source import ImportIssue, Resolution, Source
from workbench.project.project import Project
from workbench.report.items import PageCommand


@dataclass(frozen=True, eq=False)
class ShowRows(PageCommand):
    """Restrict the data grid to the rows at `row_indices`."""

    row_indices: Ints


@dataclass(frozen=True)
class AddStep(PageCommand):
    """Open the dialog of a new step."""

    step_type: str
    variable: str = ""


@dataclass(frozen=True)
class EditStep(PageCommand):
    step_index: int


@dataclass(frozen=True)
class ResolveImportIssue(PageCommand):
    source: Source
    issue: ImportIssue
    resolution: Resolution


@dataclass(frozen=True)
class RefitWithoutSelection(PageCommand):
    """Add a copy of the active model that excludes the selected rows."""


@dataclass(frozen=True)
class ChoosePredictionFile(PageCommand):
    """Prompt for a second data file, whose rows are predicted."""


@dataclass(frozen=True)
class SaveScript(PageCommand):
    """Prompt for a path and save the R script."""


@dataclass(frozen=True)
class UpdateProject(PageCommand):
    """`transform` may receive a newer project than the page's, so it sets only its fields."""

    transform: Callable[[Project], Project]
