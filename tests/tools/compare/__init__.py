"""Comparing simulated times with an msprof profile."""
