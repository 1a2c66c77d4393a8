"""Widgets that all show the same descent, each built in its own way. They run in the kernel."""

from collections.abc import Callable
from typing import Any

import bqplot
import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np

import gdutils as gd
from gdutils.support.arrays import Array

x, y = gd.quadratic_data()
PROBLEM = gd.LeastSquares.polynomial(x, y)
ETA, START = 5e-5, np.ones(3)
HURRIED = 33  # milliseconds between frames: faster than the lessons play, to load the panel


def loop(eta: float, n_iters: int = 1000) -> tuple[Array, Array]:
    X, thetas, losses = PROBLEM.X, [START], []
    for _ in range(n_iters):
        residuals = X @ thetas[-1] - y
        losses.append(residuals @ residuals / len(y))
        thetas.append(thetas[-1] - eta * 2 * X.T @ residuals / len(y))
    return np.array(thetas), np.array(losses)


def slider() -> Any:
    return widgets.FloatLogSlider(ETA, min=np.log10(ETA) - 2, max=np.log10(ETA) + 1, step=0.01)


def floor() -> Any:
    eta, label = slider(), widgets.Label("start")
    eta.observe(lambda change: setattr(label, "value", f"{change.new}"), "value")
    return widgets.VBox([eta, label])


def floor_playing(interval: int) -> Any:
    play, label = widgets.Play(max=10**6, interval=interval), widgets.Label()
    play.observe(lambda change: setattr(label, "value", f"{change.new}"), "value")
    return widgets.VBox([play, label])


def panel(n_iters: int = 1000) -> Any:
    explorer = gd.explore(PROBLEM, START, ETA, n_iters)
    np.testing.assert_allclose(explorer.run.thetas, loop(ETA, n_iters)[0], rtol=1e-7, atol=1e-7)
    return explorer


def panel_hurried() -> Any:
    explorer = panel()
    explorer.n_iters.play.interval = HURRIED
    return explorer


def logistic(kept: int = 0) -> Any:
    random = np.random.default_rng(0)
    inputs = random.normal(size=(300, 2))
    labels = 1.0 * (inputs @ [1, 2] + random.logistic(size=300) > 0)
    X = np.column_stack([np.ones(300), inputs])

    def loss(theta: Array) -> Any:
        scores = X @ theta
        return np.mean(np.logaddexp(0, scores) - labels * scores)

    problem = gd.Problem(
        loss,
        lambda theta: X.T @ (1 / (1 + np.exp(-X @ theta)) - labels) / 300,
        data=(inputs, labels),
        predict=lambda theta, rows: 1 / (1 + np.exp(-theta[0] - rows @ theta[1:])),
    )
    explorer = gd.explore(problem, np.zeros(3), 0.5, 300)
    for eta in (0.01, 0.05, 2)[:kept]:
        explorer.eta.value = eta
        explorer.keep()
    explorer.eta.value = 0.5
    return explorer


def interact() -> Any:
    def draw(eta: float) -> None:
        thetas, losses = loop(eta)
        _, (fit, loss, traces) = plt.subplots(1, 3, figsize=(12, 3.5))
        fit.plot(x, y, ".", x, PROBLEM.X @ thetas[-1])
        loss.semilogy(losses)
        traces.plot(thetas)
        plt.show()

    return widgets.interactive(draw, eta=slider())


def with_bqplot() -> Any:
    def plot(across: Any) -> tuple[Any, Any]:
        scales = {"x": bqplot.LinearScale(), "y": bqplot.LinearScale()}
        lines = bqplot.Lines(x=across, y=0 * across, scales=scales)
        axes = [bqplot.Axis(scale=scales["x"]), bqplot.Axis(scale=scales["y"], side="left")]
        size = {"width": "300px", "height": "270px"}
        return lines, bqplot.Figure(marks=[lines], axes=axes, layout=size)

    lines, figures = zip(*map(plot, (x, np.arange(1000), np.arange(1001))), strict=True)
    eta = slider()

    def draw(_: object) -> None:
        thetas, losses = loop(eta.value)
        lines[0].y, lines[1].y = np.array([y, PROBLEM.X @ thetas[-1]]), np.log10(losses)
        lines[2].y = thetas.T

    eta.observe(draw, "value")
    draw(None)
    return widgets.VBox([eta, widgets.HBox(figures)])


BUILDERS: dict[str, Callable[[], Any]] = {
    "floor": floor,
    "panel": panel,
    "panel_100k": lambda: panel(100_000),
    "panel_11": lambda: gd.explore(gd.LeastSquares(*gd.linear_data()), np.zeros(11), 0.1, 1000),
    "panel_two_rates": lambda: gd.explore(PROBLEM, START, [0.05, ETA, ETA], 1000),
    "panel_line": lambda: gd.explore(gd.LeastSquares(x, y), [0, 0], 0.01, 1000),
    "panel_logistic": logistic,
    "panel_kept": lambda: logistic(kept=3),
    "with_bqplot": with_bqplot,
    "interact": interact,
    "floor_playing": lambda: floor_playing(gd.step_slider(0, 1).play.interval),
    "floor_hurried": lambda: floor_playing(HURRIED),
    "panel_hurried": panel_hurried,
}


def show(name: str) -> Any:
    return BUILDERS[name]().add_class(name)
