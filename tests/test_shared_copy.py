"""A copy to share holds only what its models need, and gives the original's results."""

import random

import numpy as np
import pytest

import workbench
from all_steps_project import build_all_steps_project
from support import DATA_DIRECTORY, get_table_texts, make_project, make_source, make_spec
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.compute import Compute, Dummies, Transform
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.data.steps.scale import Scale
from workbench.project.analysis import Analysis
from workbench.project.shared_copy import build_shared_copy
from workbench.project.storage import load_project, save_project
from workbench.report.record import build_record
from workbench.report.registry import render_view


def reopen_shared_copy(project, tmp_path):
    save_project(build_shared_copy(Analysis(project)).project, tmp_path / "copy.workbench")
    return load_project(tmp_path / "copy.workbench")


def assert_equal_results(copy, project, views=()):
    assert build_record(Analysis(copy), True)[0] == build_record(Analysis(project), True)[0]
    for view in views:
        expected = get_table_texts(render_view(view, Analysis(project)))
        assert expected
        assert get_table_texts(render_view(view, Analysis(copy))) == expected


def test_every_step_type_gives_equal_results(tmp_path):
    project = build_all_steps_project()
    assert_equal_results(reopen_shared_copy(project, tmp_path), project, ["regression-table"])


def test_row_wise_steps_stay_and_filter_columns_are_left_out(tmp_path):
    steps = (Compute("decades", "age / 10"), Compute("adult", "income > 30000"), Filter("adult"))
    project = make_project("trust ~ decades", steps=steps)
    copy = reopen_shared_copy(project, tmp_path)
    assert (copy.steps, set(copy.source.data.names)) == (steps[:1], {"trust", "age"})
    assert np.array_equal(copy.source.data.row_numbers, Analysis(project).data.row_numbers)


def test_centred_square_before_a_filter_keeps_its_effects(tmp_path):
    steps = (
        Transform("centred", "age", "centre"),
        Transform("squared", "centred", "square"),
        Filter("age > 40"),
    )
    spec = make_spec("trust ~ age + squared", excluded_rows=tuple(range(300, 320)))
    project = make_project(spec, steps=steps)
    copy = reopen_shared_copy(project, tmp_path)
    assert_equal_results(copy, project, ["effects", "predict", "residuals", "influence"])


def test_input_of_a_dropped_column_is_left_out(tmp_path):
    steps = (Compute("old", "age > 60"), DropColumns(("age",)))
    copy = reopen_shared_copy(make_project("trust ~ old", steps=steps), tmp_path)
    assert set(copy.source.data.names) == {"trust", "old"}


def test_case_numbers_replace_the_identifier_of_repeated_cases(tmp_path):
    x, y = np.random.default_rng(2).normal(size=(2, 30)).repeat(3, axis=1)
    emails = [f"person{index // 3}@example.org" for index in range(90)]
    project = make_project("y ~ x", data=make_source(email=emails, x=x, y=y, wave=[1, 2, 3] * 30))
    copy = reopen_shared_copy(project, tmp_path)
    assert copy.source.data.names == ["x", "y", "case"]
    assert_equal_results(copy, project)


def test_prediction_data_keeps_only_the_columns_in_use(tmp_path):
    project = make_project(
        "trust ~ centred + party",
        steps=(Transform("centred", "age", "centre"), Filter("age > 30")),
        prediction_source=workbench.read(DATA_DIRECTORY / "survey.csv"),
    )
    copy = reopen_shared_copy(project, tmp_path)
    assert set(copy.prediction_source.data.names) == {"trust", "age", "centred", "party"}
    assert_equal_results(copy, project, ["predict"])


def test_only_the_shapes_of_retained_rows_remain(tmp_path):
    project = load_project(DATA_DIRECTORY / "format-1" / "map.workbench")
    project = project.with_step(Exclude((1, 3)))
    data, copied_data = Analysis(project).data, reopen_shared_copy(project, tmp_path).source.data
    [name] = [name for name in copied_data.names if copied_data[name].shapes]
    column, copied_column = data[name], copied_data[name]
    has_shape = ~column.missing_mask
    assert len(copied_column.shapes) == len(np.unique(column.values[has_shape]))
    assert np.array_equal(
        copied_column.shapes.bounds[copied_column.values[has_shape]],
        column.shapes.bounds[column.values[has_shape]],
    )


@pytest.mark.parametrize("seed", range(12))
def test_shuffled_steps_give_equal_results(seed, tmp_path):
    steps = [
        Filter('party != "Independent"'),
        Filter("age > median(age) - 10"),
        Distinct(("age", "county")),
        Exclude((7, 8)),
        Transform("z", "income", "standardize"),
        Bin("band", "age"),
        Recode("school", "education", (("1", "low"), ("2", "low"), ("3", "high"))),
        Dummies("voted"),
        Scale("scale", ("q1", "q2", "q3")),
        Define("party", "party", "Party", ("Republican", "Independent", "Democrat")),
    ]
    generator = random.Random(seed)
    generator.shuffle(steps)
    terms = ["z", "band", "school", "voted_yes", "scale", "as.numeric(party)", "scale(age)"]
    spec = make_spec(
        f"trust ~ {' + '.join(generator.sample(terms, 3))}",
        weights=generator.choice(["", "weight"]),
        cluster=generator.choice(["", "county"]),
    )
    project = make_project(spec, steps=tuple(steps))
    copy = reopen_shared_copy(project, tmp_path)
    assert_equal_results(copy, project)
    assert len(copy.source.data) == len(Analysis(project).data)
