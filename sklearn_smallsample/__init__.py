"""scikit-learn estimators for tables of 20 to 2,000 rows."""

from ._blend.classifier import SmallSampleClassifier
from ._blend.regressor import SmallSampleRegressor
from ._impute.estimator import KPCAImputer
from ._impute.pooling import PooledEstimate, pool_estimates
from ._inspection.effects import Effect
from ._inspection.explanation import Explanation, explain
from ._inspection.suggestions import Suggestions, suggest
from ._linear.metrics import log_rmse, relative_accuracy, symmetric_percent_error
from ._linear.percent import SymmetricPercentLinear
from ._linear.sgd import SGDLinearRegressor
from ._lssvr.estimator import LSSVR
from ._model_selection.comparison import compare_models
from ._model_selection.report import ModelComparison
from ._model_selection.search import PSOSearchCV
from ._model_selection.splitter import GlobalShuffleKFold
from ._plot.comparison import ComparisonDisplay
from ._plot.effects import EffectDisplay
from ._plot.folds import FoldErrorDisplay
from ._plot.imputation import ImputationDisplay
from ._plot.intervals import IntervalDisplay
from ._plot.ridge import RidgeFunctionDisplay
from ._plot.swarm import SwarmDisplay
from ._predictive.reach import predict_interval
from ._pursuit.estimator import ProjectionPursuitRegressor
from ._pursuit.supersmooth import supersmooth
from ._stored.names import publish as _publish

__version__ = "0.2.0"

__all__ = [
    "LSSVR",
    "ComparisonDisplay",
    "Effect",
    "EffectDisplay",
    "Explanation",
    "FoldErrorDisplay",
    "GlobalShuffleKFold",
    "ImputationDisplay",
    "IntervalDisplay",
    "KPCAImputer",
    "ModelComparison",
    "PSOSearchCV",
    "PooledEstimate",
    "ProjectionPursuitRegressor",
    "RidgeFunctionDisplay",
    "SGDLinearRegressor",
    "SmallSampleClassifier",
    "SmallSampleRegressor",
    "Suggestions",
    "SwarmDisplay",
    "SymmetricPercentLinear",
    "compare_models",
    "explain",
    "log_rmse",
    "pool_estimates",
    "predict_interval",
    "relative_accuracy",
    "suggest",
    "supersmooth",
    "symmetric_percent_error",
]

_publish({name: globals()[name] for name in __all__})
