"""Intervals, quantiles and standard deviations, their shape and their limits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import expon

from sklearn_smallsample import LSSVR, SmallSampleRegressor

from .measures import covered, table

LEVELS = np.linspace(0.05, 0.95, 19)


def test_one_distribution_behind_everything(model, data):
    X, Y = data[0], np.c_[data[1], data[1] ** 2]
    new = np.r_[X[:5], 4 * X[:5]]
    quantiles = model.fit(X, Y).predict_quantiles(new, LEVELS)
    assert quantiles.shape == (10, 19, 2)
    assert (np.diff(quantiles, axis=1) >= 0).all()
    assert_allclose(model.predict_interval(new), quantiles[:, [0, -1]])
    assert_allclose(model.predict_interval(new, 0.5), quantiles[:, [4, -5]])
    assert_allclose(model.predict_quantiles(new, [0.9, 0.1]), quantiles[:, [-2, 1]])
    assert_allclose(model.predict_quantiles(new[7:8], 0.5), quantiles[7:8, [9]])


def test_quantiles_follow_skewed_errors(model, rng):
    X = rng.uniform(size=(400, 1))
    model.fit(X, 100 + 5 * X[:, 0] + rng.exponential(size=400))
    found = model.predict_quantiles([[0.5]], [0.05, 0.5, 0.95])[0]
    assert_allclose(found, 102.5 + expon.ppf([0.05, 0.5, 0.95]), atol=0.55)
    assert found[2] - found[1] > 2 * (found[1] - found[0])


@pytest.mark.parametrize("kind", [LSSVR, SmallSampleRegressor])
def test_std_is_that_of_the_errors_and_of_the_intervals(kind, rng):
    X = rng.normal(size=(400, 2))
    model = kind().fit(X[:200], X[:200, 0] + 2 * rng.normal(size=200))
    mean, std = model.predict(new := np.r_[X[200:], [[30, 0]]], return_std=True)
    assert_array_equal(mean, model.predict(new))
    assert np.median(std) == pytest.approx(2, rel=0.15)
    assert_allclose(3.29 * std, np.ptp(model.predict_interval(new), axis=1), rtol=0.15)


@pytest.mark.parametrize("bad", [[0, 0.5], [1.0], [], [[0.1]], ["a"], [np.nan], 50])
def test_bad_quantiles(bad, data):
    with pytest.raises(ValueError, match="quantiles must be"):
        LSSVR().fit(*data).predict_quantiles(data[0], bad)


def test_zeros_show_a_floor(model, rng):
    X = rng.normal(size=(400, 2))
    y = np.maximum(0, 2 * X[:, 0] + 0.3 * rng.normal(size=400))
    bounds = model.fit(X[:100], y[:100]).predict_interval(X[100:])
    assert bounds.min() == 0
    assert covered(bounds, y[100:]) > 0.85
    assert model.predict(X).min() >= 0 or not isinstance(model, SmallSampleRegressor)


def test_counts_show_a_floor():
    frame = table("MASS", "quine")
    y = frame.pop("Days")
    assert SmallSampleRegressor().fit(frame, y).predict_interval(frame).min() == 0


def test_a_shrinking_spread_shows_a_floor(rng):
    x = rng.uniform(1, 10, (100, 1))
    model = SmallSampleRegressor().fit(x, x[:, 0] * rng.lognormal(0, 0.2, 100))
    assert model.predict([[-20]]) >= model.predict_interval([[-20]]).min() >= 0


def test_percentages_show_a_ceiling(rng):
    x = rng.normal(size=(100, 1))
    y = 100 / (1 + np.exp(-2 * x[:, 0] - 0.7 * rng.normal(size=100)))
    bounds = SmallSampleRegressor().fit(x, y).predict_interval(3 * x)
    assert (bounds.min(), bounds.max()) == (0, 100)


@pytest.mark.parametrize("decimals", [0, 9])
def test_a_line_that_is_positive_so_far_is_not_clipped(decimals):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 10, (50, 1))
        y = (35 - 3 * x[:, 0] + rng.normal(size=50)).round(decimals)
        assert SmallSampleRegressor().fit(x, y).predict([[15]]) == pytest.approx(
            -10, abs=4
        )


def test_given_bounds_always_hold(data):
    X, y = data
    far = np.r_[9 * X, X]
    model = SmallSampleRegressor(bounds=(2, 16)).fit(X, y)
    for found in model.predict(far), model.predict_quantiles(far, LEVELS):
        assert (found.min(), found.max()) == (2, 16)
    assert model.set_params(bounds=[None, 16]).fit(X, y).predict(far).min() < 2
    with pytest.warns(UserWarning, match="infinite"):
        assert_array_equal(model.predict_interval(X[:1], 0.999), [[-np.inf, 16]])
    floored = np.maximum(y - 10, 0)
    assert model.set_params(bounds=None).fit(X, floored).predict_interval(X).min() < 0


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ((0, 10), r"y, row \d+: the value is outside bounds"),
        ((5, 5), "low below high"),
        ((0, np.nan), "low below high"),
        ((0, 1, 2), r"\(low, high\)"),
        (("0", 99), r"\(low, high\)"),
    ],
)
def test_bad_bounds(bounds, message, data):
    with pytest.raises(ValueError, match=message):
        SmallSampleRegressor(bounds=bounds).fit(*data)


def test_a_control_group_is_no_floor(rng):
    x = np.r_[np.zeros(12), np.arange(1, 7).repeat(2)]
    y = (10 + 3 * x + 0.2 * rng.normal(size=24)).round()
    model = SmallSampleRegressor().fit(x[:, None], y)
    assert model.predict([[-2]]) == pytest.approx(4, abs=1)


def test_a_line_in_whole_numbers_goes_on_below_zero():
    x = np.arange(20.0)
    model = SmallSampleRegressor().fit(x[:, None], 2 * x + 1)
    assert model.predict([[-5]]) == pytest.approx(-9, abs=0.5)
