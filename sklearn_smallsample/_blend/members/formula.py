"""A short sum of columns, their logs, and their products and ratios."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds, Split
from ..._core.records import stored
from ..views import View
from .base import LOW_VOTE, FittedMember
from .stepwise import Candidates, choose_terms

_LINE, _RECIPROCAL, _LOG = range(3)
# Where a ratio's or a log's pole lies below a column, in medians above its least value.
_POLES = (0.3, 1.5)
_PAIRS_LIMIT = 30  # With more, the pairs are too many, and only columns are tried.
_CHOOSING_ROWS, _FOLDS = 250, 5
_NEAR = 0.2  # In SDs of y: with a smaller error, the poles are worth finding.
_POLE_REACH = 4.0  # How far the log of a pole's distance may move.


@stored("member.factors")
class Factors(NamedTuple):
    """For t = (x - low) / unit, each is t, 1 / (1 + t) or ln(1 + t), in that order."""

    columns: Array
    shapes: Array
    low: Array
    unit: Array

    @classmethod
    def of(cls, X: Array) -> Factors:
        """List the columns, then the reciprocals and logs of those that can bend."""
        low, high = X.min(axis=0), X.max(axis=0)
        found = [(j, _LINE, 1.0) for j in range(X.shape[1])]
        bent = np.flatnonzero(((low < X) & (high > X)).any(axis=0)).tolist()
        bent = bent if X.shape[1] <= _PAIRS_LIMIT else bent[:0]
        medians = {j: np.median(X[X[:, j] > low[j], j]) - low[j] for j in bent}
        for shape in _RECIPROCAL, _LOG:
            found += [(j, shape, pole * medians[j]) for j in bent for pole in _POLES]
        columns, shapes, units = map(np.array, zip(*found, strict=True))
        return cls(columns, shapes, low[columns], units)

    def take(self, which: Array) -> Factors:
        """Return some of the factors."""
        return Factors(*(field[which] for field in self))

    def at(self, X: Array) -> Array:
        """Return a row for each factor, and a last one of ones."""
        values = np.ones((len(self.columns) + 1, len(X)))
        values[:-1] = (X.T[self.columns] - self.low[:, None]) / self.unit[:, None]
        first, middle = self.shapes.searchsorted([_RECIPROCAL, _LOG])
        # No value comes nearer than halfway to the pole.
        values[first:-1] = np.maximum(values[first:-1] + 1, 0.5)
        values[first:middle] = 1 / values[first:middle]
        values[middle:-1] = np.log(values[middle:-1])
        return values


@stored("member.formula")
class Formula(NamedTuple):
    """Each term is a product of three factors, of which -1 stands for 1."""

    factors: Factors
    terms: Array
    coef: Array

    def predict(self, X: Array) -> Array:
        return (self.coef @ _products(self.factors.at(X), self.terms))[:, None]


def _products(values: Array, terms: Array) -> Array:
    return values[terms[:, 0]] * values[terms[:, 1]] * values[terms[:, 2]]


def _pooled(factors: Factors, terms: Array, coef: Array) -> Formula:
    """Return the sum of these terms, with each term and each factor listed once."""
    terms, position = np.unique(np.sort(terms), axis=0, return_inverse=True)
    used = np.unique(terms[terms >= 0])
    terms = np.where(terms < 0, -1, used.searchsorted(terms))
    return Formula(factors.take(used), terms, np.bincount(position.ravel(), coef))


def _coefficients(design: Array, y: Array, weights: Array) -> Array:
    root = np.sqrt(weights)
    coef = np.linalg.lstsq(design * root[:, None], (y - y[0]) * root, rcond=None)[0]
    coef[0] += y[0]
    return coef


def _standardised(values: Array, y: Array) -> Array:
    span = np.ptp(y) or 1.0  # Squares of a tiny y would underflow.
    return values / span / (np.std(y / span) or 1.0)


def _with_fitted_poles(factors: Factors, terms: Array, data: Dataset) -> Factors | None:
    """Give each column that the terms bend the one pole that fits best, if any is."""
    is_bent = factors.shapes != _LINE
    used = np.intersect1d(terms, np.flatnonzero(is_bent))
    if not len(columns := np.unique(factors.columns[used])):
        return None
    # A product's origin is not its factors', so it needs its lower terms beside it.
    lower = [np.where(mask, terms, -1) for mask in product((True, False), repeat=3)]
    terms = np.unique(np.sort(np.vstack(lower)), axis=0)
    moves = is_bent & np.isin(factors.columns, columns)
    which = columns.searchsorted(factors.columns[moves])

    def moved(logs: Array) -> Factors:
        unit = factors.unit.copy()
        unit[moves] = np.exp(logs[which])
        return factors._replace(unit=unit)

    def misses(logs: Array) -> Array:
        design = _products(moved(logs).at(data.X), terms).T
        found = design @ _coefficients(design, y, data.weights) - y
        return found * np.sqrt(data.weights / data.weights.sum())

    y = _standardised(data.y - data.y[0], data.y)
    start = np.bincount(which, np.log(factors.unit[moves])) / np.bincount(which)
    if np.linalg.norm(misses(start)) > _NEAR:
        return None
    bounds = start - _POLE_REACH, start + _POLE_REACH
    return moved(least_squares(misses, start, bounds=bounds, max_nfev=12).x)


class _Search(NamedTuple):
    """The factors' values on all the rows, and the candidates on some."""

    factors: Factors
    values: Array
    data: Dataset
    sample: Array
    candidates: Candidates

    @classmethod
    def of(cls, factors: Factors, data: Dataset) -> _Search:
        values = factors.at(data.X)
        sample = data.sample(_CHOOSING_ROWS)
        p = data.X.shape[1]
        n_partners = int(factors.shapes.searchsorted(_LOG)) * (p <= _PAIRS_LIMIT)
        candidates = Candidates.of(values[:, sample], p, n_partners)
        return cls(factors, values, data, sample, candidates)

    def terms(self, rows: Array) -> Array:
        seen = np.isin(self.sample, rows)
        some = self.data.take(self.sample[seen] if seen.any() else rows[:1])
        return choose_terms(self.candidates.on(seen), some)


@dataclass(frozen=True)
class FormulaMember:
    """The mean of the formula from all the rows, and of those from the folds."""

    view: View = View.PLAIN

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        search, every = _Search.of(Factors.of(data.X), data), np.arange(len(data))
        whole = search.terms(every)
        if fitted := _with_fitted_poles(
            search.factors, whole, data.take(search.sample)
        ):
            whole = (search := _Search.of(fitted, data)).terms(every)
        splits, held_out = folds.stratified(_FOLDS), np.empty(len(data))
        n_seen = sum(len(split.train) for split in splits)
        found, coefs = [*(search.terms(split.train) for split in splits), whole], []
        for (train, test), terms in zip(
            [*splits, Split(every, every[:0])], found, strict=True
        ):
            design = _products(search.values, terms).T
            coef = _coefficients(design[train], data.y[train], data.weights[train])
            held_out[test] = design[test] @ coef
            coefs.append(coef / 2 * (len(train) / n_seen if len(test) else 1))
        model = _pooled(search.factors, np.vstack(found), np.concatenate(coefs))
        # Far from the data, a product that merely helps is not to be believed.
        is_near = _standardised(held_out - data.y, data.y).std() < _NEAR / 2
        vote = 1.0 if is_near or (model.terms[:, 1] < 0).all() else LOW_VOTE
        return FittedMember(model, held_out[:, None], vote)
