"""All calls of the Vector unit."""

from ascendsim.asc.language.basic.arithmetic import *  # noqa: F403
from ascendsim.asc.language.basic.conversions import *  # noqa: F403
from ascendsim.asc.language.basic.masks import *  # noqa: F403
from ascendsim.asc.language.basic.rearrange import *  # noqa: F403
from ascendsim.asc.language.basic.reductions import *  # noqa: F403
from ascendsim.asc.language.basic.selection import *  # noqa: F403
from ascendsim.asc.language.basic.sorting import *  # noqa: F403
