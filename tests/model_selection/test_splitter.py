import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate

from sklearn_smallsample import GlobalShuffleKFold

BALANCES = pytest.mark.parametrize("balance", [None, "target", "atypical"])


def folds(X, y=None, groups=None, seed=0, **options):
    cv = GlobalShuffleKFold(random_state=seed, **options)
    return [test for _, test in cv.split(X, y, groups)]


@BALANCES
@pytest.mark.parametrize("n", [5, 7, 23])
def test_partitions_evenly(balance, n):
    tests = folds(np.ones((n, 1)), np.ones(n), balance=balance)
    assert sorted(np.concatenate(tests)) == list(range(n))
    assert np.ptp([len(test) for test in tests]) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_target_is_spread(seed):
    y = np.random.default_rng(seed).permutation(20)
    for test in folds(y[:, None], y, seed=seed, balance="target"):
        assert sorted(y[test] // 5) == [0, 1, 2, 3]


def test_atypical_rows_are_spread(data):
    X, y = data
    X[:5] += 9
    X[9, 0] = np.nan
    assert [(test < 5).sum() for test in folds(X, y, balance="atypical")] == [1] * 5


@BALANCES
def test_groups_stay_whole(balance, data):
    groups = np.repeat(list("abcdef"), 3)
    cv = GlobalShuffleKFold(3, n_repeats=2, balance=balance, random_state=0)
    splits = list(cv.split(data[0][:18], data[1][:18], groups))
    assert len(splits) == cv.get_n_splits() == 6
    for train, test in splits:
        assert len(test) == 6
        assert not set(groups[train]) & set(groups[test])


def test_seeded_and_repeats_differ(data):
    first, second = (np.array(folds(data[0], n_repeats=2)) for _ in range(2))
    assert (first == second).all()
    assert (first[:5] != first[5:]).any()


def test_groups_are_routed(data):
    groups = np.arange(40) // 8
    with config_context(enable_metadata_routing=True):
        options = {"cv": GlobalShuffleKFold(), "params": {"groups": groups}}
        found = cross_validate(Ridge(), *data, return_indices=True, **options)
    assert all(len(set(groups[test])) == 1 for test in found["indices"]["test"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_splits": 1}, "n_splits"),
        ({"n_splits": 41}, "as many rows"),
        ({"groups": [0, 1] * 20}, "as many groups"),
        ({"groups": [None, *range(39)]}, "missing value"),
        ({"balance": "target"}, "needs y"),
        ({"balance": "even"}, "balance"),
    ],
)
def test_refusals(options, message, data):
    with pytest.raises(ValueError, match=message):
        folds(data[0], **options)


def test_uneven_groups_give_even_folds():
    groups = np.repeat(range(12), [1, 2, 3] * 4)
    tests = folds(groups[:, None], groups=groups, n_splits=3)
    assert sorted(np.concatenate(tests)) == list(range(24))
    assert np.ptp([len(test) for test in tests]) <= 2
