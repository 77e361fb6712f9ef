import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.callback import ScoringMonitor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import StandardScaler

from sklearn_smallsample import SGDLinearRegressor

PAPER = {"batch_size": 3, "learning_rate": 0.01, "max_iter": 10, "tol": None}


def test_one_step():
    options = {
        "fit_intercept": False,
        "standardize": False,
        "init_scale": 0,
        "tol": None,
    }
    model = SGDLinearRegressor(batch_size=2, learning_rate=0.1, max_iter=1, **options)
    assert model.fit([[1], [2]], [1, 2]).coef_ == pytest.approx([0.25])


@pytest.mark.parametrize("alpha", [0, 0.3])
def test_published_recipe_step_for_step(alpha, data):
    X, y = data
    Z = np.c_[StandardScaler().fit_transform(X), np.ones(40)]
    theta, curve, penalised = (
        np.random.default_rng(7).normal(0, 0.01, 4),
        [],
        np.r_[1, 1, 1, 0],
    )
    for _ in range(10):
        for start in range(0, 40, 3):
            rows, targets = Z[start : start + 3], y[start : start + 3]
            gradient = rows.T @ (rows @ theta - targets) / len(rows)
            theta = theta - 0.01 * (gradient + alpha * penalised * theta)
        curve.append((np.mean((Z @ theta - y) ** 2) + alpha * penalised @ theta**2) / 2)
    model = SGDLinearRegressor(shuffle=False, alpha=alpha, random_state=7, **PAPER).fit(
        X, y
    )
    assert_allclose(model.predict(X), Z @ theta)
    assert_allclose(model.loss_curve_, curve)
    assert model.n_iter_ == 10


def test_shuffling_visits_every_row_once():
    options = {
        "fit_intercept": False,
        "standardize": False,
        "init_scale": 0,
        "tol": None,
    }
    model = SGDLinearRegressor(batch_size=1, learning_rate=0.5, max_iter=2, **options)
    assert_allclose(model.fit(np.eye(9), np.ones(9)).coef_, 0.75)


def test_years():
    x = np.arange(2000, 2020)
    model = SGDLinearRegressor().fit(x[:, None], 3 * (x - 2000) + 5)
    assert model.coef_ == pytest.approx([3])
    assert len(model.loss_curve_) == model.n_iter_


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("batch_size", [1, 3, 39, 500])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
def test_reaches_ridge(batch_size, intercept, standardize, data, rng):
    X, y, w = data[0] + 1, data[1], rng.uniform(0.2, 2, 40)
    scale = StandardScaler().fit(X, sample_weight=w).scale_
    if not intercept:
        scale = np.sqrt(np.average(X**2, axis=0, weights=w))
    scale = scale if standardize else 1.0
    exact = Ridge(0.1 * w.sum(), fit_intercept=intercept).fit(X / scale, y, w)
    options = {
        "fit_intercept": intercept,
        "standardize": standardize,
        "random_state": 0,
    }
    model = SGDLinearRegressor(batch_size=batch_size, alpha=0.1, **options).fit(X, y, w)
    assert_allclose(model.predict(X), exact.predict(X / scale), atol=1e-4)


@pytest.mark.parametrize("rate", [1.5, 1e9])
def test_divergence_names_the_rate(rate, data):
    with pytest.raises(ValueError, match=f"learning_rate={rate}"):
        SGDLinearRegressor(**PAPER | {"learning_rate": rate}).fit(*data)


