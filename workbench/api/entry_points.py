"""`read`, `fit` and `run`: validate the caller's arguments and build a Project from them."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

lazy import pandas as pd

from workbench.api.result import Result
from workbench.data.evaluate import evaluate_expression
from workbench.data.r_random import MAX_SEED
from workbench.data.source import AmbiguousImportError, ImportOptions, MultipleTablesError, Source
from workbench.data.steps.compute import Compute
from workbench.data.steps.rows import Filter
from workbench.data.steps.step import Step
from workbench.errors import UserError, format_count, format_list, quote_text, suggest_alternative
from workbench.formats.registry import read_file
from workbench.language.formula import parse_formula
from workbench.language.parser import parse_assignment
from workbench.language.tree import deparse, format_expression_label, format_number
from workbench.project.analysis import Analysis
from workbench.project.initial_model import create_initial_model
from workbench.project.option_parsing import parse_fold_count
from workbench.project.pipeline import StepError
from workbench.project.project import Options, Project
from workbench.stats.design.outcome import OutcomeError
from workbench.stats.estimators.registry import FAMILIES
from workbench.stats.fixes import ChangeFamily
from workbench.stats.resampling.folds import DEFAULT_FOLD_COUNT
from workbench.stats.spec import (
    DEFAULT_FAMILY,
    DEFAULT_TOLERANCE,
    Alternative,
    CovarianceType,
    ModelSpec,
    WeightType,
)
lazy from workbench.formats.parquet import from_pandas
lazy from workbench.project.source_changes import describe_changed_sources
lazy from workbench.project.storage import load_project

_IMPORT_CHOICES = {
    "decimal": (".", ","),
    "header": ("yes", "no"),
    "date_order": ("dmy", "mdy", "ymd"),
    "total_row": ("drop", "keep"),
    "letter_case": ("merge", "keep"),
    "short_rows": ("pad",),
    "hidden_rows": ("keep", "drop"),
    "uncalculated": ("missing",),
    "dashes": ("zero", "missing"),
    "century": ("past", "future"),
}
_SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}


def _match_choice[T](option_name: str, value: str, choices: Sequence[T]) -> T:
    """Return the element of `choices` that equals `value`, ignoring letter case."""
    choices_by_lowercase = {str(choice).lower(): choice for choice in choices}
    if str(value).lower() not in choices_by_lowercase:
        raise UserError(
            f"{quote_text(str(value))} is not a valid value for {option_name}. Use "
            f"{format_list(map(quote_text, map(str, choices)), conjunction='or')}."
        )
    return choices_by_lowercase[str(value).lower()]


def _as_tuple(value: str | Sequence[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


@contextmanager
def _add_option_hints() -> Iterator[None]:
    """Append to an error the options that correspond to the GUI's buttons."""
    try:
        yield
    except MultipleTablesError as error:
        error.args = (f"{error} Choose one with --table (in Python, table=).",)
        raise
    except OutcomeError as error:
        names = [fix.family for fix in error.suggested_fixes if isinstance(fix, ChangeFamily)]
        if names:
            error.args = (f"{error} Use --family {format_list(names, conjunction='or')}.",)
        raise
    except (AmbiguousImportError, StepError) as error:
        cause = error.cause if isinstance(error, StepError) else error
        if isinstance(cause, AmbiguousImportError):
            hints = cause.issue.format_option_hints()
            error.args = (f"{error} {hints} In Python, read() takes the same options.",)
        raise


def read(path: str | os.PathLike[str], table: str = "", **options: Any) -> Source:
    """Read a data file. `options` are the command line's import options, such as decimal=","."""
    defaults = ImportOptions()
    option_names = [field.name for field in fields(defaults)]
    for name, value in options.items():
        if name not in option_names:
            raise UserError(
                f"{quote_text(name)} is not an import option. "
                f"{suggest_alternative(name, option_names)}"
            )
        if isinstance(getattr(defaults, name), tuple):
            options[name] = _as_tuple(value)
        elif name in _IMPORT_CHOICES:
            value_text = ("yes" if value else "no") if isinstance(value, bool) else value
            options[name] = _match_choice(name.replace("_", " "), value_text, _IMPORT_CHOICES[name])
        elif name == "separator":
            options[name] = _SEPARATOR_NAMES.get(value.lower(), value)
        elif name == "skip" and value is not None and value < 0:
            raise UserError(f"The number of rows to skip must be 0 or greater, not {value}.")
    with _add_option_hints():
        return read_file(Path(path).expanduser(), ImportOptions(table, **options))


