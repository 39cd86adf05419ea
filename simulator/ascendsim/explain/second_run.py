"""Adds to a launch what only a second run of its steps can tell."""

from collections.abc import Callable
from dataclasses import replace

from ascendsim.explain.advice import advise
from ascendsim.explain.line_profile import line_times, path_report, stalls_with_chains
from ascendsim.report.model import Launch
from ascendsim.timing.critical_path import critical_path
from ascendsim.timing.recording import Recording
from ascendsim.timing.timeline import Timeline


def traced(launch: Launch, recording: Recording, keep_timeline: bool) -> Launch:
    """With its time by line and its critical path."""
    timeline = Timeline(recording)
    return replace(
        launch,
        lines=stalls_with_chains(launch.lines, timeline),
        line_times=line_times(timeline),
        critical_path=path_report(critical_path(timeline), launch.cycles),
        timeline=timeline if keep_timeline else None,
    )


def advised(launch: Launch, recording: Recording, on_trial: Callable[[], None]) -> Launch:
    """`on_trial` is called before each change is simulated."""
    advice, notes = advise(launch, recording, on_trial)
    return replace(launch, advice=advice, notes=launch.notes + notes)
