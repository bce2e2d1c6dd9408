"""Reports and tables in Word, PDF, HTML and LaTeX: structure, and fit on the page."""

import random
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pytest

from workbench.export.page_layout import CELL_PADDING, compute_table_layout
from workbench.export.registry import save_document
from workbench.report.document import Document, Paragraph, Subheading, TextRun
from workbench.report.figure import Axis, Figure, Line
from workbench.report.items import Heading, Row, Table
from workbench.report.numbers import NumberFormatter

needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
needs_pdftotext = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is missing")
LONG_LABEL = "How much of the time can you trust the government in Washington to do what is right?"


def build_table(term_count, model_count, label="Term", title="Models"):
    formatter, rows = NumberFormatter(3), [Row([f"{label} (reference: none)"], "heading")]
    for index in range(term_count):
        estimates = [formatter(-index - model / 100, suffix="**") for model in range(model_count)]
        rows.append(Row([f"{label} r{index}x", *estimates], "indent"))
        rows.append(Row(["", *[formatter(0.25, "(", ")")] * model_count], "quiet"))
    header = ["", *(f"Model {model + 1}" for model in range(model_count))]
    return Table(title, header, rows, ["Standard errors in parentheses."])


def build_figure(title="Fitted lines"):
    line = Line(np.arange(3.0), np.arange(3.0), 0)
    return Figure(title, Axis("x"), Axis("y"), [line], "Bands are intervals.")


def build_report(*blocks):
    return Document(list(blocks), "Þórr & «Ω» <b>", is_report=True)


@pytest.fixture(scope="module")
def report():
    runs = (TextRun("See "), TextRun("Table 2", is_reference=True), TextRun(" p", is_italic=True))
    return build_report(
        Heading("Results 100%"),
        Subheading("Details"),
        Paragraph(runs),
        build_table(2, 2, title="First"),
        build_figure(),
        build_table(19, 12, LONG_LABEL, "Second"),
        build_table(2, 2, title="Third"),
    )


def compile_latex(path):
    """Compile `path`, assert that nothing overflows the page, and return the text of the PDF."""
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", path.name]
    process = subprocess.run(command, cwd=path.parent, capture_output=True, errors="replace")
    assert process.returncode == 0, process.stdout[-1500:]
    assert not re.findall(r"Overfull.*|Float too large.*", process.stdout)
    return subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"], text=True)


def compile_tables(directory, tables):
    notes = save_document(Document(tables), directory / "tables.tex")
    (directory / "main.tex").write_text(
        r"\documentclass[12pt]{article}\usepackage{booktabs,longtable}"
        r"\begin{document}\input{tables}\end{document}"
    )
    return compile_latex(directory / "main.tex"), notes


def test_word_report_has_styles_numbering_fields_and_tables_within_the_margins(report, tmp_path):
    save_document(report, tmp_path / "report.docx")
    document = docx.Document(tmp_path / "report.docx")
    paragraphs = [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs]
    assert paragraphs[:4] == [
        ("Title", "Þórr & «Ω» <b>"),
        ("Heading 1", "Results 100%"),
        ("Heading 2", "Details"),
        ("Body Text", "See Table 2 p"),
    ]
    assert [text for style, text in paragraphs if style == "Caption"] == [
        *("Table 1. First", "Figure 1. Fitted lines", "Table 2. Second", "Table 3. Third")
    ]
    xml = zipfile.ZipFile(tmp_path / "report.docx").read("word/document.xml").decode()
    assert re.findall(r"instrText>(\w+ \w+)", xml) == [
        *("REF Table_2", "SEQ Table", "SEQ Figure", "SEQ Table", "SEQ Table")
    ]
    assert 'w:name="Table_2"' in xml
    section = document.sections[0]
    text_width = section.page_width - section.left_margin - section.right_margin
    assert section.page_width < section.page_height
    for table in document.tables:
        assert sum(column.width for column in table.columns) <= text_width * 1.001
    titles = [cell.text for table in document.tables[1:-1] for cell in table.rows[0].cells[1:]]
    assert titles == [f"Model {number}" for number in range(1, 13)]


