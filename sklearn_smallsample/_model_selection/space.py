"""From points of the unit cube to parameter settings, through quantiles."""

from collections.abc import Hashable, Mapping
from numbers import Real

import numpy as np
from scipy.stats import rv_discrete
from sklearn.model_selection import ParameterSampler

from .._core import Array, Table

Candidate = dict[str, object]
# Parameter names with the user's distributions or lists.
Grid = Mapping[str, Table]
_OPEN_END = 1e-3  # The share of an unbounded tail that is left out.


def _as_choices(name: str, values: Table, rng: np.random.Generator) -> Table:
    """Return a distribution with quantiles, or else a list."""
    if hasattr(values, "ppf"):
        if np.isnan(values.ppf(0.5)):
            raise ValueError(f"The distribution of {name!r} has invalid arguments.")
        return values
    if hasattr(values, "rvs"):
        state = np.random.RandomState(rng.integers(2**31))
        draws = [values.rvs(random_state=state) for _ in range(1000)]
        return sorted(draws) if all(isinstance(v, Real) for v in draws) else draws
    if isinstance(values, str) or not len(values := list(values)):
        raise ValueError(f"{name!r} needs a distribution or a non-empty list.")
    return values


def _decode(values: Table, quantiles: Array) -> list[tuple[Hashable, Table]]:
    """Return each quantile's value, behind a key that tells equal values."""
    if isinstance(values, list):
        picks = np.minimum(quantiles * len(values), len(values) - 1).astype(int)
        return [(pick, values[pick]) for pick in picks.tolist()]
    low, high = np.where(np.isinf(values.support()), _OPEN_END, 1e-15)
    drawn = values.ppf(low + quantiles * (1 - high - low))
    discrete = isinstance(getattr(values, "dist", values), rv_discrete)
    if discrete and (drawn == drawn.round()).all():
        drawn = drawn.astype(int)
    return [(value, value) for value in drawn.tolist()]


class Space:
    """One coordinate per parameter, and one that picks among several grids."""

    def __init__(self, distributions: Grid | list[Grid], rng: np.random.Generator):
        ParameterSampler(distributions, 1)  # Raises scikit-learn's own errors.
        grids = [distributions] if isinstance(distributions, Mapping) else distributions
        if not grids:
            raise ValueError("param_distributions is an empty list.")
        self.grids = [
            {name: _as_choices(name, grid[name], rng) for name in sorted(grid)}
            for grid in grids
        ]
        self.names = sorted({name for grid in grids for name in grid})
        self.n_dimensions = max(1, len(self.names) + (len(grids) > 1))

    def candidates(self, points: Array) -> list[tuple[Hashable, Candidate]]:
        """Return each point's setting, behind a key that tells equal settings."""
        decoded = [
            {
                name: _decode(values, points[:, self.names.index(name)])
                for name, values in grid.items()
            }
            for grid in self.grids
        ]
        return [
            (
                (pick, *(column[i][0] for column in grid.values())),
                {name: column[i][1] for name, column in grid.items()},
            )
            for i, (pick, grid) in enumerate(_decode(decoded, points[:, -1]))
        ]
