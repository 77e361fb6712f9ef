"""Checks of parameters and of stated limits."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from . import Array, Seed
from .sklearn import Interval

POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
COUNT = Interval(Integral, 1, None, closed="left")


def check_size(
    estimator: object, size: int, limit: int, what: str, advice: str
) -> None:
    """Refuse input past a stated limit."""
    if size > limit:
        raise ValueError(
            f"{type(estimator).__name__} takes at most {limit:,} {what}, "
            f"but got {size:,}. {advice}"
        )


def check_level(level: float) -> None:
    """Refuse a confidence level that is not a chance."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"confidence_level must be between 0 and 1, got {level!r}.")


def central(level: float) -> Array:
    """Return the two quantiles that hold this share between them."""
    return np.array([1 - level, 1 + level]) / 2


def check_quantiles(quantiles: ArrayLike) -> Array:
    """Return one or more quantiles as a vector."""
    levels = np.atleast_1d(quantiles)
    is_vector = levels.ndim == 1 and levels.size and levels.dtype.kind in "fi"
    if not (is_vector and ((levels > 0) & (levels < 1)).all()):
        raise ValueError(
            f"quantiles must be numbers between 0 and 1, got {quantiles!r}."
        )
    return levels.astype(float)


def generator(random_state: Seed) -> np.random.Generator:
    """Return a generator for a ``random_state``, leaving NumPy's global one alone."""
    if random_state is None or isinstance(random_state, int | np.integer):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
