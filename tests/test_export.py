import csv
import gzip
import re
import shutil
import subprocess
from xml.etree import ElementTree

import docx
import numpy as np
import pytest
from python_calamine import CalamineWorkbook

import workbench
from support import (
    DATA_DIRECTORY,
    ROOT,
    assert_allclose,
    build_view_page,
    get_cell_texts,
    get_table_texts,
    load_survey,
    make_source,
    make_spec,
)
from workbench.data.steps.rows import Filter
from workbench.errors import UserError
from workbench.export import latex, markdown
from workbench.export.clipboard import render_clipboard_formats
from workbench.export.data_files import save_data
from workbench.export.figure_style import FigureStyle
from workbench.export.figures import render_figure
from workbench.export.registry import save_document
from workbench.project.analysis import Analysis
from workbench.project.storage import load_project, save_project
from workbench.project.view_settings.compare import RegressionTableSettings
from workbench.report.composition import build_report
from workbench.report.document import Document
from workbench.report.figure import Figure
from workbench.report.items import Row, Table
from workbench.report.numbers import NumberFormatter

SPECIAL_CHARACTER_LEVELS = ["=1+1", "<script>", "50%_&#", 'say "hi" `x`', "$a^b$ \\ [1]", "zz"]
SMALL_TABLE = Table(
    "Fit",
    ["", "b", "95%"],
    [
        Row(["g"], "heading"),
        Row(
            [
                "a_1",
                NumberFormatter(2)(-1.5, suffix="*"),
                NumberFormatter(2).format_interval(-2, 1),
            ],
            "indent",
        ),
    ],
    ["n < 5"],
)


@pytest.fixture(scope="module")
def fit_result():
    rng = np.random.default_rng(0)
    data = make_source(
        y=rng.normal(size=60), x=rng.normal(size=60), g=SPECIAL_CHARACTER_LEVELS * 10
    )
    return workbench.fit(data, "y ~ x", "y ~ x + g", reference={"g": "zz"})


def test_small_table_renders_as_markdown_latex_and_clipboard_data():
    assert markdown.render_markdown_table(SMALL_TABLE).splitlines() == [
        *("**Fit**", "", "|  | b | 95% |", "| :-- | --: | --: |", "| g |  |  |"),
        *(r"| &emsp;a\_1 | −1.50\* | −2.00, 1.00 |", "", r"n \< 5"),
    ]
    assert (
        r"\quad a\_1 & $-$1.50\textsuperscript{*} & $-$2.00, 1.00 \\"
        in latex.render_latex_table(SMALL_TABLE)
    )
    text, html = render_clipboard_formats(SMALL_TABLE)
    assert text == "\tb\t95% (low)\t95% (high)\ng\t\t\t\na_1\t-1.5\t-2\t1\n"
    assert 'x:num="-1.5"' in html


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0.0000014, "0.0000014"), (-0.5, "−0.5000"), (1234567.89, "1,234,567.9"), (0, "0.0000")],
)
def test_number_format_preserves_significant_digits(value, expected):
    assert NumberFormatter().format_number(value) == expected


def test_csv_has_full_precision_and_escapes_spreadsheet_formulas(fit_result, tmp_path):
    fit_result.save(tmp_path / "t.csv")
    rows = {
        row[0]: row[1:]
        for row in csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    }
    expected = next(
        coefficient
        for coefficient in fit_result.to_dict()["models"][1]["coefficients"]
        if coefficient["term"] == "g=1+1"
    )
    assert (float(rows["'=1+1"][1]), float(rows["'=1+1 (SE)"][1])) == (
        expected["estimate"],
        expected["std_error"],
    )


