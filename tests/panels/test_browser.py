"""Panels in real JupyterLab and Notebook 7."""

import io
import os
import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser import CHROMIUM, jupyter, wait_for_script, write_notebook
from tests.lessons.running import LESSONS
from tests.panels.buttons import CELL, enter, press_every_button

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"),
    reason="no Chromium on PATH; install it, or set CHROMIUM to its path",
)
expect.set_options(timeout=30_000)

LINE = "import gdutils as gd\ngd.explore(gd.LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], 0.01, 20)"


@contextmanager
def notebook(folder, *sources, **options):
    """Run some cells in JupyterLab."""
    write_notebook(folder / "a.ipynb", sources)
    with jupyter(folder, **options) as lab:
        lab.open("a.ipynb")
        lab.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
        yield lab


@pytest.mark.parametrize("app", ["lab/tree", "notebooks"])
def test_the_picture_follows_the_hand(tmp_path, app):
    assert CHROMIUM, "CI must have Chromium"
    shutil.copy(LESSONS[1], tmp_path)
    pictures = LESSONS[1].read_text(encoding="utf-8").count('"image/png"')
    with jupyter(tmp_path) as lab:
        page = lab.page
        lab.open(LESSONS[1].name, app)
        expect(page.locator(".jp-RenderedImage img")).to_have_count(pictures)  # the panel is one
        lab.command("notebook:run-all-cells")
        panel = page.locator(".gd-panel").first
        expect(panel).to_contain_text("494 + 2.156")
        picture, height = panel.locator(".gd-still"), panel.bounding_box()["height"]
        opening = picture.screenshot()

        def drag(handle, pixels):
            handle.hover()
            box = handle.bounding_box()
            page.mouse.down()
            page.mouse.move(box["x"] + pixels, box["y"] + 5, steps=8)
            page.mouse.up()

        weights = panel.get_by_role("slider", name="eta, weights")
        count = panel.get_by_role("textbox", name="n_iters")
        drag(weights, 60)
        expect(panel).to_contain_text("Diverged")
        box = panel.get_by_role("textbox", name="eta, weights")
        assert box.input_value() == weights.get_attribute("aria-valuetext") != "0.00005"
        assert picture.screenshot() != opening
        assert panel.bounding_box()["height"] == height
        drag(weights, -120)
        expect(panel).to_contain_text("Out of steps after 1,000 steps")

        panel.get_by_text("+1").click()
        expect(panel).to_contain_text("after 1,001 steps")
        expect(count).to_have_value("1001")
        enter(panel, "n_iters", "137")
        expect(panel).to_contain_text("after 137 steps")
        panel.get_by_role("button", name="Back to the start").click()
        expect(panel).to_contain_text("At the start")
        start = picture.screenshot()
        panel.get_by_role("button", name="Play or pause").click()
        expect(panel).to_contain_text("after 100,000 steps")
        assert picture.screenshot() != start

        panel.get_by_role("slider", name="n_iters").press("Home")
        expect(panel).to_contain_text("At the start")
        # Notebook 7 keeps the arrow keys for itself, with any ipywidgets slider.
        page.keyboard.press("PageUp" if app == "notebooks" else "ArrowRight")
        expect(panel).to_contain_text("after 5 steps" if app == "notebooks" else "after 1 step")
        assert panel.bounding_box()["height"] == height

        lab.command("docmanager:save")
        saved = (tmp_path / LESSONS[1].name).read_text(encoding="utf-8")
        assert saved != LESSONS[1].read_text(encoding="utf-8") and "widget-view" not in saved
        lab.open(LESSONS[1].name, app)
        expect(page.locator(".jp-RenderedImage img")).to_have_count(pictures)


