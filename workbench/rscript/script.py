"""Assembles the script: helpers, data, models, the report's items, and the remaining results."""

import itertools
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from workbench.data.r_syntax import format_r_value, format_r_vector
from workbench.project.analysis import Analysis
from workbench.project.usage import find_model_columns
from workbench.report.composition import ResolvedReport, resolve_report
from workbench.rscript import inference
from workbench.rscript.builder import ScriptBuilder, ScriptModel
from workbench.rscript.cross_validation import require_cross_validation
from workbench.rscript.data_section import DataFile, ScriptLocation, generate_data_section
from workbench.rscript.formatting import (
    format_comment,
    format_section_header,
    remove_literals,
    wrap_code,
)
from workbench.rscript.helpers import select_helpers
from workbench.rscript.items.registry import add_report
from workbench.rscript.models import add_models, refit_on_common_rows
from workbench.stats.comparison import group_comparable_fits

_BASE_PACKAGES = frozenset(["tools"])


@dataclass(frozen=True)
class RScript:
    text: str
    data_file: DataFile | None  # None if the script reads the source files


def generate_r_script(
    analysis: Analysis, location: ScriptLocation | None = None, include_report: bool = True
) -> RScript:
    """Generate the script to be saved at `location`, or a preview if that is None."""
    analysis.data  # noqa: B018 - raises StepError if a step fails
    analysis.check_ambiguities_resolved(list(find_model_columns(analysis)))
    report = resolve_report(analysis, use_default=True) if include_report else None
    builder = _build_results(analysis, report)
    data_section = generate_data_section(
        analysis, location, builder.column_names, builder.needs_all_rows
    )
    if data_section.analysis is not analysis:  # the data file has other rows, levels and case keys
        builder = _build_results(data_section.analysis, report)
    body = "\n".join([*format_section_header("Data"), *data_section.lines, *builder.lines])
    helpers = select_helpers(
        body,
        [model.r_model for model in builder.models.values()],
        format_r_value(analysis.project.options.confidence_level),
    )
    code = "\n".join([*format_section_header("Helpers"), "\n\n".join(helpers), wrap_code(body)])
    return RScript(f"{_format_header(analysis, code)}\n{code}\n", data_section.data_file)


def _format_header(analysis: Analysis, code: str) -> str:
    file_name = analysis.project.source.file_name
    lines = [
        format_comment(f"Analysis of {file_name}, written by Regression Workbench."),
        "# Run it with source(file, echo = TRUE), or with Rscript, which draws into Rplots.pdf.",
    ]
    if packages := sorted(set(re.findall(r"(\w+)::", remove_literals(code))) - _BASE_PACKAGES):
        lines.append(f"# It needs: install.packages({format_r_vector(packages)})")
    return "\n".join(lines)


def _list_model_groups(builder: ScriptBuilder) -> list[list[ScriptModel]]:
    fits = {model: model.fit for model in builder.models.values()}
    return [list(group) for group in group_comparable_fits(fits)]


def _build_results(analysis: Analysis, report: ResolvedReport | None) -> ScriptBuilder:
    builder = ScriptBuilder(analysis)
    add_models(builder)
    groups = _list_model_groups(builder)
    active_model = builder.models.get(analysis.project.active_model_id)
    main_group = next((group for group in groups if active_model in group), next(iter(groups), []))
    builder.main_model_names = tuple(model.name for model in main_group)
    if report:
        add_report(builder, report)
    start_index = len(builder.lines)
    _add_remaining_model_results(builder)
    for group in groups:
        _add_remaining_comparisons(builder, group, group is main_group)
    if len(builder.lines) > start_index:
        builder.lines[start_index:start_index] = format_section_header("Further results")
    return builder


def _add_result(
    builder: ScriptBuilder, key: Hashable, title: str, write: Callable[[], None]
) -> None:
    if not builder.is_defined(key):
        builder.add_lines("", format_comment(title))
        with builder.replace_on_error():
            write()


def _add_remaining_model_results(builder: ScriptBuilder) -> None:
    for model_id, model in builder.models.items():
        hypotheses = builder.analysis.project.get_model(model_id).hypotheses
        for key, write, is_included in (
            ("coefficients", inference.add_coefficients, True),
            ("statistics", inference.add_statistics, model.fit.spec.is_robust),
            ("ratios", inference.add_ratios, model.r_model.ratio_template),
            ("hypotheses", partial(inference.add_hypotheses, text=hypotheses), hypotheses.strip()),
        ):
            if is_included:
                title = f"{model.fit.family.ratio_name} ratios" if key == "ratios" else key
                _add_result(
                    builder,
                    (key, model.name),
                    f"{title.capitalize()} of {model.name}",
                    partial(write, builder, model),
                )


def _add_remaining_comparisons(
    builder: ScriptBuilder, group: list[ScriptModel], include_cross_validation: bool
) -> None:
    def add_test(index: int) -> None:
        inference.add_nested_test(builder, *refit_on_common_rows(builder, group)[index : index + 2])

    def add_cross_validation() -> None:
        validation = require_cross_validation(builder, refit_on_common_rows(builder, group))
        if not validation.results[0].folds.is_leave_one_out:
            builder.add_lines(validation.fold_errors)
        builder.add_lines(validation.error)

    for index, (first, second) in enumerate(itertools.pairwise(group)):
        key = ("nested", frozenset([first.label, second.label]))
        _add_result(builder, key, f"{first.name} against {second.name}", partial(add_test, index))
    if include_cross_validation:
        _add_result(builder, "cv_error", "Cross-validation", add_cross_validation)
