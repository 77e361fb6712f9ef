"""The metrics of a comparison: their names, their direction and their range."""

from collections.abc import Mapping
from inspect import signature
from typing import NamedTuple

import numpy as np
from sklearn.metrics import check_scoring

from .._core import Estimator
from .._core.sklearn import Metric, Scorer, metric_of

type Scoring = (
    str | Scorer | list[str] | tuple[str, ...] | Mapping[str, str | Scorer] | None
)
# How the names of scikit-learn's metrics and ours end, where lower is better.
_ERRORS = ("_error", "_loss", "_deviance", "_rmse")
# Of the other metrics that are at most 1, the least values.
_LEAST = dict.fromkeys(
    [
        "r2_score",
        "explained_variance_score",
        "d2_absolute_error_score",
        "d2_pinball_score",
        "d2_tweedie_score",
        "d2_log_loss_score",
        "d2_brier_score",
        "relative_accuracy",
    ],
    -np.inf,
)
_LEAST |= dict.fromkeys(["matthews_corrcoef", "cohen_kappa_score"], -1.0)
_LEAST |= dict.fromkeys(
    [
        "accuracy_score",
        "balanced_accuracy_score",
        "top_k_accuracy_score",
        "roc_auc_score",
        "average_precision_score",
        "precision_score",
        "recall_score",
        "f1_score",
        "fbeta_score",
        "jaccard_score",
    ],
    0.0,
)
_SHARES = ("symmetric_percent_error", "zero_one_loss", "hamming_loss")


def _known_name(function: object) -> str:
    """Return the name of one of scikit-learn's metrics or ours, or else nothing."""
    module = getattr(function, "__module__", None) or ""
    is_known = module.startswith("sklearn.metrics.") or module == "sklearn_smallsample"
    return getattr(function, "__name__", "") if is_known else ""


def _refuse_misdirection(scoring: object, metric: Metric | None) -> None:
    """Refuse a metric in the place of a scorer, and an error to be maximised."""
    name = _known_name(metric.function if metric else scoring)
    is_error = name.endswith(_ERRORS)
    if metric and is_error and metric.sign > 0:
        raise ValueError(
            f"This scorer takes a higher {name} for better, and would pick the worst "
            f"model. Use make_scorer({name}, greater_is_better=False)."
        )
    if metric or not callable(scoring):
        return
    if name:
        option = ", greater_is_better=False" * is_error
        raise ValueError(f"scoring is a metric. Use make_scorer({name}{option}).")
    try:
        signature(scoring).bind("estimator", "X", "y")
    except TypeError:
        raise ValueError(
            "scoring must take (estimator, X, y). For a metric of (y_true, y_pred), "
            "use make_scorer(metric), with greater_is_better=False if lower is better."
        ) from None


class Measure(NamedTuple):
    """A scorer, its name in the table, and the metric behind it if that is known."""

    name: str
    scorer: Scorer
    metric: Metric | None

    @property
    def is_r2(self) -> bool:
        """Whether it is R²."""
        return (
            self.metric is not None and _known_name(self.metric.function) == "r2_score"
        )

    def ends(self) -> tuple[float, float]:
        """Return the least and the greatest score that there can be."""
        name = _known_name(self.metric.function) if self.metric else ""
        if name.endswith(_ERRORS):
            return -1.0 if name in _SHARES else -np.inf, 0.0
        if self.metric and name in _LEAST and self.metric.sign > 0:
            return -np.inf if self.metric.options.get("adjusted") else _LEAST[name], 1.0
        return -np.inf, np.inf


def measures(scoring: Scoring, estimator: Estimator) -> list[Measure]:
    """Return what ``scoring`` asks for. The first ranks the models."""
    named: Mapping[str, str | Scorer | None]
    if isinstance(scoring, list | tuple):
        named = {name: name for name in scoring if isinstance(name, str)}
        if len(named) != len(scoring):
            raise ValueError(
                "A list of metrics needs distinct names. Use a dict for scorers."
            )
    elif isinstance(scoring, Mapping):
        named = scoring
    else:
        named = {scoring if isinstance(scoring, str) else "score": scoring}
    if not named:
        raise ValueError("scoring is empty.")
    found = []
    for name, each in named.items():
        _refuse_misdirection(each, metric_of(each))
        scorer = check_scoring(estimator, each)
        found.append(Measure(str(name), scorer, metric_of(scorer)))
    return found
