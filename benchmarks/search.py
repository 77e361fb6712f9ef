"""PSOSearchCV against RandomizedSearchCV and Optuna; the effect of balanced folds."""

import time

import numpy as np
import optuna
from scipy.stats import loguniform
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, RandomizedSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_smallsample import LSSVR, GlobalShuffleKFold, PSOSearchCV

from .data import regression_tables, splits
from .measure import run, seconds, show

RANGES = {"C": (1e-2, 1e6), "gamma": (1e-5, 10)}
SPACE = {name: loguniform(*ends) for name, ends in RANGES.items()}
RIDGE_SPACE = {"alpha": loguniform(1e-6, 100), "gamma": SPACE["gamma"]}


def _per_candidate(search, X, y):
    return seconds(search.fit, X, y) / len(search.cv_results_["params"])


def speed(options):
    """time per candidate on 5 folds, against RandomizedSearchCV(KernelRidge)"""
    rows, ridge = {}, KernelRidge(kernel="rbf")
    shared = {"refit": False, "random_state": 0}
    for n, generations in ((30, 10), (100, 10), (300, 5), (1000, 2)):
        X, y = make_friedman1(n, noise=1, random_state=0)
        X = StandardScaler().fit_transform(X)  # Only times are taken from these fits.
        searches = (
            RandomizedSearchCV(ridge, RIDGE_SPACE, n_iter=20 * generations, **shared),
            PSOSearchCV(LSSVR(), SPACE, n_iter=generations, **shared),
            PSOSearchCV(ridge, RIDGE_SPACE, n_iter=generations, **shared),
        )
        peer, fast, general = (_per_candidate(search, X, y) for search in searches)
        rows[n] = {
            "fast, ms": 1e3 * fast,
            "peer / fast": peer / fast,
            "general / peer": general / peer,
        }
    show(rows, None)


def _tpe(X, y, shared, **budget):
    def objective(trial):
        found = {k: trial.suggest_float(k, *v, log=True) for k, v in RANGES.items()}
        return -cross_val_score(LSSVR(**found), X, y, **shared).mean()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, **budget)
    return study.best_value


def quality(options):
    """best cross-validated MSE over the swarm's: in its time, and at 100 candidates"""
    rows = {}
    shared = {"cv": KFold(5), "scoring": "neg_mean_squared_error"}
    for table, data in regression_tables("regression" + options.suffix).items():
        X, y, *_ = next(splits(*data))
        swarm = PSOSearchCV(LSSVR(), SPACE, random_state=0, **shared)
        start = time.perf_counter()
        full = -swarm.fit(X, y).best_score_
        elapsed = time.perf_counter() - start
        short = -swarm.set_params(n_iter=5).fit(X, y).best_score_
        random = RandomizedSearchCV(
            LSSVR(), SPACE, n_iter=100, random_state=0, **shared
        )
        random.fit(X, y)
        spent = time.perf_counter() - start - elapsed
        in_time = max(1, min(100, int(100 * elapsed / spent)))
        random_errors = -random.cv_results_["mean_test_score"]
        rows[table] = {
            "seconds": elapsed,
            "TPE, same time": _tpe(X, y, shared, timeout=elapsed) / full,
            "random, same time": random_errors[:in_time].min() / full,
            "TPE, 100": _tpe(X, y, shared, n_trials=100) / short,
            "random, 100": random_errors.min() / short,
        }
    show(rows)


def balance(options):
    """SD of a ridge's RMSE between folds, and of its mean, over plain shuffling's"""
    rows, model = {}, make_pipeline(StandardScaler(), Ridge())
    for table, data in regression_tables("regression" + options.suffix).items():
        X, y, *_ = next(splits(*data))
        spread = {}
        for kind in (None, "target", "atypical"):
            cv = GlobalShuffleKFold(n_repeats=40, balance=kind, random_state=0)
            scoring = "neg_root_mean_squared_error"
            scores = cross_val_score(model, X, y, cv=cv, scoring=scoring).reshape(-1, 5)
            spread[kind] = np.array([scores.std(axis=1).mean(), scores.mean(1).std()])
        rows[table] = {
            f"{kind}, {what}": ratio
            for kind in ("target", "atypical")
            for what, ratio in zip(
                ("folds", "repeats"), spread[kind] / spread[None], strict=True
            )
        }
    show(rows)


if __name__ == "__main__":
    run(speed=speed, quality=quality, balance=balance)
