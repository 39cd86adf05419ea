"""Says what bounds a launch: the pipe that is active longest on any one core, and why."""

from ascendsim.report.model import Launch, PipeReport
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


def judge(launch: Launch, hbm_busy_cycles: float) -> tuple[str, str]:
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
    if hbm_busy_cycles > _SATURATED * launch.cycles:
        sentences.append("HBM bandwidth is used up.")
    elif pipe["active_cycles"] < _SATURATED * (core["end_cycle"] - core["start_cycle"]):
        sentences.append("No pipe is saturated: they wait for each other.")
    if launch.launch_cycles > _NOTABLE * launch.cycles:
        share = launch.launch_cycles / launch.cycles
        sentences.append(f"Launching the blocks takes {share:.0%} of the time.")
    return name, " ".join(sentences)


def _main_loss(pipe: PipeReport) -> str:
    names = {
        Cause.UB_BANK: "UB bank conflicts",
        Cause.UB_PORT: "a third read on the UB's two ports",
        Cause.L1_BANK: "copies into the L1 banks that it reads",
        Cause.MEMORY_CONTENTION: "other cores' use of L2 and HBM",
    }
    cause = max(names, key=lambda cause: pipe["stalls"][cause])
    share = pipe["stalls"][cause] / max(pipe["active_cycles"], 1)
    return f"It loses {share:.0%} of that to {names[cause]}." if share > _NOTABLE else ""
