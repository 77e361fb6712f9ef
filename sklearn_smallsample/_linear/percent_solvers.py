"""Minimising the mean symmetric percent error of one linear output."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

from .._core import Array
from .curvature import principal_axes
from .percent_loop import derivatives, newton_steps, solve_weighted
from .percent_model import Output

_FAR = 0.5  # The error of a prediction that is off by a factor of three.
_LEVERAGE = 0.15  # Below this, no row can bend a fit to itself.


class Method(NamedTuple):
    """How to solve."""

    solver: str
    init: str
    rate: float
    max_iter: int
    tol: float


class Solution(NamedTuple):
    """Coefficients of the design, with the objective after each iteration."""

    theta: Array
    curve: list[float]
    converged: bool


class Problem:
    """The objective, in coordinates c that make the design orthonormal.

    theta = c @ basis. The last column of the design is not penalised.
    """

    def __init__(self, output: Output, alpha: float):
        data, loss = output
        Z, y = data.X, data.y
        self.Z, self.y, self.loss = Z, y, loss
        self.share = data.weights / data.weights.sum()
        self.target = np.log(y) if loss.log else y
        values, vectors = principal_axes(Z * np.sqrt(self.share)[:, None])
        lengths = np.sqrt(values**2 + alpha * (1 - vectors[:, -1] ** 2))
        self.basis, self.inverse = vectors / lengths[:, None], vectors.T * lengths
        self.Q = self.basis @ Z.T
        slopes = self.basis[:, :-1]
        self.ridge = 2 * alpha * slopes @ slopes.T

    def objective(self, c: Array) -> Array:
        """Return the mean loss plus the penalty, at each point along the last axis."""
        penalty = (c @ self.ridge * c).sum(axis=-1) / 2
        return self.loss.values(self.y, c @ self.Q) @ self.share + penalty

    def gradient(self, c: Array) -> Array:
        """Return the objective's gradient."""
        terms = np.empty((2, len(self.y)))
        derivatives(self.loss, self.y, c @ self.Q, 1e-9, terms)
        return self.Q @ (terms[0] * self.share) + c @ self.ridge

    def is_plain(self, c: Array) -> bool:
        """Return whether no row is far off or has much leverage.

        Another basin would give up some rows for the rest, and then none is worth it.
        """
        if len(self.y) * _LEVERAGE < len(c):
            return False
        leverage = np.einsum("ij,ij->j", self.Q, self.Q) * self.share
        worst = self.loss.values(self.y, c @ self.Q).max()
        return bool(worst < _FAR**self.loss.p and leverage.max() < _LEVERAGE)

    def starts(self, init: str, rng: np.random.Generator | None = None) -> Array:
        """Return the starting points, one per row."""
        if rng is not None and init == "random":
            theta = rng.normal(0, 0.1, (1, self.Z.shape[1]))
            # Of the wrong sign, none can move.
            theta[0, -1] += self.target @ self.share
            return theta @ self.inverse
        points = np.zeros((4, len(self.Q)))
        plain = points[2] = self.Q @ (self.share * self.target)
        if init == "least_squares":
            if not self.ridge.any():  # A second pass wins back what rounding lost.
                plain += self.Q @ (self.share * (self.target - plain @ self.Q))
            return plain[None]
        # Not the median of all rows: at exactly 0, the loss has a spike and no slope.
        levels = np.sort(self.target[self.y != 0] if self.y.any() else self.target)
        points[3] = self.Q @ self.share * levels[len(levels) // 2]
        if self.loss.log:
            return points[2:]
        size = np.abs(self.y) + self.loss.epsilon
        size[size < 1e-6] = 1.0
        terms = np.array([self.y, np.ones(len(size))])
        for point in points[:2]:  # Least squares weighted by 1 / |y|, then by 1 / y**2.
            terms /= size
            solve_weighted(self.Q, self.share, self.ridge, terms, point)
        return points


def newton(problem: Problem, points: Array, max_iter: int, tol: float) -> Solution:
    """Run Newton's method from each of the points, and keep the best."""
    best, least = Solution(points[0], [], False), np.inf
    if not max_iter:
        return Solution(
            points[problem.objective(points).argmin()] @ problem.basis, [], True
        )
    data = problem.Q, problem.y, problem.share, problem.ridge, *problem.loss
    # Python regains control, and hears Ctrl-C, after this many steps.
    chunk = np.empty(min(100, 1 + 10**9 // (problem.Q.size * len(problem.Q))))
    for c in points.copy():
        curve: list[float] = []
        over = False
        while not over and len(curve) < max_iter:
            room = chunk[: max_iter - len(curve)]
            count, over = newton_steps(
                *data, c, best.theta, least, tol, len(curve), room
            )
            curve += room[:count].tolist()
        if curve[-1] < least * (1 - 1e-9):
            best, least = Solution(c, curve, over), curve[-1]
            if over and problem.loss.p >= 2 and problem.is_plain(c):
                break
    return best._replace(theta=best.theta @ problem.basis)


def adam(
    problem: Problem, c: Array, rate: float, max_iter: int, tol: float
) -> Solution:
    """Run full-batch Adam on the standardised coefficients, and keep the best."""
    theta = best = c @ problem.basis
    least = mark = float(problem.objective(c))
    mean, square, stalled = np.zeros_like(theta), np.zeros_like(theta), 0
    curve: list[float] = []
    while len(curve) < max_iter and stalled < 200:
        gradient = problem.inverse @ problem.gradient(c)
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


def minimise(
    problem: Problem,
    method: Method,
    stored: Array | None,
    looks_on: bool,
    rng: np.random.Generator | None,
) -> Solution:
    """Solve, from the stored coefficients if there are any.

    With ``looks_on``, Newton's method also tries the usual starts: what a few early
    rows gave can be a poor basin.
    """
    if not len(problem.basis):
        return Solution(np.zeros(problem.Z.shape[1]), [], True)
    solver, limits = method.solver, (method.max_iter, method.tol)
    points = problem.starts(method.init, rng)
    if stored is not None:
        resumed = stored[None] @ problem.inverse
        points = (
            np.vstack([resumed, points]) if looks_on and solver == "auto" else resumed
        )
    if method.max_iter and len(points) == 1 and problem.objective(points[0]) > 0.99:
        points = problem.starts("auto")  # With every sign wrong, the loss is flat.
    if solver == "auto" or not method.max_iter:
        return newton(problem, points, *limits)
    start = points[problem.objective(points).argmin()]
    if rng is not None and solver == "evolution":
        return evolve(problem, start, rng, *limits)
    return adam(problem, start, method.rate, *limits)


def quick_solution(output: Output, alpha: float) -> Array:
    """Return the coefficients by Newton's method, closely enough for a refit."""
    problem = Problem(output, alpha)
    return minimise(
        problem, Method("auto", "auto", 0.0, 100, 1e-5), None, False, None
    ).theta
