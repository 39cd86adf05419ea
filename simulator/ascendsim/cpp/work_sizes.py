"""The questions of adv_tiling.h whose answers depend on the simulated chip."""

from ascendsim.api.adv import sizes
from ascendsim.session import current_simulation


def ask(question: str, *arguments: int | str) -> int | tuple[int, int]:
    answer: int | tuple[int, int] = getattr(sizes, question)(current_simulation().chip, *arguments)
    return answer
