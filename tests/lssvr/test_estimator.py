import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from sklearn_smallsample import LSSVR

FIXED = {"C": 5.0, "gamma": 0.3, "standardize": False}
ORACLES = {
    "rbf": lambda X, Z: rbf_kernel(X, Z, gamma=0.3),
    "matern": Matern(length_scale=0.6**-0.5, nu=2.5),
    "linear": lambda X, Z: X @ Z.T,
    "poly": lambda X, Z: polynomial_kernel(X, Z, gamma=0.3, coef0=1),
}


def bordered_solve(K, y, penalties):
    n = len(y)
    system = np.block([[0, np.ones(n)], [np.ones((n, 1)), K + np.diag(1 / penalties)]])
    solution = np.linalg.solve(system, np.r_[0, y])
    return solution[0], solution[1:]


def test_two_points():
    model = LSSVR(C=2, kernel="linear", standardize=False).fit([[0], [1]], [0, 1])
    assert_allclose(model.dual_coef_, [-0.5, 0.5])
    assert model.intercept_ == pytest.approx(0.25)


@pytest.mark.parametrize("kernel", ORACLES)
@pytest.mark.parametrize("how", ["name", "callable", "precomputed"])
def test_solves_the_published_system(kernel, how, data, rng):
    X, y = (np.concatenate([part, part[:4]]) for part in data)
    weights, new, oracle = rng.uniform(0.5, 2, 44), X[:7] + 0.3, ORACLES[kernel]
    intercept, dual = bordered_solve(oracle(X, X), y, 5 * weights)
    expected = oracle(new, X) @ dual + intercept
    if how == "precomputed":
        X, new = oracle(X, X), oracle(new, X)
    choice = {"name": kernel, "callable": oracle}.get(how, how)
    model = LSSVR(kernel=choice, **FIXED).fit(X, y, weights)
    assert_allclose(model.dual_coef_, dual, atol=1e-8)
    assert_allclose(model.intercept_, intercept)
    assert_allclose(model.predict(new), expected)


def test_linear_kernel_is_ridge_even_far_from_the_origin(data):
    X, y = data
    model = LSSVR(C=2, kernel="linear", standardize=False).fit(X + 1e9, y)
    assert_allclose(model.predict(X + 1e9), Ridge(0.5).fit(X, y).predict(X), atol=1e-5)


def test_conditionally_positive_kernel(data):
    X, y = data
    model = LSSVR(C=5, kernel="precomputed").fit(-cdist(X, X), y)
    assert_allclose(
        model.dual_coef_, bordered_solve(-cdist(X, X), y, np.full(40, 5))[1]
    )


def test_constant_far_from_the_data(data):
    assert LSSVR().fit(data[0], np.full(40, 1000)).predict([[1e4] * 3]) == 1000


def refits(X, y):
    return [
        LSSVR(**FIXED).fit(np.delete(X, i, 0), np.delete(y, i)) for i in range(len(y))
    ]


def test_leave_one_out_equals_refits(data):
    X, y = data[0][:8], data[1][:8]
    expected = [y[i] - m.predict(X[[i]])[0] for i, m in enumerate(refits(X, y))]
    assert_allclose(LSSVR(**FIXED).fit(X, y).loo_residuals_, expected, atol=1e-8)


def test_copies_and_zero_weights_do_not_leak_into_leave_one_out(data):
    X, y = data
    model = LSSVR(**FIXED).fit(
        np.r_[X, X[:1]], np.r_[y, y[0]], np.r_[np.ones(39), 0, 1]
    )
    without = LSSVR(**FIXED).fit(X[1:39], y[1:39])
    assert_allclose(model.loo_residuals_[[0, 40]], (y - without.predict(X))[0])
    assert_allclose(model.loo_residuals_[39], (y - model.predict(X))[39])


def test_huge_penalty_with_duplicate_rows(data):
    X, y = data
    model = LSSVR(C=1e12, gamma=1.0).fit(np.r_[X, X], np.r_[y, y + 1])
    assert_allclose(model.predict(X), y + 0.5, atol=0.01)


@pytest.mark.parametrize("given", [{}, {"C": 30.0}, {"gamma": 0.2}, {"kernel": "poly"}])
def test_learns_what_is_left_open(given, data):
    model = LSSVR(**given).fit(*data)
    assert np.std(model.loo_residuals_) < 0.4
    assert given.get("C", model.C_) == model.C_
    assert model.gamma_ == given.get("gamma", model.gamma_)
    again = LSSVR(**given | {"C": model.C_, "gamma": model.gamma_}).fit(*data)
    assert_allclose(again.dual_coef_, model.dual_coef_, atol=1e-7)


