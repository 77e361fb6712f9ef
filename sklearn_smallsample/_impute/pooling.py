"""Pooling an analysis over the completed tables of a multiple imputation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.utils import check_array

from .._core import Array
from .._core.arguments import check_level


class PooledEstimate(NamedTuple):
    """What :func:`pool_estimates` returns. Each field has a value per term.

    Attributes
    ----------
    estimate, standard_error : float or ndarray
        The mean over the draws, and the root of its total variance.
    low, high : float or ndarray
        The confidence interval.
    df : float or ndarray
        Its degrees of freedom.
    missing_information : float or ndarray
        The fraction of the information about the term that the gaps have cost.
    """

    estimate: Array
    standard_error: Array
    low: Array
    high: Array
    df: Array
    missing_information: Array


def pool_estimates(
    estimates: ArrayLike,
    variances: ArrayLike,
    df_complete: float | None = None,
    confidence_level: float = 0.95,
) -> PooledEstimate:
    """Pool the results from each table of :meth:`KPCAImputer.draw` by Rubin's rules.

    Parameters
    ----------
    estimates : array-like of shape (n_draws,) or (n_draws, n_terms)
        The estimates from each completed table.
    variances : array-like of the same shape
        Their squared standard errors.
    df_complete : float, default=None
        The residual degrees of freedom that the analysis has on a complete table.
        None takes them for infinite, which is too bold on a small one.
    confidence_level : float, default=0.95
        That of the interval.

    Returns
    -------
    PooledEstimate
        A named tuple.

    References
    ----------
    Rubin (1987). *Multiple Imputation for Nonresponse in Surveys*. Wiley.

    Barnard and Rubin (1999). Small-sample degrees of freedom with multiple imputation.
    *Biometrika* 86, 948-955.

    Examples
    --------
    >>> from sklearn_smallsample import pool_estimates
    >>> pooled = pool_estimates([1.9, 2.2, 2.0], [0.04, 0.05, 0.04], df_complete=78)
    >>> print(f"{pooled.estimate:.2f} ({pooled.low:.2f} to {pooled.high:.2f})")
    2.03 (1.42 to 2.65)
    """
    check_level(confidence_level)
    values, within = (
        check_array(given, ensure_2d=False, dtype=float, input_name=name)
        for name, given in (("estimates", estimates), ("variances", variances))
    )
    if values.shape != within.shape:
        raise ValueError(
            f"estimates have the shape {values.shape}, and variances "
            f"{within.shape}. Give a squared standard error for each estimate."
        )
    if (m := len(values)) < 2:
        raise ValueError(
            "Pooling needs the estimates of at least 2 draws, one per row."
        )
    if (within < 0).any():
        raise ValueError("variances must not be negative.")
    if df_complete is not None and not np.all(np.greater(df_complete, 0)):
        raise ValueError(f"df_complete must be positive, got {df_complete}.")
    estimate = values.mean(axis=0)
    between = (values - values[0]).var(axis=0, ddof=1)
    total = within.mean(axis=0) + (1 + 1 / m) * between
    lost = (1 + 1 / m) * between / np.where(total, total, 1)
    complete = 0.0 if df_complete is None else 1 / np.asarray(df_complete, float)
    with np.errstate(divide="ignore"):  # No draw differs, or no variance is within.
        observed = complete * (1 + 3 * complete) / (1 + complete)
        observed = observed / np.where(observed, 1 - lost, 1)
        df = 1 / (lost**2 / (m - 1) + observed)
    reach = stdtrit(df, (1 + confidence_level) / 2) * np.sqrt(total)
    reach = np.where(df > 0, reach, np.inf)[()]
    information = lost + (1 - lost) * 2 / (df + 3)
    return PooledEstimate(
        estimate, np.sqrt(total), estimate - reach, estimate + reach, df, information
    )
