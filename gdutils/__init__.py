"""The helper behind a Jupyter course on gradient descent.

>>> import gdutils as gd
>>> problem = gd.LeastSquares([1, 2, 3], [3, 5, 7])
>>> gd.descend(problem, [0, 0], eta=0.1, n_iters=1000).theta.round(4)
array([1., 2.])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdutils.datasets import linear_data, quadratic_data
from gdutils.differences import numerical_gradient
from gdutils.least_squares import LeastSquares
from gdutils.problem import Problem
from gdutils.run import Run, descend
from gdutils.timing import Counted, time_calls
from gdutils.tutor.exercises import exercise, expect
from gdutils.tutor.gradient import check_gradient
from gdutils.tutor.loop import check_descent
from gdutils.tutor.report import Check
from gdutils.update import steps

if TYPE_CHECKING:
    from gdutils.figures.paint import plot
    from gdutils.panels.explore import explore
    from gdutils.panels.live import live
    from gdutils.panels.sliders import eta_slider, step_slider

__version__ = "0.1.0"
__all__ = [
    "Check",
    "Counted",
    "LeastSquares",
    "Problem",
    "Run",
    "check_descent",
    "check_gradient",
    "descend",
    "eta_slider",
    "exercise",
    "expect",
    "explore",
    "linear_data",
    "live",
    "numerical_gradient",
    "plot",
    "quadratic_data",
    "step_slider",
    "steps",
    "time_calls",
]

# matplotlib and ipywidgets take ten times as long to import as NumPy, so they wait until used.
_LAZY = {
    "plot": "figures.paint",
    "explore": "panels.explore",
    "live": "panels.live",
    "eta_slider": "panels.sliders",
    "step_slider": "panels.sliders",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'gdutils' has no attribute {name!r}")
    return getattr(import_module(f"gdutils.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
