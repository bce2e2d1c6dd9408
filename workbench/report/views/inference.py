"""Tests view: the test of each term as a whole, and linear hypotheses."""

import math
import re
from dataclasses import replace
from functools import partial

from workbench.errors import format_list
from workbench.progress import report_progress
from workbench.project.project import Project
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import HypothesisSettings
from workbench.report.coefficients import (
    build_estimate_header,
    create_estimate_cell_builder,
    get_coefficient_key,
)
from workbench.report.commands import UpdateProject
from workbench.report.descriptions import (
    describe_event,
    describe_inference_settings,
    format_column_name,
    join_sentences,
)
from workbench.report.estimability import (
    describe_missing_test,
    describe_omitted_restrictions,
)
from workbench.report.fix_actions import create_model_action
from workbench.report.inference_plots import (
    add_coefficient_plot,
)
from workbench.report.items import Action, Cell, Row, Table
from workbench.report.names import (
    format_term_name,
    quote_name,
)
from workbench.report.numbers import (
    build_count_cell,
    format_test_name,
)
from workbench.report.page import Page
from workbench.stats.covariance.inference import MAX_DEGENERATE_PROPORTION
from workbench.stats.estimands.hypotheses import parse_hypotheses
from workbench.stats.estimates import JointTest
from workbench.stats.fit import FittedModel
from workbench.stats.inference import (
    JointTestType,
    estimate_linear_combinations,
    run_type_ii_test,
    run_wald_test,
    select_test_type,
)
from workbench.stats.model_values import ParameterRole


def build_page(page: Page) -> None:
    fit = page.require_fit()
    _add_term_tests(page, fit)
    add_coefficient_plot(page, fit)
    _add_hypotheses_section(page, fit)


def _describe_missing_term_test(fit: FittedModel, test: JointTest) -> str:
    if test.df1:
        return describe_missing_test(fit, test.df1)
    return "Aliased with the other terms, which leave nothing to test."


def _add_term_tests(page: Page, fit: FittedModel) -> None:
    formatter, is_f_test = page.formatter, math.isfinite(fit.df_tests)
    include_sum_of_squares = select_test_type(fit) == JointTestType.F
    rows, explanations = [], []
    for term in fit.design.terms[fit.design.has_intercept :]:
        report_progress()
        name, test = format_term_name(fit.model_frame.data, term.term), run_type_ii_test(fit, term)
        if not test.df1 or math.isnan(test.p_value):
            explanations.append((quote_name(name), _describe_missing_term_test(fit, test)))
        sum_of_squares_cells = (
            [formatter(test.chi_squared * fit.sigma**2)] if include_sum_of_squares else []
        )
        rows.append(
            Row(
                [
                    name,
                    *sum_of_squares_cells,
                    build_count_cell(test.df1),
                    formatter(test.statistic),
                    formatter.format_p_value(test.p_value),
                ]
            )
        )
    if not rows:
        page.add_note("Add a predictor to test it as a whole.")
        return
    header = [
        "",
        *(["Sum of squares"] if include_sum_of_squares else []),
        "df",
        "F" if is_f_test else "χ²",
        "p",
    ]
    note = join_sentences(
        "Type II: each term is tested after all the others, leaving aside interactions that "
        "contain it.",
        f"The denominator has {fit.df_tests:,.0f} degrees of freedom." if is_f_test else "",
        "" if include_sum_of_squares else "Wald tests.",
        describe_inference_settings(fit),
        describe_event(fit),
        describe_omitted_restrictions(fit),
    )
    labels_by_reason: dict[str, list[str]] = {}
    for label, reason in explanations:
        labels_by_reason.setdefault(reason, []).append(label)
    reasons = [
        f"{format_list(labels)} – {reason[0].lower()}{reason[1:]}"
        for reason, labels in labels_by_reason.items()
    ]
    page.add_items(Table("Each term as a whole", header, rows, [note, *reasons], key="terms"))


