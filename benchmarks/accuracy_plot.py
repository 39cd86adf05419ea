"""Predicted against measured times, as SVG."""

import math
import statistics
from collections import defaultdict

SIDE, LEFT, TOP, GAP = 330, 70, 34, 30
LOW, HIGH = -1, 4.5  # powers of ten, in microseconds
TICKS = {0: "1 µs", 1: "10 µs", 2: "100 µs", 3: "1 ms", 4: "10 ms"}
COLOURS = {"products": "#0072b2", "vectors": "#d55e00", "others": "#333"}
BINS_PER_DECADE, FEWEST_IN_A_BIN = 3, 5


def plot(panels):
    """`panels` has, by title, a list of (series, measured, predicted). The series `others` is
    drawn in aggregate only."""
    width, height = LEFT + len(panels) * (SIDE + GAP), TOP + SIDE + 78
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="12">',
        "<title>Predicted against measured task time</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(0, 0, "predicted", f'transform="translate(14 {TOP + SIDE / 2}) rotate(-90)"'),
        *(text(LEFT - 6, TOP + down(10**x) + 4, name, anchor="end") for x, name in TICKS.items()),
    ]
    for index, (title, points) in enumerate(panels.items()):
        parts += [f'<g transform="translate({LEFT + index * (SIDE + GAP)} {TOP})">']
        parts += [*frame(title), *marks(points), "</g>"]
    legend = {
        LEFT: ("products", "matrix products"),
        LEFT + 125: ("vectors", "vector operators"),
        LEFT + 255: ("others", "other sources: median, and 10th to 90th percentile"),
    }
    for x, (series, label) in legend.items():
        parts += [dot(x, height - 18, series), text(x + 9, height - 14, label, anchor="start")]
    parts.append(text(width - GAP, height - 14, "grey band: ±15%", anchor="end"))
    return "\n".join([*parts, "</svg>\n"])


def across(time_us):
    return round(SIDE * min(max((math.log10(time_us) - LOW) / (HIGH - LOW), 0), 1), 1)


def down(time_us):
    return round(SIDE - across(time_us), 1)


def text(x, y, words, more="", anchor="middle"):
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" {more}>{words}</text>'


def dot(x, y, series):
    if series == "others":
        return f'<rect x="{x - 2.5:g}" y="{y - 2.5:g}" width="5" height="5" fill="#333"/>'
    return f'<circle cx="{x:g}" cy="{y:g}" r="2.6" fill="{COLOURS[series]}" fill-opacity=".6"/>'


def frame(title):
    yield text(SIDE / 2, -12, title, 'font-weight="bold"')
    yield text(SIDE / 2, SIDE + 36, "measured")
    for power, name in TICKS.items():
        x, y = across(10**power), down(10**power)
        yield f'<path d="M{x} 0V{SIDE}M0 {y}H{SIDE}" stroke="#eee"/>'
        yield text(x, SIDE + 16, name)
    band = (across(1.15) - across(0.85)) / math.sqrt(2)
    yield f'<path d="M0 {SIDE}L{SIDE} 0" stroke="#ccc" stroke-width="{band:.1f}"/>'
    yield f'<rect width="{SIDE}" height="{SIDE}" fill="none" stroke="#888"/>'


def marks(points):
    ratios = defaultdict(list)
    for series, measured, predicted in points:
        if series == "others":
            ratios[math.floor(math.log10(measured) * BINS_PER_DECADE)].append(predicted / measured)
        else:
            yield dot(across(measured), down(predicted), series)
    for index, found in sorted(ratios.items()):
        if len(found) >= FEWEST_IN_A_BIN:
            middle = 10 ** ((index + 0.5) / BINS_PER_DECADE)
            deciles = statistics.quantiles(found, n=10, method="inclusive")
            low, median, high = (down(middle * deciles[i]) for i in (0, 4, 8))
            yield f'<path d="M{across(middle)} {low}V{high}" stroke="#333" stroke-width="1.5"/>'
            yield dot(across(middle), median, "others")
