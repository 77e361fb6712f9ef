"""The user's rows as a blend takes them, and what leads back from a blend to them."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._core import Array
from .._core.dataset import Dataset
from .._predictive.model import PredictiveModel
from .._predictive.prediction import Prediction
from .._predictive.replicates import BlockEffects, Columns, Observations, observations


class Output(NamedTuple):
    """One output's rows as they were read, with their features and kinds of column."""

    table: Dataset
    features: Array
    columns: Columns

    @property
    def is_grouped(self) -> bool:
        """Whether the user gave the blocks."""
        return self.table.blocks is not None

    def observations(self, kept: Array | bool = True) -> Observations:
        """Find the blocks among the kept rows as they were read, and give features."""
        table = replace(self.table, weights=self.table.weights * kept)
        rows = observations(table, self.columns)
        return rows._replace(
            dataset=rows.dataset.with_features(self.features[rows.source])
        )


def known_effects(
    rows: Observations, predict: Callable[[Array], Prediction]
) -> BlockEffects | None:
    """Return what a model leaves over in each block of replicates, if there are any."""
    if rows.replicates is None:
        return None
    data = rows.dataset
    return BlockEffects.of(rows.replicates, data.Y - predict(data.X).mean, data.weights)


@dataclass(frozen=True, eq=False)
class RowModel(PredictiveModel):
    """Its rows are features. ``position`` finds the user's among them, or is -1."""

    seed: int
    effects: BlockEffects | None
    position: Array
    few_rows = 60

    @abstractmethod
    def finish(self, mean: Array) -> Array:
        """Return predictions as the user gets them."""

    def fold_seed(self) -> int:
        return self.seed

    def known_effect(self, table: Array) -> Array | float:
        return self.effects.at(table) if self.effects else 0.0
