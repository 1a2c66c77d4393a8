"""The site and the handouts replace their own files, and never anybody else's."""

import pytest

from gdutils.commands import files
from gdutils.commands.errors import CommandError
from gdutils.commands.files import publish


def contents(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and not p.name.startswith(".gdutils"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_rebuild_replaces_and_removes_only_its_own_unchanged_files(tmp_path):
    (tmp_path / "CNAME").write_bytes(b"mine")
    publish({"a/page": b"old", "dropped": b"old", "edited": b"old"}, tmp_path, "site")
    (tmp_path / "edited").write_bytes(b"mine")
    publish({"a/page": b"new"}, tmp_path, "site")
    assert contents(tmp_path) == {"CNAME": b"mine", "a/page": b"new", "edited": b"mine"}


@pytest.mark.parametrize("name", ["first", "second", "folder", ".gdutils-site"])
def test_nothing_is_written_if_the_users_file_is_in_the_way(tmp_path, name):
    publish({"first": b"old", "other": b"old"}, tmp_path, "site")
    (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(CommandError, match=name):
        publish(dict.fromkeys(["other", "first", "second", "folder/x"], b"new"), tmp_path, "site")
    assert contents(tmp_path) == before and (tmp_path / name).read_bytes() == b"mine"


def test_one_command_leaves_anothers_files(tmp_path):
    publish({"index.html": b"site"}, tmp_path, "site")
    with pytest.raises(CommandError):
        publish({"index.html": b"handouts"}, tmp_path, "handouts")


@pytest.mark.parametrize("name", ["link", "link/page"])
def test_a_link_is_not_followed(tmp_path, name):
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(CommandError):
        publish({name: b"new"}, tmp_path, "site")


def test_an_interrupted_run_can_be_repeated(tmp_path, monkeypatch):
    def write_one(path, content):
        path.write_bytes(content)
        raise KeyboardInterrupt

    new = {"a": b"new", "b": b"new"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "write_new", write_one)
        publish(new, tmp_path, "site")
    publish(new, tmp_path, "site")
    assert contents(tmp_path) == new
