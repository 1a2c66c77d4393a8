"""Plots in a row above their legend, with the margins that their labels need."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.transforms import Bbox, ScaledTranslation

GAP = 0.06  # inches around each label


class RowLayout(LayoutEngine):
    """Measures each label once, and so takes a fraction of the time of constrained layout."""

    _adjust_compatible = _colorbar_gridspec = False

    def execute(self, fig: Figure) -> None:
        width, height = fig.get_size_inches()
        lefts, bottoms, rights, tops = np.transpose([_margins(axes, fig) for axes in fig.axes])
        floor = max((legend.get_window_extent().y1 / fig.dpi for legend in fig.legends), default=0)
        bottom, top = floor + GAP + bottoms.max(), height - tops.max()
        each, edge = (width - lefts.sum() - rights.sum()) / len(fig.axes), 0.0
        for axes, left, right in zip(fig.axes, lefts, rights, strict=True):
            corners = np.array([[edge + left, bottom], [edge + left + each, top]])
            axes.set_position(Bbox(corners / (width, height)))
            edge += left + each + right


def _margins(axes: Axes, figure: Figure) -> list[float]:
    """Return the inches needed to the left, below, to the right and above, and pin the labels."""
    axes.apply_aspect()
    boxes = [axes.bbox, *_numbers(axes.xaxis), *_numbers(axes.yaxis)]
    if legend := axes.get_legend():
        boxes.append(legend.get_window_extent())
    beyond = np.subtract(Bbox.union(boxes).extents, axes.bbox.extents)
    left, bottom, right, _ = np.abs(beyond) / figure.dpi + GAP
    inches = figure.dpi_scale_trans
    axes.xaxis.set_label_coords(0.5, 0, axes.transAxes + ScaledTranslation(0, -bottom, inches))
    axes.yaxis.set_label_coords(0, 0.5, axes.transAxes + ScaledTranslation(-left, 0, inches))
    left += axes.yaxis.label.get_window_extent().width / figure.dpi + GAP
    bottom += axes.xaxis.label.get_window_extent().height / figure.dpi + GAP
    top = (axes.title.get_window_extent().y1 - axes.bbox.y1) / figure.dpi + GAP
    return [left, bottom, right, top]


def _numbers(axis: Axis) -> list[Bbox]:
    """Return the boxes of the tick labels that are in view."""
    low, high = axis.get_view_interval()
    ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label.get_window_extent() for value, label in ticks if low <= value <= high]
