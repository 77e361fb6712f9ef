import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.metrics.pairwise import rbf_kernel

from sklearn_smallsample import LSSVR
from sklearn_smallsample._gp import posterior


def test_evidence_is_the_density_of_the_contrasts(data):
    X, y = data
    contrasts, gaps = np.diff(np.eye(40), axis=0), []
    for gamma in 0.1, 1.0:
        K = rbf_kernel(X, gamma=gamma)
        solved = posterior.solve(K.copy(), 0.1, y[:, None])
        covariance = solved.scale * contrasts @ (K + 0.1 * np.eye(40)) @ contrasts.T
        gaps.append(
            multivariate_normal(cov=covariance).logpdf(contrasts @ y)
            - solved.log_evidence()
        )
    assert_allclose(*gaps)


def test_panel_factorisation(data, monkeypatch):
    expected = LSSVR().fit(*data)
    monkeypatch.setattr(posterior, "_PANEL", 7)
    assert_allclose(
        LSSVR().fit(*data).loo_residuals_, expected.loo_residuals_, atol=1e-7
    )


def test_variance_is_a_gaussian_process_with_a_flat_mean(data):
    X, y = data
    solved = posterior.solve(rbf_kernel(X, gamma=0.3), 0.2, y[:, None])
    prior = RBF(0.6**-0.5) + ConstantKernel(1e6)
    process = GaussianProcessRegressor(prior, alpha=0.2, optimizer=None).fit(X, y)
    found = solved.variance(rbf_kernel(2 * X, X, gamma=0.3), np.ones(40))
    assert_allclose(found, process.predict(2 * X, return_std=True)[1] ** 2, rtol=1e-4)


def test_leaving_blocks_out_equals_refits(data, rng):
    X, Y = data[0], np.c_[data[1], data[1] ** 2]
    blocks = 3 * rng.integers(0, 14, 40)
    K = rbf_kernel(X) + 0.5 * (blocks[:, None] == blocks)
    found = posterior.solve(K.copy(), 0.1, Y).loo_residuals(blocks)
    for own in blocks == np.unique(blocks)[:, None]:
        refit = posterior.solve(K[np.ix_(~own, ~own)], 0.1, Y[~own])
        assert_allclose(found[own], Y[own] - refit.mean(K[np.ix_(own, ~own)]))
