import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_smallsample._blend.members import forest, members
from sklearn_smallsample._core.dataset import Dataset
from sklearn_smallsample._core.folds import Folds
from sklearn_smallsample._core.records import from_plain, to_plain


@pytest.fixture
def rows(data):
    return Dataset(data[0], data[1][:, None], np.ones(40))


@pytest.mark.parametrize("name", members(Dataset(np.eye(2), np.eye(2), np.ones(2)), 0))
def test_every_member_keeps_the_protocol(name, rows, rng):
    member = members(rows, 0)[name]
    model, held_out, _ = member.fit(rows, Folds.of(rows))
    assert model.predict(rows.X).shape == (40, 1)
    assert np.std(held_out - rows.y) < 0.5 * np.std(rows.y)
    assert type(to_plain(model)) is dict
    assert_allclose(from_plain(to_plain(model)).predict(rows.X), model.predict(rows.X))
    shuffled = rows.take(order := rng.permutation(40))
    found = member.fit(shuffled, Folds.of(shuffled)).held_out
    assert_allclose(found, held_out[order], atol=1e-6)


def test_forest_arrays_predict_as_the_trees_do(rows, monkeypatch):
    trees, fit = [], forest.ExtraTreeRegressor.fit

    def recording_fit(self, *args, **kwargs):
        trees.append(fit(self, *args, **kwargs).tree_)
        return self

    monkeypatch.setattr(forest.ExtraTreeRegressor, "fit", recording_fit)
    X, y = rows.X, rows.y
    model = forest.ForestMember(0).fit(rows, Folds.of(rows)).model
    expected = np.mean(
        [tree.predict(np.float32(X + 0.2))[:, 0] for tree in trees], axis=0
    )
    assert_allclose(model.predict(X + 0.2)[:, 0], y.mean() + y.std() * expected)
