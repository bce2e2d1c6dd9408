"""A formula keeps its offset, random terms, fixed effects and instruments, or is refused."""

import pytest

from support import fit_formula, make_project, make_spec
from workbench.errors import UserError
from workbench.language.formula import parse_formula
from workbench.language.formula_parts import FormulaPart
from workbench.language.tree import Name, build_call
from workbench.project.storage import load_project, save_project
from workbench.report.fix_actions import build_suggested_fix_actions

SUFFIX = " + offset(log(t)) + (1 + w || g) + (1 | a/b) | f + s^year | x ~ z1 + z2"
FORMULA = parse_formula("y ~ w + v" + SUFFIX)


@pytest.mark.parametrize(
    "text",
    [
        "y ~ w + v" + SUFFIX,
        "y ~ 1 + (1 | g)",
        "y ~ 0 + w + (0 + w | g:h)",
        "y ~ w + (w - 1 | `my group`)",
        "y ~ 1 | f",
        "y ~ w | x1 + x2 ~ z",
        "y ~ I(a | b) + (c + d)^2 + offset",
    ],
)
def test_formula_prints_as_it_is_written(text):
    assert parse_formula(text).text == text


def test_parts_are_not_terms_but_their_columns_are_read():
    assert FORMULA.terms == ((Name("w"),), (Name("v"),))
    assert " ".join(FORMULA.column_names) == "y w v t g a b f s year x z1 z2"
    assert parse_formula("y ~ (1 | g) + offset(t) + w").text == "y ~ w + offset(t) + (1 | g)"


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (FORMULA.add_terms((Name("w"), Name("u"))), "y ~ w + v + u + w:u"),
        (FORMULA.remove_term((Name("v"),)), "y ~ w"),
        (FORMULA.with_terms([]), "y ~ 1"),
        (FORMULA.with_outcome(Name("q")), "q ~ w + v"),
        (FORMULA.with_outcome(None), "~ w + v"),
        (FORMULA.with_intercept(False), "y ~ 0 + w + v"),
        (FORMULA.remove_column("v"), "y ~ w"),
        (FORMULA.replace_variable(Name("v"), build_call("log", Name("v"))), "y ~ w + log(v)"),
    ],
)
def test_builder_edit_keeps_the_parts(edited, expected):
    assert (edited.outcome, edited.terms) == (
        parse_formula(expected).outcome,
        parse_formula(expected).terms,
    )
    assert edited.has_intercept == parse_formula(expected).has_intercept
    assert edited.text.endswith(SUFFIX)


@pytest.mark.parametrize(
    ("name", "removed_text"),
    [
        ("t", " + offset(log(t))"),
        ("g", " + (1 + w || g)"),
        ("year", " + s^year"),
        ("z2", " + z2"),
        ("x", " | x ~ z1 + z2"),
    ],
)
def test_removing_a_column_removes_only_what_reads_it(name, removed_text):
    assert FORMULA.remove_column(name).text == FORMULA.text.replace(removed_text, "")


def test_removing_the_last_instrument_leaves_the_predictor_instrumented():
    assert parse_formula("y ~ w | x ~ z").remove_column("z").text == "y ~ w | x ~ 1"
    assert parse_formula("y ~ w | x ~ z").remove_part(FormulaPart.INSTRUMENTS).text == "y ~ w + x"


def test_random_slope_follows_its_predictor():
    formula = parse_formula("y ~ w + (w | g)")
    logarithm = build_call("log", Name("w"))
    assert formula.replace_variable(Name("w"), logarithm).text == "y ~ log(w) + (log(w) | g)"
    assert formula.remove_column("w").text == "y ~ 1 + (1 | g)"


@pytest.mark.parametrize("name", FORMULA.column_names)
def test_rename_reaches_every_part(name):
    renamed = make_spec(FORMULA.text).rename_variable(name, "new name").formula
    assert renamed.column_names == tuple(
        "new name" if other == name else other for other in FORMULA.column_names
    )


def test_parts_survive_saving(tmp_path):
    save_project(make_project(FORMULA.text), tmp_path / "parts.workbench")
    assert load_project(tmp_path / "parts.workbench").model.formula == FORMULA


@pytest.mark.parametrize(
    ("suffix", "message", "expected"),
    [
        (" + offset(income)", "the offset “offset(income)”", "trust ~ age"),
        (" + (1 | county)", "the random terms “(1 | county)”", "trust ~ age"),
        (" | county", "the fixed effects “county”", "trust ~ age"),
        (" | q1 ~ q2", "the instruments “q1 ~ q2”", "trust ~ age + q1"),
    ],
)
def test_unsupported_part_is_refused_with_a_button_that_removes_it(suffix, message, expected):
    with pytest.raises(UserError) as exception_info:
        fit_formula("trust ~ age" + suffix)
    assert f"cannot be fitted with {message}" in str(exception_info.value)
    [action] = build_suggested_fix_actions(exception_info.value)
    project = action.command.transform(make_project("trust ~ age" + suffix))
    assert project.model.formula.text == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ x |", "ends where"),
        ("y ~ x | 1", "is not a variable"),
        ("y ~ x | a | b", "one list of fixed effects"),
        ("y ~ x + (1 | )", "where a variable"),
        ("y ~ x * offset(t)", "a term of its own"),
        ("y ~ x - offset(t)", "a term of its own"),
        ("y ~ x:(1 | g)", "cannot be a term"),
        ("y ~ w | x ~ z | f", "must be inside I"),
    ],
)
def test_malformed_part_is_an_error(text, message):
    with pytest.raises(UserError, match=message):
        parse_formula(text)
