"""Converts an item of a displayed page to a report item."""

from dataclasses import fields, replace

from workbench.project.reference_updates import find_referenced_variables
from workbench.project.report import ReportItem
from workbench.project.usage import COLUMN_SELECTIONS
from workbench.project.view_id import ViewId
from workbench.project.view_settings.base import SettingKey, ViewSettings
from workbench.project.view_settings.explore import ExploreSettings
from workbench.project.view_settings.model import (
    CoefficientSelection,
)
from workbench.report.items import Note
from workbench.report.page import Page
from workbench.report.view_specs import capture_page_spec

_VARIABLE_LIST = SettingKey(ExploreSettings, "variables")


def _list_column_selections(settings: ViewSettings) -> set[SettingKey]:
    """Return the keys of the fields of COLUMN_SELECTIONS that name a variable in `settings`."""
    return {
        SettingKey(type(group), field.name)
        for group in settings.groups
        if type(group) in COLUMN_SELECTIONS
        for field in fields(group)
        if find_referenced_variables(type(group)(**{field.name: getattr(group, field.name)}))
    }


def capture_item(page: Page, item_key: str) -> ReportItem:
    """Return the report item that shows `item_key` of `page`.

    It stores no selection that it does not show. Such a selection would invalidate the item when
    its variable is removed, and would add that variable to a copy to share.
    """
    spec = capture_page_spec(page)
    item = ReportItem(spec, item_key)
    settings = spec.settings
    if item.is_figure:
        figures = (figure for figure in settings.figures if figure.subject == page.figure_subject)
        settings = replace(settings, figures=tuple(figures))
        unused_keys = {_VARIABLE_LIST} if page.figure_choices else set()
    else:
        settings = ViewSettings(settings.groups)
        unused_keys = set(page.figure_choices)
    unused_keys |= _list_column_selections(settings) - page.resolved_choices.keys()
    for key in unused_keys:
        settings = settings.with_value(key, ViewSettings().get_value(key))
    if page.view == ViewId.SUMMARY and not isinstance(page.get_keyed_items().get(item_key), Note):
        settings = settings.with_groups(CoefficientSelection())  # selects the interpretation
    return replace(item, view_spec=replace(spec, settings=settings))
