"""The content of the R script view."""

from workbench.errors import quote_text
from workbench.project.shared_copy import describe_dataset
from workbench.report.items import Code
from workbench.report.page import Page
from workbench.rscript.script import generate_r_script

SLOW_REPORT_ROW_COUNT = 20_000  # from this count, the script is first shown without the report


def add_script(page: Page) -> None:
    is_slow = len(page.analysis.data) >= SLOW_REPORT_ROW_COUNT
    page.is_partial = is_slow and not page.include_slow_results
    script = generate_r_script(page.analysis, include_report=not page.is_partial)
    if script.data_file:
        page.add_note(
            "The script holds no data. Saving it also writes the data file that it reads, with "
            f"{describe_dataset(script.data_file.data)}"
        )
    else:
        page.add_note(
            f"Saved beside {quote_text(page.project.source.file_name)}, the script reads that "
            "file. Saved elsewhere, it gets a data file with only the rows and columns in use."
        )
    page.add_items(Code(script.text, "R script"))
