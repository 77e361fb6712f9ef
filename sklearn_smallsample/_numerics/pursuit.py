"""Friedman's SMART: terms are added and dropped, and open choices are validated."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from . import Array
from .pursuit_loop import GRID, Data, Settings, backfit
from .ridge_terms import Terms, predict_terms
from .tables import moments, standardise

_AUTO_TERMS = 8
_SMOOTH_BASS = 9.0
_BENT_AXES = 30
_FOLDS = 5


class Plan(NamedTuple):
    """What to fit. None leaves a choice to the data; a span of 0 is cross-validated."""

    n_terms: int | None = None
    max_terms: int | None = None
    opt_level: int = 2
    span: float = 0.0
    bass: float | None = None
    alpha: float | None = None
    linear_ends: bool = True
    max_iter: int = 50
    tol: float = 0.05


class Pursuit:
    """A fit in progress. Its ``size`` terms lead the arrays in ``state``."""

    residuals: Array
    size: int
    n_iter: int

    def __init__(self, X: Array, Y: Array, weights: Array, plan: Plan):
        self.plan, w = plan, weights / weights.mean()
        mean, scale = moments(table := np.hstack([X, Y]), w)
        table, p = standardise(table, mean, scale), X.shape[1]
        self.x_units, self.y_units = (mean[:p], scale[:p]), (mean[p:], scale[p:])
        Z, self.Y = table[:, :p], table[:, p:].T.copy()
        # Principal axes leave the penalty as it is, and drop what has no spread.
        rooted = Z * np.sqrt(w / len(w))[:, None]
        if len(Z) < p:
            _, sizes, axes = np.linalg.svd(rooted, full_matrices=False)
            variances = sizes**2
        else:
            _, variances, axes = np.linalg.svd(rooted.T @ rooted)
        rank = max(1, (variances > 1e-11 * variances[0]).sum())
        self.axes = axes[:rank]
        self.compass = self.axes @ np.sqrt(np.arange(2, p + 2))
        self.data = Data.of(self.axes @ Z.T, variances[:rank] + 1e-100, w)

    def likely_ridge(self) -> float:
        """Return the most probable penalty of a linear fit, at most features / rows.

        The cap keeps a curve with no linear trend from being shrunk away.
        """
        X, variances, w = self.data[:3]
        grid = np.geomspace(1e-8, len(X) / len(w), 60)[:, None]
        explained = (1 / (variances + grid)) @ ((X * w) @ self.Y.T / len(w)) ** 2
        misfit = (len(w) - 1) * np.log(np.maximum(1 - explained, 1e-12)).sum(axis=1)
        volume = self.Y.any(axis=1).sum() * np.log1p(variances / grid).sum(axis=1)
        return float(grid[(misfit + volume).argmin(), 0])

    def _refit(self, residuals: Array, state: list, steps: int, passes: int) -> tuple:
        span, bass, ridge, tol = self.settings
        if self.size > (self.plan.n_terms or self.size):
            tol *= 2  # A model that is only passed through needs less polish.
        return backfit(
            *self.data, span, bass, ridge, tol, residuals, *state, steps, passes
        )

    def _backfit(self) -> None:
        """Refit all the terms as ``opt_level`` says, and sort them by importance."""
        state, level = [array[: self.size] for array in self.state], self.plan.opt_level
        if level:
            passes = self._refit(self.residuals, state, level - 1, self.plan.max_iter)[
                1
            ]
            self.n_iter = max(self.n_iter, passes)
        sizes = np.einsum("ij,ij->i", state[3], state[3]).tolist()
        order = sorted(range(self.size), key=lambda term: -sizes[term])
        if order != sorted(order):
            for array in state:
                array[:] = array.take(order, axis=0)

    def _starts(self, target: Array) -> Array:
        """Return the directions in which the residuals rise, and bend, the most."""
        X, _, w = self.data[:3]
        scale, target = self.whitening, w * target
        leading = X[:_BENT_AXES] * scale[:_BENT_AXES, None]
        bends, ways, _ = lapack.dsyev((leading * target) @ leading.T)
        starts = np.zeros((2, len(X)))
        starts[0] = X @ target * scale
        starts[0, 0] += 1e-9  # Where nothing rises, rounding must not pick the way.
        starts[1, :_BENT_AXES] = ways[:, -1 if -bends[0] < bends[-1] + 1e-9 else 0]
        starts *= scale
        # The smoother orders ties by y, so a direction's sign has to be a fixed one.
        return starts * np.copysign(1.0, starts @ self.compass)[:, None]

    def _add(self) -> None:
        residuals, mix = self.residuals, np.ones(1)
        if len(residuals) > 1:
            mix = np.linalg.eigh((residuals * self.data.w) @ residuals.T)[1][:, -1]
            mix *= np.sign(mix @ np.sqrt(np.arange(2, len(mix) + 2)))
        new, (directions, _, _, betas) = self.size, self.state
        # Two free slots hold the two starts, of which the better stays.
        directions[new : new + 2], betas[new : new + 2] = (
            self._starts(mix @ residuals),
            mix,
        )
        slots = [[array[i : i + 1] for array in self.state] for i in (new, new + 1)]
        other = residuals.copy()
        rising = self._refit(residuals, slots[0], 0, 1)[0]
        if self._refit(other, slots[1], 0, 1)[0] < rising - 1e-12:
            self.residuals = other
            for kept, better in zip(*slots, strict=True):
                kept[:] = better
        slots[1][1][:] = 0
        self._refit(self.residuals, slots[0], self.plan.max_iter, 1)
        self.size += 1
        if self.size > 1:
            self._backfit()

    def _drop(self) -> None:
        self.size -= 1
        _, values, _, betas = self.state
        self.residuals += betas[self.size, :, None] * values[self.size]
        self._backfit()

    def path(self, ridge: float, bass: float) -> Iterator[int]:
        """Yield each size: growing, or shrinking from ``max_terms`` if there is one."""
        plan, (rank, n) = self.plan, self.data.X.shape
        self.settings = Settings(plan.span, bass, ridge, plan.tol)
        self.whitening = (self.data.variances + ridge) ** -0.5
        largest = plan.max_terms or plan.n_terms or _AUTO_TERMS
        self.state = [np.zeros((largest + 1, k)) for k in (rank, n, n, len(self.Y))]
        self.residuals, self.size, self.n_iter = self.Y.copy(), 0, 1
        while self.size < largest:
            self._add()
            if not plan.max_terms or self.size == largest:
                yield self.size
        while plan.max_terms and self.size > 1:
            self._drop()
            yield self.size

    def loss(self) -> float:
        """Return the mean squared residual of the standardised outputs."""
        return float((self.residuals**2 @ self.data.w).sum()) / self.residuals.size

    def terms(self) -> Terms:
        """Return the model, with its largest loadings and coefficients positive."""
        own, values, _, betas = (array[: self.size] for array in self.state)
        (x_mean, x_scale), (y_mean, y_scale) = self.x_units, self.y_units
        directions, terms = own @ self.axes * (x_scale > 0), np.arange(self.size)
        way, sign = (
            np.copysign(1.0, rows[terms, np.abs(rows).round(6).argmax(axis=1)])[:, None]
            for rows in (directions, betas)
        )
        projections = np.rint(way * own @ self.data.X * GRID) / GRID
        curves, slopes = [], np.zeros((self.size, 2))
        for term, heights in enumerate(sign * values):
            knots, first = np.unique(projections[term], return_index=True)
            curves.append(curve := np.array([knots, heights[first]]))
            if self.plan.linear_ends and len(knots) > 1:
                # Chords over half of the knots are far steadier than the last segments.
                half = len(knots) // 2
                run, rise = curve[:, [half, -1]] - curve[:, [0, -1 - half]]
                slopes[term] = rise / np.maximum(run, 0.1 * (knots[-1] - knots[0]))
        scale, coef = np.where(x_scale > 0, x_scale, 1.0), (sign * betas * y_scale).T
        return Terms(x_mean, scale, way * directions, curves, slopes, coef, y_mean)


class Choice(NamedTuple):
    """A size and a smoothing, with its held-out predictions and row losses."""

    size: int
    ridge: float
    bass: float
    held_out: Array
    losses: Array


class Result(NamedTuple):
    """A fitted pursuit."""

    terms: Terms
    losses: dict[int, float]
    n_iter: int
    choice: Choice


def _clearly_better(challenger: Choice, holder: Choice) -> bool:
    gains = holder.losses - challenger.losses
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)) + 1e-10)


def _validate(
    whole: Pursuit, X: Array, Y: Array, weights: Array, ridge: float
) -> Choice:
    """Choose by cross-validation, preferring few terms and much smoothing."""
    plan, fold_of = whole.plan, np.arange(len(X)) % _FOLDS
    tests = [fold_of == fold for fold in range(min(_FOLDS, len(X)))]
    folds = [Pursuit(X[~t], Y[~t], weights[~t], plan) for t in tests]

    def best_size(ridges: list[float], ridge: float, bass: float) -> Choice:
        choices: list[Choice] = []
        paths = [fold.path(r, bass) for fold, r in zip(folds, ridges, strict=True)]
        for size, *_ in zip(*paths, strict=True):
            if size != (plan.n_terms or size):
                continue
            held_out = np.empty_like(Y)
            for fold, test in zip(folds, tests, strict=True):
                held_out[test] = predict_terms(fold.terms(), X[test])
            errors = standardise(held_out, Y, whole.y_units[1])
            losses = whole.data.w * (errors**2).mean(axis=1)
            choices.append(Choice(size, ridge, bass, held_out, losses))
            since_best = (
                len(choices) - 1 - np.argmin([c.losses.mean() for c in choices])
            )
            if plan.n_terms or (not plan.max_terms and since_best == 2):
                break
        best, *others = sorted(choices, key=lambda choice: choice.size)
        for choice in others:
            best = choice if _clearly_better(choice, best) else best
        return best

    ridges = [fold.likely_ridge() if plan.alpha is None else ridge for fold in folds]
    smooth = best_size(ridges, ridge, _SMOOTH_BASS if plan.bass is None else plan.bass)
    if plan.alpha is None:
        ceiling = smooth.losses.mean() * len(whole.axes) / len(X)
        ridge, *ridges = (0.2 * min(r, ceiling) for r in (ridge, *ridges))
    elif plan.bass is not None:
        return smooth
    flexible = best_size(ridges, ridge, plan.bass or 0.0)
    return flexible if _clearly_better(flexible, smooth) else smooth


def fit_pursuit(X: Array, Y: Array, weights: Array, plan: Plan) -> Result:
    """Fit to distinct rows that are sorted by their targets."""
    whole = Pursuit(X, Y, weights, plan)
    ridge = whole.likely_ridge() if plan.alpha is None else plan.alpha
    if len(X) > 1 and None in (plan.n_terms, plan.alpha, plan.bass):
        choice = _validate(whole, X, Y, weights, float(ridge))
    else:
        choice = Choice(plan.n_terms or 1, float(ridge), plan.bass or 0.0, Y, weights)
    losses = {}
    for size in whole.path(choice.ridge, choice.bass):
        losses[size] = whole.loss()
        if size == choice.size:
            break
    return Result(whole.terms(), losses, whole.n_iter, choice)
