"""One member of the imputer's ensemble: a regression for every column.

A column is regressed on its time index and, unless the member is a plain one, on other
columns: linearly, and through their kernel principal components.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored
from .._gp.components import Components
from .dynamics import Basis, Dynamics, Term
from .estimate import Estimate
from .inputs import Inputs, Source, neighbours_of
from .time_index import entry_keys
from .variances import Coefficients, Stack

STACK_CELLS = 2**16  # Regressions are worked on together while they fit in the cache.


class Design(NamedTuple):
    """The regressors of some columns, beside a spare column for the target."""

    table: Array
    input_variance: Array


@stored("imputer.member")
class EnsembleMember(NamedTuple):
    """For each column, its inputs and what it learned."""

    log: bool  # Which of the ensemble's units it works in.
    inputs: Inputs
    components: list[Components]
    n_components: int
    logs: Array  # The log variances of each ``Term``, and then of each input.
    log_spread: Array
    log_evidence: Array  # Of the column in the user's units.
    coefficients: Coefficients

    def width(self, basis: Basis) -> int:
        """Return the number of columns of a design's table."""
        return len(basis.terms) + self.inputs.columns.shape[1] + self.n_components + 1

    def terms(self, basis: Basis) -> Array:
        """Return the term of each regressor."""
        inputs = len(Term) + np.arange(self.inputs.columns.shape[1])
        nonlinear = np.full(self.n_components, Term.NONLINEAR.value)
        return np.concatenate([inputs, nonlinear, basis.terms])

    def design(
        self, columns: Array, source: Source, rows: Array, basis: Array
    ) -> Design:
        """Return the design of each of these columns at its rows."""
        k, fixed = self.inputs.columns.shape[1], basis.shape[-1]
        spare = self.n_components + fixed + 1
        table, variance = self.inputs.gather(columns, source, rows, spare)
        table[:, :, -fixed - 1 : -1] = basis
        for s, j in enumerate(columns if self.components else []):
            scores, variance[s, :, 0] = self.components[j].project(table[s, :, :k])
            table[s, :, k : k + scores.shape[1]] = scores
        return Design(table, variance)


@stored("imputer.training")
class Training(NamedTuple):
    """Rows that are sorted by group and time, with estimates of their gaps."""

    X: Array
    time_index: Array
    cells: Estimate
    dynamics: Dynamics

    def take(self, rows: Array) -> Training:
        """Return some of the rows."""
        cells = Estimate(self.cells.mean[rows], self.cells.variance[rows])
        return Training(self.X[rows], self.time_index[rows], cells, self.dynamics)

    def bearing_on(self, index: Array) -> Training:
        """Return the rows whose states tell anything of these entries; at least one."""
        has_states = bool(self.dynamics.span) or self.dynamics.is_panel
        is_own = np.isin(self.time_index[:, 1], index[:, 1]) & has_states
        is_own[0] |= not is_own.any()
        return self if is_own.all() else self.take(is_own)


class Nodes:
    """The training rows in order, and among them the further entries to predict."""

    def __init__(self, training: Training, asked: Array | None = None):
        known = training.time_index
        asked = known[:0] if asked is None else asked
        keys = entry_keys(known), entry_keys(asked)
        is_new = keys[0].take(np.searchsorted(keys[0], keys[1]), mode="clip") != keys[1]
        nodes = np.concatenate([keys[0], np.unique(keys[1][is_new])])
        nodes = nodes[order := nodes.argsort(kind="stable")]
        self.of_asked = np.searchsorted(nodes, keys[1])
        self.is_known = order < len(known)
        self.rows = order * self.is_known
        self.seen = ~np.isnan(training.X.T[:, self.rows]) & self.is_known
        self.neighbours = neighbours_of(known, known)
        index = np.column_stack([nodes.imag, nodes.real])
        self.space = training.dynamics.states(index)
        self.basis = training.dynamics.basis(index[:, 0])


class Regressions:
    """A member's regressions at some nodes, given the training rows' cells."""

    def __init__(self, member: EnsembleMember, nodes: Nodes, known: Array):
        self.member, self.nodes, self.known = member, nodes, known

    def chunks(self, count: int, n_rows: int = 0) -> Iterator[slice]:
        """Yield the parts of so many columns that make a stack each."""
        width = self.member.width(self.nodes.basis)
        step = 1 + STACK_CELLS // (width * max(n_rows, len(self.nodes.rows), width))
        return (slice(j, j + step) for j in range(0, count, step))

    def stack(self, columns: Array) -> Stack:
        """Return the regressions of these columns."""
        member, nodes = self.member, self.nodes
        source = Source(self.known, self.known, nodes.neighbours)
        table, variance = member.design(
            columns, source, nodes.rows[None], nodes.basis.values
        )
        table[:, :, -1] = self.known[0, nodes.rows, columns[:, None]]
        return Stack(
            table, member.terms(nodes.basis), variance, nodes.seen[columns], nodes.space
        )
