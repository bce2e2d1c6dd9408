"""The composed report: live items and numbers, renames, missing sources, saving and exporting."""

import random
from dataclasses import replace

import docx
import pytest

from support import make_project, make_source, make_spec
from workbench.cli import main
from workbench.data.steps.categories import Recode
from workbench.data.steps.codebook import Define
from workbench.data.steps.rows import Filter
from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.project.report import (
    CrossReference,
    LiveNumber,
    NumberPart,
    Report,
    ReportHeading,
    ReportText,
    TextSpan,
)
from workbench.project.shared_copy import build_shared_copy
from workbench.project.storage import load_project, save_project
from workbench.project.view_id import ViewId
from workbench.project.view_settings.compare import RegressionTableSettings
from workbench.project.view_settings.explore import ExploreSettings
from workbench.project.view_settings.model import PredictionInput, PredictSettings
from workbench.report.composition import build_report, resolve_report
from workbench.report.document import Paragraph
from workbench.report.item_capture import capture_item
from workbench.report.item_editing import build_item_controls, edit_item
from workbench.report.items import NumericCell, Table
from workbench.report.registry import VIEWS, render_view

TABLE_ID = 1


def append_blocks(project, *blocks):
    return replace(project, report=project.report.insert_blocks(blocks))


def append_item(project, view, item_key):
    return append_blocks(project, capture_item(render_view(view, Analysis(project)), item_key))


def append_number(project, value, part=NumberPart.VALUE, prefix=""):
    """Append a sentence with the only number of the first item whose first value is `value`."""
    numbers = resolve_report(Analysis(project)).items[TABLE_ID].numbers.by_key.values()
    [number] = (other for other in numbers if other.cell.values[0] == pytest.approx(value))
    spans = (TextSpan(prefix), LiveNumber(TABLE_ID, number.key, part))
    return append_blocks(project, ReportText(spans))


def get_sentences(project):
    blocks = build_report(Analysis(project)).blocks
    return [block.text for block in blocks if isinstance(block, Paragraph)]


def make_group_project(view=ViewId.REGRESSION_TABLE, item_key="regression-table"):
    """Group means are 2, 6 and 12, and x is balanced within each group."""
    data = make_source(
        y=[1, 2, 1.5, 3.5, 5, 6.5, 6, 6.5, 11, 12.5, 12, 12.5],
        g=[*"aaaabbbbcccc"],
        x=[-1, 1, -1, 1] * 3,
        site=[*"uv"] * 6,
    )
    return append_item(make_project("y ~ x", "y ~ g + x", data=data), view, item_key)


@pytest.fixture(params=[("regression-table", "regression-table"), ("summary", "coefficients")])
def project(request):
    """A report whose sentence is the difference between the groups c and a, which is 10."""
    view, item_key = request.param
    return append_number(make_group_project(ViewId(view), item_key), 10)


def get_number(project):
    [sentence] = get_sentences(project)
    return float(sentence.replace("−", "-"))


def test_number_follows_a_data_step(project):
    assert get_number(project) == 10
    filtered_project = project.with_step(Filter("y != 1"))
    fit = Analysis(filtered_project).get_fit()
    expected = fit.coefficients[fit.design.coefficient_names.index("gc")]
    assert expected != pytest.approx(10, abs=0.01)
    assert get_number(filtered_project) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    "step",
    [
        Define("g", "group"),
        Define("g", "g", label="Treatment arm"),
        Define("g", "g", level_order=("a", "c", "b")),
        Recode("g", "g", (("c", "control"),)),
        Recode("g", "g", (("b", "c"), ("c", "b"))),
    ],
    ids=["rename", "label", "reorder", "rename level", "swap levels"],
)
def test_number_survives_renaming_and_reordering(project, step):
    assert get_number(project.with_step(step)) == 10


def test_number_survives_a_new_term_order_and_model_name(project):
    model = make_spec("y ~ x + g", name="Full")
    assert get_number(project.with_model(model).add_model(make_spec("y ~ g"))) == 10