def test_excel_has_numbers_and_text(fit_result, tmp_path):
    fit_result.save(tmp_path / "t.xlsx")
    rows = {
        row[0]: row[1:]
        for row in CalamineWorkbook.from_path(tmp_path / "t.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    }
    assert {*SPECIAL_CHARACTER_LEVELS[:-1], "g (reference: zz)"} <= set(rows)
    assert_allclose(
        rows["x"],
        [model["coefficients"][1]["estimate"] for model in fit_result.to_dict()["models"]],
        rtol=1e-14,
    )


def test_word_export_contains_native_table(fit_result, tmp_path):
    fit_result.save(tmp_path / "t.docx", "table")
    [table] = docx.Document(tmp_path / "t.docx").tables
    assert {*SPECIAL_CHARACTER_LEVELS[:-1], "g (reference: zz)"} <= {
        row.cells[0].text for row in table.rows
    }


def test_html_report_is_self_contained_and_escaped(fit_result, tmp_path):
    fit_result.save(tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text("utf-8")
    assert all(
        fragment in html for fragment in ("&lt;script&gt;", "<svg", "Nested models", "goes with")
    )
    assert not any(fragment in html for fragment in ("<script", "<img", "<link"))


def test_pdf_export_has_pdf_header(fit_result, tmp_path, qapp):
    fit_result.save(tmp_path / "t.pdf", "table")
    assert (tmp_path / "t.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_pdf_includes_titles_and_notes_and_does_not_split_short_tables(tmp_path, qapp):
    rows_by_table = [
        [Row([f"r{table_index}.{row_index}", "1"]) for row_index in range(11)]
        for table_index in range(12)
    ]
    tables = [
        Table(f"Title{table_index}.", ["", "b"], rows, [f"Note{table_index}."])
        for table_index, rows in enumerate(rows_by_table)
    ]
    save_document(Document(tables), tmp_path / "t.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "t.pdf", "-"], text=True)
    for table_index in range(12):
        [page] = [page for page in text.split("\f") if f"Title{table_index}." in page]
        assert (f"r{table_index}.10" in page, f"Note{table_index}." in text) == (True, True)


def test_exported_figure_includes_its_note():
    figure = build_view_page("summary", "trust ~ age").figure
    assert b"confidence intervals" in render_figure(figure, "svg", FigureStyle())
    assert b"confidence intervals" not in render_figure(figure, "svg", FigureStyle(note=""))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_latex_compiles(fit_result, tmp_path):
    fit_result.save(tmp_path / "t.tex", "compare")
    (tmp_path / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}\input{t}\end{document}"
    )
    assert (
        subprocess.run(
            ["pdflatex", "-halt-on-error", "main"], cwd=tmp_path, capture_output=True
        ).returncode
        == 0
    )


def test_greyscale_figure_has_titles_and_line_types():
    figure = build_view_page("summary", "trust ~ age * party").figure
    svg = render_figure(figure, "svg", FigureStyle(greyscale=True, title="$5 < $6")).decode()
    assert {"$5 < $6", "Democrat", "trust"} <= {
        text.strip() for text in ElementTree.fromstring(svg).itertext()
    }
    assert "stroke-dasharray" in svg
    assert "#0072b2" not in svg


def test_overwrite_requires_flag_and_is_rejected_for_source_file(tmp_path):
    path = shutil.copy(DATA_DIRECTORY / "survey.csv", tmp_path / "mine.csv")
    fit = workbench.fit(path, "trust ~ age")
    fit.save(tmp_path / "t.md")
    with pytest.raises(UserError, match="--overwrite"):
        fit.save(tmp_path / "t.md")
    with pytest.raises(UserError, match="never changed"):
        fit.save(path, "data", overwrite=True)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".rda", ".rds", ".dta", ".parquet"])
def test_saved_data_round_trips_or_reports_lost_metadata(suffix, tmp_path):
    loss_warnings = " ".join(save_data(load_survey().data, tmp_path / f"d{suffix}"))
    data = workbench.read(tmp_path / f"d{suffix}").data
    assert [get_cell_texts(column) for column in data.columns.values()] == [
        get_cell_texts(column) for column in load_survey().data.columns.values()
    ]
    assert (data["region"].levels == load_survey().data["region"].levels) == (
        "order of levels" not in loss_warnings
    )


def test_missing_number_is_saved_as_r_na_not_nan(tmp_path):
    save_data(make_source(x=[1.5, np.nan, 2]).data, tmp_path / "d.rds")
    # "R Internals": NA is the NaN whose low word is 1954.
    assert re.search(
        rb"\x7f[\xf0\xf8]\0\0\0\0\x07\xa2", gzip.decompress((tmp_path / "d.rds").read_bytes())
    )


def test_regression_table_applies_saved_view_settings():
    view_settings = [
        RegressionTableSettings(
            title="T",
            collapsed_rows=("region",),
            hidden_rows=("Intercept",),
            row_labels=frozendict(age="Age"),
            row_order=("region",),
            statistics=("n",),
        )
    ]
    rows = get_table_texts(
        build_view_page(
            "regression-table",
            "trust ~ age",
            make_spec("trust ~ age + region"),
            view_settings=view_settings,
        )
    )["T"]
    assert [row[0] for row in rows] == ["region", "Age", "", "N"]
    assert rows[0][1:] == ["No", "Yes"]


def test_geometry_is_preserved_by_filter_and_save_and_included_in_report(tmp_path):
    example = load_project(ROOT / "resources" / "examples" / "map.workbench")
    save_project(example.with_step(Filter('region == "Coast"')), tmp_path / "coast.workbench")
    analysis = Analysis(load_project(tmp_path / "coast.workbench"))
    maps = [
        item
        for item in build_report(analysis).blocks
        if isinstance(item, Figure) and item.aspect_ratio
    ]
    assert [figure.title for figure in maps] == ["Vote margin", "Residuals of Vote margin"]
    assert len(maps[0].layers[0].fill_colours) == len(analysis.data) < len(example.source.data)
    assert render_figure(maps[1], "svg").count(b"<path") > len(analysis.data)
