"""Names a source line by what it says, so that it is known again after code has moved."""

import ast
import linecache
from functools import lru_cache
from typing import NamedTuple

from ascendsim.source import Location

_LONGEST = 100


class Statement(NamedTuple):
    """`text` is without comments and the author's layout. It is empty if there is no source."""

    function: str
    text: str

    def __str__(self) -> str:
        return f"{self.function}: {self.text}"[:_LONGEST]


def statement_at(site: Location) -> Statement:
    found = _statements("".join(linecache.getlines(site.file))).get(site.line)
    return found or Statement("", linecache.getline(*site).strip())


@lru_cache(maxsize=64)
def _statements(source: str) -> dict[int, Statement]:
    """The innermost statement on each line. Of one that has a body, only the heading counts."""
    found: dict[int, Statement] = {}

    def visit(parent: ast.AST, function: str) -> None:
        for node in ast.iter_child_nodes(parent):
            inside = node.name if isinstance(node, ast.FunctionDef) else function
            if isinstance(node, ast.stmt):
                statement = Statement(inside, ast.unparse(node).partition("\n")[0])
                lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                found.update(dict.fromkeys(lines, statement))
            if not isinstance(node, ast.expr):
                visit(node, inside)

    try:
        visit(ast.parse(source), "")
    except (SyntaxError, ValueError, RecursionError):  # such as a notebook's cell with magics
        return {}
    return found
