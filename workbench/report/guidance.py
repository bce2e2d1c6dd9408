"""Warnings and suggested fixes for a model that can be fitted but may be misspecified."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Kind
from workbench.data.evaluate import evaluate_expression
from workbench.data.steps.rows import Distinct
from workbench.errors import format_count, format_list
from workbench.language.formula import Formula, Term
from workbench.language.tree import Name, build_call
from workbench.project.view_settings.model import SummarySettings
from workbench.report.aliasing_notes import build_aliasing_notes
from workbench.report.commands import UpdateProject
from workbench.report.descriptions import (
    describe_converted_weights,
    join_sentences,
)
from workbench.report.fix_actions import create_formula_action, create_model_action
from workbench.report.id_warnings import build_id_warnings, create_numeric_confirmation
from workbench.report.items import Action, Note
from workbench.report.names import (
    format_term_name,
    quote_name,
)
from workbench.report.numbers import format_significant
from workbench.report.page import Page
from workbench.stats.design.terms import Variable
from workbench.stats.diagnostics.classification import count_improper_probabilities
from workbench.stats.estimators.registry import list_suitable_families
from workbench.stats.fit import FittedModel
from workbench.stats.spec import CovarianceType

MIN_RECOMMENDED_CLUSTERS = 30
MAX_MISSING_MARGIN_NOTES = 3
MAX_CATEGORY_CODE = 7
MIN_DISTINCT_CODES = 3
MIN_ROWS_PER_CODE = 3
CODE_SAMPLE_SIZE = 200  # rows checked before the full column is scanned


def build_warnings(page: Page, fit: FittedModel) -> Iterator[Note]:
    """Yield the warnings that invalidate the coefficient table; they are displayed above it."""
    yield from (Note(text, "advice", "Unreliable estimates") for text in fit.warnings)
    yield from build_id_warnings(page, fit)
    duplicates = page.analysis.get_duplicate_cases(fit)
    if duplicates and not duplicates.has_equal_values:
        key_column = duplicates.key_columns[0]
        yield Note(
            f"The {duplicates.row_count:,} rows hold only {duplicates.case_count:,} cases (by "
            f"{key_column}), with the same outcome each time. The standard errors treat the rows "
            "as independent.",
            "advice",
            "Rows are repeated",
            [create_model_action(f"Cluster by {key_column}", cluster=key_column)],
        )
    elif duplicates:
        rows_per_case, key_column = (
            duplicates.row_count / duplicates.case_count,
            duplicates.key_columns[0],
        )
        has_id_column = len(duplicates.key_columns) == 1
        deduplicate_action = Action(
            f"Keep one row per {key_column}" if has_id_column else "Keep one of each row",
            UpdateProject(lambda project: project.with_step(Distinct(duplicates.key_columns))),
        )
        consequence = (
            f"the standard errors are too small by about √{format_significant(rows_per_case, 2)}"
        )
        yield Note(
            f"The {duplicates.row_count:,} rows hold only {duplicates.case_count:,} "
            f"cases{f' (by {key_column})' if has_id_column else ''}, with the same values each "
            f"time. Each counts {format_significant(rows_per_case, 2)} times, so {consequence}.",
            "advice",
            "Rows are repeated",
            [
                deduplicate_action,
                create_model_action(f"Cluster by {key_column}", cluster=key_column),
            ]
            if has_id_column
            else [deduplicate_action],
        )
    if fit.spec.weights and fit.spec.has_converted_weights:
        yield Note(
            describe_converted_weights(fit.spec),
            "advice",
            "The weight type has changed",
            [create_model_action("Dismiss", has_converted_weights=False)],
        )
    for warning in fit.warnings:
        yield Note(warning, "advice")
    if fit.is_perfect:
        yield Note(
            "The fit is perfect, so the standard errors and tests are rounding noise.", "advice"
        )


def build_suggestions(fit: FittedModel) -> Iterator[Note]:
    yield from build_aliasing_notes(fit)
    for margin, interaction in fit.spec.formula.find_omitted_marginal_terms()[
        :MAX_MISSING_MARGIN_NOTES
    ]:
        restore_action = create_formula_action(
            f"Restore {_quote_term(fit, margin)}", partial(_add_term, margin)
        )
        yield Note(
            _describe_constraint(fit, margin, interaction),
            "advice",
            f"{_quote_term(fit, margin)} is left out",
            [restore_action],
        )
    if 0 < (cluster_count := fit.model_frame.cluster_count) < MIN_RECOMMENDED_CLUSTERS:
        yield Note(
            f"Clustered errors rest on the number of clusters, not of rows. With {cluster_count} "
            f"they tend to be too small, even on {cluster_count - 1} degrees of freedom, and no "
            f"test of more than {format_count(cluster_count - 1, 'coefficient')} at once is "
            "possible.",
            "advice",
            "Few clusters",
        )
    if fit.model_frame.outcome_levels and fit.get_sums_of_squares():
        robust_actions = (
            []
            if fit.spec.is_robust
            else [create_model_action("Use robust errors", covariance_type=CovarianceType.HC1)]
        )
        outside_count = count_improper_probabilities(fit)
        yield Note(
            join_sentences(
                "The outcome has two values, so the fit is linear in the probability, and the "
                "variance of its errors depends on that probability.",
                f"In {format_count(outside_count, 'row')} the fitted value is outside 0–1."
                if outside_count
                else "",
            ),
            "advice" if robust_actions else "plain",
            "Linear probability model" if robust_actions else "",
            [*robust_actions, *_suggest_event_family(fit)],
        )
    yield from map(Note, fit.model_frame.notes)


def _suggest_event_family(fit: FittedModel) -> list[Action]:
    """Offer the first registered family that keeps the event's probability between 0 and 1."""
    assert fit.spec.formula.outcome is not None
    column = evaluate_expression(fit.spec.formula.outcome, fit.model_frame.data).take(
        fit.model_frame.rows
    )
    families = [
        family
        for family in list_suitable_families(column)
        if family.scale_name and family.has_event(column)
    ]
    return [
        create_model_action(
            f"Fit {family.indefinite_name.lower().removesuffix(' model')}", family=family.name
        )
        for family in families[:1]
    ]


