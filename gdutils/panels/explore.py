"""The panel for a descent: its controls and buttons, and the work that each one sets off."""

import copy
import inspect
import math
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import ipywidgets as widgets
import numpy as np

from gdutils.descent import Descent
from gdutils.figures.drawing import Trace
from gdutils.figures.scene import Scene
from gdutils.figures.svg import Layers
from gdutils.figures.theme import STYLES
from gdutils.panels import caption
from gdutils.panels.lifetime import cells_run
from gdutils.panels.panel import Panel
from gdutils.panels.sliders import EtaSlider, StepSlider, row_for, start_slider
from gdutils.problem import Problem
from gdutils.run import Run, run_to
from gdutils.setup import Setup
from gdutils.support.arrays import InputError, as_count
from gdutils.support.progress import Work, finish, in_slices
from gdutils.support.text import counted, literal, sketch, vector
from gdutils.update import Method, steps

SLOW_RUN = 0.15  # seconds: a run that takes longer waits for the eta slider's release
LONGEST_RUN = 100_000  # steps on the slider, where they cost next to nothing
SLIDER_NUMBERS = 5_000_000  # in the history at the slider's far end: 40 MB


class Explorer(Panel):
    """What `explore` returns. `eta` and `n_iters` are its sliders; `etas` has every rate's."""

    def __init__(
        self, setup_at: Callable[[Any], Setup], descent: Descent, scene: Scene, further: Any
    ) -> None:
        self._setup_at, self._further, self._held = setup_at, further, False
        self._descent: Descent | None = descent  # the steps so far, unless taking them failed
        self._run, self._setup = scene.plots[0].opening[0].run, descent.setup
        self._kept: list[tuple[Trace, dict[str, str]]] = []
        setup, count = self._setup, self._run.n_iters
        limits = self._exact_limits() or [math.inf] * len(setup.rates.labels)
        self.etas = list(
            map(EtaSlider, setup.rates.values(descent.eta), limits, setup.rates.labels)
        )
        self.eta = self.etas[0]
        most = LONGEST_RUN if setup.formula else max(10 * count, 100)
        most = max(count, min(most, SLIDER_NUMBERS // setup.start.size), 1)
        self.n_iters = StepSlider(count, most, ceiling=setup.most_steps)
        self.starts = list(map(start_slider, self._run.names, setup.start, scene.starts))
        rates = {f"eta{j or ''}": slider for j, slider in enumerate(self.etas)}
        super().__init__({**rates, "n_iters": self.n_iters, **further}, Layers(scene), "gd-explore")
        self.users_own, self._made_for = list(further.values()), self._choices()
        self._add_buttons()
        self.watch([*self.controls.values(), *self.starts])
        self.show(self._draw())

    @property
    def run(self) -> Run:
        """The run that is on screen, once the work on it is done."""
        self.finish()
        return self._run

    def keep(self) -> None:
        """Leave the present run on the plots. When the styles run out, the oldest goes."""
        run, settings = self.run, self._settings()
        if not self.error and all(settings != other for _, other in self._kept):
            self._kept = self._kept[1 - len(STYLES) :]
            used = [trace.colour for trace, _ in self._kept]
            style = next(style for style in STYLES if style[0] not in used)
            self._kept.append((Trace(run, "", *style), settings))
            self.refresh()

    def clear(self) -> None:
        """Remove the kept runs."""
        self.finish()
        self._kept = []
        self.refresh()

    def try_advice(self) -> None:
        """Set the sliders to `run.retry`."""
        if retry := finish(self.run.diagnose()).retry:
            self._held = True
            for slider, rate in zip(self.etas, self._setup.rates.values(retry[0]), strict=True):
                slider.value = rate
            self.n_iters.value, self._held = retry[1], False
            self.refresh()

    def refresh(self, _event: object = None) -> None:
        if not self._held:
            super().refresh()

    def follow(self) -> Work[str]:
        """Descend as far as the sliders say, from the steps already taken if they still hold."""
        began, count = perf_counter(), self.n_iters.value
        descent, self._descent = self._descent, None
        if self._choices() != self._made_for:
            start = np.array([slider.value for slider in self.starts] or self._setup.start)
            self._setup = self._setup_at(self._setup.form.restore(start))
            self._made_for, descent = self._choices(), None
            for slider in () if self._setup.formula else self.etas:
                slider.mark(math.inf)
        eta = self._setup.rates.eta_for([slider.value for slider in self.etas])
        if descent is None or (descent.eta != eta).any():
            descent = Descent(self._setup, eta, self.n_iters.max)
            self._run = yield from in_slices(run_to(descent, count))
            for slider in (*(rate.slider for rate in self.etas), *self.starts):
                slider.continuous_update = perf_counter() - began < SLOW_RUN
        elif count != self._run.n_iters:
            self._run = yield from in_slices(run_to(descent, count))
        self._descent = descent
        if self._run.steps < count:
            self.n_iters.finish_playing()
        return self._draw()

    def show(self, caption: str, failed: bool = False) -> None:
        super().show(caption, failed)
        found = None if failed or self._job else self._run.diagnosis
        self.why.disabled = failed or bool(found and found.limits)
        self.try_it.disabled = not (found and found.retry)
        self.try_it.description = (
            "Try it without rescaling" if found and found.rescale else "Try it"
        )
        self.clear_button.disabled = not self._kept
        for slider, limit in zip(self.etas, self._exact_limits(), strict=False):
            slider.mark(limit)

    def caption_html(self) -> str:
        return caption.for_the_page(self._run, self.caption)

    def caption_text(self, brief: bool = False) -> str:
        return caption.for_a_picture(self._run, self._run.headline if brief else self.caption)

    def close(self) -> None:
        super().close()
        for name in ("_run", "_descent", "_setup", "_setup_at", "_kept"):
            self.__dict__.pop(name, None)

    def _add_buttons(self) -> None:
        self.why = _button("Why?", "Rerun your functions", lambda: self.start(self._explain()))
        self.try_it = _button("Try it", "Set the sliders as advised", self.try_advice)
        self.keep_button = _button("Keep", "Leave this run on the plots", self.keep)
        self.clear_button = _button("Clear", "Remove the kept runs", self.clear)
        self.move = widgets.ToggleButton(description="Move the start")  # panel.css does the rest
        self.why.layout.display = "none" if self._setup.formula else "block"
        self.move.layout.display = "block" if self.starts else "none"
        groups = [self.why, self.try_it], [self.keep_button, self.clear_button, self.move]
        tools = widgets.Box([widgets.Box(group) for group in groups], _dom_classes=["gd-tools"])
        rows = [row_for("", slider) for slider in self.starts]
        self.children += (tools, widgets.Box(rows, _dom_classes=["gd-controls", "gd-starts"]))

    def _explain(self) -> Work[str]:
        """Work out why the run ended as it did, and where eta stops working."""
        yield from self.follow()  # in case that was still under way
        found = yield from in_slices(self._run.diagnose(with_limits=True))
        for slider, limit in zip(self.etas, found.limits, strict=True):
            slider.mark(limit, "about " if found.rough else "")
        return self._draw()

    def _draw(self) -> str:
        """Show the runs, each labelled with only what sets it apart, and return the caption."""
        run, now = self._run, self._settings() if self._kept else {}
        runs = [*self._kept, (Trace(run, "", "red" if run.status == "diverged" else "blue"), now)]
        differ = [key for key in now if any(settings[key] != now[key] for _, settings in runs)]
        traces = [t._replace(label=", ".join(own[key] for key in differ)) for t, own in runs]
        self.layers.scene.show(traces)
        return run.explanation if run.is_explained else run.summary

    def _exact_limits(self) -> tuple[float, ...]:
        exact = self._setup.formula
        return exact.limits(self._run.eta, self._setup.rates.members) if exact else ()

    def _choices(self) -> list[Any]:
        """Return all that the steps depend on, but for the rates."""
        return [cells_run(), *(c.value for c in (*self.starts, *self._further.values()))]

    def _settings(self) -> dict[str, str]:
        settings = {s.description: f"{s.description} {literal(s.value)}" for s in self.etas}
        settings |= {name: f"{name} {sketch(c.value)}" for name, c in self._further.items()}
        start = f"from {vector(self._setup.start)}"
        return settings | {"theta0": start, "n_iters": counted(self.n_iters.value, "step")}


def _button(text: str, tip: str, action: Callable[[], None]) -> widgets.Button:
    button = widgets.Button(description=text, tooltip=tip)
    button.on_click(lambda _: action())
    return button


def explore(
    problem: Problem,
    theta0: Any,
    eta: Any,
    n_iters: float,
    *,
    method: Method = steps,
    plots: Any = None,
    window: Any = None,
    **controls: Any,
) -> Explorer:
    """Return a live panel for this descent. The first arguments are those of `descend`.

    `plots` and `window` are those of `plot`, and further `controls` go to the method.

    >>> from gdutils import LeastSquares
    >>> panel = explore(LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], eta=0.1, n_iters=50)
    >>> panel.eta.value = 0.2
    >>> panel.run.status
    'diverged'
    """
    further = {name: c for name, c in controls.items() if isinstance(c, widgets.Widget)}
    eta, count = copy.deepcopy(eta), as_count(n_iters, "n_iters")
    try:
        if controls:
            inspect.signature(method).bind(None, None, None, **controls)
    except TypeError as error:
        raise InputError(f"The method must take the further controls: {error}.") from None

    def setup_at(start: Any) -> Setup:
        values = controls | {name: control.value for name, control in further.items()}
        return Setup(problem, start, eta, partial(method, **values) if values else method)

    with np.errstate(all="ignore"):
        setup = setup_at(theta0)
        descent = Descent(setup, setup.rates.opening, max(count, LONGEST_RUN))
        scene = Scene([Trace(finish(run_to(descent, count)))], plots, window)
        return Explorer(setup_at, descent, scene, further)
