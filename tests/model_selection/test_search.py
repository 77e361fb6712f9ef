import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from scipy.stats import loguniform, norm, poisson, randint, uniform
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.callback import ProgressBar
from sklearn.compose import make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler
from sklearn.tree import DecisionTreeRegressor

from sklearn_smallsample import LSSVR, PSOSearchCV, log_rmse, symmetric_percent_error
from sklearn_smallsample._model_selection import evaluation

SPACE = {"C": loguniform(0.1, 1e4), "gamma": loguniform(1e-3, 3)}
SHORT = {"n_particles": 4, "n_iter": 3, "random_state": 0}


class Bowl(BaseEstimator):
    """Scores best at a = 0.3, b = 2, and notes the rows of every fit."""

    fits = []

    def __init__(self, a=0.3, b=2.0, choice=None):
        self.a, self.b, self.choice = a, b, choice

    def fit(self, X, y=None):
        self.fits.append(tuple(X[:, 0]))
        return self

    def score(self, X, y=None):
        return -((self.a - 0.3) ** 2) - np.log(self.b / 2) ** 2


def tried(space, X, **options):
    Bowl.fits.clear()
    return PSOSearchCV(Bowl(), space, **{"cv": 2, "random_state": 0} | options).fit(X)


def values(search, name):
    return [
        setting[name] for setting in search.cv_results_["params"] if name in setting
    ]


def test_finds_the_optimum(data):
    search = tried({"a": norm(), "b": loguniform(1e-3, 1e3)}, data[0], n_iter=40)
    assert search.best_params_ == pytest.approx({"a": 0.3, "b": 2}, rel=0.05)


def test_stays_in_bounds(data):
    found = values(
        tried({"a": uniform(0.45, 0.04)}, data[0], inertia=2, n_iter=10), "a"
    )
    assert 0.45 <= min(found) < max(found) <= 0.49


def test_kinds_of_parameter(data):
    choices = [None, (10, 10), {0: 1}, Ridge()]
    space = [{"b": randint(1, 4), "choice": choices}, {"a": poisson(3)}]
    search = tried(space, data[0], n_iter=3, n_particles=40)
    assert set(values(search, "b")) == {1, 2, 3}
    assert {type(v) for v in values(search, "a") + values(search, "b")} == {int}
    assert set(map(id, values(search, "choice"))) == set(map(id, choices))


def test_distribution_that_can_only_be_sampled(data):
    class Sampler:
        def rvs(self, random_state):
            return random_state.uniform()

    assert tried({"a": Sampler()}, data[0], n_iter=5).best_score_ > -1e-3


@pytest.mark.parametrize("lazy", [False, True])
def test_folds_are_frozen(lazy, data):
    cv = KFold(3, shuffle=True)
    tried(
        {"a": uniform()},
        data[0],
        cv=cv.split(data[0]) if lazy else cv,
        refit=False,
        **SHORT,
    )
    assert len(set(Bowl.fits)) == 3 < len(Bowl.fits)


def test_no_point_is_scored_twice(data):
    search = tried({"a": [0.1, 0.2, 0.3]}, data[0], cv=5, patience=None)
    assert (len(Bowl.fits), search.n_iter_, search.best_params_) == (
        16,
        100,
        {"a": 0.3},
    )


def test_stopping(data):
    assert tried({"choice": uniform()}, data[0], patience=3).n_iter_ == 4
    assert tried({"a": uniform()}, data[0], max_time=1e-9).n_iter_ == 1


@pytest.mark.filterwarnings("ignore:One or more")
def test_survives_a_failed_generation(data):
    search = PSOSearchCV(
        DecisionTreeRegressor(),
        {"max_depth": randint(-10, 4)},
        surrogate=False,
        n_particles=1,
        random_state=3,
    )
    with pytest.warns(FitFailedWarning) as caught:
        results = search.fit(*data).cv_results_
    assert np.isnan(results["mean_test_score"][0])
    assert search.best_params_["max_depth"] >= 1
    assert sum(w.category is FitFailedWarning for w in caught) == 1
    with pytest.raises(ValueError, match="fits failed"):
        search.set_params(param_distributions={"max_depth": [-1, -2]}).fit(*data)


