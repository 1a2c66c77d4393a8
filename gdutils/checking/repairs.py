"""Find a slip in a student's function by trying small edits until one makes it right."""

import ast
import inspect
import io
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from copy import copy
from itertools import pairwise
from time import perf_counter
from types import FunctionType
from typing import Any, NamedTuple

from gdutils.support.introspection import Endless, line_limit, parsed, source_of

EDITED = "<edited answer>"
LINES_PER_EDIT = 50_000  # an edit may make a loop endless
SEARCH_SECONDS = 2.0  # seconds: most judges get through a thousand edits in a tenth of that
SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@", ast.Pow: "**"}
MISTAKEN_FOR = {"+": ["-"], "-": ["+"], "*": ["@", "/", "**"], "/": ["*"], "@": ["*"], "**": ["*"]}
REDUCTIONS = {"sum": "mean", "mean": "sum", "min": "max", "max": "min", "std": "var", "var": "std"}


class Repair(NamedTuple):
    """An edit. `kind` is the key of the sentence that points it out."""

    kind: str
    old: str
    new: str
    within: str = ""  # the code around a name that stands in several places


def find_repair(answer: FunctionType, is_right: Callable[[Any], bool]) -> Repair | None:
    """Return one small edit that makes `answer` right, if there is one."""
    source = source_of(answer)
    function = next(iter(parsed(source).body), None)
    if not isinstance(function, ast.FunctionDef):
        return None
    deadline = perf_counter() + SEARCH_SECONDS
    for repair, edited in _edited_sources(source, function, answer.__globals__):
        if perf_counter() > deadline:
            break
        scope = dict(answer.__globals__)
        try:
            with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
                exec(compile(edited, EDITED, "exec"), scope)
                with line_limit(LINES_PER_EDIT, EDITED):
                    if is_right(scope[function.name]):
                        return repair
        except (Exception, Endless):
            continue
    return None


def _edited_sources(
    source: str, function: ast.FunctionDef, scope: dict[str, Any]
) -> Iterator[tuple[Repair, str]]:
    """Yield each edit in each place, and in all its places at once, since slips repeat."""
    for old, new in (("^", "**"), ("axis=1", "axis=0"), ("//", "/")):
        if old in source:
            yield Repair("replace", old, new), source.replace(old, new)
    own = [a.arg for a in function.args.args]
    own += [
        n.id for n in ast.walk(function) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    ]
    parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}
    places = defaultdict(list)
    for statement in function.body:
        for node in ast.walk(statement):
            for kind, new in _edits(node, list(dict.fromkeys(own)), scope):
                places[Repair(kind, ast.unparse(node), new)].append(node)
    for repair in sorted(places, key=lambda repair: repair.kind == "replace"):
        nodes = places[repair]
        for chosen in [nodes, *([node] for node in nodes if len(nodes) > 1)]:
            ambiguous = len(chosen) < len(nodes)
            within = ast.unparse(parents[chosen[0]]) if ambiguous else ""
            yield repair._replace(within=within), _replaced(source, chosen, repair)
    for node in ast.walk(function):
        body = node.body if isinstance(node, ast.FunctionDef | ast.For | ast.While) else []
        for at, (one, other) in enumerate(pairwise(list(body))):
            body[at : at + 2] = other, one
            yield Repair("order", ast.unparse(one), ast.unparse(other)), ast.unparse(function)
            body[at : at + 2] = one, other
    yield from _moved_lines(function)