def test_html_report_links_references_to_numbered_captions(report, tmp_path):
    save_document(report, tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text("utf-8")
    assert '<a href="#Table_2">Table 2</a><i> p</i>' in html
    assert re.search(r'id="Table_2"[^>]*><b>Table 2\.</b> Second', html)
    assert "<h1>Þórr &amp; «Ω» &lt;b&gt;</h1>" in html


@needs_pdftotext
def test_pdf_report_has_every_number_of_a_wide_and_long_table(report, tmp_path, qapp):
    save_document(report, tmp_path / "report.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert all(f"−18.{model:02}0**" in text for model in range(12))


@needs_pdftotext
def test_pdf_keeps_a_caption_on_the_page_of_its_figure(tmp_path, qapp):
    save_document(build_report(build_table(12, 2), build_figure()), tmp_path / "report.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert all(fragment in text.split("\f")[1] for fragment in ("Figure 1.", "Bands are"))


@needs_pdflatex
def test_latex_report_compiles_with_its_figures_and_keeps_its_numbering(report, tmp_path):
    [note] = save_document(report, tmp_path / "my repórt.tex")
    assert "my-report-figure-1.pdf" in note
    text = compile_latex(tmp_path / "my repórt.tex")
    assert re.findall(r"(?:Table|Figure) \d\. \w+", text) == [
        *("Table 1. First", "Figure 1. Fitted", "Table 2. Second", "Table 3. Third")
    ]


def test_latex_report_replaces_only_the_figure_files_that_it_wrote(tmp_path):
    (tmp_path / "paper-figure-1.pdf").write_text("the user's own")
    save_document(build_report(build_figure(), build_figure()), tmp_path / "paper.tex")
    save_document(build_report(build_figure()), tmp_path / "paper.tex")
    assert (tmp_path / "paper-figure-1.pdf").read_text() == "the user's own"
    assert {path.name for path in tmp_path.iterdir()} == {
        *("paper.tex", "paper-figure-1.pdf", "paper-2-figure-1.pdf")
    }


@needs_pdflatex
def test_latex_tables_fit_an_article_in_both_directions(tmp_path):
    labels = ["Term", LONG_LABEL, "a_variable_name_without_spaces_" * 3, "Доверие к правительству"]
    tables = [
        build_table(term_count, model_count, label)
        for label in labels
        for term_count, model_count in ((19, 4), (3, 9))
    ]
    text, _ = compile_tables(tmp_path, tables)
    assert text.count("18.030") == len(labels)


@needs_pdflatex
def test_no_character_stops_pdflatex(tmp_path):
    code_points = [*range(0x250), *range(0x370, 0x430), *range(0x1E00, 0x1F00)]
    code_points += [*range(0x2000, 0x20C0), 0x2116, 0x2122, 0x4E2D, 0x1F600]
    rows = [
        Row([" ".join(map(chr, code_points[start : start + 8]))])
        for start in range(0, len(code_points), 8)
    ]
    _, [note] = compile_tables(tmp_path, [Table("Þ « ą ệ β \\ {", ["„x“"], rows, ["» þ %"])])
    assert "XeLaTeX" in note
    assert save_document(Document([build_table(1, 1, "Þ «é» β")]), tmp_path / "latin.tex") == []


def test_words_in_numeric_columns_wrap_before_a_table_is_split():
    table = build_table(2, 4, LONG_LABEL)
    table = replace(table, rows=[*table.rows, Row(["Method", *["Least squares"] * 4])])
    assert len(compute_table_layout(table, page_width=32).panels) == 1


def test_layout_shows_each_column_once_within_the_page_width():
    generator = random.Random(1)
    for _ in range(30):
        model_count, page_width = generator.randint(1, 30), generator.uniform(32, 60)
        label = LONG_LABEL[: generator.randrange(len(LONG_LABEL))]
        layout = compute_table_layout(build_table(2, model_count, label), page_width)
        indices = [column.index for panel in layout.panels for column in panel[1:]]
        assert indices == list(range(1, model_count + 1))
        for panel in layout.panels:
            width = sum(column.width + 2 * CELL_PADDING for column in panel) * layout.font_scale
            assert (panel[0].index, width <= page_width + 1e-9) == (0, True)
