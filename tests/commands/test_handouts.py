"""Handouts stand alone: formulas, pictures and links, and nothing that needs a kernel."""

import base64
import io
import re

import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from PIL import Image

import gdutils as gd
from gdutils.commands.errors import CommandError
from gdutils.commands.handouts import Renderer, page
from gdutils.commands.main import main
from tests.lessons.running import LESSONS, cells


def parse(text):
    return BeautifulSoup(text, "html.parser")


def picture(encoded):
    return Image.open(io.BytesIO(base64.b64decode(encoded)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handouts")
    main(["handouts", str(folder / "all")])
    main(["handouts", str(folder / "homework"), "--without-solutions"])
    return folder


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_a_lessons_page(folder, lesson):
    shown = parse((folder / "all" / f"{lesson.stem}.html").read_text("utf-8"))
    outputs = [output for cell in cells(lesson) for output in cell.get("outputs", [])]
    assert len(shown("img")) == sum("image/png" in output.get("data", {}) for output in outputs)
    assert all(image["src"].startswith("data:") for image in shown("img"))
    assert shown("math") and not shown.select("script, link, details:not([open])")
    assert not re.search("Run All Cells|Shift.Enter|Not attempted|# The check", shown.text)
    for code in shown(["pre", "code", "style"]):
        code.decompose()
    assert not re.findall(r".*[$\\].*", shown.text)  # no LaTeX is left


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_hints_stay_when_solutions_go(folder, lesson):
    count = sum("solution" in cell.metadata.get("tags", []) for cell in cells(lesson))
    for name, kinds in ("all", ["Hints", "Solutions"]), ("homework", ["Hints"]):
        shown = parse((folder / name / f"{lesson.stem}.html").read_text("utf-8"))
        folds = [(section.h2.contents[0], len(section("article"))) for section in shown("section")]
        assert folds == [(kind, count) for kind in kinds]


def test_links(folder):
    pages = list((folder / "all").glob("*.html"))
    links = {link["href"] for path in pages for link in parse(path.read_text("utf-8"))("a")}
    local = {link for link in links if not link.startswith(("#", "http"))}
    assert local == {path.name for path in pages} - {"index.html"}


def test_text_stays_text():
    markup = "<b>x</b>"
    shown = page(
        [
            new_markdown_cell(rf"# `</title>{markup}`" + "\n" + rf"$a<b>c \text{{{markup}}}$"),
            new_code_cell(f"'{markup}'", outputs=[new_output("stream", text=markup)]),
        ],
        Renderer({}),
    )
    assert not parse(shown)("b") and parse(shown).body.text.count(markup) == 4


def test_a_sign_is_set_closer_than_a_subtraction():
    minuses = parse(Renderer({}).inline_math("a - 1 = -2"))("mo", string="−")
    assert [minus.get("rspace") for minus in minuses] == [None, "0"]


def test_a_broken_formula_is_named():
    with pytest.raises(CommandError, match=r"formula x\^"):
        page([new_markdown_cell("$x^$")], Renderer({}))


def test_a_panels_picture_loses_its_line_about_sliders():
    stored = gd.live(Figure(), lambda: "A caption.")._repr_mimebundle_()
    cell = new_code_cell(outputs=[new_output("display_data", stored)])
    before = picture(stored["image/png"])
    after = picture(parse(page([cell], Renderer({}))).img["src"].partition(",")[2])
    assert after.height == before.height - int(before.text["gdutils_hint_height"]) < before.height
