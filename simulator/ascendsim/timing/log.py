"""What the engine notes of every step, when it is asked to."""

from array import array
from collections.abc import Callable

from ascendsim.timing.memory import SharedMemory, Traffic
from ascendsim.timing.steps import Transfer


class PipeLog:
    """Entry 0 of `clocks` and `dones` is from before the first step, and entry i + 1 from after
    step i. `contention` has an entry for each transfer. S has only clocks."""

    def __init__(self) -> None:
        self.clocks = array("q")
        self.dones = array("q")
        self.contention = array("q")
        self.traffic = Traffic()

    def meter(self, memory: SharedMemory) -> Callable[[Transfer, int, int], tuple[int, int, int]]:
        """`memory.serve`, noting this pipe's share of the traffic."""
        total, mine = memory.traffic, self.traffic

        def serve(transfer: Transfer, now: int, core: int) -> tuple[int, int, int]:
            l2_read, l2_write = total.l2_read_bytes, total.l2_write_bytes
            hbm_read, hbm_write = total.hbm_read_bytes, total.hbm_write_bytes
            result = memory.serve(transfer, now, core)
            mine.l2_read_bytes += total.l2_read_bytes - l2_read
            mine.l2_write_bytes += total.l2_write_bytes - l2_write
            mine.hbm_read_bytes += total.hbm_read_bytes - hbm_read
            mine.hbm_write_bytes += total.hbm_write_bytes - hbm_write
            self.contention.append(result[1])
            return result

        return serve
