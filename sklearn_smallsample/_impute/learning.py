"""Learning the imputer's ensemble: time alone first, then the other columns too."""

from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly
from .._core.tasks import TaskRunner
from .constraints import Constraints
from .dynamics import Dynamics
from .ensemble import Ensemble, Filling
from .estimate import Estimate
from .inputs import Relations, Source, allowed_inputs
from .joint import fit_joint
from .labels import Dummies
from .priors import Draft, beliefs_for, focused, full_draft, plain_draft
from .regressions import EnsembleMember, Nodes, Regressions, Training
from .units import Units
from .variances import Coefficients, Filtered, Normal, learn_variances

# The sizes and steps that were a fair trade of time for error on the design tables.
_LEARNING_ROWS = 168
_LEARNING_SHARE = 0.05  # Of a long table's rows.
_PLAIN_STEPS = 7
_PASSES = (7, 6)
N_STAGES = 1 + len(_PASSES)
_BLOCKS = 6  # Of neighbouring rows, in the sample that the variances are learned on.
_LEAST_CELLS = 30  # That the sample has of each column.


class WideTable(NamedTuple):
    """Training rows that are sorted by group and time, and what is known of them."""

    X: Array
    time_index: Array
    dummies: Dummies
    constraints: Constraints
    periods: list[float]


def _learn(
    regressions: Regressions, prior: Normal, columns: Array, n_steps: int
) -> Normal:
    own = Normal(prior.centre[columns], prior.spread)
    start = regressions.member.logs[columns]
    return learn_variances(regressions.stack(columns), start, own, n_steps)


class _Learner:
    """Fits members to some training rows."""

    def __init__(self, training: Training, units: list[Units], is_sample: bool):
        self.nodes, self.units, self.is_sample = Nodes(training), units, is_sample
        self.columns = np.arange(training.X.shape[1])
        self.log_slopes = [each.log_slope(training.X) for each in units]
        self.see(training.cells)

    def see(self, cells: Estimate) -> None:
        """Take these estimates of the rows' cells."""
        self.known = [units.stack(cells) for units in self.units]

    def source(self, member: EnsembleMember) -> Source:
        """Return the rows as a member sees them."""
        known = self.known[member.log]
        return Source(known, known, self.nodes.neighbours)

    def solved(self, member: EnsembleMember) -> EnsembleMember:
        """Return the member with the coefficients that these rows give.

        Unless they are the sample that its variances came from, they set its scale too.
        """
        regressions, parts = Regressions(member, self.nodes, self.known[member.log]), []
        for own in regressions.chunks(len(self.columns)):
            stack = regressions.stack(self.columns[own])
            filtered = Filtered(stack, np.exp(member.logs[own]))
            solution = filtered.solve()
            parts.append([*solution.coefficients, *filtered.fit(solution)])
        mean, root, squares, evidence = map(np.concatenate, zip(*parts, strict=True))
        count = self.nodes.seen.sum(axis=1)
        scale = ((squares + _LEAST_CELLS) / (count + _LEAST_CELLS)) ** (
            1 - self.is_sample
        )
        evidence += (squares - squares / scale - count * np.log(scale)) / 2
        return member._replace(
            logs=member.logs + np.log(scale)[:, None],
            log_evidence=evidence + self.log_slopes[member.log],
            coefficients=Coefficients(mean, root * np.sqrt(scale)[:, None, None]),
        )

    def advance(
        self, drafts: list[Draft], n_steps: int, run: TaskRunner
    ) -> list[EnsembleMember]:
        """Take each member's variances some steps further."""
        tasks = []
        for member, prior in drafts:
            regressions = Regressions(member, self.nodes, self.known[member.log])
            chunks = (
                self.columns[own] for own in regressions.chunks(len(self.columns))
            )
            tasks.append(
                [partial(_learn, regressions, prior, c, n_steps) for c in chunks]
            )
        results, members = iter(run([task for own in tasks for task in own])), []
        for (member, _), own in zip(drafts, tasks, strict=True):
            found = zip(*islice(results, len(own)), strict=True)
            logs, spread = map(np.concatenate, found)
            members.append(self.solved(member._replace(logs=logs, log_spread=spread)))
        return members


