"""The names under which pickles find our classes: today's, and those of format 1."""

import sys
from collections import namedtuple
from types import ModuleType

_PACKAGE = __name__.partition(".")[0]
# Format 1 named each public class and function by the module that defined it.
_PUBLIC = {
    "_auto.regressor": "SmallSampleRegressor",
    "_compare": "ModelComparison compare_models",
    "_impute.imputer": "KPCAImputer",
    "_lssvr": "LSSVR",
    "_metrics": "log_rmse relative_accuracy symmetric_percent_error",
    "_percent": "SymmetricPercentLinear",
    "_pursuit": "ProjectionPursuitRegressor",
    "_search.loop": "PSOSearchCV",
    "_sgd": "SGDLinearRegressor",
    "_smooth": "supersmooth",
    "_split": "GlobalShuffleKFold",
}
# Its private named tuples, with their fields, and its other private classes.
_PRIVATE = {
    "_auto.committee.Committee": "warps members weights lowest",
    "_auto.encoding.Encoder": None,
    "_auto.members.Forest": "roots feature threshold children value",
    "_auto.members.KernelModel": "slopes radial rows dual intercept warp variance",
    "_auto.members.PursuitModel": "terms",
    "_impute.layout.Layout": "time group indicators origin step labels signatures",
    "_numerics.gaps.ensemble.Ensemble": "X places mean variance joint plain full",
    "_numerics.gaps.increments.Increments": "X places models",
    "_numerics.gaps.joint.Joint": "mean std precision trust",
    "_numerics.gaps.members.Member": "logged floor centre step std noise logs gamma n",
    "_numerics.kernels.Kernel": None,
    "_numerics.machine.Machine": None,
    "_numerics.ridge_terms.Terms": "mean scale directions curves slopes coef intercept",
    "_numerics.warps.InputWarp": "low shift mean scale",
    "_numerics.warps.TargetWarp": "power shift unit top",
}


def _module(name: str) -> ModuleType:
    """Return the package's module of this name, or a new and empty one."""
    if parent := name.rpartition(".")[0]:
        _module(parent)
    path = f"{_PACKAGE}.{name}"
    return sys.modules.setdefault(path, ModuleType(path))


def _stand_in(path: str, fields: str | None) -> None:
    module, _, name = path.rpartition(".")
    base = namedtuple(name, fields) if fields else type(name, (), {})  # type: ignore[misc]
    setattr(_module(module), name, base)


def publish(public: dict[str, object]) -> None:
    """Give the public names the package as their module, and let old pickles load."""
    for value in public.values():
        value.__module__ = _PACKAGE
    for module, names in _PUBLIC.items():
        vars(_module(module)).update({name: public[name] for name in names.split()})
    for path, fields in _PRIVATE.items():
        _stand_in(path, fields)
