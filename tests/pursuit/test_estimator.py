import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from sklearn_smallsample import ProjectionPursuitRegressor as Pursuit
from sklearn_smallsample import supersmooth

PLAIN = {"alpha": 0, "bass": 0}


@pytest.fixture
def product(rng):
    """x0 * x1 is exactly two ridge functions, and has no linear trend."""
    X = rng.uniform(-1, 1, (300, 4))
    return X, X[:, 0] * X[:, 1] + 0.02 * rng.normal(size=300)


def test_finds_two_terms(product):
    X, y = product
    model = Pursuit().fit(X[:200], y[:200])
    assert model.n_terms_ in (2, 3)
    assert model.score(X[200:], y[200:]) > 0.95
    assert np.abs(model.directions_[:2, 2:]).max() < 0.1


def test_noise_gets_one_small_term(rng):
    model = Pursuit().fit(rng.normal(size=(80, 6)), rng.normal(size=80))
    assert model.n_terms_ == 1
    assert model.term_coef_[0] < 0.45


@pytest.mark.parametrize("extrapolation", ["constant", "linear"])
def test_public_attributes_rebuild_predict(extrapolation, product):
    X, y = product
    model = Pursuit(n_terms=2, max_terms=4, extrapolation=extrapolation).fit(X, y)
    Z = (3 * X - model.mean_) / model.scale_ @ model.directions_.T
    total = model.intercept_
    for m, (knots, values) in enumerate(model.ridge_functions_):
        beyond = Z[:, m] - Z[:, m].clip(knots[0], knots[-1])
        ends = beyond * model.ridge_slopes_[m, (beyond > 0).astype(int)]
        total = total + model.term_coef_[m] * (np.interp(Z[:, m], knots, values) + ends)
        fitted = np.interp(model.transform(X)[:, m], knots, values)
        assert_allclose([fitted.mean(), fitted.var()], [0, 1], atol=1e-6)
    assert_allclose(model.predict(3 * X), total)
    assert_allclose(model.transform(3 * X), Z)
    assert_allclose(np.linalg.norm(model.directions_, axis=1), 1)
    assert model.ridge_slopes_.any() == (extrapolation == "linear")
    assert np.isnan(model.loss_path_[0])
    assert model.loss_path_[1] == pytest.approx(1 - model.score(X, y), rel=1e-5)


def test_one_feature_is_the_supersmoother(rng):
    x = np.sort(rng.random(90))
    y = np.sin(7 * x) + 0.2 * rng.normal(size=90)
    fitted = Pursuit(n_terms=1, **PLAIN).fit(x[:, None], y).predict(x[:, None])
    assert np.corrcoef(fitted, supersmooth(x, y)[1])[0, 1] == pytest.approx(1)


def test_alpha_is_the_ridge_penalty_of_a_line(data):
    X, y = scale(data[0]), data[1]
    model = Pursuit(n_terms=1, alpha=0.5, bass=0, span=1.0).fit(X, y)
    assert_allclose(model.predict(X), Ridge(0.5 * 40).fit(X, y).predict(X), atol=1e-6)


def test_refitting_more_fits_better(product):
    models = [
        Pursuit(n_terms=2, max_terms=4, opt_level=k, **PLAIN).fit(*product)
        for k in range(3)
    ]
    assert (
        models[0].score(*product)
        < models[1].score(*product)
        < models[2].score(*product)
    )


def test_outputs_share_a_curve(rng):
    X = rng.normal(size=(150, 3))
    curve = np.tanh(X[:, 0] - X[:, 2])
    model = Pursuit(n_terms=1).fit(X, np.c_[curve, -5 * curve])
    assert model.term_coef_[1, 0] == pytest.approx(-5 * model.term_coef_[0, 0])
    assert model.score(X, np.c_[curve, -5 * curve]) > 0.99


def test_row_order_with_many_terms(product, rng):
    X, y = product[0].round(1), product[1].round(1)
    model, order = Pursuit(n_terms=3, max_terms=8, **PLAIN), rng.permutation(300)
    assert (
        model.fit(X, y).predict(X) == model.fit(X[order], y[order]).predict(X)
    ).all()


def test_tame_extrapolation(rng):
    x = rng.uniform(-1, 1, (100, 1))
    assert abs(Pursuit().fit(x, np.sin(3 * x[:, 0])).predict([[10]])[0]) < 10


def test_bad_sizes_and_unfinished_fits(product):
    with pytest.raises(ValueError, match="max_terms=1 is below"):
        Pursuit(n_terms=2, max_terms=1).fit(*product)
    with pytest.warns(ConvergenceWarning):
        Pursuit(n_terms=3, max_iter=1, tol=0).fit(*product)


def test_feature_selection_reads_features_not_terms(rng):
    X = rng.normal(size=(120, 6))
    y = np.tanh(X[:, 4]) + X[:, 2] ** 2 + 0.05 * rng.normal(size=120)
    for selector in RFE(Pursuit(), n_features_to_select=2), SelectFromModel(Pursuit()):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [2, 4]
    assert selector.estimator_.feature_importances_.sum() == pytest.approx(1)
