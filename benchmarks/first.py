"""Time from running a cell to its panel's picture, beside an earlier commit, in real JupyterLab."""

import subprocess
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np

from tests.browser import jupyter, write_notebook

EARLIER = "4964c67"
ROOT = Path(__file__).parents[1]
LESSONS = "02_quadratic_fit", "07_beyond_plain_descent"  # both sides run them as they were then
CELLS = {
    "quadratic": "gd.explore(quadratic, start, two_rates, n_iters=1000)",
    "line": "gd.explore(narrow, [0, 0], 0.01, 100)",
    "momentum": "gd.explore(narrow, [0, 0], 0.01, 100, method=momentum)",
    "11 parameters": "gd.explore(gd.LeastSquares(*gd.linear_data()), np.zeros(11), 0.01, 300)",
    "100,000 rows": "gd.explore(large, np.zeros(11), 0.01, 300)",
    "network": "network_panel(moons, moon_labels, first_weights, momentum, backward)",
}
SET_UP = """import sys; sys.path.insert(0, {tree!r})
import contextlib, io, json, matplotlib.pyplot as plt, gdutils as gd
with contextlib.redirect_stdout(io.StringIO()):
    for lesson in {lessons!r}:
        for cell in json.load(open(lesson))["cells"]:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]).replace("plt.show()", "plt.close()"))
large = gd.LeastSquares(*gd.linear_data(100_000))"""
TIME_A_CELL = """index => new Promise(resolve => {
    const notebook = jupyterapp.shell.currentWidget.content, cell = notebook.widgets[index];
    notebook.activeCellIndex = index;
    cell.model.outputs.clear();
    const began = performance.now(), look = () => cell.node.querySelector('.gd-caption')
        ? setTimeout(() => resolve(performance.now() - began)) : requestAnimationFrame(look);
    jupyterapp.commands.execute('notebook:run-cell');
    look();
})"""
REST = 1500  # milliseconds, in which any work that a panel has put off comes to an end


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", EARLIER], cwd=ROOT)
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder / "then", filter="data")
        lessons = [str(folder / f"then/notebooks/{stem}.ipynb") for stem in LESSONS]
        trees = {"then": folder / "then", "now": ROOT}
        for side, tree in trees.items():
            sources = [SET_UP.format(tree=str(tree), lessons=lessons), *CELLS.values()]
            write_notebook(folder / f"{side}.ipynb", sources)
        times = np.empty((len(trees), 3, len(CELLS), 3))
        with jupyter(folder) as lab:
            for turn in range(times.shape[1]):
                for j, side in enumerate(trees):
                    lab.open(f"{side}.ipynb")
                    lab.command("notebook:run-all-cells")
                    for cell, repeat in np.ndindex(times.shape[2:]):
                        lab.page.wait_for_timeout(REST)
                        times[j, turn, cell, repeat] = lab.page.evaluate(TIME_A_CELL, cell + 1)
    for shown, then, now in zip(CELLS, *np.median(times, axis=(1, 3)), strict=True):
        print(f"{shown:16}{then:7.0f} ms then{now:7.0f} ms now{now / then:7.2f}x")
