"""run.py installs only what a command needs, once, from the sources that pip would use."""

import subprocess

import pytest

import run

MIRROR = "https://mirror.example/simple"


class Installers:
    """Stands in for venv, pip and uv, and notes each attempt to install the project."""

    def __init__(self):
        self.attempts, self.broken, self.pip_config, self.environment = [], set(), "", {}

    def call(self, command, env=None, **_):
        if "-e" in command:
            self.attempts.append((command[2], command[-1]))
            self.environment = env
        return command[2] in self.broken

    def run(self, command, **_):
        return subprocess.CompletedProcess(command, 0, self.pip_config)


@pytest.fixture
def tools(tmp_path, monkeypatch):
    for name in ("pyproject.toml", "python"):
        (tmp_path / name).touch()
    places = {"ROOT": tmp_path, "PYTHON": tmp_path / "python", "STAMP": tmp_path / "stamp"}
    for name, path in places.items():
        monkeypatch.setattr(run, name, path)
    installers = Installers()
    monkeypatch.setattr(run, "subprocess", installers)
    return installers


def test_each_extra_is_installed_once_and_only_when_needed(tools, tmp_path):
    for extra in ("", "", "test", "", "test"):
        run.install(extra)
    assert tools.attempts == [("uv", "."), ("uv", ".[test]")]
    (tmp_path / "pyproject.toml").write_text("changed")
    run.install("test")
    run.install()
    assert tools.attempts[2:] == [("uv", ".[test]")]


def test_pip_stands_in_for_uv_and_a_failure_is_retried(tools):
    tools.broken = {"uv", "pip"}
    with pytest.raises(SystemExit, match="install failed"):
        run.install()
    tools.broken, tools.attempts = {"uv"}, []
    run.install()
    run.install()
    assert tools.attempts == [("uv", "."), ("pip", ".")]


def test_uv_gets_pips_mirror(tools):
    tools.pip_config = (
        f":env:.index-url='{MIRROR}'\nglobal.index-url='overruled'\n"
        "global.timeout='60'\ninstall.find-links='\\none\\ntwo'\nlist.format='json'"
    )
    run.install()
    assert tools.environment["UV_INDEX_URL"] == MIRROR
    assert tools.environment["UV_FIND_LINKS"] == "one,two"


@pytest.mark.parametrize("setting", ["no-index", "proxy", "client-cert"])
def test_a_setting_that_uv_would_miss_leaves_the_job_to_pip(tools, setting):
    tools.pip_config = f"global.{setting}='1'"
    run.install()
    assert tools.attempts == [("pip", ".")]
