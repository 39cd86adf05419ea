"""The basic API: one call is one instruction."""

from ascendsim.asc.language.basic.copies import *
from ascendsim.asc.language.basic.cube import *
from ascendsim.asc.language.basic.cube_copies import *
from ascendsim.asc.language.basic.sync import *
from ascendsim.asc.language.basic.system import *
from ascendsim.asc.language.basic.vector import *
