"""From the state that release 0.1.0 stored to today's.

Regressors are translated, so that they predict as they did. Imputers are refitted from
their stored rows. Calibrations are dropped, and redone on first use.
"""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._blend.blend import Blend
from .._blend.encoding import Encoder
from .._blend.ensemble import Ensemble, Part
from .._blend.flattening import Flattening
from .._blend.members.base import Predictor
from .._blend.members.forest import Forest
from .._blend.members.kernel import KernelModel
from .._blend.model import BlendModel
from .._blend.regressor import SmallSampleRegressor
from .._blend.views import Ranks, Views
from .._core import Array
from .._core.dataset import Dataset
from .._core.inputs import Frame
from .._core.moments import Scaling
from .._core.sklearn import plain_attachments, renew_attachments
from .._core.tasks import TaskRunner
from .._core.threads import blas_threads
from .._gp.kernels import Kernel, Scaled
from .._gp.process import Process
from .._gp.profiles import RBF, Exponential, Linear, Matern, Polynomial
from .._impute.axes import Axes, Level
from .._impute.estimator import KPCAImputer
from .._impute.method import Recipe
from .._impute.model import ImputerModel
from .._linear.curvature import Seen
from .._linear.percent import SymmetricPercentLinear
from .._linear.percent_loss import Loss
from .._linear.percent_model import PercentModel
from .._linear.sgd import SGDLinearRegressor
from .._linear.units import Coefficients
from .._lssvr.estimator import LSSVR
from .._lssvr.given import Function, KernelColumns, Precomputed
from .._lssvr.model import LSSVRModel
from .._lssvr.settings import LSSVRSettings
from .._model_selection.search import PSOSearchCV
from .._model_selection.trial import Scorers
from .._predictive.warps import InputWarp
from .._pursuit.estimator import ProjectionPursuitRegressor
from .._pursuit.terms import RidgeTerms, importances
from .._table.expansion import YEAR, Calendar, Expansion, OneHot, Rank
from .._table.kinds import Dates, Ignored, Kind, Labels, Numbers
from .._table.schema import Schema
from .retired import PowerWarp

type Old = Any  # One of the stand-ins of names.py, or a plain value.
type State = dict[str, Old]
_KERNELS: dict[str, Callable[[Old], Kernel]] = {
    "rbf": RBF,
    "matern": Matern,
    "exponential": Exponential,
    "linear": Linear,
}


def _kernel(old: Old) -> Kernel:
    if old.name == "poly":
        return Polynomial(old.gamma, None, old.degree, old.coef0)
    kernel = _KERNELS[old.name](old.gamma)
    return kernel if old.amplitude == 1 else Scaled(kernel, old.amplitude)


def _lssvr(state: State) -> None:
    machine, X, weights = (state.pop(k) for k in ("_machine", "_X", "_weights"))
    old, source, lift = (state.pop(k, None) for k in ("_kernel", "_source", "_lift"))
    inputs: Scaling | KernelColumns = Scaling(
        state.pop("_mean", 0), state.pop("_scale", 0)
    )
    # Only the factor of K + noise was stored. It gives back y, the noise and K.
    factor, noise = machine.factor, 1 / (state["C_"] * weights)
    Y = factor @ (factor.T @ machine.dual) + machine.intercept
    # The parameters may have been set anew since the fit, so its traces go first.
    name, kernel = old.name, _kernel(old)
    if not X.shape[1]:
        name, kernel, inputs = "precomputed", Precomputed(lift), KernelColumns(source)
        X = Precomputed.rows(factor @ factor.T - np.diag(noise) - lift)
    elif lift is not None and callable(state["kernel"]):
        name, kernel = state["kernel"], Function(state["kernel"], lift)
    diagonal = np.einsum("ij,ij->i", factor, factor)
    robust_noise = diagonal - kernel.diagonal(X)
    noise = np.where(robust_noise > noise + 1e-12 * diagonal, robust_noise, noise)
    settings = LSSVRSettings(*(state[k] for k in LSSVRSettings._fields))._replace(
        kernel=name
    )
    process = Process(kernel, X, Y, noise, machine.dual, machine.intercept)
    data, _ = Dataset(X, Y, weights), state.pop("_noise")
    state["_model"] = LSSVRModel(data, False, settings, inputs, process, state["C_"])


def _percent(state: State) -> None:
    (features, Y, weights), _ = state.pop("_rows"), state.pop("_held_out")
    data = Dataset(np.exp(features) if state["log"] else features, Y, weights)
    loss = Loss(float(state["p"]), float(state["epsilon"]), bool(state["log"]))
    found = Coefficients(
        np.atleast_2d(state["coef_"]), np.atleast_1d(state["intercept_"])
    )
    settings = loss, state["alpha"], state["fit_intercept"]
    state["_model"] = PercentModel(data, False, *settings, found)
    state["_y_ndim"] = state["coef_"].ndim


