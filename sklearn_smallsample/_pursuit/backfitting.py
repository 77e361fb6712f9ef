"""The compiled inner loop of projection pursuit: fitting and backfitting terms.

Features are rows of X, uncorrelated under the weights w, which have mean 1. A term
is beta * f(a @ X), with a unit direction a, and f of mean 0 and variance 1. Its
penalty is ridge * |beta|**2 / var(a @ X), which is the usual one if f is a line.
"""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.jit import compiled_in_place, dot, fill, helper, inlined
from .smoother import WORK_ROWS, smooth, sort_rows

# Projections are rounded to 1 / GRID, so that rounding errors cannot break a tie.
GRID = 2.0**30
_LONG_ROWS, _SHORT_ROWS = 8, 5


class Smoothing(NamedTuple):
    """How terms are fitted. A span of 0 is cross-validated."""

    span: float
    bass: float
    ridge: float
    tol: float


class Workspace(NamedTuple):
    """The rows, and all the memory that the loop works in."""

    X: Array
    variances: Array
    w: Array
    smoother: Array
    long: Array  # Vectors with one entry per row.
    short: Array  # Vectors with one entry per feature.
    order: Array
    counts: Array

    @classmethod
    def of(cls, X: Array, variances: Array, w: Array) -> Workspace:
        """Allocate for these rows."""
        p, n = X.shape
        work = np.empty((WORK_ROWS, n + 1)), np.empty((_LONG_ROWS, n))
        index = np.empty(n, np.uint64), np.empty((2, n), np.int64)
        return cls(X, variances, w, *work, np.empty((_SHORT_ROWS, p)), *index)


@helper
def _mean_product(w: Array, u: Array, v: Array) -> float:
    total = 0.0
    for i in range(len(u)):
        total += w[i] * u[i] * v[i]
    return total / len(u)


@helper
def _add(out: Array, factor: float, v: Array) -> None:
    for i in range(len(out)):
        out[i] += factor * v[i]


@helper
def _assign(out: Array, factor: float, v: Array) -> None:
    for i in range(len(out)):
        out[i] = factor * v[i]


@helper
def _project(X: Array, a: Array, z: Array) -> None:
    _assign(z, a[0], X[0])
    for k in range(1, len(a)):
        _add(z, a[k], X[k])


@helper
def _shrinkage(variances: Array, a: Array, ridge: float) -> float:
    return 1 + ridge / (_mean_product(variances, a, a) * len(a))


@inlined
def _try_direction(
    data: Workspace, settings: Smoothing, a: Array, target: Array
) -> float:
    """Normalise a, and smooth along it. Return how far the penalised loss falls.

    Leaves the standardised smooth in long[0] and its slope in long[1].
    """
    size = dot(a, a)
    if not 1e-200 < size < np.inf:
        return -1.0
    _assign(a, 1 / np.sqrt(size), a)
    f = data.long[0]
    slope = data.long[1]
    z = data.long[2]
    xs = data.long[3]
    ys = data.long[4]
    ws, fit, order, n = data.long[5], data.long[6], data.order, len(target)
    _project(data.X, a, z)
    for i in range(n):
        z[i] = np.rint(z[i] * GRID) / GRID
    sort_rows(z, target, order, data.counts)
    for i in range(n):
        xs[i], ys[i], ws[i] = z[order[i]], target[order[i]], data.w[order[i]]
    smooth(xs, ys, ws, n, settings.span, settings.bass, data.smoother, fit)
    mean = dot(ws, fit) / n
    for i in range(n):
        fit[i] -= mean
    variance = _mean_product(ws, fit, fit)
    if variance < 1e-24:
        return -1.0
    _assign(fit, 1 / np.sqrt(variance), fit)
    reach, floor = 1 + n // 40, 1e-4 * (xs[n - 1] - xs[0])
    for i in range(n):
        low, high = np.uint64(max(i - reach, 0)), np.uint64(min(i + reach, n - 1))
        f[order[i]] = fit[i]
        slope[order[i]] = (fit[high] - fit[low]) / (xs[high] - xs[low] + floor)
    shrinkage = _shrinkage(data.variances, a, settings.ridge)
    return _mean_product(ws, fit, ys) ** 2 / shrinkage


@helper
def _pull_back(data: Workspace, slope: Array, v: Array, out: Array) -> None:
    """Store the covariance of v with slope times each feature. v is overwritten."""
    mean, share = dot(data.w, v) / len(v), 1 / len(v)
    for i in range(len(v)):
        v[i] = (v[i] - mean) * data.w[i] * slope[i] * share
    for k in range(len(out)):
        out[k] = dot(data.X[k], v)


