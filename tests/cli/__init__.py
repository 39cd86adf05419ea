"""Tests of `ascendsim.cli`."""
