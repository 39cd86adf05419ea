"""Tensors: typed views of GM and of the local memories."""

from collections.abc import Sequence
from pathlib import Path

from ascendsim.api.debug import dumps
from ascendsim.api.enums import CacheMode, Hardware
from ascendsim.api.memory.buffers import TPosition, local_space
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES as BLOCK_BYTES
from ascendsim.isa.operands import LOCAL_SPACES as LOCAL_SPACES
from ascendsim.isa.operands import Pointer as Pointer
from ascendsim.isa.operands import Space as Space
from ascendsim.isa.operands import c0
from ascendsim.isa.operands import capacity_bytes as capacity_bytes
from ascendsim.numerics.dtypes import DataType

_MAX_DIMS = 8


def placed(core: Core, dtype: DataType, position: TPosition, address: int, size: int) -> Pointer:
    """`size` elements at a byte address of the kernel's choice. It reserves nothing."""
    if size < 0:
        raise KernelError(Kind.USAGE, f"tile_size must be at least 0, not {size}")
    return Pointer(local_space(position, core), address, dtype, address + size * dtype.bits // 8)


def managed_space(hardware: Hardware) -> Space:
    """The memory of a LocalMemAllocator."""
    if hardware in (Hardware.GM, Hardware.MAX):
        raise KernelError(Kind.USAGE, f"Hardware.{hardware.name} is not a local memory")
    return Space.FIXPIPE if hardware is Hardware.FIXBUF else Space[hardware.name]


def allocate(
    core: Core, hardware: Hardware, position: TPosition, dtype: DataType, address: int, size: int
) -> int:
    """A LocalMemAllocator's next address. It does not round, and knows nothing of TPipe."""
    space = managed_space(hardware)
    if local_space(position, core) is not space:
        message = f"{position.name} does not lie in {space.name}, which it manages"
        raise KernelError(Kind.USAGE, f"the allocator cannot do this: {message}")
    if size < 1:
        raise KernelError(Kind.USAGE, f"alloc needs at least one element, not {size}")
    end, capacity = address + size * dtype.bits // 8, capacity_bytes(space, core.soc)
    if end > capacity:
        raise KernelError(
            Kind.CAPACITY,
            f"the allocator's tensors need {end} bytes of {space.name}, but {core.soc.name} has "
            f"{capacity}",
        )
    return end


def bypasses_l2(core: Core, hint: CacheMode) -> bool:
    """What `set_l2_cache_hint` makes of a tensor."""
    if not core.soc.has_l2_hint:
        raise KernelError(Kind.UNSUPPORTED, f"{core.soc.title} has no set_l2_cache_hint")
    if hint not in (CacheMode.CACHE_MODE_NORMAL, CacheMode.CACHE_MODE_DISABLE):
        message = f"no chip has the L2 hint {hint.name}, so the tensor is cached as usual"
        core.launch.warnings.add(Kind.PORTABILITY, message)
    return hint is CacheMode.CACHE_MODE_DISABLE


def check_shapes(*shapes: Sequence[int]) -> None:
    if any(len(shape) > _MAX_DIMS for shape in shapes):
        raise KernelError(Kind.USAGE, f"a ShapeInfo can have at most {_MAX_DIMS} dimensions")


def print_blocks(core: Core, tensor: Pointer, count: int) -> None:
    """One line for each 32-byte block."""
    words, width = dumps.as_text(dumps.inspect(core, tensor, count)), c0(tensor.dtype)
    for start in range(0, len(words), width):
        print(f"{start:04d}: {' '.join(words[start : start + width])}")


def to_file(core: Core, tensor: Pointer, count: int, file_name: str) -> None:
    """Write the tensor's bytes. When only timing is simulated, no file is written."""
    values = dumps.inspect(core, tensor, count)
    if values is not None and values.size:
        try:
            Path(file_name).write_bytes(values.tobytes())
        except OSError as error:
            message = f"to_file cannot write {file_name}: {error.strerror}"
            raise KernelError(Kind.USAGE, message) from None
