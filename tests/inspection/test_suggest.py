import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.stats import loguniform, norm, randint, uniform

from sklearn_smallsample import (
    LSSVR,
    SmallSampleClassifier,
    SmallSampleRegressor,
    suggest,
)
from sklearn_smallsample._optimize.acquisition import Hit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SQUARE = {0: uniform(), 1: uniform()}


def hill(X):
    return 10 - 8 * ((X - [0.7, 0.3]) ** 2).sum(axis=1)


@pytest.fixture
def model(rng):
    X = rng.random((25, 2))
    return LSSVR().fit(X, hill(X) + 0.02 * rng.normal(size=25))


def test_each_goal(model):
    assert_allclose(suggest(model, SQUARE).rows, [[0.7, 0.3]], atol=0.1)
    assert_allclose(suggest(model, SQUARE, goal="min").rows, [[0, 1]], atol=0.1)
    assert_allclose(hill(suggest(model, SQUARE, 3, goal=8.5).rows), 8.5, atol=0.15)
    found = suggest(model, [[0.5, 0.5], [3, 3], [0.7, 0.3]], goal="explore")
    assert found.positions == [1] and np.isnan(found.chance)


def test_the_worth_of_a_hit_is_its_integral():
    mean, std = np.array([-3, 0.4, 1, 2.5]), np.array([2, 0.3, 0.05, 1])
    draws = mean + std * norm.ppf((np.arange(10**5)[:, None] + 0.5) / 10**5)
    expected = np.maximum(0.5 - np.abs(draws - 1), 0).mean(axis=0)
    assert_allclose(np.exp(Hit(1, 0.5).worth(mean, std)), expected, rtol=1e-3)


@pytest.mark.parametrize("goal", ["max", "min", 8.0, "explore"])
def test_a_batch_is_diverse(goal, model):
    assert pdist(suggest(model, SQUARE, 5, goal).rows).min() > 0.07


def test_a_campaign_from_five_rows_finds_the_top(rng):
    y = hill(X := rng.random((5, 2)))
    for _ in range(4):
        new = suggest(LSSVR().fit(X, y), SQUARE, 3).rows
        X, y = np.r_[X, new], np.r_[y, hill(new)]
    assert y.max() > 9.99


@pytest.mark.parametrize("goal", ["max", "min", 0.5])
def test_intervals_and_chances_come_true(goal):
    covered, chances, wins = [], [], []
    for rng in map(np.random.default_rng, range(25)):
        X = rng.normal(size=(40, 2))
        y = X[:, 0] + 0.5 * rng.normal(size=40)
        found = suggest(LSSVR().fit(X[:15], y[:15]), X[15:], 8, goal)
        new = y[15:][found.positions]
        merit = {"max": y, "min": -y}.get(goal, -np.abs(y - 0.5))
        covered += [*((found.low < new) & (new < found.high))]
        chances += [*found.chance]
        wins += [*(merit[15:][found.positions] > merit[:15].max())]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.09)
    assert np.mean(chances) == pytest.approx(np.mean(wins), abs=0.06)


def test_the_best_row_is_trusted_though_it_looks_like_a_typo(rng):
    X = rng.random((40, 2))
    y = 1 + X[:, 0] + 0.02 * rng.normal(size=40)
    X[0], y[0] = [0.1, 0.5], 110
    model = SmallSampleRegressor().fit(X, y)
    assert model.outliers_.tolist() == [0]
    found = suggest(model, SQUARE)
    assert np.abs(found.rows - X[0]).max() < 0.25
    assert "position 0 looks like a typo" in str(found)


def test_candidates_with_gaps_are_not_worth_more_for_them(rng):
    X = rng.uniform(0, 10, (30, 2))
    model = SmallSampleRegressor().fit(X, X[:, 0] + 0.5 * rng.normal(size=30))
    new = np.c_[[np.nan] * 3 + [7, 8, 9], rng.uniform(0, 10, 6)]
    assert set(suggest(model, new, 3).positions) == {3, 4, 5}


def test_intervals_widen_where_errors_do():
    covered = []
    for rng in map(np.random.default_rng, range(25)):
        X = rng.uniform(-1.5, 1.5, (80, 2))
        y = np.exp(0.7 * X[:, 0] + 0.25 * rng.normal(size=80))
        found = suggest(LSSVR().fit(X[:40], y[:40]), X[40:], 4)
        new = y[40:][found.positions]
        covered += [*((found.low < new) & (new < found.high))]
    assert np.mean(covered) > 0.88


def test_candidates_need_no_ids_and_may_hold_a_column_fixed(frames, rng):
    X = {"id": range(20), "heat": rng.random(20), "fill": ["30%", "60%"] * 10}
    model = SmallSampleRegressor().fit(frames.DataFrame(X), X["heat"])
    new = frames.DataFrame({"heat": [0.1, 1.1, 0.4], "fill": ["30%"] * 3})
    assert suggest(model, new).positions.tolist() == [1]
    found = suggest(model, {"heat": [0.1, 1.1], "fill": "60%"})
    assert str(found).split()[:3] == ["heat", "fill", "prediction"]
    assert (found.rows["heat"][0], found.rows["fill"][0]) == (1.1, "60%")
    with pytest.raises(ValueError, match=r"candidates\['fill'\] needs a list.*'30%'"):
        suggest(model, {"heat": 0.5, "fill": uniform(30, 30)})


