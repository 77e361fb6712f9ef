"""explain on simulated tables; suggest on a pool of reactions and on test functions."""

from itertools import product
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from scipy.stats import uniform
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.utils.parallel import Parallel, delayed

import sklearn_smallsample as small

from .data import regression_tables, splits
from .measure import run, seconds, show

MODELS = {
    "automatic": small.SmallSampleRegressor,
    "LSSVR": small.LSSVR,
    "classifier": small.SmallSampleClassifier,
}


def _repeated(trial, count, *arguments):
    return np.array(
        Parallel(2)(delayed(trial)(seed, *arguments) for seed in range(count))
    )


def _verdicts(found):
    return found.table["matters"][found.table["column"].astype(int).argsort()]


def _alarms(seed, name, n, is_grouped):
    """Columns 0 and 1 matter. 2 is correlated 0.8 with 0, and 3 with nothing."""
    rng = np.random.default_rng(seed)
    X, noise, groups = rng.normal(size=(n, 4)), rng.normal(size=n), None
    X[:, 2] = 0.8 * X[:, 0] + 0.6 * X[:, 2]
    if is_grouped:
        groups = np.arange(n) // 5
        X[:, 3], noise = X[groups, 3], 0.7 * (noise + rng.normal(size=n)[groups])
    y = 1.5 * X[:, 0] + np.sin(2 * X[:, 1]) + noise
    model = MODELS[name]().fit(X, y > 0 if name == "classifier" else y, groups=groups)
    return _verdicts(small.explain(model))


def false_alarms(options):
    """how often each column matters, on 100 simulated tables"""
    settings = [("automatic", n, False) for n in (40, 200)] + [("automatic", 60, True)]
    settings += [("LSSVR", n, False) for n in (40, 200)] + [("classifier", 60, False)]
    columns = "strong", "weak", "idle, correlated", "idle"
    rates = {
        str(each): _repeated(_alarms, 100, *each).mean(axis=0) for each in settings
    }
    show({k: dict(zip(columns, v, strict=True)) for k, v in rates.items()}, None)


def _detection(seed, name):
    rng, curves = np.random.default_rng(seed), (np.square, lambda b: 0.8 * b)
    X = rng.uniform(-2, 2, (80, 6))
    y = curves[0](X[:, 0]) + curves[1](X[:, 1]) + rng.normal(size=80)
    found, covered, widths = small.explain(MODELS[name]().fit(X, y)), [], []
    for j, curve in enumerate(curves):
        values, _, low, high = found.effect(j)
        truth = curve(values) - curve(X[:, j]).mean()
        covered.append(np.mean((low <= truth) & (truth <= high)))
        widths.append(np.mean(high - low))
    matters = _verdicts(found)
    return [matters[:2].all(), matters[2:].mean(), *covered, np.mean(widths)]


def detection(options):
    """80 rows of y = a² + 0.8 b + noise, beside four idle columns; 100 tables"""
    columns = "both found", "idle found", "a covered", "b covered", "band width"
    means = {
        k: _repeated(_detection, 100, k).mean(axis=0) for k in ("automatic", "LSSVR")
    }
    show({k: dict(zip(columns, v, strict=True)) for k, v in means.items()}, None)


def _campaign(seed, pool):
    X, y = pool.drop(columns="yield"), pool["yield"]
    tried = list(pool.sample(5, random_state=seed).index)
    for _ in range(5):
        model = small.SmallSampleRegressor().fit(X.loc[tried], y[tried])
        tried += list(small.suggest(model, X.drop(tried), 5).rows.index)
    return y[tried[:20]].max(), y[tried].max()


def arylation(options):
    """the mean best yield over 50 campaigns, and over 150 more; needs --data"""
    if options.data:
        best = _repeated(
            _campaign, 200, pd.read_csv(Path(options.data) / "arylation_pool.csv")
        )
        parts = {"first 50": best[:50], "other 150": best[50:]}
        show(
            {
                k: dict(zip((20, 30), v.mean(axis=0), strict=True))
                for k, v in parts.items()
            },
            None,
        )


def _outlooks(X, y, n, goal):
    """Return for each pick: whether it was covered, its chance, and whether it won."""
    found, sign = [], 1 if goal == "max" else -1
    for X_old, y_old, X_new, y_new in splits(X, y, n_train=n, n_seeds=3, max_test=500):
        picks = small.suggest(small.LSSVR().fit(X_old, y_old), X_new, 2, goal)
        truth = y_new[picks.positions]
        covered = (picks.low <= truth) & (truth <= picks.high)
        found.append(np.c_[covered, picks.chance, sign * truth > max(sign * y_old)])
    return np.vstack(found)


