"""Every class beside its nearest peer: time, memory, and the cost of importing."""

import subprocess
import sys

import numpy as np
from scipy.stats import loguniform
from sklearn.datasets import make_friedman1
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import GammaRegressor, SGDRegressor
from sklearn.model_selection import KFold, RandomizedSearchCV

import sklearn_smallsample as small

from .measure import peak_bytes, run, seconds, show
from .peers import paper_mlp, peers, standardised

SHAPES = [(30, 10), (300, 10), (3000, 10), (60, 200)]
TIMED_IMPORT = (
    "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
)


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
            data = X[:n], y[:n] + 5, X[n:]
            own = _times(ours, *data)
            ratios = _times(peer, *data) / own
            row = rows[f"{n} x {p}"] = {}
            for k, what in enumerate(["fit", "1 row", f"{len(X) - n:,} rows"]):
                row |= {what: 1e3 * own[k], f"{what} ratio": ratios[k]}
            row["fit MB"] = peak_bytes(ours.fit, *data[:2]) / 1e6
            row["answer MB"] = peak_bytes(_answer(ours), data[2]) / 1e6
        print(f"\n{label}")
        show(rows, None)


def others(options):
    """milliseconds for the splitter, and for the pursuit's projections"""
    rows = {}
    for n, p in SHAPES:
        X, y = make_friedman1(n, p, noise=1, random_state=0)
        splitters = {
            "GlobalShuffleKFold": small.GlobalShuffleKFold(),
            "KFold": KFold(shuffle=True),
        }
        row = {
            k: 1e3 * seconds(lambda cv, X: list(cv.split(X)), cv, X)
            for k, cv in splitters.items()
        }
        model = small.ProjectionPursuitRegressor().fit(X, y)
        rows[f"{n} x {p}"] = row | {"transform": 1e3 * seconds(model.transform, X)}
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
    run(classes=classes, others=others, importing=importing)
