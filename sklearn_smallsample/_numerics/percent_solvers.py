"""Minimising the mean symmetric percent error of one linear output."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import differential_evolution

from . import Array
from .percent import Loss, percent_error
from .tables import EPS

_STEPS = np.array([0.0, 1.0, 0.5, 0.2, 0.05, 0.005, 1.6, 3.0])


class Solution(NamedTuple):
    """Coefficients of the design, with the objective after each iteration."""

    theta: Array
    curve: list[float]
    converged: bool


class Problem:
    """The objective, in coordinates c that make the design orthonormal.

    theta = c @ basis. The last column of the design is not penalised.
    """

    def __init__(self, Z: Array, y: Array, weights: Array, loss: Loss, alpha: float):
        self.Z, self.y, self.loss = Z, y, loss
        self.share = weights / weights.sum()
        self.target = np.log(y) if loss.log else y
        _, values, vectors, _ = lapack.dgesdd(
            Z * np.sqrt(self.share)[:, None], full_matrices=0
        )
        kept = values > max(Z.shape) * EPS * values[0]
        lengths = np.sqrt(values[kept] ** 2 + alpha * (1 - vectors[kept, -1] ** 2))
        self.basis = vectors[kept] / lengths[:, None]
        self.inverse = vectors[kept].T * lengths
        self.Q = self.basis @ Z.T
        slopes = self.basis[:, :-1]
        self.ridge = 2 * alpha * slopes @ slopes.T if alpha else None

    def penalty(self, c: Array) -> Array | float:
        """Return the penalty at each point along the last axis of c."""
        return 0.0 if self.ridge is None else (c @ self.ridge * c).sum(axis=-1) / 2

    def objective(self, c: Array) -> Array:
        """Return the mean loss plus the penalty."""
        return self.loss.values(self.y, c @ self.Q) @ self.share + self.penalty(c)

    def gradient(self, c: Array, slopes: Array) -> Array:
        """Return the objective's gradient, from the slope of each row's loss."""
        gradient = (slopes * self.share) @ self.Q.T
        return gradient if self.ridge is None else gradient + c @ self.ridge

    def solve(self, curvatures: Array, sides: Array) -> Array:
        """Solve one weighted system of normal equations per row of ``curvatures``."""
        matrices = (self.Q * (curvatures * self.share)[:, None]) @ self.Q.T
        if self.ridge is not None:
            matrices += self.ridge
        diagonals = matrices.reshape(len(sides), -1)[:, :: len(self.Q) + 1]
        diagonals += 1e-13 * diagonals + 1e-100
        return np.linalg.solve(matrices, sides[..., None])[..., 0]

    def starts(self, init: str, rng: np.random.Generator | None = None) -> Array:
        """Return the starting points, one per row."""
        if rng is not None and init == "random":
            theta = rng.normal(0, 0.1, (1, self.Z.shape[1]))
            theta[0, -1] += (
                self.target @ self.share
            )  # Of the wrong sign, none can move.
            return theta @ self.inverse
        plain = self.Q @ (self.share * self.target)
        if self.ridge is None:  # A second pass wins back what rounding lost.
            plain += self.Q @ (self.share * (self.target - plain @ self.Q))
        if init == "least_squares":
            return plain[None]
        level = self.Q @ self.share * np.median(self.target)
        if self.loss.log:
            return np.array([plain, level])
        size = np.abs(self.y) + self.loss.epsilon
        size = np.where(size > 1e-6, size, 1.0)
        weights = np.array([size**-2, 1 / size])
        weighted = self.solve(weights, (weights * (self.y * self.share)) @ self.Q.T)
        return np.vstack([plain, weighted, level])


def newton(problem: Problem, points: Array, max_iter: int, tol: float) -> Solution:
    """Run damped Newton steps from all the points at once, and keep the best."""
    values = problem.objective(points)
    best, least = points[values.argmin()], float(values.min())
    curve: list[float] = []
    kinked = problem.loss.p < 2
    while len(points) and len(curve) < max_iter:
        blur = max(0.05 * 0.6 ** len(curve), 1e-9)
        slopes, curvatures = problem.loss.derivatives(
            problem.y, points @ problem.Q, blur
        )
        steps = problem.solve(curvatures, problem.gradient(points, slopes))
        trials = points[:, None] - _STEPS[:, None] * steps[:, None]
        scores = problem.objective(trials)
        pick = np.arange(len(points)), scores.argmin(axis=1)
        points, values = trials[pick], scores[pick]
        if values[leader := values.argmin()] < least:
            best, least = points[leader], float(values[leader])
        curve.append(least)
        if not (kinked and blur > 1e-6):
            gains = scores[:, 0] - values
            # A point is done when it stalls, or when it trails by far more than it gains.
            points = points[
                (gains > tol * values + 1e-24) & (values - least < 300 * gains)
            ]
    return Solution(best @ problem.basis, curve, not len(points))


def adam(
    problem: Problem, c: Array, rate: float, max_iter: int, tol: float
) -> Solution:
    """Run full-batch Adam on the standardised coefficients, and keep the best."""
    theta = best = c @ problem.basis
    least = mark = float(problem.objective(c))
    mean, square, stalled = np.zeros_like(theta), np.zeros_like(theta), 0
    curve: list[float] = []
    while len(curve) < max_iter and stalled < 200:
        slopes = problem.loss.derivatives(problem.y, c @ problem.Q)[0]
        gradient = problem.inverse @ problem.gradient(c, slopes)
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        t = len(curve) + 1
        theta = theta - rate * mean / (1 - 0.9**t) / (
            np.sqrt(square / (1 - 0.999**t)) + 1e-8
        )
        c = theta @ problem.inverse
        curve.append(float(problem.objective(c)))
        if curve[-1] < least:
            best, least = c @ problem.basis, curve[-1]
        stalled += 1
        if least < mark * (1 - tol):
            mark, stalled = least, 0
    return Solution(best, curve, stalled >= 200)


def evolve(
    problem: Problem, c: Array, rng: np.random.Generator, max_iter: int, tol: float
) -> Solution:
    """Run differential evolution in a box around c that holds the other starts."""
    residuals = problem.target - c @ problem.Q
    reach = np.abs(problem.starts("auto") - c).max(axis=0)
    reach += 2 * np.sqrt(residuals**2 @ problem.share) + 1e-9
    curve: list[float] = []
    result = differential_evolution(
        lambda population: problem.objective(population.T),
        np.column_stack([c - reach, c + reach]),
        x0=c,
        maxiter=max_iter,
        tol=100 * tol,
        atol=1e-18,
        rng=rng,
        polish=False,
        vectorized=True,
        updating="deferred",
        callback=lambda intermediate_result: curve.append(intermediate_result.fun),
    )
    return Solution(result.x @ problem.basis, curve, result.success)


def held_out_errors(
    Z: Array, y: Array, weights: Array, loss: Loss, alpha: float
) -> Array:
    """Return each row's |e| under a fit without its fold. Rows are sorted by y."""
    folds, linear = np.arange(len(y)) % 20, np.zeros(len(y))
    for fold in range(min(20, len(y)) if len(y) > 1 else 0):
        rest = folds != fold
        problem = Problem(Z[rest], y[rest], weights[rest], loss, alpha)
        linear[~rest] = (
            Z[~rest] @ newton(problem, problem.starts("auto"), 100, 1e-5).theta
        )
    return np.abs(percent_error(y, loss.prediction(linear), loss.epsilon))
