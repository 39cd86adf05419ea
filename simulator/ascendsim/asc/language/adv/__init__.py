"""`asc.adv`: library calls, each lowered to basic instructions."""

from ascendsim.asc.language.adv.layout import *
from ascendsim.asc.language.adv.math import *
from ascendsim.asc.language.adv.matmul import *
from ascendsim.asc.language.adv.matmul_config import *
from ascendsim.asc.language.adv.normalization import *
from ascendsim.asc.language.adv.sort import *
from ascendsim.asc.language.adv.tiling import *
from ascendsim.asc.missing import refuse_unknown_names

refuse_unknown_names(globals(), "asc.adv")
