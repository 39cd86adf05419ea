"""A chip with some of its values replaced, for what-if runs."""

from collections.abc import Mapping
from typing import Any

from ascendsim.soc.schema import Soc


def value_at(soc: Soc, key: str) -> Any:
    """The value under a dotted key such as `hbm.efficiency`, or None if the chip has none."""
    value: Any = soc
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else getattr(value, part, None)
    return value


def changed(soc: Soc, values: Mapping[str, object]) -> Soc:
    if not values:
        return soc
    document = soc.model_dump()
    for key, value in values.items():
        *sections, last = key.split(".")
        table = document
        for section in sections:
            table = table[section]
        table[last] = value
    return Soc.model_validate(document)
