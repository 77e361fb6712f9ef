import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler

from sklearn_smallsample import LSSVR, PSOSearchCV, predict_interval


def transformed(func, inverse):
    return TransformedTargetRegressor(LSSVR(), func=func, inverse_func=inverse)


def test_through_everything_at_once(data):
    X, y = data
    steps = [
        ("scale", RobustScaler()),
        ("none", "passthrough"),
        ("m", transformed(np.log, np.exp)),
    ]
    search = GridSearchCV(Pipeline(steps), {"m__regressor__C": [30.0]}, cv=2).fit(X, y)
    Z = RobustScaler().fit_transform(X)
    expected = np.exp(LSSVR(C=30.0).fit(Z, np.log(y)).predict_interval(Z, 0.8))
    assert_allclose(predict_interval(FrozenEstimator(search), X, 0.8), expected)


def test_a_falling_transform_swaps_the_ends(data):
    X, y = data
    expected = 1 / LSSVR().fit(X, 1 / y).predict_interval(X)[:, ::-1]
    model = transformed(np.reciprocal, np.reciprocal).fit(X, y)
    assert_allclose(predict_interval(model, X), expected)


def test_a_square_does_not_fold_the_lower_end_back(data):
    X, y = data
    model, far = transformed(np.sqrt, np.square).fit(X, y), [[0, 0, 500]]
    (inner,) = model.regressor_.predict_interval(far)
    assert inner[0] < -1
    assert_allclose(predict_interval(model, far), [[0, inner[1] ** 2]], atol=0.1)


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_outputs_keep_their_shape(n_outputs, data):
    X, Y = data[0], np.c_[data[1], -data[1]][:, :n_outputs]
    model = TransformedTargetRegressor(LSSVR(), transformer=StandardScaler()).fit(X, Y)
    assert_allclose(
        predict_interval(model, X), LSSVR().fit(X, Y).predict_interval(X), rtol=1e-4
    )
    with pytest.warns(UserWarning, match="infinite"):
        assert np.isinf(predict_interval(model, X, 0.999)).all()


def test_the_search_forwards(data):
    X, y = data
    search = PSOSearchCV(make_pipeline(StandardScaler(), LSSVR()), {"lssvr__C": [9.0]})
    scaler, model = search.fit(X, y).best_estimator_
    Z = scaler.transform(2 * X)
    assert_allclose(search.predict_interval(2 * X, 0.5), model.predict_interval(Z, 0.5))
    assert_allclose(
        search.predict_quantiles(2 * X, [0.3]), model.predict_quantiles(Z, [0.3])
    )
    assert_allclose(search.novelty(2 * X), model.novelty(Z))
    assert not hasattr(PSOSearchCV(Ridge(), {}), "predict_interval")
    assert not hasattr(search.set_params(refit=False), "novelty")


def test_refusals(data):
    with pytest.raises(TypeError, match="Ridge has no predict_interval"):
        predict_interval(make_pipeline(Ridge()).fit(*data), data[0])
    with pytest.raises(NotFittedError):
        predict_interval(make_pipeline(LSSVR()), data[0])
    with pytest.raises(TypeError, match="needs refit"):
        predict_interval(GridSearchCV(LSSVR(), {}, refit=False).fit(*data), data[0])


def test_a_median_at_the_pole_of_a_transform(rng):
    X = rng.uniform(size=(60, 1))
    y = 1 / ((1.05 - X[:, 0]) * rng.lognormal(0, 0.3, size=60))
    model, far = transformed(np.reciprocal, np.reciprocal).fit(X, y), [[1.2]]
    assert model.regressor_.predict_quantiles(far, 0.5) == 0
    upper = model.regressor_.predict_interval(far)[0, 1]
    assert_allclose(predict_interval(model, far), [[1 / upper, np.inf]])
