"""The built packages, and the commands that hand the lessons out and open them."""

import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from jupyterlab.labapp import LabApp

import gdutils
from gdutils.commands.lessons import START_PAGE
from gdutils.commands.main import main
from tests.lessons.running import PAGES, ROOT, cells

NOTEBOOKS = sorted([*PAGES, START_PAGE])
NAMES = [path.name for path in NOTEBOOKS]


def test_copy_keeps_a_students_work(tmp_path, capsys):
    folder = tmp_path / "my course" / "week 1"
    main(["copy", str(folder)])
    assert [(folder / name).read_bytes() for name in NAMES] == [p.read_bytes() for p in NOTEBOOKS]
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


@pytest.fixture
def launches(tmp_path, monkeypatch):
    """Each start of JupyterLab, as its folder and its arguments."""
    started = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(LabApp, "launch_instance", lambda argv: started.append((Path.cwd(), argv)))
    return started


@pytest.mark.parametrize(
    ("typed", "folder", "options"),
    [
        ("--port 8899", "gdutils-lessons", "--port 8899"),
        ("here --port 8899", "here", "--port 8899"),
        ("--port 8899 here", "here", "--port 8899"),
        ("--port=8899 --no-browser here -y", "here", "--port=8899 --no-browser -y"),
    ],
)
def test_lab_opens_the_folder_on_the_start_page(tmp_path, launches, typed, folder, options):
    main(["lab", *typed.split()])
    start = f"--LabApp.default_url=/lab/tree/{START_PAGE.name}"
    assert launches == [(tmp_path / folder, [*options.split(), start])]
    assert [path.name for path in tmp_path.iterdir()] == [folder]
    assert sorted(path.name for path in (tmp_path / folder).iterdir()) == NAMES


def test_lab_leaves_the_users_own_choice_of_page(launches):
    main(["lab", "--LabApp.default_url=/doc"])
    assert launches[0][1] == ["--LabApp.default_url=/doc"]


def test_lab_does_not_pretend_to_drop_solutions(tmp_path, launches):
    with pytest.raises(SystemExit, match="Give it to copy"):
        main(["lab", "--without-solutions", "homework"])
    assert not list(tmp_path.iterdir())


def test_lab_opens_a_notebook_and_copies_nothing(tmp_path, launches):
    with pytest.raises(SystemExit, match="no notebook mine.ipynb"):
        main(["lab", "mine.ipynb"])
    (tmp_path / "mine.ipynb").touch()
    main(["lab", "mine.ipynb"])
    assert launches == [(tmp_path, [str(tmp_path / "mine.ipynb")])]
    assert len(list(tmp_path.iterdir())) == 1


def test_the_start_page_links_every_lesson_by_its_title():
    links = re.findall(r"\[(.*?)\]\((.*?)\)", cells(START_PAGE)[0].source)
    assert links == [(cells(p)[0].source.splitlines()[0].lstrip("# "), p.name) for p in PAGES]


@pytest.mark.parametrize(
    ("name", "module"), [("site", "jupyterlite_pyodide_kernel"), ("handouts", "latex2mathml")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SystemExit, match=rf'pip install "gdutils\[{name}\]"'):
        main([name, str(tmp_path / "out")])
    assert not list(tmp_path.iterdir())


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
    assert (tmp_path / "site/gdutils/commands/site.js").exists()
