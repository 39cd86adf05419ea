"""The host side: the device runtime, and Matmul tiling."""

from ascendsim.asc.lib import host, runtime

__all__ = ["host", "runtime"]
