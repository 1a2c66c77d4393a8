"""Serve a folder as a plain static host would, and visit it. The benchmarks use this too."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from tests.browser import CHROMIUM, PATIENCE, QUIET, RUN_COMMAND, wait_for_script

PYODIDE = os.environ.get("PYODIDE", "")


@contextmanager
def host(folder: Path) -> Iterator[tuple[str, list[Path]]]:
    """Yield the folder's address, and a growing list of the files that were asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=folder)

        def log_message(self, *_: Any) -> None:
            asked.append(Path(self.translate_path(self.path)))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", asked
        finally:
            server.shutdown()


@contextmanager
def visitor() -> Iterator[Page]:
    """Yield a page in a new browser that can look up no host but this one."""
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, offline])
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.set_default_timeout(PATIENCE)
        page.on("dialog", lambda dialog: dialog.accept())
        yield page


def command(page: Page, name: str, **arguments: object) -> None:
    """Run one of JupyterLab's commands and wait for it."""
    wait_for_script(page, RUN_COMMAND, [name, arguments])


def wait_for_notebook(page: Page, name: str) -> None:
    """Wait until this notebook is in front and has a kernel, which may still be starting."""
    page.wait_for_function(
        """name => {
            const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
            return session?.path === name && session.session?.kernel;
        }""",
        arg=name,
    )


def shown_cells(page: Page) -> list[dict[str, Any]]:
    """Return the cells of the notebook that is in front."""
    return list(page.evaluate("window.jupyterapp.shell.currentWidget.model.toJSON().cells"))
