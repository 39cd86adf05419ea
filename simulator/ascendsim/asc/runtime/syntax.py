"""What a function's source says, and what its names stand for."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from tokenize import TokenError
from types import FunctionType


def definition_of(function: FunctionType) -> ast.FunctionDef | None:
    """The function's syntax tree at its true lines, or None if its source cannot be had."""
    # `inspect.getsourcelines` would first look up the path of every module that is loaded.
    file, first = function.__code__.co_filename, function.__code__.co_firstlineno
    linecache.checkcache(file)
    lines = linecache.getlines(file, function.__globals__)[first - 1 :]
    try:
        # An indented definition parses inside a block. Dedenting would shift its columns.
        indented = lines[0][:1].isspace()
        tree = ast.parse("if True:\n" * indented + "".join(inspect.getblock(lines)))
        node = tree.body[0].body[0] if isinstance(tree.body[0], ast.If) else tree.body[0]
    except (IndexError, SyntaxError, TokenError):
        return None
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
