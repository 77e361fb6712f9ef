"""What a pickle of this release holds."""

import io
import pickle

import joblib
import numpy as np
import pytest
from sklearn import config_context
from sklearn.callback import FitCallback
from sklearn.utils.metadata_routing import get_routing_for_object

import sklearn_smallsample as small

from ..estimators import ESTIMATORS, EXPORTS, name
from .cases import answers, cases, comparison, fitted

CASES = cases()
# What the cases hand in themselves, which is pickled as it is.
USERS = {
    "StandardScaler",
    "_Scorer",
    "TransformedTargetRegressor",
    "FunctionTransformer",
}


class Names(pickle.Unpickler):
    """Notes the private names of scikit-learn's and of ours that a pickle needs."""

    def __init__(self, stored):
        super().__init__(io.BytesIO(stored))
        self.private = set()

    def find_class(self, module, name):
        if module.startswith("sklearn") and "._" in f"{module}.{name}":
            self.private.add(name)
        return super().find_class(module, name)


@pytest.mark.parametrize("case", CASES)
def test_round_trip_with_no_private_name(case):
    model = fitted(*CASES[case])
    expected = answers(model, CASES[case][1])
    reader = Names(pickle.dumps(model))
    np.testing.assert_equal(answers(reader.load(), CASES[case][1]), expected)
    is_composite = case in ("search, two metrics", "transformed target")
    assert reader.private <= (USERS if is_composite else set())


def test_public_names_report_the_package():
    assert {each.__module__ for each in EXPORTS} == {"sklearn_smallsample"}


def test_search_gets_its_scorer_back(data):
    search = small.PSOSearchCV(small.LSSVR(), {"C": [1.0]}, scoring="neg_max_error")
    reader = Names(pickle.dumps(search.fit(*data)))
    assert (
        reader.load().score(*data) == -np.abs(search.predict(data[0]) - data[1]).max()
    )
    assert not reader.private


def test_requests_and_callbacks_need_no_private_container():
    with config_context(enable_metadata_routing=True):
        model = small.SmallSampleRegressor().set_callbacks(FitCallback())
        model.set_fit_request(groups=False, sample_weight="share")
        splitter = small.GlobalShuffleKFold().set_split_request(groups="site")
        reader = Names(pickle.dumps([model, splitter]))
        model, splitter = map(get_routing_for_object, reader.load())
    assert model.consumes("fit", ["groups", "share", "sample_weight"]) == {"share"}
    assert splitter.consumes("split", ["groups", "site"]) == {"site"}
    assert reader.private == {"FitCallback"}


def test_search_gets_its_masks_back(data):
    grids = [{"C": [1.0]}, {"gamma": [0.1]}]
    search = small.PSOSearchCV(small.LSSVR(), grids, n_iter=1).fit(*data)
    found = pickle.loads(pickle.dumps(search)).cv_results_["param_C"]
    assert sorted(map(str, found.tolist())) == ["1.0", "None"]


def test_read_only_maps_of_a_joblib_file(tmp_path):
    for case in "automatic, mixed", "lssvr", "percent", "imputer, panel":
        model, table = fitted(*CASES[case]), CASES[case][1]
        joblib.dump(model, tmp_path / case)
        found = answers(joblib.load(tmp_path / case, mmap_mode="r"), table)
        for method, expected in answers(model, table).items():
            np.testing.assert_allclose(found[method], expected, atol=1e-8)


@pytest.mark.parametrize(
    "stored", [*ESTIMATORS, small.GlobalShuffleKFold(), comparison()], ids=name
)
def test_newer_format_is_refused(stored, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(small._stored, "FORMAT", 99)
        newer = pickle.dumps(stored)
    with pytest.raises(ValueError, match=r"format 99 by a newer release.*Upgrade"):
        pickle.loads(newer)
