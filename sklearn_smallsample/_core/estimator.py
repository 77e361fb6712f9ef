"""What makes a fitted estimator one thing: only ``fit`` changes it, and all at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from inspect import Parameter, getattr_static, signature
from typing import cast

from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import AutoRequestMixin

from .._stored import Stored
from . import Estimator, Table
from .sklearn import _fit_context, validate_parameter_constraints

_browsing = ContextVar("browsing", default=False)


def fit_method[Method: Callable](
    method: Method, wraps_estimator: bool = False
) -> Method:
    """Check the parameters first, and put the old state back if the fit fails.

    A fit must therefore replace attributes, and never change them in place.
    """
    checked = _fit_context(prefer_skip_nested_validation=not wraps_estimator)(method)

    @wraps(method)
    def whole(self: BaseEstimator, *args: Table, **kwargs: Table) -> object:
        before = vars(self).copy()
        try:
            return checked(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, whole)


def meta_fit_method[Method: Callable](method: Method) -> Method:
    """Do likewise, and let the estimators inside check their own parameters."""
    return fit_method(method, wraps_estimator=True)


class on_demand(property):
    """A fitted attribute that takes work, which browsing must not start."""

    def __get__(self, instance: object, owner: type | None = None) -> Table:
        if instance is not None and _browsing.get():
            raise AttributeError("It is computed on first use.")
        return super().__get__(instance, owner)


@contextmanager
def _browse() -> Iterator[None]:
    token = _browsing.set(True)
    try:
        yield
    finally:
        _browsing.reset(token)


@cache
def _defaults(cls: Estimator) -> dict[str, object]:
    """Return each parameter's default, if that is known to be valid."""
    parameters = signature(cls.__init__).parameters
    names = BaseEstimator._get_param_names.__func__(cls)
    is_ours = cls.__init__.__module__.startswith(__name__.partition(".")[0] + ".")
    return {k: parameters[k].default if is_ours else Parameter.empty for k in names}


class SmallSampleEstimator(Stored, AutoRequestMixin, BaseEstimator):
    """The base of our estimators."""

    # scikit-learn's own versions of these two cost a quarter of a small fit.
    @classmethod
    def _get_param_names(cls) -> list[str]:
        return list(_defaults(cls))  # type: ignore[arg-type]

    def _validate_params(self) -> None:
        defaults = _defaults(type(self))  # type: ignore[arg-type]
        given = {name: getattr(self, name) for name in defaults}
        changed = {k: v for k, v in given.items() if v is not defaults[k]}
        validate_parameter_constraints(
            self._parameter_constraints, changed, type(self).__name__
        )

    def __dir__(self) -> list[str]:
        with _browse():  # scikit-learn reads every attribute, to see if it is there.
            names = set(super().__dir__())
        if "n_features_in_" in names:
            for name in dir(type(self)):
                if isinstance(getattr_static(self, name), on_demand):
                    names.add(name)
        return sorted(names)

    def _get_fitted_attr_html(self, doc_link: str = "") -> object:
        with _browse():
            return super()._get_fitted_attr_html(doc_link)
