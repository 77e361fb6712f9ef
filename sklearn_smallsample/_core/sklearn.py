"""Every use of scikit-learn's private names. The version is bounded for their sake."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from sklearn import get_config
from sklearn.base import _fit_context
from sklearn.callback import CallbackContext, CallbackSupportMixin, ProgressBar
from sklearn.metrics import r2_score
from sklearn.metrics._scorer import _PassthroughScorer, _Scorer
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _score,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils import Bunch, _safe_indexing
from sklearn.utils._metadata_requests import (
    CALLBACK_METHODS,
    MethodMetadataRequest,
    _MetadataRequester,
)
from sklearn.utils._param_validation import (
    Interval,
    InvalidParameterError,
    RealNotInt,
    StrOptions,
    validate_parameter_constraints,
    validate_params,
)
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import (
    _check_feature_names_in,
    _check_method_params,
    _num_samples,
)

from . import Array, Estimator, Table

__all__ = [
    "BaseSearchCV",
    "Interval",
    "InvalidParameterError",
    "RealNotInt",
    "StrOptions",
    "_check_feature_names_in",
    "_check_method_params",
    "_fit_and_score",
    "_fit_context",
    "_get_output_config",
    "_num_samples",
    "_safe_indexing",
    "_safe_split",
    "_score",
    "validate_parameter_constraints",
    "validate_params",
]

# Where set_callbacks and set_fit_request and its kin leave what they were given.
CALLBACKS = "_skl_callbacks"
REQUESTS = "_metadata_request"
# Called with an estimator, X and y, it returns a score or a dict of them.
type Scorer = Callable[..., Table]
# One fit's outcome, in the form of scikit-learn's searches.
type FitResult = dict[str, Table]
# What the callbacks asked for, by hook and by name.
type HookMetadata = Mapping[str, Mapping[str, Table]]


class Metric(NamedTuple):
    """What a scorer computes: sign * function(y, response, **options)."""

    function: Callable[..., Table]
    sign: int
    options: Mapping[str, object]
    methods: list[str]  # The first that an estimator has gives the response.


def metric_of(scorer: Estimator, own_score_is_r2: bool = False) -> Metric | None:
    """Return the metric behind a scorer, or None if it may need the model itself."""
    if own_score_is_r2 and isinstance(scorer, _PassthroughScorer):
        return Metric(r2_score, 1, {}, ["predict"])
    if type(scorer) is not _Scorer:
        return None
    method = scorer._response_method
    methods = [method] if isinstance(method, str) else list(method)
    return Metric(scorer._score_func, scorer._sign, scorer._kwargs, methods)


def search_routes(search: BaseSearchCV, params: Mapping[str, Table]) -> Bunch:
    """Return the metadata of a search's estimator, scorer, splitter and callbacks."""
    return search._get_routed_params_for_fit(params)


def search_results(
    search: BaseSearchCV,
    candidates: list[dict[str, object]],
    fits: list[FitResult],
    generations: list[int],
) -> dict[str, Array]:
    """Report the failed fits, and return ``cv_results_`` in scikit-learn's layout."""
    _warn_or_raise_about_fit_failures(fits, search.error_score)
    _insert_error_scores(fits, search.error_score)
    n_splits = len(fits) // len(candidates)
    return search._format_results(candidates, n_splits, fits, {"iter": generations})


def callback_context(estimator: Estimator, n_subtasks: int) -> CallbackContext:
    """Set up the estimator's callbacks, and return the task of its whole fit."""
    return estimator._init_callback_context(max_subtasks=n_subtasks)


def has_callbacks(estimator: Estimator) -> bool:
    """Return whether anything listens to the estimator's fit."""
    return hasattr(estimator, CALLBACKS)


class CallbacksMixin(CallbackSupportMixin):
    """Takes callbacks, which are told of the data and the weights that ``fit`` got."""

    def get_metadata_routing(self) -> MetadataRequest:
        """Return what the estimator itself asks for."""
        # If callbacks could ask as well, weights that were withheld would reach fit.
        return self._get_metadata_request()


def weights_for_callbacks(estimator: Estimator, sample_weight: Table) -> HookMetadata:
    """Return the weights for each hook at which a callback takes them."""
    if sample_weight is None or not has_callbacks(estimator):
        return {}
    if not get_config()["enable_metadata_routing"]:
        return estimator._get_manual_callback_params(sample_weight)
    routing = get_routing_for_object(getattr(estimator, CALLBACKS))
    return {
        hook: {"sample_weight": sample_weight}
        for hook in CALLBACK_METHODS
        if "sample_weight"
        in routing._get_param_names(
            method=hook, return_alias=True, ignore_self_request=False
        )
    }


def plain_attachments(state: Mapping[str, Table]) -> dict[str, object]:
    """Return a state's callbacks and requests, without scikit-learn's containers."""
    plain: dict[str, object] = {}
    if CALLBACKS in state:
        plain[CALLBACKS] = list(state[CALLBACKS])
    if REQUESTS in state:
        plain[REQUESTS] = {
            method: dict(each.requests)
            for method, each in vars(state[REQUESTS]).items()
            if isinstance(each, MethodMetadataRequest) and each.requests
        }
    return plain


def restore_attachments(estimator: Estimator) -> None:
    """Undo ``plain_attachments``, in an estimator that holds its result."""
    if has_callbacks(estimator):
        estimator._set_callbacks(getattr(estimator, CALLBACKS))
    if plain := estimator.__dict__.pop(REQUESTS, None):
        request = estimator._get_metadata_request()
        for method, aliases in plain.items():
            each = getattr(request, method)
            for param, alias in aliases.items() - each.requests.items():
                each.add_request(param=param, alias=alias)
        setattr(estimator, REQUESTS, request)


def renew_attachments(value: object, seen: set[int]) -> None:
    """Mend the requests and progress bars that scikit-learn 1.9 stored in a value."""
    if id(value) in seen:
        return
    if isinstance(value, ProgressBar) and "max_propagation_depth" in vars(value):
        value.max_propagation_depth = vars(value).pop("max_propagation_depth")
        value._disabled_runs, value._channels = set(), {}
    elif isinstance(value, _MetadataRequester):
        seen.add(id(value))
        value.__dict__.update(plain_attachments(vars(value)))
        renew_attachments(vars(value), seen)
        restore_attachments(value)
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            renew_attachments(part, seen)
