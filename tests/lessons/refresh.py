"""Run the lessons and store their outputs: `python3 run.py refresh [NOTEBOOK ...]`."""

import sys
from pathlib import Path
from time import perf_counter

import nbformat
from nbclient import NotebookClient

from gdutils.saving import keep_pictures
from tests.lessons.running import LESSONS


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
    ).execute(cwd=path.parent)
    keep_pictures(notebook)
    notebook.metadata = {
        "kernelspec": notebook.metadata.kernelspec,
        "language_info": {"name": "python"},
    }
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for lesson in [Path(name) for name in sys.argv[1:]] or LESSONS:
        began = perf_counter()
        refresh(lesson)
        print(f"{lesson.name}: {perf_counter() - began:.1f} s")
