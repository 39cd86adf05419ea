"""Tests of `ascendsim.asc`."""
