"""Checks of a kernel against the rules of the hardware."""
