import numpy as np
from numpy.testing import assert_allclose
from sklearn.decomposition import KernelPCA

from sklearn_smallsample._gp.components import principal_components
from sklearn_smallsample._gp.profiles import RBF, Linear


def test_kernel_components(data):
    rows = np.array([[2.0, 0], [-2, 0], [0, 1], [0, -1]])
    assert_allclose(principal_components(Linear(), rows, 0.7).shares, [0.8])
    X, kernel = data[0], RBF(0.2)
    components = principal_components(kernel, X, 0.9)
    assert components.shares[:-1].sum() < 0.9 <= components.shares.sum()
    expected = (
        KernelPCA(len(components.shares), kernel="rbf", gamma=0.2)
        .fit(X)
        .transform(X + 1)
    )
    assert_allclose(np.abs(components.scores(X + 1)), np.abs(expected), atol=1e-9)
