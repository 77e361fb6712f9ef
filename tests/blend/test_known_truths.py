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
