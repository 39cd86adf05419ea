"""Runs a core's blocks in a greenlet, and feeds their steps to the engine.

The engine fetches a chunk of steps when the core's scalar unit has issued the last one, so memory
does not grow with the run. The kernel is suspended in between.
"""

import contextvars
from collections.abc import Sequence
from contextlib import suppress

from greenlet import greenlet

from ascendsim.core.context import LaunchContext
from ascendsim.core.core import BlockEnd, Core
from ascendsim.core.grid import CoreId
from ascendsim.errors import KernelError
from ascendsim.timing.steps import Program, Step


class Runner:
    def __init__(self, launch: LaunchContext, core_id: CoreId, cores: Sequence[Core]):
        self._launch = launch
        self._greenlet = greenlet(self._run)
        self._greenlet.gr_context = contextvars.copy_context()
        self.core = self._greenlet.core = Core(launch, core_id, cores, self._greenlet.parent.switch)

    def program(self) -> Program:
        core, cost, is_mixed = self.core, self._launch.soc.launch, self._launch.grid.is_mixed
        start_cycle = cost.start_cycle(core.id.group + 1) + cost.mixed_cycles * is_mixed
        return Program(core.id.name, start_cycle, core.pipes, self._fetch)

    def stop(self) -> None:
        """Unwind the kernel, if it has not ended."""
        if self._greenlet:
            self._greenlet.throw()
        self._greenlet.core = None

    def _fetch(self, cycle: int, woken_by: str) -> list[Step]:
        steps = self.core.begin_chunk(cycle, woken_by)
        self._launch.report_progress(cycle)
        if not self._greenlet.dead:
            self._launch.running = self.core
            self._greenlet.switch()
        return steps

    def _run(self) -> None:
        core, grid = self.core, self._launch.grid
        try:
            for block in range(core.id.group, grid.blocks, grid.groups):
                core.begin_block(block)
                with suppress(BlockEnd):
                    self._launch.kernel.body()
                core.end_block()
            core.flush()
            core.has_ended = True
        except Exception as error:
            if isinstance(error, KernelError):
                error.place(core.site)
            core.catch_up()  # another core may fail earlier in simulated time
            raise
