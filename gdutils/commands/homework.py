"""A lesson as students should get it: without saved answers, and perhaps without solutions."""

import ast
import json
import re
import warnings
from pathlib import Path
from typing import Any

from gdutils.commands.errors import CommandError
from gdutils.saving import keep_pictures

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
    return not _has_blank(cell["source"]) or (bool(said) and "Not attempted" not in said)


def _blank(source: str) -> str:
    """Keep only the call of the check, and a stub for each name that is passed to it."""
    statements = _parsed(source).body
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


def _parsed(source: str) -> ast.Module:
    """Return the code's tree, which is empty if it cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the cell has given them already
            return ast.parse(source)
    except SyntaxError:
        return ast.Module([], [])


def _has_blank(source: str) -> bool:
    """Tell whether code has a `...` to fill in. In x[..., 0] it is NumPy's, and no blank."""
    nodes = list(ast.walk(_parsed(source)))
    indices = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
    indices += [part for index in indices if isinstance(index, ast.Tuple) for part in index.elts]
    return any(isinstance(n, ast.Constant) and n.value is ... and n not in indices for n in nodes)
