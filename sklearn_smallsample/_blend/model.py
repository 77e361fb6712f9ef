"""A fitted automatic regressor, on features."""

from dataclasses import dataclass
from functools import cached_property

from .._core import Array
from .._core.dataset import Dataset
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.calibration import Prediction
from .blend import Blend, cross_predict


@stored("automatic")
@dataclass(frozen=True, eq=False)
class BlendModel:
    """The distinct training rows, and a blend for each output."""

    data: Dataset
    blends: list[Blend]
    seed: int

    @cached_property
    def _held_out(self) -> list[Prediction]:
        return []

    def held_out(self, run: TaskRunner) -> list[Prediction]:
        """Return each output's cross-validated predictions, which are found once."""
        if not self._held_out:
            outputs = map(self.data.output, range(len(self.blends)))
            self._held_out[:] = [cross_predict(o, self.seed, run) for o in outputs]
        return self._held_out

    def predict(self, X: Array) -> list[Prediction]:
        """Predict each output."""
        return [blend.predict(X) for blend in self.blends]
