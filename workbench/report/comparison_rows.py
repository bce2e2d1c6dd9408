"""The rows of a regression table that compare models: nested tests and cross-validation errors.

Comparable fits must use the same rows. Each `build_*` function also returns a note.
"""

import math
from collections.abc import Mapping, Sequence

from workbench.errors import UserError, format_list
from workbench.report.column_format import NumberType
from workbench.report.descriptions import join_sentences
from workbench.report.fold_descriptions import (
    describe_folds,
    describe_holdout_units,
    describe_sample,
    describe_scored_sample,
    describe_unscored_rows,
    get_loss_label,
)
from workbench.report.model_selection import quote_model_name
from workbench.report.model_statistics import (
    StatisticRow,
    describe_fit_groups,
    format_qualified_label,
)
from workbench.report.nested_tests import (
    describe_test_types,
    describe_unusable_test,
    get_test_symbol,
    run_nested_tests,
)
from workbench.report.page import Page
from workbench.stats.comparison import group_comparable_fits
from workbench.stats.fit import FittedModel
from workbench.stats.resampling.cross_validation import CrossValidationResult


def build_nested_test_rows(
    page: Page, fits: dict[str, FittedModel], column_titles: Mapping[str, str]
) -> tuple[list[StatisticRow], str]:
    """Each test is in the column of the later of its two models."""
    test_groups, omissions = run_nested_tests(page, fits)
    tests = [test for group in test_groups for test in group.tests]
    if not tests:
        return [], join_sentences(*omissions)
    other_titles, joint_tests, explanations = {}, {}, []
    for test in tests:
        earlier, later = sorted((test.smaller_name, test.larger_name), key=list(fits).index)
        other_titles[later] = column_titles[earlier]
        if explanation := describe_unusable_test(test):
            explanations.append(f"{quote_model_name(later)}: {explanation}")
        else:
            joint_tests[later] = test.result.test
    rows = [StatisticRow("nested", "Tested against", other_titles)]
    for symbol in dict.fromkeys(map(get_test_symbol, joint_tests.values())):
        statistics = {
            name: test.statistic
            for name, test in joint_tests.items()
            if get_test_symbol(test) == symbol
        }
        label = f"{symbol} for the change"
        rows.append(StatisticRow("nested statistic", label, statistics, NumberType.UNITLESS))
    df1 = {name: test.df1 for name, test in joint_tests.items()}
    df2 = {name: test.df2 for name, test in joint_tests.items() if math.isfinite(test.df2)}
    p_values = {name: test.p_value for name, test in joint_tests.items()}
    rows += [
        StatisticRow("nested df1", "df", df1, NumberType.COUNT),
        StatisticRow("nested df2", "Denominator df", df2, NumberType.COUNT),
        StatisticRow("nested p", "p", p_values, NumberType.P_VALUE),
    ]
    samples = format_list(
        dict.fromkeys(describe_sample(test.result.larger, is_common=True) for test in tests)
    )
    note = f"Nested models are compared on their {samples}."
    return rows, join_sentences(note, describe_test_types(tests), *explanations, *omissions)


def build_error_row(
    results: Mapping[str, CrossValidationResult], seed: int, qualifier: str = ""
) -> tuple[StatisticRow, str]:
    """Return the row of `results`, which have the same folds."""
    first_result, has_multiple_models = next(iter(results.values())), len(results) > 1
    row = StatisticRow(
        "cv error",
        format_qualified_label("CV error", get_loss_label(first_result), qualifier),
        {name: result.compute_error() for name, result in results.items()},
    )
    folds = first_result.folds
    return row, join_sentences(
        f"{format_qualified_label('CV errors', qualifier)} use "
        f"{describe_scored_sample(first_result, has_multiple_models)}: "
        f"{describe_folds(folds, seed)}.",
        describe_holdout_units(folds.units) if folds.units.split_cluster else "",
        describe_unscored_rows(first_result, has_multiple_models),
    )


def run_cross_validation(
    page: Page, fits: Mapping[str, FittedModel], names: Sequence[str]
) -> dict[str, CrossValidationResult]:
    """Cross-validate the fits in `names`. On a failure, add an omission message and return {}."""
    try:
        results = page.analysis.run_cross_validation([fits[name] for name in names])
    except UserError as error:
        page.omission_messages.append(f"There is no CV error. {error}")
        return {}
    return dict(zip(names, results, strict=True))


def build_cross_validation_rows(
    page: Page, fits: Mapping[str, FittedModel]
) -> tuple[list[StatisticRow], str]:
    """Return a row for each group of comparable `fits`."""
    groups = group_comparable_fits(fits)
    labels = describe_fit_groups([group.values() for group in groups])
    pairs = [
        build_error_row(results, page.options.seed, label)
        for group, label in zip(groups, labels, strict=True)
        if (results := run_cross_validation(page, fits, list(group)))
    ]
    return [row for row, _ in pairs], join_sentences(*(note for _, note in pairs))
