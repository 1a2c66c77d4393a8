"""The course's two sliders: eta, and the number of steps."""

import math
from bisect import bisect_right
from typing import Any

import ipywidgets as widgets

from gdutils.support.arrays import as_count, as_positive

LABEL_WIDTH = 90  # pixels
ROUND_NUMBERS = (10, 11, 12, 13, 14, 16, 18, 20, 22, 25, 28, 32, 36, 40, 45, 50, 56, 63, 70, 80, 90)


def dress(control: widgets.Widget) -> widgets.Widget:
    """Give a control the panel's proportions."""
    control.style.description_width = f"{LABEL_WIDTH}px"
    control.layout = widgets.Layout(width="auto", flex="1 1 auto", min_width="0", margin="2px 0")
    return control


def row(*parts: widgets.Widget, flow: str = "row") -> widgets.Box:
    """Return one line of controls. Two fit side by side in a wide notebook."""
    layout = widgets.Layout(
        flex="1 1 360px", flex_flow=flow, min_width="0", max_width="620px", overflow="hidden"
    )
    return widgets.Box(parts, layout=layout)


class EtaSlider(widgets.FloatLogSlider):  # type: ignore[misc]
    """A logarithmic slider with the unstable part of its track marked."""

    def __init__(self, value: float, limit: float, description: str, note: str = "limit") -> None:
        marked = 0 < limit < math.inf
        top = limit if marked else 100 * value
        # The browser snaps to whole steps from the left end, so count the ends from the value.
        below = math.ceil(100 * math.log10(max(3, 2000 * value / top)))
        above = math.ceil(100 * math.log10(max(2, 5 * top / value)))
        super().__init__(
            value=value,
            min=math.log10(value) - below / 100,
            max=math.log10(value) + above / 100,
            step=0.01,
            description=description,
            readout_format=".3g" if top > 0.01 else ".2e",
        )
        self._note = note
        # The track starts after the label and ends before the readout.
        self._mark = widgets.HTML(
            layout=widgets.Layout(height="18px", margin=f"-8px 88px 0 {LABEL_WIDTH + 16}px")
        )
        self.row = row(dress(self), self._mark, flow="column")
        if marked:
            self.mark_limit(limit)

    def mark_limit(self, limit: float) -> None:
        """Underline the track from `limit` on. A limit of 0 means that no value is stable."""
        share = (math.log10(limit) - self.min) / (self.max - self.min) if limit else 0
        stable = 100 * min(max(share, 0), 1)
        label = f"{self._note} {limit:.3g}" if limit else "the other rates are already too large"
        left, right = (label, "") if stable > 50 else ("", label)
        self._mark.value = (
            '<div style="display: flex; font-size: 11px; line-height: 14px; white-space: nowrap">'
            f'<div style="width: {stable:.1f}%; text-align: right; padding: 3px 4px 0 0; '
            f'box-sizing: border-box">{left}</div>'
            f'<div style="flex: 1; min-width: 0; border-top: 3px solid #D55E00">{right}</div></div>'
        )


class StepSlider(widgets.BoundedIntText):  # type: ignore[misc]
    """A box that holds any count, and a slider with a notch for about 20 counts in each decade."""

    def __init__(self, value: int, most: int, play: bool = True) -> None:
        super().__init__(value=value, min=0, max=most, layout={"flex": "none", "width": "84px"})
        rounded = {first * 10**power for first in ROUND_NUMBERS for power in range(9)}
        self._counts = sorted({n for n in {*range(20), *rounded, value} if n < most} | {most})
        self._opening: int | None = value
        self.slider = widgets.IntSlider(
            self._notch(), max=len(self._counts) - 1, description="n_iters", readout=False
        )
        self.slider.observe(self._slide, "value")
        self.observe(lambda _: setattr(self.slider, "value", self._notch()), "value")
        # Play is only a clock in the browser: each tick moves the slider one notch.
        self.play = widgets.Play(value=1, max=10**9, interval=80, show_repeat=False)
        self.play.layout = widgets.Layout(flex="none", width="76px", margin="2px 0 2px 4px")
        self.play.observe(self._tick, "value")
        self.play.observe(self._rewind_to_play, "playing")
        self.step_button = widgets.Button(description="+1", tooltip="Take one more step")
        self.step_button.layout = widgets.Layout(flex="none", width="42px")
        self.step_button.on_click(lambda _: setattr(self, "value", self.value + 1))
        self.row = row(dress(self.slider), self, *[self.play, self.step_button] * play)
        if play:
            self.row.layout.flex = "1 1 480px"

    def _notch(self) -> int:
        return bisect_right(self._counts, self.value) - 1

    def _slide(self, change: dict[str, Any]) -> None:
        if change["new"] != self._notch():  # or the slider is only following a typed count
            self.value = self._counts[change["new"]]

    def _tick(self, change: dict[str, Any]) -> None:
        if change["new"] == 0:  # the stop button
            self.value, self.play.value = 0, 1
        elif 0 < change["old"] < change["new"]:
            self.slider.value += change["new"] - change["old"]
            if self.value == self.max:
                self.finish_playing()

    def _rewind_to_play(self, change: dict[str, Any]) -> None:
        if change["new"]:
            if self.value in (self._opening, self.max):
                self.value = 0
            self._opening = None

    def finish_playing(self) -> None:
        """Pause, and let the next Play start from the beginning."""
        if self.play.playing:
            self.play.playing, self._opening = False, self.value


def eta_slider(value: float, limit: float, description: str = "eta") -> EtaSlider:
    """Return a logarithmic slider for `live` that reaches past `limit` and marks it.

    >>> eta_slider(0.1, limit=0.18).value
    0.1
    """
    return EtaSlider(
        as_positive(value, "value").item(), as_positive(limit, "limit").item(), description
    )


def step_slider(value: int, most: int, play: bool = True) -> StepSlider:
    """Return a slider for `live` that counts from 0 to `most`.

    `play` adds the buttons for Play and single step.

    >>> step_slider(10, most=1000).value
    10
    """
    count = as_count(value, "value")
    return StepSlider(count, as_count(most, "most", least=max(count, 1)), play)