def test_typing_trying_and_losing_the_kernel(tmp_path):
    with notebook(tmp_path, LINE) as lab:
        panel = lab.page.locator(".gd-panel")
        eta, handle = (panel.get_by_role(r, name="eta", exact=True) for r in ("textbox", "slider"))
        expect(handle).to_have_attribute("aria-valuetext", "0.01")
        handle.press("ArrowRight")
        expect(eta).to_have_value("0.011")
        enter(panel, "n_iters", "1e3")
        expect(panel).to_contain_text("after 1,000 steps")
        for typed, reason in (("0", "must be positive"), ("fast", "must be a number")):
            enter(panel, "eta", typed)
            expect(panel.get_by_role("alert")).to_contain_text(reason)
            expect(eta).to_have_value("0.011")
        enter(panel, "eta", "0.1804")  # the limit is 0.1803, and the notch below it is stable
        expect(panel).to_contain_text("Diverged")
        expect(eta).to_have_value("0.1804")
        panel.get_by_role("button", name="Try it").click()
        expect(panel).to_contain_text("Converged")
        expect(eta).to_have_value("0.16")
        expect(panel.get_by_role("alert")).to_have_count(0)

        enter(panel, "eta", "40")  # beyond the slider, whose range then grows
        expect(handle).to_have_attribute("aria-valuetext", "40")
        handle.drag_to(panel.get_by_role("textbox", name="n_iters"))  # past its right end
        expect(eta).to_have_value("200")

        restart = "() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()"
        wait_for_script(lab.page, restart)
        lab.page.wait_for_selector(".gd-panel.jupyter-widgets-disconnected")
        assert "Run All Cells" in panel.evaluate("e => getComputedStyle(e, '::before').content")
        lab.command("notebook:run-all-cells")
        expect(panel).to_contain_text("after 20 steps")


def test_every_button(tmp_path):
    with notebook(tmp_path, CELL) as lab:
        press_every_button(lab.page.locator(".gd-panel"))


SMALLEST_TYPE = """panel => Math.min(...[...panel.querySelectorAll('text, label, i, p, b, input')]
    .filter(part => part.checkVisibility())
    .map(part => parseFloat(getComputedStyle(part).fontSize) * (part.getScreenCTM?.().a ?? 1)))"""
OVERHANG = """panel => Math.max(...[...panel.querySelectorAll('text, img, input, button, p')]
    .map(part => part.getBoundingClientRect().right)) - panel.getBoundingClientRect().right"""


def test_a_phone(tmp_path):
    shutil.copy(LESSONS[0], tmp_path)
    with jupyter(tmp_path) as lab:
        lab.open(LESSONS[0].name)
        lab.command("application:toggle-left-area")
        lab.page.set_viewport_size({"width": 390, "height": 844})
        lab.command("notebook:run-all-cells")
        panels = lab.page.locator(".gd-panel")
        expect(panels).to_have_count(5)
        for panel in panels.all():
            panel.scroll_into_view_if_needed()
            expect(panel.locator(".gd-frame svg").first).to_have_attribute(
                "viewBox", re.compile(r"^0 0 2\d\d ")
            )
            assert panel.evaluate(SMALLEST_TYPE) >= 11 and panel.evaluate(OVERHANG) <= 1
            assert panel.evaluate("e => e.scrollWidth <= e.clientWidth + 1")
            assert panel.get_by_role("slider").first.bounding_box()["width"] >= 24
            assert panel.locator(".noUi-base").first.bounding_box()["width"] > 80
        titles = [title.bounding_box() for title in panel.locator(".title").all()]
        assert len(titles) == 3 and len({title["x"] for title in titles}) == 1


HATCHED = """import gdutils as gd, ipywidgets as widgets, matplotlib.pyplot as plt
figure, axes = plt.subplots(figsize=(6, 3))
(bar,) = axes.bar([0], [1], hatch="xx", color="orange", animated=True)
bar.set_clip_path(plt.Circle((0.5, 0.5), 0.4, transform=axes.transAxes))
figure.savefig("saved.png", dpi=82)
gd.live(figure, lambda v: "", v=widgets.IntSlider())"""


def test_a_hatched_and_clipped_artist_looks_as_in_the_saved_picture(tmp_path):
    with notebook(tmp_path, HATCHED) as lab:
        shot = Image.open(io.BytesIO(lab.page.locator(".gd-still img").screenshot()))
    seen, saved = (
        np.array(image.convert("RGB").resize((12, 6), Image.Resampling.BOX), dtype=float)
        for image in (shot, Image.open(tmp_path / "saved.png"))
    )
    assert np.abs(seen - saved).max() < 30 and saved[3, 6, 0] < 225  # the hatching darkens it


def test_a_progress_line_leaves_nothing(tmp_path):
    slow = (
        "gd.descend(gd.Problem(lambda t: time.sleep(0.01) or t * t, lambda t: 2 * t), 1, 1e-3, 250)"
    )
    with notebook(tmp_path, f"import time, gdutils as gd\nrun = {slow}", "print('done')") as lab:
        output = lab.page.locator(".jp-OutputArea").first
        expect(output).to_contain_text("Interrupt to stop")
        expect(lab.page.locator(".jp-OutputArea").nth(1)).to_contain_text("done")
        assert not output.inner_text().strip() and not output.locator("[data-mime-type]").count()
