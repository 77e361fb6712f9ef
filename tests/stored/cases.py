"""Fitted objects that every release stores, and the questions that they answer.

Run ``python -m tests.stored.cases`` to record the installed release. The tables come
from ``RandomState``, whose streams NumPy never changes. Add cases; change none.
"""

import io
import lzma
import pickle
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
import polars as pl
from scipy.stats import loguniform
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_smallsample as small

FIXTURES = Path(__file__).parent.parent / "fixtures"
N_TRAINING, N_ROWS = 40, 240
METHODS = (
    "predict",
    "predict_interval",
    "transform",
    "transform_interval",
    "predict_proba",
    "predict_set",
)
ATTRIBUTES = ("cv_predictions_", "loo_residuals_", "errors_", "cv_probabilities_")


class Table(NamedTuple):
    """Training rows, new complete rows, and new rows with gaps if it takes any."""

    X: object
    y: object
    new: object
    truth: object
    gappy: object = None
    weights: object = None


def _cut(X, y, gappy=None, weights=None):
    n, given = N_TRAINING, X if gappy is None else gappy
    later = None if gappy is None else gappy[n:]
    return Table(given[:n], y[:n], X[n:], y[n:], later, weights)


def numbers():
    rng = np.random.RandomState(0)
    X = rng.lognormal(0, 0.5, (N_ROWS, 3))
    return _cut(X, (1 + 2 * X[:, 0] + X[:, 1] ** 2) * rng.lognormal(0, 0.1, N_ROWS))


def two_outputs():
    """The second output is signed; a row is copied, and some have no weight."""
    table, rng = numbers(), np.random.RandomState(1)
    X = np.r_[table.X, table.new]
    Y = np.c_[np.r_[table.y, table.truth], np.sin(3 * X[:, 2]) + X[:, 0] - 1]
    Y[:, 1] += 0.1 * rng.normal(size=N_ROWS)
    X[1], Y[1] = X[0], Y[0]
    weights = rng.uniform(0.5, 2, N_TRAINING) * (np.arange(N_TRAINING) % 13 != 5)
    return _cut(X, Y, weights=weights)


def precomputed():
    table = numbers()
    X, new = (-np.abs(A[:, None] - table.X).sum(axis=2) for A in (table.X, table.new))
    return table._replace(X=X, new=new)


def ratings():
    rng = np.random.RandomState(2)
    X = rng.randint(0, 3, (N_ROWS, 2))
    return _cut(X, (X[:, 0] + rng.normal(size=N_ROWS)).round())


def _mixed_columns():
    rng = np.random.RandomState(3)
    dose, day = rng.lognormal(0, 0.5, N_ROWS), rng.randint(0, 700, N_ROWS)
    site = rng.choice(["北", "south", "South", "$east"], N_ROWS)
    site[[3, 5, 100]] = "lone", "other", "lone"
    wet, grade = rng.rand(N_ROWS) < 0.5, rng.randint(1, 4, N_ROWS)
    y = 5 + 2 * dose + 2 * (site == "北") + wet + np.sin(day / 58.1) + grade / 2
    moments = np.datetime64("2020-01-01", "us") + day.astype("timedelta64[D]")
    columns = {
        "dose": dose,
        "twice": 2 * dose + 0.1 * rng.normal(size=N_ROWS),
        "site": site.tolist(),
        "wet": wet,
        "day": moments,
        "month": moments.astype("datetime64[M]").astype(str).tolist(),
        "grade": grade,
        "size": [f"{v:.1f}" for v in rng.rand(N_ROWS)],
        "wait": rng.randint(0, 99, N_ROWS).astype("timedelta64[h]").astype("m8[us]"),
        "empty": np.full(N_ROWS, np.nan),
    }
    return columns, y + 0.2 * rng.normal(size=N_ROWS)


def mixed(gaps=True):
    columns, y = _mixed_columns()
    frame = pd.DataFrame(columns).astype({"grade": "category"})
    frame["day"] = frame["day"].dt.tz_localize("Asia/Shanghai")
    gappy = frame.assign(dose=frame["dose"].mask(frame.index % 7 == 2))
    table = _cut(frame, y, gappy)
    return table if gaps else table._replace(X=frame[:N_TRAINING])


def mixed_polars():
    columns, y = _mixed_columns()
    return _cut(pl.DataFrame(columns), y)


def named():
    table = numbers()
    frame = pd.DataFrame(np.r_[table.X, table.new], columns=list("abc"))
    frame["d"] = frame["a"] + frame["b"]
    gappy = frame.assign(a=frame["a"].mask(frame.index % 6 == 1))
    return _cut(frame, np.r_[table.y, table.truth], gappy)


def classes(table, cuts):
    y, truth = (np.searchsorted(cuts, each) for each in (table.y, table.truth))
    return table._replace(y=y, truth=truth)


def panel(n_regions=3):
    """For an imputer, the new rows are the training rows without their gaps."""
    rng, n = np.random.RandomState(4), 14
    parts = 50 * np.exp(rng.normal(0.05, 0.04, (n_regions, n, 2)).cumsum(axis=1))
    frame = pd.DataFrame(parts.reshape(-1, 2), columns=["farms", "mills"])
    frame["total"] = frame["farms"] + frame["mills"]
    gappy = frame.mask(rng.rand(*frame.shape) < 0.15)
    places = {
        "region": np.repeat(list("nse")[:n_regions], n),
        "year": np.tile(2000 + np.arange(n), n_regions),
    }
    frame, gappy = (each.assign(**places) for each in (frame, gappy))
    return Table(gappy, None, frame, None, gappy)


