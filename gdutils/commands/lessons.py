"""Find the lessons, and hand them out."""

from pathlib import Path

from gdutils.commands.files import write_new
from gdutils.commands.homework import for_students, notebook_bytes

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the lessons inside the package; a checkout has them beside it.
NOTEBOOKS = (_PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent) / "notebooks"
START_PAGE = NOTEBOOKS / "start_here.ipynb"
AT_HAND = "words_and_signatures", "when_a_run_fails"


def lessons() -> list[Path]:
    """Return the lessons in order: the notebooks whose names start with a two-digit number."""
    return sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))


def course() -> list[Path]:
    """Return the lessons, and then the pages to keep at hand."""
    return [*lessons(), *(NOTEBOOKS / f"{name}.ipynb" for name in AT_HAND)]


def copy_lessons(folder: Path, solutions: bool = True) -> None:
    """Copy the notebooks that `folder` lacks. Nothing there is ever overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    caution = "" if solutions else ", with any solutions that it has"
    for path in [*course(), START_PAGE]:
        content = path.read_bytes() if solutions else notebook_bytes(for_students(path, solutions))
        try:
            write_new(folder / path.name, content)
            print(f"copied {path.name}", flush=True)
        except FileExistsError:
            print(f"kept your {path.name}{caution}", flush=True)
