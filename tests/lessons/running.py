"""Find the lessons, run them in this process, and work their panels."""

import ast
import itertools
import warnings
from functools import cache
from pathlib import Path

import ipywidgets as widgets
import matplotlib
import matplotlib.pyplot as plt
import nbformat
import numpy as np

from gdutils.commands.lessons import course, lessons

ROOT = Path(__file__).parents[2]
LESSONS, PAGES = lessons(), course()


def cells(lesson):
    return nbformat.read(lesson, as_version=4).cells


def run_all(lesson, **replaced):
    """Return the lesson's variables, and the panels that its cells showed.

    A keyword gives new code for the cell with that tag: `your_loss=` for the tag `your-loss`.
    """
    scope, panels = {}, []
    with matplotlib.rc_context(), np.printoptions(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is non-interactive")
        for cell in cells(lesson):
            if cell.cell_type == "code":
                source = cell.source
                for tag in cell.metadata.get("tags", []):
                    source = replaced.get(tag.replace("-", "_"), source)
                tree = ast.parse(source.replace("%time ", ""))
                last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
                exec(compile(tree, cell.id, "exec"), scope)
                shown = last and eval(compile(ast.Expression(last.value), cell.id, "eval"), scope)
                if isinstance(shown, widgets.Widget):
                    panels.append(shown)
                plt.close("all")  # as a notebook does after each cell
    return scope, panels


@cache
def run_once(number):
    """Return the same for the lesson with this number, which tests then share."""
    return run_all(LESSONS[number - 1])


def frame(panel):
    """Return the HTML that the browser is showing."""
    return panel.frame.value


def ends(control):
    if hasattr(control, "options"):
        return control._options_values[0], control._options_values[-1]
    if isinstance(control, widgets.FloatLogSlider):
        return 10**control.min, 10**control.max
    return control.min, control.max


def sweep(panel):
    """Put the controls at every combination of their ends, and insist on a picture each time."""
    controls = list(panel.controls.values())
    for corner in itertools.product(*map(ends, controls)):
        for control, value in zip(controls, corner, strict=True):
            control.value = value
            assert not panel.error, (corner, panel.error)
        if hasattr(panel, "button"):
            panel.button.click()
        assert not panel.error, (corner, panel.error)
        assert "<path" in frame(panel) and "nan" not in panel.caption.split()
    for slider in getattr(panel, "starts", ()):
        opening = slider.value
        for end in ends(slider):
            slider.value = end
            assert not panel.error or "not finite at theta0" in panel.error
        slider.value = opening
