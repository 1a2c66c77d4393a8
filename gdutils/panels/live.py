"""A figure that follows its controls."""

import base64
import html
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from gdutils.figures.canvas import Canvas
from gdutils.figures.pictures import picture, save_figure, still_png
from gdutils.panels.lifetime import close_parts, replace_earlier_runs
from gdutils.panels.sliders import PLAY_INTERVAL, ExactSlider, StepSlider
from gdutils.saving import PANEL_FLAG, WIDGET_VIEW
from gdutils.support.arrays import InputError
from gdutils.support.progress import Progress, Work, event_loop
from gdutils.support.style import RED, as_html, stripe
from gdutils.support.text import sketch

Update = Callable[..., str | None | Work[str]]  # returns the caption, and may yield others first

BREATH = 0.005  # seconds between two slices of slow work, in which the kernel hears the controls
WIDEST, NARROWEST = 82, 48  # pixels for each inch of the figure; at the second, type is 8 px
GIF_CAPTION_LINES, GIF_LAST_FRAME = 4, 2000  # every frame needs one size; milliseconds
FORMATS = (".gif", ".png", ".pdf", ".svg")
HINT = "For the sliders, choose Run > Run All Cells."


class Panel(widgets.VBox):  # type: ignore[misc]
    """Controls, a picture and a caption."""

    caption_lines = 3  # room that is always kept, so that the page below does not jump

    def __init__(
        self, figure: Figure, update: Update, controls: dict[str, widgets.Widget], button: str = ""
    ) -> None:
        self.figure, self.controls = figure, controls
        self._caption, self.error = "", ""
        self._update, self._canvas = update, Canvas(figure)
        self._users_own = list(controls.values())  # these may outlive the panel
        self._job: Work[str] | None = None
        self._held, self._sent = False, b""
        self._lock = threading.RLock()  # Jupyter may run cells and widgets in different threads
        self.stop = widgets.Button(
            description="Stop", button_style="warning", layout={"display": "none"}
        )
        rows = [row_for(name, control) for name, control in controls.items()]
        self._restart = f"{'Press the button' if button else 'Move a control'} to start again."
        self.stop.on_click(lambda _: self._fail(f"Stopped. {self._restart}"))
        self._watched = [] if button else list(controls.values())
        for control in self._watched:
            control.observe(self.refresh, "value")
        if button:
            self.button = widgets.Button(description=button, button_style="primary")
            self.button.on_click(self.refresh)
            rows.append(self.button)
        # The drawing and the caption share a widget, so that a frame is a single message.
        self._background, self._frame = widgets.Image(), widgets.HTML()
        stage = widgets.GridBox(
            [self._background, self._frame, self.stop], _dom_classes=["gd-stage"]
        )
        inches = figure.get_figwidth()
        stage.layout.grid_template_columns = f"minmax({NARROWEST * inches:.0f}px, 1fr)"
        super().__init__(
            [widgets.Box(rows, _dom_classes=["gd-controls"]), stage, _stylesheet()],
            layout={"max_width": f"{WIDEST * inches:.0f}px"},
            _dom_classes=["gd-panel"],
        )
        replace_earlier_runs(self)

    @property
    def caption(self) -> str:
        """The text under the plots."""
        return self._caption

    def refresh(self, _event: object = None) -> None:
        """Redraw for the controls' present values."""
        with self._lock:
            if not self._held:
                self._job = self._work()
                self._resume(self._job)

    def finish(self) -> None:
        """Wait for work that is still going on in the background."""
        if self._job is not None:
            self._resume(self._job, wait=True)

    @contextmanager
    def moving_together(self) -> Iterator[None]:
        """Redraw once for several changes to the controls."""
        self._require_open()
        with self._lock:
            self._held = True
            try:
                yield
            finally:
                self._held = False
            self.refresh()

    def save(self, path: str | Path) -> None:
        """Write Play as a GIF, or what is on screen as a PNG, PDF or SVG."""
        self._require_open()
        path = Path(path).expanduser()
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"The file's name must end in one of {', '.join(FORMATS)}.")
        with self._lock:
            self.finish()
            if path.suffix.lower() != ".gif":
                return save_figure(self.figure, path, self._picture_caption())
            first, *rest = self._played_frames()
        durations = [PLAY_INTERVAL] * len(rest) + [GIF_LAST_FRAME]
        return first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)

    def close(self) -> None:
        """Take the panel off the screen, and free what it holds."""
        if getattr(self, "comm", None) is not None:
            for control in self._watched:
                control.unobserve(self.refresh, "value")
            close_parts(self, self._users_own)
            self._job = self.figure = self._canvas = self._update = None  # type: ignore[assignment]
            self._background.value = self._sent = b""
        super().close()

    def _require_open(self) -> None:
        if self.comm is None:
            raise InputError("This panel is closed, or its cell was run again. Use the new one.")

    def _played_frames(self) -> list[Image.Image]:
        count = next((c for c in self.controls.values() if isinstance(c, StepSlider)), None)
        if count is None:
            raise InputError("A GIF shows Play, and this panel has no step slider. Save a PNG.")
        opening, frames = count.value, []
        try:
            with Progress() as progress:
                for n_iters in count.notches:
                    with self.moving_together():
                        count.value = n_iters
                    self.finish()
                    caption = self._picture_caption(brief=True)
                    frames.append(picture(self._canvas, caption, GIF_CAPTION_LINES).quantize())
                    progress(f"Frame {len(frames)} of up to {len(count.notches)}.")
                    if self._has_played_out():
                        break
        finally:
            count.value = opening
        return frames

    def _work(self) -> Work[str]:
        result = self._update(**{name: control.value for name, control in self.controls.items()})
        caption = (yield from result) if isinstance(result, Generator) else result
        return str(caption or "")

    def _resume(self, job: Work[str], wait: bool = False) -> None:
        """Work on a job. Between its slices, let the kernel hear the controls and Stop."""
        with self._lock, np.errstate(all="ignore"):
            try:
                while job is self._job:
                    try:
                        caption = next(job)
                    except StopIteration as done:
                        caption, self._job = done.value, None
                    if caption or self._job is None:  # an empty yield only lets the kernel breathe
                        self._show(caption)
                    if self._job and not wait and (loop := event_loop()):
                        loop.call_later(BREATH, self._resume, job)
                        return
            except KeyboardInterrupt:
                self._fail(f"Interrupted. {self._restart}")
                if wait:
                    raise
            except Exception as error:  # from a callback it would reach only the log console
                self._fail(f"{type(error).__name__}: {error}")

    def _fail(self, message: str) -> None:
        with self._lock:
            self._job = None
            self._show(message, failed=True)

    def _show(self, caption: str, failed: bool = False) -> None:
        self._caption, self.error = caption, caption if failed else ""
        if failed:  # an old drawing would mislead
            drawing, body = "", f'<div role="alert" style="{stripe(RED)}">{as_html(caption)}</div>'
        else:
            background, drawing = self._canvas.layers()
            body = self._caption_html()
            if background is not self._sent:
                self._background.value = self._sent = background
        width, height = self.figure.get_size_inches()
        self._frame.value = (
            f'<div style="aspect-ratio:{width}/{height};contain:strict">{drawing}</div>'
            f'<div class="gd-caption" style="min-height:{self.caption_lines}lh">{body}</div>'
        )
        self._after_showing()

    # What a panel of a special kind changes:

    def _caption_html(self) -> str:
        return as_html(self._caption)

    def _after_showing(self) -> None:
        self.stop.layout.display = "none" if self._job is None else "block"

    def _has_played_out(self) -> bool:
        return bool(self.error)

    def _picture_caption(self, brief: bool = False) -> str:
        return f"{self._caption}\nShown for {self._settings()}."

    def _settings(self) -> str:
        controls = self.controls.items()
        return "; ".join(f"{c.description or name} = {sketch(c.value)}" for name, c in controls)

    def __repr__(self) -> str:
        return "<live panel: run all cells to use it>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Add a still picture, for readers that have no kernel."""
        bundle: dict[str, Any] = super()._repr_mimebundle_(**options)
        if self.comm is None:
            return {"text/plain": "<closed panel>"}
        with self._lock:
            png = still_png(self._canvas, self._picture_caption(), HINT)
        bundle[WIDGET_VIEW][PANEL_FLAG] = True
        return {**bundle, "image/png": base64.b64encode(png).decode()}


