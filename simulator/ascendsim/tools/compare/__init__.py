"""Compares simulated times with msprof's: of a whole network, or of the user's own kernels."""
