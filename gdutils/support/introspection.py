"""Look into a student's function: its arguments, the names that it reads, and where it failed."""

import ast
import dis
import gc
import inspect
import itertools
import sys
import textwrap
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

MOST_PARTS = 50  # looked at in one object: a longer list is data of one kind


def required_arguments(function: Callable[..., Any]) -> list[str]:
    """Return the names of the arguments that a call must give by position."""
    try:
        arguments = inspect.signature(function).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return []
    return [a.name for a in arguments if a.default is a.empty and a.kind <= a.POSITIONAL_OR_KEYWORD]


def argument_names(function: Any) -> tuple[str, ...]:
    """Return the names of a Python function's positional arguments."""
    code = getattr(function, "__code__", None)
    return code.co_varnames[: code.co_argcount] if code else ()


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a comprehension or an inner function
            yield from _instructions(constant)


def globals_read(function: FunctionType) -> dict[str, Any]:
    """Return the notebook's variables that a function reads."""
    names = [i.argval for i in _instructions(function.__code__) if i.opname == "LOAD_GLOBAL"]
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def unused_arguments(function: FunctionType) -> list[str]:
    """Return the arguments that a function never reads."""
    instructions = _instructions(function.__code__)
    loads = [i for i in instructions if "LOAD_FAST" in i.opname or "DEREF" in i.opname]
    read = {name for load in loads for name in np.ravel(load.argval)}  # one may load two names
    return [name for name in argument_names(function) if name not in read]


def source_of(function: Any) -> str:
    """Return a function's code, or nothing if Python has not kept it."""
    try:
        return textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        return ""


def parsed(source: str) -> ast.Module:
    """Return the code's tree, which is empty if it cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the cell has given them already
            return ast.parse(source)
    except SyntaxError:
        return ast.Module([], [])


def has_blank(source: str) -> bool:
    """Tell whether code has a `...` to fill in. In x[..., 0] it is NumPy's, and no blank."""
    nodes = list(ast.walk(parsed(source)))
    indices = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
    indices += [part for index in indices if isinstance(index, ast.Tuple) for part in index.elts]
    return any(isinstance(n, ast.Constant) and n.value is ... and n not in indices for n in nodes)


def describe_error(error: BaseException, function: Any) -> str:
    """Return an error's text, with the line of the student's own cell that led to it."""
    text = f"{type(error).__name__}: {error}".strip()
    cell = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", None)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == cell]
    if not frames:
        return text
    return f"{text}\nIt came from line {frames[-1].lineno}:\n    {frames[-1].line}".rstrip(":\n ")


def reads_float32(value: Any, depth: int = 6) -> bool:
    """Tell whether float32 data is in sight: in a value, or in what a function refers to."""
    if hasattr(value, "dtype") or hasattr(value, "dtypes"):  # the second is a DataFrame's
        kinds = [value.dtype] if hasattr(value, "dtype") else value.dtypes
        return not isinstance(value, type) and any(k in (np.float32, np.float16) for k in kinds)
    if inspect.ismodule(value) or isinstance(value, type) or not depth:
        return False
    if inspect.isfunction(value):
        value = [*(value.__closure__ or ()), *globals_read(value).values(), value.__defaults__]
    parts = gc.get_referents(value)[:MOST_PARTS]
    return any(reads_float32(part, depth - 1) for part in parts)


def redefined(function: Any) -> str | None:
    """Return a function's name if that name has since been given to another function."""
    if not inspect.isfunction(function) or function.__qualname__ != function.__name__:
        return None
    present = function.__globals__.get(function.__name__, function)
    return function.__name__ if inspect.unwrap(present) is not inspect.unwrap(function) else None


class Endless(BaseException):
    """Code ran past its limit. It is no Exception, so that a student's `except` cannot catch it."""


@contextmanager
def line_limit(most: int, file: str | None = None) -> Iterator[None]:
    """Raise Endless once `most` lines have run, in one file or in any."""
    lines, outer = itertools.count(), sys.gettrace()

    def trace(frame: FrameType, *_: Any) -> Any:
        if file and frame.f_code.co_filename != file:
            return None
        if next(lines) > most:
            raise Endless
        return trace

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(outer)
