"""Inputs that every estimator must handle, and properties that every one must have."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils import get_tags

import sklearn_smallsample as small

from .estimators import ESTIMATORS, REGRESSORS, name, target

pytestmark = pytest.mark.filterwarnings("ignore:.*feature names")


def among(estimators, *excluded):
    kept = [e for e in estimators if not isinstance(e, excluded)]
    return pytest.mark.parametrize("estimator", kept, ids=name)


def answer(model, X):
    """Return the predictions, or the imputer's fills of the last column."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
    if hasattr(model, "predict"):
        return model.predict(X)
    X = np.array(X, dtype=float)
    X[:, -1] = np.nan
    return model.transform(X)[:, -1]


def outcome(estimator, X, y, new=None, **params):
    return answer(
        clone(estimator).fit(X, target(estimator, y), **params),
        X if new is None else new,
    )


@among(REGRESSORS)
@pytest.mark.parametrize("n", [3, 20])
def test_constant_target(estimator, n, data):
    if isinstance(estimator, small.PSOSearchCV):
        n += 1  # Each of its two training folds needs two rows.
    y = np.full(n, 5000, dtype=np.float32)
    assert_allclose(outcome(estimator, data[0][:n], y, 5 * data[0]), 5000, rtol=1e-9)


@among(ESTIMATORS)
@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: (np.c_[np.full(len(X), 0.1), X], y),
        lambda X, y: (np.c_[X[:, 0], X], y),
        lambda X, y: (np.r_[X, X], np.r_[y, y]),
        lambda X, y: (X[:, :1], y),
        lambda X, y: (
            np.tile(X[:12], 9) + np.sin(np.arange(324)).reshape(12, 27) / 9,
            y[:12],
        ),
    ],
    ids=["constant column", "copied column", "copied rows", "one feature", "wide"],
)
def test_awkward_shapes_fit_sensibly(estimator, change, data):
    X, y = change(*data)
    found = outcome(estimator, X, y)
    if hasattr(estimator, "predict"):
        y = target(estimator, y)
        assert np.mean((found - y) ** 2) < (0.9 if y.dtype == bool else 0.3) * y.var()
    else:
        assert np.mean((found - X[:, -1]) ** 2) < 1.1 * X[:, -1].var()


@among(REGRESSORS)
def test_nothing_varies_but_y(estimator, data):
    assert_allclose(
        outcome(estimator, np.ones((40, 2)), data[1]), data[1].mean(), rtol=0.06
    )


@among(ESTIMATORS)
@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_units(estimator, factor, data):
    X, y = data
    expected = outcome(estimator, X, y)
    assert_allclose(outcome(estimator, X * [factor, 1, 1], y), expected, atol=1e-6)
    if estimator in REGRESSORS:
        assert_allclose(outcome(estimator, X, factor * y) / factor, expected, atol=1e-6)


@among(ESTIMATORS)
def test_offset(estimator, data):
    X, y = data
    shifted = X + np.array([1e9, 0, 0])
    assert_allclose(outcome(estimator, shifted, y), outcome(estimator, X, y), atol=2e-3)


@among(ESTIMATORS, small.PSOSearchCV)
@pytest.mark.parametrize("seed", range(3))
def test_row_order(estimator, seed, data):
    X, y = data[0].round(seed), data[1].round(seed)
    order = np.random.default_rng(seed).permutation(len(y))
    assert_allclose(
        outcome(estimator, X[order], y[order], X), outcome(estimator, X, y), atol=1e-5
    )


@among(REGRESSORS, small.PSOSearchCV)
@pytest.mark.parametrize("seed", range(3))
def test_weights_equal_repeats(estimator, seed, data):
    X, y = data
    counts = np.random.default_rng(seed).integers(0, 4, len(y))
    repeated = outcome(estimator, X.repeat(counts, axis=0), y.repeat(counts), X)
    assert_allclose(outcome(estimator, X, y, sample_weight=counts), repeated, atol=1e-5)


@among(REGRESSORS, small.PSOSearchCV)
@pytest.mark.parametrize("weight", [1e-8, 7.0])
def test_uniform_weights_change_nothing(estimator, weight, data):
    weighted = outcome(estimator, *data, sample_weight=np.full(40, weight))
    assert_allclose(weighted, outcome(estimator, *data), atol=1e-6)


@among(ESTIMATORS)
def test_alone_or_in_a_batch_and_refit(estimator, data):
    X, y = data
    y = target(estimator, y)
    model = clone(estimator).fit(X[:25, :2], y[:25]).fit(X, y)
    together = answer(model, X + 0.1)
    assert_array_equal(together, outcome(estimator, X, y, X + 0.1))
    assert_allclose(
        [answer(model, row[None] + 0.1)[0] for row in X], together, atol=1e-9
    )


def read_only(X):
    X = np.asfortranarray(X)
    X.flags.writeable = False
    return X


def nullable(X):
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(len(X))[::-1] * 3)
    return frame.astype({"a": "Int64", "b": "Float64", "c": "boolean"})


