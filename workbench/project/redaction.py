"""Step descriptions and import notices for export, without the text of unused cells."""

import re

from workbench.data.answer_scales import find_scale_levels
from workbench.data.non_response import is_non_response_label
from workbench.data.source import ImportIssue
from workbench.data.steps.cell_edit import CellEditStep
from workbench.errors import format_list, quote_text
from workbench.project.analysis import Analysis
from workbench.project.pipeline import PipelineResult
from workbench.project.usage import (
    compute_usage,
    contains_any_value,
    find_model_columns,
    find_removed_values,
    find_surviving_rows,
    is_row_selection,
)

_QUOTED_TEXT_PATTERN = re.compile(r"“.*?”(?!\w)", re.DOTALL)
_MASK = quote_text("…")


def describe_step_for_export(pipeline_result: PipelineResult, step_index: int) -> str:
    """Describe the step; by its input columns only if it names a value of a dropped row."""
    step = pipeline_result.steps[step_index]
    description = step.describe()
    if not contains_any_value(description, find_removed_values(pipeline_result, step_index)):
        return description
    input_list = format_list(dict.fromkeys(step.get_input_columns()))
    if is_row_selection(step):
        return f"Keep rows by a condition on {input_list}"
    if step.output_name and step.output_name not in step.get_input_columns():
        return f"Derive {step.output_name} from {input_list}"
    return f"Change {input_list}"


def build_export_issues(analysis: Analysis) -> list[ImportIssue]:
    """Return the import notices, without those on columns that no model needs.

    Quoted text is masked unless it is a name or a standard answer, or is known to be in use.
    """
    source, pipeline_result = analysis.project.source, analysis.pipeline_result
    used_names = compute_usage(pipeline_result, find_model_columns(analysis)).column_names[0]
    has_all_cells = len(find_surviving_rows(pipeline_result, 0)) == len(source.data) and not any(
        isinstance(step, CellEditStep) for step in pipeline_result.steps
    )
    names = (*source.data.names, source.file_name, source.import_metadata.table)
    quoted_names = set(map(quote_text, names))

    def is_public_text(quoted_text: str, issue: ImportIssue) -> bool:
        text = quoted_text[1:-1]
        return (
            quoted_text in quoted_names
            or not any(map(str.isalnum, text))
            or is_non_response_label(text)
            or any(
                text in source.data[name].levels
                for name in used_names.intersection(issue.columns)
                if find_scale_levels(source.data[name].levels)
            )
        )

    def mask_cell_text(issue: ImportIssue) -> str:
        if issue.columns and has_all_cells and used_names.issuperset(issue.columns):
            return issue.message
        return _QUOTED_TEXT_PATTERN.sub(
            lambda match: match[0] if is_public_text(match[0], issue) else _MASK, issue.message
        )

    return [
        ImportIssue(mask_cell_text(issue))
        for issue in source.get_unresolved_issues(analysis.data)
        if not issue.columns or used_names.intersection(issue.columns)
    ]