def test_untried_labels_are_told_apart(frames):
    table = {"ligand": list("aabbb"), "heat": [20, 80, 20, 80, 50]}
    model = SmallSampleRegressor().fit(frames.DataFrame(table), [1, 2, 2, 3, 2.5])
    ligands, heats = zip(*product("abcdef", [20, 50, 80]), strict=True)
    pool = frames.DataFrame({"ligand": ligands, "heat": heats})
    found = suggest(model, pool, 4)
    assert len(set(found.rows["ligand"]) - {"a", "b"}) >= 3
    assert list(found.rows["ligand"]) == [ligands[k] for k in found.positions]
    firsts = {
        suggest(model, pool, random_state=k).rows["ligand"].to_list()[0]
        for k in range(6)
    }
    assert len(firsts) > 1
    ranged = suggest(model, {"heat": randint(20, 81), "ligand": list("abc")}, 2)
    assert type(ranged.rows) is type(pool) and ranged.positions is None
    assert list(ranged.rows.columns) == ["ligand", "heat"]
    assert list(ranged.to_frame()) == [*table, "prediction", "low", "high", "chance"]
    assert str(pickle.loads(pickle.dumps(ranged))) == str(ranged)


def test_a_column_that_never_varied_is_explored():
    model = LSSVR().fit(np.c_[np.arange(6), np.ones(6)], [1, 3, 4, 4, 3, 1])
    assert suggest(model, {0: [2, 3], 1: loguniform(1, 100)}).rows[0, 1] > 3


@pytest.mark.parametrize("seed", range(3))
def test_a_clear_trend_goes_on_beyond_the_rows(seed):
    rng = np.random.default_rng(seed)
    t = rng.uniform(20, 100, (15, 1))
    model = LSSVR().fit(t, t[:, 0] / 10 + 0.1 * rng.normal(size=15))
    assert suggest(model, {0: loguniform(1, 100)}).rows > 90


def test_ranges_suit_their_columns(frames):
    X = frames.DataFrame(
        {"t": [0.2, 0.4, 0.5, 0.7, 0.9], "wet": [True, False] * 2 + [True]}
    )
    model = SmallSampleRegressor().fit(X, [5, 4, 3, 2, 1])
    for values in [0, 0.5, 1], uniform():
        assert suggest(model, {"t": values, "wet": [True]}).rows["t"][0] == 0
    with pytest.raises(ValueError, match=r"'wet'. needs a list.*boolean"):
        suggest(model, {"t": [1], "wet": uniform()})


def test_tried_rows_and_copies_come_last():
    X = np.arange(8.0)[:, None]
    model = LSSVR().fit(X[2:], X[2:, 0])
    assert sorted(suggest(model, np.r_[X, X], 2).positions) == [0, 1]
    assert sorted(suggest(model, np.r_[X, X], 8).positions) == list(range(8))
    with pytest.raises(ValueError, match="only 8 distinct"):
        suggest(model, np.r_[X, X], 9)


def test_many_candidates_give_the_best_of_all(model, rng):
    pool = rng.random((30_000, 2))
    best = suggest(model, pool).rows
    assert_allclose(best, suggest(model, SQUARE).rows, atol=0.03)


def test_units_do_not_matter(rng):
    X, pool = rng.random((12, 2)), rng.random((200, 2))
    plain = suggest(LSSVR().fit(X, hill(X)), pool, 4)
    moved = suggest(
        LSSVR().fit(1e4 * X + 7, 5 - 1e-6 * hill(X)), 1e4 * pool + 7, 4, "min"
    )
    assert_array_equal(moved.positions, plain.positions)
    assert_allclose(5 - moved.low, 1e-6 * plain.high, rtol=1e-4)


def test_bounds_hold_and_equal_results_promise_nothing(rng):
    X = rng.random((6, 2))
    found = suggest(
        SmallSampleRegressor(bounds=(0, 100)).fit(X, np.zeros(6)), SQUARE, 3
    )
    assert (found.low == 0).all() and (found.high == 100).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"candidates": pd.DataFrame({"a": [], "b": []})}, "candidates is empty"),
        ({"candidates": pd.DataFrame({"a": [1], "c": [1]})}, "(?s)unseen.*c"),
        ({"candidates": {"a": [1], "c": [1]}}, r"lacks \['b'\] and has \['c'\]"),
        ({"candidates": {"a": (0, 1), "b": [1]}}, "a range or two values"),
        ({"candidates": {"a": [], "b": [1]}}, "'a' needs"),
        ({"n_suggestions": 0}, "n_suggestions must be"),
        ({"n_suggestions": True}, "n_suggestions must be"),
        ({"goal": "best"}, "goal must be"),
        ({"goal": np.nan}, "goal must be"),
    ],
)
def test_bad_arguments_are_named(arguments, cause, data):
    X = pd.DataFrame(data[0][:, :2], columns=["a", "b"])
    with pytest.raises(ValueError, match=cause):
        suggest(LSSVR().fit(X, data[1]), **{"candidates": X} | arguments)


def test_other_models_are_refused(data):
    X, y = data
    with pytest.raises(ValueError, match="needs one output"):
        suggest(LSSVR().fit(X, X), X)
    with pytest.raises(TypeError, match="got a SmallSampleClassifier"):
        suggest(SmallSampleClassifier().fit(X, y > 10), X)
