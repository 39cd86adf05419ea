"""What a profile says about a chip. Models read these fields, never a product's name.

Cycles are core-clock cycles. A GB is 10^9 bytes and a KiB 1024.
"""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Cycles = Annotated[int, Field(ge=0, le=10**8, strict=True)]
Count = Annotated[int, Field(ge=1, le=4096, strict=True)]
Delay = Annotated[int, Field(ge=0, le=4096, strict=True)]
Rate = Annotated[float, Field(ge=1e-3, le=10**9, strict=True)]
Amount = Annotated[float, Field(ge=0, le=10**8, strict=True)]
Kib = Annotated[int, Field(ge=0, le=1 << 20, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Switch = Annotated[bool, Field(strict=True)]

_MEMORY = "(gm|ub|l1|l0a|l0b|l0c|bias|fixpipe)"
PathName = Annotated[str, Field(pattern=f"^{_MEMORY}_{_MEMORY}$")]  # source_destination


class Arch(StrEnum):
    """An instruction set, by the vendor's number. Instructions list their legal types by it."""

    V1001 = "1001"
    V2002 = "2002"
    V2002_VECTOR = "2002-vector"
    V2201 = "2201"
    V3002 = "3002"
    V3003 = "3003"
    V3510 = "3510"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Cores(Section):
    """`cube` counts cores with a Cube. A coupled core also has the Vector unit; otherwise that
    is in `vector` cores of its own."""

    cube: Annotated[int, Field(ge=0, le=1024, strict=True)]
    vector: Annotated[int, Field(ge=0, le=2048, strict=True)]
    coupled: Switch

    @model_validator(mode="after")
    def _pair_up(self) -> Self:
        if self.coupled and (self.vector != 0 or self.cube == 0):
            raise ValueError("a coupled chip has at least one cube core, and vector = 0")
        if not self.coupled and self.vector == 0:
            raise ValueError("a chip that is not coupled needs vector cores")
        if not self.coupled and self.cube and self.vector != 2 * self.cube:
            raise ValueError(
                f"a split chip has two vector cores to each cube core, so cube = {self.cube} "
                f"needs vector = {2 * self.cube}, not {self.vector}"
            )
        return self

    @property
    def with_vector_unit(self) -> int:
        return self.cube if self.coupled else self.vector


class Buffers(Section):
    """Capacity of each local memory of a core that kernels may use; 0 if there is none."""

    ub_kib: Annotated[Kib, Field(ge=1)]
    l1_kib: Kib = 0
    l0a_kib: Kib = 0
    l0b_kib: Kib = 0
    l0c_kib: Kib = 0
    bias_kib: Kib = 0
    fixpipe_kib: Kib = 0


class Banks(Section):
    """Geometry of the UB. Consecutive 32-byte blocks lie in consecutive bank groups."""

    groups: Count
    slice_kib: Count  # the next bank of a group starts this much further on
    write_delay_cycles: Count  # from the last read of a repeat to its write


class ScalarUnit(Section):
    issue_cycles: Count  # to set up and queue one instruction
    count_form_cycles: Count | None = None  # the same for a vector call that takes a count
    flag_issue_cycles: Count
    queue_call_cycles: Count | None = None  # the same for a TQue's call, with its bookkeeping
    pipe_cycles: Cycles = 0  # to make a TPipe
    operation_cycles: Amount  # one run-time arithmetic operation or loop step
    turn_cycles: Amount = 0  # more, for the branch back to the start of a loop
    divide_cycles: Amount = 0  # more, for a division of floats
    stack_access_cycles: Amount = 0  # a load or store of C++ data that is not in a register
    access_cycles: Count  # get_value or set_value on the UB or the data cache
    cache_miss_cycles: Cycles
    cache_kib: Count
    queue_depth: Count

    def operations_in(self, cycles: float) -> int:
        """Front ends count all scalar work in operations."""
        return round(cycles / self.operation_cycles) if self.operation_cycles else 0


class Sync(Section):
    event_ids: Annotated[int, Field(ge=1, le=16, strict=True)]
    flag_cycles: Cycles  # from a set to the wait that it releases
    cross_core_cycles: Count | None = None  # absent: no cross-core flags


class LaunchCost(Section):
    """Blocks are dispatched one after another. Unless the kernel's code is cached, each core then
    fetches its first lines, and these fetches of one address are served in turn."""

    base_cycles: Cycles
    block_cycles: Cycles
    cached_block_cycles: Cycles | None = None  # the dispatch alone
    code_fetch_cost: Amount = 0  # cycles to fetch cold code, for each that it takes to issue once
    mixed_cycles: Cycles = 0  # more, for a kernel that runs on cube and vector cores
    startup_cycles: dict[str, Cycles] = Field(default_factory=dict)  # of library kernels, by kind

    @property
    def dispatch_cycles(self) -> int:
        cached = self.cached_block_cycles
        return self.block_cycles if cached is None else min(cached, self.block_cycles)

    def start_cycle(self, blocks: int) -> int:
        """When the last of so many blocks starts."""
        return self.base_cycles + blocks * self.block_cycles

    def code_fetch(self, issue_cycles: int, blocks: int) -> tuple[int, int]:
        """For code of this size: by how much its fetch delays the blocks, and the start-up of a
        library kernel that then remains."""
        return round(issue_cycles * self.code_fetch_cost), 0


class CubeUnit(Section):
    macs_per_cycle: dict[str, Annotated[int, Field(ge=1, le=1 << 24, strict=True)]]  # by input
    hf32_mantissa_bits: Annotated[int, Field(ge=1, le=23, strict=True)] | None = None
    issue_cycles: Cycles  # between back-to-back Mmads
    latency_cycles: Cycles  # shows only when the pipe drains
    accumulate_cycles: Count = 1  # between two sums into one fractal of C
    l0a_layout: Literal["zz", "nz"]
    nd2nz: Switch  # copies into L1 can convert ND to NZ on the way


class VectorUnit(Section):
    """Costs by class of instruction, for a chip without `registers`. A repeat is 256 bytes of the
    widest operand, and its cycles are given for 16-bit and for 32-bit data."""

    repeat_cycles: dict[str, tuple[Rate, Rate]] = Field(default_factory=dict)
    call_cycles: dict[str, Cycles] = Field(default_factory=dict)  # from last repeat to last result
    issue_cycles: Count = 1  # the least from the start of a call to the start of the next
    mask_cycles: Cycles = 0  # more, for a count form: it sets the mask, and then restores it
    read_passes: dict[str, Count] = Field(
        default_factory=dict
    )  # reads of a 32-bit repeat's sources
    saturates: Switch  # float16 overflow gives the largest finite value, not inf


class RegisterPipeline(Section):
    """The out-of-order pipeline that runs vector functions.

    For each class of instruction, `cycles` has its latency, the distance to an instruction that
    needs its result, for how long it holds its unit or port, and how many can run at once. A class
    may have variants that end in `_half`, `_integer`, `_precise`, `_64` or `_pair`; `any_64` stands
    for all that are missing. `loops` lists the classes that a call on tensors runs for each repeat.
    """

    cycles: dict[str, tuple[Count, Count, Count, Annotated[int, Field(ge=1, le=2, strict=True)]]]
    loops: dict[str, tuple[str, ...]]
    data_registers: Annotated[Count, Field(ge=8)]  # that a function can name
    mask_registers: Annotated[Count, Field(ge=4)]
    rename_registers: Count
    dispatch_width: Count
    dispatch_cycles: Delay  # from dispatch to the earliest start
    release_cycles: Count  # from the start of a register's last reader until it is free
    store_forward_cycles: Delay  # more, for a store of a computed value
    add_bypass_cycles: Delay  # less, from an add to an add on the same unit
    barrier_cycles: Count  # from the end of the accesses before it to the start of those after
    loop_cycles: Annotated[float, Field(ge=0, le=4096, strict=True)]  # between two loops' starts
    turn_cycles: Delay  # of a software loop
    address_cycles: Delay  # for each load and store in a software loop
    exit_cycles: Delay  # to leave or to skip a software loop
    call_cycles: Cycles

    @model_validator(mode="after")
    def _leave_some_to_rename(self) -> Self:
        if self.rename_registers < self.data_registers + 4:
            raise ValueError("rename_registers must be at least 4 more than data_registers")
        return self

    def __hash__(self) -> int:
        """Schedules are cached by the pipeline, whose tables cannot be hashed."""
        return hash((self.rename_registers, self.call_cycles))


class Path(Section):
    """A way from one memory to another. Latency delays the data, not the pipe's next copy."""

    pipe: Literal["V", "MTE1", "MTE2", "MTE3", "FIX"]
    bytes_per_cycle: Rate  # for GM, when L2 hits
    latency_cycles: Cycles
    min_cycles: Count = 1
    setup_cycles: Cycles = 0
    row_cycles: Amount = 0  # for each burst that does not continue the one before
    nd2nz_setup_cycles: Cycles = 0
    nd2nz_row_cycles: Amount = 0  # the least for a row, however narrow
    nd2nz_shift_cycles: Amount = 0  # for each block of a row that does not start on one
    shared_row_cycles: Amount = 0  # for each core that reads the row past L2, or writes its line
    miss_bytes_per_cycle: Rate | None = None  # what one core can read past L2
    miss_row_cycles: Amount = 0  # on top, for each burst that comes from HBM
    shares_port: Switch = False  # with the core's other such paths: their bytes take turns
    l2_cost: Annotated[float, Field(ge=1, le=100, strict=True)] = 1.0  # of L2's rate, for a byte
    hbm_cost: Annotated[float, Field(ge=1, le=100, strict=True)] = 1.0  # of HBM's, at least


class L1(Section):
    """Loads from one stretch of `bank_kib` conflict with copies into the same stretch."""

    bank_kib: Annotated[Kib, Field(ge=1)]
    stall_cycles_per_kib: Amount  # that the loads lose, for each KiB copied in beside them
    load_cycles_per_stall: Count = 3  # at least, which spreads that loss over several loads

    def bank_of(self, address: int) -> int:
        return address // (self.bank_kib * 1024)


class L2(Section):
    size_mib: Annotated[float, Field(ge=0, le=1 << 20, strict=True)]
    sector_bytes: Annotated[int, Field(ge=32, le=4096, multiple_of=32, strict=True)]
    line_bytes: Annotated[int, Field(ge=32, le=4096, multiple_of=32, strict=True)] = 128
    bytes_per_cycle: Rate  # of all cores together
    bank_span_bytes: Annotated[int, Field(ge=32, le=1 << 30, strict=True)] | None = None
    bank_conflict_cost: Amount = 0  # more time for rows that lie a multiple of that span apart
    dirty_share: Share = 0  # of its lines at the launch: earlier kernels' writes
    # These say what the library's operators find in L2 inside a network, and in a replay loop.
    ways: Annotated[int, Field(ge=1, le=64, strict=True)] = 16
    network_share: Share = 0.5  # that activations may fill, and still be there at the launch
    network_dirty_share: Share = 0.6  # the most that a network leaves dirty
    replay_share: Share = 0.75  # that a loop's activations may fill beside its results


class Hbm(Section):
    """The chip's DRAM, whatever its technology."""

    size_gib: Annotated[float, Field(gt=0, le=1 << 16, strict=True)]
    peak_gb_per_s: Rate | None = None
    peak_bytes_per_cycle: Rate | None = None  # in its place, where no clock is known
    efficiency: Annotated[float, Field(ge=1e-3, le=1, strict=True)]  # what reads reach of the peak
    writeback_cost: Annotated[float, Field(ge=1, le=100, strict=True)]  # bus time, against a read
    turnaround_bytes: Amount = 0  # bus time lost to each write-back among reads
    turnaround_limit: Amount = 1.5  # of the write-back's size: the controller batches small ones
    burst_bytes: Amount = 0  # bus time lost to each row that is read from another page
    page_bytes: Annotated[int, Field(ge=1, le=1 << 30, strict=True)] = 4096
    # Reads past L2 that are this close together are served in turn.
    shared_span_bytes: Annotated[int, Field(ge=1, le=1 << 30, strict=True)] = 256 * 1024
    latency_cycles: Cycles  # on top of an L2 hit's


class MatmulLibrary(Section):
    """Scalar time of the Matmul object. A chip without this section has no such object."""

    step_cycles: dict[Literal["norm", "mdl"], Cycles]  # per K step, for each template it has
    startup_cycles: Cycles
    block_cycles: Cycles  # per base block of C
    message_cycles: Cycles = 0  # to write or to read a message between vector and cube core


class Soc(Section):
    """A chip."""

    name: str
    product: str
    note: str = ""  # printed in every report
    validated: Switch = False  # timings of this very product were available
    arch: Arch
    clock_mhz: Annotated[float, Field(ge=1, le=10**5, strict=True)] | None = None
    system_counter_mhz: Rate | None = None  # what get_system_cycle counts
    cores: Cores
    buffers: Buffers
    banks: Banks
    scalar: ScalarUnit
    sync: Sync
    launch: LaunchCost
    cube: CubeUnit | None = None
    vector: VectorUnit
    registers: RegisterPipeline | None = None
    paths: dict[PathName, Path]
    l1: L1 | None = None
    l2: L2
    hbm: Hbm
    matmul: MatmulLibrary | None = None

    @model_validator(mode="after")
    def _hang_together(self) -> Self:
        if self.hbm.peak_bytes_per_cycle is None and not (
            self.hbm.peak_gb_per_s and self.clock_mhz
        ):
            raise ValueError("give hbm.peak_gb_per_s with clock_mhz, or hbm.peak_bytes_per_cycle")
        if self.cores.cube and self.cube is None:
            raise ValueError("cores.cube is above 0, so the [cube] section is needed")
        return self

    @property
    def hbm_peak_bytes_per_cycle(self) -> float:
        if self.hbm.peak_gb_per_s and self.clock_mhz:
            return self.hbm.peak_gb_per_s * 1000 / self.clock_mhz
        assert self.hbm.peak_bytes_per_cycle is not None
        return self.hbm.peak_bytes_per_cycle

    def with_cached_code(self) -> Self:
        """The chip as a kernel finds it that has just run there."""
        warm = {"block_cycles": self.launch.dispatch_cycles, "code_fetch_cost": 0}
        return self.model_copy(update={"launch": self.launch.model_copy(update=warm)})

    @property
    def has_l2_hint(self) -> bool:
        """Whether a tensor can bypass L2 (API reference: SetL2CacheHint)."""
        return self.arch in (Arch.V2201, Arch.V3510)

    @property
    def title(self) -> str:
        """How messages name the chip."""
        return f"{self.name} ({self.product})"