def _parse_step(step_type: str, text: str) -> Step:
    if _match_choice("the step type", step_type, ("compute", "filter")) == "filter":
        return Filter(text)
    name, expression = parse_assignment(text)
    return Compute(name, deparse(expression))


def _assign_seeds(steps: Sequence[Step], seed: int) -> tuple[Step, ...]:
    """Give the random steps `seed`, `seed` + 1, …, since equal seeds draw equal numbers."""
    seeds = itertools.chain(range(seed, MAX_SEED + 1), itertools.count())
    return tuple(
        replace(step, seed=next(seeds)) if isinstance(step, Compute) and step.is_random else step
        for step in steps
    )


def _build_options(level: float, alternative: str, cv: int | str | None, seed: int) -> Options:
    fold_count = Options().fold_count if cv is None else parse_fold_count(str(cv))
    return Options(
        level,
        _match_choice("the alternative", alternative, list(Alternative)),
        fold_count,
        seed,
    )


def fit(
    data: Source | pd.DataFrame | str | os.PathLike[str],
    *formulas: str | Sequence[str],
    reference: Mapping[str, object] | None = None,
    level: float = 0.95,
    alternative: str = "two-sided",
    cv: int | str | None = None,
    seed: int = 42,
    tolerance: float = DEFAULT_TOLERANCE,
    family: str = DEFAULT_FAMILY,
    event: object = "",
    se: str | None = None,
    cluster: str = "",
    weights: str = "",
    sampling_weights: str = "",
    frequency_weights: str = "",
    unweighted: bool = False,
    effects: bool = False,
    compute: str | Sequence[str] = (),
    filter: str | Sequence[str] = (),
    steps: Sequence[tuple[str, str]] = (),
) -> Result:
    """Fit one or more models. `steps` run first, in order; then `compute`; then `filter`."""
    if isinstance(data, str | os.PathLike):
        data = read(data)
    elif not isinstance(data, Source):
        if not hasattr(data, "dtypes"):
            raise UserError(
                "The data must be a file path, the result of read() or a pandas DataFrame, "
                f"not {type(data).__name__}."
            )
        data = from_pandas(data)
    formula_texts = [text for argument in formulas for text in _as_tuple(argument)]
    if not formula_texts or not len(data.data):
        raise UserError(
            "The data has no rows."
            if formula_texts
            else "Specify at least one formula, as in y ~ x."
        )
    weight_options = {
        WeightType.PRECISION: weights,
        WeightType.SAMPLING: sampling_weights,
        WeightType.FREQUENCY: frequency_weights,
    }
    weight_types = [weight_type for weight_type, name in weight_options.items() if name]
    if len(weight_types) > 1:
        first_text, second_text = (
            f"{weight_type} weights ({quote_text(str(weight_options[weight_type]))})"
            for weight_type in weight_types[:2]
        )
        raise UserError(f"Specify {first_text} or {second_text}, not both.")
    if unweighted and weight_types:
        raise UserError(f"Specify {weight_types[0]} weights or --unweighted, not both.")
    initial_model = ModelSpec() if unweighted else create_initial_model(data)
    if cluster and str(se).upper() not in ("NONE", "HC1"):
        raise UserError(
            f"Clustered standard errors have type HC1, so the type {quote_text(str(se))} cannot be "
            f"combined with the cluster variable {quote_text(str(cluster))}. Omit --se, or use HC1."
        )
    base_spec = ModelSpec(
        family=_match_choice("the family", family, list(FAMILIES)),
        event=_format_level(event),
        covariance_type=_match_choice(
            "the standard errors", se or CovarianceType.CLASSICAL, list(CovarianceType)
        ),
        cluster=cluster or "",
        weights=weights or sampling_weights or frequency_weights or initial_model.weights,
        weight_type=next(iter(weight_types), initial_model.weight_type),
        tolerance=tolerance,
    )
    step_definitions = [
        *steps,
        *(("compute", text) for text in _as_tuple(compute)),
        *(("filter", text) for text in _as_tuple(filter)),
    ]
    project = Project(
        data,
        _assign_seeds([_parse_step(*definition) for definition in step_definitions], seed),
        options=_build_options(level, alternative, cv, seed),
    )
    with _add_option_hints():
        analysis = Analysis(project)
        for text in (base_spec.weights, base_spec.cluster):
            if text not in analysis.data and re.search(r"[/*^(]", text):
                raise UserError(
                    f"{quote_text(text)} is not a variable. Compute it first: --compute 'w = "
                    f"{text}'."
                )
        models = [
            replace(base_spec, formula=parse_formula(text, analysis.data.predictor_names))
            for text in formula_texts
        ]
        for text, model in zip(formula_texts, models, strict=True):
            if model.formula.outcome is None:
                raise UserError(
                    f"{quote_text(text)} has no outcome. Write it before the ~, as in y ~ x."
                )
        references = _resolve_reference_levels(reference or {}, models, analysis)
        project = replace(
            project, models=tuple(replace(model, references=references) for model in models)
        )
        analysis = analysis.with_project(project)
        if base_spec.event and not any(
            analysis.get_fit(model).model_frame.outcome_levels for model in project.models
        ):
            raise UserError(
                f"--event {quote_text(base_spec.event)} does not apply: "
                f"{FAMILIES[base_spec.family].display_name.lower()} does not treat this outcome as "
                "an event. "
                "Use --family logit, or wrap a binary outcome in factor()."
            )
        result = Result(analysis, cv is not None, include_effects=effects)
        if cv is not None:
            _check_fold_count(analysis)
        return result


