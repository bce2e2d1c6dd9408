"""Display names use labels, stay distinct, and read as one phrase in a sentence."""

from dataclasses import replace

import pytest

from support import make_source
from workbench.data.dataset import create_dataset
from workbench.language.formula import parse_formula
from workbench.report.names import (
    format_coefficient_name,
    format_model_difference,
    format_term_name,
    quote_name,
)

LABELS = {"iq": "Mother’s IQ", "hs": "High school", "x": "", "a": "Trust", "b": "Trust"}
DATA = create_dataset(
    {name: replace(make_source(x=[1.0]).data["x"], label=label) for name, label in LABELS.items()}
)


@pytest.mark.parametrize(
    ("term_text", "expected_name"),
    [
        ("hs:I(iq - mean(iq))", "High school × Mother’s IQ (centred)"),
        ("hs:I(iq - 100)", "High school × (Mother’s IQ - 100)"),
        ("I(iq - mean(x))", "Mother’s IQ - mean(x)"),
        ("I((x - mean(x))^2)", "(x (centred))²"),
        ("I((x + 1)^2)", "(x + 1)²"),
        ("I(x^2):factor(hs)", "x² × High school"),
        ("scale(log(iq))", "log(Mother’s IQ) (standardized)"),
        ("a:b", "Trust (a) × Trust (b)"),
    ],
)
def test_term_name(term_text, expected_name):
    [term] = parse_formula(f"y ~ {term_text}").terms
    assert format_term_name(DATA, term) == expected_name


def test_coefficient_name_has_the_level_of_each_factor():
    [term] = parse_formula("y ~ iq:hs").terms
    assert format_coefficient_name(DATA, term, ["", "yes"]) == "Mother’s IQ × High school: yes"
    assert format_coefficient_name(DATA, (), ()) == "Intercept"


@pytest.mark.parametrize("name", ["age", "Model 2", "Age (centred) × Party", "log(income)"])
def test_noun_phrase_is_not_quoted(name):
    assert quote_name(name) == name


@pytest.mark.parametrize(
    "name", ["+ party", "Did you vote?", "Age and sex", "How much you trust the courts"]
)
def test_name_that_would_merge_with_a_sentence_is_quoted(name):
    assert quote_name(name) == f"“{name}”"


def test_model_difference_has_no_adjacent_signs():
    assert format_model_difference("Ideology", "+ interaction") == "Ideology less “+ interaction”"
