"""How GlobalShuffleKFold evens out its folds, and how freely it shuffles."""

import numpy as np
import pytest

from sklearn_smallsample import GlobalShuffleKFold


def folds(X, y=None, groups=None, **options):
    cv = GlobalShuffleKFold(n_repeats=10, random_state=0, **options)
    return [test for _, test in cv.split(X, y, groups)]


@pytest.mark.parametrize("where", ["y", "a feature in small units"])
def test_each_fold_gets_one_of_five_atypical_rows(where, rng):
    X, y = rng.uniform(size=(200, 2)) * [1e4, 1], rng.uniform(size=200)
    (y if where == "y" else X[:, 1])[:5] += 50
    assert all((test < 5).sum() == 1 for test in folds(X, y, balance="atypical"))


def test_groups_are_ranked_by_their_targets_and_not_their_sizes(rng):
    groups = np.repeat(range(20), rng.integers(1, 10, 20))
    y = groups + 0.1 * rng.normal(size=len(groups))
    for test in folds(y[:, None], y, groups, balance="target"):
        assert list(np.unique(groups[test]) // 5) == [0, 1, 2, 3]


def test_folds_differ_by_no_more_than_the_largest_group(rng):
    groups = np.repeat(range(100), rng.integers(1, 11, 100))
    sizes = [len(test) for test in folds(groups[:, None], groups=groups)]
    assert np.ptp(np.reshape(sizes, (10, 5)), axis=1).max() <= 10


def test_neighbouring_rows_share_a_fold_as_often_as_any_others():
    together = np.zeros((50, 50))
    for test in folds(np.zeros((50, 1))):
        together[np.ix_(test, test)] += 0.1
    assert together.diagonal(1).mean() == pytest.approx(9 / 49, abs=0.06)
