"""The operators that run on the Vector unit."""

import math
from collections.abc import Sequence

from ascendsim.errors import InputError
from ascendsim.isa.elementwise import add as add_instruction
from ascendsim.isa.operands import Space, c0, capacity_bytes
from ascendsim.jobs.calls import Call, scale_add_call, useful_blocks
from ascendsim.jobs.matrix import Matrix
from ascendsim.jobs.operators.run import Run
from ascendsim.jobs.sizes import check_memory, data_type, positive, shape_of
from ascendsim.kernels import add as add_kernel
from ascendsim.kernels import scale_add
from ascendsim.numerics.dtypes import BFLOAT16
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.runtime.arguments import Placeholder

_LARGEST_CHUNK_BYTES = 32 * 1024
_INSTRUCTIONS_PER_CHUNK = 17


def add(
    run: Run,
    *,
    shape: str | int | Sequence[int],
    dtype: object = "float16",
    block_dim: int | None = None,
) -> None:
    """z = x + y, all of one shape."""
    soc, element = run.soc, data_type(dtype)
    # A device pads every allocation, so the last copy may be rounded up to a block.
    length = round_up(math.prod(shape_of("shape", shape)), c0(element))
    size_bytes = length * element.bits // 8
    tensors = [Placeholder((1, length), element) for _ in "xyz"]
    check_memory(soc, tensors)
    blocks = (
        useful_blocks(size_bytes, soc) if block_dim is None else positive("block_dim", block_dim)
    )
    room = (capacity_bytes(Space.UB, soc) - add_kernel.BANK_GAP_BYTES) // 6
    chunk_bytes = min(round_down(room, 512), _LARGEST_CHUNK_BYTES)
    if not chunk_bytes:
        raise InputError(f"the UB of {soc.name} is too small for the library's add")
    rounds = ceil_div(size_bytes, blocks * chunk_bytes)
    run.check_instructions(_INSTRUCTIONS_PER_CHUNK * blocks * rounds)
    if element is BFLOAT16 and (element, element) not in add_instruction.types[soc.arch]:
        z, *terms = (Matrix.of(tensor, element) for tensor in tensors)
        call = scale_add_call(scale_add.add, z, terms, soc)._replace(blocks=blocks)
    else:
        chunk = round_up(ceil_div(size_bytes, blocks * rounds), 512) * 8 // element.bits
        call = Call(add_kernel.add, blocks, (*tensors, length, chunk))
    call.launch()


OPERATORS = {"add": add}
