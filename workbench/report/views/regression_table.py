"""Regression table view: the table for publication, and the controls of its style."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from workbench.errors import UserError, format_list
from workbench.project.project import Project
from workbench.project.references import LEVEL_SEPARATOR, ModelId, RowKey
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.compare import (
    RegressionTableSettings,
    RowSelection,
    Uncertainty,
)
from workbench.report.commands import UpdateProject
from workbench.report.comparison_rows import build_cross_validation_rows, build_nested_test_rows
from workbench.report.controls import ControlRow
from workbench.report.descriptions import format_outcome_name, join_sentences
from workbench.report.items import Action, Table, get_cell_text
from workbench.report.model_selection import (
    add_common_rows_control,
    add_model_selection_control,
    get_comparison_fits,
    get_model_ids,
)
from workbench.report.model_statistics import (
    CV_ERROR,
    NESTED_TEST,
    StatisticRow,
    list_default_statistics,
    list_statistic_options,
)
from workbench.report.names import quote_name
from workbench.report.numbers import NumberFormatter
from workbench.report.page import Page
from workbench.report.parameter_rows import TermGroup, group_terms, list_large_terms
from workbench.report.regression_table import build_regression_table, format_column_title
from workbench.report.regression_table_notes import describe_repeated_cases
from workbench.report.regression_table_style import RegressionTableStyle, RowLayout
from workbench.report.sample_restrictions import describe_sample_restrictions
from workbench.stats.fit import FittedModel
from workbench.stats.spec import ModelSpec

_create_key = partial(SettingKey, RegressionTableSettings)
HIDDEN_TABLE_MODELS = _create_key("hidden_models")
_UNCERTAINTY_LABELS = frozendict(
    {
        Uncertainty.STANDARD_ERROR: "Standard errors",
        Uncertainty.INTERVAL: "Intervals",
        Uncertainty.STATISTIC: "t statistics",
        Uncertainty.P_VALUE: "p-values",
        Uncertainty.NONE: "Nothing",
    }
)
# The settings that define each style, and the decimals that selecting it sets.
_STYLES = frozendict(
    Journal=(frozendict(is_uncertainty_inline=False, include_leading_zero=True), 3),
    APA=(frozendict(is_uncertainty_inline=True, include_leading_zero=False), 2),
)
_CUSTOM_STYLE = "Custom"
MAX_RENAMABLE_MODELS = 6  # with more models, the column name controls are omitted
MAX_DIGITS = 8


def build_page(page: Page) -> None:
    page.has_settings_panel = True
    settings = page.get_settings(RegressionTableSettings)
    page.start_control_row(is_form=True)
    _add_style_control(page, settings)
    models = add_model_selection_control(page, HIDDEN_TABLE_MODELS)
    fits, common_rows_note = add_common_rows_control(page, models)
    groups = group_terms(fits.values(), settings.row_order)
    style, user_note = _add_format_controls(page, fits, groups)
    extra_rows, comparison_note = _build_comparison_rows(page, models, fits, style)
    note = join_sentences(
        describe_sample_restrictions(page.analysis),
        common_rows_note,
        describe_repeated_cases(page.analysis, fits),
        comparison_note,
    )
    table = build_regression_table(page.project, fits, style, extra_rows, note)
    selected_key = _add_row_controls(page, table, style.layout, groups)
    # The selected row's controls go above the collapsible ones, which could push them out of view.
    page.items.sort(key=lambda item: isinstance(item, ControlRow) and bool(item.disclosure))
    page.add_items(
        replace(
            table,
            notes=[*table.notes, *filter(None, [user_note.strip()])],
            selection_setting=SettingKey(RowSelection, "row"),
            selected_key=selected_key,
        )
    )


def _apply_style(project: Project, name: str) -> Project:
    if name not in _STYLES:
        return project
    changes, digits = _STYLES[name]
    return project.update_settings(RegressionTableSettings, digits=digits, **changes)


def _add_style_control(page: Page, settings: RegressionTableSettings) -> None:
    name = next(
        (name for name, (fields, _) in _STYLES.items() if replace(settings, **fields) == settings),  # type: ignore[arg-type]
        _CUSTOM_STYLE,
    )
    options = [(option, option) for option in dict.fromkeys([*_STYLES, name])]
    page.add_control("choice", "style", "Style", name, _apply_style, options=options)


def _add_statistics_control(page: Page, fits: Collection[FittedModel]) -> list[str]:
    """A selected statistic that none of `fits` has stays selected, for a model added later."""
    stored_names = page.get_settings(RegressionTableSettings).statistics
    names = list_default_statistics(fits) if stored_names is None else stored_names
    options, setting = list_statistic_options(fits), _create_key("statistics")
    absent_names = [name for name in names if name not in options]
    selected_names = [name for name in options if name in names]
    page.add_control(
        "several",
        str(setting),
        "Fit statistics",
        json.dumps(selected_names),
        lambda project, text: project.with_setting(setting, (*json.loads(text), *absent_names)),
        options=list(options.items()),
    )
    return selected_names


def _rename_model(model_id: ModelId, project: Project, name: str) -> Project:
    return project.with_model(replace(project.get_model(model_id), name=name.strip()), model_id)


def _add_column_name_controls(page: Page, names: Collection[str]) -> None:
    model_ids = get_model_ids(page.project)
    for name in names if len(names) <= MAX_RENAMABLE_MODELS else ():
        model_id = model_ids[name]
        number = page.project.model_ids.index(model_id) + 1
        page.add_control(
            "entry",
            f"name.{model_id}",
            f"Column {number}",
            page.project.get_model(model_id).name,
            partial(_rename_model, model_id),
            hint=f"({number})",
        )


def _add_format_controls(
    page: Page, fits: dict[str, FittedModel], groups: Sequence[TermGroup]
) -> tuple[RegressionTableStyle, str]:
    """Return the style and the user's note."""
    settings = page.get_settings(RegressionTableSettings)
    uncertainty = page.add_choice_control(
        _create_key("uncertainty"),
        "Beside" if settings.is_uncertainty_inline else "Beneath",
        _UNCERTAINTY_LABELS,
    )
    digits = page.add_choice_control(
        _create_key("digits"), "Decimals", range(1, MAX_DIGITS + 1), RegressionTableSettings.digits
    )
    statistics = _add_statistics_control(page, fits.values())
    note = page.add_text_control(_create_key("note"), "Note", hint="Source, or other remarks")
    page.start_control_row("More options", is_form=True)
    outcomes = dict.fromkeys(quote_name(format_outcome_name(fit)) for fit in fits.values())
    subject = "Model" if len(fits) == 1 else "Models"
    title = page.add_text_control(
        _create_key("title"), "Title", f"{subject} of {format_list(outcomes)}"
    )
    _add_column_name_controls(page, fits)
    star_levels = page.add_number_list_control(_create_key("star_levels"), "Stars at", "no stars")
    is_inline = page.add_choice_control(
        _create_key("is_uncertainty_inline"), "Uncertainty", {False: "Beneath", True: "Beside"}
    )
    include_reference_rows = page.add_checkbox_control(
        _create_key("include_reference_rows"), "Reference rows"
    )
    include_leading_zero = page.add_checkbox_control(
        _create_key("include_leading_zero"), "Leading zero in p"
    )
    for threshold in star_levels:
        if not 0 < threshold < 1:
            raise UserError(
                f"“Stars at” contains {threshold:g}. Each threshold must be a p-value "
                "greater than 0 and less than 1, such as 0.05, 0.01."
            )
    layout = RowLayout(
        include_reference_rows,
        settings.row_labels,
        settings.row_order,
        settings.hidden_rows,
        list_large_terms(groups) if settings.collapsed_rows is None else settings.collapsed_rows,
    )
    style = RegressionTableStyle(
        title,
        NumberFormatter(digits, include_leading_zero),
        page.options.confidence_level,
        page.options.alternative,
        uncertainty,
        is_inline,
        tuple(set(star_levels)),
        statistics,
        layout,
        has_numbered_columns=True,
    )
    return style, note


