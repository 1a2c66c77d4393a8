"""What every panel does: it shows controls, a picture and a caption, and works on each move."""

import asyncio
import base64
import html
import threading
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np

from gdutils.figures import pictures
from gdutils.figures.layout import WIDTH
from gdutils.figures.theme import PALETTE
from gdutils.panels.lifetime import close_parts, event_loop, replace_earlier_runs
from gdutils.panels.sliders import PLAY_INTERVAL, StepSlider, row_for
from gdutils.saving import PANEL_FLAG, WIDGET_VIEW
from gdutils.support.arrays import InputError
from gdutils.support.progress import Work, finish
from gdutils.support.style import as_html
from gdutils.support.text import sketch

BREATH = 0.005  # seconds between two slices of slow work, in which the kernel hears the controls
FORMATS = (".gif", ".png", ".pdf", ".svg")
HINT = "For the sliders, choose Run > Run All Cells."


class Panel(widgets.VBox):  # type: ignore[misc]
    """`layers` gives a still picture, and a moving one that travels with the caption."""

    def __init__(self, controls: dict[str, widgets.Widget], layers: Any, kind: str) -> None:
        self.controls, self.layers = controls, layers
        self.caption = self.error = ""
        self.users_own: list[widgets.Widget] = []  # these may outlive the panel
        self._watched: list[widgets.Widget] = []
        self._job: Work[str] | None = None
        self._lock = threading.RLock()  # Jupyter may run cells and widgets in different threads
        rows = [row_for(name, control) for name, control in controls.items()]
        self.bar = widgets.Box(rows, _dom_classes=["gd-controls"])
        self.still = widgets.HTML(_dom_classes=["gd-still"])
        self.frame = widgets.HTML(_dom_classes=["gd-frame"])
        self.stop = widgets.Button(description="Stop", disabled=True, _dom_classes=["gd-stop"])
        self.stop.on_click(lambda _: self._fail("Stopped"))
        self.width = widgets.IntText(WIDTH, _dom_classes=["gd-width"])  # panel.js fills it in
        self.width.observe(lambda _: self.show(self.caption, bool(self.error)), "value")
        sheet = widgets.HTML(_stylesheet(), layout={"display": "none"})
        parts = [self.bar, self.still, self.frame, self.stop, self.width, sheet]
        super().__init__(parts, _dom_classes=["gd-panel", kind])
        replace_earlier_runs(self)

    @property
    def figure(self) -> Any:
        """What is on screen, as a matplotlib figure."""
        return self.layers.figure

    def follow(self) -> Work[str]:
        """Bring the picture up to date with the controls, and return its caption."""
        raise NotImplementedError

    def caption_html(self) -> str:
        """Return the caption for the page."""
        return as_html(self.caption)

    def caption_text(self, brief: bool = False) -> str:
        """Return the caption for a picture that is kept. Each frame of a GIF has a brief one."""
        return self.caption

    def watch(self, controls: list[widgets.Widget]) -> None:
        """Redraw whenever one of these moves."""
        self._watched += controls
        for control in controls:
            control.observe(self.refresh, "value")

    def refresh(self, _event: object = None) -> None:
        """Redraw for the controls' present values."""
        self.start(self.follow())

    def start(self, job: Work[str] | None) -> None:
        """Drop any work in progress, for a job that yields captions and returns the last."""
        with self._lock:
            if self._job:
                self._job.close()
            self._job = job
            self._resume(job, event_loop())

    def finish(self) -> None:
        """Wait for the work in progress."""
        if self.comm is None:
            raise InputError("This panel is closed, or its cell was run again. Use the new one.")
        self._resume(self._job, None)

    def show(self, caption: str, failed: bool = False) -> None:
        """Send the picture and a caption. After a failure, an old drawing would mislead."""
        with self._lock, np.errstate(all="ignore"):
            self.caption, self.error = caption, caption if failed else ""
            if failed:
                moving, words = "", f'<p role="alert" class="gd-status">{as_html(caption)}</p>'
            else:
                self.still.value, moving = self.layers.at(self.width.value)
                words = self.caption_html()
            self.frame.value = f'{moving}<div class="gd-caption">{words}</div>'
            self.stop.disabled = self._job is None

    def save(self, path: str | Path) -> None:
        """Write Play as a GIF, or what is on screen as a PNG, PDF or SVG."""
        path = Path(path).expanduser()
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"The file's name must end in one of {', '.join(FORMATS)}.")
        with self._lock, np.errstate(all="ignore"):
            self.finish()
            if path.suffix.lower() == ".gif":
                pictures.save_gif(finish(self._play()), path, PLAY_INTERVAL)
            else:
                pictures.save_figure(self.figure, path, self._with_settings())

    def close(self) -> None:
        """Take the panel off the screen. Free what it holds, as a notebook remembers outputs."""
        if getattr(self, "comm", None) is not None:
            self.start(None)
            for control in self._watched:
                control.unobserve(self.refresh, "value")
            close_parts(self, self.users_own)
            self.layers, self.still.value = None, ""
        super().close()

    def _play(self) -> Work[list[Any]]:
        count = next((c for c in self.controls.values() if isinstance(c, StepSlider)), None)
        if count is None:
            raise InputError("A GIF shows Play, and this panel has no step slider. Save a PNG.")
        opening, frames, shown = count.value, [], ""
        try:
            for n_iters in count.notches:
                count.value = n_iters
                if count not in self._watched:
                    self.refresh()
                self.finish()
                if self.error or shown == (shown := self.frame.value):  # the run has ended
                    break
                frames.append(pictures.gif_frame(self.layers.image(), self._with_settings(True)))
                yield f"Frame {len(frames)}."
        finally:
            count.value = opening
        return frames

    def _resume(self, job: Work[str] | None, loop: asyncio.AbstractEventLoop | None) -> None:
        """Work on a job. With an event loop, let the kernel hear the controls between slices."""
        with self._lock, np.errstate(all="ignore"):
            try:
                while job and job is self._job:
                    try:
                        caption = next(job)
                    except StopIteration as done:
                        caption, self._job = done.value, None
                    self.show(caption)
                    if self._job and loop:
                        loop.call_later(BREATH, self._resume, job, loop)
                        return
            except KeyboardInterrupt:
                self._fail("Interrupted")
                if loop is None:
                    raise
            except Exception as error:  # from a callback it would reach only the log console
                self.start(None)
                self.show(f"{type(error).__name__}: {error}", failed=True)

    def _fail(self, how: str) -> None:
        self.start(None)
        again = "Move a control" if self._watched else "Press the button"
        self.show(f"{how}. {again} to start again.", failed=True)

    def _with_settings(self, brief: bool = False) -> str:
        settings = [f"{c.description or n} = {sketch(c.value)}" for n, c in self.controls.items()]
        return f"{self.caption_text(brief)}\nShown for {'; '.join(settings)}."

    def __repr__(self) -> str:
        return "<live panel: run all cells to use it>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Add a still picture, for readers that have no kernel."""
        bundle: dict[str, Any] = super()._repr_mimebundle_(**options)
        if self.comm is None:
            return {"text/plain": "<closed panel>"}
        with self._lock, np.errstate(all="ignore"):
            png = pictures.still_png(self.layers.image(), self._with_settings(), HINT)
        bundle[WIDGET_VIEW][PANEL_FLAG] = True
        return {**bundle, "image/png": base64.b64encode(png).decode()}


@cache
def _stylesheet() -> str:
    css, script = (Path(__file__).with_suffix(end).read_text("utf-8") for end in (".css", ".js"))
    for name, (light, dark) in PALETTE.items():
        css += f".gd-panel {{ --gd-{name}: {light} }}"
        css += f'[data-jp-theme-light="false"] .gd-panel {{ --gd-{name}: {dark} }}'
        css += f".gd-layer .{name} {{ color: var(--gd-{name}) }}"
    return f'<style onload="{html.escape(script)}">{css}</style>'
