"""The error that is known for a chip and a kind of kernel, as one line for a report.

The accuracy benchmark writes the figures. They describe the model, and never enter a result.
"""

import json
from functools import cache
from pathlib import Path
from typing import TypedDict

from ascendsim.soc import Soc

FIGURES = Path(__file__).parent.parent / "soc_profiles" / "known_errors.json"
OWN_KERNELS = "kernels"  # other people's hand-written kernels, which stand for a user's own


class Figure(TypedDict):
    """Absolute relative errors of task time. Each timing was predicted by a fit that `left_out` its
    "source" or its "family" of shapes; or else it is the error of the fit itself."""

    cases: int
    median: float
    p90: float
    left_out: str | None


@cache
def _figures() -> dict[str, dict[str, Figure]]:
    """By architecture, then by operator."""
    figures: dict[str, dict[str, Figure]] = json.loads(FIGURES.read_text(encoding="utf-8"))
    return figures


def known_error(soc: Soc, op: str = OWN_KERNELS) -> list[str]:
    """One note, or none for a profile that is not validated, as its report says already."""
    if not soc.validated:
        return []
    what = "hand-written kernels" if op == OWN_KERNELS else op
    if not (figure := _figures().get(soc.arch.value, {}).get(op)):
        return [f"Error of {what}: not validated, as this core has too few timings of that."]
    errors = f"median {figure['median']:.0%}, nine in ten within {figure['p90']:.0%}"
    timings = f"{figure['cases']} timings of {what} on this core"
    if figure["left_out"] is None:
        return [f"Error: not validated on unseen kernels. The fit to {timings} has {errors}."]
    fit = f"each predicted by a fit without its {figure['left_out']}"
    return [f"Known error: {errors}, over {timings}, {fit}."]
