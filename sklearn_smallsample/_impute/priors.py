"""The members of the imputer's ensemble before they learn: their forms and priors.

The constants were set on the design tables. Variances count a column's typical steps.
"""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly, reciprocal
from .._gp.components import principal_components
from .._gp.profiles import RBF, Exponential, Radial
from .dynamics import SEASONAL, Dynamics, Term
from .inputs import Inputs, Source
from .regressions import EnsembleMember
from .time_index import span_of
from .units import Units
from .variances import Coefficients, Normal

_SPREAD = 2.0  # Of the log variance of a ``Term``.
_LEFT, _SEASON_LEFT = 0.05, 0.3  # What the inputs are expected to leave to time.
_LAG_SHARE = 0.135  # A neighbouring row's prior variance, beside that of the own row.


class Belief(NamedTuple):
    """A full member's form, and its prior on the coefficients of the other columns."""

    log: bool
    spread: float  # Of each log variance: small is ridge-like, and large is sparse.
    total: float
    levels: float  # 0 compares columns by their steps, and 1 by their ranges.
    n_inputs: int = 24
    n_lagged: int = 0
    kernel: type[Radial] | None = None  # Of RBF, only ``n_components`` are kept.
    n_landmarks: int = 0


_DENSE = Belief(log=True, spread=1.0, total=0.3, levels=1.0, kernel=RBF)
_SPARSE = [
    Belief(log=True, spread=3.0, total=0.1, levels=0.0),
    Belief(log=False, spread=3.0, total=0.1, levels=0.5),
]


def beliefs_for(dynamics: Dynamics) -> list[Belief]:
    """Return the dense member's belief, and then the sparse ones'.

    In a series, the neighbouring rows tell more than a nonlinear kernel does.
    """
    if dynamics.span:
        return [
            _DENSE._replace(n_landmarks=20),
            *(b._replace(n_lagged=4) for b in _SPARSE),
        ]
    rich = [b._replace(kernel=Exponential) for b in _SPARSE]
    return [b._replace(n_inputs=48, n_landmarks=64) for b in (_DENSE, *rich)]


class Draft(NamedTuple):
    """A member, and the prior on its log variances."""

    member: EnsembleMember
    prior: Normal


def plain_draft(units: list[Units], log: bool, index: Array, has_season: bool) -> Draft:
    """Return a member without inputs, at the centre of its prior."""
    ranges, spread = units[log].ranges, np.full(len(Term), _SPREAD)
    logs = np.zeros((len(ranges), len(Term)))
    logs[:, Term.CONSTANT], spread[Term.CONSTANT] = np.log(1e3 * (1 + ranges**2)), 1e-3
    logs[:, Term.NOISE] = np.log(0.02 if span_of(index) else 0.5)
    if span_of(index):
        slope = ranges / index[:, 0].std()
        logs[:, Term.LINE] = logs[:, Term.GROUP_LINE] = 2 * np.log(slope)
    if has_season:  # Its steps are short ones, in which a trend hardly bends.
        logs[:, Term.NOISE], logs[:, Term.SMOOTH] = np.log(0.15), -4
    inputs, empty = Inputs.none(len(ranges)), np.empty(0)
    member = EnsembleMember(
        log, inputs, [], 0, logs, empty, empty, Coefficients(empty, empty)
    )
    return Draft(member, Normal(logs, spread))


def full_draft(
    belief: Belief, units: Units, blank: Draft, plain: EnsembleMember, inputs: Inputs
) -> Draft:
    """Return a member with inputs, given what time alone explained."""
    size, k = units.ranges**belief.levels, inputs.columns.shape[1]
    each = belief.total / max(len(size) - 1, 1)
    slopes = np.log(each * (size[:, None] / size[inputs.columns]) ** 2)
    slopes[:, inputs.n_own :] += np.log(_LAG_SHARE)
    rest = 0.3 * blank.prior.centre + 0.7 * plain.logs + np.log(_LEFT)
    rest[:, SEASONAL] += np.log(_SEASON_LEFT / _LEFT)
    rest[:, Term.NONLINEAR] = np.log(0.1)
    spread = np.concatenate([blank.prior.spread, np.full(k, belief.spread)])
    prior = Normal(np.hstack([rest, slopes]), spread)
    return Draft(plain._replace(inputs=inputs, logs=prior.centre), prior)


def focused(
    member: EnsembleMember, belief: Belief, units: Units, source: Source, keep: float
) -> EnsembleMember:
    """Weight the nonlinear kernels' inputs by how much their linear terms explain."""
    columns = member.inputs.columns
    if belief.kernel is None or not columns.size:
        return member
    per_variance = (units.step * reciprocal(units.std))[columns] ** 2
    weight = np.exp(member.logs[:, len(Term) :]) * reciprocal(per_variance)
    weight = weight**0.75 * (columns >= 0)
    gamma = 0.5 * weight * reciprocal(weight.sum(axis=1))[:, None] * per_variance
    rows = evenly(len(source.neighbours), belief.n_landmarks)
    landmarks = member.inputs.gather(np.arange(len(gamma)), source, rows[None], 0).mean
    keep = keep if belief.kernel is RBF else 1.0
    components = [
        principal_components(belief.kernel(own), at, keep)
        for own, at in zip(gamma, landmarks, strict=True)
    ]
    most = max(len(each.shares) for each in components)
    return member._replace(components=components, n_components=most)
