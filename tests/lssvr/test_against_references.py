"""LSSVR beside scikit-learn's kernels, and beside simulated truth."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from sklearn_smallsample import LSSVR


@pytest.mark.parametrize("n", [40, 200])
@pytest.mark.parametrize(
    ("name", "function", "options"),
    [
        ("poly", polynomial_kernel, {"gamma": 0.3, "degree": 2, "coef0": 4.0}),
        ("poly", polynomial_kernel, {"gamma": 2.0, "degree": 3, "coef0": 0.0}),
        ("rbf", rbf_kernel, {"gamma": 0.3}),
    ],
)
def test_named_kernels_are_those_of_scikit_learn(name, function, options, n, rng):
    X, y, new = rng.normal(size=(n, 3)), rng.normal(size=n), rng.normal(size=(9, 3))
    named = LSSVR(C=5, kernel=name, **options).fit(X, y)
    called = LSSVR(C=5, kernel=partial(function, **options)).fit(X, y)
    assert_allclose(
        named.predict(new, return_std=True),
        called.predict(new, return_std=True),
        atol=1e-6,
    )


@pytest.mark.parametrize("weight", [0.01, 1, 100])
def test_std_is_the_noise_whatever_the_unit_of_the_weights(weight, rng):
    X = rng.uniform(-2, 2, (150, 1))
    y = np.sin(X[:, 0]) + 0.2 * rng.normal(size=150)
    model = LSSVR().fit(X, y, sample_weight=np.full(150, weight))
    assert_allclose(model.predict(X, return_std=True)[1].mean(), 0.2, rtol=0.15)


@pytest.mark.parametrize("order", [1, -1])
def test_every_output_has_a_say_in_the_learned_kernel(order, rng):
    X = rng.uniform(-2, 2, (300, 2))
    truth = np.sin(2 * X)[:, ::order]
    Y = truth + 0.05 * rng.normal(size=(300, 2))
    model = LSSVR(ard=True).fit(X[:100], Y[:100])
    assert rmse(truth[100:], model.predict(X[100:])) < 0.15
