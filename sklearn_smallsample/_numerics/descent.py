"""Mini-batch descent on half the weighted mean squared error."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from . import Array
from .jit import compiled, helper

_PATIENCE = 10


class Schedule(NamedTuple):
    """How to descend. A negative ``tol`` never stops."""

    batch_size: int
    rate: float
    alpha: float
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


@helper
def _add_gradient(
    Z: Array, i: int, theta: Array, target: float, weight: float, total: Array
) -> float:
    """Add row i's gradient to ``total``, and return its residual."""
    residual = -target
    for k in range(len(theta)):
        residual += Z[i, k] * theta[k]
    for k in range(len(theta)):
        total[k] += weight * residual * Z[i, k]
    return residual


@helper
def _survey(
    Z: Array, y: Array, w: Array, theta: Array, alpha: float, fit: Array, slope: Array
) -> float:
    """Return the loss on all rows; store the fitted values and the data's gradient."""
    slope[:] = 0.0
    loss, share = 0.0, 1 / len(y)
    for i in range(len(y)):
        residual = _add_gradient(Z, i, theta, y[i], w[i] * share, slope)
        fit[i] = y[i] + residual
        loss += w[i] * share * residual * residual
    for k in range(len(theta) - 1):
        loss += alpha * theta[k] * theta[k]
    return loss / 2


@helper
def _epoch(
    Z: Array,
    y: Array,
    w: Array,
    order: Array,
    theta: Array,
    drift: Array,
    step: Array,
    plan: Schedule,
) -> None:
    last = len(theta) - 1
    step[:] = 0.0
    for start in range(0, len(y), plan.batch_size):
        size = min(plan.batch_size, len(y) - start)
        share = 1 / size
        for position in range(start, start + size):
            i = order[position]
            _add_gradient(Z, i, theta, y[i], w[i] * share, step)
        # A short last batch is noisier, which the automatic rate does not allow for.
        rate = plan.rate * size / plan.batch_size if plan.corrected else plan.rate
        step[last] -= plan.alpha * theta[last]
        for k in range(last + 1):
            theta[k] -= rate * (step[k] + drift[k] + plan.alpha * theta[k])
            step[k] = 0.0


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
                _epoch(Z, fit, w, order, theta, slope, state[3, out], plan)
                for k in range(len(theta)):
                    moved, before[k] = theta[k] - before[k], theta[k]
                    theta[k] += moved * max(count - 3, 0.0) / (count + 1)
            else:
                slope[:] = 0.0
                _epoch(Z, y, w, order, theta, slope, state[3, out], plan)
            loss = losses[epoch, out] = _survey(Z, y, w, theta, plan.alpha, fit, slope)
            if plan.corrected:
                record[out, 2] = 0.0 if loss > record[out, 0] else count + 1
                for k in range(len(theta)):
                    pull = plan.alpha * theta[k] * (k < len(theta) - 1)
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
    state = np.array([theta, weighted @ Z, theta, theta])
    record = np.zeros((len(Y), 3))
    record[:, :2] = np.inf
    penalty = plan.alpha * (theta[:, :-1] ** 2).sum(axis=1)
    start = (weighted * (fits - Y)).sum(axis=1) + penalty
    ceiling = 5 * np.maximum(start, Y**2 @ w / len(w)) + 1e-300
    limits = plan.tol * np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z) + plan.alpha)
    order = np.arange(len(w))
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
