"""The controls of a model's plots: x, grouping, facets, and the values of other predictors."""

from collections.abc import Collection, Sequence

from workbench.data.coercion import coerce_to_kind_of
from workbench.data.column import Kind, create_text_column
from workbench.errors import UserError, quote_text
from workbench.project.project import Project
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import FittedPlotSettings, PlotLayoutSettings
from workbench.report.group_labels import format_group_labels, format_grouping_title
from workbench.report.model_plots import MAX_LINES, PlotLayout, list_layout_options
from workbench.report.names import format_variable_name
from workbench.report.number_parsing import parse_numbers
from workbench.report.page import Page
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid


def add_x_control(page: Page, reference_grid: ReferenceGrid) -> tuple[Predictor | None, list[str]]:
    """Return the selected x predictor, and the names of its candidate groupings."""
    x_names, x_name, grouping_names = list_layout_options(
        reference_grid, page.get_settings(PlotLayoutSettings).x_variable
    )
    if x_names:
        data = reference_grid.fit.model_frame.data
        labels = {name: format_variable_name(data, name) for name in x_names}
        page.add_choice_control(SettingKey(PlotLayoutSettings, "x_variable"), "x", labels, x_name)
    return reference_grid.predictors.get(x_name), grouping_names


def _add_grouping_controls(
    page: Page, reference_grid: ReferenceGrid, setting: SettingKey, label: str, names: Sequence[str]
) -> Grouping:
    """Add a choice of the groupings `names`, and an editor for the values of a numeric one."""
    name = page.add_choice_control(
        setting,
        label,
        {name: format_grouping_title(reference_grid, name) if name else "none" for name in names},
    )
    if not (name and (predictor := reference_grid.grouping_predictors[name][0]).is_interval_valued):
        return reference_grid.build_grouping(name)
    values_setting = SettingKey(PlotLayoutSettings, "group_values", name)
    text = page.get_settings(PlotLayoutSettings).group_values.get(name, "")

    def store_values(project: Project, new_text: str) -> Project:
        parse_numbers(new_text, "at", predictor.range)
        return project.with_setting(values_setting, new_text)

    page.add_control("entry", str(values_setting), "at", text, store_values, hint="mean, ± 1 SD")
    return reference_grid.build_grouping(
        name, parse_numbers(text, "at", predictor.range)[:MAX_LINES]
    )


def add_layout_controls(page: Page, reference_grid: ReferenceGrid) -> PlotLayout:
    x_predictor, grouping_names = add_x_control(page, reference_grid)
    if x_predictor is None:
        return PlotLayout(None, reference_grid.build_grouping(""), None)
    grouping = _add_grouping_controls(
        page, reference_grid, SettingKey(PlotLayoutSettings, "grouping"), "Group", grouping_names
    )
    return PlotLayout(x_predictor, grouping, reference_grid.fit.model_frame.frequencies)


def add_facet_control(
    page: Page, reference_grid: ReferenceGrid, varied_names: Collection[str]
) -> Grouping:
    """Return the grouping that gives one panel per group, of a predictor not in `varied_names`."""
    names = [
        name
        for name, predictors in reference_grid.grouping_predictors.items()
        if not any(predictor.name in varied_names for predictor in predictors)
    ]
    with page.collect_figure_options():
        return _add_grouping_controls(
            page,
            reference_grid,
            SettingKey(FittedPlotSettings, "facet_variable"),
            "Split into panels by",
            ["", *names],
        )


def add_held_value_controls(
    page: Page, reference_grid: ReferenceGrid, varied_names: Collection[str]
) -> dict[str, float]:
    """Return the value at which to hold each predictor that is not in `varied_names`."""
    skipped_names = {*varied_names, *reference_grid.determined_predictors}
    values: dict[str, float] = {}
    with page.collect_figure_options("Hold the other predictors at"):
        for name, predictors in reference_grid.grouping_predictors.items():
            if any(predictor.name in varied_names for predictor in predictors):
                continue
            if len(predictors) > 1:
                values |= _add_dummy_set_control(page, reference_grid, name)
            elif name not in skipped_names:
                values[name] = _add_held_value_control(page, predictors[0])
    return values


def _get_held_value_setting(name: str) -> SettingKey:
    return SettingKey(FittedPlotSettings, "held_values", name)


def _add_dummy_set_control(
    page: Page, reference_grid: ReferenceGrid, name: str
) -> dict[str, float]:
    """Add one choice for mutually exclusive dummies, so that at most one of them is 1."""
    grouping = reference_grid.build_grouping(name)
    stored_values = page.get_settings(FittedPlotSettings).held_values
    selected_index = next(
        (
            index
            for index, values in enumerate(grouping.predictor_values)
            if any(value and stored_values.get(dummy) == "1" for dummy, value in values.items())
        ),
        0,
    )

    def store_group(project: Project, index: str) -> Project:
        for dummy, value in grouping.predictor_values[int(index)].items():
            project = project.with_setting(_get_held_value_setting(dummy), "1" if value else None)
        return project

    labels = format_group_labels(reference_grid, grouping)
    page.add_control(
        "choice",
        str(_get_held_value_setting(name)),
        format_grouping_title(reference_grid, name),
        str(selected_index),
        store_group,
        options=[(str(index), label) for index, label in enumerate(labels)],
    )
    return grouping.predictor_values[selected_index]


def _add_held_value_control(page: Page, predictor: Predictor) -> float:
    setting = _get_held_value_setting(predictor.name)
    label = format_variable_name(predictor.model_frame.data, predictor.name)
    if not predictor.is_interval_valued:
        levels = predictor.levels
        default = next((key for key in levels if levels[key] == predictor.typical_value), None)
        return levels[page.add_choice_control(setting, label, list(levels), default)]

    def store_value(project: Project, new_text: str) -> Project:
        _parse_held_value(new_text, label, predictor)
        return project.with_setting(setting, new_text.strip() or None)

    text = page.get_settings(FittedPlotSettings).held_values.get(predictor.name, "")
    hint = f"mean, {predictor.format_value(predictor.typical_value)}"
    page.add_control("entry", str(setting), label, text, store_value, hint=hint)
    try:
        return _parse_held_value(text, label, predictor)
    except UserError:  # a level that was stored while the variable was categorical
        page.unresolved_settings.append(text)
        return predictor.typical_value


def parse_predictor_value(text: str, label: str, predictor: Predictor) -> float | None:
    """Parse a number, date or time. Return None if `text` is not exactly one value."""
    if predictor.column.kind in (Kind.DATE, Kind.TIME):
        return float(coerce_to_kind_of(create_text_column([text]), predictor.column).values[0])
    values = parse_numbers(text, label, predictor.range)
    return values[0] if len(values) == 1 else None


def _parse_held_value(text: str, label: str, predictor: Predictor) -> float:
    if not (text := text.strip()):
        return predictor.typical_value
    if (value := parse_predictor_value(text, label, predictor)) is None:
        raise UserError(
            f"{quote_text(label)} is held at one number, not {quote_text(text)}. To compare "
            "several values, select it as the group or split it into panels."
        )
    return value
