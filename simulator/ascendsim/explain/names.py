"""What the user's source calls the operands of an instruction."""

import ast
import linecache
from functools import lru_cache

from ascendsim.isa.instruction import Instruction
from ascendsim.source import Location

_POSITIONS = {"dst": 0, "src": 1, "src0": 1, "src1": 2}
_LONGEST = 32


def operand_name(instruction: Instruction, site: Location, role: str) -> str | None:
    """The tensor that the call at `site` passes as `role`, without its offset. None if the line
    does not call this instruction itself, as when a library does."""
    wanted = _plain(instruction.name.split()[0])
    for call in _calls("".join(linecache.getlines(site.file))):
        if call.lineno <= site.line <= (call.end_lineno or 0) and _called(call) == wanted:
            keywords = {each.arg: each.value for each in call.keywords}
            position = _POSITIONS.get(role, len(call.args))
            node = call.args[position] if position < len(call.args) else keywords.get(role)
            while isinstance(node, ast.Subscript):
                node = node.value
            name = ast.unparse(node) if node else ""
            return name if 0 < len(name) <= _LONGEST else None
    return None


def _called(call: ast.Call) -> str:
    return _plain(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _plain(name: str) -> str:
    """`DataCopy` is `data_copy`."""
    return name.replace("_", "").lower()


@lru_cache(maxsize=16)
def _calls(source: str) -> list[ast.Call]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except (SyntaxError, ValueError):  # the file has changed since it ran
        return []
