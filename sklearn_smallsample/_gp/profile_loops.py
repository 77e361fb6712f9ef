"""The exponential kernel's profile. NumPy's exp takes several times as long."""

from math import factorial, sqrt

from .._core import Array
from .._core.jit import compiled_in_place

_FARTHEST = 40.0  # exp(-40) is below the rounding error of the kernel's other values.
_SQUARINGS = 8
_SERIES = tuple(1 / factorial(k) for k in range(10, -1, -1))


@compiled_in_place
def decay(g: Array, cusp: float) -> None:
    """Replace g with exp(cusp - sqrt(|g| + cusp²)), to 13 digits.

    A series gives exp(x / 256), which is then squared back. Short loops vectorise, and
    let the processor overlap their steps.
    """
    for i in range(len(g)):
        r = sqrt(abs(g[i]) + cusp * cusp) - cusp
        g[i] = (_FARTHEST if r > _FARTHEST else r) * -(0.5**_SQUARINGS)
    for i in range(len(g)):
        value = _SERIES[0]
        for k in range(1, len(_SERIES)):
            value = value * g[i] + _SERIES[k]
        g[i] = value
    for i in range(len(g)):
        value = g[i]
        for _ in range(_SQUARINGS):
            value *= value
        g[i] = value
