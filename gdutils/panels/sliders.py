"""The sliders for eta and the number of steps. Each is an exact box beside round notches."""

import asyncio
import math
import re
from bisect import bisect_right
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets

from gdutils.support.arrays import InputError, as_count, as_positive
from gdutils.support.progress import event_loop
from gdutils.support.style import RED
from gdutils.support.text import FULL_DIGITS, literal, round_numbers

NOTCHES = (10, 11, 12, 14, 16, 18, 20, 22, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90)
EVERY_COUNT = 20  # below which each count has a notch
BELOW_LIMIT, ABOVE_LIMIT = 2000, 5  # how far an eta slider reaches, as factors
NO_LIMIT = 100  # times the opening rate, which stands in for a limit that is not known
CATCH_UP = 0.25  # seconds after the last move of a slider
PLAY_INTERVAL = 80  # milliseconds


class ExactSlider(widgets.Box, widgets.ValueWidget):  # type: ignore[misc]
    """The slider moves `value` to a notch. The box sets it exactly."""

    value = traitlets.Any()

    def __init__(self, value: float, notches: list[Any], description: str) -> None:
        super().__init__(_dom_classes=["gd-row"])
        self.description, self._syncing, self._sliding = description, False, False
        self._catch_up: asyncio.TimerHandle | None = None
        self.box = widgets.Text(description=description, continuous_update=False)
        self.slider = widgets.IntSlider(readout=False)  # its value is a place among the notches
        self._labels = widgets.Label(layout={"display": "none"}).add_class("gd-notches")
        self.track = widgets.VBox([self.slider, self._labels], _dom_classes=["gd-track"])
        self.children = [self.box.add_class("gd-box"), self.track]
        self.notches = notches
        self.value = value
        self.set_notches(notches)
        self.slider.observe(self._slide, "value")
        self.box.observe(self._type, "value")

    @property
    def min(self) -> Any:
        return self.notches[0]

    @property
    def max(self) -> Any:
        return self.notches[-1]

    def set_notches(self, notches: list[Any]) -> None:
        """Give the slider another range, which must hold the present value."""
        self.notches = sorted(set(notches))
        self._syncing = True  # a new maximum may move the slider
        self._labels.value = " ".join(map(self.write, self.notches))  # for panel.js
        self.slider.max = len(self.notches) - 1
        self._show_value()

    def reach(self, value: Any) -> None:
        """Widen the range as far as `value`, where that is allowed, and go there."""
        raise NotImplementedError

    def read(self, text: str) -> Any:
        """Return the number that was typed, or raise ValueError."""
        raise NotImplementedError

    def write(self, value: Any) -> str:
        return literal(value, FULL_DIGITS)

    @traitlets.validate("value")
    def _within_range(self, proposal: Any) -> Any:
        if math.isnan(value := proposal["value"]):
            raise InputError(f"{self.description} must be a number, not NaN.")
        return type(self.max)(min(max(value, self.min), self.max))

    def notify_change(self, change: Any) -> None:
        super().notify_change(change)
        if change["name"] != "value":
            return
        if self._sliding and (loop := event_loop()):
            # The browser has filled the box in already, so its message need not delay the picture.
            if self._catch_up:
                self._catch_up.cancel()
            self._catch_up = loop.call_later(CATCH_UP, self._show_value)
        else:
            self._show_value()

    def _show_value(self) -> None:
        self._syncing = True
        self.slider.value = bisect_right(self.notches, self.value) - 1
        self.box.value = self.write(self.value)
        self._syncing = False

    def _slide(self, change: Any) -> None:
        if not self._syncing:
            self._sliding = True
            try:
                self.value = self.notches[change["new"]]
            finally:
                self._sliding = False

    def _type(self, change: Any) -> None:
        if self._syncing:
            return
        try:
            self.reach(self.read(change["new"].strip()))
            self._show_value()
        except (ValueError, OverflowError):
            self.box.value = ""  # the placeholder then says what is wanted


