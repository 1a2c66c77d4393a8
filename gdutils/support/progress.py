"""Work that can pause, and a progress line for work that takes more than a second."""

import sys
from collections.abc import Generator
from contextlib import closing
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Work = Generator[str, None, T]  # yields what it is doing, so that its caller may pause it

PATIENCE = 1.0  # seconds of silence
REFRESH = 0.2  # seconds between two lines, and between two chances to stop the work


class Progress:
    """Call it with what is being done. The line is wiped when the `with` block ends."""

    def __init__(self) -> None:
        self._due, self._line = perf_counter() + PATIENCE, ""
        self._output: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __call__(self, doing: str) -> None:
        if perf_counter() > self._due:
            self._show(f"{doing} Interrupt to stop.")
            self._due = perf_counter() + REFRESH

    def __exit__(self, *error: object) -> None:
        if self._line:
            self._show("")

    def _show(self, line: str) -> None:
        """Write only where someone is watching: not into a pipe, or a notebook run in a batch."""
        if cell_request().get("content", {}).get("allow_stdin"):
            # Printed text cannot be taken back in a notebook, but an output can be emptied.
            from IPython.display import DisplayHandle

            bundle = {"text/plain": line} if line else {}
            if self._output is None:
                self._output = DisplayHandle()  # type: ignore[no-untyped-call]
                self._output.display(bundle, raw=True)
            self._output.update(bundle, raw=True)
        elif sys.stderr.isatty():
            print(f"\r{line:{len(self._line)}}\r", end="", file=sys.stderr, flush=True)
        self._line = line


def cell_request() -> dict[str, Any]:
    """Return the message that a notebook's kernel is answering. Elsewhere it is empty."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return (shell.kernel.get_parent() if hasattr(shell, "kernel") else None) or {}  # type: ignore[union-attr]


def finish(work: Work[T]) -> T:
    """Do all of some work, with a progress line if it is slow, and return its result."""
    with Progress() as progress, closing(work), np.errstate(all="ignore"):
        try:
            while True:
                progress(next(work))
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]


def in_slices(work: Work[T]) -> Work[T]:
    """Do some work, and pause to say what it is doing only after each slice of time."""
    due = perf_counter() + REFRESH
    with closing(work):
        try:
            while True:
                doing = next(work)
                if perf_counter() > due:
                    yield f"Working. {doing}"
                    due = perf_counter() + REFRESH
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
