"""Scores of levels, scales, select-all lists and level renames. All data is simulated."""

import subprocess
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from support import assert_allclose, get_cell_texts, make_project, make_source, make_spec, needs_r
from workbench.data.column import Column, Kind, create_numeric_column, create_text_column
from workbench.data.dataset import create_dataset
from workbench.data.evaluate import evaluate_expression, substitute_summaries
from workbench.data.level_scores import ScoreLevels
from workbench.data.r_syntax import format_r_value, format_r_vector
from workbench.data.steps.answers import ScoreAnswers, SplitAnswers, suggest_word_scores
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.compute import Compute, Dummies, Transform
from workbench.data.steps.rows import Filter
from workbench.data.steps.scale import Scale
from workbench.errors import UserError
from workbench.language.parser import parse_expression
from workbench.project.analysis import Analysis
from workbench.project.prediction_data import with_steps_applied
from workbench.project.reduction import reduce_analysis
from workbench.project.step_insertion import with_new_step
from workbench.project.usage import compute_usage
from workbench.project.view_settings.model import PredictSettings

NAN = np.nan
AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
DATA = create_dataset(
    {
        "dose": Column(Kind.CATEGORY, np.array([2, 0, 1, -1]), ("0.5", "1", "2")),
        "weight": create_text_column(["52 kg", "110 kg", "80.5kg", None]),
        "words": create_text_column(["Agree", "Strongly disagree", "Neutral", "Strongly agree"]),
        "ordered": Column(Kind.CATEGORY, np.array([4, 0, 3, -1]), AGREEMENT, origin="ordered"),
        "coded": Column(
            Kind.CATEGORY,
            np.array([0, 1, 1, 0]),
            AGREEMENT[1::2],
            level_codes=(2, 4),
            origin="ordered",
        ),
        "name": create_text_column(["Zoe", "Al", "Kim", "al"]),
        "media": create_text_column(["TV;Radio", "Web (news; blogs); TV+", None, "TV"]),
        "time": Column(
            Kind.TIME, np.array([0, 1, 2, 3]) * 3600.0 + 1_704_153_600, time_zone="America/New_York"
        ),
        "a": create_numeric_column([1, 7, 4, NAN]),
        "b": create_numeric_column([NAN, 5, 3, 1]),
    }
)
EXPRESSION_VALUES = {
    "as.numeric(dose)": [2, 0.5, 1, NAN],
    "as.integer(dose)": [2, 0, 1, NAN],
    "level_code(dose)": [3, 1, 2, NAN],
    "as.numeric(weight)": [52, 110, 80.5, NAN],
    "as.numeric(factor(weight))": [52, 110, 80.5, NAN],
    "as.numeric(words)": [4, 1, 3, 5],
    "as.numeric(factor(words))": [4, 1, 3, 5],
    "as.numeric(factor(ordered))": [5, 1, 4, NAN],
    "as.numeric(factor(coded))": [2, 4, 4, 2],
    'as.numeric(factor(name, levels = c("Al", "Kim", "Zoe")))': [3, 1, 2, NAN],
    # The times are 19:00 to 22:00 on 1 January 2024 in New York, and 2 January in UTC.
    'as.numeric(time >= "2024-01-01 20:00")': [0, 1, 1, 1],
    'as.numeric(as.Date(time) == as.Date("2024-01-01"))': [1, 1, 1, 1],
}
NAME_SCORES = (("Zoe", 0.5), ("Al", 2), ("Kim", None))
STEP_VALUES = [
    *((Compute("new", text), "new", values) for text, values in EXPRESSION_VALUES.items()),
    (Scale("new", ("a", "b"), score="sum"), "new", [2, 12, 7, 2]),
    (Scale("new", ("a", "b"), score="unit"), "new", [0, 1, 0.5, 0]),
    (Scale("new", ("a", "b"), ("b",), 2), "new", [NAN, 4, 3.5, NAN]),
    (Scale("new", ("a", "b"), ("b",), 2, item_ranges=(("b", 1, 7),)), "new", [NAN, 5, 4.5, NAN]),
    (Scale("new", ("a", "b"), score="sum", lower_bound=1, upper_bound=7), "new", [2, 12, 7, 2]),
    (Scale("new", ("words", "ordered"), ("ordered",)), "new", [2.5, 3, 2.5, 5]),
    (ScoreAnswers(("name",), NAME_SCORES, suffix="_n"), "name_n", [0.5, 2, NAN, 2]),
    (SplitAnswers("media"), "media_TV", [1, 0, NAN, 1]),
    (SplitAnswers("media"), "media_TV+", [0, 1, NAN, 0]),
    (SplitAnswers("media"), "media_Web (news; blogs)", [0, 1, NAN, 0]),
]


