"""A matplotlib figure of your own that follows its controls."""

from collections.abc import Callable, Generator

import ipywidgets as widgets
from matplotlib import pyplot
from matplotlib.figure import Figure

from gdutils.figures.canvas import Canvas
from gdutils.panels.panel import Panel
from gdutils.support.arrays import InputError
from gdutils.support.progress import Work

Update = Callable[..., str | None | Work[str]]  # returns the caption, and may yield others first


class LivePanel(Panel):
    """What `live` returns."""

    def __init__(
        self, figure: Figure, update: Update, button: str, controls: dict[str, widgets.Widget]
    ) -> None:
        super().__init__(controls, Canvas(figure), "gd-live")
        self._update, self.users_own = update, list(controls.values())
        if button:
            self.button = widgets.Button(description=button, button_style="primary")
            self.button.on_click(self.refresh)
            self.bar.children += (self.button,)
        else:
            self.watch(self.users_own)

    def follow(self) -> Work[str]:
        others = set(pyplot.get_fignums())
        result = self._update(**{name: control.value for name, control in self.controls.items()})
        if strays := set(pyplot.get_fignums()) - others:
            for number in strays:
                pyplot.close(number)
            raise InputError(
                "update drew on a new figure, which this panel does not show. "
                "Draw on the panel's own axes: axes.plot(...), not plt.plot(...)."
            )
        caption = (yield from result) if isinstance(result, Generator) else result
        return str(caption or "")

    def close(self) -> None:
        super().close()
        self.__dict__.pop("_update", None)


def live(figure: Figure, update: Update, button: str = "", **controls: widgets.Widget) -> LivePanel:
    """Return a panel that calls `update` with the controls' values whenever one moves.

    `update` changes the figure and returns a caption. Artists made with `animated=True` redraw at
    once, and anything else in a tenth of a second. Slow work may yield captions on the way. With a
    `button`, only a click calls it.

    >>> figure = Figure()
    >>> (dot,) = figure.subplots().plot([], [], "o", animated=True)
    >>> def move(x):
    ...     dot.set_data([x], [0])
    ...     return f"The dot is at {x}."
    >>> live(figure, move, x=widgets.FloatSlider(2)).caption
    'The dot is at 2.0.'
    """
    pyplot.close(figure)  # or the notebook would show it a second time
    panel = LivePanel(figure, update, button, controls)
    panel.refresh()
    panel.finish()
    return panel
