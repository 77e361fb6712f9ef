"""One member's predictions for the gaps of some rows."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .estimate import Estimate
from .inputs import Source
from .regressions import Regressions
from .variances import Filtered, noise_of


class Gaps:
    """The cells to fill, by column. The columns with the most come first."""

    def __init__(self, mask: Array):
        counts = mask.sum(axis=0)
        self.own = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        self.counts = counts[self.own]
        self.starts = self.counts.cumsum() - self.counts
        self.rows = mask.T[self.own].nonzero()[1]
        self.columns = self.own.repeat(self.counts)

    def padded(self, part: slice) -> Array:
        """Return where some columns' gaps are, the last repeated to fill a row."""
        counts = self.counts[part, None]
        return self.starts[part, None] + np.minimum(np.arange(counts[0, 0]), counts - 1)


class _Part(NamedTuple):
    """Some columns' gaps, and what the training rows' states say of them."""

    columns: Array
    gaps: Array
    rows: Array
    nodes: Array
    smoothed: Array  # Each regressor, and last the target.
    variance: Array


class Predictor:
    """Smooths once, and then predicts for whatever the gaps' rows may hold."""

    def __init__(self, regressions: Regressions, gaps: Gaps):
        member, nodes = regressions.member, regressions.nodes
        self.member, self.basis, self.parts = member, nodes.basis, []
        self.n_gaps = len(gaps.rows)
        for part in regressions.chunks(len(gaps.own), gaps.counts.max(initial=0)):
            columns, own = gaps.own[part], gaps.padded(part)
            stack = regressions.stack(columns)
            filtered = Filtered(stack, np.exp(member.logs[columns]))
            errors, variance, _ = filtered.smooth(filtered.table)
            # From leaving a node's own cell out to counting it in, where there is one.
            kept = filtered.noise / (variance + filtered.noise)
            errors *= -kept[:, :, None]
            errors += stack.table
            at = nodes.of_asked[rows := gaps.rows[own]]
            where = np.arange(len(at))[:, None], at
            found = errors[where], (variance * kept)[where]
            self.parts.append(_Part(columns, own, rows, at, *found))

    def predict(self, source: Source) -> Estimate:
        """Return an estimate of each gap, in the member's units."""
        member, found = self.member, np.empty((2, self.n_gaps))
        mean, root = member.coefficients
        for columns, own, rows, nodes, smoothed, variance in self.parts:
            basis = self.basis.values.take(nodes, axis=0)
            table, input_variance = member.design(columns, source, rows, basis)
            table -= smoothed
            news = table[:, :, :-1]
            spread = news @ root[columns]
            noise = noise_of(np.exp(member.logs[columns]), input_variance)
            found[0, own] = (news @ mean[columns, :, None])[:, :, 0] - table[:, :, -1]
            found[1, own] = variance + noise + np.einsum("ijk,ijk->ij", spread, spread)
        return Estimate(*found)
