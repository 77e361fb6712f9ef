"""A search in progress: its swarm, what it has scored, and what it may still spend."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.sklearn import FitResult
from .._core.threads import blas_threads
from .._optimize.space import Candidate, Setting, Space
from .._optimize.surrogate import GuidedSwarm
from .._optimize.swarm import Motion, Swarm


class FlightSettings(NamedTuple):
    """How to search."""

    motion: Motion
    is_guided: bool
    budget: int | None
    initial: list[Candidate]
    defaults: Candidate  # The estimator's own parameters.


class History(NamedTuple):
    """The distinct candidates, their fits fold by fold, and their generations."""

    candidates: list[Candidate]
    fits: list[FitResult]
    generations: list[int]


class Flight:
    """Ask for a generation's new candidates, score them, and tell the scores."""

    def __init__(
        self, space: Space, rng: np.random.Generator, settings: FlightSettings
    ):
        self.space = space
        self.budget = settings.budget
        self.history = History([], [], [])
        size = max(settings.motion.n_particles, len(settings.initial))
        own = space.n_dimensions, rng, settings.motion._replace(n_particles=size)
        self.swarm = (
            GuidedSwarm(*own, space.features) if settings.is_guided else Swarm(*own)
        )
        starts = [
            space.locate(candidate, settings.defaults) for candidate in settings.initial
        ]
        self.swarm.start_at(
            np.reshape([point for point, _ in starts], (-1, space.n_dimensions))
        )
        self._asked: list[Setting] = [setting for _, setting in starts]
        self._new: dict[Hashable, Candidate] = {}
        self._scores: dict[Hashable, float] = {}

    @property
    def is_spent(self) -> bool:
        """Whether no further candidate may be scored."""
        return len(self._scores) == self.budget

    def ask(self) -> list[Candidate]:
        """Return the candidates that the swarm is at, and that have no score yet."""
        self._asked += self.space.settings(self.swarm.ask())[len(self._asked) :]
        self._new = {}
        for key, candidate in self._asked:
            if (
                key not in self._scores
                and len(self._scores) + len(self._new) != self.budget
            ):
                self._new.setdefault(key, candidate)
        return list(self._new.values())

    def tell(self, fits: list[FitResult], means: Array, generation: int) -> None:
        """Take those candidates' fits and mean scores."""
        self._scores.update(zip(self._new, means, strict=True))
        self.history.candidates.extend(self._new.values())
        self.history.fits.extend(fits)
        self.history.generations.extend([generation] * len(means))
        scores = [self._scores.get(key, np.nan) for key, _ in self._asked]
        with blas_threads():
            self.swarm.tell(np.array(scores))
        self._asked = []
