"""The classifier that needs no tuning."""

from collections.abc import Hashable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import check_consistent_length

from .._core import Array, Seed, Table
from .._core.arguments import check_level, check_size
from .._core.arrays import reciprocal
from .._core.estimator import fit_method, on_demand
from .._core.inputs import check_weights
from .._core.sklearn import StrOptions
from .._core.tasks import FitReport, TaskRunner, fit_runner
from .._predictive.conformal import upper_bound
from .._table.classes import read_classes
from .class_model import fit_classes
from .estimator import BlendEstimator

MAX_CLASSES = 30


class SmallSampleClassifier(ClassifierMixin, BlendEstimator):
    """Calibrated probabilities from a blend of models, with nothing to tune.

    X may hold text, categories, booleans, dates and gaps, and y text, booleans or whole
    numbers. The limits are 5,000 rows, 5,000 columns and 30 classes.

    Parameters
    ----------
    class_weight : dict, "balanced" or None, default=None
        Multiplies each class's odds, as if it were that much more common. The
        probabilities are then no longer calibrated to the training rows.
    n_jobs : int, default=None
        The number of joblib workers.
    random_state : int, RandomState or None, default=0
        Seeds the trees and the folds of ``cv_probabilities_``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    weights_ : dict
        The weight of each member, and of the "base rates", by name.
    cv_probabilities_ : ndarray of shape (n_samples, n_classes)
        Each row's probabilities by a refit of all the members and their weights without
        its fold, which holds its group or its replicates too.
    columns_ : dict
        How each column was read, as in :class:`SmallSampleRegressor`.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn_smallsample import SmallSampleClassifier
    >>> X, y = make_classification(200, 6, class_sep=2, random_state=0)
    >>> model = SmallSampleClassifier().fit(X[:50], y[:50])
    >>> model.score(X[50:], y[50:]) > 0.9
    True
    >>> model.predict_set(X[50:]).shape
    (150, 2)
    """

    _parameter_constraints = {
        "class_weight": [dict, StrOptions({"balanced"}), None],
        **BlendEstimator._parameter_constraints,
    }
    _for_many_rows = "HistGradientBoostingClassifier"

    def __init__(
        self,
        *,
        class_weight: dict[Hashable, float] | str | None = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ):
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    @fit_method
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the members and their weights.

        With ``groups``, a label per row, the model is for rows of a new group. In
        a table of counts, give them as ``sample_weight``.
        """
        columns, (labels, codes) = self._columns(X, y), read_classes(y)
        check_consistent_length(range(columns[0].n_rows), codes)
        weights = check_weights(sample_weight, len(codes))
        advice = "Merge the rare ones, or use SmallSampleRegressor if y is an amount."
        check_size(self, len(labels), MAX_CLASSES, "classes", advice)
        if not np.ptp(present := codes[weights > 0]):
            raise ValueError(
                f"y holds only one class, {labels.tolist()[present[0]]!r}, among the "
                "rows that have any weight. There is nothing to tell it from."
            )
        self.classes_, tilt = labels, self._tilt(labels, codes, weights)
        with fit_runner(FitReport.of(self, X, y, sample_weight), 1) as run:
            Y = np.eye(len(labels))[codes]
            rows = self._learn_table(X, columns, Y, weights, groups)
            model, self.weights_ = fit_classes(rows, tilt, self._seed(), run)
            self._keep([model], rows)
        return self

    def _tilt(self, labels: Array, codes: Array, weights: Array) -> Array:
        if self.class_weight == "balanced":
            return reciprocal(np.bincount(codes, weights / weights.sum()))
        given = self.class_weight if isinstance(self.class_weight, dict) else {}
        # A training fold may lack a class, so a spare name alone is no mistake.
        names = labels.tolist()
        if (unknown := given.keys() - names) and set(names) - given.keys():
            raise ValueError(
                f"class_weight names {unknown.pop()!r}, which is none of {names}."
            )
        tilt = np.array([given.get(name, 1) for name in names], dtype=float)
        if not (np.isfinite(tilt).all() and tilt.min() >= 0 and tilt.any()):
            raise ValueError(
                "class_weight must be finite, not negative and not all zero, got "
                f"{self.class_weight!r}."
            )
        return tilt / tilt.max()

    def predict_proba(self, X: Table) -> Array:
        """Return one column for each of ``classes_``. No value is exactly 0 or 1."""
        return self._predict(self._read(X))

    def predict_log_proba(self, X: Table) -> Array:
        """Return the logs of ``predict_proba``."""
        return np.log(self.predict_proba(X))

    def predict(self, X: Table) -> Array:
        """Return the most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_set(self, X: Table, confidence_level: float = 0.9) -> Array:
        """Return booleans of shape (n, n_classes): the classes not ruled out.

        The sets hold the true class for this share of the rows, on average over all the
        classes: a rare one can be missed nearly always. They are never empty, and are
        full if the rows are too few for the level. The first call runs the refits.
        """
        check_level(confidence_level)
        found, (model,) = self.predict_proba(X), self._outputs
        held_out = model.finish(
            model.uncertainty.held_out(TaskRunner(self.n_jobs)).mean
        )
        data = model.uncertainty.observations.dataset
        scores = 1 - (held_out * data.Y).sum(axis=1)
        is_in = 1 - found <= upper_bound(scores, confidence_level, data.weights) + 1e-12
        return is_in | (found == found.max(axis=1, keepdims=True))

    @on_demand
    def cv_probabilities_(self) -> Array:
        """Computed on first use, since they take up to ten refits."""
        return self._held_out()
