"""Reduces a project to the rows and columns that its models need, with the same results.

The steps up to a cut index are applied to the data and removed, so that nothing that they dropped
or overwrote remains. The later steps stay steps. The R script's data file and the copy to share
both use this.
"""

import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Ints
from workbench.data.column import Column, create_numeric_column
from workbench.data.dataset import Dataset, group_rows, make_unique_names
from workbench.data.evaluate import evaluate_expression
from workbench.data.level_scores import freeze_level_scores
from workbench.data.row_fingerprints import compute_row_fingerprints
from workbench.data.shapes import pack_shapes
from workbench.data.source import Source
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.compute import AssignmentStep
from workbench.errors import UserError, format_list
from workbench.language.parser import parse_expression
from workbench.language.tree import Expr, Name, Text, deparse, find_variable_names, walk_tree
from workbench.project.analysis import Analysis
from workbench.project.fitted_step import SaveFitted
from workbench.project.pipeline import PipelineResult
from workbench.project.redaction import describe_step_for_export
from workbench.project.usage import (
    Usage,
    compute_usage,
    contains_any_value,
    find_case_keys,
    find_model_columns,
    find_output_names,
    find_removed_values,
    get_fits,
    is_row_selection,
)
from workbench.stats.spec import ModelSpec

_CASE_COLUMN_NAME = "case"
_CASE_COLUMN_LABEL = "Case number, which keeps repeated rows in one fold"


@dataclass(frozen=True)
class Reduction:
    analysis: Analysis  # of the reduced project, whose source has no file
    cut_index: int  # the number of leading original steps whose result is the reduced source
    applied_steps: tuple[str, ...]  # descriptions of the steps that are applied and removed


def reduce_analysis(
    analysis: Analysis, extra_names: Iterable[str] = (), keep_unfitted_rows: bool = True
) -> Reduction:
    """Return the reduction that keeps the most steps. `extra_names` are final columns to keep.

    If `keep_unfitted_rows` is false, the rows that every model omits as excluded or incomplete are
    dropped where that changes no estimate. The models' counts of omitted rows do change.
    """
    pipeline_result = analysis.pipeline_result
    names = find_model_columns(analysis).union(extra_names)
    usage = compute_usage(pipeline_result, names, include_selections=False)
    terms = _list_model_expressions(analysis)
    expected_columns: dict[Expr, Column] = {Name(name): analysis.data[name] for name in names}
    expected_columns |= {node: evaluate_expression(node, analysis.data) for node in terms}
    case_columns = _build_case_columns(analysis, names)
    row_candidates: list[Ints] = [np.arange(len(analysis.data))]
    if not keep_unfitted_rows and 0 < len(rows := _find_fitted_rows(analysis)) < len(analysis.data):
        row_candidates.insert(0, rows)
    # A kept step gives other values without the dropped rows if it uses a summary such as mean(x),
    # and as.numeric(factor) gives other values without the unused levels. Each candidate is tested.
    for rows, cut_index, freeze_codes in itertools.product(
        row_candidates, _list_cut_indices(pipeline_result, usage), (False, True)
    ):
        kept_indices = [index for index in usage.step_indices if index >= cut_index]
        data = _reduce_dataset(
            pipeline_result.intermediate_datasets[cut_index],
            usage.column_names[cut_index],
            analysis.data.row_numbers[rows],
            _find_text_literals(terms),
            freeze_codes,
        ).with_columns({name: column.take(rows) for name, column in case_columns.items()})
        try:
            reduced = _build_reduced_analysis(analysis, data, kept_indices)
            if not all(
                _has_equal_values(node, reduced.data, column, rows)
                for node, column in expected_columns.items()
            ):
                continue
        except UserError:
            continue
        applied_steps = tuple(
            describe_step_for_export(pipeline_result, index)
            for index in compute_usage(pipeline_result, names).step_indices
            if index not in kept_indices
        )
        return Reduction(reduced, cut_index, applied_steps)
    raise UserError(
        "The model terms cannot be computed without the levels of the dropped rows. Create the "
        "terms with Data ▸ Compute, and use those variables in the formula."
    )


