"""Write files without harming anybody else's."""

import hashlib
from pathlib import Path

from gdutils.commands.errors import CommandError

HEADING = "# gdutils made these files, and may replace those that are unchanged."


def write_new(path: Path, content: bytes) -> None:
    """Write the whole file or none of it. Raise FileExistsError if the name is taken."""
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()  # half a file would be kept as the user's own next time
        raise


def publish(files: dict[str, bytes], folder: Path, command: str) -> None:
    """Put `files` in `folder`, in place of what the same command put there before.

    A record of checksums tells our files from the user's, and from ours that the user has changed.
    If one of those is in the way, nothing is written.
    """
    record = folder / f".gdutils-{command}"
    recorded = _read_record(record)
    present = (folder / line.partition("  ")[2] for line in recorded)
    ours = {path for path in present if _is_unchanged(path, folder, recorded)}
    if others := sorted({p for name in files for p in _in_the_way(folder, name)} - ours):
        more = f" and {len(others) - 1} more" if others[1:] else ""
        raise CommandError(
            f"nothing was written, since that would replace your own work: {others[0]}{more}. "
            "Move it away, or choose another folder."
        )
    lines = {_line(name, content) for name, content in files.items()}
    folder.mkdir(parents=True, exist_ok=True)
    _write_record(record, recorded | lines)  # first, so that an interrupted run can be repeated
    for path in ours:
        path.unlink()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_new(folder / name, content)
    _write_record(record, lines)


def _line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _is_unchanged(path: Path, folder: Path, recorded: set[str]) -> bool:
    if path.is_symlink() or not path.is_file() or folder.resolve() not in path.resolve().parents:
        return False
    return _line(path.relative_to(folder).as_posix(), path.read_bytes()) in recorded


def _in_the_way(folder: Path, name: str) -> list[Path]:
    """Return whatever has this file's name, and any file or link where it needs a folder."""
    file, *parents = (folder / part for part in [Path(name), *Path(name).parents[:-1]])
    taken = [file] if file.exists() or file.is_symlink() else []
    return taken + [path for path in parents if path.is_file() or path.is_symlink()]


def _read_record(record: Path) -> set[str]:
    text = record.read_text("utf-8", errors="replace") if record.exists() else ""
    if record.is_symlink() or (text and not text.startswith(HEADING)):
        raise CommandError(f"{record} is not ours. Move it away, or choose another folder.")
    return set(text.splitlines()[1:])


def _write_record(record: Path, lines: set[str]) -> None:
    record.write_text("\n".join([HEADING, *sorted(lines), ""]), "utf-8")
