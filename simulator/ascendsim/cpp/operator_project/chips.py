"""The names by which operator projects know the chips."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ascendsim.errors import InputError
from ascendsim.soc import Arch, Soc


class Family(NamedTuple):
    configs: tuple[str, ...]  # what AddConfig takes
    generations: tuple[str, ...]  # the folders of sources that suit it, the best first


_INFERENCE = Family(("ascend310p",), ("arch20", "arch22", "arch32"))
_FAMILIES = {
    Arch.V1001: Family(("ascend910",), ("arch10", "arch22", "arch32")),
    Arch.V2002: _INFERENCE,
    Arch.V2002_VECTOR: _INFERENCE,
    Arch.V2201: Family(("ascend910b", "ascend910_93"), ("arch22", "arch32")),
    Arch.V3002: Family(("ascend310b",), ("arch30", "arch22", "arch32")),
    Arch.V3003: Family(("kirinx90",), ("arch30", "arch22", "arch32")),
    Arch.V3510: Family(("ascend950", "ascend910_95"), ("arch35", "arch22", "arch32")),
}


def generations(soc: Soc) -> tuple[str, ...]:
    return _FAMILIES[soc.arch].generations


def _configs(soc: Soc) -> list[str]:
    """Its own first. Those of the same architecture build the same kernel."""
    configs = _FAMILIES[soc.arch].configs
    return sorted(configs, key=lambda each: not soc.name.lower().startswith(each))


def config(soc: Soc, operator: str, listed: Collection[str]) -> str:
    for each in _configs(soc):
        if each in listed:
            return each
    raise InputError(
        f"{operator} is not defined for {soc.title}: its OpDef has no "
        f'AddConfig("{_configs(soc)[0]}"), only {", ".join(listed) or "none"}'
    )


def kernel_type(soc: Soc, named: Sequence[str]) -> str | None:
    """A kernel may name one type for chips whose cores are split, and one for the others."""
    suited = [each for each in named if each.endswith("CORE") == soc.cores.coupled]
    return suited[-1] if suited else None


def platform_entries(soc: Soc) -> list[tuple[str, str, str]]:
    """What GetPlatformRes finds: section, key and value. Code tests an intrinsic for presence."""
    short = re.sub(
        r"(?<=\d)[a-z]|x(?=\d)", lambda each: each[0].upper(), _configs(soc)[0].capitalize()
    )
    entries = [
        ("version", "SoC_version", soc.name),
        ("version", "Short_SoC_version", short),
        ("version", "NpuArch", soc.arch.value[:4]),
    ]
    if soc.clock_mhz:
        entries.append(("AICoreSpec", "cube_freq", f"{soc.clock_mhz:.0f}"))
    is_split = soc.arch in (Arch.V2201, Arch.V3510)
    entries.append(("SoCInfo", "cube_vector_combine", "split" if is_split else "fuse"))
    if is_split or soc.arch in (Arch.V3002, Arch.V3003):
        bias_types = "f16,f32,s32" + ",bf16" * (soc.arch is Arch.V3510)
        entries.append(("AICoreintrinsicDtypeMap", "Intrinsic_fix_pipe_l0c2out", "f32,s32,f16"))
        entries.append(("AICoreintrinsicDtypeMap", "Intrinsic_data_move_l12bt", bias_types))
    return entries
