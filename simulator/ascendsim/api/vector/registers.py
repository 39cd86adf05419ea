"""The state that the Vector unit keeps between instructions."""

from ascendsim.core.registers.vector import Registers as Registers
