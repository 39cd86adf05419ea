"""Runs the user's scripts and tests, with stand-ins for what a device would have installed."""
