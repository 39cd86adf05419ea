"""pyasc, the vendor's Python binding of Ascend C, on the simulator.

The submodules have pyasc's own paths, so that `ascendsim run` can stand this package in for `asc`.
"""

from ascendsim.asc import lib as lib
from ascendsim.asc import runtime as runtime
from ascendsim.asc.language import *
from ascendsim.asc.missing import refuse_unknown_names
from ascendsim.asc.runtime.jit import jit as jit
from ascendsim.asc.runtime.options import CodegenOptions as CodegenOptions
from ascendsim.asc.runtime.options import CompileOptions as CompileOptions
from ascendsim.asc.runtime.options import LaunchOptions as LaunchOptions

refuse_unknown_names(globals(), "asc")
