import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import PathCollection, QuadMesh

EXAMPLES = Path(__file__).parent.parent / "examples"


def marks(ax):
    """Each line, cloud of dots, band and set of bars, as points in the coordinates of the page."""
    for line in ax.lines:
        if line.get_transform() == ax.transData:  # a rule across the axes holds no data
            yield ax.transData.transform(line.get_xydata())
    for each in ax.collections:
        if isinstance(each, PathCollection):
            yield each.get_offset_transform().transform(np.ma.filled(each.get_offsets(), np.nan))
        elif paths := each.get_paths():
            yield each.get_transform().transform(np.vstack([path.vertices for path in paths]))
    if bars := [bar.get_verts() for bar in ax.patches if bar.get_window_extent().size.all()]:
        yield np.vstack(bars)


def faults(ax):
    """What keeps the axes from showing a result."""
    if pictures := [*ax.images, *(each for each in ax.collections if isinstance(each, QuadMesh))]:
        return ["a blank image" for each in pictures if not np.ptp(each.get_array()) > 0]
    drawn, box = [points for points in marks(ax) if len(points)], ax.bbox.padded(1)
    found = ["a mark with no finite point" for xy in drawn if not np.isfinite(xy).all(axis=1).any()]
    shown = {tuple(point) for points in drawn for point in points if box.contains(*point)}
    if len(shown) < 2:
        found.append("no data in view")
    if not (ax.get_title() or ax.get_xlabel() or ax.get_ylabel() or ax.get_legend()):
        found.append("no title, label or legend")
    return found


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("plot_*.py")), ids=lambda path: path.stem)
def test_example_draws_its_results_without_any_data(script, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [str(script), "--quick", "--out", str(tmp_path)])
    with plt.rc_context():
        runpy.run_path(str(script), run_name="__main__")
    assert (tmp_path / f"{script.stem}.png").exists()
    panels = [ax for ax in plt.gcf().axes if ax.get_label() != "<colorbar>"]
    assert panels
    assert [(place, fault) for place, ax in enumerate(panels) for fault in faults(ax)] == []


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (lambda ax: ax.plot([1, 2], [3, 4]), []),
        (lambda ax: ax.scatter([1, 2], [3, 4]), []),
        (lambda ax: ax.bar([1], [3]), []),
        (lambda ax: ax.imshow(np.eye(2)), []),
        (lambda ax: None, ["no data in view"]),
        (lambda ax: (ax.axhline(0.5), ax.plot([], [])), ["no data in view"]),
        (lambda ax: ax.bar([1, 2], [0, 0]), ["no data in view"]),
        (lambda ax: (ax.plot([1, 2], [3, 4]), ax.set_ylim(8, 9)), ["no data in view"]),
        (lambda ax: ax.plot([1, 2], [[3, np.nan], [4, np.nan]]), ["a mark with no finite point"]),
        (lambda ax: ax.imshow(np.ones((2, 2))), ["a blank image"]),
    ],
)
def test_the_check_tells_results_from_empty_axes(draw, expected):
    figure, ax = plt.subplots(subplot_kw={"title": "A panel"})
    draw(ax)
    figure.draw_without_rendering()
    assert faults(ax) == expected
