"""Pictures of what a model predicts: a curve, decision regions, or predicted against actual."""

from typing import Any, cast

import contourpy
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, ScaledTranslation

from gdutils.descent.run import Run
from gdutils.figures.drawing import Limits, Pen, Plot, joined, padded
from gdutils.problem import Model
from gdutils.support.arrays import Array, InputError
from gdutils.support.parameters import returned_numbers
from gdutils.support.style import BLUE, GREY, ORANGE, RED
from gdutils.support.text import literal

GHOST_STEPS = (0, 1, 2, 3, 5, 10, 30, 100, 300, 1000, 10_000)
MOSTLY_LOST = 0.2  # the share of predictions in sight below which a plot looks empty
MOST_POINTS, MOST_MOVING = 1000, 100  # samples that are drawn once, and in every frame
CURVE_POINTS, REGION_SIDE = 120, 48


def fit_plot(axes: Axes, run: Run) -> Plot:
    """Return the picture that suits the run's data. A column of ones is not an input."""
    model = cast(Model, run.setup.problem.model)
    columns = model.inputs.values.reshape(len(model.inputs.values), -1)
    varying = np.flatnonzero(np.ptp(columns, axis=0)) if columns.shape[1] > 1 else np.array([0])
    if len(varying) == 1:
        return CurvePlot(axes, run, model, varying)
    target = model.target.values
    if len(varying) == 2 and ((target == target.min()) ^ (target == target.max())).all():
        return RegionPlot(axes, model, varying)
    return PredictionPlot(axes, run, model)


def predictions(run: Run, steps: list[int], inputs: Array) -> Array:
    """Return a row for each of these steps, with a prediction for each row of `inputs`."""
    model, thetas = cast(Model, run.setup.problem.model), run.outcome.thetas[steps]
    if model.takes_many:
        return np.asarray(model.predict(thetas, inputs))
    results = [model.predict(run.setup.form.restore(theta), inputs.copy()) for theta in thetas]
    rows = [returned_numbers(result, "predict") for result in results]
    if misfits := [row for row in rows if row.size != len(inputs)]:
        raise InputError(
            f"predict(theta, x) must return one number for each row of x, but for x of shape "
            f"{inputs.shape} it returned shape {misfits[0].shape}. Does it use its argument x?"
        )
    return np.array([row.ravel() for row in rows])


def _sample(model: Model, most: int) -> tuple[Array, Array]:
    count = len(model.target.values)
    rows = np.random.default_rng(0).choice(count, min(count, most), replace=False)
    return model.inputs.values[rows], model.target.values[rows, 0]


def _rows_with(model: Model, varying: Any, values: Array) -> Array:
    """Return rows like the data's, with new values in the columns that vary."""
    rows = np.repeat(model.inputs.values[:1], len(values), axis=0)
    rows.reshape(len(rows), -1)[:, varying] = values.reshape(len(rows), -1)
    return rows


def _with_first(limits: Limits, first: Array) -> Limits:
    """Widen the data's limits towards the first predictions, by at most twice their range."""
    low, high = limits
    first = np.clip(np.nan_to_num(first, nan=low), 3 * low - 2 * high, high)
    return padded([low, high, first.min()], 0.04)


class ValuePlot(Plot):
    """A plot of predicted values, which says so when they have left it."""

    def warn(self, run: Run, pen: Pen, predicted: Array) -> None:
        if not pen.live:
            return
        if "warning" not in pen.artists:
            # As an outline, the words draw in a fifth of the time that text would take.
            words = TextPath((-78, 0), "diverged: off the chart", 12, FontProperties(weight="bold"))
            points = Affine2D().scale(1 / 72) + self.axes.figure.dpi_scale_trans
            place = points + ScaledTranslation(0.5, 0.2, cast(Affine2D, self.axes.transAxes))
            pen.add(
                self.axes, "warning", PathPatch(words, transform=place, color=RED, lw=0, zorder=6)
            )
        in_sight = np.mean((predicted > self.y[0]) & (predicted < self.y[1]))
        pen.artists["warning"].set_visible(run.status == "diverged" and in_sight < MOSTLY_LOST)


