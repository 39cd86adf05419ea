"""The result of a search. Its fields are the keys of the JSON that `tune` writes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ascendsim.report.model import SCHEMA_VERSION


@dataclass(frozen=True)
class Candidate:
    """A tiling that was simulated. `speedup` is the default's time over its own."""

    tiling: str
    time_us: float | None
    cycles: int
    speedup: float
    bound_by: str
    verdict: str
    cube_peak_share: float
    lower_bound_cycles: int


@dataclass(frozen=True)
class Skipped:
    """A legal tiling that was not simulated: `pruned`, `out of time`, or why the kernel failed."""

    tiling: str
    lower_bound_cycles: int
    reason: str


@dataclass(frozen=True)
class OwnKernel:
    """A tiling in a kernel of the user's, which does not pay the library's start-up."""

    tiling: str
    time_us: float | None
    cycles: int
    tcube_tiling: dict[str, int]


@dataclass(frozen=True, repr=False)
class MatmulTuning:
    """`candidates` are best first. No tiling of the space takes fewer than `lower_bound_cycles`,
    and the search is `complete` if none that was left out could have won.

    `emitted` is the best as `--emit` writes it. `plain` is the best found for a kernel that takes
    nothing but the TCubeTiling: it has the default MatmulConfig, and one item for each block.
    """

    op: str
    soc: str
    arguments: dict[str, Any]
    complete: bool
    lower_bound_cycles: int
    legal: int
    illegal: dict[str, int]  # by the first rule that they break
    default: Candidate
    tcube_tiling: dict[str, int]  # of the best
    emitted: OwnKernel
    plain: OwnKernel | None
    candidates: list[Candidate]
    notes: list[str]
    skipped: list[Skipped]
    cached: int = field(compare=False)
    seconds: float = field(compare=False)

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    def __repr__(self) -> str:
        return f"<MatmulTuning on {self.soc}: {self.best.tiling}, {self.best.speedup:.3f}x>"

    def to_dict(self) -> dict[str, Any]:
        """Without the tilings that were skipped, which are many."""
        return {key: x for key, x in asdict(self).items() if key != "skipped"}


@dataclass(frozen=True)
class Trial:
    """One choice of parameters. Times are summed over its launches; `warnings` are the findings
    that did not set it aside."""

    params: dict[str, Any]
    time_us: float | None
    cycles: int
    bound_by: str
    verdict: str
    warnings: list[str]


@dataclass(frozen=True)
class Rejected:
    """`kind` is that of the finding, or `exception`, or `values`."""

    params: dict[str, Any]
    kind: str
    reason: str


@dataclass(frozen=True, repr=False)
class KernelTuning:
    """`candidates` are best first. `checked` says what the winner's values were held against, and
    `output` is what `launch` returned for it. `untried` is what the time budget left."""

    soc: str
    candidates: list[Trial]
    rejected: list[Rejected]
    untried: int
    checked: str
    notes: list[str]
    output: Any = field(compare=False)
    cached: int = field(compare=False)

    @property
    def best(self) -> Trial:
        return self.candidates[0]

    def __repr__(self) -> str:
        best = self.best
        time = f"{best.time_us:.2f} us" if best.time_us else f"{best.cycles} cycles"
        return (
            f"<KernelTuning on {self.soc}: {best.params} takes {time}; "
            f"{len(self.candidates)} ranked, {len(self.rejected)} rejected>"
        )

    def to_json(self) -> str:
        plain = {key: x for key, x in vars(self).items() if key != "output"}
        plain |= {key: [vars(x) for x in plain[key]] for key in ("candidates", "rejected")}
        return _dumps(plain)


def to_json(tunings: Sequence[MatmulTuning]) -> str:
    """One search stands at the top, and those of a sweep under `searches`."""
    plain = [tuning.to_dict() for tuning in tunings]
    return _dumps(plain[0] if len(plain) == 1 else {"searches": plain})


def _dumps(body: dict[str, Any]) -> str:
    return json.dumps({"schema_version": SCHEMA_VERSION} | body, indent=1, default=str) + "\n"
