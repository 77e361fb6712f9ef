"""Only ``fit`` changes what a model is; callbacks, warnings and workers."""

import pickle
from inspect import Signature, getmembers, isroutine, signature

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.callback import AutoPropagatedCallbackMixin, FitCallback, ScoringMonitor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_smallsample as small
from sklearn_smallsample._gp import posterior

from ..estimators import ESTIMATORS, EXPORTS, name, target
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


class Listener(AutoPropagatedCallbackMixin, FitCallback):
    """Notes the weights that it is told of, by estimator."""

    __metadata_request__on_fit_task_end = {"sample_weight": True}

    def __init__(self):
        self.heard, self.max_propagation_depth = [], None

    def _accept_sample_weight(self, hook_name):
        return hook_name == "on_fit_task_end"

    def on_fit_task_end(self, estimator, context, *, sample_weight=None):
        if sample_weight is not None:
            self.heard.append((name(estimator), len(sample_weight)))


@pytest.fixture(params=["plain", "routed"])
def routing(request):
    with config_context(enable_metadata_routing=request.param == "routed"):
        yield


@pytest.mark.parametrize(
    "model", [small.SmallSampleRegressor, small.SmallSampleClassifier]
)
def test_callbacks_get_the_weights(data, routing, model):
    listener, (X, y) = Listener(), data
    model().set_callbacks(listener).fit(X, y > np.median(y), np.ones(40))
    assert listener.heard == [(model.__name__, 40)]


def test_stored_callbacks_still_get_the_weights(data, routing):
    model = small.SGDLinearRegressor().set_callbacks(listener := Listener())
    model, listener = pickle.loads(pickle.dumps((model, listener)))
    model.fit(*data, np.ones(40))
    assert set(listener.heard) == {("SGDLinearRegressor", 40)}


def test_a_callback_need_not_take_the_weights(data, routing):
    weights = np.arange(1.0, 41)
    quiet, heard = (small.SGDLinearRegressor(random_state=0) for _ in range(2))
    heard.set_callbacks(FitCallback()).fit(*data, weights)
    assert_allclose(heard.coef_, quiet.fit(*data, weights).coef_)


@pytest.mark.parametrize(
    "model", [small.SGDLinearRegressor, small.SmallSampleRegressor]
)
def test_a_callback_does_not_bring_back_withheld_weights(data, model):
    (X, y), weights = data, np.arange(1.0, 41) ** 3
    with config_context(enable_metadata_routing=True):
        heard = model(random_state=0).set_fit_request(sample_weight=False)
        pipeline = make_pipeline(StandardScaler(), heard)
        expected = clone(pipeline).fit(X, y, sample_weight=weights).predict(X)
        heard.set_callbacks(ScoringMonitor(scoring_train="r2"))
        assert_allclose(pipeline.fit(X, y, sample_weight=weights).predict(X), expected)
        # Weights that are given directly count, whatever was requested.
        found = heard.set_callbacks(FitCallback()).fit(X, y, weights).predict(X)
    assert_allclose(found, model(random_state=0).fit(X, y, weights).predict(X))


def test_a_monitor_scores_with_the_weights(data, routing):
    monitor, weights = ScoringMonitor(scoring_train="r2"), np.arange(1.0, 41) ** 3
    model = small.SGDLinearRegressor().set_callbacks(monitor).fit(*data, weights)
    found = {row["task_name"]: row["r2"] for row in monitor.get_logs().train_scores}
    assert found["fit"] == pytest.approx(model.score(*data, weights), abs=1e-12)
    assert found["fit"] != pytest.approx(model.score(*data))


def test_search_hands_its_callbacks_on(data, routing):
    listener, model = Listener(), small.SGDLinearRegressor(max_iter=1, tol=None)
    search = small.PSOSearchCV(model, {"alpha": [0.1]}, cv=2, n_iter=2)
    search.set_callbacks(listener).fit(*data, sample_weight=np.ones(40))
    assert set(listener.heard) == {
        ("PSOSearchCV", 40),
        ("SGDLinearRegressor", 20),
        ("SGDLinearRegressor", 40),
    }


def test_search_gives_each_fold_its_own_weights(data, routing):
    listener, model = Listener(), small.SGDLinearRegressor(max_iter=1, tol=None)
    listener.max_propagation_depth = 0
    search = small.PSOSearchCV(model, {"alpha": [0.1]}, cv=2, n_iter=2)
    search.set_callbacks(listener).fit(*data, sample_weight=np.ones(40))
    assert set(listener.heard) == {("PSOSearchCV", 40), ("PSOSearchCV", 20)}


@pytest.mark.parametrize(
    "model", [small.SGDLinearRegressor, small.SmallSampleRegressor]
)
def test_routed_weights_need_no_request(data, model):
    weights, pipeline = np.arange(1.0, 41), make_pipeline(model(random_state=0))
    with config_context(enable_metadata_routing=True):
        found = pipeline.fit(*data, sample_weight=weights).predict(data[0])
    assert_allclose(found, model(random_state=0).fit(*data, weights).predict(data[0]))


@pytest.mark.parametrize("wrap", [clone, make_pipeline])
def test_a_warning_points_at_the_users_line(data, wrap):
    with pytest.warns(ConvergenceWarning) as caught:
        cross_val_score(wrap(small.SGDLinearRegressor(max_iter=1)), *data, cv=2)
    assert {each.filename for each in caught} == {__file__}


@pytest.mark.parametrize("export", EXPORTS, ids=lambda export: export.__name__)
def test_signatures_can_be_read(export):
    # Reading one evaluates its annotations, which fails on a name that only mypy has.
    methods = [each for key, each in getmembers(export, isroutine) if key[0] != "_"]
    assert signature(export).parameters
    assert all(isinstance(signature(each), Signature) for each in methods)
