"""Particle swarm maximisation in the unit cube, by ask and tell."""

import numpy as np
from scipy.stats import qmc

from .._core import Array

_MAX_SPEED = 0.2  # Of the range: a usual clamp, which the paper leaves open.


class Swarm:
    """Ask for the positions, score them, and tell the scores.

    ``stalled`` counts the generations since the best score last rose by more than
    ``tol`` times its size.
    """

    def __init__(
        self,
        n_dimensions: int,
        rng: np.random.Generator,
        n_particles: int = 20,
        inertia: float = 0.6,
        c1: float = 2.0,
        c2: float = 2.0,
        tol: float = 0.0,
    ):
        self.rng, self.inertia, self.c1, self.c2, self.tol = rng, inertia, c1, c2, tol
        self.positions = qmc.LatinHypercube(n_dimensions, rng=rng).random(n_particles)
        self.velocities = rng.uniform(-_MAX_SPEED, _MAX_SPEED, self.positions.shape)
        self.own_best = self.positions.copy()
        self.own_score = np.full(n_particles, -np.inf)
        self.stalled, self._mark = 0, -np.inf

    @property
    def best(self) -> Array:
        """The best position so far."""
        return self.own_best[self.own_score.argmax()]

    def ask(self) -> Array:
        """Return the positions to score, one row per particle."""
        return self.positions

    def tell(self, scores: Array) -> None:
        """Take the positions' scores, with NaN for a failure, and move."""
        better = scores > self.own_score
        self.own_best[better] = self.positions[better]
        self.own_score[better] = scores[better]
        top = float(self.own_score.max())
        if top == -np.inf:  # Nothing to be drawn toward yet, so look elsewhere.
            self.positions = self.rng.random(self.positions.shape)
            return
        self.stalled += 1
        if top - self._mark > self.tol * abs(top):
            self.stalled, self._mark = 0, top
        r1, r2 = self.rng.random((2, *self.positions.shape))
        has_best = self.own_score[:, None] > -np.inf
        velocities = (
            self.inertia * self.velocities
            + self.c1 * r1 * (self.own_best - self.positions) * has_best
            + self.c2 * r2 * (self.best - self.positions)
        )
        self.velocities = velocities.clip(-_MAX_SPEED, _MAX_SPEED)
        self.positions = (self.positions + self.velocities).clip(0, 1)
