"""Estimators that were pickled by a release still give the answers they gave then."""

import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from .fixtures.make_release import answers

RELEASES = ["0.1.0"]


@pytest.mark.parametrize("release", RELEASES)
def test_stored_estimators(release):
    path = Path(__file__).parent / "fixtures" / f"release-{release}.pickle"
    for stored, X, expected in pickle.loads(path.read_bytes()):
        found = answers(pickle.loads(stored), X)
        for method, values in expected.items():
            # Bands are calibrated by refits, which later releases may improve.
            assert_allclose(
                found[method], values, rtol=0.3 if "interval" in method else 1e-6
            )
