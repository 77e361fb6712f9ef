import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_smallsample import supersmooth

Y = [1, 4, 2, 8, 5, 7, 3, 9, 6, 10]
FROM_R = json.loads(
    (Path(__file__).parents[1] / "fixtures" / "supsmu.json").read_text()
)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (range(1, 11), [1.88, 2.8, 3.72, 4.68, 5.32, 5.92, 6.46, 7.22, 7.89, 8.56]),
        (
            [3, 3, 3, *range(3, 10)],
            [3.9641515, 5.0104671, 5.7765074, 6.5658824, 7.22, 7.89, 8.56],
        ),
    ],
)
@pytest.mark.parametrize("weight", [None, 7, 1e-8])
def test_known_values(x, expected, weight):
    knots, fit = supersmooth(x, Y, sample_weight=weight)
    assert list(knots) == sorted(set(x))
    assert_allclose(fit, expected, atol=1e-7)


@pytest.mark.parametrize("case", FROM_R)
def test_agrees_with_r(case):
    assert_allclose(supersmooth(**case["arguments"])[1], case["fit"], atol=1e-7)


def test_lines_come_back_at_every_size(rng):
    for n in range(1, 101):
        x = rng.permutation(n) / n
        knots, fit = supersmooth(x, 3 * x - 1)
        assert_allclose(fit, 3 * knots - 1, atol=1e-9)
        assert np.isfinite(
            supersmooth(x.round(1), rng.random(n), periodic=True)[1]
        ).all()


def test_offset_outlier_and_order(rng):
    x, y = rng.integers(0, 400, 300).astype(float), rng.normal(size=300)
    expected, order = supersmooth(x, y)[1], rng.permutation(300)
    assert_allclose(supersmooth(x[order] + 1e9, y[order])[1], expected, atol=1e-9)
    far = supersmooth(np.r_[-1e12, x], np.r_[0, y], span=0.1)[1]
    assert_allclose(far[60:], supersmooth(x, y, span=0.1)[1][59:], atol=1e-7)


def test_zero_weights_and_constant_x():
    assert list(supersmooth([1, 2, 3], [5, 9, 7], sample_weight=[1, 0, 1])[0]) == [1, 3]
    assert_allclose(supersmooth(np.ones(10), Y), [[1], [5.5]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.array([1, np.nan, 3])}, "x, row 1: NaN"),
        ({"y": np.array([1, 2, np.inf])}, "y, row 2: infinity"),
        ({"x": [], "y": []}, "0 sample"),
        ({"y": [1, 2]}, "3 values"),
        ({"x": np.ones((3, 1))}, "one dimension"),
        ({"span": 0.0}, "span"),
        ({"bass": 11}, "bass"),
        ({"periodic": True}, "periodic"),
        ({"sample_weight": [1, -1, 1]}, "negative"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        supersmooth(**{"x": [1, 2, 3], "y": [1, 2, 3]} | change)
