"""A panel and its kernel: when its work may be put off, and when it is freed."""

import asyncio
from collections.abc import Collection

import ipywidgets as widgets
from IPython.core.getipython import get_ipython

from gdutils.support.progress import cell_request

_by_cell: dict[str, tuple[str, list[widgets.Widget]]] = {}  # the last run of a cell, and its panels


def event_loop() -> asyncio.AbstractEventLoop | None:
    """Return the loop on which a control's work can be put off. A cell or a script must wait."""
    try:
        return None if "code" in cell_request().get("content", {}) else asyncio.get_running_loop()
    except RuntimeError:
        return None


def cells_run() -> int:
    """Count the cells that have run. Only a cell can change the student's functions or data."""
    return int(getattr(get_ipython(), "execution_count", 0))


def replace_earlier_runs(panel: widgets.Widget) -> None:
    """Close the panels that this cell made before: ipywidgets holds each one until it is closed."""
    request = cell_request()
    if "code" not in request.get("content", {}):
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
