"""Copies and saves tables, figures, reports, scripts and data on worker threads."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from workbench.data.dataset import Dataset
from workbench.data.source import AmbiguousImportError, Resolution, Source
from workbench.errors import UserError, quote_text
from workbench.export import registry
from workbench.export.clipboard import render_clipboard_formats
from workbench.export.data_files import DATA_FORMATS, save_data
from workbench.export.figure_style import FigureStyle
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.report_exporter import WORD_SUFFIX, ReportExporter, show_saved_file
from workbench.gui.controllers.save_controller import SaveController
from workbench.gui.controllers.source_controller import SourceController
from workbench.gui.dialogs.figure_dialog import FigureDialog
from workbench.gui.dialogs.paths import prompt_save_path
from workbench.gui.plots.figure_image import render_figure_image
from workbench.gui.results.item_commands import ExportableItem
from workbench.gui.results.pane import ResultsPane
from workbench.gui.state import ProjectState
from workbench.project.pipeline import StepError
from workbench.project.storage import save_project
from workbench.project.view_id import ViewId
from workbench.report.document import Document, build_view_document
from workbench.report.figure import Figure
from workbench.report.items import Statistics, Table
lazy from workbench.export.script_files import save_script
lazy from workbench.gui.dialogs.ambiguity import AmbiguityDialog
lazy from workbench.gui.dialogs.shared_copy import SharedCopyDialog
lazy from workbench.project.shared_copy import SharedCopy, build_shared_copy

_TABLE_FORMATS = {suffix: name for suffix, (name, _, _) in registry.DOCUMENT_FORMATS.items()}


class ExportController:
    def __init__(
        self,
        context: WindowContext,
        state: ProjectState,
        results: ResultsPane,
        source_controller: SourceController,
        save_controller: SaveController,
    ) -> None:
        self._context, self._state, self._results = context, state, results
        self._source_controller, self._save_controller = source_controller, save_controller
        self._ambiguous_source: Source | None = None  # whose resolution a data export awaits
        self.report_exporter = ReportExporter(context, state)
        state.changed.connect(self._handle_project_change)

    def _export_file(
        self,
        content_name: str,
        formats: Mapping[str, str],
        write_file: Callable[[Path], list[str] | None],
    ) -> None:
        """Prompt for a path and call `write_file` on a worker. It may return notes for a banner."""
        project = self._state.project
        path = prompt_save_path(
            self._context.parent,
            f"Save the {content_name}",
            f"{project.source.title} {content_name}",
            formats,
        )
        if path is None:
            return

        def run_export() -> list[str] | None:
            registry.check_not_source_file(project, path)
            return write_file(path)

        self._context.jobs.submit_job(
            "write", run_export, partial(show_saved_file, self._context, path)
        )

    def copy_item(self, item: ExportableItem) -> None:
        if isinstance(item, Figure):
            self._copy_figure(item, self._get_figure_style(item))
        elif isinstance(item, Table | Statistics):
            self.copy_table(item if isinstance(item, Table) else item.as_table())
        else:
            QApplication.clipboard().setText(item.text)
            self._context.status.show_message("Copied the text.")

    def save_item(self, item: ExportableItem) -> None:
        if isinstance(item, Figure):
            self._save_figure(item)
        elif isinstance(item, Table | Statistics):
            self.save_table(item if isinstance(item, Table) else item.as_table())
        else:
            formats = {suffix: _TABLE_FORMATS[suffix] for suffix in registry.PAGE_FORMATS}
            self._export_file("text", formats, partial(registry.save_document, Document([item])))

    def copy_table(self, table: Table | None = None) -> None:
        def set_clipboard(representations: tuple[str, str]) -> None:
            plain_text, html = representations
            mime_data = QMimeData()
            mime_data.setText(plain_text)
            if html:
                mime_data.setHtml(html)
            QApplication.clipboard().setMimeData(mime_data)
            self._context.status.show_message("Copied the table.")

        if selected_table := table or self._results.get_current_table():
            self._context.jobs.submit_job(
                "copy", lambda: render_clipboard_formats(selected_table), set_clipboard
            )

    def save_table(self, table: Table | None = None) -> None:
        if selected_table := table or self._results.get_current_table():
            self._export_file(
                "table", _TABLE_FORMATS, partial(registry.save_document, Document([selected_table]))
            )

    def save_regression_table(self) -> None:
        """Save the regression table, and show its view while the file dialog is open."""
        analysis = self._state.create_analysis()
        self._state.show_view(ViewId.REGRESSION_TABLE)
        self._export_file(
            "table",
            _TABLE_FORMATS,
            lambda path: registry.save_document(
                build_view_document(ViewId.REGRESSION_TABLE, analysis), path
            ),
        )

    def save_report(self) -> None:
        self.report_exporter.export_report(WORD_SUFFIX)

    def save_script(self) -> None:
        analysis = self._state.create_analysis()
        self._export_file("script", {".R": "R script"}, partial(save_script, analysis))

    def save_dataset(self) -> None:
        """Save the data after the steps. An ambiguous import must be resolved first."""
        analysis = self._state.create_analysis()

        def get_resolved_data() -> Dataset:
            analysis.check_ambiguities_resolved(analysis.data.names)
            return analysis.data

        def prompt_and_save(data: Dataset) -> None:
            formats = {suffix: data_format.name for suffix, data_format in DATA_FORMATS.items()}
            self._export_file("data", formats, partial(save_data, data))

        def handle_error(error: UserError) -> None:
            cause = error.cause if isinstance(error, StepError) else error
            if isinstance(cause, AmbiguousImportError):
                AmbiguityDialog(
                    self._context.parent, cause, partial(self._resolve_and_save, cause)
                ).open()
            else:
                self._context.banners.show_banner("file", str(error))

        self._context.jobs.submit_job("export", get_resolved_data, prompt_and_save, handle_error)

    def _resolve_and_save(self, error: AmbiguousImportError, resolution: Resolution) -> None:
        """Apply `resolution`, and continue with `save_dataset` once the project has changed."""
        self._ambiguous_source = error.source
        self._source_controller.resolve_issue(error.source, error.issue, resolution)

    def _handle_project_change(self) -> None:
        source, self._ambiguous_source = self._ambiguous_source, None
        if source and source not in self._state.project.sources:
            self.save_dataset()

    def save_shared_copy(self) -> None:
        """List the contents of a copy with only the rows and columns in use, then save it."""
        analysis = self._state.create_analysis()

        def write_copy(shared_copy: SharedCopy, path: Path) -> None:
            if project_path and path.resolve() == project_path.resolve():
                raise UserError(
                    f"{quote_text(path.name)} is the open project, and the copy omits some of its "
                    "data. Choose another file name."
                )
            save_project(shared_copy.project, path)

        def show_contents(shared_copy: SharedCopy) -> None:
            SharedCopyDialog(
                self._context.parent,
                shared_copy.describe_contents(),
                lambda: self._export_file(
                    "copy to share", {".workbench": "Project"}, partial(write_copy, shared_copy)
                ),
            ).open()

        project_path = self._save_controller.path
        self._context.jobs.submit_job("export", partial(build_shared_copy, analysis), show_contents)

    def _is_page_figure(self, figure: Figure) -> bool:
        return self._state.page is not None and figure is self._state.page.figure

    def _get_figure_style(self, figure: Figure) -> FigureStyle:
        if not self._is_page_figure(figure):
            return FigureStyle()
        return FigureStyle(ranges=self._results.figure_view.get_zoomed_ranges())

    def copy_figure(self) -> None:
        if self._state.page and self._state.page.figure:
            self.copy_item(self._state.page.figure)

    def save_figure(self) -> None:
        if self._state.page and self._state.page.figure:
            self.save_item(self._state.page.figure)

    def _copy_figure(self, figure: Figure, style: FigureStyle) -> None:
        def set_clipboard(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._context.status.show_message("Copied the figure.")

        self._context.jobs.submit_job(
            "copy", lambda: render_figure_image(figure, style), set_clipboard
        )

    def _save_figure(self, figure: Figure) -> None:
        is_page_figure = self._is_page_figure(figure)

        def store_options(style: FigureStyle) -> None:
            if is_page_figure:
                self._results.figure_view.options_changed.emit(figure.key, style.to_options(figure))

        def save_with_style(style: FigureStyle) -> None:
            self._export_file(
                "figure",
                registry.FIGURE_FORMATS,
                lambda path: registry.save_figure(figure, path, style),
            )
            store_options(style)

        def copy_with_style(style: FigureStyle) -> None:
            self._copy_figure(figure, style)
            store_options(style)

        FigureDialog(
            self._context.parent,
            self._context.jobs,
            figure,
            self._get_figure_style(figure),
            save_with_style,
            copy_with_style,
        ).open()
