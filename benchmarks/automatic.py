"""SmallSampleRegressor against eight peers; compare_models by simulation."""

import numpy as np
from scipy.stats import gmean, zscore
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.parallel import Parallel, delayed

from sklearn_smallsample import SmallSampleRegressor, compare_models

from .data import regression_tables
from .measure import peak_bytes, rmse, run, seconds, show
from .peers import peer_rmse, peers

# Training rows: the list of tables, and the number of seeded splits.
SIZES = {20: ("", 10), 500: ("_large", 3), 2000: ("_large", 1)}


def _errors(X, y, **options):
    theirs = {name: peer_rmse(name, X, y, **options) for name in peers(1)}
    errors = {
        "ours": rmse(SmallSampleRegressor(), X, y, **options),
        "y standardised": rmse(SmallSampleRegressor(), X, zscore(y), **options)
        * y.std(),
    }
    return {k: error / min(theirs.values()) for k, error in (errors | theirs).items()}


def _report(tables, **options):
    found = Parallel(2)(delayed(_errors)(*each, **options) for each in tables.values())
    show(dict(zip(tables, found, strict=True)), gmean, np.median, max)


def broad(options):
    """RMSE over the best of the eight peers, on each of the 55 broad tables"""
    _report(regression_tables("regression_broad"), n_seeds=5)


def accuracy(options):
    """the same on the main tables, or on the design tables"""
    if options.design:
        _report(regression_tables("regression_design"), n_seeds=5, max_test=1000)
    else:
        _report(regression_tables("regression"))


def sizes(options):
    """RMSE over the best of eight, by the number of training rows"""
    for n, (suffix, n_seeds) in SIZES.items():
        print(f"\n{n} training rows")
        tables = regression_tables("regression" + suffix).items()
        enough = {name: (X, y) for name, (X, y) in tables if len(y) >= n + 10}
        _report(enough, n_train=n, n_seeds=n_seeds, max_test=2000)


def speed(options):
    """seconds and peak memory on 10 columns, and CatBoost's time over ours"""
    rows, model, peer = {}, SmallSampleRegressor(), peers(10)["CatBoost"]
    new = make_friedman1(100_000, random_state=1)[0]

    def first_interval(X, y):
        model.fit(X, y).predict_interval(new[:1])

    for n in (20, 100, 500, 2000):
        X, y = make_friedman1(n, noise=1, random_state=0)
        theirs = seconds(peer.fit, X, y)
        rows[n] = {
            "fit": (ours := seconds(model.fit, X, y)),
            "ratio": theirs / ours,
            "with interval": theirs / seconds(first_interval, X, y),
            "MB": peak_bytes(model.fit, X, y) / 1e6,
            "1 row": (one := seconds(model.predict, new[:1])),
            "its ratio": seconds(peer.predict, new[:1]) / one,
            "100,000 rows": seconds(model.predict, new),
        }
    show(rows, None)


class OnTwoColumns(RegressorMixin, BaseEstimator):
    """A learner that sees only the column ``first`` and the next."""

    def __init__(self, learner, first):
        self.learner, self.first = learner, first

    def fit(self, X, y):
        self.fitted_ = clone(self.learner).fit(X[:, self.first : self.first + 2], y)
        return self

    def predict(self, X):
        return self.fitted_.predict(X[:, self.first : self.first + 2])


def false_alarms(options):
    """share of 400 simulated tables on which equal models are called different"""
    ridge, tree = Ridge(), DecisionTreeRegressor(random_state=0)
    settings = {
        "ridge, 30 rows": (ridge, 30, 2, None),
        "ridge, 100 rows": (ridge, 100, 2, None),
        "ridge, 60 rows, 4 models": (ridge, 60, 4, None),
        "neighbours, 60 rows": (KNeighborsRegressor(), 60, 2, None),
        "tree, 60 rows": (tree, 60, 2, None),
        "ridge, 20 rows": (ridge, 20, 2, None),
        "ridge, 30 rows, leave-one-out": (ridge, 30, 2, LeaveOneOut()),
        "ridge, 60 rows, time series": (ridge, 60, 2, TimeSeriesSplit()),
    }
    rows = {}
    for label, (learner, n, n_models, cv) in settings.items():
        # Each model sees its own two columns, and all columns matter alike.
        models = {k: OnTwoColumns(learner, 2 * k) for k in range(n_models)}
        alarms = []
        for seed in range(400):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(n, 2 * n_models))
            y = X.sum(axis=1) + rng.normal(size=n)
            found = compare_models(models, X, y, cv=cv, random_state=seed).to_frame()
            worse = found["clearly_worse"][found.index.isin(models)]
            alarms.append(found.index[0] in models and worse.any())
        rows[label] = {"false alarms": np.mean(alarms)}
    show(rows, None)


if __name__ == "__main__":
    run(
        broad=broad,
        accuracy=accuracy,
        sizes=sizes,
        speed=speed,
        false_alarms=false_alarms,
    )
