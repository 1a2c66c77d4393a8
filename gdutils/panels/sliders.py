"""The sliders for eta, the count and the start. The first two are an exact box beside notches."""

import asyncio
import math
import re
from bisect import bisect_left, bisect_right
from typing import Any

import ipywidgets as widgets
import traitlets

from gdutils.panels.lifetime import event_loop
from gdutils.support.arrays import InputError, as_count, as_positive
from gdutils.support.style import as_html
from gdutils.support.text import FULL_DIGITS, literal, round_numbers, rounded

NOTCHES = (10, 11, 12, 14, 16, 18, 20, 22, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90)
EVERY_COUNT = 20  # below which each count has a notch
BELOW_LIMIT, ABOVE_LIMIT = 2000, 5  # how far an eta slider reaches, as factors
NO_LIMIT = 40  # times the opening rate, which stands in for a limit that is not known
RATES = 1e-300, 1e300  # these leave room for notches around a rate
START_NOTCHES = 50  # at least
MOST_DECIMALS = 5  # beyond which a readout has room only for scientific notation
CATCH_UP = 0.25  # seconds after the last move of a slider
PLAY_INTERVAL = 80  # milliseconds


class ExactSlider(widgets.Box, widgets.ValueWidget):  # type: ignore[misc]
    """The slider moves `value` to a notch. A value that is typed or set gets a notch of its own."""

    value = traitlets.Any()

    def __init__(self, value: float, usual: list[Any], description: str) -> None:
        super().__init__(_dom_classes=["gd-row"])
        self.description, self._usual, self.notches = description, usual, usual
        self._syncing = self._sliding = False
        self._catch_up: asyncio.TimerHandle | None = None
        self.box = widgets.Text(description=description, continuous_update=False)
        self.slider = widgets.IntSlider(readout=False)  # its value is a place among the notches
        self._labels = widgets.Label(_dom_classes=["gd-notches"])  # for panel.js
        self.red = widgets.HTML(_dom_classes=["gd-mark"])
        self.refusal = widgets.HTML(_dom_classes=["gd-refusal"])
        track = widgets.VBox([self.slider, self.red, self._labels], _dom_classes=["gd-track"])
        self.children = [self.box, track, self.refusal]
        self.value = value
        self.slider.observe(self._slide, "value")
        self.box.observe(self._type, "value")

    @property
    def min(self) -> Any:
        return self.notches[0]

    @property
    def max(self) -> Any:
        return self.notches[-1]

    def notches_for(self, value: Any) -> list[Any]:
        """Return the notches that a value beyond the usual ones adds."""
        raise NotImplementedError

    def write(self, value: Any) -> str:
        return str(value) if isinstance(value, int) else literal(value, FULL_DIGITS)

    def notify_change(self, change: Any) -> None:
        if change["name"] == "value" and not self._sliding:
            self._lay_notches()
        super().notify_change(change)

    def _lay_notches(self) -> None:
        beyond = not self._usual[0] <= self.value <= self._usual[-1]
        further = self.notches_for(self.value) if beyond else []
        self.notches = sorted({*self._usual, *further, self.value})
        self._syncing = True  # a new maximum may move the slider
        self._labels.value = " ".join(map(self.write, self.notches))
        self.slider.max = len(self.notches) - 1
        self._show_value()

    def _show_value(self) -> None:
        self._syncing = True
        self.slider.value = bisect_left(self.notches, self.value)
        self.box.value, self.refusal.value = self.write(self.value), ""
        self._syncing = False

    def _slide(self, change: Any) -> None:
        if self._syncing:
            return
        self._sliding = True  # the notches stay as they are under the hand
        try:
            self.value = self.notches[change["new"]]
        finally:
            self._sliding = False
        if self._catch_up:
            self._catch_up.cancel()
        if loop := event_loop():  # the browser has filled the box in, so the picture need not wait
            self._catch_up = loop.call_later(CATCH_UP, self._show_value)
        else:
            self._show_value()

    def _type(self, change: Any) -> None:
        if self._syncing:
            return
        refusal = ""
        try:
            self.value = self.read(change["new"].strip())
        except InputError as error:
            refusal = f'<span role="alert">{as_html(str(error))}</span>'
        self._show_value()
        self.refusal.value = refusal

    def read(self, text: str) -> float:
        """Return the number that was typed, which may be a fraction or have a decimal comma."""
        top, slash, bottom = text.replace(",", ".").replace("−", "-").partition("/")
        try:
            return float(top) / (float(bottom) if slash else 1)
        except (ValueError, ZeroDivisionError):
            raise InputError(f"{self.description} must be a number, not {text!r:.30}.") from None


