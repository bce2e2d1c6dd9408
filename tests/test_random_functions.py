"""rnorm, runif, rbinom and sample in a Compute step, against R's draws."""

import csv
import subprocess
from pathlib import Path

import numpy as np
import pytest

import workbench
from support import assert_allclose, fit_formula, make_project, make_source, needs_r
from workbench.data.steps.compute import Compute
from workbench.data.steps.rows import Filter
from workbench.errors import UserError
from workbench.language.parser import parse_expression
from workbench.language.tree import deparse
from workbench.project.analysis import Analysis
from workbench.project.prediction_data import prepare_prediction_data

ROW_NUMBERS = np.arange(1.0, 2001)
with (Path(__file__).parent / "reference" / "random_draws.csv").open() as reference_file:
    REFERENCE_ROWS = list(csv.DictReader(reference_file))


def make_data():
    means = np.where(ROW_NUMBERS % 7 == 0, np.nan, ROW_NUMBERS / 100)
    return make_source(i=ROW_NUMBERS.tolist(), m=means.tolist()).data


def compute_column(expression, seed=7):
    return Compute("r", expression, seed).apply_to_dataset(make_data())["r"]


@pytest.mark.parametrize("expected", REFERENCE_ROWS, ids=lambda row: row["expression"])
def test_draws_equal_those_of_r(expected):
    values = compute_column(expected["expression"]).values
    assert np.isnan(values).sum() == int(expected["missing_count"])
    assert_allclose(np.nansum(values * ROW_NUMBERS), float(expected["weighted_sum"]), 1e-12)
    last_values = list(map(float, expected["last_values"].split()))
    assert_allclose(values[~np.isnan(values)][-3:], last_values, 1e-15)


@pytest.mark.parametrize("expression", ["rnorm()", "rnorm(n)", "rnorm(sd = 1)", "rnorm(n = 2000)"])
def test_count_has_several_spellings_that_survive_deparsing(expression):
    expected = compute_column("rnorm(n())").values
    assert_allclose(compute_column(deparse(parse_expression(expression))).values, expected)


def test_random_column_has_no_derivation():
    data = Compute("y", "2 * i + rnorm(n())", 1).apply_to_dataset(make_data())
    assert list(data.names) == ["i", "m", "y"]
    assert not data.derivations


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("rnorm(10)", "the data has 2,000 rows"),
        ("rnorm(n(), 0, -1)", "sd of rnorm.. must be 0 or greater"),
        ("rnorm(n(), 0, 1, 2)", "wrong number of arguments"),
        ("rnorm(n(), n())", "cannot be n"),
        ("runif(n(), 2, 1)", "at least min"),
        ("rbinom(n(), 1)", "wrong number of arguments"),
        ("rbinom(n(), 1.5, 0.5)", "must be an integer"),
        ("rbinom(n(), 1, m)", "from 0 to 1"),
        ("sample(1:3, n())", "Add replace = TRUE"),
        ("sample(1:3, n(), TRUE, c(1, 2))", "has 2 values and x has 3"),
        ("sample(1:2, n(), TRUE, c(1, -2))", "0 or greater"),
        ("sample(i, replace = 2)", "TRUE or FALSE"),
    ],
)
def test_invalid_argument_is_named(expression, message):
    with pytest.raises(UserError, match=message):
        compute_column(expression)


def test_formula_and_filter_refuse_random_functions():
    with pytest.raises(UserError, match="only a computed variable saves a seed"):
        Filter("runif(n()) < 0.5").apply_to_dataset(make_data())
    with pytest.raises(UserError, match="only a computed variable saves a seed"):
        fit_formula("m ~ i + rnorm(n())", make_source(i=[1, 2, 4], m=[3, 1, 2]))


def test_each_computed_variable_of_a_call_has_its_own_seed():
    compute = ["x = rnorm(n())", "z = 2 * i", "y = rnorm(n())"]
    result = workbench.fit(make_source(i=ROW_NUMBERS), "y ~ x", compute=compute, seed=5)
    x, y = (compute_column("rnorm(n())", seed).values for seed in (5, 6))
    estimates = [row["estimate"] for row in result.to_dict()["models"][0]["coefficients"]]
    assert_allclose(estimates, np.polyfit(x, y, 1)[::-1])


def test_prediction_file_keeps_its_own_values_of_a_random_variable():
    steps = (Compute("x", "rnorm(n())", 1), Compute("square", "x^2"))
    analysis = Analysis(make_project("i ~ x", data=make_source(i=ROW_NUMBERS), steps=steps))
    data = prepare_prediction_data(analysis, make_source(x=[2.0, 3]).data).data
    assert data["square"].values.tolist() == [4, 9]


@needs_r
def test_r_code_gives_the_same_data():
    """In R, `ifelse` skips an unused branch, and `with` finds a column named d first."""
    data = make_source(d=[1.0, 2, 3, 4, 5], draws_1=[9.0, 8, 7, 6, 5]).data
    lines = ["d <- data.frame(d = 1:5, draws_1 = 9:5)"]
    expressions = {
        "a": "ifelse(d > 9, rnorm(n()), runif(n(), 0, d)) + draws_1",
        "g": 'sample(c("x", "y", "z"), replace = TRUE)',
        "b": 'row_sum(rbinom(n(), d, 0.5), sample(a), sample(g) == "x")',
    }
    for seed, (name, expression) in enumerate(expressions.items()):
        step = Compute(name, expression, seed)
        lines += step.generate_r_code(data)
        data = step.apply_to_dataset(data)
    lines.append('cat(sprintf("%.17g", c(d$a, d$b)))')
    output = subprocess.check_output(["Rscript", "-"], input="\n".join(lines) + "\n", text=True)
    assert_allclose([*data["a"].values, *data["b"].values], list(map(float, output.split())), 1e-14)
