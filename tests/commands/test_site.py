"""The static site: what is built, and a student's visit to it in Chromium."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gdutils.commands.main import main
from gdutils.commands.site import KERNEL
from gdutils.saving import WIDGET_VIEW
from tests.browser import CHROMIUM, wait_for_script
from tests.commands.visitor import (
    PYODIDE,
    command,
    host,
    shown_cells,
    visitor,
    wait_for_notebook,
)
from tests.lessons.running import LESSONS, ROOT, cells
from tests.panels.buttons import CELL, press_every_button

in_the_browser = pytest.mark.skipif(
    not (PYODIDE and CHROMIUM), reason="needs Chromium, and PYODIDE set to a Pyodide folder"
)
ANSWER = "theta - eta * 6 * (theta + 1)"
WAIT = 60_000  # milliseconds
SAVED = "path => window.jupyterapp.serviceManager.contents.get(path, {content: true})"
# A starting kernel may change the notebook's metadata at any moment, and closing would then ask.
CLOSE = """async () => {
    const widget = window.jupyterapp.shell.currentWidget;
    await widget.context.save();
    widget.model.dirty = false;
    widget.close();
}"""
# The first save is slow to report back, as on a busy machine, and a second one starts meanwhile.
SAVE_TWICE = """async () => {
    const {contents} = window.jupyterapp.serviceManager;
    const {context} = window.jupyterapp.shell.currentWidget;
    const save = contents.save, pause = () => new Promise(resolve => setTimeout(resolve, 1000));
    await context.save();
    await pause();
    let second;
    contents.save = async (...given) => {
        contents.save = save;
        const saved = await save(...given);
        second = context.save();
        await pause();
        return saved;
    };
    await context.save();
    await second;
}"""
RUN_A_PANEL_TWICE = """async () => {
    const {kernel} = window.jupyterapp.shell.currentWidget.sessionContext.session;
    const cell = "made.append(gd.explore(gd.LeastSquares([1, 2], [3, 5]), [0, 0], 0.1, 5))";
    for (const code of ["made = []", cell, cell, "assert made[1].comm and not made[0].comm"]) {
        const {content} = await kernel.requestExecute({code}).done;
        if (content.status !== "ok") throw new Error(`${code} failed`);
    }
}"""


def test_a_site_for_a_distribution_elsewhere_is_built_offline(tmp_path):
    main(["site", str(tmp_path), "--pyodide", "https://school.example/py/", "--without-solutions"])
    settings = json.loads((tmp_path / "jupyter-lite.json").read_bytes())["jupyter-config-data"]
    kernel = settings["litePluginSettings"][f"{KERNEL}:kernel"]
    assert kernel["pyodideUrl"] == "https://school.example/py/pyodide.mjs"
    for lesson in LESSONS:
        text = (tmp_path / "files" / lesson.name).read_text("utf-8")
        assert "<summary>Hint" in text and "<summary>Solution" not in text
    with zipfile.ZipFile(*tmp_path.glob("wheels/gdutils-*")) as wheel:
        assert "gdutils/panels/panel.css" in wheel.namelist()
        assert not [name for name in wheel.namelist() if name.endswith(".ipynb")]
        assert not [name for name in wheel.namelist() if bytes(ROOT) in wheel.read(name)]


@pytest.mark.parametrize(
    "place", ["nowhere", ".", "ftp://a.example", "https://a.example/p.tar.bz2"]
)
def test_a_wrong_distribution_is_refused(tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="pyodide.mjs"):
        main(["site", "--pyodide", place])
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The site's folder and its address, which is below the host's top as on GitHub Pages."""
    top = tmp_path_factory.mktemp("host")
    main(["site", str(top / "course"), "--pyodide", PYODIDE])
    with host(top) as (url, _):
        yield top / "course", f"{url}course/"


def open_from_the_start_page(page, lesson):
    tab = page.get_by_role("tab", name="start_here")
    tab.wait_for()
    wait_for_script(page, "() => window.jupyterapp.restored")
    tab.click()
    page.locator(".jp-MarkdownViewer").get_by_role("link", name=f"{int(lesson.name[:2])}. ").click()
    wait_for_notebook(page, lesson.name)


def close(page, lesson):
    wait_for_script(page, CLOSE)
    page.get_by_role("tab", name=lesson.name).wait_for(state="detached")


