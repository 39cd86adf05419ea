"""The pieces of C++ text that generated declarations are made of."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_ARRAY = re.compile(r"(?:const )?(.+)\[(\d+)\]")


class Slot(NamedTuple):
    """A parameter or a field. `default` is C++, or empty. One with a `stand_in` is no parameter,
    and that expression is passed instead."""

    name: str
    type: str
    default: str
    aliases: Sequence[str] = ()
    stand_in: str = ""
    may_be_unset: bool = False  # a tensor, which is None if it has no memory

    @property
    def is_type(self) -> bool:
        return self.type.startswith("ascendsim::Type<")

    @property
    def argument(self) -> str:
        if self.stand_in:
            return self.stand_in
        if self.may_be_unset:
            return f"ascendsim::IfSet({self.name})"
        if array := _ARRAY.fullmatch(self.type):
            return f"ascendsim::Span({self.name}, {array[2]})"
        return f"{self.type}{{}}" if self.is_type else self.name

    def parameter(self, default: str | None = None) -> str:
        default = self.default if default is None else default
        if array := _ARRAY.fullmatch(self.type):
            return f"const {array[1]} {self.name}[{array[2]}]"
        by_value = (
            self.type.endswith(("*", "&", "GM_ADDR"))
            or "Exactly" in self.type
            or re.fullmatch(r"(const )?[a-z]\w*", self.type)
        )
        text = f"{self.type} {self.name}" if by_value else f"const {self.type}& {self.name}"
        return f"{text} = {default}" if default else text


def member_text(slot: Slot) -> str:
    array = _ARRAY.fullmatch(slot.type)
    text = f"{array[1]} {slot.name}[{array[2]}]" if array else f"{slot.type} {slot.name}"
    text += f" = {slot.default or '{}'};"
    aliases = "".join(f" {slot.type} {alias};" for alias in slot.aliases)
    return f"union {{ {text}{aliases} }};" if aliases else text


def constructor_text(name: str, slots: Sequence[Slot]) -> str:
    """No parameter has a default, so the length of a braced list chooses among overloads."""
    parameters = ", ".join(each.parameter("") for each in slots)
    body = " ".join(
        f"for (int i = 0; i < {array[2]}; ++i) this->{each.name}[i] = {each.name}[i];"
        if (array := _ARRAY.fullmatch(each.type))
        else f"this->{each.name} = {each.name};"
        for each in slots
    )
    # A lone number must not turn into the struct, or overloads with a count would be ambiguous.
    return f"{'explicit ' * (len(slots) == 1)}constexpr {name}({parameters}) {{ {body} }}"


def list_macro(name: str, items: Sequence[str]) -> str:
    return f"#define {name}(X) {' '.join(f'X({item})' for item in items)}"


def type_variables(types: Sequence[str]) -> list[str]:
    return sorted(set(re.findall(r"\b[TUV]\b", " ".join(types))))


def template_header(types: Sequence[str], values: Sequence[str] = ()) -> str:
    parameters = [*(f"typename {name}" for name in type_variables(types)), *values]
    return f"template <{', '.join(parameters)}> " if parameters else ""


def template_arguments(types: Sequence[str]) -> str:
    return f"<{', '.join(names)}>" if (names := type_variables(types)) else ""


def in_namespace(namespace: str, text: str) -> str:
    return f"namespace {namespace} {{\n{text}\n}}" if namespace else text


def camel_case(name: str) -> str:
    return re.sub(r"_([a-z0-9])", lambda match: match[1].upper(), name.strip("_"))
