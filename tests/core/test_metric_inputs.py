"""The metrics on signed targets, and on outputs that do not match."""

import numpy as np
import pytest
from sklearn.metrics import mean_absolute_percentage_error

from sklearn_smallsample import log_rmse, relative_accuracy, symmetric_percent_error

METRICS = pytest.mark.parametrize(
    "metric", [log_rmse, relative_accuracy, symmetric_percent_error]
)


def test_relative_accuracy_of_signed_targets(rng):
    y, predictions = rng.normal(size=(2, 30))
    expected = 1 - mean_absolute_percentage_error(y, predictions)
    assert relative_accuracy(y, predictions) == pytest.approx(expected)


@METRICS
def test_one_output_is_not_scored_against_two(metric):
    with pytest.raises(ValueError, match="outputs"):
        metric(np.ones(5), np.ones((5, 2)))


@METRICS
@pytest.mark.parametrize("weights", [[2, -1], [0, 0], [1, 1, 1]])
def test_bad_output_weights_are_refused(metric, weights):
    with pytest.raises(ValueError, match="multioutput"):
        metric(np.ones((5, 2)), np.ones((5, 2)), multioutput=weights)
