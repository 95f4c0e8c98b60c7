import numpy as np
import pytest

from rmtlearn import plot
from rmtlearn.theory import marchenko_pastur


@pytest.mark.parametrize(("top", "scale"), [(7, "linear"), (500, "log")])
def test_the_histogram_and_the_curve_have_the_same_area(top, scale):
    law = marchenko_pastur(2)
    ax = plot.spectrum(np.append(law.rvs(size=400, random_state=0), top), law, edge=6)
    measure = np.log if scale == "log" else np.asarray
    heights, bins, _ = ax.patches[0].get_data()
    x, density = ax.lines[0].get_data()
    assert ax.get_xscale() == scale
    assert heights @ np.diff(measure(bins)) == pytest.approx(0.5)
    assert np.trapezoid(density, measure(x)) == pytest.approx(0.5, abs=0.01)
    assert ax.lines[-1].get_xdata().tolist() == [top]


def test_removed_components_are_not_drawn():
    before, after = plot.eigenvalue_shrinkage([9, 5, 2], [7, 3, 0]).lines
    assert (len(before.get_xdata()), after.get_ydata().tolist()) == (3, [7, 3])


def test_every_row_is_in_the_histogram_of_distances():
    assert sum(bar.get_height() for bar in plot.row_distances([0.5, 1, 1, 9]).patches) == 4
