"""Tests of `ascendsim.tools`."""