def _quote_term(fit: FittedModel, term: Term) -> str:
    return quote_name(format_term_name(fit.model_frame.data, term))


def _add_term(term: Term, formula: Formula) -> Formula:
    return formula.add_terms(term)


def _describe_constraint(fit: FittedModel, margin: Term, interaction: Term) -> str:
    """Describe the constraint imposed by fitting `interaction` without its lower-order `margin`."""
    by_expression = {variable.expression: variable for variable in fit.design.variables}
    margin_variables = [by_expression[expression] for expression in margin]
    moderators = [
        by_expression[expression] for expression in interaction if expression not in margin
    ]
    all_moderators = dict.fromkeys(
        variable
        for term in fit.design.terms
        if set(margin) <= set(term.term)
        for variable in term.variables
        if variable.expression not in margin
    )
    bound_term = next(term for term in fit.design.terms if term.term == interaction)
    skips = dict(zip(bound_term.variables, bound_term.level_offsets, strict=True))
    name = _quote_term(fit, margin)
    if all(variable.levels and not skips[variable] for variable in moderators):
        moderator_names = format_list(
            _quote_term(fit, (variable.expression,)) for variable in moderators
        )
        return (
            f"The interaction takes over its part, with one {name} effect for each level of "
            f"{moderator_names}. It is coded differently, but nothing is forced."
        )
    conditions = format_list(
        f"{_quote_term(fit, (variable.expression,))} is "
        f"{variable.levels[0] if variable.levels else 0}"
        for variable in all_moderators
    )
    if len(margin_variables) > 1:
        return f"This forces the {name} interaction to be 0 where {conditions}."
    data = fit.model_frame.data

    def is_group(variable: Variable) -> bool:
        return bool(variable.levels) or (variable.title in data and data[variable.title].is_binary)

    has_group_moderators = all(map(is_group, all_moderators))
    if not is_group(margin_variables[0]):
        introduction = "a flat line for the reference group: " if has_group_moderators else ""
        verb = "must be" if has_group_moderators else "to be"
        return f"This forces {introduction}the slope of {name} {verb} 0 where {conditions}."
    if has_group_moderators:
        return f"This forces the groups of {name} to be equal where {conditions}."
    return (
        f"This forces the groups of {name} to have one shared intercept: their lines must "
        f"meet where {conditions}."
    )


def suggest_categorical_coding(page: Page, fit: FittedModel) -> Iterator[Note]:
    """Suggest factor() for the first numeric predictor whose values resemble category codes.

    Yields at most one note, because a model may have many rating scales.
    """
    for variable in fit.design.variables:
        name = variable.expression
        if (
            not isinstance(name, Name)
            or name.name in page.get_settings(SummarySettings).numeric_variables
        ):
            continue
        column = fit.model_frame.data[name.name]
        if column.kind != Kind.NUMBER or not _find_category_codes(
            column.values[fit.model_frame.rows[:CODE_SAMPLE_SIZE]], 1
        ):
            continue
        if codes := _find_category_codes(column.values[fit.model_frame.rows], MIN_DISTINCT_CODES):
            yield Note(
                f"{_quote_term(fit, (name,))} takes only the values {format_list(codes)}. As a "
                "number it gets one "
                "slope, so each step counts the same. If they are codes for groups, each "
                "needs its own dummy.",
                "advice",
                actions=[
                    create_formula_action(
                        "Treat as categorical",
                        partial(Formula.replace_variable, old=name, new=build_call("factor", name)),
                    ),
                    create_numeric_confirmation(name.name),
                ],
            )
            return


def _find_category_codes(values: Floats, min_distinct: int) -> list[int]:
    """Return the distinct `values` if they resemble category codes, otherwise an empty list.

    With `min_distinct` = 1, only checks that they are integers from 0 to MAX_CATEGORY_CODE.
    """
    if not (
        values.min() >= 0 and values.max() <= MAX_CATEGORY_CODE and (values == values.round()).all()
    ):
        return []
    codes = np.flatnonzero(np.bincount(values.astype(np.intp))).tolist()
    return (
        codes
        if min_distinct == 1 or min_distinct <= len(codes) <= len(values) / MIN_ROWS_PER_CODE
        else []
    )
