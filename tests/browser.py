"""Drive a real Jupyter server in headless Chromium. The benchmarks use this too."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
SETTINGS = {
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
PATIENCE = 300_000  # milliseconds; a lesson on a busy machine is slow in WebAssembly
RUN_COMMAND = "([name, args]) => window.jupyterapp.commands.execute(name, args)"


def wait_for_script(page: Page, script: str, argument: object = None) -> None:
    """Wait for a function's promise. Playwright alone would wait for ever behind a dialog."""
    page.evaluate(
        f"""argument => new Promise((resolve, reject) => {{
            const dialog = () => document.querySelector(".jp-Dialog")?.innerText ?? "no dialog";
            setTimeout(() => reject(new Error(`Timed out, with ${{dialog()}}`)), {PATIENCE});
            ({script})(argument).then(() => resolve(), reject);
        }})""",
        argument,
    )


def write_notebook(path: Path, sources: Iterable[str]) -> None:
    """Write a notebook of code cells that have not been run."""
    empty: dict[str, object] = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    notebook = {
        "cells": [{**empty, "source": source} for source in sources],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    path.write_text(json.dumps(notebook), encoding="utf-8")


class Jupyter:
    """A browser page, and the server that it talks to."""

    def __init__(self, page: Page, url: str, token: str) -> None:
        self.page, self._url, self._token = page, url, token

    def open(self, notebook: str, app: str = "lab/tree") -> None:
        """Open a notebook in JupyterLab, or in Notebook 7 with app="notebooks"."""
        self.page.goto(f"{self._url}{app}/{notebook}?token={self._token}&reset")
        self.page.wait_for_function(
            """name => {
                const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
                return session?.path === name && session.session?.kernel?.status === 'idle';
            }""",
            arg=notebook,
        )

    def command(self, name: str, **arguments: object) -> None:
        """Run one of the front end's commands and wait for it."""
        wait_for_script(self.page, RUN_COMMAND, [name, arguments])


@contextmanager
def jupyter(folder: Path, width: int = 1366, height: int = 900) -> Iterator[Jupyter]:
    """Serve `folder` on the loopback address, with settings of its own."""
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch)
        for plugin, values in SETTINGS.items():
            file = home / "config/lab/user-settings" / f"{plugin}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(values), encoding="utf-8")
        places = {"JUPYTER_CONFIG_DIR": str(home / "config"), "JUPYTER_RUNTIME_DIR": str(home)}
        options = ["--no-browser", "--allow-root", "--expose-app-in-browser", "--log-level=ERROR"]
        options.append("--JupyterNotebookApp.expose_app_in_browser=True")
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=folder,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **places, "JUPYTER_TOKEN": token},
        )
        try:
            url = _wait_for_address(home)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
                page = browser.new_page(viewport={"width": width, "height": height})
                page.set_default_timeout(60_000)
                page.on("dialog", lambda dialog: dialog.accept())
                yield Jupyter(page, url, token)
        finally:
            server.terminate()
            server.wait()


def _wait_for_address(runtime: Path) -> str:
    for _ in range(600):
        time.sleep(0.1)
        for file in runtime.glob("jpserver-*.json"):
            if text := file.read_text(encoding="utf-8"):
                return str(json.loads(text)["url"])
    raise TimeoutError("Jupyter did not start.")
