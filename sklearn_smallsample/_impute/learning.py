"""Learning the imputer's ensemble: time alone first, then the other columns too."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly, reciprocal
from .._core.moments import observed_moments
from .._core.tasks import TaskRunner
from .ensemble import Ensemble, Estimates
from .estimate import Estimate
from .joint import fit_joint
from .regressions import EnsembleMember, inputs_of, nonlinear, scaled
from .time_index import TREND, index_kernels, span_of, typical_steps
from .variances import Stack, learn_variances

# The sizes and steps that were a fair trade of time for error on the design tables.
_LEARNING_ROWS = 168
_INDEPENDENT_ROWS = 500
_PLAIN_STEPS = 8
_PASSES = (9, 7)
_SPREAD = 2.0
N_STAGES = 1 + len(_PASSES)


class _Belief(NamedTuple):
    """A full member's form, and its prior on the coefficients of the other columns."""

    log: bool
    components: bool
    spread: float  # Of each log variance: small is ridge-like, and large is sparse.
    total: float
    levels: float  # 0 compares columns by their steps, and 1 by their ranges.


_BELIEFS = (
    _Belief(log=True, components=True, spread=1.0, total=0.3, levels=1.0),
    _Belief(log=True, components=False, spread=3.0, total=0.1, levels=0.0),
    _Belief(log=False, components=False, spread=3.0, total=0.1, levels=0.5),
)


class _Job(NamedTuple):
    """A member, and the normal prior on its log variances."""

    member: EnsembleMember
    centre: Array
    spread: Array


def _learn(
    job: _Job, own: slice, targets: Array, shared: Array, cells: Estimate, n_steps: int
) -> Array:
    """Return the log variances of the columns ``own``."""
    (member, centre, spread), (inputs, variance) = job, cells
    n, seen = len(targets), ~np.isnan(targets.T[own])
    shared = np.concatenate([np.eye(n)[None] * member.noise, shared])
    bent = np.zeros((len(seen), n, n))
    for i, j in enumerate(range(len(member.gamma))[own]):
        kernel, arguments = nonlinear(member, j, inputs)
        bent[i] = kernel(*[arguments(inputs)] * 2)
    stack = Stack(np.nan_to_num(targets.T[own]), seen, bent, shared, inputs, variance)
    return learn_variances(stack, member.logs[own], centre[own], spread, n_steps)


