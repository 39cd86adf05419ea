"""Charts with two axes, as coordinates that the macro `plot` of templates/parts.html draws.

Coordinates are percentages of the plot's area, so a chart fits any width and its text keeps its
size. Colours are named by CSS class.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from ascendsim.explain.counters import count
from ascendsim.isa.instruction import Pipe
from ascendsim.report.model import Launch
from ascendsim.timing.timeline import Timeline

_MOST_TICKS = 7


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    is_log: bool = False

    @classmethod
    def around(cls, title: str, values: Iterable[float], margin: float) -> Self:
        """A logarithmic one that reaches beyond the values by a factor."""
        values = list(values)
        return cls(title, min(values) / margin, max(values) * margin, is_log=True)

    def at(self, value: float) -> float:
        scale = math.log if self.is_log else float
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return round(100 * share, 2)

    def ticks(self) -> list[tuple[float, str]]:
        """Where round numbers lie."""
        if self.is_log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            choices = [[n * 10.0**x for x in powers for n in each] for each in ((1, 2, 5), (1,))]
            choices.append(choices[-1][::2])
        else:
            unit = 10.0 ** math.floor(math.log10((self.high - self.low) / _MOST_TICKS))
            steps = (unit * n for n in (1, 2, 5, 10))
            choices = [
                [n * step for n in range(int(self.low / step), int(self.high / step) + 1)]
                for step in steps
            ]
        within = [[x for x in each if self.low <= x <= self.high] for each in choices]
        values = next((each for each in within if len(each) <= _MOST_TICKS), within[-1])
        return [(self.at(x), f"{x:,.0f}" if x >= 1000 else f"{x:g}") for x in values]


class Series(NamedTuple):
    """A line, or else marks, each with the text that it shows when pointed at."""

    name: str
    style: str
    points: Sequence[tuple[float, float]]
    marks: Sequence[str] = ()


class Plot(NamedTuple):
    x: Axis
    y: Axis
    series: Sequence[Series]

    def places(self, series: Series) -> list[tuple[float, float]]:
        """From the left and from the top."""
        return [(self.x.at(x), round(100 - self.y.at(y), 2)) for x, y in series.points]


def roofline(launch: Launch, timeline: Timeline) -> Plot | None:
    """Of the Cube if it is used, else of the Vector unit at one repeat a cycle."""
    soc, counters = timeline.soc, [count(core) for core in timeline.cores]
    macs = sum(each.tallies[Pipe.M].macs.total() for each in counters)
    if launch.cube_peak_share:
        unit, operations = "Cube", 2 * macs
        peak = operations / launch.cycles / launch.cube_peak_share
    elif operations := sum(each.vector_operations for each in counters):
        unit, repeats = "Vector", sum(each.vector_repeats.total() for each in counters)
        peak = operations / repeats * soc.cores.with_vector_unit
    else:
        return None
    scale, rate = (soc.clock_mhz / 1e6, "TOP/s") if soc.clock_mhz else (1, "operations a cycle")
    top, reached = peak * scale, operations / launch.cycles * scale
    levels = {"HBM": soc.hbm_peak_bytes_per_cycle, "L2": soc.l2.bytes_per_cycle}
    moved = {x: launch.memory[x]["read_bytes"] + launch.memory[x]["write_bytes"] for x in levels}
    ridges = {level: peak / bandwidth for level, bandwidth in levels.items()}
    intensities = {level: operations / each for level, each in moved.items() if each}
    x = Axis.around("operations a byte", [*ridges.values(), *intensities.values()], 4)
    series = []
    for level, ridge in ridges.items():
        roof = [(x.low, top * x.low / ridge), (ridge, top), (x.high, top)]
        series.append(Series(f"{level} roof", level, roof))
        if (intensity := intensities.get(level)) is not None:
            text = f"{reached:.3g} {rate} at {intensity:.3g} operations for each byte of {level}"
            series.append(Series(f"by {level} bytes", level, [(intensity, reached)], [text]))
    heights = (height for each in series for _, height in each.points)
    return Plot(x, Axis.around(f"{unit}, {rate}", heights, 1.5), series)