def _pursuit(state: State) -> None:
    """It stored no rows, so it gets no model to calibrate."""
    state["term_coef_"], state["_reader"] = state.pop("coef_"), None
    n = state["n_features_in_"]
    _describe(state, Schema([Numbers()] * n))
    coef = np.atleast_2d(state["term_coef_"])
    state["_y_ndim"] = state["term_coef_"].ndim
    y_scale = np.linalg.norm(coef, axis=1)
    state["feature_importances_"] = importances(state["directions_"], coef, y_scale)


def _descent(state: State) -> None:
    weight, mean, scale = state["_seen"]
    state["_seen"] = Seen(Scaling(mean, scale), weight, state.pop("_n_rows"))


def _search(state: State) -> None:
    old, _ = state.pop("scorer_"), state.pop("_metric")
    scorers = Scorers.of(state["estimator"], state["scoring"])
    # The old scorers are scikit-learn's private ones: a last resort, after set_params.
    is_same = repr(scorers.named or scorers.together) == repr(old)
    state["_scoring"] = state["scoring"] if is_same else old


def _describe(state: State, schema: Schema) -> None:
    names = state.get("feature_names_in_", range(len(schema.kinds)))
    state["columns_"] = schema.describe(names)


def _imputer(state: State) -> None:
    old, settings = state.pop("_layout"), state.pop("_recipe")
    n, held = state["n_features_in_"], old.signatures
    is_dated = old.time is not None and held[old.time][1] != "numbers"
    clock = Dates(zone=0.0) if is_dated else Numbers()
    groups = Labels(old.labels.tolist())
    axes: dict[int, Kind] = {old.time: clock, old.group: groups}
    schema = Schema([axes.get(j, Numbers()) for j in range(n)])
    levels = [Level(j, name) for j, (name, _) in held.items() if j >= n]
    state["_axes"] = Axes(*old[:-2], groups, levels, schema, clock)  # type: ignore[call-arg]
    _describe(state, schema)
    (X, index), limits, _ = (state.pop(k) for k in ("_training", "_limits", "_audited"))
    # It stored the bounds that were given together with the floors that it inferred.
    is_open = np.array([[state["min_value"] is None], [True]])
    is_inferred = is_open & (np.isinf(limits) | (limits == [[0], [np.nan]]))
    bounds, is_label = np.where(is_inferred, np.nan, limits), np.zeros(X.shape[1], bool)
    recipe = Recipe(*settings, "auto", state["_axes"].days, is_label, bounds)  # type: ignore[call-arg]
    state["_forms"] = [None] * X.shape[1]
    state["_model"] = ImputerModel.fit(X, index, recipe, TaskRunner())


def _kind(old: Old) -> Kind:
    if not isinstance(old, tuple):
        return Labels(old.tolist())
    kinds: dict[str, Kind] = {
        "number": Numbers(has_levels=old[1]),
        "date": Dates(zone=0.0),
        "empty": Ignored("empty"),
    }
    return kinds[old[0]]


def _encoder(old: Old) -> Encoder:
    expanded: list[Calendar | OneHot | Rank] = [
        Calendar(j, [YEAR] if finest < 100 else [], bool(finest < 7))
        for j, finest in zip(old.dates, old.finest, strict=True)
    ]
    for j, encoder in zip(np.flatnonzero(old.labelled), old.one_hot, strict=True):
        marks = encoder.transform(encoder.categories_[0][:, None])
        dummies, references = marks.argmax(axis=1), [0] if marks.shape[1] == 2 else []
        expanded.append(OneHot(int(j), dummies, marks.mean(axis=0), references))
    expansion = Expansion(~old.labelled, old.flagged, expanded)
    return Encoder(expansion, Scaling(old.mean, old.kept * 1.0), old.training)


def _member(old: Old, data: Dataset) -> Predictor:
    if hasattr(old, "terms"):
        return RidgeTerms(*old.terms)
    if hasattr(old, "roots"):
        return Forest(*old)._replace(value=old.value[:, None])
    # The linear kernel's gamma was not stored, but its slopes are gamma * dual @ rows.
    pull = old.dual @ old.rows
    gamma = np.divide(old.slopes, pull, out=np.zeros_like(pull), where=pull != 0)
    kernel = sum(map(_kernel, old.radial), start=Linear(gamma))
    # Its rows were sorted by y, and a lone one was doubled.
    data = data.take(np.resize(np.argsort(data.y, kind="stable"), len(old.rows)))
    warp = PowerWarp(*old.warp)
    Y, noise = warp.apply(data.Y), data.weights.mean() / data.weights
    process = Process(kernel, old.rows, Y, noise, old.dual[:, None], old.intercept)
    return KernelModel(process, warp, old.variance)


