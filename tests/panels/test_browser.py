"""Lesson 02 in real JupyterLab and Notebook 7."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, jupyter
from tests.lessons.running import LESSONS

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"),
    reason="no Chromium on PATH; install it, or set CHROMIUM to its path",
)
expect.set_options(timeout=30_000)


@pytest.mark.parametrize("app", ["lab/tree", "notebooks"])
def test_the_picture_follows_the_hand(tmp_path, app):
    assert CHROMIUM, "CI must have Chromium"
    shutil.copy(LESSONS[1], tmp_path)
    with jupyter(tmp_path) as lab:
        page = lab.page
        lab.open(LESSONS[1].name, app)
        expect(page.locator(".jp-RenderedImage img")).to_have_count(3)  # the panel is one
        lab.command("notebook:run-all-cells")
        panel = page.locator(".widget-vbox")
        expect(panel).to_contain_text("493.962")
        picture, height = panel.locator(".widget-image"), panel.bounding_box()["height"]
        opening = picture.screenshot()

        def drag(handle, pixels):
            handle.hover()
            box = handle.bounding_box()
            page.mouse.down()
            page.mouse.move(box["x"] + pixels, box["y"] + 5, steps=8)
            page.mouse.up()

        weights, count = panel.locator(".noUi-handle").nth(1), panel.locator("input")
        drag(weights, 60)
        expect(panel).to_contain_text("Diverged")
        assert picture.screenshot() != opening
        assert panel.bounding_box()["height"] == height
        drag(weights, -120)
        expect(panel).to_contain_text("Out of steps after 1,000 steps")

        panel.get_by_text("+1").click()
        expect(panel).to_contain_text("after 1,001 steps")
        expect(count).to_have_value("1001")
        count.fill("137")
        count.press("Enter")
        expect(panel).to_contain_text("after 137 steps")
        play, stop = (panel.locator(".widget-play button").nth(i) for i in range(2))
        stop.click()
        expect(panel).to_contain_text("after 0 steps")
        start = picture.screenshot()
        play.click()
        expect(panel).to_contain_text("after 100,000 steps")
        assert picture.screenshot() != start

        panel.locator(".noUi-handle").last.press("Home")
        expect(panel).to_contain_text("after 0 steps")
        # Notebook 7 keeps the arrow keys for itself, with any ipywidgets slider.
        page.keyboard.press("PageUp" if app == "notebooks" else "ArrowRight")
        expect(panel).to_contain_text("after 5 steps" if app == "notebooks" else "after 1 step")
        assert panel.bounding_box()["height"] == height

        lab.command("docmanager:save")
        saved = (tmp_path / LESSONS[1].name).read_text(encoding="utf-8")
        assert saved != LESSONS[1].read_text(encoding="utf-8") and "widget-view" not in saved
        lab.open(LESSONS[1].name, app)
        expect(page.locator(".jp-RenderedImage img")).to_have_count(3)
