"""The swarm with a surrogate, its first candidates and its budget."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import loguniform, norm, randint, uniform
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_smallsample import LSSVR, PSOSearchCV
from sklearn_smallsample._gp.kernels import Scaled
from sklearn_smallsample._gp.process import Process
from sklearn_smallsample._gp.profiles import RBF
from sklearn_smallsample._optimize.acquisition import (
    Belief,
    Exceed,
    log_expected_improvement,
    pick_batch,
)


class Bowl(BaseEstimator):
    """Scores 0 at a=0.3, b=10, k=7 and kind="y", and fails for a above 0.9."""

    def __init__(self, a=0.5, b=1.0, k=1, kind="x"):
        self.a, self.b, self.k, self.kind = a, b, k, kind

    def fit(self, X, y=None):
        if self.a > 0.9:
            raise ValueError("Too large.")
        return self

    def score(self, X, y=None):
        misses = 5 * (self.a - 0.3), np.log10(self.b) - 1, (self.k - 7) / 4
        return -np.sum(np.square(misses)) - (self.kind != "y")


SPACE = {
    "a": uniform(),
    "b": loguniform(1e-3, 1e3),
    "k": randint(1, 20),
    "kind": list("xyz"),
}
pytestmark = pytest.mark.filterwarnings("ignore:(?s).*(fits failed|non-finite)")


def search(space=SPACE, **options):
    options = {"cv": 2, "random_state": 0, **options}
    return PSOSearchCV(Bowl(), space, **options).fit(np.zeros((4, 1)))


def tried(found):
    return found.cv_results_["params"]


def test_fifty_guided_candidates_beat_a_hundred_plain_ones():
    guided, plain = (
        np.median([search(**options, random_state=s).best_score_ for s in range(3)])
        for options in (
            {"max_candidates": 50},
            {"max_candidates": 100, "surrogate": False},
        )
    )
    assert guided > max(plain, -0.02)


@pytest.mark.parametrize("seed", range(4))
def test_the_best_may_lie_beside_failures(seed):
    found = search({"a": uniform(-0.1, 10)}, initial=[{"a": -0.09}], random_state=seed)
    assert found.best_params_["a"] == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("initial", [{"k": 7.0, "b": 1}, {"k": 7}, {"k": np.nan}])
def test_an_initial_candidate_hides_no_other(initial):
    found = search({"k": [7, 8], "b": [1]}, initial=[initial])
    assert len(tried(found)) == 3


def test_default_budget_and_seed():
    found = search(patience=None)
    assert len({repr(each) for each in tried(found)}) == len(tried(found)) == 60
    assert found.n_iter_ < 25
    assert (
        tried(search(patience=None, verbose=2, n_jobs=2, max_candidates=20))
        == tried(found)[:20]
    )


@pytest.mark.parametrize("surrogate", [False, True])
def test_initial_candidates_come_first_and_draw_the_swarm(surrogate):
    best = {"a": 0.3, "b": 10, "k": 7, "kind": "y"}
    initial = [{}, {"k": 500, "kind": "w"}, best, dict(best)]
    found = search(surrogate=surrogate, initial=initial, max_candidates=45)
    assert tried(found)[:3] == initial[:3]
    assert tried(found).count(best) == 1
    assert found.best_params_ == best
    assert np.median([abs(each["a"] - 0.3) for each in tried(found)[-10:]]) < 0.2
    assert (
        tried(search(surrogate=surrogate, initial=initial, max_candidates=2))
        == initial[:2]
    )


def test_a_small_grid_is_tried_once():
    space = [{"k": [1, 7, 9], "kind": ["x", "y"]}, {"b": [10, 100]}]
    found = search(space, initial=[{"k": 7, "kind": "x"}])
    assert len(tried(found)) == 8
    assert found.best_params_ == {"k": 7, "kind": "y"}


@pytest.mark.parametrize(
    ("initial", "error", "message"),
    [
        ([{"c": 1}], ValueError, r"initial sets \['c'\]"),
        ([3], TypeError, "list of dicts"),
    ],
)
def test_refusals(initial, error, message):
    with pytest.raises(error, match=message):
        search(initial=initial)


@pytest.mark.parametrize(
    ("more", "options", "count"),
    [
        ({}, {}, 20),
        ({}, {"verbose": 2, "scoring": lambda m, X, y: m.score(X, y)}, 20),
        ({}, {"surrogate": True}, 8),
        ({"standardscaler__with_std": [True, False]}, {}, 8),
    ],
)
def test_auto_goes_by_the_estimator_and_its_parameters(more, options, count, data):
    model = make_pipeline(StandardScaler(), LSSVR(gamma=0.1))
    space = {"lssvr__C": loguniform(1, 100), **more}
    assert (
        len(tried(PSOSearchCV(model, space, n_iter=1, **options).fit(*data))) == count
    )


@pytest.mark.parametrize("z", [-30, -3, 0, 2, 50])
def test_expected_improvement(z):
    gains = np.linspace(0, max(z, 0) + 10, 400_001)
    logs = norm.logpdf(gains - z)
    expected = logs.max() + np.log(gains @ np.exp(logs - logs.max()) * gains[1])
    found = log_expected_improvement(np.array([1 + 2.0 * z]), np.array([2.0]), 1)
    assert found[0] == pytest.approx(expected + np.log(2), abs=1e-5)


def test_a_batch_takes_one_of_each_pair_of_twins():
    covariance = np.kron(np.eye(3), np.ones((2, 2)))
    mean = np.array([1, 0.99, 0.8, 0.79, 0.5, 0.49])
    belief = Belief(mean, np.ones(6), covariance.__getitem__, 1e-6)
    assert pick_batch(belief, Exceed(1), 3) == [0, 2, 4]


def test_belief_is_the_posterior_under_a_flat_mean(rng):
    X, new = rng.normal(size=(2, 9, 2))
    kernel, y = Scaled(RBF(0.5), 4.0), rng.normal(size=(9, 1))
    process = Process.fit(kernel, X, y, np.ones(9))
    K, k = kernel(X, X) + np.eye(9) + 1e6, kernel(new, X) + 1e6
    expected = kernel(new, new) + 1e6 - k @ np.linalg.solve(K, k.T)
    belief = Belief.of(process, new)
    assert_allclose(belief.covariance(3), belief.noise * expected[3], atol=1e-4)
