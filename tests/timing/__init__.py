"""Tests of `ascendsim.timing`."""
