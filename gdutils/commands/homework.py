"""A lesson as students should get it: without saved answers, and perhaps without solutions."""

import ast
import json
import re
from pathlib import Path
from typing import Any

from gdutils.commands.errors import CommandError
from gdutils.saving import keep_pictures
from gdutils.support.introspection import has_blank, parsed

Json = dict[str, Any]

SOLUTION = re.compile(r"\s*<details[^>]*>\s*<summary>Solution</summary>.*</details>", re.DOTALL)


def for_students(path: Path, solutions: bool = True) -> Json:
    """Read a notebook, with each cell's source as one string."""
    try:
        notebook: Json = json.loads(path.read_bytes())
        cells = notebook["cells"]
    except (ValueError, KeyError, TypeError) as error:
        raise CommandError(f"{path} is not a readable notebook: {error}") from error
    keep_pictures(notebook)
    notebook["metadata"].pop("widgets", None)
    for cell in cells:
        cell["source"] = "".join(cell["source"])
        if tagged(cell, "exercise") and _is_answered(cell):
            cell.update(source=_blank(cell["source"]), outputs=[], execution_count=None)
            print(f"left out a saved answer in {path.name}", flush=True)
        if tagged(cell, "solution") and not solutions:
            cell["source"], found = SOLUTION.subn("", cell["source"])
            if not found and "```" in cell["source"]:  # better no homework than a leaked answer
                raise CommandError(f"a solution in {path} lacks <summary>Solution</summary>.")
    return notebook


def notebook_bytes(notebook: Json) -> bytes:
    """Return the notebook's file."""
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def tagged(cell: Json, tag: str) -> bool:
    """Tell whether the cell has this tag."""
    return tag in cell["metadata"].get("tags", [])


def _is_answered(cell: Json) -> bool:
    said = "".join("".join(output.get("text", "")) for output in cell["outputs"])
    return not has_blank(cell["source"]) or (bool(said) and "Not attempted" not in said)


def _blank(source: str) -> str:
    """Keep only the call of the check, and a stub for each name that is passed to it."""
    statements = parsed(source).body
    checks = [s for s in statements if re.match(r"(assert )?check_\w+\(", ast.unparse(s))]
    if not checks:
        return "\n\n".join(["...", *re.findall(r"^check_\w+\(.*", source, re.MULTILINE)[-1:]])
    names = [node.id for node in ast.walk(checks[-1]) if isinstance(node, ast.Name)]
    stubs = {}
    for node in statements:
        if isinstance(node, ast.FunctionDef) and node.name in names:
            docstring = node.body[:1] if ast.get_docstring(node) else []
            node.body = [*docstring, ast.Return(ast.Constant(...))]
            stubs[node.name] = f"{ast.unparse(node)}\n\n"
        elif isinstance(node, ast.Assign):
            stored = (n.id for n in ast.walk(node.targets[0]) if isinstance(n, ast.Name))
            stubs.update({name: f"{name} = ...\n" for name in stored if name in names})
    return "\n".join([*stubs.values(), ast.unparse(checks[-1])])
