"""Builds a project's kernel for one tiling key and one combination of types."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.cpp.host import Host
from ascendsim.cpp.launch import exported
from ascendsim.cpp.library import Exported
from ascendsim.cpp.operator_project import chips, codes, kernel_text, vendor_build
from ascendsim.cpp.operator_project.definition import Combination, Definition
from ascendsim.cpp.operator_project.project import Project, loosely
from ascendsim.cpp.toolchain import headers, store
from ascendsim.cpp.toolchain.build import Target
from ascendsim.cpp.toolchain.compiler import find_compiler
from ascendsim.cpp.toolchain.diagnostics import is_users
from ascendsim.cpp.toolchain.sources import Source, scan
from ascendsim.errors import InputError
from ascendsim.soc import Soc

_LINE_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)


class BuiltKernel(NamedTuple):
    host: Host
    function: Exported
    kernel_type: str | None


def build_kernel(
    project: Project,
    options: Source,
    definition: Definition,
    defined: dict[str, Any],
    combination: Combination,
    key: int,
    soc: Soc,
) -> BuiltKernel:
    """`options` has the user's defines and include folders. `defined` is the host code's answer."""
    function = definition.settings.get("opInterface.value", definition.name)
    file = definition.settings.get("opFile.value", definition.name)
    path = project.kernel_source(file, function, chips.generations(soc))
    vendor = vendor_build.options(project, chips.config(soc, project.name, defined["configs"]))
    include = [*options.include, *project.kernel_include, *vendor_build.installed_include(project)]
    flags = [*(f"-D{name}={value}" for name, value in vendor.defines.items()), *options.flags]
    source = Source(path, tuple(include), tuple(flags))

    prelude = [*_macros(definition, combination, key)]
    text = _preprocessed(_after(["#define ASCENDSIM_READING_KERNEL", *prelude], source), soc)
    variant, name = kernel_text.variant(text, key), _entry(text, function, path)
    classes = defined["tiling_classes"]
    struct = (
        variant.tiling_struct or classes.get(f"{project.name}_{key}") or classes.get(project.name)
    )
    prelude += _structs(defined["structs"], text, struct)
    prelude.append(f"#define ASCENDSIM_TILING {struct or 'no_tiling_struct_is_registered'}")
    if variant.template_arguments:
        name += f"<{','.join(variant.template_arguments)}>"
    source = replace(_after(prelude, source), ending=f"ASCENDSIM_EXPORT(, {name})")
    host = Host([source], soc, auto_sync=vendor.auto_sync).construct()
    return BuiltKernel(
        host, exported(host.library, name), chips.kernel_type(soc, variant.kernel_types)
    )


def _macros(definition: Definition, combination: Combination, key: int) -> Iterator[str]:
    yield '#include "kernel_operator.h"'
    yield '#include "ascendsim/operator/kernel.h"'
    yield f"#define TILING_KEY_VAR {key}ULL"
    for name, number in codes.numbers().items():
        yield f"#define {name} {number}"
    inputs = [each.name for each in definition.inputs]
    for parameter, storage in combination.items():
        is_in_place = parameter in definition.outputs and parameter.name in inputs
        name = parameter.name.upper() + "_REF" * is_in_place
        yield f"#define DTYPE_{name} {codes.kernel_type(storage.type)}"
        yield f"#define ORIG_DTYPE_{name} {storage.type}"
        if f"FORMAT_{name}" not in codes.numbers():
            yield f"#define FORMAT_{name} {storage.format}"


def _structs(structs: list[Any], text: str, default: str | None) -> Iterator[str]:
    """The kernel's form of the host's BEGIN_TILING_DATA_DEF classes, unless it has its own."""
    fields_of = {name: fields for name, fields, file in structs if is_users(file)}
    words = {*re.findall(r"\w+", text), default}
    needed = {x for x in fields_of if x in words and not kernel_text.defines_type(text, x)}
    for name in reversed(fields_of):
        if name in needed:
            needed |= {_last_name(kind) for kind, *_ in fields_of[name]}
    for name, fields in fields_of.items():
        if name in needed:
            yield f"struct alignas(8) {name} {{"
            for kind, field, count, is_struct in fields:
                extent = f"[{count}]" if count else ""
                yield f"    {'alignas(8) ' * is_struct}{_last_name(kind)} {field}{extent};"
            yield "};"


def _last_name(qualified: str) -> str:
    return qualified.rpartition(":")[2].strip()


def _entry(text: str, function: str, path: Path) -> str:
    names = list(dict.fromkeys(kernel_text.entries(text)))
    named = [each for each in names if loosely(each) == loosely(function)] or names
    if len(named) != 1:
        found = f"; it has {', '.join(names)}" if names else ""
        raise InputError(f"{path} has no __global__ function for {function}{found}")
    return named[0]


def _after(prelude: Sequence[str], source: Source) -> Source:
    text = "\n".join([*prelude, ""])

    def write(into: Path) -> None:
        (into / "operator.h").write_text(text, encoding="utf-8")

    header = store.entry("stubs", [text], write) / "operator.h"
    return replace(source, flags=(*source.flags, f"-include{header}"))


def _preprocessed(source: Source, soc: Soc) -> str:
    """The user's part of the text, with the macros that name keys and structs left in it."""
    compiler, found = find_compiler(), scan(source)
    target = Target.of(soc, "VEC")
    folders = [*source.include, headers.folder(), headers.stubs(found.outside)]
    arguments = ["-E", "-std=c++17", "-w", *target.macros, *source.flags]
    arguments += [*(f"-I{each}" for each in folders), "-x", "c++", str(source.path)]

    def make(into: Path) -> None:
        compiler.compile(*arguments, "-o", into / "text")
        _, *pieces = _LINE_MARKER.split((into / "text").read_text(encoding="latin-1"))
        own = (text for file, text in zip(pieces[::2], pieces[1::2], strict=True) if is_users(file))
        (into / "text").write_text("".join(own), encoding="latin-1")

    inputs: list[str | bytes] = [compiler.identity, *arguments, *found.files.values()]
    return (store.entry("preprocessed", inputs, make) / "text").read_text(encoding="latin-1")
