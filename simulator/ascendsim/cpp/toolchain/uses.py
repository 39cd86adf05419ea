"""Finds, in optimised IR, what a kernel does with each value that it loads or gets from a call.

Native code cannot carry a mark on a number, as a Python scalar does. So whether a value that was
not computed, or never written, steers the kernel is decided here, by following it through its
function. Where it leaves the function or goes to memory, an integer may steer anything. A float may
only if some float that comes from there does.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

SHIFT = 56  # a use travels in the top byte of the word that holds the line


class Use(IntEnum):
    MAY_STEER = 0
    DATA = 1  # it reaches no branch, address or size
    BRANCH = 2  # its low bits are sure to decide a branch
    ADDRESS = 3  # or an address or a size


_FLOAT = r"(?:half|bfloat|float|double)"
_INSTRUCTION = re.compile(r"  (?:(%\d+) = )?(?:(?:must|no)?tail )?(\w+)(.*)")
_VALUE = re.compile(r"%\d+\b")
_FLOAT_VALUE = re.compile(rf"\b{_FLOAT}>? (?:noundef |nofpclass\([^)]*\) )*(%\d+)")
_GIVES_FLOAT = re.compile(rf"[^,@]*\b{_FLOAT}\b")
_POINTER = re.compile(r", ptr (%\d+)(?: [a-z_]+)?, align")
_API_CALL = re.compile(r'@"?_ZN9ascendsim4CallI[^(]*\(ptr [^@,]*(@[\w.]+)')
_PURE_INTRINSIC = re.compile(r"@llvm\.(?!mem)")
# A mask, a shift to the right or a select may drop the bits in question. These keep them.
_KEEPING = re.compile(
    r"f?(add|sub|mul)|[suf]div|shl|xor|[if]cmp|[sz]ext|(fp)?trunc|fpext|fpto[su]i|[su]itofp"
    r"|bitcast|freeze|getelementptr|inttoptr"
)
_SCALAR_STORE = ".memory:set_value"
_TAKE_INTEGER_DATA = ("vector.", "adv.", "debug.")


class _Instruction(NamedTuple):
    result: str | None
    opcode: str
    operands: list[str]  # those from which the result is computed
    steering: list[str]
    escaping: list[str]
    use: Use  # of those that steer


class _Function:
    def __init__(self, text: str, string: Callable[[str], str | None]):
        heading, *lines = text.splitlines()
        self.floats = set(_FLOAT_VALUE.findall(text))
        self.arriving_floats = set(_FLOAT_VALUE.findall(heading))
        self._string = string
        self.blocks: list[list[_Instruction]] = [[]]
        for line in lines:
            block = self.blocks[-1]
            if found := _INSTRUCTION.match(line):
                block.append(self._read(*found.groups()))
            elif line[:1].isdigit() and block and block[-1].opcode != "invoke":
                self.blocks.append([])

    def _read(self, result: str | None, opcode: str, rest: str) -> _Instruction:
        values = _VALUE.findall(rest.partition(" label ")[0])
        is_call = opcode in ("call", "invoke") and not _PURE_INTRINSIC.search(rest)
        if is_call and (api := _API_CALL.search(rest)):
            target = self._string(api[1]) or ""
            if target == _SCALAR_STORE:  # its last argument is what it stores
                values = _VALUE.findall(rest.rpartition(")")[0].rpartition(",")[0])
            numbers = [each for each in values if each not in self.floats]
            use = Use.MAY_STEER if target.startswith(_TAKE_INTEGER_DATA) else Use.ADDRESS
            return _Instruction(result, opcode, [], numbers, [], use)
        if result and (is_call or opcode == "load") and _GIVES_FLOAT.match(rest):
            self.arriving_floats.add(result)
        if opcode in ("br", "switch"):
            return _Instruction(result, opcode, [], values, [], Use.BRANCH)
        if is_call or opcode in ("load", "store", "ret", "atomicrmw", "cmpxchg"):
            pointers = [] if is_call else _POINTER.findall(rest)
            return _Instruction(result, opcode, [], pointers, values, Use.ADDRESS)
        return _Instruction(result, opcode, values, [], [], Use.MAY_STEER)

    def instructions(self) -> Iterator[_Instruction]:
        return (each for block in self.blocks for each in block)

    def may_steer(self, floats_steer: bool) -> set[str]:
        sources: defaultdict[str | None, list[str]] = defaultdict(list)
        pending: list[str] = []
        for each in self.instructions():
            sources[each.result] = each.operands
            pending += each.steering
            pending += (x for x in each.escaping if floats_steer or x not in self.floats)
        found: set[str] = set()
        while pending:
            if (value := pending.pop()) not in found:
                found.add(value)
                pending += sources[value]
        return found

    def uses(self, floats_steer: bool) -> dict[str, Use]:
        """A use is sure only within the value's own block, since nothing can jump out before it."""
        steering, uses = self.may_steer(floats_steer), {}
        for block in self.blocks:
            sure: dict[str, Use] = {}
            for result, opcode, operands, steers, _, use in reversed(block):
                if result in sure and _KEEPING.fullmatch(opcode):
                    sure |= dict.fromkeys(operands, sure[result])
                elif use is not Use.MAY_STEER:
                    sure |= dict.fromkeys(steers, use)
                if result:
                    other = Use.MAY_STEER if result in steering else Use.DATA
                    uses[result] = sure.get(result, other)
        return uses


def uses_in(
    functions: Mapping[str, str], names: Iterable[str], string: Callable[[str], str | None]
) -> dict[str, dict[str, Use]]:
    """For each of the named functions, the use of each of its values."""
    read = {name: _Function(functions[name], string) for name in names if name in functions}
    floats_steer = any(
        each.arriving_floats and not each.arriving_floats.isdisjoint(each.may_steer(False))
        for each in read.values()
    )
    return {name: each.uses(floats_steer) for name, each in read.items()}
