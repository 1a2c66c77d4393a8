"""Pack installed packages as wheels for the browser, which needs no pip and no network."""

import io
import zipfile
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

# The browser has no use for these, and gets the notebooks separately.
LEFT_OUT = {"__pycache__", "tests", "commands", "notebooks"}
LEFT_OUT_METADATA = {"direct_url.json", "RECORD"}  # they name folders of the teacher's computer


def wheel(name: str) -> tuple[str, bytes]:
    """Return the file name and the content of a wheel for this pure Python package."""
    spec, installed = find_spec(name), distribution(name)
    assert spec and spec.origin
    # An editable install lists none of its source files, so take those from the folder.
    package = Path(spec.origin).parent
    members = {path.relative_to(package.parent): path for path in package.rglob("*")}
    for file in installed.files or []:
        if file.parts[0].endswith(".dist-info") and file.name not in LEFT_OUT_METADATA:
            members[Path(file)] = Path(file.locate())
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for member, path in sorted(members.items()):
            if path.is_file() and not LEFT_OUT & set(member.parts):
                archive.write(path, member)
    return f"{name}-{installed.version}-py3-none-any.whl", content.getvalue()
