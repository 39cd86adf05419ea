"""Tests of `ascendsim.soc`."""
