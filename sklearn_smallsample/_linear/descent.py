"""Mini-batch descent on half the weighted mean squared error."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.jit import compiled, dot, fill, helper

_PATIENCE = 10  # Epochs without a gain; a constant rate makes the loss jitter.


class Schedule(NamedTuple):
    """How to descend. A negative ``tol`` never stops."""

    batch_size: int
    rate: float
    penalties: Array  # The ridge on each coordinate.
    shuffle: bool
    corrected: bool  # Cancel the batches' noise, and carry momentum between epochs.
    tol: float


class Progress(NamedTuple):
    """The losses of some more epochs, one column per output."""

    losses: Array
    converged: bool
    diverged: bool


@helper
def _shuffle(order: Array, seed: Array) -> None:
    state = seed[0]
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = ((state >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32)
        order[i], order[j] = order[j], order[i]
    seed[0] = state


@compiled
def _survey(
    Z: Array, y: Array, w: Array, theta: Array, ridge: Array, fit: Array, slope: Array
) -> float:
    """Return the loss on all rows; store the fitted values and the data's gradient."""
    np.dot(Z, theta, fit)
    loss, share, weighted = 0.0, 1 / len(y), np.empty(len(y))
    for i in range(len(y)):
        weighted[i] = w[i] * share * (fit[i] - y[i])
        loss += weighted[i] * (fit[i] - y[i])
    np.dot(weighted, Z, slope)
    for k in range(len(theta)):
        loss += ridge[k] * theta[k] * theta[k]
    return loss / 2


@helper
def _epoch(
    Z: Array,
    y: Array,
    w: Array,
    order: Array,
    theta: Array,
    drift: Array,
    residuals: Array,
    plan: Schedule,
) -> None:
    n, one = np.uint64(len(y)), np.uint64(1)
    start = np.uint64(0)
    while start < n:
        size = min(np.uint64(plan.batch_size), n - start)
        # A short last batch is noisier, which the automatic rate does not allow for.
        rate = plan.rate * size / plan.batch_size if plan.corrected else plan.rate
        share = rate / size
        for row in range(size):
            i = order[start + row]
            residuals[row] = share * w[i] * (dot(theta, Z[i]) - y[i])
        if plan.corrected or plan.penalties[0]:
            for j in range(len(theta)):
                theta[j] -= rate * (drift[j] + plan.penalties[j] * theta[j])
        k = np.uint64(0)
        while k + one + one < size:  # Three rows at a time, which is the usual batch.
            a = Z[order[start + k]]
            b = Z[order[start + k + one]]
            c = Z[order[start + k + one + one]]
            u, v, z = residuals[k], residuals[k + one], residuals[k + one + one]
            for j in range(len(theta)):
                theta[j] -= u * a[j] + v * b[j] + z * c[j]
            k += one + one + one
        for rest in range(k, size):
            a, u = Z[order[start + rest]], residuals[rest]
            for j in range(len(theta)):
                theta[j] -= u * a[j]
        start += size


@compiled
def _epochs(
    Z: Array,
    Y: Array,
    w: Array,
    state: Array,
    fits: Array,
    record: Array,
    order: Array,
    seed: Array,
    limits: Array,
    losses: Array,
    plan: Schedule,
) -> tuple[int, bool]:
    """Fill ``losses`` epoch by epoch; return how many ran, and if they converged.

    ``record`` holds, per output, the last and the least loss and a count of epochs:
    since momentum restarted or, at a constant rate, since the loss last fell.
    """
    residuals = np.empty(plan.batch_size)
    for epoch in range(len(losses)):
        if plan.shuffle:
            _shuffle(order, seed)
        converged = plan.tol >= 0
        for out in range(len(Y)):
            theta, slope, before = state[0, out], state[1, out], state[2, out]
            y, fit, count = Y[out], fits[out], record[out, 2]
            if plan.corrected:
                # Johnson and Zhang's step: the batch's gradient, minus what it was at
                # the start of the epoch, plus the gradient of all the rows then.
                _epoch(Z, fit, w, order, theta, slope, residuals, plan)
                for k in range(len(theta)):
                    moved, before[k] = theta[k] - before[k], theta[k]
                    theta[k] += moved * max(count - 3, 0.0) / (count + 1)
            else:
                fill(slope, 0.0)
                _epoch(Z, y, w, order, theta, slope, residuals, plan)
            loss = losses[epoch, out] = _survey(
                Z, y, w, theta, plan.penalties, fit, slope
            )
            if plan.corrected:
                record[out, 2] = 0.0 if loss > record[out, 0] else count + 1
                for k in range(len(theta)):
                    pull = plan.penalties[k] * theta[k]
                    converged &= abs(slope[k] + pull) <= limits[k]
            else:
                fell = loss < record[out, 1] * (1 - plan.tol)
                record[out, 2] = 0.0 if fell else count + 1
                converged &= record[out, 2] >= _PATIENCE
            record[out, 0], record[out, 1] = loss, min(loss, record[out, 1])
        if converged:
            return epoch + 1, True
    return len(losses), False


def safe_rate(Z: Array, w: Array, batch_size: int, alpha: float) -> float:
    """Return half the reciprocal of a bound on a batch's expected curvature."""
    sizes = w * np.einsum("ij,ij->i", Z, Z)
    curvature = (sizes.max() + (batch_size - 1) * sizes.mean()) / batch_size + alpha
    return 0.5 / float(curvature or 1.0)


def descend(
    Z: Array,
    Y: Array,
    w: Array,
    theta: Array,
    plan: Schedule,
    seed: Array,
    n_epochs: int,
    stride: int,
) -> Iterator[Progress]:
    """Update ``theta`` and ``seed`` in place, and yield every ``stride`` epochs.

    Y and ``theta`` have one row per output, and the weights have mean 1.
    """
    fits = theta @ Z.T
    weighted = (fits - Y) * w / len(w)
    state = np.array([theta, weighted @ Z, theta])
    record = np.zeros((len(Y), 3))
    record[:, :2] = np.inf
    penalty = theta**2 @ plan.penalties
    start = (weighted * (fits - Y)).sum(axis=1) + penalty
    ceiling = 5 * np.maximum(start, Y**2 @ w / len(w)) + 1e-300
    sizes = np.einsum("ij,ij->j", Z, Z) if plan.tol > 0 else np.zeros(Z.shape[1])
    limits = plan.tol * np.sqrt(sizes / len(Z) + plan.penalties)
    order = np.arange(len(w), dtype=np.uint64)
    for done in range(0, n_epochs, stride):
        losses = np.empty((min(stride, n_epochs - done), len(Y)))
        ran, converged = _epochs(
            Z, Y, w, state, fits, record, order, seed, limits, losses, plan
        )
        theta[:] = state[0]
        # A passing spike is forgiven; ending ten times worse than the start is not.
        slack = 1.0 if converged or done + ran == n_epochs else 1e6
        diverged = not (losses[ran - 1] <= slack * ceiling).all()
        yield Progress(losses[:ran], converged, diverged)
        if converged:
            return
