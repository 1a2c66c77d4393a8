"""Time from a key press to the new picture, and frames a second in Play, in real JupyterLab."""

import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from tests.browser import jupyter, write_notebook

# The part of each candidate that changes last when its new picture arrives.
WATCHED = {
    "floor": ".widget-label:last-child",
    "panel": ".gd-frame",
    "panel_100k": ".gd-frame",
    "panel_11": ".gd-frame",
    "panel_two_rates": ".gd-frame",
    "panel_line": ".gd-frame",
    "panel_logistic": ".gd-frame",
    "panel_kept": ".gd-frame",
    "with_bqplot": ".bqplot:last-child",
    "interact": ".widget-output",
    "floor_playing": ".widget-label:last-child",
    "floor_hurried": ".widget-label:last-child",
    "panel_hurried": ".gd-frame",
}
# The clock stops in the first task after the frame that holds the change has been painted.
ARM = """([selector, needsImage]) => {
    const watched = [...document.querySelectorAll(selector)].pop();
    window.latency = new Promise(resolve => {
        let began;
        addEventListener('keydown', () => began = performance.now(), {once: true, capture: true});
        const old = watched.querySelector('img')?.src;
        const observer = new MutationObserver(() => {
            const image = watched.querySelector('img');
            if (!began || (needsImage && (!image || image.src === old))) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
        });
        observer.observe(watched, {subtree: true, childList: true, attributeFilter: ['d']});
    });
}"""
COUNT_FRAMES = """selector => new Promise(resolve => {
    const times = [], observer = new MutationObserver(() => times.push(performance.now()));
    const watched = [...document.querySelectorAll(selector)].pop();
    observer.observe(watched, {subtree: true, childList: true});
    setTimeout(() => {
        observer.disconnect();
        resolve(1000 * (times.length - 1) / (times.at(-1) - times[0]));
    }, 2500);
})"""


def key_presses(page: Page, name: str, count: int) -> list[float]:
    page.locator(f".{name}").scroll_into_view_if_needed()
    page.locator(f".{name} .noUi-handle").first.focus()
    times = []
    for press in range(count):
        page.wait_for_timeout(100 + 7 * press % 17)  # out of step with the screen's refresh
        page.evaluate(ARM, [f".{name} {WATCHED[name]}", name == "interact"])
        page.keyboard.press("ArrowLeft" if press < count / 2 else "ArrowRight")
        times.append(page.evaluate("window.latency"))
    return times


def frame_rate(page: Page, name: str) -> float:
    buttons = page.locator(f".{name} .widget-play button")
    buttons.first.click()
    rate = page.evaluate(COUNT_FRAMES, f".{name} {WATCHED[name]}")
    buttons.nth(1).click()
    return float(rate)


def main() -> None:
    sources = ["from benchmarks.candidates import show", *(f"show({n!r})" for n in WATCHED)]
    with tempfile.TemporaryDirectory() as folder:
        write_notebook(Path(folder) / "race.ipynb", sources)
        with jupyter(Path(folder)) as lab:
            lab.open("race.ipynb")
            lab.command("notebook:run-all-cells")
            lab.page.wait_for_selector(".panel_hurried")
            times: dict[str, list[float]] = {name: [] for name in list(WATCHED)[:-3]}
            for _ in range(12):
                for name in times:
                    times[name] += key_presses(lab.page, name, 12)
            players = ("floor_playing", "panel", "floor_hurried", "panel_hurried")
            rates = [[frame_rate(lab.page, name) for name in players] for _ in range(3)]
    medians = {name: float(np.median(values)) for name, values in times.items()}
    for name, median in medians.items():
        ratios = f"{median / medians['floor']:7.2f}x floor{median / medians['panel']:7.2f}x panel"
        print(f"{name:16}{median:7.1f} ms{ratios}")
    for pace, (bare, ours) in zip(
        ("Play", "hurried"), np.median(rates, axis=0).reshape(2, 2), strict=True
    ):
        print(f"{pace}: floor {bare:.1f} frames a second, panel {ours:.1f}, {ours / bare:.2f}x")
