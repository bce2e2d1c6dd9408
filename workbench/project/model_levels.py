"""Renames a variable's levels in a model."""

import re
from dataclasses import replace

from workbench.data.steps.step import LevelRenames
from workbench.language.tree import (
    format_expression_label,
    format_identifier,
    rename_level_literals,
)
from workbench.stats.spec import ModelSpec


def _rename_in_hypotheses(hypotheses: str, variable: str, renames: LevelRenames) -> str:
    """A coefficient's name is the variable's name followed by a level."""
    if not (hypotheses and renames):
        return hypotheses
    prefix = re.escape(format_identifier(variable))
    levels = "|".join(map(re.escape, sorted(renames, key=len, reverse=True)))
    pattern = rf"(?<![\w.])({prefix})({levels})(?![\w.])"
    return re.sub(pattern, lambda match: match[1] + renames[match[2]], hypotheses)


def rename_model_levels(
    model: ModelSpec, variable: str, renames: LevelRenames, exact_renames: LevelRenames
) -> ModelSpec:
    """A reference follows a merge too, since any reference gives the same fit."""
    references = (
        (title, renames.get(level, level) if title == variable else level)
        for title, level in model.references
    )
    outcome = model.formula.outcome
    is_outcome = outcome is not None and format_expression_label(outcome) == variable
    return replace(
        model,
        formula=model.formula.rewrite_expressions(
            lambda node: rename_level_literals(node, variable, exact_renames)
        ),
        hypotheses=_rename_in_hypotheses(model.hypotheses, variable, exact_renames),
        references=tuple((title, level) for title, level in references if level),
        event=(renames.get(model.event) or model.event) if is_outcome else model.event,
    )
