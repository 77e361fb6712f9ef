import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_val_score

from sklearn_smallsample import (
    SymmetricPercentLinear,
    log_rmse,
    relative_accuracy,
    symmetric_percent_error,
)


@pytest.fixture
def positive(rng):
    X = rng.lognormal(size=(60, 2))
    return X, (0.5 + X @ [2, 1]) * rng.lognormal(0, 0.2, 60)


@pytest.mark.parametrize(
    ("y", "prediction", "expected"),
    [
        ([0, 2, 3], [0, 2, 3], 0),
        ([-1, 1], [-2, 2], 1 / 3),
        ([1], [-1], 1),
        ([100], [50], 1 / 3),
        ([50], [100], 1 / 3),
    ],
)
def test_metric_values(y, prediction, expected):
    assert symmetric_percent_error(y, prediction, p=1) == pytest.approx(expected)
    assert symmetric_percent_error([1], [3], epsilon=4) == pytest.approx(1 / 16)


@pytest.mark.parametrize(
    "metric", [symmetric_percent_error, log_rmse, relative_accuracy]
)
def test_metric_options(metric, positive, rng):
    Y, y = positive
    P, counts = Y * rng.lognormal(0, 0.3, Y.shape), rng.integers(0, 3, 60)
    each = [metric(Y[:, j].repeat(counts), P[:, j].repeat(counts)) for j in range(2)]
    assert_allclose(metric(Y, P, sample_weight=counts, multioutput="raw_values"), each)
    assert metric(Y, P, sample_weight=counts, multioutput=[0, 2]) == pytest.approx(
        each[1]
    )
    scores = cross_val_score(
        SymmetricPercentLinear(), Y, y, scoring=make_scorer(metric)
    )
    assert ((scores > 0) & (scores < 1)).all()


def test_values_that_have_no_log(positive):
    with pytest.raises(ValueError, match=r"y_pred.*row 1.*<= 0"):
        log_rmse([1, 2], [1, 0])
    with pytest.raises(ValueError, match="undefined at zero"):
        relative_accuracy([0, 1], [1, 1])
    frame = pd.DataFrame(positive[0], columns=["red", "blue"]).assign(blue=0.0)
    with pytest.raises(ValueError, match=r"'blue'.*above 0"):
        SymmetricPercentLinear(log=True).fit(frame, positive[1])


def test_constant_features():
    assert SymmetricPercentLinear().fit([[1], [1]], [1, 4]).predict(
        [[1]]
    ) == pytest.approx(2, rel=1e-3)
    assert SymmetricPercentLinear().fit([[1], [1]], [1, 100]).loss_ <= 0.481


@pytest.mark.parametrize("p", [1, 1.5, 2, 4])
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("alpha", "epsilon"), [(0, 0), (0.01, 0.5)])
def test_as_good_as_scipy(p, log, alpha, epsilon, positive, rng):
    (X, y), w = positive, rng.uniform(0.5, 2, 60)
    F, size = (np.log(X), 1) if log else (X, np.average(y, weights=w))
    scale = np.sqrt(np.cov(F.T, aweights=w, ddof=0).diagonal()) / size

    def objective(theta):
        linear = F @ theta[1:] + theta[0]
        fit = np.exp(linear) if log else linear
        errors = np.abs(fit - y) / (np.abs(fit) + y + epsilon)
        return np.average(errors**p, weights=w) + alpha * np.sum(
            (theta[1:] * scale) ** 2
        )

    best = minimize(objective, np.ones(3), method="Nelder-Mead", tol=1e-10).fun
    model = SymmetricPercentLinear(p=p, log=log, alpha=alpha, epsilon=epsilon).fit(
        X, y, w
    )
    assert objective(np.r_[model.intercept_, model.coef_]) <= best * 1.0002
    assert model.loss_ == pytest.approx(
        symmetric_percent_error(
            y, model.predict(X), p=p, epsilon=epsilon, sample_weight=w
        )
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("solver", ["auto", "adam", "evolution"])
@pytest.mark.parametrize("init", ["least_squares", "random"])
def test_solvers_agree(solver, init, positive):
    model = SymmetricPercentLinear(solver=solver, init=init, random_state=0).fit(
        *positive
    )
    assert model.loss_ == pytest.approx(
        SymmetricPercentLinear().fit(*positive).loss_, rel=2e-3
    )
    assert len(model.loss_curve_) == model.n_iter_ > 0


def test_least_squares_start_is_accurate():
    x = np.arange(21.0)[:, None] ** np.arange(1, 6)
    start = SymmetricPercentLinear(init="least_squares", max_iter=0)
    assert_allclose(start.fit(x, 1 + x.sum(axis=1)).coef_, 1, rtol=1e-8)
    y = np.cos(x[:, 0])
    start.set_params(fit_intercept=False).fit(x[:, :2], y)
    assert_allclose(
        start.coef_, LinearRegression(fit_intercept=False).fit(x[:, :2], y).coef_
    )


def test_signed_and_zero_targets(data):
    X = data[0].round()
    assert_allclose(
        SymmetricPercentLinear().fit(X, X @ [1, -2, 0]).coef_, [1, -2, 0], atol=1e-5
    )


def test_unfinished_fit_warns(positive):
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        SymmetricPercentLinear(solver="adam", max_iter=3).fit(*positive)


def test_partial_fit_forgets_nothing(positive):
    X, y = positive
    model = SymmetricPercentLinear()
    for row, target in zip(X, y, strict=True):
        model.partial_fit([row], [target])
    assert_allclose(model.coef_, SymmetricPercentLinear().fit(X, y).coef_, rtol=1e-3)


def test_warm_start_begins_at_the_stored_coefficients(positive):
    X, y = positive
    model = SymmetricPercentLinear(warm_start=True).fit(X, y)
    before = model.predict(X)
    assert_allclose(
        model.set_params(max_iter=0).fit(X[:9], 2 * y[:9]).predict(X), before
    )


def test_interval_is_skewed_and_grows_with_the_prediction(positive):
    model = SymmetricPercentLinear().fit(*positive)
    (low, high), centre = (
        model.predict_interval(positive[0]).T,
        model.predict(positive[0]),
    )
    assert np.median(np.sqrt(low * high) / centre) == pytest.approx(1, abs=0.05)
    assert np.median((high - centre) / (centre - low)) > 1.1
    assert np.median(np.log(high / low)) == pytest.approx(2 * 1.645 * 0.2, rel=0.25)
    assert np.corrcoef(high - low, centre)[0, 1] > 0.95


def test_zero_targets_do_not_steer():
    model = SymmetricPercentLinear().fit(np.arange(7)[:, None], [0, 0, 0, 0, 4, 5, 6])
    assert_allclose(model.predict([[4], [6]]), [4, 6], rtol=1e-4)


def test_start_with_every_sign_wrong(positive):
    X, y = positive
    assert SymmetricPercentLinear(warm_start=True).fit(X, -y).fit(X, y).loss_ < 0.02
