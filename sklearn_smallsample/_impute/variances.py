"""Many regressions with state-space errors at once, and learning their variances.

Series s is ``design[s] @ coefficients + states + noise``. Each coefficient and state
has a normal prior with the variance of its term. An input that is a fill adds its
own variance, times its term's, to the noise. The log variances have normal priors, and
are learned by MacKay's fixed-point updates, which need no line search.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .._core import Array
from .._core.records import stored
from .dynamics import StateSpace, Term

NOISE_FLOOR = 1e-7
_JITTER = 1e-12  # Relative to the diagonal, which rounding may leave too small.
_LONGEST_STEP = (
    2.0  # Of a log variance. The updates are no longer unless the prior pulls.
)
_UNSEEN = 1e30  # The noise that takes a row out of a regression.


class Stack(NamedTuple):
    """The regressions, each with a row for every node."""

    table: Array  # The design, and last the target.
    terms: Array  # Of the design's columns.
    input_variance: Array  # Of the nonlinear term, and then of each input.
    seen: Array
    space: StateSpace

    def noise(self, variances: Array) -> Array:
        """Return each row's noise."""
        return noise_of(variances, self.input_variance)


@stored("imputer.coefficients")
class Coefficients(NamedTuple):
    """Their posterior means, and R such that R @ R.T is their covariance."""

    mean: Array
    root: Array


class Solution(NamedTuple):
    """The coefficients, and the reciprocal pivots of their scaled precision."""

    coefficients: Coefficients
    pivots: Array


class Fit(NamedTuple):
    """Each target's squared Mahalanobis length, and its log evidence."""

    squares: Array
    log_evidence: Array


class Smoothed(NamedTuple):
    """What the states at the other nodes leave unexplained at each."""

    errors: Array
    variance: Array  # That of the signal, without the noise.
    scores: Array


def noise_of(variances: Array, input_variance: Array) -> Array:
    """Return each row's noise."""
    uncertain = (input_variance @ variances[:, Term.NONLINEAR :, None])[:, :, 0]
    return uncertain + (variances[:, Term.NOISE, None] + NOISE_FLOOR)


class Filtered:
    """A stack after the Kalman filter, which leaves its rows independent."""

    def __init__(self, stack: Stack, variances: Array):
        from .kalman import forward

        space, (count, n, width) = stack.space, stack.table.shape
        self.stack, self.variances, d = stack, variances, len(space.terms)
        self.noise = np.where(stack.seen, stack.noise(variances), _UNSEEN)
        self.noise = np.ascontiguousarray(self.noise)
        self.table, self.gains = stack.table.copy(), np.empty((count, n, d))
        own = variances.take(space.terms, axis=1)
        work = np.zeros((d, width)), np.zeros((d, d))
        forward(*space[:3], own, self.noise, self.table, self.gains, *work)

    def solve(self) -> Solution:
        """Return the posterior of the coefficients."""
        scale = np.sqrt(self.variances.take(self.stack.terms, axis=1))
        gram = self.table.transpose(0, 2, 1) @ self.table
        root = gram[:, :-1, :-1] * scale[:, None]
        root *= scale[:, :, None]
        diagonal = np.einsum("ijj->ij", root)
        diagonal += 1 + _JITTER * diagonal
        for matrix in root:
            lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
            lapack.dtrtri(matrix.T, lower=True, overwrite_c=True)
        pivots = diagonal.copy()
        root *= scale[:, :, None]
        mean = root @ (gram[:, -1:, :-1] @ root).transpose(0, 2, 1)
        return Solution(Coefficients(mean[:, :, 0], root), pivots)

    def fit(self, solution: Solution) -> Fit:
        """Return how well each regression accounts for its target."""
        mean, seen = solution.coefficients.mean, self.stack.seen
        errors = (
            self.table[:, :, -1] - (self.table[:, :, :-1] @ mean[:, :, None])[..., 0]
        )
        prior = self.variances.take(self.stack.terms, axis=1)
        squares = np.sum(errors**2, axis=1) + np.sum(mean**2 / prior, axis=1)
        signal = np.einsum("ijk,jk->ij", self.gains, self.stack.space.loadings)
        volume = np.sum(np.log(np.abs(signal) + self.noise), axis=1, where=seen)
        return Fit(
            squares, np.log(solution.pivots).sum(axis=1) - (volume + squares) / 2
        )

    def smooth(self, table: Array) -> Smoothed:
        """Smooth innovations, such as ``self.table``, in place."""
        from .kalman import backward

        space, (count, n, width) = self.stack.space, table.shape
        d, variance = len(space.terms), np.empty((count, n))
        scores = np.zeros((count, d, width + 1))
        work = np.empty((d, width)), np.empty((d, d)), np.empty(d)
        backward(*space[:3], self.noise, table, self.gains, variance, scores, *work)
        return Smoothed(table, np.abs(variance), scores)


class Balance(NamedTuple):
    """For each term, the evidence is level where its two sides are equal."""

    fitted: Array
    expected: Array


def balance(stack: Stack, variances: Array) -> Balance:
    """Return twice the evidence's gradient by the log variances, as a difference."""
    filtered = Filtered(stack, variances)
    (mean, root), terms = filtered.solve().coefficients, np.eye(variances.shape[1])
    # Columns that carry the coefficients' uncertainty, and last the residual.
    mixing = np.zeros((len(mean), mean.shape[1] + 1, mean.shape[1] + 1))
    mixing[:, :-1, :-1], mixing[:, :-1, -1], mixing[:, -1, -1] = root, -mean, 1
    errors, variance, scores = filtered.smooth(filtered.table @ mixing)
    weight, spread = 1 / (variance + filtered.noise), errors[:, :, :-1]
    leverage = np.einsum("ijk,ijk->ij", spread, spread) * weight
    rows = np.array([(errors[:, :, -1] * weight) ** 2, weight * (1 - leverage)])
    states = np.array([scores[:, :, -2], scores[:, :, -1] - scores[:, :, :-2].sum(2)])
    sums = states @ terms[stack.space.terms]
    sums[:, :, Term.NOISE] += rows.sum(axis=2)
    sums[:, :, Term.NONLINEAR :] += (rows[:, :, None] @ stack.input_variance)[:, :, 0]
    prior = variances.take(stack.terms, axis=1)
    own = np.array([mean**2 / prior, 1 - np.einsum("ijk,ijk->ij", root, root) / prior])
    return Balance(*np.abs(sums * variances + own @ terms[stack.terms]))


class Normal(NamedTuple):
    """A belief about log variances."""

    centre: Array
    spread: Array


def learn_variances(stack: Stack, start: Array, prior: Normal, n_steps: int) -> Normal:
    """Return the most probable log variances, one row per regression."""
    logs, stiffness = start.copy(), prior.spread**-2
    for _ in range(n_steps):
        fitted, expected = balance(stack, np.exp(logs))
        slope = (fitted - expected) / 2 - stiffness * (logs - prior.centre)
        curvature = (fitted + expected) / 4 + stiffness
        logs += np.clip(slope / curvature, -_LONGEST_STEP, _LONGEST_STEP)
    return Normal(logs, curvature**-0.5)