@helper
def _gauss_newton(
    data: Workspace, ridge: float, a: Array, target: Array, f: Array, slope: Array
) -> None:
    """Store the step for a in short[0], by preconditioned conjugate gradients."""
    step, rest, way, image = data.short[0], data.short[1], data.short[2], data.short[3]
    v, variances = data.long[2], data.variances
    shrinkage = _shrinkage(variances, a, ridge)
    beta, pull = _mean_product(data.w, f, target) / shrinkage, shrinkage - 1
    steepness = _mean_product(data.w, slope, slope)
    for i in range(len(v)):
        v[i] = target[i] / beta - f[i]
    _pull_back(data, slope, v, rest)
    _add(rest, -pull, a)
    fill(step, 0.0)
    fill(way, 0.0)
    first = previous = np.inf
    for iteration in range(min(len(a), 8)):
        for k in range(len(a)):
            image[k] = rest[k] / (steepness * variances[k] + pull)
        size = dot(rest, image)
        first = first if iteration else size
        if not size > 0.01 * first:
            break
        _assign(way, size / previous, way)
        _add(way, 1.0, image)
        _project(data.X, way, v)
        for i in range(len(v)):
            v[i] *= slope[i]
        _pull_back(data, slope, v, image)
        _add(image, pull, way)
        length, previous = size / dot(way, image), size
        _add(step, length, way)
        _add(rest, -length, image)


@compiled_in_place
def backfit(
    X: Array,
    variances: Array,
    w: Array,
    smoother: Array,
    long: Array,
    short: Array,
    order: Array,
    counts: Array,
    span: float,
    bass: float,
    ridge: float,
    tol: float,
    residuals: Array,
    directions: Array,
    values: Array,
    slopes: Array,
    betas: Array,
    n_steps: int,
    n_passes: int,
) -> tuple[float, int]:
    """Refit each term in turn, in place, with up to ``n_steps`` for its direction.

    Returns the penalised loss, and the passes taken: one more than ``n_passes`` if it
    was still falling. A term of all-zero values is new, and its betas only say which
    outputs to look at. The records come unpacked, which Numba dispatches faster.
    """
    data = Workspace(X, variances, w, smoother, long, short, order, counts)
    settings, target, trial = Smoothing(span, bass, ridge, tol), long[7], short[4]
    loss = 0.0
    for done in range(n_passes):
        loss = progress = 0.0
        for term in range(len(directions)):
            a = directions[term]
            f = values[term]
            slope = slopes[term]
            beta = betas[term]
            size, total = np.sqrt(dot(beta, beta)), 0.0
            _assign(a, 1 / np.sqrt(dot(a, a)), a)
            fill(target, 0.0)
            for out in range(len(beta)):
                _add(residuals[out], beta[out], f)
                _add(target, beta[out] / size if size else 1.0, residuals[out])
                total += _mean_product(w, residuals[out], residuals[out])
            gain = _mean_product(w, f, target) ** 2 / _shrinkage(variances, a, ridge)
            progress -= gain
            # The last try smooths along the direction as it is. No worse fit is taken.
            for step in range(max(n_steps, 1)):
                moves = n_steps > 0 and gain > 1e-24
                if moves:
                    _gauss_newton(data, ridge, a, target, f, slope)
                before, length = gain, 1.0
                for attempt in range(0 if moves else 2, 3):
                    _assign(trial, 1.0, a)
                    if attempt < 2 or (moves and step):
                        _add(trial, length, short[0])
                    new_gain = _try_direction(data, settings, trial, target)
                    if new_gain > gain + 1e-13:
                        gain = new_gain
                        _assign(a, 1.0, trial)
                        _assign(f, 1.0, long[0])
                        _assign(slope, 1.0, long[1])
                        break
                    length *= 0.35
                if gain - before <= tol * (total - gain) + 1e-12:
                    break
            progress += gain
            shrinkage = _shrinkage(variances, a, ridge)
            for out in range(len(beta)):
                beta[out] = _mean_product(w, f, residuals[out]) / shrinkage
                _add(residuals[out], -beta[out], f)
            loss += dot(beta, beta) * (shrinkage - 1)
        for out in range(len(residuals)):
            loss += _mean_product(w, residuals[out], residuals[out])
        if progress <= tol * (loss + progress) + 1e-7:
            return loss, done + 1
    return loss, n_passes + 1
