"""Reads a suite. Every mistake that can be seen without running a case is refused here."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS
from ascendsim.errors import InputError, did_you_mean
from ascendsim.files import read_text, read_toml
from ascendsim.operators import OPERATORS
from ascendsim.operators.estimate import operator_name
from ascendsim.operators.keywords import parameters
from ascendsim.operators.l2_state import DEFAULT_L2, L2State, l2_state
from ascendsim.operators.sizes import positive, shape_of
from ascendsim.soc import load_profile
from ascendsim.tools.bench.regression import tolerance_of

SCHEMA_VERSION = 1

_COMMON = ("name", "soc", "tolerance", "max_instructions")
_OF_SCRIPTS = ("script", "args", "timing_only")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


@dataclass(frozen=True)
class SuiteCase:
    """A script or an operator on one chip. Paths are absolute, and `folder` is the suite's."""

    name: str
    soc: str
    folder: Path
    tolerance: float | None = None
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS
    script: Path | None = None
    args: tuple[str, ...] = ()
    timing_only: bool = False
    op: str = ""
    keywords: Mapping[str, Any] = field(default_factory=dict)
    l2: L2State = DEFAULT_L2

    @property
    def arguments(self) -> str:
        if self.script:
            return shlex.join(self.args)
        keywords = sorted({**self.keywords, "l2": self.l2}.items())
        return " ".join([self.op, *(f"{key}={value}" for key, value in keywords)])

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return [*load_profile(self.soc).files, *filter(None, [self.script])]


def read_suite(path: Path) -> list[SuiteCase]:
    document = read_toml(path)
    version = document.get("schema_version", SCHEMA_VERSION)
    if type(version) is not int or version != SCHEMA_VERSION:
        raise InputError(
            f"{path}: schema_version: this ascendsim reads version {SCHEMA_VERSION}, "
            f"not {version!r}"
        )
    for key in document:
        if key not in ("schema_version", "case"):
            hint = did_you_mean(key, ("schema_version", "case")) or "; it belongs in a [[case]]"
            raise InputError(f"{path}: unknown key {key!r}{hint}")
    tables = document.get("case")
    if not tables or not isinstance(tables, list) or not all(type(x) is dict for x in tables):
        raise InputError(f"{path} has no cases: each is a table headed [[case]]")
    cases: dict[str, SuiteCase] = {}
    for place, table in zip(_places(path, len(tables)), tables, strict=True):
        try:
            for case in _cases(table, path.absolute().parent):
                if cases.setdefault(case.name, case) is not case:
                    raise InputError(
                        f"there are two cases named {case.name!r}; for one case on several "
                        "chips, give soc a list"
                    )
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    return list(cases.values())


def _places(path: Path, count: int) -> list[str]:
    lines = enumerate(read_text(path).split("\n"), 1)
    heads = [f"{path}:{i}" for i, line in lines if re.match(r"\s*\[\[\s*case\s*]]", line)]
    return heads if len(heads) == count else [f"{path}: case {i + 1}" for i in range(count)]


def _cases(written: Mapping[str, Any], folder: Path) -> Iterator[SuiteCase]:
    table = {key.replace("-", "_"): value for key, value in written.items()}
    if len(table) < len(written):
        raise InputError("a key is given twice, once with - and once with _")
    if ("script" in table) == ("op" in table):
        raise InputError("a case has either a script or an op")
    op = operator_name(table["op"]) if "op" in table else ""
    known = (*_COMMON, *(("op", "l2", *parameters(OPERATORS[op])) if op else _OF_SCRIPTS))
    for key in table:
        if key not in known:
            hint = did_you_mean(key, known, 0.7) or f"; it takes {', '.join(known)}"
            raise InputError(f"a case of {op or 'a script'} has no key {key!r}{hint}")
    for key in ("name", "soc"):
        if not table.get(key):
            raise InputError(f"a case needs a {key}")
    name, socs = _typed("name", table["name"], str), table["soc"]
    limit = positive("max_instructions", table.get("max_instructions", DEFAULT_MAX_INSTRUCTIONS))
    tolerance = tolerance_of(table["tolerance"]) if "tolerance" in table else None
    case = SuiteCase(name, "", folder, tolerance, limit)
    case = _with_operator(case, op, table) if op else _with_script(case, table)
    if not isinstance(socs, list):
        yield replace(case, soc=_chip(socs, folder))
        return
    for soc in socs:
        yield replace(case, name=f"{name}[{soc}]", soc=_chip(soc, folder))


def _chip(soc: object, folder: Path) -> str:
    """A profile file lies beside the suite, wherever the command is run."""
    name = _typed("soc", soc, str)
    is_file = name.lower().endswith(".toml") or "/" in name or (folder / name).is_file()
    chip = str(folder / name) if is_file else name
    load_profile(chip)
    return chip


def _with_script(case: SuiteCase, table: Mapping[str, Any]) -> SuiteCase:
    script = case.folder / _typed("script", table["script"], str)
    if not script.is_file():
        raise InputError(f"there is no script {script}")
    args = table.get("args", [])
    if isinstance(args, str):
        try:
            args = shlex.split(args)
        except ValueError as error:
            raise InputError(f"args: {error}") from None
    if not isinstance(args, list) or any(type(x) not in (str, int, float) for x in args):
        raise InputError(f'args is a list such as ["--blocks", "8"], not {args!r}')
    timing_only = _typed("timing_only", table.get("timing_only", False), bool)
    words = tuple(map(str, args))
    return replace(case, script=script.resolve(), args=words, timing_only=timing_only)


def _with_operator(case: SuiteCase, op: str, table: Mapping[str, Any]) -> SuiteCase:
    keywords = {}
    for name, parameter in parameters(OPERATORS[op]).items():
        if name not in table:
            if parameter.required:
                raise InputError(f"{op} needs {name}")
        elif "shape" in name:
            keywords[name] = "x".join(map(str, shape_of(name, table[name])))
        else:
            keywords[name] = _typed(name, table[name], parameter.kind)
    return replace(case, op=op, keywords=keywords, l2=l2_state(table.get("l2", DEFAULT_L2)))


def _typed(key: str, value: Any, kind: type) -> Any:
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise InputError(f"{key} is {_KINDS[kind]}, not {value!r}")
    return value
