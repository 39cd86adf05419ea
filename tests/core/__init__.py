"""Tests of `ascendsim.core`."""
