"""A copy of a project that holds only the rows and columns in use, and a list of its contents."""

from dataclasses import dataclass, replace

from workbench.data.dataset import Dataset
from workbench.data.id_columns import find_id_columns
from workbench.data.source import Source
from workbench.data.steps.reshape import Wider
from workbench.data.steps.transpose import Transpose
from workbench.errors import UserError, format_count, format_list
from workbench.formats.common.cell_parsing import is_number
from workbench.language.tree import find_variable_names
from workbench.project.analysis import Analysis
from workbench.project.prediction_data import with_steps_applied
from workbench.project.project import Project
from workbench.project.redaction import build_export_issues
from workbench.project.reduction import (
    Reduction,
    can_keep_derivation,
    describe_fold_differences,
    reduce_analysis,
    reduce_column,
)
from workbench.project.reference_updates import without_levels
from workbench.project.report import KeyPart, LiveNumber, Report, ReportText, Span
from workbench.project.usage import (
    compute_usage,
    contains_any_value,
    find_model_columns,
    find_report_columns,
    get_fits,
)
from workbench.project.view_settings.model import PredictionInput, PredictSettings

_MAX_LISTED_COLUMNS = 50


@dataclass(frozen=True)
class SharedCopy:
    project: Project
    omitted_row_count: int
    omitted_names: tuple[str, ...]  # of the final dataset and the source
    applied_steps: tuple[str, ...]  # descriptions of the steps that are applied and removed
    warning: str  # how the results differ from the original's; usually empty

    def describe_contents(self) -> dict[str, str]:
        """Map a heading to the description of each part of the copy."""
        project = self.project
        excluded_rows = {row for model in project.models for row in model.excluded_rows}
        data_text = describe_dataset(project.source.data)
        if excluded_rows:
            data_text += f" This includes {format_count(len(excluded_rows), 'row')} that a model "
            data_text += "excludes; an Exclude rows step would leave them out."
        omitted_parts = [
            self.omitted_row_count and format_count(self.omitted_row_count, "dropped row"),
            self.omitted_names
            and f"{format_count(len(self.omitted_names), 'column')} "
            f"({format_list(self.omitted_names, _MAX_LISTED_COLUMNS)})",
        ]
        contents = {
            "Data": data_text,
            "Prediction data": describe_dataset(project.prediction_source.data)
            if project.prediction_source
            else "",
            "Models": "\n".join(
                f"{project.get_model_name(index)}: {model.formula.text}"
                for index, model in enumerate(project.models)
                if model.variable_names
            ),
            "Report": "Its text, captions and "
            f"{format_count(len(project.report.all_items), 'item')}."
            if project.report.blocks
            else "",
            "Steps": "\n".join(step.describe() for step in project.steps),
            "Already applied": "\n".join(self.applied_steps),
            "Left out": format_list(filter(None, omitted_parts)),
            "Warning": self.warning,
        }
        return {heading: text for heading, text in contents.items() if text}


def describe_dataset(data: Dataset) -> str:
    """Return the size of `data` and the name of every column."""
    name_list = format_list(data.names, len(data.columns))
    return f"{data.size_text}: {name_list}." if name_list else f"{data.size_text}."


def build_shared_copy(analysis: Analysis) -> SharedCopy:
    project, data = analysis.project, analysis.data
    report_names = find_report_columns(analysis)
    analysis.check_ambiguities_resolved([*find_model_columns(analysis), *report_names])
    if not get_fits(analysis):
        raise UserError(
            "A copy to share holds the variables that the models use, and no model can be fitted. "
            "Fit a model first."
        )
    shape_names = [name for name, column in data.columns.items() if column.shapes is not None]
    reduction = reduce_analysis(
        analysis, [*_find_derivation_inputs(analysis), *report_names, *shape_names[:1]]
    )
    reduced_project, reduced_data = reduction.analysis.project, reduction.analysis.data
    applied_text = "; ".join(reduction.applied_steps)
    description_parts = [
        project.description,
        applied_text and f"Steps already applied to the data of this copy: {applied_text}.",
    ]
    removed_levels = _find_removed_levels(analysis, reduced_data)
    shared_project = replace(
        reduced_project,
        source=replace(reduced_project.source, issues=tuple(build_export_issues(analysis))),
        view_settings=without_levels(project.view_settings, removed_levels),
        report=_mask_cell_keys(
            without_levels(project.report, removed_levels), analysis, removed_levels
        ),
        prediction_source=_reduce_prediction_source(analysis, reduction),
        description=" ".join(filter(None, description_parts)),
    )
    datasets = analysis.pipeline_result.intermediate_datasets
    return SharedCopy(
        shared_project,
        sum(
            max(0, len(before) - len(after))
            for step, before, after in zip(project.steps, datasets, datasets[1:], strict=False)
            if not isinstance(step, Wider | Transpose)
        ),
        tuple(
            name
            for name in dict.fromkeys([*project.source.data.names, *data.names])
            if name not in reduced_data and name not in reduced_project.source.data
        ),
        reduction.applied_steps,
        describe_fold_differences(analysis, reduction),
    )


