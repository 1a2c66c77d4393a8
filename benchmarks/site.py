"""The static site in Chromium: the wait and the download for the first panel, and a slider move."""

import contextlib
import gzip
import io
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from playwright.sync_api import Page

from gdutils.commands.lessons import lessons
from gdutils.commands.site import build_site
from tests.commands.visitor import PYODIDE, command, host, visitor, wait_for_notebook

VISITS, ROUNDS, PRESSES = 5, 25, 12
READING = 20  # seconds on the start page, for a student who reads it
RACE = """
import ipywidgets as widgets
import gdutils as gd

eta, label = widgets.FloatSlider(0.5, max=1, step=0.01), widgets.Label("start")
eta.observe(lambda change: setattr(label, "value", f"{change.new}"), "value")
display(widgets.VBox([eta, label]).add_class("bare"))
problem = gd.LeastSquares.polynomial(*gd.quadratic_data()).standardized()
gd.explore(problem, [0, 0, 0], eta=0.1, n_iters=1000).add_class("ours")
"""
# Each candidate's slider, and the part of it that changes when the kernel has answered.
CANDIDATES = {
    "bare": (".bare .noUi-handle", ".bare .widget-label:last-child"),
    "panel": (".ours [role=slider][aria-label=eta]", ".ours .gd-frame"),
}
# The clock stops in the first task after the frame that holds the change has been painted.
ARM = """selector => { window.latency = new Promise(resolve => {
    addEventListener('keydown', () => {
        const began = performance.now(), observer = new MutationObserver(() => {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
        });
        observer.observe(document.querySelector(selector), {subtree: true, childList: true});
    }, {once: true, capture: true});
}) }"""
# Run All scrolls to the end, so the first panel is looked for in the notebook, not on the screen.
HAS_PANEL = """() => [...window.jupyterapp.shell.currentWidget.model.cells].some(cell =>
    cell.outputs?.get(0)?.data["application/vnd.jupyter.widget-view+json"])"""
RUN_ALL = "() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }"


def first_panel(page: Page, url: str, reading: float) -> float:
    """Return the seconds from following the link to a live panel, less the time spent reading."""
    began = perf_counter()
    page.goto(url)
    link = page.get_by_role("link", name="1. ")
    link.wait_for()
    page.wait_for_timeout(1000 * reading)
    link.click()
    wait_for_notebook(page, lessons()[0].name)
    page.evaluate(RUN_ALL)
    page.wait_for_function(HAS_PANEL, polling=100)
    return perf_counter() - began - reading


def slider_moves(page: Page) -> dict[str, float]:
    """Return each candidate's median milliseconds from a key press to the new picture."""
    command(page, "notebook:create-new", kernelName="python")
    wait_for_notebook(page, "Untitled.ipynb")
    command(page, "notebook:replace-selection", text=RACE)
    command(page, "notebook:run-all-cells")
    times: dict[str, list[float]] = {name: [] for name in CANDIDATES}
    for _ in range(ROUNDS):
        for name, (slider, watched) in CANDIDATES.items():
            page.locator(slider).focus()
            for press in range(PRESSES):
                page.wait_for_timeout(150 + 7 * press % 17)  # out of step with the screen
                page.evaluate(ARM, watched)
                page.keyboard.press("ArrowLeft" if press < PRESSES / 2 else "ArrowRight")
                times[name].append(page.evaluate("window.latency"))
    return {name: median(values) for name, values in times.items()}


def main() -> None:
    if not PYODIDE:
        print("Skipped: set PYODIDE to the folder of a Pyodide distribution.")
        return
    with tempfile.TemporaryDirectory() as folder, host(Path(folder)) as (url, asked):
        with contextlib.redirect_stdout(io.StringIO()):
            build_site(Path(folder), PYODIDE, solutions=True)
        for reading in (0, READING):
            waits = []
            for _ in range(VISITS):
                with visitor() as page:
                    waits.append(first_panel(page, url, reading))
            each = ", ".join(f"{wait:.1f}" for wait in waits)
            print(f"first panel, {reading} s of reading aside: {median(waits):.1f} s ({each})")
        size = sum(len(gzip.compress(p.read_bytes(), 6)) for p in set(asked) if p.is_file())
        print(f"download: {size / 1e6:.2f} MB gzipped")
        with visitor() as page:
            page.goto(url)
            page.get_by_role("link", name="1. ").wait_for()
            bare, panel = slider_moves(page).values()
        print(f"slider move: bare {bare:.1f} ms, panel {panel:.1f} ms, {panel / bare:.2f}x")