def _check_fold_count(analysis: Analysis) -> None:
    """Refuse more folds than rows, unless it is a usual count, which gives leave-one-out."""
    if (fold_count := analysis.project.options.fold_count or 0) <= DEFAULT_FOLD_COUNT:
        return
    for model in analysis.project.models:
        units = analysis.get_holdout_units([analysis.get_fit(model)])
        if units.group_indices is None and fold_count > units.count:
            raise UserError(
                f"Fold count {fold_count:,} is out of range for "
                f"{format_count(units.count, units.unit_type)}. Choose from 2 to {units.count:,} "
                "folds, or --cv loo for leave-one-out."
            )


def _format_level(level: object) -> str:
    if isinstance(level, bool):
        return str(level).upper()
    return format_number(level) if isinstance(level, float) else str(level)


def _resolve_reference_levels(
    requested_levels: Mapping[str, object], models: Sequence[ModelSpec], analysis: Analysis
) -> tuple[tuple[str, str], ...]:
    """Return (variable, reference level) pairs. Each key must name a categorical predictor."""
    variables = {variable: None for model in models for variable in model.formula.variables}
    display_names = {
        format_variable(variable): format_expression_label(variable)
        for variable in variables
        if requested_levels and evaluate_expression(variable, analysis.data).is_categorical
        for format_variable in (deparse, format_expression_label)
    }
    for name in requested_levels:
        if name not in display_names:
            hint = (
                f"Write factor({name}) in the formula."
                if name in map(format_expression_label, variables)
                else suggest_alternative(name, display_names.values())
            )
            raise UserError(
                f"{quote_text(name)} is not a categorical predictor, so it has no reference level. "
                f"{hint}"
            )
    return tuple(
        (display_names[name], _format_level(level)) for name, level in requested_levels.items()
    )


def run(path: str | os.PathLike[str], cv: bool = True, effects: bool = False) -> Result:
    """Recompute a saved project. If `cv` is true, cross-validate its models where possible."""
    project = load_project(Path(path).expanduser())
    with _add_option_hints():
        return Result(
            Analysis(project),
            cv,
            require_cross_validation=False,
            include_effects=effects,
            source_warning=describe_changed_sources(project.sources),
        )
