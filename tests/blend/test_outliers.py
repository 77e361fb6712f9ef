import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import root_mean_squared_error

from sklearn_smallsample import SmallSampleRegressor

from ..predictive.measures import covered, table, width


def outliers(X, y):
    return SmallSampleRegressor().fit(X, y).outliers_.tolist()


def test_one_mistyped_prestige():
    frame, errors = table("carData", "Prestige"), []
    for seed in range(4):
        frame = frame.sample(frac=1, random_state=seed)
        X, y = (
            frame[["education", "income", "women", "type"]],
            frame["prestige"].to_numpy(),
        )
        model = SmallSampleRegressor().fit(
            X[:70], y[:70] * np.where(np.arange(70) == 9, 100, 1)
        )
        assert model.outliers_.tolist() == [9]
        fits = model, SmallSampleRegressor().fit(X[:70], y[:70])
        errors.append(
            [root_mean_squared_error(y[70:], m.predict(X[70:])) for m in fits]
        )
    mistyped, clean = np.mean(errors, axis=0)
    assert mistyped < 1.05 * clean


@pytest.mark.parametrize("slip", [100, 10, 0.01, -1, -100])
def test_a_slip_is_left_out_of_everything(slip, data):
    X, y = data
    typed = np.where(np.arange(40) == 7, slip * y, y)
    model = SmallSampleRegressor().fit(X, np.c_[y, typed])
    assert model.outliers_.tolist() == [7]
    clean = SmallSampleRegressor().fit(np.delete(X, 7, 0), np.delete(y, 7))
    assert_allclose(model.predict(X)[:, 1], clean.predict(X))
    assert_allclose(model.predict_interval(X)[:, :, 1], clean.predict_interval(X))
    assert_allclose(model.cv_predictions_, np.c_[y, y], atol=1.5)


def test_two_slips(data):
    X, y = data
    y[[3, 20]] = 1000 * y[3], -999
    assert outliers(X, y) == [3, 20]


def test_a_slip_among_replicates_hides_none_of_them(rng):
    X = rng.normal(size=(325, 4))
    y = 10 + X[:, 0] + rng.normal(size=325)
    typed = y[:25].repeat(3) + 0.05 * rng.normal(size=75)
    typed[4] *= 100
    model = SmallSampleRegressor().fit(X[:25].repeat(3, axis=0), typed)
    assert model.outliers_.tolist() == [4]
    assert covered(bounds := model.predict_interval(X[25:]), y[25:]) > 0.75
    assert width(bounds) < 7


@pytest.mark.parametrize("repeat_sd", [0, 0.05])
def test_replicates_confirm_a_value(repeat_sd, data, rng):
    X, y = data
    X, y = np.r_[X, X[:1]], np.r_[1000, y[1:], 1000 + repeat_sd]
    assert outliers(X, y) == []


def test_heavy_tails_are_trusted(rng):
    """The rare draw that is ten times all the others cannot be told from a slip."""
    distrusted = 0
    for X in rng.normal(size=(10, 60, 3)):
        for y in (
            X[:, 0] + rng.standard_cauchy(60),
            rng.lognormal(X[:, 0], 2),
            rng.pareto(1, 60),
            np.exp(4 * X[:, 0] + 0.1 * rng.normal(size=60)),
        ):
            distrusted += len(outliers(X, y))
    assert distrusted <= 1


def test_a_far_value_that_its_inputs_explain(rng):
    x = np.r_[rng.uniform(1, 3, 39), 30]
    assert outliers(x[:, None], x**3 * rng.lognormal(0, 0.05, 40)) == []


@pytest.mark.parametrize("best", [60, 95])
def test_the_one_excellent_experiment(best, rng):
    X = rng.uniform(size=(40, 3))
    for y in (
        rng.normal(20, 4, 40),
        rng.uniform(0, 10, 40),
        15 + 10 * X[:, 0],
        np.zeros(40),
    ):
        assert outliers(X, np.r_[best, y[1:]]) == []


@pytest.mark.parametrize("weight", [1.01, 5])
def test_a_weight_confirms_nothing(weight, data):
    X, y = data
    is_typo = np.arange(40) == 7
    model = SmallSampleRegressor()
    model.fit(X, np.where(is_typo, 100 * y, y), np.where(is_typo, weight, 1))
    assert model.outliers_.tolist() == [7]


def test_neighbours_with_one_code_for_missing(data):
    X, y = data
    pair = np.argsort(np.linalg.norm(X - X[0], axis=1))[:2]
    typed = np.where(np.isin(np.arange(40), pair), -999, y)
    assert outliers(X, typed) == sorted(pair)


def test_a_typo_among_ten_rows(data):
    X, y = data
    assert outliers(X[:10], y[:10] * np.r_[100, np.ones(9)]) == [0]
