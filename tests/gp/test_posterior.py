import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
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
