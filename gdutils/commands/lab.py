"""Open JupyterLab on the start page. run.py runs this module in the folder of the lessons."""

import contextlib
import sys
from pathlib import Path

from jupyter_server.serverapp import flags as server_flags
from jupyterlab.labapp import LabApp

from gdutils.commands.errors import CommandError
from gdutils.commands.lessons import START_PAGE, copy_lessons

# With one of these, the user has chosen what Jupyter shows.
OWN_CHOICE = ("default_url", "notebook-dir", "notebook_dir", "root_dir")


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Tell paths from Jupyter's options: in `--port 8890 course`, 8890 is no folder."""
    paths: list[str] = []
    options: list[str] = []
    switches = {*LabApp.flags, *server_flags}
    wants_value = False
    for argument in arguments:
        is_option = argument.startswith("-")
        (options if is_option or wants_value else paths).append(argument)
        wants_value = is_option and "=" not in argument and argument.lstrip("-") not in switches
    return paths, options


def open_lab(path: Path, options: list[str]) -> None:
    """Open a notebook, or a folder once it has all the lessons."""
    if "--without-solutions" in options:
        raise CommandError(
            "lab has no --without-solutions. Give it to copy, then open that folder."
        )
    if path.is_file():
        path, options = path.parent, [str(path.absolute()), *options]
    elif path.suffix == ".ipynb":
        raise CommandError(f"there is no notebook {path}. To get the lessons, name a folder.")
    else:
        copy_lessons(path)
    with contextlib.chdir(path):
        launch(options)


def launch(arguments: list[str]) -> None:
    """Start JupyterLab here, on the start page unless the arguments ask for something else."""
    paths, options = split_arguments(arguments)
    if not paths and not any(word in option for option in options for word in OWN_CHOICE):
        arguments = [*arguments, f"--LabApp.default_url=/lab/tree/{START_PAGE.name}"]
    LabApp.launch_instance(arguments)


if __name__ == "__main__":
    launch(sys.argv[1:])
