"""The return type of `fit` and `run`."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, override

from workbench.data.dataset import make_unique_names
from workbench.errors import UserError
from workbench.export import text
from workbench.project.analysis import Analysis
from workbench.report import guidance
from workbench.report.coefficients import build_coefficient_table
from workbench.report.document import Block, Document, get_page_blocks
from workbench.report.items import Heading, Note, Statistics
from workbench.report.numbers import build_count_cell
from workbench.report.page import Page
from workbench.report.record import build_record
from workbench.report.views.summary import build_fit_heading, build_fit_statistics
lazy from workbench.api.outputs import (
    check_figure_options,
    check_output_path,
    parse_output,
    write_output,
)
lazy from workbench.export import html
lazy from workbench.export.figure_style import FigureStyle
lazy from workbench.report.average_effects import build_average_effects_table
lazy from workbench.report.nested_tests import add_nested_tests


class Result:
    """Prints as tables, renders in a notebook, and returns the command line's JSON as a dict."""

    def __init__(
        self,
        analysis: Analysis,
        include_cross_validation: bool,
        require_cross_validation: bool = True,
        source_warning: str = "",
        include_effects: bool = False,
    ) -> None:
        self._analysis, project = analysis, analysis.project
        analysis.data  # noqa: B018 - raises StepError if a step fails, even with no model
        try:
            self._record, self._record_notes = build_record(
                analysis, include_cross_validation, include_effects
            )
        except UserError as error:
            if require_cross_validation:
                raise
            self._record, self._record_notes = build_record(analysis, False, include_effects)
            self._record_notes.append(f"Cross-validation was skipped. {error}")
        if source_warning:
            self._record_notes.append(source_warning)
        self._specs_by_index = {
            index: spec
            for index, spec in enumerate(project.models)
            if spec.formula.outcome is not None
        }

    @property
    def notes(self) -> list[str]:
        """The import issues, step warnings and model warnings that the GUI shows with results."""
        notes = [
            issue.message
            for issue in self._analysis.project.source.issues
            if not issue.is_ambiguous
        ]
        pipeline_result = self._analysis.pipeline_result
        for step, input_data in zip(
            pipeline_result.steps, pipeline_result.intermediate_datasets, strict=False
        ):
            notes += step.get_warnings(input_data)
        for spec in self._specs_by_index.values():
            fit = self._analysis.get_fit(spec)
            notes += [
                note.text
                for note in (
                    *guidance.build_warnings(Page(self._analysis), fit),
                    *guidance.build_suggestions(fit),
                )
            ]
        return list(dict.fromkeys([*notes, *self._record_notes]))

    def format_notes_with_options(self) -> list[str]:
        """Return `notes`, each import issue followed by the options that would change it."""
        hints = {
            issue.message: issue.format_option_hints()
            for issue in self._analysis.project.source.issues
        }
        return [f"{note} {hints.get(note, '')}".rstrip() for note in self.notes]

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._record)

    def build_document(self, include_notes: bool = True) -> Document:
        analysis, blocks, page = self._analysis, list[Block](), Page(self._analysis)
        for spec, model_record in zip(
            self._specs_by_index.values(), self._record["models"], strict=True
        ):
            fit = analysis.get_fit(spec)
            statistics = [
                *build_fit_statistics(page, fit),
                ("Residual df", build_count_cell(fit.df_residual)),
            ]
            statistics += [
                (f"CV error ({title})", page.formatter(model_record["cv"][measure]))
                for measure, title in fit.family.loss_labels.items()
                if measure in model_record.get("cv", ())
            ]
            heading = Heading(
                f"{model_record['name']}: {model_record['formula']}", build_fit_heading(fit).detail
            )
            blocks += [
                heading,
                build_coefficient_table(page, fit),
                Statistics(statistics).as_table(),
            ]
            if model_record.get("average_effects"):
                blocks.append(build_average_effects_table(page, analysis.get_reference_grid(spec)))
        if len(self._specs_by_index) > 1:
            names = make_unique_names(
                model_record["name"] for model_record in self._record["models"]
            )
            add_nested_tests(
                page,
                dict(
                    zip(
                        names,
                        analysis.fit_on_common_rows(list(self._specs_by_index.values())),
                        strict=True,
                    )
                ),
            )
        return Document(
            [*blocks, *get_page_blocks(page), *(map(Note, self.notes) if include_notes else ())]
        )

    @override
    def __repr__(self) -> str:
        return text.render_document(self.build_document())

    def _repr_html_(self) -> str:
        return html.render_html_body(self.build_document(), html.render_inline_svg)

    def save(
        self,
        path: str | os.PathLike[str],
        content: str = "",
        overwrite: bool = False,
        **figure_options: Any,
    ) -> list[str]:
        """Write `path` in the format of its extension. Return notes on its contents and losses.

        `content` is "report", "table", "figure", "data", "script", "project", "share" (a project
        with only the rows and columns in use) or the name of a view. `figure_options` are width,
        height, dpi, greyscale and title.
        """
        return self.save_files([path], content, overwrite, **figure_options)

    def save_files(
        self,
        paths: Sequence[str | os.PathLike[str]],
        content: str = "",
        overwrite: bool = False,
        **figure_options: Any,
    ) -> list[str]:
        """Like `save`, for several files. All arguments are checked before any file is written."""
        outputs = [parse_output(Path(path).expanduser(), content) for path in dict.fromkeys(paths)]
        check_figure_options(outputs, figure_options)
        for output in outputs:
            check_output_path(self._analysis, output.path, overwrite)
        # A script is written last, so that no other output replaces its data file.
        outputs.sort(key=lambda output: output.content == "script")
        figure_style = FigureStyle(**figure_options)
        return [
            note
            for output in outputs
            for note in write_output(self._analysis, output, figure_style)
        ]
