"""Runs exported scripts in one R process, and compares their output with the report's numbers."""

import os
import re
import subprocess
from dataclasses import replace

import numpy as np

from workbench.export.script_files import save_script
from workbench.project.analysis import Analysis
from workbench.report.composition import resolve_report
from workbench.report.figure import Band, Bars, Line, Points
from workbench.report.item_capture import capture_item
from workbench.report.items import NumericCell, Table
from workbench.report.registry import render_view

R_ENVIRONMENT = {**os.environ, "LC_ALL": "C.UTF-8", "TZ": "America/New_York"}
DRIVER_CODE = """
options(digits = 12, width = 10000, max.print = 1e6, warn = 1)
for (path in commandArgs(TRUE)) {
  cat("\\n@script\\n")
  pdf(sub("R$", "pdf", path))
  tryCatch(source(path, local = new.env(), print.eval = TRUE),
    error = function(error) cat("\\n@error", conditionMessage(error), "\\n"))
  dev.off()
}
"""
ITEM_PATTERN = re.compile(
    r"^# ((?:Table|Figure) \d+)\. .*?(?=\n\n|\n?\Z)", re.MULTILINE | re.DOTALL
)
NUMBER_PATTERN = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]\d+)?")
# R prints test statistics with 5 decimals, and p-values with 4 digits.
RTOL, ATOL = 3e-4, 6e-6


def add_view_items(project, views):
    """Add to the report every table and plot of `views`, for the active model."""
    analysis, items = Analysis(project), []
    for view in views:
        page = render_view(view, analysis)
        items += (capture_item(page, key) for key in page.get_keyed_items() if "plot." not in key)
        plots = [
            key
            for row in page.figure_items
            for control in getattr(row, "controls", ())
            if getattr(control, "key", "") == "plot"
            for key, _ in control.options
        ]
        pages = [
            render_view(view, analysis.with_project(project.with_plot(view, key))) for key in plots
        ]
        items += (capture_item(page, page.figure.key) for page in pages or [page] if page.figure)
    return replace(project, report=project.report.insert_blocks(items))


def _mark_item(match):
    label, code = match[1], match[0]
    name = label.lower().replace(" ", "")
    # A figure's numbers are in the object that has its name.
    ending = (
        f"\nprint({name})" if re.search(rf"^{name} <-", code, re.MULTILINE) and "F" in label else ""
    )
    return f'cat("\\n@item {label}\\n")\n{code}{ending}\ncat("\\n@item end\\n")'


def run_reports(projects, output_directory):
    """Return, for each project, its script and R's output for each label of its report."""
    paths = [output_directory / f"script{index}.R" for index in range(len(projects))]
    scripts = []
    for project, path in zip(projects, paths, strict=True):
        save_script(Analysis(project), path)
        scripts.append(path.read_text("utf-8"))
        path.write_text(ITEM_PATTERN.sub(_mark_item, scripts[-1]), "utf-8")
    process = subprocess.run(
        ["Rscript", "-e", DRIVER_CODE.strip(), *paths],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=R_ENVIRONMENT,
        cwd=paths[0].parent,
        check=True,
    )
    return list(zip(scripts, process.stdout.split("\n@script\n")[1:], strict=True))


def _list_table_numbers(table):
    cells = (cell for row in table.rows for cell in row.cells if isinstance(cell, NumericCell))
    return [value for cell in cells for value in cell.values]


def _list_figure_numbers(figure, key):
    """Return the plotted results: no jittered coordinate, smoother, contour or position."""
    numbers, has_observations = [], key == "plot.fitted" and figure.title.startswith("Fitted")
    for layer in (figure.original or figure).all_layers:
        is_horizontal = figure.y.is_categorical
        if isinstance(layer, Band) and not key.startswith("plot.binned"):
            numbers += [*layer.lower, *layer.upper]
        elif isinstance(layer, Bars) and key != "plot.box":
            numbers += list(layer.right if is_horizontal else layer.top)
        elif isinstance(layer, Line) and (
            has_observations or layer.is_interval or key == "plot.roc"
        ):
            if key != "plot.calibration":
                numbers += list(layer.x if is_horizontal else layer.y)
        elif isinstance(layer, Points) and layer.is_estimate and key != "plot.predictor":
            numbers += list(layer.x if is_horizontal else layer.y)
        elif isinstance(layer, Points) and not (
            layer.is_estimate or has_observations or key in ("plot.scatter", "plot.box")
        ):
            numbers += list(layer.y)
            if key in ("plot.leverage", "plot.added-variable"):
                numbers += list(layer.x)
    return numbers


def compare_report(project, script, output):
    """Return the items that the script omits, and the numbers that R does not print, by item."""
    assert "@error" not in output, output[output.find("@error") - 300 :]
    assert "than in Regression Workbench" not in output
    sections = dict(re.findall(r"\n@item (\w+ \d+)\n(.*?)(?=\n@item end)", output, re.DOTALL))
    codes = {match[1]: match[0] for match in ITEM_PATTERN.finditer(script)}
    omitted, mismatches = set(), {}
    for item in resolve_report(Analysis(project), use_default=True).items.values():
        if not item.label:
            continue
        key = item.item.item_key
        name = f"{item.item.view_spec.view}/{key}"
        if "\n# Not reproduced" in codes[item.label]:
            omitted.add(name)
            continue
        is_table = isinstance(item.content, Table)
        expected = np.array(
            _list_table_numbers(item.content)
            if is_table
            else _list_figure_numbers(item.content, key)
        )
        expected = expected[np.isfinite(expected)]
        printed = np.sort(
            [-np.inf, *map(float, NUMBER_PATTERN.findall(sections[item.label])), np.inf]
        )
        indices = np.searchsorted(printed, expected)
        errors = np.minimum(printed[indices] - expected, expected - printed[indices - 1])
        if len(missing := expected[errors > ATOL + RTOL * np.abs(expected)]):
            mismatches[f"{item.label} {name}"] = missing[:5].tolist()
    return omitted, mismatches
