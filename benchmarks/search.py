"""PSOSearchCV against RandomizedSearchCV and Optuna; the effect of balanced folds."""

import time

import numpy as np
import optuna
from scipy.stats import gmean, loguniform, randint, uniform
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.feature_selection import SelectPercentile, f_regression
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, RandomizedSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVR

from sklearn_smallsample import LSSVR, GlobalShuffleKFold, PSOSearchCV

from .data import regression_tables, splits
from .measure import cached, run, seconds, show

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
            PSOSearchCV(
                ridge, RIDGE_SPACE, surrogate=False, n_iter=generations, **shared
            ),
        )
        peer, fast, general = (_per_candidate(search, X, y) for search in searches)
        rows[n] = {
            "fast, ms": 1e3 * fast,
            "peer / fast": peer / fast,
            "general / peer": general / peer,
        }
    show(rows, None)


class _Bowl(BaseEstimator):
    """Costs nothing, and scores best when all its weights are 0.3."""

    def fit(self, X, y):
        return self

    def set_params(self, **weights):
        self.weights_ = np.array(list(weights.values()))
        return self

    def score(self, X, y):
        return -np.sum((self.weights_ - 0.3) ** 2)


PROBLEMS = {
    "SVR": (
        make_pipeline(StandardScaler(), SVR(max_iter=20_000)),
        {
            "svr__C": loguniform(1e-2, 1e3),
            "svr__gamma": loguniform(1e-4, 10),
            "svr__epsilon": loguniform(1e-3, 1),
        },
    ),
    "boosting": (
        GradientBoostingRegressor(n_estimators=40, random_state=0),
        {
            "learning_rate": loguniform(0.01, 1),
            "max_depth": randint(1, 7),
            "min_samples_leaf": randint(1, 21),
            "subsample": uniform(0.3, 0.7),
            "max_features": uniform(0.1, 0.9),
        },
    ),
    "pipeline": (
        Pipeline(
            [
                ("scale", StandardScaler()),
                ("select", SelectPercentile(f_regression)),
                ("model", KNeighborsRegressor()),
            ]
        ),
        {
            "scale": [StandardScaler(), MinMaxScaler(), RobustScaler(), "passthrough"],
            "select__percentile": randint(25, 101),
            "model__n_neighbors": randint(1, 21),
            "model__weights": ["uniform", "distance"],
            "model__p": [1, 2],
        },
    ),
}
SHARED = {"cv": KFold(5), "scoring": "neg_mean_squared_error"}


def _suggest(trial, name, values):
    if isinstance(values, list):
        return values[trial.suggest_categorical(name, range(len(values)))]
    if values.dist.name == "randint":
        return trial.suggest_int(name, *values.support())
    return trial.suggest_float(
        name, *values.support(), log=values.dist.name != "uniform"
    )


def _tpe(model, space, X, y, seed=0, **budget):
    """Return the least cross-validated MSE after each of Optuna's trials."""

    def objective(trial):
        found = {name: _suggest(trial, name, values) for name, values in space.items()}
        return -cross_val_score(clone(model).set_params(**found), X, y, **SHARED).mean()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, **budget)
    return np.fmin.accumulate(np.array([trial.value for trial in study.trials], float))


@cached
def tpe_errors(problem, X, y, seed):
    """Return TPE's least errors on one of the problems, over 100 trials."""
    return _tpe(*PROBLEMS[problem], X, y, seed, n_trials=100)


def tuning_tables(options):
    """Yield each table's name and 100 rows, with y on the scale that SVR expects."""
    for table, data in regression_tables("regression" + options.suffix).items():
        X, y, *_ = next(splits(*data))
        yield table, X, y / y.std()


def surrogate(options):
    """best cross-validated MSE after 50 candidates, over TPE's after 100 and 50"""
    rows = {}
    for seed, (table, X, y) in enumerate(tuning_tables(options)):
        row = rows[table] = {}
        for problem, (model, space) in PROBLEMS.items():
            search = PSOSearchCV(
                model, space, max_candidates=50, random_state=seed, **SHARED
            )
            ours, peer = -search.fit(X, y).best_score_, tpe_errors(problem, X, y, seed)
            row |= {f"{problem}, {k}": ours / peer[k - 1] for k in (100, 50)}
    show(rows, gmean, np.median)


def overhead(options):
    """milliseconds a candidate that the surrogate adds, by the number of parameters"""
    X, y = make_friedman1(30, random_state=0)
    rows = {}
    for count in 2, 5, 10:
        weights = {f"w{k}": uniform() for k in range(count)}
        search = PSOSearchCV(_Bowl(), weights, cv=2, patience=None, random_state=0)
        plain = clone(search).set_params(surrogate=False, max_candidates=60)
        rows[count] = {
            "ms": 1e3 * (_per_candidate(search, X, y) - _per_candidate(plain, X, y))
        }
    show(rows, None)


def quality(options):
    """best cross-validated MSE over the swarm's: in its time, and at 100 candidates"""
    rows = {}
    for table, data in regression_tables("regression" + options.suffix).items():
        X, y, *_ = next(splits(*data))
        swarm = PSOSearchCV(LSSVR(), SPACE, random_state=0, **SHARED)
        start = time.perf_counter()
        full = -swarm.fit(X, y).best_score_
        elapsed = time.perf_counter() - start
        short = -swarm.set_params(n_iter=5).fit(X, y).best_score_
        random = RandomizedSearchCV(
            LSSVR(), SPACE, n_iter=100, random_state=0, **SHARED
        )
        random.fit(X, y)
        spent = time.perf_counter() - start - elapsed
        in_time = max(1, min(100, int(100 * elapsed / spent)))
        random_errors = -random.cv_results_["mean_test_score"]
        rows[table] = {
            "seconds": elapsed,
            "TPE, same time": _tpe(LSSVR(), SPACE, X, y, timeout=elapsed)[-1] / full,
            "random, same time": random_errors[:in_time].min() / full,
            "TPE, 100": _tpe(LSSVR(), SPACE, X, y, n_trials=100)[-1] / short,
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
    run(
        speed=speed,
        quality=quality,
        surrogate=surrogate,
        overhead=overhead,
        balance=balance,
    )