def evaluate_text(text, data=DATA):
    return evaluate_expression(parse_expression(text), data).values


@pytest.mark.parametrize(
    ("step", "name", "expected"), STEP_VALUES, ids=lambda value: str(value)[:60]
)
def test_step_and_its_derivation_give_the_hand_calculated_values(step, name, expected):
    data = step.apply_to_dataset(DATA)
    assert_allclose(data[name].values, expected)
    assert_allclose(evaluate_expression(data.derivations[name], data).values, expected)


def format_r_data_column(column):
    if column.kind == Kind.TIME:
        return f'.POSIXct({format_r_vector(column.values.tolist())}, "{column.time_zone}")'
    if not column.is_coded:
        return format_r_vector(column.values.tolist())
    texts = format_r_vector(get_cell_texts(column))
    return (
        f"factor({texts}, {format_r_vector(column.levels)})"
        if column.kind == Kind.CATEGORY
        else texts
    )


@needs_r
def test_r_code_gives_the_hand_calculated_values(tmp_path):
    columns = (f"{name} = {format_r_data_column(column)}" for name, column in DATA.columns.items())
    lines = ['Sys.setenv(TZ = "Asia/Tokyo")', f"original <- data.frame({', '.join(columns)})"]
    for step, name, _ in STEP_VALUES:
        lines += [
            "d <- original",
            *step.generate_r_code(DATA),
            f'cat(d[[{format_r_value(name)}]], "\\n")',
        ]
    (path := tmp_path / "steps.R").write_text("\n".join(lines), "utf-8")
    output = subprocess.run(
        ["Rscript", path], cwd=path.parent, capture_output=True, text=True, check=True
    ).stdout
    rows = [line.replace("NA", "nan").split() for line in output.splitlines()]
    assert_allclose(rows, [expected for _, _, expected in STEP_VALUES])


@pytest.mark.parametrize(
    "text",
    ["as.numeric(name)", "as.integer(factor(name))", 'as.numeric(relevel(factor(name), "Kim"))'],
)
def test_unordered_words_are_refused_with_a_fix(text):
    with pytest.raises(UserError, match="cannot be treated as a number") as exception_info:
        evaluate_text(text)
    assert exception_info.value.suggested_fixes == (ScoreLevels("name"),)


def test_mixed_units_and_recoded_names_are_refused():
    with pytest.raises(UserError, match="cannot be treated as a number"):
        evaluate_text("as.numeric(x)", make_source(x=["52 kg", "110 lb", "80 kg"]).data)
    with pytest.raises(UserError, match="cannot be treated as a number"):
        evaluate_text("as.numeric(x)", Recode("x", "name", (("Al", "Tom"),)).apply_to_dataset(DATA))


def test_scores_of_the_main_data_apply_to_other_rows():
    frozen = substitute_summaries(parse_expression("as.numeric(ordered) + as.numeric(dose)"), DATA)
    other_data = create_dataset(
        {"ordered": create_text_column(["Agree"]), "dose": create_text_column(["1.5"])}
    )
    assert_allclose(evaluate_expression(frozen, other_data).values, [5.5])


def test_scale_skips_labelled_non_response_and_refuses_undeclared_codes():
    labels = ((1, "Low"), (5, "High"), (-9, "Refused"), (8, "Don't know"))
    item = replace(create_numeric_column([2, -9, 8, 4]), value_labels=labels)
    data = create_dataset({"a": item, "b": create_numeric_column([1, 3, 5, 5])})
    assert_allclose(
        Scale("s", ("a", "b"), ("a",)).apply_to_dataset(data)["s"].values, [2.5, 3, 5, 3.5]
    )
    data = make_source(a=[1, 2, 3, 4, 5, 99], b=[1, 2, 3, 4, 5, 5]).data
    with pytest.raises(UserError, match="“a” has 99 among answers from 1 to 5"):
        Scale("s", ("a", "b")).apply_to_dataset(data)


