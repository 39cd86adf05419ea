"""The values of attributes: checked against their declared kind, and packed for host code."""

import ast
import numbers
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from ascendsim.cpp.operator_project.definition import Attribute
from ascendsim.errors import InputError

_CODES = {"Bool": "?", "Int": "q", "Float": "f"}
_WORDS = {"Bool": "true or false", "Int": "a 64-bit integer", "Float": "a number", "String": "text"}


def depth(attribute: Attribute) -> int:
    return attribute.kind.count("List")


def rows(attribute: Attribute, value: Any) -> list[tuple[int, bytes]]:
    """Each innermost list, as its length and its bytes. None stands for the default."""
    kind, levels = attribute.kind.replace("List", ""), depth(attribute)
    if value is None:
        value = attribute.default
    if value is None:
        value = [] if levels else {"String": ""}.get(kind, 0)
    try:
        if levels == 0:
            return [_pack(kind, [value])]
        return [_pack(kind, _items(row)) for row in ([value] if levels == 1 else _items(value))]
    except (TypeError, OverflowError, struct.error):
        wanted = ["", "a list, each item ", "a list of lists, each item "][levels] + _WORDS[kind]
        raise InputError(f"the attribute {attribute.name} is {wanted}; not {value!r}") from None


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        raise TypeError
    return list(value) if isinstance(value, Iterable) else [value]


def _pack(kind: str, items: list[Any]) -> tuple[int, bytes]:
    if kind == "String":
        return 1, str.encode(items[0])
    if not all(isinstance(each, numbers.Real | np.bool_) for each in items):
        raise TypeError
    if kind == "Bool" and any(each not in (0, 1) for each in items):
        raise TypeError
    return len(items), struct.pack(f"<{len(items)}{_CODES[kind]}", *items)


def parse(attribute: Attribute, text: str) -> Any:
    """A value as the command line spells it, such as 0.5, true or 1,2. `rows` checks it."""
    if attribute.kind == "String":
        return text
    if attribute.kind == "Float":
        with suppress(ValueError):
            return float(text)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        value = ast.literal_eval(text.strip().replace("true", "True").replace("false", "False"))
        return text if value is None else value
    return text
