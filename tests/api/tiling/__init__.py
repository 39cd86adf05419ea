"""Tests of `ascendsim.api.tiling`."""
