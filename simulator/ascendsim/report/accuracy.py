"""The error that is known for a chip and a kind of kernel, as one line for a report.

The accuracy benchmark writes the figures. They describe the model, and never enter a result.
"""

import json
from functools import cache
from pathlib import Path
from typing import TypedDict

from ascendsim.soc import Soc

FIGURES = Path(__file__).parent.parent / "soc_profiles" / "known_errors.json"
STUDIES = "studies"  # the vendor's hand-written kernels, which stand for a user's own


class Figure(TypedDict):
    """Absolute relative errors of task time."""

    cases: int
    median: float
    p90: float


@cache
def _figures() -> dict[str, dict[str, Figure]]:
    """By chip or architecture, then by operator."""
    figures: dict[str, dict[str, Figure]] = json.loads(FIGURES.read_text(encoding="utf-8"))
    return figures


def known_error(soc: Soc, op: str = STUDIES) -> list[str]:
    """One note, or none for a profile that is not validated, as its report says already."""
    if not soc.validated:
        return []
    places = {soc.name: "this chip", soc.arch.value: "chips with this core"}
    for kind in (op, STUDIES):
        for scope, place in places.items():
            if figure := _figures().get(scope, {}).get(kind):
                what = "the vendor's hand-written kernels" if kind == STUDIES else op
                lack = "" if kind == op else f"not measured for {op}; "
                return [
                    f"Known error: {lack}median {figure['median']:.0%}, nine in ten within "
                    f"{figure['p90']:.0%}, over {figure['cases']} timings of {what} on {place}. "
                    "The model was fitted to these, so expect a larger error on other kernels."
                ]
    return ["Error not measured: there are no timings of this kind of kernel on this chip."]
