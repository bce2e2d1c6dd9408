"""Shared test helpers: data, R's reference results, model factories and page accessors."""

import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import workbench
from workbench.data.source import Source
from workbench.formats.parquet import from_pandas
from workbench.language.formula import parse_formula
from workbench.project.analysis import Analysis
from workbench.project.project import Project
from workbench.project.view_settings.base import ViewSettings
from workbench.report.items import Note, Table, get_cell_text
from workbench.report.registry import render_view
from workbench.stats.fitting import fit_model
from workbench.stats.spec import ModelSpec

ROOT = Path(__file__).parents[1]
DATA_DIRECTORY = ROOT / "tests" / "data"
SHARED_DIRECTORY = ROOT.parent / "shared"
R_RESULTS = json.loads((ROOT / "tests" / "reference" / "answers.json").read_text("utf-8"))
DEFAULT_RTOL = 1e-7
ATOL = 1e-13
SHARED_SKIP_REASON = "../shared (the course data) does not exist"
needs_shared = pytest.mark.skipif(not SHARED_DIRECTORY.is_dir(), reason=SHARED_SKIP_REASON)
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not on PATH")


@cache
def load_survey() -> Source:
    return workbench.read(DATA_DIRECTORY / "survey.rda")


def make_source(**columns) -> Source:
    return from_pandas(pd.DataFrame(columns))


def write_labelled_file(output_directory) -> Path:
    """Write a Stata file with value labels on `s`. Where s != -99, y = 2 * s ± 1."""
    frame = pd.DataFrame({"s": [1, 1, 2, 2, 5, 5, -99, -99], "y": [1.0, 3, 3, 5, 9, 11, 0, 7]})
    labels = {"s": {-99: "Refused", 1: "Low", 2: "Other", 5: "Other"}}
    pyreadstat.write_dta(frame, output_directory / "coded.dta", variable_value_labels=labels)
    return output_directory / "coded.dta"


def make_spec(formula, **settings) -> ModelSpec:
    return ModelSpec(parse_formula(formula), **settings)


def fit_formula(formula, data=None, **settings):
    """Fit `formula` to the Source `data` (default: the survey). `settings` go to ModelSpec."""
    return fit_model((data or load_survey()).data, make_spec(formula, **settings))


def make_project(*models, data=None, view_settings=(), plots=(), **settings) -> Project:
    """Build a project from `models` (formula strings or ModelSpecs); the last one is active.

    `view_settings` lists Settings values, and `plots` maps a view to the key of its plot.
    """
    specs = tuple(make_spec(model) if isinstance(model, str) else model for model in models)
    return Project(
        data or load_survey(),
        models=specs,
        active_model_id=len(specs),
        view_settings=ViewSettings(tuple(view_settings), frozendict(plots)),
        **settings,
    )


def build_view_page(view, *models, **settings):
    return render_view(view, Analysis(make_project(*models, **settings)))


def get_table_texts(page):
    """Map the title of each table on `page` to its rows of formatted cells."""
    tables = (item for item in page.items if isinstance(item, Table))
    return {
        table.title: [[get_cell_text(cell) for cell in row.cells] for row in table.rows]
        for table in tables
    }


def get_note_text(page):
    return " ".join(item.text for item in page.items if isinstance(item, Note))


def get_cell_texts(column):
    return [column.format_cell(index) for index in range(len(column))]


def assert_allclose(actual, expected, rtol=DEFAULT_RTOL):
    np.testing.assert_allclose(
        np.array(actual, float), np.array(expected, float), rtol=rtol, atol=ATOL
    )
