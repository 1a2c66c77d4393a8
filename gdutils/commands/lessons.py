"""Find the lessons, and hand them out."""

from pathlib import Path


def lessons() -> list[Path]:
    """Return the lessons in order: the notebooks whose names start with a two-digit number."""
    package = Path(__file__).parent.parent
    # A wheel carries the lessons inside the package; a checkout has them beside it.
    home = package if (package / "notebooks").is_dir() else package.parent
    return sorted((home / "notebooks").glob("[0-9][0-9]_*.ipynb"))


def copy_lessons(folder: Path) -> None:
    """Copy the lessons that `folder` lacks. Nothing there is ever overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    for lesson in lessons():
        target = folder / lesson.name
        try:
            file = target.open("xb")
        except FileExistsError:
            print(f"kept your {lesson.name}", flush=True)
            continue
        try:
            with file:
                file.write(lesson.read_bytes())
        except BaseException:
            target.unlink()  # half a lesson would be kept as the student's own next time
            raise
        print(f"copied {lesson.name}", flush=True)