def outlook(options):
    """the coverage of the picks' 90% intervals, and their chances; broad tables"""
    rows, tables = {}, regression_tables("regression_broad").values()
    for n, goal in product((6, 12, 25, 50), ("max", "min")):
        found = [_outlooks(X, y, n, goal) for X, y in tables if len(y) >= n + 25]
        means = np.vstack(found).mean(axis=0)
        rows[n, goal] = dict(zip(("covered", "chance", "won"), means, strict=True))
    show(rows, None)


def branin(U):
    """Return Branin's function on the unit square, less its minimum."""
    a, b = 15 * U[:, 0] - 5, 15 * U[:, 1]
    bowl = (b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6) ** 2
    return bowl + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10 - 0.397887


def hartmann(U):
    """Return Hartmann's function of six inputs, less its minimum."""
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    squares = (widths * (U[:, None] - np.divide(centres, 1e4)) ** 2).sum(axis=2)
    return 3.32237 - np.exp(-squares) @ [1, 1.2, 3, 3.2]


def _regret(seed, function, p, noise, batch):
    rng = np.random.default_rng(seed)
    y = function(X := rng.random((5, p))) + noise * rng.normal(size=5)
    while len(y) < 30:
        model, ranges = small.LSSVR().fit(X, y), dict.fromkeys(range(p), uniform())
        new = small.suggest(model, ranges, batch, "min", random_state=len(y)).rows
        X, y = np.r_[X, new], np.r_[y, function(new) + noise * rng.normal(size=batch)]
    return function(X).min()


def _tpe_regret(seed, function, p, noise):
    rng, values = np.random.default_rng(seed), []

    def objective(trial):
        point = [trial.suggest_float(str(j), 0, 1) for j in range(p)]
        values.append(function(np.array([point]))[0])
        return values[-1] + noise * rng.normal()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(
        objective, 30
    )
    return min(values)


def regret(options):
    """the least true value among 30 noisy evaluations, over TPE's; 160 runs"""
    rows = {}
    for each in (
        (branin, 2, 0.5),
        (branin, 2, 3.0),
        (hartmann, 6, 0.05),
        (hartmann, 6, 0.15),
    ):
        theirs = _repeated(_tpe_regret, 160, *each)
        row = rows[f"{each[0].__name__}, noise {each[2]}"] = {"TPE": theirs.mean()}
        for batch in 1, 5:
            ours = _repeated(_regret, 160, *each, batch)
            row[f"by {batch}: mean"] = ours.mean() / theirs.mean()
            row[f"by {batch}: median"] = np.median(ours) / np.median(theirs)
    show(rows, None)


def _tpe_suggestions(X, y):
    """Return five suggestions of Optuna's TPE, after these trials."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = {
        str(j): optuna.distributions.FloatDistribution(0, 1) for j in range(X.shape[1])
    }
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    for row, value in zip(X, y, strict=True):
        params = dict(zip(space, row, strict=True))
        study.add_trial(
            optuna.create_trial(params=params, distributions=space, value=value)
        )
    return [study.ask(space) for _ in range(5)]


def _permutations(X, y):
    forest = RandomForestRegressor(random_state=0).fit(X[::2], y[::2])
    return permutation_importance(forest, X[1::2], y[1::2], random_state=0)


def speed(options):
    """seconds on 10 columns, beside a forest's permutation importance and TPE"""
    rows, ranges = {}, dict.fromkeys(range(10), uniform())
    pool = make_friedman1(100_000, random_state=1)[0]
    for n in 30, 100, 500:
        X, y = make_friedman1(n, noise=1, random_state=0)
        model = small.SmallSampleRegressor().fit(X, y)
        found = small.explain(model)
        rows[n] = {
            "fit": seconds(model.fit, X, y),
            "explain": seconds(small.explain, model),
            "explain LSSVR": seconds(small.explain, small.LSSVR().fit(X, y)),
            "permutation": seconds(_permutations, X, y),
            "effect": seconds(found.effect, 0),
            "5 of 2,000": seconds(small.suggest, model, pool[:2000], 5),
            "5 of 100,000": seconds(small.suggest, model, pool, 5),
            "5 from ranges": seconds(small.suggest, model, ranges, 5),
            "TPE": seconds(_tpe_suggestions, X, y),
        }
    show(rows, None)


if __name__ == "__main__":
    run(
        false_alarms=false_alarms,
        detection=detection,
        arylation=arylation,
        outlook=outlook,
        regret=regret,
        speed=speed,
    )
