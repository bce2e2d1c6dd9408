"""The factor levels that the model builder lists as reference levels and as the event."""

import contextlib
from dataclasses import dataclass

from workbench.data.evaluate import evaluate_expression
from workbench.errors import UserError
from workbench.language.formula import MAX_COLUMNS
from workbench.language.tree import Expr
from workbench.project.analysis import Analysis
from workbench.stats.design.outcome import find_binary_levels, select_default_event
from workbench.stats.estimators.registry import get_family, list_suitable_families


@dataclass(frozen=True)
class ModelLevels:
    predictors: frozendict[Expr, list[str]] = frozendict()
    outcome: tuple[str, ...] = ()  # empty unless the outcome has exactly two values
    has_event: bool = False
    default_event: str = ""
    family_names: frozendict[str, str] = (
        frozendict()
    )  # display names of those that suit the outcome


def collect_model_levels(analysis: Analysis) -> ModelLevels:
    """Collect the levels in the model frame, or in all rows if the model cannot be fitted."""
    formula, data = analysis.project.model.formula, analysis.pipeline_result.data
    row_indices, predictors = None, {}
    with contextlib.suppress(UserError):
        row_indices = analysis.get_fit().model_frame.rows
    for variable in formula.variables:
        with contextlib.suppress(UserError):
            if (column := evaluate_expression(variable, data)).is_categorical:
                predictors[variable] = column.as_factor().get_observed_levels(row_indices)[
                    :MAX_COLUMNS
                ]
    with contextlib.suppress(UserError):
        if formula.outcome is not None:
            column = evaluate_expression(formula.outcome, data)
            column = column if row_indices is None else column.take(row_indices)
            outcome_levels = find_binary_levels(column)
            return ModelLevels(
                frozendict(predictors),
                outcome_levels,
                get_family(analysis.project.model.family).has_event(column),
                select_default_event(column, outcome_levels) if outcome_levels else "",
                frozendict(
                    (family.name, family.get_display_name(family.has_event(column)))
                    for family in list_suitable_families(column)
                ),
            )
    return ModelLevels(frozendict(predictors))
