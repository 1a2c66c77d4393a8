"""run.py, the built packages, and the command that hands the lessons out."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from jupyterlab.labapp import LabApp

import gdutils
import run
from gdutils.commands.main import main
from tests.lessons.running import LESSONS, ROOT

NAMES = [lesson.name for lesson in LESSONS]


def test_copy_keeps_a_students_work(tmp_path, capsys):
    folder = tmp_path / "my course" / "week 1"
    main(["copy", str(folder)])
    assert [(folder / name).read_bytes() for name in NAMES] == [p.read_bytes() for p in LESSONS]
    (folder / NAMES[0]).write_text("mine")
    (folder / NAMES[1]).unlink()
    capsys.readouterr()
    main(["copy", str(folder)])
    assert (folder / NAMES[0]).read_text() == "mine"
    assert capsys.readouterr().out.startswith(f"kept your {NAMES[0]}\ncopied {NAMES[1]}\n")


def test_an_unwritable_folder_gets_one_line(tmp_path):
    (tmp_path / "file").touch()
    command = [sys.executable, "-m", "gdutils", "copy", tmp_path / "file" / "folder"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1 and "cannot write" in done.stderr


@pytest.mark.parametrize(("named", "folder"), [([], "gdutils-lessons"), (["here"], "here")])
def test_lab_opens_the_folder_with_jupyters_own_defaults(tmp_path, monkeypatch, named, folder):
    launches = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        LabApp,
        "launch_instance",
        lambda argv: launches.append((argv, sorted(os.listdir()))),  # noqa: PTH208
    )
    main(["lab", *named, "--port", "8899"])
    assert launches == [(["--port", "8899"], NAMES)]
    assert [path.name for path in tmp_path.iterdir()] == [folder]


@pytest.mark.parametrize(("flag", "shown"), [("--version", gdutils.__version__), ("--help", "lab")])
def test_help_and_version(flag, shown, capsys):
    with pytest.raises(SystemExit) as stopped:
        main([flag])
    assert stopped.value.code == 0 and shown in capsys.readouterr().out


def test_the_packages_carry_the_lessons_and_no_litter(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "dist"))
    for litter in (
        "notebooks/.ipynb_checkpoints/01_a-checkpoint.ipynb",
        "gdutils/__pycache__/a.pyc",
    ):
        (source / litter).parent.mkdir(exist_ok=True)
        (source / litter).touch()
    subprocess.run([sys.executable, "-m", "build", "-n", "-o", tmp_path, source], check=True)
    with (
        zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel,
        tarfile.open(*tmp_path.glob("*.gz")) as sdist,
    ):
        assert not [
            n for n in wheel.namelist() + sdist.getnames() if "checkpoint" in n or "cache" in n
        ]
        wheel.extractall(tmp_path / "site")
    shutil.rmtree(source)
    subprocess.run(
        [sys.executable, "-m", "gdutils", "copy", "out"], cwd=tmp_path / "site", check=True
    )
    assert sorted(path.name for path in (tmp_path / "site/out").iterdir()) == NAMES
    assert (tmp_path / "site/gdutils/lesson.mplstyle").exists()


def test_run_installs_once_and_retries_a_failure(tmp_path, monkeypatch):
    for name in ("pyproject.toml", "requirements.txt", "python"):
        (tmp_path / name).touch()
    places = {"ROOT": tmp_path, "PYTHON": tmp_path / "python", "STAMP": tmp_path / "stamp"}
    for name, path in places.items():
        monkeypatch.setattr(run, name, path)
    pip_codes = [1, 0, 0]
    monkeypatch.setattr(subprocess, "call", lambda c, **_: pip_codes.pop(0) if "pip" in c else 0)
    with pytest.raises(SystemExit, match="install failed"):
        run.install()
    run.install()
    run.install()
    assert pip_codes == [0]
    (tmp_path / "pyproject.toml").write_text("changed")
    run.install()
    assert pip_codes == []
