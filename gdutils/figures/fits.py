"""Pictures of what a model predicts: a curve, regions, or predicted against actual."""

from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np

from gdutils.figures.drawing import Axis, Drawing, Label, Mark, Plot, Trace, outlines, padded
from gdutils.problem import Model, Problem
from gdutils.run import Run
from gdutils.support.arrays import Array, InputError
from gdutils.support.parameters import returned_numbers
from gdutils.support.text import literal

MOST_POINTS, MOST_MOVING = 1000, 100  # samples that are drawn once, and in every frame
CURVE_POINTS, GRID_SIDE = 80, 48
OVERHANG = 0.02  # of the plot: a grid reaches this far beyond it, so that its edge is out of sight
EARLIER = (0, 1, 3, 10, 30, 100, 1000, 10_000)  # steps whose curves stay, if they stand apart
APART = 0.09  # of the plot's height: room for a label between two curves
SURE = 0.8  # the lead over the next class at which a region darkens: a chance of 0.9 to 0.1
CLASSES: list[tuple[str, Literal["dots", "squares"]]] = [
    ("pink", "squares"), ("green", "dots"), ("grey", "squares"), ("violet", "dots"),
    ("orange", "squares"),
]  # fmt: skip


class FitPlot(Plot):
    """A sample of the data, and the model's predictions for some `rows` like theirs."""

    title = "The fit"
    rows: Array

    def __init__(self, opening: Sequence[Trace], large: bool, most: int = MOST_POINTS) -> None:
        super().__init__(opening, large)
        self.model = model = cast(Model, self.problem.model)
        count, self.varying = len(model.target.values), _varying(model)
        chosen = np.random.default_rng(0).choice(count, min(count, most), replace=False)
        self.rows, self.actual = model.inputs.values[chosen], model.target.values[chosen, 0]
        self.points = self.rows.reshape(len(chosen), -1)[:, self.varying].T
        self.names = [model.inputs.names[j] for j in self.varying]

    def rows_with(self, *columns: Array) -> Array:
        """Return rows like the data's, with new values in the columns that vary."""
        rows = np.repeat(self.rows[:1], columns[0].size, axis=0)
        rows.reshape(len(rows), -1)[:, self.varying] = np.transpose([c.ravel() for c in columns])
        return rows

    def predict(self, run: Run, step: int = -1) -> Array:
        """Return a number for each row, or a column of scores for each class."""
        model, count = self.model, len(self.rows)
        result = model.predict(run.setup.form.restore(run.path[step]), self.rows.copy())
        if model.classes and np.asarray(result).dtype.kind in "OU":
            result = np.reshape(result, (-1, 1)) == np.array(model.classes)
        values = returned_numbers(result, "predict")
        if values.size == count:
            return values.ravel()
        if values.shape != (count, len(np.unique(model.target.values))):
            raise InputError(
                "predict(theta, x) must return one number for each row of x, or a column for each "
                f"class. For x of shape {self.rows.shape} it returned shape {values.shape}."
            )
        return values

    def values(self, run: Run, step: int = -1) -> Array:
        """Return one prediction for each row: of several scores, the class that has the highest."""
        values = self.predict(run, step)
        return values if values.ndim == 1 else np.unique(self.model.target.values)[values.argmax(1)]

    def value_axis(self, name: str) -> Axis:
        """Hold the data, and the first predictions as far as twice its range below it."""
        low, high = padded(self.actual, 0.05)
        first = np.fmin.reduce([*self.values(self.opening[0].run, 0), low])
        return Axis(*padded([max(first, 3 * low - 2 * high), high], 0.05), name)

    def named(self, trace: Trace, x: Array, y: Array) -> Label:
        """Name a run at its last point on the plot, or say that it has none."""
        seen = np.flatnonzero(self.holds(x, y))
        if len(seen) > 1:
            return Label(x[seen[-1]], y[seen[-1]], trace.label, trace.colour, "below")
        return Label(
            np.mean(self.x[:2]), np.mean(self.y[:2]), trace.noting("off the chart"), trace.colour
        )


class CurvePlot(FitPlot):
    """One input. A run that is alone leaves faint curves from earlier steps."""

    def __init__(self, opening: Sequence[Trace], large: bool) -> None:
        super().__init__(opening, large)
        self.x = Axis(*padded(self.points, 0.04), self.names[0])
        self.grid = np.linspace(self.x.low, self.x.high, CURVE_POINTS)
        self.rows = self.rows_with(self.grid)
        self.y = self.value_axis(self.model.target.names[0])
        size = (9 if len(self.actual) <= MOST_MOVING else 5) * (1 if large else 0.7)
        self.backdrop = [Mark("dots", self.points[0], self.actual, "grey", size, 0.5)]

    def draw(self, trace: Trace, alone: bool) -> Drawing:
        curves = {trace.run.steps: self.values(trace.run)}
        for step in (step for step in EARLIER if step < trace.run.steps and alone and self.large):
            curve = self.values(trace.run, step)
            if self._gaps(curve, [*curves.values()]).max() > APART:
                curves[step] = curve
        last, drawing = curves[trace.run.steps], Drawing()
        for step, curve in list(curves.items())[1:]:
            at = self._gaps(curve, [c for c in curves.values() if c is not curve]).argmax()
            label = Label(self.grid[at], curve[at], f"step {step:,}", "grey", "above")
            drawing += [trace.line(self.grid, curve, 1, 0.45), label]
        return [*drawing, trace.line(self.grid, last), self.named(trace, self.grid, last)]

    def _gaps(self, curve: Array, others: list[Array]) -> Any:
        """Return how far a curve is from the nearest of the others, where it is on the plot."""
        gaps = np.abs(curve - others).min(axis=0) / (self.y.high - self.y.low)
        return np.where((curve > self.y.low) & (curve < self.y.high), gaps, 0)


