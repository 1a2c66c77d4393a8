"""The update rule. Every descent in the package comes from this one function."""

from collections.abc import Callable, Iterator
from typing import Any

from gdutils.support.arrays import Array
from gdutils.support.functions import Function

Method = Callable[[Function, Any, Any], Iterator[Any]]


def steps(gradient: Function, theta: Any, eta: Any) -> Iterator[Array]:
    """Yield each new theta, for ever.

    >>> next(steps(lambda theta: 2 * theta, 1.0, eta=0.25))
    0.5
    """
    while True:
        theta = theta - eta * gradient(theta)
        yield theta