def _sample(X: Array, index: Array) -> Array:
    """Return evenly spread blocks of rows, and more for a column left bare."""
    size = max(_LEARNING_ROWS, int(_LEARNING_SHARE * len(X)))
    if len(X) <= 1.25 * size:
        return np.arange(len(X))
    length = size // _BLOCKS if index.any() else 1
    starts = evenly(len(X) - length + 1, size // length)
    rows = [(starts[:, None] + np.arange(length)).ravel()]
    for seen in ~np.isnan(X.T):
        if seen[rows[0]].sum() < _LEAST_CELLS:
            rows.append(np.flatnonzero(seen)[evenly(seen.sum(), _LEAST_CELLS)])
    return np.unique(np.concatenate(rows))


def _extended(ensemble: Ensemble, training: Training) -> Ensemble:
    """Solve on all the rows what was learned on a sample."""
    learner = _Learner(training, ensemble.units, is_sample=False)
    plain = list(map(learner.solved, ensemble.plain))
    ensemble = ensemble._replace(training=training, plain=plain)
    learner.see(cells := Filling(ensemble, training.X, training.time_index).cells)
    full = list(map(learner.solved, ensemble.full))
    return ensemble._replace(training=training._replace(cells=cells), full=full)


def fit_ensemble(table: WideTable, n_components: float, run: TaskRunner) -> Ensemble:
    """Learn the variances on a sample of the rows, and solve on all of them."""
    X, index, dummies, constraints, periods = table
    dynamics = Dynamics.of(index, periods)
    units = [Units.of(X, index, log) for log in (0, 1)]
    start = np.where(np.isnan(X), units[0].centre, X)
    whole = Training(X, index, Estimate(start, np.zeros(X.shape)), dynamics)
    training = whole.take(_sample(X, index))
    learner = _Learner(training, units, is_sample=True)
    blanks = [plain_draft(units, log, index, bool(periods)) for log in (False, True)]
    plain = learner.advance(blanks, _PLAIN_STEPS, run)
    # The joint model takes rows for independent, which years are not.
    free = np.setdiff1d(dummies.independent(), np.flatnonzero(constraints.pivots))
    joint = None if dynamics.span else fit_joint(X, free)
    # Without time or groups, the plain member on logs would add only a bias.
    voters = plain if index.any() else plain[:1]
    ensemble = Ensemble(training, dummies, constraints, units, joint, voters, [])
    estimates = Filling(ensemble, training.X, training.time_index)
    relations = [
        Relations.of(each.apply(estimates.cells.mean), training.time_index)
        for each in units
    ]
    allowed = allowed_inputs(dummies.variables, constraints)
    beliefs, drafts = beliefs_for(dynamics), []
    for belief in beliefs:
        inputs = relations[belief.log].choose(allowed, belief.n_inputs, belief.n_lagged)
        drafts.append(
            full_draft(
                belief, units[belief.log], blanks[belief.log], plain[belief.log], inputs
            )
        )
    full = [draft.member for draft in drafts]
    for stage, n_steps in enumerate(_PASSES):
        if stage:
            estimates.refine(full, 1)
        learner.see(cells := estimates.learn_from_own())
        drafts = [
            Draft(
                focused(m, belief, units[m.log], learner.source(m), n_components),
                draft.prior,
            )
            for m, belief, draft in zip(full, beliefs, drafts, strict=True)
        ]
        full = learner.advance(drafts, n_steps, run)
    ensemble = ensemble._replace(training=training._replace(cells=cells), full=full)
    return ensemble if len(training.X) == len(X) else _extended(ensemble, whole)
