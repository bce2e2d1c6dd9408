"""Tables and interpretations of tests between nested models."""

import math
from dataclasses import dataclass

from workbench.errors import format_list
from workbench.project.references import ModelId
from workbench.report.column_format import assign_key
from workbench.report.descriptions import (
    describe_standard_errors,
    describe_weights,
    format_sentence,
    join_sentences,
)
from workbench.report.estimability import describe_missing_test, describe_omitted_restrictions
from workbench.report.fold_descriptions import describe_sample
from workbench.report.items import Cell, Row, Table
from workbench.report.model_selection import get_model_ids, quote_model_name
from workbench.report.model_statistics import describe_fit_groups
from workbench.report.names import format_term_name, quote_name
from workbench.report.numbers import build_count_cell
from workbench.report.page import Page
from workbench.report.regression_table_notes import describe_repeated_cases
from workbench.report.sample_restrictions import describe_sample_restrictions
from workbench.stats.comparison import (
    NestedTest,
    get_incomparability_reason,
    get_residual_deviance,
    group_comparable_fits,
)
from workbench.stats.estimates import JointTest
from workbench.stats.fit import FittedModel
from workbench.stats.inference import JointTestType

MAX_NESTING_CANDIDATES = 3  # preceding models that are checked for nesting with each model


@dataclass(frozen=True)
class NamedTest:
    smaller_name: str
    larger_name: str
    result: NestedTest


@dataclass(frozen=True)
class NestedTestGroup:
    """The tests between comparable models. `label` distinguishes the group from the others."""

    label: str
    tests: list[NamedTest]


def run_nested_tests(
    page: Page, fits: dict[str, FittedModel]
) -> tuple[list[NestedTestGroup], list[str]]:
    """Test each group of comparable `fits`, which must be on their common rows.

    Also return a sentence with the reason for each missing test.
    """
    groups, names = group_comparable_fits(fits), list(fits)
    labels = describe_fit_groups([group.values() for group in groups])
    test_groups, omissions = [], []
    for group, label in zip(groups, labels, strict=True):
        if len(group) == 1:
            index = max(names.index(next(iter(group))), 1)
            first_name, second_name = names[index - 1 : index + 1]
            reason = get_incomparability_reason(fits[first_name], fits[second_name])
            omissions.append(_describe_omission(first_name, second_name, reason))
        tests, group_omissions = _run_group_tests(page, group)
        omissions += group_omissions
        if tests:
            test_groups.append(NestedTestGroup(label, tests))
    return test_groups, list(dict.fromkeys(omissions))


def add_nested_tests(page: Page, fits: dict[str, FittedModel]) -> None:
    """Add a table and an interpretation for each group of `run_nested_tests`."""
    groups, omissions = run_nested_tests(page, fits)
    page.omission_messages += omissions
    model_ids = get_model_ids(page.project)
    for group in groups:
        title, suffix = "Nested models", ""
        if len(groups) > 1:
            title, suffix = f"{title} ({group.label})", f".{model_ids[group.tests[0].smaller_name]}"
        page.add_items(_build_test_table(page, title, group.tests, f"nested-tests{suffix}"))
        page.add_interpretation(
            "\n".join(_interpret_test(page, test) for test in group.tests),
            f"interpretation{suffix}",
        )


def _describe_omission(first_name: str, second_name: str, reason: str) -> str:
    first_text, second_text = map(quote_model_name, (first_name, second_name))
    return f"There is no test of {first_text} against {second_text}: {reason}."


def _run_group_tests(page: Page, fits: dict[str, FittedModel]) -> tuple[list[NamedTest], list[str]]:
    """Test each of `fits` against the nearest preceding one that is nested with it."""
    names, tests, omissions = list(fits), [], []
    for index, name in enumerate(names[1:], 1):
        reasons = []
        for candidate_name in reversed(names[:index][-MAX_NESTING_CANDIDATES:]):
            result = page.analysis.compare_fits(fits[candidate_name], fits[name])
            if isinstance(result, str):
                reasons.append(result)
                continue
            pair = (candidate_name, name) if result.larger is fits[name] else (name, candidate_name)
            tests.append(NamedTest(*pair, result))
            break
        else:
            omissions.append(_describe_omission(names[index - 1], name, reasons[0]))
    return tests, omissions


def describe_test_types(tests: list[NamedTest]) -> str:
    """Name the type of each test, which the standard errors of its larger model determine."""
    names_by_description: dict[str, dict[str, None]] = {}
    for test in tests:
        description = {
            JointTestType.F: "classical F tests",
            JointTestType.LIKELIHOOD_RATIO: "likelihood-ratio tests",
            JointTestType.WALD: f"Wald tests with {describe_standard_errors(test.result.larger)}",
        }[test.result.test_type]
        names_by_description.setdefault(description, {})[quote_model_name(test.larger_name)] = None
    if len(names_by_description) == 1:
        return format_sentence(*names_by_description)
    return format_sentence(
        *(f"{text} for {format_list(names)}" for text, names in names_by_description.items())
    )


