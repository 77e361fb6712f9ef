"""Every exported estimator, found by itself, so that a new one enrols in the tests."""

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_regressor

import sklearn_smallsample as small


def build(cls):
    model = cls(*REQUIRED.get(cls, ()), **QUICK.get(cls, {}))
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model


REQUIRED = {small.PSOSearchCV: (small.LSSVR(gamma=0.05), {"C": [10.0, 100.0, 1000.0]})}
QUICK = {
    small.PSOSearchCV: {"n_particles": 3, "n_iter": 2, "cv": 2, "error_score": "raise"}
}
EXPORTS = [getattr(small, name) for name in small.__all__]
ESTIMATORS = [
    build(each)
    for each in EXPORTS
    if isinstance(each, type) and issubclass(each, BaseEstimator)
]
REGRESSORS = [each for each in ESTIMATORS if is_regressor(each)]


def target(estimator, y):
    """Return y; for a classifier, whether it is in the upper half of its range."""
    if not is_classifier(estimator):
        return y
    y = np.asarray(y, dtype=float)
    return y > (y.min() + y.max()) / 2


def name(estimator):
    return type(estimator).__name__
