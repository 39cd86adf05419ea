"""Instructions whose addresses are data. Their footprints are found by reading it at issue."""

import numpy as np

from ascendsim.api.sync.cross_core import catch_up_with_waits
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES, Footprint, Pointer, Region
from ascendsim.isa.rearrange import Indexed
from ascendsim.isa.scattered import runs_at
from ascendsim.isa.vector import Lanes
from ascendsim.machine.memory import UNINITIALISED_BYTE, CoreMemory
from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.soc import support

_SHORT_INDICES = "16-bit indices in gather and scatter"
_UNWRITTEN_OFFSET = int.from_bytes(bytes([UNINITIALISED_BYTE] * 4))


class AddressTypes(dict[int, DataType]):
    """The type of the tensor that each UB address was last taken from. pyasc gives that type to
    an instruction whose operands are bare addresses."""

    def __init__(self, core: Core):
        super().__init__()


def memory_with(core: Core, *operands: Footprint) -> CoreMemory | None:
    """The core's memory, if there are values and these operands can be read from it.

    One that cannot is reported when its instruction issues.
    """
    catch_up_with_waits(core)
    capacity = core.launch.operands.capacity_bytes
    is_readable = all(
        each.base.space in core.spaces
        and 0 <= each.base.address <= each.end <= capacity[each.base.space]
        for each in operands
    )
    return core.memory if is_readable else None


def unknown(core: Core) -> int | None:
    """A count that could not be read: None without values, and 0 on a core that skips the call."""
    return None if core.memory is None else 0


def indexed(
    core: Core, name: str, lanes: Lanes, table: Pointer, offsets: Lanes, first_byte: int = 0
) -> Indexed:
    support.require_types(core.soc, name, table.dtype, lanes.base.dtype)
    item_bytes = BLOCK_BYTES if name == "gatherb" else table.dtype.size_bytes
    touched, places = reach(core, name, table, offsets, item_bytes, first_byte)
    if places is not None and item_bytes <= 2 and support.has(core.soc, _SHORT_INDICES):
        _check_short_indices(core, name, int(places.max()) - first_byte, item_bytes)
    return Indexed(name, lanes, offsets, first_byte, touched, places)


def _check_short_indices(core: Core, name: str, offset: int, item_bytes: int) -> None:
    if offset >= (reach_bytes := item_bytes << 16):
        message = (
            f"{name} of {8 * item_bytes}-bit data on {core.soc.title} reaches {reach_bytes} bytes "
            f"from its base, so a device would cut off the offset {offset}. Move the base nearer"
        )
        core.launch.warnings.add(Kind.BOUNDS, message)


def reach(
    core: Core, name: str, table: Pointer, offsets: Lanes, item_bytes: int, first_byte: int = 0
) -> tuple[Footprint, Array | None]:
    """What the offsets name of a table, and where. Without values, that is all of its tensor."""
    if (memory := memory_with(core, offsets)) is None:
        return Region(table, max(table.limit - table.address, item_bytes)), None
    values = offsets.load(memory)
    if len(unset := np.flatnonzero(values == _UNWRITTEN_OFFSET)):
        message = (
            f"offset {unset[0]} of {name} is {_UNWRITTEN_OFFSET:#x}, as in UB that nothing has "
            "written, and the device could access any address. Give every running lane an offset"
        )
        raise KernelError(Kind.USAGE, message)
    places = values.astype(np.int64) + first_byte
    if len(askew := np.flatnonzero(places % item_bytes)):
        raise KernelError(
            Kind.ALIGNMENT,
            f"offset {askew[0]} of {name} points to byte {places[askew[0]]}, which is not a "
            f"multiple of {item_bytes}. Offsets count bytes, not elements",
        )
    return runs_at(table, places, item_bytes), places
