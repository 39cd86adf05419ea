"""What a kernel's preprocessed text says about tiling keys, tiling structs and its own entry."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ascendsim.cpp.operator_project import codes
from ascendsim.errors import InputError

_UI_LIST = 1
_KERNEL_TYPES = {
    0: "AIV_ONLY",
    1: "AIC_ONLY",
    4: "MIX_AIV_1_0",
    5: "MIX_AIC_1_0",
    6: "MIX_AIC_1_1",
    7: "MIX_AIC_1_2",
    8: "AICORE",
    9: "VECTORCORE",
    10: "MIX_AICORE",
    11: "MIX_VECTOR_CORE",
}
_PIECES = re.compile(r'"(?:[^"\\]|\\.)*"|[(),]')


class Macro(NamedTuple):
    name: str
    arguments: list[str]


def macros(text: str, pattern: str) -> Iterator[Macro]:
    """The outermost uses of the macros whose names match."""
    opening, position = re.compile(rf"({pattern})\s*\("), 0
    while use := opening.search(text, position):
        arguments, start, depth, position = [], use.end(), 1, use.end()
        if re.match(r"\w", text[use.start() - 1 : use.start()]):
            continue
        for piece in _PIECES.finditer(text, start):
            depth += {"(": 1, ")": -1}.get(piece[0], 0)
            if depth == 0 or (depth == 1 and piece[0] == ","):
                arguments.append(text[start : piece.start()].strip())
                start = position = piece.end()
            if depth == 0:
                yield Macro(use[1], [each for each in arguments if each])
                break


def number(text: str) -> int | None:
    """The value of a literal or of a type's or format's name, or None for anything else."""
    word = text.strip("() \t\n")
    if digits := re.fullmatch(r"(0[xX][\da-fA-F]+|0b[01]+|\d+)[uUlL]*", word):
        is_octal = re.fullmatch(r"0[0-7]+", digits[1])
        return int(digits[1], 8 if is_octal else 10 if digits[1].isdigit() else 0)
    return {"false": 0, "true": 1, **codes.numbers()}.get(word.removeprefix("C_"))


@dataclass
class Variant:
    """What one tiling key selects."""

    template_arguments: list[str] = field(default_factory=list)
    # Such as KERNEL_TYPE_AIV_ONLY. The last one that is meant for the chip counts.
    kernel_types: list[str] = field(default_factory=list)
    tiling_struct: str | None = None  # a C++ type


def variant(text: str, key: int) -> Variant:
    chosen = Variant()
    for use in macros(text, "KERNEL_TASK_TYPE_DEFAULT"):
        chosen.kernel_types.append(use.arguments[-1])
    for use in macros(text, "KERNEL_TASK_TYPE"):
        if number(use.arguments[0]) == key:
            chosen.kernel_types.append(use.arguments[-1])
    for use in macros(text, "REGISTER_TILING_DEFAULT"):
        chosen.tiling_struct = ", ".join(use.arguments)
    for use in macros(text, "REGISTER_TILING_FOR_TILINGKEY"):
        condition, struct = use.arguments[0].replace('"', ""), ", ".join(use.arguments[1:])
        otherwise = chosen.tiling_struct or "void"
        chosen.tiling_struct = f"std::conditional_t<({condition}), {struct}, {otherwise}>"
    if declaration := next(macros(text, "ASCENDC_TPL_ARGS_DECL"), None):
        values = _unpack(declaration, key, chosen)
        _select(text, key, values, chosen)
    else:
        _require_branch(text, key)
    return chosen


def _require_branch(text: str, key: int) -> None:
    """CANN builds a kernel for each key that the source names, and for no other."""
    uses = macros(text, "TILING_KEY_(?:IS|LIST)")
    keys = dict.fromkeys(number(each) for use in uses for each in use.arguments)
    if keys and None not in keys and key not in keys:
        raise InputError(
            f"the tiling function chose the tiling key {key}, but with these types the kernel "
            f"has only {', '.join(map(str, keys))}"
        )


def _numbers(use: Macro, arguments: list[str]) -> list[int]:
    # A type may name the input or output that it belongs to, which does not change the key.
    values = [number(each) for each in arguments if not each.startswith("ASCENDC_TPL_")]
    if None in values:
        raise InputError(f"{use.name}({', '.join(use.arguments)}) must list plain numbers")
    return [each for each in values if each is not None]


def _expand(listed: list[int]) -> list[int]:
    """UI_LIST and values; or else a count of ranges, their ends, and further values."""
    if len(listed) < 2 or listed[0] == _UI_LIST:
        return listed[1:]
    ends, rest = listed[2 : 2 + 2 * listed[1]], listed[2 + 2 * listed[1] :]
    ranges = (range(first, last + 1) for first, last in zip(ends[::2], ends[1::2], strict=False))
    return [*(value for each in ranges for value in each), *rest]


def _unpack(declaration: Macro, key: int, chosen: Variant) -> dict[str, int]:
    """The first argument lies in the lowest bits. An unsigned one is stored as its place."""
    values, rest = {}, key
    for use in macros(",".join(declaration.arguments), r"ASCENDC_TPL_\w+_DECL"):
        name, kind = use.arguments[0], use.name.removeprefix("ASCENDC_TPL_").removesuffix("_DECL")
        if kind == "UINT":
            bits, *listed = _numbers(use, use.arguments[1:])
            rest, place = divmod(rest, 1 << bits)
            if place >= len(declared := _expand(listed)):
                raise InputError(f"the tiling key {key} holds no declared value of {name}")
            value = declared[place]
        else:
            rest, value = divmod(rest, 2 if kind == "BOOL" else 256)
        values[name] = value
        chosen.template_arguments.append(
            codes.kernel_type(value) if kind == "DATATYPE" else str(value)
        )
        if kind == "KERNEL_TYPE":
            chosen.kernel_types.append(f"KERNEL_TYPE_{_KERNEL_TYPES.get(value)}")
    if rest:
        raise InputError(f"the tiling key {key} has more bits than ASCENDC_TPL_ARGS_DECL declares")
    return values


def _select(text: str, key: int, values: dict[str, int], chosen: Variant) -> None:
    selections = list(macros(text, "ASCENDC_TPL_ARGS_SEL"))
    for selection in selections:
        uses = list(macros(",".join(selection.arguments), r"ASCENDC_TPL_\w+_SEL"))
        if all(_allows(use, values) for use in uses):
            for use in uses:
                if use.name == "ASCENDC_TPL_KERNEL_TYPE_SEL":
                    kind = _KERNEL_TYPES.get(_numbers(use, use.arguments)[0])
                    chosen.kernel_types.append(f"KERNEL_TYPE_{kind}")
                elif use.name == "ASCENDC_TPL_TILING_STRUCT_SEL":
                    chosen.tiling_struct = ", ".join(use.arguments)
            return
    if selections:
        spelt = ", ".join(f"{name}={value}" for name, value in values.items())
        raise InputError(
            f"the tiling function chose the tiling key {key} ({spelt}), which no "
            "ASCENDC_TPL_ARGS_SEL allows with these types"
        )


def _allows(use: Macro, values: dict[str, int]) -> bool:
    if use.arguments[0] not in values:
        return True
    listed = _numbers(use, use.arguments[1:])
    return values[use.arguments[0]] in (_expand(listed) if "_UINT_" in use.name else listed)


def entries(text: str) -> list[str]:
    """The names of the `__global__` functions."""
    return re.findall(r"__global__\b[^;{}]*?\bvoid\s+(?:__\w+__\s+)*(\w+)\s*\(", text)


def defines_type(text: str, name: str) -> bool:
    return (
        re.search(rf"(?:struct|class|using)\s+(?:alignas\(\d+\)\s*)?{name}\s*[{{:=]", text)
        is not None
    )
