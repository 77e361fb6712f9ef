"""Comparing models on the same folds, with intervals that allow for their overlap."""

from collections.abc import Hashable, Mapping
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import check_scoring
from sklearn.model_selection import RepeatedStratifiedKFold, check_cv
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from .._core import Estimator, Seed, Table
from .._core.arguments import generator
from .._core.folds import Split
from .._core.sklearn import (
    BaseSearchCV,
    Scorer,
    _num_samples,
    _safe_indexing,
    _safe_split,
    metric_of,
    validate_params,
)
from .._core.tasks import TaskRunner
from .._linear import metrics
from .._table.columns import as_labels
from .pooling import Response, pooled_scores
from .report import ModelComparison
from .significance import ranked_table
from .splitter import GlobalShuffleKFold

_FOLDS, _REPEATS = 5, 5
# Test folds of fewer rows are pooled. R² is the noisiest metric on few rows.
_SMALLEST_FOLD, _SMALLEST_R2_FOLD = 5, 20
_BARE_METRICS = (
    metrics.symmetric_percent_error,
    metrics.log_rmse,
    metrics.relative_accuracy,
)


def _takes_groups(estimator: Estimator) -> bool:
    """Return whether its own inner cross-validation asks for the groups."""
    reachable = get_config()["enable_metadata_routing"] or isinstance(
        estimator, BaseSearchCV
    )
    return reachable and bool(
        get_routing_for_object(estimator).consumes("fit", ["groups"])
    )


class _Trial(NamedTuple):
    """The data, and how a model is judged on it."""

    X: Table
    y: Table
    groups: Table
    scorer: Scorer
    pooled_methods: list[str]  # If there are any, responses are kept for a pool.

    def run(
        self, name: Hashable, estimator: Estimator, split: Split
    ) -> float | Response:
        """Fit on one split. Return the score, or the response to be pooled."""
        X, y, (train, test), params = self.X, self.y, split, {}
        if self.groups is not None and _takes_groups(estimator):
            params["groups"] = _safe_indexing(self.groups, train)
        try:
            model = clone(estimator).fit(*_safe_split(estimator, X, y, train), **params)
            X_test, y_test = _safe_split(estimator, X, y, test, train)
            if self.pooled_methods:
                return Response.of(model, self.pooled_methods, X_test, y)
            return self.scorer(model, X_test, y_test)
        except Exception as error:
            error.add_note(f"This came from the model {name!r}.")
            raise


def _splits(
    cv: Table, X: Table, y: Table, groups: Table, classes: bool, random_state: Seed
) -> list[Split]:
    if cv is None or isinstance(cv, Integral):
        n_units = (
            _num_samples(X) if groups is None else len(set(as_labels(groups, "groups")))
        )
        is_stratified = classes and groups is None
        kind = RepeatedStratifiedKFold if is_stratified else GlobalShuffleKFold
        seed = int(generator(random_state).integers(2**31))
        n_splits = int(cv or max(2, min(_FOLDS, n_units)))
        cv = kind(n_splits=n_splits, n_repeats=_REPEATS, random_state=seed)
    splits = [Split(*split) for split in check_cv(cv).split(X, y, groups)]
    if len(splits) < 2:
        raise ValueError(
            f"An interval needs at least 2 splits, and cv gave {len(splits)}."
        )
    return splits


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
    estimators: Mapping[Table, Estimator],
    X: Table,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cv: Table = None,
    scoring: str | Scorer | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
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
    if scoring in _BARE_METRICS:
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
    metric = metric_of(scorer)
    is_small = min(len(split.test) for split in splits) < smallest
    trial = _Trial(X, y, groups, scorer, metric.methods if metric and is_small else [])
    tasks = [partial(trial.run, *named, s) for named in models.items() for s in splits]
    outcomes, scores = iter(TaskRunner(n_jobs)(tasks)), []
    pooled = bool(trial.pooled_methods)
    for name, model in models.items():
        own: Table = [next(outcomes) for _ in splits]
        if pooled:
            own = pooled_scores(model, own, scorer, np.asarray(y), splits)
        if not np.isfinite(own).all():
            raise ValueError(f"The score of {name!r} is not finite on some folds.")
        scores.append(own)
    label = scoring if isinstance(scoring, str) else "score"
    return ModelComparison(
        ranked_table(list(models), np.array(scores), splits), label, len(splits), pooled
    )
