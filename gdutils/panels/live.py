"""A figure that follows its controls."""

import asyncio
import base64
import threading
from collections.abc import Callable, Generator
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure

from gdutils.checking.report import as_html
from gdutils.figures.canvas import Canvas
from gdutils.panels.sliders import EtaSlider, StepSlider, dress, row
from gdutils.saving import PANEL_TEXT

Job = Generator[str, None, str]  # yields progress, returns the caption
Update = Callable[..., str | Job]


class Panel(widgets.VBox):  # type: ignore[misc]
    """Controls, a picture and a caption, at a height that never changes."""

    caption_height = "4.6em"

    def __init__(
        self, figure: Figure, update: Update, controls: dict[str, widgets.Widget], button: str = ""
    ) -> None:
        self.figure, self.controls = figure, controls
        self.caption, self.error = "", ""
        self._update, self._canvas = update, Canvas(figure)
        self._job: Job | None = None
        self._lock = threading.RLock()  # Jupyter may run cells and widgets in different threads
        rows = [_row_for(name, control) for name, control in controls.items()]
        self.stop = widgets.Button(description="Stop", button_style="warning")
        self.stop.layout = widgets.Layout(grid_area="1 / 1", width="70px", display="none")
        self.stop.on_click(lambda _: self._fail("Stopped. Use a control to start again."))
        if button:
            self.button = widgets.Button(description=button, button_style="primary")
            self.button.on_click(self.refresh)
            rows.append(self.button)
        else:
            for control in controls.values():
                control.observe(self.refresh, "value")
        layer = {"grid_area": "1 / 1", "width": "100%", "margin": "0", "align_self": "flex-start"}
        background = widgets.Image(value=self._canvas.background, layout=layer)
        # The drawing and the caption share a widget, so that a frame is a single message.
        self._frame = widgets.HTML(layout=layer)
        stage = widgets.GridBox([background, self._frame, self.stop])
        stage.layout = widgets.Layout(grid_template_columns="minmax(0, 1fr)", overflow="hidden")
        top = widgets.Box(rows, layout={"flex_flow": "row wrap", "align_items": "flex-start"})
        widest = round(82 * figure.get_figwidth())
        super().__init__([top, stage], layout={"width": "100%", "max_width": f"{widest}px"})

    def refresh(self, _event: object = None) -> None:
        """Redraw for the controls' present values."""
        with self._lock:
            self._job = self._work()
            self._resume(self._job)

    def finish(self) -> None:
        """Wait for work that is still going on in the background."""
        if self._job is not None:
            self._resume(self._job, wait=True)

    def _work(self) -> Job:
        result = self._update(**{name: control.value for name, control in self.controls.items()})
        return (yield from result) if isinstance(result, Generator) else result or ""

    def _resume(self, job: Job, wait: bool = False) -> None:
        """Work on a job. Between its slices, let the kernel hear the controls and Stop."""
        with self._lock, np.errstate(all="ignore"):
            try:
                while job is self._job:
                    try:
                        caption = next(job)
                    except StopIteration as done:
                        caption, self._job = done.value, None
                    self._show(caption)
                    if self._job and not wait and (loop := _event_loop()):
                        loop.call_later(0.01, self._resume, job)
                        return
            except KeyboardInterrupt:
                self._fail("Interrupted. Use a control to start again.")
                if wait:
                    raise
            except Exception as error:  # from a callback it would reach only the log console
                self._fail(f"{type(error).__name__}: {error}")

    def _fail(self, message: str) -> None:
        with self._lock:
            self._job = None
            self._show(message, failed=True)

    def _show(self, caption: str, failed: bool = False) -> None:
        self.caption, self.error = caption, caption * failed
        body = as_html(caption).replace("\n", "<br>")
        if failed:
            body = f'<div role="alert" style="{stripe("#D55E00")}">{body}</div>'
        else:
            body = self._decorate(body)
        drawing = "" if failed else self._canvas.overlay()  # an old picture would mislead
        width, height = self.figure.get_size_inches()
        self._frame.value = (
            f'<div style="aspect-ratio: {width} / {height}; contain: strict">{drawing}</div>'
            f'<div style="height: {self.caption_height}; overflow: auto; margin-top: 6px; '
            f'contain: inline-size; font-size: 14px; line-height: 1.4">{body}</div>'
        )
        self.stop.layout.display = "none" if self._job is None else "block"

    def _decorate(self, caption: str) -> str:
        return caption

    def _still_caption(self) -> str:
        return self.caption

    def __repr__(self) -> str:
        return PANEL_TEXT

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Add a still picture, for readers that have no kernel."""
        settings = "; ".join(
            f"{c.description or name} = {c.value:{'g' if isinstance(c.value, float) else ''}}"
            for name, c in self.controls.items()
        )
        with self._lock:
            still = self._canvas.picture(
                f"{self._still_caption()}\nShown for {settings}. Run the cell to get the sliders."
            )
        bundle = super()._repr_mimebundle_(**options)
        return {**bundle, "image/png": base64.b64encode(still).decode()}


def _row_for(name: str, control: widgets.Widget) -> widgets.Box:
    if isinstance(control, EtaSlider | StepSlider):
        return control.row
    control.description = control.description or name
    return row(dress(control))


def stripe(colour: str) -> str:
    """Return the style of a message with a coloured edge, readable in any theme."""
    return f"border-left: 5px solid {colour}; padding-left: 8px"


def _event_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:  # a script or a test
        return None


def live(figure: Figure, update: Update, button: str = "", **controls: widgets.Widget) -> Panel:
    """Return a panel that calls `update` with the controls' values whenever one moves.

    `update` changes the artists that were made with `animated=True`, and returns a caption.
    Slow work may yield captions on the way. With a `button`, only a click calls it.

    >>> figure = Figure()
    >>> (dot,) = figure.subplots().plot([], [], "o", animated=True)
    >>> def move(x):
    ...     dot.set_data([x], [0])
    ...     return f"The dot is at {x}."
    >>> live(figure, move, x=widgets.FloatSlider(2)).caption
    'The dot is at 2.0.'
    """
    from matplotlib import pyplot  # slow to import, and explore has no need of it

    pyplot.close(figure)  # or the notebook would show it a second time
    panel = Panel(figure, update, controls, button)
    panel.refresh()
    panel.finish()
    return panel
