"""A panel's labels stay on the figure and clear of each other, by matplotlib's own measure."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import gdutils as gd

X, Y = gd.linear_data(50, 3)
NAMED = pd.DataFrame(X * [1e6, 1, 1e-4], columns=["W" * 40, "b", "domestic product per head"])
PANELS = {
    "a map": (gd.LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], 0.1),
    "long names and numbers": (gd.LeastSquares(NAMED, 1e12 * Y), np.zeros(4), 1e-14),
    "long numbers at the edge": (gd.Problem(lambda t: t**2, lambda t: 2 * t), 1.37e-7, 0.1),
    "twelve traces": (gd.LeastSquares(*gd.linear_data(50, 20)), np.zeros(21), 0.01),
}


@pytest.mark.parametrize("kept", [0, 5])
@pytest.mark.parametrize("name", PANELS)
def test_nothing_overlaps_or_leaves_the_figure(name, kept):
    panel = gd.explore(*PANELS[name], 100)
    for count in range(kept):
        panel.n_iters.value = count
        panel.keep()
    figure = panel.figure
    boxes = [legend.get_window_extent() for legend in figure.legends]
    for axes in figure.axes:
        legends = [axes.get_legend()] if axes.get_legend() else []
        boxes.append(axes.get_tightbbox(bbox_extra_artists=legends))
        for axis in (axes.xaxis, axes.yaxis):
            low, high = axis.get_view_interval()
            ticks = [t for t in axis.get_major_ticks() if low <= t.get_loc() <= high]
            label = axis.label.get_window_extent()
            assert ticks and not any(label.overlaps(t.label1.get_window_extent()) for t in ticks)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