@pytest.mark.parametrize(
    ("counts", "start", "expected_range"),
    [
        ([20, 30, 30, 15, 5], 1, (1, 5)),
        ([5, 30, 35, 30], 2, (1, 5)),  # nobody chose 1
        ([50, 35, 12, 3], 1, (1, 5)),  # nobody chose 5
        ([100], 3, (1, 5)),  # everybody chose 3
        ([25, 25, 25, 25], 1, (1, 4)),
        ([20, 20, 20, 20, 20], 0, (0, 4)),
        ([10] * 5 + [25] * 2, 1, (1, 7)),
        ([9] * 10 + [10], 0, (0, 10)),
    ],
)
def test_item_beside_a_five_point_item_is_reversed_within_its_range(counts, start, expected_range):
    item = np.repeat(np.arange(len(counts)) + start, counts)
    data = make_source(a=np.repeat([1, 2, 3, 4, 5], 20), b=item).data
    total = Scale("s", ("a", "b"), ("a", "b"), score="sum").apply_to_dataset(data)["s"].values
    assert_allclose(total, 6 - data["a"].values + sum(expected_range) - item)


@pytest.mark.parametrize("seed", range(5))
def test_sum_with_skipped_items_stays_within_the_possible_totals(seed):
    generator = np.random.default_rng(seed)
    answers = generator.integers([1, 1, 0], [6, 8, 11], (200, 3)).astype(float)
    answers[generator.random(answers.shape) < 0.3] = NAN
    data = make_source(**dict(zip("abc", answers.T, strict=True))).data
    total = Scale("s", tuple("abc"), ("b",), score="sum").apply_to_dataset(data)["s"].values
    assert (np.isnan(total) == np.isnan(answers).all(axis=1)).all()
    assert 2 <= np.nanmin(total) < np.nanmax(total) <= 22


@pytest.mark.parametrize("seed", range(8))
def test_means_are_correctly_rounded(seed):
    generator = np.random.default_rng(seed)
    values = generator.integers(-5, 90, (7, 40)) / 10 * 10.0 ** generator.choice([0, -170, 150])
    data = create_dataset(
        {f"x{index}": create_numeric_column(row) for index, row in enumerate(values)}
    )

    def compute_exact_mean(numbers):
        return float(sum(map(Fraction, numbers)) / len(numbers))

    assert evaluate_text("mean(x0)", data)[0] == compute_exact_mean(values[0])
    row_means = evaluate_text(f"row_mean({', '.join(data.names)})", data)
    assert row_means.tolist() == list(map(compute_exact_mean, values.T))


def test_comparison_with_the_mean_keeps_ties_and_tiny_values_have_an_sd():
    data = make_source(x=[0.1, 0.2, 0.3], tiny=[1e-170, 2e-170, 3e-170]).data
    assert evaluate_text("x >= mean(x)", data).tolist() == [0, 1, 1]
    assert_allclose(evaluate_text("scale(tiny)", data), [-1, 0, 1])


def test_suggested_scores_are_in_natural_order_with_non_response_last():
    columns = [
        create_text_column(["Often", "Never", "Don't know"]),
        create_text_column(["never", "Sometimes"]),
    ]
    assert suggest_word_scores(columns) == (
        ("Never", 1),
        ("Sometimes", 2),
        ("Often", 3),
        ("Don't know", None),
    )


def test_scoring_stops_at_a_word_with_no_score_and_can_order_categories():
    with pytest.raises(UserError, match="no score: “Kim”"):
        ScoreAnswers(("name",), NAME_SCORES[:2]).apply_to_dataset(DATA)
    data = ScoreAnswers(("name",), NAME_SCORES, "categories").apply_to_dataset(DATA)
    assert data["name"].levels == ("Zoe", "Al")
    assert_allclose(evaluate_text("as.numeric(name)", data), [1, 2, NAN, 2])


def test_split_orders_codes_by_value_and_matches_whole_codes():
    data = SplitAnswers("q").apply_to_dataset(
        create_dataset({"q": create_text_column(["1,10", "2", "10, 2"])})
    )
    assert data.names == ["q", "q_1", "q_2", "q_10"]
    assert data["q_1"].values.tolist() == [1, 0, 0]


