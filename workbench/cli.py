"""The command line. With no subcommand it opens the window."""

import argparse
import gc
import importlib
import io
import json
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn, override

from workbench.errors import UserError, quote_text
lazy from workbench import api
lazy from workbench.export.text import render_document
lazy from workbench.gui.launch import launch_application

type _OptionSpecs = Sequence[tuple[str, str, str]]  # name, metavar, help text

_ERROR_EXIT_STATUS = 2
_USAGE = """workbench [FILE]                open the window
       workbench fit FILE FORMULA…     fit one or more models
       workbench run PROJECT           recompute a saved project"""

# Each option's name is the API's keyword, with hyphens for underscores.
_IMPORT_OPTIONS = (
    ("table", "NAME", "the data frame, sheet or file in an archive"),
    ("encoding", "NAME", "such as utf-8 or cp1251"),
    ("separator", "CHAR", "a character, tab, or space for runs of white space"),
    ("decimal", ".|,", "the decimal mark"),
    ("skip", "N", "rows above the header"),
    ("header", "yes|no", "whether the first row holds names"),
    ("date-order", "dmy|mdy|ymd", "day, month or year first"),
    ("total-row", "drop|keep", "what to do with rows of totals"),
    ("letter-case", "merge|keep", "levels that differ only in case"),
    ("short-rows", "pad", "take absent last cells as missing"),
    ("hidden-rows", "keep|drop", "what to do with a sheet's hidden rows"),
    ("uncalculated", "missing", "take formulas with no stored result as missing"),
    ("dashes", "zero|missing", "what a dash among numbers means"),
    ("century", "past|future", "whether a two-digit year can be in the future"),
    ("missing", "TEXT", "a missing value, or VAR=TEXT for one column (repeatable)"),
    ("not-missing", "TEXT", "a spelling, code or VAR=CODE that is a real value (repeatable)"),
    ("as-number", "VAR", "treat the column's non-numeric cells as missing (repeatable)"),
    ("as-text", "VAR", "keep the column as text (repeatable)"),
)
_MODEL_OPTIONS = (
    ("level", "0.95", "confidence level"),
    ("alternative", "SIDE", "two-sided, greater or less"),
    ("cv", "K|loo", "cross-validate on R's folds"),
    ("seed", "42", "seed of the folds and of random variables"),
    ("tolerance", "1e-7", "below this fraction of its norm a column is aliased"),
    ("family", "NAME", "the model type, such as gaussian (the default) or logit"),
    ("event", "LEVEL", "the value of a yes-or-no outcome that counts as 1"),
    ("se", "TYPE", "classical, HC0, HC1, HC2 or HC3"),
    ("cluster", "VAR", "cluster the standard errors"),
    ("weights", "VAR", "precision weights, as in R's lm"),
    ("sampling-weights", "VAR", "survey weights, with HC1 errors"),
    ("frequency-weights", "VAR", "counts: each row represents that many observations"),
)
_FIGURE_OPTIONS = (
    ("width", "INCHES", "of a figure"),
    ("height", "INCHES", "of a figure"),
    ("dpi", "300", "of a PNG"),
    ("title", "TEXT", "of a figure"),
)
_OPTION_TYPES = {
    "skip": int,
    "seed": int,
    "dpi": int,
    "level": float,
    "tolerance": float,
    "width": float,
    "height": float,
}


class _ArgumentParser(argparse.ArgumentParser):
    @override
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See {self.prog} --help.")


class _StoreOnceAction(argparse.Action):
    """Rejects an option that is repeated with a different value.

    argparse's default keeps the last value, which would silently drop one of two --cluster values.
    """

    @override
    def __call__(
        self, parser: Any, namespace: Any, value: Any, option_string: str | None = None
    ) -> None:
        if (previous_value := getattr(namespace, self.dest)) not in (None, value):
            parser.error(f"{option_string} takes one value, not both {previous_value} and {value}")
        setattr(namespace, self.dest, value)


def _add_option_group(parser: argparse.ArgumentParser, title: str, options: _OptionSpecs) -> Any:
    group = parser.add_argument_group(title)
    for name, metavar, help_text in options:
        action: Any = "append" if help_text.endswith("(repeatable)") else _StoreOnceAction
        group.add_argument(
            f"--{name}",
            metavar=metavar,
            help=help_text,
            action=action,
            type=_OPTION_TYPES.get(name, str),
        )
    return group


def _collect_option_values(arguments: argparse.Namespace, options: _OptionSpecs) -> dict[str, Any]:
    """Return the `options` that were set on the command line, keyed by API keyword."""
    values = (
        (name.replace("-", "_"), getattr(arguments, name.replace("-", "_")))
        for name, _, _ in options
    )
    return {name: value for name, value in values if value is not None}


