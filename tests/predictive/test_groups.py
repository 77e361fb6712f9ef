import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_smallsample import LSSVR, SmallSampleRegressor, SymmetricPercentLinear

from .measures import covered, width


def patients(rng, n_groups, size):
    """Two columns tell the patient, though not that patient's effect."""
    groups = np.arange(n_groups).repeat(size)
    X = np.c_[rng.normal(size=len(groups)), rng.normal(size=(n_groups, 2))[groups]]
    X += 0.3 * rng.normal(size=X.shape)
    y = 20 + X[:, 0] + rng.normal(size=n_groups)[groups] + 0.3 * rng.normal(size=len(X))
    return X, y, groups


def test_new_groups_are_covered(model, rng):
    found = []
    for _ in range(5):
        X, y, groups = patients(rng, 14, 6)
        bounds = model.fit(X, y, groups=groups).predict_interval(
            (new := patients(rng, 300, 1))[0]
        )
        found.append([covered(bounds, new[1]), width(bounds)])
    coverage, size = np.mean(found, axis=0)
    assert coverage > 0.85
    assert size < 1.7 * 3.29 * np.hypot(1, 0.3)


@pytest.mark.parametrize("n_groups", [2, 3, 8])
def test_few_groups_rest_on_the_model(n_groups, rng):
    found = []
    for _ in range(20):
        X, y, groups = patients(rng, n_groups, 5)
        new, truth, _ = patients(rng, 100, 1)
        found.append(
            covered(LSSVR().fit(X, y, groups=groups).predict_interval(new), truth)
        )
    assert np.mean(found) > 0.83


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 2, 9])
def test_two_groups_give_finite_intervals(model, size, rng):
    X, y, groups = patients(rng, 2, size)
    assert np.isfinite(model.fit(X, y, groups=groups).predict_interval(X, 0.99)).all()


@pytest.mark.parametrize("kind", [LSSVR, SmallSampleRegressor])
def test_groups_stop_the_model_from_learning_who_is_who(kind, rng):
    errors = []
    for _ in range(4):
        (X, y, groups), (new, truth, _) = patients(rng, 12, 10), patients(rng, 300, 1)
        fits = kind().fit(X, y, groups=groups), kind().fit(X, y)
        errors.append([np.mean((fit.predict(new) - truth) ** 2) for fit in fits])
    grouped, plain = np.mean(errors, axis=0)
    assert grouped < 0.93 * plain


def test_names_and_order_of_groups_do_not_matter(model, rng):
    X, y, groups = patients(rng, 10, 3)
    expected = model.fit(X, y, groups=groups).predict_interval(X)
    names, order = (
        pd.Series(rng.permutation(list("abcdefghij"))[groups]),
        rng.permutation(30),
    )
    model.fit(X[order], y[order], groups=names[order])
    assert_allclose(model.predict_interval(X), expected, rtol=1e-4)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_arrive_through_pipeline_and_cross_validate(model, routing, rng):
    X, y, groups = patients(rng, 8, 4)
    pipeline, cv = make_pipeline(FunctionTransformer(), model), GroupKFold(2)
    own = {"groups": groups, "params": {f"{pipeline.steps[1][0]}__groups": groups}}
    with config_context(enable_metadata_routing=routing):
        options = {"params": {"groups": groups}} if routing else own
        found = cross_validate(
            pipeline, X, y, cv=cv, scoring="r2", return_estimator=True, **options
        )
    train, _ = next(cv.split(X, y, groups))
    expected = clone(model).fit(X[train], y[train], groups=groups[train])
    assert_allclose(
        found["estimator"][0][-1].predict_interval(X), expected.predict_interval(X)
    )


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (range(39), "39 labels, but there are 40 rows"),
        (["a", np.nan, *"ab" * 19], "row 1: a missing value"),
        (pd.Series([1, 2] * 19 + [None, 1], dtype="Int64"), "row 38: a missing value"),
        ([7] * 40, "single group"),
        ("patient", "one label per row"),
        (np.ones((40, 2)), "one label per row"),
    ],
)
def test_bad_groups(model, groups, message, data):
    with pytest.raises(ValueError, match=message):
        model.fit(*data, groups=groups)


def test_rows_added_later_are_one_new_group(rng):
    X, y, groups = patients(rng, 10, 4)
    model = SymmetricPercentLinear().fit(X[:36], y[:36], groups=groups[:36])
    expected = SymmetricPercentLinear().fit(X, y, groups=groups).predict_interval(X)
    assert_allclose(
        model.partial_fit(X[36:], y[36:]).predict_interval(X), expected, rtol=1e-3
    )
