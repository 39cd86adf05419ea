"""Fits a few physical values of a profile to measured times."""
