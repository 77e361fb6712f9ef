"""Completed tables that are joint over rows and columns, for multiple imputation.

Each table is the end of a chain of its own. In a sweep, each column in turn draws its
variances, its coefficients and its whole path in time, given the other columns as they
stand (van Buuren, 2018, chapter 4.5; Durbin and Koopman, 2002).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._core import Array
from .._core.arrays import reciprocal, row_keys
from .dynamics import StateSpace, Term
from .ensemble import Ensemble, Filling
from .estimate import Estimate
from .inputs import Relations, Source, neighbours_of
from .labels import draw_dummies
from .regressions import EnsembleMember, Training
from .time_index import entry_keys
from .variances import Filtered, Stack

_SWEEPS = 5
_ROWS_PER_SLOPE = 3  # Beyond the first two, those from which the widening is full.
_WIDER = 4.0  # More would let idle inputs add noise, which weakens relations as well.
_PRIOR_CELLS = 4  # What the learned scale is worth, beside a chain's own cells.
_BATCH_CELLS = 2**22
_WIDEST = 1.0  # The SD of a log variance, whose posterior is not normal farther out.


class _Merged(NamedTuple):
    """The training rows and the new ones, in order."""

    X: Array
    time_index: Array
    is_data: Array  # Whether a row's observed cells count as data.
    of_asked: Array


def _occurrences(X: Array, index: Array) -> Array:
    """Return keys that are equal for the k-th copies of one row."""
    table = np.hstack([index, np.nan_to_num(X, nan=np.inf)])
    order = (keys := row_keys(table)).argsort(kind="stable")
    ranks = np.empty(len(X))
    ranks[order] = np.arange(len(X)) - np.searchsorted(keys[order], keys[order])
    return row_keys(np.column_stack([table, ranks]))


def _merge(training: Training, X: Array, index: Array) -> _Merged:
    """Find the rows that training had. Of the others, those of new times are data."""
    n, keys = len(training.X), _occurrences(training.X, training.time_index)
    keys = np.concatenate([keys, _occurrences(X, index)])
    _, kept, inverse = np.unique(keys, return_index=True, return_inverse=True)
    X, index = np.vstack([training.X, X]), np.vstack([training.time_index, index])
    entries = entry_keys(index)
    is_data = (kept < n) | ~np.isin(entries[kept], entries[:n])
    order = entries[kept].argsort(kind="stable")
    rows = kept[order]
    return _Merged(X[rows], index[rows], is_data[order], order.argsort()[inverse[n:]])


def _simulate(space: StateSpace, variances: Array, normals: Array) -> Array:
    """Return a path from the prior for each row of variances."""
    from .kalman import accumulate

    first, second, both = space.shocks[..., None].transpose(2, 0, 1, 3)
    shared = both * reciprocal(np.sqrt(first))
    states, (u, v) = np.empty(normals.shape), (normals[:, k::2] for k in range(2))
    states[:, ::2] = np.sqrt(first) * u
    states[:, 1::2] = shared * u + np.sqrt(np.abs(second - shared**2)) * v
    accumulate(space.moves, states)
    sizes = np.sqrt(variances[:, space.terms])
    return np.einsum("tis,ti,si->st", states, space.loadings, sizes)


def _widened(member: EnsembleMember, counts: Array) -> EnsembleMember:
    """Widen the priors on the slopes as far as the rows allow.

    Shrunken slopes fill well, but would weaken the relations that an analysis is after.
    """
    k, logs = member.inputs.n_own, member.logs.copy()
    least = ((counts / (k + 1) - 2) / _ROWS_PER_SLOPE).clip(1e-100, 1)[:, None]
    slopes = logs[:, len(Term) : len(Term) + k]
    np.maximum(
        slopes + least * np.log(_WIDER), np.log(least / max(k, 1) ** 2), out=slopes
    )
    return member._replace(logs=logs)


class _Drawn(NamedTuple):
    """A column at every row, for each chain, in the member's units."""

    signal: Array
    noise: Array  # Its variance.


