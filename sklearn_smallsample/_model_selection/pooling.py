"""Scoring responses that were computed earlier, and those of all folds together."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import Tags, get_tags

from .._core import Array, Estimator, Table
from .._core.folds import Split
from .._core.sklearn import Scorer


class Response(NamedTuple):
    """What a method of a model gave for some rows."""

    method: str
    values: Array

    @classmethod
    def of(cls, model: Estimator, methods: list[str], X: Table, y: Table) -> Response:
        """Call the first of the methods that the model has. y is that of all rows."""
        method = next(name for name in methods if hasattr(model, name))
        values = np.asarray(getattr(model, method)(X))
        if method == "predict_proba":  # A rare class may be absent from training.
            values = values @ (model.classes_[:, None] == np.unique(y))
        return cls(method, values)


class Replay:
    """Answers a scorer with a stored response. Its X holds positions in that."""

    def __init__(self, estimator: Estimator, response: Response, y: Array):
        self.estimator, self.classes_ = estimator, np.unique(y)

        def respond(rows: Array) -> Array:
            return response.values[rows]

        respond.__name__ = response.method
        setattr(self, response.method, respond)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def pooled_scores(
    estimator: Estimator,
    responses: list[Response],
    scorer: Scorer,
    y: Array,
    splits: list[Split],
) -> Array:
    """Return jackknife pseudo-values, one per split, whose mean is the pooled score."""
    values = np.concatenate([response.values for response in responses])
    replay = Replay(estimator, Response(responses[0].method, values), y)
    tests = [split.test for split in splits]
    truth = y[np.concatenate(tests)]
    owner = np.repeat(range(len(tests)), list(map(len, tests)))
    subsets = [np.flatnonzero(owner != k) for k in range(-1, len(tests))]
    whole, *without = (scorer(replay, rows, truth[rows]) for rows in subsets)
    return whole + (len(tests) - 1) * (np.mean(without) - np.array(without))
