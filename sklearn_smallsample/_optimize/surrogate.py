"""A swarm whose moves a Gaussian process screens, so that few need to be scored."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from .._core import Array
from .._core.arrays import row_keys
from .._gp.evidence import learn
from .._gp.kernels import Prior, Scaled
from .._gp.process import Process
from .._gp.profiles import Matern
from .acquisition import Belief, Exceed, pick_batch
from .swarm import Motion, Swarm

# These did best on the design tables, tuning an SVR and a pipeline.
_FIRST, _LATER = 8, 3  # The moves that are scored in the first generation, and then.
_DRAFTS, _JUMPS = 20, 200  # The moves of each particle, and those of each other kind.
_JUMP_SIZES = 0.03, 0.1, 0.3
_GAMMA, _AMPLITUDE = 3.0, 100.0  # The prior medians; gamma is that of one dimension.
_REMEMBERED = 120  # The best so many scores, which bounds the cost of a generation.


def _closeness(scores: Array) -> Array:
    """Return minus the log of each score's distance from a little above the best.

    Scores fall off without limit, and a process on them would describe only the worst.
    """
    if not (gaps := scores.max() - scores).any():
        return gaps
    return -np.log1p(gaps / np.median(gaps[gaps > 0]))


class GuidedSwarm(Swarm):
    """Each particle drafts many moves, and only the most promising few are asked.

    ``features`` turns positions into the process's inputs, equal for equal settings.
    """

    def __init__(
        self,
        n_dimensions: int,
        rng: np.random.Generator,
        motion: Motion,
        features: Callable[[Array], Array],
    ):
        super().__init__(n_dimensions, rng, motion)
        self.features = features
        self.asked = np.arange(min(motion.n_particles, _FIRST))
        self.positions[self.asked] = self.spread(len(self.asked))
        self.X, self.scores = features(self.positions[:0]), np.empty(0)
        gamma = _GAMMA / np.sqrt(n_dimensions)
        self.kernel = Scaled(
            Matern(gamma, Prior(gamma, 1.0, 1.2)),
            _AMPLITUDE,
            Prior(_AMPLITUDE, 2.5),
        )

    def _jumps(self) -> Array:
        """Return changes to some coordinates of the best position, and fresh starts."""
        rng, shape = self.rng, (_JUMPS, len(self.best))
        near = self.best + rng.choice(_JUMP_SIZES, (shape[0], 1)) * rng.normal(
            size=shape
        )
        mixed = np.where(
            rng.random(shape) < 1.5 / (1 + shape[1]), rng.random(shape), self.best
        )
        return np.vstack([near, mixed, rng.random(shape)]).clip(0, 1)

    def _process(self) -> Process:
        kept = np.flatnonzero(np.isfinite(self.scores))
        kept = kept[np.argsort(-self.scores[kept], kind="stable")[:_REMEMBERED]]
        X, Y = self.X[kept], _closeness(self.scores[kept])[:, None]
        self.kernel = learn(self.kernel, X, np.ones(len(X)), Y, tol=0.1).kernel
        return Process.fit(self.kernel, X, Y, np.ones(len(X)))

    def _move(self, scores: Array) -> None:
        X = np.vstack([self.X, self.features(self.positions[self.asked])])
        first = np.sort(np.unique(row_keys(X), return_index=True)[1])
        self.X, self.scores = X[first], np.append(self.scores, scores)[first]
        if not np.isfinite(self.scores).any():
            self.positions = self.rng.random(self.positions.shape)
            return
        n, velocities = len(self.positions), self.draft(_DRAFTS)
        moves = (self.positions + velocities).clip(0, 1)
        points = np.vstack([*moves, self._jumps()])
        self.positions, self.velocities = moves[0], velocities[0]
        X = self.features(points)
        if not len(new := np.flatnonzero(~np.isin(row_keys(X), row_keys(self.X)))):
            return
        new = new[np.unique(row_keys(X[new]), return_index=True)[1]]
        if (has_failed := ~np.isfinite(self.scores)).any():
            # The process knows nothing of failures, so keep away from them.
            is_safe = ~has_failed[KDTree(self.X).query(X[new])[1]]
            new = new[is_safe] if is_safe.any() else new
        process = self._process()
        best = float(process.mean(process.X).max())
        asked: list[int] = []
        belief = Belief.of(process, X[new])
        for pick in new[pick_batch(belief, Exceed(best), min(_LATER, n))]:
            # A jump, or a second move of one particle, goes to the one that did worst.
            if pick >= n * _DRAFTS or (particle := pick % n) in asked:
                particle = next(
                    i for i in self.own_score.argsort(kind="stable") if i not in asked
                )
            step = points[pick] - moves[0, particle] + velocities[0, particle]
            self.positions[particle], self.velocities[particle] = points[pick], step
            asked.append(particle)
        self.asked = np.array(asked)
