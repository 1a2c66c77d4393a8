"""Save each panel as its picture. Jupyter's server loads this module as an extension.

A saved widget is only a pointer into a running kernel. Opened the next day, it would read
"model not found" and hide the picture that is stored beside it.
"""

from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
PANEL_FLAG = "gdutils_panel"  # a key that our panels add to their widget view


def keep_pictures(notebook: Any) -> None:
    """Drop the widget from each panel's output. Other widgets and outputs stay as they are."""
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if PANEL_FLAG in data.get(WIDGET_VIEW, {}):
                del data[WIDGET_VIEW]


def _before_saving(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook" and model.get("content"):
        keep_pictures(model["content"])


# Jupyter Server documents these two names, underscores and all.
def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    # Wait until all extensions have loaded, since Jupytext replaces the contents manager.
    server.io_loop.add_callback(
        lambda: server.contents_manager.register_pre_save_hook(_before_saving)
    )
