"""Panels in real JupyterLab and Notebook 7."""

import os
import re
import shutil
from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, jupyter, wait_for_script
from tests.lessons.running import LESSONS

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"),
    reason="no Chromium on PATH; install it, or set CHROMIUM to its path",
)
expect.set_options(timeout=30_000)

LINE = "import gdutils as gd\ngd.explore(gd.LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], 0.01, 20)"


@contextmanager
def notebook(folder, *sources, **options):
    """Run some cells in JupyterLab."""
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "a.ipynb")
    with jupyter(folder, **options) as lab:
        lab.open("a.ipynb")
        lab.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
        yield lab


def enter(panel, label, text):
    box = panel.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.press("Enter")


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
        expect(panel).to_contain_text("493.962")
        picture, height = panel.locator(".widget-image"), panel.bounding_box()["height"]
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


def test_typing_keeping_trying_and_losing_the_kernel(tmp_path):
    with notebook(tmp_path, LINE) as lab:
        panel = lab.page.locator(".gd-panel")
        eta, handle = (panel.get_by_role(r, name="eta", exact=True) for r in ("textbox", "slider"))
        expect(handle).to_have_attribute("aria-valuetext", "0.01")
        handle.press("ArrowRight")
        expect(eta).to_have_value("0.011")
        enter(panel, "n_iters", "1e3")
        expect(panel).to_contain_text("after 1,000 steps")
        background = panel.locator(".widget-image")
        empty = background.get_attribute("src")
        panel.get_by_role("button", name="Keep").click()
        expect(background).not_to_have_attribute("src", empty)
        enter(panel, "eta", "0.1804")  # the limit is 0.1803, and the notch below it is stable
        expect(panel).to_contain_text("Diverged")
        expect(eta).to_have_value("0.1804")
        panel.get_by_role("button", name="Try it").click()
        expect(panel).to_contain_text("Converged")
        expect(eta).to_have_value("0.16")
        panel.get_by_role("button", name="Clear").click()
        expect(panel.get_by_role("button", name="Clear")).to_be_disabled()

        enter(panel, "eta", "40")  # beyond the slider, whose range then grows
        expect(handle).to_have_attribute("aria-valuetext", "40")
        handle.drag_to(panel.get_by_role("textbox", name="n_iters"))  # past its right end
        expect(eta).to_have_value("80")

        restart = "() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()"
        wait_for_script(lab.page, restart)
        lab.page.wait_for_selector(".gd-panel.jupyter-widgets-disconnected")
        assert "Run All Cells" in panel.evaluate("e => getComputedStyle(e, '::before').content")
        lab.command("notebook:run-all-cells")
        expect(panel).to_contain_text("after 20 steps")


def test_a_slider_takes_its_range_from_advice_that_comes_later(tmp_path):
    slow = "lambda t: time.sleep(1e-4) or t * t"
    cell = f"import time, gdutils as gd\ngd.explore(gd.Problem({slow}, lambda t: 2 * t), 1, 0.2, 5)"
    with notebook(tmp_path, cell) as lab:
        panel = lab.page.locator(".gd-panel")
        expect(panel).to_contain_text("limit 1")
        eta, handle = (panel.get_by_role(r, name="eta", exact=True) for r in ("textbox", "slider"))
        handle.drag_to(panel.get_by_role("textbox", name="n_iters"))
        expect(panel).to_contain_text("Diverged")
        expect(eta).to_have_value(re.compile(r"^(4\.5|5)$"))


def test_a_narrow_window(tmp_path):
    with notebook(tmp_path, LINE, width=683) as lab:
        panel = lab.page.locator(".gd-panel")
        enter(panel, "eta", "1")
        expect(panel).to_contain_text("Diverged")
        edge = panel.bounding_box()
        assert edge["width"] < 400  # the file browser is open
        for track in panel.locator(".gd-track .noUi-base").all():
            assert track.bounding_box()["width"] > 100
        for part in panel.locator(".gd-caption, .gd-row > *").filter(visible=True).all():
            box = part.bounding_box()
            assert box["x"] + box["width"] <= edge["x"] + edge["width"]
            assert box["y"] + box["height"] <= edge["y"] + edge["height"]
        assert panel.locator(".gd-caption").evaluate("e => e.scrollHeight <= e.clientHeight")


def test_a_progress_line_leaves_nothing(tmp_path):
    slow = (
        "gd.descend(gd.Problem(lambda t: time.sleep(0.01) or t * t, lambda t: 2 * t), 1, 1e-3, 250)"
    )
    with notebook(tmp_path, f"import time, gdutils as gd\nrun = {slow}", "print('done')") as lab:
        output = lab.page.locator(".jp-OutputArea").first
        expect(output).to_contain_text("Interrupt to stop")
        expect(lab.page.locator(".jp-OutputArea").nth(1)).to_contain_text("done")
        assert not output.inner_text().strip() and not output.locator("[data-mime-type]").count()
