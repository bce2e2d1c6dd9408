"""Converts format 1's `choices`, a mapping of strings, to the JSON of a ViewSettingsRecord.

Format 1 stored whatever was typed or selected, so a value that is invalid is omitted.
"""

import contextlib
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from workbench.errors import UserError
from workbench.language.formula import Formula, parse_formula
from workbench.language.parser import parse_expression
from workbench.language.tree import Expr, deparse, format_expression_label
from workbench.project.references import build_coefficient_key, build_row_key

type _Converter = Callable[[str], Any]

_INVALID_VALUE_ERRORS = (LookupError, ValueError, TypeError, UserError)

# For each format-1 view, the view that each of its tabs has become.
_TAB_VIEWS = {
    "inference": {"Terms": "tests", "Hypotheses": "tests"},
    "effects": {"Readings": "interpretations", "Dummy coding": "dummy-coding"},
    "predict": {
        "Group means": "means",
        "Average effects": "average-effects",
        "Standardized": "standardized",
    },
    "cross-validation": {"Overfitting": "overfitting"},
    "describe": {
        "Frequencies": "frequencies",
        "By group": "table-by-group",
        "Cross-table": "cross-table",
        "Correlations": "correlations",
        "Missing": "missing",
    },
    "diagnostics": {"Leverage and Cook’s distance": "influence", "Added variable": "influence"},
}
_TAB_KEYS = {"cross-validation": "cv.part", "diagnostics": "diagnostics.plot"}
# (format-1 key, view, plot key by format-1 label)
_PLOTS = (
    ("describe.plot", "variables", {"Box plot": "box", "Scatter plot": "scatter"}),
    (
        "summary.plot",
        "summary",
        {"Residuals": "residuals", "Observed": "observed", "Folds": "folds"},
    ),
    ("inference.plot", "t-test", {"Coefficients": "coefficients"}),
    ("effects.plot", "effects", {"Marginal effect": "marginal-effect"}),
    ("cv.plot", "cross-validation", {"Diagram": "diagram"}),
    ("fit.plot", "sums-of-squares", {"Sums of squares": "bars", "Narrowed range": "range"}),
    (
        "fit.binary plot",
        "classification",
        {"Calibration": "calibration", "Binned residuals": "binned"},
    ),
    ("diagnostics.plot", "influence", {"Added variable": "added-variable"}),
    (
        "diagnostics.plot",
        "residuals",
        {
            "Residuals against a predictor": "predictor",
            "Normal Q-Q": "qq",
            "Scale-location": "scale-location",
            "Component plus residual": "partial",
        },
    ),
)
_MATRICES = {
    "y": "y",
    "X′X": "crossproduct",
    "(X′X)⁻¹": "inverse crossproduct",
    "X′y": "outcome crossproduct",
    "b": "coefficients",
    "ŷ and e": "fitted",
    "Var(b)": "covariance",
}


def _parse_list(text: str) -> list[str]:
    return [str(value) for value in json.loads(text)]


def _parse_model_ids(text: str) -> list[int]:
    return [int(index) + 1 for index in _parse_list(text)]


def _parse_number(text: str) -> float:
    if not math.isfinite(value := float(text.replace("−", "-"))):
        raise ValueError(f"{text!r} is not finite")
    return value


def _parse_numbers(text: str) -> list[float]:
    return [_parse_number(part) for part in re.split(r"[\s,;]+", text) if part]


def _create_choice_parser(*values: str) -> _Converter:
    return {value.lower(): value.lower() for value in values}.__getitem__


def _normalize_coefficient_key(key: str) -> str:
    pairs = json.loads(key)
    return build_coefficient_key(
        [parse_expression(text) for text, _ in pairs], [level for _, level in pairs]
    )


def _find_coefficient_key(name: str, formulas: Sequence[Formula], is_title: bool = False) -> str:
    """Return the key of the coefficient that has R's name `name`, or the title `name`."""
    if name == "(Intercept)":
        return build_coefficient_key((), ())

    def build_pattern(variable: Expr) -> str:
        if is_title:
            return re.escape(format_expression_label(variable)) + "(?:: (.*))?"
        return re.escape(deparse(variable)) + "(.*)"

    candidates = [
        (term, match.groups(""))
        for formula in formulas
        for term in formula.terms
        if (
            match := re.fullmatch((" × " if is_title else ":").join(map(build_pattern, term)), name)
        )
    ]
    # The name `ages` is the variable `ages`, and not the level "s" of `age`.
    return build_coefficient_key(*min(candidates, key=lambda pair: len("".join(pair[1]))))


