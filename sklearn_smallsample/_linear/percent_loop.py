"""The compiled loops of the percent model: the loss's derivatives and Newton's method.

Q holds one row per coordinate and one column per row of data. The penalty at a point
c is c @ ridge @ c / 2.
"""

from collections.abc import Callable

import numpy as np

from .._core import Array
from .._core.jit import compiled, dot, fill, helper
from .percent_loss import Loss, percent_error

_error: Callable[..., float] = helper(percent_error)  # type: ignore[assignment]


@helper
def _power(size: float, p: float) -> float:
    return size if p == 1 else 1 / size if p == -1 else size**p


@helper
def _mean_loss(
    loss: Loss, y: Array, share: Array, linear: Array, way: Array, t: float
) -> float:
    """Return the mean loss at linear - t * way."""
    total = 0.0
    if loss.p == 2 and not loss.log:  # Apart from the rest, so that it vectorises.
        for i in range(len(y)):
            total += share[i] * _error(y[i], linear[i] - t * way[i], loss.epsilon) ** 2
        return total
    for i in range(len(y)):
        value = linear[i] - t * way[i]
        e = _error(y[i], np.exp(min(value, 700.0)) if loss.log else value, loss.epsilon)
        total += share[i] * (e * e if loss.p == 2 else _power(abs(e), loss.p))
    return total


@compiled
def derivatives(loss: Loss, y: Array, linear: Array, blur: float, out: Array) -> None:
    """Store each row's slope in out[0], and a curvature, never negative, in out[1].

    Below p = 2 the curvature is that of reweighted least squares, which treats errors
    under ``blur`` as if they were that large.
    """
    p = loss.p
    for i in range(len(y)):
        prediction = np.exp(min(linear[i], 700.0)) if loss.log else linear[i]
        e = _error(y[i], prediction, loss.epsilon)
        inverse = 1 / (abs(prediction) + abs(y[i]) + max(loss.epsilon, 1e-100))
        signed = e if prediction > 0 else -e
        first, bend = (1 - signed) * inverse, -2 * signed * inverse  # e', e e'' / e'
        if loss.log:
            first, bend = first * prediction, bend * prediction + e
        stiffness, weighted = max(p - 1, 1.0) * first, p * first
        if p != 2:
            weighted *= _power(max(abs(e), blur if p < 2 else 0.0), p - 2)
        out[0, i] = weighted * e
        out[1, i] = weighted * max(stiffness + bend, 0.02 * stiffness)


@compiled
def solve_weighted(
    Q: Array, share: Array, ridge: Array, terms: Array, x: Array
) -> None:
    """Replace x by the solution of (Q W Q' + ridge) s = x + Q v.

    v and the diagonal of W are the two rows of ``terms``, times ``share``.
    """
    r, n = Q.shape
    L, row = np.empty((r, r)), np.empty(n)
    for j in range(r):
        total = x[j]
        for i in range(n):
            row[i] = Q[j, i] * share[i] * terms[1, i]
            total += Q[j, i] * share[i] * terms[0, i]
        for k in range(j + 1):
            entry = dot(row, Q[k]) + ridge[j, k]
            rest = entry - dot(L[j, :k], L[k])
            # A coordinate that no row constrains any more is left where it is.
            pivot = np.sqrt(rest) if rest > 1e-14 * entry else 1e100
            L[j, k] = rest / L[k, k] if k < j else pivot
        x[j] = (total - dot(L[j, :j], x)) / L[j, j]
    for j in range(r - 1, -1, -1):
        x[j] /= L[j, j]
        for k in range(j):
            x[k] -= x[j] * L[j, k]


@helper
def _combine(Q: Array, c: Array, out: Array) -> None:
    fill(out, 0.0)
    for j in range(len(c)):
        for i in range(len(out)):
            out[i] += c[j] * Q[j, i]


@compiled
def newton_steps(
    Q: Array,
    y: Array,
    share: Array,
    ridge: Array,
    p: float,
    epsilon: float,
    log: bool,
    c: Array,
    rival: Array,
    rival_value: float,
    tol: float,
    done: int,
    curve: Array,
) -> tuple[int, bool]:
    """Move c by damped Newton steps, noting the objective in ``curve``.

    Returns the number of steps, and whether it is over: at a minimum, or on the way
    to the rival, a minimum found earlier.
    """
    loss, (r, n) = Loss(p, epsilon, log), Q.shape
    linear, way, terms = np.empty(n), np.empty(n), np.empty((2, n))
    step, pull = np.empty(r), np.empty(r)
    _combine(Q, c, linear)
    for count in range(len(curve)):
        blur = max(0.05 * 0.6 ** float(done + count), 1e-9)
        derivatives(loss, y, linear, blur, terms)
        _combine(ridge, c, step)
        penalty = dot(step, c) / 2
        solve_weighted(Q, share, ridge, terms, step)
        _combine(Q, step, way)
        _combine(ridge, step, pull)
        fall, bend = dot(pull, c), dot(pull, step) / 2
        before = value = _mean_loss(loss, y, share, linear, way, 0.0) + penalty
        best, t = 0.0, 1.0
        # Lengthen the step while that helps, or shorten it until it does.
        while 1e-4 < t < 20:
            trial = (
                _mean_loss(loss, y, share, linear, way, t)
                + penalty
                - t * (fall - t * bend)
            )
            if trial < value:
                value, best = trial, t
            if best and (best != t or t < 1):
                break
            t *= 2.0 if best else 0.3
        apart = 0.0
        for j in range(r):
            c[j] -= best * step[j] if best else 0.0
            apart += (c[j] - rival[j]) ** 2
        _combine(Q, c, linear)
        curve[count] = value
        stalled = before - value <= tol * value + 1e-24 and (p >= 2 or blur < 1e-6)
        if stalled or (
            apart < 1e-3 * value ** (2 / p) and 1 <= value / rival_value < 1.01
        ):
            return count + 1, True
    return len(curve), False
