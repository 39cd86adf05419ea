"""Reads Python source for reports. Messages are already in pyasc's spelling."""

import ast
from functools import lru_cache

from ascendsim.dialect import LONGEST_OPERAND, OPERAND_POSITIONS, Dialect, Statement, same_call
from ascendsim.source import Location, last_user_line
from ascendsim.source_text import source_lines


class PythonDialect(Dialect):
    def operand(self, site: Location, call: str, role: str) -> str | None:
        for node in _calls("".join(source_lines(site.file))):
            if node.lineno <= site.line <= (node.end_lineno or 0) and same_call(_name(node), call):
                return _argument(node, role)
        return None

    def statement(self, site: Location) -> Statement:
        found = _statements("".join(source_lines(site.file))).get(site.line)
        return found or super().statement(site)

    def origin(self, error: BaseException) -> tuple[Location, ...]:
        return last_user_line(error.__traceback__)


PYTHON = PythonDialect()


def _name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _argument(call: ast.Call, role: str) -> str | None:
    keywords = {each.arg: each.value for each in call.keywords}
    position = OPERAND_POSITIONS.get(role, len(call.args))
    node = call.args[position] if position < len(call.args) else keywords.get(role)
    while isinstance(node, ast.Subscript):
        node = node.value
    name = ast.unparse(node) if node else ""
    return name if 0 < len(name) <= LONGEST_OPERAND else None


@lru_cache(maxsize=16)
def _calls(source: str) -> list[ast.Call]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except (SyntaxError, ValueError):  # the file has changed since it ran
        return []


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
