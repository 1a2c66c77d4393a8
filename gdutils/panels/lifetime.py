"""Free a panel when its cell is run again. ipywidgets holds every widget until it is closed."""

from collections.abc import Collection
from typing import Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython

_by_cell: dict[str, tuple[str, list[widgets.Widget]]] = {}  # the last run of a cell, and its panels


def replace_earlier_runs(panel: widgets.Widget) -> None:
    """Close the panels that earlier runs of the present cell made, and remember this one."""
    kernel = getattr(get_ipython(), "kernel", None)
    request: Any = kernel.get_parent() if kernel else None
    if not request or "code" not in request.get("content", {}):
        return
    cell = request.get("metadata", {}).get("cellId") or request["content"]["code"]
    last_run, panels = _by_cell.get(cell, ("", []))
    if last_run != request["header"]["msg_id"]:
        while panels:
            panels.pop().close()
    _by_cell[cell] = request["header"]["msg_id"], [*panels, panel]


def close_parts(widget: widgets.Widget, spared: Collection[widgets.Widget]) -> None:
    """Close everything inside a widget, except for controls that belong to the user."""
    for name in ("layout", "style"):
        if part := getattr(widget, name, None):
            part.close()
    for child in getattr(widget, "children", ()):
        if child not in spared:
            close_parts(child, spared)
            child.close()
