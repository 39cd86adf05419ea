"""The figures by which launches are compared, read from a JSON report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ascendsim.errors import InputError
from ascendsim.files import read_text
from ascendsim.report.model import SCHEMA_VERSION, Launch

NOT_VALIDATED = "is not validated"  # in a note; a report has no other sign of it
Count = Annotated[int, Field(ge=0, le=10**30)]
Amount = Annotated[float, Field(ge=0, le=1e30)]


class _Model(BaseModel):
    """Keys that a later version adds are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Pipe(_Model):
    active_cycles: Count = 0
    stalls: dict[str, Count] = {}


class Core(_Model):
    start_cycle: Count = 0
    end_cycle: Count = 0
    pipes: dict[str, Pipe] = {}


class PathEntry(_Model):
    pipe: str
    parts: dict[str, Count] = {}


class CriticalPath(_Model):
    lines: list[PathEntry] = []


class Level(_Model):
    read_bytes: Count
    write_bytes: Count


class Finding(_Model):
    kind: str


class Summary(_Model):
    kernel: str
    soc: str
    cycles: Count
    time_us: Amount | None
    blocks: Count = 0
    completed: bool = True
    launch_cycles: Count = 0
    library_startup_cycles: Count = 0
    bound_by: str | None = None
    cores: list[Core] = []
    pipes: dict[str, Pipe] = {}
    memory: dict[str, Level] = {}
    l2_hit_rate: Amount | None = None
    cube_peak_share: Amount = 0
    hbm_peak_share: Amount = 0
    findings: list[Finding] = []
    notes: list[str] = []
    critical_path: CriticalPath | None = None

    @property
    def hbm(self) -> Level:
        return self.memory.get("HBM", Level(read_bytes=0, write_bytes=0))

    @property
    def is_validated(self) -> bool:
        return not any(NOT_VALIDATED in note for note in self.notes)


class _Report(_Model):
    schema_version: int
    launches: list[Summary]


def summarise(launches: Sequence[Launch]) -> list[Summary]:
    return [Summary.model_validate(launch, from_attributes=True) for launch in launches]


def read_report(path: Path) -> list[Summary]:
    problem = f"{path} is not a report that --json wrote"
    try:
        data: Any = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{problem}: {error}") from None
    version = data.get("schema_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise InputError(f"{path} has schema_version {version}: it needs a newer ascendsim")
    try:
        return _Report.model_validate(data).launches
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        message = "it should be an object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{problem}: {where}: {message}") from None
