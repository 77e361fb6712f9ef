"""scikit-learn estimators for tables of 20 to 2,000 rows."""

from ._impute import KPCAImputer
from ._lssvr import LSSVR
from ._metrics import log_rmse, relative_accuracy, symmetric_percent_error
from ._percent import SymmetricPercentLinear
from ._pursuit import ProjectionPursuitRegressor
from ._sgd import SGDLinearRegressor
from ._search import PSOSearchCV
from ._smooth import supersmooth
from ._split import GlobalShuffleKFold

__version__ = "0.1.0"

__all__ = [
    "LSSVR",
    "GlobalShuffleKFold",
    "KPCAImputer",
    "PSOSearchCV",
    "ProjectionPursuitRegressor",
    "SGDLinearRegressor",
    "SymmetricPercentLinear",
    "log_rmse",
    "relative_accuracy",
    "supersmooth",
    "symmetric_percent_error",
]
