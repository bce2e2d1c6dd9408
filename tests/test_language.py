import contextlib
import datetime
import random

import pytest

from support import get_cell_texts, load_survey, make_source
from workbench.data.evaluate import evaluate_expression, substitute_summaries
from workbench.errors import UserError
from workbench.language.formula import parse_formula
from workbench.language.parser import parse_expression
from workbench.language.tree import Name, deparse, format_identifier

FUZZ_ITERATIONS = 6000
DATASET = make_source(a=[1, None, 3], b=[None, None, 5.0], g=["x", "y", None]).data


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2 + 2^-1 + 2^3^2", "508.5 508.5 508.5"),
        ("!a == 1", "FALSE NA TRUE"),
        ("a > 2 & b > 2", "FALSE NA TRUE"),
        ("a < 2 | b > 9", "TRUE NA FALSE"),
        ("a %in% c(1, 2)", "TRUE FALSE FALSE"),
        ("a %in% 2:4", "FALSE FALSE TRUE"),
        ('g %in% c("y", NA)', "FALSE TRUE TRUE"),
        ('g != "x"', "FALSE TRUE NA"),
        ('ifelse(a > 2, "high", "low")', "low NA high"),
        ("ifelse(is.na(b), a, NA)", "1 NA NA"),
        ("row_mean(a, b)", "1 NA 4"),
        ("row_sum(a, b)", "1 NA 8"),
        ("a - mean(a) + max(a, b)", "4 NA 6"),
        ("pmin(a, 2) + pmax(a, 2, 0)", "3 NA 5"),
        ("complete.cases(a, g)", "TRUE FALSE FALSE"),
        ("quantile(a, probs = 0.25, na.rm = T)", "1.5 1.5 1.5"),
        ("scale(a, scale = F)", "-1 NA 1"),
        ("level_code(factor(a * 10))", "1 NA 2"),
        ("as.integer(factor(a, levels = c(3, 2, 1)))", "3 NA 1"),
        ('factor(a, labels = c("one", "three"))', "one NA three"),
        ('as.Date("2024-03-01") - as.Date("2024-02-01")', "29 29 29"),
        ("-7 %% 3 + round(2.5) + log(8, base = 2)", "7 7 7"),
    ],
)
def test_expression_results_match_r(text, expected):
    assert (
        " ".join(
            cell or "NA"
            for cell in get_cell_texts(evaluate_expression(parse_expression(text), DATASET))
        )
        == expected
    )


@pytest.mark.parametrize(
    ("text", "message_pattern"),
    [
        ("y ~ x +", "ends where"),
        ("y = x", "needs a ~"),
        ("y ~ x^2", r"I\(x\^2\)"),
        ("y ~ x > 2", r"inside I\(\)"),
        ("y ~ system('ls')", "“system” is not a function"),
        ("y ~ my name", "backticks"),
        ("y ~ I(a and b)", "Write &"),
        ("d$y ~ d$x", "name alone"),
        ("y ~ x + y", "is the outcome"),
        ("y ~ " + "(" * 5000 + "x", "nested more than"),
        ("y ~ " + " * ".join(f"x{i}" for i in range(40)), "limit of 5,000"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_formula_raises_specific_error(text, message_pattern):
    with pytest.raises(UserError, match=message_pattern):
        parse_formula(text)


def test_level_indices_are_fixed_by_training_data():
    fixed_expression = substitute_summaries(parse_expression("level_code(factor(a))"), DATASET)
    assert evaluate_expression(fixed_expression, make_source(a=[3.0]).data).values == [2]


@pytest.mark.parametrize(
    ("text", "message_pattern"), [("t - u", "its unit"), ("t > d", "inside as.Date")]
)
def test_datetime_operations_with_ambiguous_unit_are_rejected(text, message_pattern):
    times = [datetime.datetime(2024, 1, 1, 12)]
    with pytest.raises(UserError, match=message_pattern):
        evaluate_expression(
            parse_expression(text), make_source(t=times, u=times, d=[times[0].date()]).data
        )


def test_adding_interaction_adds_lower_order_terms():
    formula = parse_formula("y ~ w").add_terms(tuple(map(Name, "abc")))
    assert formula.text == "y ~ w + a * b * c"
    assert len(formula.terms) == 8
    assert formula.remove_term((Name("a"),)).find_omitted_marginal_terms()[0][0] == (Name("a"),)


@pytest.mark.parametrize("name", ["if", "2020", "% `share`", "a\\b", "東京", "x\ny", "TRUE", "_x"])
def test_variable_name_round_trips_through_parser(name):
    assert parse_expression(format_identifier(name)) == Name(name)


def test_random_text_round_trips_or_raises_user_error():
    tokens = [
        *'+-*/^:()()~,!&|<=`"\\%.01 ',
        "==",
        "%in%",
        "age",
        "party",
        "q1",
        "NA",
        "1e999",
        "log(",
        "I(",
        "c(",
        "factor(",
        "ifelse(",
        "mean(",
        "quantile(",
        "as.Date(",
        "scale(",
        '"a"',
    ]
    rng, parsed_count = random.Random(0), 0
    for _ in range(FUZZ_ITERATIONS):
        text = " ".join(rng.choices(tokens, k=rng.randint(1, 7)))
        with contextlib.suppress(UserError):
            formula = parse_formula(f"y ~ {text}", ["age"])
            assert parse_formula(formula.text) == formula
        with contextlib.suppress(UserError):
            tree = parse_expression(text)
            parsed_count += 1
            assert parse_expression(deparse(tree)) == tree
            assert len(evaluate_expression(tree, load_survey().data)) == 400
    assert parsed_count > 100
