"""Everything that a kernel can call."""

from typing import TYPE_CHECKING

from ascendsim.asc.language import adv as adv
from ascendsim.asc.language import basic as basic
from ascendsim.asc.language.core import *
from ascendsim.asc.language.fwk import *
from ascendsim.asc.on_demand import import_on_demand

if TYPE_CHECKING:
    from ascendsim.asc.language.basic import *

import_on_demand(globals(), "asc.language", basic._MODULES)
