"""The one maker of internal folds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import Array
from .dataset import Dataset


class Split(NamedTuple):
    """The positions of the training rows and of the test rows."""

    train: Array
    test: Array

    @classmethod
    def of(cls, train: ArrayLike, test: ArrayLike) -> Split:
        """Read a user's split, which may be given as masks."""
        parts = map(np.asarray, (train, test))
        return cls(*(np.flatnonzero(a) if a.dtype == bool else a for a in parts))


class Folds(NamedTuple):
    """Cuts rows into folds, and never splits a block.

    With fewer blocks than the folds asked for, each block is a fold. With a single
    block nothing can be held out, and there are no folds.
    """

    blocks: Array  # Codes from 0, in the order of the blocks' mean y.
    times: Array | None = None

    @classmethod
    def of(cls, data: Dataset) -> Folds:
        """Return the maker of folds for these rows."""
        blocks, levels = np.arange(len(data)), data.y
        if data.blocks is not None:
            blocks = np.unique(data.blocks, return_inverse=True)[1]
            levels = np.bincount(blocks, data.y) / np.bincount(blocks)
        return cls(np.argsort(np.argsort(levels, kind="stable"))[blocks], data.times)

    @property
    def n_blocks(self) -> int:
        """The number of blocks."""
        return int(self.blocks.max(initial=-1)) + 1

    def _dealt(self, seats: Array, n_folds: int) -> list[Split]:
        folds = seats[self.blocks] % n_folds
        return [
            Split((folds != fold).nonzero()[0], (folds == fold).nonzero()[0])
            for fold in range(min(n_folds, len(seats)) if len(seats) > 1 else 0)
        ]

    def stratified(self, n_folds: int) -> list[Split]:
        """Deal the blocks out in the order of y, so that every fold spans it."""
        return self._dealt(np.arange(self.n_blocks), n_folds)

    def shuffled(
        self, n_folds: int, rng: np.random.Generator | np.random.RandomState
    ) -> list[Split]:
        """Deal the blocks out at random."""
        return self._dealt(rng.permutation(self.n_blocks), n_folds)

    def cut(self, n_folds: int, rng: np.random.Generator) -> list[Split]:
        """Shuffle the blocks and cut them into runs. Test rows stay shuffled."""
        if (count := self.n_blocks) < 2:
            return []
        seats = np.argsort(rng.permutation(count))[self.blocks]
        order = np.argsort(seats, kind="stable")
        splits = []
        for run in np.array_split(np.arange(count), min(n_folds, count)):
            inside = (run[0] <= seats) & (seats <= run[-1])
            splits.append(Split(np.flatnonzero(~inside), order[inside[order]]))
        return splits

    def forward(self, n_folds: int) -> list[Split]:
        """Train on the past and test on all that follows, from the middle onward.

        A block goes with its last row, so no training row is later than the cut.
        """
        if self.times is None:
            return []
        ends = np.full(self.n_blocks, -np.inf)
        # A row without a time is neither known to be past nor tested as a forecast.
        np.maximum.at(
            ends, self.blocks, np.nan_to_num(self.times, nan=np.inf, posinf=np.inf)
        )
        moments, splits = np.unique(ends[ends < np.inf]), []
        cuts = np.linspace(len(moments) / 2, len(moments), n_folds, endpoint=False)
        for last in (
            moments[np.unique(cuts.astype(int)) - 1] if len(moments) > 1 else ()
        ):
            past, future = ends[self.blocks] <= last, self.times > last
            splits.append(Split(np.flatnonzero(past), np.flatnonzero(future)))
        return splits