def row_for(name: str, control: widgets.Widget) -> widgets.Box:
    """Return a control as a line of the panel, with its name as the label if it has none."""
    if not isinstance(control, widgets.Widget) or not hasattr(control, "value"):
        raise InputError(f"{name} must be a control, such as widgets.FloatSlider(0.5, max=1).")
    if isinstance(control, ExactSlider):
        return control
    control.description = control.description or name
    return widgets.Box([control], _dom_classes=["gd-row"])


def _stylesheet() -> widgets.HTML:
    css, script = (
        files(__package__).joinpath(n).read_text("utf-8") for n in ("panel.css", "panel.js")
    )
    return widgets.HTML(
        f'<style onload="{html.escape(script)}">{css}</style>', layout={"display": "none"}
    )


def live(figure: Figure, update: Update, button: str = "", **controls: widgets.Widget) -> Panel:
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
    from matplotlib import pyplot  # slow to import, and explore has no need of it

    def on_this_figure(**values: Any) -> Any:
        others = set(pyplot.get_fignums())
        result = update(**values)
        if strays := set(pyplot.get_fignums()) - others:
            for number in strays:
                pyplot.close(number)
            raise InputError(
                "update drew on a new figure, which this panel does not show. "
                "Draw on the panel's own axes: axes.plot(...), not plt.plot(...)."
            )
        return result

    pyplot.close(figure)  # or the notebook would show it a second time
    panel = Panel(figure, on_this_figure, controls, button)
    panel.refresh()
    panel.finish()
    return panel