def test_ard_finds_the_feature(rng):
    X = rng.normal(size=(80, 5))
    gamma = LSSVR(ard=True).fit(X, np.sin(2 * X[:, 3])).gamma_
    assert gamma[3] > 50 * np.delete(gamma, 3).max()


@pytest.mark.filterwarnings("error")
def test_robust_ignores_outliers(data):
    X, y = data
    spoiled = y + 40 * (np.arange(40) % 13 == 5)
    errors = [
        np.abs(LSSVR(robust=r).fit(X, spoiled).predict(X) - y).mean()
        for r in (False, True)
    ]
    assert errors[1] < 0.3 < 2 < errors[0]


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (LSSVR(), np.zeros((20_001, 1)), "20,000 rows.*Nystroem"),
        (LSSVR(kernel="precomputed"), np.ones((4, 3)), "square"),
        (LSSVR(kernel="precomputed"), np.tri(4), "symmetric"),
        (LSSVR(C=9, kernel="precomputed"), 1 - np.eye(4), "positive semi-definite"),
        (LSSVR(kernel="precomputed", ard=True), np.eye(4), "ard=True"),
        (LSSVR(kernel=lambda X, Z: 1.0), np.eye(4), "finite matrix"),
    ],
)
def test_refusals(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, np.arange(len(X)))


def test_memory_is_bounded(rng):
    X = rng.normal(size=(30_000, 2))
    tracemalloc.start()
    LSSVR(C=1, gamma=1).fit(X[:700], X[:700, 0]).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 8 * 700**2


def test_wiggly_signal_is_not_taken_for_noise(rng):
    x = np.linspace(0, 1, 100)
    y = np.sin(8 * np.pi * x) + 0.05 * rng.normal(size=100)
    assert LSSVR().fit(x[:, None], y).loo_residuals_.std() < 0.1


def test_copies_that_arise_by_chance_count(rng):
    X = rng.integers(0, 3, (200, 2))
    y = (X[:, 0] + rng.normal(size=200)).round()
    model, untied = LSSVR().fit(X, y), LSSVR().fit(X, y + 1e-9 * rng.random(200))
    assert_allclose(model.loo_residuals_, untied.loo_residuals_, atol=1e-5)
    assert_allclose(model.dual_coef_, untied.dual_coef_, atol=1e-4)
    rows, counts = np.unique(np.c_[X, y], axis=0, return_counts=True)
    weighted = LSSVR().fit(rows[:, :2], rows[:, 2], 7 * counts)
    assert_allclose(weighted.predict_interval(X), model.predict_interval(X))


def test_robust_warns_when_it_discards_a_mode(data):
    with pytest.warns(UserWarning, match="set aside"):
        LSSVR(robust=True).fit(data[0], data[1] * (np.arange(40) % 4 == 0))


@pytest.mark.parametrize("given", [{}, {"C": 1.0, "gamma": 1.0}])
def test_kernel_that_overflows_is_refused(given, data):
    X, y = data
    model = LSSVR(kernel="poly", degree=60, standardize=False, **given)
    with pytest.raises(ValueError, match="overflows"):
        model.set_params(gamma=1.0).fit(1e6 * X, y)
    with pytest.raises(ValueError, match="overflows"):
        LSSVR(kernel="poly", degree=9, **given).fit(X, y).predict([[1e40, 0, 0]])


def test_ard_finds_a_wiggle_in_one_column(rng):
    X = rng.normal(size=(240, 6))
    y = np.sin(3 * X[:, 0])
    model = LSSVR(ard=True).fit(X[:40], y[:40] + rng.normal(0, 0.1, 40))
    assert model.score(X[40:], y[40:]) > 0.8


def test_scans_of_one_sample_may_share_its_y(rng):
    X, new = rng.normal(size=(20, 2)), rng.normal(size=(200, 2))
    y, sample = X[:, 0] + 0.7 * rng.normal(size=20), np.arange(20).repeat(6)
    scans = X[sample] + 0.01 * rng.normal(size=(120, 2))
    found = LSSVR().fit(scans, y[sample], groups=sample).predict(new)
    assert np.std(found - LSSVR().fit(X, y).predict(new)) < 0.1
