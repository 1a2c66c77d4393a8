"""The panel for a descent: its controls and buttons, and the work that each one sets off."""

import inspect
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure

from gdutils.descent.advice import Advice, limits_for
from gdutils.descent.convergence import Descent, Verdict
from gdutils.descent.run import Run, run_to
from gdutils.descent.setup import Setup
from gdutils.descent.study import Study
from gdutils.figures.drawing import Pen, labels_for
from gdutils.figures.layout import RowLayout
from gdutils.figures.scene import Scene
from gdutils.figures.theme import RUN_STYLES
from gdutils.panels.caption import caption_html, caption_text
from gdutils.panels.live import Panel
from gdutils.panels.sliders import EtaSlider, StepSlider
from gdutils.panels.tools import Tools, start_slider
from gdutils.problem import Problem
from gdutils.support.arrays import InputError, as_count
from gdutils.support.progress import Work, finish, in_slices
from gdutils.support.text import counted, sketch, vector
from gdutils.update import Method, steps

SLICE = 0.25  # seconds of work between pictures of a slow run
SLOW_RUN = 0.15  # a run that takes longer than this waits for the eta slider's release
ADVICE_SLICE = 0.01  # seconds that the picture, or the next move, waits for advice
WORD_LINES = 4  # of a caption, which hold nearly every explanation
LONGEST_RUN = 100_000  # steps on the slider, where they cost next to nothing
SLIDER_NUMBERS = 5_000_000  # in the history at the slider's far end: 40 MB


