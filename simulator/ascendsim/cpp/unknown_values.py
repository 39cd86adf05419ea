"""Scalars that native code gets although their value is not known.

A timing-only run has not computed them, or nothing ever wrote them. What the kernel does with one
is read from its code (toolchain/uses.py), since a native number cannot carry a mark.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendsim.api.tensor import Pointer
from ascendsim.core.core import Core
from ascendsim.cpp.toolchain.uses import Use
from ascendsim.errors import KernelError, Kind

STAND_IN_BYTE = 0x3C  # it makes a small positive number in every floating type
_STEERED = {
    Use.BRANCH: "the branch that this load decides",
    Use.ADDRESS: "the address or size that comes from this load",
}


def require_data(use: Use) -> None:
    """A value that was not computed may only feed other values, which are not computed either."""
    if use is not Use.DATA:
        verb = "may decide" if use is Use.MAY_STEER else "decides"
        raise KernelError(
            Kind.USAGE,
            f"what this line reads {verb} a branch, an address or a size, and depends on tensor "
            "data, which timing-only mode does not compute. Run the kernel with values",
        )


class Uninitialised:
    """Follows the scalars that a core has loaded from bytes that nothing wrote.

    Those bytes are all ones. So a float stays NaN through any arithmetic, and is known by that when
    it comes back in a call. An integer is known only if it is stored at once, as it is.
    """

    def __init__(self, core: Core):
        self._core = core
        self.origin = 0
        self._last_bits: int | None = None

    def loaded(self, element: Pointer, bits: int, use: Use) -> None:
        core, self._last_bits = self._core, None
        if core.checker is None or not (found := core.checker.shadows_of(element, core.site)):
            return
        shadows, self.origin = found
        self._last_bits = bits
        # A word of which only the upper part is unwritten may be a field with padding after it.
        if use in _STEERED and (shadows.astype(np.uint8) != bits & 0xFF).any():
            assert core.launch.checker is not None
            core.launch.checker.uninitialised.report(_STEERED[use], self.origin, core.site)

    def is_stored(self, element: Pointer, bits: int) -> bool:
        if not self.origin or bits == self._last_bits:
            return bool(self.origin)
        value = np.frombuffer(bits.to_bytes(8, "little"), element.dtype.numpy, 1)
        return element.dtype.is_float() and bool(np.isnan(value[0]))


def passing_on(function: Callable[..., Any], core: Core, *arguments: Any, **keywords: Any) -> Any:
    """Makes a call whose scalar has, if it is from any, come from uninitialised bytes."""
    if (checker := core.checker) is None:
        return function(core, *arguments, **keywords)
    checker.scalar_origin = core.state(Uninitialised).origin
    try:
        return function(core, *arguments, **keywords)
    finally:
        checker.scalar_origin = 0
