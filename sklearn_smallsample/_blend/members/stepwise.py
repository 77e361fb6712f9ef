"""Choosing a formula's terms one by one, under an extended BIC."""

from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.dataset import Dataset

# A term must raise twice the log likelihood by this, plus twice the log of the number
# of terms like it. Columns themselves pay only the first.
_PRICE = 3.0
_MOST_TERMS, _PATIENCE = 20, 3
_SPANNED = 1e-9  # The share of a term's square that is left once others explain it.
_EXACT = 1e-12  # The share of y's square below which only rounding is left.
_TIE = 1e-7  # Of terms that are as good, the first is taken.
_ONE = np.full((1, 3), -1)


class Candidates(NamedTuple):
    """Terms as triples of factors, their values by row, and their prices."""

    terms: Array
    values: Array
    prices: Array
    n_partners: int

    @classmethod
    def of(cls, factors: Array, n_columns: int, n_partners: int) -> Candidates:
        """List each factor, and each column times each of the first factors."""
        m = len(factors) - 1
        left, right = np.triu_indices(min(n_columns, n_partners), m=n_partners)
        terms = np.full((m + len(left), 3), -1)
        terms[:, 0], terms[m:, 1] = np.r_[np.arange(m), left], right
        rivals = np.where(np.arange(len(terms)) < m, m, len(terms))
        rivals[: n_columns * (n_partners > 0)] = 1
        prices = _PRICE + 2 * np.log(rivals) + _TIE * np.arange(len(terms))
        return cls(
            terms, factors[terms[:, 0]] * factors[terms[:, 1]], prices, n_partners
        )

    def on(self, rows: Array) -> Candidates:
        """Return the candidates on some of the rows."""
        return self._replace(values=self.values[:, rows])


def _forward(candidates: Candidates, y: Array, root: Array, n: float) -> Candidates:
    """Return the best run of greedy steps.

    Its values are multiplied by ``root``. A chosen pair may grow by a third factor.
    """
    terms, values, prices, m = candidates
    partners, values, basis = values[:m], values * root, root[None]
    rest = values - (values @ root)[:, None] * root
    left, floor = np.einsum("ij,ij->i", rest, rest), _SPANNED * (values**2).sum(axis=1)
    chosen: list[int] = []
    totals = [0.0]
    while len(chosen) < min(_MOST_TERMS, len(y) // 3) and (square := y @ y) > _EXACT:
        gains = (rest @ y) ** 2 / np.where(left > floor, left, np.inf)
        changes = (n - len(chosen)) * np.log(np.maximum(1 - gains / square, _EXACT))
        if not gains[j := int((changes + prices).argmin())]:
            break
        chosen.append(j)
        totals.append(totals[-1] + changes[j] + prices[j])
        if min(totals) < min(totals[-_PATIENCE:]):
            break
        q = rest[j] - basis @ rest[j] @ basis
        q /= np.sqrt(q @ q)
        basis, y, left = np.vstack([basis, q]), y - q * (q @ y), left - (rest @ q) ** 2
        if terms[j, 1] >= 0 > terms[j, 2] and totals[-1] == min(totals):
            grown, triples = values[j] * partners, np.tile(terms[j], (m, 1))
            new, triples[:, 2] = grown - grown @ basis.T @ basis, np.arange(m)
            terms, prices = np.vstack([terms, triples]), np.r_[prices, prices[-m:] + 1]
            values, rest = np.vstack([values, grown]), np.vstack([rest, new])
            left = np.r_[left, (new**2).sum(axis=1)]
            floor = np.r_[floor, _SPANNED * (grown**2).sum(axis=1)]
    best = chosen[: int(np.argmin(totals))]
    return Candidates(terms[best], values[best], prices[best], m)


def choose_terms(candidates: Candidates, data: Dataset) -> Array:
    """Return the constant, and the terms that pay for themselves on these rows."""
    if not np.ptp(data.y):
        return _ONE
    root, n = np.sqrt(data.weights / data.weights.sum()), data.worth
    y = root * (data.y - root**2 @ data.y) / np.ptp(data.y)
    y /= np.sqrt(y @ y)
    terms, values, prices, _ = _forward(candidates, y, root, n)
    values = values - (values @ root)[:, None] * root
    while len(terms):  # Later terms may have made earlier ones idle.
        inverse = np.linalg.pinv(values.T)
        coef = inverse @ y
        square = max(np.sum((y - coef @ values) ** 2), _EXACT)
        losses = coef**2 / (inverse**2).sum(axis=1)
        margins = max(n - len(terms), 1) * np.log1p(losses / square) - prices
        if margins.min() > 0:
            break
        kept = np.arange(len(terms)) != margins.argmin()
        terms, values, prices = terms[kept], values[kept], prices[kept]
    return np.vstack([_ONE, terms])
