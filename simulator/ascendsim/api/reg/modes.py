"""The enumerations of the register language that the simulator reads."""

from ascendsim.api.signature import declared
from ascendsim.isa.reg import modes
from ascendsim.numerics import rounding

_NAMESPACE = "AscendC::Reg"

LoadDist = declared("LoadDist", namespace=_NAMESPACE)(modes.LoadDist)
MaskDist = declared("MaskDist", namespace=_NAMESPACE)(modes.MaskDist)
MaskPattern = declared("MaskPattern", namespace=_NAMESPACE)(modes.MaskPattern)
MemType = declared("MemType", namespace=_NAMESPACE)(modes.MemType)
RegLayout = declared("RegLayout", namespace=_NAMESPACE)(modes.RegLayout)
SatMode = declared("SatMode", namespace=_NAMESPACE)(modes.SatMode)
StoreDist = declared("StoreDist", namespace=_NAMESPACE)(modes.StoreDist)
RoundMode = declared("RoundMode", unread="CAST_HYBRID UNKNOWN=-1")(rounding.RoundMode)
