"""What projection pursuit recovers from simulated tables."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error

from sklearn_smallsample import ProjectionPursuitRegressor


def test_finds_a_valley_that_has_no_linear_trend(rng):
    cosines = []
    for _ in range(12):
        X, direction = rng.normal(size=(150, 12)), np.ones(12) / np.sqrt(12)
        y = np.abs(X @ direction) + 0.1 * rng.normal(size=150)
        model = ProjectionPursuitRegressor(n_terms=1).fit(np.r_[X, -X], np.r_[y, y])
        cosines.append(abs(model.directions_[0] @ direction))
    assert min(cosines) > 0.95


def test_a_noisy_line_is_rarely_given_a_second_term(rng):
    sizes = []
    for _ in range(150):
        X = rng.normal(size=(100, 1))
        y = X[:, 0] + rng.normal(size=100)
        sizes.append(ProjectionPursuitRegressor().fit(X, y).n_terms_)
    assert np.mean(np.array(sizes) > 1) < 0.18


def test_many_weak_features_are_shrunk_as_by_the_best_ridge(rng):
    ours, oracle = [], []
    for _ in range(5):
        X = rng.normal(size=(340, 30))
        truth = X @ rng.normal(0, 0.25, 30)
        y = truth + rng.normal(size=340)
        for errors, model in (ours, ProjectionPursuitRegressor()), (oracle, Ridge(16)):
            model.fit(X[:40], y[:40])
            errors.append(mean_squared_error(truth[40:], model.predict(X[40:])))
    assert np.mean(ours) < 1.5 * np.mean(oracle)


def test_terms_come_in_order_of_importance(rng):
    for _ in range(10):
        X = rng.normal(size=(80, 4))
        y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + 0.1 * rng.normal(size=80)
        sizes = np.abs(ProjectionPursuitRegressor(n_terms=4).fit(X, y).term_coef_)
        assert list(sizes) == sorted(sizes, reverse=True)
