import pytest
from sklearn.base import clone

from ..estimators import REGRESSORS, name


@pytest.fixture(params=[e for e in REGRESSORS if hasattr(e, "_models")], ids=name)
def model(request):
    """Each regressor that has intervals of its own."""
    return clone(request.param)