def describe_fold_differences(analysis: Analysis, reduction: Reduction) -> str:
    """Return a warning if the reduction changes which rows are repeated cases, or else ""."""

    def count_cases(counted_analysis: Analysis) -> dict[int, int]:
        return {
            index: cases.case_count if (cases := counted_analysis.get_duplicate_cases(fit)) else 0
            for index, fit in get_fits(counted_analysis).items()
        }

    reduced_counts = count_cases(reduction.analysis)
    model_list = format_list(
        analysis.project.get_model_name(index)
        for index, count in count_cases(analysis).items()
        if reduced_counts.get(index) != count
    )
    return model_list and (
        f"Cross-validation of {model_list} uses other folds than in the project, because repeated "
        "cases are detected from columns that are left out."
    )


def _find_fitted_rows(analysis: Analysis) -> Ints:
    """Return the final rows that determine a model's design; all if a model cannot be fitted."""
    data, fits = analysis.data, get_fits(analysis)
    is_fitted = np.zeros(len(data), bool)
    for index, model in enumerate(analysis.project.models):
        if index in fits:
            is_fitted[fits[index].model_frame.rows] = True
            is_fitted[fits[index].model_frame.perfectly_predicted_rows] = True
            if model.weights:
                is_fitted |= data[model.weights].values == 0
        elif model.variable_names:
            is_fitted[:] = True
    return np.flatnonzero(is_fitted)


def _list_model_expressions(analysis: Analysis) -> list[Expr]:
    formulas = [fit.spec.formula for fit in get_fits(analysis).values()]
    return [
        node
        for formula in formulas
        for node in (formula.outcome, *formula.variables)
        if node is not None and not isinstance(node, Name)
    ]


def _find_text_literals(expressions: Iterable[Expr]) -> set[str]:
    return {
        node.value for tree in expressions for node in walk_tree(tree) if isinstance(node, Text)
    }


def _can_stay_step(pipeline_result: PipelineResult, index: int) -> bool:
    """Whether the step only adds columns or metadata, and stores no value of a dropped row."""
    step = pipeline_result.steps[index]
    before, after = pipeline_result.intermediate_datasets[index : index + 2]
    is_additive = isinstance(step, Define) or (
        isinstance(step, AssignmentStep | Bin | Recode | SaveFitted)
        and find_output_names(before, after).isdisjoint(before.columns)
    )
    return is_additive and not contains_any_value(
        repr(step), find_removed_values(pipeline_result, index)
    )


def _list_cut_indices(pipeline_result: PipelineResult, usage: Usage) -> list[int]:
    """Return the candidate cut indices in ascending order. The last applies every step."""
    steps = pipeline_result.steps
    selection_ends = [index + 1 for index, step in enumerate(steps) if is_row_selection(step)]
    min_index = max(
        (
            index + 1
            for index, step in enumerate(steps)
            if isinstance(step, DropColumns)
            or (index in usage.step_indices and not _can_stay_step(pipeline_result, index))
        ),
        default=0,
    )
    return sorted({min_index, max([min_index, *selection_ends]), len(steps)})


def _reduce_dataset(
    data: Dataset,
    names: Collection[str],
    row_numbers: Ints,
    retained_levels: Collection[str],
    freeze_codes: bool,
) -> Dataset:
    """Return the columns `names` of `data` at `row_numbers`, with no trace of the other cells."""
    data = data.select_columns(name for name in data.names if name in names)
    if len(data) > len(row_numbers):
        data = data.take(np.searchsorted(data.row_numbers, row_numbers))
    columns = frozendict(
        (name, reduce_column(column, retained_levels, freeze_codes))
        for name, column in data.columns.items()
    )
    derivations = frozendict(
        (name, expression)
        for name, expression in data.derivations.items()
        if can_keep_derivation(expression, data)
    )
    return Dataset(columns, data.row_numbers, derivations)


