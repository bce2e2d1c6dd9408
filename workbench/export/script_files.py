"""Saves the R script and, if it cannot read the sources, its data file."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from workbench.errors import quote_text
from workbench.export.registry import is_source_file
from workbench.files import write_atomically
from workbench.progress import report_progress
from workbench.project.analysis import Analysis
from workbench.project.shared_copy import describe_dataset
from workbench.rscript.data_section import ScriptLocation
from workbench.rscript.formatting import wrap_code
from workbench.rscript.loading import compute_checksum, format_data_file_line
from workbench.rscript.script import generate_r_script


def save_script(analysis: Analysis, path: Path) -> list[str]:
    """Write the script to `path`. Return a message about its data file, if it has one."""
    report_progress(stage=f"Saving {path.name}")
    data_path = next(
        candidate
        for candidate in _iter_data_paths(path)
        if not (candidate.exists() or candidate.is_symlink())
        or (_is_data_file_of(candidate, path) and not is_source_file(analysis.project, candidate))
    )
    script = generate_r_script(analysis, ScriptLocation(path, data_path.name))
    with ExitStack() as stack:  # neither file is renamed into position until both are written
        stack.enter_context(write_atomically(path)).write_text(script.text, "utf-8")
        if script.data_file is None:
            return []
        stack.enter_context(write_atomically(data_path)).write_bytes(script.data_file.content)
    return [
        f"The script reads {quote_text(data_path.name)}, saved beside it. Keep the two files "
        f"together. It holds {describe_dataset(script.data_file.data)}"
    ]


def _iter_data_paths(script_path: Path) -> Iterator[Path]:
    yield script_path.with_name(f"{script_path.stem}-data.rds")
    for number in itertools.count(2):
        yield script_path.with_name(f"{script_path.stem}-data-{number}.rds")


def _is_data_file_of(data_path: Path, script_path: Path) -> bool:
    """Whether `data_path` is the unmodified data file of the existing script at `script_path`."""
    try:
        script_text = script_path.read_text("utf-8", "replace")
        checksum = compute_checksum(data_path.read_bytes())
    except OSError:
        return False
    return wrap_code(format_data_file_line(data_path.name, checksum)) in script_text
