"""A calibration, for the terminal."""

from rich.console import Console

from ascendsim.tools.calibrate.results import Calibration
from ascendsim.views.text import printable, table


def print_calibration(result: Calibration, console: Console) -> None:
    console.print(f"Fitted {printable(result.soc)} in {result.simulations:,} simulations.\n")
    values = table("Key", "Before", "After", "+/-", "Bounds")
    for x in result.values:
        bounds = f"{x.low:g} to {x.high:g}" + (", reached" if x.at_bound else "")
        values.add_row(printable(x.key), f"{x.before:g}", f"{x.after:g}", f"{x.spread:g}", bounds)
    console.print(values, "")
    errors = table("Error", "Rows", "Median before", "after", "Mean before", "after")
    for name, part in (("Fitted", result.fitted), ("Held back", result.held_back)):
        if part is not None:
            figures = part.before.median, part.after.median, part.before.mean, part.after.mean
            errors.add_row(name, str(part.after.cases), *(f"{x:.1%}" for x in figures))
    console.print(errors, "")
    if result.untouched:
        keys = printable(", ".join(result.untouched))
        console.print(f"Left as they were, since these rows hardly depend on them: {keys}.")
    if result.held_back is None:
        console.print("No rows were held back, so the error on other shapes is not known.")
    elif result.held_back.after.mean > result.held_back.before.mean + 0.005:
        console.print("The held-back rows got worse: measure more shapes, or --fit fewer keys.")