def can_keep_derivation(expression: Expr, data: Dataset) -> bool:
    """Whether `expression` can be stored as text, and names no level that `data` has no row of."""
    try:
        parse_expression(deparse(expression))
    except UserError:  # inlining can nest it beyond the parser's depth limit
        return False
    literals = _find_text_literals([expression])
    return not literals or not any(
        literals.intersection(data[name].levels).difference(data[name].get_observed_levels())
        for name in find_variable_names(expression)
        if data[name].levels
    )


def reduce_column(
    column: Column, retained_levels: Collection[str] = (), freeze_codes: bool = False
) -> Column:
    """Remove the shapes, value labels and levels that no row has, except `retained_levels`.

    If `freeze_codes` is true, each level of a factor keeps the number that `as.numeric` gave it.
    """
    if column.shapes is not None:
        shape_indices, row_indices = np.unique(column.values, return_inverse=True)
        shapes, new_indices = pack_shapes(
            (column.shapes.get_rings(index) if index >= 0 else () for index in shape_indices),
            column.shapes.is_geographic,
        )
        return replace(column, values=new_indices[row_indices], shapes=shapes)
    if not column.levels:
        return column.without_unused_labels()
    if (row_counts := column.count_by_level()).all():
        return column
    if freeze_codes:
        column = freeze_level_scores(column)
    return column.reorder_levels(
        [
            level
            for level, row_count in zip(column.levels, row_counts.tolist(), strict=True)
            if row_count or level in retained_levels
        ]
    )


def _build_case_columns(analysis: Analysis, used_names: set[str]) -> dict[str, Column]:
    """Return columns of case numbers, as substitutes for the case keys outside `used_names`."""
    keys = [key for key in find_case_keys(analysis) if not used_names.issuperset(key)]
    datasets = analysis.pipeline_result.intermediate_datasets
    names = make_unique_names(
        [_CASE_COLUMN_NAME] * len(keys), {name for data in datasets for name in data.names}
    )
    case_numbers = (group_rows([analysis.data[name] for name in key])[0] + 1 for key in keys)
    return {
        name: replace(create_numeric_column(numbers), label=_CASE_COLUMN_LABEL)
        for name, numbers in zip(names, case_numbers, strict=True)
    }


def _build_reduced_analysis(
    analysis: Analysis, data: Dataset, step_indices: Iterable[int]
) -> Analysis:
    """Return the analysis of `data` with the steps at `step_indices`, and new row fingerprints."""
    project, steps, datasets = analysis.project, [], [data]
    for index in step_indices:
        step = project.steps[index].select_inputs(datasets[-1].columns)
        if isinstance(step, SaveFitted):
            step = replace(step, model=_reduce_model(step.model, datasets[-1]))
        steps.append(step)
        datasets.append(step.apply_to_dataset(datasets[-1]))
    source = Source(data, project.source.file_name)
    models = tuple(_reduce_model(model, datasets[-1]) for model in project.models)
    return Analysis(
        replace(project, source=source, steps=tuple(steps), models=models, prediction_source=None),
        PipelineResult(source, tuple(steps), tuple(datasets)),
    )


def _reduce_model(model: ModelSpec, data: Dataset) -> ModelSpec:
    """Remove the reference levels and excluded rows that `data` lacks, and renew fingerprints."""
    references = tuple(
        (title, level)
        for title, level in model.references
        if (title not in data and any(name in title for name in model.variable_names))
        or (title in data and (level in data[title].levels or not data[title].levels))
    )
    excluded_rows = tuple(data.row_numbers[data.get_row_indices(model.excluded_rows)].tolist())
    return replace(
        model,
        references=references,
        excluded_rows=excluded_rows,
        row_fingerprints=compute_row_fingerprints(data, excluded_rows),
    )


def _has_equal_values(expression: Expr, data: Dataset, expected: Column, rows: Ints) -> bool:
    """Whether `expression` on `data` equals `expected` at `rows`, with the same order of levels."""
    if expected.shapes is not None:
        return True
    column = evaluate_expression(expression, data)
    if column is expected:
        return True
    column, other_column = reduce_column(column), reduce_column(expected.take(rows))
    return (column.kind, column.levels) == (other_column.kind, other_column.levels) and (
        np.array_equal(column.values, other_column.values, equal_nan=True)
    )