@among(ESTIMATORS)
@pytest.mark.parametrize(
    ("form", "target_form"),
    [
        (np.ndarray.tolist, np.ndarray.tolist),
        (lambda X: X.astype(int), lambda y: y.astype(int)),
        (lambda X: X.astype(np.float32), lambda y: y.astype(np.float32)),
        (lambda X: X.astype(object), lambda y: y.astype(object)),
        (read_only, read_only),
        (nullable, lambda y: pd.Series(y, dtype="Int64")),
        (lambda X: pl.DataFrame(X).cast({"column_2": pl.Boolean}), pl.Series),
    ],
    ids=["list", "int", "float32", "object", "read-only", "pandas", "polars"],
)
def test_forms_of_input(estimator, form, target_form, data):
    X, y = (10 * data[0]).round(), (10 * data[1]).round()
    X[:, 2] = X[:, 2] > 0
    before = X.copy(), y.copy()
    found = outcome(estimator, form(X.copy()), target_form(y.copy()))
    assert_allclose(found, outcome(estimator, X, y), atol=1e-6)
    assert_array_equal(X, before[0])
    assert_array_equal(y, before[1])


@among(ESTIMATORS)
@pytest.mark.parametrize(
    ("value", "cause"),
    [(np.nan, "NaN"), (np.inf, "infinity"), ("lost", "(text|no number)")],
)
def test_bad_cells_are_named(estimator, value, cause, data):
    frame = pd.DataFrame(data[0], columns=["a", "dose", "c"], dtype=object)
    frame.iloc[[3, 33], 1] = value
    if cause == "NaN" and get_tags(estimator).input_tags.allow_nan:
        assert np.isfinite(outcome(estimator, frame, data[1])).all()
        return
    with pytest.raises(ValueError, match=f"'dose'.*{cause}"):
        outcome(estimator, frame, data[1])


@among(REGRESSORS, small.PSOSearchCV)
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sample_weight": np.r_[-1, np.ones(39)]}, "negative"),
        ({"sample_weight": np.zeros(40)}, "zero"),
        ({"sample_weight": np.ones(39)}, "shape"),
        ({"y": np.r_[np.nan, np.ones(39)]}, "y, row 0: NaN"),
        ({"y": ["low"] * 40}, "y holds text"),
        ({"X": [[1.0]], "y": [1.0]}, "1 sample"),
    ],
)
def test_bad_targets_and_weights(estimator, change, cause, data):
    with pytest.raises(ValueError, match=cause):
        clone(estimator).fit(**{"X": data[0], "y": data[1], **change})


@among(REGRESSORS)
def test_several_outputs(estimator, data):
    X, y = data
    Y = np.c_[y, 1000 + 50 * X[:, 2]]
    model = clone(estimator).fit(X, Y)
    assert (((model.predict(X) - Y) ** 2).mean(axis=0) < 0.2 * Y.var(axis=0)).all()
    if hasattr(model, "predict_interval"):
        bounds = model.predict_interval(X[:5])
        assert bounds.shape == (5, 2, 2)
        assert (bounds[:, 0] <= bounds[:, 1]).all()


@among([e for e in ESTIMATORS if "n_jobs" in e.get_params()])
def test_same_for_any_n_jobs(estimator, data):
    parallel = clone(estimator).set_params(n_jobs=2)
    assert_allclose(outcome(parallel, *data), outcome(estimator, *data), atol=1e-12)


@among(ESTIMATORS)
@pytest.mark.filterwarnings("error")
def test_no_side_effects(estimator, data, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = clone(estimator)
    if "random_state" in model.get_params():
        model.set_params(random_state=None)
    state = np.random.get_state()  # noqa: NPY002
    outcome(model, *data)
    np.testing.assert_equal(np.random.get_state(), state)  # noqa: NPY002
    assert capsys.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@among([e for e in REGRESSORS if hasattr(e, "predict_interval")])
def test_intervals_need_enough_rows(estimator, data):
    model = clone(estimator).fit(data[0][:5], data[1][:5])
    with pytest.warns(UserWarning, match="needs 19 distinct"):
        bounds = model.predict_interval(data[0], confidence_level=0.95)
    assert_array_equal(bounds, np.tile([-np.inf, np.inf], (40, 1)))
    with pytest.raises(ValueError, match="confidence_level"):
        model.predict_interval(data[0], confidence_level=90)


@among([e for e in REGRESSORS if hasattr(e, "predict_interval")])
def test_intervals_cover(estimator, rng):
    X = rng.normal(size=(2150, 3))
    y = 10 + 2 * X[:, 0] + rng.normal(size=len(X))
    lower, upper = clone(estimator).fit(X[:150], y[:150]).predict_interval(X[150:]).T
    assert 0.83 < np.mean((lower <= y[150:]) & (y[150:] <= upper)) < 0.96


@among(REGRESSORS, small.SmallSampleRegressor, small.ProjectionPursuitRegressor)
def test_dates_are_not_read_as_numbers(estimator, frames, data):
    days = np.datetime64("2020-01-01", "ms") + np.arange(40).astype("timedelta64[D]")
    with pytest.raises(ValueError, match="'day' holds dates"):
        clone(estimator).fit(frames.DataFrame({"day": days}), data[1])


@among([e for e in REGRESSORS if hasattr(e, "predict_interval")])
def test_negligible_rows_do_not_widen_intervals(estimator, data):
    X, y = data
    junk = np.arange(40) % 4 == 0
    model = clone(estimator).fit(
        X, y + 30 * junk, sample_weight=np.where(junk, 1e-9, 1)
    )
    assert np.ptp(model.predict_interval(X), axis=1).mean() < 5
