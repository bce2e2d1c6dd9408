"""The Explore views: descriptive statistics of the variables, which need no fitted model."""

from functools import partial

import numpy as np

from workbench.data.column import Kind
from workbench.errors import format_count, format_list
from workbench.progress import report_progress
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.explore import CellStatistic, ExploreSettings
from workbench.report.describe_context import DescribeContext
from workbench.report.describe_plots import build_box_plot, build_histogram, build_scatter_plot
from workbench.report.descriptions import join_sentences
from workbench.report.figure import Axis, Bars, Figure
from workbench.report.items import Cell, Row, Table
from workbench.report.matrices import build_matrix_table
from workbench.report.names import format_variable_name, quote_name
from workbench.report.numbers import NumberFormatter, build_count_cell
from workbench.report.page import Page, Plot
from workbench.stats.descriptive import summaries as describe
from workbench.stats.descriptive.summaries import RowWeights
from workbench.stats.descriptive.tables import compute_cross_table, compute_frequencies
from workbench.stats.design.weights import get_validated_weights
from workbench.stats.estimators.registry import resolve_weight_type

_ONE_DECIMAL_FORMATTER = NumberFormatter(1)
MAX_LISTED_VARIABLES = 12  # in one missing-value pattern
BAR_HALF_WIDTH = 0.38
_PERCENT_AXES = frozendict({CellStatistic.ROW_PERCENTS: 1, CellStatistic.COLUMN_PERCENTS: 0})


def _create_context(page: Page) -> DescribeContext:
    data, model = page.analysis.data, resolve_weight_type(page.project.model)
    weights = (
        np.nan_to_num(get_validated_weights(data, model.weights, np.arange(len(data))), posinf=0)
        if model.weights
        else None
    )
    return DescribeContext(
        page,
        data,
        RowWeights(weights, model.has_frequency_weights),
        f"Weighted by {quote_name(format_variable_name(data, model.weights))} ({model.weight_type} "
        "weights)."
        if model.weights
        else "",
    )


def build_variables_page(page: Page) -> None:
    context = _create_context(page)
    formatter, rows = page.formatter, []
    for name in context.add_variable_list_control():
        report_progress()
        column = context.data[name]
        is_missing = column.missing_mask
        cells: list[Cell] = [
            context.format_name(name),
            build_count_cell(context.weights.count_observations(~is_missing)),
            build_count_cell(context.weights.count_observations(is_missing)),
        ]
        if column.is_coded:
            cells.append(format_count(len(context.get_observed_levels(column)), "level"))
        else:
            summary = describe.summarize_values(column.values, context.weights)
            values = [summary.mean, summary.sd, *summary.quartiles[[0, 2, 4]]]
            has_dates = column.kind in (Kind.DATE, Kind.TIME) and summary.n
            cells += (
                ["" if i == 1 else column.format_value(value) for i, value in enumerate(values)]
                if has_dates
                else [*map(formatter, values[:2]), *map(formatter.format_compact, values[2:])]
            )
        rows.append(Row(cells))
    page.add_items(
        Table(
            "Summary",
            ["", "n", "Missing", "Mean", "SD", "Min", "Median", "Max"],
            rows,
            [context.weights_note] if context.weights_note else [],
            key="variables",
        )
    )
    page.add_figures(
        Plot("histogram", "Histogram", partial(build_histogram, context)),
        Plot("box", "Box plot", partial(build_box_plot, context, None)),
        Plot("scatter", "Scatter plot", partial(build_scatter_plot, context)),
    )


def build_frequencies_page(page: Page) -> None:
    context = _create_context(page)
    name = context.add_variable_control("category_variable", "Of", False)
    factor = context.get_factor(name)
    frequencies, title = compute_frequencies(factor, context.weights), context.format_name(name)
    percents, is_weighted = frequencies.percents, context.has_weighted_counts
    rows = [
        Row(
            [
                level,
                build_count_cell(row_count),
                *([_ONE_DECIMAL_FORMATTER(weight_sum)] if is_weighted else []),
                _ONE_DECIMAL_FORMATTER(level_percent),
                _ONE_DECIMAL_FORMATTER(cumulative_percent),
            ]
        )
        for level, row_count, weight_sum, level_percent, cumulative_percent in zip(
            factor.levels,
            frequencies.observation_counts,
            frequencies.weight_sums,
            percents,
            frequencies.cumulative_percents,
            strict=True,
        )
    ]
    missing_count = context.weights.count_observations(factor.missing_mask)
    rows.append(Row(["Missing", build_count_cell(missing_count)], "ruled"))
    page.add_items(
        Table(
            f"Frequencies of {quote_name(title)}",
            [
                title,
                context.count_title,
                *(["Weighted"] if is_weighted else []),
                "Percent",
                "Cumulative",
            ],
            rows,
            [join_sentences("Percents are of the rows with a value.", context.weights_note)],
            key="frequencies",
        )
    )
    y_positions = np.arange(len(percents))[::-1]
    bars = Bars(0 * percents, percents, y_positions - BAR_HALF_WIDTH, y_positions + BAR_HALF_WIDTH)
    page.add_figures(
        Plot(
            "bars",
            "Bars",
            lambda: Figure(
                title,
                Axis("Percent"),
                Axis.from_levels("", factor.levels[::-1]),
                [bars],
                context.weights_note,
            ),
        ),
    )


