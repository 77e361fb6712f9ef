"""Learning the variances of many small kernel regressions at once.

Regression j has the covariance

    sum_m g[j, m] * shared[m] + h[j] * own[j]
    + sum_k a[j, k] * (x_k x_k' + diag(v_k))

where x_k is input k and v_k the variance of its uncertain entries. Each log
variance has a normal prior. The steps are MacKay's fixed-point updates, which need no
line search, so all the regressions move in step as one stack of matrices.
"""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._gp.posterior import precisions

NOISE_FLOOR = 1e-7
_UNSEEN = 1e9  # The noise that takes a row out of a regression.


class Stack(NamedTuple):
    """The regressions. Rows are the last axis, except in the inputs."""

    targets: Array
    seen: Array
    own: Array
    shared: Array
    inputs: Array
    input_variance: Array


def learn_variances(
    stack: Stack, start: Array, centre: Array, spread: Array, n_steps: int
) -> Array:
    """Return the most probable logs of [g, h, a], one row per regression."""
    targets, seen, own, shared, inputs, input_variance = stack
    logs, (count, n), m = start.copy(), targets.shape, len(shared)
    flat, own = shared.reshape(m, -1), own.reshape(count, -1)
    floor, stiffness = np.where(seen, NOISE_FLOOR, _UNSEEN), spread**-2
    fitted, expected = np.empty((2, *logs.shape))
    for _ in range(n_steps):
        variances = np.exp(logs)
        g, h, a = variances[:, :m], variances[:, m : m + 1], variances[:, m + 1 :]
        K = ((inputs * a[:, None]).reshape(count * n, -1) @ inputs.T).reshape(
            count, n, n
        )
        K += (g @ flat + h * own).reshape(K.shape)
        P = precisions(K, a @ input_variance.T + floor)
        dual = (P @ targets[:, :, None])[:, :, 0]
        # The evidence is level where each part's dual' G dual equals its trace(P G).
        outer = dual[:, :, None] * dual[:, None]
        for sums, M in (fitted, outer), (expected, P):
            sums[:, :m] = M.reshape(count, -1) @ flat.T
            sums[:, m] = np.einsum("ij,ij->i", M.reshape(count, -1), own)
            sums[:, m + 1 :] = np.einsum("ijj->ij", M) @ input_variance
        fitted[:, m + 1 :] += (dual @ inputs) ** 2
        pulled = (P.reshape(count * n, n) @ inputs).reshape(count, n, -1)
        expected[:, m + 1 :] += np.einsum("jik,ik->jk", pulled, inputs)
        slope = variances * (fitted - expected) / 2 - stiffness * (logs - centre)
        curvature = variances * (np.abs(fitted) + np.abs(expected)) / 4 + stiffness
        logs += slope / curvature
    return logs
