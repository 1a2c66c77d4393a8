"""The manual's examples run, its links lead somewhere, and it covers every public name."""

import inspect
import re

import pytest

import gdutils as gd
from tests.lessons.running import ROOT


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def run_examples(page):
    blocks, scope = re.findall("```python\n(.*?)```", text(page), re.DOTALL), {}
    assert blocks
    for block in blocks:
        exec(block, scope)
    return scope


def test_the_readme_example_does_what_its_comments_say(capsys):
    scope = run_examples("README.md")
    printed = capsys.readouterr().out
    assert printed.startswith("Diverged") and "square's 2" in printed
    assert scope["scaled"].to_original(scope["run"].theta) == pytest.approx([500, 0, 2], abs=1e-4)


def test_the_reference_examples(capsys):
    run_examples("docs/reference.md")
    assert capsys.readouterr().out.startswith("Not yet. The square's 2 is missing.\n  call:")


def test_the_teachers_example():
    assert ">eta 0.0002<" in run_examples("docs/teaching.md")["panel"].frame.value


@pytest.mark.parametrize("name", gd.__all__)
def test_each_public_name_is_documented_with_an_example(name):
    assert f"`{name}" in text("docs/reference.md")
    assert ">>>" in inspect.getdoc(getattr(gd, name))


def test_links():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for link in re.findall(r"\]\(([\w./]+)\)", text(page)):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