@pytest.mark.parametrize("n_rows", [8, 40])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_collinear_columns_converge(n_rows, fit_intercept, rng):
    X = rng.normal(size=(n_rows, 1)) + 1e-5 * rng.normal(size=(n_rows, 12))
    X, y = np.c_[X, X[:, 0]], rng.normal(size=n_rows)
    model = SGDLinearRegressor(fit_intercept=fit_intercept).fit(X, y)
    exact = LinearRegression(fit_intercept=fit_intercept, tol=1e-10).fit(X, y)
    assert_allclose(model.predict(X), exact.predict(X), atol=1e-5)
    assert model.n_iter_ < 200
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model.set_params(max_iter=2).fit(X, y)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": False},
        {"alpha": 0.3},
        {"alpha": 0.3, "standardize": False},
    ],
)
@pytest.mark.parametrize("by", [0, 3])
def test_partial_fit_on_sorted_batches_is_the_fit_on_all_rows(by, options, rng):
    X, w = rng.normal([5, 0, 1], [1, 3, 0.1], (90, 3)), rng.uniform(0.5, 2, 90)
    y = X @ [1, -2, 3] + X[:, 0] ** 2 + rng.normal(size=90)
    first, *batches = np.split(np.c_[X, y][:, by].argsort(), [2, 3, 20, 50, 89])
    model = SGDLinearRegressor(**options).fit(X[first], y[first], w[first])
    for rows in batches:
        model.partial_fit(X[rows], y[rows], w[rows])
    whole = SGDLinearRegressor(**options).fit(X, y, w)
    assert_allclose(model.predict(X), whole.predict(X), atol=1e-4)
    assert model.loss_curve_[-1] == pytest.approx(whole.loss_curve_[-1])


@pytest.mark.parametrize("dtype", [np.float32, float])
def test_rounding_is_no_direction(dtype, rng):
    x = rng.normal(size=60)
    X, y = np.c_[x, x + 273.15, 1.8 * x + 32].astype(dtype), x + rng.normal(size=60)
    streamed = SGDLinearRegressor()
    for rows in np.split(np.arange(60), 20):
        streamed.partial_fit(X[rows], y[rows])
    wide = SGDLinearRegressor().fit(
        300 + rng.normal(size=(20, 50)).astype(dtype), y[:20]
    )
    for model in SGDLinearRegressor().fit(X, y), streamed, wide:
        assert np.abs(model.coef_).max() < 1


def test_warm_start_continues(data):
    options = PAPER | {"shuffle": False, "random_state": 0}
    twice = SGDLinearRegressor(warm_start=True, **options).fit(*data).fit(*data)
    once = SGDLinearRegressor(**options | {"max_iter": 20}).fit(*data)
    assert_allclose(twice.coef_, once.coef_)


@pytest.mark.parametrize("size", [1, 25])
def test_partial_fit_approaches_least_squares(size, rng):
    X = rng.normal([1e6, 0], [1e3, 1e-3], size=(1500, 2))
    y = X @ [1e-3, 2e3] + rng.normal(size=1500)
    model = SGDLinearRegressor(random_state=0)
    for start in range(0, 1500, size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    assert model.score(X, y) > LinearRegression(tol=0).fit(X, y).score(X, y) - 0.03


def test_rescaling_in_partial_fit_keeps_the_model(data):
    X, y = data
    model = SGDLinearRegressor().fit(X, y)
    before = model.predict(X)
    model.partial_fit(9 * X + 5, model.predict(9 * X + 5))
    assert_allclose(model.predict(X), before)


def test_callbacks_see_every_epoch(data):
    monitor = ScoringMonitor(scoring_train="r2")
    model = SGDLinearRegressor(**PAPER).set_callbacks(monitor).fit(*data)
    scores = [
        row["r2"]
        for row in monitor.get_logs().train_scores
        if row["task_name"] == "epoch"
    ]
    assert len(scores) == 10
    assert scores[0] < scores[-1] == pytest.approx(model.score(*data))


@pytest.mark.filterwarnings("error")
def test_ordered_rows_without_shuffling():
    t = np.arange(300.0)
    assert SGDLinearRegressor(shuffle=False).fit(
        t[:, None], 2 * t
    ).coef_ == pytest.approx([2])


def test_rate_that_cannot_settle_warns(data):
    with pytest.warns(ConvergenceWarning, match="learning_rate=0.7"):
        SGDLinearRegressor(learning_rate=0.7, random_state=0).fit(*data)


def test_column_that_spreads_out_late(rng):
    X, y = rng.normal(size=(200, 2)), rng.normal(size=200)
    X[:100, 1] *= 1e-4
    model = SGDLinearRegressor(random_state=0)
    for start in range(0, 120, 2):
        model.partial_fit(X[start : start + 2], y[start : start + 2])
    assert model.score(X, y) > -0.5
