"""What steers PSOSearchCV, on problems whose best setting is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import uniform
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from sklearn_smallsample import PSOSearchCV

X = np.zeros((4, 1))


def search(y, values=None, **options):
    """Search for a constant to predict. The mean of y is the best."""
    return PSOSearchCV(
        DummyRegressor(strategy="constant", constant=0.0),
        {"constant": values or uniform(0, 10)},
        scoring="neg_mean_squared_error",
        cv=2,
        random_state=0,
        **{"surrogate": False, "n_particles": 8, "n_iter": 25, **options},
    ).fit(X, y)


def test_follows_the_mean_of_the_folds():
    found = search([1, 1, 8, 8]).cv_results_
    late = [setting["constant"] for setting in found["params"][-24:]]
    assert np.median(late) == pytest.approx(4.5, abs=0.7)


def test_negative_scores_stop_when_they_stall():
    assert search([1, 8, 1, 8], patience=3, tol=0.1).n_iter_ < 10


def test_only_c2_draws_a_particle_to_the_others():
    alone = search([1, 8, 1, 8], inertia=0, c1=2, c2=0, n_iter=3)
    together = search([1, 8, 1, 8], inertia=0, c1=0, c2=2, n_iter=3)
    assert len(alone.cv_results_["params"]) == 8
    assert len(together.cv_results_["params"]) > 8


def test_closes_in_on_a_distribution_that_can_only_be_sampled():
    class Sampled:
        def rvs(self, random_state):
            return random_state.uniform(0, 10)

    found = search([3, 3, 3, 3], Sampled()).cv_results_
    tried = np.array([setting["constant"] for setting in found["params"]])
    assert np.median(np.abs(tried[len(tried) // 2 :] - 3)) < 0.8


def test_sample_weights_reach_the_final_fit(data, rng):
    weights = rng.lognormal(size=40)
    found = PSOSearchCV(Ridge(), {"alpha": [5.0]}, n_iter=1, random_state=0)
    found.fit(*data, sample_weight=weights)
    assert_allclose(found.best_estimator_.coef_, Ridge(5.0).fit(*data, weights).coef_)
