"""The course of a swarm search."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Self

import numpy as np

from .._core import Array, Estimator
from .canvas import Canvas, Display, expect, literal

if TYPE_CHECKING:
    from matplotlib.axis import XAxis, YAxis


def _positions(axis: XAxis | YAxis, name: str, values: list[object]) -> Array:
    """Label an axis for a parameter's values, and return where they go on it."""
    axis.set_label_text(name, **literal())
    numbers = [v for v in values if isinstance(v, Real) and not isinstance(v, bool)]
    if len(numbers) == len(values) or len(set(numbers)) > 12:
        # Among many numbers, a candidate without one is left out.
        points = np.array([v if isinstance(v, Real) else np.nan for v in values], float)
        if np.nanmax(points) > 100 * np.nanmin(points) > 0:
            axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        return points
    ordered = [*map(str, sorted(numbers)), *sorted(map(str, values))]
    labels = list(dict.fromkeys(ordered))
    axis.set_ticks(range(len(labels)), labels, **literal())
    return np.array([labels.index(str(value)) for value in values])


@dataclass(eq=False, repr=False)
class SwarmDisplay(Display):
    """The best score by generation, beside where the swarm looked.

    Parameters
    ----------
    generations, scores : ndarray of shape (n_candidates,)
        When each candidate was scored, and its mean test score.
    params : dict
        The candidates' values of one or two parameters.
    """

    generations: Array
    scores: Array
    params: dict[str, list[object]]

    @classmethod
    def from_estimator(
        cls, search: Estimator, *, params: list[str] | None = None, ax: Canvas = None
    ) -> Self:
        """Plot a fitted :class:`PSOSearchCV` over ``params``, or its first two."""
        expect(search, "n_iter_", "PSOSearchCV")
        results = search.cv_results_
        known = sorted({name for setting in results["params"] for name in setting})
        names = [params] if isinstance(params, str) else params or known[:2]
        if not (1 <= len(names) <= 2 and set(names) <= set(known)):
            raise ValueError(f"params must be one or two of {known}, got {names}.")
        values = {
            name: [setting.get(name) for setting in results["params"]] for name in names
        }
        first = next(key for key in results if key.startswith("mean_test_"))
        scores = results.get(f"mean_test_{search.refit}", results[first])
        return cls(results["iter"], scores, values).plot(ax=ax)

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on new axes, on two given ones, or within a given one."""
        course, where = self._canvas(ax, 1, 2)[0]
        last = np.flatnonzero(np.diff(self.generations, append=-1))
        best = np.fmax.accumulate(self.scores)
        course.plot(
            self.generations[last], best[last], marker=".", drawstyle="steps-post"
        )
        course.set(xlabel="Generation", ylabel="Best score")
        course.locator_params(axis="x", integer=True)
        shown = [*self.params.items(), ("Score", self.scores.tolist())]
        x, y = _positions(where.xaxis, *shown[0]), _positions(where.yaxis, *shown[1])
        floor = np.nanpercentile(
            self.scores, 10
        )  # A few terrible scores would flatten the rest.
        points = where.scatter(x, y, c=self.scores, s=12, vmin=floor)
        winner = np.nanargmax(self.scores)
        where.scatter(x[winner], y[winner], marker="*", s=140, c="C3", label="Best")
        where.legend()
        self.figure_.colorbar(points, ax=where, label="Score", extend="min")
        return self