def get_test_symbol(test: JointTest) -> str:
    return "F" if test.is_f_test else "χ²"


def _build_test_table(page: Page, title: str, tests: list[NamedTest], key: str) -> Table:
    formatter, first_fit = page.formatter, tests[0].result.larger
    model_ids = get_model_ids(page.project)
    deviance_titles = (
        ("RSS", "Sum of squares")
        if first_fit.get_sums_of_squares()
        else ("Deviance", "Change")
        if first_fit.get_deviance()
        else ()
    )

    def build_model_cells(name: str, fit: FittedModel) -> dict[str, Cell]:
        cells: dict[str, Cell] = {"name": name, "residual df": build_count_cell(fit.df_residual)}
        if deviance_titles:
            cells["deviance"] = formatter(get_residual_deviance(fit))
        return cells

    rows: list[Row] = []
    used_keys: set[tuple[ModelId, str]] = set()

    def add_row(name: str, cells: dict[str, Cell], is_ruled: bool, *other_ids: ModelId) -> None:
        """A model's repeated row has keys that contain `other_ids`, so that all are unique."""
        keys = [(model_ids[name], word) for word in cells]
        suffix = other_ids if used_keys.intersection(keys) else ()
        used_keys.update(keys)
        keyed_cells = [
            assign_key(cell, "", *cell_key, *suffix)
            for cell, cell_key in zip(cells.values(), keys, strict=True)
        ]
        rows.append(Row(keyed_cells, "ruled" if is_ruled else ""))

    for test in tests:
        result = test.result
        if not rows or rows[-1].cells[0] != test.smaller_name:
            cells = build_model_cells(test.smaller_name, result.smaller)
            add_row(test.smaller_name, cells, bool(rows), model_ids[test.larger_name])
        cells = build_model_cells(test.larger_name, result.larger)
        cells["df"] = build_count_cell(result.test.df1)
        if deviance_titles:
            cells["change"] = formatter(result.deviance_reduction)
        cells["statistic"] = formatter(result.test.statistic)
        cells["p"] = formatter.format_p_value(result.test.p_value)
        add_row(test.larger_name, cells, False, model_ids[test.smaller_name])
    header = [
        "",
        "Residual df",
        *deviance_titles[:1],
        "df",
        *deviance_titles[1:],
        " or ".join(sorted({get_test_symbol(test.result.test) for test in tests})),
        "p",
    ]
    note = join_sentences(
        format_sentence(
            f"on the {describe_sample(first_fit, is_common=True)}", describe_weights(first_fit)
        ),
        "Each model is tested against the one above it.",
        describe_test_types(tests),
        *dict.fromkeys(
            describe_omitted_restrictions(test.result.larger)
            for test in tests
            if test.result.has_omitted_restrictions
        ),
        describe_sample_restrictions(page.analysis),
        describe_repeated_cases(
            page.analysis, {test.larger_name: test.result.larger for test in tests}
        ),
    )
    return Table(title, header, rows, [note], key=key)


def describe_unusable_test(test: NamedTest) -> str:
    """Return why `test` has no result that can be read, or "" if it has one."""
    result = test.result
    if result.larger.is_perfect:
        return (
            f"{quote_model_name(test.larger_name)} fits perfectly, so the test is rounding error."
        )
    if math.isnan(result.test.p_value):
        return describe_missing_test(result.larger, result.test.df1)
    return ""


def _interpret_test(page: Page, test: NamedTest) -> str:
    result = test.result
    null_hypothesis = (
        f"{quote_model_name(test.larger_name)} predicts no better than "
        f"{quote_model_name(test.smaller_name)}"
    )
    if terms := result.find_tested_terms():
        data = result.larger.model_frame.data
        names = format_list(quote_name(format_term_name(data, term.term)) for term in terms)
        statement = (
            f"coefficient of {names} is"
            if result.test.df1 == 1
            else f"coefficients of {names} are all"
        )
        null_hypothesis = f"the {statement} zero, so {null_hypothesis}"
    is_rejected = result.test.p_value < 1 - page.options.confidence_level
    decision = "Rejected" if is_rejected else "Not rejected"
    conclusion = (
        describe_unusable_test(test) or f"{decision}: {page.formatter.describe_test(result.test)}."
    )
    return f"H₀: {null_hypothesis}. {conclusion}"
