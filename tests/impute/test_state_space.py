"""The linear-time algebra, against the dense Gaussian process that it stands for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from sklearn_smallsample._impute.draws import _simulate
from sklearn_smallsample._impute.dynamics import Dynamics, Term
from sklearn_smallsample._impute.variances import (
    NOISE_FLOOR,
    Filtered,
    Normal,
    Stack,
    balance,
    learn_variances,
)

N, PERIOD = 30, 4


@pytest.fixture
def case(rng):
    times = np.sort(rng.uniform(-8, 8, (2, N // 2))).ravel()
    times[4] = times[3]
    index = np.c_[times, np.arange(N) >= N // 2]
    dynamics = Dynamics.of(index, [PERIOD])
    terms = np.array([Term.CONSTANT, len(Term), len(Term) + 1])
    table = np.c_[np.ones(N), rng.normal(size=(N, 3))]
    unsure, seen = rng.random((N, 3)) / 20, rng.random(N) > 0.2
    stack = Stack(table[None], terms, unsure[None], seen[None], dynamics.states(index))
    return index, dynamics.span, stack, rng.normal(-2, 1, len(Term) + 2)


def kernel(index, span, v):
    """The covariance of the states, from the kernels' own formulas."""
    t, group = index.T
    d = np.abs(t[:, None] - t)
    slow = np.exp(-d / (2 * span))
    waves = sum(np.cos(2 * np.pi * h * d / PERIOD) for h in (1, 2))
    return (group[:, None] == group) * (
        v[Term.SMOOTH] * 0.6 * (2 * span) ** 2 * (1 + d / (2 * span)) * slow
        + v[Term.WALK] * 0.3 * span * slow
        + v[Term.CYCLE] * 0.25 * np.exp(-d / 3)
        + v[Term.SEASON_DRIFT] * span / 100 * waves * slow
        + v[Term.GROUP_LEVEL] * span**2 / 4
        + v[Term.GROUP_LINE] * np.outer(t, t) / 4
    )


def errors_of(case, logs):
    index, span, stack, _ = case
    v = np.exp(logs)
    noise = v[Term.NOISE] + NOISE_FLOOR + stack.input_variance[0] @ v[Term.NONLINEAR :]
    return kernel(index, span, v), noise


def log_evidence(case, logs):
    stack, (K, noise) = case[2], errors_of(case, logs)
    Z, y, seen = stack.table[0, :, :-1], stack.table[0, :, -1], stack.seen[0]
    K = K + np.diag(noise) + Z * np.exp(logs[stack.terms]) @ Z.T
    density = multivariate_normal(cov=K[np.ix_(seen, seen)]).logpdf(y[seen])
    return density + seen.sum() * np.log(2 * np.pi) / 2


def test_coefficients_and_evidence(case):
    _, _, stack, logs = case
    (K, noise), seen = errors_of(case, logs), stack.seen[0]
    inverse = np.linalg.inv((K + np.diag(noise))[np.ix_(seen, seen)])
    Z, y = stack.table[0, seen, :-1], stack.table[0, seen, -1]
    covariance = np.linalg.inv(Z.T @ inverse @ Z + np.diag(np.exp(-logs[stack.terms])))
    filtered = Filtered(stack, np.exp(logs)[None])
    (mean,), (root,) = (solution := filtered.solve()).coefficients
    assert_allclose(mean, covariance @ Z.T @ inverse @ y, rtol=1e-6)
    assert_allclose(root @ root.T, covariance, rtol=1e-6)
    assert_allclose(filtered.fit(solution).log_evidence, log_evidence(case, logs))


def test_smoothing_leaves_each_node_out(case):
    _, _, stack, logs = case
    (K, noise), filtered = errors_of(case, logs), Filtered(stack, np.exp(logs)[None])
    (errors,), (variance,), _ = filtered.smooth(filtered.table)
    for i in range(N):
        rest = stack.seen[0] & (np.arange(N) != i)
        weights = np.linalg.solve((K + np.diag(noise))[np.ix_(rest, rest)], K[rest, i])
        expected = stack.table[0, i] - weights @ stack.table[0, rest]
        assert_allclose(errors[i], expected, atol=1e-7)
        assert variance[i] == pytest.approx(K[i, i] - weights @ K[rest, i], rel=1e-6)


def test_gradient(case):
    _, _, stack, logs = case
    fitted, expected = balance(stack, np.exp(logs)[None])
    slopes = approx_fprime(logs, lambda at: log_evidence(case, at), 1e-5)
    assert_allclose((fitted - expected)[0] / 2, slopes, atol=1e-3)


def test_variances_maximise_the_posterior(case):
    _, _, stack, logs = case
    prior = Normal(logs[None], np.full(len(logs), 2.0))
    found = learn_variances(stack, prior.centre, prior, 300).centre[0]

    def log_posterior(at):
        return log_evidence(case, at) - np.sum((at - logs) ** 2) / 8

    assert_allclose(approx_fprime(found, log_posterior, 1e-5), 0, atol=2e-3)


def test_simulated_paths_have_the_kernel(case):
    index, span, stack, logs = case
    count = N * len(stack.space.terms)
    # Paths from every unit impulse are a root of the covariance.
    impulses = np.eye(count).reshape(N, -1, count)
    paths = _simulate(stack.space, np.tile(np.exp(logs), (count, 1)), impulses)
    assert_allclose(paths.T @ paths, kernel(index, span, np.exp(logs)), atol=1e-7)
