"""Only ``fit`` changes what a model is; callbacks and workers."""

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import sklearn_smallsample as small
from sklearn_smallsample._gp import posterior

from ..estimators import ESTIMATORS, name, target
from ..stored.cases import Table, answers

every = pytest.mark.parametrize("estimator", ESTIMATORS, ids=name)
OTHER_SETTINGS = {
    "kernel": "precomputed",
    "C": 1e-3,
    "standardize": False,
    "log": True,
    "p": 1,
    "epsilon": 5.0,
    "alpha": 9.0,
    "fit_intercept": False,
    "method": "increments",
    "n_components": 1,
    "max_value": -9.0,
    "time": 1,
    "extrapolation": "constant",
    "n_terms": 3,
    "class_weight": "balanced",
    "scoring": "neg_max_error",
    "random_state": 7,
}


@pytest.fixture
def table(data, request):
    X, y = data[0][:24], data[1][:24]
    if estimator := request.node.callspec.params.get("estimator"):
        y = target(estimator, y)
    return Table(X, y, X + 0.1, y)


def asked(model, table):
    if isinstance(model, small.KPCAImputer):
        return answers(model, table._replace(gappy=table.new * [1, np.nan, 1]))
    return answers(model, table) | {"score": model.score(table.new, table.truth)}


@every
def test_browsing_computes_nothing(estimator, table, monkeypatch):
    model = clone(estimator).fit(table.X, table.y)
    monkeypatch.setattr(posterior, "lapack", None)  # Every refit would need it.
    for shown in model, make_pipeline(model):
        assert name(model) in shown._repr_html_()
    lazy = {"errors_", "cv_predictions_", "cv_probabilities_", "loo_residuals_"} & set(
        dir(type(model))
    )
    assert lazy <= set(dir(model))
    assert not lazy & set(dir(estimator))


@every
def test_asking_changes_no_hash(estimator, table):
    model = clone(estimator).fit(table.X, table.y)
    before = joblib.hash(model)
    asked(model, table)
    assert joblib.hash(model) == before


@every
def test_parameters_set_after_fit_change_nothing(estimator, table):
    model, twin = (clone(estimator).fit(table.X, table.y) for _ in range(2))
    model.set_params(
        **{k: v for k, v in OTHER_SETTINGS.items() if k in model.get_params()}
    )
    np.testing.assert_equal(asked(model, table), asked(twin, table))


@every
def test_a_refused_fit_leaves_the_old_one_whole(estimator, table):
    bad = pd.DataFrame({"a": [1.0, 2.0, np.inf, 3.0, 4.0, 5.0]})
    model = clone(estimator)
    for _ in "unfitted", "fitted":
        before = joblib.hash(model)
        with pytest.raises(ValueError, match="infinity"):
            model.fit(bad, range(6))
        assert joblib.hash(model) == before
        model.fit(table.X, table.y)


def test_an_interrupted_fit_leaves_the_old_one_whole(data):
    def interrupted(X, Z):
        raise KeyboardInterrupt

    model = small.LSSVR().fit(*data)
    expected = model.predict(data[0])
    with pytest.raises(KeyboardInterrupt):
        model.set_params(kernel=interrupted).fit(data[0][:, :2], data[1])
    assert_array_equal(model.predict(data[0]), expected)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_joblib_back_ends(backend, table, rng):
    X = rng.normal(size=(260, 2))
    search = small.PSOSearchCV(small.LSSVR(gamma=1.0), {"C": [1, 9]}, n_iter=1)

    def results(n_jobs):
        model = small.SmallSampleRegressor(n_jobs=n_jobs).fit(table.X, table.y)
        imputer = small.KPCAImputer(n_jobs=n_jobs).fit(table.X)
        models = {"m": small.LSSVR()}
        found = small.compare_models(models, *table[:2], n_jobs=n_jobs, random_state=0)
        return np.r_[
            model.cv_predictions_,
            imputer.errors_["error"],
            found.table["score"],
            search.set_params(n_jobs=n_jobs).fit(X, X[:, 0]).best_score_,
        ]

    expected = results(1)
    with joblib.parallel_config(backend):
        assert_allclose(results(2), expected)


class Listener:
    """Notes the weights that it is told of, by estimator."""

    max_propagation_depth = None

    def __init__(self):
        self.heard = []

    def setup(self, estimator, context):
        pass

    teardown = setup

    def on_fit_task_begin(self, estimator, context, *, metadata=None):
        if metadata:
            self.heard.append((name(estimator), len(metadata["sample_weight"])))

    def on_fit_task_end(self, estimator, context):
        pass


def test_callbacks_get_the_weights(data):
    listener = Listener()
    small.SmallSampleRegressor().set_callbacks(listener).fit(*data, np.ones(40))
    assert listener.heard == [("SmallSampleRegressor", 40)]


def test_search_hands_its_callbacks_on(data):
    listener, model = Listener(), small.SGDLinearRegressor(max_iter=1, tol=None)
    search = small.PSOSearchCV(model, {"alpha": [0.1]}, cv=2, n_iter=2)
    search.set_callbacks(listener).fit(*data, sample_weight=np.ones(40))
    assert set(listener.heard) == {
        ("PSOSearchCV", 40),
        ("SGDLinearRegressor", 20),
        ("SGDLinearRegressor", 40),
    }
