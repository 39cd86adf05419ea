"""The basic API: one call is one instruction."""

from ascendsim.asc.language.basic.atomics import *
from ascendsim.asc.language.basic.block_sync import *
from ascendsim.asc.language.basic.caches import *
from ascendsim.asc.language.basic.copies import *
from ascendsim.asc.language.basic.cube import *
from ascendsim.asc.language.basic.debug import *
from ascendsim.asc.language.basic.images import *
from ascendsim.asc.language.basic.scalar_ops import *
from ascendsim.asc.language.basic.sync import *
from ascendsim.asc.language.basic.system import *
from ascendsim.asc.language.basic.tensor_lists import *
from ascendsim.asc.language.basic.vector import *
