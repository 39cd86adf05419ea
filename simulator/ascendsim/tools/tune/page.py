"""The space of tilings as one HTML file that works offline."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascendsim.tools.tune import terminal as words
from ascendsim.tools.tune.results import Candidate, MatmulTuning, Skipped
from ascendsim.views.charts import Axis, Plot, Series
from ascendsim.views.html import render

_RANKS_LISTED = 20
_MOST_MARKS = 1000
_MOST_POINTS = 400  # of the line of lower bounds
_GRADES = (1.02, 1.1, 1.3, 1.6)  # times over the best, at which the colour changes


class Cell(NamedTuple):
    """The least that the tilings of a base block take or could take, over the best time."""

    ratio: float
    is_bound: bool
    tiling: str

    @property
    def grade(self) -> str:
        """It is open if the search ended before it simulated a tiling that could have won."""
        is_open = self.is_bound and self.ratio < 1
        return "open" if is_open else str(sum(self.ratio > each for each in _GRADES))


def page(tunings: Sequence[MatmulTuning]) -> str:
    return render(
        "tune.html",
        Path(__file__).parent,
        title="Tilings",
        sections=[(each, _space(each), _bases(each)) for each in tunings],
        words=words,
        quote=shlex.quote,
        listed=_RANKS_LISTED,
        grades=_GRADES,
    )


def _everything(tuning: MatmulTuning) -> list[Candidate | Skipped]:
    tilings: list[Candidate | Skipped] = [*tuning.candidates, *tuning.skipped]
    return sorted(tilings, key=lambda each: each.lower_bound_cycles)


def _space(tuning: MatmulTuning) -> Plot:
    """Where the bounds cross the best time, the search could stop."""
    tilings, best = _everything(tuning), tuning.best
    places = {each.tiling: place for place, each in enumerate(tilings, 1)}
    scale, unit = (best.time_us / best.cycles, "us") if best.time_us else (1, "cycles")
    least, most = tilings[0].lower_bound_cycles, tuning.default.cycles
    x = Axis.around("legal tilings, by their lower bound", [1, len(tilings)], 1.2)
    y = Axis(unit, 0.9 * min(least, best.cycles) * scale, 1.3 * most * scale)

    def marks(name: str, those: Sequence[Candidate]) -> Series:
        those = [each for each in those if each.cycles * scale <= y.high][:_MOST_MARKS]
        points = [(places[each.tiling], each.cycles * scale) for each in those]
        return Series(name, name, points, [f"{words.time_of(x)}: {x.tiling}" for x in those])

    steps = sorted({round(len(tilings) ** (n / _MOST_POINTS)) for n in range(_MOST_POINTS + 1)})
    bounds = [(n, tilings[n - 1].lower_bound_cycles * scale) for n in steps]
    series = [
        Series("lower bound", "bound", bounds),
        Series("best time", "best", [(edge, best.cycles * scale) for edge in (x.low, x.high)]),
        marks("simulated", tuning.candidates),
        marks("default", [tuning.default]),
        marks("best", [best]),
    ]
    return Plot(x, y, series)


def _bases(tuning: MatmulTuning) -> dict[tuple[int, int], Cell]:
    """By base_m and base_n. The winner's cell shows the winner, whatever is still open there."""
    cells: dict[tuple[int, int], Cell] = {}
    for each in [*_everything(tuning), tuning.best]:
        m, n = map(int, each.tiling.removeprefix("base=").partition(";")[0].split("x")[:2])
        cycles = each.cycles if isinstance(each, Candidate) else each.lower_bound_cycles
        cell = Cell(cycles / tuning.best.cycles, isinstance(each, Skipped), each.tiling)
        cells[m, n] = cell if each is tuning.best else min(cells.get((m, n), cell), cell)
    return cells
