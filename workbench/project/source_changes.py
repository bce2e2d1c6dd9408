"""Finds the sources whose files have changed, and what new data breaks in a project."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.data.source import Source
from workbench.data.source_files import is_source_file_current
from workbench.errors import UserError, format_list, quote_text
from workbench.formats.registry import read_file
from workbench.project.analysis import Analysis
from workbench.project.pipeline import run_pipeline
from workbench.project.project import Project
from workbench.stats.spec import ModelSpec


def _have_equal_cells(first: Column, second: Column) -> bool:
    if first.is_coded != second.is_coded:
        return False
    if not first.is_coded or first.shapes is not None:
        return np.array_equal(first.values, second.values, equal_nan=True)
    codes = {level: code for code, level in enumerate(second.levels)}
    # The last element maps the missing code, -1. A level that `second` lacks matches no code.
    code_map = np.array([*(codes.get(level, len(codes)) for level in first.levels), -1])
    return np.array_equal(code_map[first.values], second.values)


def _has_file_changed(source: Source) -> bool:
    """Without a digest, as in a format-1 project, the file is read again and compared."""
    if not (source.import_metadata.format and Path(source.path).is_file()):
        return False
    if source.digest:
        return not is_source_file_current(source)
    try:
        data = read_file(Path(source.path), source.options).data
    except UserError:
        return True
    return data.names != source.data.names or not all(
        _have_equal_cells(source.data[name], data[name]) for name in data.names
    )


def describe_changed_sources(sources: Iterable[Source]) -> str:
    """Name the files that exist but differ from what was imported. Return "" if there are none."""
    changed_sources = {source.path: source for source in sources if _has_file_changed(source)}
    if not changed_sources:
        return ""
    file_names = format_list(quote_text(source.file_name) for source in changed_sources.values())
    has, is_ = ("has", "is") if len(changed_sources) == 1 else ("have", "are")
    are_digests_known = all(source.digest for source in changed_sources.values())
    other_cause = "" if are_digests_known else f", or {is_} read differently by this release"
    return (
        f"{file_names} {has} changed on disk{other_cause}. The results use the project’s own copy "
        "of the earlier data."
    )


def with_sources_replaced(project: Project, replacements: Mapping[Source, Source]) -> Project:
    for old_source, new_source in replacements.items():
        project = project.with_source(old_source, new_source)
    return project


def _describe_failing_steps(analysis: Analysis) -> tuple[list[str], Analysis]:
    """Return a message for each failing step, and the analysis without those steps."""
    messages, project, result = list[str](), analysis.project, analysis.pipeline_result
    while error := result.step_error:
        messages.append(
            f"Step {error.index + len(messages) + 1} ({project.steps[error.index].describe()}) "
            f"cannot be applied. {error.cause}"
        )
        steps = (*project.steps[: error.index], *project.steps[error.index + 1 :])
        project = replace(project, steps=steps)
        result = run_pipeline(project, result)
    return messages, Analysis(project, result) if messages else analysis


def _describe_variable_changes(model: ModelSpec, old_data: Dataset, data: Dataset) -> Iterator[str]:
    """Describe the changes that leave `model` estimable but alter what its terms mean."""
    for name in model.variable_names:
        if name not in old_data or name not in data:
            continue
        old_column, column = old_data[name], data[name]
        if old_column.is_coded != column.is_coded:
            old_type, new_type = ("numeric", "categorical")[:: 1 if column.is_coded else -1]
            yield f"{quote_text(name)} was {old_type} and is {new_type} in the new data."
        elif column.is_coded and name != model.cluster:
            levels = set(column.levels)
            if absent_levels := [level for level in old_column.levels if level not in levels]:
                yield (
                    f"{quote_text(name)} has no level "
                    f"{format_list(map(quote_text, absent_levels), conjunction='or')} in the new "
                    "data."
                )


def find_incompatibilities(old_data: Dataset, analysis: Analysis) -> list[str]:
    """List the steps, models and variables of `analysis` that do not fit its new sources.

    `old_data` is the data after the steps, before the sources were replaced.
    """
    messages, analysis = _describe_failing_steps(analysis)
    project, data = analysis.project, analysis.data
    for index, model in enumerate(project.models):
        if model.formula.outcome is None:
            continue
        model_name = project.get_model_name(index)
        messages += _describe_variable_changes(model, old_data, data)
        if absent_names := [name for name in model.variable_names if name not in data]:
            names = format_list(map(quote_text, absent_names))
            messages.append(f"{model_name} cannot be fitted without {names}.")
            continue
        try:
            analysis.get_fit(model)
        except UserError as error:
            messages.append(f"{model_name} cannot be fitted. {error}")
    return list(dict.fromkeys(messages))