def dated():
    index = pd.date_range("2000", periods=14, freq="YS")
    gappy, frame = (
        each.iloc[:, :3].set_axis(index) for each in (panel(1).X, panel(1).new)
    )
    return Table(gappy, None, frame, None, gappy)


def _search(estimator, prefix="", **options):
    space = {f"{prefix}C": loguniform(1, 1e4), f"{prefix}gamma": loguniform(1e-2, 1)}
    cv = small.GlobalShuffleKFold(3, balance="target", random_state=0)
    return small.PSOSearchCV(
        estimator, space, n_particles=4, n_iter=3, cv=cv, random_state=0, **options
    )


def _imputer(output="pandas", **options):
    return small.KPCAImputer(random_state=0, **options).set_output(transform=output)


def cases():
    """Return {name: (unfitted estimator, table)}."""
    percent = make_scorer(small.symmetric_percent_error, greater_is_better=False)
    automatic, pursuit = small.SmallSampleRegressor, small.ProjectionPursuitRegressor
    return {
        "automatic": (automatic(), numbers()),
        "automatic, two outputs": (automatic(), two_outputs()),
        "automatic, ratings": (automatic(), ratings()),
        "automatic, mixed": (automatic(), mixed()),
        "automatic, mixed and complete": (automatic(), mixed(gaps=False)),
        "automatic, polars": (automatic(), mixed_polars()),
        "classifier": (small.SmallSampleClassifier(), classes(numbers(), [4.5])),
        "classifier, mixed": (
            small.SmallSampleClassifier(class_weight="balanced"),
            classes(mixed(), [8.5, 10]),
        ),
        "lssvr": (small.LSSVR(), numbers()),
        "lssvr, two outputs": (small.LSSVR(kernel="matern", ard=True), two_outputs()),
        "lssvr, robust": (small.LSSVR(robust=True), numbers()),
        "lssvr, ratings": (small.LSSVR(), ratings()),
        "lssvr, poly": (small.LSSVR(kernel="poly", degree=2), numbers()),
        "lssvr, linear": (small.LSSVR(kernel="linear", standardize=False), numbers()),
        "lssvr, callable": (small.LSSVR(kernel=laplacian_kernel), numbers()),
        "lssvr, precomputed": (small.LSSVR(kernel="precomputed"), precomputed()),
        "pursuit": (pursuit().set_output(transform="pandas"), numbers()),
        "pursuit, two outputs": (pursuit(n_terms=2), two_outputs()),
        "percent": (small.SymmetricPercentLinear(), numbers()),
        "percent, log": (small.SymmetricPercentLinear(log=True, p=1), numbers()),
        "descent": (small.SGDLinearRegressor(random_state=0), two_outputs()),
        "search": (_search(small.LSSVR()), numbers()),
        "search, two metrics": (
            _search(
                make_pipeline(StandardScaler(), small.LSSVR()),
                "lssvr__",
                scoring={"r2": "r2", "percent": percent},
                refit="percent",
            ),
            numbers(),
        ),
        "pipeline": (make_pipeline(_imputer(), small.LSSVR()), named()),
        "transformed target": (
            TransformedTargetRegressor(small.LSSVR(), func=np.log, inverse_func=np.exp),
            numbers(),
        ),
        "imputer, panel": (_imputer(group="region", max_value=400), panel()),
        "imputer, dates": (_imputer(add_indicator=True), dated()),
        "imputer, increments": (_imputer("polars", method="increments"), dated()),
    }


def fitted(estimator, table):
    weights = {} if table.weights is None else {"sample_weight": table.weights}
    return estimator.fit(table.X, table.y, **weights)


def plain(answer):
    """Return the numbers of an answer as an array."""
    if isinstance(answer, tuple):
        return np.array([plain(part) for part in answer])
    if isinstance(answer, dict):
        return np.array([answer["error"], answer["interpolation_error"]])
    if isinstance(answer, pd.DataFrame):
        answer = answer.select_dtypes("number")
    return np.array(answer, dtype=float)


def answers(model, table, methods=METHODS):
    found = {}
    for method in filter(lambda name: hasattr(model, name), methods):
        found[method] = plain(getattr(model, method)(table.new))
        if table.gappy is not None:
            found[f"{method}, gaps"] = plain(getattr(model, method)(table.gappy))
    return found | {
        a: plain(getattr(model, a)) for a in ATTRIBUTES if hasattr(model, a)
    }


def comparison():
    models = {"kernel": small.LSSVR(), "ridge": Ridge()}
    return small.compare_models(models, *numbers()[:2], random_state=0)


def _record(estimator, table):
    before = pickle.dumps(model := fitted(estimator, table))
    found, by_joblib = answers(model, table), io.BytesIO()
    joblib.dump(model, by_joblib)
    public = [name for name in vars(model) if name[0] != "_" and name[-1] == "_"]
    return {
        "fresh": before,
        "used": pickle.dumps(model),
        "joblib": by_joblib.getvalue(),
        "answers": found,
        "attributes": public,
    }


if __name__ == "__main__":
    model = fitted(small.SmallSampleRegressor(), table := mixed())
    found, picks = small.explain(model), small.suggest(model, table.new, 3)
    release = {
        "models": {name: _record(*case) for name, case in cases().items()},
        "unfitted": {name: pickle.dumps(case[0]) for name, case in cases().items()},
        "comparison": (pickle.dumps(comparison()), str(comparison())),
        "display": pickle.dumps(small.ComparisonDisplay(comparison())),
        "explanation": (
            pickle.dumps(small.EffectDisplay(found)),
            str(found),
            found.effect("site").effect,
        ),
        "suggestions": (pickle.dumps(picks), str(picks)),
    }
    with lzma.open(FIXTURES / f"cases-{small.__version__}.pickle.xz", "xb") as file:
        pickle.dump(release, file)
