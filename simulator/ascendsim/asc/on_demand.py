"""Lets a package of the API import its modules only when a kernel uses their names."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ascendsim.asc.missing import refusal_of_unknown_names


def import_on_demand(
    namespace: dict[str, Any], owner: str, modules: Sequence[str], **children: str
) -> None:
    """Give a package the effect of `from module import *` for each of `modules`. They are imported
    in order until a missing name turns up, so the most used come first. `children` are modules
    that the package has as attributes."""
    refuse = refusal_of_unknown_names(namespace, owner)

    def load(wanted: str | None = None) -> None:
        for module in map(import_module, modules):
            namespace.update({x: getattr(module, x) for x in module.__all__ if x not in namespace})
            if wanted in namespace:
                return

    def names() -> list[str]:
        load()
        return [*{*namespace, *children}]

    def find(name: str) -> Any:
        if name == "__all__":
            return [each for each in names() if not each.startswith("_")]
        if name in children:
            namespace[name] = import_module(children[name])
        elif not name.startswith("_"):
            load(name)
        return namespace[name] if name in namespace else refuse(name)

    namespace.update(__getattr__=find, __dir__=names)
