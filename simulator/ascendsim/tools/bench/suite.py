"""Reads a suite. Every mistake that can be seen without running a case is refused here."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ascendsim.allowances import Allowance, parse_allowances
from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS
from ascendsim.core.l2_history import L2Mode, l2_mode
from ascendsim.cpp.program_files import is_program, program_of
from ascendsim.errors import InputError, did_you_mean
from ascendsim.files import read_text, read_toml
from ascendsim.operators import OPERATORS
from ascendsim.operators.estimate import operator_name
from ascendsim.operators.keywords import parameters
from ascendsim.operators.l2_state import DEFAULT_L2, l2_state
from ascendsim.operators.sizes import positive, shape_of
from ascendsim.soc import load_profile
from ascendsim.tools.bench.regression import tolerance_of
from ascendsim.tools.bench.workloads import (
    CppOptions,
    CppProgram,
    LibraryOperator,
    OperatorProject,
    Script,
    Workload,
)

SCHEMA_VERSION = 1

_COMMON = ("name", "soc", "tolerance", "max_instructions")
_OF_CPP = ("defines", "include", "auto_sync")
_OF_USERS = ("timing_only", "allow", "l2", *_OF_CPP)
_OF_SCRIPTS = ("script", "args", *_OF_USERS)
_OF_PROJECTS = ("operator", "operator_name", "inputs", "attrs", "outputs", *_OF_USERS)
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


@dataclass(frozen=True)
class SuiteCase:
    """A workload on one chip. Paths are absolute, and `folder` is the suite's."""

    name: str
    soc: str
    folder: Path
    workload: Workload
    tolerance: float | None = None
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS
    timing_only: bool = False
    allow: tuple[Allowance, ...] = ()
    l2: L2Mode | None = None  # a library operator has its own

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return [*load_profile(self.soc).files, *self.workload.files]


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
    if len(table.keys() & {"script", "op", "operator"}) != 1:
        raise InputError("a case must have either a script or an op, or the folder of an operator")
    if "op" in table:
        what = operator_name(table["op"])
        own, read = ("op", "l2", *parameters(OPERATORS[what])), _library_operator
    elif "operator" in table:
        what, own, read = "an operator project", _OF_PROJECTS, _operator_project
    else:
        what, own, read = "a script", _OF_SCRIPTS, _script
    known = (*_COMMON, *own)
    for key in table:
        if key not in known:
            hint = did_you_mean(key, known, 0.7) or f"; it takes {', '.join(known)}"
            raise InputError(f"a case of {what} has no key {key!r}{hint}")
    for key in ("name", "soc"):
        if not table.get(key):
            raise InputError(f"a case needs a {key}")
    name, socs = _typed("name", table["name"], str), table["soc"]
    limit = positive("max_instructions", table.get("max_instructions", DEFAULT_MAX_INSTRUCTIONS))
    tolerance = tolerance_of(table["tolerance"]) if "tolerance" in table else None
    timing_only = _typed("timing_only", table.get("timing_only", False), bool)
    allow = parse_allowances(table.get("allow", []))
    l2 = None if "op" in table else l2_mode(table.get("l2", "cold"))
    case = SuiteCase(
        name, "", folder, read(table, folder), tolerance, limit, timing_only, allow, l2
    )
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


def _script(table: Mapping[str, Any], folder: Path) -> Workload:
    files = [folder / name for name in _texts("script", table["script"])]
    if not files:
        raise InputError("script names no file")
    for file in files:
        if not file.is_file():
            raise InputError(f"there is no script {file}")
    args = _args(table.get("args", []))
    if others := [file for file in files if not is_program(file)]:
        if len(files) > 1:
            raise InputError(f"only C++ can have several files, and {others[0].name} is not C++")
        for key in table.keys() & _OF_CPP:
            raise InputError(f"{key} is for C++, which {files[0].name} is not")
        return Script(files[0].resolve(), args)
    options = _cpp_options(table, folder)
    return CppProgram(program_of(files, *options), options, args)


def _args(args: Any) -> tuple[str, ...]:
    if isinstance(args, str):
        try:
            args = shlex.split(args)
        except ValueError as error:
            raise InputError(f"args: {error}") from None
    if not isinstance(args, list) or any(type(x) not in (str, int, float) for x in args):
        raise InputError(f'args must be a list such as ["--blocks", "8"], not {args!r}')
    return tuple(map(str, args))


def _operator_project(table: Mapping[str, Any], folder: Path) -> Workload:
    project = folder / _typed("operator", table["operator"], str)
    if not project.is_dir():
        raise InputError(f"there is no folder {project}; an operator of the library is an op")
    inputs, outputs = (
        _named(key, table.get(key, {}), '{ x = "float16:96x4096" }')
        for key in ("inputs", "outputs")
    )
    for name, tensors in (inputs | outputs).items():
        _texts(f"the tensor {name}", tensors)
    attrs = _named("attrs", table.get("attrs", {}), "{ limit = 0.5 }")
    chosen = _typed("operator_name", table.get("operator_name", ""), str) or None
    return OperatorProject(
        project.resolve(), chosen, _cpp_options(table, folder), inputs, attrs, outputs
    )


def _library_operator(table: Mapping[str, Any], folder: Path) -> Workload:
    op, keywords = operator_name(table["op"]), {}
    for name, parameter in parameters(OPERATORS[op]).items():
        if name not in table:
            if parameter.required:
                raise InputError(f"{op} needs {name}")
        elif "shape" in name:
            keywords[name] = "x".join(map(str, shape_of(name, table[name])))
        else:
            keywords[name] = _typed(name, table[name], parameter.kind)
    return LibraryOperator(op, keywords, l2_state(table.get("l2", DEFAULT_L2)))


def _cpp_options(table: Mapping[str, Any], folder: Path) -> CppOptions:
    defines = _named("defines", table.get("defines", {}), "{ TILE = 256 }")
    for name, value in defines.items():
        if value is not None and type(value) not in _KINDS:
            raise InputError(f"defines: {name} must be one number or one text, not {value!r}")
    folders = tuple(folder / name for name in _texts("include", table.get("include", [])))
    for each in folders:
        if not each.is_dir():
            raise InputError(f"include: there is no folder {each}")
    auto_sync = _typed("auto_sync", table["auto_sync"], bool) if "auto_sync" in table else None
    return CppOptions(defines, folders, auto_sync)


def _named(key: str, given: Any, example: str) -> dict[str, Any]:
    """From a table, or from a list of NAME=VALUE as on the command line. In that, a name that is
    repeated has a list, and one without a value has None."""
    if isinstance(given, dict):
        return given
    if not isinstance(given, list) or any(type(x) is not str for x in given):
        raise InputError(f"{key} must be a table such as {example}, not {given!r}")
    values: dict[str, list[str | None]] = {}
    for name, sign, value in (text.partition("=") for text in given):
        if not sign and key != "defines":
            raise InputError(f"{key}: {name!r} is not NAME=VALUE")
        values.setdefault(name, []).append(value if sign else None)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}


def _texts(key: str, given: Any) -> list[str]:
    return [_typed(key, each, str) for each in (given if isinstance(given, list) else [given])]


def _typed(key: str, value: Any, kind: type) -> Any:
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise InputError(f"{key} must be {_KINDS[kind]}, not {value!r}")
    return value
