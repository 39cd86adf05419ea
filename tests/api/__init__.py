"""Tests of `ascendsim.api`."""