def test_number_survives_a_new_table_layout_and_the_removal_of_another_model():
    project = append_number(make_group_project(), 10)
    project = edit_item(
        TABLE_ID,
        lambda shown: shown.update_settings(
            RegressionTableSettings,
            is_uncertainty_inline=True,
            hidden_models=(1,),
            row_order=("x", "g"),
            row_labels=frozendict({"g\nc": "Third"}),
        ),
        project,
    )
    assert project.view_settings.groups == ()
    assert get_number(project.with_active_model(1).without_model()) == 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda project: project.without_model(), "has been deleted"),
        (lambda project: project.without_model().add_model(project.model), "has been deleted"),
        (lambda project: project.with_model(make_spec("y ~ x + site")), "row or column is gone"),
        (lambda project: project.with_step(Filter('g != "c"')), "row or column is gone"),
        (lambda project: project.with_model(make_spec("y ~ g + absent")), "absent"),
    ],
    ids=["model", "model replaced", "term", "level", "variable"],
)
def test_number_without_its_source_is_not_exported(project, change, message):
    with pytest.raises(UserError, match=f"not exported.*{message}"):
        build_report(Analysis(change(project)))


def test_number_outlives_its_table_until_the_sentence_is_removed(project):
    report = project.report.remove_block(TABLE_ID)
    assert build_report(Analysis(replace(project, report=report))).tables == []
    assert get_number(replace(project, report=report)) == 10
    assert report.remove_block(TABLE_ID + 1).hidden_items == ()


def test_sentence_shows_interval_bounds_and_p_values_without_table_notation():
    project = make_group_project(ViewId.SUMMARY, "coefficients").with_options(include_stars=True)
    [row] = (row for row in build_report(Analysis(project)).tables[0].rows if row.cells[0] == "c")
    interval, p_value = row.cells[4:]
    project = append_number(project, 10)
    project = append_number(project, interval.values[0], NumberPart.UPPER_BOUND)
    numbers = resolve_report(Analysis(project)).items[TABLE_ID].numbers.by_key.values()
    [key] = (number.key for number in numbers if number.cell == p_value)
    project = append_blocks(project, ReportText((TextSpan("p = "), LiveNumber(TABLE_ID, key))))
    assert get_sentences(project) == ["10.0000", f"{interval.values[1]:.4f}", "p < 0.0001"]


def test_figure_reports_a_missing_variable_but_the_table_of_its_page_does_not():
    project = make_project("trust ~ age * party")
    project = append_item(project, ViewId.SUMMARY, "coefficients")
    figure_key = render_view(ViewId.SUMMARY, Analysis(project)).figure.key
    project = append_item(project, ViewId.SUMMARY, figure_key)
    items = resolve_report(Analysis(project.with_model(make_spec("trust ~ age * region")))).items
    assert (items[1].problem, items[2].content) == ("", None)
    assert "party" in items[2].problem


def test_labels_and_references_follow_the_order_of_the_items():
    project = append_item(make_group_project(), ViewId.SUMMARY, "coefficients")
    project = append_blocks(project, ReportText((CrossReference(TABLE_ID),)))
    assert get_sentences(project) == ["Table 1"]
    assert get_sentences(replace(project, report=project.report.move_block(1, 2))) == ["Table 2"]
    with pytest.raises(UserError, match="was removed"):
        get_sentences(replace(project, report=project.report.remove_block(TABLE_ID)))


def test_model_control_repairs_an_item_whose_model_is_deleted(project):
    project = project.without_model().add_model(project.model)
    [item] = project.report.items
    [[control]] = (row.controls for row in build_item_controls(item, None, project))
    project = control.apply_value(project, '["3"]' if control.kind == "several" else "3")
    assert not resolve_report(Analysis(project)).items[TABLE_ID].problem


def test_text_edit_reuses_the_results_and_a_model_change_does_not(project):
    analysis = Analysis(project)
    resolved = resolve_report(analysis)

    def get_table(changed_project):
        return resolve_report(analysis.with_project(changed_project), resolved).items[1].content

    table = resolved.items[TABLE_ID].content
    assert get_table(append_blocks(project, ReportHeading("x")).with_active_model(1)) is table
    assert get_table(project.update_model(name="Renamed")) is not table


