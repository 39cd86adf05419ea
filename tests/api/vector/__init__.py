"""Tests of the Vector unit."""
