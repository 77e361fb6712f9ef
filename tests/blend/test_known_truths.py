"""The regressor on simulated tables, measured against their known truth."""

import datetime

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error as rmse

from sklearn_smallsample import SmallSampleRegressor


def error(model, X, y, truth, n):
    """Fit to the first n rows, and measure against the truth on the rest."""
    return rmse(truth[n:], model.fit(X[:n], y[:n]).predict(X[n:]))


def dates(days):
    return [datetime.date(2018, 1, 1) + datetime.timedelta(int(day)) for day in days]


def test_smooth_surface_is_fitted_as_by_a_gaussian_process(rng):
    X, kernel = rng.uniform(-2, 2, (400, 3)), RBF(1.5)
    truth = np.linalg.cholesky(kernel(X) + 1e-8 * np.eye(400)) @ rng.normal(size=400)
    y = truth + 0.02 * rng.normal(size=400)
    oracle = GaussianProcessRegressor(kernel, alpha=0.02**2, optimizer=None)
    best = error(oracle, X, y, truth, 100)
    assert error(SmallSampleRegressor(), X, y, truth, 100) < 2 * best


def test_skewed_inputs_need_no_logs_from_the_user(rng):
    logs = rng.normal(size=(400, 6))
    truth = logs @ [1, -1, 1, -1, 1, -1]
    y = truth + 0.1 * rng.normal(size=400)
    model = SmallSampleRegressor().fit(np.exp(logs[:80]), y[:80])
    errors = model.predict(np.exp(logs[80:])) - truth[80:]
    assert np.median(np.abs(errors)) < 0.1 * truth.std()


def test_models_that_do_not_suit_the_table_do_not_dilute_the_fit(rng):
    X = rng.normal(size=(300, 8))
    truth = X @ rng.normal(size=8)
    y = truth + 0.05 * rng.normal(size=300)
    best = error(LinearRegression(), X, y, truth, 60)
    assert error(SmallSampleRegressor(), X, y, truth, 60) < 3 * best


@pytest.mark.parametrize("peak", [0, 91], ids=["January", "April"])
def test_seasons_carry_into_the_next_year(peak, frames, rng):
    days = np.r_[rng.choice(4 * 365, 60, replace=False), 4 * 365 + np.arange(0, 365, 5)]
    truth = np.cos(2 * np.pi * (days - peak) / 365.25)
    y = truth + 0.1 * rng.normal(size=len(days))
    X = frames.DataFrame({"day": dates(days)})
    assert error(SmallSampleRegressor(), X, y, truth, 60) < 0.3 * truth.std()


def test_weekends_carry_into_the_next_weeks(frames, rng):
    days = dates(np.r_[rng.choice(700, 70, replace=False), 700 + np.arange(28)])
    truth = np.array([float(day.weekday() >= 5) for day in days])
    y = truth + 0.1 * rng.normal(size=len(days))
    X = frames.DataFrame({"day": days})
    assert error(SmallSampleRegressor(), X, y, truth, 70) < 0.3 * truth.std()


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b, c: a * b - c * c,
        lambda a, b, c: a * b * c,
        lambda a, b, c: a / b + c,
    ],
    ids=["pairs", "volume", "ratio"],
)
def test_a_near_exact_formula_is_found(formula, rng):
    X = rng.lognormal(0, 0.4, (400, 7))
    truth = formula(*X.T[:3])
    y = truth + 0.02 * truth.std() * rng.normal(size=400)
    assert error(SmallSampleRegressor(), X, y, truth, 80) < 0.04 * truth.std()


def test_a_skewed_y_needs_no_positive_values(rng):
    X = rng.normal(size=(400, 4))
    truth = np.exp(0.5 * X.sum(axis=1))
    y = truth * rng.lognormal(0, 0.1, 400)
    plain = SmallSampleRegressor(bounds=None).fit(X[:60], y[:60]).predict(X[60:])
    moved = SmallSampleRegressor(bounds=None).fit(X[:60], y[:60] - 9).predict(X[60:])
    assert np.median(np.abs(plain / truth[60:] - 1)) < 0.06
    np.testing.assert_allclose(moved + 9, plain, rtol=1e-4)


@pytest.mark.parametrize("grouped", [False, True])
def test_many_rows_are_learned_from_in_parts(grouped, rng):
    X, groups = rng.uniform(-2, 2, (1500, 4)), np.arange(1300) // 5
    truth = np.sin(2 * X[:, 0]) * X[:, 1] + np.abs(X[:, 2])
    y = truth[:1300] + 0.1 * rng.normal(size=1300)
    model = SmallSampleRegressor().fit(X[:1300], y, groups=groups if grouped else None)
    assert rmse(truth[1300:], model.predict(X[1300:])) < 0.07
    assert model.weights_["linear"] == 0


def test_a_bent_effect_is_found_among_a_hundred_columns():
    X = np.random.default_rng(1).normal(size=(600, 100))
    truth = 2 * X[:, 0] + X[:, 1] + np.sin(2 * X[:, 2]) * X[:, 3]
    y = truth + 0.3 * np.random.default_rng(2).normal(size=600)
    assert error(SmallSampleRegressor(), X, y, truth, 300) < 0.35


def test_one_large_group_does_not_flatten_the_fit(rng):
    X = rng.normal(size=(240, 3))
    truth = 2 * X[:, 0] + X[:, 1]
    y = truth[:40] + 0.2 * rng.normal(size=40)
    model = SmallSampleRegressor().fit(X[:40], y, groups=np.arange(40) == 0)
    assert rmse(truth[40:], model.predict(X[40:])) < 0.3


def test_a_tiny_y_with_a_ratio(rng):
    X = rng.uniform(1, 5, (30, 3))
    y = X[:, 0] / X[:, 1] + 0.01 * rng.normal(size=30)
    assert rmse(y, 1e170 * SmallSampleRegressor().fit(X, 1e-170 * y).predict(X)) < 0.05
