"""What a model has to beat to be of any use."""

from collections.abc import Container, Hashable
from typing import Self

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator

from .._core import Estimator, Table
from .._core.folds import Split


class _LastValue(DummyRegressor):
    """Predicts the y of its last training row."""

    def fit(self, X: Table, y: Table) -> Self:
        return super().fit([[0]], np.asarray(y, dtype=float)[-1:])


def _runs_forward(splits: list[Split]) -> bool:
    """Return whether each split trains on rows in order, and tests on later ones."""
    return all(
        (np.diff(train) > 0).all() and train[-1] < test.min() for train, test in splits
    )


def baselines(
    X: Table, y: Table, splits: list[Split], classes: bool, taken: Container[Hashable]
) -> dict[str, Estimator]:
    """Return the baselines, under names that are not taken."""
    # A commonest class that is refitted always turns against the rows held out.
    constant = (
        FrozenEstimator(DummyClassifier().fit(X, y)) if classes else DummyRegressor()
    )
    models = {"baseline": constant}
    if not classes and _runs_forward(splits):
        models["last value"] = _LastValue()

    def free(name: str) -> str:
        return free(name + "*") if name in taken else name

    return {free(name): model for name, model in models.items()}