def _moved_lines(function: ast.FunctionDef) -> Iterator[tuple[Repair, str]]:
    """Move a line into the function's loop, or out of it."""
    for at, loop in enumerate(function.body):
        if isinstance(loop, ast.For | ast.While):
            before, inside, after = function.body[:at], loop.body, function.body[at + 1 :]
            for line in [*before, *inside, *after]:
                parts = [
                    [other for other in part if other is not line]
                    for part in (before, inside, after)
                ]
                if line in inside:
                    kind, places = "outside", [(0, len(before)), (2, 0)]
                else:
                    kind, places = "inside", [(1, 0 if line in before else len(inside))]
                for part, place in places:
                    moved = [list(lines) for lines in parts]
                    moved[part].insert(place, line)
                    edited, new_loop = copy(function), copy(loop)
                    new_loop.body, edited.body = moved[1], [*moved[0], new_loop, *moved[2]]
                    yield Repair(kind, ast.unparse(line), ""), ast.unparse(edited)


def _replaced(source: str, nodes: list[Any], repair: Repair) -> str:
    lines, text = source.encode().splitlines(keepends=True), source.encode()
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        start = len(b"".join(lines[: node.lineno - 1])) + node.col_offset
        end = len(b"".join(lines[: node.end_lineno - 1])) + node.end_col_offset
        new = f"({repair.new})" if isinstance(node, ast.expr) else repair.new
        text = text[:start] + new.encode() + text[end:]
    return text.decode()


def _edits(node: ast.AST, own: list[str], scope: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the kind and the new text of each slip that could have been made in a piece of code."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()) if name in own:
            others = [other for other in own if other != name]
            forms = [
                f"len({name})",
                f"{name}.T",
                f"{name}.copy()",
                f"{name}[1:]",
                f"{name}[:, None]",
            ]
            forms += [f"{name}[{other}]" for other in others]
            yield from (("replace", new) for new in others + forms)
        case ast.Name(id=name, ctx=ast.Load()) if name in scope and not inspect.ismodule(
            scope[name]
        ):
            yield from (("leftover", new) for other in own for new in (other, f"len({other})"))
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)), arguments)):
            target = ast.unparse(arguments[0]) if arguments and name not in own else name
            yield "discarded", f"{target} = {ast.unparse(node)}"
        case ast.expr():
            yield from (("replace", ast.unparse(ast.parse(new))) for new in _variants(node))


def _variants(node: ast.expr) -> Iterator[str]:
    text = ast.unparse
    match node:
        case ast.BinOp(left, operator, right) if sign := SIGNS.get(type(operator)):
            yield from (f"({text(left)}) {other} ({text(right)})" for other in MISTAKEN_FOR[sign])
            if sign not in "+-":  # a factor too many. Dropping a term can pass by coincidence
                yield from (text(left), text(right))
            if sign == "+" and isinstance(left, ast.List):  # meant to join, as lists do
                yield f"np.append({text(left)}, {text(right)})"
            # Brackets in the other place.
            if isinstance(left, ast.BinOp) and (inner := SIGNS.get(type(left.op))):
                yield f"({text(left.left)}) {inner} (({text(left.right)}) {sign} ({text(right)}))"
            if isinstance(right, ast.BinOp) and (inner := SIGNS.get(type(right.op))):
                yield f"(({text(left)}) {sign} ({text(right.left)})) {inner} ({text(right.right)})"
        case ast.Call(ast.Constant() | ast.BinOp() as factor, [argument]):
            yield f"({text(factor)}) * ({text(argument)})"
        case ast.Call(ast.Attribute(owner, method), arguments) if method in REDUCTIONS:
            given, keywords = [*map(text, arguments)], [*map(text, node.keywords)]
            yield f"({text(owner)}).{REDUCTIONS[method]}({', '.join(given + keywords)})"
            yield f"({text(owner)}).{method}({', '.join([*given, 'axis=0'])})"
            yield given[0] if given else text(owner)
        case ast.Call(ast.Attribute(ast.Name("np")) as called, [first, *rest], []):
            yield f"{text(called)}({text(rest[0])}, {text(first)})" if rest else text(first)
        case ast.Subscript(array, ast.Constant() | ast.UnaryOp(), ast.Load()):
            yield from (f"({text(array)})[{index}]" for index in (0, -1))
        case ast.Attribute(array, "T"):
            yield text(array)
