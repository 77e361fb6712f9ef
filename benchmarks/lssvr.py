"""LSSVR against scikit-learn's Gaussian process and KernelRidge."""

import numpy as np
from scipy.optimize import minimize
from scipy.stats import gmean
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge

from sklearn_smallsample import LSSVR

from .data import regression_tables
from .measure import peak_bytes, rmse, run, seconds, show
from .peers import peer_rmse, peers


class LeaveOneOutLSSVR(LSSVR):
    """The alternative to marginal likelihood: least leave-one-out error."""

    def fit(self, X, y):
        def error(logs):
            model = LSSVR(C=np.exp(logs[0]), gamma=np.exp(logs[1])).fit(X, y)
            return np.log(np.mean(model.loo_residuals_**2))

        start = np.log([30, 0.1 / X.shape[1]])
        best = minimize(error, start, bounds=start[:, None] + [-10, 10]).x
        self.C, self.gamma = np.exp(best)
        return super().fit(X, y)


def accuracy(options):
    """RMSE over the Gaussian process's"""
    models = {
        "default": LSSVR(),
        "by leave-one-out": LeaveOneOutLSSVR(),
        "matern": LSSVR(kernel="matern"),
        "ard": LSSVR(ard=True),
        "robust": LSSVR(robust=True),
    }
    rows = {}
    for table, (X, y) in regression_tables("regression" + options.suffix).items():
        peer = peer_rmse("GP", X, y)
        rows[table] = {name: rmse(m, X, y) / peer for name, m in models.items()}
    show(rows)


def ard(options):
    """the same on the broad tables, with and without a width per feature"""
    rows = {}
    for table, (X, y) in regression_tables("regression_broad").items():
        peer = peer_rmse("GP", X, y, n_seeds=5)
        rows[table] = {
            k: rmse(LSSVR(ard=k), X, y, n_seeds=5) / peer for k in (False, True)
        }
    show(rows, gmean, max)


def speed(options):
    """fit time of the peer over ours, and our peak memory in n x n arrays"""
    rows = {}
    for n in (30, 100, 300, 1000, 3000):
        X, y = make_friedman1(n, noise=1, random_state=0)
        fixed, ridge = LSSVR(C=10, gamma=0.1), KernelRidge(0.1, kernel="rbf", gamma=0.1)
        rows[n] = {
            "fixed, ms": 1e3 * (ours := seconds(fixed.fit, X, y)),
            "KernelRidge / fixed": seconds(ridge.fit, X, y) / ours,
            "arrays": peak_bytes(fixed.fit, X, y) / (8 * n * n),
        }
        if n <= 1000:
            rows[n]["learned, ms"] = 1e3 * (ours := seconds(LSSVR().fit, X, y))
            rows[n]["GP / learned"] = seconds(peers(10)["GP"].fit, X, y) / ours
    show(rows, None)


if __name__ == "__main__":
    run(accuracy=accuracy, ard=ard, speed=speed)
