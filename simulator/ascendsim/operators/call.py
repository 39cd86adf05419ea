"""A launch of one of the library's kernels."""

from typing import Any, NamedTuple

from ascendsim.asc.runtime.jit import JitFunction


class Call(NamedTuple):
    kernel: JitFunction
    blocks: int
    arguments: tuple[Any, ...]

    def launch(self) -> None:
        self.kernel[self.blocks](*self.arguments)
