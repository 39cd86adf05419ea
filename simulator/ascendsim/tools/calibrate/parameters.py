"""The values of a profile that a fit may turn, and how far."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from ascendsim.errors import InputError, did_you_mean
from ascendsim.operators.start_up import PER_BLOCK
from ascendsim.soc import Profile, Soc
from ascendsim.soc.changes import changed, value_at

START_UPS = "launch.startup_cycles."
# None stands for a third of the profile's value, or three times it.
BOUNDS: dict[str, tuple[float, float] | None] = {
    "launch.base_cycles": (0, 40_000),
    "launch.block_cycles": (0, 1000),
    "hbm.efficiency": (0.2, 1),
    "hbm.writeback_cost": (1, 4),
    "hbm.latency_cycles": (0, 2000),
    "l2.bytes_per_cycle": None,
    "paths.gm_ub.miss_bytes_per_cycle": None,
    "paths.gm_l1.miss_bytes_per_cycle": None,
    "cube.issue_cycles": (0, 250),
}
_RATE = re.compile(r"per_cycle|per_s$|efficiency$|mhz$")


@dataclass(frozen=True)
class FitParameter:
    """One value, which the profiles named in `socs` share.

    The fit works on its *cost*: the value itself for cycles, and its inverse for a rate. A
    kernel's time is a sum and maximum of such costs, and so nearly linear in them.
    """

    key: str
    socs: frozenset[str]
    start: float
    low: float
    high: float

    @property
    def is_rate(self) -> bool:
        return bool(_RATE.search(self.key))

    @property
    def is_fixed_cost(self) -> bool:
        """It delays all of a launch alike, so that its effect is known without a simulation."""
        is_start_up = self.key.startswith(START_UPS) and not self.key.endswith(PER_BLOCK)
        return is_start_up or self.key == "launch.base_cycles"

    @property
    def cost_bounds(self) -> list[float]:
        return sorted(map(self.cost, (self.low, self.high)))

    @property
    def scale(self) -> float:
        """A large change of cost, but not an absurd one."""
        least = 0 if self.is_rate else (self.high - self.low) / 8
        return max(self.cost(self.start), least)

    def cost(self, value: float) -> float:
        return 1 / value if self.is_rate else value

    def value(self, cost: float) -> float:
        """As a profile states it: whole cycles, or four digits."""
        value = min(max(1 / cost if self.is_rate else cost, self.low), self.high)
        return round(value) if isinstance(self.start, int) else float(f"{value:.4g}")


def default_parameters(soc: Soc, name: str) -> list[FitParameter]:
    """`name` is what the cases call the chip."""
    keys = [*BOUNDS, *(START_UPS + kind for kind in soc.launch.startup_cycles)]
    return [
        parameter(soc, key, frozenset([name])) for key in keys if value_at(soc, key) is not None
    ]


def parameter(
    soc: Soc, key: str, socs: frozenset[str], bounds: tuple[float, float] | None = None
) -> FitParameter:
    start = value_at(soc, key)
    if bounds is None:
        like = "launch.block_cycles" if key.endswith(PER_BLOCK) else "launch.base_cycles"
        usual = BOUNDS.get(like if key.startswith(START_UPS) else key)
        low, high = usual or (start / 3, start * 3 or 100)
        bounds = min(low, start), max(high, start * (2 if start > high else 1))
    return FitParameter(key, socs, start, *bounds)


def chosen_parameters(profile: Profile, name: str, choices: Sequence[str]) -> list[FitParameter]:
    """From texts such as `hbm.efficiency` or `hbm.efficiency=0.5:0.9`."""
    soc, parameters = profile.soc, {}
    numeric = [key for key in profile.entries if type(value_at(soc, key)) in (int, float)]
    for choice in choices:
        key, _, limits = (part.strip() for part in choice.partition("="))
        if key not in numeric:
            raise InputError(f"{soc.name} has no number {key!r}{did_you_mean(key, numeric)}")
        if not (_RATE.search(key) or re.search(r"cycles|cost$|share$", key)):
            raise InputError(f"{key} is not a rate or a cost, so it cannot be fitted")
        parameters[key] = parameter(
            soc, key, frozenset([name]), _bounds(key, limits) if limits else None
        )
        for bound in parameters[key].low, parameters[key].high:
            try:
                changed(soc, {key: type(parameters[key].start)(bound)})
            except ValidationError as error:
                reason = error.errors()[0]["msg"].replace("Input", "it", 1)
                advice = f"give bounds as {key}=LOW:HIGH"
                raise InputError(f"{key} cannot be {bound:g}: {reason}; {advice}") from None
    return list(parameters.values())


def _bounds(key: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = math.nan
    if not 0 <= low < high < math.inf:
        raise InputError(f"the bounds of {key} are written LOW:HIGH, not {text!r}")
    return low, high
