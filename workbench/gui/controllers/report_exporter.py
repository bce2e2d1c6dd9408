"""Exports the report, and remembers the file so that one command updates it."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from workbench.errors import UserError, quote_text
from workbench.export import registry
from workbench.files import compute_file_digest
from workbench.gui.controllers.context import WindowContext
from workbench.gui.dialogs.paths import prompt_save_path
from workbench.gui.state import ProjectState
lazy from workbench.report.composition import ResolvedReport, build_report

WORD_SUFFIX = ".docx"


class ReportExporter(QObject):
    path_changed = Signal()

    def __init__(self, context: WindowContext, state: ProjectState) -> None:
        super().__init__(state)
        self._context, self._state = context, state
        self.path: Path | None = None  # of the open project's last export
        self.resolved_report: ResolvedReport | None = None  # the editor's results, for reuse
        self._digest = ""  # of `path` as it was written
        self._project_count = 0
        state.project_opened.connect(self._handle_project_opened)

    def _handle_project_opened(self) -> None:
        self.path = self.resolved_report = None
        self._project_count += 1
        self.path_changed.emit()

    def export_report(self, suffix: str = "") -> None:
        """Prompt for a file, with the format `suffix` selected. "" updates `path`, if it is set."""
        if self.path and not suffix:
            self._write_report(self.path, self._digest)
            return
        suffixes = dict.fromkeys([suffix or WORD_SUFFIX, *registry.REPORT_FORMATS])
        if path := prompt_save_path(
            self._context.parent,
            "Export the report",
            f"{self._state.project.source.title} report",
            {other: registry.DOCUMENT_FORMATS[other][0] for other in suffixes},
        ):
            self._write_report(path)

    def _write_report(self, path: Path, expected_digest: str = "") -> None:
        analysis, previous = self._state.create_analysis(), self.resolved_report
        project_count = self._project_count

        def write_file() -> tuple[list[str], str]:
            registry.check_not_source_file(analysis.project, path)
            if expected_digest and compute_file_digest(path) not in ("", expected_digest):
                raise UserError(
                    f"{quote_text(path.name)} has been edited since it was exported, so it was "
                    "not replaced. Use “Export as” to choose another name, or to replace it."
                )
            notes = registry.save_document(build_report(analysis, previous), path)
            return notes, compute_file_digest(path)

        def handle_success(result: tuple[list[str], str]) -> None:
            show_saved_file(self._context, path, result[0])
            if project_count == self._project_count:
                self.path, self._digest = path, result[1]
                self.path_changed.emit()

        self._context.jobs.submit_job("write", write_file, handle_success)


def show_saved_file(context: WindowContext, path: Path, notes: list[str] | None) -> None:
    context.status.show_message(f"Saved {path.name}.")
    context.banners.remove_banners("file")
    if notes:
        context.banners.show_banner("file", f"Saved {path.name}. {' '.join(notes)}", "advice")
