"""Tests of `ascendsim.api.matmul`."""
