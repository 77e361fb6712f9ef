"""The eight peer regressors and MAPIE's intervals."""

import numpy as np
from catboost import CatBoostRegressor
from mapie.regression import CrossConformalRegressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from .data import splits
from .measure import cached, interval_quality, rmse


def standardised(model):
    """Wrap a model so that it sees standardised X and y."""
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), model), transformer=StandardScaler()
    )


def paper_mlp(seed=0):
    """Return the network that the projection pursuit paper compares with."""
    return standardised(
        MLPRegressor(
            hidden_layer_sizes=(10, 5), solver="lbfgs", alpha=0.01, random_state=seed
        )
    )


def peers(n_features):
    """Return the eight peers by name."""
    kernel = ConstantKernel() * RBF(np.sqrt(n_features)) + WhiteKernel(0.1)
    grid = {"C": np.logspace(-1, 3, 5), "gamma": np.logspace(-4, 1, 6)}
    return {
        "RidgeCV": standardised(RidgeCV(np.logspace(-4, 4, 30))),
        "LassoCV": standardised(LassoCV()),
        "SVR": standardised(
            GridSearchCV(SVR(), grid, scoring="neg_mean_squared_error")
        ),
        "GP": standardised(GaussianProcessRegressor(kernel)),
        "RandomForest": RandomForestRegressor(random_state=0),
        "ExtraTrees": ExtraTreesRegressor(random_state=0),
        "CatBoost": CatBoostRegressor(
            verbose=0, thread_count=1, allow_writing_files=False
        ),
        "MLP": paper_mlp(),
    }


@cached
def peer_rmse(name, X, y, **split_options):
    """Return one peer's error on one table."""
    return rmse(peers(X.shape[1])[name], X, y, **split_options)


def mapie(n_features):
    """Return CV+ with 10 folds around the Gaussian process."""
    return CrossConformalRegressor(peers(n_features)["GP"], cv=10, random_state=0)


@cached
def mapie_quality(X, y):
    """Return its coverage and interval score."""
    results = []
    for X_train, y_train, X_test, y_test in splits(X, y):
        model = mapie(X.shape[1]).fit_conformalize(X_train, y_train)
        bounds = model.predict_interval(X_test)[1]
        results.append(interval_quality(bounds[:, :, 0], y_test))
    return np.mean(results, axis=0)
