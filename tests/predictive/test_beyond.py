"""Rows unlike the training rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kstest

from sklearn_smallsample import LSSVR, SmallSampleRegressor

from .measures import covered, table, width


def line(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, (40, 1))
    return x, 3 * x[:, 0] + 0.5 * rng.normal(size=40)


def test_a_line_is_covered_far_away_and_widths_grow(model):
    for seed in range(4):
        bounds = model.fit(*line(seed)).predict_interval([[5], [12], [20], [30]])
        assert bounds[-1, 0] < 90 < bounds[-1, 1]
        assert (np.diff(np.ptp(bounds, axis=1)) > 0).all()


def test_a_line_continues():
    for seed in range(20):
        assert SmallSampleRegressor().fit(*line(seed)).predict([[30]]) == pytest.approx(
            90, abs=5
        )


def test_a_curve_that_flattens_goes_on_flattening(rng):
    X = rng.uniform(1, 10, (80, 2))
    y = 10 * np.log(X[:, 0]) - 25 + X[:, 1] + rng.normal(size=80)
    assert SmallSampleRegressor().fit(X, y).predict([[80, 5]]) < 60  # The truth is 24.


def test_older_concrete():
    frame, found = table("modeldata", "concrete"), []
    y, old = frame.pop("compressive_strength"), frame["age"] >= 90
    for seed in range(4):
        young = frame[~old].sample(150, random_state=seed)
        model = SmallSampleRegressor().fit(young, y[young.index])
        bounds = model.predict_interval(frame[old])
        found.append([covered(bounds, y[old]), model.predict(frame[old]).max()])
    coverage, highest = np.mean(found, axis=0)
    assert coverage > 0.85
    assert highest < 150


def test_shifted_spectra(rng):
    frame = table("modeldata", "meats").sample(frac=1, random_state=0)
    X, y = frame.filter(like="x_").to_numpy(), frame["fat"].to_numpy()
    model = SmallSampleRegressor().fit(X[:100, :-3], y[:100])
    same, shifted = X[100:, :-3], X[100:, 3:]
    assert model.novelty(shifted).mean() > 0.95 > 0.65 > model.novelty(same).mean()
    assert width(model.predict_interval(shifted)) > 2 * width(
        model.predict_interval(same)
    )


def test_a_missing_value_code_in_a_new_row(model, data):
    model.fit(10 + data[0], data[1])
    rows = np.array([[10, 10, 10], [-999, 10, 10], [10, 10, -999]])
    assert_allclose(model.novelty(rows)[1:], 1)
    usual, *odd = np.ptp(model.predict_interval(rows), axis=1)
    assert min(odd) > 10 * usual


def test_novelty_is_even_for_ordinary_rows(model, rng):
    found = [
        model.fit(X[:100], X[:100].sum(axis=1)).novelty(X[100:])
        for X in rng.lognormal(0, 0.5, (5, 300, 3))
    ]
    assert kstest(np.ravel(found), "uniform").statistic < 0.1


def test_odd_combinations_of_ordinary_values(model, rng):
    height, angle = rng.normal(size=150), rng.uniform(0, 2 * np.pi, 150)
    for X, usual, odd in (
        (np.c_[height, height + 0.1 * rng.normal(size=150)], [1, 1], [1, -1]),
        (np.c_[np.sin(angle), np.cos(angle)], [0, 1], [0, 0]),
        (np.c_[height, np.ones(150)], [0, 1], [0, 2]),
    ):
        found = model.fit(X, X[:, 0] + rng.normal(size=150)).novelty([usual, odd])
        assert found[0] < 0.9 < 0.99 < found[1]


def test_replicates_do_not_make_every_new_row_novel(rng):
    X = rng.normal(size=(240, 3))
    model = LSSVR().fit(
        X[:40].repeat(3, axis=0),
        rng.normal(size=40).repeat(3) + rng.normal(0, 0.01, 120),
    )
    assert model.novelty(X[40:]).mean() == pytest.approx(0.5, abs=0.15)
