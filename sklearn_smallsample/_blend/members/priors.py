"""The members' kernels on p standardised columns, under their priors.

The priors were set on the broad, the design and the main tables together.
"""

from ..._gp.columnwise import Columnwise
from ..._gp.kernels import Kernel, Prior, Scaled
from ..._gp.profiles import Exponential, Linear, Matern

# With more, few rows cannot tell the effects apart, and a distance is far quicker.
_COLUMNWISE_LIMIT = 50
_NARROW = 24  # The widest of the broad tables.


def _line(p: int, variance: float = 3.0, scatter: float = 1.5) -> Kernel:
    return Linear(variance / p, Prior(variance / p, 3.0, scatter))


def _radial(p: int, kind: type[Exponential | Matern]) -> Kernel:
    return Scaled(kind(0.15 / p, Prior(0.15 / p, 1.2, 1.0)), 3.0, Prior(3.0, 2.5))


def linear(p: int) -> Kernel:
    """Return a line, in which few columns may matter."""
    return _line(p, scatter=2.5)


def smooth(p: int) -> Kernel:
    """Return a line, plus smooth effects of the columns that may interact."""
    if p > _COLUMNWISE_LIMIT:
        return _line(p) + _radial(p, Matern)
    effects = Columnwise(2 / p, 0.3, 1.0, Prior(2 / p, 1.0, 1.5))
    return _line(p) + Scaled(effects, 10.0, Prior(10.0, 4.0))


def rough(p: int) -> Kernel:
    """Return a line, plus a rough surface."""
    # A weaker line suits narrow tables. On wide ones, the surface would then spend
    # itself on straight effects, and miss the bent ones.
    return _line(p, 0.75 if p <= _NARROW else 3.0) + _radial(p, Exponential)


def stepped(p: int) -> Kernel:
    """Return rough effects of the columns that may interact, as trees have."""
    if p > _COLUMNWISE_LIMIT:
        return _radial(p, Exponential)
    return Scaled(
        Columnwise(0.7 / p, 0.5, 0.0, Prior(0.7 / p, 0.5, 1.5)), 3.0, Prior(3.0, 2.5)
    )
