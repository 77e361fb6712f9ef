"""The two linear models against least squares, SGDRegressor and SciPy."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from sklearn.datasets import make_regression
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_smallsample import SGDLinearRegressor, SymmetricPercentLinear

from .data import dye_tables, plates, regression_tables
from .measure import run, seconds, show


def sgd_accuracy(options):
    """training MSE of the defaults over that of least squares"""
    tables, rows = regression_tables("regression" + options.suffix), {}
    if options.data:
        tables["plates"] = plates(options.data)
    for table, (X, y) in tables.items():
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = SGDLinearRegressor(random_state=0).fit(X, y)
        exact = make_pipeline(StandardScaler(), LinearRegression(tol=0)).fit(X, y)
        rows[table] = {
            "ratio": (1 - model.score(X, y)) / (1 - exact.score(X, y)),
            "epochs": model.n_iter_,
            "warned": len(caught),
        }
    show(rows, max)


def sgd_speed(options):
    """time of StandardScaler + SGDRegressor over ours, for the same epochs"""
    rows = {}
    for n, p, epochs in (90, 4, 10), (90, 4, 100), (10**4, 10, 10), (10**4, 50, 100):
        X, y = make_regression(n, p, noise=10, random_state=0)
        shared = {"max_iter": epochs, "tol": None, "random_state": 0}
        peer = seconds(
            make_pipeline(StandardScaler(), SGDRegressor(**shared)).fit, X, y
        )
        rows[f"{n} x {p}, {epochs} epochs"] = {
            rate: peer
            / seconds(SGDLinearRegressor(learning_rate=rate, **shared).fit, X, y)
            for rate in ("auto", 0.01)
        }
    show(rows, None)


def _positive_tables(options):
    tables = regression_tables("regression" + options.suffix)
    for name, (X, Y) in dye_tables(options.data).items() if options.data else []:
        tables |= {f"{name}[{j}]": (X, Y[:, j]) for j in range(3)}
    return {name: data for name, data in tables.items() if data[1].min() > 0}


def _scipy_loss(X, y, weighted, analytic=False):
    Z = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(X))])
    root = 1 / y if weighted else np.ones(len(y))

    def errors(theta):
        fit = Z @ theta
        return (fit - y) / (np.abs(fit) + y)

    def jacobian(theta):
        fit = Z @ theta
        return Z * (2 * y * (fit > 0) / (np.abs(fit) + y) ** 2)[:, None]

    start = np.linalg.lstsq(Z * root[:, None], y * root)[0]
    result = least_squares(errors, start, jacobian if analytic else "2-point")
    return np.mean(result.fun**2)


def percent(options):
    """training loss over SciPy's best, and the time of others over ours"""
    rows = {}
    for table, (X, y) in _positive_tables(options).items():
        model, adam = SymmetricPercentLinear(), SymmetricPercentLinear(solver="adam")
        ours = seconds(model.fit, X, y, budget=0.1)
        rows[table] = {
            "loss": model.loss_ / min(_scipy_loss(X, y, w) for w in (False, True)),
            "ms": 1e3 * ours,
            "least_squares": seconds(_scipy_loss, X, y, False, budget=0.1) / ours,
            "with Jacobian": seconds(_scipy_loss, X, y, False, True, budget=0.1) / ours,
            "Adam": seconds(adam.fit, X, y, budget=0.1) / ours,
        }
    show(rows)


def nist(options):
    """correct digits of the least-squares start, and whether the full fit is finite"""
    if not options.data:
        return print("Needs --data.")
    folder, rows = Path(options.data) / "nist", {}
    certified = pd.read_csv(folder / "certified_coefficients.csv").groupby("dataset")
    for row in pd.read_csv(folder / "certified_summary.csv").itertuples():
        frame = pd.read_csv(folder / f"{row.dataset}.csv")
        X, y = frame.drop(columns="y").to_numpy(float), frame["y"]
        if X.shape[1] == 1:
            X = X ** np.arange(1, row.n_params + 1 - row.intercept)
        model = SymmetricPercentLinear(fit_intercept=bool(row.intercept))
        finite = np.isfinite(model.fit(X, y).predict(X)).all()
        model.set_params(init="least_squares", max_iter=0).fit(X, y)
        found = np.r_[model.intercept_, model.coef_][1 - row.intercept :]
        error = np.abs(found / certified.get_group(row.dataset)["estimate"] - 1).max()
        rows[row.dataset] = {"digits": -np.log10(max(error, 1e-16)), "finite": finite}
    show(rows, None)


if __name__ == "__main__":
    run(sgd_accuracy=sgd_accuracy, sgd_speed=sgd_speed, percent=percent, nist=nist)
