"""90% intervals on rows like the training rows, on new groups and beyond the data."""

import numpy as np
from scipy.stats import gmean, norm
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

import sklearn_smallsample as small

from .data import group_splits, grouped_tables, outward_splits, regression_tables
from .measure import cached, interval_quality, mean_interval_quality, run, show
from .peers import mapie_quality, peers

MODELS = {
    "automatic": small.SmallSampleRegressor(),
    "LSSVR": small.LSSVR(),
    "pursuit": small.ProjectionPursuitRegressor(),
    "percent": small.SymmetricPercentLinear(),
}


@cached
def process_score(X, y, splits):
    """Return the interval score of the Gaussian process's mean and SD."""
    scores = []
    for train, test in splits:
        model = peers(X.shape[1])["GP"].fit(X[train], y[train])
        mean, std = model.regressor_.predict(X[test], return_std=True)
        bounds = mean[:, None] + np.outer(std, norm.ppf([0.05, 0.95]))
        bounds = y[train].mean() + y[train].std() * bounds
        scores.append(interval_quality(bounds, y[test])[1])
    return np.mean(scores)


def _against_process(X, y, splits, groups=None):
    found, peer = {}, process_score(X, y, splits)
    for name, model in MODELS.items():
        results = []
        for train, test in splits:
            own = None if groups is None else groups[train]
            fitted = clone(model).fit(X[train], y[train], groups=own)
            results.append(interval_quality(fitted.predict_interval(X[test]), y[test]))
        found[name] = np.mean(results, axis=0) / [1, peer]
    return found


def _against_mapie(X, y):
    peer = mapie_quality(X, y)[1]
    return {k: mean_interval_quality(m, X, y) / [1, peer] for k, m in MODELS.items()}


def _report(measure, tables):
    results = Parallel(2)(delayed(measure)(*each) for each in tables.values())
    for k, title, summary in (0, "coverage", np.mean), (1, "score ratio", gmean):
        print(f"\n{title}")
        rows = [{name: pair[k] for name, pair in found.items()} for found in results]
        show(dict(zip(tables, rows, strict=True)), summary, (min, max)[k])


def alike(options):
    """rows like the training rows, against MAPIE's CV+"""
    _report(_against_mapie, regression_tables("regression" + options.suffix))


def groups(options):
    """new groups, against the Gaussian process"""
    tables = grouped_tables().items()
    _report(
        _against_process, {k: (X, y, [*group_splits(g)], g) for k, (X, y, g) in tables}
    )


def beyond(options):
    """beyond the data on the broad tables, against the Gaussian process"""
    tables = regression_tables("regression" + (options.suffix or "_broad")).items()
    cases = {k: (X, y, [*outward_splits(X, y)]) for k, (X, y) in tables}
    _report(_against_process, {k: case for k, case in cases.items() if case[2]})


if __name__ == "__main__":
    run(alike=alike, groups=groups, beyond=beyond)
