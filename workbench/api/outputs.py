"""Validates the combination of an output file, its content and figure options; and writes it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from workbench.errors import UserError, format_list, quote_text, suggest_alternative
from workbench.export.figure_style import FigureStyle
from workbench.export.registry import (
    DOCUMENT_FORMATS,
    FIGURE_FORMATS,
    PAGE_FORMATS,
    REPORT_FORMATS,
    check_not_source_file,
    save_document,
    save_figure,
)
from workbench.project.analysis import Analysis
from workbench.report.contents import CONTENT_VIEWS
from workbench.report.document import Document, build_view_document
from workbench.report.figure import Figure
from workbench.report.items import Code
lazy from workbench.export.data_files import DATA_FORMATS, save_data
lazy from workbench.export.script_files import save_script
lazy from workbench.project.shared_copy import build_shared_copy
lazy from workbench.project.storage import save_project
lazy from workbench.report.composition import build_report
lazy from workbench.rscript.script import generate_r_script

_DEFAULT_CONTENTS = frozendict(
    dict.fromkeys(DOCUMENT_FORMATS, "table")
    | dict.fromkeys(PAGE_FORMATS, "report")
    | dict.fromkeys((".svg", ".png"), "figure")
    | {".R": "script", ".workbench": "project"}
    | dict.fromkeys((".rda", ".rds", ".dta", ".parquet"), "data")
)
_CONTENT_ALIASES = frozendict({"r script": "script", "r-script": "script"})
_SUFFIXES_BY_CONTENT = frozendict(
    report=REPORT_FORMATS,
    table=tuple(DOCUMENT_FORMATS),
    figure=tuple(FIGURE_FORMATS),
    script=(".R", *REPORT_FORMATS),
    project=(".workbench",),
    share=(".workbench",),
)
_VIEW_SUFFIXES = tuple({**DOCUMENT_FORMATS, **FIGURE_FORMATS})


@dataclass(frozen=True)
class Output:
    path: Path
    content: str  # a key of _SUFFIXES_BY_CONTENT, "data" or the lowercase name of a view

    @property
    def is_figure(self) -> bool:
        return self.content == "figure" or self.path.suffix.lower() in (".svg", ".png")

    def uses_option(self, name: str) -> bool:
        """Whether the figure option `name` affects the file."""
        return self.is_figure and (name != "dpi" or self.path.suffix.lower() == ".png")


def parse_output(path: Path, content: str) -> Output:
    """Resolve the default `content`. Raise UserError if the format of `path` cannot hold it."""
    suffix = ".R" if path.suffix.lower() == ".r" else path.suffix.lower()
    if not (content or suffix in _DEFAULT_CONTENTS):
        raise UserError(
            f"{quote_text(path.name)} has an unsupported file extension. Use "
            f"{format_list(_DEFAULT_CONTENTS, len(_DEFAULT_CONTENTS), 'or')}."
        )
    name = _CONTENT_ALIASES.get(content.lower(), content.lower()) or _DEFAULT_CONTENTS[suffix]
    if name not in (valid_names := [*_SUFFIXES_BY_CONTENT, "data", *CONTENT_VIEWS]):
        raise UserError(
            f"{quote_text(content)} is not a valid value for content. "
            f"{suggest_alternative(content, valid_names)}"
        )
    suffixes = (
        tuple(DATA_FORMATS) if name == "data" else _SUFFIXES_BY_CONTENT.get(name, _VIEW_SUFFIXES)
    )
    if suffix not in suffixes:
        raise UserError(
            f"The content {quote_text(content)} cannot be saved as {quote_text(path.name)}. Use "
            f"{format_list(suffixes, len(suffixes), 'or')}."
        )
    return Output(path, name)


def check_figure_options(outputs: list[Output], figure_options: Mapping[str, Any]) -> None:
    """Raise UserError if one of `figure_options` is unknown or affects none of `outputs`."""
    option_names = [field.name for field in fields(FigureStyle)]
    for name in figure_options:
        if name not in option_names:
            raise UserError(
                f"{quote_text(name)} is not a figure option. "
                f"{suggest_alternative(name, option_names)}"
            )
        if not any(output.uses_option(name) for output in outputs):
            formats = ".png" if name == "dpi" else ".png, .svg, or .pdf with --content figure"
            file_list = format_list(quote_text(output.path.name) for output in outputs)
            raise UserError(
                f"--{name} applies only to a figure saved as {formats}, and not to {file_list}."
            )


def check_output_path(analysis: Analysis, path: Path, overwrite: bool) -> None:
    check_not_source_file(analysis.project, path)
    if path.exists() and not overwrite:
        raise UserError(
            f"{quote_text(path.name)} already exists. To replace it, add --overwrite (in "
            "Python, overwrite=True)."
        )


def write_output(analysis: Analysis, output: Output, figure_style: FigureStyle) -> list[str]:
    """Write `output`. Return notes on lost information and on the data that the files hold."""
    path = output.path
    match output.content:
        case "data":
            analysis.check_ambiguities_resolved(analysis.data.names)
            return save_data(analysis.data, path)
        case "script" if path.suffix.lower() == ".r":
            return save_script(analysis, path)
        case "script":
            listing = Code(generate_r_script(analysis).text, "R script")
            return save_document(Document([listing]), path)
        case "share":
            shared_copy = build_shared_copy(analysis)
            save_project(shared_copy.project, path)
            return [
                f"{quote_text(path.name)}, {heading.lower()}: {'; '.join(text.splitlines())}"
                for heading, text in shared_copy.describe_contents().items()
            ]
        case "project":
            save_project(analysis.project, path)
        case "report":
            return save_document(build_report(analysis), path)
        case content if output.is_figure:
            blocks = build_view_document(content, analysis).blocks
            figure = next((block for block in blocks if isinstance(block, Figure)), None)
            if figure is None:
                raise UserError(f"The {content} view has no figure.")
            save_figure(figure, path, figure_style)
        case content:
            return save_document(build_view_document(content, analysis), path)
    return []