class Explorer(Panel):
    """What `explore` returns. `eta` and `n_iters` are its sliders; `etas` has every rate's."""

    def __init__(
        self, problem: Problem, theta0: Any, eta: Any, n_iters: int, method: Method, window: Any,
        extras: dict[str, Any],
    ) -> None:  # fmt: skip
        self._method, self._extras = method, extras
        self._further = {name: c for name, c in extras.items() if isinstance(c, widgets.Widget)}
        setup = Setup(problem, theta0, eta, self._bound_method())
        most = LONGEST_RUN if setup.by_formula else max(10 * n_iters, 100)
        most = max(n_iters, min(most, SLIDER_NUMBERS // setup.start.size), 1)
        self._study, self._rates = Study(setup), setup.rates
        self._descent: Descent | None = Descent(setup, setup.rates.opening, most)
        self._run = finish(run_to(self._study, self._descent, n_iters))
        self.scene = Scene(Figure(layout=RowLayout()), [self._run], most, window)
        self.scene.follow(self._run)  # here a faulty predict raises, and later it is only shown

        values = zip(setup.rates.values(setup.rates.opening), setup.rates.labels, strict=True)
        self.etas = [EtaSlider(value, label) for value, label in values]
        self.eta = self.etas[0]
        self.n_iters = StepSlider(n_iters, most, ceiling=setup.most_advised)
        self._first_start, self._most = setup.start, most
        self.starts = self._start_sliders()
        self.tools = Tools(self.try_advice, self.keep, self.clear, self.starts)
        self.caption_lines = len(self._run.coefficients()) + (setup.start.size > 1) + WORD_LINES
        self._studied_for = self._choices()
        self._limits: tuple[tuple[float, ...], bool] | None = None
        self._spanned, self._advising = False, False
        rates = {f"eta{i or ''}": slider for i, slider in enumerate(self.etas)}
        controls = {**rates, "n_iters": self.n_iters, **self._further}
        super().__init__(self.scene.figure, self._follow, controls)
        self._users_own = list(self._further.values())
        self.children: list[widgets.Widget] = [*self.children, self.tools]
        for slider in self.starts:
            slider.observe(self.refresh, "value")
        self.refresh()

    @property
    def run(self) -> Run:
        """The run that is on screen, once the work on it is done."""
        self._require_open()
        self.finish()
        return self._run

    @property
    def caption(self) -> str:
        if self._advising:
            self.finish()
        return super().caption

    def keep(self) -> None:
        """Leave the present run on the plots. When the pens run out, the oldest goes."""
        with self.moving_together(), np.errstate(all="ignore"):
            run, kept = self.run, self.scene.kept
            if not self.error and (label := self._label()) not in kept:
                if len(kept) == len(RUN_STYLES):
                    self.scene.drop([next(iter(kept))])
                used = [pen.colour for pen in kept.values()]
                pen = Pen(*next(style for style in RUN_STYLES if style[0] not in used))
                pen.alone = False
                self.scene.keep(label, run, pen)

    def clear(self) -> None:
        """Remove the kept runs."""
        with self.moving_together():
            self.scene.drop(list(self.scene.kept))

    def try_advice(self) -> None:
        """Set the sliders to `run.retry`."""
        advice = self.run.advice
        if advice.eta is not None:
            with self.moving_together():
                for slider, rate in zip(self.etas, self._rates.values(advice.eta), strict=True):
                    slider.reach(rate)
                self.n_iters.reach(advice.n_iters)

    def close(self) -> None:
        super().close()
        self._run = self._descent = self._study = self.scene = None  # type: ignore[assignment]

    def _start_sliders(self) -> list[widgets.FloatSlider]:
        if self._first_start.size > 2:
            return []
        limits = self.scene.extent.limits()
        return list(map(start_slider, labels_for(self._run), self._first_start, *limits.T))

    def _bound_method(self) -> Method:
        if not self._extras:
            return self._method
        values = self._extras | {name: control.value for name, control in self._further.items()}
        try:
            inspect.signature(self._method).bind(None, None, None, **values)
        except TypeError as error:
            raise InputError(
                f"Further controls go to the method, which must take them: {error}."
            ) from None
        return partial(self._method, **values)

    def _choices(self) -> list[Any]:
        """Return the settings that a study depends on."""
        return [control.value for control in (*self.starts, *self._further.values())]

    def _follow(self, n_iters: int, **_: Any) -> Work[str]:
        """Descend as far as the sliders say and show it, and only then look for advice."""
        self._advising = False
        if self.n_iters.max > self._most:
            self._most = self.n_iters.max
            self.scene.count_steps(self._most)
        run = self._run = yield from self._descend(n_iters)
        self.scene.follow(run, self._next_step(n_iters))
        if self._has_played_out():
            self.n_iters.finish_playing()
        self._advising = True
        captions = iter([run.headline])  # once, and after that nothing new
        yield from in_slices(self._advise(run), ADVICE_SLICE, lambda: next(captions, ""))
        self._advising = False
        return run.explanation

    def _descend(self, n_iters: int) -> Work[Run]:
        """Take the steps. If that is slow, show them on the way, and wait for the next release."""
        began = perf_counter()
        descent = self._descent = self._descent_for_sliders()
        is_new = descent.history.taken == 0

        def show_progress() -> str:
            self._run = Run(self._study, descent.history, n_iters, Verdict("out_of_steps"))
            self.scene.follow(self._run)
            return f"Working: step {min(descent.history.taken, n_iters):,} of {n_iters:,}."

        run = yield from in_slices(run_to(self._study, descent, n_iters), SLICE, show_progress)
        is_slow = perf_counter() - began > SLOW_RUN
        if is_new or is_slow:
            for slider in (*(eta.slider for eta in self.etas), *self.starts):
                slider.continuous_update = not is_slow
        return run

    def _descent_for_sliders(self) -> Descent:
        """Reuse what has been measured and the steps already taken, as far as they still hold."""
        setup = self._study.setup
        eta = self._rates.eta_for([slider.value for slider in self.etas])
        if self._choices() != self._studied_for or self._run.is_outdated():
            start = np.array([slider.value for slider in self.starts] or setup.start)
            rates = setup.shaped(self._rates.opening)
            self._descent = None
            setup = Setup(setup.problem, setup.form.restore(start), rates, self._bound_method())
            self._study, self._studied_for = Study(setup), self._choices()
        if self._descent and np.array_equal(self._descent.history.eta, eta):
            return self._descent
        return Descent(setup, eta, self._most)

    def _next_step(self, n_iters: int) -> Any:
        """Return the theta after the last one shown, followed by the loss there."""
        if not self.starts or self._descent is None:
            return None
        history = self._descent.history
        with suppress(Exception):  # it shows once the count gets there
            list(self._descent.advance(n_iters + 1))
        if history.taken > n_iters:
            return np.append(history.thetas(n_iters + 1)[-1], history.losses(n_iters + 1)[-1])
        return None

    def _advise(self, run: Run) -> Work[None]:
        yield from run.work_out_advice()
        findings = yield from self._study.findings(run.outcome.eta)
        self._limits = (yield from limits_for(self._study, run.outcome.eta)), findings.local_limit

    def _after_showing(self) -> None:
        self.stop.layout.display = "none" if self._job is None or self._advising else "block"
        if self.error:  # a generator that has raised is dead
            self._descent, self._advising = None, False
        self.tools.clear.disabled = not self.scene.kept
        if self._job is None:
            self.tools.offer(Advice(None) if self.error else self._run.advice)
        if self._limits:
            (limits, exact), self._limits = self._limits, None
            for slider, limit in zip(self.etas, limits, strict=True):
                if not self._spanned:
                    slider.span(limit)
                slider.mark(limit, exact)
            self._spanned = True

    def _has_played_out(self) -> bool:
        return bool(self.error) or len(self._run.outcome.losses) <= self.n_iters.value

    def _label(self) -> str:
        rates, start = [slider.value for slider in self.etas], self._study.setup.start
        parts = [f"eta {vector(rates)}", counted(self.n_iters.value, "step")]
        parts += [f"{name} {sketch(control.value)}" for name, control in self._further.items()]
        if not np.array_equal(start, self._first_start):
            parts.append(f"from {vector(start)}")
        return ", ".join(parts)

    def _caption_html(self) -> str:
        return caption_html(self._run, self._caption)

    def _picture_caption(self, brief: bool = False) -> str:
        words = self._run.headline if brief and not self.error else self._caption
        return f"{caption_text(self._run, words)}\nShown for {self._settings()}."


def explore(
    problem: Problem,
    theta0: Any,
    eta: Any,
    n_iters: float,
    *,
    method: Method = steps,
    window: Any = None,
    **controls: Any,
) -> Explorer:
    """Return a live panel for this descent. The first arguments are those of `descend`.

    `window` sets the limits of the path plot, and further `controls` go to the method.

    >>> from gdutils import LeastSquares
    >>> panel = explore(LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], eta=0.1, n_iters=50)
    >>> panel.eta.value = 0.2
    >>> panel.run.status
    'diverged'
    """
    with np.errstate(all="ignore"):
        return Explorer(
            problem, theta0, eta, as_count(n_iters, "n_iters"), method, window, controls
        )
