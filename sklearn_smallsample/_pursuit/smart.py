"""Friedman's SMART: terms are added, backfitted and dropped."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .._core import Array
from .._core.dataset import Dataset
from .._core.moments import moments
from .backfitting import GRID, Smoothing, Workspace, backfit
from .settings import PursuitSettings
from .terms import RidgeTerms

_AUTO_TERMS = 8  # The usual max.terms of R's ppr.
_BENT_AXES = 30  # Curvature is sought among this many principal axes, for speed.


class TermArrays(NamedTuple):
    """The terms of a fit in progress, one per row."""

    directions: Array
    values: Array
    slopes: Array
    betas: Array

    def part(self, start: int, stop: int) -> TermArrays:
        """Return a view of some terms."""
        own = slice(start, stop)
        return TermArrays(self[0][own], self[1][own], self[2][own], self[3][own])


class Pursuit:
    """A fit in progress. Its ``size`` terms lead the arrays in ``state``."""

    residuals: Array
    size: int
    n_iter: int

    def __init__(self, rows: Dataset, settings: PursuitSettings):
        self.settings, w = settings, rows.weights / rows.weights.mean()
        self.worth = rows.worth
        scaling = moments(table := np.hstack([rows.X, rows.Y]), w)
        table, p = scaling.apply(table), rows.X.shape[1]
        self.x_units = scaling.of_columns(slice(p))
        self.y_units = scaling.of_columns(slice(p, None))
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
        self.data = Workspace.of(self.axes @ Z.T, variances[:rank] + 1e-100, w)

    def likely_ridge(self) -> float:
        """Return the most probable penalty of a linear fit, at most features / rows.

        The cap keeps a curve with no linear trend from being shrunk away.
        """
        X, variances, w = self.data.X, self.data.variances, self.data.w
        grid = np.geomspace(1e-8, len(X) / self.worth, 60)[:, None]
        explained = (1 / (variances + grid)) @ ((X * w) @ self.Y.T / len(w)) ** 2
        misfit = (self.worth - 1) * np.log(np.maximum(1 - explained, 1e-12)).sum(axis=1)
        volume = self.Y.any(axis=1).sum() * np.log1p(variances / grid).sum(axis=1)
        return float(grid[(misfit + volume).argmin(), 0])

    def _refit(
        self, residuals: Array, state: TermArrays, steps: int, passes: int
    ) -> tuple[float, int]:
        """Return the penalised loss, and the passes taken."""
        span, bass, ridge, tol = self.smoothing
        if self.size > (self.settings.n_terms or self.size):
            tol *= 2  # A model that is only passed through needs less polish.
        return backfit(
            *self.data, span, bass, ridge, tol, residuals, *state, steps, passes
        )

    def _backfit(self) -> None:
        """Refit all the terms as ``opt_level`` says, and sort them by importance."""
        state, level = self.state.part(0, self.size), self.settings.opt_level
        if level:
            limit = self.settings.max_iter
            _, passes = self._refit(self.residuals, state, level - 1, limit)
            self.n_iter = max(self.n_iter, passes)
        sizes = [math.hypot(*beta) for beta in state.betas.tolist()]
        order = sorted(range(self.size), key=lambda term: -sizes[term])
        if order != sorted(order):
            for array in state:
                array[:] = array.take(order, axis=0)

    def _starts(self, target: Array) -> Array:
        """Return the directions in which the residuals rise, and bend, the most."""
        X, w = self.data.X, self.data.w
        leading, target = self.leading, w * target
        bends, ways, _ = lapack.dsyev(np.dot(leading * target, leading.T))
        starts = np.zeros((2, len(X)))
        np.multiply(np.dot(X, target), self.whitening, starts[0])
        starts[0, 0] += 1e-9  # Where nothing rises, rounding must not pick the way.
        starts[1, :_BENT_AXES] = ways[:, -1 if -bends[0] < bends[-1] + 1e-9 else 0]
        starts *= self.whitening
        # The smoother orders ties by y, so a direction's sign has to be a fixed one.
        for start in starts:
            if np.dot(start, self.compass) < 0:
                np.negative(start, start)
        return starts

    def _add(self) -> None:
        residuals, mix = self.residuals, np.ones(1)
        if len(residuals) > 1:
            mix = np.linalg.eigh((residuals * self.data.w) @ residuals.T)[1][:, -1]
            mix *= np.sign(mix @ np.sqrt(np.arange(2, len(mix) + 2)))
        new, state = self.size, self.state
        # Two free slots hold the two starts, of which the better stays.
        state.directions[new : new + 2] = self._starts(np.dot(mix, residuals))
        state.betas[new : new + 2] = mix
        rising, bending = state.part(new, new + 1), state.part(new + 1, new + 2)
        other = residuals.copy()
        loss, _ = self._refit(residuals, rising, 0, 1)
        other_loss, _ = self._refit(other, bending, 0, 1)
        if other_loss < loss - 1e-12:
            self.residuals = other
            for kept, better in zip(rising, bending, strict=True):
                kept[:] = better
        bending.values[:] = 0
        self._refit(self.residuals, rising, self.settings.max_iter, 1)
        self.size += 1
        if self.size > 1:
            self._backfit()

    def _drop(self) -> None:
        self.size -= 1
        values, betas = self.state.values, self.state.betas
        self.residuals += betas[self.size, :, None] * values[self.size]
        self._backfit()

    def path(self, ridge: float, bass: float) -> Iterator[int]:
        """Yield each size: growing, or shrinking from ``max_terms`` if there is one."""
        settings, (rank, n) = self.settings, self.data.X.shape
        self.smoothing = Smoothing(settings.span, bass, ridge, settings.tol)
        self.whitening = (self.data.variances + ridge) ** -0.5
        self.leading = self.data.X[:_BENT_AXES] * self.whitening[:_BENT_AXES, None]
        largest = settings.max_terms or settings.n_terms or _AUTO_TERMS
        widths = rank, n, n, len(self.Y)
        self.state = TermArrays(*(np.zeros((largest + 1, k)) for k in widths))
        self.residuals, self.size, self.n_iter = self.Y.copy(), 0, 1
        while self.size < largest:
            self._add()
            if not settings.max_terms or self.size == largest:
                yield self.size
        while settings.max_terms and self.size > 1:
            self._drop()
            yield self.size

    def loss(self) -> float:
        """Return the mean squared residual of the standardised outputs."""
        return float((self.residuals**2 @ self.data.w).sum()) / self.residuals.size

    def terms(self) -> RidgeTerms:
        """Return the model, with its largest loadings and coefficients positive."""
        own, values, _, betas = self.state.part(0, self.size)
        (x_mean, x_scale), (y_mean, y_scale) = self.x_units, self.y_units
        directions, terms = own @ self.axes * (x_scale > 0), np.arange(self.size)
        way, sign = (
            np.copysign(1.0, rows[terms, np.abs(rows).round(6).argmax(axis=1)])[:, None]
            for rows in (directions, betas)
        )
        projections = np.rint(way * own @ self.data.X * GRID) / GRID
        curves, slopes = [], np.zeros((self.size, 2))
        for term, heights in enumerate(sign * values):
            knots = projections[term, order := projections[term].argsort()]
            if not (is_new := knots[1:] > knots[:-1]).all():  # The first row of a tie.
                order = np.minimum.reduceat(
                    order, np.flatnonzero(np.append(True, is_new))
                )
                knots = projections[term, order]
            curves.append(curve := np.array([knots, heights[order]]))
            if self.settings.linear_ends and len(knots) > 1:
                # Chords over half of the knots are far steadier than the last segments.
                half = len(knots) // 2
                run, rise = curve[:, [half, -1]] - curve[:, [0, -1 - half]]
                slopes[term] = rise / np.maximum(run, 0.1 * (knots[-1] - knots[0]))
        scale, coef = np.where(x_scale > 0, x_scale, 1.0), (sign * betas * y_scale).T
        return RidgeTerms(x_mean, scale, way * directions, curves, slopes, coef, y_mean)
