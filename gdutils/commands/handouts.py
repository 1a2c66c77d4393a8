"""Write each lesson as one HTML file that needs no network and no script, and prints well."""

import base64
import html
import io
import re
from importlib.resources import files
from pathlib import Path

from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from PIL import Image
from pygments.formatters import HtmlFormatter

from gdutils.commands.files import publish
from gdutils.commands.formulas import mathml
from gdutils.commands.homework import Json, for_students, tagged
from gdutils.commands.lessons import START_PAGE, course

FOLD = re.compile(r"<details[^>]*>\s*<summary>(.*?)</summary>(.*?)</details>", re.DOTALL)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)
UNFINISHED_LINE, ROOM_TO_WRITE = re.compile(r".*\.\.\..*"), "\n" * 4


def write_handouts(folder: Path, solutions: bool) -> None:
    """Write a page for each lesson, and the start page as index.html."""
    notebooks = {START_PAGE: "index.html"} | {path: f"{path.stem}.html" for path in course()}
    renderer = Renderer({path.name: name for path, name in notebooks.items()})
    pages = {
        name: page(for_students(path, solutions)["cells"], renderer).encode()
        for path, name in notebooks.items()
    }
    publish(pages, folder, "handouts")
    print(f"Wrote {len(pages)} pages. Open {folder / 'index.html'}.")


class Renderer(IPythonRenderer):
    """Jupyter's Markdown, with formulas as MathML and links that lead to the other handouts."""

    def __init__(self, links: dict[str, str]) -> None:
        super().__init__(escape=False, embed_images=True, path=str(START_PAGE.parent))
        self._links = links

    def markdown(self, source: str) -> str:
        return MarkdownWithMath(renderer=self).render(source)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        file, mark, section = url.partition("#")
        return str(super().link(text, self._links.get(file, file) + mark + section, title))

    def inline_math(self, body: str) -> str:
        return mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return mathml(body, "block")

    def latex_environment(self, name: str, body: str) -> str:
        return mathml(rf"\begin{{{name}}}{body}\end{{{name}}}", "block")


def page(cells: list[Json], renderer: Renderer) -> str:
    """Return a lesson's page. Paper cannot fold, so the hints and solutions go to its end."""
    body: list[str] = []
    headings: list[str] = []
    folds: dict[str, list[str]] = {"Hint": [], "Solution": []}
    for cell in cells:
        source = cell["source"]
        if tagged(cell, "screen-only"):
            continue
        if cell["cell_type"] == "code":
            body.append(_code_cell(cell, renderer))
        elif tagged(cell, "solution"):
            for kind, text in FOLD.findall(source):
                entry = renderer.markdown(f"#### {''.join(headings[-1:])}\n\n{text}")
                folds.setdefault(kind, []).append(f"<article>{entry}</article>")
        elif cell["cell_type"] == "markdown":
            headings += HEADING.findall(CODE_BLOCK.sub("", source))
            renderer.attachments = cell.get("attachments", {})
            body.append(renderer.markdown(source).replace("<details>", "<details open>"))
    for kind, entries in folds.items():
        if entries:
            body += [f'<section class="folds"><h2>{kind}s</h2>', *entries, "</section>"]
    style = files("gdutils.commands").joinpath("handout.css").read_text("utf-8")
    head = [
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{html.escape(''.join(headings[:1]))}</title>",
        f"<style>{HtmlFormatter().get_style_defs('.highlight')}\n{style}</style>",
    ]
    return "\n".join([*head, "<body>", *body, "</body></html>"])


def _code_cell(cell: Json, renderer: Renderer) -> str:
    if tagged(cell, "exercise"):
        spaced = UNFINISHED_LINE.sub(lambda line: line[0] + ROOM_TO_WRITE, cell["source"])
        return f'<div class="exercise">{renderer.block_code(spaced, "python")}</div>'
    code = renderer.block_code(cell["source"], "python") if cell["source"].strip() else ""
    outputs = "".join(map(_output, cell["outputs"]))
    return outputs if tagged(cell, "plumbing") else code + outputs


def _output(output: Json) -> str:
    data = {kind: "".join(value) for kind, value in output.get("data", {}).items()}
    if "image/png" in data:
        return f'<img alt="A figure" src="data:image/png;base64,{_still(data["image/png"])}">'
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    error = f"{output['ename']}: {output['evalue']}" if "ename" in output else ""
    text = data.get("text/plain") or "".join(output.get("text", error))
    return f'<pre class="output">{html.escape(strip_ansi(text))}</pre>'


def _still(png: str) -> str:
    """Crop off the line under a panel's picture that says how to get the sliders."""
    picture = Image.open(io.BytesIO(base64.b64decode(png)))
    hint = int(getattr(picture, "text", {}).get("gdutils_hint_height", 0))
    file = io.BytesIO()
    picture.crop((0, 0, picture.width, picture.height - hint)).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()
