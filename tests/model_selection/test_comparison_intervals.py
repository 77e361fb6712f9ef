"""The intervals of compare_models allow for many models and for reused rows."""

import numpy as np
import pytest
from scipy.stats import t
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_score

from sklearn_smallsample import compare_models

SCORING = "neg_mean_absolute_error"


def reach(result, model, figure):
    row = result.to_frame().loc[model]
    return (row[f"{figure}_high"] - row[f"{figure}_low"]) / 2


@pytest.mark.parametrize(("n_models", "n_pairs"), [(3, 3), (6, 15)])
def test_differences_allow_for_every_pair_of_models(n_models, n_pairs, data):
    models = {k: Ridge(20 * k) for k in range(n_models)}
    two, many = (
        compare_models(some, *data, cv=KFold(5), scoring=SCORING)
        for some in ({k: models[k] for k in (0, 1)}, models)
    )
    assert two.best == many.best == 0
    bonferroni = t.isf(0.025 / n_pairs, 4) / t.isf(0.025, 4)
    widening = reach(many, 1, "difference") / reach(two, 1, "difference")
    assert widening == pytest.approx(bonferroni, rel=0.1)
    assert reach(many, 1, "score") == pytest.approx(reach(two, 1, "score"))


@pytest.mark.parametrize("n_splits", [5, 8])
def test_repeats_add_no_degrees_of_freedom(n_splits, data):
    cv = RepeatedKFold(n_splits=n_splits, n_repeats=6, random_state=0)
    result = compare_models({"ridge": Ridge()}, *data, cv=cv, scoring=SCORING)
    scores = cross_val_score(Ridge(), *data, cv=cv, scoring=SCORING)
    error = scores.std(ddof=1) * np.sqrt(1 / len(scores) + 1 / (n_splits - 1))
    expected = t.isf(0.025, n_splits - 1) * error
    assert reach(result, "ridge", "score") == pytest.approx(expected, rel=0.03)
