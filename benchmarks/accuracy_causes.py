"""Why a row is far off, as far as the tables and a few more simulations can tell."""

import math
from dataclasses import replace

from ascendsim.tools.compare.msprof import PIPES
from benchmarks.roofline import at_peak_us

NEAR = 0.15
SHORT_US = 25


def other_states(case):
    return [replace(case, l2=state) for state in ("cold", "warm") if state != case.l2]


def cause(timing, timings, known):
    """A class of cause, and the evidence for it. `known` has the outcome of each case that was
    simulated, which may include the row's `other_states`."""
    outcome, measured = known[timing.case], timing.measured_us
    too_fast = outcome.time_us < measured
    for case in other_states(timing.case):
        if case in known and abs(known[case].time_us / measured - 1) < NEAR:
            return "L2 held something else", f"a {case.l2} L2 gives {known[case].time_us:.4g} µs"
    if too_fast and (twin := larger_but_faster(timing, timings)):
        evidence = f"{describe(twin.case)} is no smaller, and took {twin.measured_us:.4g} µs"
        return "The measurements disagree", evidence
    if (drift := timing.row.number("half_err") or 0) > NEAR:
        return "The measurements disagree", f"two halves of the records are {drift:.0%} apart"
    pipes = {
        pipe: (theirs, outcome.pipes_us.get(pipe, 0))
        for pipe, name in PIPES.items()
        if (theirs := timing.row.number(f"{name}_us"))
    }
    if pipes:
        pipe = max(pipes, key=lambda x: (pipes[x][0] - pipes[x][1]) * (1 if too_fast else -1))
        if abs(pipes[pipe][0] - pipes[pipe][1]) > abs(measured - outcome.time_us) / 2:
            evidence = "{} is active for {:.3g} µs, and {:.3g} here".format(pipe, *pipes[pipe])
            return "One pipe's work differs", evidence
    cube, hbm = (time / measured for time in at_peak_us(timing.case))
    evidence = f"measured at {hbm:.0%} of HBM's peak" + f" and {cube:.0%} of the Cube's" * (
        cube > 0
    )
    if measured < SHORT_US:
        return "Unexplained, short kernel", evidence
    return f"Unexplained, vendor's kernel {'slower' if too_fast else 'faster'}", evidence


def sizes(case):
    given = dict(case.arguments)
    if "m" in given:
        return [given.get(axis, 1) for axis in ("batch", "m", "n", "k")]
    if case.op == "flash_attention":
        return [int(size) for key in ("shape", "shape_b") for size in given[key].split("x")]
    *rows, columns = map(int, given["shape"].split("x"))
    return [math.prod(rows), columns]


def describe(case):
    given = dict(case.arguments)
    if "m" in given:
        return "x".join(map(str, sizes(case)[given.get("batch", 1) == 1 :]))
    broadcasts = given.get("broadcast") in ("scalar", "tensor")
    return given["shape"] + f" by {given.get('shape_b')}" * broadcasts


def larger_but_faster(timing, timings):
    def kind(x):
        given = dict(x.case.arguments)
        return x.source, x.case.soc, x.case.op, given["dtype"], given.get("broadcast")

    twins = [
        other
        for other in timings
        if kind(other) == kind(timing)
        and other.measured_us < timing.measured_us * (1 - NEAR)
        and all(a >= b for a, b in zip(sizes(other.case), sizes(timing.case), strict=True))
    ]
    return min(twins, key=lambda other: other.measured_us, default=None)
