"""Data and steps view: the source file and its preparation, without the text of unused cells."""

from workbench.report.items import Note, Row, Table
from workbench.report.page import Page
lazy from workbench.project.redaction import build_export_issues, describe_step_for_export


def build_page(page: Page) -> None:
    analysis, project = page.analysis, page.project
    size_description = f"{project.source.file_name}: {project.source.data.size_text}."
    if project.steps:
        size_description += f" After the steps: {analysis.data.size_text}."
    notices = [notice.message for notice in build_export_issues(analysis)]
    text = "\n".join([size_description, *notices])
    if project.description:
        page.add_items(Note(project.description, "reading", "Description", key="description"))
    page.add_items(Note(text, "reading", "The data", key="data"))
    if project.steps:
        rows = [
            Row([str(index + 1), describe_step_for_export(analysis.pipeline_result, index)])
            for index in range(len(project.steps))
        ]
        page.add_items(Table("Steps", ["", "Step"], rows, text_columns=(0, 1), key="steps"))