def build_group_table_page(page: Page) -> None:
    context = _create_context(page)
    name, group_name = (
        context.add_variable_control("numeric_variable", "Mean of", True),
        context.add_variable_control("category_variable", "by", False),
    )
    rows = []
    for level, group_rows in describe.group_rows_by_level(context.get_factor(group_name)).items():
        summary = describe.summarize_values(
            context.data[name].values[group_rows],
            context.weights.take(group_rows),
        )
        rows.append(
            Row(
                [
                    level,
                    build_count_cell(summary.n),
                    *map(page.formatter, (summary.mean, summary.sd)),
                    page.formatter.format_compact(summary.quartiles[2]),
                ]
            )
        )
    page.add_items(
        Table(
            context.format_pair(name, group_name),
            [context.format_name(group_name), "n", "Mean", "SD", "Median"],
            rows,
            [context.weights_note] if context.weights_note else [],
            key="table-by-group",
        )
    )
    page.add_figures(Plot("box", "Box plot", partial(build_box_plot, context, group_name, name)))


def build_cross_table_page(page: Page) -> None:
    context = _create_context(page)
    row_variable, column_variable = (
        context.add_variable_control("category_variable", "Rows", False),
        context.add_variable_control("column_variable", "Columns", False, 1),
    )
    cell_statistic = page.add_choice_control(
        SettingKey(ExploreSettings, "cell_statistic"),
        "Cells",
        {statistic: statistic.capitalize() for statistic in CellStatistic},
    )
    row_factor, column_factor = (
        context.get_factor(row_variable),
        context.get_factor(column_variable),
    )
    cells = compute_cross_table(
        row_factor, column_factor, context.weights.values, _PERCENT_AXES.get(cell_statistic)
    )
    format_value = (
        build_count_cell
        if cell_statistic == CellStatistic.COUNTS and not context.has_weighted_counts
        else _ONE_DECIMAL_FORMATTER
    )
    note = join_sentences(
        f"{cell_statistic.capitalize()}, of the rows that have both values.", context.weights_note
    )
    page.add_items(
        build_matrix_table(
            context.format_pair(row_variable, column_variable),
            [*row_factor.levels, "Total"],
            [*column_factor.levels, "Total"],
            cells,
            format_value,
            note,
            context.format_name(row_variable),
            key="cross-table",
        )
    )


def build_correlations_page(page: Page) -> None:
    context = _create_context(page)
    if names := context.add_variable_list_control(True):
        values = describe.compute_pairwise_correlations(
            [context.data[name].values for name in names], context.weights.values
        )
        titles = list(map(context.format_name, names))
        page.add_items(
            build_matrix_table(
                "Correlations",
                titles,
                titles,
                values,
                page.formatter.format_compact,
                join_sentences(
                    "Pearson’s r, each on the rows that have both values.", context.weights_note
                ),
                key="correlations",
            )
        )
    page.add_figures(Plot("scatter", "Scatter plot", partial(build_scatter_plot, context)))


def build_missing_page(page: Page) -> None:
    context = _create_context(page)
    if not (names := context.add_variable_list_control()):
        return
    total_count = context.weights.count_observations(np.ones(len(context.data), bool))
    rows = [
        Row(
            [
                format_list(
                    (
                        quote_name(context.format_name(name))
                        for name, is_missing in zip(names, pattern, strict=True)
                        if is_missing
                    ),
                    MAX_LISTED_VARIABLES,
                )
                or "Nothing: complete rows",
                build_count_cell(row_count),
                _ONE_DECIMAL_FORMATTER(100 * row_count / total_count),
            ]
        )
        for pattern, row_count in describe.count_missing_patterns(
            [context.data[name] for name in names], context.weights
        )
    ]
    page.add_items(
        Table(
            "Missing together",
            ["Missing", context.count_title, "Percent"],
            rows,
            [
                join_sentences(
                    f"The commonest patterns first, up to {describe.MAX_MISSING_PATTERNS}.",
                    context.weights_note if context.weights.is_frequency else "",
                )
            ],
            key="missing-patterns",
        )
    )
