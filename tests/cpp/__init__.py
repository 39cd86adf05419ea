"""Tests of `ascendsim.cpp`."""
