"""The `gdutils` command: hand out the lessons, open them, and publish them."""

import argparse
import sys
from pathlib import Path

from gdutils import __version__
from gdutils.commands.errors import CommandError, require_extra
from gdutils.commands.lessons import copy_lessons

# Each command's summary, and the folder that it uses if none is named.
COMMANDS = {
    "copy": ("put the lessons in FOLDER, keeping any that are there", None),
    "lab": (
        "copy what FOLDER lacks and open JupyterLab there, or open one notebook; "
        "other options go to Jupyter",
        "gdutils-lessons",
    ),
    "site": ("build the course as a static site that runs in the browser", "site"),
    "handouts": ("write the lessons as pages to read or print", "handouts"),
}


def main(arguments: list[str] | None = None) -> None:
    """Run the command line."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for_jupyter: list[str] = []
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        from gdutils.commands.lab import split_arguments  # slow to import

        arguments, for_jupyter = split_arguments(arguments)
    chosen = _parser().parse_args(arguments)
    try:
        _run(chosen, for_jupyter)
    except CommandError as error:
        sys.exit(f"gdutils: {error}")
    except OSError as error:
        reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        sys.exit(f"gdutils: cannot write to {chosen.folder}: {reason}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("gdutils", description="A Jupyter course on gradient descent.")
    parser.add_argument("--version", action="version", version=f"gdutils {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (about, default) in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        folder = command.add_argument("folder", metavar="FOLDER", type=Path)
        if default:
            folder.nargs, folder.required, folder.default = "?", False, default
            folder.help = f"default: {default}"
        if name != "lab":
            about = "keep the exercises' hints, and drop their solutions"
            command.add_argument(
                "--without-solutions", dest="solutions", action="store_false", help=about
            )
        if name == "site":
            about = "a Pyodide distribution; with a folder, the site needs no other network"
            command.add_argument("--pyodide", metavar="FOLDER_OR_URL", help=about)
    return parser


def _run(chosen: argparse.Namespace, for_jupyter: list[str]) -> None:
    folder = chosen.folder.expanduser()
    if chosen.command == "copy":
        copy_lessons(folder, chosen.solutions)
    elif chosen.command == "lab":
        from gdutils.commands.lab import open_lab

        open_lab(folder, for_jupyter)
    elif chosen.command == "site":
        require_extra("site", "jupyterlite_core", "jupyterlite_pyodide_kernel")
        from gdutils.commands.site import build_site

        build_site(folder, chosen.pyodide, chosen.solutions)
    else:
        require_extra("handouts", "latex2mathml")
        from gdutils.commands.handouts import write_handouts

        write_handouts(folder, chosen.solutions)