def _build_comparison_rows(
    page: Page,
    models: dict[str, ModelSpec],
    fits: dict[str, FittedModel],
    style: RegressionTableStyle,
) -> tuple[list[StatisticRow], str]:
    results = []
    if NESTED_TEST in style.statistics:
        titles = {name: format_column_title(page.project, name, style) for name in fits}
        results.append(
            build_nested_test_rows(page, get_comparison_fits(page, models, fits), titles)
        )
    if CV_ERROR in style.statistics:
        results.append(build_cross_validation_rows(page, get_comparison_fits(page, models, fits)))
    return (
        [row for rows, _ in results for row in rows],
        join_sentences(*(note for _, note in results)),
    )


def _add_list_action(page: Page, label: str, field_name: str, keys: Sequence[RowKey]) -> None:
    transform = partial(Project.with_setting, key=_create_key(field_name), value=tuple(keys))
    page.append_to_control_row(Action(label, UpdateProject(transform)))


def _add_move_actions(page: Page, key: RowKey, order: list[RowKey], layout: RowLayout) -> None:
    visible_keys = [other_key for other_key in order if other_key not in layout.hidden_keys]
    for label, offset in (("Move up", -1), ("Move down", 1)):
        if 0 <= (target_index := visible_keys.index(key) + offset) < len(visible_keys):
            swaps = {key: visible_keys[target_index], visible_keys[target_index]: key}
            _add_list_action(page, label, "row_order", [swaps.get(item, item) for item in order])


def _add_row_controls(
    page: Page, table: Table, layout: RowLayout, groups: Sequence[TermGroup]
) -> RowKey:
    """Add the controls that edit the selected row. Return its key, or "" if none is selected."""
    selected_key = page.get_settings(RowSelection).row
    row = next((row for row in table.rows if row.key and row.key == selected_key), None)
    page.start_control_row(is_form=True)
    if row is not None:
        page.add_text_control(
            _create_key("row_labels", row.key), "Row label", hint=get_cell_text(row.cells[0])
        )
    page.start_control_row()
    if row is not None:
        term_key = row.key.partition(LEVEL_SEPARATOR)[0]
        terms = {group.key: group.term for group in groups}
        if term_key in terms:
            _add_move_actions(page, term_key, list(terms), layout)
        _add_list_action(page, "Hide", "hidden_rows", [*layout.hidden_keys, row.key])
        if term_key in terms and not terms[term_key].is_numeric:
            label = "Unfold" if term_key in layout.collapsed_keys else "Fold into one “Yes” row"
            _add_list_action(
                page, label, "collapsed_rows", sorted(set(layout.collapsed_keys) ^ {term_key})
            )
    if layout.hidden_keys:
        _add_list_action(page, f"Show hidden rows ({len(layout.hidden_keys)})", "hidden_rows", [])
    if row is None:
        page.add_items(
            ControlRow((), "Click a row of the table to relabel, move, hide or fold it.")
        )
    return row.key if row else ""