class EtaSlider(ExactSlider):
    """A logarithmic slider with the unstable part of its track marked."""

    def __init__(self, value: float, description: str) -> None:
        super().__init__(value, [value], description)
        self.box.placeholder = "e.g. 0.01"
        self.limit, self._about = math.inf, ""
        self._mark = widgets.HTML().add_class("gd-mark")
        self.track.children = [self.slider, self._mark, self._labels]
        self.span(math.inf)

    def span(self, limit: float) -> None:
        """Set the range to suit a limit."""
        top = limit if 0 < limit < math.inf else NO_LIMIT * self.value
        low, high = min(top / BELOW_LIMIT, self.value / 3), max(top * ABOVE_LIMIT, self.value * 2)
        self.set_notches([*round_numbers(low, high, NOTCHES), self.value])

    def reach(self, value: float) -> None:
        if not self.min <= value <= self.max:
            low, high = min(self.min, value / 2), max(self.max, value * 2)
            self.set_notches(round_numbers(low, high, NOTCHES))
            self.mark(self.limit, exact=not self._about)
        self.value = value

    def read(self, text: str) -> float:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise ValueError("a thousands comma or a decimal one?")
        value = float(text.replace(",", "."))
        if not 1e-300 < value < 1e300:
            raise ValueError("a rate is positive, with room for notches around it")
        return value

    def mark(self, limit: float, exact: bool = True) -> None:
        """Underline the track from `limit` on. A limit of 0 means that no value is stable."""
        self.limit, self._about = limit, "" if exact else "about "
        if limit == math.inf:
            self._mark.value = ""
            return
        stable = np.interp(limit, self.notches, np.linspace(0, 100, len(self.notches)))
        label = f"limit {self._about}{literal(limit)}" if limit else "other rates are too large"
        left, right = (label, "") if stable > 50 else ("", label)
        self._mark.value = (
            f'<div style="display: flex"><div style="width: {stable:.1f}%; direction: rtl; '
            f'padding: 3px 4px 0 0; box-sizing: border-box">{left}</div>'
            f'<div style="flex: 1; min-width: 0; border-top: 3px solid {RED}">{right}</div></div>'
        )


class StepSlider(ExactSlider):
    """Counts from 0 to `most`. A count that is typed may go on up to `ceiling`."""

    def __init__(self, value: int, most: int, play: bool = True, ceiling: int = 0) -> None:
        super().__init__(value, self._counts(most, value), "n_iters")
        self.box.placeholder = "e.g. 100"
        self._ceiling, self._paused_at = max(ceiling, most), -1
        # Play is only a clock in the browser: each tick moves the slider one notch.
        self.play = widgets.Play(value=1, max=10**9, interval=PLAY_INTERVAL, show_repeat=False)
        self.play.observe(self._tick, "value")
        self.play.observe(self._play_or_pause, "playing")
        self.step_button = widgets.Button(description="+1", tooltip="Take one more step")
        self.step_button.on_click(lambda _: setattr(self, "value", self.value + 1))
        if play:
            self.children = [*self.children, self.play, self.step_button.add_class("gd-step")]
            self.layout.flex = "1 1 460px"

    @staticmethod
    def _counts(most: int, value: int) -> list[int]:
        rounds = map(int, round_numbers(EVERY_COUNT, most, NOTCHES))
        return sorted({*range(min(EVERY_COUNT, most)), *rounds, value, most})

    def reach(self, value: int) -> None:
        if self.max < min(value, self._ceiling):
            self.set_notches(self._counts(min(value, self._ceiling), self.value))
        self.value = value

    def read(self, text: str) -> int:
        return as_count(float(re.sub(r"[, ](?=\d{3}\b)", "", text)), "n_iters")

    def write(self, value: int) -> str:
        return str(value)

    def _tick(self, change: Any) -> None:
        if change["new"] == 0:  # the stop button
            self.value, self.play.value = 0, 1
        elif 0 < change["old"] < change["new"]:
            notch = self.slider.value + change["new"] - change["old"]
            self.value = self.notches[min(notch, len(self.notches) - 1)]
            if self.value == self.max:
                self.finish_playing()

    def _play_or_pause(self, change: Any) -> None:
        """Play starts from 0, unless it is carrying on after a pause."""
        if not change["new"]:
            self._paused_at = self.value
        elif self.value != self._paused_at:
            self.value = 0

    def finish_playing(self) -> None:
        """Stop, and let the next Play start from the beginning."""
        self.play.playing = False
        self._paused_at = -1


def eta_slider(value: float, limit: float, description: str = "eta") -> EtaSlider:
    """Return a logarithmic slider for `live` that reaches past `limit` and marks it.

    >>> eta_slider(0.1, limit=0.18).value
    0.1
    """
    slider = EtaSlider(as_positive(value, "value").item(), description)
    slider.span(limit := as_positive(limit, "limit").item())
    slider.mark(limit)
    return slider


def step_slider(value: int, most: int, play: bool = True) -> StepSlider:
    """Return a slider for `live` that counts from 0 to `most`.

    `play` adds the buttons for Play and single step.

    >>> step_slider(10, most=1000).value
    10
    """
    count = as_count(value, "value")
    return StepSlider(count, as_count(most, "most", least=max(count, 1)), play)
