"""Every private scikit-learn name that the package uses."""

from sklearn.base import _fit_context
from sklearn.metrics._scorer import _MultimetricScorer, _PassthroughScorer, _Scorer
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils._param_validation import (
    Interval,
    RealNotInt,
    StrOptions,
    validate_parameter_constraints,
    validate_params,
)
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import (
    _check_feature_names_in,
    _check_method_params,
    _num_samples,
)

__all__ = [
    "BaseSearchCV",
    "Interval",
    "RealNotInt",
    "StrOptions",
    "_MultimetricScorer",
    "_PassthroughScorer",
    "_Scorer",
    "_check_feature_names_in",
    "_check_method_params",
    "_fit_and_score",
    "_fit_context",
    "_get_output_config",
    "_insert_error_scores",
    "_num_samples",
    "_safe_split",
    "_warn_or_raise_about_fit_failures",
    "validate_parameter_constraints",
    "validate_params",
]