def _find_derivation_inputs(analysis: Analysis) -> set[str]:
    """Return the models' columns and those they are derived from, which predictions vary."""
    data, names = analysis.data, set[str]()
    pending_names = list(find_model_columns(analysis))
    while pending_names:
        if (name := pending_names.pop()) not in names:
            names.add(name)
            expression = data.derivations.get(name)
            if expression is not None and can_keep_derivation(expression, data):
                pending_names += find_variable_names(expression)
    return names


def _find_report_id_columns(analysis: Analysis, prediction_source: Source) -> set[str]:
    """Return the ID columns of `prediction_source` that the report's predictions show."""
    project = analysis.project
    models = (
        project.models_by_id.get(model_id)
        for item in project.report.all_items
        if item.view_spec.settings.get_group(PredictSettings).input_type == PredictionInput.FILE
        and not item.is_figure
        for model_id in item.view_spec.model_ids
    )
    return {
        name
        for model in filter(None, models)
        for name in find_id_columns(prediction_source.data, model.formula.column_names)
    }


def _reduce_prediction_source(analysis: Analysis, reduction: Reduction) -> Source | None:
    """Apply the steps before the cut to the prediction data, and keep the columns in use."""
    project = analysis.project
    if (source := project.prediction_source) is None:
        return None
    applied_project = replace(project, steps=project.steps[: reduction.cut_index])
    data = with_steps_applied(analysis.with_project(applied_project), source.data)
    used_names = {*reduction.analysis.project.source.data.names, *reduction.analysis.data.names}
    used_names |= _find_report_id_columns(analysis, source)
    source.check_ambiguities_resolved(used_names)
    columns = {
        name: reduce_column(column) for name, column in data.columns.items() if name in used_names
    }
    if not columns:
        return None
    return Source(Dataset(frozendict(columns), data.row_numbers), source.file_name)


def _mask_cell_keys(report: Report, analysis: Analysis, removed_levels: set[str]) -> Report:
    """Clear the key of each live number whose plain label is a removed level of a used column."""
    names = find_model_columns(analysis) | find_report_columns(analysis)
    usage = compute_usage(analysis.pipeline_result, names)
    datasets = analysis.pipeline_result.intermediate_datasets
    private_labels = removed_levels.intersection(
        level
        for data, used_names in zip(datasets, usage.column_names, strict=True)
        for name in used_names
        for level in data[name].levels
    )

    def mask_span(span: Span) -> Span:
        if isinstance(span, LiveNumber) and any(
            contains_any_value(part.text, private_labels) for part in span.cell_key
        ):
            return replace(span, cell_key=(KeyPart(),))
        return span

    for block in report.blocks:
        if isinstance(block, ReportText):
            report = report.update_block(block.block_id, spans=tuple(map(mask_span, block.spans)))
    return report


def _find_removed_levels(analysis: Analysis, reduced_data: Dataset) -> set[str]:
    """Return the levels, other than numbers, of any step's data that the copy does not have."""
    all_levels = {
        id(column.levels): column.levels
        for data in analysis.pipeline_result.intermediate_datasets
        for column in data.columns.values()
    }
    retained_levels = (column.levels for column in reduced_data.columns.values())
    removed_levels = set[str]().union(*all_levels.values()).difference(*retained_levels)
    return {level for level in removed_levels if level and not is_number(level)}
