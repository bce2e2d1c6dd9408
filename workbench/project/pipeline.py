"""Applies a Project's steps to its source, reusing the datasets of earlier runs."""

from dataclasses import dataclass

from workbench.data.dataset import Dataset
from workbench.data.source import Source
from workbench.data.steps.cell_edit import CellEditStep
from workbench.data.steps.step import Step
from workbench.errors import UserError
from workbench.progress import report_progress
from workbench.project.project import Project


class StepError(UserError):
    def __init__(self, index: int, step: Step, cause: UserError) -> None:
        super().__init__(f"Step {index + 1} ({step.describe()}) cannot be applied. {cause}")
        self.index, self.cause = index, cause


@dataclass(frozen=True, eq=False)
class PipelineResult:
    """The dataset before the first step and after each step, up to the first step that fails."""

    source: Source
    steps: tuple[Step, ...]
    intermediate_datasets: tuple[Dataset, ...]
    step_error: StepError | None = None

    @property
    def data(self) -> Dataset:
        return self.intermediate_datasets[-1]

    def is_current_for(self, project: Project) -> bool:
        return self.source is project.source and self.steps == project.steps

    def get_reusable_datasets(self, project: Project) -> tuple[Dataset, ...]:
        """Return the leading datasets that `project` shares with this result."""
        if self.source is not project.source:
            return ()
        step_pairs = zip(self.steps, project.steps, strict=False)
        common_count = next(
            (index for index, (own_step, step) in enumerate(step_pairs) if own_step != step),
            min(len(self.steps), len(project.steps)),
        )
        return self.intermediate_datasets[: common_count + 1]


def run_pipeline(project: Project, *previous_results: PipelineResult | None) -> PipelineResult:
    """Apply the steps of `project` after the longest prefix that `previous_results` hold."""
    prefixes = [result.get_reusable_datasets(project) for result in previous_results if result]
    longest_prefix = max(prefixes, key=len, default=())
    datasets = list(longest_prefix or [project.source.data])
    for index in range(len(datasets) - 1, len(project.steps)):
        step = project.steps[index]
        report_progress(stage="Applying steps")
        try:
            if step.get_input_columns() and not isinstance(step, CellEditStep):
                project.source.check_ambiguities_resolved(step.get_input_columns(), datasets[-1])
            datasets.append(step.apply_to_dataset(datasets[-1]))
        except UserError as error:
            return PipelineResult(
                project.source, project.steps, tuple(datasets), StepError(index, step, error)
            )
    return PipelineResult(project.source, project.steps, tuple(datasets))
