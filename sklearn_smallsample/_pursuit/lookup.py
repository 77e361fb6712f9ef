"""The compiled loop that reads a ridge function off its knots."""

import numpy as np

from .._core import Array
from .._core.jit import compiled_in_place


@compiled_in_place
def read_curve(curve: Array, ends: Array, starts: Array, z: Array) -> None:
    """Replace each z by the curve's value, which goes on with the slopes ``ends``.

    ``starts`` is work space for an index of equal cells, in which the search is short.
    """
    knots, heights, last = curve[0], curve[1], curve.shape[1] - 1
    n_cells, low, high = len(starts) - 2, knots[0], knots[last]
    density, k = n_cells / (high - low) if last else 0.0, 0
    for cell in range(len(starts)):
        while k < last and int((knots[k] - low) * density) < cell:
            k += 1
        starts[cell] = k
    one = np.uint64(1)
    for i in range(len(z)):
        x = z[i]
        if low < x < high:
            own = np.uint64((x - low) * density)
            right, limit = starts[own], starts[own + one]
            while right < limit:
                middle = (right + limit) >> one
                is_below = knots[middle] < x
                right = middle + one if is_below else right
                limit = limit if is_below else middle
            right = max(right, one)
            run = knots[right] - knots[right - one]
            rise = heights[right] - heights[right - one]
            z[i] = heights[right] + (x - knots[right]) * rise / run
        elif x <= low:
            z[i] = heights[0] + ends[0] * (x - low)
        else:
            z[i] = heights[last] + ends[1] * (x - high)
