"""Says what bounds a launch: the pipe that is active longest on any one core, and why."""

from collections import Counter
from pathlib import PurePath

from ascendsim.report.model import CoreReport, Launch, PipeReport
from ascendsim.soc import Soc
from ascendsim.timing.memory import Traffic
from ascendsim.timing.steps import Cause

ROLES = {
    "S": "scalar issue",
    "V": "Vector",
    "M": "Cube",
    "MTE1": "loads from L1",
    "MTE2": "loads from GM",
    "MTE3": "stores",
    "FIX": "Fixpipe",
}
_SATURATED = 0.8  # a resource in use for this share of the time leaves little to gain elsewhere
_NOTABLE = 0.2
_COPYING = ("MTE2", "MTE3", "FIX")


def judge(launch: Launch, soc: Soc, traffic: Traffic) -> tuple[str, str]:
    """The bounding pipe, and a few sentences on it."""
    core, name, pipe = max(
        ((core, name, pipe) for core in launch.cores for name, pipe in core["pipes"].items()),
        key=lambda entry: entry[2]["active_cycles"],
    )
    sentences = [
        f"{name} ({ROLES[name]}) is active for {pipe['active_cycles'] / launch.cycles:.0%} "
        f"of the time on its busiest core."
    ]
    if loss := _main_loss(pipe):
        sentences.append(loss)
    hbm, l2 = (x / launch.cycles for x in (traffic.hbm_busy_cycles, traffic.l2_busy_cycles))
    is_full = max(hbm, l2, traffic.read_queue_cycles / launch.cycles) > _SATURATED
    starts_late = launch.launch_cycles + launch.library_startup_cycles > _NOTABLE * launch.cycles
    if is_full:
        sentences.append(_shared_limit(hbm, l2))
    elif traffic.port_busy_cycles > _SATURATED * sum(map(_span, launch.cores)):
        sentences.append("The limit is each core's port, on which loads and stores take turns.")
    elif pipe["active_cycles"] < _SATURATED * _span(core) and any(launch.stalls.values()):
        sentences += ["No pipe is saturated: they wait for each other.", _scalar_wait(launch)]
    elif name in _COPYING and hbm + l2 and not starts_late:
        sentences.append(_copy_limit(pipe, hbm, l2))
    if starts_late:
        sentences.append(_slow_start(launch))
    elif not is_full:
        sentences.append(_idle_cores(launch, core, soc))
    return name, " ".join(filter(None, sentences))


def _slow_start(launch: Launch) -> str:
    own, library = (
        x / launch.cycles for x in (launch.launch_cycles, launch.library_startup_cycles)
    )
    more = f", and the library's start-up {library:.0%}" if library else ""
    return f"Launching the blocks takes {own:.0%} of the time{more}."


def _shared_limit(hbm: float, l2: float) -> str:
    """From the shares of the time for which they are busy."""
    if max(hbm, l2) > _SATURATED:
        return f"{'HBM' if hbm >= l2 else 'L2'} bandwidth is used up."
    return f"HBM ({hbm:.0%} busy) and L2 ({l2:.0%}) are the limit together: hits wait for misses."


def _copy_limit(pipe: PipeReport, hbm: float, l2: float) -> str:
    if pipe["stalls"][Cause.MEMORY_CONTENTION] > _NOTABLE * pipe["active_cycles"]:
        return ""
    return f"The limit is how fast one core copies, not HBM ({hbm:.0%} busy) or L2 ({l2:.0%})."


def _span(core: CoreReport) -> int:
    return core["end_cycle"] - core["start_cycle"]


def _idle_cores(launch: Launch, busiest: CoreReport, soc: Soc) -> str:
    peers = [core for core in launch.cores if core["pipes"].keys() == busiest["pipes"].keys()]
    available = soc.cores.cube if "M" in busiest["pipes"] else soc.cores.vector
    if len(peers) < _SATURATED * available:
        return f"It uses {len(peers)} of the chip's {available} cores."
    last = max(peers, key=_span)
    share = sum(map(_span, peers)) / len(peers) / max(_span(last), 1)
    if share < _SATURATED:
        return f"The load is uneven: on average, cores run {share:.0%} as long as {last['name']}."
    return ""


def _scalar_wait(launch: Launch) -> str:
    """While S waits for a result it issues nothing, so even double buffers cannot be filled."""
    waits = Counter(
        {
            f"{PurePath(line['file']).name}:{line['line']}": line["stalls"].get(Cause.FLAG_WAIT, 0)
            for line in launch.lines
            if line["pipe"] == "S"
        }
    )
    share = waits.total() / max(sum(map(_span, launch.cores)), 1)
    if share < 1 / 2:
        return ""
    return (
        f"S waits for other pipes {share:.0%} of the time, most at {waits.most_common(1)[0][0]}, "
        "and issues no copy meanwhile."
    )


def _main_loss(pipe: PipeReport) -> str:
    names = {
        Cause.UB_BANK: "UB bank conflicts",
        Cause.UB_PORT: "a third read on the UB's two ports",
        Cause.L1_BANK: "copies into the L1 banks that it reads",
        Cause.MEMORY_CONTENTION: "other copies' use of L2, HBM and the core's port",
        Cause.DEPENDENCY: "waiting for results in registers",
        Cause.LOCAL_BARRIER: "barriers inside vector functions",
        Cause.LOOP_CONTROL: "the control of loops in vector functions",
        Cause.SPILL: "spilled registers",
    }
    cause = max(names, key=lambda cause: pipe["stalls"][cause])
    share = pipe["stalls"][cause] / max(pipe["active_cycles"], 1)
    return f"It loses {share:.0%} of that to {names[cause]}." if share > _NOTABLE else ""
