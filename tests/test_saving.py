"""The server's save hook."""

import json
import subprocess
import sys

SCRIPT = """
import json
from jupyter_server.serverapp import ServerApp
server = ServerApp()
server.initialize(["--allow-root", "--no-browser"], new_httpserver=False)
# What Jupytext does when it loads after us.
server.contents_manager = type(server.contents_manager)(parent=server)
view = "application/vnd.jupyter.widget-view+json"
outputs = [
    {"output_type": "display_data", "metadata": {}, "data": {view: flags, "text/plain": ""}}
    for flags in ({"gdutils_panel": True}, {})
]
cell = {"cell_type": "code", "metadata": {}, "source": "", "execution_count": 1, "outputs": outputs}
content = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
async def save():
    await server.contents_manager.save({"type": "notebook", "content": content}, "a.ipynb")
server.io_loop.run_sync(save)
"""


def test_the_hook_survives_a_replaced_contents_manager(tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True)
    outputs = json.loads((tmp_path / "a.ipynb").read_text())["cells"][0]["outputs"]
    assert [len(output["data"]) for output in outputs] == [1, 2]
