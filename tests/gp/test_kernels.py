import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import kernels as theirs

from sklearn_smallsample._gp.evidence import Objective
from sklearn_smallsample._gp.kernels import Prior, Scaled
from sklearn_smallsample._gp.noise import SharedNoise
from sklearn_smallsample._gp.profiles import (
    RBF,
    Exponential,
    Linear,
    Matern,
    Polynomial,
)


def test_sums_and_products(rng):
    X, Z, dual = (rng.normal(size=shape) for shape in [(150, 3), (9, 3), (9, 2)])
    ours = Scaled(RBF(0.5), 2.0) * Linear() + Matern(0.125) + Linear(3.0)
    line = theirs.DotProduct(0)
    oracle = 2.0 * theirs.RBF(1) * line + theirs.Matern(2, nu=2.5) + 3.0 * line
    assert_allclose(ours(X, Z), oracle(X, Z))
    assert_allclose(ours.expansion(Z, dual)(X), oracle(X, Z) @ dual)
    assert_allclose(ours.diagonal(X), oracle.diag(X))
    assert_allclose(np.triu(ours.gram(X)), np.triu(oracle(X)))
    assert_allclose(ours.evaluate(X).values, oracle(X))


def test_the_compiled_exponential_is_numpys():
    g = np.r_[0, np.geomspace(1e-12, 1e300, 2000), np.inf, np.nan, -1e-9].reshape(2, -1)
    expected = np.exp(0.01 - np.sqrt(np.abs(g.T) + 1e-4))
    assert_allclose(Exponential().profile(g.T), expected, rtol=1e-12, atol=1e-17)


@pytest.mark.parametrize("kind", [RBF, Matern, Exponential, Linear, Polynomial])
@pytest.mark.parametrize("scatter", [0.0, 1.0])
def test_evidence_gradient(kind, scatter, data, rng):
    X, y = data
    own = Scaled(kind(0.2, Prior(0.1, 1.5, scatter)), 3.0, Prior(2.0, 2.0))
    kernel = own * RBF(0.1, Prior(0.1, 1.0)) + Scaled(RBF(), 1.0, Prior(1.0, 2.0))
    kernel += SharedNoise(np.arange(40) // 3, noise := rng.uniform(0.5, 2, 40))
    objective = Objective(kernel, X, noise, np.c_[y, X[:, 0] * y])
    theta = objective.start + rng.normal(0, 0.3, len(objective.start))
    numeric = approx_fprime(theta, lambda t: objective(t)[0], 1e-6)
    assert_allclose(objective(theta)[1], numeric, atol=1e-3)
