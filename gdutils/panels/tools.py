"""What stands under a descent's plots: its buttons, and the sliders that move the start."""

import math
from collections.abc import Callable

import ipywidgets as widgets

from gdutils.descent.advice import Advice
from gdutils.panels.live import row_for
from gdutils.support.text import rounded

START_NOTCHES = 50  # at least
MOST_DECIMALS = 5  # beyond which a readout has room only for scientific notation


class Tools(widgets.VBox):  # type: ignore[misc]
    """Try it, Keep and Clear. The start's sliders stay behind a toggle, to keep the panel calm."""

    def __init__(
        self,
        try_it: Callable[[], None],
        keep: Callable[[], None],
        clear: Callable[[], None],
        starts: list[widgets.FloatSlider],
    ) -> None:
        self.try_it = _button("Try it", "Set the sliders to the advised eta and n_iters", try_it)
        self.keep = _button("Keep", "Leave this run on the plots, to compare", keep)
        self.clear = _button("Clear", "Remove the kept runs", clear)
        buttons = [self.try_it, self.keep, self.clear]
        rows = [row_for("", slider) for slider in starts]
        self._starts = widgets.Box(rows, layout={"display": "none"}, _dom_classes=["gd-controls"])
        if starts:
            buttons.append(toggle := widgets.ToggleButton(description="Move the start"))
            toggle.observe(lambda change: self._show_starts(change["new"]), "value")
        super().__init__([widgets.Box(buttons, _dom_classes=["gd-tools"]), self._starts])

    def offer(self, advice: Advice) -> None:
        """Make Try it say what it can do."""
        self.try_it.disabled = advice.eta is None
        # The words may advise a change to the problem, which no slider can make.
        self.try_it.description = "Try it without rescaling" if advice.rescalable else "Try it"

    def _show_starts(self, shown: bool) -> None:
        self._starts.layout.display = None if shown else "none"


def _button(text: str, tip: str, action: Callable[[], None]) -> widgets.Button:
    button = widgets.Button(description=text, tooltip=tip)
    button.on_click(lambda _: action())
    return button


def start_slider(name: str, value: float, low: float, high: float) -> widgets.FloatSlider:
    """Return a slider for one parameter of the start, across the map."""
    power = math.floor(math.log10((high - low) / START_NOTCHES))
    step = 10.0**power
    # Notches count from the left end, so put that a whole number of them from the start.
    low = rounded(value - step * max((value - low) // step, 0), 12)
    return widgets.FloatSlider(
        value,
        min=min(low, value),
        max=max(high, value),
        step=step,
        description=f"start: {name}",
        readout_format=f".{max(-power, 0)}f" if abs(power) <= MOST_DECIMALS else ".2e",
    )
