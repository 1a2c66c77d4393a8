"""Run the lessons and store their outputs: `python3 run.py refresh [NOTEBOOK ...]`."""

import base64
import io
import sys
from pathlib import Path
from time import perf_counter

import nbformat
from nbclient import NotebookClient
from PIL import Image, PngImagePlugin

from gdutils.saving import keep_pictures
from tests.lessons.running import PAGES


def in_256_colours(png):
    """Return the picture at half its weight, which students download with the lesson."""
    picture, file = Image.open(io.BytesIO(base64.b64decode(png))), io.BytesIO()
    notes = PngImagePlugin.PngInfo()
    for key, text in picture.text.items():
        notes.add_text(key, text)
    fewer = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    fewer.save(file, "png", optimize=True, pnginfo=notes)
    return base64.b64encode(file.getvalue()).decode()


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
    ).execute(cwd=path.parent)
    keep_pictures(notebook)
    for cell in notebook.cells:
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "image/png" in data:
                data["image/png"] = in_256_colours(data["image/png"])
    notebook.metadata = {
        "kernelspec": notebook.metadata.kernelspec,
        "language_info": {"name": "python"},
    }
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for lesson in [Path(name) for name in sys.argv[1:]] or PAGES:
        began = perf_counter()
        refresh(lesson)
        print(f"{lesson.name}: {perf_counter() - began:.1f} s")