class RegionPlot(FitPlot):
    """Two inputs and a few classes. Each class has the region where it is predicted."""

    title = "The decision"
    ruled = False

    def __init__(self, opening: Sequence[Trace], large: bool) -> None:
        super().__init__(opening, large)
        limits = [padded(column, 0.1) for column in self.points]
        self.x, self.y = (Axis(*ends, name) for ends, name in zip(limits, self.names, strict=True))
        self.grid = [np.linspace(*padded(ends, OVERHANG), GRID_SIDE) for ends in limits]
        self.rows = self.rows_with(*np.meshgrid(*self.grid))
        self.classes, target = np.unique(self.model.target.values), self.model.target.names[0]
        names = self.model.classes or [f"{target} = {literal(value)}" for value in self.classes]
        for value, name, (colour, shape) in zip(self.classes, names, CLASSES, strict=False):
            x, y = self.points[:, self.actual == value]
            self.backdrop.append(Mark(shape, x, y, colour, 6 if large else 4, 0.85))
            if len(y) and np.median(y) > np.median(self.points[1]):
                self.backdrop.append(Label(x[y.argmax()], y.max(), name, colour, "above"))
            elif len(y):
                self.backdrop.append(Label(x[y.argmin()], y.min(), name, colour, "below"))

    def draw(self, trace: Trace, alone: bool) -> Drawing:
        leads, drawing, borders = self._leads(trace.run), Drawing(), []
        for lead, (colour, _) in zip(leads, CLASSES, strict=False):
            edges = outlines(self.grid, lead.reshape(GRID_SIDE, GRID_SIDE), [0, SURE])
            borders.append(edges[0])
            if not trace.dashes:  # only one run's regions can be told apart
                drawing += [Mark("fill", x, y, colour, 0, 0.07) for x, y in edges]
        gap = np.full((2, 1), np.nan)
        x, y = np.hstack([part for border in borders[1:] for part in (border, gap)])
        seen = self.holds(x, y)
        if seen.any():
            end = np.where(seen, x, -np.inf).argmax()
            drawing.append(Label(x[end], y[end], trace.label, trace.colour))
        return [*drawing, trace.line(x, y)]

    def _leads(self, run: Run) -> list[Array]:
        """Return each class's lead over the best of the others, at each point of the grid."""
        scores = self.predict(run).T
        if scores.ndim == 1:  # the nearest class wins, so between 0 and 1 the border is at 0.5
            scores = -np.abs(scores - self.classes[:, None]) / np.diff(self.classes).min()
            scores = 1.0 * (scores == 0) if (scores.max(axis=0) == 0).all() else scores
        return [own - np.delete(scores, j, axis=0).max(axis=0) for j, own in enumerate(scores)]


class PredictionPlot(FitPlot):
    """Any other data. A perfect fit lies on the diagonal."""

    def __init__(self, opening: Sequence[Trace], large: bool) -> None:
        super().__init__(opening, large, MOST_MOVING)
        some = f", in {len(self.actual)} rows" * (len(self.actual) < len(self.model.target.values))
        low, high = ends = np.array(padded(self.actual, 0.08))
        self.x = Axis(low, high, f"actual {self.model.target.names[0]}{some}")
        self.y = self.value_axis("predicted")
        diagonal = Mark("line", ends, ends, "grey", 1, dashes=(2, 3))
        self.backdrop = [diagonal, Label(low, low, "perfect fit", "grey", "below")]

    def draw(self, trace: Trace, alone: bool) -> Drawing:
        order = self.actual.argsort()
        x, y = self.actual[order], self.values(trace.run)[order]
        return [Mark("dots", x, y, trace.colour, 6, 0.7), self.named(trace, x, y)]


def fit_plot_for(problem: Problem) -> type[FitPlot]:
    """Return the picture that suits a problem's data."""
    model = cast(Model, problem.model)
    if (inputs := len(_varying(model))) != 2:
        return CurvePlot if inputs == 1 else PredictionPlot
    values = np.unique(model.target.values)
    could_be_labels = not (model.is_linear or (values % 1).any())
    is_few = 2 <= len(values) <= (len(CLASSES) if could_be_labels else 2)
    return RegionPlot if is_few else PredictionPlot


def _varying(model: Model) -> Any:
    """Return the columns that are inputs. A column of ones is not."""
    columns = model.inputs.values.reshape(len(model.inputs.values), -1)
    return np.flatnonzero((columns != columns[0]).any(axis=0)) if columns.shape[1] > 1 else [0]
