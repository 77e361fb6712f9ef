"""How a column moves in time and between groups, as states and as fixed terms.

Every process is stationary, so a node that is added changes nothing at the others. Each
is sized to move a series by somewhat under 1 in one step.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import gammainc

from .._core import Array
from .._core.arrays import evenly
from .._core.records import stored
from .time_index import span_of

_KNOTS = 48  # The times at which the walk that all groups share is exact.
_HARMONICS = 12  # The most that a season has.
_LONGEST = (
    1000  # The smooth trend's most steps of memory, past which it would round off.
)
_DRIFTING = 6  # Harmonics. These are all that months have.
_CYCLE = 3.0  # The steps over which a passing swing fades.


class Term(IntEnum):
    """The parts of a column that have a variance. Its inputs' come after these."""

    NOISE = 0
    CONSTANT = 1
    WALK = 2
    SMOOTH = 3
    CYCLE = 4
    LINE = 5
    GROUP_LEVEL = 6
    GROUP_LINE = 7
    SHARED_WALK = 8
    SEASON = 9
    SEASON_DETAIL = 10
    SEASON_DRIFT = 11
    NONLINEAR = 12


SEASONAL = [Term.SEASON, Term.SEASON_DETAIL, Term.SEASON_DRIFT]


class StateSpace(NamedTuple):
    """The arrays of ``kalman`` for some nodes, and the term of each state."""

    moves: Array
    shocks: Array
    loadings: Array
    terms: Array


class Basis(NamedTuple):
    """Fixed functions of time, and the term of each."""

    values: Array
    terms: Array


class _Decay(NamedTuple):
    """A state that forgets its past over ``length`` steps."""

    term: Term
    length: float
    loading: Array | float


@stored("imputer.dynamics")
class Dynamics(NamedTuple):
    """What all columns' models of time have in common."""

    span: float
    is_panel: bool
    frequencies: Array  # Of the seasons' harmonics, in cycles a step.
    orders: Array  # Which harmonic of its season each is, in rising order.
    knots: Array
    axes: Array  # They turn the shared walk's kernel to the knots into its components.

    @classmethod
    def of(cls, index: Array, periods: list[float]) -> Dynamics:
        """Fit the time scales to a training table."""
        span, is_panel = span_of(index), bool(index[:, 1].any())
        times = np.unique(index[:, 0]) if span and is_panel else np.empty(0)
        knots = times[evenly(len(times), _KNOTS)]
        harmonics = [
            (order / period, order)
            for order in range(1, _HARMONICS + 1)
            for period in periods
            if 2 * order <= period
        ]
        frequencies, orders = np.reshape(harmonics, (-1, 2)).T
        own = cls(span, is_panel, frequencies, orders, knots, np.empty(0))
        values, vectors = np.linalg.eigh(own._shared_walk(knots))
        return own._replace(axes=vectors / np.sqrt(np.maximum(values, 1e-9)))

    def _shared_walk(self, times: Array) -> Array:
        apart = np.abs(times[:, None] - self.knots)
        return 0.3 * self.span * np.exp(-apart / (2 * self.span))

    def _waves(self, times: Array) -> Array:
        """Return each harmonic's cosine and sine, side by side."""
        turns = np.exp(2j * np.pi * (times[:, None] * self.frequencies % 1))
        return turns.view(float)

    def basis(self, times: Array) -> Basis:
        """Return the terms that all groups share."""
        waves = self._waves(times)
        parts = {Term.CONSTANT: np.ones((len(times), 1))}
        if self.span:
            parts[Term.LINE] = 0.5 * times[:, None]
            parts[Term.SHARED_WALK] = self._shared_walk(times) @ self.axes
            orders = self.orders.repeat(2)
            parts[Term.SEASON] = waves[:, orders == 1]
            parts[Term.SEASON_DETAIL] = (waves * np.sqrt(2 / orders))[:, orders > 1]
        terms = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
        return Basis(np.hstack(list(parts.values())), terms)

    def _decays(self, times: Array) -> list[_Decay]:
        span, decays = self.span, []
        if span:
            decays += [
                _Decay(Term.WALK, 2 * span, np.sqrt(0.3 * span)),
                _Decay(Term.CYCLE, _CYCLE, 0.5),
            ]
            for wave in self._waves(times).T[: 2 * _DRIFTING]:
                decays.append(
                    _Decay(Term.SEASON_DRIFT, 2 * span, wave * span**0.5 / 10)
                )
        if self.is_panel:
            decays.append(_Decay(Term.GROUP_LEVEL, np.inf, span / 2 or 0.7))
            decays.append(_Decay(Term.GROUP_LINE, np.inf, 0.5 * times))
        return decays + [_Decay(Term.NOISE, np.inf, 0.0)] * (len(decays) % 2)

    def states(self, nodes: Array) -> StateSpace:
        """Return the model of nodes that are sorted by group and time."""
        elapsed, other_group = np.diff(nodes, axis=0, prepend=np.inf).T
        goes_on = other_group == 0
        elapsed = np.where(goes_on, elapsed, 0)
        decays, first = self._decays(nodes[:, 0]), 2 * bool(self.span)
        n, n_pairs = len(nodes), (first + len(decays)) // 2
        moves, shocks = np.zeros((n, n_pairs, 4)), np.zeros((n, n_pairs, 3))
        loadings, terms = np.zeros((n, 2 * n_pairs)), [Term.SMOOTH] * first
        if self.span:  # A Matérn 3/2 process, of which the states are level and slope.
            length = min(2 * self.span, _LONGEST)
            x = np.where(goes_on, elapsed / length, 1e3)
            kept, level = np.exp(-x), gammainc(3, 2 * x)
            moves[:, 0] = (kept * [1 + x, x, -x, 1 - x]).T
            shocks[:, 0].T[:] = level, level + 4 * x * kept**2, 2 * (x * kept) ** 2
            loadings[:, 0] = np.sqrt(0.6) * length
        for i, (term, length, loading) in enumerate(decays, first):
            moves[:, i // 2, 3 * (i % 2)] = kept = np.exp(-elapsed / length) * goes_on
            shocks[:, i // 2, i % 2], loadings[:, i] = 1 - kept**2, loading
            terms.append(term)
        return StateSpace(moves, shocks, loadings, np.array(terms, int))
