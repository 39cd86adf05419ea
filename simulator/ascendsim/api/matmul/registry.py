"""What copies have to know of a core's Matmul objects. Kernels without one import no more."""

from typing import TYPE_CHECKING

from ascendsim.core.core import Core
from ascendsim.core.state import Piece

if TYPE_CHECKING:
    from ascendsim.api.matmul.staging import Staging


class Registry(Piece):
    """The Matmul objects that a core has registered."""

    def __init__(self, core: Core):
        self.objects = 0
        self.client: Staging | None = None  # if they run on another core
        self.l1_pitches: dict[int, int] = {}  # of the last ND-to-NZ copy, by the end of its tensor
