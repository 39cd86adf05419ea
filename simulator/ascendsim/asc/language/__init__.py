"""Everything that a kernel can call."""

from ascendsim.asc.language import adv as adv
from ascendsim.asc.language.basic import *
from ascendsim.asc.language.core import *
from ascendsim.asc.language.fwk import *
