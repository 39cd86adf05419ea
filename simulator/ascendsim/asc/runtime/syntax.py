"""What a function's source says, and what its names stand for."""

import ast
import inspect
from collections.abc import Iterator
from types import FunctionType


def definition_of(function: FunctionType) -> ast.FunctionDef | None:
    """The function's syntax tree at its true lines, or None if its source cannot be had."""
    try:
        lines, first = inspect.getsourcelines(function.__code__)
        # An indented definition parses inside a block. Dedenting would shift its columns.
        indented = lines[0][:1].isspace()
        tree = ast.parse("if True:\n" * indented + "".join(lines))
    except (OSError, SyntaxError):
        return None
    node = tree.body[0].body[0] if isinstance(tree.body[0], ast.If) else tree.body[0]
    if not isinstance(node, ast.FunctionDef) or node.name != function.__code__.co_name:
        return None
    return ast.increment_lineno(node, first - 1 - indented)


def visible_names(function: FunctionType) -> dict[str, object]:
    """The function's globals, and those of its closure variables that have a value yet."""
    names = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:
            names.pop(name, None)
    return names


def names_in(node: ast.AST, context: type[ast.expr_context]) -> Iterator[str]:
    """The names that it reads (`ast.Load`) or binds (`ast.Store`), once for each time."""
    for inner in ast.walk(node):
        if isinstance(inner, ast.Name) and isinstance(inner.ctx, context):
            yield inner.id
        elif context is ast.Store and isinstance(inner, ast.FunctionDef | ast.ClassDef):
            yield inner.name
        elif context is ast.Store and isinstance(inner, ast.alias):
            yield (inner.asname or inner.name).partition(".")[0]
