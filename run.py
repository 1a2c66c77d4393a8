"""Set the course up in .venv, then start it.

python3 run.py [JUPYTER OPTIONS]      open the lessons in JupyterLab
python3 run.py test [PYTEST OPTIONS]  run all tests
python3 run.py refresh [NOTEBOOKS]    run the lessons and store their outputs
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed-from.txt"


def install() -> None:
    """Install the project, unless this very set of dependencies is already there."""
    files = [ROOT / "pyproject.toml", ROOT / "requirements.txt"]
    # The folder counts too: an environment stops working when it is moved.
    wanted = os.fsencode(ROOT) + b"".join(file.read_bytes() for file in files)
    if PYTHON.exists() and STAMP.exists() and STAMP.read_bytes() == wanted:
        return
    print("Installing into .venv. The first time takes a few minutes.", flush=True)
    STAMP.unlink(missing_ok=True)
    if subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Could not make .venv (see above). On Debian or Ubuntu, install python3-venv.")
    if subprocess.call([PYTHON, "-m", "pip", "install", "-r", "requirements.txt"], cwd=ROOT):
        sys.exit("The install failed; pip says why above. Run this again to retry.")
    STAMP.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before pip can check)
        sys.exit("The course needs Python 3.11 or later.")
    install()
    if arguments[:1] == ["test"]:
        folder, command = ROOT, ["pytest", *arguments[1:]]
    elif arguments[:1] == ["refresh"]:
        folder, command = ROOT, ["tests.lessons.refresh", *arguments[1:]]
    else:
        folder, command = ROOT / "notebooks", ["jupyterlab", *arguments]
    child = subprocess.Popen([PYTHON, "-m", *command], cwd=folder)
    # Ctrl-C reaches the child too, and Jupyter asks before it shuts down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
