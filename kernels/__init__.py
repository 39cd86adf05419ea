"""Ordinary kernels, written against the public API. `ascendsim estimate` runs them."""
