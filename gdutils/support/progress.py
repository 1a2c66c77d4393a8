"""A progress line for work that turns out to take more than a second."""

import sys
from time import perf_counter

PATIENCE = 1.0  # seconds of silence


class Progress:
    """Call it with what is done so far. The line is wiped when the `with` block ends."""

    def __init__(self, task: str, total: int) -> None:
        self._task, self._total = task, total
        self._due, self._width = perf_counter() + PATIENCE, 0

    def __enter__(self) -> "Progress":
        return self

    def __call__(self, done: int) -> None:
        if perf_counter() > self._due:
            line = f"{self._task}: {done:,} of {self._total:,}. Interrupt to stop."
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self._due, self._width = perf_counter() + 0.2, len(line)

    def __exit__(self, *error: object) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