@pytest.mark.parametrize(
    "models",
    [
        ("trust ~ age", "trust ~ age * party + region"),
        (make_spec("I(trust > 3) ~ log(age) + party", family="logit"),),
        (make_spec("region ~ age + party", family="ordered-logit"),),
    ],
    ids=["linear", "logit", "ordered logit"],
)
def test_every_number_of_every_view_can_be_inserted_and_saved(models, tmp_path):
    project = make_project(*models)
    analysis = Analysis(project)
    for view in VIEWS:
        page = render_view(view, analysis)
        project = append_blocks(
            project, *(capture_item(page, key) for key in page.get_keyed_items())
        )
    resolved = resolve_report(analysis.with_project(project))
    for item in resolved.items.values():
        assert not item.problem, item.item
        build_item_controls(item.item, item.page, project)
        if isinstance(table := item.content, Table):
            positions = {
                (row_index, column_index)
                for row_index, row in enumerate(table.rows)
                for column_index, cell in enumerate(row.cells)
                if isinstance(cell, NumericCell) and column_index not in table.text_columns
            }
            assert item.numbers.by_position.keys() == positions, table.title
    save_project(project, tmp_path / "report.workbench")
    assert load_project(tmp_path / "report.workbench").report == project.report


def test_random_edits_keep_ids_unique_and_the_sources_of_numbers():
    generator = random.Random(3)
    [item] = make_group_project().report.items
    report = Report()
    for _ in range(300):
        block_ids = [block.block_id for block in report.blocks]
        match generator.randrange(4) if report.items else 0:
            case 0:
                report = report.insert_blocks([item], generator.randint(0, len(block_ids)))
            case 1:
                number = LiveNumber(generator.choice(report.items).block_id, ())
                report = report.insert_blocks([ReportText((number,))])
            case 2:
                block_id, index = generator.choice(block_ids), generator.randrange(len(block_ids))
                report = report.move_block(block_id, index)
                assert report.find_index(block_id) == index
            case 3:
                report = report.remove_block(generator.choice(block_ids))
        all_ids = [block.block_id for block in (*report.blocks, *report.hidden_items)]
        assert len(set(all_ids)) == len(all_ids)
        assert {field.item_id for field in report.iter_fields()} <= set(all_ids)


def test_default_report_is_a_list_of_items_that_exports_the_same_when_adopted():
    project = make_project("trust ~ age", "trust ~ absent", "trust ~ age * party")
    document = build_report(Analysis(project))
    report = resolve_report(Analysis(project), use_default=True).report
    adopted_document = build_report(Analysis(replace(project, report=report)))

    def describe_blocks(blocks):
        return [getattr(block, "text", None) or block.title for block in blocks]

    assert describe_blocks(adopted_document.blocks) == describe_blocks(document.blocks)
    assert any("cannot be fitted" in text for text in describe_blocks(document.blocks))


def test_copy_to_share_keeps_the_report_and_only_the_columns_that_it_shows():
    project = make_project("trust ~ age").update_settings(
        ExploreSettings, category_variable="region", variables=("party",)
    )
    project = append_item(project, ViewId.FREQUENCIES, "frequencies")
    shared_project = build_shared_copy(Analysis(project)).project
    assert set(shared_project.source.data.names) == {"trust", "age", "region"}
    [table], [shared_table] = (build_report(Analysis(p)).tables for p in (project, shared_project))
    assert shared_table.rows == table.rows


def test_copy_to_share_keeps_the_id_column_of_predictions_only_if_the_report_shows_it():
    new_cases = make_source(case_id=["p", "q"], age=[30, 40], note=["same", "same"])
    project = make_project("trust ~ age", prediction_source=new_cases)
    project = project.update_settings(PredictSettings, input_type=PredictionInput.FILE)

    def get_shared_names(project):
        return build_shared_copy(Analysis(project)).project.prediction_source.data.names

    assert get_shared_names(project) == ["age"]
    [item_key, *_] = render_view(ViewId.PREDICT, Analysis(project)).get_keyed_items()
    assert get_shared_names(append_item(project, ViewId.PREDICT, item_key)) == ["case_id", "age"]


def test_run_command_exports_the_saved_report(tmp_path):
    project = append_number(make_group_project(), 10, prefix="The gap is ")
    report = replace(project.report.update_block(TABLE_ID, caption="Mine"), title="Paper")
    save_project(replace(project, report=report), tmp_path / "paper.workbench")
    assert (
        main(["run", str(tmp_path / "paper.workbench"), "--output", str(tmp_path / "p.docx")]) == 0
    )
    texts = [paragraph.text for paragraph in docx.Document(tmp_path / "p.docx").paragraphs]
    assert [*texts[:2], texts[-1]] == ["Paper", "Table 1. Mine", "The gap is 10.000"]
