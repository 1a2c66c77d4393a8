"""Two measures of cost: seconds, which vary, and calls, which do not."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from gdutils.support.arrays import Array, as_count
from gdutils.support.functions import as_function


class Counted:
    """A function that counts its calls.

    >>> loss = Counted(abs)
    >>> loss(-1), loss(2), loss.calls
    (1, 2, 2)
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function: Callable[..., Any] = as_function(function, "function")
        self.calls = 0

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self.calls += 1
        return self._function(*arguments, **keywords)


def time_calls(*tasks: Callable[[], Any], repeats: int = 5) -> Array:
    """Return the seconds that each call took: a row per task, a column per repeat.

    The tasks take turns, so that a busy moment on the machine slows them all alike.

    >>> time_calls(list, dict, repeats=3).shape
    (2, 3)
    """
    for task in tasks:
        as_function(task, "task")
    seconds = np.empty((len(tasks), as_count(repeats, "repeats", least=1)))
    for repeat in range(seconds.shape[1]):
        for row, task in enumerate(tasks):
            began = perf_counter()
            task()
            seconds[row, repeat] = perf_counter() - began
    return seconds
