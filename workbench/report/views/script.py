"""R script view: its controls. `rscript.preview` adds the script, which depends on every view."""

from workbench.report.commands import SaveScript
from workbench.report.items import Action
from workbench.report.page import Page


def build_page(page: Page) -> None:
    page.append_to_control_row(Action("Save as .R…", command=SaveScript()))
