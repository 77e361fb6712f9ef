"""The estimators inside scikit-learn's own tools, and MAPIE."""

import numpy as np
import pandas as pd
import pytest
from mapie.regression import CrossConformalRegressor
from numpy.testing import assert_allclose
from scipy.stats import loguniform
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import BaggingRegressor, StackingRegressor
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_smallsample as small

from .estimators import REGRESSORS, name

every_regressor = pytest.mark.parametrize("estimator", REGRESSORS, ids=name)


@pytest.fixture(params=[False, True], ids=["plain", "routed"])
def routing(request):
    with config_context(enable_metadata_routing=request.param):
        yield request.param


@every_regressor
def test_inside_composites(estimator, routing, data):
    X, y = pd.DataFrame(data[0], columns=list("abc")), data[1]
    X.iloc[3, 2] = np.nan
    prepare = make_column_transformer(
        (small.KPCAImputer(), ["b", "c"]),
        (small.ProjectionPursuitRegressor(n_terms=1), ["a"]),
    )
    target = TransformedTargetRegressor(estimator, func=np.log, inverse_func=np.exp)
    pipeline = make_pipeline(prepare, target).set_output(transform="pandas")
    search = GridSearchCV(
        pipeline,
        {"transformedtargetregressor__check_inverse": [False]},
        cv=2,
        scoring="r2",
    )
    assert search.fit(X, y).best_score_ > 0.5
    for ensemble in (
        StackingRegressor([("m", estimator)], cv=2),
        BaggingRegressor(estimator, 2, bootstrap=False),
    ):
        assert ensemble.fit(*data).score(*data) > 0.8


@every_regressor
def test_weights_reach_parallel_fits(estimator, routing, data, rng):
    (X, y), weights, model = data, rng.random(40) ** 4, clone(estimator)
    if routing:
        inner = getattr(model, "estimator", model)
        inner.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
    found = cross_validate(
        model,
        X,
        y,
        cv=2,
        n_jobs=2,
        params={"sample_weight": weights},
        return_estimator=True,
    )
    expected = model.fit(X[20:], y[20:], sample_weight=weights[20:]).predict(X)
    assert_allclose(found["estimator"][0].predict(X), expected)


@every_regressor
def test_inspection_and_mapie(estimator, data):
    X, y = data
    model = make_pipeline(StandardScaler(), clone(estimator)).fit(X, y)
    assert (
        permutation_importance(model, X, y, n_repeats=2).importances_mean.argmax() == 0
    )
    assert (
        np.diff(partial_dependence(model, X, [0], grid_resolution=4).average) > 0
    ).all()
    conformal = CrossConformalRegressor(
        estimator, cv=3, random_state=0
    ).fit_conformalize(X, y)
    lower, upper = conformal.predict_interval(X)[1][:, :, 0].T
    assert np.mean((lower <= y) & (y <= upper)) > 0.8


def test_all_together_in_nested_cross_validation(routing, data):
    X, y = data
    X[::7, 1] = np.nan
    space = {"lssvr__C": loguniform(1, 1e4), "lssvr__gamma": loguniform(1e-3, 1)}
    cv = small.GlobalShuffleKFold(3, balance="target", random_state=0)
    pipeline = make_pipeline(small.KPCAImputer(), small.LSSVR())
    search = small.PSOSearchCV(pipeline, space, n_iter=4, cv=cv, random_state=0)
    assert cross_val_score(search, X, y, cv=cv).mean() > 0.85