class CurvePlot(ValuePlot):
    """The data, the fitted curve, and faint curves from earlier steps."""

    def __init__(self, axes: Axes, run: Run, model: Model, varying: Any) -> None:
        super().__init__(axes, "The fit", model.inputs.names[varying[0]], model.target.names[0])
        inputs, y = _sample(model, MOST_POINTS)
        x = inputs.reshape(len(y), -1)[:, varying[0]]
        self._grid = np.linspace(*padded(x, 0.03), CURVE_POINTS)
        self._rows = _rows_with(model, varying, self._grid)
        size = 7 if len(x) < 30 else 4
        self.keys += axes.plot(x, y, "o", color="#333333", alpha=0.6, mew=0, ms=size, label="data")
        self.frame(padded(x, 0.03), _with_first(padded(y, 0.1), predictions(run, [0], self._rows)))

    def show(self, run: Run, pen: Pen) -> None:
        last = len(run.outcome.losses) - 1
        earlier = [step for step in GHOST_STEPS if step < last and pen.alone]
        if run.status == "diverged":  # later ones are upright lines
            earlier = earlier[:4]
        curves = predictions(run, [*earlier, -1], self._rows)
        self.stroke(run, pen, "earlier", *joined(self._grid, curves[:-1]), linewidth=1, alpha=0.3)
        self.stroke(run, pen, "fit", self._grid, curves[-1])
        self.warn(run, pen, curves[-1])


class PredictionPlot(ValuePlot):
    """Predicted against actual values, for several inputs."""

    def __init__(self, axes: Axes, run: Run, model: Model) -> None:
        self._rows, actual = _sample(model, MOST_MOVING)
        is_sample = len(actual) < len(model.target.values)
        title = f"The fit, on {len(actual)} rows" if is_sample else "The fit"
        super().__init__(axes, title, f"actual {model.target.names[0]}", "predicted")
        limits = padded(model.target.values, 0.08)
        # Each dot is a very short stroke with round ends, which is a tenth of a circle's bytes.
        self._ends = actual[:, None] + np.array([0, 2e-3 * np.ptp(limits)])
        self.keys += axes.plot(limits, limits, ":", color=GREY, linewidth=1.4, label="perfect fit")
        self.frame(limits, _with_first(limits, predictions(run, [0], self._rows)))

    def show(self, run: Run, pen: Pen) -> None:
        (predicted,) = predictions(run, [-1], self._rows)
        self.warn(run, pen, predicted)
        heights = np.clip(predicted, *self.y)[:, None].repeat(2, axis=1)  # lost ones line the edge
        style: dict[str, Any] = {"linestyle": "-", "solid_capstyle": "round", "alpha": 0.7}
        self.stroke(run, pen, "fit", *joined(self._ends, heights), linewidth=5, **style)


class RegionPlot(Plot):
    """Two inputs with yes-or-no labels. The boundary is where the prediction is halfway."""

    def __init__(self, axes: Axes, model: Model, varying: Any) -> None:
        super().__init__(axes, "The decision", *(model.inputs.names[j] for j in varying))
        inputs, labels = _sample(model, MOST_POINTS)
        no, yes = model.target.values.min(), model.target.values.max()
        for value, marker, colour in ((no, "o", ORANGE), (yes, "^", BLUE)):
            label = f"{model.target.names[0]} = {literal(value)}"
            points = inputs[labels == value][:, varying].T
            self.keys += axes.plot(
                *points, marker, color=colour, ms=4.5, mew=0, alpha=0.8, label=label
            )
        self.frame(*(padded(inputs[:, j], 0.06) for j in varying))
        self._grid = np.meshgrid(
            np.linspace(*self.x, REGION_SIDE), np.linspace(*self.y, REGION_SIDE)
        )
        self._rows = _rows_with(model, varying, np.stack(self._grid, axis=-1).reshape(-1, 2))
        self._halfway = (no + yes) / 2

    def show(self, run: Run, pen: Pen) -> None:
        values = predictions(run, [-1], self._rows).reshape(REGION_SIDE, REGION_SIDE)
        contours = contourpy.contour_generator(
            *self._grid, values, line_type="ChunkCombinedNan", fill_type="ChunkCombinedCode"
        )
        boundary: Any = contours.lines(self._halfway)[0][0]
        points = np.empty((0, 2)) if boundary is None else boundary
        pen.line(self.axes, "fit", *points.T, color="black" if pen.alone else pen.colour, lw=2)
        if pen.live or pen.alone:
            for name, colour, low, high in (
                ("no", ORANGE, -np.inf, self._halfway),
                ("yes", BLUE, self._halfway, np.inf),
            ):
                corners, codes = (part[0] for part in cast(Any, contours.filled(low, high)))
                region = Path(np.empty((0, 2))) if corners is None else Path(corners, codes)
                if name not in pen.artists:
                    pen.add(self.axes, name, PathPatch(region, color=colour, alpha=0.14, lw=0))
                pen.artists[name].set_path(region)
