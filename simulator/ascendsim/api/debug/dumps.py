"""Looking at a tensor from inside a kernel."""

import math
from collections.abc import Sequence
from operator import index

import numpy as np

from ascendsim.api.signature import U32, Int, Tensor, declared
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.scalar import CacheFlush, Dump
from ascendsim.isa.sync import Barrier
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import support


@declared("DumpTensor")
def dump_tensor(core: Core, tensor: Tensor, desc: U32, dump_size: U32) -> None:
    dump_shaped(core, tensor, desc, dump_size, ())


def dump_shaped(
    core: Core, tensor: Tensor, desc: U32, dump_size: U32, shape: Sequence[Int]
) -> None:
    """The values are laid out in the shape; `-` stands for those beyond `dump_size`."""
    support.require(core.soc, "dump_tensor")
    if tensor.space not in core.spaces:
        return
    count, sizes = index(dump_size), tuple(map(index, shape))
    values = inspect(core, tensor, count)
    words = np.array(as_text(values), object)
    if sizes and values is not None:
        size = math.prod(sizes)
        words = np.array([*words, *["-"] * size][:size], object).reshape(sizes)
    print(
        f"DumpTensor: desc={desc}, addr={tensor.address:x}, data_type={tensor.dtype}, "
        f"position={tensor.space.name}, dump_size={count}\n{_nested(words.tolist())}"
    )


@declared("DumpAccChkPoint")
def dump_acc_chk_point(
    core: Core, tensor: Tensor, desc: U32, count_off: U32, dump_size: U32
) -> None:
    support.require(core.soc, "dump_acc_chk_point")
    dump_tensor(core, tensor.at(index(count_off)), desc, dump_size)


def inspect(core: Core, start: Pointer, count: int) -> Array | None:
    """The elements: None without values, and none at all on a core that cannot reach them.

    As on the device, a dump drains every pipe and takes the time of a store to GM. It reads GM
    past the data cache.
    """
    if count < 0:
        raise KernelError(Kind.USAGE, f"a dump takes at least 0 elements, not {count}")
    if start.dtype.bits < 8:
        message = f"{start.dtype} cannot be dumped: reinterpret the tensor as uint8"
        raise KernelError(Kind.UNSUPPORTED, message)
    region, path = start.span(count), core.soc.paths["ub_gm"]
    if not region.size_bytes or start.space not in core.spaces:
        return np.empty(0)
    cycles = path.latency_cycles + math.ceil(region.size_bytes / path.bytes_per_cycle)
    flush = [CacheFlush(0, None)] if start.space is Space.GM else []
    core.issue_all([Barrier(), *flush, Dump(cycles, region), *flush, Barrier()])
    return None if core.memory is None else core.memory.read(region)[0]


def as_text(values: Array | None) -> list[str]:
    if values is None:
        return ["<not computed>"]
    return [str(x) if values.dtype.kind in "iu" else f"{float(x):f}" for x in values]


def _nested(words: str | list[str]) -> str:
    if isinstance(words, str):
        return words
    separator = ",\n" if words and isinstance(words[0], list) else ", "
    return f"[{separator.join(map(_nested, words))}]"
