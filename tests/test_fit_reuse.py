"""Changing only the standard errors repeats no fit, reference grid, fold or refit."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from support import assert_allclose, load_survey, make_project, make_source, make_spec
from workbench.errors import UserError
from workbench.project import analysis as analysis_module
from workbench.project.analysis import Analysis
from workbench.stats.estimators.registry import ESTIMATORS
from workbench.stats.fitting import fit_model
from workbench.stats.inference import estimate_parameters


@pytest.fixture
def call_counts(monkeypatch):
    counts = Counter()

    def count_calls(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: counts.update([name]) or function(*args))

    for estimator_type in set(map(type, ESTIMATORS)):
        count_calls(estimator_type, "compute_fit")
    for name in ("ReferenceGrid", "make_folds", "predict_out_of_fold"):
        count_calls(analysis_module, name)
    return counts


def assert_equals_new_fit(fit, data):
    expected = fit_model(data, fit.spec)
    assert fit.model_frame.dropped_row_counts == expected.model_frame.dropped_row_counts
    assert fit.df_tests == expected.df_tests
    assert_allclose(estimate_parameters(fit).se, estimate_parameters(expected).se)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: estimator.family.name)
def test_covariance_type_reuses_the_fit_grid_and_folds(estimator, call_counts):
    spec = make_spec("female ~ age + party", family=estimator.family.name)
    analysis, fits = Analysis(make_project(spec)), []
    for covariance_type in reversed(estimator.covariance_types):
        typed_spec = replace(spec, covariance_type=covariance_type)
        fits.append(analysis.get_fit(typed_spec))
        assert analysis.get_reference_grid(typed_spec).fit is fits[-1]
        analysis.run_cross_validation(fits[-1:])
    fits.append(analysis.get_fit(replace(spec, cluster="county")))
    fit_count = 1 if estimator.has_closed_form else 1 + analysis.project.options.fold_count
    assert call_counts == {
        "compute_fit": fit_count,
        "ReferenceGrid": 1,
        "make_folds": 1,
        "predict_out_of_fold": 1,
    }
    for fit in fits:
        assert_equals_new_fit(fit, load_survey().data)


def test_clusters_change_the_folds():
    spec = make_spec("trust ~ age")
    analysis = Analysis(make_project(spec))
    errors = {
        analysis.run_cross_validation([analysis.get_fit(replace(spec, cluster=name))])[
            0
        ].compute_error()
        for name in ("", "county")
    }
    assert len(errors) == 2


@pytest.mark.parametrize(("missing_index", "fit_count"), [(0, 1), (1, 2)])
def test_missing_cluster_refits_only_if_it_changes_the_rows(missing_index, fit_count, call_counts):
    y, x = np.random.default_rng(0).normal(size=(2, 40))
    clusters = np.arange(40.0) // 4
    y[0] = clusters[missing_index] = np.nan
    source, spec = make_source(y=y, x=x, g=clusters), make_spec("y ~ x")
    analysis = Analysis(make_project(spec, data=source))
    analysis.get_fit()
    fit = analysis.get_fit(replace(spec, cluster="g"))
    assert call_counts["compute_fit"] == fit_count
    assert_equals_new_fit(fit, source.data)


def test_common_row_refits_are_reused(call_counts):
    specs = [make_spec("trust ~ party"), make_spec("trust ~ income")]
    analysis = Analysis(make_project(*specs))
    analysis.fit_on_common_rows(specs)
    fits = analysis.fit_on_common_rows([replace(spec, covariance_type="HC3") for spec in specs])
    assert call_counts["compute_fit"] == 4
    assert all(fit.spec.is_robust for fit in fits)


def test_failing_fit_runs_once_for_every_covariance_type(call_counts):
    source = make_source(y=[0, 0, 0, 1, 1, 1], x=np.arange(6.0))
    analysis = Analysis(make_project(make_spec("y ~ x", family="logit"), data=source))
    for covariance_type in ("classical", "HC1", "HC1"):
        with pytest.raises(UserError, match="Separation"):
            analysis.get_fit(replace(analysis.project.model, covariance_type=covariance_type))
    assert call_counts["compute_fit"] == 1
