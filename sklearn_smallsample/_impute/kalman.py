"""The Kalman filter and smoother, for a stack of series that share their time steps.

States move in pairs. From one node to the next, pair b is multiplied by the matrix
``moves[t, b]`` (by rows) and gains innovations, whose covariance is ``shocks[t, b]``
(first, second, both) times the states' variances. Each series carries many columns
through the same recursions, which turns a regression with these errors into a plain
one. The notation is that of Durbin and Koopman (2012), chapter 4.
"""

import numpy as np

from .._core import Array
from .._core.jit import compiled_in_place, dot, fill, helper


@helper
def _entries(move: Array, upper: int) -> tuple[float, float, float, float]:
    """Return a pair's transition (``upper`` is 1) or its transpose (2), by rows."""
    return move[0], move[upper], move[3 - upper], move[3]


@helper
def _move_both_sides(moves: Array, P: Array, upper: int) -> None:
    """Multiply P by that from the left, and by its transpose from the right."""
    for b in range(len(moves)):
        f00, f01, f10, f11 = _entries(moves[b], upper)
        for c in range(b + 1):
            i, k = 2 * b, 2 * c
            u0 = f00 * P[i, k] + f01 * P[i + 1, k]
            u1 = f10 * P[i, k] + f11 * P[i + 1, k]
            v0 = f00 * P[i, k + 1] + f01 * P[i + 1, k + 1]
            v1 = f10 * P[i, k + 1] + f11 * P[i + 1, k + 1]
            g00, g01, g10, g11 = _entries(moves[c], upper)
            P[i, k] = P[k, i] = u0 * g00 + v0 * g01
            P[i + 1, k] = P[k, i + 1] = u1 * g00 + v1 * g01
            P[i, k + 1] = P[k + 1, i] = u0 * g10 + v0 * g11
            P[i + 1, k + 1] = P[k + 1, i + 1] = u1 * g10 + v1 * g11


@helper
def _add_to_pair(
    first: Array, second: Array, u: float, v: float, values: Array
) -> None:
    for k in range(len(values)):
        value = values[k]
        first[k] += u * value
        second[k] += v * value


@compiled_in_place
def forward(
    moves: Array,
    shocks: Array,
    loadings: Array,
    variances: Array,
    noise: Array,
    V: Array,
    gains: Array,
    a: Array,
    P: Array,
) -> None:
    """Turn V into its standardised innovations, and set ``gains`` to P Z'.

    The first node's transition must be 0. ``a`` and ``P`` are work space.
    """
    d = len(P)
    for s in range(len(V)):
        for t in range(V.shape[1]):
            row, gain, Z = V[s, t], gains[s, t], loadings[t]
            _move_both_sides(moves[t], P, 1)
            for i in range(0, d, 2):
                f00, f01, f10, f11 = _entries(moves[t, i // 2], 1)
                z0, z1, first, second = Z[i], Z[i + 1], a[i], a[i + 1]
                for k in range(len(row)):
                    u = f00 * first[k] + f01 * second[k]
                    v = f10 * first[k] + f11 * second[k]
                    first[k], second[k] = u, v
                    row[k] -= z0 * u + z1 * v
                P[i, i] += variances[s, i] * shocks[t, i // 2, 0]
                P[i + 1, i + 1] += variances[s, i + 1] * shocks[t, i // 2, 1]
                P[i, i + 1] += variances[s, i] * shocks[t, i // 2, 2]
                P[i + 1, i] = P[i, i + 1]
            for i in range(d):
                gain[i] = dot(Z, P[i])
            weight = 1 / (abs(dot(Z, gain)) + noise[s, t])
            for i in range(0, d, 2):
                _add_to_pair(
                    a[i], a[i + 1], gain[i] * weight, gain[i + 1] * weight, row
                )
                _add_to_pair(
                    P[i], P[i + 1], -gain[i] * weight, -gain[i + 1] * weight, gain
                )
            root = np.sqrt(weight)
            for k in range(len(row)):
                row[k] *= root


@compiled_in_place
def backward(
    moves: Array,
    shocks: Array,
    loadings: Array,
    noise: Array,
    V: Array,
    gains: Array,
    own: Array,
    scores: Array,
    r: Array,
    N: Array,
    pull: Array,
) -> None:
    """Turn standardised innovations into each node's errors, as the others predict it.

    ``own`` gets the variance of that prediction of the signal.
    ``scores[s, i]`` gains, for each column v and the covariance G that state i causes,
    v' inv(K) G inv(K) v, and last the trace of inv(K) G. The rest is work space.
    """
    d, m = r.shape
    for s in range(len(V)):
        for i in range(d):
            fill(r[i], 0.0)
            fill(N[i], 0.0)
        for t in range(V.shape[1] - 1, -1, -1):
            row, gain, Z = V[s, t], gains[s, t], loadings[t]
            signal = abs(dot(Z, gain))
            weight = 1 / (signal + noise[s, t])
            root = np.sqrt(weight)
            for k in range(m):
                row[k] *= root
            for i in range(0, d, 2):
                u = gain[i] * weight
                v = gain[i + 1] * weight
                first = r[i]
                second = r[i + 1]
                for k in range(m):
                    row[k] -= u * first[k] + v * second[k]
            for i in range(d):
                pull[i] = dot(gain, N[i])
            explained = dot(gain, pull)
            D = weight + weight * weight * explained
            own[s, t] = (signal - explained * noise[s, t] * weight) * weight / D
            for i in range(0, d, 2):
                z0, z1, first, second = Z[i], Z[i + 1], r[i], r[i + 1]
                u, v = D * z0 - weight * pull[i], D * z1 - weight * pull[i + 1]
                _add_to_pair(N[i], N[i + 1], u, v, Z)
                _add_to_pair(N[i], N[i + 1], -weight * z0, -weight * z1, pull)
                f00, f01, f10, f11 = _entries(moves[t, i // 2], 2)
                q0 = shocks[t, i // 2, 0]
                q1 = shocks[t, i // 2, 1]
                q2 = shocks[t, i // 2, 2]
                upper, lower = scores[s, i], scores[s, i + 1]
                for k in range(m):
                    u, v = first[k] + z0 * row[k], second[k] + z1 * row[k]
                    first[k], second[k] = f00 * u + f01 * v, f10 * u + f11 * v
                    upper[k] += u * (q0 * u + 2 * q2 * v)
                    lower[k] += q1 * v * v
                upper[m] += q0 * N[i, i] + 2 * q2 * N[i, i + 1]
                lower[m] += q1 * N[i + 1, i + 1]
            for k in range(m):
                row[k] *= 1 / D
            _move_both_sides(moves[t], N, 2)


@compiled_in_place
def accumulate(moves: Array, states: Array) -> None:
    """Turn innovations, of shape (nodes, states, series), into the states."""
    for t in range(1, len(states)):
        for i in range(0, states.shape[1], 2):
            f00, f01, f10, f11 = _entries(moves[t, i // 2], 1)
            first, second = states[t, i], states[t, i + 1]
            _add_to_pair(first, second, f00, f10, states[t - 1, i])
            _add_to_pair(first, second, f01, f11, states[t - 1, i + 1])
