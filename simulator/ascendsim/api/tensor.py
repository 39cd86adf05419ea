"""Tensors: typed views of GM and of the local memories."""

from ascendsim.isa.operands import Pointer as Pointer
from ascendsim.isa.operands import Space as Space