def _append_hypothesis(equation: str, project: Project) -> Project:
    return project.update_model(
        hypotheses=f"{project.model.hypotheses.strip()}\n{equation}".strip()
    )


def _format_equations(fit: FittedModel, equations: list[str]) -> list[str]:
    """Replace R's coefficient names in `equations` by their display names."""
    columns = {name: index for index, name in enumerate(fit.design.coefficient_names)}
    pattern = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))

    def format_name(match: re.Match[str]) -> str:
        name = format_column_name(fit, columns[match[0]])
        return f"({name})" if re.search(r" [-+] ", name) else name

    return [re.sub(rf"(?<![\w.])(?:{pattern})(?![\w.])", format_name, text) for text in equations]


def _add_hypotheses_section(page: Page, fit: FittedModel) -> None:
    indices = fit.get_parameter_indices(ParameterRole.COEFFICIENT)
    columns = {get_coefficient_key(fit, j): j for j in indices if not fit.solution.aliased[j]}
    if not columns:
        return
    titles = {key: format_column_name(fit, j) for key, j in columns.items()}
    default_key = next((key for key, j in columns.items() if fit.design.columns[j][0].term), None)
    left_key = page.add_choice_control(
        SettingKey(HypothesisSettings, "left"),
        "Hypothesis",
        titles,
        default_key,
    )
    right_key = page.add_choice_control(
        SettingKey(HypothesisSettings, "right"), "=", {"": "zero", **titles}
    )
    left_name, right_name = (
        fit.design.coefficient_names[columns[key]] if key else "0" for key in (left_key, right_key)
    )
    text = page.project.model.hypotheses
    page.append_to_control_row(
        Action("Add", UpdateProject(partial(_append_hypothesis, f"{left_name} = {right_name}")))
    )
    page.append_to_control_row(create_model_action("Clear", hypotheses=""))
    page.add_control(
        "lines",
        "hypotheses",
        "Hypotheses",
        text,
        lambda project, value: project.update_model(hypotheses=value),
        hint=f"One to a line, such as  2 * {left_name} = 1",
    )
    equations, restriction_matrix, null_values = parse_hypotheses(fit, text)
    if not equations:
        page.add_note(
            "Pick two coefficients and click Add, or type equations. Several lines are also "
            "tested together."
        )
        return
    estimates = estimate_linear_combinations(
        fit, restriction_matrix, max_degenerate_proportion=MAX_DEGENERATE_PROPORTION
    )
    format_estimate = create_estimate_cell_builder(
        replace(estimates, value=estimates.value - null_values),
        page.formatter,
        page.options.confidence_level,
    )
    header = ["", *build_estimate_header(fit, page.options.confidence_level, "Left − right")]
    rows = [
        Row([equation, *format_estimate(i)])
        for i, equation in enumerate(_format_equations(fit, equations))
    ]
    test = run_wald_test(fit, restriction_matrix, null_values)
    is_testable = not (fit.is_perfect or math.isnan(test.p_value) or test.df1 < len(equations))
    if is_testable and len(equations) > 1:
        cells: list[Cell] = [
            f"All together, {format_test_name(test)}",
            "",
            "",
            page.formatter(test.statistic),
            "",
        ]
        rows.append(
            Row([*cells, page.formatter.format_p_value(test.p_value)], "ruled", "joint test")
        )
    note = join_sentences(describe_event(fit), describe_inference_settings(fit))
    page.add_items(Table("Linear hypotheses", header, rows, [note], key="hypotheses"))
    subject = (
        "the hypothesis" if len(equations) == 1 else f"the {len(equations)} hypotheses together"
    )
    if fit.is_perfect:
        page.add_note("No test: the fit is perfect, so the standard errors are 0.", "advice")
    elif not is_testable:
        page.add_note(describe_missing_test(fit, len(equations)), "advice")
    else:
        conclusion = (
            "speak against"
            if test.p_value < 1 - page.options.confidence_level
            else "are compatible with"
        )
        page.add_interpretation(
            f"The data {conclusion} {subject}: {page.formatter.describe_test(test)}."
        )
