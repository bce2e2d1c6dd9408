"""The types of saved fields that refer to a variable, a level, a term or a model.

A dataclass field that is annotated with one of these aliases, alone or inside a tuple, a frozendict
or an optional, is updated by the functions of `reference_updates`.
"""

import json
from collections.abc import Iterable

from workbench.language.tree import Expr, deparse

TERM_SEPARATOR = " × "
LEVEL_SEPARATOR = "\n"

type ModelId = int  # unique in a project, and never reused
type ModelIdSet = tuple[ModelId, ...]  # a model that is removed leaves the set
type VariableName = str
type AxisVariable = str  # a variable that a figure has on an axis; see `FigureSubject`
type GroupingName = str  # a variable, or mutually exclusive dummies joined by " / "
type VariableValue = str  # a level, or typed values, of the variable that is its frozendict key
type SeriesName = str  # a legend entry, which may contain levels of any variable
type RowKey = str  # see `build_row_key`
type CoefficientKey = str  # see `build_coefficient_key`


def build_row_key(term: Iterable[Expr]) -> RowKey:
    """Return the regression table key of `term`. A level row appends a newline and the level."""
    return TERM_SEPARATOR.join(sorted(map(deparse, term))) or "Intercept"


def build_coefficient_key(term: Iterable[Expr], levels: Iterable[str]) -> CoefficientKey:
    """Return a JSON list of (variable, level) pairs, which is empty for the intercept.

    R's coefficient name concatenates variable and level, so a variable cannot be renamed in it.
    The pairs are sorted, so that `a:b` and `b:a` have one key.
    """
    return json.dumps(sorted(zip(map(deparse, term), levels, strict=True)), ensure_ascii=False)
