"""The result of a launch. Its fields are the keys of the JSON report."""

import json
import pickle
import zlib
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NotRequired, Self, TypedDict

from ascendsim.dialect import PLAIN, Dialect
from ascendsim.errors import Finding
from ascendsim.report import notebook
from ascendsim.source import Called, Location, callers_of

if TYPE_CHECKING:
    from ascendsim.timing.timeline import Timeline

SCHEMA_VERSION = 1
_TABLES = ("pipes", "stalls", "cores", "lines", "memory", "path_bytes", "buffers")


class PipeReport(TypedDict):
    """Busy, stalled and idle cycles add up to the total. `stalls` splits the stalled ones.

    `active_cycles` are the busy ones with bank, port and memory stalls: the pipe's time as the
    vendor's profiler counts it.
    """

    busy_cycles: int
    stalled_cycles: int
    idle_cycles: int
    total_cycles: int
    active_cycles: int
    stalls: dict[str, int]


class CoreReport(TypedDict):
    name: str
    start_cycle: int
    end_cycle: int
    pipes: dict[str, PipeReport]


class Place(TypedDict):
    """A source line. If the front end knows the calls that led to it, `callers` are those of the
    chain with the most cycles, innermost first."""

    file: str
    line: int
    callers: NotRequired[list[Location]]


def place_of(site: Location) -> Place:
    place = Place(file=site.file, line=site.line)
    if callers := callers_of(site):
        place["callers"] = list(callers)
    return place


def site_of(place: Place) -> Location:
    site = Location(place["file"], place["line"])
    return Called.within(site, place["callers"]) if "callers" in place else site


class LineReport(Place):
    """The stalls of one pipe that are charged to one source line, summed over cores."""

    pipe: str
    stalls: dict[str, int]


class LineTime(Place):
    """The active cycles of one pipe that belong to one source line, summed over cores."""

    pipe: str
    active_cycles: int


class PathEntry(Place):
    """`parts` splits the cycles into work, latency, flag and the stalls within an instruction."""

    pipe: str
    cycles: int
    parts: dict[str, int]


class CriticalPath(TypedDict):
    """`launch_cycles` and the cycles of `lines`, longest first, add up to those of the launch."""

    launch_cycles: int
    cores: list[str]
    lines: list[PathEntry]


class Advice(TypedDict):
    """A change that was simulated. With it the launch takes `cycles`, and the active cycles of
    `pipe`, if it names one, go from `pipe_cycles_before` to `pipe_cycles`."""

    kind: str
    change: str
    effect: str
    locations: list[Location]
    cycles: int
    saved_cycles: int
    pipe: str | None
    pipe_cycles_before: int | None
    pipe_cycles: int | None


class LevelReport(TypedDict):
    read_bytes: int
    write_bytes: int


class BufferReport(TypedDict):
    """`used_bytes` reaches to the highest byte that any core reserved or touched."""

    used_bytes: int
    capacity_bytes: int


@dataclass(frozen=True, repr=False)
class Launch:
    """One kernel launch. Cycle counts under `pipes`, `stalls` and `lines` are summed over cores.

    A launch that an error stopped has `completed` false, its findings, and no times.
    `line_times`, `critical_path` and `advice` are None unless the launch was explained, and
    `timeline` unless one was asked for. `dialect` reads the kernel's source.
    """

    kernel: str
    soc: str
    blocks: int
    completed: bool = False
    cycles: int = 0
    time_us: float | None = None
    launch_cycles: int = 0
    library_startup_cycles: int = field(default=0, kw_only=True)
    bound_by: str | None = None
    verdict: str = ""
    pipes: dict[str, PipeReport] = field(default_factory=dict)
    stalls: dict[str, int] = field(default_factory=dict)
    cores: list[CoreReport] = field(default_factory=list)
    lines: list[LineReport] = field(default_factory=list)
    memory: dict[str, LevelReport] = field(default_factory=dict)
    path_bytes: dict[str, int] = field(default_factory=dict)
    l2_hit_rate: float | None = None
    buffers: dict[str, BufferReport] = field(default_factory=dict)
    cube_peak_share: float = 0.0
    hbm_peak_share: float = 0.0
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tiling: str | None = None
    line_times: list[LineTime] | None = None
    critical_path: CriticalPath | None = None
    advice: list[Advice] | None = None
    timeline: "Timeline | None" = field(default=None, compare=False, metadata={"json": False})
    dialect: Dialect = field(default=PLAIN, compare=False, metadata={"json": False})

    def __repr__(self) -> str:
        time = f"{self.time_us} us" if self.time_us else f"{self.cycles} cycles"
        outcome = f"{time}, bound by {self.bound_by}" if self.completed else "failed"
        return f"<Launch {self.kernel} on {self.soc}: {outcome}, {len(self.findings)} findings>"

    @property
    def open_findings(self) -> list[Finding]:
        """Those that the user has not allowed."""
        return [finding for finding in self.findings if not finding.allowed]

    def packed(self) -> Self:
        """An equal launch that takes about 2 KB, as its tables are unpacked only when asked for."""
        small, tables = copy(self), {name: getattr(self, name) for name in _TABLES}
        vars(small)["_packed"] = zlib.compress(pickle.dumps(tables), 1)
        for name in _TABLES:
            vars(small).pop(name, None)
        return small

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in _TABLES and "_packed" in vars(self):
                return _unpacked(self._packed)[name]
            raise AttributeError(f"a launch has no attribute {name!r}")

    def _repr_html_(self) -> str | None:
        return notebook.as_html(self) if notebook.as_html else None

    def to_dict(self) -> dict[str, Any]:
        """The launch as it stands in the JSON report."""
        plain: dict[str, Any] = _plain(self)
        return plain


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def to_json(launches: Iterable[Launch]) -> str:
    return "".join(json_parts(launches))


def json_parts(launches: Iterable[Launch]) -> Iterator[str]:
    """The report, a launch at a time."""
    yield f'{{\n "schema_version": {SCHEMA_VERSION},\n "launches": ['
    for number, launch in enumerate(launches):
        text = json.dumps(launch.to_dict(), indent=1, allow_nan=False)
        yield "," * bool(number) + f"\n{text}".replace("\n", "\n  ")
    yield "\n ]\n}\n"


def result_json(result: Any) -> str:
    """A tool's result, which is a dataclass, as a JSON document."""
    return json.dumps({"schema_version": SCHEMA_VERSION, **asdict(result)}, indent=1) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, Location):
        return _plain(place_of(value))
    if is_dataclass(value):
        names = (each.name for each in fields(value) if each.metadata.get("json", True))
        return {name: _plain(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, str) else value