def _learn_all(
    ensemble: Ensemble, jobs: list[_Job], n_steps: int, run: TaskRunner
) -> list[EnsembleMember]:
    """Take each member some steps further."""
    X, index, (mean, variance) = ensemble.X, ensemble.time_index, ensemble.cells
    rows = np.arange(len(X))
    if len(X) > _LEARNING_ROWS:  # Neighbours in time or in a group stay together.
        length = _LEARNING_ROWS // 6 if index.any() else 1
        starts = evenly(len(X) - length + 1, _LEARNING_ROWS // length)
        rows = np.unique(starts[:, None] + np.arange(length))
    shared = index_kernels(index[rows, None], index[rows], index)
    width = max(1, 2**16 // (len(rows) * max(len(rows), X.shape[1])))
    chunks = [slice(j, j + width) for j in range(0, X.shape[1], width)]
    tasks = []
    for job in jobs:
        inputs = inputs_of(job.member, Estimate(mean[rows], variance[rows]))
        data = scaled(job.member, X[rows]), shared, inputs
        tasks += [partial(_learn, job, chunk, *data, n_steps) for chunk in chunks]
    logs = np.split(np.concatenate(run(tasks)), len(jobs))
    return [job.member._replace(logs=own) for job, own in zip(jobs, logs, strict=True)]


def _blank(X: Array, index: Array, log: bool) -> EnsembleMember:
    """Return a member without inputs, at the centre of its prior."""
    least = np.fmin.reduce(X)
    logged = (least > 0) & log
    values = np.log(X, out=X.copy(), where=logged)
    (centre, std), step = observed_moments(values), typical_steps(values, index)
    logs = np.zeros((X.shape[1], len(index_kernels(index[:1], index[:1], index)) + 2))
    noise, floor = 0.5, np.where(logged, least / 20, -np.inf)
    if span_of(index):
        slope = np.maximum(std * reciprocal(step), 1e-3) / index[:, 0].std()
        noise, logs[:, 1 + TREND] = 0.02, 2 * np.log(slope)
    return EnsembleMember(
        logged, floor, centre, step, std, noise, logs, np.empty((0, 0)), None
    )


def _prior(
    belief: _Belief, blank: EnsembleMember, plain: EnsembleMember
) -> tuple[Array, Array]:
    """Return a full member's prior centre and spread, given what time explained."""
    p = len(blank.step)
    size = np.maximum(blank.std * reciprocal(blank.step), 1e-3) ** belief.levels
    coefficients = np.log(belief.total / max(p - 1, 1) * (size[:, None] / size) ** 2)
    np.fill_diagonal(coefficients, -200.0)  # No column predicts itself.
    rest = 0.3 * blank.logs + 0.7 * plain.logs + np.log(0.2)
    rest[:, -1] = np.log(0.1)
    spread = np.repeat([_SPREAD, belief.spread], [rest.shape[1], p])
    return np.hstack([rest, coefficients]), spread


def _focused(member: EnsembleMember) -> EnsembleMember:
    """Weight the nonlinear kernels' inputs by how much their linear terms explain."""
    per_variance = (member.step * reciprocal(member.std)) ** 2
    weight = np.exp(member.logs[:, -len(per_variance) :]) * reciprocal(per_variance)
    weight = weight**0.75 * (1 - np.eye(len(weight)))
    share = weight * reciprocal(weight.sum(axis=1))[:, None]
    return member._replace(gamma=0.5 * share * per_variance)


def _sample(X: Array) -> Array:
    """Return evenly spread rows, and more for a column that they leave bare."""
    rows = [evenly(len(X), _INDEPENDENT_ROWS)]
    for seen in ~np.isnan(X.T):
        if seen[rows[0]].sum() < 30:
            rows.append(np.flatnonzero(seen)[evenly(seen.sum(), 30)])
    return np.unique(np.concatenate(rows))


def fit_ensemble(
    X: Array, index: Array, n_components: float, run: TaskRunner
) -> Ensemble:
    """Learn from distinct rows that are sorted by group and time."""
    # The joint model takes rows for independent, which years are not.
    joint = None if span_of(index) else fit_joint(X)
    if not index.any():  # No row has neighbours, so a sample of them serves.
        sample = _sample(X)
        X, index = X[sample], index[sample]
    blanks = [_blank(X, index, log) for log in (False, True)]
    ensemble = Ensemble(X, index, Estimate(X, X), joint, [], [])
    jobs = [_Job(blank, blank.logs, np.array(_SPREAD)) for blank in blanks]
    plain = _learn_all(ensemble, jobs, _PLAIN_STEPS, run)
    priors = [_prior(b, blanks[b.log], plain[b.log]) for b in _BELIEFS]
    full = [
        blanks[belief.log]._replace(
            logs=centre, n_components=n_components if belief.components else None
        )
        for belief, (centre, _) in zip(_BELIEFS, priors, strict=True)
    ]
    # Without time or groups, the plain member on logs would add only a bias.
    ensemble = ensemble._replace(plain=plain if index.any() else plain[:1])
    estimates = Estimates(ensemble, ensemble.regressions(ensemble.plain), X, index)
    for n_steps in _PASSES:
        estimates.sweep(ensemble.regressions(ensemble.full))
        ensemble = ensemble._replace(cells=Estimate(estimates.mean, estimates.variance))
        jobs = [
            _Job(_focused(m), *prior) for m, prior in zip(full, priors, strict=True)
        ]
        full = _learn_all(ensemble, jobs, n_steps, run)
        ensemble = ensemble._replace(full=full)
    return ensemble
