"""SymmetricPercentLinear where its loss has several minima, and its intervals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_smallsample import SymmetricPercentLinear


def least_loss_by_brute_force(x, y):
    """Try every line through two of the points."""
    i, j = np.triu_indices(len(x), 1)
    slopes = (y[i] - y[j]) / (x[i] - x[j])
    lines = y[i, None] + slopes[:, None] * (x - x[i, None])
    return (((lines - y) / (np.abs(lines) + np.abs(y))) ** 2).mean(axis=1).min()


def test_wild_rows_do_not_trap_the_fit(rng):
    for _ in range(10):
        x = rng.uniform(0, 10, 30)
        y = (1 + x) * rng.lognormal(0, 0.1, 30)
        y[:2] *= -1000
        model = SymmetricPercentLinear().fit(x[:, None], y)
        assert model.loss_ < 1.01 * least_loss_by_brute_force(x, y)


def test_misleading_first_rows_do_not_trap_partial_fit(rng):
    x = np.r_[12, 13, rng.uniform(0, 10, 38)]
    y = np.r_[13, 140, (1 + x[2:]) * rng.lognormal(0, 0.1, 38)]
    model = SymmetricPercentLinear().partial_fit(x[:2, None], y[:2])
    model.partial_fit(x[2:, None], y[2:])
    assert model.loss_ < 1.01 * least_loss_by_brute_force(x, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_adam_returns_the_best_point_that_it_passed(data):
    model = SymmetricPercentLinear(solver="adam", learning_rate=0.3, max_iter=20)
    model.fit(*data)
    assert model.loss_ <= min(model.loss_curve_) * (1 + 1e-9)


def test_intervals_cover_when_the_features_are_many(rng):
    covered = []
    for _ in range(10):
        X = rng.normal(size=(240, 20))
        y = 100 + X.sum(axis=1) + rng.normal(size=240)
        model = SymmetricPercentLinear().fit(X[:40], y[:40])
        lower, upper = model.predict_interval(X[40:]).T
        covered.append((lower <= y[40:]) & (y[40:] <= upper))
    assert 0.82 < np.mean(covered) < 0.98


def test_epsilon_keeps_intervals_open_near_zero(rng):
    X = rng.normal(size=(600, 1))
    y = X[:, 0] + 0.3 * rng.normal(size=600)
    model = SymmetricPercentLinear(epsilon=10).fit(X[:200], y[:200])
    lower, upper = model.predict_interval(X[200:]).T
    assert 0.82 < np.mean((lower <= y[200:]) & (y[200:] <= upper)) < 0.98


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_intervals_follow_the_latest_fit(method, data, rng):
    X, y = data
    model = SymmetricPercentLinear().fit(X, y)
    model.predict_interval(X)
    more = X + 0.1, y * rng.lognormal(0, 0.3, 40)
    getattr(model, method)(*more)
    seen = more if method == "fit" else (np.r_[X, more[0]], np.r_[y, more[1]])
    expected = SymmetricPercentLinear().fit(*seen).predict_interval(X)
    assert_allclose(model.predict_interval(X), expected, rtol=0.01)
