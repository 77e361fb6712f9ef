"""The four papers' experiments, on public data close to their own. Needs --data."""

import sys

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import HuberRegressor, LinearRegression, RidgeCV
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_validate,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_smallsample as small

from .data import (
    WIDE_YEARBOOKS,
    dye_tables,
    hide,
    plates,
    regression_tables,
    yearbook_tables,
)
from .imputation import PEERS, peer_fill, with_gaps
from .measure import run, show
from .peers import paper_mlp


def _folder(options):
    return options.data or sys.exit("This experiment needs --data FOLDER.")


def _floored_log_rmse(y, predictions):
    return small.log_rmse(y, np.maximum(predictions, 1))


def auctions(options):
    """log RMSE by fold, then accuracy with settings chosen on the training months"""
    X, y = plates(_folder(options))
    scoring = make_scorer(_floored_log_rmse, greater_is_better=False)
    recipe = small.SGDLinearRegressor(
        learning_rate=0.01, max_iter=10, tol=None, random_state=0
    )
    shuffled, rows = small.GlobalShuffleKFold(random_state=0), {}
    default = small.SGDLinearRegressor(random_state=0)
    for label, model, cv in (
        ("published, contiguous", recipe, KFold()),
        ("published, shuffled", recipe, shuffled),
        ("defaults, contiguous", default, KFold()),
        ("defaults, shuffled", default, shuffled),
    ):
        found = cross_validate(
            model, X, y, cv=cv, scoring=scoring, return_train_score=True
        )
        rows[label] = dict(enumerate(-found["test_score"], 1)) | {
            "mean": -found["test_score"].mean(),
            "training": -found["train_score"].mean(),
        }
    show(rows, None)
    grid = {
        "batch_size": [1, 2, 3, 5, 10, 20],
        "learning_rate": [0.001, 0.005, 0.01, 0.03, 0.05, 0.1, 0.2],
        "max_iter": [1, 2, 3, 5, 10, 20, 30, 50, 100],
    }
    models = {
        "published settings": recipe,
        "published sweep": GridSearchCV(recipe, grid, cv=shuffled, scoring=scoring),
        "defaults": default,
    }
    rows = {}
    for name, model in models.items():
        predictions = model.fit(X[:-6], y[:-6]).predict(X)
        rows[name] = {
            "all months": small.relative_accuracy(y, predictions),
            "last six": small.relative_accuracy(y[-6:], predictions[-6:]),
        }
    show(rows, None)


def housing(options):
    """27 Boston rows, 4 inputs: RMSE over 200 draws, and SD over 5 seeds per draw"""
    X, y = regression_tables()["Boston"]
    X = X[:, [0, 5, 10, 11]]  # crim, rm, ptratio, lstat
    published = {
        "n_terms": 2,
        "max_terms": 4,
        "alpha": 0,
        "bass": 0,
        "extrapolation": "constant",
    }
    models = {
        "published pursuit": lambda seed: small.ProjectionPursuitRegressor(**published),
        "default pursuit": lambda seed: small.ProjectionPursuitRegressor(),
        "MLP": paper_mlp,
    }
    rows = {}
    for name, make in models.items():
        errors, spreads = [], []
        for draw in range(200):
            train, test = np.split(
                np.random.default_rng(draw).permutation(len(y)), [27]
            )
            runs = [make(s).fit(X[train], y[train]).predict(X[test]) for s in range(5)]
            errors.append(np.sqrt(np.mean((runs[0] - y[test]) ** 2)))
            spreads.append(np.std(runs - runs[0], axis=0).mean())
        rows[name] = {
            "median RMSE": np.median(errors),
            "mean RMSE": np.mean(errors),
            "SD by seed": np.mean(spreads),
        }
    show(rows, None)


def _dye_models(log):
    plain = {
        "least squares": LinearRegression(),
        "ridge": RidgeCV(),
        "Huber": HuberRegressor(),
    }
    if log:
        plain = {
            name: TransformedTargetRegressor(
                make_pipeline(FunctionTransformer(np.log), model),
                func=np.log,
                inverse_func=np.exp,
            )
            for name, model in plain.items()
        }
    return {"percent": small.SymmetricPercentLinear(log=log), **plain}


def dyes(options):
    """median test loss over 50 splits of at most 134 distinct rows, times 1000"""
    rows = {}
    for table, (X, Y) in dye_tables(_folder(options)).items():
        kept = np.random.default_rng(0).permutation(len(X))[:134]
        for log in False, True:
            losses = {}
            for seed in range(50):
                train, test = train_test_split(kept, test_size=0.2, random_state=seed)
                found = {
                    name: np.transpose(
                        [m.fit(X[train], y[train]).predict(X[test]) for y in Y.T]
                    )
                    for name, m in _dye_models(log).items()
                }
                for name, predictions in (found | {"y = x": X[test]}).items():
                    loss = small.symmetric_percent_error(Y[test], predictions)
                    losses.setdefault(name, []).append(1000 * loss)
            label = f"{table}, {'log' if log else 'linear'}"
            rows[label] = {name: np.median(values) for name, values in losses.items()}
    show(rows, None)


def yearbook(options):
    """relative error in percent on the Chinese yearbook, 10% of cells hidden"""
    truth = yearbook_tables(folder=_folder(options))[WIDE_YEARBOOKS[0]]
    errors = {}
    for seed in range(3):
        mask = hide(truth.shape, "cells", seed)
        X = with_gaps(truth, mask)
        fills = {
            method: small.KPCAImputer(method=method, random_state=0).fit_transform(X)
            for method in ("auto", "increments")
        }
        for name, fill in (
            fills | {name: peer_fill(name, X) for name in PEERS}
        ).items():
            errors.setdefault(name, []).extend(
                100 * np.abs(fill[:, 1:] / truth - 1)[mask]
            )
    show(
        {k: {"mean": np.mean(v), "median": np.median(v)} for k, v in errors.items()},
        None,
    )


if __name__ == "__main__":
    run(auctions=auctions, housing=housing, dyes=dyes, yearbook=yearbook)
