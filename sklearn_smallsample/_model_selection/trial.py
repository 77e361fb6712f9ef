"""What every candidate of a search is tried on."""

from typing import NamedTuple

from sklearn.metrics import check_scoring

from .._core import Array, Estimator, Table
from .._core.folds import Split
from .._core.sklearn import Scorer
from .groups import Groups
from .scoring import Scoring


class Scorers(NamedTuple):
    """One scorer for all that was asked, and its parts by name if there are several."""

    together: Scorer
    named: dict[str, Scorer]

    @classmethod
    def of(
        cls, estimator: Estimator, scoring: Scoring, must_score: bool = True
    ) -> Scorers:
        """Read ``scoring``. Unless ``must_score``, a metric may fail alone."""
        together = check_scoring(estimator, scoring, raise_exc=must_score)
        if not isinstance(scoring, list | tuple | set | dict):
            return cls(together, {})
        parts = (
            scoring if isinstance(scoring, dict) else {name: name for name in scoring}
        )
        return cls(together, {k: check_scoring(estimator, v) for k, v in parts.items()})


class Trial(NamedTuple):
    """The data with its splits, the scorers, and the metadata of fits and scores."""

    X: Table
    y: Table
    splits: list[Split]
    scorers: Scorers
    fit_params: dict[str, Table]
    score_params: dict[str, Table]
    groups: Groups | None

    def fit_arguments(
        self, estimator: Estimator, train: Array | slice
    ) -> dict[str, Table]:
        """Return the metadata of all rows, for a fit of this estimator to some."""
        groups = self.groups.arguments(estimator, train) if self.groups else {}
        return groups | self.fit_params
