import numpy as np
import pytest

from sklearn_smallsample._core.dataset import Dataset
from sklearn_smallsample._core.folds import Folds


def rows(seed, n=37):
    rng = np.random.default_rng(seed)
    blocks, times = rng.integers(0, 2 + 3 * seed, n) * 7, rng.integers(0, 20, n)
    return Dataset(np.ones((n, 1)), rng.normal(size=(n, 1)), np.ones(n), blocks, times)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["stratified", "shuffled", "cut"])
def test_every_row_is_tested_once_with_its_block(kind, seed, rng):
    data = rows(seed)
    make = getattr(Folds.of(data), kind)
    splits = make(5) if kind == "stratified" else make(5, rng)
    assert len(splits) == min(5, len(set(data.blocks)))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(37))
    for train, test in splits:
        assert len(train) + len(test) == 37
        assert not set(data.blocks[train]) & set(data.blocks[test])


@pytest.mark.parametrize("seed", range(3, 8))
def test_forward_folds_train_on_the_past(seed):
    data = rows(seed)
    splits = Folds.of(data).forward(4)
    assert splits
    for train, test in splits:
        assert data.times[train].max() < data.times[test].min()
        assert not set(data.blocks[train]) & set(data.blocks[test])


def test_stratified_folds_span_y_in_any_row_order(rng):
    y = rng.permutation(20)
    for _, test in Folds.of(Dataset(y[:, None], y[:, None], np.ones(20))).stratified(5):
        assert sorted(y[test] // 5) == [0, 1, 2, 3]


def test_one_block_has_no_folds(rng):
    folds = Folds(np.zeros(4, int), np.arange(4))
    assert folds.stratified(3) == folds.cut(3, rng) == folds.forward(3) == []


def test_take_keeps_the_parts_in_step():
    data = rows(1)
    part = data.take([5, 2])
    for name in "X", "Y", "weights", "blocks", "times":
        assert (getattr(part, name) == getattr(data, name)[[5, 2]]).all()
