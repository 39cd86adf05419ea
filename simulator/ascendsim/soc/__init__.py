"""Chips as data: the schema of a profile, and the loader that finds, extends and validates one."""

from ascendsim.soc.loader import DEFAULT_SOC, Profile, load_profile, shipped_names
from ascendsim.soc.schema import Arch, Soc

__all__ = ["DEFAULT_SOC", "Arch", "Profile", "Soc", "load_profile", "shipped_names"]