def _build_parser(command: str) -> _ArgumentParser:
    parser = _ArgumentParser(f"workbench {command}", allow_abbrev=False)
    parser.add_argument("file", metavar="FILE" if command == "fit" else "PROJECT")
    if command == "fit":
        parser.add_argument(
            "formulas", metavar="FORMULA", nargs="+", help="as in R: 'y ~ x * group'"
        )
        data_group = _add_option_group(
            parser, "data (steps apply in the order given)", _IMPORT_OPTIONS
        )
        step_kwargs = {"dest": "steps", "action": "append", "default": []}
        data_group.add_argument(
            "--compute", metavar="'NAME = EXPR'", type=lambda text: ("compute", text), **step_kwargs
        )
        data_group.add_argument(
            "--filter", metavar="EXPR", type=lambda text: ("filter", text), **step_kwargs
        )
        model_group = _add_option_group(parser, "model", _MODEL_OPTIONS)
        model_group.add_argument(
            "--unweighted", action="store_true", help="ignore the weight that the file declares"
        )
        model_group.add_argument(
            "--reference", metavar="VAR=LEVEL", action="append", default=[], help="(repeatable)"
        )
    output_group = _add_option_group(parser, "output", _FIGURE_OPTIONS)
    output_group.add_argument("--effects", action="store_true", help="add the average effects")
    output_group.add_argument(
        "--greyscale", action="store_true", help="tell a figure's groups apart by line type"
    )
    output_group.add_argument(
        "--format", choices=("text", "json"), default="text", help="of standard output"
    )
    output_group.add_argument(
        "--output",
        metavar="FILE",
        action="append",
        default=[],
        help=".html .pdf .docx .xlsx .tex .md .csv .svg .png .R .workbench",
    )
    output_group.add_argument(
        "--content",
        action=_StoreOnceAction,
        help="report, table, figure, data, script, project, share (a project with only the rows "
        "and columns in use), or a view such as diagnostics",
    )
    output_group.add_argument(
        "--overwrite", action="store_true", help="replace the output file if it exists"
    )
    return parser


def _parse_reference(text: str) -> tuple[str, str]:
    name, separator, level = text.partition("=")
    if not separator:
        raise UserError(
            f"--reference {quote_text(text)} must have the form VAR=LEVEL, as in party=Independent."
        )
    return name.strip(), level.strip()


def _import_api() -> None:
    """Import the API, and exclude its long-lived objects from all garbage collections."""
    if "workbench.api" not in sys.modules:
        gc.disable()
        importlib.import_module("workbench.api")
        gc.freeze()
        gc.enable()


def _run_subcommand(command: str, argv: Sequence[str]) -> None:
    arguments = _build_parser(command).parse_intermixed_args(argv)
    figure_options = _collect_option_values(arguments, _FIGURE_OPTIONS)
    figure_options |= {"greyscale": True} if arguments.greyscale else {}
    file_options = [name for name in ("content", "overwrite") if getattr(arguments, name)]
    if not arguments.output and (names := [*file_options, *figure_options]):
        raise UserError(f"--{names[0]} applies only to an output file. Add --output FILE.")
    _import_api()
    if command == "run":
        result = api.run(arguments.file, effects=arguments.effects)
    else:
        references = dict(map(_parse_reference, arguments.reference))
        data = api.read(arguments.file, **_collect_option_values(arguments, _IMPORT_OPTIONS))
        result = api.fit(
            data,
            arguments.formulas,
            reference=references,
            steps=arguments.steps,
            unweighted=arguments.unweighted,
            effects=arguments.effects,
            **_collect_option_values(arguments, _MODEL_OPTIONS),
        )
    notes = result.format_notes_with_options()
    if arguments.output:
        notes += result.save_files(
            arguments.output, arguments.content or "", arguments.overwrite, **figure_options
        )
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    print(
        json.dumps(result.to_dict(), indent=1)
        if arguments.format == "json"
        else render_document(result.build_document(include_notes=False))
    )


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if argv and argv[0] in ("fit", "run"):
            _run_subcommand(argv[0], argv[1:])
            return 0
        parser = _ArgumentParser(
            "workbench", _USAGE, epilog="workbench fit --help lists the options."
        )
        parser.add_argument("file", metavar="FILE", nargs="?", help="data or a project to open")
        file = parser.parse_args(argv).file
        return launch_application(file)
    except UserError as error:
        print(f"workbench: {error}", file=sys.stderr)
        return _ERROR_EXIT_STATUS
    except BrokenPipeError:  # the reader, such as `head`, has all that it needs
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 0
    except MemoryError:
        print("workbench: There is not enough free memory for this operation.", file=sys.stderr)
        return _ERROR_EXIT_STATUS
