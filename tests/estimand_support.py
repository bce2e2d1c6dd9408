"""R's results in reference/estimands.csv, and access to the numbers on a page."""

import csv

from support import ROOT
from workbench.report.figure import Line
from workbench.report.items import NumericCell, Statistics, Table


def read_r_results(file_name="estimands.csv"):
    """Map each case to {term: [estimate, standard error]}."""
    results = {}
    text = (ROOT / "tests" / "reference" / file_name).read_text("utf-8")
    for row in csv.DictReader(text.splitlines()):
        results.setdefault(row["case"], {})[row["term"]] = [
            float(row[key].replace("NA", "nan")) for key in ("estimate", "std_error")
        ]
    return results


R_RESULTS = read_r_results()


def get_page_numbers(page):
    """Return the numbers in the tables, statistics and lines of `page`, except the CV error."""
    cells = [
        cell
        for item in page.items
        if isinstance(item, Table)
        for row in item.rows
        for cell in row.cells
    ]
    cells += [
        cell for item in page.items if isinstance(item, Statistics) for _, cell in item.entries[:-1]
    ]
    lines = [layer for layer in getattr(page.figure, "layers", ()) if isinstance(layer, Line)]
    return [
        *(value for cell in cells if isinstance(cell, NumericCell) for value in cell.values),
        *(value for line in lines for value in line.y),
    ]
