"""Particle swarm maximisation in the unit cube, by ask and tell."""

from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from .._core import Array

_MAX_SPEED = 0.2  # Of the range: a usual clamp, which the paper leaves open.


class Motion(NamedTuple):
    """The paper's settings, and the least relative rise that counts as a gain."""

    n_particles: int = 20
    inertia: float = 0.6
    c1: float = 2.0
    c2: float = 2.0
    tol: float = 0.0


class Swarm:
    """Ask for the positions, score them, and tell the scores.

    ``stalled`` counts the generations since the last gain.
    """

    def __init__(self, n_dimensions: int, rng: np.random.Generator, motion: Motion):
        self.n_dimensions, self.rng, self.motion = n_dimensions, rng, motion
        self.positions = self.spread(motion.n_particles)
        self.velocities = rng.uniform(-_MAX_SPEED, _MAX_SPEED, self.positions.shape)
        self.own_best = self.positions.copy()
        self.own_score = np.full(motion.n_particles, -np.inf)
        self.asked = np.arange(motion.n_particles)
        self.stalled, self._mark = 0, -np.inf

    def spread(self, count: int) -> Array:
        """Return a Latin hypercube."""
        return qmc.LatinHypercube(self.n_dimensions, rng=self.rng).random(count)

    def start_at(self, positions: Array) -> None:
        """Put the first particles at these positions, and ask for them first."""
        self.positions[: len(positions)] = positions
        self.asked = np.arange(max(len(positions), len(self.asked)))

    @property
    def best(self) -> Array:
        """The best position so far."""
        return self.own_best[self.own_score.argmax()]

    def ask(self) -> Array:
        """Return the positions to score, one per row."""
        return self.positions[self.asked]

    def tell(self, scores: Array) -> None:
        """Take the positions' scores, with NaN for a failure, and move."""
        is_better = scores > self.own_score[self.asked]
        better = self.asked[is_better]
        self.own_best[better] = self.positions[better]
        self.own_score[better] = scores[is_better]
        if (top := float(self.own_score.max())) > -np.inf:
            self.stalled += 1
            if top - self._mark > self.motion.tol * abs(top):
                self.stalled, self._mark = 0, top
        self._move(scores)

    def draft(self, count: int) -> Array:
        """Return so many draws of every particle's next velocity."""
        _, inertia, c1, c2, _ = self.motion
        r1, r2 = self.rng.random((2, count, *self.positions.shape))
        has_best = self.own_score[:, None] > -np.inf
        velocities = (
            inertia * self.velocities
            + c1 * r1 * (self.own_best - self.positions) * has_best
            + c2 * r2 * (self.best - self.positions)
        )
        return velocities.clip(-_MAX_SPEED, _MAX_SPEED)

    def _move(self, scores: Array) -> None:
        if self.own_score.max() == -np.inf:  # Nothing pulls yet, so look elsewhere.
            self.positions = self.rng.random(self.positions.shape)
            return
        (self.velocities,) = self.draft(1)
        self.positions = (self.positions + self.velocities).clip(0, 1)
