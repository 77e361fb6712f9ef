"""The columnwise kernel's compiled loops.

Points come as an array of shape (columns, 3, rows) that holds u, exp(u) and exp(-u).
Since exp(-|u - v|) = min(exp(u) exp(-v), exp(v) exp(-u)), no pair needs an exponential.
A negative slope marks a column of labels, whose u are codes.
"""

from .._core import Array
from .._core.jit import compiled_in_place, dot, fill, helper


@helper
def _likeness(a: float, b: float, d: float, slope: float) -> float:
    return (a if a < b else b) * (1 + slope * abs(d))


@helper
def _row(U: Array, i: int, V: Array, shares: Array, slopes: Array, out: Array) -> None:
    fill(out, 1.0)
    for j in range(len(shares)):
        u, v, share, slope = U[j], V[j], shares[j], slopes[j]
        own, up, down = u[0, i], share * u[1, i], share * u[2, i]
        values, ups, downs = v[0], v[1], v[2]
        if slope < 0:
            for k in range(len(out)):
                out[k] *= 1.0 if own == values[k] else 1 - share
        elif slope:
            for k in range(len(out)):
                a, b, d = up * downs[k], down * ups[k], own - values[k]
                out[k] *= 1 - share + _likeness(a, b, d, slope)
        else:  # The same, in two thirds of the time.
            for k in range(len(out)):
                a, b = up * downs[k], down * ups[k]
                out[k] *= 1 - share + (a if a < b else b)


@compiled_in_place
def values(U: Array, V: Array, shares: Array, slopes: Array, out: Array) -> None:
    """Write the kernel between each point of U and each of V."""
    for i in range(len(out)):
        _row(U, i, V, shares, slopes, out[i])


@compiled_in_place
def add_weighted(
    U: Array,
    V: Array,
    shares: Array,
    slopes: Array,
    weights: Array,
    row: Array,
    out: Array,
) -> None:
    """Add the kernel between U and V, times each row of weights, to a column of out."""
    for i in range(len(out)):
        _row(U, i, V, shares, slopes, row)
        for k in range(len(weights)):
            out[i, k] += dot(row, weights[k])


@compiled_in_place
def symmetric_values(
    U: Array, shares: Array, slopes: Array, amplitude: float, out: Array
) -> None:
    """Write the kernel among the points of U, times an amplitude."""
    for i in range(len(out)):
        _row(U, i, U, shares, slopes, out[i, : i + 1])
        for k in range(i + 1):
            out[k, i] = out[i, k] = amplitude * out[i, k]


@compiled_in_place
def add_gradient(
    U: Array, odds: Array, slopes: Array, W: Array, K: Array, row: Array, out: Array
) -> None:
    """Add the derivative of sum(W * K) by each column's log odds."""
    for i in range(len(W)):
        whole = 0.0
        for k in range(i):
            row[k] = 2 * W[i, k] * K[i, k]
            whole += row[k]
        for j in range(len(odds)):
            values, ups, downs, total = U[j, 0], U[j, 1], U[j, 2], 0.0
            own, up, down = values[i], odds[j] * ups[i], odds[j] * downs[i]
            slope, same = slopes[j], odds[j]
            for k in range(i):
                d = own - values[k]
                t = _likeness(up * downs[k], down * ups[k], d, slope)
                t = t if slope >= 0 else same * (d == 0)
                total += row[k] * t / (1 + t)
            out[j] += total - whole * odds[j] / (1 + odds[j])
