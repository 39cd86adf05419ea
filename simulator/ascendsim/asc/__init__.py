"""pyasc, the vendor's Python binding of Ascend C, on the simulator.

The submodules have pyasc's own paths, so that `ascendsim run` can stand this package in for `asc`.
"""

from typing import TYPE_CHECKING

from ascendsim.asc import language as language
from ascendsim.asc import lib as lib
from ascendsim.asc import runtime as runtime
from ascendsim.asc.language import adv as adv
from ascendsim.asc.language.core import *
from ascendsim.asc.language.fwk import *
from ascendsim.asc.on_demand import import_on_demand
from ascendsim.asc.runtime.jit import jit as jit
from ascendsim.asc.runtime.options import CodegenOptions as CodegenOptions
from ascendsim.asc.runtime.options import CompileOptions as CompileOptions
from ascendsim.asc.runtime.options import LaunchOptions as LaunchOptions

if TYPE_CHECKING:
    from ascendsim.asc.language.basic import *

import_on_demand(globals(), "asc", language.basic._MODULES)
