"""Rows that repeat one observation, with no word of it from the user."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from sklearn_smallsample import LSSVR, SmallSampleRegressor
from sklearn_smallsample._core.dataset import Dataset
from sklearn_smallsample._predictive.replicates import observations

from .measures import covered, outside_file, width

FACTORIAL = np.array(list(itertools.product([-1.0, 0, 1], repeat=3)))


def replicated(rng, X, jitter=0.0, times=3, repeat_sd=0.05):
    y = (10 + X[:, 0] + rng.normal(size=len(X))).repeat(times)
    X = X.repeat(times, axis=0)
    return X + jitter * rng.normal(size=X.shape), y + repeat_sd * rng.normal(
        size=len(y)
    )


def n_blocks(X, y):
    return observations(Dataset(X, y[:, None], np.ones(len(y)))).dataset.n_blocks


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_triplicates_cover_new_samples(model, jitter, rng):
    found = []
    for _ in range(5):
        model.fit(*replicated(rng, rng.normal(size=(25, 4)), jitter))
        new, truth = replicated(rng, rng.normal(size=(300, 4)), times=1)
        found.append(
            [covered(bounds := model.predict_interval(new), truth), width(bounds)]
        )
    coverage, size = np.mean(found, axis=0)
    assert coverage > 0.85
    assert size < 1.6 * 3.29


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((25, 1), {}),
        ((25, 30), {"jitter": 0.1}),
        ((25, 4), {"jitter": 0.01, "times": 2}),
        ((25, 4), {"repeat_sd": 0.5}),
        ((10, 4), {"jitter": 0.01, "times": 20}),
    ],
)
def test_blocks_are_found(shape, options, seed):
    rng = np.random.default_rng(seed)
    assert n_blocks(*replicated(rng, rng.normal(size=shape), **options)) == shape[0]


@pytest.mark.parametrize("seed", range(5))
def test_blocks_are_found_beside_a_counter_and_on_a_coarse_grid(seed):
    rng = np.random.default_rng(seed)
    X, y = replicated(rng, rng.normal(size=(25, 4)))
    assert n_blocks(np.c_[rng.permutation(75), X], y) == 25
    assert n_blocks(np.c_[X, np.arange(75) % 3], y) == 25
    recipes = np.unique(rng.integers(1, 6, (40, 4)), axis=0) * 1.0
    X, y = replicated(rng, recipes, repeat_sd=0.2)
    assert n_blocks(X, y.round()) == len(recipes)


@pytest.mark.parametrize("seed", range(5))
def test_independent_rows_stay_apart(seed):
    rng = np.random.default_rng(seed)
    for p in 1, 2, 5:
        X = rng.lognormal(size=(80, p))
        assert n_blocks(X, np.sin(X[:, 0])) == 80
    X = FACTORIAL.repeat(3, axis=0)
    assert n_blocks(X, 3 * X[:, 0] * X[:, 1] + 0.3 * rng.normal(size=81)) == 81
    codes = rng.integers(0, 4, (200, 2))
    ratings = (rng.normal(0, 2, (4, 4))[tuple(codes.T)] + rng.normal(size=200)).round()
    assert n_blocks(codes * 1.0, ratings) == 200
    assert n_blocks(np.hstack([np.eye(4)[c] for c in codes.T]), ratings) == 200


@pytest.mark.parametrize("kind", [LSSVR, SmallSampleRegressor])
def test_independent_repeats_add_accuracy_and_keep_intervals_tight(kind, rng):
    def truth(X):
        return X[:, 0] + X[:, 1] ** 2 + X[:, 0] * X[:, 2]

    X = FACTORIAL.repeat(4, axis=0)
    model = kind().fit(X, truth(X) + 0.5 * rng.normal(size=len(X)))
    assert np.std(model.predict(FACTORIAL) - truth(FACTORIAL)) < 0.5 / np.sqrt(4)
    assert width(model.predict_interval(FACTORIAL)) < 1.25 * 3.29 * 0.5


def test_new_cells_of_a_design_get_the_doubt_that_the_known_ones_show(rng):
    new, truth = replicated(rng, rng.uniform(-1, 1, (300, 3)), times=1)
    fits = [LSSVR().fit(*replicated(rng, FACTORIAL)) for _ in range(6)]
    assert np.mean([covered(fit.predict_interval(new), truth) for fit in fits]) > 0.85


@pytest.mark.parametrize("kind", [LSSVR, SmallSampleRegressor])
@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_known_sample_is_predicted_from_its_own_history(kind, jitter, rng):
    X, y = replicated(rng, rng.normal(size=(25, 4)), jitter, times=4)
    kept = np.arange(100) % 4 > 0
    assert np.std(kind().fit(X[kept], y[kept]).predict(X[~kept]) - y[~kept]) < 0.2


def test_copies_beside_a_row_number_explain_no_noise(rng):
    X, y = np.tile(rng.normal(size=(30, 3)), (3, 1)), np.tile(rng.normal(size=30), 3)
    X = np.c_[np.arange(90), X]
    assert r2_score(y, SmallSampleRegressor().fit(X, y).cv_predictions_) < 0.15
    assert r2_score(y, y - LSSVR().fit(X, y).loo_residuals_) < 0.3


def test_replicates_on_different_days_and_with_labels(rng):
    X, y = replicated(rng, rng.normal(size=(25, 3)))
    frame = pd.DataFrame(X, columns=list("abc")).assign(
        site=rng.choice(list("xyz"), 25).repeat(3),
        day=pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 40, 75), "D"),
    )
    assert np.std(SmallSampleRegressor().fit(frame, y).cv_predictions_ - y) > 0.7


def test_leave_one_out_residuals_leave_replicates_out(rng):
    X, y = replicated(rng, rng.normal(size=(20, 3)))
    model = LSSVR(C=50.0, gamma=0.5, standardize=False)
    expected = y - cross_val_predict(
        model, X, y, groups=np.arange(60) // 3, cv=GroupKFold(20)
    )
    assert_allclose(model.fit(X, y).loo_residuals_, expected, atol=1e-8)


def test_dye_recipes():
    frame = outside_file("dye_160_170_180.csv")
    X, y, model = frame.filter(like="lab"), frame["bulk_170"], SmallSampleRegressor()
    recipes = X.groupby(list(X.columns)).ngroup()
    new = cross_val_predict(model, X, y, groups=recipes, cv=GroupKFold(10))
    claimed = np.abs(model.fit(X, y).cv_predictions_ - y).mean()
    assert claimed == pytest.approx(np.abs(new - y).mean(), rel=0.25)


def test_noisy_readings_beside_the_number_of_the_repeat(rng):
    X, y = replicated(rng, rng.normal(size=(25, 4)), jitter=0.01)
    assert n_blocks(np.c_[X, 1 + np.arange(75) % 3], y) == 25


def test_readings_that_scatter_by_a_tenth(rng):
    tables = [replicated(rng, rng.normal(size=(25, 4)), jitter=0.1) for _ in range(20)]
    assert all(15 < n_blocks(X, y) < 35 for X, y in tables)
