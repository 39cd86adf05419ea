"""Which architecture has which call, type and feature. Instructions ask the same table."""

from ascendsim.soc.support import Types, has, require, require_types, row, rows, takes

__all__ = ["Types", "has", "require", "require_types", "row", "rows", "takes"]
