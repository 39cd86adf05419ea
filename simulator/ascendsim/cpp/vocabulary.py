"""The C++ spelling of each snake_case name of `api/`.

It is read from the headers that kernels are compiled with. Those hold the declarations that are
generated from the `@declared` marks, and the classes that are written by hand.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ascendsim.cpp.toolchain import headers, store

_NOT_CODE = re.compile(r'//[^\n]*|"[^"\n]*"')
_NAME = re.compile(r"\b([A-Za-z][A-Za-z0-9]*)\b(\()?")
# A declaration whose body goes straight to a function of `api`.
_FORWARDING = re.compile(r'\b(?!Put\b)([A-Z]\w*)\([^;{}]*\)[^;{}()]*\{[^;{}"]*"\w[\w.]*:(\w+)"')
# Calls of one word that are written by hand. Any other such name there, as `Load`, is a helper's.
_WRITTEN_WORDS = ("Alloc", "Broadcast", "Concat", "Fixpipe", "Init", "Iterate")


def camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


class Vocabulary(NamedTuple):
    """Names are matched by their letters, so `ib_set` finds `IBSet` and `enque` finds `EnQue`."""

    calls: dict[str, str]
    values: dict[str, str]  # parameters and fields
    callers: dict[str, list[str]]  # of each function of `api`, as `AscendQuant` is of `quant`

    def call(self, name: str) -> str | None:
        return self.calls.get(_letters(name)) or next(iter(self.callers.get(name, ())), None)

    def name(self, name: str, is_assigned: bool) -> str | None:
        """Of a call, a parameter or a field."""
        call, value = self.call(name), self.values.get(_letters(name))
        return (value or call) if is_assigned else (call or value)

    def synonyms(self, call: str) -> set[str]:
        name = self.call(call) or camel_case(f"_{call}")
        return {name}.union(*(names for names in self.callers.values() if name in names))


@cache
def vocabulary() -> Vocabulary:
    folder = headers.folder()

    def make(into: Path) -> None:
        (into / "names.json").write_text(json.dumps(_read(folder)), encoding="utf-8")

    kept = store.entry("vocabulary", [folder.name, Path(__file__).read_bytes()], make)
    return Vocabulary(*json.loads((kept / "names.json").read_bytes()))


def _read(folder: Path) -> Vocabulary:
    calls, values, callers = result = Vocabulary({}, {}, {})
    generated = (folder / "ascendsim" / "declarations.h").read_text(encoding="utf-8")
    for name, function in _FORWARDING.findall(generated):
        callers[function] = list(dict.fromkeys([*callers.get(function, ()), name]))
    declared = {*_WRITTEN_WORDS, *(name for names in callers.values() for name in names)}
    calls |= {_letters(name): name for name in sorted(declared)}
    for header in sorted(folder.rglob("*.h")):
        for name, called in _NAME.findall(_NOT_CODE.sub("", header.read_text(encoding="utf-8"))):
            if called and name[0].isupper() and not (name.isupper() or name.istitle()):
                calls.setdefault(_letters(name), name)
            elif not called and not name.islower() and (name[0].islower() or len(name) == 2):
                values.setdefault(_letters(name), name)  # `Ka` and `Kb` are fields too
    # These are instructions. `BitwiseAnd` and its kin are high-level functions.
    calls |= {f"bitwise{name.lower()}": name for name in ("And", "Or", "Not")}
    return result
