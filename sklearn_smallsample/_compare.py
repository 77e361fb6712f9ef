"""Comparing models on the same folds, with intervals that allow for their overlap."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import t as student
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import check_scoring
from sklearn.model_selection import RepeatedStratifiedKFold, check_cv
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from ._columns import as_labels
from ._numerics import Array
from ._sklearn import BaseSearchCV, _num_samples, _safe_split, _Scorer, validate_params
from ._split import GlobalShuffleKFold
from ._tasks import runner
from ._validation import generator

_LEVEL = 0.95
_REPEATS = 5
_SMALLEST_FOLD, _SMALLEST_R2_FOLD = 5, 20


@dataclass(frozen=True, repr=False, eq=False)
class ModelComparison:
    """What :func:`compare_models` found. It prints as a table.

    Attributes
    ----------
    table : dict of ndarrays
        One entry per model, the best first: "model"; "score" with its 95% bounds
        "score_low" and "score_high"; "difference" from the best with
        "difference_low" and "difference_high"; and whether it is "clearly_worse".
    scoring : str
        The metric's name. Higher is better.
    n_splits : int
        The number of splits.
    pooled : bool
        Whether the folds' predictions were scored together.
    """

    table: dict[str, Array]
    scoring: str
    n_splits: int
    pooled: bool

    @property
    def best(self) -> Any:
        """The name of the model with the highest score."""
        return self.table["model"][0]

    def to_frame(self) -> Any:
        """Return the table as a pandas DataFrame, indexed by model."""
        import pandas as pd

        return pd.DataFrame(self.table).set_index("model")

    def __repr__(self) -> str:
        def figure(name: str, i: int) -> str:
            value, low, high = (
                self.table[name + end][i] for end in ("", "_low", "_high")
            )
            return f"{value:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"

        width = np.median(self.table["score_high"] - self.table["score_low"])
        digits = int(np.clip(2 - np.floor(np.log10(width)), 0, 12)) if width > 0 else 3
        rows = [("model", self.scoring, "minus the best", "verdict")]
        for i, name in enumerate(self.table["model"]):
            verdict = "worse" if self.table["clearly_worse"][i] else "not clearly worse"
            rest = (figure("difference", i), verdict) if i else ("", "best")
            rows.append((str(name), figure("score", i), *rest))
        a, b, c, _ = (max(map(len, cells)) for cells in zip(*rows, strict=True))
        lines = [f"{r[0]:<{a}}  {r[1]:>{b}}  {r[2]:>{c}}  {r[3]}" for r in rows]
        how = "pooled over" if self.pooled else "averaged over"
        return "\n".join(
            [*lines, f"Scores {how} {self.n_splits} splits; 95% intervals."]
        )


class _Replay:
    """Answers a scorer with stored responses. Its X holds their positions."""

    def __init__(self, estimator: Any, parts: list[tuple[str, Array]], y: Array):
        self.estimator, self.classes_ = estimator, np.unique(y)
        response = partial(np.concatenate([part[1] for part in parts]).take, axis=0)
        response.__name__ = parts[0][0]  # type: ignore[attr-defined]
        setattr(self, parts[0][0], response)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def _takes_groups(estimator: Any) -> bool:
    """Return whether its own inner cross-validation asks for the groups."""
    reachable = get_config()["enable_metadata_routing"] or isinstance(
        estimator, BaseSearchCV
    )
    return reachable and bool(
        get_routing_for_object(estimator).consumes("fit", ["groups"])
    )


def _evaluate(
    named: tuple, data: tuple, split: tuple, scorer: Any, pooled: bool
) -> Any:
    """Fit on one split. Return the score or, for a pool, the response to be scored."""
    (name, estimator), (X, y, groups), (train, test) = named, data, split
    params = {}
    if groups is not None and _takes_groups(estimator):
        params["groups"] = _safe_indexing(groups, train)
    try:
        model = clone(estimator).fit(*_safe_split(estimator, X, y, train), **params)
        X_test, y_test = _safe_split(estimator, X, y, test, train)
        if not pooled:
            return scorer(model, X_test, y_test)
        method = next(
            m for m in np.atleast_1d(scorer._response_method) if hasattr(model, m)
        )
        response = np.asarray(getattr(model, method)(X_test))
    except Exception as error:
        error.add_note(f"This came from the model {name!r}.")
        raise
    if method == "predict_proba":  # A rare class may be absent from the training rows.
        response = response @ (model.classes_[:, None] == np.unique(y))
    return str(method), response


def _pooled_scores(replay: _Replay, scorer: Any, y: Array, splits: list) -> Array:
    """Return jackknife pseudo-values, one per split, whose mean is the pooled score."""
    tests = [test for _, test in splits]
    y, owner = (
        y[np.concatenate(tests)],
        np.repeat(range(len(tests)), list(map(len, tests))),
    )
    subsets = [np.flatnonzero(owner != k) for k in range(-1, len(tests))]
    whole, *without = (scorer(replay, rows, y[rows]) for rows in subsets)
    return whole + (len(tests) - 1) * (np.mean(without) - np.array(without))


def _splits(
    cv: Any, X: Any, y: Any, groups: Any, classes: bool, random_state: Any
) -> list:
    if cv is None or isinstance(cv, Integral):
        n_units = (
            _num_samples(X) if groups is None else len(set(as_labels(groups, "groups")))
        )
        kind = (
            RepeatedStratifiedKFold
            if classes and groups is None
            else GlobalShuffleKFold
        )
        seed = int(generator(random_state).integers(2**31))
        n_splits = int(cv or max(2, min(5, n_units)))
        cv = kind(n_splits=n_splits, n_repeats=_REPEATS, random_state=seed)
    splits = list(check_cv(cv).split(X, y, groups))
    if len(splits) < 2:
        raise ValueError(
            f"An interval needs at least 2 splits, and cv gave {len(splits)}."
        )
    return splits


def _table(names: list, scores: Array, splits: list) -> dict[str, Array]:
    n_train, n_test = np.mean(
        [[len(part) for part in split] for split in splits], axis=0
    )
    # Nadeau and Bengio's variance. Repeats reuse the rows, so they add no freedom.
    inflation = np.sqrt(1 / len(splits) + n_test / n_train)
    freedom = min(len(splits) - 1, max(round(n_train / n_test), 4))
    # The best is picked after the fact, so every pair of the user's models is in play.
    n_pairs = max((len(names) - 1) * (len(names) - 2) // 2, 1)
    order = np.argsort(-scores.mean(axis=1), kind="stable")
    scores, table = scores[order], {"model": np.fromiter(names, object)[order]}
    for name, values, n_tests in (
        ("score", scores, 1),
        ("difference", scores - scores[0], n_pairs),
    ):
        quantile = student.isf((1 - _LEVEL) / (2 * n_tests), freedom)
        mean, reach = (
            values.mean(axis=1),
            quantile * inflation * values.std(axis=1, ddof=1),
        )
        table |= {name: mean, f"{name}_low": mean - reach, f"{name}_high": mean + reach}
    return table | {
        "clearly_worse": table["difference_high"] < -1e-9 * np.abs(scores).max(axis=1)
    }


@validate_params(
    {
        "estimators": [Mapping],
        "cv": ["cv_object"],
        "scoring": [str, callable, None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=False,
)
def compare_models(
    estimators: Mapping[Any, Any],
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> ModelComparison:
    """Score models on the same folds, and say which differences are real.

    A model named "baseline" that predicts the mean, or the commonest class, is added.
    Intervals use Nadeau and Bengio's correction for overlapping training sets. Where
    test folds are too small to score, the folds' predictions are scored together.

    Parameters
    ----------
    estimators : dict
        The models by name: all regressors or all classifiers.
    X, y : array-like
        The data.
    groups : array-like of shape (n_samples,), default=None
        Rows that must stay on one side of every split. They also reach a search whose
        own splitter takes groups.
    cv : int, splitter or iterable, default=None
        None is 5 folds. A number of folds is shuffled and repeated 5 times. For a
        forecast, pass ``TimeSeriesSplit``.
    scoring : str or callable, default=None
        One metric, where higher is better. None is R², or accuracy for classifiers.
    n_jobs : int, default=None
        The number of joblib workers.
    random_state : int or RandomState, default=None
        Seeds the shuffles.

    Returns
    -------
    ModelComparison
        It prints as a table, and has ``to_frame()``.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import RidgeCV
    >>> from sklearn_smallsample import compare_models
    >>> X, y = load_diabetes(return_X_y=True)
    >>> compare_models({"ridge": RidgeCV()}, X, y, random_state=0).best
    'ridge'
    """
    kinds = {is_classifier(estimator) for estimator in estimators.values()}
    if len(kinds) != 1:
        raise ValueError(
            "estimators needs one or more regressors or classifiers, and not both."
        )
    if getattr(scoring, "__module__", "") == "sklearn_smallsample._metrics":
        raise ValueError("scoring is a metric. Wrap it in sklearn.metrics.make_scorer.")
    classes = kinds.pop()
    baseline = "baseline"
    while baseline in estimators:
        baseline += "*"
    X, y, groups = indexable(X, y, groups)
    # A commonest class that is refitted always turns against the rows held out.
    dummy = (
        FrozenEstimator(DummyClassifier().fit(X, y)) if classes else DummyRegressor()
    )
    models = {**estimators, baseline: dummy}
    splits = _splits(cv, X, y, groups, classes, random_state)
    scoring = scoring or ("accuracy" if classes else "r2")
    scorer = check_scoring(dummy, scoring)
    own_r2 = scoring == "r2" and (cv is None or isinstance(cv, Integral))
    smallest = _SMALLEST_R2_FOLD if own_r2 else _SMALLEST_FOLD
    # A scorer of the user's own may need the model itself, so only metrics are pooled.
    pooled = isinstance(scorer, _Scorer) and min(len(s[1]) for s in splits) < smallest
    batch = [
        (m, (X, y, groups), s, scorer, pooled) for m in models.items() for s in splits
    ]
    outcomes, scores = iter(runner(n_jobs)(_evaluate, batch)), []
    for name, model in models.items():
        own: Any = [next(outcomes) for _ in splits]
        if pooled:
            truth = np.asarray(y)
            own = _pooled_scores(_Replay(model, own, truth), scorer, truth, splits)
        if not np.isfinite(own).all():
            raise ValueError(f"The score of {name!r} is not finite on some folds.")
        scores.append(own)
    label = scoring if isinstance(scoring, str) else "score"
    return ModelComparison(
        _table(list(models), np.array(scores), splits), label, len(splits), pooled
    )
