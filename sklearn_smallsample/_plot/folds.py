"""Errors fold by fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.model_selection import KFold, cross_validate

from .._core import Array, Estimator, Seed, Table
from .._core.sklearn import Scorer, metric_of
from .._model_selection.splitter import GlobalShuffleKFold
from .canvas import Canvas, Display, literal


@dataclass(eq=False, repr=False)
class FoldErrorDisplay(Display):
    """Training and validation error of each fold, contiguous beside shuffled.

    Parameters
    ----------
    contiguous, shuffled : ndarray of shape (2, n_splits)
        The training errors above the validation errors.
    score_name : str
        The metric's name.
    """

    contiguous: Array
    shuffled: Array
    score_name: str

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Table,
        y: Table,
        *,
        n_splits: int = 5,
        scoring: str | Scorer = "neg_root_mean_squared_error",
        n_jobs: int | None = None,
        random_state: Seed = None,
        ax: Canvas = None,
    ) -> Self:
        """Cross-validate both ways and plot. A negated error is shown as the error."""
        scorer = check_scoring(estimator, scoring)
        options = {"scoring": scorer, "n_jobs": n_jobs, "return_train_score": True}
        errors, metric = [], metric_of(scorer)
        for cv in (
            KFold(n_splits),
            GlobalShuffleKFold(n_splits, random_state=random_state),
        ):
            found = cross_validate(
                estimator, X, y, cv=cv, error_score="raise", **options
            )
            scores = np.array([found["train_score"], found["test_score"]])
            errors.append(metric.sign * scores if metric else scores)
        name = getattr(metric and metric.function, "__name__", "score")
        return cls(errors[0], errors[1], name.replace("_", " ").capitalize()).plot(
            ax=ax
        )

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on new axes, on two given ones, or within a given one."""
        left, right = self._canvas(ax, 1, 2)[0]
        for panel, errors, title in (
            (left, self.contiguous, "Contiguous"),
            (right, self.shuffled, "Shuffled"),
        ):
            folds = np.arange(1, errors.shape[1] + 1)
            panel.bar(folds - 0.2, errors[0], 0.4, label="Training")
            panel.bar(folds + 0.2, errors[1], 0.4, label="Validation")
            panel.set(
                title=f"{title} (validation mean {errors[1].mean():.4g})",
                xlabel="Fold",
                xticks=folds,
            )
        ends = *left.get_ylim(), *right.get_ylim()
        for panel in left, right:
            panel.set_ylim(min(ends), max(ends))
        left.set_ylabel(self.score_name, **literal())
        right.legend()
        return self
