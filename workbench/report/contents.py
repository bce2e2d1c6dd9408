"""The names that --content takes for a view: each view's id, and the names of format 1's tabs."""

from workbench.project.analysis import Analysis
from workbench.project.view_id import ViewId
from workbench.project.view_settings.contents import ContentSettings
from workbench.report.page import Page
from workbench.report.registry import VIEWS, build_complete_page

CONTENT_VIEWS: frozendict[str, tuple[ViewId, ...]] = frozendict(
    {view_id.value: (view_id,) for view_id in VIEWS}
    | {
        "table": (ViewId.REGRESSION_TABLE,),
        "paper": (ViewId.REGRESSION_TABLE,),
        "figure": (ViewId.SUMMARY,),
        "inference": (ViewId.T_TEST,),
        "compare": (ViewId.NESTED_TESTS,),
        "fit": (ViewId.SUMS_OF_SQUARES, ViewId.CLASSIFICATION),
        "diagnostics": (ViewId.RESIDUALS, ViewId.INFLUENCE),
        "matrix": (ViewId.MATRICES,),
        "describe": (ViewId.VARIABLES,),
    }
)


def build_content_pages(name: str, analysis: Analysis) -> list[Page]:
    """Build the available views of `name`, a key of CONTENT_VIEWS. Only one keeps its figure."""
    view_ids = CONTENT_VIEWS[name]
    view_ids = tuple(other for other in view_ids if VIEWS[other].is_available(analysis)) or view_ids
    saved_views = analysis.project.view_settings.get_group(ContentSettings).views
    main_view = saved_views.get(name, view_ids[0])
    pages = [
        build_complete_page(view_id, analysis)
        for view_id in (view_ids if main_view in view_ids else [main_view])
    ]
    for page in pages:
        if page.view != main_view:
            page.figure = None
    return pages