def scroll_to(page, wanted):
    """Select the first cell that contains this text or tag, and return its place on the page."""
    index = next(j for j, cell in enumerate(shown_cells(page)) if wanted in json.dumps(cell))
    wait_for_script(
        page,
        """async index => {
            const notebook = window.jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = index;
            await notebook.scrollToItem(index, 'center');
        }""",
        index,
    )
    return page.locator(".jp-NotebookPanel:visible .jp-Cell.jp-mod-active")


def outputs(notebook_cells):
    return [output for cell in notebook_cells for output in cell.get("outputs", [])]


def printed(notebook_cells):
    return "".join("".join(output.get("text", "")) for output in outputs(notebook_cells))


@in_the_browser
def test_every_lesson_runs(site):
    with visitor() as page:
        page.goto(site[1])
        for lesson in LESSONS:
            open_from_the_start_page(page, lesson)
            command(page, "notebook:clear-all-cell-outputs")
            command(page, "notebook:run-all-cells")
            shown, stored = shown_cells(page), cells(lesson)
            assert not [o for o in outputs(shown) if "ename" in o or o.get("name") == "stderr"]
            assert all(cell.get("execution_count", 1) for cell in shown), lesson.name
            assert printed(shown).count("Not attempted") == printed(stored).count("Not attempted")
            panels = [o for o in outputs(shown) if WIDGET_VIEW in o.get("data", {})]
            assert len(panels) == json.dumps(stored).count("<live panel"), lesson.name
            close(page, lesson)


@in_the_browser
def test_every_button(site):
    with visitor() as page:
        page.goto(site[1])
        open_from_the_start_page(page, LESSONS[0])
        cell = scroll_to(page, "plt.style.use")
        page.evaluate(
            "code => jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel"
            ".setSource(code)",
            CELL,
        )
        command(page, "notebook:run-cell")
        cell.locator(".gd-panel").wait_for()
        press_every_button(page.locator(".gd-panel"))


@in_the_browser
def test_a_students_work_outlives_a_reload_and_a_rebuilt_site(site):
    (folder, url), lesson = site, LESSONS[0]
    with visitor() as page:
        page.goto(url)
        open_from_the_start_page(page, lesson)
        command(page, "notebook:run-all-cells")

        numbered = [
            (c, o) for c in shown_cells(page) for o in outputs([c]) if "execution_count" in o
        ]
        assert {c["execution_count"] - o["execution_count"] for c, o in numbered} == {0}

        wait_for_script(page, RUN_A_PANEL_TWICE)  # which frees the first

        panel = scroll_to(page, "<live panel")
        before = panel.locator(".gd-caption").inner_text()
        panel.get_by_role("slider", name="eta").hover()
        page.mouse.down()
        page.mouse.move(panel.bounding_box()["x"] + 400, 400, steps=5)
        page.mouse.up()
        expect(panel.locator(".gd-caption")).not_to_have_text(
            before, use_inner_text=True, timeout=WAIT
        )

        exercise = scroll_to(page, '"exercise"')
        exercise.locator(".cm-line", has_text="...").click()
        for key in ("End", *["Backspace"] * 3):
            page.keyboard.press(key)
        page.keyboard.insert_text(ANSWER)
        page.keyboard.press("Control+Enter")
        expect(exercise).to_contain_text("Right.", timeout=WAIT)
        page.wait_for_function("!window.jupyterapp.shell.currentWidget.model.dirty")  # by itself
        wait_for_script(page, SAVE_TWICE)  # and with no question about a changed file

        main(["site", str(folder), "--pyodide", PYODIDE, "--without-solutions"])
        page.goto(url)
        open_from_the_start_page(page, lesson)
        expect(scroll_to(page, '"exercise"')).to_contain_text(ANSWER, timeout=WAIT)
        scroll_to(page, "<live panel").locator(".jp-RenderedImage img").wait_for()

        # The start page's own advice: download it, and rename it to get a fresh one.
        close(page, lesson)
        listed = page.locator(".jp-DirListing-item", has_text=lesson.name)
        listed.click(button="right")
        with page.expect_download() as download:
            page.get_by_role("menuitem", name="Download", exact=True).click()
        assert ANSWER in Path(download.value.path()).read_text("utf-8")
        listed.click(button="right")
        page.get_by_role("menuitem", name=re.compile("^Rename")).click()
        page.locator(".jp-DirListing-editor").fill("mine.ipynb")
        page.keyboard.press("Enter")
        page.locator(".jp-DirListing-item", has_text="mine.ipynb").wait_for()
        open_from_the_start_page(page, lesson)
        assert ANSWER not in json.dumps(shown_cells(page))
        assert ANSWER in json.dumps(page.evaluate(SAVED, "mine.ipynb"))
