"""Groups and replicates stay on one side of the default folds, and reach the models."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneGroupOut,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_smallsample import LSSVR, GlobalShuffleKFold, PSOSearchCV, compare_models
from sklearn_smallsample._model_selection import evaluation

BLOCKS = np.arange(120) % 30


@pytest.fixture
def copies(rng):
    return rng.normal(size=(30, 3))[BLOCKS], rng.normal(size=30)[BLOCKS]


@pytest.fixture(params=[False, True], ids=["plain", "routed"])
def routing(request):
    with config_context(enable_metadata_routing=request.param):
        yield


def folds(X, y=None, **options):
    cv = GlobalShuffleKFold(random_state=0, **options)
    return [test.tolist() for _, test in cv.split(X, y)]


def are_whole(tests):
    return sum(len(set(BLOCKS[test])) for test in tests) == 30


def test_memory_cannot_explain_copied_noise(copies):
    X, y, memory = *copies, KNeighborsRegressor(1)
    assert compare_models({"m": memory}, X, y).to_frame().loc["m", "score"] < 0.1
    for cv in None, 4, GlobalShuffleKFold():
        assert PSOSearchCV(memory, {"p": [2]}, cv=cv).fit(X, y).best_score_ < 0.1
    plain = GlobalShuffleKFold(replicates="split", random_state=0)
    assert cross_val_score(memory, X, y, cv=plain).mean() > 0.8


def test_nor_copied_classes(copies):
    X, y, memory = (
        copies[0],
        np.where(copies[1] > 0, "yes", "no"),
        KNeighborsClassifier(1),
    )
    assert compare_models({"m": memory}, X, y).to_frame().loc["m", "score"] < 0.75
    assert PSOSearchCV(memory, {"p": [2]}).fit(X, y).best_score_ < 0.75


def test_replicates_in_every_form_of_table(copies, frames, rng):
    X, y = copies
    columns = {
        "id": [f"r{k}" for k in range(120)],
        "site": np.where(X[:, 0] > 0, "a", "b"),
    }
    frame = frames.DataFrame(
        columns | {"u": X[:, 1], "v": np.where(X[:, 2] > 1, np.nan, X[:, 2])}
    )
    jittered = X + 0.01 * rng.normal(size=X.shape)
    for table in frame, X.tolist(), jittered, np.c_[np.arange(120), X], X[:, 0]:
        assert are_whole(folds(table))
        assert are_whole(folds(table, y + 0.01 * rng.normal(size=120)))


def test_copies_within_a_design(rng):
    X = rng.integers(0, 2, (30, 2))[BLOCKS]
    assert are_whole(folds(X, rng.normal(size=30)[BLOCKS]))


@pytest.mark.parametrize("seed", range(5))
def test_other_tables_get_the_plain_shuffle(seed, copies):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 3, (120, 2))
    ratings = (codes[:, 0] + rng.normal(size=120)).round()
    for X, y in (
        (rng.normal(size=(120, 2)), rng.normal(size=120)),
        (codes, ratings),
        (codes, None),
        (pd.DataFrame(codes).astype(str), ratings.astype(str)),
        (codes, rng.normal(size=120).round(1)),
        (copies[0], rng.normal(size=120)),
        (rng.normal(size=(4, 3))[np.arange(120) % 4], None),
        (csr_array(copies[0]), None),
        ([{"word": k} for k in range(120)], None),
        ([[1] * k for k in range(120)], None),
    ):
        assert folds(X, y) == folds(X, y, replicates="split")


def test_default_folds_of_a_search_are_scikit_learns_on_independent_rows(data):
    ours = PSOSearchCV(Ridge(), {"alpha": [1.0]}).fit(*data)
    assert (
        ours.best_score_
        == GridSearchCV(Ridge(), {"alpha": [1.0]}).fit(*data).best_score_
    )


class Witness(LSSVR):
    """Notes how many rows and groups each fit was given."""

    fits = []

    def fit(self, X, y, sample_weight=None, groups=None):
        self.fits.append((len(X), groups if groups is None else len(set(groups))))
        return super().fit(X, y, sample_weight, groups)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda m: m,
        lambda m: make_pipeline(StandardScaler(), m),
        lambda m: TransformedTargetRegressor(
            make_pipeline(m), transformer=StandardScaler()
        ),
    ],
    ids=["alone", "pipeline", "target"],
)
@pytest.mark.parametrize(("n_groups", "in_fold"), [(4, 3), (2, None)])
def test_groups_are_handed_on(wrap, n_groups, in_fold, routing, data):
    groups, model = np.arange(40) % n_groups, wrap(Witness())
    expected = [(40 - 40 // n_groups, in_fold)] * n_groups
    for cv in None, LeaveOneGroupOut():
        Witness.fits.clear()
        PSOSearchCV(model, {}, cv=cv, scoring="r2").fit(*data, groups=groups)
        assert Witness.fits == [*expected, (40, n_groups)]
    Witness.fits.clear()
    compare_models({"m": model, "other": Ridge()}, *data, groups=groups)
    assert Witness.fits == 5 * expected


def test_groups_reach_a_search_inside_a_comparison(routing, data):
    Witness.fits.clear()
    search, groups = PSOSearchCV(Witness(), {}, cv=2), np.arange(40) % 8
    compare_models({"s": search}, *data, groups=groups, cv=GroupKFold(2))
    assert Witness.fits == [(10, 2), (10, 2), (20, 4)] * 2


def test_groups_follow_a_step_that_is_swapped(data):
    Witness.fits.clear()
    search = PSOSearchCV(
        Pipeline([("m", Ridge())]), {"m": [Ridge(), Witness()]}, cv=2, refit=False
    )
    search.fit(*data, groups=np.arange(40) % 8)
    assert Witness.fits == [(20, 4)] * 2


@pytest.mark.parametrize("grouped", [False, True])
def test_fast_path_equals_real_fits_on_blocks(
    grouped, routing, copies, rng, monkeypatch
):
    X, y = copies[0], copies[1] + 0.1 * rng.normal(size=120)
    params = {"groups": BLOCKS % 10} if grouped else {}
    cv = None if grouped else GlobalShuffleKFold(replicates="split", random_state=0)
    pipeline, space = make_pipeline(StandardScaler(), LSSVR()), {"lssvr__gamma": [0.3]}
    search = PSOSearchCV(pipeline, space, cv=cv, scoring="r2", verbose=2)
    real = search.fit(X, y, **params).best_score_
    monkeypatch.setattr(evaluation, "_fit_and_score", None)
    assert_allclose(search.set_params(verbose=0).fit(X, y, **params).best_score_, real)


def test_groups_by_column_name(frames, data):
    X, y, groups = *data, list("abcdefgh") * 5
    frame = frames.DataFrame({"a": X[:, 0], "batch": groups, "b": X[:, 1]})
    options = {"y": y, "random_state": 0}
    found = compare_models({"m": Ridge()}, frame, groups="batch", **options)
    expected = compare_models({"m": Ridge()}, X[:, :2], groups=groups, **options)
    assert_array_equal(found.table["score"].round(9), expected.table["score"].round(9))
    assert "batch" in frame.columns
    with pytest.raises(ValueError, match="groups='lot' is not the name"):
        compare_models({"m": Ridge()}, frame, groups="lot", **options)


@pytest.mark.parametrize("names", [np.arange(5), np.array(list("abcde"))])
def test_classes_that_lie_apart_are_no_replicates(names, rng):
    codes = np.arange(100) % 5
    X = 20 * rng.normal(size=(5, 5))[codes] + rng.normal(size=(100, 5))
    cv = GlobalShuffleKFold(random_state=0)
    assert cross_val_score(KNeighborsClassifier(), X, names[codes], cv=cv).min() == 1


def test_rows_that_are_no_table_are_shuffled_plainly(rng):
    signals = [rng.normal(size=5 + i % 7) for i in range(40)]
    images = [rng.normal(size=(3, 2 + i % 2)) for i in range(40)]
    twice = pd.DataFrame(rng.normal(size=(40, 2)), columns=["a", "a"])
    for X in signals, images, pd.DataFrame({"signal": signals}), twice:
        assert folds(X) == folds(np.arange(40), replicates="split")
