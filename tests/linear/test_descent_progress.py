"""How SGDLinearRegressor advances, when it stops, and the loss that it reports."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

from sklearn_smallsample import SGDLinearRegressor


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_strongly_correlated_features_reach_least_squares(rng):
    X = rng.normal(size=(40, 1)) + 0.01 * rng.normal(size=(40, 3))
    y = X @ [3, -2, 1] + 0.01 * rng.normal(size=40)
    model = SGDLinearRegressor(random_state=0).fit(X, y)
    assert_allclose(model.coef_, LinearRegression().fit(X, y).coef_, atol=0.02)


def test_loss_is_half_the_squared_error_in_the_units_of_y(data):
    X, Y = data[0], np.c_[100 * data[1], data[1] ** 2]
    model = SGDLinearRegressor(random_state=0).fit(X, Y)
    expected = mean_squared_error(Y, model.predict(X)) / 2
    assert model.loss_curve_[-1] == pytest.approx(expected)


def test_constant_rate_stops_after_ten_epochs_without_progress(data):
    model = SGDLinearRegressor(learning_rate=0.01, tol=1e-3, random_state=0).fit(*data)
    curve = model.loss_curve_
    assert min(curve[-10:]) > 0.99 * min(curve[:-10])
    assert model.n_iter_ < 500
    settled = model.set_params(warm_start=True, tol=0.5).fit(*data)
    assert settled.n_iter_ in (10, 11)
