"""Generates the part of the script that reads the data and applies the steps.

The script reads the source files if R gives the imported values and the steps' code holds no value
of a dropped row. Otherwise it reads a data file with only the rows and columns in use.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.data.column import Kind
from workbench.data.dataset import Dataset
from workbench.data.r_syntax import format_r_value
from workbench.data.source import Source
from workbench.data.steps.cell_edit import CellEditStep
from workbench.data.steps.join import Join
from workbench.project.analysis import Analysis
from workbench.project.pipeline import PipelineResult
from workbench.project.redaction import describe_step_for_export
from workbench.project.reduction import describe_fold_differences, reduce_analysis
from workbench.project.usage import (
    compute_usage,
    find_case_keys,
    find_model_columns,
    find_removed_values,
    find_surviving_rows,
)
from workbench.rscript.formatting import format_comment
from workbench.rscript.loading import (
    PENDING_CHECKSUM,
    compute_checksum,
    format_data_file_line,
    generate_source_code,
)
from workbench.rscript.rds import encode_data_frame, format_r_time_zone


@dataclass(frozen=True)
class ScriptLocation:
    script_path: Path
    data_file_name: str  # used only if the script needs a data file


@dataclass(frozen=True)
class DataFile:
    data: Dataset
    content: bytes  # empty in a preview


@dataclass(frozen=True)
class DataSection:
    lines: list[str]
    analysis: Analysis  # whose final dataset is the data frame `d` that `lines` create
    data_file: DataFile | None = None


def generate_data_section(
    analysis: Analysis,
    location: ScriptLocation | None,
    extra_names: Collection[str],
    keep_unfitted_rows: bool,
) -> DataSection:
    """`location` is None for a preview, which assumes that the script is beside the sources.

    `extra_names` are the final columns that the script reads, besides those of the models.
    """
    script_path = location.script_path if location else None
    if lines := _generate_direct_code(analysis, script_path, extra_names):
        return DataSection(lines, analysis)
    reduction = reduce_analysis(analysis, extra_names, keep_unfitted_rows)
    pipeline_result = reduction.analysis.pipeline_result
    data = pipeline_result.source.data
    content = encode_data_frame(data) if location else b""
    read_line = (
        format_data_file_line(location.data_file_name, compute_checksum(content))
        if location
        else format_data_file_line("data.rds", PENDING_CHECKSUM)
    )
    lines = [format_comment(f"The data file holds only what the analysis uses: {data.size_text}.")]
    if reduction.applied_steps:
        lines.append("# These steps are already applied to it:")
        lines += [format_comment(f"- {description}") for description in reduction.applied_steps]
    lines += [read_line, *_generate_time_zone_code(data)]
    for step, input_data in zip(
        pipeline_result.steps, pipeline_result.intermediate_datasets, strict=False
    ):
        lines += ["", format_comment(step.describe()), *step.generate_r_code(input_data)]
    if location is None:  # a preview reuses the cached fits
        return DataSection(lines, analysis, DataFile(data, content))
    if warning := describe_fold_differences(analysis, reduction):
        lines.append(f"warning({format_r_value(warning)}, call. = FALSE)")
    return DataSection(lines, reduction.analysis, DataFile(data, content))


def _generate_time_zone_code(data: Dataset) -> list[str]:
    time_columns = [column for column in data.columns.values() if column.kind == Kind.TIME]
    if not time_columns:
        return []
    return [
        f"Sys.setenv(TZ = {format_r_value(format_r_time_zone(time_columns[0]))})"
        "  # the zone in which R reads a typed time"
    ]


def _select_source_columns(source: Source, names: Collection[str]) -> Source:
    data = source.data.select_columns(name for name in source.data.names if name in names)
    return replace(source, data=data)


def _generate_direct_code(
    analysis: Analysis, script_path: Path | None, extra_names: Collection[str]
) -> list[str]:
    """Return R lines that read the source files and apply the steps, or [] if they cannot."""
    pipeline_result = analysis.pipeline_result
    final_names = find_model_columns(analysis).union(extra_names, *find_case_keys(analysis))
    usage, source = compute_usage(pipeline_result, final_names), pipeline_result.source
    source = _select_source_columns(source, usage.column_names[0] or source.data.names)
    if not (lines := generate_source_code(source, "d", script_path)):
        return []
    for index in usage.step_indices:
        step, input_data = (
            pipeline_result.steps[index].select_outputs(usage.column_names[index + 1]),
            pipeline_result.intermediate_datasets[index],
        )
        lines += ["", format_comment(describe_step_for_export(pipeline_result, index))]
        if isinstance(step, Join):
            added_names = {
                name: right_name
                for name, right_name in step.map_added_names(input_data).items()
                if name in usage.column_names[index + 1]
            }
            right_names = {step.right_key, *added_names.values()}
            step = replace(
                step, right_source=_select_source_columns(step.right_source, right_names)
            )
            join_lines = generate_source_code(step.right_source, "other", script_path)
            if not join_lines or step.map_added_names(input_data) != added_names:
                return []
            lines += join_lines
        step_lines = step.generate_r_code(input_data)
        if _has_removed_value(pipeline_result, index, "\n".join(step_lines)):
            return []
        lines += step_lines
    return lines


def _has_removed_value(pipeline_result: PipelineResult, step_index: int, code: str) -> bool:
    """Whether the step's R `code` holds a value of a dropped row."""
    step = pipeline_result.steps[step_index]
    if isinstance(step, CellEditStep):
        before, after = pipeline_result.intermediate_datasets[step_index : step_index + 2]
        surviving_numbers = after.row_numbers[find_surviving_rows(pipeline_result, step_index + 1)]
        return not set(step.list_row_numbers(before)).issubset(surviving_numbers.tolist())
    return any(
        format_r_value(value) in code for value in find_removed_values(pipeline_result, step_index)
    )
