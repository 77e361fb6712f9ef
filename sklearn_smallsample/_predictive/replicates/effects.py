"""Predicting rows that repeat a known block."""

from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.arrays import block_means
from ..._core.records import stored
from .finding import Replicates


@stored("replicates.effects")
class BlockEffects(NamedTuple):
    """What a model leaves over in each block, for new rows that repeat a known one."""

    replicates: Replicates
    effects: Array  # By block and output, and then zeros for a new block.

    @classmethod
    def of(
        cls, replicates: Replicates, residuals: Array, weights: Array
    ) -> BlockEffects:
        """Shrink each block's mean residual by how much of it is likely to recur."""
        blocks, shared = replicates.blocks, replicates.correlation
        sizes = np.bincount(blocks, weights / np.median(weights))[:, None]
        effects = block_means(residuals, blocks, weights)
        effects *= shared / (shared + (1 - shared) / sizes)
        return cls(replicates, np.vstack([effects, 0 * effects[:1]]))

    def at(self, X: Array) -> Array:
        """Return the effects for new rows."""
        return self.effects[self.replicates.match(X)]