@pytest.mark.filterwarnings("ignore:R.2 score")
@pytest.mark.parametrize(
    ("model", "space"), [(LSSVR(), SPACE), (Ridge(), {"alpha": uniform()})]
)
def test_leave_one_out_with_r2(model, space, data):
    search = PSOSearchCV(model, space, cv=LeaveOneOut(), **SHORT)
    with pytest.raises(ValueError, match="neg_mean_squared_error"):
        search.fit(*data)
    assert (
        search.set_params(scoring="neg_mean_squared_error").fit(*data).best_score_ < 0
    )


@pytest.mark.parametrize(("refit", "target"), [("low", 0), ("high", 1)])
def test_follows_refit(refit, target, data):
    def scoring(model, X):
        return {"low": -model.a, "high": model.a}

    search = tried({"a": uniform()}, data[0], scoring=scoring, refit=refit, n_iter=9)
    assert search.best_params_["a"] == pytest.approx(target, abs=1e-6)


def test_callable_refit_classifier_and_nesting(data):
    X, y = data[0], data[1] > 10
    search = PSOSearchCV(
        LogisticRegression(), {"alpha": loguniform(0.1, 1)}, refit=lambda r: 2, **SHORT
    )
    assert search.fit(X, y).best_params_ == {"alpha": values(search, "alpha")[2]}
    assert search.predict_proba(X).shape == (40, 2)
    assert cross_val_score(search, X, y, cv=2).mean() > 0.7


def assert_equals_grid_search(search, X, y, monkeypatch, fast=True, **params):
    """Score the same candidates by real fits, and see which path the search took."""
    if fast:
        monkeypatch.setattr(evaluation, "_fit_and_score", None)
    ours = search.fit(X, y, **params).cv_results_
    grid = [{k: [v] for k, v in setting.items()} for setting in ours["params"]]
    shared = {
        k: getattr(search, k)
        for k in ("scoring", "cv", "refit", "return_train_score", "error_score")
    }
    theirs = (
        GridSearchCV(search.estimator, grid, **shared).fit(X, y, **params).cv_results_
    )
    assert set(ours) == {"iter", *theirs}
    for key in theirs:
        if key.startswith("split"):
            assert_allclose(ours[key], theirs[key], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    ("model", "space"),
    [
        (LSSVR(), SPACE | {"kernel": ["rbf", "matern", "linear", "poly"]}),
        (LSSVR(kernel="matern"), SPACE | {"standardize": [True, False]}),
        (LSSVR(), {"C": SPACE["C"], "robust": [False, True]}),
    ],
)
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_fast_path_equals_real_fits(model, space, n_outputs, data, rng, monkeypatch):
    X, y = data
    scoring = {
        "r2": "r2",
        "rmse": "neg_root_mean_squared_error",
        "percent": make_scorer(symmetric_percent_error, p=1),
        "own": make_scorer(
            lambda y, p, sample_weight: np.average(
                np.abs(y - p).T, -1, sample_weight
            ).max()
        ),
    }
    search = PSOSearchCV(
        model, space, scoring=scoring, refit="r2", return_train_score=True, **SHORT
    )
    y = y if n_outputs == 1 else np.c_[y, y**2]
    assert_equals_grid_search(
        search, X, y, monkeypatch, sample_weight=rng.integers(0, 5, 40)
    )


@pytest.mark.parametrize("fast", [True, False])
def test_pipeline(fast, data, monkeypatch):
    frame = pd.DataFrame(data[0], columns=list("abc")).assign(d=list("xy") * 20)
    encode = make_column_transformer((OneHotEncoder(), ["d"]), remainder="passthrough")
    space = {f"lssvr__{k}": v for k, v in SPACE.items()}
    if not fast:
        space["robustscaler__with_scaling"] = [True, False]
    pipeline = make_pipeline(encode, RobustScaler(), LSSVR(standardize=False))
    assert_equals_grid_search(
        PSOSearchCV(pipeline, space, **SHORT), frame, data[1], monkeypatch, fast
    )