def _blend(old: Old, data: Dataset) -> Blend:
    """It neither flattened columns nor kept its members near their median."""
    plain, unskewed = (
        InputWarp(warp.low, warp.shift, Scaling(warp.mean, warp.scale))
        for warp in old.warps
    )
    weights = old.weights[old.weights > 0].tolist()
    parts = [
        Part(_member(model, data), int(view), weight, weight)
        for (view, model), weight in zip(old.members, weights, strict=True)
    ]
    far = np.full(len(plain.low), np.inf)
    ensemble = Ensemble(Views(plain, unskewed, Ranks([], [])), parts)
    return Blend(Flattening(-far, far, np.ones(len(far))), ensemble, np.inf)


def _table(features: Array, encoder: Encoder, schema: Schema) -> Array:
    """Return the rows as they were read, but with their gaps filled."""
    expanded = np.tile(encoder.scaling.mean, (len(features), 1))
    expanded[:, encoder.kept] = features[:, : encoder.kept.sum()]
    expansion, table = encoder.expansion, np.zeros((len(features), len(schema.kinds)))
    start = expansion.numeric.sum()
    table[:, expansion.numeric] = expanded[:, :start]
    table[:, schema.positions(Ignored)] = np.nan
    start += expansion.flagged.sum()
    for each in expansion.expanded:
        end = start + each.expand(table[:1]).shape[1]
        if isinstance(each, OneHot):
            codes = np.tile(np.arange(len(each.dummies))[:, None], table.shape[1])
            table[:, each.column] = cdist(
                expanded[:, start:end], each.expand(codes)
            ).argmin(axis=1)
        start = end
    return table


def _automatic(state: State) -> None:
    del state["_validated"]
    state["_schema"] = schema = Schema(list(map(_kind, state.pop("_kinds"))))
    _describe(state, schema)
    state["_encoder"] = encoder = _encoder(state["_encoder"])
    X, Y, weights = state.pop("_training")
    # The features begin with the columns that are no labels, less the constant ones.
    own = np.flatnonzero(encoder.expansion.numeric)
    own = own[encoder.kept[: len(own)]].tolist()
    days = {j: X[:, own.index(j)] for j in schema.positions(Dates) if j in own}
    state["_clock"] = clock = max(days, key=lambda j: days[j].max(), default=None)
    data = Dataset(X, Y, weights, None, None if clock is None else days[clock])
    outputs = [data.output(j) for j in range(Y.shape[1])]
    seed, position = state.pop("_seed"), state.pop("_position")
    state["_outputs"] = [
        BlendModel(rows, False, seed, None, position, _blend(old, rows), None)
        for rows, old in zip(outputs, state.pop("_committees"), strict=True)
    ]
    state["outliers_"], is_used = np.empty(0, int), position >= 0
    table = _table(X, encoder, schema)[position]
    table[~is_used] = state.pop("_unused")
    shares = is_used * weights[position] / np.bincount(position[is_used])[position]
    state["_were"] = [""] * len(schema.kinds)
    state["_given"] = Dataset(table, Y[position], shares)


# Each class, the attribute that showed it was fitted, and its migration.
_MIGRATIONS: dict[type, tuple[str, Callable[[State], None]]] = {
    LSSVR: ("dual_coef_", _lssvr),
    SymmetricPercentLinear: ("coef_", _percent),
    ProjectionPursuitRegressor: ("coef_", _pursuit),
    SGDLinearRegressor: ("coef_", _descent),
    PSOSearchCV: ("scorer_", _search),
    KPCAImputer: ("_model", _imputer),
    SmallSampleRegressor: ("weights_", _automatic),
}


def migrate(instance: object, state: State) -> State:
    """Return today's state for this instance, from that of format 1."""
    state |= plain_attachments(state)
    renew_attachments(state, {id(instance)})
    if "n_features_in_" in state:
        state["_frame"] = Frame("pandas" * ("feature_names_in_" in state), [])
    for cls in type(instance).__mro__:
        if cls.__module__ != __name__.partition(".")[0]:
            continue
        for name, parameter in signature(cls).parameters.items():
            if parameter.default is not Parameter.empty:
                state.setdefault(name, parameter.default)
        if cls in _MIGRATIONS and _MIGRATIONS[cls][0] in state:
            with blas_threads():
                _MIGRATIONS[cls][1](state)
    return state