def _list_fields(formulas: Sequence[Formula]) -> Iterator[tuple[str, str, str, _Converter]]:
    """Yield (format-1 key, record tag, field name, converter). A final "." marks a prefix."""

    def find_key(name: str) -> str:
        return _find_coefficient_key(name, formulas)

    cell_statistics = _create_choice_parser("row percents", "column percents")
    yield "describe.variables", "explore", "variables", _parse_list
    yield "describe.number", "explore", "numeric_variable", str
    yield "describe.across", "explore", "x_variable", str
    yield "describe.category", "explore", "category_variable", str
    yield "describe.columns", "explore", "column_variable", str
    yield "describe.cells", "explore", "cell_statistic", lambda text: cell_statistics(text.lower())
    yield "map.colour", "map", "colour_variable", str
    yield "map.classes", "map", "use_quantiles", lambda text: text == "Equal counts"
    yield "x", "plot layout", "x_variable", str
    yield "group", "plot layout", "grouping", str
    yield "at.", "plot layout", "group_values", str
    yield "coefficient", "coefficient selection", "coefficient", find_key
    yield "summary.as R", "summary", "use_r_layout", bool
    yield "hypothesis.left", "hypothesis", "left", find_key
    yield "hypothesis.right", "hypothesis", "right", find_key
    yield "predict.groups", "means", "grouping", str
    yield "predict.part", "predict", "input_type", {"Another file": "file"}.__getitem__
    yield "predict.", "predict", "values", str
    yield "diagnostics.predictor", "residuals", "predictor", str
    yield (
        "diagnostics.predictor",
        "influence",
        "coefficient",
        lambda title: _find_coefficient_key(title, formulas, is_title=True),
    )
    yield "compare.hidden", "model selection", "hidden_models", _parse_model_ids
    yield "cv.part", "validation", "method", {"Held-out data": "held-out"}.__getitem__
    yield "cv.share", "validation", "training_percent", _parse_number
    yield "side.", "t test", "alternatives", _create_choice_parser("two-sided", "greater", "less")
    yield "null.", "t test", "null_values", _parse_number
    yield "fit.range", "sums of squares", "central_percent", int
    yield "matrix.part", "matrix", "matrix", lambda text: _MATRICES[text.replace("W", "")]
    yield "paper.row", "row selection", "row", str
    table_fields: dict[str, tuple[str, _Converter]] = {
        "hidden models": ("hidden_models", _parse_model_ids),
        "title": ("title", str),
        "uncertainty": ("uncertainty", _create_choice_parser("interval", "t", "p", "")),
        "place": ("is_uncertainty_inline", lambda text: text == "beside"),
        "digits": ("digits", int),
        "stars": ("star_levels", _parse_numbers),
        "statistics": ("statistics", _parse_list),
        "references": ("include_reference_rows", bool),
        "zero": ("include_leading_zero", bool),
        "label.": ("row_labels", str),
        "order": ("row_order", _parse_list),
        "hidden": ("hidden_rows", _parse_list),
        "folded": ("collapsed_rows", _parse_list),
    }
    for key, (field_name, convert) in table_fields.items():
        yield f"paper.{key}", "regression table", field_name, convert


def convert_format_1_choices(
    choices: Mapping[str, str], formula_texts: Sequence[str]
) -> dict[str, Any]:
    """`formula_texts` are those of the models, which resolve the names of coefficients."""
    formulas = list(map(parse_formula, formula_texts))
    variable_names = dict.fromkeys(name for formula in formulas for name in formula.column_names)
    groups: dict[str, dict[str, Any]] = {}
    for old_key, tag, field_name, convert in _list_fields(formulas):
        group = groups.setdefault(tag, {})
        if not old_key.endswith("."):
            with contextlib.suppress(*_INVALID_VALUE_ERRORS):
                group[field_name] = convert(choices[old_key])
            continue
        for key in (key for key in choices if key.startswith(old_key)):
            entry_key = key.removeprefix(old_key)
            if key in ("predict.part", "predict.groups"):
                continue
            with contextlib.suppress(*_INVALID_VALUE_ERRORS):
                entry_key = _normalize_coefficient_key(entry_key) if tag == "t test" else entry_key
                group.setdefault(field_name, {})[entry_key] = convert(choices[key])
    groups["summary"]["numeric_variables"] = [
        key.removeprefix("is number.") for key in choices if key.startswith("is number.")
    ]
    # Format 1 did not store the grouping that the two groups belong to.
    grouping_names = [*variable_names, *filter(None, [choices.get("group")])]
    groups["effects"] = {
        f"{side}_groups": dict.fromkeys(grouping_names, choices[f"effects.{side}"])
        for side in ("first", "second")
        if f"effects.{side}" in choices
    }
    groups["content"] = {
        "views": {
            name: views[tab]
            for name, views in _TAB_VIEWS.items()
            if (tab := choices.get(_TAB_KEYS.get(name, f"{name}.part"), "")) in views
        }
    }
    outcome_keys = {build_row_key([formula.outcome]) for formula in formulas if formula.outcome}
    return {
        "figures": [
            {
                "subject": {"view": "sums-of-squares", "plot": "residuals", "terms": [key]},
                "options": {"label_variable": choices["fit.label"]},
            }
            for key in sorted(outcome_keys)
            if choices.get("fit.label")
        ],
        "groups": [{"settings": tag, **fields} for tag, fields in groups.items()],
        "plots": {
            view: plots[label]
            for key, view, plots in _PLOTS
            if (label := choices.get(key)) in plots
        },
    }
