"""Scoring candidates for an LSSVR, alone or last in a pipeline, on prepared folds."""

import time
from typing import NamedTuple

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from .._core import Array, Estimator
from .._core.folds import Split
from .._core.sklearn import (
    BaseSearchCV,
    FitResult,
    Metric,
    _check_method_params,
    _num_samples,
    _safe_indexing,
    metric_of,
)
from .._lssvr.fold import Fold
from .._lssvr.tuning import Tuner
from .._optimize.space import Candidate
from .batch_scoring import BatchScorer, Scored
from .groups import group_parameters
from .trial import Trial

_CACHE_BYTES = 2**30  # The most that the folds' distances may take between generations.
_THREADED_ROWS = 250  # Up to here, handing work to threads costs more than it saves.


class _Anatomy(NamedTuple):
    """The steps before the last, the last, and how its parameters' names begin."""

    head: Pipeline | None
    model: Estimator
    prefix: str


def _dissect(estimator: Estimator) -> _Anatomy:
    if type(estimator) is not Pipeline:
        return _Anatomy(None, estimator, "")
    name, model = estimator.steps[-1]
    return _Anatomy(estimator[:-1] if len(estimator) > 1 else None, model, f"{name}__")


def suits_fast_path(estimator: Estimator, names: list[str]) -> bool:
    """Return whether these are parameters of an ``LSSVR`` that ends the estimator."""
    _, model, prefix = _dissect(estimator)
    own = [n.removeprefix(prefix) if n.startswith(prefix) else "" for n in names]
    return Tuner.serves(model, own)


class FastPath:
    """Gives the results that real fits would, failures included."""

    def __init__(self, search: BaseSearchCV, trial: Trial, metrics: list[Metric]):
        self.search, self.trial = search, trial
        self.head, model, self.prefix = _dissect(search.estimator)
        self.tuner = Tuner(model, must_fit=search.error_score == "raise")
        self.roles = ["test_scores", "train_scores"][: 1 + search.return_train_score]
        n_rows = _num_samples(trial.X)
        keeps = 16 * len(trial.splits) * n_rows**2 < _CACHE_BYTES
        self.folds = [self._prepare(split, keeps) for split in trial.splits]
        self.scored = [self._scored(split) for split in trial.splits]
        self.scorer = BatchScorer(trial.scorers, metrics, model, search.error_score)
        self.is_threaded = n_rows > _THREADED_ROWS

    @classmethod
    def of(
        cls, search: BaseSearchCV, trial: Trial, names: list[str]
    ) -> FastPath | None:
        """Return the fast path of a search over these parameters, if it has one."""
        head, _, prefix = _dissect(search.estimator)
        scorers = trial.scorers.named.values() or [trial.scorers.together]
        metrics = [metric_of(scorer, own_score_is_r2=True) for scorer in scorers]
        # Routing can give each of several metrics other weights.
        is_routed = trial.scorers.named and get_config()["enable_metadata_routing"]
        serves = (
            suits_fast_path(search.estimator, names)
            and trial.y is not None
            and all(metric and metric.methods == ["predict"] for metric in metrics)
            and set(trial.fit_params) <= {f"{prefix}sample_weight"}
            and set(trial.score_params) <= (set() if is_routed else {"sample_weight"})
            and not (trial.groups and group_parameters(head))
            and search.verbose < 2
        )
        try:
            return cls(search, trial, list(filter(None, metrics))) if serves else None
        except (
            ValueError
        ):  # Real fits report a fold that is refused, as error_score says.
            return None

    def _queries(self, split: Split) -> list[Array]:
        return [split.test, split.train][: len(self.roles)]

    def _prepare(self, split: Split, keeps: bool) -> Fold:
        trial = self.trial
        X, y = (_safe_indexing(a, split.train) for a in (trial.X, trial.y))
        queries = [_safe_indexing(trial.X, rows) for rows in self._queries(split)]
        if self.head is not None:
            X = (head := clone(self.head)).fit_transform(X, y)
            queries = [head.transform(rows) for rows in queries]
        given = trial.fit_arguments(self.tuner.model, split.train)
        given = {name.removeprefix(self.prefix): value for name, value in given.items()}
        params = _check_method_params(trial.X, given, split.train)
        return self.tuner.fold(X, y, params, queries, keeps)

    def _scored(self, split: Split) -> list[Scored]:
        trial, start, parts = self.trial, 0, []
        for rows in self._queries(split):
            params = _check_method_params(trial.X, trial.score_params, rows)
            y = _safe_indexing(trial.y, rows)
            parts.append(Scored(slice(start, start := start + len(rows)), y, params))
        return parts

    def score(self, candidates: list[Candidate]) -> list[FitResult] | None:
        """Return a result per candidate and fold, or None if one is not ours to fit."""
        own = [
            {k.removeprefix(self.prefix): v for k, v in c.items()} for c in candidates
        ]
        if (settings := self.tuner.settings(own)) is None:
            return None
        if self.is_threaded:
            tasks = (delayed(self.tuner.predict)(fold, settings) for fold in self.folds)
            batches = Parallel(self.search.n_jobs, prefer="threads")(tasks)
        else:
            batches = [self.tuner.predict(fold, settings) for fold in self.folds]
        start = time.perf_counter()
        scores = {
            role: self.scorer([parts[r] for parts in self.scored], batches)
            for r, role in enumerate(self.roles)
        }
        score_time = (time.perf_counter() - start) / (len(candidates) * len(batches))
        return [
            {"fit_error": batch.failures.get(i), "fit_time": batch.seconds}
            | {"score_time": score_time}
            | {role: table[k][i] for role, table in scores.items()}
            for i in range(len(candidates))
            for k, batch in enumerate(batches)
        ]
