"""Every public function and every lesson's controls, from small inputs to large. Milliseconds."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from io import BytesIO
from itertools import cycle
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

import gdutils as gd

SHAPES = [
    (10, 1),
    (1000, 10),
    (100_000, 10),
    (1_000_000, 10),
    (10_000, 100),
    (10, 1000),
    (3000, 1000),
]
# Each lesson gets a process of its own, with a kernel's imports.
LESSON_MEMORY = """
import matplotlib, psutil, sys, ipykernel.kernelapp
matplotlib.use("agg")
from tests.lessons.running import run_all, sweep
for panel in (kept := run_all(sys.argv[1]))[1]:
    sweep(panel)
print(psutil.Process().memory_info().rss // 2**20)
"""


def ms(task: Callable[[], Any], repeats: int = 3) -> float:
    return 1000 * float(np.median(gd.time_calls(task, repeats=repeats)))


def move_ms(panel: Any, control: Any, values: list[Any]) -> float:
    upcoming, opening = cycle(values), control.value

    def move() -> None:
        control.value = next(upcoming)
        if hasattr(panel, "button"):
            panel.button.click()

    taken = ms(move, repeats=2 * len(values))
    control.value = opening
    return taken


def data_size(rows: int, columns: int) -> dict[str, float]:
    X, y = gd.linear_data(rows, columns)
    problem, start = gd.LeastSquares(X, y), np.zeros(columns + 1)
    eta, frame = problem.eta_limit / 2, pd.DataFrame(X)
    panel = gd.explore(problem, start, eta, 1000)
    return {
        "array": ms(lambda: gd.LeastSquares(X, y).solution),
        "frame": ms(lambda: gd.LeastSquares(frame, y).solution),
        "standardise": ms(problem.standardized),
        "1k steps": ms(lambda: str(gd.descend(problem, start, eta, 1000, tol=0))),
        "first picture": ms(lambda: gd.explore(problem, start, eta, 1000)._repr_mimebundle_()),
        "eta move": move_ms(panel, panel.eta, [0.7 * eta, 0.8 * eta, 0.9 * eta]),
        "diverging": move_ms(panel, panel.eta, [2.1 * eta, 3 * eta, 5 * eta]),
        "count move": move_ms(panel, panel.n_iters, [10, 100, 900]),
    }


def step_count(n_iters: int) -> dict[str, float]:
    problem, start = gd.LeastSquares(*gd.linear_data()), np.zeros(11)
    own = gd.Problem(*problem.functions)
    return {
        "every step": ms(lambda: gd.descend(problem, start, 1e-4, n_iters, tol=0)),
        "converging": ms(lambda: gd.descend(problem, start, 0.2, n_iters)),
        "diverging": ms(lambda: gd.descend(problem, start, 0.3, n_iters)),
        "own loss": ms(lambda: gd.descend(own, start, 1e-6, n_iters), repeats=1),
    }


def parameter_count(size: int) -> dict[str, float]:
    def loss(theta: Any) -> Any:
        return np.log1p(theta**2).sum()

    theta = np.linspace(0.5, 2, size)
    check = partial(gd.check_gradient, loss, theta=theta)
    return {
        "numerical": ms(lambda: gd.numerical_gradient(loss, theta)),
        "check right": ms(lambda: check(lambda t: 2 * t / (1 + t**2))),
        "check wrong": ms(lambda: check(lambda t: t / (1 + t**2))),
    }


def teaching_tools(size: int) -> dict[str, float]:
    problem, start = gd.LeastSquares(*gd.linear_data(1000, size - 1)), np.zeros(size)
    own, eta = gd.Problem(*problem.functions), problem.eta_limit / 100
    runs = {str(k): gd.descend(problem, start, k * eta, 1000) for k in (1, 3, 10)}
    panel, counts = gd.explore(problem, start, eta, 1000), iter(range(100))

    def keep() -> None:
        panel.n_iters.value = next(counts)
        panel.keep()

    with TemporaryDirectory() as folder:
        return {
            "advice": ms(lambda: gd.descend(own, start, eta, 10).cause),
            "plot": ms(lambda: gd.plot(runs).savefig(BytesIO())),
            "keep": ms(keep),
            "save png": ms(lambda: panel.save(f"{folder}/a.png")),
            "save gif": ms(lambda: panel.save(f"{folder}/a.gif"), repeats=1),
        }


def table(title: str, rows: dict[Any, dict[str, float]]) -> None:
    print(
        f"{title}\n{pd.DataFrame(rows.values(), map(str, rows)).round(1).to_string()}\n", flush=True
    )


def main() -> None:
    table("rows, features", {shape: data_size(*shape) for shape in SHAPES})
    table("steps", {n: step_count(n) for n in (10, 10_000, 100_000, 1_000_000)})
    table("parameters", {n: parameter_count(n) for n in (1, 10, 100, 1000)})
    matplotlib.use("agg")
    table("parameters", {n: teaching_tools(n) for n in (2, 11, 300)})
    print(f"check_descent: {ms(lambda: gd.check_descent(gd.steps)):.1f}\n")
    lessons = import_module("tests.lessons.running")
    for lesson in lessons.LESSONS:
        held = subprocess.check_output([sys.executable, "-c", LESSON_MEMORY, lesson]).split()[-1]
        with redirect_stdout(None):
            panels = lessons.run_all(lesson)[1]
        print(f"{lesson.stem}: {int(held)} MB after every control has been to both ends")
        for panel in panels:
            times = {
                name: move_ms(panel, control, [*lessons.ends(control), control.value])
                for name, control in panel.controls.items()
            }
            print("   ", ", ".join(f"{name} {taken:.1f}" for name, taken in times.items()))
