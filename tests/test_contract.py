"""scikit-learn's own checks, and those that check_estimator leaves out."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils import estimator_checks as checks

import sklearn_smallsample as small

from .estimators import ESTIMATORS, name

VARIANTS = [
    small.LSSVR(kernel="precomputed"),
    small.LSSVR(kernel="matern", ard=True, robust=True),
    small.PSOSearchCV(
        LogisticRegression(),
        {"alpha": [0.1, 10.0]},
        n_particles=2,
        n_iter=1,
        cv=2,
        error_score="raise",
    ),
]
TRANSFORMER_CHECKS = [
    checks.check_get_feature_names_out_error,
    checks.check_transformer_get_feature_names_out,
    checks.check_transformer_get_feature_names_out_pandas,
    checks.check_set_output_transform,
    checks.check_set_output_transform_pandas,
    checks.check_global_output_transform_pandas,
    checks.check_set_output_transform_polars,
    checks.check_global_set_output_transform_polars,
]


def expected_failures(estimator):
    """Only what scikit-learn declares for SGDRegressor and GridSearchCV."""
    if isinstance(estimator, small.SGDLinearRegressor):
        return {"check_sample_weight_equivalence_on_dense_data": "Batches differ."}
    if isinstance(getattr(estimator, "estimator", None), small.LSSVR):
        return {"check_supervised_y_2d": "A search does not flatten y."}
    return {}


@checks.parametrize_with_checks(
    ESTIMATORS + VARIANTS, expected_failed_checks=expected_failures, xfail_strict=True
)
def test_common(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name)
@pytest.mark.parametrize(
    "check",
    [checks.check_dataframe_column_names_consistency, checks.check_param_validation],
)
def test_names_and_parameters(estimator, check):
    check(name(estimator), estimator)


@pytest.mark.parametrize(
    "estimator", [e for e in ESTIMATORS if hasattr(e, "transform")], ids=name
)
@pytest.mark.parametrize("check", TRANSFORMER_CHECKS)
def test_transformer_output(estimator, check):
    check(name(estimator), estimator)
