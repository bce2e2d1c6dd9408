"""Builds and caches the pages from which a report takes its items."""

from dataclasses import dataclass, field, replace

from workbench.data.dataset import make_unique_names
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.project import Project
from workbench.project.reference_updates import find_referenced_variables
from workbench.project.report import Report
from workbench.project.view_settings.base import ViewSettings
from workbench.project.view_spec import ViewSpec
from workbench.report.cell_keys import LabelResolver, TableNumbers
from workbench.report.figure import Figure
from workbench.report.items import Code, Heading, Note, Statistics, Table
from workbench.report.page import Page
from workbench.report.registry import VIEWS
from workbench.report.view import ModelScope, Section
from workbench.report.view_specs import MissingModelError, build_spec_page

type ItemContent = Table | Figure | Note | Code

# Keys of the items that no view shows as such.
NOTES_KEY = "page.notes"  # the warnings and remarks of a page; may be empty
MODEL_KEY = "page.model"  # the formula, method and row count


@dataclass(frozen=True, eq=False)
class ItemSource:
    """The page of one ViewSpec, or else the reason why it cannot be built."""

    page: Page | None = None
    contents: dict[str, ItemContent] = field(default_factory=dict)
    problem: str = ""
    _numbers: dict[str, TableNumbers] = field(default_factory=dict)

    def get_numbers(self, spec: ViewSpec, item_key: str) -> TableNumbers:
        table = self.contents[item_key]
        assert self.page is not None, f"no page for {item_key=}"
        assert isinstance(table, Table), f"{item_key=} is not a table"
        if item_key not in self._numbers:
            self._numbers[item_key] = TableNumbers(table, _create_label_resolver(self.page, spec))
        return self._numbers[item_key]


class ItemSourceCache:
    """Worker threads only. It reuses the sources of `previous` if their inputs are unchanged."""

    def __init__(self, analysis: Analysis, previous: ItemSourceCache | None = None) -> None:
        self.analysis, self._inputs = analysis, get_result_inputs(analysis.project)
        self._sources: dict[ViewSpec, ItemSource] = {}
        self._previous_sources: dict[ViewSpec, ItemSource] = (
            previous._sources if previous and previous._inputs == self._inputs else {}
        )

    def get_source(self, spec: ViewSpec) -> ItemSource:
        if spec not in self._sources:
            self._sources[spec] = self._previous_sources.get(spec) or self._build_source(spec)
        return self._sources[spec]

    def add_equivalent_spec(self, spec: ViewSpec, source: ItemSource) -> None:
        """Record that `spec` gives the page of `source`, with its default selections stored."""
        self._sources.setdefault(spec, replace(source, _numbers={}))

    def _build_source(self, spec: ViewSpec) -> ItemSource:
        try:
            page = build_spec_page(spec, self.analysis)
            return ItemSource(page, _collect_contents(page), _describe_unfitted_model(page, spec))
        except MissingModelError as error:
            is_descriptive = VIEWS[spec.view].section == Section.EXPLORE
            cause = (
                "The model that gives this item its weights has been deleted."
                if is_descriptive
                else error
            )
            return ItemSource(problem=f"{cause} Select another model in the item’s settings.")
        except UserError as error:
            return ItemSource(problem=str(error))


def get_result_inputs(project: Project) -> object:
    """Return a value that differs between projects if a ViewSpec can give different pages."""
    return (
        replace(
            project,
            active_model_id=project.model_ids[0],
            view_settings=ViewSettings(group_colours=project.view_settings.group_colours),
            report=Report(),
        ),
        [(model.name, model.hypotheses) for model in project.models],  # not in ModelSpec.__eq__
    )


def _describe_unfitted_model(page: Page, spec: ViewSpec) -> str:
    """A view of several models omits one that fails. A report must not do so silently."""
    if VIEWS[spec.view].model_scope != ModelScope.SELECTED:
        return ""
    project = page.project
    for model_id in spec.model_ids:
        try:
            page.analysis.get_fit(project.get_model(model_id))
        except UserError as error:
            name = project.get_model_name(project.model_ids.index(model_id))
            return f"{name} cannot be fitted. {error}"
    return ""


def _collect_contents(page: Page) -> dict[str, ItemContent]:
    contents: dict[str, ItemContent] = {
        key: item.as_table() if isinstance(item, Statistics) else item
        for key, item in page.get_keyed_items().items()
    }
    notes = [
        f"{item.title}. {item.text}" if item.title else item.text
        for item in page.items
        if isinstance(item, Note) and not item.key
    ]
    contents[NOTES_KEY] = Note("\n".join([*page.omission_messages, *notes]), title="Notes")
    if heading := next((item for item in page.items if isinstance(item, Heading)), None):
        text = f"{page.project.model.formula.text}\n{heading.text}. {heading.detail}."
        contents[MODEL_KEY] = Note(text, title="Formula and method")
    return contents


def _create_label_resolver(page: Page, spec: ViewSpec) -> LabelResolver:
    project = page.project
    models = {
        model_id: model
        for model_id, model in project.models_by_id.items()
        if model_id in spec.model_ids
    }
    variable_names = find_referenced_variables(spec).union(
        *(model.variable_names for model in models.values())
    )
    model_names = make_unique_names(
        project.get_model_name(project.model_ids.index(model_id)) for model_id in models
    )
    has_several_models = VIEWS[spec.view].model_scope == ModelScope.SELECTED
    return LabelResolver(
        page.analysis.data,
        variable_names,
        [term for model in models.values() for term in model.formula.terms],
        dict(zip(model_names, models, strict=True)) if has_several_models else {},
    )
