"""Set the course up in .venv, then start it.

python3 run.py [JUPYTER OPTIONS]      open the lessons in JupyterLab
python3 run.py site [FOLDER]          build the course as a static site
python3 run.py handouts [FOLDER]      write the lessons as pages to read or print
python3 run.py copy FOLDER            copy the lessons; these three take --help
python3 run.py test [PYTEST OPTIONS]  run all tests
python3 run.py refresh [NOTEBOOKS]    run the lessons and store their outputs
"""

import ast
import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed-from.txt"
EXTRAS = ("site", "handouts", "test")  # the commands that need the extra of their name

# uv installs several times as fast as pip, but reads none of pip's settings.
UV_NAMES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "constraint": "UV_CONSTRAINT",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
}
# These do not change what is installed, or from where. Any other setting leaves the job to pip.
HARMLESS = {
    "timeout", "default-timeout", "retries", "disable-pip-version-check", "progress-bar", "quiet",
    "cache-dir", "no-cache-dir", "require-virtualenv", "root-user-action", "break-system-packages",
}  # fmt: skip


def uv_settings(pip_config: str) -> dict[str, str] | None:
    """Translate what `pip config list` prints into uv's variables, or return None if we cannot."""
    lines = [line.partition("=") for line in pip_config.splitlines()]
    settings = {}
    for section in ("global.", "install.", ":env:."):  # a later one wins
        for key, _, value in lines:
            if key.startswith(section):
                settings[key.removeprefix(section)] = str(ast.literal_eval(value))
    if settings.keys() - UV_NAMES.keys() - HARMLESS:
        return None
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match"}  # pip's way with several indexes
    for name in settings.keys() & UV_NAMES.keys():
        variables[UV_NAMES[name]] = ("," if name == "find-links" else " ").join(
            settings[name].split()
        )
    return variables


def install_with_uv(project: str) -> bool:
    """Try the quick way, from the same sources that pip would use."""
    pip: list[str | Path] = [PYTHON, "-m", "pip"]
    config = subprocess.run([*pip, "config", "list"], capture_output=True, text=True)
    settings = None if config.returncode else uv_settings(config.stdout)
    if settings is None or subprocess.call([*pip, "install", "--quiet", "uv"]):
        return False
    uv: list[str | Path] = [PYTHON, "-m", "uv", "pip", "install", "--quiet", "--python", PYTHON]
    uv += ["--reinstall-package", "gdutils"]
    return not subprocess.call([*uv, "-e", project], cwd=ROOT, env={**os.environ, **settings})


def install(extra: str = "") -> None:
    """Install the project and perhaps an extra, unless these very dependencies are there."""
    files = [ROOT / "pyproject.toml", *sorted(ROOT.glob("gdutils/*.json"))]  # Jupyter gets copies
    # The folder counts too: an environment stops working when it is moved.
    wanted = os.fsencode(ROOT) + b"".join(file.read_bytes() for file in files)
    project = f".[{extra}]" if extra else "."
    version = hashlib.sha256(wanted).hexdigest()
    done = STAMP.read_text("utf-8", "replace").split() if PYTHON.exists() and STAMP.exists() else []
    if done[:1] == [version] and project in done:
        return
    print(f"Installing {f'the {extra} tools' if extra else 'the course'} into .venv.", flush=True)
    if done[:1] != [version]:
        done = [version, "."]
        STAMP.unlink(missing_ok=True)
        if subprocess.call([sys.executable, "-m", "venv", VENV]):
            sys.exit("Could not make .venv (see above). On Debian or Ubuntu, install python3-venv.")
    if not install_with_uv(project):
        print("Using pip, which can take a few minutes.", flush=True)
        if subprocess.call([PYTHON, "-m", "pip", "install", "-e", project], cwd=ROOT):
            sys.exit("The install failed; pip says why above. Run this again to retry.")
    STAMP.write_text("\n".join([*done, project]), "utf-8")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before pip can check)
        sys.exit("The course needs Python 3.11 or later.")
    first = arguments[0] if arguments else ""
    if first in ("-h", "--help"):
        print(__doc__, end="")
        return 0
    install(first if first in EXTRAS else "")
    if first == "test":
        folder, command = ROOT, ["pytest", *arguments[1:]]
    elif first == "refresh":
        folder, command = ROOT, ["tests.lessons.refresh", *arguments[1:]]
    elif first in ("site", "handouts", "copy"):
        folder, command = Path.cwd(), ["gdutils", *arguments]
    else:
        folder, command = ROOT / "notebooks", ["gdutils.commands.lab", *arguments]
    child = subprocess.Popen([PYTHON, "-m", *command], cwd=folder)
    # Ctrl-C reaches the child too, and Jupyter asks before it shuts down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
