"""The tables of a profile whose keys are names of types, instructions or paths.

The schema cannot list those names. One that no shipped chip has would never be looked up.
"""

from collections.abc import Iterable

from ascendsim.numerics.dtypes import lookup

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
