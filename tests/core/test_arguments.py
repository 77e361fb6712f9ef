"""Arguments that the estimators share, and the errors that bad ones get."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_smallsample import LSSVR, GlobalShuffleKFold, SymmetricPercentLinear


def test_bad_cell_is_reported_with_its_row_and_column(frames, data):
    X, y = data
    X[17, 1] = np.nan
    with pytest.raises(ValueError, match=r"'b'.*row 17"):
        LSSVR().fit(frames.DataFrame(dict(zip("abc", X.T, strict=True))), y)


def test_text_among_the_targets_is_shown(data):
    with pytest.raises(ValueError, match=r"y holds text.*'n/a'"):
        LSSVR().fit(data[0], [*data[1][1:].tolist(), "n/a"])


@pytest.mark.parametrize("level", [0, 1, 90, np.nan])
def test_confidence_level_lies_strictly_between_0_and_1(level, data):
    model = SymmetricPercentLinear().fit(*data)
    with pytest.raises(ValueError, match="confidence_level"):
        model.predict_interval(data[0], level)


def test_one_number_weights_every_row(data):
    X, y = data
    expected = LSSVR(C=6, gamma=0.1).fit(X, y).predict(X)
    found = LSSVR(C=2, gamma=0.1).fit(X, y, sample_weight=3).predict(X)
    assert_allclose(found, expected)


def test_random_state_instance_seeds_as_in_scikit_learn(data):
    def fold(state):
        return next(GlobalShuffleKFold(random_state=state).split(data[0]))[1].tolist()

    state = np.random.RandomState(0)
    assert fold(state) == fold(np.random.RandomState(0))
    assert fold(state) != fold(np.random.RandomState(0))
