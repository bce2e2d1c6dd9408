"""A report as a complete LaTeX document, with one PDF file per figure in the same directory."""

import itertools
import re
import unicodedata
from contextlib import ExitStack, suppress
from pathlib import Path

from workbench.errors import format_list, quote_text
from workbench.export.latex import render_caption, render_latex_table, render_note
from workbench.export.latex_text import (
    describe_unsupported_characters,
    escape_latex,
    get_required_definitions,
)
from workbench.export.page_layout import compute_figure_size, format_anchor, render_document_figure
from workbench.files import write_atomically
from workbench.progress import report_progress
from workbench.report.document import Block, Document, Subheading, TextRun, convert_note
from workbench.report.figure import Figure
from workbench.report.items import Code, Heading, Note, Table

_TEXT_WIDTH_EM = 39.5  # A4 paper with 1-inch margins has 41.3 at 11 pt
_MAX_FIGURE_INCHES = (6.2, 7.5)
_PREAMBLE = r"""\documentclass[11pt,a4paper]{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs,longtable,graphicx,float,parskip}
\usepackage[labelfont=bf,labelsep=period,position=top,skip=6pt]{caption}
\setlength{\LTcapwidth}{\textwidth}
\setlength{\emergencystretch}{3em}
\setcounter{secnumdepth}{0}"""


def _render_run(run: TextRun) -> str:
    source = (
        rf"{run.text.split()[0]}~\ref{{{format_anchor(run.text)}}}"
        if run.is_reference
        else escape_latex(run.text)
    )
    if run.is_italic:
        source = rf"\emph{{{source}}}"
    return rf"\textbf{{{source}}}" if run.is_bold else source


def _render_figure(figure: Figure, label: str, file_name: str) -> str:
    width, _ = compute_figure_size(figure, *_MAX_FIGURE_INCHES)
    return "\n".join(
        [
            r"\begin{figure}[H]",
            r"\centering",
            *render_caption(figure.title, label),
            rf"\includegraphics[width={width:.2f}in]{{{file_name}}}",
            *map(render_note, filter(None, [figure.caption])),
            r"\end{figure}",
        ]
    )


def _render_code(code: Code) -> str:
    """Escape each line, because the text could end a verbatim environment."""
    lines = (rf"\mbox{{{escape_latex(line).replace(' ', '~')}}}" for line in code.text.splitlines())
    return r"{\footnotesize\ttfamily\raggedright" + "\n" + "\\\\\n".join(lines) + r"\par}"


def _render_block(block: Block, label: str, file_names: dict[str, str]) -> str:
    if isinstance(block, Table):
        return render_latex_table(block, label, _TEXT_WIDTH_EM)
    if isinstance(block, Figure):
        return _render_figure(block, label, file_names[label])
    if isinstance(block, Heading):
        command = "subsection" if isinstance(block, Subheading) else "section"
        return f"\\{command}{{{escape_latex(block.text)}}}\n{escape_latex(block.detail)}".strip()
    if isinstance(block, Code):
        return _render_code(block)
    paragraph = convert_note(block) if isinstance(block, Note) else block
    return "".join(map(_render_run, paragraph.runs))


def _find_previous_figures(path: Path, stem: str) -> set[str]:
    """Return the figure files that an earlier export to `path` wrote, as listed in `path`."""
    try:
        source = path.read_text("utf-8", "replace")
    except OSError:
        return set()
    return set(re.findall(rf"\]\{{({stem}(?:-\d+)?-figure-\d+\.pdf)\}}", source))


def _choose_figure_names(
    path: Path, stem: str, figure_count: int, previous_names: set[str]
) -> list[str]:
    """Return file names that replace no file other than `previous_names`."""
    prefixes = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    candidates = (
        [f"{prefix}-figure-{index + 1}.pdf" for index in range(figure_count)] for prefix in prefixes
    )
    return next(
        names
        for names in candidates
        if not any(
            path.with_name(name).exists(follow_symlinks=False)
            for name in set(names) - previous_names
        )
    )


def save_report(document: Document, path: Path) -> list[str]:
    """Write `path` and its figures. Return notes on those files and on unprintable characters."""
    # TeX cannot read a file name with a character such as % or #.
    ascii_stem = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    stem = "-".join(re.findall(r"[A-Za-z0-9]+", ascii_stem)) or "report"
    blocks = list(document.iter_labelled_blocks())
    figures = {label: block for block, label in blocks if isinstance(block, Figure)}
    previous_names = _find_previous_figures(path, stem)
    names = _choose_figure_names(path, stem, len(figures), previous_names)
    file_names = dict(zip(figures, names, strict=True))
    title = rf"{{\LARGE\bfseries\raggedright {escape_latex(document.title)}\par}}\medskip"
    body = "\n\n".join(
        [
            *([title] if document.title else []),
            *(_render_block(block, label, file_names) for block, label in blocks),
        ]
    )
    lines = [_PREAMBLE, *get_required_definitions(body), r"\begin{document}", "", body, ""]
    with ExitStack() as stack:  # no file is renamed into position until all are written
        source = "\n".join([*lines, r"\end{document}", ""])
        stack.enter_context(write_atomically(path)).write_text(source, "utf-8")
        for label, figure in figures.items():
            report_progress()
            temporary_path = stack.enter_context(
                write_atomically(path.with_name(file_names[label]))
            )
            temporary_path.write_bytes(render_document_figure(figure, "pdf"))
    for name in previous_names.difference(names):
        with suppress(OSError):
            path.with_name(name).unlink()
    figure_note = (
        f"{quote_text(path.name)} includes {format_list(map(quote_text, names), 3)}, saved beside "
        "it. Keep the files together."
    )
    return [*([figure_note] if names else []), *describe_unsupported_characters(body)]
