"""The panel for one descent: sliders for eta and the steps, and three linked plots."""

import math
import re
from time import perf_counter
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from gdutils.checking.report import Check, as_html
from gdutils.descent.history import TOL, Trail
from gdutils.descent.run import Run
from gdutils.figures import plots
from gdutils.figures.extent import Landscape
from gdutils.panels.live import Job, Panel, stripe
from gdutils.panels.sliders import EtaSlider, StepSlider
from gdutils.problem import LeastSquares, Problem
from gdutils.support.arrays import Array, as_count
from gdutils.update import Method, steps

SLICE = 0.25  # seconds of work between pictures of a slow run
SLOW = 0.15  # a run that takes longer than this waits for the eta slider's release
COLOURS = {"converged": "#009E73", "out_of_steps": "#E69F00", "diverged": plots.RED}


class Explorer(Panel):
    """What `explore` returns. `eta` and `n_iters` are its sliders; `etas` has every rate's."""

    caption_height = "10.4em"

    def __init__(
        self, problem: Problem, theta0: Any, eta: Any, n_iters: int, method: Method
    ) -> None:
        trail = Trail(problem, theta0, eta, n_iters, TOL, method)
        most = max(10 * n_iters, 100)
        if trail.plain and isinstance(problem, LeastSquares):
            most = 100_000
        self._most = max(n_iters, min(most, 5_000_000 // trail.start.size))  # 40 MB of history
        self._problem, self._start, self._method = problem, trail.start, method
        self._trail: Trail | None = Trail(problem, theta0, eta, self._most, TOL, method)
        self._trail.advance(n_iters, deadline=perf_counter() + 0.1)
        self._run = Run(self._trail, min(n_iters, self._trail.taken))
        with np.errstate(all="ignore"):
            land = Landscape(self._trail)
            figure = self._draw(land)
            self._groups = _groups(trail)
            self.etas = [self._slider(name, trail, land) for name in self._groups]
        self.eta, self.n_iters = self.etas[0], StepSlider(n_iters, self._most)
        controls = {f"eta{i or ''}": slider for i, slider in enumerate(self.etas)}
        super().__init__(figure, self._follow, {**controls, "n_iters": self.n_iters})
        self._opening_rates, self._opening_eta = [s.value for s in self.etas], trail.eta
        self._rates = self._opening_rates
        self._check: Check | None = None
        with np.errstate(all="ignore"):
            self._mark_limits(trail.eta)
        self.refresh()

    @property
    def run(self) -> Run:
        """The run that is on screen, once the work on it is done."""
        self.finish()
        return self._run

    def _draw(self, land: Landscape) -> Figure:
        problem, names = self._problem, self._run.names
        fixed_margins = {"figure.constrained_layout.use": False}  # they are quicker
        with matplotlib.style.context(["default", "gdutils.lesson", fixed_margins]):
            figure = Figure(figsize=(12, 3.5))
            axes = list(figure.subplots(1, 2 + isinstance(problem, LeastSquares)))
            figure.subplots_adjust(left=0.07, right=0.98, bottom=0.17, top=0.9, wspace=0.33)
            self.plots: list[plots.Plot] = []
            if isinstance(problem, LeastSquares):
                fit = plots.CurvePlot if problem.curve else plots.PredictionPlot
                self.plots.append(fit(axes[0], problem, self._start))
            self.plots.append(plots.LossPlot(axes[-2], land, self._most))
            if len(names) <= 2:
                labels = list(names)
                if isinstance(problem, LeastSquares):
                    first = int(problem.intercept)
                    labels[first:] = [f"weight of {name}" for name in names[first:]]
                self.plots.append(plots.PathPlot(axes[-1], land, labels))
            else:
                self.plots.append(plots.TracePlot(axes[-1], land, self._most))
        return figure

    def _slider(self, name: str, trail: Trail, land: Landscape) -> EtaSlider:
        problem, members = self._problem, self._groups[name]
        rates = np.broadcast_to(trail.eta, self._start.shape).ravel()
        value = float(rates[members].max())
        limit = 2 * value / land.steepest if land.steepest else math.inf
        note = "limit" if trail.plain else "plain limit"
        if not isinstance(problem, LeastSquares):
            note += " at the start ≈"
        elif len(self._groups) > 1:
            limit = _limit(problem, np.full(len(rates), 1e-300), members)
        return EtaSlider(value, limit, name, note)

    def _mark_limits(self, eta: Array) -> None:
        """With several rates, each one's limit depends on the others."""
        if len(self.etas) > 1 and isinstance(self._problem, LeastSquares):
            for slider, members in zip(self.etas, self._groups.values(), strict=True):
                slider.mark_limit(_limit(self._problem, eta, members))

    def _follow(self, n_iters: int, **sliders: float) -> Job:
        """Descend as far as the sliders say, reusing the steps already taken at these rates."""
        rates, trail, began = list(sliders.values()), self._trail, perf_counter()
        if trail is None or rates != self._rates:
            self._trail = trail = None  # free the old history first
            eta = self._eta_for(rates)
            self._mark_limits(eta)
            trail = Trail(self._problem, self._start, eta, self._most, TOL, self._method)
        fresh, done, trail.check_at_start = trail.taken == 0, False, self._check
        while not done:
            self._trail = None  # an error or an interrupt ends a generator for good
            done = trail.advance(n_iters, deadline=perf_counter() + SLICE)
            self._trail, self._rates = trail, rates
            self._run = Run(trail, n_iters if done else trail.taken)
            rows = plots.rows_to_draw(self._run)
            for plot in self.plots:
                plot.show(self._run, rows)
            if not done:
                yield f"Working: step {trail.taken:,} of {n_iters:,}."
        slow = perf_counter() - began > SLOW
        if fresh or slow:
            for slider in self.etas:
                slider.continuous_update = not slow
        if n_iters > trail.taken:
            self.n_iters.finish_playing()
        caption, self._check = self._run.explanation, trail.check_at_start
        advised = re.search(r"n_iters = ([\d,]+)\.$", caption)
        if advised and int(advised[1].replace(",", "")) > self._most:
            caption += " That is beyond this slider: put it in the call to explore."
        return caption

    def _eta_for(self, rates: list[float]) -> Array:
        eta = self._opening_eta.copy()
        if len(rates) == 1:
            return np.asarray(eta / self._opening_rates[0] * rates[0])
        for rate, members in zip(rates, self._groups.values(), strict=True):
            eta.flat[members] = rate
        return eta

    def _decorate(self, caption: str) -> str:
        names = self._run.names[: plots.MOST_TRACES]
        colours = plots.trace_colours(len(self._run.names)) if len(names) > 2 else []
        keys = [f'<span style="color: {colour}">■</span> ' for colour in colours] or [""] * 2
        heads = [key + as_html(plots.short(name)) for key, name in zip(keys, names, strict=False)]
        digits = 6 if len(names) <= 6 else 4
        lines = [["", *heads]] * (len(names) > 1) + [
            [
                title,
                *(
                    f"{value:.{digits if abs(value) < 1e9 else 2}g}"
                    for value in values[: len(names)]
                ),
            ]
            for title, values in self._run.coefficients().items()
        ]
        cells = "".join(f"<div>{cell}</div>" for line in lines for cell in line)
        return (
            f'<div style="display: grid; grid-template-columns: 8.5em repeat({len(names)}, '
            "minmax(max-content, 8em)); column-gap: 6px; white-space: nowrap; font-size: 13px; "
            f'margin: 0 0 6px 13px">{cells}</div>'
            f'<div style="{stripe(COLOURS[self._run.status])}">{caption}</div>'
        )

    def _still_caption(self) -> str:
        shown = zip(
            self._run.names[: plots.MOST_TRACES], self._run.coefficients()["theta"], strict=False
        )
        theta = ", ".join(f"{plots.short(name)} = {value:.4g}" for name, value in shown)
        return f"{theta}\n{self.caption}"


def _groups(trail: Trail) -> dict[str, list[int]]:
    """Name each eta slider, and list the parameters that it moves."""
    rates, everyone = trail.eta.ravel(), list(range(trail.start.size))
    if rates.size == 1:
        return {"eta": everyone}
    has_bias = not isinstance(trail.problem, LeastSquares) or trail.problem.intercept
    if has_bias and (rates[1:] == rates[1]).all():
        if isinstance(trail.problem, LeastSquares):
            return {"eta, bias": [0], "eta, weights": everyone[1:]}
        if rates.size > 2:
            return {"eta[0]": [0], "eta[1:]": everyone[1:]}
    if rates.size <= 6:
        return {f"eta[{j}]": [j] for j in everyone}
    return {"largest eta": everyone}  # the rates keep their proportions


def _limit(problem: LeastSquares, eta: Array, members: list[int]) -> float:
    """Return the largest stable rate for some parameters while the others keep theirs.

    Descent is stable while R diag(eta) R' has all its eigenvalues below 1.
    """
    others = np.delete(problem.R * np.sqrt(eta), members, axis=1)
    try:
        room = np.linalg.cholesky(np.eye(len(others)) - others @ others.T)
    except np.linalg.LinAlgError:
        return 0.0
    return float(1 / np.linalg.norm(np.linalg.solve(room, problem.R[:, members]), 2) ** 2)


def explore(
    problem: Problem, theta0: Any, eta: Any, n_iters: float, *, method: Method = steps
) -> Explorer:
    """Return a live panel for this descent. The arguments are those of `descend`.

    >>> panel = explore(LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], eta=0.1, n_iters=50)
    >>> panel.eta.value = 0.2
    >>> panel.run.status
    'diverged'
    """
    return Explorer(problem, theta0, eta, as_count(n_iters, "n_iters"), method)
