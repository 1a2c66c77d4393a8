"""Work that can pause, and a progress line for work that takes more than a second."""

import sys
from collections.abc import Callable, Generator
from time import perf_counter
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")
Work = Generator[str, None, T]  # yields what it is doing, so that its caller may pause it

PATIENCE = 1.0  # seconds of silence
REFRESH = 0.2  # seconds between two lines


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
        if "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
            # Printed text cannot be taken back in a notebook, but an output can be emptied.
            from IPython.display import DisplayHandle

            bundle = {"text/plain": line} if line else {}
            if self._output is None:
                self._output = DisplayHandle()  # type: ignore[no-untyped-call]
                self._output.display(bundle, raw=True)
            self._output.update(bundle, raw=True)
        else:
            print(f"\r{line:{len(self._line)}}\r", end="", file=sys.stderr, flush=True)
        self._line = line


def finish(work: Work[T]) -> T:
    """Do all of some work, with a progress line if it is slow, and return its result."""
    with Progress() as progress, np.errstate(all="ignore"):
        while True:
            try:
                progress(next(work))
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]


class Once(Generic[T]):
    """Work that is done once. A caller may drop it halfway, and the next one carries on."""

    def __init__(self) -> None:
        self._work: Work[T] | None = None
        self._result: list[T] = []

    def get(self, start: Callable[[], Work[T]]) -> Work[T]:
        """Start the work or do what is left of it, and return its result."""
        while not self._result:
            work = self._work or start()
            self._work = None  # if it raises, the next caller must start again
            try:
                doing = next(work)
            except StopIteration as done:
                self._result.append(done.value)
            else:
                self._work = work
                yield doing
        return self._result[0]


def within(seconds: float, work: Work[T]) -> T | None:
    """Return the result of some work, or None if it takes too long."""
    deadline = perf_counter() + seconds
    try:
        while perf_counter() < deadline:
            next(work)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
    return None


def in_slices(work: Work[T], seconds: float, report: Callable[[], str]) -> Work[T]:
    """Do some work, and pause with a report only after each slice of time."""
    due = perf_counter() + seconds
    while True:
        try:
            next(work)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        if perf_counter() > due:
            yield report()
            due = perf_counter() + seconds


def event_loop() -> Any:
    """Return the kernel's event loop, on which work can be put off. A script has none."""
    import asyncio  # slow to import, and only panels need it

    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
