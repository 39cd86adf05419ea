"""Reads LLVM's textual IR: definitions, what they name, and source lines."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache

from ascendsim.cpp.toolchain.diagnostics import is_users, real_file
from ascendsim.source import Location

SYMBOL = r'@(?:"[^"]+"|[\w.$-]+)'
FUNCTION = re.compile(rf"^(define [^@\n]*({SYMBOL})\(.*)\n((?:.*\n)*?)\}}$", re.M)
_CONTINUATION = re.compile(r"\n(?:   +|  (?=\]))")  # of an invoke, a landingpad or a switch
_SYMBOLS = re.compile(SYMBOL)
_GLOBAL = re.compile(rf"^({SYMBOL}) = (.*)$", re.M)
_DECLARED = re.compile(rf"^declare [^@\n]*({SYMBOL})\(", re.M)
_TEXT = re.compile(r' constant \[\d+ x i8\] c"(.*?)\\00"')
_ANNOTATION = re.compile(rf"\{{ ptr ({SYMBOL}), ptr ({SYMBOL}),")
_NODE = re.compile(
    r"^!(\d+) = (?:distinct )?!DI(?:Location|Subprogram|Lexical\w+|File)\((.*)$", re.M
)
_LOCATION = re.compile(r"line: (\d+),.*?scope: !(\d+)(?:, inlinedAt: !(\d+))?")
_FILE = re.compile(r'filename: "(.*?)", directory: "(.*?)"')


class Module:
    def __init__(self, text: str):
        self.text = _CONTINUATION.sub(" ", text)
        self.functions = {each[2]: each[0] for each in FUNCTION.finditer(self.text)}
        self.globals: dict[str, str] = dict(_GLOBAL.findall(self.text))
        external = (name for name, rest in self.globals.items() if rest.startswith("external "))
        self.undefined = {*_DECLARED.findall(self.text), *external}
        self._nodes: dict[str, str] = dict(_NODE.findall(self.text))
        self.named_by = cache(self._named_by)
        self.chain = cache(self._chain)
        self._file = cache(self._file_of)

    def string(self, symbol: str) -> str | None:
        found = _TEXT.search(self.globals.get(symbol, ""))
        return found and _unescaped(found[1])

    def annotations(self) -> list[tuple[str, str]]:
        pairs = _ANNOTATION.findall(self.globals.get("@llvm.global.annotations", ""))
        return [(symbol, self.string(text) or "") for symbol, text in pairs]

    def reach(self, roots: Iterable[str], stops: Callable[[str], object]) -> set[str]:
        """The symbols that these name, and those that they name, without entering `stops`."""
        found, pending = set(roots), list(roots)
        while pending:
            fresh = {each for each in self.named_by(pending.pop()) - found if not stops(each)}
            found |= fresh
            pending += fresh
        return found

    def _named_by(self, symbol: str) -> set[str]:
        return set(_SYMBOLS.findall(self.functions.get(symbol) or self.globals.get(symbol, "")))

    def _chain(self, node: str) -> tuple[Location, ...]:
        """The user's lines that an instruction comes from, innermost first."""
        found = _LOCATION.match(self._nodes.get(node, ""))
        if found is None:
            return ()
        line, file = int(found[1]), self._file(found[2])
        if not line and (scope := re.search(r"\bline: (\d+)", self._nodes[found[2]])):
            line = int(scope[1])  # the optimiser has merged several lines of this block
        outer = self.chain(found[3]) if found[3] else ()
        return (Location(file, line), *outer) if line and file else outer

    def _file_of(self, scope: str) -> str | None:
        node = re.search(r"\bfile: !(\d+)", self._nodes[scope])
        names = node and _FILE.match(self._nodes[node[1]])
        if not names:
            return None
        path = real_file(os.path.join(_unescaped(names[2]), _unescaped(names[1])))  # noqa: PTH118
        return path if is_users(path) else None


def _unescaped(text: str) -> str:
    data = re.sub(
        rb"\\([0-9A-F]{2}|\\)",
        lambda x: b"\\" if x[1] == b"\\" else bytes([int(x[1], 16)]),
        text.encode(),
    )
    return os.fsdecode(data)
