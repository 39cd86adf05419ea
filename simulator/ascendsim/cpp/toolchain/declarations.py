"""Writes the C++ declarations of `api`'s calls, structs and enums, as api/signature.py says."""

import dataclasses
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, IntEnum
from importlib import import_module
from itertools import product
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from ascendsim import api
from ascendsim.api.signature import Declaration, Implied, Named, Omitted, declarations, declared
from ascendsim.cpp.toolchain.cpp_text import (
    Slot,
    camel_case,
    constructor_text,
    in_namespace,
    list_macro,
    member_text,
    template_arguments,
    template_header,
    type_variables,
)

_PLAIN: dict[object, str] = {bool: "bool", int: "int32_t", float: "float", str: "const char*"}
_OURS = re.compile(r"\b(AnyTensor|Exactly|Type|Mask)\b")
_EMPTY = inspect.Parameter.empty
_TILINGS = "AscendC::tiling"  # host code has these structs without the kernel's headers


class Declarations:
    """`enums` needs only the bridge; `calls` needs the tensors too."""

    def __init__(self) -> None:
        self._enums: list[str] = []
        self._calls: list[str] = []
        self._tilings: list[str] = []
        self._names: dict[type, str] = {}
        for target, value in list(_declared()):  # all marks are made before any is read
            if isinstance(value, type):
                self._class(value)
            else:
                self._calls += [self._function(target, value, x) for x in declarations(value)]

    @property
    def enums(self) -> str:
        tilings = list_macro("ASCENDSIM_TILINGS", self._tilings)
        return "\n".join(['#pragma once\n#include "bridge.h"', *self._enums, tilings, ""])

    @property
    def calls(self) -> str:
        return "\n".join(['#pragma once\n#include "tensor.h"', *self._calls, ""])

    def _class(self, kind: type) -> str:
        """Its C++ name. It is written out at its first mention."""
        if kind not in self._names:
            own, *aliases = declarations(kind) or declarations(declared(kind.__name__)(lambda: 0))
            is_enum = issubclass(kind, Enum)
            text, name = (self._enum if is_enum else self._struct)(kind, own)
            self._names[kind] = full = f"{own.namespace and '::' + own.namespace}::{name}"
            header = template_header([full])
            texts = [in_namespace(own.namespace, text)]
            texts += [
                in_namespace(x.namespace, f"{header}using {x.name} = {full};") for x in aliases
            ]
            if own.namespace == _TILINGS:
                fields = [camel_case(each.name) for each in dataclasses.fields(kind)]
                fields += [each.name for each in _unread(own)]
                texts.append(list_macro(f"ASCENDSIM_FIELDS_{name}", fields))
                self._tilings.append(name)
            (self._enums if is_enum or own.namespace == _TILINGS else self._calls).extend(texts)
        return self._names[kind]

    def _enum(self, kind: Any, own: Declaration) -> tuple[str, str]:
        assert issubclass(kind, IntEnum), f"{kind} has to be an IntEnum"
        members = ", ".join(f"{name} = {int(x)}" for name, x in kind.__members__.items())
        members += "".join(f", {each}" for each in own.unread.split())
        return (
            f"enum {'' if own.unscoped else 'class '}{own.name} : int32_t {{ {members} }};\n"
            f"inline void Put(ascendsim::Record& record, {own.name} value) "
            f'{{ record.Add(ascendsim::kEnum, "{_path(kind)}", value); }}'
        ), own.name

    def _struct(self, kind: Any, own: Declaration) -> tuple[str, str]:
        hints = get_type_hints(kind, include_extras=True)
        slots = {
            each.name: self._slot(each.name, hints[each.name], _default_of(each))
            for each in dataclasses.fields(kind)
            if each.init
        }
        members = [each for each in slots.values() if not each.is_type]
        lines = [member_text(each) for each in (*members, *_unread(own))]
        if not own.aggregate:
            lines.append(f"constexpr {own.name}() = default;")
            lists = [[slots[name] for name in names] for names in own.constructors] or [members]
            lines += [constructor_text(own.name, each) for each in lists if each]
        types = [each.type for each in slots.values()]
        header, name = template_header(types), own.name + template_arguments(types)
        values = "".join(
            f", {x.argument if x.is_type else 'value.' + x.name}" for x in slots.values()
        )
        body = "".join(f"    {line}\n" for line in lines)
        return (
            f"{header}struct {own.name} {{\n{body}}};\n"
            f"{header}inline void Put(ascendsim::Record& record, const {name}& value) "
            f'{{ record.Struct("{_path(kind)}"{values}); }}'
        ), name

    def _function(self, target: str, function: Callable[..., Any], own: Declaration) -> str:
        """An overload for each choice of the parameters that may be omitted."""
        hints = get_type_hints(function, include_extras=True)
        given = [x for x in inspect.signature(function).parameters.values() if x.name != "core"]
        choices = [self._forms(x.name, hints[x.name], x.default) for x in given]
        kinds, result = [x.kind for x in given], self._result(hints.get("return"))
        return "\n".join(
            self._overload(target, own, result, list(zip(slots, kinds, strict=True)))
            for slots in product(*choices)
        )

    def _forms(self, name: str, hint: Any, default: object) -> list[Slot]:
        slot = self._slot(name, hint, default)
        for mark in getattr(hint, "__metadata__", ()):
            if isinstance(mark, Implied):
                return [slot._replace(stand_in=f"ShapeOf({camel_case(mark.tensor)})")]
            if isinstance(mark, Omitted):
                return [slot, slot._replace(stand_in=mark.expression or "nullptr")]
        return [slot]

    def _overload(
        self, target: str, own: Declaration, result: str, slots: Sequence[tuple[Slot, object]]
    ) -> str:
        run_time = [slot for slot, kind in slots if kind is not inspect.Parameter.KEYWORD_ONLY]
        fixed = [slot for slot, kind in slots if kind is inspect.Parameter.KEYWORD_ONLY]
        if own.template is None:
            values = [self._template_parameter(each) for each in fixed if not each.is_type]
            header = template_header([result, *(slot.type for slot, _ in slots)], values)
        else:
            header = f"template <{own.template}> " if own.template else ""
        arguments = [each.argument for each in run_time]
        for each in fixed:
            is_named = re.search(rf"\b{each.name}\b", header) and not each.is_type
            is_given = is_named or (
                each.is_type
                and (
                    not each.default or type_variables([each.type])[0] in re.findall(r"\w+", header)
                )
            )
            arguments.append(each.argument if is_given else f"{each.type}({each.default})")
        parameters = ", ".join(
            each.parameter() for each in run_time if not (each.is_type or each.stand_in)
        )
        call = (
            f"ascendsim::Call<{result}>({', '.join([f'{chr(34)}{target}{chr(34)}', *arguments])})"
        )
        text = f"{header}ASCENDSIM_INLINE {result} {own.name}({parameters}) {{ return {call}; }}"
        return in_namespace(own.namespace, text)

    def _template_parameter(self, slot: Slot) -> str:
        if any(name == slot.type and not issubclass(x, Enum) for x, name in self._names.items()):
            return slot.parameter(slot.default and f"ascendsim::Default<{slot.type}>")
        return f"{slot.type} {slot.name}" + (f" = {slot.default}" if slot.default else "")

    def _result(self, hint: Any) -> str:
        return "void" if hint in (None, NoneType) else self._type(_without_none(hint))

    def _slot(self, name: str, hint: Any, default: object) -> Slot:
        inner = _without_none(hint)
        spelt = [each.name for each in getattr(inner, "__metadata__", ()) if type(each) is Named]
        kind = self._type(inner)
        if inner is not hint and not kind.startswith("ascendsim::Type<"):
            kind = f"ascendsim::Exactly<ascendsim::Maybe<{kind}>>"
        slot = Slot(spelt[0] if spelt else camel_case(name), kind, self._value(default), spelt[1:])
        is_optional = NoneType in get_args(getattr(hint, "__origin__", None))
        return slot._replace(may_be_unset=is_optional and kind.startswith("LocalTensor<"))

    def _type(self, hint: Any) -> str:
        if get_origin(hint) is Annotated:
            spelt = [each for each in hint.__metadata__ if isinstance(each, str)]
            return _OURS.sub(r"ascendsim::\1", spelt[-1]) if spelt else self._type(hint.__origin__)
        if isinstance(hint, type) and (issubclass(hint, Enum) or dataclasses.is_dataclass(hint)):
            return self._class(hint)
        assert hint in _PLAIN, f"{hint} has no C++ type: annotate it as api/signature.py shows"
        return _PLAIN[hint]

    def _value(self, value: object) -> str:
        match value:
            case Enum():
                return f"{self._class(type(value))}::{value.name}"
            case bool():
                return str(value).lower()
            case int():
                return f"{value}u" if value >= 2**63 else str(value)
            case float():
                return repr(value).replace("inf", "__builtin_inf()")
            case tuple() | list():
                return f"{{{', '.join(map(self._value, value))}}}"
        return "" if value is _EMPTY else "{}"


def _declared() -> Iterator[tuple[str, Any]]:
    """Each marked object once, with a name by which the bridge finds it."""
    seen = set()
    for module in pkgutil.walk_packages(api.__path__, f"{api.__name__}."):
        for name, value in list(vars(import_module(module.name)).items()):
            if declarations(value) and id(value) not in seen:
                seen.add(id(value))
                home = getattr(value, "__module__", "")
                is_home = (
                    home.startswith(api.__name__)
                    and getattr(import_module(home), name, None) is value
                )
                yield (
                    f"{(home if is_home else module.name).removeprefix(api.__name__ + '.')}:{name}",
                    value,
                )


def _without_none(hint: Any) -> Any:
    options = [each for each in get_args(hint) if each is not NoneType]
    return options[0] if get_origin(hint) in (Union, UnionType) and len(options) == 1 else hint


def _unread(own: Declaration) -> list[Slot]:
    words = (word.partition(":") for word in own.unread.split())
    return [Slot(name, kind or "uint32_t", "") for name, _, kind in words]


def _default_of(field: dataclasses.Field[Any]) -> object:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return _EMPTY if field.default is dataclasses.MISSING else field.default


def _path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"
