"""Tensors that are described in text, such as float16:96x4096, and calls made from those."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ascendsim.core.arguments import Placeholder
from ascendsim.cpp.operator_project import attributes
from ascendsim.errors import InputError, did_you_mean
from ascendsim.numerics.dtypes import DataType, lookup
from ascendsim.session import current_simulation

if TYPE_CHECKING:
    from ascendsim.cpp.operator_project.module import Operator

_SPEC = re.compile(
    r"(?P<type>[\w.]+):(?P<shape>\d{1,18}(?:x\d{1,18}){0,7})?(?::(?P<values>.+))?", re.ASCII
)

Named = Mapping[str, Any] | Iterable[str]  # by name, or as NAME=VALUE


def call_from_specs(
    operator: "Operator", inputs: Named, attrs: Named = (), outputs: Named = ()
) -> Any:
    """Calls the operator in the current simulation. A name that is repeated makes a list."""
    simulation, generator = current_simulation(), np.random.default_rng(0)
    definition = operator.definition()
    arguments: dict[str, Any] = {}
    for word, given, declared in (
        ("input", inputs, definition.inputs),
        ("output", outputs, definition.outputs),
    ):
        for name, spec in _pairs(word, given, [each.name for each in declared]):
            made = tensor(
                str(spec), generator, simulation.settings.timing_only, simulation.chip.hbm.size_gib
            )
            if any(each.dynamic for each in declared if each.name == name):
                arguments.setdefault(name, []).append(made)
            elif arguments.setdefault(name, made) is not made:
                raise InputError(f"{name} is one tensor, but is given twice")
    by_name = {each.name: each for each in definition.attributes}
    for name, value in _pairs("attribute", attrs, list(by_name)):
        arguments[name] = (
            attributes.parse(by_name[name], value) if isinstance(value, str) else value
        )
    return operator(**arguments)


def _pairs(word: str, given: Named, names: list[str]) -> list[tuple[str, Any]]:
    pairs: list[tuple[str, Any]] = []
    if isinstance(given, Mapping):
        for name, value in given.items():
            is_list = word != "attribute" and isinstance(value, list)
            pairs += [(name, each) for each in value] if is_list else [(name, value)]
    else:
        for text in given:
            name, equals, value = text.partition("=")
            if not equals:
                raise InputError(f"an {word} is given as NAME=VALUE, not as {text!r}")
            pairs.append((name, value))
    for name, _ in pairs:
        if name not in names:
            listed = ", ".join(names) or "none"
            raise InputError(
                f"the operator has no {word} {name}; it has {listed}{did_you_mean(name, names)}"
            )
    return pairs


def tensor(
    spec: str, generator: np.random.Generator, timing_only: bool = False, most_gib: float = 64
) -> Any:
    """TYPE:SHAPE, TYPE:SHAPE:VALUES or FILE.npy.

    Without values, floats are random in [0.5, 1.5), where nearly every function is finite, and
    integers are 0, which is a valid index.
    """
    if spec.endswith(".npy"):
        try:
            return np.load(spec)
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"cannot read {spec}: {error}") from None
    parts = _SPEC.fullmatch(spec)
    if parts is None:
        raise InputError(
            f"a tensor is TYPE:SHAPE, as in float16:96x4096, or a .npy file; not {spec!r}"
        )
    known = lookup(parts["type"])
    if known is None or known.bits < 8:
        hint = did_you_mean(parts["type"], DataType.by_name)
        raise InputError(f"unknown data type {parts['type']!r}{hint}")
    is_bool = parts["type"].lower().endswith("bool")
    dtype = np.dtype(bool) if is_bool else known.numpy
    shape = tuple(map(int, parts["shape"].split("x"))) if parts["shape"] else ()
    if math.prod(size or 1 for size in shape) * dtype.itemsize > most_gib * 2**30:
        raise InputError(f"{spec} does not fit in the chip's {most_gib:g} GiB of memory")
    if parts["values"]:
        return _filled(shape, dtype, parts["values"].split(","), float if known.is_float() else int)
    if not known.is_float():
        return np.zeros(shape, dtype)
    if timing_only and math.prod(shape) > 1:
        return Placeholder(shape, known)
    return np.asarray(generator.random(shape, np.float32) + 0.5).astype(dtype)


def _filled(shape: tuple[int, ...], dtype: np.dtype[Any], words: list[str], number: type) -> Any:
    if len(words) not in (1, math.prod(shape)):
        raise InputError(
            f"give 1 value or {math.prod(shape)} for the shape {shape}, not {len(words)}"
        )
    try:
        with np.errstate(over="raise"):
            values = np.array([number(each) for each in words], dtype)
    except (ValueError, ArithmeticError):
        raise InputError(f"{','.join(words)} are not values of {dtype}") from None
    return np.full(shape, values[0]) if len(words) == 1 else values.reshape(shape)
