"""Every class beside its nearest peer: time, memory, and the cost of importing."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import loguniform
from sklearn.base import is_classifier
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.impute import IterativeImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import GammaRegressor, Ridge, SGDRegressor
from sklearn.metrics import mean_absolute_percentage_error
from sklearn.model_selection import (
    KFold,
    RandomizedSearchCV,
    RepeatedKFold,
    cross_val_score,
)

import sklearn_smallsample as small

from .classification import mapie_sets
from .classification import peers as classifiers
from .measure import peak_bytes, run, seconds, show
from .peers import mapie, paper_mlp, peers, standardised

SHAPES = [(30, 10), (300, 10), (3000, 10), (60, 200)]
TIMED_IMPORT = (
    "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
)
COMPILED = (
    "SmallSampleRegressor",
    "SmallSampleClassifier",
    "ProjectionPursuitRegressor",
    "KPCAImputer",
    "SGDLinearRegressor",
)
FIRST_FIT = """
import time, numpy as np, sklearn_smallsample as small
X = np.random.default_rng(0).normal(size=(60, 4))
start = time.perf_counter()
small.{}().fit(X, np.sign(X[:, 0] + X[:, 1] ** 2))
print(time.perf_counter() - start)
"""


def _pairs(p):
    wide = loguniform(1e-3, 10)
    ridge = KernelRidge(kernel="rbf")
    return {
        "LSSVR / GP": (small.LSSVR(), peers(p)["GP"]),
        "PSOSearchCV / RandomizedSearchCV, 20 candidates": (
            small.PSOSearchCV(small.LSSVR(), {"C": wide, "gamma": wide}, n_iter=1),
            RandomizedSearchCV(ridge, {"alpha": wide, "gamma": wide}, n_iter=20),
        ),
        "SGDLinearRegressor / SGDRegressor": (
            small.SGDLinearRegressor(),
            standardised(SGDRegressor()),
        ),
        "SymmetricPercentLinear / GammaRegressor": (
            small.SymmetricPercentLinear(),
            GammaRegressor(),
        ),
        "ProjectionPursuitRegressor / MLP": (
            small.ProjectionPursuitRegressor(),
            paper_mlp(),
        ),
        "SmallSampleRegressor / CatBoost": (
            small.SmallSampleRegressor(),
            peers(p)["CatBoost"],
        ),
        "SmallSampleClassifier / CatBoost": (
            small.SmallSampleClassifier(),
            classifiers(p)["CatBoost"],
        ),
        "KPCAImputer / IterativeImputer": (small.KPCAImputer(), IterativeImputer()),
    }


def _answer(model):
    return getattr(model, "predict", None) or model.transform


def _times(model, X, y, new):
    calls = (model.fit, X, y), (_answer(model), new[:1]), (_answer(model), new)
    return np.array([seconds(*call, budget=0.2) for call in calls])


def classes(options):
    """milliseconds to fit, and to answer 1 and 100,000 rows; the peer's over ours"""
    for label in _pairs(1):
        rows = {}
        for n, p in SHAPES:
            ours, peer = _pairs(p)[label]
            X, y = make_friedman1(n + 100_000, p, noise=1, random_state=0)
            if not hasattr(ours, "predict"):
                gaps = np.random.default_rng(0).random(X.shape) < 0.1
                gaps[n, 0] = True
                X = np.where(gaps, np.nan, X)
            y = y > y.mean() if is_classifier(ours) else y + 5
            data = X[:n], y[:n], X[n:]
            own = _times(ours, *data)
            ratios = _times(peer, *data) / own
            row = rows[f"{n} x {p}"] = {}
            for k, what in enumerate(["fit", "1 row", f"{len(X) - n:,} rows"]):
                row |= {what: 1e3 * own[k], f"{what} ratio": ratios[k]}
            row["fit MB"] = peak_bytes(ours.fit, *data[:2]) / 1e6
            row["answer MB"] = peak_bytes(_answer(ours), data[2]) / 1e6
        print(f"\n{label}")
        show(rows, None)


def _calls(n):
    """Return {label: (our call, the peer's)} on a DataFrame of n rows."""
    X, y = make_friedman1(n + 1000, noise=1, random_state=0)
    X, new, y, ridge = pd.DataFrame(X[:n]), pd.DataFrame(X[n:]), y[:n] + 5, Ridge()
    folds, both = RepeatedKFold(n_splits=5, n_repeats=5), (ridge, DummyRegressor())
    calls = {
        "GlobalShuffleKFold / KFold": (
            lambda: list(small.GlobalShuffleKFold().split(X)),
            lambda: list(KFold(shuffle=True).split(X)),
        ),
        "compare_models / cross_val_score, with a baseline": (
            lambda: small.compare_models({"ridge": ridge}, X, y),
            lambda: [cross_val_score(each, X, y, cv=folds) for each in both],
        ),
        "LSSVR's fit and 1,000 intervals / MAPIE": (
            lambda: small.LSSVR().fit(X, y).predict_interval(new),
            lambda: mapie(10).fit_conformalize(X, y).predict_interval(new),
        ),
        "The classifier's fit and 1,000 sets / MAPIE": (
            lambda: small.SmallSampleClassifier().fit(X, y > 19).predict_set(new),
            lambda: mapie_sets(X, y > 19, new),
        ),
    }
    for metric in (
        small.symmetric_percent_error,
        small.log_rmse,
        small.relative_accuracy,
    ):
        calls[f"{metric.__name__} / MAPE"] = (
            partial(metric, y, y + 1),
            partial(mean_absolute_percentage_error, y, y + 1),
        )
    return calls


def functions(options):
    """milliseconds for the other calls, by rows; the peer's over ours"""
    rows = defaultdict(dict)
    for n in 30, 300, 1000:
        for label, (ours, peer) in _calls(n).items():
            own = seconds(ours, budget=0.2)
            ratio = seconds(peer, budget=0.2) / own
            rows[label] |= {n: 1e3 * own, f"{n} ratio": ratio}
    show(rows, None)


def first_fits(options):
    """seconds for the first fit ever, and for the first in a later process"""
    rows = {}
    for name in COMPILED:
        command = [sys.executable, "-c", FIRST_FIT.format(name)]
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            rows[name] = {
                label: float(subprocess.check_output(command, env=environment))
                for label in ("compiling", "cached")
            }
    show(rows, None)


def importing(options):
    """seconds to import the package, and the scikit-learn modules that it loads"""
    listing = "import sys, sklearn_smallsample; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    theirs = ", ".join(m for m in loaded if m.startswith("sklearn.") and "._" not in m)
    times = [
        [
            float(
                subprocess.check_output(
                    [sys.executable, "-c", TIMED_IMPORT.format(names)]
                )
            )
            for names in ("sklearn_smallsample", theirs)
        ]
        for _ in range(9)
    ]
    ours, peer = np.min(times, axis=0)
    print(f"{ours:.3f} against {peer:.3f}: {ours / peer:.2f}")


if __name__ == "__main__":
    run(
        classes=classes, functions=functions, first_fits=first_fits, importing=importing
    )
