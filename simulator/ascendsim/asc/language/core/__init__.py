"""Types, scalars, tensors and loops."""

from ascendsim.asc.language.core.allocators import *
from ascendsim.asc.language.core.cube_enums import *
from ascendsim.asc.language.core.dtype import *
from ascendsim.asc.language.core.enums import *
from ascendsim.asc.language.core.loops import *
from ascendsim.asc.language.core.ops import *
from ascendsim.asc.language.core.scalar import RuntimeInt as RuntimeInt
from ascendsim.asc.language.core.scalar import RuntimeNumeric as RuntimeNumeric
from ascendsim.asc.language.core.shapes import *
from ascendsim.asc.language.core.tensor import *
