"""Compiling and launching kernels."""

from ascendsim.asc.runtime import config

__all__ = ["config"]
