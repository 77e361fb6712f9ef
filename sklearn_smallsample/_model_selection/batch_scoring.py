"""Scoring many candidates' predictions on many folds, in as few calls as can be."""

from collections import defaultdict
from inspect import signature
from typing import NamedTuple

import numpy as np
from sklearn.base import RegressorMixin

from .._core import Array, Estimator, Table
from .._core.arrays import as_columns
from .._core.sklearn import Metric, _score
from .._lssvr.tuning import Batch
from .pooling import Replay, Response
from .trial import Scorers

type Score = float | dict[str, float]


class Scored(NamedTuple):
    """Rows of a fold that are scored: their place among its queries, y and metadata."""

    rows: slice
    y: Table
    params: dict[str, Table]


def _averages(metric: Metric) -> bool:
    """Return whether the metric is known to score each output on its own."""
    module = getattr(metric.function, "__module__", "").partition(".")[0]
    if (
        module not in ("sklearn", "sklearn_smallsample")
        or "multioutput" in metric.options
    ):
        return False
    return "multioutput" in signature(metric.function).parameters


def _score_at_once(metric: Metric, parts: list[Scored], predictions: Array) -> Array:
    """Score predictions of shape (n, n_folds, n_candidates, n_outputs).

    Folds and candidates pose as outputs, which pays the metric's overhead once.
    """
    shape = predictions.shape
    y = np.stack([np.asarray(part.y, dtype=float) for part in parts], axis=1)
    truth = as_columns(np.broadcast_to(y.reshape(*shape[:2], 1, -1), shape))
    options = {**metric.options, **parts[0].params, "multioutput": "raw_values"}
    scores = metric.function(truth, as_columns(predictions), **options)
    scores = np.broadcast_to(scores, truth.shape[1]).reshape(shape[1:])
    return metric.sign * scores.mean(axis=2)


class _RegressorReplay(Replay):
    """Also has a regressor's own score."""

    score = RegressorMixin.score


class BatchScorer(NamedTuple):
    """Gives the scores that the search's scorer would give the fitted models."""

    scorers: Scorers
    metrics: list[Metric]
    model: Estimator
    error_score: float

    def __call__(
        self, scored: list[Scored], batches: list[Batch]
    ) -> dict[int, list[Score]]:
        """Return the scores by fold and candidate."""
        together = defaultdict(list)  # Unweighted folds of one size share a call.
        for k, batch in enumerate(batches):
            _, y, params = scored[k]
            together[len(y), k if params or batch.failures else None].append(k)
        table: dict[int, list[Score]] = {}
        for folds in together.values():
            parts, own = [scored[k] for k in folds], [batches[k] for k in folds]
            found = self._all_at_once(parts, own) or map(
                self._one_by_one, parts, own, strict=True
            )
            table |= zip(folds, found, strict=True)
        return table

    def _all_at_once(
        self, parts: list[Scored], batches: list[Batch]
    ) -> list[list[Score]]:
        """Return the scores by fold and candidate, if all of them are defined."""
        if batches[0].failures or not all(map(_averages, self.metrics)):
            return []
        predictions = np.stack([b.predictions[parts[0].rows] for b in batches], axis=1)
        try:
            scores = [_score_at_once(m, parts, predictions) for m in self.metrics]
        except ValueError:  # Scoring one by one finds the culprits, and reports them.
            return []
        if not (names := self.scorers.named):
            return scores[0].tolist()
        table = np.stack(scores, axis=2).tolist()
        return [
            [dict(zip(names, each, strict=True)) for each in fold] for fold in table
        ]

    def _one_by_one(self, part: Scored, batch: Batch) -> list[Score]:
        scorer, error_score = self.scorers.together, self.error_score
        rows = np.arange(len(part.y))
        scores: list[Score] = []
        for i in range(batch.predictions.shape[1]):
            if i in batch.failures:
                scores.append(error_score)
                continue
            values = batch.predictions[part.rows, i].reshape(np.shape(part.y))
            replay = _RegressorReplay(self.model, Response("predict", values), rows)
            scores.append(
                _score(replay, rows, part.y, scorer, part.params, error_score)
            )
        return scores
