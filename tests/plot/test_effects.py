from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sklearn_smallsample as small
from sklearn_smallsample._core.printing import text_width

NAMES = ["price in $ per $\\unit", "反应温度" * 8, "a very long name " * 6]
pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


@pytest.fixture(scope="module")
def found():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40, 3)), columns=NAMES)
    y = X @ [3, 2, 1] + 0.1 * rng.normal(size=40)
    X[NAMES[1]] = np.where(X[NAMES[1]] > 0, "$\\high$", "低")
    return small.explain(small.SmallSampleRegressor().fit(X, y))


def test_it_draws_what_was_found_and_names_stay_text(found):
    display = small.EffectDisplay(found).plot()
    display.figure_.canvas.draw()
    first, second, *_ = display.axes_.flat
    assert_array_equal(
        first.collections[1].get_offsets()[:, 0], found.table["importance"]
    )
    assert_array_equal(second.lines[0].get_ydata(), found.effect(NAMES[0]).effect)
    assert second.get_title() == NAMES[0]
    assert all(panel.get_position().width > 0.2 for panel in display.axes_.flat)
    plt.close(display.figure_)


def test_the_printed_table_lines_up(found):
    rows = str(found).splitlines()[1:4]
    assert len({text_width(row[: row.index("]")]) for row in rows}) == 1


def test_classes_get_a_legend_within_given_axes(data):
    model = small.SmallSampleClassifier().fit(
        data[0], np.searchsorted([9, 11], data[1])
    )
    figure, axes = plt.subplots(1, 2)
    small.EffectDisplay.from_estimator(model, n_effects=1, ax=axes, random_state=1)
    assert [t.get_text() for t in axes[1].get_legend().get_texts()] == [
        "P(0)",
        "P(1)",
        "P(2)",
    ]
    plt.close(figure)


def test_many_long_labels_do_not_overprint(rng):
    site, gap = rng.permutation(np.arange(120) % 30), rng.random(120) < 0.3
    X = pd.DataFrame({"site": [f"{NAMES[2]}{k}" for k in site]})
    X["dose"] = np.where(gap, np.nan, rng.random(120))
    y = site % 5 + 4 * gap + 0.1 * rng.normal(size=120)
    display = small.EffectDisplay.from_estimator(small.SmallSampleRegressor().fit(X, y))
    display.figure_.canvas.draw()
    dose, sites = sorted(display.axes_.flat[1:], key=lambda panel: panel.get_title())
    boxes = [label.get_window_extent() for label in sites.get_yticklabels()]
    assert all(above.y0 > below.y1 for above, below in pairwise(boxes))
    assert len({label.get_text() for label in sites.get_yticklabels()}) == 15
    assert "15 of 30" in sites.get_title()
    assert float(dose.get_title().split()[3]) == pytest.approx(4, abs=0.2)
    plt.close(display.figure_)


def test_ticks_among_blanks_and_names_that_differ_in_the_middle(rng):
    names = [f"{NAMES[2]}{k}{NAMES[2]}" for k in (1, 2)]
    X = pd.DataFrame(rng.normal(size=(40, 2)), columns=names)
    X["treated"] = np.where(np.arange(40) % 3, np.nan, 1.0)
    y = X[names[0]] + 3 * X["treated"].notna() + 0.1 * rng.normal(size=40)
    display = small.EffectDisplay.from_estimator(small.SmallSampleRegressor().fit(X, y))
    assert len({label.get_text() for label in display.ax_.get_yticklabels()}) == 3
    title = display.axes_[0, 1].get_title().split()
    assert (title[0], round(float(title[3]))) == ("treated", -3)
    plt.close(display.figure_)
