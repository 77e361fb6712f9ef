import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern

from sklearn_smallsample._gp.columnwise import Columnwise
from sklearn_smallsample._gp.evidence import Objective
from sklearn_smallsample._gp.kernels import Prior, Scaled

ODDS = np.array([0.1, 2.0, 30.0])


@pytest.mark.parametrize(("slope", "nu"), [(0.0, 0.5), (1.0, 1.5)])
def test_it_is_a_product_of_scikit_learns_materns(slope, nu, rng):
    X, Z, dual = (rng.normal(size=shape) for shape in [(9, 3), (700, 3), (700, 2)])
    one, ours = Matern(np.sqrt(2 * nu) / 0.4, nu=nu), Columnwise(ODDS, 0.4, slope)

    def oracle(A, B):
        each = [one(A[:, [j]], B[:, [j]]) for j in range(3)]
        return np.prod((1 + ODDS * np.dstack(each)) / (1 + ODDS), axis=2)

    assert_allclose(ours(X, Z), oracle(X, Z))
    assert_allclose(ours.expansion(Z, dual)(X), oracle(X, Z) @ dual)
    assert_allclose(np.triu(ours.gram(Z)), np.triu(oracle(Z, Z)))
    assert_allclose(ours.evaluate(X, 3.0).values, 3 * oracle(X, X))
    assert_allclose(ours.diagonal(X), oracle(X, X).diagonal())


def test_labels_are_only_equal_or_not(rng):
    X = np.c_[rng.normal(size=30), rng.integers(-3, 2000, 6)[np.arange(30) % 6]]
    number = Columnwise(2.0, 0.4, 1.0)(X[:, :1], X[:, :1])
    expected, ours = (
        number * (1 + 2 * (X[:, 1:] == X[:, 1])) / 3,
        Columnwise(2.0, 0.4, 1.0, n_labels=1),
    )
    assert_allclose(ours(X, X), expected)
    assert_allclose(ours.evaluate(X).values, expected)


def test_a_far_value_leaves_the_other_columns_their_say():
    found = Columnwise(ODDS, 0.4, 1.0)(np.array([[1e200, 0, 0]]), np.zeros((1, 3)))
    assert_allclose(found, 1 / 1.1)


@pytest.mark.parametrize("slope", [0.0, 1.0])
@pytest.mark.parametrize("scatter", [0.0, 1.0])
def test_evidence_gradient(slope, scatter, data, rng):
    own = Columnwise(0.3, 0.5, slope, Prior(0.2, 1.0, scatter), n_labels=1)
    kernel = Scaled(own, 3.0, Prior(2.0, 2.0))
    objective = Objective(kernel, data[0].round(1), np.ones(40), data[1][:, None])
    theta = objective.start + rng.normal(0, 0.3, len(objective.start))
    numeric = approx_fprime(theta, lambda t: objective(t)[0], 1e-6)
    assert_allclose(objective(theta)[1], numeric, atol=1e-3)