class _Chains:
    """Draws for some rows."""

    def __init__(self, ensemble: Ensemble, rows: _Merged, rng: np.random.Generator):
        X, index, is_data, _ = rows
        self.rng, self.gaps = rng, np.isnan(X)
        self.seen = ~self.gaps & is_data[:, None]
        self.cells = ensemble.fill(X, index)
        if is_data.sum() > len(ensemble.training.X):
            cells = Estimate(self.cells.values, self.cells.std**2)
            training = Training(X, index, cells, ensemble.training.dynamics)
            ensemble = ensemble._replace(training=training.take(is_data))
            self.cells = ensemble.fill(X, index)
        self.ensemble, dynamics = ensemble, ensemble.training.dynamics
        self.space, self.basis = dynamics.states(index), dynamics.basis(index[:, 0])
        found = neighbours_of(index, index[is_data])
        self.neighbours = np.where(found < 0, -1, np.flatnonzero(is_data)[found])
        estimates = Filling(ensemble, X, index)
        self.plain = np.zeros((2, *X.shape))
        self.plain.reshape(2, -1)[:, estimates.where] = estimates.plain[0][:2]
        self.open = np.flatnonzero((self.plain[1] > 0).any(axis=0))
        has_logs = not (ensemble.units[True].floor > X).any()
        usable = [member for member in ensemble.full[1:] if has_logs or not member.log]
        self.members = [_widened(m, self.seen.sum(axis=0)) for m in usable]
        self.chances = softmax([member.log_evidence for member in usable], axis=0)

    def _column(
        self, member: EnsembleMember, j: int, tables: Array, logs: Array, normals: Array
    ) -> _Drawn:
        """Draw column j for tables in the member's units. Normals drive the path."""
        (count, n, p), variances = tables.shape, np.exp(logs)
        cells = np.zeros((2, count * n, p))
        cells[0] = tables.reshape(-1, p)
        offsets = n * np.arange(count)[:, None, None]
        neighbours = np.where(
            self.neighbours < 0, -1, self.neighbours + offsets
        ).reshape(-1, 2)
        columns, rows = np.full(count, j), np.arange(count * n).reshape(count, n)
        source, terms = Source(cells, cells, neighbours), member.terms(self.basis)
        table, input_variance = member.design(columns, source, rows, self.basis.values)
        table[:, :, -1] = tables[:, :, j]
        seen = np.broadcast_to(self.seen[:, j], (count, n))
        filtered = Filtered(
            Stack(table, terms, input_variance, seen, self.space), variances
        )
        mean, root = (solution := filtered.solve()).coefficients
        # The variances' common scale follows this chain's own table.
        squares = filtered.fit(solution).squares + _PRIOR_CELLS
        scale = squares / self.rng.chisquare(seen[0].sum() + _PRIOR_CELLS, count)
        errors = root @ self.rng.normal(size=(*mean.shape, 1))
        slopes = mean[:, :, None] + np.sqrt(scale)[:, None, None] * errors
        signal = (table[:, :, :-1] @ slopes)[:, :, 0]
        signal += _simulate(self.space, variances * scale[:, None], normals)
        noise = filtered.stack.noise(variances) * scale[:, None]
        rest = (
            tables[:, :, j] - signal - np.sqrt(noise) * self.rng.normal(size=(count, n))
        )
        again = Filtered(
            filtered.stack._replace(table=(rest * seen)[:, :, None]), variances
        )
        return _Drawn(signal - again.smooth(again.table).errors[:, :, 0], noise)

    def _start(self, count: int) -> Array:
        """Scatter the fills by errors that go together in time and across columns."""
        (values, std), member = self.cells, self.ensemble.plain[0]
        shape = len(values), len(self.space.terms) + 1, count, len(self.open)
        units, training = self.ensemble.units[member.log], self.ensemble.training
        known = units.apply(training.cells.mean)[:, self.open]
        sizes, axes = np.linalg.eigh(
            Relations.of(known, training.time_index).correlation
        )
        mixing = axes * np.sqrt(np.abs(sizes) + 1e-3)
        mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
        normals = self.rng.normal(size=shape) @ mixing.T
        tables = np.tile(values, (count, 1, 1))
        own = units.apply(tables)
        for k, j in enumerate(self.open.tolist()):
            logs = np.tile(member.logs[j], (count, 1))
            signal, noise = self._column(member, j, own, logs, normals[:, 1:, :, k])
            drawn = units.take(j).values(
                signal + np.sqrt(noise) * normals[:, 0, :, k].T
            )
            mean, variance = self.plain[:, :, j]
            tables[:, :, j] += (
                (drawn - mean) * reciprocal(np.sqrt(variance)) * std[:, j]
            )
        return self._constrained(tables)

    def _constrained(self, tables: Array) -> Array:
        constraints, (count, _, p) = self.ensemble.constraints, tables.shape
        gaps = np.tile(self.gaps, (count, 1))
        flat = tables.reshape(-1, p)
        flat = np.where(gaps, constraints.reflect(flat), flat)
        cells = Estimate(flat, np.tile(self.cells.std**2, (count, 1)))
        return constraints.reconcile(cells, gaps).mean.reshape(tables.shape)

    def _redraw(self, member: EnsembleMember, block: Array, tables: Array) -> Array:
        """Return one variable's columns, drawn anew at every row."""
        rng, (count, n, _), parts = self.rng, tables.shape, []
        units = self.ensemble.units[member.log]
        own, units = units.apply(tables), units.take(block)
        for j in block:
            spread = np.minimum(member.log_spread[j], _WIDEST)
            spread[len(Term) :] = 0
            logs = rng.normal(
                member.logs[j] - spread**2 / 2, spread, (count, len(spread))
            )
            normals = rng.normal(size=(n, len(self.space.terms), count))
            parts.append(self._column(member, j, own, logs, normals))
        signal, noise = np.stack(parts, axis=-1)
        if self.ensemble.dummies.is_number[block[0]]:
            return units.values(signal + np.sqrt(noise) * rng.normal(size=noise.shape))
        noise = noise * units.step**2 + 1e-12
        return draw_dummies(units.values(signal), noise, units.values(0 * block), rng)

    def run(self, count: int) -> Array:
        """Return so many completed tables."""
        tables = self._start(count)
        blocks = [b for b in self.ensemble.dummies.blocks() if b[0] in self.open]
        picks = [
            self.rng.choice(len(self.members), count, p=self.chances[:, b[0]])
            for b in blocks
        ]
        for _ in range(_SWEEPS if len(blocks) > 1 else 1):
            for block, pick in zip(blocks, picks, strict=True):
                rows = np.flatnonzero(self.gaps[:, block[0]])
                for k in np.unique(pick):
                    chains = np.flatnonzero(pick == k)
                    drawn = self._redraw(self.members[k], block, tables[chains])[
                        :, rows
                    ]
                    tables[np.ix_(chains, rows, block)] = (
                        self.ensemble.constraints.reflect(drawn, block)
                    )
            tables = self._constrained(tables)
        return tables


def draw_tables(
    ensemble: Ensemble, X: Array, index: Array, n_draws: int, rng: np.random.Generator
) -> Array:
    """Return a stack of completed tables."""
    rows = _merge(ensemble.training, X, index)
    chains = _Chains(ensemble, rows, rng)
    width = max(member.width(chains.basis) for member in chains.members)
    size = len(rows.X) * max(width, X.shape[1] * (len(chains.space.terms) + 1))
    step = 1 + _BATCH_CELLS // size
    counts = np.diff(np.r_[:n_draws:step, n_draws])
    return np.concatenate([chains.run(count)[:, rows.of_asked] for count in counts])
