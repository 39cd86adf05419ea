"""Adds to a launch what only a second run of its steps can tell."""

from dataclasses import replace

from ascendsim.report.advice import advise
from ascendsim.report.model import Launch
from ascendsim.report.profile import line_times, path_report
from ascendsim.timing.critical_path import critical_path
from ascendsim.timing.recording import Detail, Recording
from ascendsim.timing.timeline import Timeline


def explained(launch: Launch, recording: Recording, detail: Detail) -> Launch:
    """A timeline gives the lines and the critical path. Advice takes further runs."""
    advises = detail.explain or (detail.explain is None and recording.is_cheap)
    timeline = Timeline(recording)
    advice, notes = advise(launch, recording) if advises else (None, [])
    return replace(
        launch,
        notes=launch.notes + notes,
        line_times=line_times(timeline),
        critical_path=path_report(critical_path(timeline), launch.cycles),
        advice=advice,
        timeline=timeline if detail.timeline else None,
    )
