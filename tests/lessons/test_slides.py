"""Present each lesson at 1280 x 720, with a clicker. SLIDE_SHOTS names a folder for screenshots."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, SETTINGS, jupyter, wait_for_script
from tests.lessons.running import LESSONS, ROOT, cells
from tests.panels.buttons import CELL, press_every_button
from tests.panels.test_browser import LINE

IN_CI = os.environ.get("CI")
pytestmark = [
    pytest.mark.skipif(
        not CHROMIUM and not IN_CI,
        reason="no Chromium on PATH; install it, or set CHROMIUM to its path",
    ),
    pytest.mark.skipif(
        not find_spec("jupyterlab_deck") and not IN_CI,
        reason="the slides extra is missing; pip install -e '.[slides]'",
    ),
]
expect.set_options(timeout=30_000)

WIDTH, HEIGHT, SMALLEST_TYPE = 1280, 720, 20
SOURCE = ROOT / "gdutils/slides.json"
INSTALLED = "labconfig/default_setting_overrides.d/gdutils.json"
SHOWN = ".jp-Cell.jp-deck-mod-visible"
NOTEBOOK = "jupyterapp.shell.currentWidget.content"
MEASURE = """async shown => {
    await new Promise(requestAnimationFrame);
    const cells = [...document.querySelectorAll(shown)];
    const all = selector => cells.flatMap(cell => [...cell.querySelectorAll(selector)])
        .filter(element => element.checkVisibility());
    const top = cells[0].getBoundingClientRect().top;
    const scrollers = all('.cm-scroller, .jp-RenderedHTMLCommon, .jp-OutputArea-output');
    const words = all('.jp-RenderedMarkdown :is(p, li, td, summary), pre, .cm-line, .gd-caption');
    return {
        top,
        below: cells.at(-1).getBoundingClientRect().bottom - Math.min(top, 0) - innerHeight,
        beside: Math.max(0, ...scrollers.map(e => e.scrollWidth - e.clientWidth)),
        type: Math.min(99, ...words.map(e => parseFloat(getComputedStyle(e).fontSize))),
    };
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("slides")


@pytest.fixture(scope="module")
def lab(folder, tmp_path_factory):
    """JupyterLab with the course's settings as they are now, and no others."""
    assert CHROMIUM and find_spec("jupyterlab_deck"), "CI must have Chromium and the slides extra"
    config = tmp_path_factory.mktemp("config")
    (config / INSTALLED).parent.mkdir(parents=True)
    shutil.copy(SOURCE, config / INSTALLED)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_CONFIG_PATH", str(config))
        patch.delitem(SETTINGS, "@jupyterlab/notebook-extension/tracker")  # draw as for a teacher
        with jupyter(folder, WIDTH, HEIGHT) as lab:
            lab.page.set_default_timeout(30_000)
            yield lab


@pytest.fixture
def present(lab):
    """Return a function that runs a notebook and starts its slides, as docs/slides.md says."""

    def start(name):
        lab.open(name)
        lab.command("notebook:run-all-cells")
        assert not lab.page.locator(".jp-OutputArea-output", has_text="Traceback").all_inner_texts()
        lab.page.evaluate(f"{NOTEBOOK}.activeCellIndex = 0")
        lab.page.locator(".jp-NotebookPanel-toolbar [data-command^='deck:']").click()
        expect(lab.page.locator(SHOWN)).to_have_count(1)
        lab.page.wait_for_function("document.querySelector('.jp-Deck').offsetWidth > 1100")
        return lab.page

    yield start
    wait_for_script(lab.page, "() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    if lab.page.locator(".jp-Deck").count():  # JupyterLab would open the next one as slides
        with lab.page.expect_response(lambda r: "deck" in r.url and r.request.method == "PUT"):
            lab.command("deck:stop")


def press(page, key, index):
    """Press a key, and insist that it leads to the cell with this index."""
    page.keyboard.press(key)
    assert page.evaluate(f"{NOTEBOOK}.activeCellIndex") == index, f"{key} missed cell {index}"


def cell_at(page, index):
    return page.locator(f".jp-Cell[data-windowed-list-index='{index}']")


def drag(page, panel):
    """Move a panel's first slider a third of its track, and wait for the kernel's answer."""
    handle, stage = panel.get_by_role("slider").first, panel.locator(".gd-frame")
    track, before = panel.locator(".noUi-base").first.bounding_box(), stage.inner_html()
    handle.hover()
    box = handle.bounding_box()
    way = 1 if box["x"] < track["x"] + track["width"] / 2 else -1
    page.mouse.down()
    page.mouse.move(box["x"] + way * track["width"] / 3, box["y"] + 5)
    page.mouse.up()
    if not panel.locator(".gd-controls > button").count():  # such a panel waits for its button
        page.wait_for_function(
            "([e, old]) => e.innerHTML != old", arg=[stage.element_handle(), before]
        )


def faults(page):
    """Yield what is wrong with the slide on the screen."""
    seen = page.evaluate(MEASURE, SHOWN)
    if seen["below"] > 1:
        yield f"{seen['below']:.0f} px too tall"
    elif seen["top"] < 0:
        yield f"its top is {-seen['top']:.0f} px off the screen"
    if seen["beside"] > 1:
        yield f"{seen['beside']:.0f} px too wide"
    if seen["type"] < SMALLEST_TYPE:
        yield f"type of {seen['type']:.0f} px"


def slides(lesson):
    """Return each slide as a list of its cells and their indices."""
    found = []
    for index, cell in enumerate(cells(lesson)):
        mark = cell.metadata.slideshow.slide_type
        if mark == "slide":
            found.append([])
        if mark != "skip":
            found[-1].append((index, cell))
    return found


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_every_slide_fits_and_the_clicker_reaches_it(lesson, folder, present):
    shutil.copy(lesson, folder)
    page, wrong = present(lesson.name), []
    expect(page.locator(".gd-panel").first).to_be_attached()
    for slide in slides(lesson):
        first, said = slide[0][0], []
        for index, cell in slide:
            if index:
                press(page, "PageDown", index)
            here = cell_at(page, index)
            if cell.metadata.get("jupyter", {}).get("source_hidden"):
                assert not here.locator(".jp-Cell-inputWrapper").is_visible(), index
                assert not cell.outputs or here.locator(".jp-OutputArea").is_visible(), index
            if "live panel" in str(cell.get("outputs")):
                expect(here.locator(".gd-caption").first).to_be_visible()
                if here.get_by_role("slider").count():
                    said += faults(page)
                    for button in here.locator(".gd-tools button:visible").all():
                        expect(button).to_be_in_viewport(ratio=1)
                    drag(page, here.locator(".gd-panel").first)
        assert page.locator(SHOWN).count() == len(slide), first
        if said := list(faults(page)) or said:
            wrong.append(f"{lesson.name}, slide at cell {first}: {', '.join(said)}")
        if shots := os.environ.get("SLIDE_SHOTS"):
            page.screenshot(
                path=Path(shots, f"{lesson.stem}_{first:03}.png"), animations="disabled"
            )
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


def test_every_button_is_on_the_slide(folder, present):
    parts = [nbformat.v4.new_markdown_cell("## A panel"), nbformat.v4.new_code_cell(CELL)]
    parts[0].metadata.slideshow = parts[1].metadata.slideshow = {"slide_type": "slide"}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=parts, metadata=kernel), folder / "b.ipynb")
    page = present("b.ipynb")
    press(page, "PageDown", 1)
    press_every_button(page.locator(".gd-panel"), scrolls=False)


