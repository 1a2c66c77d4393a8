"""The folders show the design: each part imports only from the parts before it."""

import ast

from tests.lessons.running import ROOT

ORDER = [
    "support", "update", "minimum", "problem", "least_squares", "datasets", "timing", "differences",
    "hessian", "ground", "setup", "squaring", "descent", "status", "run", "figures", "saving",
    "panels", "tutor", "commands", "__main__",
]  # fmt: skip
FIRST_USER = {"matplotlib": "figures", "ipywidgets": "panels", "pandas": None}


def imports():
    for file in (ROOT / "gdutils").rglob("*.py"):
        part = file.relative_to(ROOT / "gdutils").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and part != "__init__":
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, f"{prefix}{name.name}".split(".")) for name in node.names)


def test_the_import_order():
    for part, (package, *inside) in imports():
        if (part, package, inside[:1]) == ("run", "gdutils", ["tutor"]):
            continue  # the lazy import by which a diagnosis is asked for
        if package == "gdutils" and inside != ["__version__"]:
            assert ORDER.index(inside[0]) <= ORDER.index(part), (part, inside)
        elif package in FIRST_USER:
            assert FIRST_USER[package] in ORDER[: ORDER.index(part) + 1], (part, package)


def test_nothing_above_the_maths_knows_of_least_squares():
    assert not [part for part, names in imports() if "least_squares" in names]
