"""Projection pursuit and the supersmoother against R and the supsmu package."""

import numpy as np
import supsmu
from sklearn.datasets import make_friedman1
from sklearn.ensemble import BaggingRegressor
from sklearn.preprocessing import StandardScaler

from sklearn_smallsample import ProjectionPursuitRegressor, supersmooth

from .data import regression_tables, splits
from .measure import cached, rmse, run, seconds, show
from .r import run_r

R_FIT = "ppr(X, y, nterms=3, max.terms=8)"


@cached
def r_rmse(X, y):
    """Return the error of R's ppr over the seeded splits."""
    errors = []
    for X_train, y_train, X_test, y_test in splits(X, y):
        scale = StandardScaler().fit(X_train).transform
        arrays = {"X": scale(X_train), "y": y_train, "Z": scale(X_test)}
        (predictions,) = run_r(f"emit(predict({R_FIT}, Z))", **arrays)
        errors.append(np.mean((predictions - y_test) ** 2))
    return np.sqrt(np.mean(errors))


def accuracy(options):
    """RMSE over that of R's ppr(nterms=3, max.terms=8)"""
    default = ProjectionPursuitRegressor()
    models = {
        "default": default,
        "constant ends": ProjectionPursuitRegressor(extrapolation="constant"),
        "bagged": BaggingRegressor(
            default, 15, max_samples=0.8, bootstrap=False, random_state=0
        ),
    }
    tables = regression_tables("regression" + options.suffix)
    show(
        {
            table: {name: rmse(m, *data) / r_rmse(*data) for name, m in models.items()}
            for table, data in tables.items()
        }
    )


def speed(options):
    """3 of 8 terms on whole tables: R's time over ours, and our loss over R's"""
    tables = regression_tables()
    tables = {
        name: tables[name] for name in ("rock", "airquality", "Boston", "concrete")
    }
    tables["friedman1"] = make_friedman1(5000, noise=1, random_state=0)
    if options.design:
        tables = regression_tables("regression_design")
    model = ProjectionPursuitRegressor(n_terms=3, max_terms=8, alpha=0, bass=0)
    rows = {}
    timed = (
        f"replicate(9, {{t <- Sys.time(); {R_FIT}; as.double(Sys.time() - t, 'secs')}})"
    )
    for table, (X, y) in tables.items():
        code = f"emit(c(mean({R_FIT}$residuals^2), min({timed})))"
        ((loss, peer),) = run_r(code, X=StandardScaler().fit_transform(X), y=y)
        rows[table] = {
            "ms": 1e3 * (ours := seconds(model.fit, X, y)),
            "R / ours": peer / ours,
            "loss / R's": np.mean((model.predict(X) - y) ** 2) / loss,
        }
    show(rows)


def smoother(options):
    """time of the supsmu package over ours, on sorted input"""
    rows, rng = {}, np.random.default_rng(0)
    for n in (10, 100, 500, 5000, 100_000):
        x = np.sort(rng.random(n))
        y = np.sin(9 * x) + rng.normal(0, 0.3, n)
        ours = seconds(supersmooth, x, y)
        rows[n] = {"µs": 1e6 * ours, "ratio": seconds(supsmu.supsmu, x, y) / ours}
    show(rows, None)


if __name__ == "__main__":
    run(accuracy=accuracy, speed=speed, smoother=smoother)
