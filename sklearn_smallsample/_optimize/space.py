"""Between points of the unit cube and parameter settings, through quantiles."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.stats import rv_discrete
from sklearn.model_selection import ParameterSampler

from .._core import Array, Table

type Candidate = dict[str, object]
# Parameter names with the user's distributions or lists.
type Grid = Mapping[str, Table]
_OPEN_END = 1e-3  # The share of an unbounded tail that is left out.
_UNLIKE = 0.4  # Two categories are about as far apart as half a range.
_MANY = 30  # A longer list is taken to be in some order.


class Value(NamedTuple):
    """A parameter's value, behind a key that tells equal values."""

    key: Hashable
    value: Table


class Setting(NamedTuple):
    """A candidate, behind a key that tells equal candidates."""

    key: Hashable
    candidate: Candidate


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


class _Choices(NamedTuple):
    """A list, of which each entry has an equal share of the quantiles."""

    values: list[Table]

    def picks(self, quantiles: Array) -> Array:
        return np.minimum(quantiles * len(self.values), len(self.values) - 1).astype(
            int
        )

    def decode(self, quantiles: Array) -> list[Value]:
        return [Value(k, self.values[k]) for k in self.picks(quantiles).tolist()]

    def encode(self, value: Table) -> tuple[float, Hashable | None]:
        for k, own in enumerate(self.values):
            is_plain = isinstance(own, Real | str | tuple) and type(own) is type(value)
            if own is value or (is_plain and repr(own) == repr(value)):
                return (k + 0.5) / len(self.values), k
        return 0.5, None

    def features(self, quantiles: Array) -> Array:
        picks, n = self.picks(quantiles), len(self.values)
        if all(map(_is_number, self.values)):
            picks = np.argsort(np.argsort(self.values))[picks]
        elif n <= _MANY:
            return _UNLIKE * np.eye(n)[picks, n == 2 :]
        return (picks[:, None] + 0.5) / n - 0.5


class _Quantiles(NamedTuple):
    """A SciPy distribution."""

    distribution: Table
    is_closed: bool = False  # Its very ends may be taken, though a parameter's may not.

    @property
    def _is_discrete(self) -> bool:
        return isinstance(
            getattr(self.distribution, "dist", self.distribution), rv_discrete
        )

    def _values(self, quantiles: Array) -> Array:
        margin = 0.0 if self.is_closed and not self._is_discrete else 1e-15
        low, high = np.where(np.isinf(self.distribution.support()), _OPEN_END, margin)
        return self.distribution.ppf(low + quantiles * (1 - high - low))

    def decode(self, quantiles: Array) -> list[Value]:
        drawn = self._values(quantiles)
        if self._is_discrete and (drawn == drawn.round()).all():
            drawn = drawn.astype(int)
        return [Value(value, value) for value in drawn.tolist()]

    def _middles(self, values: Array) -> Array:
        own = self.distribution.pmf(values) if self._is_discrete else 0
        return self.distribution.cdf(values) - own / 2

    def encode(self, value: Table) -> tuple[float, Hashable | None]:
        if _is_number(value) and value == value:
            return float(self._middles(value)), value
        return 0.5, None

    def features(self, quantiles: Array) -> Array:
        if self._is_discrete:
            values, inverse = np.unique(self._values(quantiles), return_inverse=True)
            quantiles = self._middles(values)[inverse]
        return quantiles[:, None] - 0.5


def _axis(
    name: str, values: Table, rng: np.random.Generator, is_closed: bool
) -> _Choices | _Quantiles:
    if hasattr(values, "ppf"):
        if np.isnan(values.ppf(0.5)):
            raise ValueError(f"The distribution of {name!r} has invalid arguments.")
        return _Quantiles(values, is_closed)
    if hasattr(values, "rvs"):
        state = np.random.RandomState(rng.integers(2**31))
        draws = [values.rvs(random_state=state) for _ in range(1000)]
        return _Choices(
            sorted(draws) if all(isinstance(v, Real) for v in draws) else draws
        )
    if isinstance(values, str) or not len(values := list(values)):
        raise ValueError(f"{name!r} needs a distribution or a non-empty list.")
    return _Choices(values)


class Space:
    """One coordinate per parameter, and one that picks among several grids."""

    def __init__(
        self,
        distributions: Grid | list[Grid],
        rng: np.random.Generator,
        is_closed: bool = False,
    ):
        ParameterSampler(distributions, 1)  # Raises scikit-learn's own errors.
        grids = [distributions] if isinstance(distributions, Mapping) else distributions
        if not grids:
            raise ValueError("param_distributions is an empty list.")
        self.grids = [
            {name: _axis(name, grid[name], rng, is_closed) for name in sorted(grid)}
            for grid in grids
        ]
        self.names = sorted({name for grid in grids for name in grid})
        self.n_dimensions = max(1, len(self.names) + (len(grids) > 1))

    def _column(self, points: Array, name: str) -> Array:
        return points[:, self.names.index(name)]

    def settings(self, points: Array) -> list[Setting]:
        """Return each point's setting."""
        decoded = [
            {
                name: axis.decode(self._column(points, name))
                for name, axis in grid.items()
            }
            for grid in self.grids
        ]
        return [
            Setting(
                (pick, *(column[i].key for column in grid.values())),
                {name: column[i].value for name, column in grid.items()},
            )
            for i, (pick, grid) in enumerate(_Choices(decoded).decode(points[:, -1]))
        ]

    def features(self, points: Array) -> Array:
        """Return columns in which like settings are near, and equal ones equal."""
        grids = _Choices(self.grids)
        picks, parts = grids.picks(points[:, -1]), [grids.features(points[:, -1])]
        for k, grid in enumerate(self.grids):
            for name, axis in grid.items():
                parts.append(
                    axis.features(self._column(points, name)) * (picks == k)[:, None]
                )
        return np.hstack(parts)

    def locate(
        self, candidate: Candidate, defaults: Candidate
    ) -> tuple[Array, Setting]:
        """Return the point nearest to a candidate, with the defaults for the rest."""
        if unknown := sorted(set(candidate) - set(self.names)):
            raise ValueError(
                f"initial sets {unknown}, which param_distributions does not."
            )
        values, found = defaults | candidate, []
        for pick, grid in enumerate(self.grids):
            point = np.full(self.n_dimensions, (pick + 0.5) / len(self.grids))
            keys = []
            for name, axis in grid.items():
                point[self.names.index(name)], key = axis.encode(values.get(name))
                keys.append(key)
            n_misfits = keys.count(None) + len(set(candidate) ^ set(grid))
            key = repr(sorted(candidate.items())) if n_misfits else (pick, *keys)
            found.append((n_misfits, point, Setting(key, dict(candidate))))
        return min(found, key=lambda each: each[0])[1:]