def test_derivations_hold_after_filters_renames_and_dropped_columns():
    steps = (
        Transform("centred", "age", "centre"),
        Transform("square", "centred", "square"),
        Bin("band", "age"),
        Recode("side", "party", (("Independent", ""), ("Democrat", "Left"))),
        Dummies("voted"),
        Filter("age > 40"),
        Define("age", "years"),
        DropColumns(("centred",)),
    )
    project = make_project("trust ~ 1", steps=steps)
    data = Analysis(project).data
    assert set(data.derivations) == {"square", "band", "side", "voted_no", "voted_yes"}
    for name, expression in data.derivations.items():
        assert get_cell_texts(evaluate_expression(expression, data)) == get_cell_texts(data[name])
    edited_data = EditCell("square", int(data.row_numbers[0]), "-1").apply_to_dataset(data)
    assert data.derivations.keys() - edited_data.derivations.keys() == {"square"}
    assert "band" not in Compute("years", "years + 1").apply_to_dataset(data).derivations


def test_new_level_name_reaches_references_events_and_later_steps():
    def build_project(left, right):
        recode = Recode("side", "party", (("Democrat", left), ("Republican", right)))
        models = (
            make_spec(f'trust ~ wing + I(wing == "{right}"):age', references=(("wing", right),)),
            make_spec("wing ~ age", family="logit", event=left),
            make_spec("trust ~ wing", hypotheses=f"wing{left} = 1"),
        )
        filter_step = Filter(f'wing %in% c("{left}", "{right}")')
        steps = (recode, Define("side", "wing", level_order=(right, left)), filter_step)
        return make_project(
            *models, steps=steps, view_settings=[PredictSettings(values=frozendict(wing=left))]
        )

    for names in (("Blue", "Red"), ("Right", "Left")):
        expected = build_project(*names)
        actual = build_project("Left", "Right").with_step(expected.steps[0], 0)
        assert (actual, actual.model.hypotheses) == (expected, expected.model.hypotheses)


def test_reference_stays_when_a_merged_level_is_separated():
    model = make_spec("trust ~ side", references=(("side", "Democrat"),))
    project = make_project(model, steps=(Recode("side", "party", (("Independent", "Democrat"),)),))
    assert project.with_step(Recode("side", "party", (("Independent", "Other"),)), 0).model == model


def test_typed_level_matches_an_existing_one_and_a_new_one_is_not_the_reference():
    source = make_source(g=["B", "C", "B", "C", "B", "C"], y=[1, 5, 2, 6, 3, 8])
    assert EditCell("g", 2, " b").with_matching_level(source.data).value == "B"
    project = make_project("y ~ g", data=source)
    project = with_new_step(project, Analysis(project).pipeline_result, EditCell("g", 2, "A"))
    assert_allclose(Analysis(project).get_fit().coefficients, [2, 3, 5])


def test_scored_columns_can_be_edited_exported_and_predicted_from_separately():
    source = make_source(p=["Tin", "Gold", "Tin"], q=["Gold", "Tin", "Tin"], y=[1, 2, 4])
    step = ScoreAnswers(("p", "q"), (("Tin", 1), ("Gold", 5)))
    analysis = Analysis(make_project("y ~ p", data=source, steps=(step,)))
    edited = with_new_step(analysis.project, analysis.pipeline_result, EditCell("p", 1, "3"))
    assert Analysis(edited).data["p"].values.tolist() == [3, 5, 1]
    assert compute_usage(analysis.pipeline_result, ["p"]).column_names[0] == {"p"}
    assert with_steps_applied(analysis, make_source(p=["Gold"]).data)["p"].values.tolist() == [5]


def test_scores_survive_the_removal_of_unused_levels_for_an_export():
    source = make_source(
        dose=pd.Categorical(["0.5", "1", "4", "4", "0.5", "4"]),
        answer=pd.Categorical([AGREEMENT[index] for index in (0, 2, 3, 4, 4, 0)], AGREEMENT, True),
        y=[1, 2, 4, 3, 7, 5],
    )
    formula, steps = "y ~ as.numeric(dose) + as.numeric(answer)", (Filter('dose != "1"'),)
    analysis = Analysis(make_project(formula, data=source, steps=steps))
    reduced = reduce_analysis(analysis, keep_unfitted_rows=False).analysis
    assert_allclose(reduced.get_fit().coefficients, analysis.get_fit().coefficients)


def test_word_item_is_reversed_over_its_whole_scale():
    codes = {"a": np.repeat([0, 1, 2, 3], 20), "b": np.repeat([1, 2, 3, 4], 20)}
    data = create_dataset(
        {
            name: Column(Kind.CATEGORY, values, AGREEMENT, origin="ordered")
            for name, values in codes.items()
        }
    )
    total = Scale("s", ("a", "b"), ("a",), score="sum").apply_to_dataset(data)["s"].values
    assert_allclose(total, np.full(80, 7))
