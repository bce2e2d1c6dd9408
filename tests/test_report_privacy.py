"""A composed report and its copy to share hold no sentinel from a dropped row or unused column."""

from dataclasses import replace

import workbench
from support import make_project
from test_privacy import ALL_SENTINELS, DROPPED, find_sentinels, source_directory  # noqa: F401
from workbench.api import Result
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.rows import Exclude, Filter
from workbench.project.analysis import Analysis
from workbench.project.report import KeyPart, LiveNumber, ReportText
from workbench.project.view_id import ViewId
from workbench.project.view_settings.explore import ExploreSettings
from workbench.project.view_settings.model import FittedPlotSettings
from workbench.report.composition import resolve_report
from workbench.report.item_capture import capture_item
from workbench.report.registry import render_view

STEPS = (
    EditCell("group", 10, ""),
    EditCell("x", 11, ""),
    Filter('consent == "yes"'),
    Exclude((5,)),
)


def compose_project(directory):
    """Compose a report on all rows, while the Explore views have the e-mail column selected."""
    project = make_project("y ~ x", data=workbench.read(directory / "people.csv", as_text="phone"))
    project = project.update_settings(
        ExploreSettings, category_variable="group", variables=("email", "phone")
    )
    project = project.update_settings(
        FittedPlotSettings, held_values=frozendict(email=DROPPED + "0@example.org")
    )
    report = project.report
    for view in (ViewId.FREQUENCIES, ViewId.SUMMARY):
        page = render_view(view, Analysis(project))
        report = report.insert_blocks(capture_item(page, key) for key in page.get_keyed_items())
    return replace(project, report=report)


def test_exports_of_a_composed_report_hold_no_sentinel(source_directory, tmp_path, qapp):  # noqa: F811
    project = replace(compose_project(source_directory), steps=STEPS)
    result = Result(Analysis(project), include_cross_validation=False)
    result.save_files(
        [tmp_path / f"a.{suffix}" for suffix in ("docx", "pdf", "html", "tex")], "report"
    )
    result.save(tmp_path / "copy.workbench", "share")
    assert find_sentinels(tmp_path.glob("*.*"), ALL_SENTINELS) == []
    workbench.run(tmp_path / "copy.workbench", cv=False).save(tmp_path / "copy.html")
    assert "Frequencies of group" in (tmp_path / "copy.html").read_text("utf-8")


def test_copy_to_share_omits_the_level_of_a_dropped_row_from_a_live_number(
    source_directory,  # noqa: F811
    tmp_path,
):
    project = compose_project(source_directory)
    numbers = resolve_report(Analysis(project)).items[1].numbers.by_key.values()
    keys = [number.key for number in numbers if DROPPED in number.row_label]
    assert keys
    keys.append((KeyPart(text=f"a − {DROPPED}1"),))
    report = project.report.insert_blocks([ReportText(tuple(LiveNumber(1, key) for key in keys))])
    result = Result(Analysis(replace(project, report=report, steps=STEPS)), False)
    result.save(tmp_path / "copy.workbench", "share")
    assert find_sentinels([tmp_path / "copy.workbench"], ALL_SENTINELS) == []
