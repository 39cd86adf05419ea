"""The result of a comparison. Its fields are the keys of the JSON that `compare` writes."""

from dataclasses import dataclass

from ascendsim.tools.error_statistics import Errors


@dataclass(frozen=True)
class PipeTimes:
    measured_us: float | None
    simulated_us: float


@dataclass(frozen=True)
class ComparedCase:
    """All launches of one operator on one set of shapes. Measured times are their medians.

    `in_l2` has the letters of the inputs that earlier launches left in L2, if that is known.
    """

    op: str
    inputs: str
    launches: int
    measured_us: float
    measured_total_us: float
    simulated_us: float
    pipes: dict[str, PipeTimes]
    in_l2: str | None = None
    assumed: tuple[str, ...] = ()


@dataclass(frozen=True)
class SkippedLaunches:
    """`first` is the place of the first such launch in the user's file."""

    type: str
    reason: str
    launches: int
    measured_total_us: float
    first: str


@dataclass(frozen=True)
class Comparison:
    soc: str
    cases: list[ComparedCase]
    skipped: list[SkippedLaunches]
    measured_total_us: float  # these two are over the launches that were simulated
    simulated_total_us: float
    errors: Errors | None
    notes: list[str]


@dataclass(frozen=True)
class ComparedKernel:
    """A launch of a report, and the median of the `launches` of `msprof op` that it stands for.

    `cube` and `vector` have the mean time of such a core, under "core", and of each of its pipes.
    """

    kernel: str
    measured_kernel: str
    soc: str
    launches: int
    measured_us: float
    simulated_us: float
    cube: dict[str, PipeTimes]
    vector: dict[str, PipeTimes]
    notes: list[str]


@dataclass(frozen=True)
class KernelComparison:
    kernels: list[ComparedKernel]
    notes: list[str]
