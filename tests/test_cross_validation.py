"""Cross-validation with frequency weights, repeated cases, clusters and separated folds."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import workbench
from support import (
    ROOT,
    assert_allclose,
    build_view_page,
    get_note_text,
    get_table_texts,
    load_survey,
    make_project,
    make_source,
    make_spec,
    needs_r,
)
from test_r_script import assert_project_script_matches
from workbench.project.analysis import Analysis
from workbench.project.project import Options
from workbench.project.view_settings.compare import RegressionTableSettings, ValidationSettings
from workbench.report.items import Table
from workbench.stats.resampling import folds

R_RESULTS = json.loads((ROOT / "tests" / "reference" / "validation.json").read_text("utf-8"))
REPEATED_CARS = pd.DataFrame(R_RESULTS["repeated_cars"])
FREQUENCY_SETTINGS = {"weights": "w", "weight_type": "frequency"}


def simulate_counts(seed, row_count=24):
    generator = np.random.default_rng(seed)
    x, z = generator.normal(size=(2, row_count))
    frame = pd.DataFrame(
        {
            "x": x,
            "z": z,
            "g": generator.choice(["a", "b"], row_count),
            "c": np.arange(row_count) % 6,
            "y": x + generator.normal(size=row_count),
            "yes": np.arange(row_count) // 2 % 2,
            "w": generator.integers(0, 5, row_count),
        }
    )
    frame.loc[3, "z"] = np.nan
    return frame


def expand_rows(frame, counts):
    return make_source(**frame.loc[frame.index.repeat(counts)].reset_index(drop=True))


def run_cross_validation(model, data, fold_count=10):
    analysis = Analysis(make_project(model, data=data, options=Options(fold_count=fold_count)))
    return analysis.run_cross_validation([analysis.get_fit()])[0]


def get_table_notes(page):
    return " ".join(note for item in page.items if isinstance(item, Table) for note in item.notes)


def simulate_separation(is_factor):
    """Without row 1, `x` or the level "rare" of `g` predicts `yes` perfectly."""
    x = np.arange(40.0)
    if is_factor:
        yes = np.append([1, 0, 0, 0], np.arange(36) // 2 % 2)
        return make_source(x=x * 7 % 11, g=["rare"] * 4 + ["a", "b"] * 18, yes=yes)
    return make_source(x=np.append(5.5, x[1:]), g=["a", "b"] * 20, yes=np.append(1, x[1:] > 20))


@pytest.mark.parametrize(("family", "measure"), [("logit", "log_loss"), ("gaussian", "mse")])
def test_frequency_weights_give_r_folds_of_the_expanded_table(family, measure):
    result = workbench.fit(
        pd.DataFrame(R_RESULTS["titanic"]),
        "Survived ~ Class + Sex",
        family=family,
        frequency_weights="Freq",
        cv=10,
    )
    cv_record = result.to_dict()["models"][0]["cv"]
    assert cv_record["n"] == 2201
    assert_allclose(cv_record[f"fold_{measure}"], R_RESULTS[f"titanic_{measure}"])


@pytest.mark.parametrize(
    ("outcome", "settings"),
    [
        ("y", {}),
        ("y", {"covariance_type": "HC3"}),
        ("y", {"cluster": "c"}),
        ("yes", {"family": "logit"}),
    ],
)
@pytest.mark.parametrize("fold_count", [4, None])
def test_frequency_weights_equal_repeated_rows_in_every_table(outcome, settings, fold_count):
    frame = simulate_counts(fold_count or 1)
    formulas = (f"{outcome} ~ x", f"{outcome} ~ x + z + g")
    for view, view_settings in (
        ("nested-tests", []),
        (
            "regression-table",
            [RegressionTableSettings(statistics=("n", "F", "Log-likelihood", "AIC", "BIC"))],
        ),
        ("cross-validation", []),
        ("overfitting", []),
        ("cross-validation", [ValidationSettings("held-out")]),
    ):
        actual, expected = (
            get_table_texts(
                build_view_page(
                    view,
                    *(make_spec(formula, **settings, **weight_settings) for formula in formulas),
                    data=data,
                    options=Options(fold_count=fold_count),
                    view_settings=view_settings,
                )
            )
            for data, weight_settings in (
                (make_source(**frame), FREQUENCY_SETTINGS),
                (expand_rows(frame, frame.w), {}),
            )
        )
        if fold_count is None and "Fold by fold" in expected:  # identical folds share a table row
            for tables in (actual, expected):
                tables["Fold by fold"] = tables["Fold by fold"][-1][1:]
        assert expected
        assert actual == expected


def test_counts_beyond_the_expansion_limit_are_all_scored_once():
    frame = simulate_counts(0).assign(w=10**9)
    spec = make_spec("y ~ x", **FREQUENCY_SETTINGS)
    result = run_cross_validation(spec, make_source(**frame))
    assert result.scored_count == 24 * 10**9 > folds.MAX_EXPANDED_OBSERVATIONS
    assert_allclose(result.compute_error(), result.fit.rss / result.fit.n, rtol=1e-6)
    page = build_view_page("cross-validation", spec, data=make_source(**frame))
    assert "differs from R’s" in get_table_notes(page)


def test_repeated_cases_use_r_folds_of_whole_cases():
    result = workbench.fit(REPEATED_CARS, "mpg ~ wt + hp", cv=10)
    cv_record = result.to_dict()["models"][0]["cv"]
    assert (cv_record["unit"], cv_record["unit_count"]) == ("case", 32)
    assert_allclose(cv_record["fold_mse"], R_RESULTS["repeated_cars_mse"])
    assert "whole cases (by id)" in " ".join(result.notes)


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("y ~ x * g", {}),
        ("y ~ x + z", {"weights": "p", "weight_type": "precision"}),
        ("yes ~ x", {"family": "logit"}),
    ],
)
@pytest.mark.parametrize("fold_count", [5, None])
def test_repeating_every_case_changes_no_held_out_error(has_id, formula, settings, fold_count):
    frame = simulate_counts(2).assign(p=lambda frame: frame.w + 1, id=range(24))
    frame = frame if has_id else frame.drop(columns="id")
    expected, actual = (
        run_cross_validation(make_spec(formula, **settings), expand_rows(frame, count), fold_count)
        for count in (1, 3)
    )
    assert_allclose(
        [actual.compute_error(), actual.r_squared], [expected.compute_error(), expected.r_squared]
    )


def test_train_test_split_keeps_a_case_on_one_side():
    frame = simulate_counts(2)
    expected, actual = (
        get_table_texts(
            build_view_page(
                "cross-validation",
                "y ~ x",
                data=expand_rows(frame, count),
                view_settings=[ValidationSettings("held-out")],
            )
        )["A train/test split"]
        for count in (1, 3)
    )
    assert [row[3:] for row in actual] == [row[3:] for row in expected]
    assert [row[1] for row in actual[1:]] == ["51", "21"]


@pytest.mark.parametrize("view", ["cross-validation", "nested-tests", "regression-table"])
def test_views_state_that_cases_are_repeated(view):
    def get_notes(data, **settings):
        models = (make_spec(formula, **settings) for formula in ("mpg ~ wt", "mpg ~ wt + hp"))
        return get_table_notes(build_view_page(view, *models, data=make_source(**data)))

    assert "112 rows repeat 32 cases" in get_notes(REPEATED_CARS)
    assert "repeat" not in get_notes(REPEATED_CARS, cluster="id")
    assert "repeat" not in get_notes(REPEATED_CARS.drop_duplicates())


def test_case_is_held_out_whole_if_only_its_outcome_repeats():
    frame = REPEATED_CARS.assign(wave=REPEATED_CARS.groupby("id").cumcount())
    result = workbench.fit(frame, "mpg ~ wt + wave", cv=10)
    assert result.to_dict()["models"][0]["cv"]["unit_count"] == 32
    assert "same outcome each time" in " ".join(result.notes)
    panel_result = workbench.fit(frame, "I(mpg + wave) ~ wt", cv=10)
    assert panel_result.to_dict()["models"][0]["cv"]["unit"] == "row"


def test_clusters_that_split_cases_are_not_the_folds():
    frame = REPEATED_CARS.assign(wave=REPEATED_CARS.groupby("id").cumcount())
    result = run_cross_validation(make_spec("mpg ~ wt + hp", cluster="wave"), make_source(**frame))
    assert_allclose(result.fold_errors["mse"], R_RESULTS["repeated_cars_mse"])


def test_fewer_clusters_than_folds_hold_out_one_cluster_at_a_time():
    spec = make_spec("trust ~ age", cluster="region")
    result, leave_one_out = (
        run_cross_validation(spec, load_survey(), count) for count in (10, None)
    )
    assert result.folds.count == result.fit.model_frame.cluster_count < 10
    assert_allclose(result.compute_error(), leave_one_out.compute_error())


def test_model_with_cluster_dummies_is_validated_on_rows():
    clustered_spec = make_spec("trust ~ age + region", cluster="region")
    assert_allclose(
        run_cross_validation(clustered_spec, load_survey()).fold_errors["mse"],
        run_cross_validation(replace(clustered_spec, cluster=""), load_survey()).fold_errors["mse"],
    )
    assert "known clusters" in get_table_notes(build_view_page("cross-validation", clustered_spec))


@pytest.mark.parametrize("is_factor", [True, False])
def test_separated_fold_leaves_the_other_folds_scored(is_factor):
    data = simulate_separation(is_factor)
    spec = make_spec("yes ~ x + g" if is_factor else "yes ~ x", family="logit")
    result = run_cross_validation(spec, data)
    fold_indices, unscored_rows = result.folds.fold_indices, result.get_unscored_row_numbers()
    is_unscored = (fold_indices == fold_indices[0]) & (np.arange(40) < (4 if is_factor else 40))
    assert unscored_rows.tolist() == (np.flatnonzero(is_unscored) + 1).tolist()
    assert np.isfinite(result.compute_error())
    assert "separate the outcome" in get_note_text(
        build_view_page("cross-validation", spec, data=data)
    )


def test_common_rows_are_equal_after_a_subset_loses_a_perfectly_predicted_level():
    frame = simulate_separation(True).to_pandas().assign(z=[np.nan, *np.arange(39) % 5])
    specs = [make_spec(formula, family="logit") for formula in ("yes ~ g", "yes ~ z")]
    fits = Analysis(make_project(*specs, data=make_source(**frame))).fit_on_common_rows(specs)
    assert [fit.model_frame.row_numbers.tolist() for fit in fits] == [list(range(5, 41))] * 2


def test_equivalent_models_tie():
    text = get_note_text(build_view_page("cross-validation", "trust ~ age", "trust ~ I(2 * age)"))
    assert "Model 1 and Model 2 tie" in text
    assert "No other model" not in text


@pytest.mark.parametrize(
    ("formula", "expected_phrases", "absent_phrase"),
    [
        ("y ~ x", ["every term in"], "overfit"),
        ("y ~ x + I(2 * x)", ["lowest after adding x", "collinear"], "overfit"),
        ("y ~ x + noise", ["lowest after adding x", "overfit"], "falls again"),
        ("y ~ x + noise + weak", ["lowest after adding x", "falls again with weak"], "collinear"),
    ],
)
def test_overfitting_interpretation_follows_the_errors(formula, expected_phrases, absent_phrase):
    generator = np.random.default_rng(0)
    x, weak, error = generator.normal(size=(3, 400))
    noise = [f"level {index}" for index in generator.permutation(400) % 100]
    data = make_source(x=x, weak=weak, noise=noise, y=2 * x + 0.3 * weak + error)
    page = build_view_page("overfitting", formula, data=data)
    assert all(phrase in get_note_text(page) for phrase in expected_phrases)
    assert absent_phrase not in get_note_text(page)


@pytest.mark.parametrize(
    ("weights", "expected_titles"), [("", ["Pseudo-R² in", "Pseudo-R² out"]), ("weight", [])]
)
def test_logit_has_pseudo_r_squared_only_with_a_likelihood(weights, expected_titles):
    page = build_view_page(
        "cross-validation", make_spec("voted ~ age", family="logit", weights=weights)
    )
    assert (
        next(item for item in page.items if isinstance(item, Table)).header[3:] == expected_titles
    )


@needs_r
@pytest.mark.parametrize(
    ("data", "spec", "fold_count"),
    [
        (make_source(**REPEATED_CARS), make_spec("mpg ~ wt + hp"), 10),
        (make_source(**REPEATED_CARS), make_spec("mpg ~ wt", weights="qsec"), None),
        (expand_rows(simulate_counts(1), 2), make_spec("y ~ x + z"), 5),
        (
            make_source(**simulate_counts(1)),
            make_spec("yes ~ z", family="logit", **FREQUENCY_SETTINGS),
            5,
        ),
        (
            make_source(**simulate_counts(1)),
            make_spec("y ~ z", cluster="c", **FREQUENCY_SETTINGS),
            10,
        ),
        (
            make_source(**simulate_counts(1).assign(c=list("bAcaB€") * 4)),
            make_spec("y ~ z", cluster="c"),
            3,
        ),
        (
            simulate_separation(True)
            .to_pandas()
            .assign(w=np.arange(40) % 3 + 1)
            .pipe(lambda frame: make_source(**frame)),
            make_spec("yes ~ x + g", family="logit", **FREQUENCY_SETTINGS),
            10,
        ),
        (simulate_separation(False), make_spec("yes ~ x", family="logit"), None),
    ],
)
def test_r_script_uses_the_same_folds(data, spec, fold_count, tmp_path):
    project = make_project(spec, data=data, options=Options(fold_count=fold_count))
    assert_project_script_matches(project, tmp_path)
