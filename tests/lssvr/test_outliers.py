"""Which rows robust=True sets aside, and which it keeps."""

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error as rmse

from sklearn_smallsample import LSSVR


def test_clean_data_is_fitted_almost_as_without_robustness(rng):
    X = rng.uniform(-2, 2, (500, 1))
    y = np.sin(2 * X[:, 0]) + 0.3 * rng.normal(size=500)
    plain, robust = (LSSVR(robust=r).fit(X, y).dual_coef_ for r in (False, True))
    # A row's coefficient is its residual times its weight.
    shrunk = np.abs(robust / plain) < 0.7 * np.median(np.abs(robust / plain))
    assert shrunk[np.abs(plain) > np.median(np.abs(plain))].mean() < 0.1


@pytest.mark.parametrize("output", [0, 1])
def test_outliers_in_any_output_are_set_aside(output, rng):
    X = rng.uniform(-2, 2, (80, 1))
    truth = np.c_[np.sin(2 * X), np.cos(2 * X)]
    Y = truth + 0.05 * rng.normal(size=(80, 2))
    Y[:4, output] += 10
    assert rmse(truth, LSSVR(robust=True).fit(X, Y).predict(X)) < 0.05


def test_remote_rows_are_not_taken_for_outliers(rng):
    X = np.r_[rng.uniform(-1, 1, 60), -7, -4, 4, 7][:, None]
    truth = np.sin(2 * X[:, 0])
    y = truth + 0.02 * rng.normal(size=64)
    model = LSSVR(C=2500, gamma=0.5, robust=True, standardize=False).fit(X, y)
    assert np.abs(model.predict(X[60:]) - truth[60:]).max() < 0.1
