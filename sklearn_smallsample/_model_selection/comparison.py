"""Comparing models on the same folds, with intervals that allow for their overlap."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from numbers import Integral
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.model_selection import RepeatedStratifiedKFold, check_cv
from sklearn.utils import indexable

from .._core import Array, CrossValidation, Estimator, Seed, Table
from .._core.arguments import generator
from .._core.folds import Split
from .._core.sklearn import (
    _check_method_params,
    _num_samples,
    _safe_split,
    validate_params,
)
from .._core.tasks import TaskRunner
from .baselines import baselines
from .blocks import replicate_blocks
from .groups import Groups
from .pooling import Response, pooled_scores
from .report import ModelComparison
from .scoring import Measure, Scoring, measures
from .significance import ranked_table
from .splitter import GlobalShuffleKFold

_FOLDS, _REPEATS = 5, 5
# Test folds of fewer rows are pooled. R² is the noisiest metric on few rows.
_SMALLEST_FOLD, _SMALLEST_R2_FOLD = 5, 20


class _Judge(NamedTuple):
    """A measure. If it has ``methods``, their responses are kept and pooled."""

    measure: Measure
    methods: list[str]

    @classmethod
    def of(cls, measure: Measure, splits: list[Split], are_ours: bool) -> _Judge:
        """Pool small folds, unless the scorer may need the model itself."""
        smallest = _SMALLEST_R2_FOLD if are_ours and measure.is_r2 else _SMALLEST_FOLD
        is_small = min(len(split.test) for split in splits) < smallest
        return cls(
            measure, measure.metric.methods if measure.metric and is_small else []
        )


class _Contest(NamedTuple):
    """The data, and how a model is judged on it."""

    X: Table
    y: Table
    groups: Groups | None
    splits: list[Split]
    judges: list[_Judge]

    def run(self, name: Hashable, estimator: Estimator, split: Split) -> list[Table]:
        """Fit on one split. Return each judge's score, or the response to be pooled."""
        X, y, (train, test) = self.X, self.y, split
        params = self.groups.arguments(estimator, train) if self.groups else {}
        params = _check_method_params(X, params, train)
        try:
            model = clone(estimator).fit(*_safe_split(estimator, X, y, train), **params)
            X_test, y_test = _safe_split(estimator, X, y, test, train)
            return [
                Response.of(model, methods, X_test, y)
                if methods
                else measure.scorer(model, X_test, y_test)
                for measure, methods in self.judges
            ]
        except Exception as error:
            error.add_note(f"This came from the model {name!r}.")
            raise

    def scores(
        self, name: Hashable, estimator: Estimator, runs: list[list[Table]]
    ) -> Array:
        """Return a model's scores by judge and split."""
        y = np.asarray(self.y)
        scores = np.array(
            [
                pooled_scores(estimator, own, measure.scorer, y, self.splits)
                if methods
                else own
                for (measure, methods), *own in zip(self.judges, *runs, strict=True)
            ]
        )
        if not np.isfinite(scores).all():
            raise ValueError(f"The score of {name!r} is not finite on some folds.")
        return scores


def _without_column(X: Table, name: Hashable) -> tuple[Table, Array]:
    """Return X without a column, and that column."""
    is_frame = nw.dependencies.is_into_dataframe(X)
    if not (is_frame and name in (frame := nw.from_native(X, eager_only=True)).columns):
        raise ValueError(f"groups={name!r} is not the name of a column of X.")
    rest = frame[:, [j for j, other in enumerate(frame.columns) if other != name]]
    return rest.to_native(), np.fromiter(frame.get_column(name).to_list(), object)


def _own_splits(
    n_folds: int | None,
    X: Table,
    y: Table,
    groups: Groups | None,
    classes: bool,
    seed: int,
) -> Iterable[tuple[Array, Array]]:
    n_units = groups.n_groups if groups else _num_samples(X)
    n_folds = int(n_folds or max(2, min(_FOLDS, n_units)))
    blocks = groups.codes if groups else replicate_blocks(X, y, n_folds)
    options = {"n_splits": n_folds, "n_repeats": _REPEATS, "random_state": seed}
    if classes and blocks is None:
        return RepeatedStratifiedKFold(**options).split(X, y)
    if classes and not groups:
        codes = np.unique(y, return_inverse=True)[1]
        return GlobalShuffleKFold(balance="target", **options).split(X, codes, blocks)
    return GlobalShuffleKFold(replicates="split", **options).split(X, y, blocks)


@validate_params(
    {
        "estimators": [Mapping],
        "cv": ["cv_object"],
        "scoring": [str, callable, list, tuple, Mapping, None],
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
    groups: ArrayLike | Hashable | None = None,
    cv: CrossValidation = None,
    scoring: Scoring = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> ModelComparison:
    """Score models on the same folds, and say which differences are real.

    A model named "baseline" that predicts the mean, or the commonest class, is added;
    under a time-ordered splitter, so is a regressor's "last value".
    Intervals use Nadeau and Bengio's correction for overlapping training sets. Where
    test folds are too small to score, the folds' predictions are scored together.

    Parameters
    ----------
    estimators : dict
        The models by name: all regressors or all classifiers.
    X, y : array-like
        The data.
    groups : array-like of shape (n_samples,) or column name, default=None
        Rows that must stay on one side of every split. They also reach the models
        that take groups. A column that is named is taken out of X.
    cv : int, splitter or iterable, default=None
        None is 5 folds. A number of folds is shuffled and repeated 5 times, and keeps
        replicates on one side. For a forecast, pass ``TimeSeriesSplit``.
    scoring : str, callable, list or dict, default=None
        Scorers, where higher is better. The first ranks the models. None is R², or
        accuracy for classifiers.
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
    classes, are_ours = kinds.pop(), cv is None or isinstance(cv, Integral)
    if isinstance(groups, str | Integral):
        X, groups = _without_column(X, groups)
    X, y = indexable(X, y)
    grouped = Groups.of(groups, _num_samples(X))
    if are_ours:
        seed = int(generator(random_state).integers(2**31))
        pairs = _own_splits(cv, X, y, grouped, classes, seed)
    else:
        pairs = check_cv(cv).split(X, y, groups)
    if len(splits := [Split.of(*pair) for pair in pairs]) < 2:
        raise ValueError(
            f"An interval needs at least 2 splits, and cv gave {len(splits)}."
        )
    models = {**estimators, **baselines(X, y, splits, classes, estimators)}
    default = "accuracy" if classes else "r2"
    asked = measures(default if scoring is None else scoring, [*models.values()][-1])
    judges = [_Judge.of(measure, splits, are_ours) for measure in asked]
    contest = _Contest(X, y, grouped, splits, judges)
    tasks = [
        partial(contest.run, *named, s) for named in models.items() for s in splits
    ]
    runs = iter(TaskRunner(n_jobs)(tasks))
    scores = [
        contest.scores(*named, [next(runs) for _ in splits]) for named in models.items()
    ]
    table = ranked_table(
        list(models), len(estimators), asked, np.stack(scores, axis=1), splits
    )
    return ModelComparison(table, asked[0].name, len(splits), bool(judges[0].methods))