class EtaSlider(ExactSlider):
    """A logarithmic slider with the unstable part of its track marked."""

    def __init__(self, value: float, limit: float, description: str) -> None:
        self.limit, self._about = limit, ""
        top = limit if 0 < limit < math.inf else NO_LIMIT * value
        low, high = min(top / BELOW_LIMIT, value / 3), max(top * ABOVE_LIMIT, value * 2)
        super().__init__(value, round_numbers(low, high, NOTCHES), description)

    @traitlets.validate("value")
    def _is_a_rate(self, proposal: Any) -> float:
        rate = as_positive(proposal["value"], self.description).item()
        if not RATES[0] < rate < RATES[1]:
            raise InputError(f"{self.description} must lie between {RATES[0]} and {RATES[1]}.")
        return rate

    def read(self, text: str) -> float:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise InputError(f"Is {text} {text.replace(',', '.')} or {text.replace(',', '')}?")
        return super().read(text)

    def notches_for(self, value: float) -> list[float]:
        return round_numbers(value / ABOVE_LIMIT, value * ABOVE_LIMIT, NOTCHES)

    def mark(self, limit: float, about: str = "") -> None:
        """Colour the track from `limit` on. A limit of 0 means that no value is stable."""
        self.limit, self._about = limit, about
        # Halfway between two notches, so that the handle is clearly on one side.
        stable = (bisect_left(self.notches, limit) - 0.5) / (len(self.notches) - 1)
        label = f"limit {about}{literal(limit)}" if limit else "no rate is stable"
        mark = f'<div style="margin-left:{min(max(stable, 0), 1):.1%}"><i>{label}</i></div>'
        self.red.value = mark if limit < math.inf else ""

    def _lay_notches(self) -> None:
        super()._lay_notches()
        self.mark(self.limit, self._about)


class StepSlider(ExactSlider):
    """Counts from 0 to `most`. A count that is typed or set may go on up to `ceiling`."""

    def __init__(self, value: int, most: int, play: bool = True, ceiling: int = 0) -> None:
        self._ceiling, self._paused = max(ceiling, most), False
        super().__init__(value, [*self.notches_for(most), most], "n_iters")
        # Play is only a clock in the browser: each tick moves the slider one notch.
        self.play = widgets.Play(value=1, max=10**9, interval=PLAY_INTERVAL, show_repeat=False)
        self.play.observe(self._tick, "value")
        self.play.observe(self._play_or_pause, "playing")
        self.step_button = widgets.Button(description="+1", tooltip="Take one more step")
        self.step_button.on_click(lambda _: setattr(self.box, "value", str(self.value + 1)))
        if play:
            self.children = [*self.children[:2], self.play, self.step_button, self.refusal]
            self.add_class("gd-count")

    @traitlets.validate("value")
    def _is_a_count(self, proposal: Any) -> int:
        if (count := as_count(proposal["value"], "n_iters")) > self._ceiling:
            raise InputError(f"n_iters can be at most {self._ceiling:,} here.")
        return count

    def read(self, text: str) -> float:
        return super().read(re.sub(r"[, ](?=\d{3}\b)", "", text))

    def notches_for(self, value: int) -> list[int]:
        rounds = map(int, round_numbers(EVERY_COUNT, value - 1, NOTCHES)) if value > 1 else ()
        return [*range(min(EVERY_COUNT, value)), *rounds]

    def _tick(self, change: Any) -> None:
        if change["new"] == 0:  # the stop button
            self.value, self.play.value = 0, 1
        elif 0 < change["old"] < change["new"]:
            notch = bisect_right(self.notches, self.value) - 1 + change["new"] - change["old"]
            self.slider.value = min(notch, len(self.notches) - 1)
            if self.value == self.max:
                self.finish_playing()

    def _play_or_pause(self, change: Any) -> None:
        """Play starts from 0, unless it is carrying on after a pause."""
        if change["new"] and (not self._paused or self.value == self.max):
            self.value = 0
        self._paused = not change["new"]

    def finish_playing(self) -> None:
        """Stop, and let the next Play start from the beginning."""
        self.play.playing, self._paused = False, False


def row_for(name: str, control: widgets.Widget) -> widgets.Box:
    """Return a control as a line of a panel, with its name as the label if it has none."""
    if not isinstance(control, widgets.Widget) or not hasattr(control, "value"):
        raise InputError(f"{name} must be a control, such as widgets.FloatSlider(0.5, max=1).")
    if isinstance(control, ExactSlider):
        return control
    control.description = control.description or name
    return widgets.Box([control], _dom_classes=["gd-row"])


def start_slider(name: str, value: float, limits: tuple[float, float]) -> widgets.FloatSlider:
    """Return a slider for one parameter of the start."""
    low, high = min(limits[0], value), max(limits[1], value)
    power = math.floor(math.log10((high - low) / START_NOTCHES))
    step, readout = 10.0**power, f".{max(-power, 0)}f" if abs(power) <= MOST_DECIMALS else ".2e"
    # Notches count from the left end, so put that a whole number of them from the start.
    low = min(rounded(value - (value - low) // step * step, 12), value)
    look = {"description": f"start: {name}", "readout_format": readout}
    return widgets.FloatSlider(value, min=low, max=high, step=step, **look)


def eta_slider(value: float, limit: float, description: str = "eta") -> EtaSlider:
    """Return a logarithmic slider for `live` that reaches past `limit` and marks it.

    >>> eta_slider(0.1, limit=0.18).value
    0.1
    """
    rate, top = as_positive(value, "value").item(), as_positive(limit, "limit").item()
    return EtaSlider(rate, top, description)


def step_slider(value: int, most: int, play: bool = True) -> StepSlider:
    """Return a slider for `live` that counts from 0 to `most`.

    `play` adds the buttons for Play and single step.

    >>> step_slider(10, most=1000).value
    10
    """
    count = as_count(value, "value")
    return StepSlider(count, as_count(most, "most", least=max(count, 1)), play)