def test_routing_and_groups(data, rng, monkeypatch):
    with config_context(enable_metadata_routing=True):
        model = LSSVR().set_fit_request(sample_weight="trust")
        scoring = make_scorer(r2_score).set_score_request(sample_weight=True)
        search = PSOSearchCV(model, SPACE, scoring=scoring, cv=GroupKFold(3), **SHORT)
        params = {
            "trust": rng.random(40),
            "sample_weight": rng.random(40),
            "groups": np.arange(40) % 7,
        }
        assert_equals_grid_search(search, *data, monkeypatch, **params)


@pytest.mark.filterwarnings("ignore:One or more")
def test_invalid_candidates_fail_on_the_fast_path_too(data):
    with pytest.warns(FitFailedWarning, match="'C' parameter"):
        search = PSOSearchCV(LSSVR(gamma=0.1), {"C": [-1, 5]}, **SHORT).fit(*data)
    assert search.best_params_ == {"C": 5}


def test_progress_bar(data, capsys):
    PSOSearchCV(LSSVR(), SPACE, **SHORT).set_callbacks(ProgressBar()).fit(*data)
    assert "100%" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "space"), [(LSSVR(), SPACE), (Ridge(), {"alpha": uniform()})]
)
def test_dask_cluster(model, space, rng):
    from distributed import Client, LocalCluster, get_task_stream

    X = rng.normal(size=(260, 2))
    search = PSOSearchCV(model, space, **SHORT)
    expected = search.fit(X, X[:, 0] ** 3).cv_results_["mean_test_score"]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        with parallel_config(backend="dask"), get_task_stream(client) as stream:
            search.set_params(n_jobs=-1).fit(X, X[:, 0] ** 3)
        assert stream.data
    assert_allclose(search.cv_results_["mean_test_score"], expected)


def test_own_metric_gets_y_as_it_was_given(data, monkeypatch):
    scoring = make_scorer(lambda y, p: -(y - p).std())
    search = PSOSearchCV(LSSVR(), SPACE, scoring=scoring, **SHORT)
    assert_equals_grid_search(search, data[0], pd.Series(data[1]), monkeypatch)


@pytest.mark.filterwarnings("ignore:One or more")
@pytest.mark.parametrize("error_score", [np.nan, -5.0])
def test_fast_path_reports_failed_fits_as_real_fits_do(error_score, data, monkeypatch):
    space = {"degree": [2, 400], "C": [1.0]}
    model = LSSVR(kernel="poly", gamma=9.0)
    search = PSOSearchCV(model, space, error_score=error_score, **SHORT)
    with pytest.warns(FitFailedWarning, match="overflows"):
        assert_equals_grid_search(search, *data, monkeypatch)
    with pytest.raises(ValueError, match="overflows"):
        search.set_params(error_score="raise").fit(*data)


@pytest.mark.filterwarnings("ignore:One or more")
def test_fast_path_reports_failed_scores_as_real_fits_do(data, monkeypatch):
    X, y = data[0], np.exp(data[1] - 10)
    space = {"C": [1e-4, 1e3], "kernel": ["linear"]}
    scoring = make_scorer(log_rmse, greater_is_better=False)
    search = PSOSearchCV(LSSVR(), space, scoring=scoring, **SHORT)
    with pytest.warns(UserWarning, match="Scoring failed"):
        assert_equals_grid_search(search, X, y, monkeypatch)
    assert search.best_params_["C"] == 1e-4


def test_a_new_fit_leaves_nothing_of_the_old(data):
    search = PSOSearchCV(LSSVR(), SPACE, **SHORT).fit(*data)
    assert not hasattr(search.set_params(refit=False).fit(*data), "best_estimator_")


@pytest.mark.filterwarnings("ignore")
def test_masks_and_refused_folds_give_what_real_fits_give(data, monkeypatch):
    X, y, mask = data[0].copy(), data[1], np.arange(40) < 25
    options = {"return_train_score": True, "refit": False, "error_score": -9}
    search = PSOSearchCV(LSSVR(), {"C": [1.0]}, cv=[(mask, ~mask)], **options)
    X[-1, 0] = np.nan
    assert_equals_grid_search(search, X, y, monkeypatch, fast=False)
    assert_equals_grid_search(search, *data, monkeypatch)
