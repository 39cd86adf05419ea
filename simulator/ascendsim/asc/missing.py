"""Names that pyasc does not define.

The C++ manual's own, such as `SetOrgShape` and `MulAddDst`, mean their pyasc twins. Any other is
refused as `unsupported`, on the user's line.
"""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from ascendsim.errors import MissingApiError

# A manual name is the pyasc name in CamelCase, except for these.
MANUAL_NAMES = {
    "And": "bitwise_and",
    "CastDequant": "cast_deq",
    "ClearBias": "disable_bias",
    "Compares": "compare_scalar",
    "GetSysWorkSpacePtr": "get_sys_workspace",
    "Iterate": "iterate_once",
    "MulAddRelu": "fused_mul_add_relu",
    "Not": "bitwise_not",
    "Or": "bitwise_or",
    "REGIST_MATMUL_OBJ": "register_matmul",
}


def pyasc_name(name: str, owner: str, known: Collection[str]) -> str:
    twins = {other.replace("_", ""): other for other in known if not other.startswith("_")}
    twin = MANUAL_NAMES.get(name) or twins.get(name.lower())
    if not name[:1].isupper() or twin is None or twin not in known:
        raise MissingApiError(owner, name, known)
    return twin


def refuse_unknown_names(namespace: dict[str, Any], owner: str) -> None:
    """Give a module a `__getattr__` that does so."""
    namespace["__getattr__"] = refusal_of_unknown_names(namespace, owner)


def refusal_of_unknown_names(namespace: dict[str, Any], owner: str) -> Callable[[str], Any]:
    def find(name: str) -> Any:
        functions = [key for key, value in namespace.items() if callable(value)]
        return namespace[pyasc_name(name, owner, functions)]

    return find


class ApiObject:
    """Base of the API's classes, which does so for methods."""

    __slots__ = ()

    if not TYPE_CHECKING:  # a type checker would take any name for valid

        def __getattr__(self, name):
            return getattr(self, pyasc_name(name, type(self).__name__, dir(type(self))))
