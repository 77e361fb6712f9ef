"""scikit-learn estimators for tables of 20 to 2,000 rows."""

from ._auto import SmallSampleRegressor
from ._compare import ModelComparison, compare_models
from ._impute import KPCAImputer
from ._lssvr import LSSVR
from ._metrics import log_rmse, relative_accuracy, symmetric_percent_error
from ._percent import SymmetricPercentLinear
from ._plot.comparison import ComparisonDisplay
from ._plot.folds import FoldErrorDisplay
from ._plot.imputation import ImputationDisplay
from ._plot.intervals import IntervalDisplay
from ._plot.ridge import RidgeFunctionDisplay
from ._plot.swarm import SwarmDisplay
from ._pursuit import ProjectionPursuitRegressor
from ._search import PSOSearchCV
from ._sgd import SGDLinearRegressor
from ._smooth import supersmooth
from ._split import GlobalShuffleKFold

__version__ = "0.1.0"

__all__ = [
    "LSSVR",
    "ComparisonDisplay",
    "FoldErrorDisplay",
    "GlobalShuffleKFold",
    "ImputationDisplay",
    "IntervalDisplay",
    "KPCAImputer",
    "ModelComparison",
    "PSOSearchCV",
    "ProjectionPursuitRegressor",
    "RidgeFunctionDisplay",
    "SGDLinearRegressor",
    "SmallSampleRegressor",
    "SwarmDisplay",
    "SymmetricPercentLinear",
    "compare_models",
    "log_rmse",
    "relative_accuracy",
    "supersmooth",
    "symmetric_percent_error",
]
