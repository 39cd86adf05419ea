"""The file in which a regression gate keeps what each case took.

It holds no path, line number or date, so it changes only when a figure or a digest does.
"""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ascendsim.errors import InputError
from ascendsim.files import read_text, write_text

SCHEMA_VERSION = 1
BUSY = "busy"

Count = Annotated[int, Field(ge=0, le=10**30)]
Figures: TypeAlias = dict[str, Count]  # cycles by pipe and cause: "V busy", "V ub_bank"

# It sorts first, so a file that was cut short or merged badly is still known by it.
_MARK = {"ascendsim": "bench baseline"}
_LINE_DEPTH = 6  # the figures of one source line, which stay on one line of the file


class _Model(BaseModel):
    """Keys that a later version adds are ignored."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class Kernel(_Model):
    """All launches of one kernel in a case. `cycles` lists them, and the rest are their sums.
    `lines` splits `figures` by `function: statement`."""

    cycles: list[Annotated[Count, Field(ge=1)]] = Field(min_length=1)
    blocks: Count
    launch_cycles: Count
    hbm_bytes: Count
    tiling: str = ""
    figures: Figures
    lines: dict[str, Figures]


class Entry(_Model):
    """One case. `source`, `profile` and `model` are digests. `test` is the pytest test that
    measures it, if no suite does."""

    soc: str
    clock_mhz: Annotated[float, Field(ge=1)] | None = None
    arguments: str = ""
    source: str
    profile: str
    model: str = ""
    test: str = ""
    findings: list[str] = []
    kernels: dict[str, Kernel] = Field(min_length=1)

    @property
    def cycles(self) -> int:
        return sum(sum(kernel.cycles) for kernel in self.kernels.values())

    @property
    def time_us(self) -> float | None:
        return round(self.cycles / self.clock_mhz, 6) if self.clock_mhz else None


class _File(_Model):
    schema_version: Annotated[int, Field(ge=1)]
    model: str
    cases: dict[str, Entry] = Field(min_length=1)


class _DamagedError(InputError):
    """A baseline of ours that cannot be read, or an empty file: an update may replace it."""


def read_baseline(path: Path, update_option: str) -> dict[str, Entry]:
    if not path.exists():
        raise InputError(f"there is no baseline {path}; {update_option} writes one")
    try:
        return _read(path)
    except _DamagedError as error:
        raise InputError(f"{error}. Restore it, or write it again with {update_option}") from None


def read_for_update(path: Path) -> dict[str, Entry]:
    """What an update starts from. It refuses a file that it must not replace."""
    try:
        return _read(path) if path.is_file() else {}
    except _DamagedError:
        return {}


def write_baseline(path: Path, cases: Mapping[str, Entry]) -> None:
    """The model stands once, and again only in a case that another one measured."""
    models = Counter(entry.model for entry in cases.values())
    model = max(sorted(models), key=models.__getitem__)
    plain = {
        name: entry.model_dump(
            exclude_defaults=True, exclude={"model"} if entry.model == model else None
        )
        for name, entry in cases.items()
    }
    document = {**_MARK, "cases": plain, "model": model, "schema_version": SCHEMA_VERSION}
    write_text(path, _laid_out(document, 0) + "\n")


def _read(path: Path) -> dict[str, Entry]:
    text = read_text(path)
    if not text.strip():
        raise _DamagedError(f"the baseline {path} is empty")
    if json.dumps(_MARK["ascendsim"]) not in text:
        raise InputError(f"{path} is not a baseline of ascendsim bench; name another file")
    problem = f"the baseline {path} is broken"
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        cause = "it has a merge conflict" if "\n<<<<<<< " in f"\n{text}" else error
        raise _DamagedError(f"{problem}: {cause}") from None
    version = data.get("schema_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise InputError(f"{path} has schema_version {version}: it needs a newer ascendsim")
    try:
        file = _File.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        message = "it should be an object" if first["type"] == "model_type" else first["msg"]
        raise _DamagedError(f"{problem}: {where}: {message}") from None
    return {
        name: entry.model_copy(update={"model": entry.model or file.model})
        for name, entry in file.cases.items()
    }


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"it has {key!r} twice")
    return table


def _laid_out(value: Any, depth: int) -> str:
    """Sorted JSON, with a line for each thing that changes on its own."""
    if isinstance(value, dict) and value and depth < _LINE_DEPTH:
        ends = "{}"
        items = [f"{_laid_out(k, 0)}: {_laid_out(x, depth + 1)}" for k, x in sorted(value.items())]
    elif isinstance(value, list) and value and isinstance(value[0], str):
        ends, items = "[]", [_laid_out(each, 0) for each in value]
    else:
        return json.dumps(value, sort_keys=True, ensure_ascii=False)
    indent = "\n" + " " * depth
    return ends[0] + ",".join(f"{indent} {item}" for item in items) + indent + ends[1]
