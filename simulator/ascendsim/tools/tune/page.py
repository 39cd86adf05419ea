"""The space of tilings as one HTML file that works offline."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ascendsim.tools.tune import terminal as words
from ascendsim.tools.tune.results import Candidate, MatmulTuning, Skipped
from ascendsim.views import TEMPLATES
from ascendsim.views.charts import COLOURS, Figure

_RANKS_LISTED = 20
_WIDEST_RATIO = 2  # of a time to the best, beyond which the colours no longer differ


def page(tunings: Sequence[MatmulTuning]) -> str:
    from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

    loader = FileSystemLoader([TEMPLATES, Path(__file__).parent])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return environment.get_template("tune.html").render(
        sections=[(x, {"space": _space(x), "bases": _bases(x)}) for x in tunings],
        words=words,
        listed=_RANKS_LISTED,
        plotly=get_plotlyjs(),
    )


def _layout(x: Figure, y: Figure) -> Figure:
    return {
        "margin": {"l": 70, "r": 16, "t": 30, "b": 44},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "legend": {"orientation": "h", "y": 1.1},
        "hovermode": "closest",
        "xaxis": x,
        "yaxis": y,
    }


def _everything(tuning: MatmulTuning) -> list[Candidate | Skipped]:
    tilings: list[Candidate | Skipped] = [*tuning.candidates, *tuning.skipped]
    return sorted(tilings, key=lambda each: each.lower_bound_cycles)


def _space(tuning: MatmulTuning) -> Figure:
    """Where the bounds cross the best time, the search could stop."""
    tilings, best = _everything(tuning), tuning.best
    places = {each.tiling: place for place, each in enumerate(tilings, 1)}
    scale, unit = (best.time_us / best.cycles, "us") if best.time_us else (1, "cycles")

    def marks(name: str, those: Sequence[Candidate], colour: str, size: int) -> Figure:
        return {
            "name": name,
            "mode": "markers",
            "x": [places[each.tiling] for each in those],
            "y": [each.cycles * scale for each in those],
            "text": [each.tiling.replace(";", "<br>") for each in those],
            "marker": {"color": colour, "size": size},
        }

    bounds = {
        "name": "lower bound",
        "mode": "lines",
        "x": list(places.values()),
        "y": [round(each.lower_bound_cycles * scale, 2) for each in tilings],
        "text": [each.tiling.replace(";", "<br>") for each in tilings],
        "line": {"color": "#8b96a5"},
    }
    level = {"x": [1, len(tilings)], "y": [best.cycles * scale] * 2, "hoverinfo": "skip"}
    level |= {"name": "best time", "mode": "lines", "line": {"color": "#2c8a57", "dash": "dot"}}
    data = [
        bounds,
        level,
        marks("simulated", tuning.candidates, COLOURS["busy"], 6),
        marks("default", [tuning.default], "#d1342f", 12),
        marks("best", [best], "#2c8a57", 12),
    ]
    x = {"type": "log", "dtick": 1, "title": {"text": "legal tilings, by their lower bound"}}
    y = {"title": {"text": unit}, "range": [0, 1.6 * tuning.default.cycles * scale]}
    return {"data": data, "layout": _layout(x, y)}


def _bases(tuning: MatmulTuning) -> Figure:
    """For each base block, the least that its tilings take or could take, over the best time."""
    least: defaultdict[tuple[int, ...], tuple[float, str]] = defaultdict(lambda: (inf, ""))
    for each in _everything(tuning):
        base = each.tiling.removeprefix("base=").partition(";")[0]
        block = tuple(map(int, base.split("x")[:2]))
        entry = (each.cycles, "") if isinstance(each, Candidate) else (each.lower_bound_cycles, "≥")
        least[block] = min(least[block], (entry[0] / tuning.best.cycles, entry[1]))
    heights, widths = (sorted({block[axis] for block in least}) for axis in (0, 1))
    cells = [[least.get((m, n)) for n in widths] for m in heights]
    heatmap = {
        "type": "heatmap",
        "x": list(map(str, widths)),
        "y": list(map(str, heights)),
        "z": [[cell and cell[0] for cell in row] for row in cells],
        "text": [[f"{x[1]}{x[0]:.2f}" if x else "" for x in row] for row in cells],
        "texttemplate": "%{text}",
        "hoverinfo": "skip",
        "zmin": 1,
        "zmax": _WIDEST_RATIO,
        "colorscale": [[0, COLOURS["busy"]], [0.25, "#a9c6e6"], [1, COLOURS["idle"]]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    x, y = (
        {"type": "category", "showgrid": False, "title": {"text": name}}
        for name in ("base_n", "base_m")
    )
    return {"data": [heatmap], "layout": _layout(x, y)}
