import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import norm

from sklearn_smallsample._core.dataset import Dataset
from sklearn_smallsample._gp.evidence import Effort, Objective, learn_in_blocks
from sklearn_smallsample._gp.kernels import Prior
from sklearn_smallsample._gp.noise import SharedNoise
from sklearn_smallsample._gp.profiles import Linear
from sklearn_smallsample._gp.warp import Warp

LINE = Linear(1.0, Prior(1.0, 3.0, 1.0))


def test_it_is_undone_and_never_falls(data):
    y = data[1]
    warp = Warp.of(y, 1.0)._replace(lower=20.0, upper=0.3)
    assert_allclose(warp.undo(warp.apply(y)), y)
    far = warp.undo(np.linspace(-1e3, 1e3, 20001))
    assert np.isfinite(far).all() and (np.diff(far) >= 0).all()


def test_the_expectation_is_the_integral(data):
    warp, mean = Warp.of(data[1], 1.0)._replace(lower=20.0), np.array([0.5, 1.5])
    draws = mean[:, None] + 0.4 * norm.ppf((np.arange(20000) + 0.5) / 20000)
    assert_allclose(warp.expectation(mean, 0.16), warp.undo(draws).mean(axis=1), 1e-4)


def test_gradient_over_parts_with_a_warp_and_blocks(data, rng):
    (X, y), noise = data, rng.uniform(0.5, 2, 40)
    kernel = LINE + SharedNoise(np.arange(40) // 4, noise)
    parts = np.split(np.arange(40), [16])
    objective = Objective(kernel, X, noise, y[:, None], parts, Warp.of(y, 1.0))
    theta = objective.start + rng.normal(0, 0.5, len(objective.start))
    numeric = approx_fprime(theta, lambda t: objective(t)[0], 1e-6)
    assert_allclose(objective(theta)[1], numeric, atol=1e-3)


@pytest.mark.parametrize("part", [200, 50])
@pytest.mark.parametrize(
    "shape",
    [
        np.exp,
        lambda t: -5 - np.exp(-t),
        lambda t: 1 / (1 + np.exp(-2 * t)),
        np.positive,
    ],
    ids=["log", "mirrored log", "logit", "none"],
)
def test_it_finds_the_scale_on_which_y_is_linear(shape, part, rng):
    X = rng.normal(size=(200, 2))
    t = 0.7 * X.sum(axis=1) + 0.05 * rng.normal(size=200)
    data = Dataset(X, shape(t)[:, None], np.ones(200))
    warp = learn_in_blocks(LINE, data, np.ones(200), Effort(200, part), True).warp
    assert np.corrcoef(warp.apply(data.y), t)[0, 1] > 0.999


def test_a_pile_of_zeros_is_not_torn_from_the_other_counts(rng):
    X = rng.normal(size=(100, 2))
    data = Dataset(X, rng.poisson(np.exp(X[:, :1] / 2)) * 1.0, np.ones(100))
    warp = learn_in_blocks(LINE, data, np.ones(100), Effort(100, 100), True).warp
    first, second = np.diff(warp.apply(np.arange(3.0)))
    assert first < 4 * second
