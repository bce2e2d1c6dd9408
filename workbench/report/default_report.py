"""The report of the whole analysis, which is exported if the user has composed none."""

from collections.abc import Collection
from dataclasses import replace

from workbench.errors import UserError
from workbench.language.tree import Name
from workbench.project.project import Project
from workbench.project.report import (
    Report,
    ReportBlock,
    ReportHeading,
    ReportItem,
    ReportText,
    TextSpan,
)
from workbench.project.view_id import ViewId
from workbench.project.view_settings.explore import MapSettings
from workbench.project.view_settings.model import CoefficientSelection, SummarySettings
from workbench.project.view_spec import ViewSpec
from workbench.report.item_capture import capture_item
from workbench.report.item_sources import MODEL_KEY, NOTES_KEY, ItemSourceCache
from workbench.report.items import Note
from workbench.report.view_specs import capture_view_spec
from workbench.report.views import map as map_view

_EQUATION_KEY = "equation"


def build_default_report(sources: ItemSourceCache) -> Report:
    """Return a report with each model's main results. It keeps the user's title, if any."""
    analysis = sources.analysis
    shape_column = map_view.find_shape_column(analysis.data)
    # Each view has its default plot and layout, regardless of what is on screen.
    project = analysis.project
    project = replace(project, view_settings=replace(project.view_settings, plots=frozendict()))
    project = project.update_settings(CoefficientSelection, coefficient="")
    project = project.update_settings(SummarySettings, use_r_layout=False)
    blocks: list[ReportBlock] = [
        ReportHeading("Data"),
        *_list_items(sources, ViewSpec(ViewId.DATA_STEPS)),
    ]
    fitted_ids = []
    for model_id in project.list_shown_model_ids():
        model_project = project.with_active_model(model_id)
        blocks.append(ReportHeading(project.get_model_name(model_project.active_model_index)))
        try:
            analysis.get_fit(model_project.model)
        except UserError as error:
            text = f"{model_project.model.formula.text}\nThis model cannot be fitted. {error}"
            blocks.append(ReportText((TextSpan(text),)))
            continue
        fitted_ids.append(model_id)
        blocks += _list_model_items(sources, model_project)
        if shape_column and not shape_column.missing_mask.all():
            blocks += _list_map_items(sources, model_project)
    if len(fitted_ids) > 1:
        blocks.append(ReportHeading("The models together"))
        for view in (ViewId.REGRESSION_TABLE, ViewId.NESTED_TESTS):
            spec = capture_view_spec(project, view)
            model_ids = [model_id for model_id in spec.model_ids if model_id in fitted_ids]
            blocks += _list_items(sources, replace(spec, model_ids=tuple(model_ids or fitted_ids)))
    title = project.report.title or f"Regression analysis of {project.source.title}"
    return replace(project.report, title=title).insert_blocks(blocks)


def _list_items(
    sources: ItemSourceCache, spec: ViewSpec, keys: Collection[str] | None = None
) -> list[ReportItem]:
    """Return the items of `spec` that have content; only those in `keys`, if it is given."""
    source = sources.get_source(spec)
    if (page := source.page) is None:
        return []
    items = [
        capture_item(page, key)
        for key, content in source.contents.items()
        if (key != MODEL_KEY if keys is None else key in keys)
        and not (isinstance(content, Note) and not content.text)
    ]
    for item in items if not page.unresolved_settings else ():
        sources.add_equivalent_spec(item.view_spec, source)
    return items


def _list_model_items(sources: ItemSourceCache, project: Project) -> list[ReportItem]:
    def list_view_items(view: ViewId, keys: Collection[str] | None = None) -> list[ReportItem]:
        return _list_items(sources, capture_view_spec(project, view), keys)

    summary_items = [item for item in list_view_items(ViewId.SUMMARY) if item.item_key != NOTES_KEY]
    return [
        *list_view_items(ViewId.SUMMARY, [MODEL_KEY]),
        # The notes are included even if empty, so that a later warning appears in the report.
        *(replace(item, item_key=NOTES_KEY) for item in summary_items[:1]),
        *summary_items,
        *list_view_items(ViewId.EFFECTS, [_EQUATION_KEY]),
        *list_view_items(ViewId.INTERPRETATIONS),
        *list_view_items(ViewId.TESTS),
        *list_view_items(ViewId.RESIDUALS),
        *(item for item in list_view_items(ViewId.INFLUENCE) if not item.is_figure),
    ]


def _list_map_items(sources: ItemSourceCache, project: Project) -> list[ReportItem]:
    outcome = project.model.formula.outcome
    variables = (
        outcome.name if isinstance(outcome, Name) else map_view.OUTCOME,
        map_view.RESIDUALS,
    )
    specs = (
        capture_view_spec(project.update_settings(MapSettings, colour_variable=name), ViewId.MAP)
        for name in variables
    )
    return [item for spec in specs for item in _list_items(sources, spec) if item.is_figure]
