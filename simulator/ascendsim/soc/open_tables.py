"""The tables of a profile whose keys are names of types, instructions or paths.

The schema cannot list those names. One that no shipped chip has would never be looked up. Nor
would some fields of a path, which only certain paths use.
"""

from collections.abc import Iterable

from ascendsim.numerics.dtypes import lookup
from ascendsim.soc.schema import Soc

_CUBE_RATES = "cube.macs_per_cycle"
# Each with the table that has all of its names.
_NAMED_BY = {
    _CUBE_RATES: _CUBE_RATES,
    "launch.startup_cycles": "launch.startup_cycles",
    "paths": "paths",
    "registers.cycles": "registers.cycles",
    "registers.loops": "registers.loops",
    "vector.call_cycles": "vector.repeat_cycles",
    "vector.read_passes": "vector.repeat_cycles",
    "vector.repeat_cycles": "vector.repeat_cycles",
}
_OF_LOADS_FROM_GM = ("miss_bytes_per_cycle", "miss_row_cycles", "hbm_cost")
_OF_COPIES_WITH_GM = ("row_cycles", "shared_row_cycles", "l2_cost", "shares_port")


def usual_spelling(key: str) -> str:
    """A type may be spelt as on the command line: `bf16` is `bfloat16`."""
    table, _, name = key.rpartition(".")
    dtype = lookup(name) if table == _CUBE_RATES else None
    return f"{table}.{dtype.name}" if dtype else key


def open_key(key: str) -> str | None:
    """The key up to its name in an open table, if it is in one."""
    for table in _NAMED_BY:
        if key.startswith(f"{table}."):
            return f"{table}.{key.removeprefix(f'{table}.').partition('.')[0]}"
    return None


def open_keys(keys: Iterable[str]) -> set[str]:
    """All that take effect, given the keys of chips that exist."""
    named = [name.rpartition(".") for name in set(map(open_key, keys)) if name]
    return {
        f"{table}.{name}"
        for table, source in _NAMED_BY.items()
        for home, _, name in named
        if home in (table, source)
    }


def why_unused(key: str, soc: Soc) -> str | None:
    """For a key of the memory system that no model would read on this chip."""
    match key.split("."):
        case ["paths", name, field] if field in _OF_LOADS_FROM_GM and not name.startswith("gm_"):
            return "only loads from GM have it"
        case ["paths", name, field] if field in _OF_COPIES_WITH_GM and "gm" not in name.split("_"):
            return "only copies to or from GM have it"
        case ["paths", name, field] if field.startswith("nd2nz_"):
            if not (name == "gm_l1" and soc.cube and soc.cube.nd2nz):
                return "only gm_l1 converts ND to NZ, and only with cube.nd2nz"
        case ["paths", name, "shared_row_cycles"] if name.startswith("gm_") and not soc.has_l2_hint:
            return "no load of this architecture bypasses L2"
        case ["hbm", "shared_span_bytes"] if not soc.has_l2_hint:
            return "no load of this architecture bypasses L2"
        case ["l2", "bank_conflict_cost"] if soc.l2.bank_span_bytes is None:
            return "l2.bank_span_bytes is not given"
        case ["l2", "bank_span_bytes"] if "bank_conflict_cost" not in soc.l2.model_fields_set:
            return "l2.bank_conflict_cost is not given"
        case ["hbm", "page_bytes"] if "burst_bytes" not in soc.hbm.model_fields_set:
            return "hbm.burst_bytes is not given"
        case ["hbm", "turnaround_limit"] if "turnaround_bytes" not in soc.hbm.model_fields_set:
            return "hbm.turnaround_bytes is not given"
        case ["hbm", "peak_bytes_per_cycle"] if soc.hbm.peak_gb_per_s is not None:
            return "hbm.peak_gb_per_s is given too" if soc.clock_mhz else None
        case ["hbm", "peak_gb_per_s"] if soc.clock_mhz is None:
            return "the chip has no clock_mhz"
    return None
