"""Fitting a profile to measured times."""