def test_the_keys_wherever_the_hand_has_been(lab, folder, present):
    text, code = nbformat.v4.new_markdown_cell, nbformat.v4.new_code_cell
    parts = [text("## Before"), code(LINE), text("## Long" + "\n\nA line." * 40), text("## End")]
    for cell in parts:
        cell.metadata.slideshow = {"slide_type": "slide"}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=parts, metadata=kernel), folder / "a.ipynb")
    page = present("a.ipynb")
    panel = page.locator(".gd-panel")
    eta, handle = (panel.get_by_role(r, name="eta", exact=True) for r in ("textbox", "slider"))
    press(page, "Space", 1)
    for touch in (lambda: drag(page, panel), panel.get_by_text("+1").click, eta.click):
        for away, index, back in (("PageDown", 2, "PageUp"), ("PageUp", 0, "PageDown")):
            touch()
            position = handle.get_attribute("aria-valuenow")
            press(page, away, index)
            press(page, back, 1)
            assert handle.get_attribute("aria-valuenow") == position
    drag(page, panel)
    press(page, "Space", 2)
    press(page, "Shift+Space", 1)
    for typing in (eta, cell_at(page, 1).locator(".cm-content")):
        typing.click()
        press(page, "Space", 1)
    press(page, "Escape", 1)
    press(page, "PageDown", 2)

    # A slide that is too long is reported, and scrolling it costs the next one no heading.
    assert "too tall" in next(faults(page))
    page.mouse.wheel(0, 2000)
    expect(page.get_by_role("heading", name="Long")).not_to_be_in_viewport()
    press(page, "PageDown", 3)
    expect(page.get_by_role("heading", name="End")).to_be_in_viewport(ratio=1)


def test_installing_the_course_installs_the_settings():
    installed = Path(sys.prefix, "etc/jupyter", INSTALLED)
    assert installed.exists() and installed.read_bytes() == SOURCE.read_bytes(), (
        "the slides' settings are missing or old; pip install -e '.[slides]'"
    )
