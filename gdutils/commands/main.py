"""The `gdutils` command: hand out the lessons, and open them."""

import argparse
import contextlib
import sys
from pathlib import Path

from gdutils import __version__
from gdutils.commands.lessons import copy_lessons


def main(arguments: list[str] | None = None) -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser("gdutils", description="A Jupyter course on gradient descent.")
    parser.add_argument("--version", action="version", version=f"gdutils {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    about = "put the lessons in FOLDER, keeping any that are there"
    copy = commands.add_parser("copy", help=about, description=about)
    copy.add_argument("folder", metavar="FOLDER", type=Path)
    about = "copy what is missing, then open JupyterLab; options after FOLDER go to Jupyter"
    lab = commands.add_parser("lab", help=about, description=about)
    lab.add_argument(
        "folder", metavar="FOLDER", type=Path, nargs="?", default="gdutils-lessons",
        help="default: %(default)s",
    )  # fmt: skip
    arguments = sys.argv[1:] if arguments is None else arguments
    # Split at Jupyter's first option, or the 8889 of `lab --port 8889` would name the folder.
    options = [a.startswith("-") and a not in ("-h", "--help") for a in arguments]
    split = options.index(True) if arguments[:1] == ["lab"] and any(options) else len(arguments)
    chosen = parser.parse_args(arguments[:split])
    folder = chosen.folder.expanduser()
    try:
        copy_lessons(folder)
    except OSError as error:
        sys.exit(f"gdutils: cannot write to {folder}: {error.strerror}")
    if chosen.command == "lab":
        from jupyterlab.labapp import LabApp  # slow to import

        with contextlib.chdir(folder):
            LabApp.launch_instance(arguments[split:])
